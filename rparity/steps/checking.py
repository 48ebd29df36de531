"""A whole run without Snakemake: every study's steps, then the baseline and the report."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rparity.comparison.record import RunRecord
from rparity.errors import RparityError
from rparity.locations import cache_folder
from rparity.pairs.study import Study
from rparity.report.publishing import publish, run_record
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.steps.direct import run_directly
from rparity.steps.shards import Shards
from rparity.storage.files import write_bytes
from rparity.storage.output_folder import OutputFolder


class Checked(NamedTuple):
    """`examples` is the folder of the minimal tables, and `recorded` has an account of each new baseline."""

    run: RunRecord
    examples: Path
    recorded: list[str]
    shards: list[Shards]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check(
    studies: Sequence[Study],
    command: str,
    roster: Roster,
    scratch: Path,
    out: OutputFolder | None,
    record: Path | None,
    cores: int | None = None,
    shrink: bool = True,
) -> Checked:
    refuse_partial_recording(studies, record)
    finished, seconds = [], {}
    for number, study in enumerate(studies):
        started = time.perf_counter()
        (folder := scratch / str(number)).mkdir()
        finished.append(
            run_directly(study, roster, folder, cores or available_cores(), bool(out or study.variant), shrink)
        )
        seconds[study.name] = round(time.perf_counter() - started, 3)
    results = [done.results for done in finished]
    recorded, error = record_baselines([(done.shards, done.r) for done in finished], record)
    run = replace(run_record(studies, results, command), error=error)
    examples = out.path / "minimal" if out else cache_folder() / "minimal"
    if out:
        publish(out, run, results, {"seconds": seconds})
    else:
        for name, content in (item for result in results for item in result.examples.items()):
            write_bytes(examples / name, content)
    return Checked(run, examples, recorded, [done.shards for done in finished])


def refuse_partial_recording(studies: Sequence[Study], record: Path | None) -> None:
    if record and any(study.baseline for study in studies):
        raise RparityError("--record and --baseline exclude each other. Record first, then check against it.")
    if record and any(study.selected for study in studies):
        raise RparityError("A baseline holds all of a pair's data sets, so --record excludes --dataset.")


def record_baselines(finished: Sequence[tuple[Shards, Usage]], folder: Path | None) -> tuple[list[str], str]:
    """An account of each baseline recorded, and why any was not."""
    accounts, refusals = [], []
    for shards, r in finished if folder else ():
        from rparity.baselines.recording import record_baseline

        try:
            accounts.append(record_baseline(shards.study, folder or Path(), shards.all_trials, r, shards.started_ns))
        except RparityError as error:
            refusals.append(str(error))
    return accounts, "\n".join(refusals)
