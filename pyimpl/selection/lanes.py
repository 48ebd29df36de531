"""The four operations that let tree.py run both uncompiled and compiled.

Uncompiled, a loop over `span` runs once with a slice, so that its body is a NumPy expression over whole arrays.
Under Numba, compiled.py makes `span` a range and the others scalar, so that the same body is a SIMD loop.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np


def span(start: int, stop: int) -> Iterable[Any]:
    return (slice(start, stop),) if start < stop else ()


def count(flags: Any) -> int:
    return int(np.count_nonzero(flags))


def exp(x: Any) -> Any:
    return np.exp(x)


def log(x: Any) -> Any:
    return np.log(x)
