# IQ scores: conditional predictive distributions and Bayesian residuals.
# Written from Eric F. Lock's lecture "More on Model Comparison and Assessment" (PUBH 8442); not his own script.
#
# Subject i has IQ mu_i ~ Normal(prior_mean, tau2), and scores y_ij ~ Normal(mu_i, sigma2).

prior_mean <- 100
tau2 <- 225
sigma2 <- 64
subject <- rep(1:100, each = 5)
y <- rnorm(500, rnorm(100, prior_mean, sqrt(tau2))[subject], sqrt(sigma2))

n <- length(y)
stopifnot("y and subject must have no missing values" = !anyNA(y) && !anyNA(subject))
rows_of <- split(seq_len(n), match(subject, unique(subject)))

# Given k scores with mean ybar, mu_i ~ Normal(intercept + slope * ybar, variance)
posterior <- function(k) {
  variance <- 1 / (1 / tau2 + k / sigma2)
  c(intercept = variance * prior_mean / tau2, slope = variance * k / sigma2, variance = variance)
}
posterior_mean <- function(scores) posterior(length(scores))[["variance"]] * (prior_mean / tau2 + sum(scores) / sigma2)

# Refit without each score in turn
predicted <- variance <- numeric(n)
for (rows in rows_of) {
  for (j in rows) {
    others <- y[setdiff(rows, j)]
    predicted[j] <- posterior_mean(others)
    variance[j] <- posterior(length(others))[["variance"]] + sigma2
  }
}
residual <- y - predicted
standardized <- residual / sqrt(variance)
cpo <- dnorm(y, predicted, sqrt(variance))
log_pml <- sum(dnorm(y, predicted, sqrt(variance), log = TRUE))

# The lecture's figures, for the first subject
first_subject <- posterior(length(rows_of[[1]]) - 1)

# Pseudo Bayes factor against one IQ shared by everybody
pooled <- sapply(seq_len(n), function(j) posterior_mean(y[-j]))
log_pseudo_bf <- log_pml - sum(dnorm(y, pooled, sqrt(posterior(n - 1)[["variance"]] + sigma2), log = TRUE))

# Posterior predictive p-value of the chi-square discrepancy T = sum (y_ij - mu_i)^2 / sigma2, by simulation
draws <- 2000
observed <- numeric(draws)
for (rows in rows_of) {
  mu <- rnorm(draws, posterior_mean(y[rows]), sqrt(posterior(length(rows))[["variance"]]))
  observed <- observed + colSums(outer(y[rows], mu, "-")^2) / sigma2
}
as_extreme <- sum(rchisq(draws, n) >= observed) # T of a replicate is chi-square, whatever mu is
p_chi_square <- as_extreme / draws
p_chi_square_se <- sqrt((as_extreme + 1) * (draws - as_extreme + 1) / draws) / (draws + 2)

print(first_subject)
cat("Log pseudo marginal likelihood:", log_pml, "\n")
plot(predicted, standardized, xlab = "Predicted score", ylab = "Standardized residual")
abline(h = c(-2, 0, 2), lty = c(3, 1, 3))
