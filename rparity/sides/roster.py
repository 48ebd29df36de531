"""The sides of a study, loaded on demand and kept warm for as long as their files are unchanged."""

from __future__ import annotations

import os
import sys
import threading
from pathlib import Path

import psutil

from rparity.fingerprints import edited_since, quick_signature
from rparity.pair.programs import Function
from rparity.pair.study import Study
from rparity.sides.interpreter import Interpreter, python_of
from rparity.sides.launcher import Launcher
from rparity.sides.project import project_of
from rparity.sides.r_installation import r_of
from rparity.sides.side import Description, Side
from rparity.sides.worker import Limits
from rparity.sides.workspace import Workspaces
from rparity.worker.protocol import Program

_DEFAULT_FUNCTIONS = {"port": "run", "simulator": "simulate", "story": "story"}
_MOST_KEPT = 8


class Roster:
    """With `share_search_path`, ports can import whatever the calling program can."""

    def __init__(self, launcher: Launcher | None = None, share_search_path: bool = False) -> None:
        self.launcher = launcher or Launcher()
        self.workspaces = Workspaces(self.launcher.scratch)
        self._share_search_path = share_search_path
        self._lock = threading.Lock()
        self._sides: dict[object, Side] = {}
        self._signatures: dict[Side, dict[str, str]] = {}
        self._compared: set[Side] = set()
        self._variables: dict[str, str] = {}

    def __enter__(self) -> Roster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reference(self, study: Study) -> Side:
        pair, reference = study.pair, study.pair.reference
        program = Program(
            role="script" if reference.inputs else "reference",
            folder=str(reference.folder or study.r_folder),
            function=reference.function_name or "",
            file=str(reference.file or ""),
            module=reference.package or "",
            packages=tuple(reference.package_names),
            inputs=tuple(reference.inputs.items()),
            outputs=tuple(reference.outputs),
            watch_seeds=bool(pair.monte_carlo) or pair.replay_draws,
            record_draws=pair.replay_draws,
            tighten=pair.tighten,
        )
        return self._side(study, r_of(pair), program, is_compared=True)

    def reader(self, study: Study) -> Side:
        """The R that evaluates expressions and reads R's own files."""
        program = Program("reader", str(study.folder), packages=tuple(study.pair.reference.package_names))
        return self._side(study, r_of(study.pair), program)

    def port(self, study: Study) -> Side:
        return self.python(study, "port", study.pair.port)

    def python(self, study: Study, role: str, function: Function) -> Side:
        pair = study.pair
        shares = self._share_search_path and not pair.python
        program = Program(
            role=role,
            folder=str(function.file.parent if function.file else Path.cwd() if function.in_memory else study.home),
            function=function.function or _DEFAULT_FUNCTIONS[role],
            file=str(function.file or ""),
            module=function.module or "",
            names=tuple(pair.names.items()) if role == "port" else (),
            search_path=tuple(str(Path(entry).absolute()) for entry in sys.path) if shares else (),
            watch_seeds=role == "port" and bool(pair.monte_carlo),
            tighten=role == "port" and pair.tighten,
            merges_arguments=pair.merges_arguments,
        )
        return self._side(study, python_of(pair), program, function, is_compared=role == "port")

    def progress(self) -> int:
        """How many tasks the slower side has done since the last comparison was put aside."""
        return min((side.tasks_done for side in list(self._compared)), default=0)

    def put_aside(self) -> None:
        """After a comparison: drop what cannot serve again, and note the state of the files behind the rest."""
        self._compared.clear()
        for key, side in list(self._sides.items()):
            files = side.own_files
            if side.description.function or edited_since(files, side.created_ns) or len(self._sides) > _MOST_KEPT:
                self._drop(key)
            else:
                side.tasks_done = 0
                self._signatures[side] = {file: quick_signature(file) for file in files}

    def drop_changed(self) -> None:
        """Before a comparison."""
        # pytest names the running test in a variable, which must not cost every test a new load.
        earlier_variables, self._variables = self._variables, {**os.environ, "PYTEST_CURRENT_TEST": ""}
        for key, side in list(self._sides.items()):
            earlier = self._signatures.get(side, {})
            if (
                self._variables != earlier_variables
                or not side.can_serve_again
                or any(quick_signature(file) != found for file, found in earlier.items())
            ):
                self._drop(key)

    def close(self) -> None:
        self.launcher.stop()
        for key in list(self._sides):
            self._drop(key)
        self.launcher.close()

    def _drop(self, key: object) -> None:
        side = self._sides.pop(key)
        self._signatures.pop(side, None)
        side.close()

    def _side(
        self,
        study: Study,
        interpreter: Interpreter,
        program: Program,
        function: Function | None = None,
        is_compared: bool = False,
    ) -> Side:
        pair, in_memory = study.pair, function.in_memory if function else None
        limits = Limits(pair.timeout, pair.memory_gb * 1e9 if pair.memory_gb else psutil.virtual_memory().total / 4)
        files = [Path(program.file)] if program.file else []
        project = project_of(Path(program.folder), files, (study.folder, Path.cwd()), pair.writable)
        key = (interpreter, program, project, limits, id(in_memory))
        with self._lock:
            if key not in self._sides:
                description = Description(interpreter, program, project, limits, in_memory)
                self._sides[key] = Side(description, self.launcher, self.workspaces)
            if is_compared:
                self._compared.add(self._sides[key])
            return self._sides[key]
