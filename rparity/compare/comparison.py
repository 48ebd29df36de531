"""Takes a study's trials as a stream, and keeps the account from which its record is written."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from rparity.compare.alignment import Aligner
from rparity.compare.blocks import Block, blocks_like_first
from rparity.compare.elements import Rule
from rparity.compare.failures import Examiner
from rparity.compare.incidents import Incidents
from rparity.compare.noise import Measure, Noise
from rparity.compare.tally import Means, Tally
from rparity.compare.trial import Trial
from rparity.pair.model import Pair, Quantity
from rparity.values.tree import UnsupportedValueError
from rparity.values.wire import decode
from rparity.worker.protocol import Fault

if TYPE_CHECKING:
    from rparity.compare.values_table import ValuesTable

MAX_QUANTITIES = 5000
# Over so many different calls, some result must change.
MANY_CALLS = 10
_MOST_STATEFUL = 100
DRAWS = "(random draws)"
_LEAST_FOR_BLOCKS = 8
_BATCH_TRIALS, _BATCH_BYTES = 2000, 16 << 20


class Comparison:
    def __init__(
        self,
        pair: Pair,
        table: ValuesTable | None = None,
        examiner: Callable[[], Examiner | None] = lambda: None,
        measure: Measure | None = None,
    ) -> None:
        self.pair, self._means = pair, Means(table, examiner, Noise(pair, measure))
        self.aligner = Aligner(pair)
        self.names: list[str] = []
        self.groups: Counter[str] = Counter()
        self.stress_numbers: list[int] = []
        self.compared = 0
        self.tallies: dict[str, Tally] = {}
        self.left_out: dict[str, None] = {}
        self.faults, self.warnings, self.refusals, self.divergences = Incidents(), Incidents(), Incidents(), Incidents()
        self.data_hash = hashlib.sha256()
        self.distinct_calls: set[tuple[bytes, str]] = set()
        self.after_others: list[Trial] = []
        self._waiting: defaultdict[tuple[int, int], dict[int, Trial]] = defaultdict(dict)

    def take(self, trials: Iterable[Trial]) -> Comparison:
        count = size = 0
        for trial in trials:
            self._note(trial)
            count += 1
            size += len(trial.call.arguments) + len(trial.r.result or b"")
            if count >= _BATCH_TRIALS or size > _BATCH_BYTES:
                self._compare_waiting()
                count = size = 0
        self._compare_waiting()
        return self

    def _note(self, trial: Trial) -> None:
        dataset, r, python = trial
        self.groups[dataset.group] += 1
        self.data_hash.update(dataset.arguments)
        for side, outcome in (("R", r), ("Python", python)):
            for warning in outcome.warnings:
                self.warnings.add(side, "warning", warning, "", dataset.name)
        if python.after_others and len(self.after_others) < _MOST_STATEFUL:
            self.after_others.append(trial)
        if r.result and python.result:
            if len(self.distinct_calls) < MANY_CALLS and not dataset.is_stress:
                self.distinct_calls.add((hashlib.sha256(dataset.arguments).digest(), dataset.parameters))
            self._waiting[len(r.result), len(python.result)][len(self.names)] = trial
        else:
            self._add_faults(trial)
        if dataset.is_stress:
            self.stress_numbers.append(len(self.names))
        self.names.append(dataset.name)

    def _compare_waiting(self) -> None:
        by_tally: defaultdict[Tally, list[Block]] = defaultdict(list)
        for similar in self._waiting.values():
            for block in self._blocks(list(similar), list(similar.values())):
                match = block.match
                if tally := (not match.problem and self.tallies.get(match.name)) or self._tally_for(block):
                    by_tally[tally].append(block)
        self._waiting.clear()
        self._means.noise.forget()
        for tally, blocks in by_tally.items():
            tally.add(blocks)
            while tally.faults:
                self.faults.add(*tally.faults.pop(0))

    def _blocks(self, numbers: list[int], trials: list[Trial]) -> Iterator[Block]:
        others: Iterable[int] = range(len(trials))
        if len(trials) >= _LEAST_FOR_BLOCKS and not (self.pair.monte_carlo or self.aligner.sorts_rows):
            with suppress(UnsupportedValueError):
                blocks, others = blocks_like_first(numbers, trials, self.aligner)
                self.compared += len(trials) - len(others)
                yield from blocks
        for at in others:
            yield from self._blocks_of_one(numbers[at], trials[at])

    def _blocks_of_one(self, number: int, trial: Trial) -> Iterator[Block]:
        results = []
        for side, outcome in (("R", trial.r), ("Python", trial.python)):
            try:
                results.append(decode(outcome.result or b""))
            except UnsupportedValueError as error:
                self.faults.add(side, "incomparable", str(error), "", trial.call.name)
                return
        self.compared += 1
        r, python = results
        repeats = [
            *({match.name: match for match in self.aligner.align(decode(other), python)} for other in trial.r.repeats),
            *({match.name: match for match in self.aligner.align(r, decode(other))} for other in trial.python.repeats),
        ]
        for match in self.aligner.align(r, python):
            yield Block.of_one(number, trial, match, [repeat.get(match.name) for repeat in repeats])

    def _tally_for(self, block: Block) -> Tally | None:
        match, name, dataset = block.match, block.match.name, block.trials[0].call.name
        if match.problem == "left_out":
            self.left_out[name] = None
        elif match.problem == "incomparable":
            self.faults.add(match.side, "incomparable", f"{name}: {match.detail}", "", dataset)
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
                from rparity.compare.monte_carlo.tally import MonteCarloTally as kind
            self.tallies[name] = kind(name, settings, Rule.of(self.pair, settings), self._means)
            return self.tallies[name]
        return None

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
