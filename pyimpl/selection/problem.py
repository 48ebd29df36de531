"""A checked selection problem, in units that make both priors one formula.

With every column and y scaled to length 1, a model with k variables has the log Bayes factor, against the empty model,

    −k·size_cost − ½ Σ_j log(d_j / λ_j) − df/2 · log((floor + RSS) / (floor + TSS)),

where RSS is its least-squares residual with the ridge penalties λ_j = 1/δ², and d_j are the pivots of XᵀX + diag(λ).
The g-prior has no penalties and no such sum; the ridge prior has no size cost.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.errors import InputError
from pyimpl.inputs import as_regression, check_whole, listed
from pyimpl.polynomial import InverseGamma
from pyimpl.selection.priors import CoefficientPrior, GPrior, ModelPrior
from pyimpl.selection.reduction import Reduced, reduce_columns, refuse_collinear

MAX_VARIABLES = 2000
_WIDEST_RATIO = 1e50


@dataclass(frozen=True)
class Problem:
    names: pd.Index
    rows: int
    intercept: bool
    data: Reduced  # the predictors, then y
    forced: np.ndarray
    free: np.ndarray
    max_size: int
    log_prior: np.ndarray  # of one model, by its size; −inf for a size that is ruled out
    df: float
    floor: float
    shrinkage: float  # g / (1 + g), or 1
    size_cost: float
    delta2: float | None  # None under the g-prior; a starting value if δ² is random
    hyperprior: InverseGamma | None

    @property
    def p(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> np.ndarray:
        return np.arange(len(self.forced), self.max_size + 1)

    @property
    def prior_size(self) -> np.ndarray:
        return np.exp(self.log_prior[self.sizes] + _log_subsets(len(self.free), self.sizes - len(self.forced)))

    @property
    def units(self) -> np.ndarray:
        """What turns a scaled coefficient into one for the data as given."""
        return self.data.scale[-1] / self.data.scale[:-1]

    @property
    def has_full_rank(self) -> bool:
        """Whether the model with every variable can be fitted."""
        return self.delta2 is not None or self.p <= self.rows - self.intercept

    @property
    def reference(self) -> float:
        """The unit of floor + RSS. Near the good models' own, so that df × its log keeps its digits."""
        root = self.data.root
        least = root[-1, -1] ** 2 if len(root) > self.p else 1.0
        return max(self.floor + least, 1e-30)

    @property
    def empty_log_evidence(self) -> float:
        total = self.data.root[:, -1] @ self.data.root[:, -1]
        return -self.df / 2 * math.log((self.floor + total) / self.reference)

    def root_penalties(self, delta2: float | np.ndarray, columns: np.ndarray) -> np.ndarray:
        return 1 / (np.sqrt(delta2) * self.data.scale[columns])

    def count_models(self, variables: int) -> int:
        """The number of subsets of so many free variables that are within the largest size."""
        room = self.max_size - len(self.forced)
        return 2**variables if room >= variables else sum(math.comb(variables, k) for k in range(room + 1))


