"""The running account of a quantity that is compared within Monte Carlo error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rparity.compare.blocks import Block
from rparity.compare.elements import Judgement, Rule, relative_errors
from rparity.compare.failures import MOST_SHOWN, Failure, mismatch_at
from rparity.compare.matching import Match
from rparity.compare.monte_carlo.draws import features_of
from rparity.compare.monte_carlo.judging import Estimate, Finding, MonteCarloTest
from rparity.compare.monte_carlo.standard_errors import CHECKING_REPEATS, SUFFIX
from rparity.compare.tally import Means, Tally
from rparity.pair.model import Quantity
from rparity.values.cells import Cells

if TYPE_CHECKING:
    pass

# Nine runs with an honest error lie this close together less than once in a million times.
_MOST_OVERSTATED = 8
_ESTIMATES = "If they are estimates, whose noise may differ, give the quantity `draws: false`."


class _UnknownErrorError(Exception):
    """One side's Monte Carlo error cannot be told. The arguments are the side and the reason."""


class MonteCarloTally(Tally):
    def __init__(self, name: str, settings: Quantity, rule: Rule, means: Means) -> None:
        super().__init__(name, settings, rule, means)
        self._of_draws = MonteCarloTest(None)
        self._features: dict[int, tuple[str, Cells, Cells]] = {}
        self._test = MonteCarloTest(settings.max_standard_error)
        self._estimates: dict[int, tuple[str, Cells, Cells]] = {}

    def add(self, blocks: Sequence[Block]) -> None:
        """Each block is of one data set."""
        for block in blocks:
            if not len(block.r) or block.r.dtype == object:
                super().add([block])
                continue
            self.varies = self.varies or self._differs_from_first(block)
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
        elif len(r_repeats) > CHECKING_REPEATS:
            r, python = self._add_distribution(block, r_repeats, python_repeats) or (r, python)
        r_cells, python_cells = (match.r._replace(values=side.values, kind="number") for side in (r, python))
        errors = relative_errors(r.values, python.values)
        wrong = ~(np.isfinite(r.values) & np.isfinite(python.values)) & (errors > 0)
        if wrong.any():
            self._add_difference(number, Failure(trial, match, Judgement(r_cells, python_cells, errors, wrong)))
        self._test.add(number, r, python, self.rule.atol + self.rule.rtol * np.abs(r.values))
        self._estimates[number] = (trial.call.name, r_cells, python_cells)
        present = int((~r_cells.missing | wrong).sum())
        self.values, self.missing = self.values + present, self.missing + errors.size - present
        self.has_informative_value |= present > 0
        self._note_errors([number], errors.max(keepdims=True))
        if self._table:
            self._table.add(self.name, [block], r.values, python.values, errors, None)

    def _add_distribution(
        self, block: Block, of_r: Sequence[Match | None], of_port: Sequence[Match | None]
    ) -> tuple[Estimate, Estimate] | None:
        """If the values are draws, returns each side's estimates by position, which no single draw can sway.

        A port that returns standard errors is not repeated, so its one run is judged by R's spread.
        """
        match, (number,), (trial,) = block.match, block.numbers, block.trials
        assert match.r and match.python
        r_runs = np.array([other.r.values for other in of_r if other and other.r])
        python_runs = np.array([other.python.values for other in of_port or [match] if other and other.python])
        if features := features_of(match.r, r_runs, python_runs, self.settings.draws):
            r, python = (Estimate.of_repeats(runs / features.units) for runs in (features.r, features.python))
            python = python if of_port else Estimate(python.values, r.noise, 1)
            self._of_draws.add(number, r, python, np.full(r.values.size, self.rule.rtol) * np.abs(r.values))
            shown = (
                Cells(side.values * features.units, r.values.shape, labels=(features.names,)) for side in (r, python)
            )
            self._features[number] = (trial.call.name, next(shown), next(shown))
            if python.noise.any() and of_port:
                r, python = (Estimate.of_repeats(np.clip(runs, *features.bounds)) for runs in (r_runs, python_runs))
                return r, python
        return None

    def conclude(self, false_alarm_rate: float) -> Finding | None:
        rate = false_alarm_rate / (2 if self._features else 1)
        finding, shown = self._test.conclude(rate) if self._estimates else None, self._estimates
        if finding and self._features and (of_draws := self._of_draws.conclude(rate)) and of_draws.suspects:
            summary = replace(finding.summary, largest_z=max(finding.summary.largest_z, of_draws.summary.largest_z))
            words = f"As draws, R's and the port's come from different distributions. {_ESTIMATES}"
            finding, shown = Finding(summary, words, of_draws.suspects), self._features
        if finding:
            failures = self.ordinary
            numbers = {*failures.numbers, *(number for number, _ in finding.suspects)}
            failures.numbers = sorted(numbers.difference(self.stressed.numbers))
            worst = finding.suspects[: MOST_SHOWN - len(failures.worst)]
            failures.worst += [mismatch_at(*shown[number], at) for number, at in worst]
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
                or match.r.shape != first.r.shape
                or (side == "R" and match.r.labels != first.r.labels)
            ):
                raise _UnknownErrorError(side, f"the shape or the labels of {self.name} change with the seed; fix them")
            runs.append((match.r if side == "R" else match.python).values)
        if (np.isfinite(runs) != np.isfinite(runs[0])).any():
            raise _UnknownErrorError(side, f"{self.name} is finite under some seeds only, so it has no standard error")
        # The first run may have had the program's own fixed seed, which all data sets share.
        return Estimate.of_repeats(runs[1:] if len(repeats) > CHECKING_REPEATS else runs)
