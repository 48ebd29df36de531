"""Where one quantity differs, and by how much."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from rparity.compare.elements import Judgement, relative_errors
from rparity.compare.matching import Match
from rparity.compare.trial import Trial
from rparity.record import Mismatch
from rparity.values.cells import Cells

MOST_SHOWN = 5


class Failure(NamedTuple):
    """One quantity differs in one trial. There is no `judgement` if the sides could not be lined up."""

    trial: Trial
    match: Match
    judgement: Judgement | None


class Examiner(Protocol):
    """Sees each failure as it passes, since they are too many to keep."""

    # Once it has concluded: the invariance that would make the difference vanish.
    invariance: str | None

    def add(self, failure: Failure) -> None: ...

    def conclude(self, agreeing: int) -> tuple[str | None, str]: ...


class Failures:
    """The data sets on which a quantity differs, and their worst values."""

    def __init__(self, examiner: Examiner | None) -> None:
        self.numbers: list[int] = []
        self.worst: list[Mismatch] = []
        self.examiner = examiner
        self.r_drew_random_numbers = self.are_structural = False

    def add(self, number: int, failure: Failure) -> None:
        judgement = failure.judgement
        self.numbers.append(number)
        self.r_drew_random_numbers |= failure.trial.r.drew_random_numbers
        self.are_structural |= judgement is None
        if self.examiner:
            self.examiner.add(failure)
        largest = judgement.errors[judgement.wrong].max() if judgement else 1.0
        if len(self.worst) < MOST_SHOWN or largest > _size(self.worst[-1]):
            self.worst = sorted([*self.worst, *mismatches(failure)], key=_size, reverse=True)[:MOST_SHOWN]


def mismatches(failure: Failure) -> list[Mismatch]:
    """The worst values of one data set."""
    dataset, match, judgement = failure.trial.call.name, failure.match, failure.judgement
    if judgement is None:
        lacking = {"R": 1, "Python": 0}.get(match.side)
        r, python = (
            "absent" if side == lacking else c.described() if c else "a list" for side, c in enumerate(match[1:3])
        )
        return [Mismatch(dataset, "", r, python, None)]
    wrong = np.flatnonzero(judgement.wrong)
    worst = wrong[np.argsort(-judgement.errors[wrong], kind="stable")[:MOST_SHOWN]]
    return [mismatch_at(dataset, judgement.r, judgement.python, at) for at in worst.tolist()]


def mismatch_at(dataset: str, r: Cells, python: Cells, at: int) -> Mismatch:
    if r.kind == "text":
        return Mismatch(dataset, r.position(at), r.spelled(at), python.spelled(at), None)
    error = float(relative_errors(r.values[at : at + 1], python.values[at : at + 1])[0])
    digits = int(np.clip(3 - np.floor(np.log10(max(error, 1e-17))), 7, 17))
    return Mismatch(dataset, r.position(at), r.spelled(at, digits), python.spelled(at, digits), error)


def _size(mismatch: Mismatch) -> float:
    return 1.0 if mismatch.rel_error is None else mismatch.rel_error
