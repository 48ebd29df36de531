"""A Gauss-Legendre rule for a function that falls away from a peak."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_GROWTH = 1.25


def graded_rule(width: ArrayLike, end: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights on [0, end], along a new last axis. The first panel is `width` long, the next longer."""
    width, end = np.asarray(width)[..., None], np.asarray(end)[..., None]
    panels = int(np.log1p(np.max(end / width) * (_GROWTH - 1)) / np.log(_GROWTH)) + 1
    edges = np.minimum(width * (_GROWTH ** np.arange(panels + 1) - 1) / (_GROWTH - 1), end)
    half = np.diff(edges)[..., None] / 2
    shape = (*edges.shape[:-1], -1)
    return (edges[..., :-1, None] + half * (1 + _NODES)).reshape(shape), (half * _WEIGHTS).reshape(shape)
