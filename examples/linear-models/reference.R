# R's own results, returned whole: rparity walks into them.
run <- function(data) {
  fit <- lm(y ~ x + I(x^2) + group, data)
  list(
    fit = summary(fit),
    confint = confint(fit),
    log_likelihood = as.numeric(logLik(fit)),
    aic = AIC(fit),
    bic = BIC(fit),
    welch = t.test(data$y[data$group == "a"], data$y[data$group == "b"]),
    default_p = t.test(data$y[data$group == "a"], data$y[data$group == "b"])$p.value
  )
}
