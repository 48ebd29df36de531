"""Making a study's data sets. One that cannot be made carries the fault, and costs no other."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rparity.data.dataset import Dataset, derived_seed, run_seed
from rparity.data.slots import Slot
from rparity.errors import RparityError, listed
from rparity.pairs.model import Pair, Source
from rparity.pairs.study import Study
from rparity.sides.roster import Roster
from rparity.sides.side import Side
from rparity.values.from_python import from_python
from rparity.values.tree import UnsupportedValueError, Value, data_frame, text
from rparity.values.wire import decode, encode, encode_table
from rparity.worker.protocol import Fault, Outcome, Task

_R_FORMATS = {".rds": "rds", ".rdata": "rdata", ".rda": "rdata"}


def make_datasets(study: Study, roster: Roster, slots: Sequence[Slot]) -> Iterator[Dataset]:
    pair = study.pair
    for _, run in groupby(slots, key=lambda slot: (slot.group, bool(slot.stress))):
        group = list(run)
        source = group[0].source
        parameters = pair.parameters | source.parameters
        passed = _passed_on(pair, parameters)
        if group[0].stress:
            outcomes = list(_tables(study, roster, group[:1])) * len(group)
        else:
            outcomes = _tables(study, roster, group)  # type: ignore[assignment]
        for slot, outcome in zip(group, outcomes, strict=True):
            own = parameters | json.loads(outcome.attachment) if outcome.attachment else parameters
            table, fault = outcome.result or b"", outcome.fault
            try:
                if table and pair.columns:
                    table = encode_table(_with_columns(decode(table), pair.columns, own))
                if table and slot.stress and not (table := _stressed(table, slot, pair.seed)):
                    continue
            except RparityError as error:
                fault = Fault("data", str(error))
            seed = run_seed(pair.seed, slot.name)
            encoded = passed if own is parameters else _passed_on(pair, own)
            yield Dataset(slot.name, slot.group, b"" if fault else table, encoded, seed, bool(slot.stress), fault)


def maker_of(study: Study, roster: Roster, source: Source) -> Side | None:
    """The program that makes a source's tables, if they come from one."""
    if source.simulate:
        return roster.python(study, "simulator", source.simulate)
    return roster.reader(study) if is_read_by_r(source) else None


def is_read_by_r(source: Source) -> bool:
    return bool(source.r or (source.file and source.file.suffix.lower() in _R_FORMATS))


def _passed_on(pair: Pair, parameters: dict[str, Any]) -> str:
    return json.dumps({name: value for name, value in parameters.items() if name not in pair.columns.values()})


def _tables(study: Study, roster: Roster, slots: list[Slot]) -> Iterator[Outcome]:
    source = slots[0].source
    seeds = (derived_seed(study.pair.seed, slot.base) for slot in slots)
    maker = maker_of(study, roster, source)
    if maker and source.simulate:
        yield from maker.run(Task(b"", None, seed) for seed in seeds)
        return
    try:
        if maker:
            yield _read_by_r(maker, source, next(seeds))
        elif source.file:
            # Imports pandas, which a simulated study does without.
            from rparity.data.tables import read_table

            yield Outcome(encode_table(read_table(source.file, source)))
        else:
            yield Outcome(source.in_memory)
    except (RparityError, UnsupportedValueError) as error:
        yield Outcome(fault=Fault("data", str(error), source.file.name if source.file else ""))


def _read_by_r(program: Side, source: Source, seed: int) -> Outcome:
    form = _R_FORMATS[source.file.suffix.lower()] if source.file else "expression"
    request = encode(from_python({"format": form, "source": str(source.file or source.r), "object": source.table}))
    (outcome,) = program.run([Task(encode(data_frame([], [], 0)), request, seed)])
    if outcome.fault:
        raise RparityError(f"R could not read it as a table: {outcome.fault.message}")
    return Outcome(encode_table(decode(outcome.result or b"")))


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


def _stressed(table: bytes, slot: Slot, seed: int) -> bytes:
    from rparity.data.stress import stressed

    changed = encode_table(stressed(decode(table), slot.stress, derived_seed(seed, slot.name)))
    # A stress that changes nothing, such as shuffling one row, is no new data set.
    return b"" if changed == table else changed
