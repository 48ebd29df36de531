"""Gauss-Legendre rules over several panels."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(14)
_GROWTH = 1.2


def graded_rule(width: ArrayLike, end: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights on [0, end], along a new last axis. The first panel is `width` long, the next longer."""
    width, end = np.asarray(width)[..., None], np.asarray(end)[..., None]
    panels = int(np.log1p(np.max(end / width) * (_GROWTH - 1)) / np.log(_GROWTH)) + 1
    return panel_rule(np.minimum(width * (_GROWTH ** np.arange(panels + 1) - 1) / (_GROWTH - 1), end))


def panel_rule(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights between the real or complex edges along the last axis."""
    half = np.diff(edges)[..., None] / 2
    shape = (*edges.shape[:-1], -1)
    return (edges[..., :-1, None] + half * (1 + _NODES)).reshape(shape), (half * _WEIGHTS).reshape(shape)
