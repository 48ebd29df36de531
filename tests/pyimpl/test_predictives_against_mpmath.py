"""Leave-one-out moments and exact p-values against mpmath, to 1e-9 of their size."""

import math

import mpmath
import numpy as np
import pytest

import pyimpl

mp = mpmath.mp.clone()
mp.dps = 40
rng = np.random.default_rng(2)
NOISE, UNIFORM = rng.normal(size=12), rng.random(12)


def close(expected):
    return pytest.approx(float(expected), rel=1e-9, abs=0)


def assert_first_row(model, y, mean, variance):
    result = pyimpl.leave_one_out(model, y)
    assert result.mean[0] == close(mean)
    assert result.variance[0] == close(variance)
    assert result.residual[0] == close(y[0] - mean)
    assert result.standardized[0] == close((y[0] - mean) / mp.sqrt(variance))


def assert_tails(model, y, statistic, train, lower=None, upper=None):
    for tail, expected in (("lower", lower), ("upper", upper)):
        if expected is not None:
            result = pyimpl.predictive_pvalue(model, y, statistic, tail, train=train)
            assert result.exact
            assert result.log_p == pytest.approx(float(mp.log(expected)), rel=1e-13, abs=1e-9)


def add_until_negligible(term, ratio, k, step):
    total = 0
    while term > total * 1e-14:
        total, term, k = total + term, term * ratio(k), k + step
    return total


@pytest.mark.parametrize(
    ("y", "exposure"),
    [([3, 0, 6], [1, 2, 0.5]), ([10**9 + 31_000, 10**9, 10**9 - 5], [1, 1, 1]), ([10**9, 1, 2], [1e9, 0.3, 0.1])],
)
def test_poisson_residuals(y, exposure):
    shape, rate = 3 + sum(y[1:]), 1e-9 + mp.fsum(exposure[1:])
    mean = exposure[0] * shape / rate
    assert_first_row(pyimpl.PoissonGamma(3, 1e-9, exposure), y, mean, mean + mean**2 / shape)


@pytest.mark.parametrize(
    ("y", "trials", "lower", "upper"),
    [
        ([3, 0, 6], 7, 0, 1),
        ([3, 0, 6], 7, 0.5, 1),
        ([7, 7, 7], 7, 0.1, 0.3),
        ([10**9 - 3, 10**9 - 1, 10**9], 10**9, 0, 1),
        ([10**9 + 20_000, 10**9 + 9_000], 2 * 10**9, 0, 0.5),
    ],
)
def test_binomial_residuals(y, trials, lower, upper):
    a, b = 2 + sum(y[1:]), 3 + sum(trials - each for each in y[1:])
    if (lower, upper) == (0, 1):
        first, second = mp.mpf(a) / (a + b), mp.mpf(a) * (a + 1) / ((a + b) * (a + b + 1))
    else:
        cuts = [lower, upper] if trials < 100 else [upper - k * 1e-5 for k in (15, 4, 0)]
        areas = [mp.quad(lambda t, k=k: t**k * (2 * t) ** (a - 1) * (2 - 2 * t) ** (b - 1), cuts) for k in range(3)]
        first, second = areas[1] / areas[0], areas[2] / areas[0]
    variance = trials * (first - second) + trials**2 * (second - first**2)
    assert_first_row(pyimpl.BetaBinomial(2, 3, lower=lower, upper=upper, trials=trials), y, trials * first, variance)


def test_point_prior_residuals():
    assert_first_row(pyimpl.PointBinomial(0.25, trials=8), [5, 1], mp.mpf(2), mp.mpf(1.5))


@pytest.mark.parametrize(("offset", "tau2"), [(0, 4), (1e8, 4), (1e8, math.inf)])
def test_normal_residuals(offset, tau2):
    y, groups = offset + NOISE, np.arange(12) % 3
    variance = 1 / (1 / mp.mpf(tau2) + mp.mpf(3) / 2)
    mean = variance * (offset / mp.mpf(tau2) + mp.fsum(y[3::3]) / 2)
    assert_first_row(pyimpl.NormalKnownVariance(offset, tau2, 2, groups), y, mean, variance + 2)


