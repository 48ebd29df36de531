"""Python, NumPy and pandas objects as R values."""

import dataclasses
import datetime
import decimal
import numbers
import types
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from rparity.values import long_text
from rparity.values.fitted import parts_of
from rparity.values.tree import (
    INDEX,
    KEYED,
    MAX_DEPTH,
    NA_DOUBLE,
    NA_INTEGER,
    NULL,
    OFFERED,
    OPAQUE,
    STRUCTURAL,
    WHOLE,
    UnsupportedValueError,
    Value,
    data_frame,
    integers,
    named_list,
    text,
)

_LARGEST_INTEGER = 2**31 - 1
# Beyond this, R's whole numbers, such as choose()'s, are often off by a few units.
_LARGEST_COUNT = 10**12
_LARGEST_EXACT = 2**53
_PLAIN = {dict, list, str, int, np.ndarray, np.int64}
_TRUE = Value("logical", np.ones(1, np.int32))
_NA = Value("logical", np.full(1, NA_INTEGER, np.int32))


def from_python(thing: Any, depth: int = 0) -> Value:
    """What has no R counterpart becomes an opaque stand-in, which the comparison then refuses by name."""
    if depth > MAX_DEPTH:
        raise UnsupportedValueError(f"it is nested more than {MAX_DEPTH} levels deep; return a flatter result")
    if isinstance(thing, float):
        return Value("double", np.array([thing]))
    if type(thing) not in _PLAIN and (parts := parts_of(thing)) is not None:
        value = from_python(parts, depth)
        return value._replace(attributes={**value.attributes, OFFERED: _TRUE})
    if isinstance(thing, Mapping):
        return named_list([label(key) for key in thing], [from_python(item, depth + 1) for item in thing.values()])
    if isinstance(thing, np.ndarray | np.generic):
        return _array(thing, depth)
    if thing is None:
        return NULL
    if is_from_pandas(thing.__class__) and (converted := _pandas_object(thing, depth)) is not None:
        return converted
    if (converted := _scalar(thing)) is not None:
        return converted
    if hasattr(thing, "_asdict"):
        return from_python({name: item for name, item in thing._asdict().items() if name[0] != "_"}, depth)
    if isinstance(thing, list | tuple | range):
        return _sequence(thing, depth)
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        return from_python({field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}, depth)
    if isinstance(thing, types.SimpleNamespace):
        return from_python(vars(thing), depth)
    if hasattr(thing, "to_pandas") and getattr(thing, "ndim", 0) <= 2:
        return from_python(thing.to_pandas(), depth + 1)
    if hasattr(thing, "toarray"):
        return _array(thing.toarray(), depth)
    if hasattr(thing, "__array__") and not isinstance(thing, type):
        return _array(np.asarray(thing), depth)
    return Value("text", [f"a Python {type(thing).__name__}"], {"class": text([OPAQUE])})