def pose(
    X: Any,
    y: Any,
    prior: CoefficientPrior,
    model_prior: ModelPrior,
    intercept: bool,
    forced: Iterable[Hashable],
    max_size: int | None,
) -> Problem:
    if not isinstance(prior, CoefficientPrior):
        raise InputError(f"prior must be a GPrior or a RidgePrior, not {prior!r}.")
    if not isinstance(model_prior, ModelPrior):
        raise InputError(
            f"model_prior must be a UniformInclusion, BernoulliInclusion or BetaBinomialInclusion, not {model_prior!r}."
        )
    if not isinstance(intercept, bool | np.bool_):
        raise InputError(f"intercept must be True or False, not {intercept!r}.")
    predictors, response = as_regression(X, y)
    names, (rows, p) = predictors.columns, predictors.shape
    if not 1 <= p <= MAX_VARIABLES:
        raise InputError(f"X must have from 1 to {MAX_VARIABLES} columns, not {p}.")
    is_forced = _forced_flags(forced, names)
    size_limit = p if max_size is None else min(p, check_whole(max_size, "max_size"))
    if size_limit < is_forced.sum():
        raise InputError(f"max_size is {size_limit}, but it counts the {is_forced.sum()} forced variables too.")

    observations = rows - bool(intercept)
    df = observations + (0 if isinstance(prior, GPrior) else prior.nu0)
    if df <= 2:
        raise InputError(f"{rows} rows are too few: the coefficients would have no posterior standard deviation.")
    values = np.empty((rows, p + 1), order="F")
    values[:, :p], values[:, p] = predictors, response
    _refuse_uninformative(values, names, response.name, prior, intercept)
    data = reduce_columns(values, intercept)

    delta2 = hyperprior = None
    if isinstance(prior, GPrior):
        g = rows if prior.g is None else prior.g
        floor, shrinkage, size_cost = 1 / g, g / (1 + g), math.log1p(g) / 2
        if p <= observations:
            refuse_collinear(data, names, rows)
        elif size_limit > observations:
            raise InputError(
                f"{rows} rows can carry only {observations} variables under the g-prior, and column "
                f"{names[observations]!r} is number {observations + 1} of {p}. Set max_size, or use RidgePrior."
            )
    else:
        if isinstance(prior.delta2, InverseGamma):
            hyperprior = prior.delta2
            delta2 = hyperprior.scale / (hyperprior.shape + 1)
        else:
            delta2 = float(prior.delta2)
        _refuse_extreme_units(data.scale, names, response.name, delta2, prior.gamma0)
        floor, shrinkage, size_cost = (math.sqrt(prior.gamma0) / data.scale[p]) ** 2, 1.0, 0.0

    return Problem(
        names=names,
        rows=rows,
        intercept=bool(intercept),
        data=data,
        forced=np.flatnonzero(is_forced),
        free=np.flatnonzero(~is_forced),
        max_size=size_limit,
        log_prior=_log_prior_by_size(model_prior, p, int(is_forced.sum()), size_limit),
        df=float(df),
        floor=floor,
        shrinkage=shrinkage,
        size_cost=size_cost,
        delta2=delta2,
        hyperprior=hyperprior,
    )


def _forced_flags(forced: Iterable[Hashable], names: pd.Index) -> np.ndarray:
    wanted: list[Any] = [forced] if isinstance(forced, str) or not isinstance(forced, Iterable) else list(forced)
    if unknown := [name for name in wanted if isinstance(name, bool | np.bool_) or name not in names]:
        raise InputError(f"forced names {listed(unknown)}, but the columns of X are {listed(names)}.")
    return np.asarray(names.isin(wanted))


def _refuse_uninformative(
    values: np.ndarray, names: pd.Index, response: Hashable, prior: CoefficientPrior, intercept: bool
) -> None:
    empty = (values == (values[0] if intercept else 0)).all(axis=0)
    fault = "constant, which the intercept already covers" if intercept else "all zeros"
    if empty[:-1].any():
        raise InputError(f"Column {listed(names[empty[:-1]])} is {fault}. Drop it.")
    if empty[-1] and (isinstance(prior, GPrior) or prior.gamma0 == 0):
        raise InputError(f"The response {response!r} is {fault}, so there is nothing to explain.")
    copies = (values[:, :-1] == values[:, -1:]).all(axis=0)
    if copies.any():
        raise InputError(f"Column {listed(names[copies])} of X is the response itself. Drop it from X.")


def _refuse_extreme_units(scale: np.ndarray, names: pd.Index, response: Hashable, delta2: float, gamma0: float) -> None:
    extreme = np.abs(np.log(scale[:-1]) + math.log(delta2) / 2) > math.log(_WIDEST_RATIO)
    if extreme.any():
        raise InputError(f"Column {listed(names[extreme])} is on a scale too far from delta2 = {delta2:g}. Rescale it.")
    if math.sqrt(gamma0) / _WIDEST_RATIO > scale[-1]:
        raise InputError(f"The response {response!r} is on a scale too far from gamma0 = {gamma0:g}. Rescale it.")


def _log_prior_by_size(model_prior: ModelPrior, p: int, forced: int, max_size: int) -> np.ndarray:
    """The prior is over the free variables, and is renormalised over the sizes allowed."""
    free, chosen = p - forced, np.arange(max_size - forced + 1)
    relative = np.concatenate([[0.0], np.cumsum(model_prior.log_odds(free))])[chosen]
    log_prior = np.full(p + 1, -np.inf)
    log_prior[forced : max_size + 1] = relative - special.logsumexp(relative + _log_subsets(free, chosen))
    return log_prior


def _log_subsets(variables: int, size: np.ndarray) -> np.ndarray:
    return -np.log(variables + 1) - special.betaln(variables - size + 1, size + 1)
