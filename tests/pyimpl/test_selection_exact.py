"""Enumeration against mpmath, which fits every model from the textbook formulas at 80 digits."""

import itertools
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyimpl.selection import (
    BernoulliInclusion,
    BetaBinomialInclusion,
    GPrior,
    RidgePrior,
    UniformInclusion,
    methods,
    select_variables,
)
from pyimpl.selection.enumeration import Plan


def regression(seed, n, p, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1)) + rng.normal(size=p)
    return X, 2 + X[:, 0] - 0.5 * X[:, -1] + noise * rng.normal(size=n)


def exact_cross_products(columns):
    """In whole numbers, so that a million rows cost neither digits nor minutes."""
    units = [Fraction(2) ** int(np.frexp(column[column != 0])[1].min() - 53) for column in columns]
    whole = [np.array(list(map(int, c / float(unit))), dtype=object) for c, unit in zip(columns, units, strict=True)]
    cross = mpmath.zeros(len(columns))
    for i, j in itertools.combinations_with_replacement(range(len(columns)), 2):
        cross[i, j] = cross[j, i] = mpmath.mpf(whole[i] @ whole[j]) * float(units[i]) * float(units[j])
    return cross


def prior_weight(model_prior, chosen, free):
    if isinstance(model_prior, BernoulliInclusion):
        return mpmath.mpf(model_prior.probability) ** chosen * (1 - model_prior.probability) ** (free - chosen)
    if isinstance(model_prior, BetaBinomialInclusion):
        return mpmath.beta(model_prior.a + chosen, model_prior.b + free - chosen)
    return mpmath.mpf(1)


class Oracle:
    def __init__(self, X, y, prior, model_prior=None, intercept=True, forced=(), max_size=None):
        self.n, self.p = n, p = X.shape
        self.prior, self.intercept = prior, intercept
        raw = exact_cross_products([*X.T, y, np.ones(n)])
        self.means = raw[: p + 1, p + 1] / n * intercept
        self.cross = raw[: p + 1, : p + 1] - n * self.means * self.means.T
        self.df = n - intercept + getattr(prior, "nu0", 0)
        fixed = [int(name[1:]) - 1 for name in forced]
        free = [j for j in range(p) if j not in fixed]
        counts = range((p if max_size is None else min(p, max_size)) - len(fixed) + 1)
        self.models = [sorted([*fixed, *subset]) for k in counts for subset in itertools.combinations(free, k)]
        self.fits = [self.fit(model) for model in self.models]
        priors = [prior_weight(model_prior, len(model) - len(fixed), len(free)) for model in self.models]
        empty = self.fit([])[0]
        weights = [weight * fit[0] / empty for weight, fit in zip(priors, self.fits, strict=True)]
        total = sum(weights)
        self.log_bf = mpmath.log(total / sum(priors))
        self.probabilities = [weight / total for weight in weights]

    def fit(self, model):
        """The evidence, the sum of squares in the posterior of σ², and β's mean and covariance over σ²."""
        k, total, zellner = len(model), self.cross[self.p, self.p], isinstance(self.prior, GPrior)
        squares, volume, mean, spread = total + getattr(self.prior, "gamma0", 0), 1, None, None
        if model:
            gram = mpmath.matrix([[self.cross[i, j] for j in model] for i in model])
            moment = mpmath.matrix([self.cross[i, self.p] for i in model])
            precision = gram / (self.prior.g or self.n) if zellner else mpmath.eye(k) / self.prior.delta2
            spread = (gram + precision) ** -1
            mean = spread * moment
            squares -= mpmath.fdot(moment, mean)
            g = mpmath.mpf(self.prior.g or self.n) if zellner else None
            volume = (1 + g) ** -k if zellner else mpmath.det(spread * self.prior.delta2**-1)
        return mpmath.sqrt(volume) * squares ** (-mpmath.mpf(self.df) / 2), squares, mean, spread

    def components(self, direction, offset=0, noise=0):
        """Each model's probability, mean and variance for offset + directionᵀβ + an error of variance noise × σ²."""
        for model, probability, (_, squares, mean, spread) in zip(
            self.models, self.probabilities, self.fits, strict=True
        ):
            used = [(a, direction[j]) for a, j in enumerate(model) if direction[j]]
            location = offset + sum(weight * mean[a] for a, weight in used)
            leverage = noise + sum(u * v * spread[a, b] for a, u in used for b, v in used)
            yield probability, location, leverage * squares / (self.df - 2)

    def mean_and_sd(self, *functional):
        parts = list(self.components(*functional))
        mean = sum(weight * location for weight, location, _ in parts)
        return float(mean), float(mpmath.sqrt(sum(w * (v + (m - mean) ** 2) for w, m, v in parts)))

    def at(self, row, noise):
        centred = [mpmath.mpf(row[j]) - self.means[j] for j in range(self.p)]
        return centred, self.means[self.p], noise + mpmath.mpf(self.intercept) / self.n

    def predictive_cdf(self, row, value):
        total = 0
        for weight, location, variance in self.components(*self.at(row, 1)):
            t = (value - location) / mpmath.sqrt(variance * (self.df - 2) / self.df)
            tail = mpmath.betainc(self.df / 2, 0.5, 0, self.df / (self.df + t**2), regularized=True) / 2
            total += weight * (tail if t < 0 else 1 - tail)
        return float(total)

    def probability_that(self, holds):
        return float(sum(weight for model, weight in zip(self.models, self.probabilities, strict=True) if holds(model)))

    def check(self, fit, rtol=1e-9):
        inclusion = [self.probability_that(lambda model, j=j: j in model) for j in range(self.p)]
        sizes = [self.probability_that(lambda model, k=k: len(model) == k) for k in fit.size.index]
        mean, sd = np.transpose([self.mean_and_sd(unit) for unit in np.eye(self.p)])
        np.testing.assert_allclose(fit.inclusion, inclusion, rtol=rtol)
        np.testing.assert_allclose(fit.size, sizes, rtol=rtol, atol=1e-307)
        np.testing.assert_allclose(fit.coefficients, mean, rtol=rtol)
        np.testing.assert_allclose(fit.coefficient_sd, sd, rtol=rtol)
        intercept = self.mean_and_sd(*self.at(np.zeros(self.p), 0))
        np.testing.assert_allclose([fit.intercept, fit.intercept_sd], intercept, rtol=rtol)
        np.testing.assert_allclose(fit.log_bf, float(self.log_bf), rtol=rtol)
        top = fit.top_models(5)
        ranked = sorted(map(float, self.probabilities), reverse=True)[:5]
        named = [self.probabilities[self.models.index([int(x[1:]) - 1 for x in model])] for model in top["variables"]]
        np.testing.assert_allclose(top["probability"], ranked, rtol=rtol, atol=1e-307)
        np.testing.assert_allclose(list(map(float, named)), ranked, rtol=rtol, atol=1e-307)
        assert fit.model_count == len(self.models)


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(80):
        yield


