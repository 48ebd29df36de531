# White noise, an autoregression or sinusoids: models of different natures for one series.
# Written from Arnaud Doucet's lecture on Bayesian model selection (Stat 535C), which gives neither data nor priors.
#
# Each model is a regression with coefficients ~ Normal(0, delta2 sigma^2 I) and sigma^2 ~ InverseGamma(nu0 / 2,
# gamma0 / 2): on nothing, on the last ar_order values, or on cosines and sines whose frequencies are uniform on
# [0, pi]. All three score the same observations, those after the first ar_order.

x <- rowSums(cos(outer(1:100, c(0.5, 1.1, 2)))) + rnorm(100, sd = 2)
ar_order <- 2
sinusoids <- 3
delta2 <- 1
nu0 <- 2
gamma0 <- 2
standardize <- TRUE # the models have no mean, and the prior depends on the units of x
vague <- 1000 # further values of delta2, if any
particles <- 128 # the effort on the frequencies: a cloud of 12 times as many, then 200 times as many draws
grid <- 0 # cells an axis for the dense grids over one and two frequencies; 0 for none
draws <- 2000 # for bridge sampling

stopifnot(
  "x must have no missing values" = !anyNA(x),
  "x must have 4 to 5000 values after the first ar_order" = length(x) - ar_order >= 4 && length(x) <= 5000,
  "x must not be constant" = sd(x) > 0
)
series <- if (standardize) (x - mean(x)) / sd(x) else x
time <- (ar_order + 1):length(series)
y <- series[time]
n <- length(y)
lags <- sapply(seq_len(ar_order), function(lag) series[time - lag])
deltas <- c(delta2, unlist(vague))

# The evidence of a regression, from the sums of products X'X and X'y. Each sum may be a vector, to do many at once.
log_regression <- function(xx, xy, delta2) {
  log_volume <- explained <- 0
  for (j in seq_along(xy)) {
    pivot <- xx[[j]][[j]] + 1 / delta2
    log_volume <- log_volume + log(pivot * delta2)
    explained <- explained + xy[[j]]^2 / pivot
    for (i in seq_along(xy)[-seq_len(j)]) {
      multiple <- xx[[i]][[j]] / pivot
      xy[[i]] <- xy[[i]] - multiple * xy[[j]]
      for (l in (j + 1):i) xx[[i]][[l]] <- xx[[i]][[l]] - multiple * xx[[l]][[j]]
    }
  }
  lgamma((nu0 + n) / 2) - lgamma(nu0 / 2) + nu0 / 2 * log(gamma0) - n / 2 * log(pi) - log_volume / 2 -
    (nu0 + n) / 2 * log(gamma0 + sum(y^2) - explained)
}
log_mean_exp <- function(logs) max(logs) + log(mean(exp(logs - max(logs))))

log_white <- log_regression(list(), list(), delta2)
log_ar <- sapply(deltas, function(d) log_regression(asplit(crossprod(lags), 1), c(crossprod(lags, y)), d))

# Sinusoids. The real and imaginary parts of sum(y exp(i omega time)) are X'y, and X'X comes from geometric series.
fourier <- function(omega) {
  turn <- exp(1i * omega)
  total <- 0
  for (value in rev(y)) total <- total * turn + value
  total * exp(1i * omega * time[1])
}
log_given_frequencies <- function(omega, transform, delta2) {
  phase <- exp(1i * omega * mean(time))
  size <- function(angle) {
    folded <- pmax(pmin(abs(angle), 2 * pi - angle), 1e-100)
    (1 - 2 * (angle > pi & n %% 2 == 0)) * sin(n * folded / 2) / sin(folded / 2) / 2
  }
  xx <- xy <- list()
  for (i in seq_len(ncol(omega))) {
    cosine <- sine <- list()
    for (j in seq_len(i)) {
      plus <- size(omega[, i] + omega[, j]) * phase[, i] * phase[, j]
      minus <- if (i == j) n / 2 else size(omega[, i] - omega[, j]) * phase[, i] * Conj(phase[, j])
      cosine <- c(cosine, list(Re(plus + minus), Im(plus - minus)))
      sine <- c(sine, list(Im(plus + minus), Re(minus - plus)))
    }
    xx <- c(xx, list(cosine, sine))
    xy <- c(xy, list(Re(transform[, i]), Im(transform[, i])))
  }
  log_regression(xx, xy, delta2)
}

