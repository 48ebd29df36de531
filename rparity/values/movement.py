"""How far each double of a result moves when R computes it under other rounding modes.

It is kept as one power of two for each double, in the order in which they stand in the result.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rparity.values.tree import Value
from rparity.values.wire import decode

_STILL = -(2**15)


def movement_of(result: bytes, others: Sequence[bytes], nudged: Sequence[bytes] = ()) -> bytes:
    """The `nudged` results count only for the values that are exactly 0 and have not moved otherwise."""
    values, moved = _distances(result, others)
    moved = np.where((values == 0) & (moved == 0), _distances(result, nudged)[1], moved) if nudged else moved
    return np.where(moved > 0, np.frexp(moved)[1], _STILL).astype("<i2").tobytes()


def has_still_zeros(result: bytes, others: Sequence[bytes]) -> bool:
    values, moved = _distances(result, others)
    return bool(((values == 0) & (moved == 0)).any())


def _distances(result: bytes, others: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """A result of another layout, or a value that is not finite, shows no movement."""
    own = [leaf.data for leaf in _doubles(decode(result))]
    values = np.concatenate([np.empty(0), *own])
    moved = np.zeros(len(values))
    for other in others:
        theirs = [leaf.data for leaf in _doubles(decode(other))]
        if list(map(len, theirs)) == list(map(len, own)):
            with np.errstate(all="ignore"):
                distance = np.abs(np.concatenate([np.empty(0), *theirs]) - values)
            moved = np.maximum(moved, np.where(np.isfinite(distance), distance, 0))
    return values, moved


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
