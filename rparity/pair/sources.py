"""The keys that say where calls come from, as documented in docs/calls.md and docs/tables.md."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from rparity.pair.keys import Key
from rparity.pair.programs import Function
from rparity.pair.section import Location, Section
from rparity.values.constants import plain

MAX_DATASETS = 1_000_000
# Splits nothing: for a file of one column.
NO_SEPARATOR = "\x1f"
READING = "reading tables, where a file is ambiguous"


Parameters = Annotated[dict[str, Any], AfterValidator(lambda parameters: plain(parameters))]


def _separator(word: Any) -> Any:
    return (
        {"tab": "\t", "\\t": "\t", "space": " ", "none": NO_SEPARATOR}.get(word, word)
        if isinstance(word, str)
        else word
    )


class ReadOptions(Section):
    separator: Annotated[
        Annotated[str, Field(min_length=1, max_length=1)] | None,
        BeforeValidator(_separator),
        Key("calls", "--separator CHAR", "a character, or tab, space or none", READING),
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Key("calls", "--decimal MARK", "'.' or ','", READING)] = None
    header_line: Annotated[
        Annotated[int, Field(ge=1)] | None,
        Key("calls", "--header-line N", "the line that has the column names", READING),
    ] = None
    last_line: Annotated[
        Annotated[int, Field(ge=1)] | None,
        Key("calls", "--last-line N", "the table's last line, above any notes", READING),
    ] = None
    empty_rows: Annotated[
        Literal["skip", "missing"] | None,
        Key("calls", "--empty-rows WAY", "skip, or missing: a row of nothing but separators", READING),
    ] = None
    encoding: Annotated[str | None, Key("calls", "--encoding NAME", "(default: utf-8)", READING)] = None
    date_format: Annotated[str | None, Key("calls", "--date-format FORMAT", "such as %d/%m/%Y", READING)] = None
    table: Annotated[str | None, Key("calls", "--table NAME", "a sheet, or an object in an .RData file", READING)] = (
        None
    )
    text_columns: Annotated[list[str], Key("calls", "--text-column NAME", "keep this column as text", READING)] = []


class Origin(ReadOptions):
    """One value: from a file, from an R expression, or encoded already."""

    file: Annotated[Location | None, Key("calls")] = None
    r: Annotated[str | None, Key("calls")] = None
    _encoded: bytes | None = PrivateAttr(None)

    @classmethod
    def of(cls, encoded: bytes, **fields: Any) -> Any:
        origin = cls.model_construct(**fields)
        origin._encoded = encoded
        return origin

    @property
    def in_memory(self) -> bytes | None:
        return self._encoded


def argument_of(spelled: Any) -> Any:
    """`X.csv`, `X.csv:matrix` or `r:y ~ x` as a mapping."""
    if not isinstance(spelled, str | Path):
        return spelled
    if isinstance(spelled, str) and spelled.startswith("r:"):
        return {"r": spelled[2:]}
    formed = re.fullmatch(r"(.+):(matrix|vector)", str(spelled))
    return {"file": formed[1], "form": formed[2]} if formed else {"file": spelled}


class Argument(Origin):
    form: Annotated[Literal["matrix", "vector"] | None, Key("calls")] = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        return argument_of(given)

    @model_validator(mode="after")
    def _one_origin(self) -> Argument:
        if [self.file, self.r, self._encoded].count(None) != 2:
            raise ValueError("an argument needs exactly one of the keys file and r")
        return self


class Source(Origin):
    """One data set, or `count` simulated ones."""

    name: Annotated[str | None, Key("calls")] = None
    file: Annotated[
        Location | None, Key("calls", "--data FILE", "a table: CSV, TSV, Excel, Parquet, .rds or .RData", "data")
    ] = None
    args: Annotated[
        dict[str, Argument],
        Key(
            "calls",
            "--arg NAME=FILE",
            "a named argument: a file, FILE:matrix, FILE:vector, or r:EXPRESSION",
            "data",
            argument_of,
        ),
    ] = {}
    simulate: Annotated[
        Function | None,
        Key("calls", "--simulate FILE.py[:FUNCTION]", "simulate(rng) returns a DataFrame, or named arguments", "data"),
    ] = None
    count: Annotated[
        int, Field(ge=1, le=MAX_DATASETS), Key("calls", "--datasets N", "how many to simulate (default: 100)", "data")
    ] = 1
    parameters: Annotated[Parameters, Key("calls")] = {}
    show: Annotated[bool, Key("story")] = False

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Source:
        origins = 4 - [self.file, self.r, self.simulate, self._encoded].count(None)
        if origins > 1 or not (origins or self.args or self.parameters):
            raise ValueError("a data set needs exactly one of the keys file, r and simulate, or else args")
        if self.count > 1 and not self.simulate:
            raise ValueError("count applies only to simulate")
        return self

    @property
    def label(self) -> str:
        if self.name:
            return self.name
        if self.simulate:
            return self.simulate.function or "simulated"
        return self.file.stem if self.file else self.r or "args"