# The integral over the frequencies has many modes. A cloud of particles finds them, by moving from the prior through
# prior * likelihood^heat. One frequency moves at a time: to where the cloud is, beside another, or by a step.
histogram <- function(values, uniform) {
  edges <- unique(c(0, quantile(values, (0:300) / 300, names = FALSE), pi))
  cell <- function(w) findInterval(w, edges, all.inside = TRUE)
  mass <- (1 - uniform) * tabulate(cell(values), length(edges) - 1) / length(values) + uniform * diff(edges) / pi
  list(
    draw = function(count) approx(c(0, cumsum(mass)), edges, runif(count), rule = 2, ties = "ordered")$y,
    density = function(w) (mass / diff(edges))[cell(w)] * (w > 0 & w < pi)
  )
}
explore <- function(k, delta2, total) {
  omega <- matrix(runif(total * k, 0, pi), total)
  transform <- fourier(omega)
  fit <- log_given_frequencies(omega, transform, delta2)
  finest <- 1 / sqrt(n^2 + delta2 * n^3)
  distance <- function() sample(c(-1, 1), total, TRUE) * finest * ((1 + 1 / finest)^runif(total) - 1)
  distance_density <- function(d) (abs(d) < 1) / (abs(d) + finest) / (2 * log1p(1 / finest))
  move <- function(j, proposed, log_ratio = 0) {
    new_omega <- omega
    new_transform <- transform
    new_omega[, j] <- pmin(pmax(proposed, 0), pi)
    new_transform[, j] <- fourier(new_omega[, j])
    new_fit <- log_given_frequencies(new_omega, new_transform, delta2)
    taken <- which(proposed > 0 & proposed < pi & log(runif(total)) < heat * (new_fit - fit) + log_ratio)
    omega[taken, j] <<- proposed[taken]
    transform[taken, j] <<- new_transform[taken, j]
    fit[taken] <<- new_fit[taken]
  }
  heat <- 0
  visited <- NULL
  while (heat < 1) {
    step <- min(1 - heat, -1 / (k * log(finest)))
    while (2 * log_mean_exp(step * fit) - log_mean_exp(2 * step * fit) < log(0.7)) step <- 0.8 * step
    heat <- heat + step
    kept <- 1 + findInterval((seq_len(total) - runif(1)) / total, cumsum(prop.table(exp(step * (fit - max(fit))))))
    omega <- omega[kept, , drop = FALSE]
    transform <- transform[kept, , drop = FALSE]
    fit <- fit[kept]
    cloud <- histogram(omega, 0.4)
    for (j in seq_len(k)) {
      anchors <- cbind(omega[, -j], rep(0, total), pi)
      density <- function(w) 0.7 * cloud$density(w) + 0.3 * rowMeans(distance_density(w - anchors))
      beside <- anchors[cbind(seq_len(total), sample(k + 1, total, TRUE))] + distance()
      proposed <- ifelse(runif(total) < 0.3, beside, cloud$draw(total))
      move(j, proposed, log(density(omega[, j]) / density(proposed)))
      move(j, omega[, j] + distance())
    }
    if (heat > 0.5) visited <- rbind(visited, omega)
  }
  matrix(visited[order(row(visited), visited)], ncol = k, byrow = TRUE)
}

# Importance sampling then takes the integral over rising frequencies, which is 1 / k! of the whole. Each is drawn from
# a histogram of where the cloud had it, or of how far it lay above the one before.
log_sinusoids <- function(k, delta2) {
  visited <- explore(k, delta2, 12 * particles)
  count <- attempts <- 200 * particles
  place <- histogram(visited[, 1], 0.05)
  omega <- cbind(place$draw(count))
  density <- place$density(omega[, 1])
  for (j in seq_len(k)[-1]) {
    place <- histogram(visited[, j], 0.05)
    gap <- histogram(visited[, j] - visited[, j - 1], 0.05)
    drawn <- ifelse(runif(count) < 0.6, place$draw(count), omega[, j - 1] + gap$draw(count))
    density <- density * (0.6 * place$density(drawn) + 0.4 * gap$density(drawn - omega[, j - 1]))
    rising <- drawn > omega[, j - 1] & drawn < pi
    omega <- cbind(omega, drawn)[rising, ]
    density <- density[rising]
    count <- sum(rising)
  }
  log_weight <- log_given_frequencies(omega, fourier(omega), delta2) + lfactorial(k) - k * log(pi) - log(density)
  log_weight <- c(log_weight, rep(-Inf, attempts - count))
  estimate <- log_mean_exp(log_weight)
  c(estimate = estimate, se = sd(exp(log_weight - estimate)) / sqrt(attempts))
}
sampled <- sapply(deltas, log_sinusoids, k = sinusoids)
stopifnot("a few draws of the frequencies carry all the weight: raise particles" = all(sampled["se", ] < 0.3))

