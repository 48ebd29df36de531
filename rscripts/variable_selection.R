# Variable selection in linear regression, over all 2^p models or by Gibbs sampling.
# Written from Arnaud Doucet's lecture on the subject (Stat 535C), with the evidence corrected as in docs/errata.md.
#
# Model gamma has y = X_gamma beta + sigma V. The priors on its coefficients are
#   "ridge"   beta | sigma^2 ~ Normal(0, delta2 sigma^2 I), sigma^2 ~ InverseGamma(nu0 / 2, gamma0 / 2): the lecture's
#   "random"  the same, with delta2 ~ InverseGamma(hyper_shape, hyper_scale)
#   "g"       beta | sigma^2 ~ Normal(0, g sigma^2 (X_gamma' X_gamma)^-1), p(sigma^2) = 1 / sigma^2: Zellner's
# An intercept has a flat prior: integrating it out centres the data and costs one observation.

most_enumerated <- 2^16

run <- function(data, response = "y", prior = "g", g = "n", delta2 = 1, nu0 = 2, gamma0 = 2,
                hyper_shape = 2, hyper_scale = 2, intercept = TRUE,
                model_prior = "uniform", probability = 0.5, a = 1, b = 1, forced = NULL, max_size = Inf,
                method = "auto", sweeps = 1000) {
  prior <- match.arg(prior, c("g", "ridge", "random"))
  model_prior <- match.arg(model_prior, c("uniform", "bernoulli", "beta-binomial"))
  method <- match.arg(method, c("auto", "exact", "mcmc"))
  forced <- unlist(forced)
  absent <- setdiff(c(response, forced), names(data))
  if (length(absent)) stop("the data have no column ", toString(absent))
  unusable <- !vapply(data, function(column) (is.numeric(column) || is.logical(column)) && all(is.finite(column)), NA)
  if (any(unusable)) stop("not numeric, or not complete: column ", toString(names(data)[unusable]))

  raw_x <- data.matrix(data[setdiff(names(data), response)])
  problem <- list(
    x_mean = colMeans(raw_x) * intercept, y_mean = mean(data[[response]]) * intercept, intercept = intercept,
    n = nrow(data), names = colnames(raw_x), forced = colnames(raw_x) %in% forced, max_size = max_size,
    zellner = prior == "g", g = if (identical(g, "n")) nrow(data) else g,
    nu = nrow(data) - intercept + if (prior == "g") 0 else nu0, gamma0 = if (prior == "g") 0 else gamma0
  )
  # Centred twice, because the first mean is rounded, and data far from 0 would feel that.
  problem$x <- scale(sweep(raw_x, 2, problem$x_mean), center = intercept, scale = FALSE)
  problem$y <- c(scale(data[[response]] - problem$y_mean, center = intercept, scale = FALSE))
  problem$xx <- unname(crossprod(problem$x))
  problem$xy <- c(crossprod(problem$x, problem$y))
  free <- sum(!problem$forced)
  problem$log_prior <- function(size) {
    chosen <- size - sum(problem$forced)
    switch(model_prior,
      uniform = 0 * chosen,
      bernoulli = chosen * log(probability) + (free - chosen) * log(1 - probability),
      "beta-binomial" = lbeta(a + chosen, b + free - chosen)
    )
  }

  count <- sum(choose(free, 0:min(free, max_size - sum(problem$forced))))
  if (prior == "random") {
    sample_models(problem, sweeps, hyper_scale / hyper_shape, c(shape = hyper_shape, scale = hyper_scale))
  } else if (method == "mcmc" || (method == "auto" && count > most_enumerated)) {
    sample_models(problem, sweeps, delta2)
  } else {
    enumerate_models(problem, delta2)
  }
}

# mu_gamma, Sigma_gamma and the evidence, but for the factors that all models share.
fit <- function(problem, gamma, delta2) {
  k <- sum(gamma)
  mu <- numeric(0)
  sigma <- matrix(0, 0, 0)
  squares <- problem$gamma0 + sum(problem$y^2)
  log_determinants <- 0
  if (k > 0) {
    xx <- problem$xx[gamma, gamma, drop = FALSE]
    precision <- if (problem$zellner) xx / problem$g else diag(1 / delta2, k)
    root <- chol.default(precision + xx)
    sigma <- chol2inv(root)
    mu <- c(sigma %*% problem$xy[gamma])
    # The lecture's y'y - mu' Sigma^-1 mu, as a sum of squares so that nothing cancels.
    residuals <- problem$y - problem$x[, gamma, drop = FALSE] %*% mu
    squares <- problem$gamma0 + sum(residuals^2) + sum(mu * precision %*% mu)
    log_determinants <- if (problem$zellner) k * log1p(problem$g) else k * log(delta2) + 2 * sum(log(diag(root)))
  }
  list(
    mu = mu, sigma = sigma, variance = squares / (problem$nu - 2),
    log_evidence = -log_determinants / 2 - problem$nu / 2 * log(squares)
  )
}

