"""What the failing data sets have in common, and the agreeing ones lack."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from rparity.errors import listed
from rparity.inputs.call import Call
from rparity.values.cells import cells_of
from rparity.values.layout import Layout

_MISSING = "with missing values"
# The chance, allowing for all the conditions tried, that failures at random would meet the one that is named.
_BY_CHANCE = 0.01


class Conditions:
    def __init__(self, names: list[str], calls: Callable[[], Iterable[Call]]) -> None:
        self._names, self._calls = names, calls

    def describe(self, compared: np.ndarray, differing: list[int]) -> tuple[str, bool]:
        """Words for where a quantity fails, and whether that is exactly where the data have missing values."""
        total, failures = len(compared), len(differing)
        if failures == total:
            return ("" if total == 1 else f"in all {total:,} data sets"), False
        share = f"in {failures:,} of {total:,} data sets"
        candidates = list(self._candidates(compared, np.array(differing)))
        # Of equally good conditions the first is the plainest.
        words, meeting = min(candidates, key=lambda candidate: candidate[1], default=("", total))
        if _log_choose(meeting, failures) - _log_choose(total, failures) < math.log(
            _BY_CHANCE / max(len(candidates), 1)
        ):
            return f"{share}, only {words}", words == _MISSING and meeting == failures
        return f"{share}: {listed((self._names[number] for number in sorted(differing)), 5)}", False

    def _candidates(self, compared: np.ndarray, differing: np.ndarray) -> Iterator[tuple[str, int]]:
        """Conditions that every failing data set meets, each with the number of all that meet it."""
        flags, measures = self._features
        for words, holds in sorted(flags.items(), key=lambda flag: flag[0].startswith("in ")):
            if holds[differing].all() and (meeting := int(holds[compared].sum())) < len(compared):
                yield words, meeting
        for name, values in measures.items():
            failing, everyone = values[differing], values[compared]
            if np.isnan(failing).any():
                continue
            low, high = failing.min(), failing.max()
            for relation, bound, meets in (("≥", low, everyone >= low), ("≤", high, everyone <= high)):
                if not meets[~np.isnan(everyone)].all():
                    relation = "=" if (everyone[meets] == bound).all() else relation
                    yield f"where {name} {relation} {_rounded_outward(bound, relation)}", int(meets.sum())

    @cached_property
    def _features(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        total = len(self._names)
        flags: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(total, bool))
        measures: defaultdict[str, np.ndarray] = defaultdict(lambda: np.full(total, np.nan))
        for number, call in enumerate(self._calls()):
            for name, value in _features_of(call) if call.arguments else ():
                if name in flags or name in measures or len(flags) + len(measures) < 200:
                    (flags if value is True else measures)[name][number] = value
        return flags, measures


def _features_of(call: Call) -> Iterator[tuple[str, bool | float]]:
    layout = Layout.of(call.arguments)
    rows = layout.row_count
    yield "n", rows
    yield ("with an odd number of rows" if rows % 2 else "with an even number of rows"), True
    for part in () if layout.is_one_table else layout.parts:
        if part.shape[0] != rows and part.shape != (1,):
            yield f"the length of {part.name}", part.shape[0]
        if part.shape[1:]:
            yield f"the number of columns of {part.name}", part.shape[1]
    largest = 0.0
    for name, column in layout.columns():
        if not (cells := cells_of(column)):
            continue
        values = cells.values[~cells.missing]
        if values.size < cells.values.size:
            yield _MISSING, True
        if cells.kind in ("number", "whole") and values.size:
            values = np.sort(values)
            repeated = np.count_nonzero(values[1:] == values[:-1])
            largest = max(largest, -values[0], values[-1])
            facts = {
                "with a constant column": 0 < repeated == values.size - 1,
                "with ties": repeated,
                f"with ties in {name}": repeated,
                "with infinite values": math.isinf(values[0]) or math.isinf(values[-1]),
                "with negative values": values[0] < 0,
                "with zeros": not values.all(),
            }
            yield from ((words, True) for words, holds in facts.items() if holds)
            if cells.values.size == 1:
                yield (f"the column {name}" if name == "n" else name), float(values[0])
    for name, value in json.loads(call.parameters).items():
        if isinstance(value, int | float):
            yield f"the parameter {name}", float(value)
    yield "the largest magnitude in the data", float(largest)
    yield f"in {call.group}", True


def _rounded_outward(bound: float, relation: str) -> str:
    """Short, and still true."""
    if relation == "=" or not math.isfinite(bound) or (bound % 1 == 0 and abs(bound) < 1e15):
        return f"{bound:,.15g}"
    unit = 10.0 ** (math.floor(math.log10(abs(bound))) - 2)
    return f"{(math.floor if relation == '≥' else math.ceil)(bound / unit) * unit:,.3g}"


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
