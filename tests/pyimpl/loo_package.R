# The loo package on a table of log likelihoods, with a row for each draw.
run <- function(data) {
  fit <- suppressWarnings(loo::loo(as.matrix(data), r_eff = 1))
  list(log_cpo = unname(fit$pointwise[, "elpd_loo"]), pareto_k = fit$diagnostics$pareto_k)
}
