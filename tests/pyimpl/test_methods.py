"""What the methods promise whatever the model, a user's own included."""

import math
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import special, stats

import pyimpl

PLANNER, FLAT = pyimpl.PoissonGamma(shape=3, rate=2), pyimpl.PoissonGamma(shape=1, rate=0)
COUNTS = [3, 1, 6, 2, 5]
quick = settings(derandomize=True, deadline=None, max_examples=30, database=None)
counts = st.lists(st.integers(0, 500), min_size=2, max_size=8)
positive = st.floats(0.05, 50)


@dataclass(frozen=True)
class Geometric(pyimpl.Model):
    """Failures before each success, under a beta prior."""

    a: float
    b: float

    def log_marginal(self, y, rows, power):
        successes, failures = power * rows.shape[1], power * y[rows].sum(axis=1)
        return special.betaln(self.a + successes, self.b + failures) - special.betaln(self.a, self.b)


def test_the_fractional_factor_obeys_the_likelihood_principle_and_the_intrinsic_does_not():
    same_likelihood = [COUNTS, [17, 0, 0, 0, 0]]
    first, second = (pyimpl.fractional_bayes_factor(PLANNER, FLAT, y).log_bf for y in same_likelihood)
    assert first == pytest.approx(second, rel=1e-13)
    for average in ("arithmetic", "geometric", "median"):
        first, second = (pyimpl.intrinsic_bayes_factor(PLANNER, FLAT, y, average).log_bf for y in same_likelihood)
        assert abs(first - second) > 0.1


def test_the_fractional_factor_ignores_the_stopping_rule():
    until_four_successes = pyimpl.fractional_bayes_factor(Geometric(1, 9), Geometric(2, 2), [0, 3, 1, 2], b=0.2)
    models = pyimpl.BetaBinomial(1, 9, trials=10), pyimpl.BetaBinomial(2, 2, trials=10)
    assert pyimpl.fractional_bayes_factor(*models, 4, b=0.2).log_bf == pytest.approx(until_four_successes.log_bf)


@quick
@given(counts, positive, positive)
def test_swapping_the_models_inverts_the_factor(y, shape, rate):
    model = pyimpl.PoissonGamma(shape, rate)
    for method, options in [
        (pyimpl.fractional_bayes_factor, {}),
        (pyimpl.partial_bayes_factor, {"train": [0]}),
        (pyimpl.intrinsic_bayes_factor, {"average": "geometric"}),
        (pyimpl.intrinsic_bayes_factor, {"average": "median"}),
        (pyimpl.pseudo_bayes_factor, {}),
    ]:
        assert method(model, FLAT, y, **options).log_bf == pytest.approx(-method(FLAT, model, y, **options).log_bf)


@quick
@given(counts, positive, positive)
@example([10, 0], 1.0, 1.0)  # a leverage near 1
def test_closed_form_leave_one_out_matches_refits(y, a, b):
    y, position = np.array(y, dtype=float), np.arange(len(y))
    for model in [
        pyimpl.PoissonGamma(a, b, exposure=1 + position),
        pyimpl.BetaBinomial(a, b, lower=0.2, upper=0.6, trials=500 + position),
        pyimpl.NormalKnownVariance(a, b, 300, groups=position % 3),
        pyimpl.PolynomialRegression(position, 2, delta2=a, nu0=b, gamma0=1),
    ]:
        refitted = pyimpl.Model.conditionals(model, y).log_density
        assert pyimpl.leave_one_out(model, y).log_cpo.to_numpy() == pytest.approx(refitted, rel=1e-9, abs=1e-9)


