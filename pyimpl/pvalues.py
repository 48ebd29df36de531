"""Posterior predictive p-values, and the train/test p-value that does not use the data twice."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyimpl.errors import InputError
from pyimpl.inputs import as_positions, check_choice, check_whole
from pyimpl.model import Model, Posterior, Replicates, check_observations

Statistic = Callable[[np.ndarray, Mapping[str, Any]], float]

# Each takes a row of data per draw.
_NAMED: dict[str, Callable[[np.ndarray, Replicates], np.ndarray]] = {
    "sum": lambda y, _: y.sum(axis=1),
    "chi_square": lambda y, given: ((y - given.mean) ** 2 / np.maximum(given.variance, 1e-300)).sum(axis=1),
    "variance": lambda y, _: (y - y[:, :1]).var(axis=1),
    "min": lambda y, _: y.min(axis=1),
    "max": lambda y, _: y.max(axis=1),
}
_MAX_SIMULATED = 1_000_000_000
_BLOCK_VALUES = 2**18
# Counts in another order can give the same statistic but for rounding, and a tie belongs to both tails.
_TIE = 1e-13


@dataclass(frozen=True)
class PValue:
    """`se` is the Monte Carlo standard error, and `draws` their number; both are 0 for an exact p-value."""

    p: float
    log_p: float
    se: float
    draws: int
    statistic: str
    tail: str

    @property
    def exact(self) -> bool:
        return self.draws == 0

    def summary(self) -> pd.DataFrame:
        row = {"tail": self.tail, "p": self.p, "se": self.se, "exact": self.exact}
        return pd.DataFrame(row, index=[self.statistic])


def predictive_pvalue(
    model: Model,
    y: Any,
    statistic: str | Statistic,
    tail: Literal["upper", "lower", "two-sided"] = "upper",
    *,
    train: Any = None,
    draws: int = 10_000,
    rng: np.random.Generator | int | None = None,
) -> PValue:
    """P(T(Y, θ) ≥ T(y, θ) | y) for the upper tail, with ≤ for the lower, and twice the smaller for both.

    `statistic` is "sum", "chi_square", "variance", "min", "max" or a function T(y, theta) of one data set and one
    draw. With `train` (positions or a boolean mask), θ is learnt from those rows and T is taken of the others.
    The p-value is exact where the model has a way, and otherwise simulated from `draws` replicates.
    """
    check_question(statistic, tail)
    draws = check_whole(draws, "draws", at_least=1)
    observations = check_observations([model], y)
    values = observations.to_numpy()
    training = test = np.arange(len(values))
    if train is not None:
        training = as_positions(train, observations.index, "train")
        test = np.delete(test, training)
    posterior = model.update(values, training)
    exact = posterior.log_tails(statistic, values, test) if isinstance(statistic, str) else None
    if exact is not None:
        log_p = min(0.0, math.log(_sides(tail)) + float(_choose(tail, *exact)))
        return PValue(math.exp(log_p), log_p, 0.0, 0, _name(statistic), tail)
    counts = _count_tails(posterior, statistic, values, test, draws, np.random.default_rng(rng))
    return counted_pvalue(counts, draws, statistic, tail)


def check_question(statistic: str | Statistic, tail: str) -> None:
    check_choice(tail, "tail", ("upper", "lower", "two-sided"))
    if not callable(statistic):
        check_choice(statistic, "statistic", tuple(_NAMED))


def in_tails(statistic: str | Statistic, y: np.ndarray, given: Replicates) -> np.ndarray:
    """Whether each replicate's statistic is at most that of y (first row), and at least that of y (second row)."""
    replicates = np.asarray(given.y, dtype=float)
    replicated = _evaluate(statistic, replicates, given)
    observed = _evaluate(statistic, np.broadcast_to(y, replicates.shape), given)
    if given.y.dtype.kind in "iub" or (replicates == np.rint(replicates)).all():
        replicated = np.where(np.isclose(replicated, observed, rtol=_TIE, atol=0), observed, replicated)
    return np.array([replicated <= observed, replicated >= observed])


def counted_pvalue(
    counts: np.ndarray, draws: int, statistic: str | Statistic, tail: str, efficiency: float = 1
) -> PValue:
    """From the counts in the lower and the upper tail. `efficiency` is the share of the draws that is effective."""
    count, sides = int(_choose(tail, *counts)), _sides(tail)
    smoothed = (count + 1) / (draws + 2)  # so that a count of 0 does not claim to be free of error
    p = min(1.0, sides * count / draws)
    se = sides * math.sqrt(smoothed * (1 - smoothed) / (efficiency * draws))
    return PValue(p, math.log(p) if p else -math.inf, se, draws, _name(statistic), tail)


def _name(statistic: str | Statistic) -> str:
    return statistic if isinstance(statistic, str) else getattr(statistic, "__name__", "T")


def _sides(tail: str) -> int:
    return 2 if tail == "two-sided" else 1


def _choose(tail: str, lower: float, upper: float) -> float:
    return {"lower": lower, "upper": upper}.get(tail, min(lower, upper))


def _count_tails(
    posterior: Posterior,
    statistic: str | Statistic,
    y: np.ndarray,
    rows: np.ndarray,
    draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    if draws * len(rows) > _MAX_SIMULATED:
        raise InputError(
            f"{draws} replicates of {len(rows)} rows are too many. Pass draws={_MAX_SIMULATED // len(rows)}."
        )
    data, step = y[rows], max(1, _BLOCK_VALUES // len(y))
    counts = np.zeros(2, dtype=int)
    for start in range(0, draws, step):
        given = posterior.replicate(rows, min(step, draws - start), rng)
        counts += in_tails(statistic, data, given).sum(axis=1)
    return counts


def _evaluate(statistic: str | Statistic, y: np.ndarray, given: Replicates) -> np.ndarray:
    if isinstance(statistic, str):
        values = _NAMED[statistic](y, given)
    else:
        thetas = ({name: value[i] for name, value in given.theta.items()} for i in range(len(y)))
        values = np.array([statistic(row, theta) for row, theta in zip(y, thetas, strict=True)], dtype=float)
    if values.shape != (len(y),) or np.isnan(values).any():
        raise InputError("The statistic must give one number, never NaN, for the data and for every replicate.")
    return values
