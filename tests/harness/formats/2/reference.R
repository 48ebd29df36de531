run <- function(data, scale, weights) {
  x <- scale * data$x * sum(weights)
  list(total = sum(x), sd = sd(x), levels = unique(data$g), biased = var(x), noise = mean(rnorm(100)))
}
