# Traffic accidents: Bayes factors when one prior is improper.
# Written from Eric F. Lock's lecture "More on Model Comparison and Assessment" (PUBH 8442); not his own script.
#
# Weekly counts are Poisson(lambda). M1: lambda ~ Gamma(shape, rate). M2: a flat prior on lambda.

y <- c(3, 1, 6, 2, 5) # a reconstruction: the lecture gives no counts, and its figure implies a total of 17
shape <- 3
rate <- 2
fractions <- c(0.1, 0.25, 0.5, 0.9)
rates <- c(0.25, 0.5, 1, 2, 4, 8)
draws <- 2000

n <- length(y)
stopifnot("y must be two or more counts" = n >= 2 && all(y >= 0 & y == round(y)))

# With s = b sum(y) and m = b n, the integral of p(y | lambda)^b p(lambda) is, but for factors that cancel,
#   Gamma(s + shape) / (m + rate)^(s + shape) under M1, and Gamma(s + 1) / m^(s + 1) under M2.
# This is the log of their ratio. lbeta and log1p keep its digits when the counts are large.
log_ratio <- function(y, b = 1, r = rate) {
  s <- b * sum(y)
  m <- b * length(y)
  log_gamma_ratio <- lgamma(shape + 1) - lbeta(shape + 1, s + 1) - log(s + shape) - log(s + shape + 1)
  log_gamma_ratio - (s + shape) * log1p(r / m) - (shape - 1) * log(m)
}

# Fractional Bayes factor of M1 over M2
log_bf <- log_ratio(y) - log_ratio(y, 1 / n)
bf <- exp(log_bf)
log_bf_by_fraction <- log_ratio(y) - log_ratio(y, fractions)
log_bf_by_rate <- log_ratio(y, 1, rates) - log_ratio(y, 1 / n, rates)

# Partial Bayes factors, each trained on one week, and their three averages
log_partial <- log_ratio(y) - sapply(y, log_ratio)
log_intrinsic <- c(
  arithmetic = max(log_partial) + log(mean(exp(log_partial - max(log_partial)))),
  geometric = mean(log_partial),
  median = median(log_partial)
)

# Leave-one-out: the predictive of a week given the others is negative binomial
refit <- function(i, a, r) {
  size <- a + sum(y[-i])
  mu <- size / (r + n - 1)
  c(log_cpo = dnbinom(y[i], size, mu = mu, log = TRUE), standardized = (y[i] - mu) / sqrt(mu + mu^2 / size))
}
under_m1 <- sapply(seq_len(n), refit, shape, rate)
under_m2 <- sapply(seq_len(n), refit, 1, 0)
standardized <- under_m1["standardized", ]
log_pml <- c(M1 = sum(under_m1["log_cpo", ]), M2 = sum(under_m2["log_cpo", ]))
log_pseudo_bf <- log_pml[["M1"]] - log_pml[["M2"]]

# Train/test p-value under M1: learn from the first half, and ask whether the total of the second is too high
train <- seq_len(n %/% 2)
size <- shape + sum(y[train])
mu <- size * (n - length(train)) / (rate + length(train))
p_train_test <- pnbinom(sum(y[-train]) - 1, size, mu = mu, lower.tail = FALSE)

# Posterior predictive p-value of the chi-square discrepancy under M1, by simulation
lambda <- rgamma(draws, shape + sum(y), rate + n)
discrepancy <- function(counts) rowSums((counts - lambda)^2 / lambda)
replicated <- discrepancy(matrix(rpois(draws * n, lambda), draws, n))
observed <- discrepancy(matrix(y, draws, n, byrow = TRUE))
as_extreme <- sum(replicated >= observed * (1 - 1e-13)) # the same counts in another order are a tie
p_chi_square <- as_extreme / draws
p_chi_square_se <- sqrt((as_extreme + 1) * (draws - as_extreme + 1) / draws) / (draws + 2)

cat("Fractional Bayes factor of M1 over M2:", bf, "; of M2 over M1:", 1 / bf, "\n")
print(exp(log_intrinsic))
