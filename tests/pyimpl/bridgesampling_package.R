# The bridgesampling package on the draws in `data`: a skewed model with every kind of bound.
run <- function(data) {
  log_density <- function(theta, data) {
    dgamma(theta[["rate"]], 2, 3, log = TRUE) + dbeta((theta[["share"]] + 1) / 4, 2, 5, log = TRUE) +
      dexp(1 - theta[["ceiling"]], log = TRUE) + dt(theta[["centre"]] - 3 * theta[["rate"]], 5, log = TRUE)
  }
  fit <- bridgesampling::bridge_sampler(
    as.matrix(data), log_density,
    data = NULL, silent = TRUE,
    lb = c(rate = 0, share = -1, ceiling = -Inf, centre = -Inf),
    ub = c(rate = Inf, share = 3, ceiling = 1, centre = Inf)
  )
  list(log_evidence = fit$logml, log_evidence_se = bridgesampling::error_measures(fit)$cv)
}
