"""The signal example through pyimpl."""

import math
from typing import Any

import numpy as np
import pandas as pd

import pyimpl


def run(
    data: pd.DataFrame,
    ar_order: int,
    sinusoids: int,
    delta2: float,
    nu0: float,
    gamma0: float,
    standardize: bool,
    vague: list[float],
    particles: int,
    grid: int,
    draws: int,
    rng: np.random.Generator,
) -> dict[str, Any]:
    x = (data["x"] - data["x"].mean()) / data["x"].std() if standardize else data["x"]
    settings: dict[str, Any] = {"nu0": nu0, "gamma0": gamma0, "particles": particles, "rng": rng}
    fits = [
        pyimpl.select_signal(x, ar_order=ar_order, sinusoids=sinusoids, delta2=each, **settings)
        for each in np.append(delta2, vague)
    ]
    bridge = _bridge(fits[0].autoregression, fits[0].scored, delta2, draws, rng)
    estimated = {
        "log_sinusoids": [fit.sinusoids.log_evidence for fit in fits],
        "log_sinusoids_se": [fit.sinusoids.se for fit in fits],
        "probability": np.array([fit.probability for fit in fits]),
        "probability_se": np.array([fit.probability_se for fit in fits]),
        "log_bridge": bridge.log_evidence,
        "log_bridge_se": bridge.se,
    }
    if grid:
        few = [pyimpl.fit_sinusoids(fits[0].scored, count, delta2=delta2, **settings) for count in (1, 2)]
        estimated["log_one_and_two"] = [fit.log_evidence for fit in few]
        estimated["log_one_and_two_se"] = [fit.se for fit in few]
    return {
        "log_white": fits[0].log_evidence["white noise"],
        "log_ar": [fit.log_evidence["autoregression"] for fit in fits],
        "estimated": estimated,
    }


def _bridge(
    model: pyimpl.LinearRegression, y: pd.Series, delta2: float, draws: int, rng: np.random.Generator
) -> pyimpl.BridgeEstimate:
    """Treats the autoregression as a user's model would be: as draws and a log density, with a bounded variance."""
    lags, shape, scale = model.X.to_numpy(), model.nu0 / 2, model.gamma0 / 2

    def log_density(theta: dict[str, np.ndarray]) -> np.ndarray:
        a, variance = theta["coefficients"], theta["variance"]
        squares = ((y.to_numpy() - a @ lags.T) ** 2).sum(axis=1) + (a**2).sum(axis=1) / delta2
        log_normals = -(sum(lags.shape) * np.log(2 * np.pi * variance) + a.shape[1] * np.log(delta2)) / 2
        log_inverse_gamma = shape * np.log(scale / variance) - scale / variance - np.log(variance) - math.lgamma(shape)
        return log_normals - squares / (2 * variance) + log_inverse_gamma

    theta = model.posterior(y).replicate(np.arange(1), draws, rng).theta
    chain = {name: values[None] for name, values in theta.items()}
    return pyimpl.bridge_sampling(chain, log_density, bounds={"variance": (0, None)}, vectorized=True, rng=rng)
