"""One side divides a sum of squares by n, and the other by n − 1 or n − k."""

from collections.abc import Iterator

import numpy as np

from rparity.diagnosis.evidence import Evidence
from rparity.diagnosis.pattern import Pattern

_MOST_GROUPS = 1000
# How the variance enters: as itself, a standard deviation, a z or t statistic, a precision, or in a skewness or
# kurtosis.
_POWERS = {1.0: "{}", 0.5: "√({})", -0.5: "", -1.0: "", -1.5: "({})^−3/2", -2.0: "({})^−2"}


class VarianceDivisor(Pattern):
    """A form is (what R takes off n, what Python takes off n, the power of the variance)."""

    cause, can_fit_by_chance = "variance_divisor", True
    outranks = ("constant_factor", "constant_offset", "rounding")

    def __init__(self) -> None:
        self._forms: dict[tuple[int, int, float], set[int]] | None = None
        self._only_gaps_of_one = True
        self._first: dict[tuple[int, int, float], int] = {}

    def fits(self, evidence: Evidence) -> bool:
        if evidence.r.size and np.isnan(evidence.r).all() and not evidence.python.any():
            # Of a single value, dividing by n gives 0, and by n − 1 nothing.
            return evidence.rows == 1
        if not evidence.is_finite or not (evidence.python / evidence.r > 0).all():
            return False
        # Counts have simple ratios too. So do shares, of which a single one is believed only for the number of rows.
        are_counts = not ((evidence.r % 1).any() or (evidence.python % 1).any())
        self._only_gaps_of_one &= are_counts and bool((np.abs(evidence.python - evidence.r) == 1).all())
        if self._forms is None:
            self._forms = {form: set() for form in _forms(evidence.layout.column_count)}
        ratio = evidence.python / evidence.r
        for form, seen in list(self._forms.items()):
            r_less, python_less, power = form
            variances = ratio ** (1 / power)
            # Each value implies an n, which must be a size that the data really have.
            n = np.rint((r_less - variances * python_less) / (1 - variances))
            predicted = evidence.r * ((n - r_less) / (n - python_less)) ** power
            if evidence.explains(predicted) and _are_sizes(
                set(n.tolist()), evidence, evidence.is_round and evidence.r.size == 1
            ):
                seen.update(n[:10].astype(int).tolist() if len(seen) < 10 else ())
                self._first.setdefault(form, int(n[0]))
            else:
                del self._forms[form]
        return bool(self._forms)

    def is_convincing(self) -> bool:
        return not self._only_gaps_of_one and self._best() is not None

    def sentence(self) -> str:
        form = self._best()
        assert form
        r_less, python_less, power = form
        n = self._first[form]
        if power in (-0.5, -1.0):
            # Either reading fits: the ratio alone cannot tell a variance from its reciprocal.
            ratio = _POWERS[-power].format(f"{n - python_less}/{n - r_less}")
            divisors = " and ".join(f"n−{less}" if less else "n" for less in (python_less, r_less))
            return f"Python/R = {ratio} and n = {n}: the sides use different divisors for a variance, {divisors}."
        ratio = _POWERS[power].format(f"{n - r_less}/{n - python_less}")
        ours, theirs = (f"n−{less}" if less else "n" for less in (python_less, r_less))
        return f"Python/R = {ratio} and n = {n}: divisor {ours} where R uses {theirs}."

    def _best(self) -> tuple[int, int, float] | None:
        # With a single small n, the ratio is a common factor such as 1/2, which has likelier causes.
        convincing = (
            form for form, sizes in (self._forms or {}).items() if len(sizes) > 1 or min(sizes) >= 3 * max(form[:2])
        )
        return next(convincing, None)


def _forms(columns: int) -> Iterator[tuple[int, int, float]]:
    """The likeliest first.

    R's n − 1 against Python's n gives the same ratio as the reverse under the opposite power.
    """
    yield from ((1, 0, power) for power in _POWERS)
    for fitted in range(2, min(columns + 2, 30)):
        yield from ((fitted, less, power) for less in (0, 1) for power in (1.0, 0.5, -0.5, -1.0))


def _are_sizes(wanted: set[float], evidence: Evidence, only_rows: bool) -> bool:
    for size in [evidence.rows] if only_rows else _sizes(evidence):
        wanted.discard(size)
        if not wanted:
            return True
    return False


def _sizes(evidence: Evidence) -> Iterator[int]:
    rows = evidence.rows
    for part in evidence.layout.parts:
        yield from (size for dimension, size in enumerate(part.shape) if not dimension or size > 4)
    yield from (int((~column.missing).sum()) for column in evidence.columns if len(column.shape) == 1)
    columns = [column for column in evidence.columns if column.shape[0] == rows]
    present = [~column.missing.reshape(rows, -1, order="F") for column in columns] or [np.ones((rows, 1), bool)]
    yield from np.hstack(present).sum(axis=0).tolist()
    complete = np.hstack(present).all(axis=1)
    yield int(complete.sum())
    for column in columns:
        if column.kind in ("text", "whole") and column.values.size == rows:
            for kept in (~column.missing, complete & ~column.missing):
                counts = np.unique(column.values[kept], return_counts=True)[1]
                if len(counts) <= min(_MOST_GROUPS, rows / 2):
                    yield from counts.tolist()
