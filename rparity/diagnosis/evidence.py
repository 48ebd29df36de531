"""What one failing data set shows about one quantity."""

from functools import cached_property

import numpy as np

from rparity.compare.failures import Failure
from rparity.values.cells import Cells, cells_of
from rparity.values.layout import Layout

_FIT = 1e-7


class Evidence:
    """`r` and `python` are the numbers that differ. They are empty if the sides could not be lined up, or are text."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure
        self.trial, self.match, self.judgement = _, _, judgement = failure
        self.r = self.python = np.empty(0)
        if judgement and judgement.r.kind in ("number", "whole"):
            self.r, self.python = judgement.r.values[judgement.wrong], judgement.python.values[judgement.wrong]

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.trial.call.arguments)

    @property
    def rows(self) -> int:
        return self.layout.row_count

    @cached_property
    def columns(self) -> list[Cells]:
        return [cells for _, column in self.layout.columns() if (cells := cells_of(column))]

    @cached_property
    def data_have_missing_values(self) -> bool:
        return any(column.missing.any() for column in self.columns)

    @cached_property
    def is_finite(self) -> bool:
        return bool(self.r.size and np.isfinite(self.r).all() and np.isfinite(self.python).all())

    @property
    def magnitude(self) -> float:
        return float(max(np.abs(self.r).max(), np.abs(self.python).max())) if self.is_finite else np.inf

    @cached_property
    def is_round(self) -> bool:
        """Whole numbers and simple fractions fit many a pattern by chance."""
        both = np.concatenate([self.r, self.python]) * 1200
        return bool((np.abs(both - np.rint(both)) < 1e-9 * np.abs(both) + 1e-300).all())

    @property
    def all_differ(self) -> bool:
        assert self.judgement
        return bool((self.judgement.wrong | self.judgement.r.missing).all())

    def warned(self, words: str) -> bool:
        return any(words in warning for outcome in self.trial[1:] for warning in outcome.warnings)

    def explains(self, predicted: np.ndarray | float) -> bool:
        """Whether Python's values are `predicted`: closely, and far more closely than they are R's."""
        if not self.r.size:
            return False
        # A relation may lead to an infinity, as the log of 0 does.
        miss = np.where(self.python == predicted, 0, np.abs(self.python - predicted))
        if not np.isfinite(miss).all():
            return False
        noise = 1e-14 * np.abs(self.r)
        return bool(
            ((miss <= _FIT * np.abs(self.python) + noise) & (miss <= 1e-4 * np.abs(self.python - self.r) + noise)).all()
        )


def alike(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape or (first.dtype == object) != (second.dtype == object):
        return False
    if first.dtype == object:
        return bool((first == second).all())
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return bool(np.isclose(first, second, rtol=1e-8, atol=1e-15 * scale * (first < 0).any(), equal_nan=True).all())
