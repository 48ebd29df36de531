"""The keys that name a program, as documented in docs/pair-files.md."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, PrivateAttr, ValidationInfo, model_validator

from rparity.pair.keys import Key
from rparity.pair.section import Location, Section, folder_of

_PACKAGE = r"[A-Za-z][A-Za-z0-9.]*"


def _anchored(program: str, info: ValidationInfo) -> str:
    """A bare name is looked for on the PATH. A link is not resolved, since a virtual environment's Python is one."""
    path = folder_of(info) / Path(program).expanduser()
    return os.path.abspath(path) if os.sep in program or path.is_dir() else program  # noqa: PTH100


Executable = Annotated[str, AfterValidator(_anchored)]


def file_and_function(spelled: Any) -> Any:
    """`port.py:fit` as a mapping."""
    if not isinstance(spelled, str | Path):
        return spelled
    named = re.fullmatch(r"(.+\.\w+):([\w.]+)", str(spelled))
    return {"file": named[1], "function": named[2]} if named else {"file": str(spelled)}


def r_program(spelled: Any) -> Any:
    """`reference.R:fit` or `stats::sd` as a mapping."""
    named = isinstance(spelled, str) and re.fullmatch(rf"({_PACKAGE}):::?(.+)", spelled)
    return {"package": named[1], "function": named[2]} if named else file_and_function(spelled)


def python_program(spelled: Any) -> Any:
    """`port.py:fit` or `scipy.stats:norm.ppf` as a mapping."""
    named = isinstance(spelled, str) and re.fullmatch(r"((?!\d)[\w.]+)(?<!\.py):([\w.]+)", spelled)
    return {"module": named[1], "function": named[2]} if named else file_and_function(spelled)


class Reference(Section):
    file: Annotated[Location | None, Key("r", stored_as="R program")] = None
    package: Annotated[str | None, Key("r", stored_as="R package")] = None
    function: Annotated[
        str | None, Key("r", stored_as="R function", stored=lambda pair: pair.reference.function_name)
    ] = None
    inputs: Annotated[
        dict[str, str],
        Key("r", "--input VARIABLE[=SOURCE]", "script mode: fill this variable", "R", stored_as="inputs"),
    ] = {}
    outputs: Annotated[
        list[str], Key("r", "--output VARIABLE", "script mode: compare this variable", "R", stored_as="outputs")
    ] = []
    folder: Annotated[
        Location | None,
        Key("r", "--r-folder DIR", "R's working folder (default: the program's own)", "R", stored_as="R's folder"),
    ] = None
    # A baseline stores the versions that R really had, and is checked against these without R.
    packages: Annotated[
        list[str], Key("r", "--r-package NAME[=VERSION]", "install and attach this package", "R", adds=True)
    ] = []
    version: Annotated[str | None, Key("r", "--r-version VERSION", "such as 4.4; several run side by side", "R")] = None
    python: Annotated[
        Executable | None, Key("r", "--r-python PYTHON", "use your own R, through this Python with rpy2", "R")
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        given = r_program(given)
        if isinstance(given, dict) and isinstance(given.get("inputs"), list):
            return {**given, "inputs": {str(name): str(name) for name in given["inputs"]}}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Reference:
        if bool(self.file) == bool(self.package) or (self.package and not self.function):
            raise ValueError("name a file, as FILE.R[:FUNCTION], or a package's function, as PACKAGE::FUNCTION")
        if bool(self.inputs) != bool(self.outputs):
            raise ValueError("a script needs both inputs (--input) and outputs (--output)")
        if self.inputs and self.function:
            raise ValueError("give a function, or inputs and outputs, but not both")
        if self.version and self.python:
            raise ValueError("an R version (--r-version) and your own R (--r-python) exclude each other")
        if self.version and not re.fullmatch(r"\d+\.\d+(\.\d+)?", self.version):
            raise ValueError(f"'{self.version}' is no R version; write it as 4.4 or 4.4.3")
        for package in self.all_packages:
            if not re.fullmatch(rf"{_PACKAGE}(=\d[\w.-]*)?", package):
                raise ValueError(f"'{package}' is no R package; write it as loo or loo=2.9.0")
        return self

    @property
    def function_name(self) -> str | None:
        return None if self.inputs else self.function or "run"

    @property
    def all_packages(self) -> list[str]:
        is_listed = any(package.partition("=")[0] == self.package for package in self.packages)
        return [*self.packages, *([self.package] if self.package and not is_listed else [])]

    @property
    def package_names(self) -> list[str]:
        """Without their versions."""
        return [package.partition("=")[0] for package in self.all_packages]


class Function(Section):
    """A Python function, in a file or a module. Each use has its own default name."""

    file: Location | None = None
    module: str | None = None
    function: str | None = None
    _callable: Callable | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        return python_program(given)

    @model_validator(mode="after")
    def _one_origin(self) -> Function:
        if [self.file, self.module, self._callable].count(None) != 2:
            raise ValueError("name a file, as FILE.py[:FUNCTION], or a module's function, as MODULE:FUNCTION")
        return self

    @classmethod
    def of(cls, function: Callable) -> Function:
        wrapped = cls.model_construct(function=getattr(function, "__name__", type(function).__name__))
        wrapped._callable = function
        return wrapped

    @property
    def in_memory(self) -> Callable | None:
        return self._callable
