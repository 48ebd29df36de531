"""What differs between two finished runs."""

from collections.abc import Iterator
from pathlib import Path

from rparity.compare.movement import movements
from rparity.errors import RparityError, listed
from rparity.record import PairRecord, RunRecord
from rparity.report.stored_values import SIDES, read_values, trials_between
from rparity.report.summary import read_summary
from rparity.report.words import movement_line, rule_words


def differences_between(first: Path, second: Path, rtol: float) -> tuple[list[str], list[str]]:
    """Lines on the results that differ, and lines on what differed in how they were made."""
    runs = [_finished(folder) for folder in (first, second)]
    a, b = ({pair.name: pair for pair in run.pairs} for run in runs)
    # Two single checks are set side by side whatever their names.
    paired = [(*a.values(), *b.values())] if len(a) == len(b) == 1 else [(a[name], b[name]) for name in a if name in b]
    results = [
        f"{name}: only in {folder}"
        for folder, own, other in ((first, a, b), (second, b, a))
        for name in own
        if name not in other and len(a) + len(b) > 2
    ]
    settings = []
    for earlier, later in paired:
        tables = (
            read_values(first / "values.parquet", earlier.name),
            read_values(second / "values.parquet", later.name),
        )
        lines = list(_verdict_changes(earlier, later))
        before, after = (dict.fromkeys(table["dataset"].unique()) for table in tables)
        for folder, had, lacked in ((first, before, after), (second, after, before)):
            if only := [name for name in had if name not in lacked]:
                lines.append(f"data sets only in {folder}: {listed(only, 5)}")
        lines += [
            f"{moved.side} moved: {movement_line(moved)}"
            for side in SIDES
            for moved in movements(later.name, side, trials_between(*tables, side), rtol)
        ]
        results += [f"{later.name}: {line}" for line in lines]
        settings += [f"{later.name}: {line}" for line in _setting_changes(earlier, later)]
    return results, settings


def _finished(folder: Path) -> RunRecord:
    run = read_summary(folder)
    if not any(pair.values_compared for pair in run.pairs):
        raise RparityError(
            f"The run in {folder} compared no values, so there is nothing to set against the other. {run.error}".strip()
        )
    return run


def _verdict_changes(earlier: PairRecord, later: PairRecord) -> Iterator[str]:
    if earlier.verdict != later.verdict:
        yield f"verdict {earlier.verdict} → {later.verdict}"
    yield from _changes(
        *({quantity.name: quantity.verdict for quantity in pair.quantities} for pair in (earlier, later))
    )


def _setting_changes(earlier: PairRecord, later: PairRecord) -> Iterator[str]:
    def settings(pair: PairRecord) -> dict[str, str]:
        made = pair.provenance
        return {
            **{f"R side, {name}": fact for name, fact in made.r.items()},
            **{f"Python side, {name}": fact for name, fact in made.python.items()},
            **{f"file {name}": found[:12] for name, found in made.files.items()},
            **{f"rule of {quantity.name}": rule_words(quantity) for quantity in pair.quantities},
            **{"data": made.data_sha256[:12], "seed": str(made.seed), "parameters": made.parameters},
        }

    return _changes(settings(earlier), settings(later))


def _changes(before: dict, after: dict) -> Iterator[str]:
    return (
        f"{name} {before.get(name, 'absent')} → {after.get(name, 'absent')}"
        for name in before | after
        if before.get(name) != after.get(name)
    )
