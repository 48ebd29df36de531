# The order of a polynomial regression, by Bayesian model selection.
# Written from Arnaud Doucet's lecture on the subject (Stat 535C), with the evidence corrected as in docs/errata.md.
#
# Under order M, y = beta_0 + ... + beta_M x^M + sigma V, with beta | sigma^2 ~ Normal(0, delta2 sigma^2 I) and
# sigma^2 ~ InverseGamma(nu0 / 2, gamma0 / 2).

x <- seq(-2, 2, length.out = 12)
y <- x^3 - 2 * x + rnorm(12, sd = 0.7)
max_order <- 6
delta2 <- 1
nu0 <- 2
gamma0 <- 2
standardize <- FALSE # the prior depends on the units of x and y; TRUE gives both mean 0 and sd 1 first
vague <- c(1e2, 1e6, 1e12) # values of delta2 that show the collapse to order 0
hyper_shape <- 2 # a random delta2 ~ InverseGamma(hyper_shape, hyper_scale)
hyper_scale <- 10

stopifnot(
  "x and y must have no missing values" = !anyNA(x) && !anyNA(y),
  "x and y must have four or more rows" = length(y) >= 4,
  "x must not be constant" = sd(x) > 0,
  "y must not be constant" = sd(y) > 0
)
u <- if (standardize) (x - mean(x)) / sd(x) else x
origin <- if (standardize) mean(y) else 0
unit <- if (standardize) sd(y) else 1
v <- (y - origin) / unit
n <- length(v)
orders <- 0:max_order
powers <- function(u, order) outer(u, 0:order, "^")

# mu_M, Sigma_M and the evidence. Sigma_M^-1 = I / delta2 + F'F is the cross-product of F stacked on I / delta.
fit <- function(order, delta2, rows = seq_len(n)) {
  stacked <- qr(rbind(powers(u[rows], order), diag(order + 1) / sqrt(delta2)), tol = 0)
  target <- c(v[rows], numeric(order + 1))
  gamma <- gamma0 + sum(qr.resid(stacked, target)^2)
  nu <- nu0 + length(rows)
  log_evidence <- lgamma(nu / 2) - lgamma(nu0 / 2) + nu0 / 2 * log(gamma0) - nu / 2 * log(gamma) -
    length(rows) / 2 * log(pi) - (order + 1) / 2 * log(delta2) - sum(log(abs(diag(qr.R(stacked)))))
  list(mu = qr.coef(stacked, target), root = qr.R(stacked), gamma = gamma, nu = nu, log_evidence = log_evidence)
}
normalise <- function(log_weight) prop.table(exp(log_weight - max(log_weight)))
evidences <- function(delta2) sapply(orders, function(order) fit(order, delta2)$log_evidence)

fits <- lapply(orders, fit, delta2)
log_evidence <- evidences(delta2)
probability <- normalise(log_evidence)
best <- orders[which.max(probability)]
largest <- fits[[max_order + 1]]
coefficients <- largest$mu
coefficient_sd <- sqrt(diag(chol2inv(largest$root)) * largest$gamma / (largest$nu - 2))
probability_order_0 <- sapply(vague, function(delta2) normalise(evidences(delta2))[1])

# A random delta2, integrated out over t = log(delta2). With F = U D V', the evidence needs only D and U'y.
log_evidence_random <- sapply(orders, function(order) {
  f <- svd(powers(u, order))
  along <- drop(crossprod(f$u, v))
  across <- sum((v - f$u %*% along)^2)
  log_kernel <- function(t) {
    stretch <- outer(f$d^2, exp(t))
    -colSums(log1p(stretch)) / 2 - (nu0 + n) / 2 * log(gamma0 + across + colSums(along^2 / (1 + stretch)))
  }
  log_integrand <- function(t) log_kernel(t) + dgamma(exp(-t), hyper_shape, hyper_scale, log = TRUE) - t
  grid <- log(hyper_scale) + seq(-15, 120, by = 0.5)
  top <- max(log_integrand(grid))
  ends <- range(grid[log_integrand(grid) > top - 40]) + c(-0.5, 0.5)
  area <- integrate(function(t) exp(log_integrand(t) - top), ends[1], ends[2], rel.tol = 1e-12)$value
  log_evidence[order + 1] - log_kernel(log(delta2)) + top + log(area)
})
probability_random <- normalise(log_evidence_random)

# Under one order a new y is Student t. Averaged over the orders it is a mixture of them.
predictive <- function(fit, at) {
  f <- drop(powers(at, length(fit$mu) - 1))
  leverage <- sum(backsolve(fit$root, f, transpose = TRUE)^2)
  c(location = sum(f * fit$mu), scale = sqrt(fit$gamma / fit$nu * (1 + leverage)))
}
mixture <- function(at, weight) {
  each <- sapply(fits, predictive, at)
  nu <- nu0 + n
  centre <- sum(weight * each["location", ])
  spread <- sqrt(sum(weight * (each["scale", ]^2 * nu / (nu - 2) + (each["location", ] - centre)^2)))
  point <- function(p) {
    excess <- function(q) sum(weight * pt((q - each["location", ]) / each["scale", ], nu)) - p
    uniroot(excess, centre + c(-7, 7) * spread, tol = 1e-14 * spread)$root
  }
  c(origin, 0, origin, origin) + unit * c(centre, spread, point(0.025), point(0.975))
}
at <- min(u) + c(0.3, 1.1) * diff(range(u)) # one point inside the data and one beyond
averaged <- t(sapply(at, mixture, probability)) # a row a point: mean, sd, lower, upper, in the units of y
from_best <- t(sapply(at, mixture, orders == best))

# Leave-one-out under the best order, by refitting
held_out <- sapply(seq_len(n), function(i) predictive(fit(best, delta2, seq_len(n)[-i]), u[i]))
t_score <- (v - held_out["location", ]) / held_out["scale", ]
log_pml <- sum(dt(t_score, nu0 + n - 1, log = TRUE) - log(held_out["scale", ]))
standardized <- t_score * sqrt((nu0 + n - 3) / (nu0 + n - 1))

# A line over a constant under the improper prior 1 / sigma^2, by the fractional Bayes factor with b = 3 / n
unexplained <- sum(resid(lm(v ~ u))^2) / sum((v - mean(v))^2)
log_bf_line <- lgamma((n - 2) / 2) - lgamma((n - 1) / 2) - lgamma(1 / 2) - (n - 3) / 2 * log(unexplained)

print(data.frame(order = orders, log_evidence, probability, probability_random))
plot(u, v)
for (each in fits) curve(powers(x, length(each$mu) - 1) %*% each$mu, add = TRUE, col = length(each$mu))
