"""Normal observations of known variance around one mean, or around one mean a group."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.errors import ImproperPriorError, InputError
from pyimpl.inputs import as_vector, listed, refuse_rows, store_number, tail_of_level
from pyimpl.model import Conditionals, Model, Posterior, Replicates, Terms
from pyimpl.models.row_settings import at_rows, label_rows
from pyimpl.numerics.tails import LogTails, chi_square_discrepancy_tails, normal_tails


@dataclass(frozen=True, eq=False)
class NormalKnownVariance(Model):
    """y_i ~ Normal(μ, sigma2) and μ ~ Normal(mean, tau2); with `groups`, each group has its own independent μ.

    tau2 = 0 is the point null μ = mean, and tau2 = math.inf the improper flat prior.
    """

    mean: float
    tau2: float
    sigma2: float
    groups: Any = field(default=None, repr=False)
    _codes: np.ndarray = field(init=False, repr=False)
    _labels: pd.Index = field(init=False, repr=False)

    def __post_init__(self) -> None:
        store_number(self, "mean")
        store_number(self, "sigma2", above=0)
        if self.tau2 != math.inf:
            store_number(self, "tau2", at_least=0)
        if self.groups is not None and (np.ndim(self.groups) != 1 or len(self.groups) == 0):
            raise InputError("groups must be one column with a label for each row, such as table['subject'].")
        codes, labels = np.zeros(1, np.intp), pd.Index(["mu"])
        if self.groups is not None:
            groups = pd.Series(self.groups)
            groups = groups.rename("groups") if groups.name is None else groups
            refuse_rows(groups, groups.isna(), "is missing", "Give every row a group.")
            codes, labels = pd.factorize(groups)
        object.__setattr__(self, "_codes", codes)
        object.__setattr__(self, "_labels", labels)

    @property
    def proper(self) -> bool:
        return self.tau2 < math.inf

    @property
    def training_size(self) -> int:
        return 1 if self.proper else len(self._labels)

    def check(self, y: Any) -> pd.Series:
        observations = label_rows(as_vector(y), y, self.groups, "groups")
        refuse_rows(observations, np.abs(observations.to_numpy()) > 1e150, "is too large to square", "Rescale it.")
        return observations

    def log_marginal(self, y: np.ndarray, rows: np.ndarray, power: float) -> Terms:
        sets, groups = len(rows), len(self._labels)
        cells, cell = np.unique(at_rows(self._codes, rows) + groups * np.arange(sets)[:, None], return_inverse=True)
        size, anchor, shift, within = _centre(y[rows].ravel(), cell.ravel(), len(cells))
        log_scale = np.full(sets, -power * rows.shape[1] / 2 * math.log(2 * math.pi * self.sigma2))
        best_fit = -power * (within.reshape(rows.shape) ** 2).sum(axis=1) / (2 * self.sigma2)
        error2 = self.sigma2 / (power * size)
        if self.proper:
            occam = -(np.log1p(self.tau2 / error2) + (anchor - self.mean + shift) ** 2 / (self.tau2 + error2)) / 2
        else:
            occam = np.log(2 * np.pi * error2) / 2
        starts = np.searchsorted(cells, groups * np.arange(sets))
        diverges = (np.diff(starts, append=len(cells)) < groups) & (not self.proper)
        return log_scale, best_fit, np.where(diverges, np.inf, np.add.reduceat(occam, starts))

    def conditionals(self, y: np.ndarray) -> Conditionals:
        group = at_rows(self._codes, np.arange(len(y)))
        size, anchor, shift, within = _centre(y, group, len(self._labels))
        others = size[group] - 1
        with np.errstate(divide="ignore", invalid="ignore"):
            others_shift = shift[group] - within / np.maximum(others, 1)
            mean, pull, variance = self._shrink(others, anchor[group], others_shift)
            residual, variance = (y - anchor[group]) - pull, variance + self.sigma2
            log_density = -(np.log(2 * np.pi * variance) + residual**2 / variance) / 2
        return Conditionals(log_density, mean, variance, residual)

    def update(self, y: np.ndarray, rows: np.ndarray) -> NormalPosterior:
        size, anchor, shift, _ = _centre(y[rows], at_rows(self._codes, rows), len(self._labels))
        if not self.proper and not size.all():
            raise ImproperPriorError(
                f"A flat prior needs a row of each group; {listed(self._labels[size == 0])} has none."
            )
        anchor = np.where(size > 0, anchor, self.mean)
        mean, pull, variance = self._shrink(size, anchor, shift)
        return NormalPosterior(pd.Series(mean, self._labels), pd.Series(variance, self._labels), self, anchor, pull)

    def _shrink(self, size: np.ndarray, anchor: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, ...]:
        """The posterior mean of μ, that mean less `anchor`, and the variance, for data averaging anchor + shift."""
        if self.proper:
            total = self.sigma2 + size * self.tau2
            on_prior, on_data, variance = self.sigma2 / total, size * self.tau2 / total, self.sigma2 * self.tau2 / total
        else:
            on_prior, on_data, variance = np.zeros(len(size)), np.ones(len(size)), self.sigma2 / size
        mean = on_prior * self.mean + on_data * (anchor + shift)
        return mean, on_prior * (self.mean - anchor) + on_data * shift, variance


@dataclass(frozen=True, eq=False)
class NormalPosterior(Posterior):
    """Each group's μ ~ Normal(mean, variance). Statistics see them as theta["mean"], in this order."""

    mean: pd.Series
    variance: pd.Series
    model: NormalKnownVariance = field(repr=False)
    _anchor: np.ndarray = field(repr=False)
    _pull: np.ndarray = field(repr=False)  # mean − anchor, free of the data's offset

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        sd = np.sqrt(self.variance)
        reach = -special.ndtri(tail_of_level(level)) * sd
        return pd.DataFrame({"mean": self.mean, "sd": sd, "lower": self.mean - reach, "upper": self.mean + reach})

    def replicate(self, rows: np.ndarray, draws: int, rng: np.random.Generator) -> Replicates:
        means = rng.normal(self.mean, np.sqrt(self.variance), (draws, len(self.mean)))
        mean = means[:, at_rows(self.model._codes, rows)]
        return Replicates({"mean": means}, rng.normal(mean, math.sqrt(self.model.sigma2)), mean, self.model.sigma2)

    def log_tails(self, statistic: str, y: np.ndarray, rows: np.ndarray) -> LogTails | None:
        group, sigma2 = at_rows(self.model._codes, rows), self.model.sigma2
        size, anchor, shift, within = _centre(y[rows], group, len(self.mean))
        error = (anchor - self._anchor) + shift - self._pull
        if statistic == "sum":
            return normal_tails(size @ error / math.sqrt(len(rows) * sigma2 + size**2 @ self.variance.to_numpy()))
        if statistic == "chi_square":
            variance, which = np.unique(size * self.variance.to_numpy() / sigma2, return_inverse=True)
            shift2 = np.bincount(which, size * error**2 / sigma2)
            return chi_square_discrepancy_tails(
                len(rows), variance, np.bincount(which), shift2, (within**2).sum() / sigma2
            )
        return None


def _centre(values: np.ndarray, group: np.ndarray, groups: int) -> tuple[np.ndarray, ...]:
    """Each group's size and its mean as anchor + shift, which an offset cannot blur; and the deviations from it."""
    size = np.bincount(group, minlength=groups)
    anchor = np.bincount(group, values, groups) / np.maximum(size, 1)
    deviation = values - anchor[group]
    shift = np.bincount(group, deviation, groups) / np.maximum(size, 1)
    return size, anchor, shift, deviation - shift[group]