# Each model has prior probability 1/3. A row for each delta2, and a column for each model.
log_evidence <- cbind(log_white, log_ar, sampled["estimate", ], deparse.level = 0)
probability <- unname(prop.table(exp(log_evidence - apply(log_evidence, 1, max)), 1))
slope <- cbind(probability[, 1:2, drop = FALSE], rowSums(probability[, 1:2, drop = FALSE])) * probability[, 3]
estimated <- list(
  log_sinusoids = unname(sampled["estimate", ]), log_sinusoids_se = unname(sampled["se", ]),
  probability = probability, probability_se = slope * sampled["se", ]
)

# One and two sinusoids by the midpoint rule, from the columns themselves
if (grid > 0) {
  angles <- outer(time, (seq_len(grid) - 0.5) * pi / grid)
  cosines <- cos(angles)
  sines <- sin(angles)
  cc <- colSums(cosines^2)
  cs <- colSums(cosines * sines)
  cy <- drop(crossprod(cosines, y))
  sy <- drop(crossprod(sines, y))
  beside_frequency <- function(i) {
    j <- i:grid # the integrand is symmetric, so the cells with j > i count twice
    with_cosine <- crossprod(cosines[, j, drop = FALSE], cbind(cosines[, i], sines[, i]))
    with_sine <- crossprod(sines[, j, drop = FALSE], cbind(cosines[, i], sines[, i]))
    xx <- list(
      list(cc[i]), list(cs[i], n - cc[i]), list(with_cosine[, 1], with_cosine[, 2], cc[j]),
      list(with_sine[, 1], with_sine[, 2], cs[j], n - cc[j])
    )
    logs <- log_regression(xx, list(cy[i], sy[i], cy[j], sy[j]), delta2) + log(2) * (j > i)
    log_mean_exp(logs) + log(length(j) / grid)
  }
  estimated$log_one_and_two <- c(
    log_mean_exp(log_regression(list(list(cc), list(cs, n - cc)), list(cy, sy), delta2)),
    log_mean_exp(sapply(seq_len(grid), beside_frequency))
  )
  estimated$log_one_and_two_se <- c(0, 0)
}

# Bridge sampling (Meng and Wong, 1996), tried on the autoregression since its evidence is known.
# It sees only draws of (a, log sigma^2) and their unnormalised log posterior.
precision <- crossprod(lags) + diag(ar_order) / delta2
mu <- drop(solve(precision, crossprod(lags, y)))
variance <- (gamma0 + sum(y^2) - sum(mu * precision %*% mu)) / rchisq(draws, nu0 + n)
noise <- MASS::mvrnorm(draws, numeric(ar_order), solve(precision))
theta <- cbind(sweep(sqrt(variance) * noise, 2, mu, "+"), log(variance))
log_posterior <- function(theta) {
  a <- theta[, seq_len(ar_order), drop = FALSE]
  sigma <- exp(theta[, ar_order + 1] / 2)
  rowSums(dnorm(sweep(tcrossprod(a, lags), 2, y), 0, sigma, log = TRUE)) +
    rowSums(dnorm(a, 0, sqrt(delta2) * sigma, log = TRUE)) +
    dgamma(1 / sigma^2, nu0 / 2, gamma0 / 2, log = TRUE) - 2 * log(sigma)
}
first_half <- seq_len(draws %/% 2)
centre <- colMeans(theta[first_half, ])
spread <- cov(theta[first_half, ])
log_over_normal <- function(theta) {
  log_posterior(theta) + (mahalanobis(theta, centre, spread) + determinant(2 * pi * spread)$modulus[[1]]) / 2
}
at_posterior <- log_over_normal(theta[-first_half, ])
at_normal <- log_over_normal(MASS::mvrnorm(length(at_posterior), centre, spread))
terms <- function(log_z) cbind(plogis(at_normal - log_z), plogis(log_z - at_posterior))
log_bridge <- uniroot(function(log_z) diff(colMeans(terms(log_z))), range(at_posterior), tol = 1e-10)$root
estimated$log_bridge <- log_bridge
estimated$log_bridge_se <- sqrt(sum(apply(terms(log_bridge), 2, function(f) var(f) / mean(f)^2)) / length(at_normal))

print(data.frame(delta2 = deltas, white = probability[, 1], ar = probability[, 2], sinusoids = probability[, 3]))
cat("Log evidence of the autoregression:", log_ar[1], "; by bridge sampling:", log_bridge, "\n")
plot(series, type = "l", xlab = "n")
