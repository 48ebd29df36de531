# Parental remorse: a posterior predictive p-value.
# Written from Eric F. Lock's lecture "More on Model Comparison and Assessment" (PUBH 8442); not his own script.
#
# y of n parents regret having children. y ~ Binomial(n, theta) and theta ~ Beta(a, b). Several surveys are pooled.

y <- 9
n <- 10
a <- 1
b <- 9

stopifnot("y must be counts from 0 to n" = all(y >= 0 & y <= n & y == round(y)))
successes <- sum(y)
trials <- sum(rep_len(n, length(y)))

posterior <- c(a = a + successes, b = b + trials - successes)

# The beta-binomial predictive distribution of a repeat of the survey
k <- 0:trials
mass <- exp(
  lchoose(trials, k) + lbeta(posterior[["a"]] + k, posterior[["b"]] + trials - k) -
    lbeta(posterior[["a"]], posterior[["b"]])
)
shown <- unique(floor(trials * (0:20) / 20)) # every count of a small survey, and 21 of a large one
predictive <- mass[shown + 1]

p_value <- sum(mass[k >= successes])
p_lower <- sum(mass[k <= successes])
p_two_sided <- min(1, 2 * min(p_value, p_lower))

cat("P(Y >=", successes, "| y) =", p_value, "\n")
curve(dbeta(x, posterior[["a"]], posterior[["b"]]), 0, 1, xlab = "theta", ylab = "Density", col = "blue")
curve(dbeta(x, a, b), add = TRUE, lty = 2)
plot(shown, predictive, type = "h", lwd = 5, col = ifelse(shown >= successes, "red", "grey"), xlab = "Y")
