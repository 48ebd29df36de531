"""A value as R sees it: a type, a payload and attributes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

MAX_DEPTH = 50
NA_INTEGER, NA_INTEGER64 = -(2**31), -(2**63)
# R tells NA from NaN by this payload. The quiet form, unlike R's own, raises no floating-point warnings.
NA_DOUBLE = np.array([0x7FF80000000007A2], np.uint64).view(np.float64)[0]
# The class of a stand-in for what cannot cross, such as a function. Its text describes the original.
OPAQUE = "rparity_opaque"
# Attributes that only the port's results carry: its labels are keys and no row numbers; its doubles were integers.
KEYED, WHOLE = "rparity_keyed", "rparity_whole"
# The dates of its index; that it is a library's result object, of which R need have only some parts.
INDEX, OFFERED = "rparity_index", "rparity_offered"
# On a column, while it is compared: its labels are a table's row names, whose order counts.
ROWS = "rparity_rows"
# On an argument in local time, the zone that it was read in.
ZONE = "rparity_zone"
# On an argument, what it stands for: an R value that is no vector, or a kind of Python object that R lacks.
STAND_IN = "rparity_stands_for"
# On a call: that it has stand-ins, and which arguments stress and shrinking leave alone.
RESTORED, FIXED = "rparity_restored", "rparity_fixed"
# These make up a value itself.
STRUCTURAL = {"names", "dim", "dimnames", "levels", "class", "row.names", "tzone", "units", "naive", ".S3Class"}
SECONDS_PER = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
NO_ATTRIBUTES: Mapping[str, Value] = MappingProxyType({})


class UnsupportedValueError(ValueError):
    """A value has no faithful form on the other side."""


class Value(NamedTuple):
    """`data` is a flat array in column order, but a list for the kinds "text" (None is NA), "list" and "null"."""

    kind: str
    data: Any
    attributes: Mapping[str, Value] = NO_ATTRIBUTES

    @property
    def classes(self) -> Sequence[str]:
        return self.attributes["class"].data if "class" in self.attributes else ()

    @property
    def is_table(self) -> bool:
        return "data.frame" in self.classes

    @property
    def stands_for(self) -> str | None:
        return self.attributes[STAND_IN].data[0] if STAND_IN in self.attributes else None

    @property
    def names(self) -> list[str] | None:
        return labels_of(self.attributes.get("names"))

    @property
    def row_names(self) -> list[str] | None:
        """A data frame's row names, unless they are R's automatic ones."""
        stored = self.attributes["row.names"]
        return None if _is_compact(stored) else labels_of(stored)

    @property
    def row_count(self) -> int:
        stored = self.attributes["row.names"]
        return abs(int(stored.data[1])) if _is_compact(stored) else len(stored.data)

    def as_doubles(self) -> np.ndarray:
        if self.kind in ("logical", "integer"):
            return np.where(self.data == NA_INTEGER, NA_DOUBLE, self.data)
        if "integer64" in self.classes:
            # bit64 keeps its integers in the bits of doubles.
            whole = self.data.view(np.int64)
            return np.where(whole == NA_INTEGER64, NA_DOUBLE, whole)
        if "haven_labelled_spss" in self.classes and self.kind == "double":
            # SPSS declares codes such as 99 to be missing, and R's is.na() honours that.
            low, high = self.attributes["na_range"].data if "na_range" in self.attributes else (np.inf, -np.inf)
            is_declared = np.isin(self.data, self.attributes.get("na_values", NULL).data)
            return np.where(is_declared | ((low <= self.data) & (self.data <= high)), NA_DOUBLE, self.data)
        return self.data.astype(np.float64, copy=False)


NULL = Value("null", [])


def text(strings: Sequence[str | None]) -> Value:
    return Value("text", list(strings))


def integers(numbers: Any) -> Value:
    return Value("integer", np.asarray(numbers, np.int32))


def named_list(names: Sequence[str], items: Sequence[Value]) -> Value:
    return Value("list", list(items), {"names": text(names)})


def data_frame(names: Sequence[str], columns: Sequence[Value], rows: int | Sequence[str]) -> Value:
    row_names = integers([NA_INTEGER, -rows] if rows else []) if isinstance(rows, int) else text(rows)
    return Value("list", list(columns), {"names": text(names), "class": text(["data.frame"]), "row.names": row_names})


def stand_in(value: Value, role: str) -> Value:
    return value._replace(attributes={**value.attributes, STAND_IN: text([role])})


def labels_of(value: Value | None) -> list[str] | None:
    if value is None or not len(value.data):
        return None
    if value.kind == "text":
        return ["NA" if label is None else label for label in value.data] if None in value.data else value.data
    return [str(number) for number in value.data.tolist()]


def is_r_na(numbers: np.ndarray) -> np.ndarray:
    """Which doubles are R's NA, and not merely NaN."""
    return np.isnan(numbers) & (np.ascontiguousarray(numbers).view(np.uint64) & 0xFFFFFFFF == 1954)


def _is_compact(row_names: Value) -> bool:
    return row_names.kind == "integer" and len(row_names.data) == 2 and row_names.data[0] == NA_INTEGER
