"""What select_variables returns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyimpl.inputs import as_new_rows, check_whole
from pyimpl.selection import plots
from pyimpl.selection.diagnostics import SamplerDiagnostics
from pyimpl.selection.fits import PADDING, flags_of
from pyimpl.selection.prediction import Mixture, SelectionPrediction, predict
from pyimpl.selection.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class KeptModels:
    """The best models found, in order, and the mixtures that predict from all models and from the first."""

    members: np.ndarray
    probability: np.ndarray
    log_bf: np.ndarray
    averaged: Mixture
    best: Mixture


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The posterior over subsets of the variables. Coefficients are averaged over models, and are 0 where excluded.

    `log_bf` compares all the models together, weighted by their prior, with the model that has no variable.
    Only enumeration gives it, and only MCMC has `diagnostics`.
    """

    method: Literal["exact", "mcmc"]
    inclusion: pd.Series
    coefficients: pd.Series
    coefficient_sd: pd.Series
    intercept: float
    intercept_sd: float
    size: pd.Series
    log_bf: float | None
    diagnostics: SamplerDiagnostics | None
    _problem: Problem = field(repr=False)
    _kept: KeptModels = field(repr=False)

    @property
    def model_count(self) -> int:
        """The number of models that the prior allows."""
        return self._problem.count_models(len(self._problem.free))

    @property
    def prior_size(self) -> pd.Series:
        return pd.Series(self._problem.prior_size, self.size.index, name="prior_size")

    @property
    def best_model(self) -> list[Hashable]:
        """The variables of the most probable model; under MCMC, of the most probable one found."""
        return self._variables(self._kept.members[0])

    @property
    def median_model(self) -> list[Hashable]:
        """The variables whose inclusion probability is above one half."""
        return self.inclusion.index[self.inclusion > 0.5].tolist()

    def summary(self) -> pd.DataFrame:
        names = self.inclusion.index
        table = pd.concat([self.inclusion, self.coefficients, self.coefficient_sd], axis="columns")
        table = table.set_axis(["inclusion", "mean", "sd"], axis="columns")
        table["best"], table["median"] = names.isin(self.best_model), names.isin(self.median_model)
        if checks := self.diagnostics:
            table = table.assign(inclusion_se=checks.inclusion_se, mean_se=checks.coefficients_se, r_hat=checks.r_hat)
        return table

    def top_models(self, count: int = 10) -> pd.DataFrame:
        """The best models, up to the number kept, with their log Bayes factors against the model with no variable."""
        first = slice(check_whole(count, "count", at_least=1))
        variables = [tuple(self._variables(members)) for members in self._kept.members[first]]
        columns = {
            "variables": variables,
            "size": [len(model) for model in variables],
            "probability": self._kept.probability[first],
            "log_bf": self._kept.log_bf[first],
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(variables) + 1, name="rank"))

    def predict(self, X: Any, level: float = 0.95) -> SelectionPrediction:
        """The predictive distribution of a new y at each row of X."""
        rows, mixture = as_new_rows(X, self.inclusion.index), self._kept.averaged
        return SelectionPrediction(
            averaged=predict(self._problem, mixture, rows, level),
            best=predict(self._problem, self._kept.best, rows, level),
            approximated=float(1 - mixture.weights.sum()) if mixture.whole else 0.0,
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The inclusion probabilities, coloured by the sign of the coefficient."""
        return plots.inclusion(self.summary(), ax)

    def plot_size(self, ax: Axes | None = None) -> Axes:
        return plots.sizes(self.prior_size, self.size, ax)

    def plot_models(self, ax: Axes | None = None, count: int = 20) -> Axes:
        """Which variables each of the best models includes."""
        top = self.top_models(count)
        flags = flags_of(self._kept.members[: len(top)], len(self.inclusion))
        return plots.models(
            pd.DataFrame(flags, top.index, self.inclusion.index), top["probability"], self.inclusion, ax
        )

    def __repr__(self) -> str:
        how = f"exact enumeration of {self.model_count:,} models"
        if self.diagnostics:
            how = f"MCMC, {self.diagnostics.chains} chains of {self.diagnostics.sweeps:,} sweeps"
        return f"Variable selection by {how}\n{self.summary()!r}"

    def _variables(self, members: np.ndarray) -> list[Hashable]:
        return self.inclusion.index[np.sort(members[members != PADDING])].tolist()
