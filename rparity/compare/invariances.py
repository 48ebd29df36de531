"""Differences that a pair has declared meaningless, taken out before the comparison."""

import numpy as np

from rparity.values.cells import Cells


def without_invariance(r: Cells, python: Cells, invariance: str | None) -> tuple[Cells, Cells, float]:
    """Both sides, and the absolute rounding error that removing the invariance has added."""
    if not invariance or not r.values.size:
        return r, python, 0.0
    if invariance == "order":
        return _sorted(r), _sorted(python), 0.0
    if r.kind == "text":
        return r, python, 0.0
    with np.errstate(all="ignore"):
        if invariance == "column_signs":
            ours, theirs = (cells.values.reshape(cells.shape[0], -1, order="F") for cells in (python, r))
            flipped = np.nansum(np.sign(ours) * theirs, axis=0) < 0
            return r, python._replace(values=np.where(flipped, -ours, ours).ravel(order="F")), 0.0
        gaps = r.values - python.values
        gaps = gaps[np.isfinite(gaps)]
        shift = float(np.quantile(gaps, 0.5, method="lower")) if gaps.size else 0.0
        # A constant so large that it has swallowed the port's digits is no excuse.
        spread = np.ptp(r.values[np.isfinite(r.values)]) if gaps.size else 0.0
        slack = min(16 * np.finfo(float).eps * abs(shift), 1e-6 * spread)
        return r, python._replace(values=python.values + shift), float(slack)


def row_order(columns: list[np.ndarray]) -> np.ndarray:
    """By text first, which has no rounding.

    Then in single precision, so that noise in one column does not outrank the next.
    """
    texts = [np.array([repr(text) for text in column]) for column in columns if column.dtype == object]
    numbers = [column for column in columns if column.dtype != object]
    with np.errstate(all="ignore"):
        return np.lexsort([*texts, *(column.astype(np.float32) for column in numbers), *numbers][::-1])


def _sorted(cells: Cells) -> Cells:
    """A vector's values, or a matrix's whole rows."""
    rows = cells.values.reshape(cells.shape[0], -1, order="F")
    return cells._replace(values=rows[row_order(list(rows.T))].ravel(order="F"), labels=())
