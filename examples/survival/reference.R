# The first column of X is a group, coded 0 and 1.
run <- function(time, event, X) {
  curve <- survfit(Surv(time, event) ~ 1)
  cox <- coxph(Surv(time, event) ~ X, eps = 1e-13, toler.chol = 1e-15, iter.max = 100)
  list(
    kaplan_meier = curve$surv,
    log_rank = survdiff(Surv(time, event) ~ X[, 1])$chisq,
    cox = list(coef = unname(coef(cox)), se = unname(sqrt(diag(vcov(cox)))), loglik = cox$loglik[[2]])
  )
}
