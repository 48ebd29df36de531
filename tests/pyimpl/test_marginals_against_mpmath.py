"""Every method that rests on marginal likelihoods, for every model, against the textbook formulas at 120 digits.

A log is held to 1e-9 of its size, or to 1e-9 outright below 1, which is 1e-9 of the quantity itself.
"""

import functools
import itertools
import math
import statistics

import mpmath
import numpy as np
import pytest

import pyimpl

mp = mpmath.mp.clone()
mp.dps = 120
INF = math.inf


def close(expected):
    return pytest.approx(float(expected), rel=1e-9, abs=1e-9)


# A reference takes distinct rows and the power to which each one's likelihood is raised.


def poisson(shape, rate):
    def reference(rows, powers):
        a, r, total = mp.mpf(shape), mp.mpf(rate), 0
        if shape and rate:
            total = a * mp.log(r) - mp.loggamma(a)
        for (y, exposure), w in zip(rows, powers, strict=True):
            a, r, total = a + w * y, r + w * exposure, total + w * (y * mp.log(exposure) - mp.loggamma(y + 1))
        return total + mp.loggamma(a) - a * mp.log(r)

    return lambda data: pyimpl.PoissonGamma(shape, rate, exposure=data[:, 1]), reference


@functools.cache
def log_beta_area(a, b, lower, upper):
    if (lower, upper) == (0, 1):
        return mp.log(mp.beta(a, b))
    if a + b < 1000:
        return mp.log(mp.betainc(a, b, lower, upper))
    with mp.workdps(32):
        mode = min(max((a - 1) / (a + b - 2), lower), upper)
        width = 1 / max(mp.sqrt(a + b), abs((a - 1) / mode - (b - 1) / (1 - mp.mpf(mode))))
        cuts = sorted({min(max(mode + k * width, lower), upper) for k in (-70, -20, -5, 0, 5, 20, 70)})

        def log_kernel(theta):
            return (a - 1) * mp.log(theta) + (b - 1) * mp.log1p(-theta)

        peak = log_kernel(mode)
        return peak + mp.log(
            mp.quad(lambda t: mp.exp(log_kernel(t) - peak), cuts, method="gauss-legendre", maxdegree=4)
        )


def tally(rows, powers):
    successes = mp.fdot(powers, [y for y, _ in rows])
    failures = mp.fdot(powers, [n - y for y, n in rows])
    return successes, failures, mp.fdot(powers, [mp.log(mp.binomial(n, y)) for y, n in rows])


def beta(a, b, lower=0, upper=1):
    def reference(rows, powers):
        successes, failures, log_choose = tally(rows, powers)
        prior = log_beta_area(a, b, lower, upper) if a and b else 0
        return log_choose + log_beta_area(a + successes, b + failures, lower, upper) - prior

    return lambda data: pyimpl.BetaBinomial(a, b, lower=lower, upper=upper, trials=data[:, 1]), reference


def point(theta):
    def reference(rows, powers):
        successes, failures, log_choose = tally(rows, powers)
        return log_choose + successes * mp.log(theta) + failures * mp.log1p(-theta)

    return lambda data: pyimpl.PointBinomial(theta, trials=data[:, 1]), reference


def normal(mean, tau2, sigma2, grouped=False):
    def reference(rows, powers):
        total = 0
        for group in {g * grouped for _, g in rows}:
            members = [(y - mean, w) for (y, g), w in zip(rows, powers, strict=True) if g * grouped == group]
            n, s, ss = (mp.fsum(w * d**k for d, w in members) / sigma2 for k in (0, 1, 2))
            total -= n * sigma2 / 2 * mp.log(2 * mp.pi * sigma2) + ss / 2
            if tau2 == INF:
                total += s**2 / n / 2 + mp.log(2 * mp.pi / n) / 2
            else:
                total += s**2 * tau2 / (1 + n * tau2) / 2 - mp.log(1 + n * tau2) / 2
        return total

    return lambda data: pyimpl.NormalKnownVariance(mean, tau2, sigma2, data[:, 1] if grouped else None), reference


def polynomial(order, delta2, nu0=2, gamma0=2, mean=0, linear=False):
    def reference(rows, powers):
        p, flat = order + 1, delta2 == INF
        ridge = 0 if flat else 1 / mp.mpf(delta2)
        centred = [(y - mean * mp.fsum(x**k for k in range(p)), x) for y, x in rows]
        moments = [mp.fdot(powers, [x**k for _, x in rows]) for k in range(2 * p - 1)]
        precision = mp.matrix([moments[j : j + p] for j in range(p)]) + ridge * mp.eye(p)
        cross = [mp.fdot(powers, [y * x**k for y, x in centred]) for k in range(p)]
        root, solved = mp.cholesky(precision), []
        for j in range(p):
            solved.append((cross[j] - mp.fdot([root[j, k] for k in range(j)], solved)) / root[j, j])
        squares = gamma0 + mp.fdot(powers, [y**2 for y, _ in centred]) - mp.fdot(solved, solved)
        n = mp.fsum(powers) - p * flat
        total = mp.loggamma((nu0 + n) / 2) - (nu0 + n) / 2 * mp.log(squares / 2) - n / 2 * mp.log(2 * mp.pi)
        total -= mp.fsum(mp.log(root[j, j]) for j in range(p)) + (0 if flat else p * mp.log(delta2) / 2)
        return total + (nu0 / 2 * mp.log(mp.mpf(gamma0) / 2) - mp.loggamma(nu0 / 2) if nu0 else 0)

    def model(data):
        prior = {"delta2": delta2, "nu0": nu0, "gamma0": gamma0, "mean": mean}
        if linear:
            return pyimpl.LinearRegression(data[:, 1:] ** np.arange(1, order + 1), **prior)
        return pyimpl.PolynomialRegression(data[:, 1], order, **prior)

    return model, reference


