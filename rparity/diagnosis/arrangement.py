"""The right values in the wrong places."""

from collections.abc import Callable

import numpy as np

from rparity.diagnosis.evidence import Evidence, alike
from rparity.diagnosis.pattern import Pattern
from rparity.values.cells import Cells

_CONSTANT = ("constant_factor", "constant_offset")
_ORDERS: dict[str, Callable[[Cells, Cells], bool]] = {
    "The same values, but Python filled the array by rows, where R fills by columns: reshape with order='F'.": (
        lambda r, python: len(r.shape) > 1 and alike(r.values, python.array.ravel(order="C"))
    ),
    "The same values, but Python filled the array by columns, where R has it by rows: reshape with order='C'.": (
        lambda r, python: len(r.shape) > 1 and alike(r.array.ravel(order="C"), python.values)
    ),
    "The same values in reverse order.": lambda r, python: (
        alike(r.array[..., ::-1], python.array) or alike(r.array[::-1], python.array)
    ),
    "The same values, but sorted in Python.": lambda r, python: alike(_sorted(r), python.values),
    "The same values, but sorted in R.": lambda r, python: alike(r.values, _sorted(python)),
}


class Transposed(Pattern):
    cause, outranks = "transposed", ("reordered", "sign", "reciprocal", "complement", *_CONSTANT)

    def fits(self, evidence: Evidence) -> bool:
        r, python = evidence.match.r, evidence.match.python
        return bool(
            r and python and len(r.shape) > 1 and alike(r.array.T, python.array) and not alike(r.array, python.array)
        )

    def sentence(self) -> str:
        return "Python's array is the transpose of R's."


class Reordered(Pattern):
    cause = "reordered"

    def __init__(self) -> None:
        self._orders = dict(_ORDERS)
        self._are_vectors = True

    def fits(self, evidence: Evidence) -> bool:
        if not evidence.judgement:
            return False
        r, python = evidence.judgement[:2]
        if not alike(_sorted(r), _sorted(python)) or alike(r.values, python.values):
            return False
        # Values that have changed places under their labels are wrong in any order.
        self._are_vectors &= len(r.shape) == 1 and not evidence.match.is_ordered
        self._orders = {words: holds for words, holds in self._orders.items() if holds(r, python)}
        return True

    def sentence(self) -> str:
        return next(iter(self._orders), "The same values in another order.")

    @property
    def invariance(self) -> str | None:
        return "order" if self._are_vectors else None


class Shifted(Pattern):
    # Padded with a missing value, a shifted vector is also a permutation.
    cause, outranks = "off_by_one", ("reordered", *_CONSTANT)

    def __init__(self, step: int) -> None:
        self._step = step
        self._distinct = 0

    def fits(self, evidence: Evidence) -> bool:
        if not evidence.judgement or len(evidence.judgement.r.shape) > 1:
            return False
        r, python = (cells.values[:: self._step] for cells in evidence.judgement[:2])
        self._distinct = max(self._distinct, len(set(r[1:100].tolist())))
        # In an evenly spaced sequence a shift is also a constant offset, and says nothing of positions.
        evenly_spaced = r.dtype != object and len(r) > 2 and alike(np.diff(r)[1:], np.diff(r)[:-1])
        return not evenly_spaced and alike(r[1:], python[:-1])

    def is_convincing(self) -> bool:
        return self._distinct >= 3

    def sentence(self) -> str:
        return (
            f"Python's values are R's, one position {'earlier' if self._step > 0 else 'later'}: an index is off by one."
        )


def _sorted(cells: Cells) -> np.ndarray:
    return np.array(sorted(cells.values, key=repr), object) if cells.kind == "text" else np.sort(cells.values)


def patterns() -> list[Pattern]:
    return [Transposed(), Reordered(), Shifted(1), Shifted(-1)]
