"""Reduce a failing table to a minimal one that fails in the same way, by delta debugging over rows and columns."""

import itertools
import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from rparity.comparison.alignment import Aligner
from rparity.comparison.elements import Rule, judge
from rparity.comparison.trial import Trial
from rparity.data.dataset import Dataset
from rparity.diagnosis.diagnosis import Diagnosis
from rparity.diagnosis.evidence import Evidence
from rparity.values.rows import take_columns, take_rows
from rparity.values.tree import Value
from rparity.values.wire import decode, encode_table

MAX_SECONDS = 20
_MOST_TRIALS = 600
_AT_ONCE = 16


class Target(NamedTuple):
    """The failure to preserve."""

    name: str
    rule: Rule
    cause: str | None
    aligner: Aligner

    def evidence(self, trial: Trial) -> Evidence | None:
        """None unless the quantity differs in this trial."""
        if not (trial.r.result and trial.python.result):
            return None
        matches = self.aligner.align(decode(trial.r.result), decode(trial.python.result))
        match = next((match for match in matches if match.name == self.name), None)
        if match is None or match.problem:
            return match and Evidence(trial, match, None)
        judgement = judge(match, self.rule)
        return Evidence(trial, match, judgement) if judgement.wrong.any() else None

    def fails_like(self, original: Evidence, trial: Trial) -> bool:
        evidence = self.evidence(trial)
        if evidence is None or _manner(evidence) != _manner(original):
            return False
        # In a tiny table a result is often 0 in theory, and the two sides' rounding noise is another failure.
        if evidence.magnitude < 1e-6 * min(original.magnitude, 1):
            return False
        if self.cause is None or _cause(original) != self.cause:
            return True
        return _cause(evidence) == self.cause


def shrink(
    target: Target, original: Evidence, run: Callable[[list[Dataset]], list[Trial]], kept_columns: Collection[str]
) -> Trial:
    """The smallest failing trial found within the limits of time and trials, which may be the original."""
    best, table = original.trial, original.table
    deadline = time.monotonic() + MAX_SECONDS

    def reduce(count: Callable[[Value], int], take: Callable[[Value, np.ndarray], Value]) -> None:
        nonlocal best, table
        parts, trials_left = 2, _MOST_TRIALS
        while (size := count(table)) > 1:
            parts = min(parts, size)
            candidates = _candidates(size, parts)
            for start in range(0, len(candidates), _AT_ONCE):
                if trials_left <= 0 or time.monotonic() > deadline:
                    return
                tables = [take(table, kept()) for kept in candidates[start : start + _AT_ONCE]]
                trials_left -= len(tables)
                trials = run([best.dataset._replace(table=encode_table(candidate)) for candidate in tables])
                found = next((at for at, trial in enumerate(trials) if target.fails_like(original, trial)), None)
                if found is not None:
                    best, table = trials[found], tables[found]
                    parts = 2 if count(table) <= size / 2 else max(parts - 1, 2)
                    break
            else:
                if parts == size:
                    return
                parts *= 2

    def optional(table: Value) -> list[int]:
        return [at for at, name in enumerate(table.names or ()) if name not in kept_columns]

    def with_columns(table: Value, kept: np.ndarray) -> Value:
        dropped = set(np.delete(optional(table), kept))
        return take_columns(table, [at for at in range(len(table.data)) if at not in dropped])

    reduce(lambda table: len(optional(table)), with_columns)
    reduce(lambda table: table.row_count, take_rows)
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
    diagnosis.add(evidence)
    return diagnosis.conclude(agreeing=0)[0]
