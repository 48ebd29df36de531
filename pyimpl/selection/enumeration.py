"""Exact enumeration. A model is a head, listed and fitted by QR, and a tail, walked by the kernel in tree.py."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations, islice

import numpy as np

from pyimpl.selection import tree
from pyimpl.selection.fits import PADDING, Fits, Moments, Tails, batch_size, fit
from pyimpl.selection.problem import Problem
from pyimpl.selection.running import Progress, run_in_order

_LONGEST_TAIL = 16
_COMPILED_LANES = 512
_UNCOMPILED_LANES = 2048
_SLOTS = 128
# The heaviest model so far gets the weight e^50, so that every probability above 1e-324 is a normal number.
_MARGIN = 50.0


@dataclass(frozen=True)
class Plan:
    """How to split the work. It follows from the problem's size alone, so the result does too."""

    seconds: float  # a rough guess, which serves to compare plans and to set limits
    tail: int
    compiled: bool


@dataclass(frozen=True)
class Ranking:
    """Models with their log weights, prior × evidence."""

    members: np.ndarray
    log_weights: np.ndarray


def plan_search(problem: Problem) -> Plan:
    plans = []
    free = len(problem.free)
    for tail in range(min(free, _LONGEST_TAIL) + 1 if problem.has_full_rank else 1):
        heads = min(problem.count_models(free - tail), 2**100)
        width = min(problem.p - tail, problem.max_size) + tail + 1
        fitting = heads * (2e-6 + 1e-9 * width**2 * (width + len(problem.data.root)) + 2e-11 * problem.p**2)
        steps = math.ceil(heads / _UNCOMPILED_LANES) * (2**tail * 1.5e-4 + tail**3 * 4e-6)
        plans.append(Plan(fitting + steps + heads * 2**tail * 5e-8, tail, compiled=False))
        # Importing Numba and loading the cached kernel is a cost too.
        plans.append(Plan(fitting + 0.25 + max(heads, _COMPILED_LANES) * 2**tail * 6e-9, tail, compiled=True))
    return min(plans, key=lambda plan: plan.seconds)


def enumerate_models(problem: Problem, plan: Plan, keep: int, threads: int) -> tuple[Moments, Ranking]:
    """The posterior over all models, and the `keep` most probable ones in order."""
    advance: Callable[..., tuple[int, int]] = tree.advance
    if plan.compiled:
        from pyimpl.selection.compiled import advance

    head, tail = np.split(problem.free, [len(problem.free) - plan.tail])
    width = min(problem.p, problem.max_size + plan.tail)
    lanes = min(_COMPILED_LANES if plan.compiled else _UNCOMPILED_LANES, batch_size(problem, width))
    work = partial(_search, problem, tail, advance, keep)
    total: Moments | None = None
    best = Ranking(np.empty((0, width), dtype=np.int16), np.empty(0))
    with Progress(problem.count_models(len(head)) << plan.tail, "models") as progress:
        for moments, ranking in run_in_order(work, _heads(problem, head, lanes), threads if plan.compiled else 1):
            total = moments if total is None else total + moments
            best = _merge(best, ranking, keep)
            progress.update(lanes << plan.tail)
    assert total is not None
    return total, best


def _heads(problem: Problem, variables: np.ndarray, lanes: int) -> Iterator[np.ndarray]:
    forced, largest = tuple(problem.forced), min(len(variables), problem.max_size - len(problem.forced))
    subsets = chain.from_iterable(combinations(variables.tolist(), size) for size in range(largest + 1))
    while batch := list(islice(subsets, lanes)):
        width = len(batch[-1])
        yield np.array([forced + subset + (PADDING,) * (width - len(subset)) for subset in batch], dtype=np.int16)


