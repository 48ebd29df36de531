"""Runs the user's Python: a port, a simulator or a story."""

import faulthandler
import gc
import json
import platform
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.values.arguments import arguments_from_python
from rparity.values.calls import DATA, call_of_table, decode_call, encode_call
from rparity.values.constants import split_parameters
from rparity.values.from_python import from_python, table_from_python
from rparity.values.to_port import to_argument
from rparity.values.tree import UnsupportedValueError
from rparity.values.wire import decode, encode, encode_table
from rparity.worker.binding import Binding
from rparity.worker.own_seeds import OwnSeeds
from rparity.worker.protocol import MAX_MESSAGE_CHARACTERS, MAX_WARNINGS, Fault, Outcome, Program, Task, Touched
from rparity.worker.python_state import Snapshot
from rparity.worker.replay import DrawsDiverged, ReplayGenerator
from rparity.worker.solvers import tighten_solvers
from rparity.worker.user_code import UsedFiles, enter_workspace, import_quietly, is_own_file, load_function, own_modules


class _Stop(BaseException):
    """Ends a task with a fault of the given kind, past the program's own `except Exception`."""


class _NoInput:
    def _refuse(self, *_: Any) -> str:
        raise _Stop("input", "the program waits for input; pass the value as a parameter")

    read = readline = readlines = __iter__ = _refuse

    def isatty(self) -> bool:
        return False

    def close(self) -> None:
        pass