log_sum_exp <- function(x) max(x) + log(sum(exp(x - max(x))))

enumerate_models <- function(problem, delta2) {
  p <- length(problem$names)
  models <- matrix(problem$forced, 1, dimnames = list(NULL, problem$names))
  for (j in which(!problem$forced)) {
    extended <- models[rowSums(models) < problem$max_size, , drop = FALSE]
    extended[, j] <- TRUE
    models <- rbind(models, extended)
  }

  # Each row is a linear function of beta: the coefficients, the intercept, and the mean at the first and last row.
  rows <- rbind(diag(p), -problem$x_mean, problem$x[c(1, problem$n), , drop = FALSE])
  noise <- c(numeric(p), c(0, 1, 1) + problem$intercept / problem$n)
  location <- variance <- matrix(0, p + 3, nrow(models))
  log_evidence <- numeric(nrow(models))
  for (i in seq_len(nrow(models))) {
    gamma <- models[i, ]
    model <- fit(problem, gamma, delta2)
    used <- rows[, gamma, drop = FALSE]
    location[, i] <- used %*% model$mu
    variance[, i] <- model$variance * (noise + .rowSums(used %*% model$sigma * used, p + 3, ncol(used)))
    log_evidence[i] <- model$log_evidence
  }

  size <- rowSums(models)
  log_prior <- problem$log_prior(size)
  log_bf <- log_evidence - fit(problem, logical(p), delta2)$log_evidence
  log_posterior <- log_prior + log_bf - log_sum_exp(log_prior + log_bf)
  posterior <- exp(log_posterior)
  mean <- c(location %*% posterior)
  sd <- sqrt(c((variance + (location - mean)^2) %*% posterior))
  inclusion <- colSums(posterior * models)
  top <- head(order(log_posterior, decreasing = TRUE), 3)

  predict_from <- function(chosen) {
    t(sapply(p + 2:3, function(row) {
      mixture <- predictive(prop.table(posterior[chosen]), location[row, chosen], variance[row, chosen], problem$nu)
      mixture + problem$y_mean * c(1, 0, 1, 1)
    }))
  }
  list(
    inclusion = inclusion,
    coefficients = setNames(mean[1:p], problem$names),
    coefficient_sd = setNames(sd[1:p], problem$names),
    intercept = c(problem$y_mean + mean[p + 1], sd[p + 1]),
    size = exp(as.vector(tapply(log_posterior, size, log_sum_exp))),
    log_bf = log_sum_exp(log_prior + log_bf) - log_sum_exp(log_prior),
    best_model = setNames(models[top[1], ], problem$names),
    median_model = inclusion > 0.5,
    top_probability = posterior[top],
    top_log_bf = log_bf[top],
    averaged = predict_from(TRUE),
    from_best = predict_from(top[1]),
    estimated = list(mean_size = sum(posterior * size), mean_size_se = 0)
  )
}

# The mean, standard deviation and central 95% interval of a mixture of t distributions.
predictive <- function(weight, location, variance, nu) {
  mean <- sum(weight * location)
  sd <- sqrt(sum(weight * (variance + (location - mean)^2)))
  scale <- sqrt(variance * (nu - 2) / nu)
  quantile <- function(level) {
    # By Chebyshev's inequality, the quantile is within 7 standard deviations of the mean.
    excess <- function(z) sum(weight * pt((mean + sd * z - location) / scale, nu)) - level
    mean + sd * uniroot(excess, c(-7, 7), tol = 1e-14)$root
  }
  c(mean, sd, quantile(0.025), quantile(0.975))
}

