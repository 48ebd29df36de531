# Each column of `data` holds one observation's log likelihood, and each row is a posterior draw.
run <- function(data) {
  log_likelihood <- as.matrix(data)
  fit <- loo::loo(log_likelihood, r_eff = 1)
  waic <- loo::waic(log_likelihood)
  list(
    elpd_loo = fit$estimates["elpd_loo", "Estimate"],
    p_loo = fit$estimates["p_loo", "Estimate"],
    se_loo = fit$estimates["elpd_loo", "SE"],
    pointwise = fit$pointwise[, "elpd_loo"],
    pareto_k = fit$diagnostics$pareto_k,
    elpd_waic = waic$estimates["elpd_waic", "Estimate"],
    p_waic = waic$estimates["p_waic", "Estimate"]
  )
}
