run <- function(data) {
  list(
    mean = mean(data$x), sd = sd(data$y), median = median(data$z),
    correlation = cor(data$x, data$y), total = sum(data$count)
  )
}
