"""The interface that every method is written over. A model of your own needs only `log_marginal`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyimpl.errors import InputError
from pyimpl.inputs import as_vector, common_index
from pyimpl.numerics.tails import LogTails

Terms = np.ndarray | tuple[np.ndarray, ...]

_MAX_REFITS = 10_000


@dataclass(frozen=True)
class Conditionals:
    """Each y_i under p(y_i | all other rows). `log_density` is not finite where that is no proper distribution."""

    log_density: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    residual: np.ndarray  # y − mean, which a model can often compute with less cancellation


@dataclass(frozen=True)
class Replicates:
    """Draws of θ by name, and for each a new data set with its mean and variance given θ. Axis 0 is the draw."""

    theta: Mapping[str, np.ndarray]
    y: np.ndarray
    mean: np.ndarray
    variance: np.ndarray | float


class Posterior(ABC):
    """What predictive checks need of p(θ | training rows)."""

    @abstractmethod
    def replicate(self, rows: np.ndarray, draws: int, rng: np.random.Generator) -> Replicates:
        """Draws θ, then the observations at positions `rows` given θ."""

    def log_tails(self, statistic: str, y: np.ndarray, rows: np.ndarray) -> LogTails | None:
        """The exact tails of a named statistic of y[rows], or None to have them simulated."""
        return None


class Model(ABC):
    """A likelihood and a prior for one column of observations that are independent given θ.

    Whatever else is known of the rows (trials, exposures, groups, predictors) belongs to the model.
    """

    @property
    def proper(self) -> bool:
        """Whether the prior integrates to 1."""
        return True

    @property
    def training_size(self) -> int:
        """The fewest rows that can make the posterior proper."""
        return 1

    def check(self, y: Any) -> pd.Series:
        """The observations as labelled floats. Raises InputError on any that the model cannot have produced."""
        return as_vector(y)

    @abstractmethod
    def log_marginal(self, y: np.ndarray, rows: np.ndarray, power: float) -> Terms:
        """log ∫ p(y[r] | θ)^power p(θ) dθ for each set of positions r, one set a row of the 2-D array `rows`.

        It is +inf where the integral diverges. It may be a tuple of terms that add up to it: a large term that two
        models share then cancels exactly in their Bayes factor.
        """

    def conditionals(self, y: np.ndarray) -> Conditionals:
        """Without a closed form, the densities are ratios of marginals and the moments are NaN."""
        n = len(y)
        if n > _MAX_REFITS:
            raise InputError(f"Above {_MAX_REFITS} rows, leave-one-out needs {type(self).__name__}.conditionals.")
        whole, others = self.left_out_terms(y)
        return Conditionals(whole.sum() - others.sum(axis=0), *np.full((3, n), np.nan))

    def left_out_terms(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`marginal_terms` of all the rows, and of all but each one in turn. The time grows with n²."""
        everything, kept = np.arange(len(y)), np.arange(len(y) - 1)
        left_out = np.array_split(everything[:, None], min(len(y), 1 + len(y) ** 2 // 10**6))
        others = np.hstack([self.marginal_terms(y, kept + (kept >= i), 1) for i in left_out])
        return self.marginal_terms(y, everything[None], 1), others

    def update(self, y: np.ndarray, rows: np.ndarray) -> Posterior:
        """The posterior given y[rows]. Raises ImproperPriorError if there is none."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update` method for posteriors and p-values.")

    def posterior(self, y: Any) -> Any:
        """The posterior given all of y."""
        values = self.check(y).to_numpy()
        return self.update(values, np.arange(len(values)))

    def marginal_terms(self, y: np.ndarray, rows: np.ndarray, power: float) -> np.ndarray:
        """`log_marginal`, checked, with a row per term and a column per set of positions."""
        result = self.log_marginal(y, rows, power)
        terms = np.array(np.broadcast_arrays(*(result if isinstance(result, tuple) else (result,))), dtype=float)
        if terms.shape[1:] != rows.shape[:1]:
            raise InputError(
                f"{type(self).__name__}.log_marginal must return one value per row of `rows`: "
                f"shape {rows.shape[:1]}, not {terms.shape[1:]}."
            )
        if np.isnan(terms).any() or (terms == -np.inf).any():
            raise InputError(
                f"{type(self).__name__}.log_marginal is NaN or -inf: the data are impossible under the model, "
                "or so large that they overflow. Check and rescale them."
            )
        return terms


def check_observations(models: Sequence[Model], y: Any) -> pd.Series:
    """The observations, once every model has accepted them."""
    for model in models:
        if not isinstance(model, Model):
            raise InputError(f"Expected a pyimpl.Model, not a {type(model).__name__}. Models come before the data.")
    checked = [model.check(y) for model in models]
    if all(each.index.is_(checked[0].index) for each in checked):
        return checked[0]
    labelled = [each for each in checked if not each.index.equals(pd.RangeIndex(len(each)))] or checked
    for other in labelled[1:]:
        common_index(labelled[0], other, "One model's table", "another's")
    return labelled[0]
