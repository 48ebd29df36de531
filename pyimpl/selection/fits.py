"""Fits a batch of listed models at once, and pools weighted models into posterior moments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from pyimpl.selection.problem import Problem
from pyimpl.selection.reduction import collinear_error

# A list of models is a matrix with a row of column numbers for each, filled out on the right with PADDING.
PADDING = -1
_BATCH_NUMBERS = 2**21
_COLLINEAR = 1e-12


@dataclass(frozen=True)
class Tails:
    """For each listed model, the average over all the ways of extending it with the variables of a tail."""

    rows: np.ndarray  # the mean of the tail's β above a square root of its covariance, before shrinkage
    noise: np.ndarray
    inclusion: np.ndarray
    sizes: np.ndarray  # the weight of each number of tail variables


@dataclass(frozen=True)
class Fits:
    """The R factor of [members, tail, y] with the ridge penalties, for each model. `tail` is common to all of them."""

    problem: Problem
    members: np.ndarray
    tail: np.ndarray
    triangles: np.ndarray
    log_volume: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return (self.members != PADDING).sum(axis=1)

    @property
    def residual(self) -> np.ndarray:
        return self.problem.floor + self.triangles[:, -1, -1] ** 2

    @property
    def log_evidence(self) -> np.ndarray:
        """Up to the constant that Problem.empty_log_evidence has too."""
        problem = self.problem
        return (
            self.log_volume
            - problem.size_cost * self.sizes
            - problem.df / 2 * np.log(self.residual / problem.reference)
        )

    @property
    def noise(self) -> np.ndarray:
        """The posterior mean of σ², before shrinkage."""
        return self.residual / (self.problem.df - 2)

    def posterior(self, tails: Tails | None = None) -> np.ndarray:
        """For each model, the posterior mean of β for [members, tail] above a square root of its covariance."""
        count, width = self.members.shape
        tail_rows, noise = (np.zeros((count, 1, 0)), self.noise) if tails is None else (tails.rows, tails.noise)
        explained = -self.triangles[:, :width, width:-1] @ tail_rows.mT
        explained[:, :, 0] += self.triangles[:, :width, -1]
        errors = np.eye(width) * ((self.members != PADDING) * np.sqrt(noise)[:, None])[:, None, :]
        head_rows = np.linalg.solve(self.triangles[:, :width, :width], np.concatenate([explained, errors], axis=2)).mT
        rows = np.concatenate([head_rows, np.pad(tail_rows, ((0, 0), (0, width), (0, 0)))], axis=2)
        return self.problem.shrinkage * rows

    def pool(self, weights: np.ndarray, log_unit: float = 0.0, tails: Tails | None = None) -> Moments:
        """Averages over the models, whose weights are `weights` × exp(`log_unit`)."""
        problem, p, count = self.problem, self.problem.p, len(weights)
        share = weights / weights.sum()
        columns = np.hstack([self.members, np.tile([*self.tail, p], (count, 1))]) % (p + 1)
        rows = self.posterior(tails)
        means_of_x = (problem.data.origin + problem.data.centre) / problem.data.scale
        rows = np.concatenate([rows, rows @ means_of_x[columns[:, :-1], None]], axis=2)

        means = np.zeros((count, p + 1))
        np.put_along_axis(means, columns[:, :-1], rows[:, 0, :-1], axis=1)
        means[:, p] = rows[:, 0, -1]
        mean = share @ means
        between = np.sqrt(share)[:, None] * (means - mean)
        roots = np.sqrt(share)[:, None, None] * rows[:, 1:]
        cells = columns[:, :, None] * (p + 1) + columns[:, None, :]
        within = np.bincount(cells.ravel(), (roots.mT @ roots).ravel(), (p + 1) ** 2).reshape(p + 1, p + 1)

        inclusion = share @ flags_of(self.members, p)
        sizes = np.bincount(self.sizes, weights, p + 1)
        if tails is not None:
            inclusion[self.tail] = share @ tails.inclusion
            sizes = np.bincount(np.add.outer(self.sizes, range(len(self.tail) + 1)).ravel(), tails.sizes.ravel(), p + 1)
        noise_variance = problem.shrinkage * (share @ (self.noise if tails is None else tails.noise))
        with np.errstate(divide="ignore"):
            log_weight, log_sizes = log_unit + np.log(weights.sum()), log_unit + np.log(sizes)
        return Moments(log_weight, log_sizes, inclusion, mean, between.T @ between + within, noise_variance)


def fit(
    problem: Problem, members: np.ndarray, delta2: np.ndarray | None = None, tail: np.ndarray | None = None
) -> Fits:
    """`delta2` has a value for each model, and is by default the problem's."""
    tail = np.empty(0, dtype=int) if tail is None else tail
    members = members[:, (members != PADDING).any(axis=0)]
    count, width = members.shape
    columns = np.hstack([members, np.tile([*tail, problem.p], (count, 1))])
    real, diagonal = columns != PADDING, np.arange(columns.shape[1])
    penalties = np.zeros(columns.shape)
    if problem.delta2 is not None:
        penalties[:, :-1] = problem.root_penalties(
            problem.delta2 if delta2 is None else delta2[:, None], columns[:, :-1]
        )
    # Padding becomes a unit vector that meets no data.
    penalties[~real] = 1
    stacked = np.zeros((count, len(diagonal), len(diagonal) + len(problem.data.root)))
    stacked[:, diagonal, diagonal] = penalties
    stacked[:, :, len(diagonal) :] = problem.data.root.T[columns]
    stacked[~real, len(diagonal) :] = 0
    _lift_heavy_rows(stacked, penalties)
    triangles = np.asarray(np.linalg.qr(stacked.mT, mode="r"))

    pivots = np.abs(triangles[:, diagonal[:width], diagonal[:width]])
    if problem.delta2 is not None:
        return Fits(problem, members, tail, triangles, -np.log(pivots / penalties[:, :width]).sum(axis=1))
    if not problem.has_full_rank and (pivots < _COLLINEAR).any():
        model, j = np.argwhere(pivots < _COLLINEAR)[0]
        raise collinear_error(problem.names[members[model, j]], problem.names[members[model, :j]])
    return Fits(problem, members, tail, triangles, np.zeros(count))


