"""Making a study's calls. One that cannot be made carries the fault, and costs no other."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from rparity.errors import RparityError, listed
from rparity.inputs.call import Call, derived_seed, run_seed
from rparity.inputs.origins import read_argument, read_arguments
from rparity.inputs.slots import Slot
from rparity.pair.sources import Origin, Source
from rparity.pair.study import Study
from rparity.sides.roster import Roster
from rparity.sides.side import Side
from rparity.sides.usage import Usage
from rparity.values.arguments import arguments_from_python
from rparity.values.calls import DATA, decode_call, encode_call
from rparity.values.constants import split_parameters
from rparity.values.layout import Layout
from rparity.values.tree import UnsupportedValueError, Value, text
from rparity.worker.protocol import Fault, Outcome, Task


class _UnreadableError(Exception):
    """The argument is the fault."""


class CallMaker:
    def __init__(self, study: Study, roster: Roster) -> None:
        self._study, self._pair, self._roster = study, study.pair, roster
        self._sides: set[Side] = set()
        self._files: set[str] = set()

    def usage(self) -> Usage:
        """What the calls so far were made from."""
        return replace(Usage.merged([Usage(list(self._files)), *(side.usage() for side in self._sides)]), facts={})

    def calls(self, slots: Iterable[Slot]) -> Iterator[Call]:
        for _, run in groupby(slots, key=lambda slot: (slot.group, bool(slot.stress))):
            yield from self._calls_of_one_source(list(run))

    def _calls_of_one_source(self, slots: list[Slot]) -> Iterator[Call]:
        pair, source = self._pair, slots[0].source
        constants, fixed = split_parameters(pair.parameters | source.parameters)
        passed = self._passed_on(constants, source)
        shared: dict[str, Value] = {}
        named: dict[str, Value] = {}
        try:
            shared, named = self._named_arguments(slots[0], fixed)
            outcomes = list(self._made(slots[:1])) * len(slots) if slots[0].stress else self._made(slots)
        except _UnreadableError as error:
            outcomes = [Outcome(fault=error.args[0])] * len(slots)
        for slot, outcome in zip(slots, outcomes, strict=True):
            own = constants | json.loads(outcome.attachment) if outcome.attachment else constants
            arguments, fault = outcome.result or b"", outcome.fault
            try:
                if arguments and (shared or named or pair.columns):
                    arguments = self._completed(arguments, shared, named, list(fixed), own)
                if arguments and slot.stress and not (arguments := self._stressed(arguments, slot)):
                    continue
            except (RparityError, UnsupportedValueError) as error:
                fault = Fault("data", str(error))
            encoded, seed = passed if own is constants else self._passed_on(own, source), run_seed(pair.seed, slot.name)
            yield Call(slot.name, slot.group, b"" if fault else arguments, encoded, seed, bool(slot.stress), fault)

    def _named_arguments(self, slot: Slot, fixed: dict[str, Any]) -> tuple[dict[str, Value], dict[str, Value]]:
        """The pair's, which a simulator may override, and the data set's own, which override all."""
        source, seed = slot.source, self._pair.seed
        try:
            given = arguments_from_python(fixed)
        except UnsupportedValueError as error:
            raise _UnreadableError(Fault("data", str(error))) from None
        shared = {
            name: self._read(read_argument, origin, derived_seed(seed, f"argument {name}"), name)
            for name, origin in self._pair.args.items()
            if name not in source.args
        }
        own = {
            name: self._read(read_argument, origin, derived_seed(seed, f"{slot.group} argument {name}"), name)
            for name, origin in source.args.items()
        }
        return shared | given, own

    def _made(self, slots: list[Slot]) -> Iterable[Outcome]:
        source: Source = slots[0].source
        seeds = (derived_seed(self._pair.seed, slot.base) for slot in slots)
        if source.simulate:
            self._sides.add(side := self._roster.python(self._study, "simulator", source.simulate))
            return side.run(Task(b"", None, seed) for seed in seeds)
        arguments = self._read(read_arguments, source, next(seeds))
        try:
            return [Outcome(encode_call(arguments))]
        except UnsupportedValueError as error:
            raise _UnreadableError(Fault("data", str(error), source.file.name if source.file else "")) from None

    def _read(self, read: Any, origin: Origin, seed: int, argument: str = "") -> Any:
        self._files.update([str(origin.file)] if origin.file else [])
        try:
            return read(origin, self._reader, seed)
        except (RparityError, UnsupportedValueError) as error:
            message = f"the argument '{argument}': {error}" if argument else str(error)
            raise _UnreadableError(Fault("data", message, origin.file.name if origin.file else "")) from None

    def _reader(self) -> Side:
        self._sides.add(side := self._roster.reader(self._study))
        return side

    def _passed_on(self, constants: dict[str, Any], source: Source) -> str:
        """Without those that choose a column, or that an argument of the data set overrides."""
        dropped = {*self._pair.columns.values(), *source.args}
        return json.dumps({name: value for name, value in constants.items() if name not in dropped})

    def _completed(
        self, made: bytes, shared: dict[str, Value], named: dict[str, Value], fixed: list[str], constants: dict
    ) -> bytes:
        arguments, own_fixed = decode_call(made, unpack_text=False)
        arguments |= {name: value for name, value in shared.items() if name not in arguments} | named
        if self._pair.columns:
            if DATA not in arguments or not arguments[DATA].is_table:
                raise RparityError(f"the key `columns` chooses among a table's, and this call has no table '{DATA}'")
            arguments[DATA] = _with_columns(arguments[DATA], self._pair.columns, constants)
        return encode_call(arguments, dict.fromkeys([*own_fixed, *fixed]))

    def _stressed(self, arguments: bytes, slot: Slot) -> bytes:
        from rparity.inputs.stress import stressed

        layout = Layout.of(arguments)
        changed = stressed(layout, slot.stress, derived_seed(self._pair.seed, slot.name)).encoded()
        # A stress that changes nothing, such as shuffling one row, is no new call.
        return b"" if changed == layout.encoded() else changed


def _with_columns(table: Value, columns: dict[str, str], parameters: dict[str, Any]) -> Value:
    """Give the columns that the user chose the names that the programs use."""
    names = list(table.names or ())
    wanted = {
        _as_spelled(str(parameters.get(parameter, column)), names): column for column, parameter in columns.items()
    }
    if len(wanted) < len(columns):
        raise RparityError(f"the parameters {listed(columns.values())} must name different columns")
    for chosen, column in wanted.items():
        if chosen not in names:
            raise RparityError(
                f"the table has no column '{chosen}' (it has: {listed(names, 30)}). "
                f"Choose one with --param {columns[column]}=COLUMN"
            )
    renamed = [wanted.get(name, f"{name}.1" if name in columns else name) for name in names]
    return table._replace(attributes={**table.attributes, "names": text(renamed)})


def _as_spelled(name: str, names: list[str]) -> str:
    """In the table's own letter case, unless that leaves a doubt."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name
