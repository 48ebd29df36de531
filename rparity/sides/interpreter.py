"""The Python under which a side's workers run: the port's own, or the one that belongs to R."""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rparity.errors import RparityError
from rparity.locations import absolute_python_path
from rparity.pair.model import Pair


class Interpreter(Protocol):
    @property
    def language(self) -> str: ...

    @property
    def executable(self) -> Path: ...

    @property
    def remedy(self) -> str:
        """What to do if it does not start."""

    def install(self) -> None: ...

    def variables(self) -> dict[str, str]: ...


@dataclass(frozen=True)
class PortPython:
    """`named` is a program or an environment's folder. The default is the Python that runs rparity."""

    named: str | None = None
    language = "python"

    @property
    def executable(self) -> Path:
        return find_python(self.named, "--python", "NumPy and pandas") if self.named else Path(sys.executable)

    @property
    def remedy(self) -> str:
        if self.named:
            return "--python needs Python 3.10 or later, with NumPy 1.24 and pandas 1.5 or later installed."
        return "Reinstall rparity into this Python."

    def install(self) -> None:
        """It is the user's, and rparity adds nothing to it."""

    def variables(self) -> dict[str, str]:
        # A fixed hash seed makes the order of sets repeatable.
        variables = {**os.environ, "PYTHONPATH": absolute_python_path(), "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
        if self.named:
            # As if its environment were active, for the programs that the port starts.
            variables["PATH"] = f"{self.executable.parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
            variables.pop("PYTHONHOME", None)
        return variables


def python_of(pair: Pair) -> PortPython:
    return PortPython(pair.python)


def find_python(named: str, option: str, packages: str) -> Path:
    """Links are not resolved, since a virtual environment's Python is one."""
    named = str(Path(named).expanduser()) if named.startswith("~") else named
    if not (found := shutil.which(Path(named, "bin", "python")) or shutil.which(named)):
        raise RparityError(
            f"{option} names '{named}', which is neither a program nor an environment's folder. "
            f"Give a Python that has {packages}."
        )
    return Path(found).absolute()
