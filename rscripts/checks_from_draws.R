# Conditional predictive ordinates, residuals and predictive p-values from posterior draws.
# Written from Eric F. Lock's lecture "More on Model Comparison and Assessment" (PUBH 8442); not his own script.
#
# y ~ Normal(mu, sigma^2) with independent priors mu ~ Normal(0, tau2) and sigma^2 ~ InverseGamma(shape, scale), which
# has no closed form. Leave-one-out takes the long way: a Gibbs sampler for each left-out observation.

y <- c(1.2, 0.4, 2.1, 1.6, -0.3, 0.9, 1.1, 2.8, 0.2, 1.4)
tau2 <- 4
shape <- 3
scale <- 2
chains <- 40
draws <- 250 # in each chain

# The chains run side by side, a column each. Their spread gives every standard error.
gibbs <- function(y, warm_up = 20) {
  mu <- variance <- matrix(1, warm_up + draws, chains)
  for (i in 2:nrow(mu)) {
    precision <- 1 / tau2 + length(y) / variance[i - 1, ]
    mu[i, ] <- rnorm(chains, sum(y) / variance[i - 1, ] / precision, sqrt(1 / precision))
    variance[i, ] <- 1 / rgamma(chains, shape + length(y) / 2, scale + colSums(outer(y, mu[i, ], "-")^2) / 2)
  }
  list(mu = mu[-seq_len(warm_up), ], variance = variance[-seq_len(warm_up), ])
}
chain_error <- function(by_chain) sd(by_chain) / sqrt(chains)

held_out <- sapply(seq_along(y), function(i) {
  fit <- gibbs(y[-i])
  cpo <- colMeans(dnorm(y[i], fit$mu, sqrt(fit$variance)))
  predicted <- colMeans(fit$mu)
  variance <- colMeans(fit$variance + (fit$mu - mean(predicted))^2)
  c(
    log(mean(cpo)), chain_error(cpo) / mean(cpo), mean(predicted), chain_error(predicted),
    (y[i] - mean(predicted)) / sqrt(mean(variance)), chain_error((y[i] - predicted) / sqrt(variance))
  )
})

fit <- lapply(gibbs(y), c)
replicates <- matrix(rnorm(length(fit$mu) * length(y), fit$mu, sqrt(fit$variance)), ncol = length(y))
observed <- matrix(y, nrow(replicates), length(y), byrow = TRUE)
chi_square <- function(data) rowSums((data - fit$mu)^2) / fit$variance
p_value <- function(statistic) colMeans(matrix(statistic(replicates) >= statistic(observed), draws))
p_by_chain <- cbind(p_value(chi_square), p_value(function(data) apply(data, 1, max)))

estimated <- list(
  log_cpo = held_out[1, ], log_cpo_se = held_out[2, ],
  predicted = held_out[3, ], predicted_se = held_out[4, ],
  standardized = held_out[5, ], standardized_se = held_out[6, ],
  log_pml = sum(held_out[1, ]), log_pml_se = sqrt(sum(held_out[2, ]^2)),
  p = colMeans(p_by_chain), p_se = apply(p_by_chain, 2, chain_error)
)
print(data.frame(y, estimated[c("log_cpo", "predicted", "standardized")]))
