"""Agreement within Monte Carlo error. docs/random-numbers.md gives the method and its measured error rates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rparity.record import MonteCarlo

# A standard error that a program returns is itself an estimate. It is trusted like one from 20 batches.
_RETURNED_DEGREES = 19
_MOST_NOISE = 3.0
_MOST_NOISE_BESIDE_EXACT_R = 0.02
# Where R has 0 with no error, it has usually just never drawn a rare event that the port has.
_SCALE_OF_RARE_EVENTS = 0.25
# In standard errors. Sound estimators differ by this much, as the log of an average does with the number of draws.
_NEGLIGIBLE_BIAS = 0.05
_LEAST_FOR_T_TEST = 10
_MOST_POSITIONS = 1000
_NINE_IN_TEN = 1.2816


class Estimate(NamedTuple):
    """One side's values for one data set. `noise` is the standard deviation of one run, and `runs` were averaged."""

    values: np.ndarray
    noise: np.ndarray
    runs: int

    @classmethod
    def of_repeats(cls, repeats: Sequence[np.ndarray] | np.ndarray) -> Estimate:
        stacked = np.array(repeats)
        constant = (stacked == stacked[0]).all(axis=0)
        with np.errstate(invalid="ignore"):
            values, noise = stacked.mean(axis=0), stacked.std(axis=0, ddof=min(1, len(stacked) - 1))
        return cls(np.where(constant, stacked[0], values), np.where(constant, 0.0, noise), len(stacked))


class Finding(NamedTuple):
    """`suspects` are the (data set, position) of the values that fail, the worst first."""

    summary: MonteCarlo
    explanation: str
    suspects: list[tuple[int, int]]


class MonteCarloTest:
    """Collects one quantity's estimates over all data sets, then tests them together."""

    def __init__(self, max_standard_error: float | None) -> None:
        self._max_standard_error = max_standard_error
        self._rows: list[np.ndarray] = []

    def add(self, dataset: int, r: Estimate, python: Estimate, slack: np.ndarray) -> None:
        """`slack` is the difference that the ordinary tolerance allows. Only finite values are tested."""
        count = r.values.size
        columns: list[Any] = [
            dataset,
            np.arange(count),
            r.values,
            python.values,
            r.noise,
            python.noise,
            r.runs,
            python.runs,
            slack,
        ]
        rows = np.array(np.broadcast_arrays(*columns), float)
        self._rows.append(rows[:, np.isfinite(r.values) & np.isfinite(python.values)])

    def conclude(self, false_alarm_rate: float) -> Finding | None:
        dataset, position, r, python, r_noise, python_noise, r_runs, python_runs, slack = np.hstack(self._rows)
        if not r.size:
            return None
        allowed = self._allowed_noise(r, r_noise, python_runs)
        excess = np.median(python_noise[python_noise > 0] / allowed[python_noise > 0]) if python_noise.any() else 0.0
        # An error of zero, on a side that has error elsewhere, usually means a rare event that was never drawn.
        r_variance = _without_zeros(r_noise, python_noise > 0) ** 2 / r_runs
        python_variance = np.minimum(_without_zeros(python_noise, r_noise > 0), allowed) ** 2 / python_runs
        error = np.sqrt(r_variance + python_variance)
        gap = np.sign(python - r) * np.maximum(np.abs(python - r) - slack, 0)
        random = error > 0
        with np.errstate(all="ignore"):
            r_share = np.where(random, r_variance / error**2, 1.0)
            degrees = 1 / (r_share**2 / _degrees(r_runs) + (1 - r_share) ** 2 / _degrees(python_runs))
            t = np.where(gap == 0, 0.0, gap / error)
        z = -np.sign(t) * np.maximum(special.ndtri(special.stdtr(degrees, -np.abs(t))), -38)

        single_rate = false_alarm_rate / 2 / max(random.sum(), 1)
        outliers = np.flatnonzero(np.abs(z) > _critical(single_rate))
        # The better-known side says which way is away from zero, and so carries none of the difference's noise.
        outward = np.sign(r * (1 - r_share) + python * r_share)
        pools = _pools(
            *(column[random] for column in (dataset.astype(int), position.astype(int), np.clip(z, -6, 6), outward))
        )
        pooled_rate = false_alarm_rate / 4 / max(len(pools), 1)
        biased = next((words for words, scores in pools if _is_biased(scores, pooled_rate)), None)

        typical = float(np.median(error[random])) if random.any() else 0.0
        single = typical * (-special.stdtrit(np.median(degrees), single_rate / 2) + _NINE_IN_TEN)
        pooled = (
            typical * (_NEGLIGIBLE_BIAS + (_critical(pooled_rate) + _NINE_IN_TEN) / np.sqrt(len(pools[0][1])))
            if pools
            else single
        )
        summary = MonteCarlo(
            _origin(r_noise, r_runs),
            _origin(python_noise, python_runs),
            float(np.abs(z).max()),
            float(single),
            float(min(single, pooled)),
        )
        by_size = np.argsort(-np.abs(t), kind="stable")
        if outliers.size:
            explanation = self._outlier_words(t[by_size[0]], np.abs(z).max(), outliers.size, r.size)
            suspects = by_size[np.isin(by_size, outliers)]
        elif biased:
            explanation = (
                f"No single value stands out, but over {len(pools[0][1]):,} data sets Python is steadily {biased}."
            )
            suspects = by_size[:1]
        else:
            explanation, suspects = "", by_size[:0]
        if excess > 1:
            explanation = f"{self._noise_words(excess, r_noise.any())} {explanation}".strip()
            suspects = suspects if suspects.size else by_size[:1]
        if suspects.size and not python_noise.any():
            explanation += " The port gave no sign of randomness, so it was taken as exact."
        return Finding(summary, explanation, [(int(dataset[at]), int(position[at])) for at in suspects])

    def _allowed_noise(self, r: np.ndarray, r_noise: np.ndarray, python_runs: np.ndarray) -> np.ndarray:
        """The port gets no credit for more noise than this, whether real or only claimed."""
        if self._max_standard_error:
            return self._max_standard_error * np.sqrt(python_runs)
        if r_noise.any():
            return _MOST_NOISE * np.maximum(r_noise, np.median(r_noise[r_noise > 0]))
        return _MOST_NOISE_BESIDE_EXACT_R * np.maximum(np.abs(r), np.median(np.abs(r)) or _SCALE_OF_RARE_EVENTS)

    def _noise_words(self, excess: float, r_is_random: bool) -> str:
        if self._max_standard_error:
            size = f"{excess:.3g} times max_standard_error"
        elif r_is_random:
            size = f"{excess * _MOST_NOISE:.3g} times R's, where {_MOST_NOISE:g} times is allowed"
        else:
            size = (
                f"{excess * _MOST_NOISE_BESIDE_EXACT_R:.1%} of R's exact values, "
                f"where {_MOST_NOISE_BESIDE_EXACT_R:.0%} is allowed"
            )
        return (
            f"The port's error is too large to show agreement: typically {size}. Draw more, "
            "or correct its standard error."
        )

    @staticmethod
    def _outlier_words(t: float, z: float, outliers: int, values: int) -> str:
        size = (
            f"by {abs(t):.3g} standard errors, or |z| = {z:.1f} as those are estimates"
            if np.isfinite(t)
            else "where neither side has any error"
        )
        return f"{outliers:,} of {values:,} values differ by more than chance allows, the worst {size}."


