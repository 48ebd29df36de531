run <- function(data, scale) {
  x <- scale * data$x
  list(total = sum(x), sd = sd(x), levels = unique(data$g), biased = var(x), noise = mean(rnorm(100)))
}
