"""The first worker of each R and of Python. They are slow to start, so they start early and serve a whole run."""

import os
import sys
import threading

from rparity.environment.r_environment import REnvironment
from rparity.errors import RparityError
from rparity.locations import absolute_python_path
from rparity.runs.process import Limits, Worker, WorkerLost

_START_LIMITS = Limits(seconds=300)


class FirstWorkers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: dict[REnvironment | None, Worker] = {}
        self._about: dict[Worker, dict[str, str]] = {}
        self.is_closed = False

    def start(self, environment: REnvironment | None) -> Worker:
        """The worker of that R, or Python's for None. It may still be starting."""
        with self._lock:
            if self.is_closed:
                raise RparityError("The run was stopped.")
            if environment not in self._workers or not self._workers[environment].is_open:
                self._workers[environment] = _spawn(environment)
            return self._workers[environment]

    def about(self, environment: REnvironment | None) -> dict[str, str]:
        """Versions and settings, once the worker has started."""
        worker = self.start(environment)
        if worker not in self._about:
            try:
                self._about[worker] = worker.ask("about", limits=_START_LIMITS)
            except WorkerLost as lost:
                raise RparityError(_start_failure(environment, lost.fault.message)) from None
        return self._about[worker]

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            for worker in self._workers.values():
                worker.close()


def _spawn(environment: REnvironment | None) -> Worker:
    if environment:
        environment.install()
        return Worker.spawn(environment.interpreter, "r", environment.variables())
    # A fixed hash seed makes the order of sets repeatable.
    variables = {**os.environ, "PYTHONPATH": absolute_python_path(), "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
    return Worker.spawn(sys.executable, "python", variables)


def _start_failure(environment: REnvironment | None, message: str) -> str:
    detail = message.rpartition("Its last output: ")[2]
    if environment is None:
        return f"The Python worker did not start: {detail}\nReinstall rparity into this Python."
    if environment.python:
        remedy = "That Python needs rpy2 (pip install rpy2), with its R on the PATH or in R_HOME."
    else:
        remedy = f"Delete {environment.prefix} to have it installed again."
    return f"R did not start under {environment.interpreter}: {detail}\n{remedy}"
