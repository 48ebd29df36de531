"""The polynomial example through pyimpl."""

import math
from typing import Any

import numpy as np
import pandas as pd

import pyimpl


def run(
    data: pd.DataFrame,
    max_order: int,
    delta2: float,
    nu0: float,
    gamma0: float,
    standardize: bool,
    vague: list[float],
    hyper_shape: float,
    hyper_scale: float,
) -> dict[str, Any]:
    x, y, origin, unit = data["x"], data["y"], 0, 1
    if standardize:
        origin, unit = y.mean(), y.std()
        x, y = (x - x.mean()) / x.std(), (y - origin) / unit
    fit = pyimpl.select_order(x, y, max_order, delta2=delta2, nu0=nu0, gamma0=gamma0)
    hyperprior = pyimpl.InverseGamma(hyper_shape, hyper_scale)
    random = pyimpl.select_order(x, y, max_order, delta2=hyperprior, nu0=nu0, gamma0=gamma0)
    best, largest = (
        pyimpl.PolynomialRegression(x, order, delta2=delta2, nu0=nu0, gamma0=gamma0) for order in (fit.best, max_order)
    )
    coefficients, held_out = largest.posterior(y).summary(), pyimpl.leave_one_out(best, y)
    at = x.min() + np.array([0.3, 1.1]) * (x.max() - x.min())
    line, constant = (pyimpl.PolynomialRegression(x, order, delta2=math.inf, nu0=0, gamma0=0) for order in (1, 0))
    return {
        "log_evidence": fit.log_evidence.to_numpy(),
        "probability": fit.probability.to_numpy(),
        "best": fit.best,
        "coefficients": coefficients["mean"].to_numpy(),
        "coefficient_sd": coefficients["sd"].to_numpy(),
        "probability_order_0": fit.sensitivity(vague)[0].to_numpy(),
        "log_evidence_random": random.log_evidence.to_numpy(),
        "probability_random": random.probability.to_numpy(),
        "averaged": fit.predict(at).summary().to_numpy() * unit + [origin, 0, origin, origin],
        "from_best": fit.predict(at, order=fit.best).summary().to_numpy() * unit + [origin, 0, origin, origin],
        "log_pml": held_out.log_pml,
        "standardized": held_out.standardized.to_numpy(),
        "log_bf_line": pyimpl.fractional_bayes_factor(line, constant, y).log_bf,
    }
