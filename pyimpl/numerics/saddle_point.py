"""Poisson, binomial, gamma and beta densities as a deviance plus a Stirling remainder (Loader's method).

At counts of 1e9 a log-gamma is 2e10, so a difference of them keeps five decimals. These pieces are no larger than
the answer.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_STIRLING_SERIES = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_STIRLING_FROM = 15.0
_ATANH_SERIES = tuple(1 / k for k in range(17, 1, -2))


def factorial_rest(x: ArrayLike) -> np.ndarray:
    """log x! − x log x + x, for x ≥ 0."""
    x = np.asarray(x, dtype=float)
    small, large = np.minimum(x, _STIRLING_FROM), np.maximum(x, _STIRLING_FROM)
    direct, is_small = special.gammaln(small + 1) - special.xlogy(small, small) + small, x < _STIRLING_FROM
    if is_small.all():
        return direct
    return np.where(is_small, direct, np.log(2 * np.pi * large) / 2 + np.polyval(_STIRLING_SERIES, large**-2.0) / large)


def gamma_rest(x: ArrayLike) -> np.ndarray:
    """log Γ(x) − x log x + x, for x > 0."""
    return factorial_rest(x) - np.log(x)


def deviance(x: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """x log(x / mean) + mean − x."""
    x, mean = np.asarray(x, dtype=float), np.asarray(mean, dtype=float)
    v = (x - mean) / np.maximum(x + mean, np.finfo(float).tiny)
    direct, is_near = special.kl_div(x, mean), np.abs(v) < 0.1
    if not is_near.any():
        return direct
    return np.where(is_near, (x - mean) * v + 2 * x * v * v * v * np.polyval(_ATANH_SERIES, v * v), direct)


def binomial_deviance(successes: ArrayLike, failures: ArrayLike, logit: ArrayLike) -> np.ndarray:
    """How far log θ^successes (1 − θ)^failures lies below its maximum, at the given log odds."""
    total = np.add(successes, failures)
    return deviance(successes, total * special.expit(logit)) + deviance(
        failures, total * special.expit(np.negative(logit))
    )


def log_poisson(y: ArrayLike, mean: ArrayLike) -> np.ndarray:
    return -factorial_rest(y) - deviance(y, mean)


def log_binomial_peak(successes: ArrayLike, failures: ArrayLike) -> np.ndarray:
    """The log binomial probability at θ = successes / trials."""
    return factorial_rest(np.add(successes, failures)) - factorial_rest(successes) - factorial_rest(failures)
