"""One quantity's running account over all data sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rparity.compare.blocks import Block
from rparity.compare.elements import Rule, judge, mode_of, plain_errors
from rparity.compare.failures import Examiner, Failure, Failures
from rparity.pair.model import Quantity
from rparity.values.cells import Cells

if TYPE_CHECKING:
    from rparity.compare.values_table import ValuesTable

_PLOT_BINS = 120


class Tally:
    def __init__(
        self,
        name: str,
        settings: Quantity,
        rule: Rule,
        table: ValuesTable | None,
        examiner: Callable[[], Examiner | None],
    ) -> None:
        self.name, self.settings, self.rule = name, settings, rule
        self.values = 0
        self.has_informative_value = self.is_permuted = False
        self.only_in: str | None = None
        self.ordinary, self.stressed = Failures(examiner()), Failures(examiner())
        self.faults: list[tuple[str, str, str, str, str]] = []
        self._table = table
        self._numbers: list[np.ndarray] = []
        self._largest: list[np.ndarray] = []

    @property
    def numbers(self) -> np.ndarray:
        """The data sets that had this quantity."""
        return np.concatenate(self._numbers) if self._numbers else np.empty(0, int)

    @property
    def differing(self) -> int:
        return len(self.ordinary.numbers) + len(self.stressed.numbers)

    @property
    def failures(self) -> Failures:
        """Stress data fail for reasons of their own, which must not hide why the user's data do."""
        return self.ordinary if self.ordinary.numbers else self.stressed

    @property
    def max_rel_error(self) -> float:
        return max((float(chunk.max()) for chunk in self._largest), default=0.0)

    def add(self, blocks: Sequence[Block]) -> None:
        """Most values simply agree, so all are first tested in one array. Only the rest are judged one by one."""
        by_mode = defaultdict(list)
        for block in blocks:
            self.is_permuted |= block.match.is_permuted
            if len(block.r):
                by_mode[mode_of(block.match)].append(block)
            else:
                self._add_without_values(block)
        for mode, group in by_mode.items():
            self._add_values(group, mode)

    def error_by_dataset(self, total: int) -> list[float | None]:
        bins = min(total, _PLOT_BINS)
        largest = np.full(bins, -1.0)
        for numbers, errors in zip(self._numbers, self._largest, strict=True):
            np.maximum.at(largest, numbers * bins // total, errors)
        return [None if error < 0 else float(f"{error:.2g}") for error in largest]

    def _add_values(self, blocks: list[Block], mode: str) -> None:
        r, python = np.concatenate([block.r for block in blocks]), np.concatenate([block.python for block in blocks])
        counts = [len(block.trials) for block in blocks]
        sizes = np.repeat([block.size for block in blocks], counts)
        starts, firsts = np.cumsum(sizes) - sizes, np.cumsum([0, *counts])
        errors, wrong = plain_errors(r, python, mode, self.rule)
        doubtful = np.flatnonzero(np.logical_or.reduceat(wrong, starts) | bool(self.rule.invariance))
        for at, owner in zip(doubtful.tolist(), (firsts.searchsorted(doubtful, "right") - 1).tolist(), strict=True):
            block, within, part = blocks[owner], at - firsts[owner], slice(starts[at], starts[at] + sizes[at])
            match = block.match_at(within)
            judgement = judge(match, self.rule)
            r[part], python[part] = judgement.r.values, judgement.python.values
            errors[part], wrong[part] = judgement.errors, judgement.wrong
            if judgement.wrong.any():
                self._add_difference(block.numbers[within], Failure(block.trials[within], match, judgement))
        self.values += r.size
        if not self.has_informative_value:
            present = ~Cells(r, r.shape, mode).missing | wrong
            # One value can always be shifted onto another.
            least = 2 if self.rule.invariance == "additive_constant" else 1
            self.has_informative_value = bool((np.add.reduceat(present, starts, dtype=int) >= least).any())
        self._note_errors([number for block in blocks for number in block.numbers], np.maximum.reduceat(errors, starts))
        if self._table:
            self._table.add(self.name, blocks, r, python, errors, wrong, sorted_away=self.rule.invariance == "order")

    def _add_without_values(self, block: Block) -> None:
        self._note_errors(block.numbers, np.array([1.0 if block.match.problem else 0.0]))
        if block.match.problem == "absent":
            self.only_in = self.only_in or block.match.side
        if block.match.problem:
            self.has_informative_value = True
            self._add_difference(block.numbers[0], Failure(block.trials[0], block.match, None))

    def _add_difference(self, number: int, failure: Failure) -> None:
        (self.stressed if failure.trial.call.is_stress else self.ordinary).add(number, failure)

    def _note_errors(self, numbers: Sequence[int], largest: np.ndarray) -> None:
        self._numbers.append(np.array(numbers))
        self._largest.append(largest)