def _search(
    problem: Problem, tail: np.ndarray, advance: Callable[..., tuple[int, int]], keep: int, heads: np.ndarray
) -> tuple[Moments, Ranking]:
    fits = fit(problem, heads, tail=tail)
    walk, m, lanes = _start_walk(fits), len(tail), len(heads)
    leaf, shift, threshold = 0, -math.inf, -math.inf
    scores, models = np.empty(0), np.empty(0, dtype=np.int64)
    while leaf < 1 << m:
        leaf, filled = advance(walk, leaf, problem.df, shift, threshold)
        notable = np.flatnonzero(walk.scores[:filled] > threshold)
        scores = np.concatenate([scores, walk.scores.ravel()[notable]])
        models = np.concatenate([models, walk.leaves[notable // lanes] * lanes + notable % lanes])
        if len(scores) > keep:
            kept = np.argpartition(scores, -keep)[-keep:]
            scores, models, threshold = scores[kept], models[kept], float(scores[kept[0]])
        if leaf < 1 << m and filled < len(walk.leaves):
            raised = float(walk.scores[filled].max()) - _MARGIN
            _rescale(walk, math.exp(shift - raised))
            shift = raised

    leaves, lane = np.divmod(models, lanes)
    tails = np.where(leaves[:, None] >> np.arange(m)[::-1] & 1, tail.astype(np.int16), PADDING)
    ranking = Ranking(np.hstack([heads[lane], tails]), scores)
    return fits.pool(walk.moments[0, 0, 0], shift, _average_tails(walk, problem)), ranking


def _start_walk(fits: Fits) -> tree.Walk:
    problem, m, (lanes, width) = fits.problem, len(fits.tail), fits.members.shape
    ridge = problem.delta2
    sizes = np.arange(m + 1)[:, None] + fits.sizes
    walk = tree.Walk(
        factors=_aligned_zeros(m + 1, m + 1, m + 1, lanes),
        moments=_aligned_zeros(m + 1, m + 1, m + 1, lanes),
        noise=_aligned_zeros(m + 1, lanes),
        log_volumes=_aligned_zeros(m + 1, lanes),
        path=np.zeros((m + 1, 3), dtype=np.int64),
        penalties=np.empty(0) if ridge is None else problem.root_penalties(ridge, fits.tail) ** 2 / problem.reference,
        log_prior=_aligned_zeros(m + 1, lanes),
        inclusion=_aligned_zeros(m, lanes),
        sizes=_aligned_zeros(m + 1, lanes),
        scores=_aligned_zeros(min(_SLOTS, 1 << m), lanes),
        leaves=np.zeros(min(_SLOTS, 1 << m), dtype=np.int64),
        scratch=_aligned_zeros(3, lanes),
    )
    triangles, diagonal = fits.triangles[:, width:, width:].transpose(1, 2, 0), np.arange(m)
    pivots = triangles[diagonal, diagonal]
    walk.factors[0, :m] = triangles[:m] / pivots[:, None]
    walk.factors[0, diagonal, diagonal] = pivots**2 / problem.reference
    walk.factors[0, m, m] = fits.residual / problem.reference
    walk.log_volumes[0] = fits.log_volume
    walk.log_prior[:] = problem.log_prior[sizes] - problem.size_cost * sizes
    return walk


def _aligned_zeros(*shape: int) -> np.ndarray:
    """Starts on a cache line, so that no vector load spans two."""
    buffer = np.zeros(math.prod(shape) + 8)
    start = -buffer.ctypes.data % 64 // 8
    return buffer[start : start + math.prod(shape)].reshape(shape)


def _rescale(walk: tree.Walk, factor: float) -> None:
    diagonal = np.arange(len(walk.moments))
    walk.moments[:, diagonal, diagonal] *= factor
    for sums in (walk.noise, walk.inclusion, walk.sizes):
        sums *= factor


def _average_tails(walk: tree.Walk, problem: Problem) -> Tails:
    moments, diagonal = walk.moments[0].transpose(2, 0, 1).copy(), np.arange(len(walk.moments))
    # A lane whose weight underflowed has no say, but its averages must stay finite.
    weights = np.maximum(moments[:, :1, 0], 1e-200)
    spread = np.sqrt(moments[:, diagonal, diagonal] / weights)
    moments[:, diagonal, diagonal] = 1
    rows = (spread[:, :, None] * moments)[:, :, :0:-1]
    return Tails(rows, walk.noise[0] * problem.reference / weights[:, 0], walk.inclusion.T / weights, walk.sizes.T)


def _merge(best: Ranking, new: Ranking, keep: int) -> Ranking:
    contenders = new.log_weights > (best.log_weights[-1] if len(best.log_weights) == keep else -math.inf)
    if not contenders.any():
        return best
    members = np.full((contenders.sum(), best.members.shape[1]), PADDING, dtype=np.int16)
    members[:, : new.members.shape[1]] = -np.sort(-new.members[contenders], axis=1)
    log_weights = np.concatenate([best.log_weights, new.log_weights[contenders]])
    order = np.argsort(-log_weights, kind="stable")[:keep]
    return Ranking(np.vstack([best.members, members])[order], log_weights[order])
