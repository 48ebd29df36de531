"""The kernel of exact enumeration: a depth-first walk over all subsets of m variables, many trees in lockstep.

A symmetric matrix is held as UᵀDU, with D on the diagonal and the unit triangle U above it. Going down, that matrix
is the cross-product of the undecided variables and y, given the included ones. To include the next variable is to
drop its row; to exclude it is to rotate its row into the rest. Going up, the matrix is the weighted second moment of
(1, β) over a subtree's models: its first row holds their weight and mean, and the other rows their covariance.
Both directions use one square-root-free Givens rotation, so no cross-product is ever formed or subtracted.

Work at a node is cubic in the variables left, and half of all nodes have none left, so the cost per model is constant.
The last axis of every array is the lane. Uncompiled, a name bound to an array element is a view: read before writing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyimpl.selection.lanes import count, exp, log, span

# How far a log weight may rise above `shift` before the sums must be rescaled.
HEADROOM = 300.0
# Keeps a rotation of two rows that both have no weight from dividing 0 by 0.
_TINY = 1e-300


class Walk(NamedTuple):
    """All the state of a walk. Excluding variable j starts factor j + 1; including it starts branch j + 1."""

    factors: np.ndarray  # [factor, row, column, lane]: variables in order, then y
    moments: np.ndarray  # [branch, row, column, lane]: the constant, then variables from last to first
    noise: np.ndarray  # [branch, lane]: Σ weight × posterior mean of σ²
    log_volumes: np.ndarray  # [branch, lane]: the determinant's part of the log evidence
    path: np.ndarray  # [depth]: the factor, branch and size of the current node
    penalties: np.ndarray  # [variable]: 1/δ² in the units of `factors`; empty under the g-prior
    log_prior: np.ndarray  # [size, lane]
    inclusion: np.ndarray  # [variable, lane]: Σ weight
    sizes: np.ndarray  # [size, lane]: Σ weight
    scores: np.ndarray  # [slot, lane]: log weights at the leaves where some lane beat the threshold
    leaves: np.ndarray  # [slot]: those leaves
    scratch: np.ndarray  # [3, lane]


def advance(walk: Walk, leaf: int, df: float, shift: float, threshold: float) -> tuple[int, int]:
    """Visits leaves from `leaf` on, and returns the next leaf and the number of slots filled.

    The bits of a leaf say which variables it includes, the first variable highest. The walk pauses when the slots
    are full, or at a leaf too heavy for `shift`, whose scores are then in the first free slot.
    """
    factors, moments, noise, log_volumes, path, penalties, log_prior, inclusion, sizes, scores, leaves, scratch = walk
    m, lanes = inclusion.shape
    per_degree = 1 / (df - 2)
    slot = 0
    while leaf < 1 << m and slot < len(leaves):
        fork = m - 1
        while fork >= 0 and not leaf >> (m - 1 - fork) & 1:
            fork -= 1
        if fork >= 0:
            _include(factors, log_volumes, path, penalties, fork)
        for j in range(fork + 1, m):
            _exclude(factors, path, scratch, j)

        factor, branch, size = path[m, 0], path[m, 1], path[m, 2]
        notable = too_heavy = 0
        for i in span(0, lanes):
            score = log_prior[size, i] + log_volumes[branch, i] - df / 2 * log(factors[factor, m, m, i])
            scores[slot, i] = score
            notable += count(score > threshold)
            too_heavy += count(score > shift + HEADROOM)
        if too_heavy:
            break
        for i in span(0, lanes):
            weight = exp(scores[slot, i] - shift)
            moments[branch, 0, 0, i] = weight
            noise[branch, i] = weight * factors[factor, m, m, i] * per_degree
            sizes[size, i] += weight
        if notable:
            leaves[slot] = leaf
            slot += 1

        j = m - 1
        while j >= 0 and leaf >> (m - 1 - j) & 1:
            _join(factors, moments, noise, path, inclusion, scratch, j)
            j -= 1
        leaf += 1
    return leaf, slot


def _include(factors: np.ndarray, log_volumes: np.ndarray, path: np.ndarray, penalties: np.ndarray, j: int) -> None:
    factor, branch, size = path[j, 0], path[j, 1], path[j, 2]
    path[j + 1, 0], path[j + 1, 1], path[j + 1, 2] = factor, j + 1, size + 1
    if len(penalties):
        delta2 = 1 / penalties[j]
        for i in span(0, factors.shape[3]):
            log_volumes[j + 1, i] = log_volumes[branch, i] - 0.5 * log(delta2 * factors[factor, j, j, i])


def _exclude(factors: np.ndarray, path: np.ndarray, scratch: np.ndarray, j: int) -> None:
    factor, branch, size = path[j, 0], path[j, 1], path[j, 2]
    path[j + 1, 0], path[j + 1, 1], path[j + 1, 2] = j + 1, branch, size
    _, _, stop, lanes = factors.shape
    for row in range(j, stop):
        for column in span(max(row, j + 1), stop):
            for i in span(0, lanes):
                factors[j + 1, row, column, i] = factors[factor, row, column, i]
    for i in span(0, lanes):
        scratch[0, i] = factors[factor, j, j, i]
    _rotate_in(factors, j + 1, j + 1, j, j + 1, stop, scratch)


def _join(
    factors: np.ndarray,
    moments: np.ndarray,
    noise: np.ndarray,
    path: np.ndarray,
    inclusion: np.ndarray,
    scratch: np.ndarray,
    j: int,
) -> None:
    """Adds the models that include variable j, in branch j + 1, to those that exclude it."""
    m, lanes = inclusion.shape
    factor, branch, child, last = path[j, 0], path[j, 1], j + 1, m - j
    for i in span(0, lanes):
        inclusion[j, i] += moments[child, 0, 0, i]
        noise[branch, i] += noise[child, i]
        moments[branch, last, last, i] = noise[child, i] / factors[factor, j, j, i]
    # From the bottom up, so that each rotation meets only rows of the branch that have their new column.
    for row in range(last - 1, -1, -1):
        # Back-substitution is linear, so it applies to each row of moments as it would to one model's β.
        sign = -1.0 if row else 1.0
        for i in span(0, lanes):
            moments[child, row, last, i] = sign * factors[factor, j, m - row, i]
            moments[branch, row, last, i] = 0.0
        for i in span(0, lanes):
            scratch[0, i] = moments[child, row, row, i]
            moments[child, row, row, i] = 1.0
        for column in range(row + 1, last):
            for i in span(0, lanes):
                moments[child, row, last, i] -= moments[child, row, column, i] * factors[factor, j, m - column, i]
        _rotate_in(moments, branch, child, row, row, last + 1, scratch)


def _rotate_in(t: np.ndarray, into: int, source: int, row: int, start: int, stop: int, scratch: np.ndarray) -> None:
    """Adds w·xxᵀ to the UᵀDU in t[into, start:stop], where x is t[source, row] and w is scratch[0]. Spends both."""
    lanes = t.shape[3]
    for pivot in range(start, stop - 1):
        for i in span(0, lanes):
            before = t[into, pivot, pivot, i] + _TINY
            pull = scratch[0, i] * t[source, row, pivot, i]
            after = before + pull * t[source, row, pivot, i]
            inverse = 1 / after
            cosine = before * inverse
            t[into, pivot, pivot, i] = after
            scratch[0, i] *= cosine
            scratch[1, i] = cosine
            scratch[2, i] = pull * inverse
        for column in span(pivot + 1, stop):
            for i in span(0, lanes):
                x, u = t[source, row, column, i], t[into, pivot, column, i]
                reduced = x - t[source, row, pivot, i] * u
                t[into, pivot, column, i] = scratch[1, i] * u + scratch[2, i] * x
                t[source, row, column, i] = reduced
    for i in span(0, lanes):
        x = t[source, row, stop - 1, i]
        t[into, stop - 1, stop - 1, i] += scratch[0, i] * x * x
