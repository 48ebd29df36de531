"""Starts workers, by a fork of a warm one or as a new process.

Each interpreter has a first worker. It is slow to start, so it starts early and serves a whole run. All other workers
descend from it, and so end with it.
"""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Callable
from functools import partial

from rparity.errors import RparityError
from rparity.locations import PACKAGE
from rparity.sides.interpreter import Interpreter
from rparity.sides.worker import Limits, Worker, WorkerLost, open_channels
from rparity.worker import unix
from rparity.worker.removal import remove_tree

_START_LIMITS = Limits(seconds=300)
# The number of threads changes the last bits of linear algebra, and threads do not survive a fork.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Launcher:
    """`scratch` holds all that the workers write. It goes when this closes, or when the harness dies."""

    def __init__(self) -> None:
        temporary = os.path.realpath(tempfile.gettempdir())
        # R does not start if its temporary folder has a space in its path.
        self.scratch = tempfile.mkdtemp(prefix="rparity-workers-", dir=temporary if " " not in temporary else unix.TMP)
        self.is_closed = False
        self._lock = threading.Lock()
        self._first: dict[Interpreter, Worker] = {}
        self._variables: dict[Interpreter, dict[str, str]] = {}
        self._about: dict[Worker, dict[str, str]] = {}

    def first(self, interpreter: Interpreter) -> Worker:
        """It may still be starting."""
        with self._lock:
            if self.is_closed:
                raise RparityError("The run was stopped.")
            if interpreter not in self._first or not self._first[interpreter].is_open:
                interpreter.install()
                ours, theirs = unix.connection()
                command, variables, folder = self._how(interpreter, is_first=True)
                self._variables[interpreter] = variables
                try:
                    process = unix.spawn(command, theirs, variables, folder, leads_group=True)
                finally:
                    theirs.close()
                self._first[interpreter] = Worker(process.pid, ours, process.wait, leads_group=True)
            return self._first[interpreter]

    def about(self, interpreter: Interpreter) -> dict[str, str]:
        """Versions and settings, once the first worker has started."""
        worker = self.first(interpreter)
        if worker not in self._about:
            try:
                self._about[worker] = worker.ask("about", limits=_START_LIMITS)
            except WorkerLost as lost:
                name, detail = "R" if interpreter.language == "r" else "Python", lost.last_words or lost.fault.message
                raise RparityError(
                    f"{name} did not start under {interpreter.executable}: {detail}\n{interpreter.remedy}"
                ) from None
        return self._about[worker]

    def changed_variables(self, interpreter: Interpreter) -> dict[str, str | None]:
        """Since its first worker started, as a test or a notebook may change them. None is for one that is gone."""
        before, now = self._variables.get(interpreter, {}), self._how(interpreter, is_first=True)[1]
        return {name: now.get(name) for name in before | now if before.get(name) != now.get(name)}

    def spawn(self, interpreter: Interpreter) -> Worker:
        """A worker that is no fork of any other. It costs a whole start of the interpreter."""
        self.about(interpreter)
        return self.first(interpreter).start("spawn", *self._how(interpreter, is_first=False))

    def fork_harness(self, function: Callable) -> Worker:
        """A first worker for a function that exists only in this process's memory, patches and all."""
        from threadpoolctl import threadpool_limits

        from rparity.worker.node import Node
        from rparity.worker.python_runtime import PythonRuntime

        def make_runtime() -> PythonRuntime:
            threadpool_limits(1)
            return PythonRuntime(function)

        ours, theirs = unix.connection()
        serve = partial(Node(make_runtime, is_harness_fork=True).serve_as_first, scratch=self.scratch)
        try:
            pid = unix.fork(theirs, serve, [ours.channel, *open_channels()], leads_group=True)
        finally:
            theirs.close()
        return Worker(pid, ours, partial(unix.exit_status, pid), leads_group=True)

    def stop(self) -> None:
        with self._lock:
            self.is_closed = True
            for worker in self._first.values():
                worker.close()

    def close(self) -> None:
        self.stop()
        remove_tree(self.scratch)

    def _how(self, interpreter: Interpreter, is_first: bool) -> tuple[list[str], dict[str, str], str]:
        script = str(PACKAGE / "worker" / "start.py")
        command = [str(interpreter.executable), script, interpreter.language, self.scratch if is_first else ""]
        return command, {**interpreter.variables(), **_ONE_THREAD, "TMPDIR": self.scratch}, self.scratch
