"""A call's arguments as the objects that a port expects."""

from typing import Any

import numpy as np
import pandas as pd

from rparity.values.arguments import PERIODS
from rparity.values.layout import scipy_of
from rparity.values.to_python import column_of, to_frame, to_python
from rparity.values.tree import NA_INTEGER, Value, labels_of


def to_argument(value: Value) -> Any:
    """A vector or a matrix is an array, and a single value a scalar. Names and a calendar make a Series."""
    role = value.stands_for
    if role == "sparse":
        return scipy_of(value)
    if value.kind == "null":
        return None
    if value.is_table:
        return to_frame(value)
    if value.kind == "list":
        items = [to_argument(item) for item in value.data]
        return dict(zip(value.names or (), items, strict=True)) if value.names or role == "dict" else items
    if role == "int":
        return int(value.data[0])
    if role == "ints":
        return [int(item) if item % 1 == 0 else None if item != item else item for item in value.data.tolist()]
    if role == "list":
        return [None if item is pd.NA else item for item in _listed(value)]
    shape = value.attributes["dim"].data.tolist() if "dim" in value.attributes else []
    axes = [labels_of(axis) for axis in value.attributes["dimnames"].data] if "dimnames" in value.attributes else []
    if "tsp" in value.attributes:
        index = _times(value, shape[0] if shape else len(value.data))
        if len(shape) == 2:
            return pd.DataFrame(_array(value).reshape(shape, order="F"), index, axes[1] if axes else None)
        return pd.Series(_array(value), index)
    if len(shape) > 1:
        return np.ascontiguousarray(np.asarray(_array(value)).reshape(shape, order="F"))
    if (names := value.names or (axes and axes[0])) or role == "series":
        return pd.Series(column_of(value), names or None, copy=True)
    if len(value.data) == 1 and role != "array" and not shape and "levels" not in value.attributes:
        single = None if value.kind == "text" and value.data[0] is None else to_python(value)
        return np.nan if single is pd.NA else single
    return _array(value)


def _listed(value: Value) -> list[Any]:
    return list(value.data) if value.kind == "text" else column_of(value).tolist()


def _array(value: Value) -> Any:
    """NumPy's own where it has the type. A missing integer or logical is then NaN."""
    if value.kind == "text":
        return np.array(value.data, object)
    if value.kind in ("integer", "logical") and not value.classes and (value.data == NA_INTEGER).any():
        return value.as_doubles()
    column = column_of(value)
    return np.array(column) if isinstance(column.dtype, np.dtype) else column


def _times(series: Value, count: int) -> pd.Index:
    start, _, frequency = series.attributes["tsp"].data
    unit = next((unit for unit, yearly in PERIODS.items() if yearly == frequency), None)
    first = (start - 1970) * frequency
    if unit and abs(first - round(first)) < 1e-5:
        return pd.period_range(pd.Period(ordinal=round(first), freq=unit), periods=count)
    return pd.Index(start + np.arange(count) / frequency)
