"""One quantity's running account over all data sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rparity.compare.blocks import Block
from rparity.compare.elements import Rule, judge, mode_of, plain_errors
from rparity.compare.failures import Examiner, Failure, Failures
from rparity.compare.matching import Match
from rparity.compare.noise import Noise
from rparity.compare.order import Ranking, order_failure
from rparity.pair.model import Quantity
from rparity.values.cells import Cells

if TYPE_CHECKING:
    from rparity.compare.monte_carlo.judging import Finding
    from rparity.compare.values_table import ValuesTable

_PLOT_BINS = 120


class Means(NamedTuple):
    """What all tallies of a comparison share."""

    table: ValuesTable | None
    examiner: Callable[[], Examiner | None]
    noise: Noise


class Tally:
    def __init__(self, name: str, settings: Quantity, rule: Rule, means: Means) -> None:
        self.name, self.settings, self.rule = name, settings, rule
        self.values = self.missing = self.within_noise = self.unmeasured = 0
        self.has_informative_value = self.is_permuted = self.varies = False
        self.table = ""
        self.one_sided: Match | None = None
        self.ordinary, self.stressed = Failures(means.examiner()), Failures(means.examiner())
        self.faults: list[tuple[str, str, str, str, str]] = []
        self._table, self._noise, self._ranking = means.table, means.noise, Ranking()
        self._first: np.ndarray | None = None
        self._numbers: list[np.ndarray] = []
        self._largest: list[np.ndarray] = []

    @property
    def only_in(self) -> str | None:
        return self.one_sided and self.one_sided.side

    def conclude(self, false_alarm_rate: float) -> Finding | None:
        """Once all is added: what only all data sets together can show."""
        failing = {*self.ordinary.numbers, *self.stressed.numbers}
        for number, failure in self._ranking.broken():
            if number not in failing:
                self._add_difference(number, failure) if failure else self.ordinary.numbers.append(number)
        return None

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
            self.table = block.match.table
            self.is_permuted |= bool(block.match.port_order)
            self.varies = self.varies or self._differs_from_first(block)
            if len(block.r):
                if not self.rule.invariance:
                    self._ranking.add(block)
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
        # The rows of a data frame must be in R's order, though their labels have lined them up.
        moved = [
            bool(b.match.port_order and b.match.r and b.match.r.are_rows) and not self._has_any_order for b in blocks
        ]
        is_doubtful = np.logical_or.reduceat(wrong, starts) | bool(self.rule.invariance) | np.repeat(moved, counts)
        doubtful = np.flatnonzero(is_doubtful)
        owners = (firsts.searchsorted(doubtful, "right") - 1).tolist()
        places = [(at, owner, at - firsts[owner]) for at, owner in zip(doubtful.tolist(), owners, strict=True)]
        matches = (blocks[owner].match_at(within) for _, owner, within in places)
        judged = [
            Failure(blocks[owner].trials[within], match, judge(match, self.rule))
            for (_, owner, within), match in zip(places, matches, strict=True)
        ]
        forgiven, unmeasured = self._noise.forgive(judged, self.rule)
        self.within_noise, self.unmeasured = self.within_noise + forgiven, self.unmeasured + unmeasured
        for (at, owner, within), failure in zip(places, judged, strict=True):
            assert failure.judgement
            part = slice(starts[at], starts[at] + sizes[at])
            r[part], python[part] = failure.judgement.r.values, failure.judgement.python.values
            errors[part], wrong[part] = failure.judgement.errors, failure.judgement.wrong
            if wrong[part].any() or moved[owner]:
                shown = failure if wrong[part].any() else order_failure(failure.trial, failure.match)
                self._add_difference(blocks[owner].numbers[within], shown)
        present = ~Cells(r, r.shape, mode).missing | wrong
        self.values += int(present.sum())
        self.missing += int(r.size - present.sum())
        if not self.has_informative_value:
            # One value can always be shifted onto another.
            least = 2 if self.rule.invariance == "additive_constant" else 1
            self.has_informative_value = bool((np.add.reduceat(present, starts, dtype=int) >= least).any())
        self._note_errors([number for block in blocks for number in block.numbers], np.maximum.reduceat(errors, starts))
        if self._table:
            self._table.add(self.name, blocks, r, python, errors, wrong, sorted_away=self._has_any_order)

    @property
    def _has_any_order(self) -> bool:
        return self.rule.invariance == "order"

    def _differs_from_first(self, block: Block) -> bool:
        values = block.r.reshape(len(block.trials), block.size)
        self._first = values[0].copy() if self._first is None else self._first
        if self._first.shape != values.shape[1:] or self._first.dtype != values.dtype:
            return True
        return not ((values == self._first) | ((values != values) & (self._first != self._first))).all()

    def _add_without_values(self, block: Block) -> None:
        self._note_errors(block.numbers, np.array([1.0 if block.match.problem else 0.0]))
        if block.match.problem == "absent":
            self.one_sided = self.one_sided or block.match
        if block.match.problem:
            self.has_informative_value = True
            self._add_difference(block.numbers[0], Failure(block.trials[0], block.match, None))

    def _add_difference(self, number: int, failure: Failure) -> None:
        (self.stressed if failure.trial.call.is_stress else self.ordinary).add(number, failure)

    def _note_errors(self, numbers: Sequence[int], largest: np.ndarray) -> None:
        self._numbers.append(np.array(numbers))
        self._largest.append(largest)
