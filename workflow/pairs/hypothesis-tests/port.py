"""The coin tests and the vague-prior paradox through pyimpl."""

import math
from typing import Any

import numpy as np
import pandas as pd

import pyimpl

# The priors under H1 and under H0.
TESTS = {"halves": ("below", "above"), "point": ("below", "point"), "betas": ("beta1", "beta0")}


def run(
    data: pd.DataFrame,
    theta0: float,
    alpha0: float,
    beta0: float,
    alpha1: float,
    beta1: float,
    prior_odds: float,
    xi: float,
    tau2: list[float],
) -> dict[str, Any]:
    y, n = data["y"], data["n"]
    models = {
        "above": pyimpl.BetaBinomial(1, 1, lower=0.5, trials=n),
        "below": pyimpl.BetaBinomial(1, 1, upper=0.5, trials=n),
        "point": pyimpl.PointBinomial(theta0, trials=n),
        "beta0": pyimpl.BetaBinomial(alpha0, beta0, trials=n),
        "beta1": pyimpl.BetaBinomial(alpha1, beta1, trials=n),
    }
    factors = {test: pyimpl.bayes_factor(models[h1], models[h0], y) for test, (h1, h0) in TESTS.items()}
    held_out = pyimpl.leave_one_out(models["below"], y)
    x = (y.sum() - n.sum() * theta0) / math.sqrt(n.sum() * theta0 * (1 - theta0))
    spread, null = pyimpl.NormalKnownVariance(xi, tau2=1, sigma2=1), pyimpl.NormalKnownVariance(0, tau2=0, sigma2=1)
    return {
        "log_evidence": pyimpl.compare_models(models, y).log_evidence,
        "b10": pd.Series({test: factor.bf for test, factor in factors.items()}),
        "probability_h1": pd.Series({test: factor.probability(prior_odds) for test, factor in factors.items()}),
        "log_cpo": held_out.log_cpo.to_numpy(),
        "predicted": held_out.mean.to_numpy(),
        "x": x,
        "log_b10_by_tau2": pyimpl.prior_sensitivity(spread, null, x, {"tau2": np.atleast_1d(tau2)}).log_bf.to_numpy(),
    }
