# Times the bridgesampling package on the posterior of a regression with four coefficients and a variance.
# Usage: Rscript bridge_peer.R FOLDER. The folder holds raw doubles, five a row: data (y, X) and each run's draws.
# Each run writes a row of runs.csv: its CPU seconds and the log evidence.
folder <- commandArgs(trailingOnly = TRUE)
read_table <- function(file) matrix(readBin(file, "double", file.size(file) / 8), ncol = 5, byrow = TRUE)
table <- read_table(file.path(folder, "data"))
y <- table[, 1]
design <- table[, -1]
constant <- -(length(y) + 4) / 2 * log(2 * pi)
log_density <- function(theta, data) {
  beta <- theta[1:4]
  squares <- sum((y - design %*% beta)^2) + sum(beta^2) + 2
  constant - ((length(y) + 4) / 2 + 2) * log(theta[[5]]) - squares / (2 * theta[[5]])
}
invisible(loadNamespace("bridgesampling"))
set.seed(1)

runs <- sapply(list.files(folder, "^draws", full.names = TRUE), function(file) {
  draws <- read_table(file)
  colnames(draws) <- paste0("theta", 1:5)
  lower <- setNames(c(rep(-Inf, 4), 0), colnames(draws))
  upper <- setNames(rep(Inf, 5), colnames(draws))
  time <- system.time({
    fit <- bridgesampling::bridge_sampler(draws, log_density, data = NULL, lb = lower, ub = upper, silent = TRUE)
    bridgesampling::error_measures(fit)
  })
  c(time[["user.self"]] + time[["sys.self"]], fit$logml)
})
write.table(t(runs), file.path(folder, "runs.csv"), sep = ",", row.names = FALSE, col.names = FALSE)