def test_a_model_with_only_a_marginal_gets_every_bayes_factor():
    model, y = Geometric(2, 3), np.array(COUNTS)
    held_out = pyimpl.leave_one_out(model, y)
    assert held_out.cpo.to_numpy() == pytest.approx(stats.betanbinom.pmf(y, 1, 2 + 4, 3 + y.sum() - y))
    assert held_out.standardized.isna().all()
    expected = special.betaln(7, 20) - special.betaln(2, 3) - pyimpl.log_evidence(PLANNER, y)
    assert pyimpl.prior_sensitivity(Geometric(1, 3), PLANNER, y, {"a": [1, 2]}).log_bf[2] == pytest.approx(expected)
    with pytest.raises(NotImplementedError, match="Geometric needs an `update`"):
        pyimpl.predictive_pvalue(model, y, "sum")


@pytest.mark.parametrize(
    ("marginal", "message"),
    [(0.0, "one value per row"), (np.array([np.nan]), "NaN"), (np.array([np.inf]), "proper = False")],
)
def test_a_faulty_model_is_caught(marginal, message):
    class Faulty(pyimpl.Model):
        def log_marginal(self, y, rows, power):
            return marginal

    with pytest.raises(pyimpl.InputError, match=message):
        pyimpl.log_evidence(Faulty(), COUNTS)


def test_training_samples_that_leave_a_prior_improper_are_dropped():
    haldane, y = pyimpl.BetaBinomial(0, 0), [1, 0, 0, 1, 1]
    result = pyimpl.intrinsic_bayes_factor(haldane, pyimpl.PointBinomial(0.5), y)
    assert (result.size, result.samples, result.dropped) == (2, 6, 4)
    assert result.bf == pytest.approx(special.beta(3, 2) / 0.5**3)

    line, constant = (pyimpl.PolynomialRegression([1, 1, 1, 2, 3], k, delta2=math.inf, nu0=0, gamma0=0) for k in (1, 0))
    assert pyimpl.intrinsic_bayes_factor(line, constant, [0.3, 1.1, 2.9, 4.3, 9.2]).dropped == 1


@pytest.mark.parametrize("average", ["arithmetic", "geometric", "median"])
def test_random_training_samples_scatter_as_their_standard_error_says(average):
    y = np.random.default_rng(0).normal(size=60)
    models = pyimpl.NormalKnownVariance(0, math.inf, 1), pyimpl.NormalKnownVariance(0, 0, 1)
    exact = pyimpl.intrinsic_bayes_factor(*models, y, average, size=2)
    runs = [pyimpl.intrinsic_bayes_factor(*models, y, average, size=2, samples=300, rng=seed) for seed in range(40)]
    assert exact.log_bf_se == 0
    assert 0.7 < np.sqrt(np.mean([((run.log_bf - exact.log_bf) / run.log_bf_se) ** 2 for run in runs])) < 1.4


def test_model_probabilities_follow_the_prior_odds():
    models = {"fair": pyimpl.PointBinomial(0.5, trials=10), "any": pyimpl.BetaBinomial(1, 1, trials=10)}
    comparison = pyimpl.compare_models(models, 9, prior={"any": 1, "fair": 3})
    odds = 3 * (10 / 1024) / (1 / 11)
    assert comparison.summary().loc["fair"].tolist() == pytest.approx([0.75, math.log(10 / 1024), odds / (1 + odds)])
    assert comparison.best == "any"
    assert pyimpl.bayes_factor(*models.values(), 9).probability(prior_odds=3) == pytest.approx(odds / (1 + odds))


def test_a_vague_prior_makes_the_null_win():
    spread, null, tau2 = (
        pyimpl.NormalKnownVariance(0, 1, 1),
        pyimpl.NormalKnownVariance(0, 0, 1),
        np.logspace(-2, 12, 8),
    )
    curve = pyimpl.prior_sensitivity(spread, null, 3, {"tau2": tau2})
    assert curve.summary()["bf"].to_numpy() == pytest.approx(np.exp(9 * tau2 / (2 + 2 * tau2)) / np.sqrt(1 + tau2))
    assert curve.reverses


