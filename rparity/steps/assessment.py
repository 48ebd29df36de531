"""The step that compares: from a study's trials to its record."""

import json
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from rparity.comparison.record import PairRecord, Provenance, QuantityRecord, worst_verdict
from rparity.comparison.trial import Trial
from rparity.sides.usage import Usage
from rparity.steps.shards import Shards
from rparity.storage.fingerprints import ABSENT, project_files
from rparity.verdict.comparison import Comparison
from rparity.verdict.conclusion import conclude
from rparity.verdict.movement import movement_between


def compare(shards: Shards, trials: Iterable[Trial], values: Path | None) -> Comparison:
    """`values` receives the table of all compared values."""
    if values:
        from rparity.verdict.values_table import ValuesTable
    with ValuesTable(values, shards.study.name) if values else nullcontext() as table:
        return Comparison(shards.study.pair, table).take(trials)


def record_of(shards: Shards, comparison: Comparison, usage: Mapping[str, Usage]) -> PairRecord:
    """`usage` is by step."""
    study = shards.study
    files = project_files(Usage.merged(usage.values()).own_files, study.folder)
    provenance = Provenance(
        r=usage["r"].facts,
        python=usage["python"].facts,
        files={_shortened(name): found for name, found in files.items() if found != ABSENT},
        seed=study.pair.seed,
        parameters=json.dumps(study.pair.parameters, ensure_ascii=False),
        from_baseline=not study.runs_r,
    )
    record = conclude(study, comparison, shards.all_datasets, provenance)
    return _with_r_movement(shards, record) if study.rerun_r else record


def _shortened(relative_path: str) -> str:
    """Without the way up from the pair's folder, which says more of the machine than of the file."""
    parts = [part for part in Path(relative_path).parts if part != ".."]
    return "/".join(parts[-3:] if relative_path.startswith("..") else parts)


def _with_r_movement(shards: Shards, record: PairRecord) -> PairRecord:
    """Port and R may agree and still both have left the baseline."""
    trials = (
        Trial(dataset, stored, live)
        for shard in range(len(shards.ranges))
        for (dataset, stored), live in zip(shards.stored(shard), shards.outcomes("r", shard), strict=True)
    )
    moved = [
        QuantityRecord(
            name=f"{movement.quantity} (R against the baseline)",
            verdict="differ",
            max_rel_error=movement.max_rel_change,
            cause="r_moved",
            explanation=f"R no longer gives the recorded result. {movement.example}.",
            datasets=movement.datasets,
            datasets_differing=movement.datasets_changed,
            command=record.command,
        )
        for movement in movement_between(shards.study, trials, exactly=False)
    ]
    verdict = worst_verdict([record.verdict, *(quantity.verdict for quantity in moved)])
    return replace(record, verdict=verdict, quantities=record.quantities + moved)
