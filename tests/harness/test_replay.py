"""Replaying R's draws in the port."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

GIBBS = """
mu <- 0; total <- c(0, 0); n <- nrow(data)
for (step in 1:500) {
  tau <- rgamma(1, 3 + n / 2, rate = 2 + sum((data$x - mu)^2) / 2)
  mu <- stats::rnorm(1, mean(data$x), 1 / sqrt(n * tau))
  total <- total + c(mu, tau)
}
list(means = total / 500)"""


def gibbs(as_scale):
    def run(data, rng):
        x, mu, total = data.x.to_numpy(), 0.0, np.zeros(2)
        for _ in range(500):
            tau = rng.gamma(3 + len(x) / 2, as_scale(2 + ((x - mu) ** 2).sum() / 2))
            mu = rng.normal(x.mean(), 1 / np.sqrt(len(x) * tau))
            total += mu, tau
        return {"means": total / 500}

    return run


def test_a_gibbs_sampler_agrees_at_the_ordinary_tolerance(compare):
    assert (
        compare(GIBBS, gibbs(lambda rate: 1 / rate), replay_draws=True).assert_agree().quantity("means").max_rel_error
        < 1e-12
    )
    assert compare(GIBBS, gibbs(lambda rate: rate), replay_draws=True).verdict == "differ"


@pytest.mark.parametrize(
    ("r", "draw"),
    [
        ("rnorm(3)", lambda rng: [rng.standard_normal() for _ in range(3)]),
        ("c(runif(1), runif(2))", lambda rng: rng.random(3)),
        ("rnorm(4, c(1, 2), 3)", lambda rng: rng.normal([1, 2, 1, 2], 3)),
        ("rnorm(2, rnorm(1))", lambda rng: rng.normal(rng.normal(), size=2)),
        ("matrix(runif(6, 2, 5), 2, byrow = TRUE)", lambda rng: rng.uniform(2, 5, (2, 3))),
        ("rgamma(2, 3, scale = 2)", lambda rng: rng.gamma(3, 2, 2)),
        ("rbeta(2, 1, 9)", lambda rng: rng.beta(1, 9, 2)),
        ("rbinom(5, 100, 0.3)", lambda rng: rng.binomial(100, 0.3, 5)),
        ("rpois(5, 40)", lambda rng: rng.poisson(40, 5)),
        ("rexp(2, 4)", lambda rng: rng.exponential(0.25, 2)),
        ("rchisq(2, 5)", lambda rng: rng.chisquare(5, 2)),
        ("rt(2, 5)", lambda rng: rng.standard_t(5, 2)),
        (
            "sample(9, replace = TRUE)",
            lambda rng: pd.Series(range(1, 10)).sample(frac=1, replace=True, random_state=rng).values,
        ),
        ("sample(9)", lambda rng: rng.permutation(9) + 1),
        ("sample(c(5, 7, 9), 8, TRUE, 1:3)", lambda rng: rng.choice([5, 7, 9], 8, p=np.arange(1, 4) / 6)),
        ("c(sample(60, 1), sample(60, 1))", lambda rng: rng.integers(1, 61, 2)),
        ("{ set.seed(3); c(rnorm(0), rnorm(1)) }", lambda rng: rng.normal()),
    ],
)
def test_each_kind_of_draw_is_replayed(compare, r, draw):
    compare(f"list(x = {r})", lambda data, rng: {"x": draw(rng)}, replay_draws=True, rtol=0).assert_agree()


@pytest.mark.parametrize(
    ("r", "draw"),
    [
        ("rnorm(3)", lambda rng: np.random.default_rng(rng).standard_normal(3)),
        ("sample.int(10, 3, TRUE) - 1L", lambda rng: rng.integers(10, size=3, dtype=np.int16)),
        ("sample.int(10, 3, TRUE) - 1L", lambda rng: stats.randint.rvs(0, 10, size=3, random_state=rng)),
        ("rnorm(3, 5, 2)", lambda rng: stats.norm.rvs(5, 2, size=3, random_state=rng)),
        ("runif(3, 2, 5)", lambda rng: stats.uniform.rvs(2, 3, size=3, random_state=rng)),
        ("rexp(3, 4)", lambda rng: stats.expon.rvs(scale=1 / 4, size=3, random_state=rng)),
        ("rgamma(3, 2, 4)", lambda rng: stats.gamma.rvs(2, scale=1 / 4, size=3, random_state=rng)),
        (
            "sd(replicate(50, mean(sample(1:7, replace = TRUE))))",
            lambda rng: stats.bootstrap([range(1, 8)], np.mean, n_resamples=50, method="basic", rng=rng).standard_error,
        ),
        ("""{ RNGkind("L'Ecuyer-CMRG"); set.seed(1); rnorm(3) }""", lambda rng: rng.normal(size=3)),
        (
            "{ old <- .Random.seed; set.seed(1); x <- rnorm(1); .Random.seed <<- old; c(x, rnorm(1)) }",
            lambda rng: rng.normal(size=2),
        ),
        ("c(mvrnorm(3, 1, matrix(4)))", lambda rng: 1 + 2 * rng.standard_normal(3)),
    ],
)
def test_ordinary_idioms_are_replayed(compare, r, draw):
    compare(r, lambda data, rng: draw(rng), replay_draws=True, r_packages=["MASS"]).assert_agree()


def test_a_wrong_scale_or_another_distribution_does_not_pass(compare):
    assert (
        compare("rnorm(3, 5, 2)", lambda data, rng: 5 + 4 * rng.standard_normal(3), replay_draws=True).verdict
        == "differ"
    )
    assert "cannot be replayed" in repr(compare("1", lambda data, rng: rng.logistic(), replay_draws=True))


def swallowing(rng):
    try:
        rng.normal(5)
    except BaseException:
        rng.normal()


@pytest.mark.parametrize(
    ("r", "draw", "words"),
    [
        (
            "rnorm(1); rgamma(1, 3, 2)",
            lambda rng: (rng.normal(), rng.gamma(3, 2)),
            "draw 2: R has gamma(shape 3, rate 2); the port asks for gamma(shape 3, scale 2)",
        ),
        ("rnorm(3, 1:3)", lambda rng: rng.normal([1, 2, 4]), "draw 3: R has normal(mean 3, sd 1)"),
        ("runif(1)", lambda rng: rng.normal(), "R has uniform(min 0, max 1); the port asks for normal"),
        ("rnorm(3)", lambda rng: rng.normal(size=2), "used 2 of R's 3 draws"),
        ("rnorm(1)", lambda rng: rng.normal(size=2), "R made only 1"),
        ("1", lambda rng: rng.normal(), "R made only 0"),
        ("sample(5, 2)", lambda rng: rng.choice(5, 2), "replace False"),
        ("sample(3, 1, prob = 1:3)", lambda rng: rng.choice(3), "different probabilities"),
        ("rnorm(1)", swallowing, "draw 1"),
    ],
)
def test_draws_that_diverge_never_pass(compare, r, draw, words):
    result = compare(f"{r}; list(x = 1)", lambda data, rng: (draw(rng), {"x": 1})[1], replay_draws=True)
    assert result.verdict == "differ"
    assert words in repr(result)


def test_a_port_without_rng_leaves_the_draws_unused(compare):
    assert "give the port an `rng` argument" in repr(compare("rnorm(1); list(x = 1)", {"x": 1}, replay_draws=True))


@pytest.mark.parametrize(
    "r", ["rWishart(1, 3, diag(2))", "rlogis(1); rnorm(1)", "rlogis(1); set.seed(1)", "rchisq(1, 3, ncp = 1)"]
)
def test_draws_that_cannot_be_recorded_are_an_error(compare, r):
    result = compare(f"{r}; list(x = 1)", lambda data, rng: {"x": 1}, replay_draws=True)
    assert [fault.kind for fault in result.record.faults] == ["unrecorded_draws"]
