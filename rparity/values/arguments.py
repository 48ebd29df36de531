"""Python objects as arguments for both sides. Whatever would reach one of them changed is refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rparity.values import long_text
from rparity.values.from_python import (
    array_of,
    from_python,
    input_column,
    is_from_pandas,
    label,
    table_from_python,
    with_missing,
)
from rparity.values.tree import MAX_DEPTH, OPAQUE, UnsupportedValueError, Value, integers, named_list, stand_in, text

# A PeriodIndex of these frequencies is R's `ts`, with so many observations a year.
PERIODS = {"Y": 1, "Q": 4, "M": 12}


class Formula(str):
    """Text that reaches R as a formula, and the port as text."""


def arguments_from_python(arguments: Mapping[Any, Any]) -> dict[str, Value]:
    values = {}
    for name, thing in arguments.items():
        if not (isinstance(name, str) and name):
            raise UnsupportedValueError(f"an argument's name must be text, not {name!r}")
        try:
            values[name] = argument_from_python(thing)
        except UnsupportedValueError as error:
            raise UnsupportedValueError(f"the argument '{name}': {error}") from error
    return values


def argument_from_python(thing: Any, depth: int = 0) -> Value:
    """What R's value alone would not tell, such as that it was a list, is noted so that the port gets the same."""
    if depth > MAX_DEPTH:
        raise UnsupportedValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(thing, np.ndarray) and thing.ndim and not thing.dtype.names:
        vector = _vector(np.asarray(thing).ravel(order="F"))
        if np.ma.is_masked(thing):
            vector = with_missing(vector, np.ma.getmaskarray(thing).ravel(order="F"))
        if thing.ndim > 1:
            return vector._replace(attributes={**vector.attributes, "dim": integers(thing.shape)})
        return stand_in(vector, "array") if thing.size == 1 else vector
    if isinstance(thing, Formula):
        return stand_in(text([str(thing)]), "formula")
    if isinstance(thing, Mapping):
        items = [argument_from_python(item, depth + 1) for item in thing.values()]
        return named_list([label(key) for key in thing], items) if items else stand_in(Value("list", []), "dict")
    if isinstance(thing, list | tuple | range):
        if from_python(thing, depth).kind != "list" and all(np.ndim(item) == 0 for item in thing):
            vector = _vector(np.array(thing, object))
            are_ints = vector.kind == "integer"
            return stand_in(Value("double", vector.as_doubles()), "ints") if are_ints else stand_in(vector, "list")
        return Value("list", [argument_from_python(item, depth + 1) for item in thing])
    if isinstance(thing, int | np.integer) and not isinstance(thing, bool):
        # In R, 3 is a double. As an integer it would overflow where R code does not expect it.
        return stand_in(Value("double", _vector(np.array([thing], object)).as_doubles()), "int")
    if hasattr(thing, "tocsc"):
        return sparse_from_scipy(thing)
    if is_from_pandas(thing.__class__) and hasattr(thing, "ndim") and thing.ndim:
        return _from_pandas(thing, depth)
    value = from_python(thing, depth)
    if OPAQUE in value.classes:
        raise UnsupportedValueError(f"R has nothing like {value.data[0]}; pass numbers, text, arrays or tables")
    return value


def sparse_from_scipy(matrix: Any) -> Value:
    """By columns, as R's Matrix package holds it."""
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise UnsupportedValueError("R's sparse matrices are real and have two dimensions")
    columns = matrix.tocsc(copy=True)
    columns.sum_duplicates()
    entries = Value("logical", columns.data.astype(np.int32)) if matrix.dtype.kind == "b" else None
    slots = {
        "i": integers(columns.indices),
        "p": integers(columns.indptr),
        "x": entries or Value("double", _vector(columns.data).as_doubles()),
        "dims": integers(matrix.shape),
        "python": text([type(matrix).__name__]),
    }
    return stand_in(named_list(list(slots), list(slots.values())), "sparse")


def _vector(array: Any) -> Value:
    vector = input_column(array)
    return long_text.unpacked(vector) if long_text.MISSING in vector.attributes else vector


def _from_pandas(thing: Any, depth: int) -> Value:
    import pandas as pd

    if isinstance(thing, pd.DataFrame):
        table = table_from_python(thing)
        columns = [long_text.unpacked(c) if depth and long_text.MISSING in c.attributes else c for c in table.data]
        return table._replace(data=columns)
    if not isinstance(thing, pd.Series):
        vector = _vector(array_of(pd.Series(thing)))
        return stand_in(vector, "array") if len(thing) == 1 else vector
    vector, index = _vector(array_of(thing)), thing.index
    if isinstance(index, pd.PeriodIndex) and len(index):
        return vector._replace(attributes={**vector.attributes, **_calendar(index)})
    names = {"names": text([label(key) for key in index])} if index.inferred_type == "string" else {}
    return stand_in(vector._replace(attributes={**vector.attributes, **names}), "series")


def _calendar(index: Any) -> dict[str, Value]:
    frequency = PERIODS.get(index.freqstr.removesuffix("-DEC").replace("A", "Y"))
    if not frequency or (np.diff(index.asi8) != 1).any():
        raise UnsupportedValueError("a time series needs consecutive calendar years, quarters or months")
    start = 1970 + index.asi8[0] / frequency
    span = np.array([start, start + (len(index) - 1) / frequency, frequency], float)
    return {"tsp": Value("double", span), "class": text(["ts"])}
