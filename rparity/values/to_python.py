"""R values as the NumPy and pandas objects that a Python programmer expects."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rparity.values import long_text
from rparity.values.tree import (
    NA_INTEGER,
    NA_INTEGER64,
    SECONDS_PER,
    ZONE,
    UnsupportedValueError,
    Value,
    labels_of,
)

_QUIET = np.uint64(1 << 51)
_IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
# What this pandas holds text in when it reads a file.
_TEXT: Any = "str" if _IS_PANDAS_3 else object
if _IS_PANDAS_3:
    from pandas.api.internals import create_dataframe_from_blocks


def to_python(value: Value) -> Any:
    """A single value is a scalar, a list with names a dict, and what has labels a Series or DataFrame."""
    if value.kind == "null":
        return None
    if "data.frame" in value.classes:
        return to_frame(value)
    if value.kind == "list":
        items = [to_python(item) for item in value.data]
        return dict(zip(value.names, items, strict=True)) if value.names else items
    column = column_of(value)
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
    """A fresh, writable DataFrame."""
    names = tuple(table.names or map(str, range(len(table.data))))
    rows = table.row_count
    for name, value in zip(names, table.data, strict=True):
        if value.kind == "list" or (len(value.data) != rows and long_text.MISSING not in value.attributes):
            raise UnsupportedValueError(f"column '{name}' holds a list or a matrix; split it into columns")
    columns = list(map(column_of, table.data))
    row_names = table.attributes["row.names"]
    index = pd.Index(row_names.data, dtype=_TEXT) if row_names.kind == "text" else pd.RangeIndex(rows)
    if not _IS_PANDAS_3:
        return pd.DataFrame(dict(enumerate(columns)), index, copy=True).set_axis(list(names), axis=1)
    # From blocks, since the usual constructor costs more than most ports.
    blocks: list[tuple[Any, np.ndarray]] = []
    plain: dict[np.dtype, list[int]] = {}
    for position, column in enumerate(columns):
        if isinstance(column, np.ndarray):
            plain.setdefault(column.dtype, []).append(position)
        else:
            blocks.append((column, np.array([position])))
    blocks += [(np.array([columns[at] for at in positions]), np.array(positions)) for positions in plain.values()]
    return create_dataframe_from_blocks(blocks, index, _column_index(names).view())


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype=_TEXT)


def column_of(value: Value) -> Any:
    kind, data, attributes = value
    if kind == "text":
        if _IS_PANDAS_3:
            return pd.array(data, dtype=_TEXT)
        return np.array([np.nan if item is None else item for item in data], object)
    if attributes:
        if long_text.MISSING in attributes:
            if _IS_PANDAS_3 and pd.array([], dtype=_TEXT).dtype.storage == "pyarrow":
                return pd.array(long_text.unpacked_to_arrow(value), dtype=_TEXT)
            return column_of(long_text.unpacked(value))
        if "factor" in value.classes and "levels" in attributes:
            codes = np.where(data == NA_INTEGER, 0, data) - 1
            levels = pd.Index(labels_of(attributes["levels"]) or [], dtype=_TEXT)
            return pd.Categorical.from_codes(codes, levels, ordered="ordered" in value.classes)
        if {"Date", "POSIXct", "difftime"}.intersection(value.classes):
            return _times(value)
        if "integer64" in value.classes:
            whole = data.view(np.int64).copy()
            return pd.arrays.IntegerArray(whole, whole == NA_INTEGER64) if (whole == NA_INTEGER64).any() else whole
        if "haven_labelled_spss" in value.classes:
            return np.where(np.isnan(numbers := value.as_doubles()), np.nan, numbers)
    if kind in ("logical", "integer"):
        converted = data.astype(bool if kind == "logical" else np.int64)
        if not data.size or data.min() != NA_INTEGER:
            return converted
        masked = pd.arrays.BooleanArray if kind == "logical" else pd.arrays.IntegerArray
        return masked(converted, data == NA_INTEGER)
    if kind in ("double", "complex") and (missing := data != data).any():
        # R's own NA is a signalling NaN, which np.nanmin and np.fmax get wrong.
        data = data.copy()
        data.view(np.uint64)[np.isnan(data.view(np.float64)) if kind == "complex" else missing] |= _QUIET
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
        return instants.as_unit("s") if hasattr(instants, "as_unit") else instants
    if "naive" in value.attributes:
        return instants
    zones = (value.attributes[key].data[0] for key in ("tzone", ZONE) if key in value.attributes)
    return instants.tz_localize("UTC").tz_convert(next(filter(None, zones), "UTC"))
