"""Reduces n rows of data to a small matrix with the same cross-products, and finds collinear columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyimpl.errors import InputError
from pyimpl.inputs import listed
from pyimpl.numerics.least_squares import compress, extended, triangle

# A QR factorisation loses about log10(condition number) digits. Beyond this, it is redone in extended precision,
# unless there are so many columns that only the sampler will see them.
_ILL_CONDITIONED = 1e3
_EXTENDED_COLUMNS = 100
# A column that others match this closely, relative to the numbers involved, differs from them only by rounding.
_ROUNDING = 1e-14
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Reduced:
    """`root`ᵀ`root` is the cross-product of the columns (data − origin − centre) / scale, which have length 1 or 0.

    The mean is held in two parts, so that a large offset costs no digits.
    """

    root: np.ndarray
    origin: np.ndarray
    centre: np.ndarray
    scale: np.ndarray


def reduce_columns(data: np.ndarray, centred: bool) -> Reduced:
    columns = data.shape[1]
    origin, centre = np.zeros((2, columns))
    if centred:
        origin = np.clip(data.mean(axis=0), data.min(axis=0), data.max(axis=0))
    scaled = data - origin
    if centred:
        centre = scaled.mean(axis=0)
        scaled -= centre
    # Dividing by a power of two is exact, and keeps squares from overflowing.
    magnitude = np.ldexp(1.0, np.frexp(np.maximum(scaled.max(axis=0), -scaled.min(axis=0)))[1] - 1)
    scaled /= magnitude
    root = triangle(scaled)
    length = np.linalg.norm(root, axis=0)
    length[length == 0] = 1
    root /= length

    if columns <= _EXTENDED_COLUMNS and _is_ill_conditioned(root):
        root = _precise_triangle(data, magnitude, centred) / length
    return Reduced(root, origin, centre, magnitude * length)


def refuse_collinear(reduced: Reduced, names: pd.Index, rows: int) -> None:
    """Raises an error that names the first column that is a linear combination of earlier ones, and those."""
    p = len(names)
    triangle = reduced.root[:p, :p]
    pivots = np.abs(np.diag(triangle))
    unit = triangle / np.maximum(pivots, _ROUNDING**2)[:, None] * np.sign(np.diag(triangle))[:, None]
    np.fill_diagonal(unit, 1)
    # Column j of the inverse combines the columns up to j into the part of j that the others leave unexplained.
    with np.errstate(over="ignore", invalid="ignore"):
        combination = np.abs(np.triu(np.linalg.inv(unit)))
        raw_length = np.hypot(1, np.sqrt(rows) * reduced.origin[:p] / reduced.scale[:p])
        collinear = np.flatnonzero(pivots <= _ROUNDING * (raw_length @ combination))
    if len(collinear):
        j = collinear[0]
        raise collinear_error(names[j], names[:j][combination[:j, j] > 1e-6 * combination[: j + 1, j].max()])


def collinear_error(column: object, others: pd.Index) -> InputError:
    fault = f"a linear combination of {listed(others)}" if len(others) else "constant"
    return InputError(
        f"Column {column!r} is {fault}, to within rounding, so the g-prior does not exist. Drop it, or use RidgePrior."
    )


def _is_ill_conditioned(root: np.ndarray) -> bool:
    singular = np.linalg.svd(root, compute_uv=False)
    return bool(singular[0] > _ILL_CONDITIONED * singular[-1])


def _precise_triangle(data: np.ndarray, magnitude: np.ndarray, centred: bool) -> np.ndarray:
    """Even subtracting the means would round too much, so a column of ones does the centring."""
    skip = int(centred)
    triangle = extended(np.zeros((data.shape[1] + skip,) * 2))
    for start in range(0, len(data), _BLOCK_ROWS):
        block = np.pad(data[start : start + _BLOCK_ROWS] / magnitude, ((0, 0), (skip, 0)), constant_values=1)
        triangle = compress(np.concatenate([triangle, extended(block)], axis=1))
    return triangle[0, skip:, skip:]