def regression_posterior(x, y, order, delta2):
    design = mp.matrix([[mp.mpf(value) ** k for k in range(order + 1)] for value in x])
    covariance = (design.T * design + mp.eye(order + 1) / delta2) ** -1
    cross = design.T * mp.matrix(y)
    return covariance * cross, covariance, 2 + mp.fdot(y, y) - (cross.T * covariance * cross)[0], 2 + len(y)


@pytest.mark.parametrize(("offset", "order", "delta2"), [(0, 2, 1), (1e8, 1, 1e30), (0, 12, 1e6)])
def test_regression_posterior_and_residuals(offset, order, delta2):
    x, y = offset + 10 * UNIFORM, offset + NOISE
    with mp.workdps(100):
        mean, covariance, squares, df = regression_posterior(x[1:], y[1:], order, delta2)
        row = mp.matrix([[mp.mpf(x[0]) ** k for k in range(order + 1)]])
        location, variance = (row * mean)[0], squares / (df - 2) * (1 + (row * covariance * row.T)[0])
    prior = {"delta2": delta2, "nu0": 2, "gamma0": 2}
    assert_first_row(pyimpl.PolynomialRegression(x, order, **prior), y, location, variance)

    posterior = pyimpl.PolynomialRegression(x[1:], order, **prior).posterior(y[1:])
    assert (posterior.df, posterior.sum_of_squares) == (df, close(squares))
    assert posterior.mean.tolist() == [close(value) for value in mean]
    assert posterior.unscaled_covariance.to_numpy().ravel().tolist() == [close(value) for value in covariance]
    assert posterior.predict(x[0]).summary().iloc[0, :2].tolist() == [close(location), close(mp.sqrt(variance))]


@pytest.mark.parametrize(
    ("seen", "observed", "below"),
    [(3, 9, 1), (3, 0, 2), (1, 660, 1e-300), (3, 5000, 1e-300), (10**9, 10**9 + 1_660_000, 1e-300)],
)
def test_poisson_tail(seen, observed, below):
    shape, p = 3 + seen, 1 / mp.mpf(3 if seen < 100 else 2)
    first = mp.binomial(observed + shape - 1, observed) * p**observed * (1 - p) ** shape
    upper = add_until_negligible(first, lambda k: p * (k + shape) / (k + 1), observed, 1)
    assert upper < below
    model = pyimpl.PoissonGamma(3, 1 if seen < 100 else 0)
    assert_tails(model, [seen, observed], "sum", [0], lower=1 - upper + first, upper=upper)


@pytest.mark.parametrize(
    ("seen", "observed", "trials", "below"),
    [(2, 9, 10, 1), (300, 305, 1000, 1), (0, 520, 520, 1e-300), (10**9, 10**9 + 1_180_000, 2 * 10**9, 1e-300)],
)
def test_beta_binomial_tail(seen, observed, trials, below):
    a, b = mp.mpf(1 + seen), mp.mpf(9 + trials - seen)
    first = mp.binomial(trials, observed) * mp.beta(a + observed, b + trials - observed) / mp.beta(a, b)
    upper = add_until_negligible(first, lambda k: (trials - k) * (a + k) / (k + 1) / (b + trials - k - 1), observed, 1)
    assert upper < below
    model = pyimpl.BetaBinomial(1, 9, trials=trials)
    assert_tails(model, [seen, observed], "sum", [0], lower=1 - upper + first, upper=upper)
    assert_tails(pyimpl.BetaBinomial(9, 1, trials=trials), [trials - seen, trials - observed], "sum", [0], lower=upper)


