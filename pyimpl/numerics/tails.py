"""Exact tail probabilities of predictive distributions, on the log scale."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from pyimpl.numerics.beta_integral import log_beta_mass
from pyimpl.numerics.quadrature import panel_rule

_NEGLIGIBLE = -45.0
_BLOCK = 2**15
_DIRECTIONS = np.exp(1j * np.pi * np.linspace(0.25, 0.75, 9))


class LogTails(NamedTuple):
    """log P(T ≤ observed) and log P(T ≥ observed). Both include the observed value."""

    lower: float
    upper: float


def normal_tails(z: float) -> LogTails:
    return LogTails(float(special.log_ndtr(z)), float(special.log_ndtr(-z)))


def student_tails(t: float, df: float) -> LogTails:
    beyond = log_beta_mass(df / 2, 0.5, high=math.log(df) - 2 * math.log(abs(t))) if t else 0.0
    return _from_one_tail(beyond - math.log(2), is_upper=t > 0)


def negative_binomial_tails(observed: float, shape: float, odds: float) -> LogTails:
    """Of a Poisson count whose mean is gamma with this shape and with scale `odds`."""
    upper = log_beta_mass(observed, shape, high=math.log(odds)) if observed else 0.0
    return LogTails(log_beta_mass(observed + 1, shape, low=math.log(odds)), upper)


def summed_tails(
    log_mass: Callable[[np.ndarray], np.ndarray], observed: int, mean: float, largest: int, max_terms: int
) -> LogTails | None:
    """Of a unimodal distribution on 0..largest, by adding every term that matters; None if those are too many."""
    if largest < 256:
        spans = [(0, largest)]
    else:
        centre = round(mean)
        far_side = _reach(log_mass, observed, largest if observed > centre else 0)
        spans = [(_reach(log_mass, centre, 0), _reach(log_mass, centre, largest))]
        spans.append((min(observed, far_side), max(observed, far_side)))
        (first, first_end), (second, second_end) = sorted(spans)
        spans = [(first, first_end), (max(second, first_end + 1), second_end)]
    if sum(max(0, end - start) for start, end in spans) > max_terms:
        return None
    lower = upper = -np.inf
    for start, end in spans:
        for block in range(start, end + 1, _BLOCK):
            counts = np.arange(block, min(block + _BLOCK, end + 1), dtype=float)
            terms = log_mass(counts)
            lower = np.logaddexp(lower, _log_sum(terms[counts <= observed]))
            upper = np.logaddexp(upper, _log_sum(terms[counts >= observed]))
    return LogTails(min(0.0, float(lower)), min(0.0, float(upper)))


def chi_square_discrepancy_tails(
    n: int, variance: np.ndarray, repeats: np.ndarray, shift2: np.ndarray, rest: float, df: float = math.inf
) -> LogTails:
    """P(χ²_n ≤ T) and P(χ²_n ≥ T), where T is the observed discrepancy of a normal model under its posterior.

    T = ρ² rest + Σ_j ‖ρ shift_j + √variance_j z_j‖², with z_j standard normal in `repeats[j]` dimensions and
    ρ² ~ χ²_df / df. Each tail is a contour integral of M(s) / s, with M the moment generating function of χ²_n − T.
    """
    if not variance.any() and rest + shift2.sum() == 0:
        return LogTails(-math.inf, 0.0)

    def log_tail(sign: int) -> float:
        def log_integrand(s: np.ndarray) -> np.ndarray:
            stretch = 2 * s[:, None] * variance
            fixed = s * (rest + (shift2 / (1 + stretch)).sum(axis=1))
            mixed = fixed if df == math.inf else df / 2 * special.log1p(2 * fixed / df)
            return -n / 2 * special.log1p(-2 * s) - special.log1p(stretch) @ repeats / 2 - mixed - np.log(sign * s)

        with np.errstate(all="ignore"):
            saddle = sign * _minimum(lambda size: log_integrand(sign * size), 0.5 if sign > 0 else 1e200)
            return min(0.0, _log_contour_integral(log_integrand, saddle))

    # The larger tail has to be the complement, and the means are only a first guess at which that is.
    sign = 1 if rest + shift2.sum() + variance @ repeats > n else -1
    guess = log_tail(sign)
    return (
        _from_one_tail(guess, is_upper=sign > 0) if guess < -0.1 else _from_one_tail(log_tail(-sign), is_upper=sign < 0)
    )


def _log_contour_integral(log_integrand: Callable[[np.ndarray], np.ndarray], saddle: float) -> float:
    """log of Im ∫ exp(log_integrand) ds / π, from a real saddle point up to infinity. All singularities are real.

    Any rising path gives the same value. This one turns downhill at each step, so that the integrand hardly oscillates.
    """
    peak = float(log_integrand(np.array([saddle]))[0])
    if peak < -1e11:  # the integrand is all rounding, and its width no longer shows in ten digits of the log
        return peak
    heights = abs(saddle) * 2.0 ** np.arange(-60, 1)
    change = np.abs(log_integrand(saddle + 1j * heights) - peak)
    width = length = heights[np.argmax(change > 0.1)]
    path, level = [saddle, saddle + 1j * width], log_integrand(np.array([saddle + 1j * width]))[0]
    while level.real - peak + math.log(path[-1].imag / width) > _NEGLIGIBLE:
        ends = path[-1] + length * _DIRECTIONS
        levels = log_integrand(ends)
        best = np.argmin(levels.real)
        if abs(levels[best] - level) > 4:
            length /= 3
        else:
            path.append(ends[best])
            level, length = levels[best], min(1.5 * length, ends[best].imag)
    nodes, weights = panel_rule(np.array(path))
    return peak + math.log((np.exp(log_integrand(nodes) - peak) @ weights).imag / np.pi)


def _minimum(function: Callable[[np.ndarray], np.ndarray], limit: float) -> float:
    """Where a convex function of x in (0, limit) is least. It is NaN or infinite outside its domain."""
    low, high = 1e-200, limit
    for _ in range(16):
        grid = np.geomspace(low, high, 33)
        values = function(grid)
        inside = np.logical_and.accumulate(np.isfinite(values))
        best = int(np.argmin(values[inside]))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, 32)]
    return float(grid[best])


def _reach(log_mass: Callable[[np.ndarray], np.ndarray], start: int, end: int) -> int:
    """A count between `start` and `end` beyond which the mass is negligible beside that at `start`."""
    distances = np.unique(np.geomspace(1, abs(end - start) + 1, 200).round()) - 1
    counts = start + np.sign(end - start) * distances
    terms = log_mass(counts)
    negligible = terms < terms[0] + _NEGLIGIBLE
    return int(counts[np.argmax(negligible)]) if negligible.any() else end


def _log_sum(terms: np.ndarray) -> float:
    return terms.max() + math.log(np.exp(terms - terms.max()).sum()) if terms.size else -math.inf


def _from_one_tail(log_tail: float, *, is_upper: bool) -> LogTails:
    other = float(special.log1p(-math.exp(log_tail)))
    return LogTails(other, log_tail) if is_upper else LogTails(log_tail, other)