def _without_zeros(noise: np.ndarray, other_is_random: np.ndarray) -> np.ndarray:
    return np.where((noise == 0) & other_is_random, np.median(noise[noise > 0]), noise) if noise.any() else noise


def _degrees(runs: np.ndarray) -> np.ndarray:
    return np.where(runs > 1, runs - 1, _RETURNED_DEGREES)


def _critical(rate: float) -> float:
    return float(-special.ndtri(rate / 2))


def _origin(noise: np.ndarray, runs: np.ndarray) -> str:
    return "zero" if not noise.any() else f"from {runs.max():.0f} seeds" if runs.max() > 1 else "as returned"


def _pools(
    dataset: np.ndarray, position: np.ndarray, z: np.ndarray, outward: np.ndarray
) -> list[tuple[str, np.ndarray]]:
    """Ways of being steadily off, each with one score a data set, since only data sets are independent."""
    _, owner, counts = np.unique(dataset, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return []
    pools = [("", ("higher", "lower"), np.bincount(owner, z) / counts)]
    if outward.min() != outward.max():
        pools.append(("", ("farther from zero", "nearer to zero"), np.bincount(owner, z * outward) / counts))
    if counts.max() > 1:
        order = np.argsort(position, kind="stable")
        places, starts = np.unique(position[order], return_index=True)
        by_place = zip(places[:_MOST_POSITIONS], np.split(z[order], starts[1:]), strict=False)
        pools += [
            (f" in value {place + 1}", ("higher", "lower"), scores) for place, scores in by_place if len(scores) > 1
        ]
    return [
        (f"{ways[int(scores.mean() < 0)]}{place}, by {abs(scores.mean()):.2g} standard errors", scores)
        for place, ways, scores in pools
    ]


def _is_biased(scores: np.ndarray, rate: float) -> bool:
    """By the stated errors, or by the scores' own spread, which an overstated error cannot widen."""
    count = len(scores)
    evidence = (abs(scores.mean()) - _NEGLIGIBLE_BIAS) * np.sqrt(count)
    if evidence > _critical(rate):
        return True
    return count >= _LEAST_FOR_T_TEST and evidence > -special.stdtrit(count - 1, rate / 2) * scores.std(ddof=1)
