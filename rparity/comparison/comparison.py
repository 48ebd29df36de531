"""Takes a study's trials as a stream, and keeps the account from which its record is written."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rparity.comparison.alignment import Aligner, Match
from rparity.comparison.elements import Rule
from rparity.comparison.incidents import Incidents
from rparity.comparison.tally import Entry, Tally
from rparity.comparison.trial import Trial
from rparity.pairs.model import Pair, Quantity
from rparity.values.tree import UnsupportedValueError, Value
from rparity.values.wire import decode
from rparity.worker.protocol import Fault

if TYPE_CHECKING:
    from rparity.report.values_table import ValuesTable

MAX_QUANTITIES = 5000
DRAWS = "(random draws)"
_BATCH_TRIALS, _BATCH_BYTES = 2000, 16 << 20


class Comparison:
    def __init__(self, pair: Pair, table: ValuesTable | None = None) -> None:
        self.pair = pair
        self.aligner = Aligner(pair)
        self.names: list[str] = []
        self.groups: Counter[str] = Counter()
        self.compared = 0
        self.tallies: dict[str, Tally] = {}
        self.left_out: dict[str, None] = {}
        self.faults, self.warnings, self.refusals, self.divergences = Incidents(), Incidents(), Incidents(), Incidents()
        self.data_hash = hashlib.sha256()
        self._table = table
        self._pending: defaultdict[Tally, list[Entry]] = defaultdict(list)

    def take(self, trials: Iterable[Trial]) -> Comparison:
        count = size = 0
        for trial in trials:
            self._add(trial)
            count += 1
            size += len(trial.dataset.table) + len(trial.r.result or b"")
            if count >= _BATCH_TRIALS or size > _BATCH_BYTES:
                self._flush()
                count = size = 0
        self._flush()
        return self

    def _flush(self) -> None:
        for tally, entries in self._pending.items():
            tally.add(entries)
        self._pending.clear()

    def _add(self, trial: Trial) -> None:
        dataset, r, python = trial
        number = len(self.names)
        self.names.append(dataset.name)
        self.groups[dataset.group] += 1
        self.data_hash.update(dataset.table)
        for side, outcome in (("R", r), ("Python", python)):
            for warning in outcome.warnings:
                self.warnings.add(side, "warning", warning, "", dataset.name)
        if not (r.result and python.result):
            self._add_faults(trial)
            return
        side = "R"
        try:
            r_value = decode(r.result)
            side = "Python"
            python_value = decode(python.result)
        except UnsupportedValueError as error:
            self.faults.add(side, "incomparable", str(error), "", dataset.name)
            return
        self.compared += 1
        random = []
        for match in self.aligner.align(r_value, python_value):
            if tally := (not match.problem and self.tallies.get(match.name)) or self._tally_for(match, dataset.name):
                if tally.settings.monte_carlo:
                    random.append(Entry(number, trial, match))
                else:
                    self._pending[tally].append(Entry(number, trial, match))
        if random:
            self._add_monte_carlo(random, r_value, python_value)

    def _tally_for(self, match: Match, dataset: str) -> Tally | None:
        name = match.name
        if match.problem == "left_out":
            self.left_out[name] = None
        elif match.problem == "incomparable":
            self.faults.add(
                "R" if match.detail.startswith("R ") else "Python",
                "incomparable",
                f"{name}: {match.detail}",
                "",
                dataset,
            )
        elif name in self.tallies:
            return self.tallies[name]
        elif len(self.tallies) >= MAX_QUANTITIES:
            message = f"the results have over {MAX_QUANTITIES:,} quantities; return long lists as arrays"
            self.faults.add("R", "incomparable", message, "", dataset)
        else:
            key = self.pair.setting_for(name)
            settings = Quantity() if key is None else self.pair.quantities[key]
            kind = Tally
            if settings.monte_carlo:
                from rparity.comparison.monte_carlo_tally import MonteCarloTally as kind
            self.tallies[name] = kind(name, settings, Rule.of(self.pair, settings), self._table)
            return self.tallies[name]
        return None

    def _add_monte_carlo(self, entries: list[Entry], r_value: Value, python_value: Value) -> None:
        from rparity.comparison.monte_carlo_tally import MonteCarloTally, UnknownErrorError

        trial = entries[0].trial
        r_repeats = [self.aligner.align(decode(result), python_value) for result in trial.r.repeats]
        python_repeats = [self.aligner.align(r_value, decode(result)) for result in trial.python.repeats]
        by_name = [[{match.name: match for match in repeat} for repeat in side] for side in (r_repeats, python_repeats)]
        for entry in entries:
            tally = self.tallies[name := entry.match.name]
            assert isinstance(tally, MonteCarloTally)
            try:
                tally.add_estimates(entry, *([repeat.get(name) for repeat in side] for side in by_name))
            except UnknownErrorError as error:
                self.faults.add(error.args[0], "incomparable", error.args[1], "", trial.dataset.name)

    def _add_faults(self, trial: Trial) -> None:
        dataset, r, python = trial
        if dataset.is_stress and r.fault and python.fault and r.fault.kind == python.fault.kind == "error":
            self.refusals.add(
                "both", "refusal", f"R: {r.fault.message}; Python: {python.fault.message}", "", dataset.name
            )
            return
        faults = {"data": dataset.fault, "R": r.fault, "Python": python.fault}
        if not any(faults.values()):
            faults["Python" if r.result else "R"] = Fault("error", "it gave no result")
        for side, fault in faults.items():
            if fault:
                (self.divergences if fault.kind == "draws" else self.faults).add(side, *fault, dataset.name)
