"""The traffic example through pyimpl."""

from typing import Any, Literal

import numpy as np
import pandas as pd

import pyimpl

AVERAGES: tuple[Literal["arithmetic", "geometric", "median"], ...] = ("arithmetic", "geometric", "median")


def run(
    data: pd.DataFrame,
    shape: float,
    rate: float,
    fractions: list[float],
    rates: list[float],
    draws: int,
    rng: np.random.Generator,
) -> dict[str, Any]:
    planner, flat, y = pyimpl.PoissonGamma(shape, rate), pyimpl.PoissonGamma(shape=1, rate=0), data["y"]
    fractional = pyimpl.fractional_bayes_factor(planner, flat, y)
    by_rate = pyimpl.prior_sensitivity(
        planner, flat, y, {"rate": np.atleast_1d(rates)}, method=pyimpl.fractional_bayes_factor
    )
    # Weeks with the same count train the priors alike.
    _, first_week, count_of_week = np.unique(y, return_index=True, return_inverse=True)
    partial = np.array([pyimpl.partial_bayes_factor(planner, flat, y, train=[week]).log_bf for week in first_week])
    held_out = pyimpl.leave_one_out(planner, y)
    chi_square = pyimpl.predictive_pvalue(planner, y, "chi_square", draws=draws, rng=rng)
    return {
        "log_bf": fractional.log_bf,
        "bf": fractional.bf,
        "log_bf_by_fraction": [
            pyimpl.fractional_bayes_factor(planner, flat, y, b).log_bf for b in np.atleast_1d(fractions)
        ],
        "log_bf_by_rate": by_rate.log_bf.to_numpy(),
        "log_partial": partial[count_of_week],
        "log_intrinsic": pd.Series(
            {name: pyimpl.intrinsic_bayes_factor(planner, flat, y, name).log_bf for name in AVERAGES}
        ),
        "standardized": held_out.standardized.to_numpy(),
        "log_pml": pd.Series({"M1": held_out.log_pml, "M2": pyimpl.leave_one_out(flat, y).log_pml}),
        "log_pseudo_bf": pyimpl.pseudo_bayes_factor(planner, flat, y).log_bf,
        "p_train_test": pyimpl.predictive_pvalue(planner, y, "sum", train=np.arange(len(y) // 2)).p,
        "p_chi_square": chi_square.p,
        "p_chi_square_se": chi_square.se,
    }