class PythonRuntime:
    """`function` is for a port that is an object of the harness's own process, which this one is a fork of."""

    def __init__(self, function: Callable | None = None) -> None:
        self._function: Any = function
        self._warnings: dict[str, None] = {}
        self._own_seeds: OwnSeeds | None = None
        self._running = False
        # A test runner or notebook has replaced these, and its replacements lead nowhere in a fork.
        sys.stdout = open(1, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        sys.stdin = _NoInput()
        sys.dont_write_bytecode = True
        faulthandler.enable()
        for package, least in ((np, (1, 24)), (pd, (1, 5))):
            if tuple(map(int, package.__version__.split(".")[:2])) < least:
                raise ImportError(f"its {package.__name__} is {package.__version__}")

    def load(self, program: Program) -> Outcome:
        self._compute = {"port": self._port, "simulator": self._simulator, "story": self._story}[program.role]
        self._files, self._is_port, self._changes = UsedFiles(), program.role == "port", 0
        _seed_global_generators(1)
        outcome = self._guarded(self._load, program)
        warnings.resetwarnings()
        warnings.simplefilter("always")
        warnings.showwarning = self._note_warning
        self._remember_state()
        return outcome

    def preload(self, modules: list[str]) -> None:
        import_quietly(modules)
        self._remember_state()

    def run(self, task: Task) -> tuple[Outcome, bool]:
        _seed_global_generators(task.seed)
        if self._own_seeds:
            self._own_seeds.begin(task, self._snapshot.generators)
        outcome = self._guarded(self._compute, task)
        if self._own_seeds and self._own_seeds.finish():
            outcome = outcome._replace(set_own_seed=True)
        if self._warnings:
            outcome = outcome._replace(warnings=list(self._warnings))
        if not self._is_port:
            return outcome, self._snapshot.changed()
        # A port's state is left in place, since the harness must see whether it changes an answer.
        if self._changes < 2 and self._snapshot.changed():
            self._changes += 1
            self._remember_state()
        return outcome, False

    def interrupt(self) -> None:
        if self._running:
            raise _Stop("interrupted", "interrupted")

    def touched(self) -> Touched:
        return self._files.touched()._replace(state_changes=self._changes)

    def about(self) -> dict[str, str]:
        facts = {"Python": platform.python_version()}
        # NumPy 1.24 can only print this.
        with suppress(TypeError, KeyError):
            blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
            facts["BLAS"] = f"{blas['name']} {blas.get('version', '')}".strip()
        return facts

    def _load(self, program: Program) -> Outcome:
        if program.watch_seeds:
            self._own_seeds = OwnSeeds()
        if program.tighten:
            tighten_solvers()
        enter_workspace(program)
        self._function = self._function or load_function(program)
        if program.role == "port":
            self._binding = Binding(self._function, dict(program.names), bool(program.module), program.merges_arguments)
        return Outcome()

    def _remember_state(self) -> None:
        self._snapshot = Snapshot(self._function, own_modules())
        # What is loaded stays, so collecting need not visit it, nor a fork copy it.
        gc.freeze()

    def _port(self, task: Task) -> Outcome:
        constants = json.loads(task.parameters) if task.parameters != "{}" else {}
        given = decode_call(task.arguments, unpack_text=False)[0]
        arguments = {name: to_argument(value) for name, value in given.items() if name not in constants}
        replay = None if task.draws is None else ReplayGenerator(decode(task.draws))
        if self._binding.takes_rng:
            constants["rng"] = replay or np.random.default_rng(task.seed)
        result = self._binding.call(arguments, constants)
        if replay:
            replay.finish(offered=self._binding.takes_rng)
        return Outcome(encode(from_python(result)))

    def _simulator(self, task: Task) -> Outcome:
        made = self._function(np.random.default_rng(task.seed))
        made, parameters = made if isinstance(made, tuple) and len(made) == 2 else (made, None)
        if isinstance(made, pd.DataFrame) and parameters is None:
            return Outcome(call_of_table(encode_table(table_from_python(made))))
        if not (isinstance(made, pd.DataFrame | Mapping) and isinstance(parameters, Mapping | None)):
            found = type(made).__name__ if parameters is None else "tuple"
            raise _Stop(
                "error", f"the simulator returned a {found}; it must return a DataFrame, or a dict of arguments"
            )
        constants, fixed = split_parameters(parameters or {})
        arguments = arguments_from_python({**(made if isinstance(made, Mapping) else {DATA: made}), **fixed})
        return Outcome(encode_call(arguments, fixed), attachment=json.dumps(constants).encode() if constants else None)

    def _story(self, task: Task) -> Outcome:
        from rparity.worker.cases import case_of
        from rparity.worker.stories import tell

        return Outcome(tell(self._function, case_of(task.arguments, *task.parameters)))

    def _guarded(self, compute: Callable[[Any], Outcome], argument: Any) -> Outcome:
        self._warnings.clear()
        try:
            self._running = True
            outcome = compute(argument)
            self._running = False
        except BaseException as error:
            self._running = False
            kind, message = _describe(error)
            return Outcome(fault=Fault(kind, message[:MAX_MESSAGE_CHARACTERS], _user_location(error)))
        return outcome

    def _note_warning(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if len(self._warnings) < MAX_WARNINGS and not issubclass(category, ResourceWarning | DeprecationWarning):
            self._warnings[f"{category.__name__}: {message}"[:MAX_MESSAGE_CHARACTERS]] = None


def _seed_global_generators(seed: int) -> None:
    np.random.seed(seed % 2**32)  # noqa: NPY002 - ports that use the global generator must be repeatable too
    random.seed(seed)


def _describe(error: BaseException) -> tuple[str, str]:
    match error:
        case _Stop():
            return error.args[0], error.args[1]
        case DrawsDiverged():
            return "draws", str(error)
        case UnsupportedValueError():
            return "incomparable", str(error)
        case SystemExit():
            return "exit", "the program called sys.exit(); return a result instead"
        case ModuleNotFoundError():
            return "missing_package", f"{error} in {sys.executable}; install it there, or name another with --python"
    message = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
    return "memory" if isinstance(error, MemoryError) else "error", message


def _user_location(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{Path(error.filename).name}:{error.lineno}"
    lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return next((f"{Path(file).name}:{line}" for file, line in reversed(lines) if is_own_file(file)), "")
