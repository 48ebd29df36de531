"""A density for one frequency that covers every peak of the integrand, however narrow. Sampling starts from it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from pyimpl.signals.integrand import Integrand

_CELLS_PER_POINT = 4
_ZOOM = np.linspace(-1, 1, 33)
_POLISHING_ROUNDS = 3
# Each profile counts at its own sharpness and flattened, since the other frequencies will not stay where they were.
_POWERS = (1.0, 0.25, 0.04)
_UNIFORM_SHARE = 0.1
_SPIKE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Guide:
    """Constant between `edges`. `peak` holds the best frequencies that the search found."""

    edges: np.ndarray
    cumulative: np.ndarray
    log_heights: np.ndarray
    peak: np.ndarray

    def draw(self, shape: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return np.interp(rng.random(shape), self.cumulative, self.edges)

    def log_density(self, frequencies: np.ndarray) -> np.ndarray:
        return self.log_heights[np.searchsorted(self.edges[1:-1], frequencies)]


def build_guide(integrand: Integrand, count: int) -> Guide:
    """Mixes the profiles of one frequency with the others at their peaks, and with only the stronger ones there."""
    even = np.linspace(0, np.pi, _CELLS_PER_POINT * integrand.n + 1)
    peak = _search(integrand, count, even)
    # Cells shrink towards the peaks and towards 0 and π, where a sine vanishes and a vague prior raises a spike.
    reach = np.geomspace(integrand.finest_scale / 8, 3 / integrand.n, 60)
    graded = np.append(peak, [0, np.pi])[:, None] + np.append(-reach, reach)
    edges = np.unique(np.clip(np.append(even, graded), 0, np.pi))
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)

    contexts = [np.delete(peak, j) for j in range(count)] + [peak[:j] for j in range(count - 1)]
    profiles = (_profile(integrand, others, middles) for others in contexts)
    mass = sum(special.softmax(power * profile + np.log(widths)) for profile in profiles for power in _POWERS)
    spikes = widths / (np.minimum(middles, np.pi - middles) + integrand.finest_scale)
    mass *= (1 - _UNIFORM_SHARE - _SPIKE_SHARE) / np.sum(mass)
    mass += _UNIFORM_SHARE * widths / np.pi + _SPIKE_SHARE * spikes / spikes.sum()
    return Guide(edges, np.append(0, np.cumsum(mass)), np.log(mass / widths), peak)


def _search(integrand: Integrand, count: int, grid: np.ndarray) -> np.ndarray:
    """Adds the best frequency given the earlier ones. They are polished first, or their misfit would hide weak ones."""
    peak = np.empty(0)
    zooms = math.ceil(math.log(grid[1] / integrand.finest_scale, 8)) + 1
    for _ in range(count):
        peak = np.append(peak, grid[np.argmax(_profile(integrand, peak, grid))])
        for j in list(reversed(range(len(peak)))) * (_POLISHING_ROUNDS if len(peak) > 1 else 1):
            for zoom in range(zooms):
                nearby = np.clip(peak[j] + grid[1] / 8**zoom * _ZOOM, 0, np.pi)
                peak[j] = nearby[np.argmax(_profile(integrand, np.delete(peak, j), nearby))]
    return peak


def _profile(integrand: Integrand, others: np.ndarray, grid: np.ndarray) -> np.ndarray:
    return integrand(np.vstack([np.repeat(others[:, None], len(grid), axis=1), grid]))
