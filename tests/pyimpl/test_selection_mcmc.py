"""The sampler against enumeration, and its standard errors against its real errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from pyimpl import ConvergenceError, InputError, InverseGamma
from pyimpl.selection import (
    BernoulliInclusion,
    BetaBinomialInclusion,
    GPrior,
    RidgePrior,
    select_variables,
)


def regression(seed, n, p, effects=(0.6, 0.4, -0.3, 0.2)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    X[:, -1] = X[:, 0] + 0.05 * X[:, -1]
    return X * rng.uniform(0.7, 1.5, p), X[:, : len(effects)] @ effects + rng.normal(size=n)


def z_scores(sampled, inclusion, coefficients, coefficient_sd, size):
    checks, free = sampled.diagnostics, sampled.diagnostics.inclusion_se > 0
    return np.concatenate(
        [
            ((sampled.inclusion - inclusion) / checks.inclusion_se)[free],
            (sampled.coefficients - coefficients) / checks.coefficients_se,
            (sampled.coefficient_sd - coefficient_sd) / checks.coefficient_sd_se,
            (sampled.size - size) / checks.size_se,
        ]
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"prior": GPrior()},
        {"prior": RidgePrior(), "intercept": False},
        {"prior": RidgePrior(5), "model_prior": BetaBinomialInclusion(), "forced": ["x7"]},
        {"prior": GPrior(20), "model_prior": BernoulliInclusion(0.7), "max_size": 4, "forced": ["x2"]},
    ],
    ids=repr,
)
def test_agrees_with_enumeration_at_20_variables(settings):
    X, y = regression(1, 80, 20)
    exact, sampled = select_variables(X, y, **settings), select_variables(X, y, method="mcmc", rng=1, **settings)
    assert (exact.method, sampled.method) == ("exact", "mcmc")
    z = z_scores(sampled, exact.inclusion, exact.coefficients, exact.coefficient_sd, exact.size)
    assert np.abs(z).max() < 4.5
    assert sampled.diagnostics.inclusion_se.max() < 0.01
    assert sampled.best_model == exact.best_model
    assert sampled.top_models(1)["log_bf"].item() == pytest.approx(exact.top_models(1)["log_bf"].item(), rel=1e-9)
    assert sampled.top_models(1)["probability"].item() == pytest.approx(
        exact.top_models(1)["probability"].item(), abs=0.03
    )
    assert sampled.intercept_sd == pytest.approx(exact.intercept_sd, rel=0.02)
    ours, theirs = (fit.predict(X[:3]) for fit in (sampled, exact))
    np.testing.assert_allclose(ours.averaged.summary(), theirs.averaged.summary(), atol=0.03)
    np.testing.assert_allclose(ours.best.summary(), theirs.best.summary(), rtol=1e-9)


def test_standard_errors_are_the_size_of_the_errors():
    X, y = regression(2, 50, 8)
    exact = select_variables(X, y)
    runs = [select_variables(X, y, method="mcmc", sweeps=1024, keep=8, rng=seed, threads=1) for seed in range(40)]
    for name in ("inclusion", "coefficients", "coefficient_sd"):
        z = [(getattr(run, name) - getattr(exact, name)) / getattr(run.diagnostics, f"{name}_se") for run in runs]
        assert 0.75 < np.sqrt(np.mean(np.square(z))) < 1.25


def integrate_delta2(X, y, hyperprior, **settings):
    """Enumerations over a grid of log δ², their posterior weights, and the grid."""
    grid = np.linspace(-7, 9, 41)
    fits = [select_variables(X, y, prior=RidgePrior(np.exp(point)), **settings) for point in grid]
    log_prior = -hyperprior.shape * grid - hyperprior.scale * np.exp(-grid)
    return fits, special.softmax(log_prior + [fit.log_bf for fit in fits]), grid


def test_random_delta2_agrees_with_quadrature():
    (X, y), hyperprior = regression(3, 60, 10), InverseGamma(1.5, 0.7)
    fits, weights, grid = integrate_delta2(X, y, hyperprior)
    mean = weights @ [fit.coefficients for fit in fits]
    sd = np.sqrt(weights @ [fit.coefficient_sd**2 + (fit.coefficients - mean) ** 2 for fit in fits])
    sampled = select_variables(X, y, prior=RidgePrior(hyperprior), rng=3)
    z = z_scores(sampled, weights @ [fit.inclusion for fit in fits], mean, sd, weights @ [fit.size for fit in fits])
    assert sampled.method == "mcmc"
    assert np.abs(z).max() < 4.5
    log_delta2 = sampled.diagnostics.traces.loc["log_delta2"]
    assert abs(log_delta2["mean"] - weights @ grid) < 4 * log_delta2["se"] < 0.05

    best = sampled.best_model
    fits, weights, _ = integrate_delta2(X, y, hyperprior, forced=best, max_size=len(best))
    expected = weights @ [fit.predict(X[:2]).best.mean for fit in fits]
    np.testing.assert_allclose(sampled.predict(X[:2]).best.mean, expected, rtol=1e-7)


@pytest.mark.parametrize(
    "settings", [{"prior": RidgePrior(InverseGamma(2, 2))}, {"prior": GPrior(1e4), "max_size": 50}], ids=repr
)
def test_finds_the_signal_among_1000_variables(settings):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(200, 1000))
    y = X[:, [3, 400, 999]] @ [1.0, -1.0, 0.8] + rng.normal(size=200)
    fit = select_variables(X, y, model_prior=BetaBinomialInclusion(), rng=4, sweeps=512, **settings)
    assert fit.method == "mcmc"
    assert fit.median_model == fit.best_model == ["x4", "x401", "x1000"]
    assert "MCMC" in repr(fit)


def test_a_seed_fixes_the_result_whatever_the_threads():
    X, y = regression(5, 60, 40)
    one, four, other = (
        select_variables(X, y, sweeps=512, rng=seed, threads=threads).summary()
        for seed, threads in ((7, 1), (7, 4), (8, 1))
    )
    pd.testing.assert_frame_equal(one, four, check_exact=True)
    assert not one.equals(other)


def test_chains_stuck_in_different_modes_are_an_error():
    """Only x1 and x2 together explain y, and a lone variable is all but ruled out."""
    rng = np.random.default_rng(6)
    common, y = rng.normal(size=(2, 200))
    X = np.column_stack([100 * common + y + 0.1 * rng.normal(size=200), 100 * common])
    with pytest.raises(ConvergenceError, match=r"'x1', 'x2'.*R-hat"):
        select_variables(X, y, model_prior=BernoulliInclusion(1e-30), method="mcmc", rng=6, sweeps=256)


def test_columns_too_collinear_for_the_sampler_are_named():
    X, y = regression(7, 50, 6)
    X[:, 2] = X[:, 1] + 1e-8 * X[:, 2]
    assert select_variables(X, y).method == "exact"
    with pytest.raises(InputError, match=r"Column 'x[23]' is so nearly"):
        select_variables(X, y, method="mcmc", rng=7)
