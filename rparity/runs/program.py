"""One loaded program, run on many tasks so that none can affect another.

A fork per task would guarantee that, at many times the cost of a typical task. So tasks share a fork of the loaded
program until one leaves state behind, which the worker checks after each. State that this check cannot see, such as a
package's own, is caught by an audit: a sample of every fork's tasks, from the last one backwards, is run again in a
fresh one. If an outcome changes, the program gets a fork per task from then on.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from rparity.runs.process import Limits, Worker, WorkerLost
from rparity.worker.protocol import BATCH_BYTES, Fault, Outcome, Task, Touched

# Loading may import large packages, which a short limit per data set is not meant for.
_LEAST_LOAD_SECONDS = 60
_BATCH_TASKS = 2500
_AUDIT_STRIDE = 100
_LIMITS = ("timeout", "memory", "output")
# Libraries read these to learn of the machine. Depending on them would make every result stale at once.
_EVER_CHANGING = ("/proc/", "/sys/", "/dev/")


class Program:
    """Threads may share one. `first` is a worker that has run no user code."""

    def __init__(self, first: Worker, description: Any, limits: Limits) -> None:
        self._first, self._description, self._limits = first, description, limits
        self._load_limits = limits._replace(seconds=max(limits.seconds, _LEAST_LOAD_SECONDS))
        self._lock = threading.RLock()
        self._loaded: Worker | None = None
        self._load_fault: Fault | None = None
        self._can_fork = True
        self._one_task_each = False
        self._imports: set[str] = set()
        self.created_ns = time.time_ns()
        self.tasks_done = 0
        self._own_files: set[str] = set()
        self._written_files: set[str] = set()
        self._installed_files: set[str] = set()
        self._versions: dict[str, str] = {}

    @property
    def failed_to_load(self) -> bool:
        return self._load_fault is not None

    def run(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        """One outcome a task, in order and in bounded memory."""
        remaining = iter(tasks)
        batch: list[Task] = []
        reach = _BATCH_TASKS
        while batch := _topped_up(batch, remaining):
            outcomes = self._run_some(batch[: 1 if self._one_task_each else reach])
            # Where every task leaves state, sending the whole batch each time would cost more than running it.
            reach = min(_BATCH_TASKS, 16 * len(outcomes))
            if len(outcomes) > 1 and not self._passes_audit(batch, outcomes):
                self._one_task_each = True
                outcomes = outcomes[:1]
            yield from outcomes
            batch = batch[len(outcomes) :]

    def run_unaudited(self, tasks: list[Task]) -> list[Outcome]:
        """For a search whose final answer is run again on its own."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(tasks):
            outcomes += self._run_some(tasks[len(outcomes) :])
        return outcomes

    def touched(self) -> Touched:
        with self._lock:
            # A file that the program writes, such as a log, is its output, and changes with every run.
            return Touched(
                list(self._own_files - self._written_files),
                list(self._installed_files),
                (),
                list(self._versions.items()),
            )

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()

    def _passes_audit(self, batch: list[Task], outcomes: list[Outcome]) -> bool:
        # Meeting a limit again would prove little and take long.
        sound = [
            at for at, outcome in enumerate(outcomes) if at and not (outcome.fault and outcome.fault.kind in _LIMITS)
        ]
        # Backwards, so that none follows a task that it followed before.
        sample = sound[:: -min(len(sound) // 2 or 1, _AUDIT_STRIDE)]
        again = self.run_unaudited([batch[at] for at in sample])
        return all(_gist(outcomes[at]) == _gist(repeated) for at, repeated in zip(sample, again, strict=True))

    def _run_some(self, tasks: list[Task]) -> list[Outcome]:
        """Outcomes for the first tasks, at least one, from a single fresh worker."""
        outcomes: list[Outcome] = []
        try:
            runner = self._fresh_worker()
        except WorkerLost as lost:
            return [Outcome(fault=lost.fault)]
        try:
            for fields, is_last in runner.replies("run", [tuple(task) for task in tasks], limits=self._limits):
                outcomes.append(Outcome.restored(fields))
                self.tasks_done += not tasks[len(outcomes) - 1].repeat
                if is_last:
                    break
            self._learn(runner, preload=True)
        except WorkerLost as lost:
            if len(outcomes) < len(tasks):
                outcomes.append(Outcome(fault=lost.fault))
        finally:
            runner.close(thoroughly=True)
        return outcomes

    def _fresh_worker(self) -> Worker:
        with self._lock:
            if self._load_fault:
                raise WorkerLost(self._load_fault)
            if self._loaded is None or not self._loaded.is_open:
                self._loaded = self._load()
            if self._can_fork:
                return self._loaded.fork()
            # Threads that the program started would be missing in a fork, so each worker loads it anew.
            runner, self._loaded = self._loaded, None
            return runner

    def _load(self) -> Worker:
        worker = self._first.fork()
        try:
            threads = worker.thread_count()
            if fault := worker.ask("load", self._description, limits=self._load_limits):
                raise WorkerLost(fault)
            self._learn(worker, preload=False)
            self._can_fork &= worker.thread_count() <= threads
        except WorkerLost as lost:
            self._load_fault = lost.fault
            worker.close(thoroughly=True)
            raise
        return worker

    def _learn(self, worker: Worker, preload: bool) -> None:
        """Note what the worker used. Packages that a task loaded are loaded once for all later ones."""
        touched: Touched = worker.ask("touched", limits=self._load_limits)
        with self._lock:
            self._own_files.update(file for file in touched.own_files if not file.startswith(_EVER_CHANGING))
            self._written_files.update(touched.written_files)
            self._installed_files.update(touched.installed_files)
            self._versions.update(touched.versions)
            new = [name for name in touched.imports if name not in self._imports]
            self._imports.update(new)
            if preload and new and self._loaded:
                threads = self._loaded.thread_count()
                self._loaded.ask("preload", new, limits=self._load_limits)
                self._can_fork &= self._loaded.thread_count() <= threads


def _gist(outcome: Outcome) -> tuple[Any, ...]:
    return outcome.result, outcome.attachment, bool(outcome.fault)


def _topped_up(batch: list[Task], remaining: Iterator[Task]) -> list[Task]:
    size = sum(len(task.table) for task in batch)
    for task in islice(remaining, _BATCH_TASKS - len(batch) if size < BATCH_BYTES else 0):
        batch.append(task)
        size += len(task.table) + len(task.draws or b"")
        if size >= BATCH_BYTES:
            break
    return batch
