"""Prediction at new rows: the mixture of the models' Student t predictive distributions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyimpl.averaging import Prediction, average_predictions
from pyimpl.errors import InputError
from pyimpl.selection import plots
from pyimpl.selection.fits import PADDING, Moments, fit_batches
from pyimpl.selection.problem import Problem
from pyimpl.selection.running import serial_blas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CELLS_AT_ONCE = 2**22
# Less probability than this outside the kept models is rounding.
NEGLIGIBLE = 1e-11


@dataclass(frozen=True, eq=False)
class SelectionPrediction:
    """Prediction averaged over all models, beside that of the best model alone.

    `approximated` is the posterior probability of the models that were not kept. They enter the averaged interval as
    one t distribution with their exact mean and variance.
    """

    averaged: Prediction
    best: Prediction
    approximated: float

    def summary(self) -> pd.DataFrame:
        return pd.concat({"averaged": self.averaged.summary(), "best": self.best.summary()}, axis="columns")

    def plot(self, ax: Axes | None = None) -> Axes:
        return plots.intervals(self.summary(), ax)


@dataclass(frozen=True)
class Mixture:
    """Weighted models. If their weights sum to less than 1, `whole` has the moments of the entire posterior."""

    members: np.ndarray
    weights: np.ndarray
    delta2: np.ndarray | None = None
    whole: Moments | None = None


@serial_blas()
def predict(problem: Problem, mixture: Mixture, rows: pd.DataFrame, level: float) -> Prediction:
    data = problem.data
    x = (rows.to_numpy() - data.origin[:-1] - data.centre[:-1]) / data.scale[:-1]
    step = max(1, _CELLS_AT_ONCE // len(mixture.weights))
    parts = []
    for start in range(0, len(x), step):
        weights, location, variance = _components(problem, mixture, x[start : start + step])
        scale = np.sqrt(variance * (problem.df - 2) / problem.df)
        parts.append(average_predictions(weights, location, scale, problem.df, level=level).summary())
    table = data.scale[-1] * pd.concat(parts).set_axis(rows.index)
    mean, lower, upper = (table[name] + data.centre[-1] + data.origin[-1] for name in ("mean", "lower", "upper"))
    return Prediction(mean, table["sd"], lower, upper, level)


def _components(problem: Problem, mixture: Mixture, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, and the predictive means and variances as [model, row]."""
    location, variance = np.empty((2, len(mixture.weights), len(x)))
    noise_factor = 1 + problem.intercept / problem.rows
    done = 0
    for fits in fit_batches(problem, mixture.members, mixture.delta2):
        posterior, models = fits.posterior(), slice(done, done + len(fits.members))
        noise = problem.shrinkage * noise_factor * fits.noise
        step = max(1, _CELLS_AT_ONCE // (posterior.shape[0] * posterior.shape[1]))
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            projected = posterior @ x[rows].T[np.where(fits.members == PADDING, 0, fits.members)]
            location[models, rows] = projected[:, 0]
            variance[models, rows] = noise[:, None] + np.square(projected[:, 1:]).sum(axis=1)
        done = models.stop
    weights, whole = mixture.weights, mixture.whole
    if whole is None:
        return weights, location, variance

    covariance = whole.covariance[:-1, :-1]
    total_mean = x @ whole.mean[:-1]
    total_variance = noise_factor * whole.noise_variance + ((x @ covariance) * x).sum(axis=1)
    if (np.finfo(float).eps * (np.abs(x) @ np.sqrt(np.diag(covariance))) ** 2 > 1e-7 * total_variance).any():
        raise InputError(
            "The columns are too nearly collinear to predict from the moments of the models that were not kept. "
            "Centre or drop columns, or raise keep to the number of models."
        )
    rest = 1 - weights.sum()
    rest_offset = weights @ (total_mean - location) / rest
    rest_variance = (total_variance - weights @ (variance + (location - total_mean) ** 2)) / rest - rest_offset**2
    return (
        np.append(weights, rest),
        np.vstack([location, total_mean + rest_offset]),
        np.vstack([variance, np.maximum(rest_variance, 1e-6 * total_variance)]),
    )
