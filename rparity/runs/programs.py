"""The programs of a pair, loaded on demand and kept warm for as long as their files are unchanged."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from rparity.environment.r_environment import REnvironment
from rparity.pairs.model import Function, Pair
from rparity.runs.first_workers import FirstWorkers
from rparity.runs.process import Limits, Worker
from rparity.runs.program import Program
from rparity.storage.fingerprints import edited_since, signature
from rparity.values.from_python import from_python
from rparity.values.wire import encode

_DEFAULT_FUNCTIONS = {"port": "run", "simulator": "simulate", "story": "story"}
_MOST_KEPT = 8


class Programs:
    """With `share_search_path`, ports can import whatever the calling program can."""

    def __init__(self, first_workers: FirstWorkers | None = None, share_search_path: bool = False) -> None:
        self.first_workers = first_workers or FirstWorkers()
        self._share_search_path = share_search_path
        self._lock = threading.Lock()
        self._programs: dict[Any, Program] = {}
        self._signatures: dict[Program, dict[str, str]] = {}
        self._sides: set[Program] = set()
        self._forks: dict[Program, Worker] = {}

    def __enter__(self) -> Programs:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reference(self, pair: Pair) -> Program:
        reference = pair.reference
        program = self._r_program(
            pair,
            kind="script" if reference.inputs else "function",
            file=str(reference.file),
            folder=str(reference.folder or reference.file.parent),
            function_name=reference.function or "run",
            inputs=reference.inputs,
            outputs=reference.outputs,
            watch_seeds=bool(pair.monte_carlo) or pair.replay_draws,
            record_draws=pair.replay_draws,
        )
        self._sides.add(program)
        return program

    def r_tables(self, pair: Pair, folder: Path) -> Program:
        return self._r_program(pair, kind="table", folder=str(folder), watch_seeds=False, record_draws=False)

    def python(self, pair: Pair, kind: str, function: Function) -> Program:
        description = {
            "kind": kind,
            "file": str(function.file),
            "function": function.function or _DEFAULT_FUNCTIONS[kind],
            "watch_seeds": kind == "port" and bool(pair.monte_carlo),
            "search_path": [str(Path(entry).absolute()) for entry in sys.path] if self._share_search_path else [],
        }
        program = self._program(description, _limits(pair), None, function.in_memory)
        if kind == "port":
            self._sides.add(program)
        return program

    def progress(self) -> int:
        """How many tasks the slower side has done since the last comparison was put aside."""
        return min((program.tasks_done for program in list(self._sides)), default=0)

    def put_aside(self) -> None:
        """After a comparison: drop what cannot serve again, and note the state of the files behind the rest."""
        self._sides.clear()
        for key, program in list(self._programs.items()):
            is_outdated = edited_since(program.touched().own_files, program.created_ns)
            if is_outdated or program in self._forks or program.failed_to_load or len(self._programs) > _MOST_KEPT:
                self._drop(key)
            else:
                program.tasks_done = 0
                self._signatures[program] = {file: signature(file) for file in program.touched().own_files}

    def drop_changed(self) -> None:
        """Before a comparison."""
        for key, program in list(self._programs.items()):
            if any(signature(file) != earlier for file, earlier in self._signatures.get(program, {}).items()):
                self._drop(key)

    def close(self) -> None:
        self.first_workers.close()
        for key in list(self._programs):
            self._drop(key)

    def _drop(self, key: Any) -> None:
        program = self._programs.pop(key)
        self._signatures.pop(program, None)
        program.close()
        if fork := self._forks.pop(program, None):
            fork.close()

    def _r_program(self, pair: Pair, **description: Any) -> Program:
        description["packages"] = pair.reference.package_names
        return self._program(encode(from_python(description)), _limits(pair), pair.reference.environment, None)

    def _program(self, description: Any, limits: Limits, r: REnvironment | None, function: Callable | None) -> Program:
        key = (repr(description), limits, r, id(function))
        if not function:
            # Waits for the worker, and says what to do if it cannot start.
            self.first_workers.about(r)
        with self._lock:
            if key not in self._programs:
                first = Worker.of_this_process(function) if function else self.first_workers.start(r)
                self._programs[key] = Program(first, description, limits)
                if function:
                    self._forks[self._programs[key]] = first
            return self._programs[key]


def _limits(pair: Pair) -> Limits:
    return Limits(pair.timeout, pair.memory_gb * 1e9 if pair.memory_gb else psutil.virtual_memory().total / 4)
