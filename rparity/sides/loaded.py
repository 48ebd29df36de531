"""A program that has been loaded in a workspace, and runs tasks there, one worker at a time."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from rparity.sides.worker import Limits, Worker, WorkerLost
from rparity.sides.workspace import Workspace
from rparity.values.from_python import from_python
from rparity.values.wire import encode
from rparity.worker.protocol import Fault, Outcome, Program, Task, Touched

# Loading may import large packages, which a short limit per data set is not meant for.
_LEAST_LOAD_SECONDS = 60
# The workspace is looked at after one task, and then after ever longer runs of them.
_GROWTH = 16
_REFUSALS = {"mounts": errno.EROFS, "landlock": errno.EACCES}
_REFUSED = (
    "A program may write only inside its workspace: use a relative path or a temporary file. "
    "If this is a library's cache, allow its folder with --writable DIR"
)
_MISSED = (
    "it wrote {} in its workspace, but also used the full path, which on this system is your original. "
    "Use a relative path for both"
)
_ABSENT = "This system cannot guard linked files, so large or distant ones are not in the workspace: see rparity doctor"


class Loaded:
    """`note` is told what the program has used."""

    def __init__(self, worker: Worker, workspace: Workspace, limits: Limits, note: Callable[[Touched], None]):
        self.worker, self.workspace, self._note = worker, workspace, note
        self._limits = limits
        self._load_limits = Limits(max(limits.seconds, _LEAST_LOAD_SECONDS), limits.memory_bytes)
        self._imports: set[str] = set()
        self._to_import: list[str] = []
        self._named: Sequence[str] = ()
        self._looks_after_each = False
        self.has_threads = False

    def load(self, program: Program, language: str, variables: dict[str, str | None]) -> None:
        """`variables` have changed since the interpreter was started."""
        workspace, self._program = self.workspace, program
        program = program._replace(
            folder=workspace.inside(program.folder),
            file=program.file and workspace.inside(program.file),
            project=str(workspace.project.root),
            # With mounts, the project's own path leads into the copy already.
            copy="" if workspace.protection == "mounts" else workspace.inside(workspace.project.root),
        )
        if fault := self.worker.ask("confine", workspace.confinement(), variables, limits=self._load_limits):
            raise WorkerLost(fault)
        self.worker.ask("about", limits=self._load_limits)
        self._prepare("load", _for_r(program) if language == "r" else program)
        self._imports.update(self._learn(self.worker))

    def preload(self) -> None:
        """Import once, for all later tasks, the packages that earlier ones have imported."""
        if new := self._to_import:
            self._to_import = []
            self._imports.update(new)
            self._prepare("preload", new)

    def run(self, tasks: list[Task], forked: bool, stalled_seconds: float) -> list[Outcome]:
        """Outcomes for the first tasks, at least one. Unless `forked`, this uses the loaded program up."""
        outcomes: list[Outcome] = []
        imports: list[str] = []
        runner = self.worker.start("fork") if forked else self.worker
        try:
            self._run_while_clean(runner, tasks, outcomes, self._limits._replace(stalled_seconds=stalled_seconds))
            with suppress(WorkerLost):
                imports = self._learn(runner)
        finally:
            runner.close(thoroughly=True)
        if self.workspace.restore() and forked:
            self._to_import = [name for name in imports if name not in self._imports]
        else:
            self.close()
        if missed := self.workspace.missed_writes(self._named):
            return [Outcome(fault=Fault("refused_write", _MISSED.format(missed[0])))]
        return outcomes

    def close(self) -> None:
        self.worker.close(thoroughly=True)

    def _prepare(self, *message: object) -> None:
        threads = self.worker.thread_count()
        reply = self.worker.ask(*message, limits=self._load_limits)
        if fault := reply and self._in_users_terms(reply, self.worker.printed()).fault:
            raise WorkerLost(fault)
        self.has_threads |= self.worker.thread_count() > threads
        self.workspace.accept()

    def _run_while_clean(self, runner: Worker, tasks: list[Task], outcomes: list[Outcome], limits: Limits) -> None:
        """Until a task leaves state that cannot be undone."""
        count, is_spent, was_restored = 1, False, False
        while len(outcomes) < len(tasks) and not is_spent:
            found, is_spent = _replies(runner, tasks[len(outcomes) : len(outcomes) + count], limits)
            # A library may miss a file that it made for an earlier task. A fresh worker will tell.
            if was_restored and (faulty := [at for at, outcome in enumerate(found) if outcome.fault]):
                found, is_spent = found[: faulty[0]], True
            is_touched = self.workspace.is_touched()
            if is_touched and count > 1:
                # Any but the first may have seen another's files.
                found, is_spent, self._looks_after_each = found[:1], True, True
            outcomes += [self._in_users_terms(outcome, "") for outcome in found[:-1]]
            outcomes += [self._in_users_terms(outcome, runner.printed()) for outcome in found[-1:]]
            if is_touched and not is_spent:
                # A process that is still running could write again.
                is_spent = len(outcomes) == len(tasks) or _has_children(runner) or not self.workspace.restore()
                was_restored = True
            count = 1 if self._looks_after_each or is_touched else count * _GROWTH

    def _learn(self, worker: Worker) -> list[str]:
        """Returns the packages that the worker has imported."""
        touched: Touched = worker.ask("touched", limits=self._load_limits)
        outside = self.workspace.outside
        # What was in the temporary folder has no path outside.
        own = [path for path in map(outside, touched.own_files) if os.path.isabs(path)]
        own += self.workspace.dependencies(self._program.file)
        self._named = touched.own_files
        self._note(touched._replace(own_files=own, installed_files=list(map(outside, touched.installed_files))))
        return list(touched.imports)

    def _in_users_terms(self, outcome: Outcome, printed: str) -> Outcome:
        """With the user's own paths. A refused write is a fault even if R only warns, since R may then read on."""
        fault, warnings = outcome.fault, outcome.warnings
        if not (fault or warnings or printed):
            return outcome
        protection = self.workspace.protection
        if protection in _REFUSALS:
            # R and shells pass on the system's own words, and no error number.
            # A library that only complains of its hidden folder in the user's home carries on without it.
            complaints = (line for line in (*warnings, *printed.splitlines()) if f"{Path.home()}/." not in line)
            said = [*([fault.message] if fault else []), *complaints]
            if refusal := next((line for line in said if os.strerror(_REFUSALS[protection]) in line), None):
                fault = Fault("refused_write", f"{refusal.strip()}. {_REFUSED}", fault.location if fault else "")
        elif fault and os.strerror(errno.ENOENT) in fault.message and self.workspace.lacks_files:
            fault = fault._replace(message=f"{fault.message}. {_ABSENT}")
        outside = self.workspace.outside
        outcome = outcome._replace(warnings=list(map(outside, warnings)))
        return outcome._replace(result=None, fault=fault._replace(message=outside(fault.message))) if fault else outcome


def _replies(runner: Worker, tasks: list[Task], limits: Limits) -> tuple[list[Outcome], bool]:
    """At least one outcome, and whether the runner is spent."""
    outcomes = []
    try:
        for fields, is_spent, is_last in runner.replies("run", [tuple(task) for task in tasks], limits=limits):
            outcomes.append(Outcome.restored(fields))
            if is_last:
                return outcomes, is_spent
    except WorkerLost as lost:
        outcomes.append(Outcome(fault=lost.fault))
    return outcomes, True


def _has_children(runner: Worker) -> bool:
    with suppress(WorkerLost):
        return runner.ask("has_children")
    return True


def _for_r(program: Program) -> bytes:
    """R's Python has no NumPy to encode it with."""
    fields = program._asdict() | {"inputs": dict(program.inputs), "pickled": None, "names": None}
    return encode(from_python(fields | {"function_name": program.function}))
