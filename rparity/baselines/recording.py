"""Recording a baseline. It takes effect in one rename, so an interrupted recording leaves the old one whole."""

import gzip
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rparity.baselines.baseline import Baseline
from rparity.baselines.format import (
    BLOCK_DATASETS,
    BLOCKS,
    FORMAT,
    MANIFEST,
    checksum_of,
    folder_of,
    request_of,
)
from rparity.baselines.overview import Overview
from rparity.compare.movement import movements
from rparity.compare.noise import Measure
from rparity.compare.trial import Trial
from rparity.errors import RparityError, counted, listed
from rparity.files import locked_folder, pack_items, write_bytes
from rparity.fingerprints import digest, edited_since, project_files, variables_read_by_r
from rparity.pair.study import Study
from rparity.report.words import movement_line
from rparity.sides.usage import Usage

_MEASURED_AT_ONCE = 250


def record_baseline(
    study: Study,
    baselines: Path,
    trials: Callable[[], Iterable[Trial]],
    measure: Measure,
    calls: Usage,
    r: Usage,
    started_ns: int,
) -> str:
    """Returns an account of what was recorded and what moved."""
    folder = folder_of(study, baselines)
    if failed := [trial.call.name for trial in trials() if not _is_recordable(trial)]:
        raise RparityError(f"Nothing was recorded for {study.name}: R gave no result for {listed(failed, 5)}.")
    if edited := edited_since([*r.own_files, *calls.own_files], started_ns):
        raise RparityError(
            f"Nothing was recorded for {study.name}: {listed(edited, 5)} changed during the run. Record again."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with locked_folder(folder):
        _refuse_foreign(folder)
        moved = _what_moved(study, baselines, trials)
        overview = Overview(study.pair)
        blocks = list(_write_blocks(folder, overview.noting(_measured(trials(), measure))))
        program = str(study.pair.reference.file)
        sources = {str(origin.file) for origin in study.pair.origins}
        sources |= {str(source.simulate.file) for source in study.pair.datasets if source.simulate}
        manifest = {
            "format": FORMAT,
            "about": "R's results for one pair, recorded by rparity. Do not edit: record it again.",
            "data_options": list(study.data_arguments),
            "request": request_of(study),
            "files": project_files((file for file in r.own_files if file != program), study.r_folder),
            "data_files": project_files((file for file in calls.own_files if file not in sources), study.r_folder),
            "variables": variables_read_by_r(r.own_files),
            "own_r": bool(study.pair.reference.python),
            "attached": sorted(study.pair.reference.package_names),
            "r": r.facts,
            "overview": overview.lines(),
            "blocks": blocks,
        }
        manifest["checksum"] = checksum_of(manifest)
        write_bytes(
            folder / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False).encode() + b"\n", durable=True
        )
        for path in (
            *folder.glob(BLOCKS),
            *folder.glob(f".{BLOCKS}.*.partial"),
            *folder.glob(f".{MANIFEST}.*.partial"),
        ):
            if path.name not in {block["file"] for block in blocks}:
                path.unlink()
    return "\n  ".join(
        [f"Recorded {counted(sum(block['datasets'] for block in blocks), 'data set')} in {folder}.", *moved]
    )


def _measured(trials: Iterable[Trial], measure: Measure) -> Iterator[Trial]:
    """With R's movement, since no R will be there to tell noise from a difference."""
    remaining = iter(trials)
    while batch := list(islice(remaining, _MEASURED_AT_ONCE)):
        for trial, movement in zip(batch, measure(batch), strict=True):
            yield trial._replace(r=trial.r._replace(movement=movement))


def _is_recordable(trial: Trial) -> bool:
    """R's refusal of stress data is a result too."""
    return bool(trial.r.result or (trial.call.is_stress and trial.r.fault and trial.r.fault.kind == "error"))


def _refuse_foreign(folder: Path) -> None:
    manifest = folder / MANIFEST
    if manifest.exists() and not any(folder.glob(BLOCKS)) and b"rparity" not in manifest.read_bytes():
        raise RparityError(f"{manifest} was not written by rparity, so it will not be replaced. Choose another folder.")


def _write_blocks(folder: Path, trials: Iterator[Trial]) -> Iterator[dict[str, Any]]:
    while True:
        buffer, count = io.BytesIO(), 0
        with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as file:
            for trial in islice(trials, BLOCK_DATASETS):
                pack_items([trial[:2]], file)  # type: ignore[arg-type]
                count += 1
                if file.tell() > 64 << 20:
                    break
        if not count:
            return
        sha256 = digest(buffer.getvalue())
        name = f"values-{sha256[:12]}.gz"
        write_bytes(folder / name, buffer.getvalue(), durable=True)
        yield {"file": name, "datasets": count, "sha256": sha256}


def _what_moved(study: Study, baselines: Path, trials: Callable[[], Iterable[Trial]]) -> list[str]:
    try:
        earlier = Baseline(study, baselines)
        stored = {dataset.name: (digest(dataset.arguments), outcome) for dataset, outcome in earlier.entries()}
    except RparityError:
        return ["There was no readable baseline before."]
    lines = [f"Since the last recording, {change}." for change in earlier.changes()]
    now = {trial.call.name: digest(trial.call.arguments) for trial in trials()}
    for words, names in {
        "New data sets": [name for name in now if name not in stored],
        "Dropped data sets": [name for name in stored if name not in now],
        "Data sets with other data": [name for name in now if name in stored and stored[name][0] != now[name]],
    }.items():
        lines += [f"{words}: {listed(names, 5)}."] if names else []
    both = (Trial(t.call, stored[t.call.name][1], t.r) for t in trials() if t.call.name in stored)
    moved = movements(study.name, "R", both)
    return lines + ([f"Moved: {movement_line(movement)}" for movement in moved] or ["None of R's results moved."])