@pytest.fixture
def check_every_route(monkeypatch):
    """Small problems would never reach the compiled kernel, or a long tail, by themselves."""

    def check(X, y, rtol=1e-9, **settings):
        oracle, free = Oracle(X, y, **settings), X.shape[1] - len(settings.get("forced", ()))
        for plan in (Plan(0, 0, False), Plan(0, min(free, 6), False), Plan(0, free // 2, True), Plan(0, free, True)):
            monkeypatch.setattr(methods, "plan_search", lambda problem, plan=plan: plan)
            oracle.check(select_variables(X, y, **settings), rtol)

    return check


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("prior", [GPrior(), GPrior(0.3), RidgePrior(), RidgePrior(50, 0, 0)], ids=repr)
def test_both_priors(check_every_route, prior, intercept):
    check_every_route(*regression(1, 30, 5), prior=prior, intercept=intercept)


@pytest.mark.parametrize("model_prior", [BernoulliInclusion(0.1), BetaBinomialInclusion(2, 5)], ids=repr)
@pytest.mark.parametrize("limits", [{"forced": ["x2", "x5"]}, {"max_size": 2}, {"forced": ["x6"], "max_size": 3}])
def test_model_priors_forced_variables_and_largest_size(check_every_route, model_prior, limits):
    check_every_route(*regression(2, 25, 6), prior=RidgePrior(4), model_prior=model_prior, **limits)


def test_every_variable_forced(check_every_route):
    check_every_route(*regression(3, 20, 2), prior=GPrior(), forced=["x1", "x2"])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("prior", [GPrior(), RidgePrior()], ids=repr)
def test_data_offset_by_1e8(check_every_route, prior, intercept):
    X, y = regression(4, 40, 5)
    check_every_route(X + 1e8, y + 1e8, prior=prior, intercept=intercept)


@pytest.mark.parametrize("prior", [GPrior(), RidgePrior(1e12)], ids=repr)
def test_raw_polynomial_of_degree_12(check_every_route, prior):
    rng = np.random.default_rng(5)
    x = rng.uniform(0, 1, 80)
    X, y = x[:, None] ** np.arange(1, 13), np.sin(9 * x) + 0.05 * rng.normal(size=80)
    check_every_route(X, y, prior=prior, forced=[f"x{j}" for j in (1, 2, 4, 6, 7, 9, 11)])


def test_nearly_collinear_columns(check_every_route):
    X, y = regression(6, 50, 5)
    X[:, 3] = X[:, 0] + X[:, 1] + 1e-5 * X[:, 3]
    check_every_route(X, y, prior=GPrior())


def test_columns_of_very_different_scales(check_every_route):
    X, y = regression(7, 30, 5)
    check_every_route(X * [1e-9, 1e-3, 1, 1e5, 1e12], y, prior=RidgePrior())


def test_weights_that_span_thousands_of_orders_of_magnitude(check_every_route):
    check_every_route(*regression(8, 3000, 6, noise=1e-4), prior=GPrior(1e12))


def test_a_million_rows(check_every_route):
    X, y = regression(9, 10**6, 3)
    check_every_route(X, y, prior=GPrior())


def test_ridge_prior_with_more_variables_than_rows_and_a_repeated_column(check_every_route):
    X, y = regression(10, 4, 6)
    X[:, 2] = X[:, 1]
    check_every_route(X, y, prior=RidgePrior(), intercept=False)


@pytest.mark.parametrize(("n", "p", "max_size"), [(6, 5, None), (6, 8, 3), (20, 40, 1)])
def test_g_prior_with_few_rows(n, p, max_size):
    X, y = regression(11, n, p)
    Oracle(X, y, GPrior(), max_size=max_size).check(select_variables(X, y, max_size=max_size))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data())
def test_random_settings(data):
    p = data.draw(st.integers(1, 5))
    X, y = regression(data.draw(st.integers(0, 999)), data.draw(st.integers(7, 30)), p)
    forced = data.draw(st.lists(st.sampled_from([f"x{j + 1}" for j in range(p)]), unique=True, max_size=2))
    strength = st.floats(0.01, 1e6)
    options = {
        "prior": data.draw(st.builds(GPrior, strength) | st.builds(RidgePrior, strength, st.integers(0, 9), strength)),
        "model_prior": data.draw(st.sampled_from([UniformInclusion(), BetaBinomialInclusion()])),
        "intercept": data.draw(st.booleans()),
        "forced": forced,
        "max_size": data.draw(st.integers(max(1, len(forced)), 6)),
    }
    Oracle(X, y, **options).check(select_variables(X, y, **options))


@pytest.mark.parametrize(("prior", "intercept"), [(GPrior(), True), (RidgePrior(), True), (RidgePrior(), False)])
def test_prediction(prior, intercept):
    X, y = regression(12, 17, 4)
    X, new, y = X[:15] + 1e8 * intercept, X[15:] + 1e8 * intercept, y[:15]
    fit = select_variables(X, y, prior=prior, intercept=intercept)
    prediction = fit.predict(new, level=0.9)
    alone = {"forced": fit.best_model, "max_size": len(fit.best_model)}
    for ours, limits in ((prediction.averaged, {}), (prediction.best, alone)):
        oracle = Oracle(X, y, prior, intercept=intercept, **limits)
        for row, (mean, sd, lower, upper) in zip(new, ours.summary().to_numpy(), strict=True):
            assert (mean, sd) == pytest.approx(oracle.mean_and_sd(*oracle.at(row, 1)), rel=1e-9)
            assert [oracle.predictive_cdf(row, end) for end in (lower, upper)] == pytest.approx([0.05, 0.95], rel=1e-9)
    assert prediction.approximated == 0


def test_models_not_kept_still_count_in_a_prediction():
    X, y = regression(13, 40, 10, noise=3)
    few = select_variables(X, y, keep=100)
    whole, partial = select_variables(X, y).predict(X[:5]), few.predict(X[:5])
    assert partial.approximated == pytest.approx(1 - few.top_models(100)["probability"].sum())
    assert partial.approximated > 0.1
    error = (partial.averaged.summary() - whole.averaged.summary()).abs().div(whole.averaged.sd, axis=0)
    assert error[["mean", "sd"]].max(axis=None) < 1e-12
    assert error[["lower", "upper"]].max(axis=None) < 0.01


def test_a_large_search_depends_neither_on_threads_nor_on_the_order_of_columns():
    X, y = regression(14, 100, 26, noise=2)
    X = pd.DataFrame(X).add_prefix("v")
    one, three = (select_variables(X, y, threads=threads) for threads in (1, 3))
    pd.testing.assert_frame_equal(one.summary(), three.summary(), check_exact=True)
    pd.testing.assert_frame_equal(one.top_models(4096), three.top_models(4096), check_exact=True)
    backwards = select_variables(X.iloc[:, ::-1], y)
    pd.testing.assert_frame_equal(backwards.summary().iloc[::-1], one.summary(), rtol=1e-9, atol=0)
    np.testing.assert_allclose(backwards.top_models(4096)["probability"], one.top_models(4096)["probability"], 1e-9)
    assert one.inclusion.sum() == pytest.approx(one.size @ one.size.index, rel=1e-12)


def test_memory_does_not_grow_with_the_number_of_models():
    select_variables(*regression(15, 60, 23))
    peaks = []
    for p in (25, 28):
        tracemalloc.start()
        select_variables(*regression(15, 60, p), threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0] < 200e6


def test_a_small_call_imports_nothing_heavy_and_a_large_one_survives_a_fork():
    program = """
import multiprocessing, sys
import numpy as np
from pyimpl.selection import select_variables

X = np.random.default_rng(0).normal(size=(50, 27))
select_variables(X[:, 1:19], X[:, 0]).summary()
assert not {"numba", "matplotlib", "scipy.stats"} & set(sys.modules)

def log_bf():
    return select_variables(X[:, 1:], X[:, 0], threads=2).log_bf

in_parent = log_bf()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(log_bf) == in_parent
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
