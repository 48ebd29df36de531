"""Ordinary, fractional, partial and intrinsic Bayes factors, always of the first model over the second."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.errors import ImproperPriorError, InputError
from pyimpl.inputs import as_positions, check_choice, check_number, check_whole
from pyimpl.model import Model, check_observations

_MAX_TRAINING_ROWS = 20_000_000  # training samples × their size
_BLOCK_ROWS = 2**17


@dataclass(frozen=True)
class BayesFactor:
    """Evidence for the first model over the second. `bf` overflows to inf or 0 long before `log_bf` does."""

    log_bf: float
    method: str

    @property
    def bf(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_bf))

    def probability(self, prior_odds: float = 1) -> float:
        """The posterior probability of the first model, given its prior odds against the second."""
        return float(special.expit(self.log_bf + math.log(check_number(prior_odds, "prior_odds", above=0))))

    def summary(self) -> pd.DataFrame:
        details = {name: value for name, value in vars(self).items() if name not in ("log_bf", "method")}
        row = {"log_bf": self.log_bf, "bf": self.bf, "probability": self.probability(), **details}
        return pd.DataFrame(row, index=[self.method])


@dataclass(frozen=True)
class FractionalBayesFactor(BayesFactor):
    b: float


@dataclass(frozen=True)
class SampledBayesFactor(BayesFactor):
    log_bf_se: float


@dataclass(frozen=True)
class IntrinsicBayesFactor(BayesFactor):
    """An average over `samples` training samples of `size` rows, after dropping those that leave a prior improper."""

    size: int
    samples: int
    dropped: int
    log_bf_se: float  # 0 unless the samples were drawn at random


def log_evidence(model: Model, y: Any) -> float:
    """log p(y | model), with every constant."""
    return math.fsum(evidence_terms(model, check_observations([model], y).to_numpy(), "The model"))


def evidence_terms(model: Model, y: np.ndarray, label: str) -> np.ndarray:
    """Terms that add up to the log evidence."""
    if not model.proper:
        raise ImproperPriorError(
            f"{label}, {model!r}, has an improper prior, so its evidence and any ordinary Bayes factor hold an "
            "arbitrary constant. Use fractional_bayes_factor or intrinsic_bayes_factor, or a proper prior."
        )
    terms = model.marginal_terms(y, np.arange(len(y))[None], 1)[:, 0]
    if np.isinf(terms).any():
        raise InputError(f"{label}, {model!r}, has infinite evidence. If its prior is improper, set proper = False.")
    return terms


def bayes_factor(first: Model, second: Model, y: Any) -> BayesFactor:
    """p(y | first) / p(y | second). Both priors must be proper."""
    values = check_observations([first, second], y).to_numpy()
    terms = evidence_terms(first, values, "The first model"), -evidence_terms(second, values, "The second model")
    return BayesFactor(math.fsum(np.concatenate(terms)), "ordinary")


def fractional_bayes_factor(first: Model, second: Model, y: Any, b: float | None = None) -> FractionalBayesFactor:
    """O'Hagan's Bayes factor, which spends the likelihood to the power b on making the priors proper.

    b is 1/n by default, or m/n if a model needs m > 1 rows for a proper posterior.
    """
    values = check_observations([first, second], y).to_numpy()
    if b is None:
        b = _training_size(first, second, len(values), "Pass a fraction b below 1.") / len(values)
    b = check_number(b, "b", above=0, below=1)
    everything = np.arange(len(values))[None]
    whole = _whole_log_ratio(first, second, values)
    (spent,) = _log_ratios(first, second, values, everything, b)
    if np.isnan(spent):
        raise ImproperPriorError(f"The fraction b = {b:g} of the likelihood leaves a prior improper. Raise b.")
    return FractionalBayesFactor(whole - float(spent), "fractional", b)


def partial_bayes_factor(first: Model, second: Model, y: Any, train: Any) -> BayesFactor:
    """The Bayes factor of the other rows, with priors updated by the rows `train` (positions or a boolean mask)."""
    observations = check_observations([first, second], y)
    values, rows = observations.to_numpy(), as_positions(train, observations.index, "train")
    whole = _whole_log_ratio(first, second, values)
    (spent,) = _log_ratios(first, second, values, rows[None], 1)
    if np.isnan(spent):
        raise ImproperPriorError(f"The {len(rows)} training rows leave a prior improper. Train on more, or on others.")
    return BayesFactor(whole - float(spent), "partial")


def intrinsic_bayes_factor(
    first: Model,
    second: Model,
    y: Any,
    average: Literal["arithmetic", "geometric", "median"] = "arithmetic",
    *,
    size: int | None = None,
    samples: int | None = None,
    rng: np.random.Generator | int | None = None,
) -> IntrinsicBayesFactor:
    """Berger and Pericchi's average of the partial Bayes factors over all training samples of `size` rows.

    `size` is by default the least that both models need. `samples` draws that many at random instead of taking all.
    The arithmetic average does not turn into its reciprocal when the models swap: put the larger model first.
    """
    check_choice(average, "average", ("arithmetic", "geometric", "median"))
    values = check_observations([first, second], y).to_numpy()
    n = len(values)
    size = _training_size(first, second, n, "Give more rows.") if size is None else size
    size = check_whole(size, "size", at_least=1, at_most=n - 1)
    rows = _all_subsets(n, size) if samples is None else _random_subsets(n, size, samples, np.random.default_rng(rng))
    whole = _whole_log_ratio(first, second, values)
    blocks = np.array_split(rows, min(len(rows), 1 + rows.size // _BLOCK_ROWS))
    corrections = -np.concatenate([_log_ratios(first, second, values, block, 1) for block in blocks])
    corrections = corrections[~np.isnan(corrections)]
    count = len(corrections)
    if count < (1 if samples is None else 2):
        raise ImproperPriorError(
            f"Only {count} of {len(rows)} training samples of {size} rows make both priors proper. "
            "Raise size, or use fractional_bayes_factor."
        )
    centre, spread = _average(corrections, average)
    se = 0.0 if samples is None else spread / math.sqrt(count - 1)
    return IntrinsicBayesFactor(whole + centre, f"{average} intrinsic", size, count, len(rows) - count, se)


def _average(logs: np.ndarray, average: str) -> tuple[float, float]:
    """The log of the average, and √count times its standard error."""
    if average == "geometric":
        return float(logs.mean()), float(logs.std())
    if average == "arithmetic":
        ratios = np.exp(logs - logs.max())
        return float(logs.max() + np.log(ratios.mean())), float(ratios.std() / ratios.mean())
    reach = min(0.5, len(logs) ** -0.5)  # two standard errors of the median's rank
    low, high = np.quantile(logs, [0.5 - reach, 0.5 + reach])
    return float(np.median(logs)), float((high - low) / (4 * reach))


def _log_ratios(first: Model, second: Model, y: np.ndarray, rows: np.ndarray, power: float) -> np.ndarray:
    """The log ratio of marginals for each set of rows; NaN where one diverges."""
    terms = np.vstack([first.marginal_terms(y, rows, power), -second.marginal_terms(y, rows, power)])
    total, lost = np.zeros((2, len(rows)))
    with np.errstate(invalid="ignore"):
        for term in terms:  # compensated, so that small terms survive beside large ones that cancel
            moved = total + term
            lost += np.where(np.abs(total) >= np.abs(term), (total - moved) + term, (term - moved) + total)
            total = moved
        return np.where(np.isfinite(terms).all(axis=0), total + lost, np.nan)


def _whole_log_ratio(first: Model, second: Model, y: np.ndarray) -> float:
    (ratio,) = _log_ratios(first, second, y, np.arange(len(y))[None], 1)
    if np.isnan(ratio):
        raise ImproperPriorError("Even all the data leave a prior improper. Use a proper prior.")
    return float(ratio)


def _training_size(first: Model, second: Model, n: int, remedy: str) -> int:
    size = max(first.training_size, second.training_size)
    if size >= n:
        raise InputError(f"Training takes {size} of the {n} rows, which leaves none to compare the models on. {remedy}")
    return size


def _all_subsets(n: int, size: int) -> np.ndarray:
    if special.comb(n, size) * size > _MAX_TRAINING_ROWS:
        raise InputError(
            f"There are too many training samples of {size} rows from {n} to take all. "
            "Pass samples=10_000 to average over random ones, with a standard error."
        )
    return np.fromiter(itertools.chain.from_iterable(itertools.combinations(range(n), size)), int).reshape(-1, size)


def _random_subsets(n: int, size: int, samples: int, rng: np.random.Generator) -> np.ndarray:
    samples = check_whole(samples, "samples", at_least=2, at_most=_MAX_TRAINING_ROWS // size)
    return np.array([rng.choice(n, size, replace=False) for _ in range(samples)])
