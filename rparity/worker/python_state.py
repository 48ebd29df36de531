"""Notices, in microseconds, whether a task changed anything that the next one could see."""

import builtins
import decimal
import gc
import os
import pickle
import sys
import types
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from rparity.worker.user_code import is_own_file

_MAX_DEPTH = 8
_CACHED_FUNCTION: type = type(cache(len))
_INERT = (str, int, float, types.ModuleType, types.NoneType)
_PICKLED = (np.ndarray, np.random.Generator, np.random.RandomState, pd.DataFrame, pd.Series, bytearray, Iterator)
# The check runs after every task, so it watches only this much, nearest first. The audit covers the rest.
_MOST_OBJECTS = 20_000
_MOST_BYTES = 1 << 20
_BYTES_FOR_PICKLING = 50_000


class Snapshot:
    """Process-wide settings, and all that can be reached from the user's function and modules."""

    def __init__(self, function: Callable | None, modules: Sequence[types.ModuleType]) -> None:
        self.generators: list[np.random.Generator | np.random.RandomState] = []
        variables = os.environ._data  # type: ignore[attr-defined]
        self._contents: list[Any] = [vars(builtins).values(), variables.values(), sys.path, warnings.filters]
        self._probes: list[Callable[[], Any]] = [os.getcwd, np.geterr, np.get_printoptions, sys.getrecursionlimit]
        self._probes.append(
            lambda: (decimal.getcontext().prec, "mpmath" in sys.modules and sys.modules["mpmath"].mp.prec)
        )
        self._room_for_objects, self._room_for_bytes = _MOST_OBJECTS, _MOST_BYTES
        self._visit([vars(pd.options), function, *map(vars, modules)])
        self._module_count = len(sys.modules)
        self._modules = frozenset(sys.modules)
        self._objects = self._current_objects()
        self._readings = [probe() for probe in self._probes]

    def changed(self) -> bool:
        if len(sys.modules) != self._module_count:
            # A module of the user's that a task imported has state of its own, which is not watched yet.
            files = [getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - self._modules]
            self._module_count = len(sys.modules)
            if any(isinstance(file, str) and is_own_file(file) for file in files):
                return True
        try:
            # Lists compare by identity first. Only a replaced object is asked if it is equal, and it may refuse.
            return self._current_objects() != self._objects or [probe() for probe in self._probes] != self._readings
        except Exception:
            return True

    def _current_objects(self) -> list[Any]:
        return list(chain.from_iterable(self._contents))

    def _visit(self, things: list[Any]) -> None:
        seen: dict[int, Any] = {}
        for _ in range(_MAX_DEPTH):
            unseen = {id(thing): thing for thing in things if id(thing) not in seen and not isinstance(thing, _INERT)}
            seen |= unseen
            things = [part for thing in unseen.values() for part in self._parts(thing)]

    def _parts(self, thing: Any) -> list[Any]:
        """Watch `thing` if it can change, and return what it holds."""
        if isinstance(thing, dict | types.MappingProxyType | list | set | deque | tuple):
            if len(thing) > self._room_for_objects:
                self._probes.append(thing.__len__)
                return []
            self._room_for_objects -= len(thing)
        if isinstance(thing, dict | types.MappingProxyType):
            if "__spec__" in thing:
                # Python adds this to a module at its first warning.
                thing.setdefault("__warningregistry__", {})  # type: ignore[union-attr]
            self._contents.append(thing.values())
            return [item for key, item in thing.items() if not (isinstance(key, str) and key.startswith("__"))]
        if isinstance(thing, list | set | deque):
            self._contents.append(thing)
            return list(thing)
        if isinstance(thing, tuple):
            return list(thing)
        if isinstance(thing, _PICKLED):
            self._watch_contents(thing)
            return []
        if isinstance(thing, types.FunctionType):
            return self._function_parts(thing) if is_own_file(thing.__code__.co_filename) else []
        if isinstance(thing, _CACHED_FUNCTION):
            self._probes.append(partial(_cached_containers, thing))
            return [getattr(thing, "__wrapped__", None)]
        if isinstance(thing, types.MethodType):
            return [thing.__self__, thing.__func__]
        if isinstance(thing, type):
            return [vars(thing)] if _is_own_class(thing) else []
        if isinstance(thing, types.SimpleNamespace) or _is_own_class(type(thing)):
            return [getattr(thing, "__dict__", None), type(thing)]
        return []

    def _function_parts(self, function: types.FunctionType) -> list[Any]:
        cells = _Cells(function.__closure__ or ())
        if function.__closure__:
            self._contents.append(cells)
        return [vars(function), function.__defaults__, function.__kwdefaults__, function.__globals__, *cells]

    def _watch_contents(self, thing: Any) -> None:
        if isinstance(thing, np.random.Generator | np.random.RandomState):
            self.generators.append(thing)
        size = 8 * thing.size if isinstance(thing, pd.DataFrame | pd.Series | np.ndarray) else 0
        cost = size + (1000 if isinstance(thing, np.ndarray) else _BYTES_FOR_PICKLING)
        if cost > self._room_for_bytes:
            return
        self._room_for_bytes -= cost
        probe = thing.tobytes if isinstance(thing, np.ndarray) else lambda: pickle.dumps(thing)
        try:
            probe()
        except Exception:
            # A generator or an open file: it cannot be read without being changed.
            return
        self._probes.append(probe)


class _Cells:
    def __init__(self, cells: Sequence[types.CellType]) -> None:
        self._cells = cells

    def __iter__(self) -> Iterator[Any]:
        for cell in self._cells:
            try:
                yield cell.cell_contents
            except ValueError:
                continue


def _cached_containers(function: Any) -> int:
    """A cache of values is harmless, but one that hands out a dict, list or set is a place to keep state."""
    parts = gc.get_referents(function)[:2000]
    results = (result for part in parts if type(part) is dict for result in islice(part.values(), 1000))
    return sum(isinstance(item, dict | list | set) for item in chain(parts, results))


def _is_own_class(cls: type) -> bool:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return is_own_file(file) if isinstance(file, str) else cls.__module__ == "__main__"
