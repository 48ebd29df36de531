"""Exact leave-one-out: conditional predictive ordinates, residuals and the pseudo Bayes factor."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyimpl import plots
from pyimpl.bayes_factors import BayesFactor
from pyimpl.errors import ImproperPriorError, InputError
from pyimpl.inputs import listed
from pyimpl.model import Conditionals, Model, check_observations

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CANCELLED = 1e6  # log CPOs this much larger than the log Bayes factor leave it only nine digits
_MOST_REFITS = 3000


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each observation under its predictive distribution given all the others."""

    observed: pd.Series
    mean: pd.Series
    variance: pd.Series
    residual: pd.Series
    log_cpo: pd.Series

    @property
    def standardized(self) -> pd.Series:
        """residual / sd; NaN where the predictive has no finite variance."""
        return (self.residual / np.sqrt(self.variance)).where(np.isfinite(self.variance)).rename("standardized")

    @property
    def cpo(self) -> pd.Series:
        """The conditional predictive ordinates p(y_i | all other rows)."""
        return np.exp(self.log_cpo).rename("cpo")

    @property
    def log_pml(self) -> float:
        """The log pseudo marginal likelihood, Σ log CPO."""
        return float(self.log_cpo.to_numpy().sum())

    def summary(self) -> pd.DataFrame:
        columns = self.observed, self.mean, np.sqrt(self.variance), self.residual, self.standardized, self.log_cpo
        names = ["observed", "mean", "sd", "residual", "standardized", "log_cpo"]
        return pd.DataFrame(np.column_stack(columns), index=self.observed.index, columns=names)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Standardized residuals against predictions. A sound model gives a level band, about 95% of it within ±2."""
        if self.standardized.isna().all():
            raise InputError("The model gives no finite predictive variances, so there are no standardized residuals.")
        return plots.residuals(self.mean, self.standardized, ax)


@dataclass(frozen=True)
class PseudoBayesFactor(BayesFactor):
    """`sampling_se` is √n times the sd of the pointwise differences: how log_bf would vary with new data."""

    sampling_se: float


def leave_one_out(model: Model, y: Any) -> LeaveOneOut:
    """The prior may be improper, so long as any n − 1 rows make it proper."""
    observed = check_observations([model], y)
    each = _conditionals(model, observed)
    fields = {"mean": each.mean, "variance": each.variance, "residual": each.residual, "log_cpo": each.log_density}
    return LeaveOneOut(observed, **{name: pd.Series(v, observed.index, name=name) for name, v in fields.items()})


def pseudo_bayes_factor(first: Model, second: Model, y: Any) -> PseudoBayesFactor:
    """The ratio of pseudo marginal likelihoods, first over second."""
    observed = check_observations([first, second], y)
    log_cpo = np.array([_conditionals(model, observed).log_density for model in (first, second)])
    difference, size = log_cpo[0] - log_cpo[1], np.abs(log_cpo).sum(axis=0)
    if size.sum() > _MOST_CANCELLED * max(1, abs(difference.sum())) and 1 < len(observed) <= _MOST_REFITS:
        refitted, refitted_size = _difference_by_refits(first, second, observed.to_numpy())
        difference = np.where(refitted_size < size, refitted, difference)
    return PseudoBayesFactor(float(difference.sum()), "pseudo", sampling_error(difference))


def sampling_error(difference: np.ndarray) -> float:
    return math.sqrt(len(difference) * difference.var(ddof=1)) if len(difference) > 1 else math.nan


def _conditionals(model: Model, observed: pd.Series) -> Conditionals:
    each = model.conditionals(observed.to_numpy())
    undefined = ~np.isfinite(each.log_density)
    if undefined.any():
        raise ImproperPriorError(
            f"Leaving out row {listed(observed.index[undefined])} of column {observed.name!r} leaves the posterior "
            "improper, so that row has no predictive distribution. Use a proper prior."
        )
    return each


def _difference_by_refits(first: Model, second: Model, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log CPO ratios as ratios of Bayes factors, and the size of the terms, which sets their rounding.

    Two models that both miss a row by far share the large terms of their marginals, and those drop out exactly.
    """
    ours, theirs = (np.hstack(model.left_out_terms(y)) for model in (first, second))
    common = min(len(ours), len(theirs))
    shared = ours[:common] == theirs[:common]
    ours[:common][shared] = theirs[:common][shared] = 0
    with np.errstate(invalid="ignore"):
        log_bf, size = ours.sum(axis=0) - theirs.sum(axis=0), np.abs(np.vstack([ours, theirs])).sum(axis=0)
        return log_bf[0] - log_bf[1:], size[0] + size[1:]