# One chain. Each indicator is drawn from the evidence of the two models it chooses between, and a random delta2 by
# Metropolis steps on its log. A row holds the expectations of gamma, beta and beta^2 given the other indicators.
run_chain <- function(problem, gamma, sweeps, delta2, hyperprior) {
  p <- length(gamma)
  weigh <- function(gamma, delta2) {
    model <- fit(problem, gamma, delta2)
    model$log_weight <- model$log_evidence + problem$log_prior(sum(gamma))
    model
  }
  log_hyperprior <- function(delta2) -hyperprior[["shape"]] * log(delta2) - hyperprior[["scale"]] / delta2
  current <- weigh(gamma, delta2)
  draws <- matrix(0, sweeps, 3 * p + 2)
  for (sweep in seq_len(sweeps)) {
    for (j in seq_len(p)) {
      if (!gamma[j] && sum(gamma) >= problem$max_size) next
      flipped <- replace(gamma, j, !gamma[j])
      other <- if (problem$forced[j]) list(log_weight = -Inf) else weigh(flipped, delta2)
      chance_of_flip <- plogis(other$log_weight - current$log_weight)
      with_j <- if (gamma[j]) current else other
      chance <- if (gamma[j]) 1 - chance_of_flip else chance_of_flip
      at <- sum(gamma[seq_len(j - 1)]) + 1
      beta <- with_j$mu[at]
      draws[sweep, j + p * 0:2] <- chance * c(1, beta, beta^2 + with_j$variance * with_j$sigma[at, at])
      if (runif(1) < chance_of_flip) {
        gamma <- flipped
        current <- other
      }
    }
    for (step in seq_len(if (is.null(hyperprior)) 0 else 2)) {
      proposal <- delta2 * exp(rnorm(1, sd = 2.4 / sqrt(hyperprior[["shape"]] + sum(gamma) / 2)))
      other <- weigh(gamma, proposal)
      if (log(runif(1)) < other$log_weight + log_hyperprior(proposal) - current$log_weight - log_hyperprior(delta2)) {
        delta2 <- proposal
        current <- other
      }
    }
    draws[sweep, 3 * p + 1:2] <- c(sum(gamma), log(delta2))
  }
  draws
}

# Two chains, from the smallest model and from a large one. Standard errors come from the means of 40 batches.
sample_models <- function(problem, sweeps, delta2, hyperprior = NULL) {
  p <- length(problem$names)
  batch <- ceiling(sweeps / 20)
  room <- max(0, min(problem$max_size, problem$n / 2) - sum(problem$forced))
  starts <- list(problem$forced, problem$forced | cumsum(!problem$forced) <= room)
  chains <- lapply(starts, function(gamma) {
    tail(run_chain(problem, gamma, 22 * batch, delta2, hyperprior), 20 * batch)
  })
  halves <- matrix(sapply(chains, function(draws) draws[, 3 * p + 1]), ncol = 4)
  r_hat <- sqrt(1 + var(colMeans(halves)) / mean(apply(halves, 2, var)))
  if (isTRUE(r_hat > 1.05)) stop("the chains disagree on model size (R-hat ", round(r_hat, 2), "): raise sweeps")

  batches <- unname(rowsum(do.call(rbind, chains), rep(1:40, each = batch))) / batch
  part <- function(k) structure(batches[, (k - 1) * p + 1:p, drop = FALSE], dimnames = list(NULL, problem$names))
  error <- function(means) apply(as.matrix(means), 2, sd) / sqrt(40)
  beta <- colMeans(part(2))
  beta_sd <- sqrt(colMeans(part(3)) - beta^2)
  # A state that no chain met may still have a probability of one in all the sweeps.
  unseen <- 1 / (40 * batch)
  result <- list(
    inclusion = colMeans(part(1)),
    inclusion_se = sqrt(error(part(1))^2 + unseen^2) * !problem$forced,
    coefficients = beta,
    coefficients_se = error(part(2)),
    coefficient_sd = beta_sd,
    coefficient_sd_se = error(part(3) - 2 * sweep(part(2), 2, beta, "*")) / (2 * beta_sd),
    mean_size = mean(batches[, 3 * p + 1]),
    mean_size_se = error(batches[, 3 * p + 1])
  )
  if (!is.null(hyperprior)) {
    result$mean_log_delta2 <- mean(batches[, 3 * p + 2])
    result$mean_log_delta2_se <- error(batches[, 3 * p + 2])
  }
  list(estimated = result)
}

if (sys.nframe() == 0) {
  print(run(mtcars, response = "mpg"))
}
