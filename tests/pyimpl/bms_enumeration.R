# An outside opinion: the BMS package of Feldkircher and Zeugner enumerates the same models under the same g-prior.
run <- function(data) {
  table <- data[c("y", setdiff(names(data), "y"))]
  enumerate <- function(...) {
    fit <- BMS::bms(table, mcmc = "enumerate", g = nrow(table), nmodel = 5, user.int = FALSE, ...)
    estimates <- coef(fit, order.by.pip = FALSE)
    list(
      inclusion = estimates[, "PIP"],
      coefficients = estimates[, "Post Mean"],
      coefficient_sd = estimates[, "Post SD"],
      top_shares = unname(prop.table(BMS::pmp.bma(fit)[, "PMP (Exact)"]))
    )
  }
  list(
    uniform = enumerate(mprior = "uniform"),
    bernoulli = enumerate(mprior = "fixed", mprior.size = 3),
    beta_binomial = enumerate(mprior = "random", mprior.size = 7.5)
  )
}