def table_from_python(frame: Any) -> Value:
    """A DataFrame as input for both sides, ready for `encode_table`. Whatever would reach them changed is refused."""
    names = [label(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise UnsupportedValueError(f"two columns are named '{repeated}'; rename one")
    columns = []
    for name, array in zip(names, _arrays_of(frame), strict=True):
        try:
            columns.append(input_column(array))
        except UnsupportedValueError as error:
            raise UnsupportedValueError(f"column '{name}': {error}") from error
    index = frame.index
    has_row_names = index.dtype.kind == "O" and index.is_unique
    return data_frame(names, columns, [label(row) for row in index] if has_row_names else len(index))


def label(key: Any) -> str:
    """A key or index entry, spelled as R spells it in names."""
    if isinstance(key, str):
        return key
    if isinstance(key, bool | np.bool_):
        return "TRUE" if key else "FALSE"
    if isinstance(key, float):
        return "NA" if key != key else f"{key:.15g}"
    if isinstance(key, tuple):
        return ":".join(map(label, key))
    if isinstance(key, datetime.datetime):
        return str(key).removesuffix(" 00:00:00")
    if type(key).__name__ == "Interval":
        return (
            f"{'[' if key.closed_left else '('}{label(key.left)},{label(key.right)}{']' if key.closed_right else ')'}"
        )
    return str(key)


def array_of(series: Any) -> Any:
    """The NumPy or extension array that holds its values."""
    # For times with a zone, `values` would lose the zone.
    values = None if series.dtype.kind == "M" else series.values
    return values if type(values) is np.ndarray else series.array


def _arrays_of(frame: Any) -> list[Any]:
    return [array_of(column) for _, column in frame.items()]


def input_column(array: Any) -> Value:
    if type(array) is np.ndarray and array.dtype == np.float64:
        return Value("double", array)
    if (
        getattr(array.dtype, "storage", "") == "pyarrow"
        and array.dtype.type is str
        and len(array) >= long_text.PACKED_FROM
    ):
        return long_text.packed_from_arrow(array)
    column = _column(array, 0)
    if column.kind == "list" or OPAQUE in column.classes:
        raise UnsupportedValueError("it mixes types or has one that R lacks; give it one type, such as float or str")
    if column.kind == "double" and array.dtype.kind in "iuO" and not column.classes:
        column = Value("double", column.data)
        for item in array[np.abs(column.data) >= _LARGEST_EXACT]:
            if isinstance(item, numbers.Integral) and abs(int(item)) > _LARGEST_EXACT:
                raise UnsupportedValueError(
                    f"R cannot hold {item}, an integer beyond 2^53; make the column text or float"
                )
    return column


def _scalar(thing: Any) -> Value | None:
    if isinstance(thing, str):
        return text([thing])
    if isinstance(thing, int) and not isinstance(thing, bool) and abs(thing) <= _LARGEST_INTEGER:
        return integers([thing])
    if isinstance(thing, bool | complex) or (isinstance(thing, int) and abs(thing) <= _LARGEST_COUNT):
        return _vector(np.array([thing]), 0)
    if isinstance(thing, numbers.Real | decimal.Decimal):
        try:
            return Value("double", np.array([float(thing)]))
        except OverflowError as error:
            raise UnsupportedValueError("an integer is too large for a double; return its logarithm") from error
    if isinstance(thing, datetime.datetime):
        instant = thing.astimezone(datetime.timezone.utc).replace(tzinfo=None) if thing.tzinfo else thing
        return _times(np.array([instant], "datetime64[us]"), thing.tzinfo)
    if isinstance(thing, datetime.date):
        return _times(np.array([thing], "datetime64[D]"), None)
    if isinstance(thing, datetime.timedelta):
        return _vector(np.array([thing], "timedelta64[us]"), 0)
    return None


def _sequence(items: Any, depth: int) -> Value:
    """Scalars of one family make a vector, and anything else a list."""
    item_types = set(map(type, items))
    if item_types <= {float, np.float64}:
        return Value("double", np.array(items, np.float64))
    if item_types <= {str, type(None)}:
        return text(items)
    # Before pandas 3, text is held as objects, and NaN stands for what is missing.
    if {str, float} <= item_types <= {str, float, type(None)} and all(
        item != item for item in items if type(item) is float
    ):
        return text([item if type(item) is str else None for item in items])
    values = [from_python(item, depth + 1) for item in items]
    return as_vector(values) or Value("list", values)


def as_vector(values: list[Value]) -> Value | None:
    """Single values of one family as one vector, where NULL and NA are missing. None if they are anything else."""
    if any(
        value.kind == "list" or len(value.data) > 1 or (value.kind != "null" and not len(value.data))
        for value in values
    ):
        return None
    missing = [_is_missing(value) for value in values]
    present = [value for value, absent in zip(values, missing, strict=True) if not absent]
    kinds = {value.kind for value in present}
    families = {(*value.classes, *value.attributes.get("units", NULL).data) for value in present}
    if len(families) > 1 or any("levels" in value.attributes for value in present):
        return None
    attributes = (
        {k: v for k, v in present[0].attributes.items() if k not in ("names", "dim", "dimnames")} if present else {}
    )
    if any(value.kind == "double" and WHOLE not in value.attributes for value in present):
        attributes.pop(WHOLE, None)
    if kinds == {"text"}:
        return Value("text", [None if gone else v.data[0] for v, gone in zip(values, missing, strict=True)], attributes)
    if not kinds <= {"logical", "integer", "double", "complex"}:
        return None
    kind = next(kind for kind in ("complex", "double", "integer", "logical") if kind in kinds or kind == "logical")
    dtype = {"complex": np.complex128, "double": np.float64}.get(kind, np.int32)
    data: np.ndarray = np.full(len(values), NA_INTEGER if dtype is np.int32 else NA_DOUBLE, dtype)
    data[np.logical_not(missing)] = [value.data[0] for value in present]
    return Value(kind, data, attributes)


def _is_missing(value: Value) -> bool:
    if value.kind in ("logical", "integer"):
        return bool(value.data[0] == NA_INTEGER)
    return value.kind == "null" or (value.kind == "double" and bool(np.isnan(value.data[0])))


def _array(array: Any, depth: int) -> Value:
    if array.dtype.names:
        return from_python({name: array[name] for name in array.dtype.names}, depth)
    value = _vector(np.asarray(array).ravel(order="F"), depth)
    if type(array) is not np.ndarray and hasattr(array, "mask"):
        value = with_missing(value, np.ma.getmaskarray(array).ravel(order="F"))
    return value if array.ndim < 2 else value._replace(attributes={**value.attributes, "dim": integers(array.shape)})


def _vector(flat: np.ndarray, depth: int) -> Value:
    match flat.dtype.kind:
        case "f":
            return Value("double", flat.astype(np.float64, copy=False))
        case "b":
            return Value("logical", flat.astype(np.int32))
        case "i" | "u":
            largest = max(int(flat.max(initial=0)), -int(flat.min(initial=0)))
            if largest <= _LARGEST_INTEGER:
                return integers(flat)
            return Value("double", flat.astype(np.float64), {WHOLE: _TRUE} if largest <= _LARGEST_COUNT else {})
        case "c":
            return Value("complex", flat.astype(np.complex128, copy=False))
        case "M":
            return _times(flat, None)
        case "m":
            return Value("double", _seconds(flat), {"class": text(["difftime"]), "units": text(["secs"])})
    return _sequence(flat.tolist(), depth)


def _seconds(durations: np.ndarray) -> np.ndarray:
    whole, part = np.divmod(durations.astype("timedelta64[us]").view(np.int64), 1_000_000)
    return np.where(np.isnat(durations), NA_DOUBLE, whole + part / 1e6)


def _times(instants: np.ndarray, zone: Any) -> Value:
    seconds = _seconds(instants - np.datetime64("1970-01-01"))
    coarse = np.datetime_data(instants.dtype)[0] in ("Y", "M", "W", "D", "s")
    if zone is None and coarse and not (seconds % 86400 > 0).any():
        return Value("double", seconds / 86400, {"class": text(["Date"])})
    attributes = {"class": text(["POSIXct", "POSIXt"]), "tzone": text([getattr(zone, "key", "UTC")])}
    return Value("double", seconds, attributes if zone else {**attributes, "naive": _TRUE})


def with_missing(value: Value, missing: np.ndarray) -> Value:
    if isinstance(value.data, list):
        absent = None if value.kind == "text" else NULL
        return value._replace(data=[absent if gone else item for item, gone in zip(value.data, missing, strict=True)])
    data = value.data.copy()
    data[missing] = NA_INTEGER if value.kind in ("logical", "integer") else NA_DOUBLE
    return value._replace(data=data)


@lru_cache(maxsize=256)
def is_from_pandas(kind: Any) -> bool:
    """Asked without importing pandas, which is slow and which the harness's own process often does without."""
    return any(base.__module__.startswith("pandas") for base in kind.__mro__)


def _pandas_object(thing: Any, depth: int) -> Value | None:
    import pandas

    if isinstance(thing, pandas.Series | pandas.DataFrame):
        rows = _index_labels(thing.index, pandas)
        attributes = {
            f"{key}": from_python(item, depth + 1) for key, item in thing.attrs.items() if key not in STRUCTURAL
        }
        attributes |= {KEYED: _TRUE} if thing.index.name is not None else {}
        if isinstance(thing.index, pandas.DatetimeIndex | pandas.PeriodIndex):
            dates = thing.index.to_timestamp() if isinstance(thing.index, pandas.PeriodIndex) else thing.index
            attributes[INDEX] = _column(dates.array, depth)
        if isinstance(thing, pandas.Series):
            value = _column(array_of(thing), depth)
            attributes |= {"names": text(rows)} if rows else {}
        else:
            columns = [_column(array, depth + 1) for array in _arrays_of(thing)]
            value = data_frame(_index_labels(thing.columns, pandas) or [], columns, rows or len(thing))
        return value._replace(attributes={**value.attributes, **attributes})
    if isinstance(thing, pandas.Index | pandas.api.extensions.ExtensionArray):
        return _column(array_of(pandas.Series(thing)), depth)
    return _NA if thing is pandas.NA or thing is pandas.NaT else None


def _index_labels(index: Any, pandas: Any) -> list[str] | None:
    """A default index numbers the rows and names nothing."""
    if isinstance(index, pandas.RangeIndex) and index.name is None and index.start == 0 and index.step == 1:
        return None
    return [label(key) for key in index.tolist()]


def _column(array: Any, depth: int) -> Value:
    """From the NumPy or extension array that holds a column."""
    dtype = array.dtype
    if isinstance(dtype, np.dtype):
        return _vector(np.asarray(array), depth + 1)
    if dtype.name == "category":
        codes = array.codes.astype(np.int32) + 1
        codes[codes == 0] = NA_INTEGER
        classes = ["ordered", "factor"] if dtype.ordered else ["factor"]
        return Value(
            "integer", codes, {"levels": text([label(level) for level in dtype.categories]), "class": text(classes)}
        )
    if getattr(dtype, "tz", None):
        return _times(array.tz_convert(None).to_numpy(), dtype.tz)
    if dtype.kind in "biuf":
        return with_missing(_vector(array.to_numpy(dtype.numpy_dtype, na_value=0), depth), array.isna())
    items = array.to_numpy(object, na_value=None).tolist()
    return text(items) if dtype.type is str else _sequence(items, depth + 1)
