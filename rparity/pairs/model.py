"""The keys of a pair file, as documented in docs/pair-files.md."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationInfo, model_validator

DEFAULT_RTOL = 1e-8
MAX_DATASETS = 1_000_000


def _existing(path: Path, info: ValidationInfo) -> Path:
    found = ((info.context or {}).get("folder", Path.cwd()) / path.expanduser()).resolve()
    if not found.exists():
        raise ValueError(f"{found} does not exist")
    return found


def _plain(value: Any, depth: int = 0) -> Any:
    if depth > 10:
        raise ValueError("parameters may be nested 10 levels deep at most")
    if isinstance(value, dict):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise ValueError(
        f"a parameter is a number, text, true, false, null, a list or a mapping; put quotes around {value}"
    )


Location = Annotated[Path, AfterValidator(_existing)]
Parameters = Annotated[dict[str, Any], AfterValidator(_plain)]
Rtol = Annotated[float, Field(ge=0, lt=1, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, ser_json_inf_nan="constants"
    )


def file_and_function(spelled: Any) -> Any:
    """`port.py:fit` as a mapping."""
    if not isinstance(spelled, str | Path):
        return spelled
    named = re.fullmatch(r"(.+\.\w+):([\w.]+)", str(spelled))
    return {"file": named[1], "function": named[2]} if named else {"file": str(spelled)}


class Reference(_Section):
    file: Location
    function: str | None = None
    inputs: dict[str, str] = {}
    outputs: list[str] = []
    packages: list[str] = []
    version: str | None = None
    python: str | None = None
    folder: Location | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        given = file_and_function(given)
        if isinstance(given, dict) and isinstance(given.get("inputs"), list):
            return {**given, "inputs": {str(name): str(name) for name in given["inputs"]}}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Reference:
        if bool(self.inputs) != bool(self.outputs):
            raise ValueError("a script needs both inputs (--input) and outputs (--output)")
        if self.inputs and self.function:
            raise ValueError("give a function, or inputs and outputs, but not both")
        if self.version and self.python:
            raise ValueError("an R version (--r-version) and your own R (--r-python) exclude each other")
        if self.version and not re.fullmatch(r"\d+\.\d+(\.\d+)?", self.version):
            raise ValueError(f"'{self.version}' is no R version; write it as 4.4 or 4.4.3")
        for package in self.packages:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*(=\d[\w.-]*)?", package):
                raise ValueError(f"'{package}' is no R package; write it as loo or loo=2.9.0")
        return self

    @property
    def package_names(self) -> list[str]:
        """Without their versions."""
        return [package.partition("=")[0] for package in self.packages]


class Function(_Section):
    """A function in a Python file. Each use has its own default name."""

    file: Location | None
    function: str | None = None
    _callable: Callable | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        return file_and_function(given)

    @classmethod
    def of(cls, function: Callable) -> Function:
        wrapped = cls(file=None, function=getattr(function, "__name__", type(function).__name__))
        wrapped._callable = function
        return wrapped

    @property
    def in_memory(self) -> Callable | None:
        return self._callable


class ReadOptions(_Section):
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    header_line: Annotated[int, Field(ge=1)] | None = None
    encoding: str | None = None
    date_format: str | None = None
    table: str | None = None
    text_columns: list[str] = []


class Source(ReadOptions):
    """One data set, or `count` simulated ones."""

    name: str | None = None
    file: Location | None = None
    r: str | None = None
    simulate: Function | None = None
    count: Annotated[int, Field(ge=1, le=MAX_DATASETS)] = 1
    parameters: Parameters = {}
    show: bool = False
    _table: bytes | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Source:
        if [self.file, self.r, self.simulate, self._table].count(None) != 3:
            raise ValueError("a data set needs exactly one of the keys file, r and simulate")
        if self.count > 1 and not self.simulate:
            raise ValueError("count applies only to simulate")
        return self

    @classmethod
    def of(cls, name: str, table: bytes) -> Source:
        source = cls.model_construct(name=name)
        source._table = table
        return source

    @property
    def in_memory(self) -> bytes | None:
        return self._table

    @property
    def label(self) -> str:
        if self.name:
            return self.name
        if self.simulate:
            return self.simulate.function or "simulated"
        return self.file.stem if self.file else str(self.r)


class Quantity(_Section):
    """What counts as agreement for one quantity."""

    rtol: Rtol | None = None
    atol: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    reason: str = ""
    invariance: Literal["column_signs", "order", "additive_constant"] | None = None
    known_difference: str = ""
    up_to: Rtol | None = None
    monte_carlo: bool = False
    max_standard_error: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Quantity:
        if ((self.rtol or 0) > DEFAULT_RTOL or self.atol) and not self.reason.strip():
            raise ValueError("a tolerance looser than the default needs a reason")
        if self.up_to is not None and not self.known_difference:
            raise ValueError("up_to bounds a known_difference")
        if self.max_standard_error and not self.monte_carlo:
            raise ValueError("max_standard_error needs monte_carlo: true")
        if self.monte_carlo and self.invariance:
            raise ValueError("a Monte Carlo quantity can have no invariance; return a form that needs none")
        return self


class Pair(_Section):
    format: Literal[1] = 1
    name: str
    title: str = ""
    description: str = ""
    reference: Reference
    port: Function
    datasets: list[Source] = []
    parameters: Parameters = {}
    columns: dict[str, str] = {}
    seed: Annotated[int, Field(ge=0)] = 1
    stress: bool = False
    rtol: Rtol = DEFAULT_RTOL
    reason: str = ""
    quantities: dict[str, Quantity] = {}
    names: dict[str, str] = {}
    coefficient_names: bool = False
    only: list[str] = []
    ignore: list[str] = []
    replay_draws: bool = False
    repeats: Annotated[int, Field(ge=10, le=1000)] = 20
    timeout: Positive = 60.0
    memory_gb: Positive | None = None
    story: Function | None = None
    python: str | None = None
    writable: list[Location] = []

    @model_validator(mode="after")
    def _consistent(self) -> Pair:
        if self.rtol > DEFAULT_RTOL and not self.reason.strip():
            raise ValueError("an rtol looser than the default needs a reason")
        if self.replay_draws and self.monte_carlo:
            raise ValueError("replayed draws are compared exactly, so --replay-draws excludes --monte-carlo")
        labels = [source.label for source in self.datasets]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"two data sets are named '{repeated[0]}'; give each its own name")
        if sum(source.count for source in self.datasets) > MAX_DATASETS:
            raise ValueError(f"a pair may have {MAX_DATASETS:,} data sets at most; split the study by seed")
        return self

    @property
    def monte_carlo(self) -> list[str]:
        return [pattern for pattern, quantity in self.quantities.items() if quantity.monte_carlo]

    def setting_for(self, name: str) -> str | None:
        """The key in `quantities` that governs `name`: its own, or else the last pattern that covers it."""
        return (
            name if name in self.quantities else next((k for k in reversed(self.quantities) if covers(k, name)), None)
        )


def covers(pattern: str, name: str) -> bool:
    """A pattern covers a quantity by name, by `*` and `?`, or by naming the list or table that holds it."""
    return fnmatchcase(name, pattern.replace("[", "[[]")) or name.startswith((f"{pattern}.", f"{pattern}["))
