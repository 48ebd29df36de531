"""Runs the table of steps in this process, on threads that each wait for a worker. Nothing is cached."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rparity.engine.finishing import record_baselines, refuse_partial_recording, results_of
from rparity.engine.steps import STEPS
from rparity.engine.work import Work
from rparity.files import write_bytes
from rparity.locations import cache_folder
from rparity.pair.study import Study
from rparity.record import RunRecord
from rparity.report.output_folder import OutputFolder
from rparity.report.publishing import publish, run_record
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage


class Checked(NamedTuple):
    """`examples` is the folder of the minimal calls, and `recorded` has an account of each new baseline."""

    run: RunRecord
    examples: Path
    recorded: list[str]
    works: list[Work]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check(
    studies: Sequence[Study],
    command: str,
    roster: Roster,
    scratch: Path,
    out: OutputFolder | None = None,
    record: Path | None = None,
    cores: int | None = None,
    shrink: bool = True,
) -> Checked:
    """`scratch` holds the steps' files, and must outlast any use of the result's `works`."""
    refuse_partial_recording(studies, record)
    works, seconds = [], {}
    for number, study in enumerate(studies):
        started = time.perf_counter()
        (folder := scratch / str(number)).mkdir()
        threads = _Threads(study, folder, roster, cores or available_cores())
        threads.work.shrinks, threads.work.is_reported = shrink, bool(out or study.variant)
        works.append(threads.run())
        seconds[study.name] = round(time.perf_counter() - started, 3)
    results = list(map(results_of, works))
    recorded, error = record_baselines(works, roster, record)
    run = replace(run_record(studies, results, command), error=error)
    examples = out.path / "minimal" if out else cache_folder() / "minimal"
    if out:
        publish(out, run, results, {"seconds": seconds})
    else:
        for name, content in (item for result in results for item in result.examples.items()):
            write_bytes(examples / name, content)
    return Checked(run, examples, recorded, works)


class _Threads:
    """Steps on a shard run in a pool. Those on the whole study run here, and take each shard as it is finished."""

    def __init__(self, study: Study, folder: Path, roster: Roster, cores: int) -> None:
        self.work = Work(study, folder, self._finished, lanes=cores)
        self._roster, self._cores = roster, cores
        self._jobs: dict[tuple[str, int | None], Future] = {}
        self._owner, self._exits = threading.current_thread(), ExitStack()
        self._bar: Any = None

    def run(self) -> Work:
        work, roster = self.work, self._roster
        if work.study.pair.port.in_memory:
            # This forks, which is safest before any thread starts.
            roster.port(work.study)
        jobs = [(step, shard) for shard in work.shards for step in STEPS if step.is_sharded]
        # A few shards at a time, their calls first. No job comes before one that it waits for.
        jobs.sort(key=lambda job: (job[1] // self._cores, bool(job[0].needs(work.study))))
        with ThreadPoolExecutor(self._cores) as pool, self._exits:
            try:
                for step, shard in jobs:
                    self._jobs[step.name, shard] = pool.submit(step.run, work, roster, shard)
                for step in (step for step in STEPS if not step.is_sharded):
                    self._jobs[step.name, None] = Future()
                    self._jobs[step.name, None].set_result(step.run(work, roster))
            except BaseException:
                for job in self._jobs.values():
                    job.cancel()
                # The threads end as soon as their workers do.
                roster.launcher.stop()
                raise
        return work

    def _finished(self, step: str, shard: int | None) -> Usage:
        job = self._jobs[step, shard]
        while threading.current_thread() is self._owner and sys.stderr.isatty() and not wait([job], 0.25).done:
            self._show_progress()
        return job.result()

    def _show_progress(self) -> None:
        from tqdm import tqdm

        total = self.work.total
        if self._bar is None:
            bar = tqdm(total=total, desc=self.work.study.name, unit=" data sets", delay=1, leave=False)
            self._bar = self._exits.enter_context(bar)
        self._bar.update(max(min(self._roster.progress(), total) - self._bar.n, 0))
