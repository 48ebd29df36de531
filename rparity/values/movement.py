"""How far each double of a result moves when R computes it under other rounding modes.

It is kept as one power of two for each double, in the order in which they stand in the result.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rparity.values.tree import Value
from rparity.values.wire import decode

_STILL = -(2**15)


def movement_of(result: bytes, others: Sequence[bytes]) -> bytes:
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
    return np.where(moved > 0, np.frexp(moved)[1], _STILL).astype("<i2").tobytes()


def moved_by(result: bytes, movement: bytes) -> Value:
    """The result with each double moved that far, so that it can be aligned as the result is."""
    value, exponents, start = decode(bytearray(result)), np.frombuffer(movement, "<i2"), 0  # type: ignore[arg-type]
    for leaf in _doubles(value):
        own = exponents[start : start + len(leaf.data)]
        with np.errstate(all="ignore"):
            leaf.data[own != _STILL] += np.ldexp(1.0, own[own != _STILL])
        start += len(own)
    return value


def _doubles(value: Value) -> Iterator[Value]:
    if value.kind in ("double", "complex"):
        yield value._replace(data=value.data.view(np.float64))
    for item in (*(value.data if value.kind == "list" else ()), *value.attributes.values()):
        yield from _doubles(item)
