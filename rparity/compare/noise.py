"""Telling rounding noise from a difference, by measuring what R itself can resolve.

docs/comparison.md gives the rule and the reasons for its two bounds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from rparity.compare.alignment import Aligner
from rparity.compare.elements import Judgement, Rule, judge, mode_of
from rparity.compare.failures import Failure
from rparity.compare.trial import Trial
from rparity.pair.model import Pair
from rparity.values.cells import cells_of
from rparity.values.layout import Layout
from rparity.values.movement import moved_by
from rparity.values.wire import decode

# A port's own rounding has been seen to reach 100 times R's movement.
MOST_MOVEMENTS = 256
# As a share of the values that a result came from: about 250 units in the last place.
TINY = 2.0**-44
# For each trial, how far R's result moves.
Measure = Callable[[Sequence[Trial]], Sequence[bytes | None]]


class Noise:
    """Without `measure`, only a movement that is stored with R's outcome is known."""

    def __init__(self, pair: Pair, measure: Measure | None = None) -> None:
        self._aligner = Aligner(pair.within_r())
        self._measure = measure
        self.forget()

    def forget(self) -> None:
        """After each batch of trials."""
        self._movements: dict[str, bytes | None] = {}
        self._sizes: dict[str, float] = {}

    def suspects(self, failure: Failure, rule: Rule) -> np.ndarray:
        """The wrong values whose difference is tiny beside the call's data and the quantity's own values."""
        trial, match, judgement = failure
        assert judgement
        r, python, _, wrong = judgement
        if not rule.rtol or mode_of(match) not in ("number", "whole") or match.r is None or match.r.kind != "number":
            return np.zeros_like(wrong)
        with np.errstate(all="ignore"):
            distance = np.abs(r.values - python.values)
            # A whole step is that of a count or of round(), and never noise.
            found = wrong & np.isfinite(distance) & (distance % 1 != 0)
            if found.any():
                found &= distance <= TINY * self._scale(trial, judgement)
            if found.any():
                # Rounding to decimals follows the mode too, and leaves short numbers a short step apart.
                is_rounded = _is_short(r.values, 12, 1e-15) & _is_short(python.values, 12, 1e-15)
                found &= ~(is_rounded & _is_short(distance, 3, 1e-6))
        return found

    def forgive(self, failures: Sequence[Failure], rule: Rule) -> tuple[int, int]:
        """Clears in each judgement what R cannot resolve. Returns that count, and that of suspects left unmeasured."""
        doubtful = [(failure, found) for failure in failures if (found := self.suspects(failure, rule)).any()]
        self._learn([failure.trial for failure, _ in doubtful])
        forgiven = unmeasured = 0
        for (trial, match, judgement), found in doubtful:
            assert judgement and trial.r.result
            if (movement := self._movements[trial.call.name]) is None:
                unmeasured += int(found.sum())
                continue
            matches = self._aligner.align(decode(trial.r.result), moved_by(trial.r.result, movement))
            own = next((other for other in matches if other.name == match.name and not other.problem), None)
            if own is None or own.r is None or own.r.values.size != found.size:
                continue
            before, after, _, _ = judge(own, rule._replace(invariance="order" if rule.invariance == "order" else None))
            distance = np.abs(judgement.r.values - judgement.python.values)
            found &= distance <= MOST_MOVEMENTS * np.abs(after.values - before.values)
            judgement.errors[found] = distance[found] / self._scale(trial, judgement)
            judgement.wrong[found] = False
            forgiven += int(found.sum())
        return forgiven, unmeasured

    def _learn(self, trials: list[Trial]) -> None:
        new = [trial for trial in trials if trial.call.name not in self._movements]
        self._movements |= {trial.call.name: trial.r.movement for trial in new}
        if self._measure and (unknown := [trial for trial in new if trial.r.movement is None]):
            self._movements |= zip((trial.call.name for trial in unknown), self._measure(unknown), strict=True)

    def _scale(self, trial: Trial, judgement: Judgement) -> float:
        """At least 1, which is the size of standardised values."""
        call = trial.call
        if call.name not in self._sizes:
            columns = (cells_of(column) for _, column in Layout.of(call.arguments).columns()) if call.arguments else ()
            sums = (_finite(cells.values).sum() for cells in columns if cells and cells.kind in ("number", "whole"))
            self._sizes[call.name] = max(sums, default=0.0)
        return max(1.0, self._sizes[call.name], _finite(judgement.r.values).max(initial=0))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.abs(values[np.isfinite(values)])


def _is_short(values: np.ndarray, digits: int, tolerance: float) -> np.ndarray:
    scaled = values / 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
    return (values == 0) | (np.abs(scaled - np.rint(scaled)) <= tolerance * np.abs(scaled))
