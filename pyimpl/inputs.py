"""Turns arrays, Series and DataFrames into checked, labelled floats. Errors name the column."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from pyimpl.errors import InputError

_LARGEST_EXACT_COUNT = 2.0**53
_OFFENDERS_LISTED = 5


def as_vector(values: Any, name: str = "y") -> pd.Series:
    """One column of finite floats. A Series keeps its index and name; anything else is called `name`."""
    if isinstance(values, pd.DataFrame):
        if values.shape[1] != 1:
            raise InputError(f"{name} must be one column, not {values.shape[1]}: choose from {listed(values.columns)}.")
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series):
        array = np.atleast_1d(_as_array(values, name))
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise InputError(f"{name} must be one column, but has shape {array.shape}.")
        values = pd.Series(array, name=name)
    return _finite_floats(values if values.name is not None else values.rename(name))


def as_counts(values: Any, name: str = "y") -> pd.Series:
    """One column of whole numbers from 0 to 2^53, held as floats."""
    counts = as_vector(values, name)
    array = counts.to_numpy()
    refuse_rows(counts, array < 0, "is negative", "Counts start at 0.")
    refuse_rows(counts, array != np.floor(array), "is not a whole number", "Give counts, not rates.")
    refuse_rows(counts, array > _LARGEST_EXACT_COUNT, "is above 2^53", "Larger counts cannot be held exactly.")
    return counts


def as_matrix(values: Any, name: str = "X") -> pd.DataFrame:
    """A table of finite floats with distinct column names. The columns of an array are called x1, x2, ..."""
    if isinstance(values, pd.Series):
        values = values.to_frame("x1" if values.name is None else values.name)
    if not isinstance(values, pd.DataFrame):
        array = _as_array(values, name)
        if array.ndim == 1:
            array = array[:, None]
        if array.ndim != 2:
            raise InputError(f"{name} must be a table with a row per observation, but has shape {array.shape}.")
        values = pd.DataFrame(array, columns=[f"x{j + 1}" for j in range(array.shape[1])], copy=False)
    if values.columns.has_duplicates:
        repeated = values.columns[values.columns.duplicated()].unique()
        raise InputError(f"{name} has more than one column called {listed(repeated)}. Rename them.")
    if len(values) == 0:
        raise InputError(f"{name} has no rows.")
    checked = np.empty(values.shape, order="F")
    for j, (_, column) in enumerate(values.items()):
        checked[:, j] = _finite_floats(column)
    return pd.DataFrame(checked, index=values.index, columns=values.columns, copy=False)


def as_regression(X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Predictors and a response with the same rows."""
    predictors, response = as_matrix(X), as_vector(y)
    index = common_index(X, y, "X", f"column {response.name!r}")
    return predictors.set_axis(index), response.set_axis(index)


def as_new_rows(X: Any, columns: Sequence[Any] | pd.Index) -> pd.DataFrame:
    """Predictors to predict at: a DataFrame's `columns` by name, or an array's by position."""
    if isinstance(X, pd.Series) and len(columns) > 1 and all(column in X.index for column in columns):
        X = X.to_frame().T.infer_objects()
    if isinstance(X, pd.DataFrame):
        if absent := [column for column in columns if column not in X.columns]:
            raise InputError(f"The new rows lack {listed(absent)}, which the model was fitted with.")
        return as_matrix(X[list(columns)])
    rows = as_matrix(X)
    if rows.shape[1] != len(columns):
        raise InputError(f"The new rows have shape {rows.shape}, but the model has {len(columns)} columns.")
    return rows.set_axis(list(columns), axis="columns")


