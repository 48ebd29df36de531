# Times the BMS package on a table whose first column is the response, under Zellner's prior with g = n.
# Usage: Rscript selection_bms.R TABLE.csv OUT.csv RUNS [STEPS]; without STEPS, it enumerates.
# Each run writes a row: its CPU seconds, the inclusion probabilities, then the averaged coefficients.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
steps <- as.numeric(arguments[4])
search <- if (is.na(steps)) list(mcmc = "enumerate") else list(mcmc = "bd", iter = steps, burn = steps / 20)
# Keeping no list of best models is the package's fastest setting.
settings <- c(list(table, g = "UIP", mprior = "uniform", nmodel = 0, g.stats = FALSE, user.int = FALSE), search)
invisible(loadNamespace("BMS"))

runs <- sapply(seq_len(as.integer(arguments[3])), function(run) {
  # The package seeds itself from the clock's seconds, so runs must start at least a second apart.
  Sys.sleep(1)
  time <- system.time(fit <- do.call(BMS::bms, settings))
  c(time[["user.self"]] + time[["sys.self"]], coef(fit, order.by.pip = FALSE)[, c("PIP", "Post Mean")])
})
write.table(t(runs), arguments[2], sep = ",", row.names = FALSE, col.names = FALSE)
