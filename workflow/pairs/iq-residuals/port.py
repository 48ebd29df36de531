"""The IQ example through pyimpl."""

from typing import Any

import numpy as np
import pandas as pd

import pyimpl


def run(data: pd.DataFrame, prior_mean: float, tau2: float, sigma2: float) -> dict[str, Any]:
    y, subject = data["y"], data["subject"]
    model = pyimpl.NormalKnownVariance(prior_mean, tau2, sigma2, groups=subject)
    pooled = pyimpl.NormalKnownVariance(prior_mean, tau2, sigma2)
    held_out = pyimpl.leave_one_out(model, y)
    chi_square = pyimpl.predictive_pvalue(model, y, "chi_square")
    return {
        "predicted": held_out.mean.to_numpy(),
        "variance": held_out.variance.to_numpy(),
        "residual": held_out.residual.to_numpy(),
        "standardized": held_out.standardized.to_numpy(),
        "cpo": held_out.cpo.to_numpy(),
        "log_pml": held_out.log_pml,
        "first_subject": _prediction_line(pooled, int((subject == subject.iloc[0]).sum())),
        "log_pseudo_bf": pyimpl.pseudo_bayes_factor(model, pooled, y).log_bf,
        "p_chi_square": chi_square.p,
        "p_chi_square_se": chi_square.se,
    }


def _prediction_line(model: pyimpl.NormalKnownVariance, scores: int) -> pd.Series:
    """A prediction is linear in the mean of the other scores, so made-up scores of 0 and 1 reveal the line."""
    at_zero = pyimpl.leave_one_out(model, np.zeros(scores))
    at_one = pyimpl.leave_one_out(pyimpl.NormalKnownVariance(0, model.tau2, model.sigma2), np.ones(scores))
    return pd.Series(
        {"intercept": at_zero.mean[0], "slope": at_one.mean[0], "variance": at_zero.variance[0] - model.sigma2}
    )
