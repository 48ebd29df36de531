"""The CPU time of every function of pyimpl, on one BLAS thread, for a small and a large simulated input."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import pyimpl

Work = Iterator[tuple[str, str, Callable[[], object]]]
PRIOR: dict[str, Any] = {"delta2": 1, "nu0": 2, "gamma0": 2}
_QUICK = 0.05  # seconds, below which a call is repeated


def timings() -> list[tuple[str, str, float]]:
    """The function, the input's size and the seconds of one call. Imports and compiled code are loaded beforehand."""
    groups = (_factors, _models, _polynomials, _variables, _signals, _from_draws)
    rng, rows = np.random.default_rng(0), []
    with threadpool_limits(1):
        for group in groups:
            small, large = (
                [(name, size, _seconds(call, big)) for name, size, call in group(big, rng)] for big in (0, 1)
            )
            rows += [row for both in zip(small, large, strict=True) for row in both]
    return rows


def _seconds(call: Callable[[], object], large: int) -> float:
    times: list[float] = []
    while len(times) < (1 if large else 2) or (min(times) < _QUICK and len(times) < 5):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def _factors(large: int, rng: np.random.Generator) -> Work:
    """Every method, on Poisson counts."""
    n = (100, 10**6)[large]
    y, size = rng.poisson(3, n), f"{n:,} counts"
    first, second = pyimpl.PoissonGamma(3, 2), pyimpl.PoissonGamma(1, 0.1)
    yield "log_evidence", size, lambda: pyimpl.log_evidence(first, y)
    for factor in (
        pyimpl.bayes_factor,
        pyimpl.fractional_bayes_factor,
        pyimpl.intrinsic_bayes_factor,
        pyimpl.pseudo_bayes_factor,
    ):
        yield factor.__name__, size, partial(factor, first, second, y)
    yield "partial_bayes_factor", size, lambda: pyimpl.partial_bayes_factor(first, second, y, np.arange(n // 10))
    yield "compare_models", size, lambda: pyimpl.compare_models({"first": first, "second": second}, y)
    rates = {"rate": [0.5, 1, 2, 4, 8]}
    yield "prior_sensitivity, 5 settings", size, lambda: pyimpl.prior_sensitivity(first, second, y, rates)
    yield "leave_one_out", size, lambda: pyimpl.leave_one_out(first, y)
    yield "predictive_pvalue, exact", size, lambda: pyimpl.predictive_pvalue(first, y, "sum")
    few = y[:1000]
    simulated = partial(pyimpl.predictive_pvalue, first, few, "chi_square", rng=rng)
    yield "predictive_pvalue, 10,000 replicates", f"{len(few):,} counts", simulated


def _models(large: int, rng: np.random.Generator) -> Work:
    """The other models, each built anew and then used for its evidence and for leave-one-out."""
    n = (100, 10**6)[large]
    counts, normal, X = rng.binomial(10, 0.3, n), rng.normal(size=n), rng.normal(size=(n, 10))
    models: dict[str, tuple[Callable[[], pyimpl.Model], np.ndarray]] = {
        "BetaBinomial": (partial(pyimpl.BetaBinomial, 1, 9, trials=10), counts),
        "BetaBinomial, truncated": (partial(pyimpl.BetaBinomial, 1, 1, upper=0.5, trials=10), counts),
        "PointBinomial": (partial(pyimpl.PointBinomial, 0.3, trials=10), counts),
        "NormalKnownVariance, groups of 5": (partial(pyimpl.NormalKnownVariance, 0, 1, 1, np.arange(n) // 5), normal),
        "LinearRegression, 10 columns": (partial(pyimpl.LinearRegression, X, **PRIOR), normal),
        "PolynomialRegression, order 3": (partial(pyimpl.PolynomialRegression, X[:, 0], 3, **PRIOR), normal),
    }

    def use(build: Callable[[], pyimpl.Model], y: np.ndarray) -> object:
        model = build()
        return pyimpl.log_evidence(model, y), pyimpl.leave_one_out(model, y)

    for name, (build, y) in models.items():
        yield f"log_evidence and leave_one_out of {name}", f"{n:,} rows", partial(use, build, y)


def _polynomials(large: int, rng: np.random.Generator) -> Work:
    n = (100, 10**6)[large]
    x = rng.uniform(-2, 2, n)
    y = x**3 - 2 * x + rng.normal(size=n)
    select = partial(pyimpl.select_order, x, y, 12, nu0=2, gamma0=2)
    yield "select_order, to degree 12", f"{n:,} rows", partial(select, delta2=1)
    yield "select_order, random δ²", f"{n:,} rows", partial(select, delta2=pyimpl.InverseGamma(2, 10))
    fit, at = pyimpl.select_order(x[:100], y[:100], 12, **PRIOR), x[:10_000]
    yield "OrderSelection.predict", f"{len(at):,} points", lambda: fit.predict(at)


def _variables(large: int, rng: np.random.Generator) -> Work:
    X = rng.normal(size=(500, 1000))
    y = X[:, :5] @ np.linspace(0.1, 0.5, 5) + rng.normal(size=500)
    select = partial(pyimpl.select_variables, y=y, threads=1, rng=rng)
    select(X[:, :22])  # loads the compiled search
    p = (10, 25)[large]
    yield "select_variables, exact", f"500 rows, {p} variables", partial(select, X[:, :p])
    p = (20, 1000)[large]
    sample = partial(select, X[:, :p], method="mcmc", model_prior=pyimpl.BetaBinomialInclusion(), max_size=100)
    yield "select_variables, MCMC", f"500 rows, {p:,} variables", sample
    fit, at = select(X[:, :10]), rng.normal(size=((10, 1000)[large], 10))
    yield "Selection.predict, 10 variables", f"{len(at):,} rows", lambda: fit.predict(at)


def _signals(large: int, rng: np.random.Generator) -> Work:
    n = (100, 100_000)[large]
    x = np.cos(np.outer(np.arange(n), [0.45, 0.8, 2.1])).sum(axis=1) / 2 + rng.normal(size=n)
    yield "fit_sinusoids, one", f"{n:,} values", lambda: pyimpl.fit_sinusoids(x, 1, **PRIOR, rng=rng)
    select = partial(pyimpl.select_signal, x, ar_order=2, sinusoids=3, **PRIOR, rng=rng)
    yield "select_signal, three sinusoids", f"{n:,} values", select


def _from_draws(large: int, rng: np.random.Generator) -> Work:
    draws = rng.normal(size=((2000, 5), (100_000, 100))[large])

    def log_density(z: np.ndarray) -> np.ndarray:
        return -(z**2).sum(axis=1) / 2

    size = f"{len(draws):,} draws of {draws.shape[1]} parameters"
    yield "bridge_sampling", size, lambda: pyimpl.bridge_sampling(draws, log_density, vectorized=True, rng=rng)
    n = (20, 2000)[large]
    y, size = rng.normal(size=n), f"4,000 draws of {n:,} rows"
    mean = rng.normal(y.mean(), 1 / math.sqrt(n), (4, 1000, 1))
    log_likelihood, replicates = -((y - mean) ** 2) / 2, rng.normal(mean + 0 * y)
    fit = pyimpl.SampledFit(y, log_likelihood=log_likelihood, replicates=replicates, mean=mean, variance=1)
    yield "SampledFit.leave_one_out", size, fit.leave_one_out
    yield "SampledFit.pvalue", size, lambda: fit.pvalue("chi_square")