class Comparison:
    """Two models on rows (y, setting) picked from a small pool, so that mpmath can follow to a million rows."""

    def __init__(self, first, second, y, setting, n=None):
        pool = np.column_stack(np.broadcast_arrays(y, setting)).astype(float)
        self.picks = np.arange(len(pool)) if n is None else np.random.default_rng(0).integers(len(pool), size=n)
        self.pool = [tuple(map(mp.mpf, row)) for row in pool]
        self.counts = np.bincount(self.picks, minlength=len(pool))
        self.y = pool[self.picks, 0]
        self.models = first[0](pool[self.picks]), second[0](pool[self.picks])
        self.references = first[1], second[1]

    def marginal(self, which, counts, power=1):
        used = np.flatnonzero(counts)
        return self.references[which]([self.pool[i] for i in used], [int(counts[i]) * mp.mpf(power) for i in used])

    def ratio(self, counts, power=1):
        return self.marginal(0, counts, power) - self.marginal(1, counts, power)

    def counts_of(self, rows):
        return np.bincount(self.picks[list(rows)], minlength=len(self.pool))


rng = np.random.default_rng(1)
NOISE, UNIFORM = rng.normal(size=30), rng.random(30)
COUNTS, TRIALS = np.array([3, 0, 6, 2, 5, 1]), np.array([7, 3, 6, 9, 12, 4])
BILLIONS = np.round(1e9 + 3e4 * NOISE[:6])
GROUPS = np.arange(30) % 4
CURVE = np.sin(10 * UNIFORM) + 0.1 * NOISE
MILLION = 10**6

SMALL = {
    "poisson": (poisson(3, 2), poisson(1, 0), COUNTS, 1),
    "poisson with exposure": (poisson(0.4, 2), poisson(7, 0.1), COUNTS, UNIFORM[:6]),
    "poisson, all zeros": (poisson(3, 2), poisson(0.5, 0), np.zeros(4), 1),
    "poisson, counts of 1e9": (poisson(2e9, 2), poisson(1, 0), BILLIONS, 1),
    "poisson, overdispersed counts of 1e9": (poisson(3, 2e-9), poisson(1, 1e-9), BILLIONS * np.arange(1, 7), 1),
    "beta": (beta(1, 9), beta(0.5, 0.5), COUNTS, TRIALS),
    "haldane": (beta(2, 2), beta(0, 0), COUNTS + 1, TRIALS + 2),
    "halves": (beta(1, 1, upper=0.5), beta(1, 1, lower=0.5), COUNTS, TRIALS),
    "narrow interval": (beta(0.02, 3, upper=0.2), beta(2, 0.1, 0.4, 0.401), COUNTS, TRIALS),
    "tiny shape": (beta(3e-4, 130, upper=0.9), beta(1, 1), np.zeros(3), TRIALS[:3]),
    "point": (beta(1, 1, upper=0.5), point(0.3), COUNTS, TRIALS),
    "beta, counts of 1e9": (beta(1, 9), point(0.5), BILLIONS, 2e9),
    "truncated, counts of 1e9": (beta(1, 1, upper=0.5), beta(1, 1, lower=0.5), BILLIONS[:3], 2e9),
    "truncated on the wrong side, counts of 1e9": (beta(1, 1, upper=0.5), point(0.5), BILLIONS[:3], 1.5e9),
    "normal": (normal(1, 4, 2), normal(0, 0, 2), NOISE[:6], 0),
    "normal, flat": (normal(0, INF, 2), normal(0, 0, 3), NOISE[:6], 0),
    "normal, grouped": (normal(1, 4, 2, True), normal(1, 4, 2), NOISE[:7], GROUPS[:7]),
    "normal, offset by 1e8": (normal(1e8, 4, 2, True), normal(0, INF, 2), 1e8 + NOISE[:7], GROUPS[:7]),
    "regression": (polynomial(2, 3, mean=0.5, linear=True), polynomial(0, 1, linear=True), NOISE[:6], COUNTS),
    "regression, reference prior": (polynomial(1, INF, 0, 0), polynomial(0, INF, 0, 0), NOISE[:6], UNIFORM[:6]),
    "regression, p > n": (polynomial(7, 1e12), polynomial(5, 10), NOISE[:5], 3 * UNIFORM[:5]),
    "regression, leverages near 1": (polynomial(5, 1e4), polynomial(5, 1e6), NOISE[:5], [-2, -1, 0.5, 1, 2]),
    "regression, collinear": (polynomial(4, 1e16), polynomial(1, 1), NOISE[:6], GROUPS[:6] % 2 + 1),
    "regression, one wild value": (polynomial(1, 1), polynomial(0, 1), [*NOISE[:5], 1e9], UNIFORM[:6]),
    "regression, offset by 1e8": (
        polynomial(1, 1e30, linear=True),
        polynomial(1, INF, 0, 0, linear=True),
        1e8 + NOISE[:6],
        1e8 + UNIFORM[:6],
    ),
    "regression, offset prior mean": (polynomial(0, 3, mean=1e8), polynomial(1, 1), 1e8 + NOISE[:5], 1e8 + UNIFORM[:5]),
}
LARGE = {
    "degree 12": (polynomial(12, 1e8), polynomial(11, 1), CURVE, 10 * UNIFORM),
    "degree 12, reference prior": (polynomial(12, INF, 0, 0), polynomial(11, INF, 0, 0), CURVE, 10 + 10 * UNIFORM),
    "degree 12 in calendar years": (polynomial(12, 1), polynomial(11, 1), CURVE, np.round(1790 + 180 * UNIFORM)),
    "poisson, n = 1e6": (poisson(3, 2), poisson(1, 0), COUNTS, 1, MILLION),
    "poisson, n = 1e6 counts of 1e9": (poisson(3, 2e-9), poisson(1, 1e-9), BILLIONS, 1, MILLION),
    "beta, n = 1e6": (beta(1, 9), beta(1, 1, upper=0.5), COUNTS, TRIALS, MILLION),
    "normal, n = 1e6": (normal(1e8, 4, 2, True), normal(1e8, 9, 2, True), 1e8 + NOISE, GROUPS, MILLION),
    "regression, n = 1e6": (polynomial(1, 1e20), polynomial(1, 1e22), 1e8 + 50 * NOISE, UNIFORM, MILLION),
}


