"""R values as the NumPy and pandas objects that a Python programmer expects."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from rparity.values import long_text
from rparity.values.tree import NA_INTEGER, SECONDS_PER, UnsupportedValueError, Value, labels_of


def to_python(value: Value) -> Any:
    """A single value is a scalar, a list with names a dict, and what has labels a Series or DataFrame."""
    if value.kind == "null":
        return None
    if "data.frame" in value.classes:
        return to_frame(value)
    if value.kind == "list":
        items = [to_python(item) for item in value.data]
        return dict(zip(value.names, items, strict=True)) if value.names else items
    column = _column(value)
    shape = value.attributes["dim"].data.tolist() if "dim" in value.attributes else [len(column)]
    axes = [labels_of(axis) for axis in value.attributes["dimnames"].data] if "dimnames" in value.attributes else []
    if len(shape) > 1:
        array = np.array(column).reshape(shape, order="F")
        return pd.DataFrame(array, index=axes[0], columns=axes[1]) if len(shape) == 2 and any(axes) else array
    if names := value.names or (axes and axes[0]):
        return pd.Series(column, index=names)
    if len(column) == 1:
        return column[0].item() if isinstance(column[0], np.number | np.bool_) else column[0]
    return column.copy()


def to_frame(table: Value) -> pd.DataFrame:
    """A fresh, writable DataFrame. Built from blocks, since the usual constructor costs more than most ports."""
    names = tuple(table.names or map(str, range(len(table.data))))
    rows = table.row_count
    blocks: list[tuple[Any, np.ndarray]] = []
    plain: dict[np.dtype, list[int]] = {}
    columns = []
    for position, value in enumerate(table.data):
        if value.kind == "list" or (len(value.data) != rows and long_text.MISSING not in value.attributes):
            raise UnsupportedValueError(f"column '{names[position]}' holds a list or a matrix; split it into columns")
        columns.append(column := _column(value))
        if isinstance(column, np.ndarray):
            plain.setdefault(column.dtype, []).append(position)
        else:
            blocks.append((column, np.array([position])))
    blocks += [(np.array([columns[at] for at in positions]), np.array(positions)) for positions in plain.values()]
    row_names = table.attributes["row.names"]
    index = pd.Index(row_names.data, dtype="str") if row_names.kind == "text" else pd.RangeIndex(rows)
    return create_dataframe_from_blocks(blocks, index, _column_index(names).view())


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype="str")


def _column(value: Value) -> Any:
    kind, data, attributes = value
    if kind == "text":
        return pd.array(data, dtype="str")
    if attributes:
        if long_text.MISSING in attributes:
            return pd.array(long_text.unpacked_to_arrow(value), dtype="str")
        if "factor" in value.classes and "levels" in attributes:
            codes = np.where(data == NA_INTEGER, 0, data) - 1
            levels = pd.Index(labels_of(attributes["levels"]) or [], dtype="str")
            return pd.Categorical.from_codes(codes, levels, ordered="ordered" in value.classes)
        if {"Date", "POSIXct", "difftime"}.intersection(value.classes):
            return _times(value)
    if kind in ("logical", "integer"):
        converted = data.astype(bool if kind == "logical" else np.int64)
        if not data.size or data.min() != NA_INTEGER:
            return converted
        masked = pd.arrays.BooleanArray if kind == "logical" else pd.arrays.IntegerArray
        return masked(converted, data == NA_INTEGER)
    return data


def _times(value: Value) -> Any:
    missing = value.data == NA_INTEGER if value.kind == "integer" else ~np.isfinite(value.data)
    amounts = np.where(missing, 0.0, value.data)
    is_date = "Date" in value.classes
    if is_date or "difftime" in value.classes:
        amounts = amounts * SECONDS_PER["days" if is_date else value.attributes["units"].data[0]]
    whole = np.floor(amounts)
    microseconds = whole.astype(np.int64) * 1_000_000 + np.rint((amounts - whole) * 1e6).astype(np.int64)
    durations = np.where(missing, np.timedelta64("NaT", "us"), microseconds.view("timedelta64[us]"))
    if "difftime" in value.classes:
        return pd.array(durations)
    instants = pd.array(durations.view("datetime64[us]"))
    if is_date:
        return instants.as_unit("s")
    if "naive" in value.attributes:
        return instants
    zone = value.attributes["tzone"].data[0] if "tzone" in value.attributes else None
    return instants.tz_localize("UTC").tz_convert(zone or "UTC")