def test_truncated_and_point_tails():
    mass = [mp.binomial(10, k) * mp.betainc(10 + k, 12 - k, 0, 0.5) / mp.betainc(10, 2, 0, 0.5) for k in range(11)]
    assert_tails(pyimpl.BetaBinomial(1, 1, upper=0.5, trials=10), 9, "sum", None, sum(mass[:10]), sum(mass[9:]))
    assert_tails(pyimpl.PointBinomial(0.5, trials=1010), 1009, "sum", None, upper=1011 / mp.mpf(2) ** 1010)


@pytest.mark.parametrize(("offset", "gap"), [(0, 1), (1e8, -2), (1e8, 70)])
def test_normal_tail(offset, gap):
    y = [offset + 0.3, offset + gap]
    z = (mp.mpf(y[1]) - offset - (mp.mpf(y[0]) - offset) * 2 / 3) / mp.sqrt(2 + mp.mpf(4) / 3)
    assert_tails(pyimpl.NormalKnownVariance(offset, 4, 2), y, "sum", [0], mp.ncdf(z), mp.ncdf(-z))


@pytest.mark.parametrize("last", [0.5, -3, 1e25])
def test_student_tail(last):
    mean, covariance, squares, df = regression_posterior(UNIFORM[1:], NOISE[1:], 0, 1)
    t = (last - mean[0]) / mp.sqrt(squares / df * (1 + covariance[0]))
    beyond = mp.betainc(df / 2, 0.5, 0, df / (df + t**2), regularized=True) / 2
    model = pyimpl.PolynomialRegression(UNIFORM, 0, delta2=1, nu0=2, gamma0=2)
    tails = (1 - beyond, beyond) if t > 0 else (beyond, 1 - beyond)
    assert_tails(model, [last, *NOISE[1:]], "sum", np.arange(1, 12), *tails)


def chi_square_tails(n, value):
    return mp.gammainc(n / 2, 0, value / 2, regularized=True), mp.gammainc(n / 2, value / 2, regularized=True)


@pytest.mark.parametrize(("n", "size"), [(1, 0.01), (1, 1), (2, 1), (12, 1e-26), (12, 1), (12, 11), (10**6, 1.003)])
def test_chi_square_discrepancy_of_a_point_prior(n, size):
    tails = chi_square_tails(n, n * mp.mpf(size) ** 2)
    assert_tails(pyimpl.NormalKnownVariance(0, 0, 1), np.full(n, size), "chi_square", None, *tails)


@pytest.mark.parametrize(("n", "spread"), [(2, 1), (4, 0.01), (12, 1), (12, 14)])
def test_chi_square_discrepancy_of_a_normal_mean(n, spread):
    y = spread * NOISE[:n]
    with mp.workdps(20):
        variance = 1 / (mp.mpf(1) / 4 + n)
        mean, squares = variance * mp.fsum(y), mp.fdot(y, y)

        def given(z):
            mu = mean + mp.sqrt(variance) * z
            return chi_square_tails(n, squares - 2 * mu * mp.fsum(y) + n * mu**2)[1] * mp.npdf(z)

        size = given(0)
        upper = size * mp.quad(lambda z: given(z) / size, [-9, -3, 0, 3, 9], method="gauss-legendre")
    assert_tails(pyimpl.NormalKnownVariance(0, 4, 1), y, "chi_square", None, 1 - upper, upper)


def test_chi_square_discrepancy_of_a_regression():
    """With the coefficient pinned at 0, the discrepancy of held-out rows is a ratio of chi-squares."""
    y = np.append(NOISE[:8], 5 * NOISE[8:])
    seen, held_out = 2 + mp.fdot(y[:8], y[:8]), mp.fdot(y[8:], y[8:])
    upper = mp.betainc(5, 2, 0, seen / (seen + held_out), regularized=True)
    model = pyimpl.PolynomialRegression(UNIFORM, 0, delta2=1e-30, nu0=2, gamma0=2)
    assert_tails(model, y, "chi_square", np.arange(8), 1 - upper, upper)
