"""Where one quantity differs, and by how much."""

import numpy as np

from rparity.comparison.elements import relative_errors
from rparity.comparison.record import Mismatch
from rparity.diagnosis.diagnosis import Diagnosis
from rparity.diagnosis.evidence import Evidence
from rparity.values.cells import Cells

MOST_SHOWN = 5


class Failures:
    """The data sets on which a quantity differs, their worst values, and what they suggest."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.worst: list[Mismatch] = []
        self.diagnosis = Diagnosis()
        self.r_drew_random_numbers = self.are_structural = False

    def add(self, number: int, evidence: Evidence) -> None:
        judgement = evidence.judgement
        self.numbers.append(number)
        self.r_drew_random_numbers |= evidence.trial.r.drew_random_numbers
        self.are_structural |= judgement is None
        self.diagnosis.add(evidence)
        largest = judgement.errors[judgement.wrong].max() if judgement else 1.0
        if len(self.worst) < MOST_SHOWN or largest > _size(self.worst[-1]):
            self.worst = sorted([*self.worst, *mismatches(evidence)], key=_size, reverse=True)[:MOST_SHOWN]


def mismatches(evidence: Evidence) -> list[Mismatch]:
    """The worst values of one data set."""
    dataset, match, judgement = evidence.trial.dataset.name, evidence.match, evidence.judgement
    if judgement is None:
        lacking = {"only R returns it": 1, "only Python returns it": 0}.get(match.detail)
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
