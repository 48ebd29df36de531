"""How far each double of a result moves when R computes it under other rounding modes.

It is kept as one power of two for each double, in the order in which they stand in the result.
"""

from collections.abc import Iterator

import numpy as np

from rparity.values.layout import entries_of
from rparity.values.tree import NA_INTEGER, Value
from rparity.values.wire import decode

_STILL = -(2**15)
_MOST_COLUMNS = 5
# No power of two, which would leave every rounding as it was.
_SCALE = 0.737


class Doubles:
    """A result's doubles end to end. `sizes` has for each the largest magnitude in its own array."""

    def __init__(self, result: bytes) -> None:
        arrays = [leaf.data for leaf in _doubles(decode(result))]
        self._lengths = list(map(len, arrays))
        self.values = np.concatenate([np.empty(0), *arrays])
        self.sizes = np.repeat([np.abs(array[np.isfinite(array)]).max(initial=0) for array in arrays], self._lengths)

    def distance_to(self, result: bytes | None) -> np.ndarray:
        """0 from a result of another layout, and where a value is not finite."""
        theirs = [leaf.data for leaf in _doubles(decode(result))] if result else None
        if theirs is None or list(map(len, theirs)) != self._lengths:
            return np.zeros(len(self.values))
        with np.errstate(all="ignore"):
            distance = np.abs(np.concatenate([np.empty(0), *theirs]) - self.values)
        return np.where(np.isfinite(distance), distance, 0)


def packed(movement: np.ndarray) -> bytes:
    return np.where(movement > 0, np.frexp(movement)[1], _STILL).astype("<i2").tobytes()


def with_large_columns_changed(call: bytes, least: float) -> list[tuple[float, bytes]]:
    """For each column whose magnitudes sum to `least` or more: that sum, and the call with the column scaled.

    The smallest of many such columns are scaled together.
    """
    sizes = [np.abs(numbers[np.isfinite(numbers)]).sum() for numbers in (leaf.as_doubles() for leaf in _columns(call))]
    large = sorted((at for at, size in enumerate(sizes) if size >= least), key=lambda at: -sizes[at])
    variants = []
    for group in filter(None, [*([at] for at in large[:_MOST_COLUMNS]), large[_MOST_COLUMNS:]]):
        columns = _columns(writable := bytearray(call))
        for data in (columns[at].data for at in group):
            with np.errstate(invalid="ignore"):
                is_number = np.isfinite(data) & (data != NA_INTEGER)
                scaled = data[is_number] * _SCALE
                data[is_number] = np.where(data[is_number] % 1 == 0, np.ceil(scaled), scaled)
        variants.append((sizes[group[0]], bytes(writable)))
    return variants


def _columns(call: bytes | bytearray) -> list[Value]:
    def plain(value: Value) -> Iterator[Value]:
        if value.kind in ("double", "integer") and {"ts", "mts", "matrix", "array"}.issuperset(value.classes):
            yield value
        for item in value.data if value.kind == "list" else ():
            yield from plain(entries_of(item))

    return list(plain(decode(call)))  # type: ignore[arg-type]


def nudged(call: bytes, way: int) -> bytes:
    """With the last bit of some fractions flipped. Equal values stay equal, and whole numbers whole."""
    writable = bytearray(call)
    for argument in decode(writable).data:  # type: ignore[arg-type]
        for leaf in _doubles(argument, with_attributes=False):
            bits = leaf.data.view(np.uint64)
            with np.errstate(invalid="ignore"):
                is_fraction = (leaf.data % 1 > 0) & (not leaf.classes)
            bits ^= (bits >> np.uint64(way)) & is_fraction.astype(np.uint64)
    return bytes(writable)


def moved_by(result: bytes, movement: bytes) -> Value:
    """The result with each double moved that far, so that it can be aligned as the result is."""
    value, exponents, start = decode(bytearray(result)), np.frombuffer(movement, "<i2"), 0  # type: ignore[arg-type]
    for leaf in _doubles(value):
        own = exponents[start : start + len(leaf.data)]
        with np.errstate(all="ignore"):
            leaf.data[own != _STILL] += np.ldexp(1.0, own[own != _STILL])
        start += len(own)
    return value


def _doubles(value: Value, with_attributes: bool = True) -> Iterator[Value]:
    if value.kind in ("double", "complex"):
        yield value._replace(data=value.data.view(np.float64))
    for item in (
        *(value.data if value.kind == "list" else ()),
        *(value.attributes.values() if with_attributes else ()),
    ):
        yield from _doubles(item, with_attributes)
