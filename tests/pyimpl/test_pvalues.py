"""Simulated p-values against exact ones, which checks each model's replicates and its tails at once."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pyimpl

Y = np.array([3, 1, 6, 2, 5, 7])
X, GROUPS = np.array([0.5, -1, 2, 0, 1, 0.7]), np.array([0, 0, 1, 0, 1, 2])
NORMAL = pyimpl.NormalKnownVariance(2, 3, 2, groups=GROUPS)
REGRESSION = pyimpl.LinearRegression(X, delta2=2, nu0=3, gamma0=4)
MODELS = [
    pyimpl.PoissonGamma(3, 2, exposure=[1, 1, 2, 1, 1, 2]),
    pyimpl.BetaBinomial(0.5, 9, trials=10),
    pyimpl.BetaBinomial(1, 1, upper=0.35, trials=10),
    pyimpl.BetaBinomial(1, 1, lower=0.45, trials=10),
    pyimpl.PointBinomial(0.4, trials=10),
    NORMAL,
    REGRESSION,
]


def total(y, theta):
    return y.sum()


def assert_within_error(simulated, expected):
    assert not simulated.exact
    assert abs(simulated.p - expected) < 4 * simulated.se < 0.05


def test_the_observed_value_belongs_to_the_tail():
    model = pyimpl.BetaBinomial(1, 9, trials=10)
    upper, lower, both = (pyimpl.predictive_pvalue(model, 9, "sum", tail) for tail in ("upper", "lower", "two-sided"))
    assert upper.p == pytest.approx(stats.betabinom.sf(8, 10, 10, 10), rel=1e-12)
    assert lower.p == pytest.approx(stats.betabinom.cdf(9, 10, 10, 10), rel=1e-12)
    assert both.summary().loc["sum"].tolist() == ["two-sided", pytest.approx(2 * upper.p), 0, True]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 100), st.floats(0.01, 100))
def test_the_terms_left_out_of_a_tail_do_not_matter(trials, seen, new, a, b):
    y = [round(seen * 5), round(new * trials)]
    mass = stats.betabinom.pmf(np.arange(trials + 1), trials, a + y[0], b + 5 - y[0])
    for tail, expected in (("lower", mass[: y[1] + 1].sum()), ("upper", mass[y[1] :].sum())):
        result = pyimpl.predictive_pvalue(pyimpl.BetaBinomial(a, b, trials=[5, trials]), y, "sum", tail, train=[0])
        assert result.p == pytest.approx(expected, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("train", "tail"), [(None, "upper"), ([0, 1, 2], "lower"), (X < 1, "two-sided")])
def test_a_simulated_sum_matches_the_exact_one(model, train, tail):
    exact = pyimpl.predictive_pvalue(model, Y, "sum", tail, train=train)
    assert exact.exact
    assert_within_error(pyimpl.predictive_pvalue(model, Y, total, tail, train=train, rng=1), exact.p)


@pytest.mark.parametrize("train", [None, [0, 1, 2, 5], [0, 1, 2, 3, 5]])
def test_a_simulated_discrepancy_matches_the_exact_one(train):
    test = np.arange(6) if train is None else np.delete(np.arange(6), train)
    for model, discrepancy in [
        (NORMAL, lambda y, theta: ((y - theta["mean"][GROUPS[test]]) ** 2).sum()),
        (REGRESSION, lambda y, theta: ((y - np.polyval(theta["coefficients"][::-1], X[test])) ** 2).sum()),
    ]:
        exact = pyimpl.predictive_pvalue(model, Y, "chi_square", train=train)
        assert exact.exact
        assert_within_error(pyimpl.predictive_pvalue(model, Y, discrepancy, train=train, rng=2), exact.p)


@pytest.mark.parametrize(
    ("name", "statistic"),
    [
        ("chi_square", lambda y: sum((10 * k - 9) ** 2 for k in y)),
        ("variance", lambda y: 3 * sum(k * k for k in y) - sum(y) ** 2),
        ("min", min),
        ("max", max),
    ],
)
def test_named_statistics_against_enumeration_in_whole_numbers(name, statistic):
    y, outcomes = (2, 0, 1), itertools.product(range(4), repeat=3)
    expected = sum(stats.binom.pmf(each, 3, 0.3).prod() for each in outcomes if statistic(each) >= statistic(y))
    assert_within_error(pyimpl.predictive_pvalue(pyimpl.PointBinomial(0.3, trials=3), y, name, rng=3), expected)


def test_no_replicate_in_the_tail_is_not_taken_for_certainty():
    result = pyimpl.predictive_pvalue(pyimpl.PoissonGamma(1, 1), [0, 0, 0, 900], "max", draws=1000, rng=0)
    assert (result.p, result.log_p, result.se) == (0, -math.inf, pytest.approx(1e-3, rel=0.01))


def test_a_tail_of_too_many_terms_is_simulated():
    model = pyimpl.BetaBinomial(1, 1, trials=[1, 10**10])
    assert_within_error(pyimpl.predictive_pvalue(model, [1, 5 * 10**9], "sum", train=[0], rng=4), 0.75)


def test_a_seed_repeats_the_result():
    first, again, other = (pyimpl.predictive_pvalue(MODELS[0], Y, "chi_square", rng=seed) for seed in (1, 1, 2))
    assert first == again != other


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.floats(0, 4), st.floats(-3, 3), st.floats(-1, 4))
def test_the_exact_discrepancy_holds_for_few_training_rows_and_many_test_rows(log_rows, log_spread, log_nu0):
    """With the coefficient pinned at 0, it is an F test of the held-out variance."""
    rows, spread, nu0 = round(10**log_rows), 10**log_spread, 10**log_nu0
    model = pyimpl.PolynomialRegression(np.zeros(rows + 1), 0, delta2=1e-40, nu0=nu0, gamma0=nu0)
    reference = stats.f(rows, nu0 + 1)
    for tail, expected in (("lower", reference.cdf(spread**2)), ("upper", reference.sf(spread**2))):
        result = pyimpl.predictive_pvalue(model, [1] + [spread] * rows, "chi_square", tail, train=[0])
        assert result.p == pytest.approx(expected, rel=1e-9, abs=1e-250)


def test_the_exact_discrepancy_holds_for_an_unseen_group_with_a_vague_prior():
    model = pyimpl.NormalKnownVariance(0, 1e12, 1, groups=[0, 1])
    result = pyimpl.predictive_pvalue(model, [0, 0], "chi_square", train=[0])
    assert result.p == pytest.approx(2 / math.pi * math.atan(1e-6), rel=1e-9, abs=0)
