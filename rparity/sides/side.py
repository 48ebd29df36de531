"""A side: an interpreter and a program, run on many tasks so that none can affect another.

A fork per task would guarantee that, at many times the cost of a typical task. So tasks share a fork of the loaded
program, and an audit follows.
"""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from rparity.sides.audit import Audit
from rparity.sides.interpreter import Interpreter
from rparity.sides.launcher import Launcher
from rparity.sides.loaded import Loaded
from rparity.sides.project import Project
from rparity.sides.usage import Usage
from rparity.sides.worker import Limits, Worker, WorkerLost
from rparity.sides.workspace import Workspaces
from rparity.worker import unix
from rparity.worker.protocol import BATCH_BYTES, Fault, Outcome, Program, Task, Touched

_BATCH_TASKS = 2500
_STALLED_SECONDS = 2
_PICKLED = "The callable cannot run in a fork, so it ran in a new process, where patches to other modules do not hold."
# Libraries read these to learn of the machine. Depending on them would make every result stale at once.
_EVER_CHANGING = ("/proc/", "/sys/", "/dev/")


class Description(NamedTuple):
    """`function` is a port that is an object of the harness's own process."""

    interpreter: Interpreter
    program: Program
    project: Project
    limits: Limits
    function: Callable | None = None


class Side:
    """Threads may share one. The program is loaded again, in another workspace, for each that would wait too long."""

    def __init__(self, description: Description, launcher: Launcher, workspaces: Workspaces) -> None:
        self.description, self._launcher, self._workspaces = description, launcher, workspaces
        self.created_ns = time.time_ns()
        self.tasks_done = 0
        self._changed = threading.Condition()
        self._idle: list[Loaded] = []
        self._busy = 0
        self._load_seconds: float | None = None
        self._load_fault: Fault | None = None
        self._can_fork, self._doubts_forks = unix.CAN_FORK, True
        self._audit = Audit(self.run_unaudited, description.program.role == "port")
        self._own_files: set[str] = set()
        self._installed_files: set[str] = set()
        self._versions: dict[str, str] = {}
        function = description.function
        # Here and now, since a fork is safest before any thread starts.
        self._harness_fork = launcher.fork_harness(function) if function and self._can_fork else None

    @property
    def can_serve_again(self) -> bool:
        """In a later comparison, which must see the user's files as they are then."""
        return not self._load_fault and all(loaded.workspace.is_current() for loaded in self._idle)

    def run(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        """One outcome a task, in order and in bounded memory."""
        remaining = iter(tasks)
        batch: list[Task] = []
        while batch := _topped_up(batch, remaining):
            outcomes = self._audit.checked(batch, self._run_some(batch))
            self.tasks_done += sum(not task.repeat for task in batch[: len(outcomes)])
            yield from outcomes
            batch = batch[len(outcomes) :]

    def run_unaudited(self, tasks: list[Task]) -> list[Outcome]:
        """For a search whose final answer is run again on its own."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(tasks):
            outcomes += self._run_some(tasks[len(outcomes) :])
        return outcomes

    @property
    def own_files(self) -> list[str]:
        """The user's files that the program has read so far."""
        with self._changed:
            return sorted(self._own_files | ({self.description.program.file} - {""}))

    def usage(self) -> Usage:
        about = {} if self.description.function else self._launcher.about(self.description.interpreter)
        with self._changed:
            facts, keeps_state = self._versions | about, self._audit.state_changes > 1
            return Usage(self.own_files, sorted(self._installed_files), facts, keeps_state=keeps_state)

    def close(self) -> None:
        with self._changed:
            idle, self._idle = self._idle, []
        for loaded in idle:
            self._discard(loaded)
        if self._harness_fork:
            self._harness_fork.close()

    def _run_some(self, tasks: list[Task]) -> list[Outcome]:
        """Outcomes for the first tasks, at least one, from a single fresh worker.

        Some libraries crash or hang in a fork. So the first crash is tried again without one, and if that helps,
        the program is never forked again.
        """
        tasks = tasks[:1] if self._audit.needs_one_task_each else tasks
        doubts = self._can_fork and self._doubts_forks
        outcomes = self._attempt(tasks, self._can_fork, _STALLED_SECONDS if doubts else math.inf)
        if doubts and _has_crashed(outcomes[-1]) and not self._load_fault:
            (outcomes[-1],) = self._attempt([tasks[len(outcomes) - 1]], False, math.inf)
            self._can_fork &= _has_crashed(outcomes[-1])
            self._doubts_forks = False
        if self.description.function and not self._can_fork:
            outcomes = [outcome._replace(warnings=[*outcome.warnings, _PICKLED]) for outcome in outcomes]
        return outcomes

    def _attempt(self, tasks: list[Task], may_fork: bool, stalled_seconds: float) -> list[Outcome]:
        try:
            with self._loaded(may_fork) as loaded:
                loaded.preload()
                # Threads that the program has started would be missing in a fork.
                self._can_fork &= not loaded.has_threads or bool(self._harness_fork)
                return loaded.run(tasks, may_fork and not loaded.has_threads, stalled_seconds)
        except WorkerLost as lost:
            return [Outcome(fault=lost.fault)]

    @contextmanager
    def _loaded(self, may_fork: bool) -> Iterator[Loaded]:
        with self._changed:
            # Waiting for a loaded program is the better bet, until it has taken twice as long as loading would.
            self._changed.wait_for(lambda: not self._busy or self._load_seconds is not None)
            self._changed.wait_for(lambda: self._idle or not self._busy, 2 * (self._load_seconds or 0) * may_fork)
            if self._load_fault:
                raise WorkerLost(self._load_fault)
            loaded = self._idle.pop() if self._idle and may_fork else None
            self._busy += 1
        try:
            loaded = loaded or self._load(may_fork)
            yield loaded
        except BaseException:
            if loaded:
                loaded.close()
            raise
        finally:
            if loaded and not loaded.worker.is_open:
                self._discard(loaded)
            with self._changed:
                self._busy -= 1
                self._idle += [loaded] if loaded and loaded.worker.is_open else []
                self._changed.notify_all()

    def _load(self, may_fork: bool) -> Loaded:
        interpreter, program, project, limits, function = self.description
        started = time.monotonic()
        workspace = self._workspaces.take(project)
        seconds = time.monotonic() - started
        if function and not may_fork:
            program = program._replace(pickled=_pickled(function))
        loaded = Loaded(self._new_worker(may_fork), workspace, limits, self._note)
        started = time.monotonic()
        try:
            loaded.load(
                program, interpreter.language, {} if function else self._launcher.changed_variables(interpreter)
            )
        except WorkerLost as lost:
            self._load_fault = lost.fault
            self._discard(loaded)
            raise
        with self._changed:
            self._load_seconds = seconds + time.monotonic() - started
            self._changed.notify_all()
        return loaded

    def _new_worker(self, may_fork: bool) -> Worker:
        interpreter = self.description.interpreter
        if not may_fork:
            return self._launcher.spawn(interpreter)
        if not self._harness_fork:
            # Waits for the first worker, and says what to do if it cannot start.
            self._launcher.about(interpreter)
        return (self._harness_fork or self._launcher.first(interpreter)).start("fork")

    def _discard(self, loaded: Loaded) -> None:
        loaded.close()
        if self.description.interpreter.language == "python":
            loaded.workspace.compiled.keep()
        if not self._launcher.is_closed:
            self._workspaces.give_back(loaded.workspace)

    def _note(self, touched: Touched) -> None:
        with self._changed:
            self._own_files.update(file for file in touched.own_files if not file.startswith(_EVER_CHANGING))
            self._installed_files.update(touched.installed_files)
            self._versions.update(touched.versions)
            self._audit.state_changes = max(self._audit.state_changes, touched.state_changes)


def _pickled(function: Callable) -> bytes:
    """With the code of its own module, since a test's or a notebook's cannot be imported."""
    import cloudpickle

    module = sys.modules.get(getattr(function, "__module__", ""))
    by_value = module and "-packages" not in getattr(module, "__file__", "")
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        return cloudpickle.dumps(function)
    except Exception as error:
        message = f"it cannot run in a fork, nor be sent to a new process ({error}); name the port by its file"
        raise WorkerLost(Fault("crash", message)) from error
    finally:
        with suppress(ValueError):
            cloudpickle.unregister_pickle_by_value(module)


def _has_crashed(outcome: Outcome) -> bool:
    return outcome.fault is not None and outcome.fault.kind == "crash"


def _topped_up(batch: list[Task], remaining: Iterator[Task]) -> list[Task]:
    size = sum(len(task.arguments) for task in batch)
    for task in islice(remaining, _BATCH_TASKS - len(batch) if size < BATCH_BYTES else 0):
        batch.append(task)
        size += len(task.arguments) + len(task.draws or b"")
        if size >= BATCH_BYTES:
            break
    return batch
