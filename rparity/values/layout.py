"""The tables and arrays in a call, and the axes that they share. Stress, shrinking and diagnosis work on these."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rparity.values.arguments import sparse_from_scipy
from rparity.values.calls import DATA, decode_call, encode_call
from rparity.values.rows import take_columns, take_rows
from rparity.values.tree import STAND_IN, ZONE, Value, named_list, stand_in

# Of a vector with any other attribute, such as a zoo's index, it is not known what a part would be.
_UNDERSTOOD = {"names", "class", "levels", "tsp", "tzone", "naive", "units", "label", "labels", STAND_IN, ZONE}


class Part(NamedTuple):
    """`path` is the argument's name, and then the positions in the lists that hold the part."""

    path: tuple[Any, ...]
    name: str
    value: Value
    shape: tuple[int, ...]


class Axis(NamedTuple):
    """Dimensions of one length, such as the rows of X and the items of y, as (part's path, dimension)."""

    size: int
    members: list[tuple[tuple[Any, ...], int]]


class Layout:
    def __init__(self, arguments: Mapping[str, Value], fixed: Collection[str] = ()) -> None:
        self.arguments, self.fixed = arguments, fixed

    @classmethod
    def of(cls, call: bytes) -> Layout:
        return cls(*decode_call(call))

    def encoded(self) -> bytes:
        return encode_call(self.arguments, self.fixed)

    @cached_property
    def parts(self) -> list[Part]:
        free = ((name, value) for name, value in self.arguments.items() if name not in self.fixed)
        return [part for name, value in free for part in _parts((name,), name, value)]

    @cached_property
    def main(self) -> Part | None:
        """What holds the observations: the longest table or matrix, or else the longest vector."""
        return max(self.parts, key=lambda part: (len(part.shape) > 1, part.shape[0]), default=None)

    @property
    def row_count(self) -> int:
        return self.main.shape[0] if self.main else 0

    @property
    def column_count(self) -> int:
        """Of the parts that have all the rows."""
        return sum(part.shape[1] if part.shape[1:] else 1 for part in self.parts if part.shape[0] == self.row_count)

    @property
    def is_one_table(self) -> bool:
        return list(self.arguments) == [DATA] and self.arguments[DATA].is_table

    @cached_property
    def axes(self) -> list[Axis]:
        """The rows' comes last. A table's columns are an axis of their own, since they are known by name."""
        found: dict[Any, Axis] = {}
        for part in self.parts:
            for dimension, size in enumerate(part.shape if _can_be_cut(part.value) else ()):
                key = part.path if part.value.is_table and dimension else size
                found.setdefault(key, Axis(size, [])).members.append((part.path, dimension))
        return [found[key] for key in sorted(found, key=lambda key: key == self.row_count)]

    @property
    def rows(self) -> Axis | None:
        return self.axes[-1] if self.axes and self.axes[-1].size == self.row_count else None

    def columns(self) -> Iterator[tuple[str, Value]]:
        """Each column of a table, and each other part whole."""
        for part in self.parts:
            if part.value.is_table:
                prefix = "" if part.name == DATA else f"{part.name}$"
                yield from zip([prefix + name for name in part.value.names or ()], part.value.data, strict=True)
            else:
                yield part.name, entries_of(part.value)

    def replaced(self, values: Mapping[tuple[Any, ...], Value]) -> Layout:
        """With other values for the parts at these paths."""
        arguments = dict(self.arguments)
        for (name, *positions), value in values.items():
            arguments[name] = _with_item(arguments[name], positions, value)
        return Layout(arguments, self.fixed)

    def taken(self, axis: Axis, kept: np.ndarray) -> Layout:
        values = {part.path: part.value for part in self.parts}
        for path, dimension in axis.members:
            values[path] = _taken(values[path], dimension, kept)
        return self.replaced({path: values[path] for path, _ in axis.members})


def scipy_of(sparse: Value) -> Any:
    from scipy import sparse as scipy_sparse

    slots = dict(zip(sparse.names or (), sparse.data, strict=True))
    entries = slots["x"].data.astype(bool if slots["x"].kind == "logical" else float)
    matrix = scipy_sparse.csc_matrix(
        (entries, slots["i"].data, slots["p"].data), slots["dims"].data.tolist(), copy=True
    )
    kind = slots["python"].data[0] if "python" in slots else "csc_array"
    return (
        getattr(scipy_sparse, kind, scipy_sparse.csc_array)(matrix) if kind.endswith(("_array", "_matrix")) else matrix
    )


