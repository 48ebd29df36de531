"""Model-averaged prediction: a mixture of the models' Student t predictive distributions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from pyimpl.inputs import tail_of_level

_MAX_STEPS = 200


@dataclass(frozen=True)
class Prediction:
    """The predictive mean, standard deviation and central interval of a new observation at each row."""

    mean: pd.Series
    sd: pd.Series
    lower: pd.Series
    upper: pd.Series
    level: float

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"mean": self.mean, "sd": self.sd, "lower": self.lower, "upper": self.upper})


def average_predictions(
    weights: ArrayLike,
    location: ArrayLike,
    scale: ArrayLike,
    df: ArrayLike,
    *,
    level: float = 0.95,
    index: pd.Index | None = None,
) -> Prediction:
    """Mixes Student t predictives: `location` and `scale` have a row per model and a column per new observation.

    `weights` are the models' probabilities, and are rescaled to sum to 1. `df` is one number, or one per model.
    The interval is the mixture's own, with equal tails. With df ≤ 2 the sd is infinite; with df ≤ 1 there is no mean.
    """
    tail = tail_of_level(level)
    weight = np.atleast_1d(np.asarray(weights, dtype=float))
    used = weight > 0
    centre, spread = (np.atleast_2d(np.asarray(v, dtype=float))[used] for v in (location, scale))
    freedom = np.broadcast_to(np.asarray(df, dtype=float), weight.shape)[used, None]
    weight = weight[used] / weight.sum()

    mean = weight @ centre
    if freedom.min() > 2:
        sd = np.sqrt(weight @ (spread**2 * freedom / (freedom - 2) + (centre - mean) ** 2))
    else:
        sd = np.full_like(mean, np.inf)
    lower = mean + _lower_quantile(tail, weight, centre - mean, spread, freedom)
    upper = mean - _lower_quantile(tail, weight, mean - centre, spread, freedom)
    if freedom.min() <= 1:
        mean, sd = np.full_like(mean, np.nan), np.full_like(mean, np.nan)
    columns = {"mean": mean, "sd": sd, "lower": lower, "upper": upper}
    return Prediction(**{name: pd.Series(v, index=index, name=name) for name, v in columns.items()}, level=level)


def _lower_quantile(
    tail: float, weight: np.ndarray, location: np.ndarray, scale: np.ndarray, df: np.ndarray
) -> np.ndarray:
    """Newton's method on all columns at once, kept inside a bracket that starts at the components' own quantiles."""
    distinct, which = np.unique(df, return_inverse=True)
    quantiles = location + scale * special.stdtrit(distinct, tail)[which].reshape(df.shape)
    low, high, x = quantiles.min(axis=0), quantiles.max(axis=0), weight @ quantiles
    peak = special.poch(df / 2, 0.5) / np.sqrt(np.pi * df)
    resolution = 1e-14 * (weight @ scale)
    active = np.flatnonzero(low < high)
    for _ in range(_MAX_STEPS):
        if active.size == 0:
            return x
        z = (x[active] - location[:, active]) / scale[:, active]
        excess = weight @ special.stdtr(df, z) - tail
        density = weight @ (peak * np.exp(-(df + 1) / 2 * np.log1p(z**2 / df)) / scale[:, active])
        low[active] = np.where(excess < 0, x[active], low[active])
        high[active] = np.where(excess > 0, x[active], high[active])
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            newton = x[active] - excess / density
        inside = ((newton > low[active]) & (newton < high[active])) | (newton == x[active])
        moved = np.where(inside, newton, (low[active] + high[active]) / 2)
        unsettled = np.abs(moved - x[active]) > resolution[active] + 2 * np.spacing(np.abs(moved))
        unsettled &= ~inside | (np.abs(excess) > 1e-9 * tail)  # from so close, one Newton step is exact
        x[active] = moved
        active = active[unsettled]
    raise ArithmeticError("The predictive interval did not converge.")