def test_sensitivity_takes_any_method_either_model_and_a_grid():
    vary = {"shape": [1, 3], "rate": [1, 2]}
    grid = pyimpl.prior_sensitivity(
        FLAT, PLANNER, COUNTS, vary, of="second", method=pyimpl.partial_bayes_factor, train=[1]
    )
    assert grid.log_bf[1, 2] == pyimpl.partial_bayes_factor(FLAT, pyimpl.PoissonGamma(1, 2), COUNTS, [1]).log_bf
    assert (pyimpl.prior_sensitivity(PLANNER, FLAT, COUNTS, vary, of="both").log_bf == 0).all()


def test_an_overflowing_factor_keeps_its_log():
    result = pyimpl.bayes_factor(pyimpl.BetaBinomial(1, 1, trials=5000), pyimpl.PointBinomial(0.5, trials=5000), 5000)
    assert result.summary().loc["ordinary"].tolist() == pytest.approx(
        [5000 * math.log(2) - math.log(5001), math.inf, 1]
    )


def test_labels_pass_through():
    table = pd.DataFrame({"dose": [1, 2, 4, 8, 9], "weight": [2.0, 2.5, 4.1, 6.0, 7.5]}, index=list("abcde"))
    model = pyimpl.LinearRegression(table[["dose"]], delta2=math.inf, nu0=0, gamma0=0)
    posterior, line = model.posterior(table["weight"]), stats.linregress(table["dose"], table["weight"])
    assert posterior.mean.to_dict() == pytest.approx({"intercept": line.intercept, "dose": line.slope})
    assert posterior.summary().loc["dose", "upper"] == pytest.approx(line.slope + stats.t.ppf(0.975, 3) * line.stderr)
    assert posterior.predict(table.iloc[::-1]).mean.index.tolist() == list("edcba")
    assert pyimpl.leave_one_out(model, table["weight"].to_numpy()).summary().index.tolist() == list("abcde")


@pytest.mark.parametrize(
    ("model", "distribution"),
    [
        (PLANNER, stats.gamma(20, scale=1 / 7)),
        (pyimpl.BetaBinomial(1, 9, trials=10), stats.beta(18, 42)),
        (pyimpl.BetaBinomial(1, 9, upper=0.95, trials=10), stats.beta(18, 42)),
        (pyimpl.NormalKnownVariance(0, 1, 1), stats.norm(17 / 6, 6**-0.5)),
    ],
)
def test_posterior_summaries(model, distribution):
    expected = [distribution.mean(), distribution.std(), *distribution.interval(0.9)]
    assert model.posterior(COUNTS).summary(level=0.9).iloc[0].tolist() == pytest.approx(expected, rel=1e-9)


def test_importing_is_light():
    code = "import sys, pyimpl; print({'matplotlib', 'numba', 'scipy.stats', 'rparity', 'rpy2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_long_regression_is_never_copied_whole():
    X = np.random.default_rng(0).normal(size=(400_000, 10))
    model = pyimpl.LinearRegression(X, delta2=1, nu0=2, gamma0=2)
    tracemalloc.start()
    try:
        pyimpl.log_evidence(model, X[:, 0] ** 2)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes
    finally:
        tracemalloc.stop()


def test_a_long_regression_still_names_a_collinear_column_and_fits_a_rare_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": 1e6 + rng.normal(size=200_000), "rare": np.arange(200_000) >= 199_997})
    y, flat = rng.normal(size=200_000), {"delta2": math.inf, "nu0": 0, "gamma0": 0}
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X["a"] - 1e6, X["rare"]]), y)[0]
    assert pyimpl.LinearRegression(X, **flat).posterior(y).mean.tolist()[1:] == pytest.approx(expected[1:], rel=1e-9)
    with pytest.raises(pyimpl.ImproperPriorError, match="column 'b'"):
        pyimpl.LinearRegression(X.assign(b=0.1 * X["a"] + 3), **flat).posterior(y)
