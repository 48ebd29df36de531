"""One side's values for one quantity, in a form that can be compared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rparity.values.from_python import as_vector
from rparity.values.tree import (
    KEYED,
    NA_DOUBLE,
    NA_INTEGER,
    OPAQUE,
    ROWS,
    SECONDS_PER,
    WHOLE,
    Value,
    is_r_na,
    labels_of,
)

Labels = tuple[list[str] | None, ...]


class Cells(NamedTuple):
    """`values` is flat, in column order: doubles, or objects for the kind "text".

    The other kinds are "number", "whole" (integer or logical) and "time" (seconds since 1970). `labels` has an entry
    for each axis, or is empty if no axis has any. The labels of `is_keyed` cells cannot be row numbers.
    If they `are_rows` of a data frame, their order counts. Complex values have a last axis of their two parts.
    """

    values: np.ndarray
    shape: tuple[int, ...]
    kind: str = "number"
    labels: Labels = ()
    levels: list[str] | None = None
    is_keyed: bool = False
    are_rows: bool = False
    is_complex: bool = False

    @property
    def array(self) -> np.ndarray:
        return self.values.reshape(self.shape, order="F")

    @property
    def missing(self) -> np.ndarray:
        return np.equal(self.values, None) if self.kind == "text" else np.isnan(self.values)  # type: ignore[call-overload]

    def position(self, at: int) -> str:
        """Where a value is, by label or else counting from 1 as R does."""
        if self.values.size == 1 and not self.labels:
            return ""
        indices = np.unravel_index(at, self.shape, order="F")
        labels = self.labels or (None,) * len(self.shape)
        return f"[{', '.join(repr(axis[i]) if axis else str(i + 1) for i, axis in zip(indices, labels, strict=True))}]"

    def spelled(self, at: int, digits: int = 7) -> str:
        value = self.values[at]
        if self.kind == "text":
            return "NA" if value is None else f"{value!r:.200}"
        if np.isnan(value):
            return "NA" if is_r_na(self.values[at : at + 1])[0] else "NaN"
        if self.kind == "time" and abs(value) < 1e12:
            return str(np.datetime64(round(value * 1e6), "us")).removesuffix(".000000").removesuffix("T00:00:00")
        return f"{value:.{max(digits, 10 if self.kind == 'whole' else 0)}g}".replace("inf", "Inf")

    def described(self) -> str:
        if self.values.size == 1:
            return self.spelled(0)
        return f"{' × '.join(map(str, self.shape))} values"


def cells_of(value: Value) -> Cells | None:
    """None if the value is no array: a stand-in, or a list whose items differ in shape or type."""
    if value.kind == "double" and not value.attributes:
        return Cells(value.data, value.data.shape)
    cells = _cells_of(value)
    is_grouped = "dim" in value.attributes and len(value.attributes["dim"].data) == 1
    is_list = value.kind == "list" and "data.frame" not in value.classes
    is_keyed = is_grouped or is_list or KEYED in value.attributes or "table" in value.classes
    are_rows = value.is_table or ROWS in value.attributes
    return cells._replace(is_keyed=is_keyed, are_rows=are_rows) if cells and (is_keyed or are_rows) else cells


def _cells_of(value: Value) -> Cells | None:
    kind, data, attributes = value
    if kind == "null":
        return Cells(np.empty(0), (0,))
    if kind == "list":
        vector = as_vector(data) if "dim" in attributes else None
        return _cells_of(vector._replace(attributes={**vector.attributes, **attributes})) if vector else _stacked(value)
    if OPAQUE in value.classes:
        return None
    shape = tuple(attributes["dim"].data.tolist()) if "dim" in attributes else (len(data),)
    labels: Labels = tuple(map(labels_of, attributes["dimnames"].data)) if "dimnames" in attributes else ()
    if not any(labels):
        labels = (value.names,) if value.names and len(shape) == 1 else ()
    if kind == "text":
        return Cells(np.array(data, object), shape, "text", labels)
    if "factor" in value.classes and "levels" in attributes:
        levels = labels_of(attributes["levels"]) or []
        texts = np.array([None, *levels], object)[np.where(data == NA_INTEGER, 0, data)]
        return Cells(texts, shape, "text", labels, levels)
    if kind == "complex":
        parts = (*(labels or (None,) * len(shape)), ["real", "imaginary"])
        return Cells(np.concatenate([data.real, data.imag]), (*shape, 2), "number", parts, is_complex=True)
    numbers, classes = value.as_doubles(), value.classes
    if "Date" in classes or "POSIXct" in classes:
        return Cells(numbers * (86400 if "Date" in classes else 1), shape, "time", labels)
    if "difftime" in classes and "units" in attributes:
        return Cells(numbers * SECONDS_PER[attributes["units"].data[0]], shape, "number", labels)
    return Cells(
        numbers,
        shape,
        "number" if kind == "double" and WHOLE not in attributes and "integer64" not in classes else "whole",
        labels,
    )


def row_labels(table: Value) -> list[str] | None:
    """Row numbers are no labels, though R keeps them when it takes or sorts rows."""
    return table.row_names if table.attributes["row.names"].kind == "text" else None


def all_missing(kind: str, like: Cells) -> Cells:
    values = np.full(like.values.size, None if kind == "text" else NA_DOUBLE, object if kind == "text" else float)
    return like._replace(values=values, kind=kind)


def _stacked(value: Value) -> Cells | None:
    """A data frame's items are its columns, and any other list's are its rows."""
    is_frame = "data.frame" in value.classes
    if not is_frame and (vector := as_vector(value.data)):
        cells = cells_of(vector)
        return cells and cells._replace(labels=(value.names,) if value.names else ())
    items = [cells_of(item) for item in value.data]
    parts = [item for item in items if item]
    if (
        not parts
        or len(parts) < len(items)
        or len({(part.shape, part.kind == "text", part.kind == "time") for part in parts}) > 1
    ):
        return None
    first = parts[0]
    if not is_frame and any(part.labels != first.labels for part in parts):
        return None
    array = np.stack([part.array for part in parts], axis=-1 if is_frame else 0)
    inner = first.labels or (None,) * len(first.shape)
    labels = (row_labels(value), *inner[1:], value.names) if is_frame else (value.names, *inner)
    kind = first.kind if all(part.kind == first.kind for part in parts) else "number"
    return Cells(array.ravel(order="F"), array.shape, kind, labels if any(labels) else ())
