"""One quantity's running account over all data sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rparity.comparison.alignment import Match
from rparity.comparison.cells import Cells
from rparity.comparison.elements import Judgement, Rule, judge, mode_of, plain_errors, relative_errors
from rparity.comparison.record import Mismatch
from rparity.comparison.trial import Trial
from rparity.diagnosis.diagnosis import Diagnosis
from rparity.diagnosis.evidence import Evidence
from rparity.pairs.model import Quantity

if TYPE_CHECKING:
    from rparity.report.values_table import ValuesTable

_MOST_SHOWN = 5
_PLOT_BINS = 120


class Entry(NamedTuple):
    """`number` is the data set's position in the study."""

    number: int
    trial: Trial
    match: Match


class Tally:
    def __init__(self, name: str, settings: Quantity, rule: Rule, table: ValuesTable | None) -> None:
        self.name, self.settings, self.rule = name, settings, rule
        self.values = 0
        self.has_informative_value = False
        self.differing: list[int] = []
        self.r_drew_random_numbers = False
        self.has_structural_problem = False
        self.worst: list[Mismatch] = []
        self.diagnosis = Diagnosis()
        self._table = table
        self._numbers: list[np.ndarray] = []
        self._largest: list[np.ndarray] = []

    @property
    def numbers(self) -> np.ndarray:
        """The data sets that had this quantity."""
        return np.concatenate(self._numbers) if self._numbers else np.empty(0, int)

    @property
    def max_rel_error(self) -> float:
        return max((float(chunk.max()) for chunk in self._largest), default=0.0)

    def add(self, entries: Sequence[Entry]) -> None:
        """Most values simply agree, so all are first tested in one array. Only the rest are judged one by one."""
        by_mode = defaultdict(list)
        for entry in entries:
            _, r, python, problem, *_ = entry.match
            if problem or not (r and python and r.values.size):
                self._add_without_values(entry)
            else:
                by_mode[mode_of(r, python)].append(entry)
        for mode, group in by_mode.items():
            self._add_values(group, mode)

    def error_by_dataset(self, total: int) -> list[float | None]:
        bins = min(total, _PLOT_BINS)
        largest = np.full(bins, -1.0)
        for numbers, errors in zip(self._numbers, self._largest, strict=True):
            np.maximum.at(largest, numbers * bins // total, errors)
        return [None if error < 0 else float(f"{error:.2g}") for error in largest]

    def _add_values(self, entries: list[Entry], mode: str) -> None:
        r_parts = [entry.match.r.values for entry in entries]  # type: ignore[union-attr]
        r, python = np.concatenate(r_parts), np.concatenate([entry.match.python.values for entry in entries])  # type: ignore[union-attr]
        sizes = np.fromiter(map(len, r_parts), int, len(entries))
        starts = np.cumsum(sizes) - sizes
        errors, wrong = plain_errors(r, python, mode, self.rule)
        doubtful = np.flatnonzero(np.logical_or.reduceat(wrong, starts) | bool(self.rule.invariance))
        for at in doubtful.tolist():
            part = slice(starts[at], starts[at] + sizes[at])
            judgement = judge(entries[at].match, self.rule)
            r[part], python[part], errors[part], wrong[part] = (
                judgement.r.values,
                judgement.python.values,
                *judgement[2:],
            )
            if judgement.wrong.any():
                self._add_difference(entries[at], judgement)
        self.values += r.size
        if not self.has_informative_value:
            present = ~Cells(r, r.shape, mode).missing | wrong
            # One value can always be shifted onto another.
            least = 2 if self.rule.invariance == "additive_constant" else 1
            self.has_informative_value = bool((np.add.reduceat(present, starts, dtype=int) >= least).any())
        self._note_errors([entry.number for entry in entries], np.maximum.reduceat(errors, starts))
        if self._table:
            self._table.add(self.name, entries, r, python, errors, wrong, sorted_away=self.rule.invariance == "order")

    def _add_without_values(self, entry: Entry) -> None:
        self._note_errors([entry.number], np.array([1.0 if entry.match.problem else 0.0]))
        if entry.match.problem:
            self.has_informative_value = self.has_structural_problem = True
            self._add_difference(entry, None)

    def _add_difference(self, entry: Entry, judgement: Judgement | None) -> None:
        self.differing.append(entry.number)
        self.r_drew_random_numbers |= entry.trial.r.drew_random_numbers
        self.diagnosis.add(Evidence(entry.trial, entry.match, judgement))
        largest = judgement.errors[judgement.wrong].max() if judgement else 1.0
        if len(self.worst) < _MOST_SHOWN or largest > _size(self.worst[-1]):
            found = mismatches(entry.trial.dataset.name, entry.match, judgement)
            self.worst = sorted([*self.worst, *found], key=_size, reverse=True)[:_MOST_SHOWN]

    def _note_errors(self, numbers: list[int], largest: np.ndarray) -> None:
        self._numbers.append(np.array(numbers))
        self._largest.append(largest)


def mismatches(dataset: str, match: Match, judgement: Judgement | None) -> list[Mismatch]:
    """The worst values of one data set."""
    if judgement is None:
        r, python = (
            "absent" if match.problem == "absent" and not c else c.described() if c else "a list" for c in match[1:3]
        )
        return [Mismatch(dataset, "", r, python, None)]
    wrong = np.flatnonzero(judgement.wrong)
    worst = wrong[np.argsort(-judgement.errors[wrong], kind="stable")[:_MOST_SHOWN]]
    return [mismatch_at(dataset, judgement.r, judgement.python, at) for at in worst.tolist()]


def mismatch_at(dataset: str, r: Cells, python: Cells, at: int) -> Mismatch:
    if r.kind == "text":
        return Mismatch(dataset, r.position(at), r.spelled(at), python.spelled(at), None)
    error = float(relative_errors(r.values[at : at + 1], python.values[at : at + 1])[0])
    digits = int(np.clip(3 - np.floor(np.log10(max(error, 1e-17))), 7, 17))
    return Mismatch(dataset, r.position(at), r.spelled(at, digits), python.spelled(at, digits), error)


def _size(mismatch: Mismatch) -> float:
    return 1.0 if mismatch.rel_error is None else mismatch.rel_error
