import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import pyimpl
from pyimpl.averaging import average_predictions

mp = mpmath.mp.clone()
mp.dps = 70
rng = np.random.default_rng(3)
X = np.linspace(-2, 2, 20)
NOISE = rng.normal(size=20)
Y = X**3 - 2 * X + 0.5 * NOISE
PRIOR = {"nu0": 3, "gamma0": 2}


def evidence_by_delta2(x, y, order):
    """The multivariate t density of y, through the eigenvalues of the design's cross-product."""
    design = mp.matrix([[mp.mpf(value) ** k for k in range(order + 1)] for value in x])
    values, vectors = mp.eigsy(design.T * design)
    along, n = vectors.T * design.T * mp.matrix(y), len(y)
    constant, total = mp.gamma(mp.mpf(3 + n) / 2) / mp.gamma(1.5) * mp.sqrt(8 / mp.pi**n), 2 + mp.fdot(y, y)

    def evidence(delta2):
        squares = total - mp.fsum(c**2 * delta2 / (1 + delta2 * d) for c, d in zip(along, values, strict=True))
        return constant / mp.sqrt(mp.fprod(1 + delta2 * d for d in values) * squares ** (3 + n))

    return evidence


CASES = {
    "cubic": (X, Y, 3),
    "degree 12": (5 + 2.5 * X, Y, 12),
    "more terms than rows": (X[:3], Y[:3], 4),
    "offset, with its mode at a far delta2": (X, 1e8 + Y, 1),
}


@pytest.mark.parametrize("name", CASES)
def test_fixed_and_random_delta2_against_mpmath(name):
    x, y, order = CASES[name]
    evidence = evidence_by_delta2(x, y, order)
    for delta2 in (1e-3, 1, 1e12):
        fit = pyimpl.select_order(x, y, order, delta2=delta2, **PRIOR)
        assert fit.log_evidence[order] == pytest.approx(float(mp.log(evidence(delta2))), abs=1e-9, rel=0)

    # Gauss-Legendre panels, where the library takes equal steps.
    nodes, weights = np.polynomial.legendre.leggauss(12)
    logs = (np.arange(-4, 60)[:, None] + nodes / 2).ravel()
    mass = [
        w / 2 * evidence(mp.exp(t)) * 100 * mp.exp(-2 * t - 10 * mp.exp(-t))
        for t, w in zip(logs, np.tile(weights, 64), strict=True)
    ]
    fit = pyimpl.select_order(x, y, order, delta2=pyimpl.InverseGamma(2, 10), **PRIOR)
    assert fit.log_evidence[order] == pytest.approx(float(mp.log(mp.fsum(mass))), abs=1e-9, rel=0)
    assert fit.log_delta2[order] == pytest.approx(float(mp.fdot(mass, logs) / mp.fsum(mass)), rel=1e-9)


def test_evidence_is_the_multivariate_t_density():
    design = np.vander(X, 3, increasing=True)
    density = stats.multivariate_t(np.zeros(20), 2 / 3 * (np.eye(20) + 4 * design @ design.T), df=3)
    assert pyimpl.select_order(X, Y, 2, delta2=4, **PRIOR).log_evidence[2] == pytest.approx(density.logpdf(Y))


def test_the_true_order_wins_until_the_prior_is_vague():
    fit = pyimpl.select_order(X, Y, 8, delta2=1, **PRIOR)
    table = fit.sensitivity([1, 1e30])
    assert fit.best == 3
    assert table.loc[1].to_numpy() == pytest.approx(fit.probability.to_numpy(), rel=1e-12, abs=0)
    assert table.loc[1e30, 0] == pytest.approx(1)


def test_prior_weights_scale_the_odds():
    equal, tilted = (pyimpl.select_order(X, Y, 2, delta2=1, prior=prior, **PRIOR) for prior in (None, [1, 3, 0]))
    assert tilted.probability[2] == 0
    assert tilted.probability[1] / tilted.probability[0] == pytest.approx(
        3 * equal.probability[1] / equal.probability[0]
    )


@pytest.mark.parametrize("delta2", [2.0, pyimpl.InverseGamma(2, 10)])
def test_the_averaged_prediction_is_a_ratio_of_evidences(delta2):
    def evidence(x, y):
        return np.exp(pyimpl.select_order(x, y, 3, delta2=delta2, **PRIOR).log_evidence).sum()

    x, y = X[::2], Y[::2]
    prediction = pyimpl.select_order(x, y, 3, delta2=delta2, **PRIOR).predict(0.4, level=0.8)
    inside, _ = integrate.fixed_quad(
        lambda new: np.array([evidence([*x, 0.4], [*y, each]) for each in new]),
        prediction.lower[0],
        prediction.upper[0],
        n=16,
    )
    assert inside / evidence(x, y) == pytest.approx(0.8, rel=1e-9)


def test_prediction_from_one_order_is_that_models_own():
    new = pd.Series([0.1, 3.0], index=["near", "far"])
    fit = pyimpl.select_order(X, Y, 5, delta2=1, **PRIOR)
    alone = pyimpl.PolynomialRegression(X, 3, delta2=1, **PRIOR).posterior(Y).predict(new)
    pd.testing.assert_frame_equal(fit.predict(new, order=3).summary(), alone.summary(), rtol=1e-12)


def test_a_two_humped_mixture_against_mpmath():
    weights, location, scale = [0.97, 0.03], [0, -50], [1, 2]
    prediction = average_predictions(weights, np.c_[location], np.c_[scale], 5)

    def below(q):
        scores = [(mp.mpf(q) - m) / s for m, s in zip(location, scale, strict=True)]
        return mp.fdot(
            weights, [(1 + mp.sign(t) * mp.betainc(0.5, 2.5, 0, t**2 / (5 + t**2), True)) / 2 for t in scores]
        )

    assert [float(below(end[0])) for end in (prediction.lower, prediction.upper)] == pytest.approx(
        [0.025, 0.975], rel=1e-12
    )
    assert prediction.mean[0] == pytest.approx(-1.5)
    assert prediction.sd[0] ** 2 == pytest.approx(0.97 * 5 / 3 + 0.03 * (4 * 5 / 3 + 2500) - 1.5**2)


def test_heavy_tails_have_an_interval_but_lack_moments():
    assert average_predictions(1, 0, 1, 2).sd[0] == math.inf
    cauchy = average_predictions(1, 0, 1, 1, level=0.5)
    assert math.isnan(cauchy.mean[0])
    assert cauchy.upper[0] == pytest.approx(1)
