# Bayesian tests of two hypotheses, and what a vague prior does to them.
# Written from Arnaud Doucet's lecture on Bayesian model selection (Stat 535C).
#
# A coin shows y heads in n tosses, in one or more rounds. The three tests of its theta are
#   halves: H0 Uniform[1/2, 1]     against H1 Uniform[0, 1/2)
#   point:  H0 theta = theta0      against H1 Uniform[0, 1/2)
#   betas:  H0 Beta(alpha0, beta0) against H1 Beta(alpha1, beta1)

y <- c(3, 4, 2)
n <- c(10, 10, 10)
theta0 <- 0.5
alpha0 <- 10
beta0 <- 10
alpha1 <- 1
beta1 <- 1
prior_odds <- 1 # of H1 against H0
xi <- 0
tau2 <- 10^c(-2, 0, 1, 2, 4, 8)

stopifnot("y must be counts from 0 to n" = all(y >= 0 & y <= n & y == round(y)))
heads <- sum(y)
tails <- sum(n - y)

# log of the integral of theta^(a - 1) (1 - theta)^(b - 1) over half of [0, 1]; over all of it, that is lbeta
log_below <- function(a, b) {
  if (min(a, b) >= 50) {
    return(lbeta(a, b) + pbeta(0.5, a, b, log.p = TRUE))
  }
  # pbeta's far tail is wrong for a large a with b below 40 (by 2.2 in the log at 2000 and 39), so add binomial terms
  terms <- dbinom(seq_len(b) - 1, a + b - 1, 0.5, log = TRUE)
  lbeta(a, b) + max(terms) + log(sum(exp(terms - max(terms))))
}
log_above <- function(a, b) log_below(b, a)

evidence <- function(area, a, b) sum(lchoose(n, y)) + area(a + heads, b + tails) - area(a, b)
log_evidence <- c(
  above = evidence(log_above, 1, 1),
  below = evidence(log_below, 1, 1),
  point = sum(dbinom(y, n, theta0, log = TRUE)),
  beta0 = evidence(lbeta, alpha0, beta0),
  beta1 = evidence(lbeta, alpha1, beta1)
)
log_b10 <- log_evidence[c("below", "below", "beta1")] - log_evidence[c("above", "point", "beta0")]
names(log_b10) <- c("halves", "point", "betas")
b10 <- exp(log_b10)
probability_h1 <- plogis(log_b10 + log(prior_odds))

# Leave-one-out under Uniform[0, 1/2): refit without each round, and predict it
refit <- function(i) {
  a <- 1 + sum(y[-i])
  b <- 1 + sum(n[-i] - y[-i])
  c(
    log_cpo = lchoose(n[i], y[i]) + log_below(a + y[i], b + n[i] - y[i]) - log_below(a, b),
    predicted = n[i] * exp(log_below(a + 1, b) - log_below(a, b))
  )
}
held_out <- sapply(seq_along(y), refit)
log_cpo <- unname(held_out["log_cpo", ])
predicted <- unname(held_out["predicted", ])

# The vague-prior paradox: x ~ Normal(mu, 1), with H0 mu = 0 against H1 mu ~ Normal(xi, tau2).
# Here x is the coin's z score under theta0.
x <- (heads - sum(n) * theta0) / sqrt(sum(n) * theta0 * (1 - theta0))
log_b10_by_tau2 <- dnorm(x, xi, sqrt(1 + tau2), log = TRUE) - dnorm(x, 0, 1, log = TRUE)

print(cbind(b10, probability_h1))
plot(tau2, log_b10_by_tau2, log = "x", type = "b", ylab = "log B10")
