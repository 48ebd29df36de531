"""A QR factorisation whose accuracy does not depend on offsets or near-collinearity in the columns.

A first QR gives a triangular T that makes the columns of A T nearly orthonormal. That product, where all the
cancellation happens, is formed in about twice the working precision, and a second QR of it is then well conditioned.

A matrix is "extended": its first axis holds a high and a low part, whose sum is the value. Axes between that and
the last two are a batch.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_FLOOR = 1e-15  # keeps the first factor invertible whatever the rank
_BLOCK = 4096


@dataclass(frozen=True)
class Factor:
    """The triangle R of A = Q R, held as the product second · whitener⁻¹ · diag(scale) and never multiplied out."""

    scale: np.ndarray
    whitener: np.ndarray
    second: np.ndarray

    @cached_property
    def pivots(self) -> np.ndarray:
        """diag R / scale: roughly, the share of each column that the earlier ones leave unexplained."""
        return np.diagonal(self.second, axis1=-2, axis2=-1) / np.diagonal(self.whitener, axis1=-2, axis2=-1)

    @cached_property
    def margins(self) -> np.ndarray:
        """The same, but as a share of the largest term in that explanation, which is what sets its rounding."""
        return np.diagonal(self.second, axis1=-2, axis2=-1) / np.abs(self.whitener).max(axis=-2)

    @cached_property
    def second_inverse(self) -> np.ndarray:
        return np.linalg.inv(self.second)

    def solve(self, rows: np.ndarray) -> np.ndarray:
        """rows · R⁻¹, for extended rows."""
        return _whiten(rows, self.scale, self.whitener) @ self.second_inverse


def extended(matrix: np.ndarray) -> np.ndarray:
    parts = np.zeros((2, *matrix.shape))
    parts[0] = matrix
    return parts


def extended_powers(x: np.ndarray, order: int) -> np.ndarray:
    """The columns 1, x, ..., x^order. Merely rounding them to doubles would cost degree 12 half its digits."""
    powers = np.zeros((2, len(x), order + 1))
    powers[0, :, 0] = 1
    x_head, x_tail = _halves(x)
    for k in range(order):
        high, low = powers[:, :, k]
        head, tail = _halves(high)
        product = high * x
        error = ((head * x_head - product) + head * x_tail + tail * x_head) + tail * x_tail
        powers[:, :, k + 1] = _two_sum(product, error + low * x)
    return powers


def factorise(rows: np.ndarray, weights: np.ndarray) -> Factor:
    """Factorises diag(weights) · rows, which has at least as many rows as columns."""
    weighted = rows[0] * weights[..., None]
    scale = _power_of_two(np.abs(weighted).max(axis=-2))
    weighted /= scale[..., None, :]
    first = triangle(weighted)
    norms = _power_of_two(np.linalg.norm(first, axis=-2))
    floor = np.broadcast_to(_FLOOR * np.eye(first.shape[-1]), first.shape)
    whitener = np.linalg.inv(triangle(np.concatenate([first / norms[..., None, :], floor], axis=-2)))
    whitened = _whiten(rows, scale * norms, whitener) * weights[..., None]
    return Factor(scale * norms, whitener, triangle(whitened))


def compress(rows: np.ndarray) -> np.ndarray:
    """As many extended rows as there are columns, with the same cross-products as `rows`."""
    columns = rows.shape[-1]
    if rows.shape[-2] <= columns:
        return rows
    factor = factorise(rows, np.ones(rows.shape[-2]))
    inverse = np.linalg.inv(factor.whitener)
    upper = np.zeros((2, columns, columns))
    for _ in range(5):  # iterative refinement
        correction = (factor.second - _accurate_product(upper, factor.whitener)) @ inverse
        upper = _two_sum(upper[0], upper[1] + correction)
    return upper * factor.scale


def triangle(matrix: np.ndarray) -> np.ndarray:
    """R of the QR, with a positive diagonal. A tall matrix goes block by block, to stay in the cache."""
    if matrix.shape[-2] > _BLOCK >= 8 * matrix.shape[-1]:
        blocks = np.split(matrix, range(_BLOCK, matrix.shape[-2], _BLOCK), axis=-2)
        return triangle(np.concatenate([triangle(block) for block in blocks], axis=-2))
    upper = np.asarray(np.linalg.qr(matrix, mode="r"))
    return upper * np.copysign(1, np.diagonal(upper, axis1=-2, axis2=-1))[..., None]


def _whiten(rows: np.ndarray, scale: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    if rows.shape[-2] > _BLOCK:
        blocks = np.split(rows, range(_BLOCK, rows.shape[-2], _BLOCK), axis=-2)
        return np.concatenate([_whiten(block, scale, whitener) for block in blocks], axis=-2)
    divisor = scale[..., None, :]
    return _accurate_product([rows[0] / divisor, rows[1] / divisor], whitener)


def _accurate_product(left: np.ndarray | list[np.ndarray], right: np.ndarray) -> np.ndarray:
    """Ozaki's scheme: slices with so few bits that BLAS multiplies the leading ones without rounding."""
    bits = (52 - right.shape[-2].bit_length()) // 2
    a1, a2, a3 = _slices(left[0], -1, bits)
    b1, b2, b3 = _slices(right, -2, bits)
    return (a1 @ b1 + (a1 @ b2 + a2 @ b1)) + (a1 @ b3 + a2 @ (b2 + b3) + (a3 + left[1]) @ right)


def _slices(matrix: np.ndarray, axis: int, bits: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    unit = _power_of_two(np.abs(matrix).max(axis=axis, keepdims=True)) * 2.0**-bits
    first = np.rint(matrix / unit) * unit
    rest = matrix - first
    unit *= 2.0**-bits
    second = np.rint(rest / unit) * unit
    return first, second, rest - second


def _power_of_two(size: np.ndarray) -> np.ndarray:
    """The next one above `size`, so that dividing by it is exact."""
    return np.ldexp(1.0, np.maximum(np.frexp(size)[1], -900))


def _halves(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = x * (2.0**27 + 1)
    head = spread - (spread - x)
    return head, x - head


def _two_sum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    total = a + b
    from_b = total - a
    return np.stack([total, (a - (total - from_b)) + (b - from_b)])
