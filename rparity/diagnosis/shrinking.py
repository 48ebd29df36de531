"""Reduce a failing call to a minimal one that fails in the same way, by delta debugging over each of its axes."""

import itertools
import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from rparity.compare.alignment import Aligner
from rparity.compare.elements import Rule, judge
from rparity.compare.failures import Failure
from rparity.compare.noise import Noise
from rparity.compare.trial import Trial
from rparity.diagnosis.diagnosis import Diagnosis
from rparity.diagnosis.evidence import Evidence
from rparity.inputs.call import Call
from rparity.values.calls import DATA
from rparity.values.layout import Axis
from rparity.values.wire import decode

MAX_SECONDS = 20
_MOST_TRIALS = 600
_AT_ONCE = 16


class Target(NamedTuple):
    """The failure to preserve."""

    name: str
    rule: Rule
    cause: str | None
    aligner: Aligner
    noise: Noise

    def evidence(self, trial: Trial) -> Evidence | None:
        """None unless the quantity differs in this trial."""
        if not (trial.r.result and trial.python.result):
            return None
        matches = self.aligner.align(decode(trial.r.result), decode(trial.python.result))
        match = next((match for match in matches if match.name == self.name), None)
        if match is None or match.problem:
            return match and Evidence(Failure(trial, match, None))
        failure = Failure(trial, match, judgement := judge(match, self.rule))
        # What may be rounding noise is not worth a search.
        self.noise.forget()
        judgement.wrong[self.noise.suspects(failure, self.rule)] = False
        return Evidence(failure) if judgement.wrong.any() else None

    def fails_like(self, original: Evidence, trial: Trial) -> bool:
        evidence = self.evidence(trial)
        if evidence is None or _manner(evidence) != _manner(original):
            return False
        # A new warning, such as of a fit that no longer converges, is a sign of another failure.
        if any(new.warnings and not old.warnings for new, old in zip(trial[1:], original.trial[1:], strict=True)):
            return False
        # In a tiny table a result is often 0 in theory, and the two sides' rounding noise is another failure.
        if evidence.magnitude < 1e-6 * min(original.magnitude, 1):
            return False
        if self.cause is None or _cause(original) != self.cause:
            return True
        return _cause(evidence) == self.cause


def shrink(
    target: Target, original: Evidence, run: Callable[[list[Call]], list[Trial]], kept_columns: Collection[str]
) -> Trial:
    """The smallest failing trial found within the limits of time and trials, which may be the original."""
    best, layout = original.trial, original.layout
    deadline = time.monotonic() + MAX_SECONDS

    def reduce(axis: Axis, needed: list[int]) -> None:
        """`needed` are the positions along the axis that must stay."""
        nonlocal best, layout
        whole, optional = layout, np.delete(np.arange(axis.size), needed)
        parts, trials_left = 2, _MOST_TRIALS
        while (size := len(optional)) > 1:
            parts = min(parts, size)
            candidates = _candidates(size, parts)
            for start in range(0, len(candidates), _AT_ONCE):
                if trials_left <= 0 or time.monotonic() > deadline:
                    return
                choices = [optional[kept()] for kept in candidates[start : start + _AT_ONCE]]
                layouts = [whole.taken(axis, np.sort(np.r_[choice, needed]).astype(int)) for choice in choices]
                trials_left -= len(layouts)
                trials = run([best.call._replace(arguments=candidate.encoded()) for candidate in layouts])
                found = next((at for at, trial in enumerate(trials) if target.fails_like(original, trial)), None)
                if found is not None:
                    best, layout, optional = trials[found], layouts[found], choices[found]
                    parts = 2 if len(optional) <= size / 2 else max(parts - 1, 2)
                    break
            else:
                if parts == size:
                    return
                parts *= 2

    for axis in original.layout.axes:
        names = layout.arguments[DATA].names or () if axis.members == [((DATA,), 1)] else ()
        reduce(axis, [at for at, name in enumerate(names) if name in kept_columns])
    return best


def _candidates(size: int, parts: int) -> Sequence[Callable[[], np.ndarray]]:
    """Each part alone while parts are few, then all but each part. They are built only when tried."""
    edges = np.linspace(0, size, parts + 1).astype(int).tolist()
    spans = list(itertools.pairwise(edges))
    alone = [lambda start=start, stop=stop: np.arange(start, stop) for start, stop in spans if parts <= 8]
    without = [lambda start=start, stop=stop: np.r_[:start, stop:size] for start, stop in spans if parts > 2]
    return [*alone, *without]


def _manner(evidence: Evidence) -> tuple[object, ...]:
    """A table so small that one side gives NaN fails in another way than one with two unlike numbers."""
    return evidence.match.problem, np.isfinite(evidence.r).all(), np.isfinite(evidence.python).all()


def _cause(evidence: Evidence) -> str | None:
    diagnosis = Diagnosis()
    diagnosis.add(evidence.failure)
    return diagnosis.conclude(agreeing=0)[0]