def common_index(first: Any, second: Any, first_name: str, second_name: str) -> pd.Index:
    """The row labels of two inputs that describe the same observations. Rows are never silently realigned."""
    rows = [len(v) if np.ndim(v) else 1 for v in (first, second)]
    if rows[0] != rows[1]:
        raise InputError(f"{first_name} has {rows[0]} rows but {second_name} has {rows[1]}.")
    indexes = [v.index for v in (first, second) if isinstance(v, pd.Series | pd.DataFrame)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise InputError(
            f"{first_name} and {second_name} have different row labels. "
            "Give them the same index, or pass arrays to pair the rows by position."
        )
    return indexes[0] if indexes else pd.RangeIndex(rows[0])


def as_positions(chosen: Any, index: pd.Index, name: str) -> np.ndarray:
    """Some of the rows but not all, given as positions or as a boolean mask."""
    n, positions = len(index), np.atleast_1d(_as_array(chosen, name))
    if positions.dtype == bool and positions.ndim == 1:
        common_index(chosen, index.to_series(), name, "the data")
        positions = np.flatnonzero(positions)
    if not 0 < len(positions) < n:
        raise InputError(f"{name} must hold at least one of the {n} rows and leave at least one, not {len(positions)}.")
    if positions.ndim != 1 or positions.dtype.kind not in "iu" or positions.min() < 0 or positions.max() >= n:
        raise InputError(f"{name} must be a boolean mask, or row positions from 0 to {n - 1}.")
    if len(np.unique(positions)) < len(positions):
        raise InputError(f"{name} repeats a row. For a mask, give True and False rather than 1 and 0.")
    return positions


def check_choice(value: Any, name: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_number(
    value: Any,
    name: str,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    below: float = math.inf,
    at_most: float = math.inf,
) -> float:
    """A finite setting within its bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    number = float(value)
    for holds, bound in (
        (number > above, f"above {above:g}"),
        (number >= at_least, f"at least {at_least:g}"),
        (number < below, f"below {below:g}"),
        (number <= at_most, f"at most {at_most:g}"),
    ):
        if not holds:
            raise InputError(f"{name} must be {bound}, not {number:g}.")
    return number


def store_number(settings: object, name: str, **bounds: float) -> None:
    """Checks a field of a frozen dataclass and makes it a double: a float32 would drag arithmetic down to its level."""
    object.__setattr__(settings, name, check_number(getattr(settings, name), name, **bounds))


def check_whole(value: Any, name: str, *, at_least: int = 0, at_most: float = math.inf) -> int:
    """A whole-number setting within its bounds."""
    number = check_number(value, name, at_least=at_least, at_most=at_most)
    if not isinstance(value, Integral) and not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def tail_of_level(level: float) -> float:
    """The probability on each side of a central interval."""
    return (1 - check_number(level, "level", above=0, below=1)) / 2


def refuse_rows(column: pd.Series, offends: Any, fault: str, remedy: str) -> None:
    """Raises an error that names the column and its first offending rows, if there are any."""
    offends = np.asarray(offends)
    if offends.any():
        rows = column.index[offends]
        where = "row" if len(rows) == 1 else "rows"
        raise InputError(f"Column {column.name!r} {fault} in {where} {listed(rows)}. {remedy}")


def listed(items: Iterable[Any]) -> str:
    """The first few items, and a count of the rest."""
    items = list(items)
    shown = ", ".join(repr(item) if isinstance(item, str) else str(item) for item in items[:_OFFENDERS_LISTED])
    rest = len(items) - _OFFENDERS_LISTED
    return f"{shown} and {rest} more" if rest > 0 else shown


def _as_array(values: Any, name: str) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        return np.ma.filled(values.astype(float), np.nan)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} has rows of unequal length.") from error


def _finite_floats(column: pd.Series) -> pd.Series:
    if len(column) == 0:
        raise InputError(f"Column {column.name!r} has no rows.")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":  # the usual case, spared pandas' overhead
        array = column.to_numpy(float, copy=True)
        if np.isfinite(array).all():
            return pd.Series(array, column.index, name=column.name, copy=False)
    refuse_rows(column, column.isna(), "is missing", "Drop or impute missing values first.")
    column = column.infer_objects()
    if column.dtype.kind not in "biuf":
        raise InputError(
            f"Column {column.name!r} is not numeric: it holds {column.dtype} values such as {column.iloc[0]!r}. "
            "Convert it, or code categories with pandas.get_dummies."
        )
    floats = column.astype(float)
    refuse_rows(floats, np.isinf(floats), "is infinite", "Drop those rows or transform the column.")
    return floats
