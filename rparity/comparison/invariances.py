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
        return r, python._replace(values=python.values + shift), 16 * np.finfo(float).eps * abs(shift)


def _sorted(cells: Cells) -> Cells:
    """A vector's values, or a matrix's whole rows."""
    rows = cells.values.reshape(cells.shape[0], -1, order="F")
    if cells.kind == "text":
        order = np.array(sorted(range(len(rows)), key=lambda row: repr(rows[row].tolist())))
    else:
        # Single precision first, so that rounding noise in one column does not outrank the next column.
        with np.errstate(all="ignore"):
            order = np.lexsort([*rows.T[::-1], *rows.T[::-1].astype(np.float32)])
    return cells._replace(values=rows[order].ravel(order="F"), labels=())
