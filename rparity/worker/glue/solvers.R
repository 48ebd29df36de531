# With --tighten, R's solvers run until they can get no nearer. Only when they stop is changed.

tighten_solvers <- function() {
  before <- function(name, step) {
    solver <- get(name, asNamespace("stats"))
    body(solver) <- call("{", step, body(solver))
    replace_function(name, "stats", solver)
  }
  for (name in c("optimize", "optimise", "uniroot")) before(name, quote(tol <- min(tol, 1e-15)))
  before("integrate", quote({
    rel.tol <- abs.tol <- min(rel.tol, 1e-12) # nolint: object_name_linter.
    subdivisions <- max(subdivisions, 2000L)
  }))
  before("optim", quote({
    control[if (identical(method, "L-BFGS-B")) "factr" else "reltol"] <- if (identical(method, "L-BFGS-B")) 1 else 1e-16
    if (!identical(method, "SANN")) control$maxit <- max(control$maxit, 20000L)
    if (is.null(gr) && is.null(control$ndeps)) control$ndeps <- rep(1e-6, length(par))
  }))
  before("nlminb", quote(control[c("rel.tol", "x.tol", "sing.tol")] <- list(1e-15, 1e-14, 1e-20)))
  before("nls", quote({
    control <- utils::modifyList(as.list(control), list(tol = 1e-10, maxiter = 500, warnOnly = TRUE))
  }))
  original <- stats::glm.fit
  replace_function("glm.fit", "stats", function(x, y, ..., start = NULL, etastart = NULL, control = list()) {
    control <- utils::modifyList(as.list(control), list(epsilon = 1e-12, maxit = max(control$maxit, 100L)))
    fit <- suppressWarnings(original(x, y, ..., start = start, etastart = etastart, control = control))
    # The deviance settles long before the coefficients do, and the standard errors use the step before the last.
    for (restart in 1:50) {
      earlier <- fit$linear.predictors
      fit <- suppressWarnings(original(x, y, ..., etastart = earlier, control = control))
      if (max(abs(fit$linear.predictors - earlier)) <= 1e-13 * max(1, abs(earlier))) break
    }
    original(x, y, ..., etastart = fit$linear.predictors, control = control)
  })
}