def entries_of(value: Value) -> Value:
    """A sparse matrix's stored values, and any other array itself."""
    return value.data[(value.names or []).index("x")] if value.stands_for == "sparse" else value


def with_entries(value: Value, entries: Value) -> Value:
    return _with_item(value, [(value.names or []).index("x")], entries) if value.stands_for == "sparse" else entries


def shape_of(value: Value) -> tuple[int, ...]:
    if value.is_table:
        return value.row_count, len(value.data)
    if value.stands_for == "sparse":
        return tuple(value.data[(value.names or []).index("dims")].data.tolist())
    return tuple(value.attributes["dim"].data.tolist()) if "dim" in value.attributes else (len(value.data),)


def _parts(path: tuple[Any, ...], name: str, value: Value) -> Iterator[Part]:
    if value.is_table or value.stands_for == "sparse" or value.kind not in ("list", "null"):
        yield Part(path, name, value, shape_of(value))
    elif not (value.classes or value.stands_for):
        for at, (key, item) in enumerate(zip(value.names or [""] * len(value.data), value.data, strict=True)):
            yield from _parts((*path, at), f"{name}${key}" if key else f"{name}[[{at + 1}]]", item)


def _with_item(value: Value, positions: list[int], item: Value) -> Value:
    if not positions:
        return item
    items = list(value.data)
    items[positions[0]] = _with_item(items[positions[0]], positions[1:], item)
    return value._replace(data=items)


def _can_be_cut(value: Value) -> bool:
    if value.is_table:
        return all("dim" not in column.attributes and not column.is_table for column in value.data)
    return "dim" in value.attributes or _UNDERSTOOD.issuperset(value.attributes)


def _taken(value: Value, dimension: int, kept: np.ndarray) -> Value:
    if value.is_table:
        table = take_columns(value, kept.tolist()) if dimension else take_rows(value, kept)
        return table._replace(attributes={**table.attributes, "class": value.attributes["class"]})
    if value.stands_for == "sparse":
        return _taken_sparse(value, dimension, kept)
    shape, attributes = shape_of(value), dict(value.attributes)
    array = np.array(value.data, object) if value.kind == "text" else value.data
    array = array.reshape(shape, order="F").take(kept, dimension)
    if "dim" in attributes:
        attributes["dim"] = attributes["dim"]._replace(data=np.array(array.shape, np.int32))
    if "dimnames" in attributes:
        attributes["dimnames"] = _taken_labels(attributes["dimnames"], dimension, kept)
    if "names" in attributes and len(shape) == 1:
        attributes["names"] = _taken(attributes["names"], 0, kept)._replace(attributes={})
    if "tsp" in attributes and not dimension:
        start, _, frequency = attributes["tsp"].data
        attributes["tsp"] = Value("double", np.array([start, start + (len(kept) - 1) / frequency, frequency]))
    flat = array.ravel(order="F")
    taken = Value(value.kind, flat.tolist() if value.kind == "text" else flat, attributes)
    # The port must still get an array where a single value is left.
    return stand_in(taken, "array") if array.shape == (1,) != shape and not value.stands_for else taken


def _taken_labels(labels: Value, dimension: int, kept: np.ndarray) -> Value:
    own = labels.data[dimension]
    return _with_item(labels, [dimension], own._replace(data=[own.data[at] for at in kept] if own.data else []))


def _taken_sparse(value: Value, dimension: int, kept: np.ndarray) -> Value:
    matrix = scipy_of(value).tocsc()
    cut = sparse_from_scipy(matrix[:, kept] if dimension else matrix[kept, :])
    slots = dict(zip(value.names or (), value.data, strict=True))
    slots |= {name: item for name, item in zip(cut.names or (), cut.data, strict=True) if name != "python"}
    if "dimnames" in slots:
        slots["dimnames"] = _taken_labels(slots["dimnames"], dimension, kept)
    return stand_in(named_list(list(slots), list(slots.values())), "sparse")
