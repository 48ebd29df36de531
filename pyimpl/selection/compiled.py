"""Compiles tree.py with Numba, and caches the machine code. Imported only for searches large enough to repay it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from pyimpl.selection import lanes, tree

# Without `error_model`, each division tests for zero and no loop vectorises. Fused multiply-adds are the only
# liberty taken with floating point. The kernel allocates nothing, so it needs no reference counts (`_nrt`).
_OPTIONS: Any = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_INLINED: Any = {**_OPTIONS, "forceinline": True}

# ln 2 in two parts, so that its product with an exponent is exact.
_LN2_HIGH = float(np.float32(math.log(2)))
_LN2_LOW = -1.904654299957768e-09
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Adding this rounds a float to a whole number, which then sits in the low bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(21, 1, -2))
_SMALLEST_LOG = -708.0


@overload(lanes.span, jit_options=_INLINED, inline="always", strict=False)
def _span(start: Any, stop: Any) -> Callable[..., Any]:
    return lambda start, stop: range(start, stop)


@overload(lanes.count, jit_options=_INLINED, strict=False)
def _count(flags: Any) -> Callable[..., Any]:
    return lambda flags: int(flags)


# The C library's exp and log are calls, which stop a loop from vectorising. These two are plain arithmetic.
@overload(lanes.exp, jit_options=_INLINED, strict=False)
def _exp(x: Any) -> Callable[..., Any]:
    def exp(x: float) -> float:
        """For x below 709; a result too small to be a normal number is 0."""
        rounded = x * (1 / math.log(2)) + _ROUNDER
        twos = rounded - _ROUNDER
        rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
        series = 0.0
        for coefficient in _EXP_SERIES:
            series = series * rest + coefficient
        power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
        return series * power if x > _SMALLEST_LOG else 0.0

    return exp


@overload(lanes.log, jit_options=_INLINED, strict=False)
def _log(x: Any) -> Callable[..., Any]:
    def log(x: float) -> float:
        """For a positive normal x = 2^k·f with f near 1, by log f = 2 atanh((f − 1) / (f + 1))."""
        bits = np.float64(x).view(np.int64)
        k = (bits - _SQRT_HALF_BITS) >> 52
        f = np.int64(bits - (k << 52)).view(np.float64)
        twos = np.int64(k + _ROUNDER_BITS).view(np.float64) - _ROUNDER
        s = (f - 1) / (f + 1)
        series = 0.0
        for coefficient in _ATANH_SERIES:
            series = series * (s * s) + coefficient
        return twos * _LN2_HIGH + (s * (2 + s * s * series) + twos * _LN2_LOW)

    return log


for _step in (tree._include, tree._exclude, tree._join, tree._rotate_in):
    register_jitable(**_INLINED)(_step)

advance = numba.njit(cache=True, nogil=True, **_OPTIONS)(tree.advance)