@pytest.fixture(scope="module", params=[*SMALL, *LARGE])
def case(request):
    return Comparison(*(SMALL | LARGE)[request.param])


def test_evidence_and_bayes_factor(case):
    for which, model in enumerate(case.models):
        if model.proper:
            assert pyimpl.log_evidence(model, case.y) == close(case.marginal(which, case.counts))
    if all(model.proper for model in case.models):
        assert pyimpl.bayes_factor(*case.models, case.y).log_bf == close(case.ratio(case.counts))
    else:
        with pytest.raises(pyimpl.ImproperPriorError, match="fractional_bayes_factor"):
            pyimpl.bayes_factor(*case.models, case.y)


def test_fractional_bayes_factor(case):
    result = pyimpl.fractional_bayes_factor(*case.models, case.y)
    assert result.b == max(model.training_size for model in case.models) / len(case.y)
    assert result.log_bf == close(case.ratio(case.counts) - case.ratio(case.counts, result.b))


def test_partial_bayes_factor(case):
    train = np.arange(len(case.y) // 2 + 1)
    expected = case.ratio(case.counts) - case.ratio(case.counts_of(train))
    assert pyimpl.partial_bayes_factor(*case.models, case.y, train).log_bf == close(expected)


def test_conditional_predictive_ordinates(case):
    log_cpo, whole = pyimpl.leave_one_out(case.models[0], case.y).log_cpo, case.marginal(0, case.counts)
    for row in (0, 1, len(case.y) - 1):
        assert log_cpo[row] == close(whole - case.marginal(0, case.counts - case.counts_of([row])))


@pytest.mark.parametrize("name", [*SMALL, "poisson, n = 1e6", "regression, n = 1e6"])
def test_pseudo_bayes_factor(name):
    case = Comparison(*(SMALL | LARGE)[name])
    whole, one_each = case.ratio(case.counts), np.eye(len(case.pool), dtype=int)
    expected = mp.fdot(case.counts.tolist(), [whole - case.ratio(case.counts - row) for row in one_each])
    assert pyimpl.pseudo_bayes_factor(*case.models, case.y).log_bf == close(expected)


@pytest.mark.parametrize("name", SMALL)
def test_intrinsic_bayes_factors(name):
    case = Comparison(*SMALL[name])
    size, whole = max(model.training_size for model in case.models), case.ratio(case.counts)
    partial = [whole - case.ratio(case.counts_of(rows)) for rows in itertools.combinations(range(len(case.y)), size)]
    expected = {
        "arithmetic": mp.log(mp.fsum(map(mp.exp, partial)) / len(partial)),
        "geometric": mp.fsum(partial) / len(partial),
        "median": statistics.median(partial),
    }
    for average, value in expected.items():
        assert pyimpl.intrinsic_bayes_factor(*case.models, case.y, average).log_bf == close(value)
