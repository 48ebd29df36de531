"""The kernel of the sampler: Gibbs sweeps over the inclusion indicators, with β and σ² integrated out.

The state holds the regression of every column on the included ones. The odds of flipping one indicator, or of swapping
two, then take a few operations; only a move that is made costs more, in proportion to p × the model's size.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numba
import numpy as np

_compile = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

# A column with less than this share of its sum of squares unexplained has too few digits left.
_SMALLEST_PIVOT = 1e-11
# Rounding builds up over moves, so the state is rebuilt after this many sweeps.
_REBUILD_EVERY = 16


class Target(NamedTuple):
    """The posterior, in the units of problem.py. Column p is y."""

    cross: np.ndarray  # the cross-products, with the floor added to that of y
    unit_penalties: np.ndarray  # λ_j at δ² = 1; empty under the g-prior
    log_odds: np.ndarray  # [k]: the log prior odds of size k + 1 against k, less the size cost
    is_free: np.ndarray
    affinity: np.ndarray  # [j]: cumulative weights, symmetric before summing, for the partner of j in a swap
    df: float
    shape: float  # of the prior on δ²; 0 if δ² is fixed
    scale: float


class State(NamedTuple):
    members: np.ndarray  # [slot]: the included variables
    slots: np.ndarray  # [variable]: its slot, or −1
    size: np.ndarray  # one number
    delta2: np.ndarray  # one number
    slopes: np.ndarray  # [slot, column]: each excluded column's coefficients on the included ones
    inverse: np.ndarray  # [slot, slot]: the inverse of the included columns' cross-product
    unexplained: np.ndarray  # [column]: the residual sum of squares of each excluded column
    covariances: np.ndarray  # [column]: the product of its residual and that of y


class Sums(NamedTuple):
    """Sums over sweeps of expectations given the other indicators, which vary less than draws do."""

    inclusion: np.ndarray
    beta: np.ndarray
    beta_squared: np.ndarray


class Trace(NamedTuple):
    """The state after each sweep."""

    flags: np.ndarray
    delta2: np.ndarray
    log_residual: np.ndarray


@_compile
def run(target: Target, state: State, rng: np.random.Generator, sums: Sums, trace: Trace) -> int:
    """Makes as many sweeps as `trace` has rows. Returns −1, or a column that rounding has left without digits."""
    for sweep in range(len(trace.delta2)):
        lost = _rebuild(target, state) if target.shape > 0 or sweep % _REBUILD_EVERY == 0 else -1
        if lost < 0:
            lost = _flip_each(target, state, rng, sums)
        if lost < 0:
            lost = _swap_some(target, state, rng)
        if lost >= 0:
            return lost
        for slot in range(state.size[0]):
            trace.flags[sweep, state.members[slot]] = True
        trace.delta2[sweep] = state.delta2[0]
        trace.log_residual[sweep] = math.log(state.unexplained[-1])
        if target.shape > 0:
            _draw_delta2(target, state, rng)
    return -1


@_compile
def _flip_each(target: Target, state: State, rng: np.random.Generator, sums: Sums) -> int:
    for j in range(len(state.slots)):
        slot, size = state.slots[j], state.size[0]
        with_j = without_j = state.unexplained[-1]
        if slot >= 0:
            pivot, beta = 1 / state.inverse[slot, slot], state.slopes[slot, -1]
            without_j += pivot * beta * beta
            size -= 1
        elif size == len(state.members):
            continue
        else:
            pivot = state.unexplained[j]
            beta = state.covariances[j] / pivot
            with_j -= pivot * beta * beta
        if not pivot > _SMALLEST_PIVOT:
            return j
        if not with_j > 0:
            return len(state.slots)

        probability = 1.0
        if target.is_free[j]:
            log_odds = target.log_odds[size] - target.df / 2 * math.log(with_j / without_j)
            odds_against = math.exp(-log_odds)
            if len(target.unit_penalties):
                odds_against *= math.sqrt(pivot * state.delta2[0] / target.unit_penalties[j])
            probability = 1 / (1 + odds_against)
        sums.inclusion[j] += probability
        sums.beta[j] += probability * beta
        sums.beta_squared[j] += probability * (beta * beta + with_j / (pivot * (target.df - 2)))
        if rng.random() < probability:
            if slot < 0:
                _add(target, state, j)
        elif slot >= 0:
            _drop(state, slot)
    return -1


@_compile
def _swap_some(target: Target, state: State, rng: np.random.Generator) -> int:
    """Metropolis moves that trade a variable for a correlated one, which single flips would seldom manage."""
    size = state.size[0]
    for _ in range(size):
        slot = int(rng.random() * size)
        old = state.members[slot]
        if not target.is_free[old]:
            continue
        new = np.searchsorted(target.affinity[old], rng.random() * target.affinity[old, -1])
        if state.slots[new] >= 0:
            continue
        old_pivot, slope, beta = 1 / state.inverse[slot, slot], state.slopes[slot, new], state.slopes[slot, -1]
        pivot = state.unexplained[new] + old_pivot * slope * slope
        if not pivot > _SMALLEST_PIVOT:
            return new
        covariance = state.covariances[new] + old_pivot * slope * beta
        residual = state.unexplained[-1] + old_pivot * beta * beta - covariance * covariance / pivot
        ratio = math.exp(-target.df / 2 * math.log(residual / state.unexplained[-1]))
        if len(target.unit_penalties):
            ratio *= math.sqrt(old_pivot / pivot * target.unit_penalties[new] / target.unit_penalties[old])
        if rng.random() * target.affinity[new, -1] < ratio * target.affinity[old, -1]:
            _drop(state, slot)
            _add(target, state, new)
    return -1


@_compile
def _draw_delta2(target: Target, state: State, rng: np.random.Generator) -> None:
    """Draws σ², then β one element at a time, then δ² given both. Spends the state, which δ² outdates anyway."""
    size, inverse, beta = state.size[0], state.inverse, state.slopes[:, -1]
    variance = state.unexplained[-1] / (2 * rng.standard_gamma(target.df / 2))
    squares = 0.0
    for a in range(size):
        step = math.sqrt(variance * inverse[a, a]) * rng.standard_normal()
        squares += target.unit_penalties[state.members[a]] * (beta[a] + step) ** 2
        for b in range(a + 1, size):
            slope = inverse[a, b] / inverse[a, a]
            beta[b] += slope * step
            _add_multiple(inverse, b, -slope, inverse, a, size)
    delta2 = (target.scale + squares / (2 * variance)) / rng.standard_gamma(target.shape + size / 2)
    # With no variable included and a small shape, the draw can overflow. Nothing is included at 1e200 either.
    state.delta2[0] = min(delta2, 1e200)


@_compile
def _rebuild(target: Target, state: State) -> int:
    for j in range(len(state.unexplained)):
        state.unexplained[j] = target.cross[j, j]
        state.covariances[j] = target.cross[-1, j]
    for j in range(len(target.unit_penalties)):
        state.unexplained[j] += target.unit_penalties[j] / state.delta2[0]
    size, state.size[0] = state.size[0], 0
    for slot in range(size):
        j = state.members[slot]
        if not state.unexplained[j] > _SMALLEST_PIVOT:
            return j
        _add(target, state, j)
    return -1


@_compile
def _add(target: Target, state: State, j: int) -> None:
    slopes, inverse, new, columns = state.slopes, state.inverse, state.size[0], len(state.unexplained)
    precision = 1 / state.unexplained[j]
    for column in range(columns):
        slopes[new, column] = precision * target.cross[j, column]
    for slot in range(new):
        _add_multiple(slopes, new, -precision * slopes[slot, j], target.cross, state.members[slot], columns)
        inverse[new, slot] = inverse[slot, new] = -precision * slopes[slot, j]
    inverse[new, new] = precision
    _pivot(state, new, -1.0)
    state.members[new], state.slots[j], state.size[0] = j, new, new + 1


@_compile
def _drop(state: State, slot: int) -> None:
    slopes, inverse, j, last = state.slopes, state.inverse, state.members[slot], state.size[0] - 1
    # Once excluded, j needs the entries of an excluded column. These become them in the pivot.
    for other in range(last + 1):
        slopes[other, j] = 1.0 if other == slot else 0.0
    state.unexplained[j] = state.covariances[j] = 0.0
    _pivot(state, slot, 1.0)
    for column in range(slopes.shape[1]):
        slopes[slot, column] = slopes[last, column]
    for other in range(last + 1):
        inverse[slot, other] = inverse[last, other]
    for other in range(last):
        inverse[other, slot] = inverse[other, last]
    state.members[slot] = state.members[last]
    state.slots[state.members[slot]] = slot
    state.slots[j], state.size[0] = -1, last


@_compile
def _pivot(state: State, slot: int, sign: float) -> None:
    """Gives back to the other columns what `slot` explains of them (sign 1), or takes it from them (sign −1)."""
    slopes, inverse, size, columns = state.slopes, state.inverse, state.size[0], len(state.unexplained)
    pivot = sign / inverse[slot, slot]
    for other in range(size):
        if other != slot:
            share = pivot * inverse[slot, other]
            _add_multiple(slopes, other, -share, slopes, slot, columns)
            _add_multiple(inverse, other, -share, inverse, slot, size)
    beta = slopes[slot, -1]
    for column in range(columns):
        state.unexplained[column] += pivot * slopes[slot, column] ** 2
        state.covariances[column] += pivot * slopes[slot, column] * beta


@_compile
def _add_multiple(target: np.ndarray, row: int, factor: float, source: np.ndarray, other: int, length: int) -> None:
    for column in range(length):
        target[row, column] += factor * source[other, column]
