"""The running account of a quantity that is compared within Monte Carlo error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rparity.compare.blocks import Block
from rparity.compare.elements import Judgement, Rule, relative_errors
from rparity.compare.failures import MOST_SHOWN, Examiner, Failure, mismatch_at
from rparity.compare.matching import Match
from rparity.compare.monte_carlo.judging import Estimate, Finding, MonteCarloTest
from rparity.compare.monte_carlo.standard_errors import CHECKING_REPEATS, SUFFIX
from rparity.compare.tally import Tally
from rparity.pair.model import Quantity
from rparity.values.cells import Cells

if TYPE_CHECKING:
    from rparity.compare.values_table import ValuesTable

# Nine runs with an honest error lie this close together less than once in a million times.
_MOST_OVERSTATED = 8


class _UnknownErrorError(Exception):
    """One side's Monte Carlo error cannot be told. The arguments are the side and the reason."""


class MonteCarloTally(Tally):
    def __init__(
        self,
        name: str,
        settings: Quantity,
        rule: Rule,
        table: ValuesTable | None,
        examiner: Callable[[], Examiner | None],
    ) -> None:
        super().__init__(name, settings, rule, table, examiner)
        self._test = MonteCarloTest(settings.max_standard_error)
        self._estimates: dict[int, tuple[str, Cells, Cells]] = {}

    def add(self, blocks: Sequence[Block]) -> None:
        """Each block is of one data set."""
        for block in blocks:
            if not len(block.r) or block.r.dtype == object:
                super().add([block])
                continue
            try:
                self._add_estimates(block)
            except _UnknownErrorError as error:
                self.faults.append((error.args[0], "incomparable", error.args[1], "", block.trials[0].call.name))

    def _add_estimates(self, block: Block) -> None:
        (number,), (trial,), match = block.numbers, block.trials, block.match
        assert match.r and match.python
        r_repeats, python_repeats = block.repeats[: len(trial.r.repeats)], block.repeats[len(trial.r.repeats) :]
        r = self._estimate("R", match, match.r, match.r_error, r_repeats)
        python = self._estimate("Python", match, match.python, match.python_error, python_repeats)
        if not python.noise.any() and (relative_errors(match.r.values, python.values) <= self.rule.rtol).all():
            # The port has reproduced R's very stream, as one that imitates R's generator does.
            r = Estimate(match.r.values, python.noise, 1)
        r_cells, python_cells = (match.r._replace(values=side.values, kind="number") for side in (r, python))
        errors = relative_errors(r.values, python.values)
        wrong = ~(np.isfinite(r.values) & np.isfinite(python.values)) & (errors > 0)
        if wrong.any():
            self._add_difference(number, Failure(trial, match, Judgement(r_cells, python_cells, errors, wrong)))
        self._test.add(number, r, python, self.rule.atol + self.rule.rtol * np.abs(r.values))
        self._estimates[number] = (trial.call.name, r_cells, python_cells)
        self.values += errors.size
        self.has_informative_value |= not r_cells.missing.all() or bool(wrong.any())
        self._note_errors([number], errors.max(keepdims=True))
        if self._table:
            self._table.add(self.name, [block], r.values, python.values, errors, None)

    def conclude(self, false_alarm_rate: float) -> Finding | None:
        finding = self._test.conclude(false_alarm_rate) if self._estimates else None
        if finding:
            failures = self.ordinary
            failures.numbers = sorted(
                {*failures.numbers, *(n for n, _ in finding.suspects)}.difference(self.stressed.numbers)
            )
            shown = finding.suspects[: MOST_SHOWN - len(failures.worst)]
            failures.worst += [mismatch_at(*self._estimates[number], at) for number, at in shown]
        return finding

    def _estimate(
        self, side: str, first: Match, own: Cells, error: Cells | None, repeats: Sequence[Match | None]
    ) -> Estimate:
        measured = self._measured(side, first, repeats) if repeats else None
        if measured and len(repeats) > CHECKING_REPEATS:
            return measured
        finite = np.isfinite(own.values)
        if error is None or error.kind == "text" or not ((error.values >= 0) & np.isfinite(error.values))[finite].all():
            raise _UnknownErrorError(
                side, f"{self.name}{SUFFIX} must be finite and not negative, wherever {self.name} is finite"
            )
        if measured and 0 < (spread := np.linalg.norm(measured.noise[finite])) * _MOST_OVERSTATED < (
            claimed := np.linalg.norm(error.values[finite])
        ):
            raise _UnknownErrorError(
                side,
                f"{self.name}{SUFFIX} is {claimed / spread:.0f} times the spread of {self.name} under other "
                "seeds, so it is no Monte Carlo error. If it is a result in its own right, "
                "name it with --monte-carlo too",
            )
        return Estimate(own.values, error.values, 1)

    def _measured(self, side: str, first: Match, repeats: Sequence[Match | None]) -> Estimate:
        runs = []
        for match in (first, *repeats):
            if (
                not (match and match.r and match.python and first.r)
                or match.problem
                or (match.r.shape, match.r.labels) != (first.r.shape, first.r.labels)
            ):
                raise _UnknownErrorError(side, f"the shape or the labels of {self.name} change with the seed; fix them")
            runs.append((match.r if side == "R" else match.python).values)
        if (np.isfinite(runs) != np.isfinite(runs[0])).any():
            raise _UnknownErrorError(side, f"{self.name} is finite under some seeds only, so it has no standard error")
        # The first run may have had the program's own fixed seed, which all data sets share.
        return Estimate.of_repeats(runs[1:] if len(repeats) > CHECKING_REPEATS else runs)