def _lift_heavy_rows(stacked: np.ndarray, penalties: np.ndarray) -> None:
    """Householder's method loses a light pivot to the rounding of heavier rows below it, though not a pivot of 0.

    So a column's penalty row stays its pivot only if it outweighs the column. If not, the next row of data is.
    """
    is_light = (penalties > 0) & (penalties < 1)
    data_rows = penalties.shape[1] - 1 + np.cumsum(is_light, axis=1)
    model, top = np.nonzero(is_light & (data_rows < stacked.shape[2]))
    below = data_rows[model, top]
    stacked[model, :, top], stacked[model, :, below] = stacked[model, :, below], stacked[model, :, top]


def batch_size(problem: Problem, width: int) -> int:
    """How many models of this width to fit at once."""
    return max(1, _BATCH_NUMBERS // ((width + 2) * (width + 2 + len(problem.data.root)) + problem.p))


def fit_batches(problem: Problem, members: np.ndarray, delta2: np.ndarray | None) -> Iterator[Fits]:
    step = batch_size(problem, members.shape[1])
    for start in range(0, len(members), step):
        yield fit(problem, members[start : start + step], None if delta2 is None else delta2[start : start + step])


def members_of(flags: np.ndarray) -> np.ndarray:
    """The list of models, from a matrix that says which variables each includes."""
    sizes = flags.sum(axis=1)
    members = np.full((len(flags), sizes.max()), PADDING, dtype=np.int16)
    members[np.arange(members.shape[1]) < sizes[:, None]] = np.nonzero(flags)[1]
    return members


def flags_of(members: np.ndarray, p: int) -> np.ndarray:
    flags = np.zeros((len(members), p + 1), dtype=bool)
    np.put_along_axis(flags, members, True, axis=1)
    return flags[:, :p]


@dataclass(frozen=True)
class Moments:
    """The posterior given a set of models, in the problem's scaled units.

    `mean` and `covariance` are of β followed by x̄ᵀβ, whose variance would cancel if it were derived from the rest.
    """

    log_weight: float
    log_sizes: np.ndarray
    inclusion: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    noise_variance: float

    def __add__(self, other: Moments) -> Moments:
        gap = self.log_weight - other.log_weight
        mine, theirs = special.expit(gap), special.expit(-gap)
        apart = np.sqrt(mine * theirs) * (self.mean - other.mean)
        return Moments(
            np.logaddexp(self.log_weight, other.log_weight),
            np.logaddexp(self.log_sizes, other.log_sizes),
            mine * self.inclusion + theirs * other.inclusion,
            mine * self.mean + theirs * other.mean,
            mine * self.covariance + theirs * other.covariance + np.outer(apart, apart),
            mine * self.noise_variance + theirs * other.noise_variance,
        )
