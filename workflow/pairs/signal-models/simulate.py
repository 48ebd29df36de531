"""Short series from each of the three models, and sinusoids that are hard to tell apart or to see."""

from typing import Any

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, Any]]


def sinusoids(rng: np.random.Generator) -> Simulated:
    count = int(rng.integers(1, 4))
    return _series(_waves(rng.uniform(0, np.pi, count), rng), count, rng)


def autoregression(rng: np.random.Generator) -> Simulated:
    x, coefficient = rng.normal(size=rng.integers(16, 33)), rng.uniform(-0.95, 0.95)
    for t in range(1, len(x)):
        x[t] += coefficient * x[t - 1]
    return _series(x, int(rng.integers(1, 3)), rng)


def white_noise(rng: np.random.Generator) -> Simulated:
    return _series(rng.normal(size=rng.integers(8, 33)), int(rng.integers(1, 3)), rng)


def close_frequencies(rng: np.random.Generator) -> Simulated:
    """Nearer to each other than the periodogram can resolve."""
    return _series(_waves(rng.uniform(0.5, 2.5) + np.array([0, 0.1]), rng), 2, rng)


def at_the_edges(rng: np.random.Generator) -> Simulated:
    """A slow drift and an alternation, where the sines vanish."""
    return _series(_waves(np.array([0.02, np.pi]), rng), 2, rng)


def _waves(frequencies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angles = np.outer(np.arange(rng.integers(20, 33)), frequencies) + rng.uniform(0, 2 * np.pi, len(frequencies))
    return np.cos(angles).sum(axis=1) + rng.normal(0, rng.uniform(0.3, 1), len(angles))


def _series(x: np.ndarray, count: int, rng: np.random.Generator) -> Simulated:
    prior = {"delta2": 10 ** rng.uniform(-0.5, 1), "nu0": rng.uniform(1, 5), "gamma0": rng.uniform(0.5, 4)}
    models = {"ar_order": int(rng.integers(1, 4)), "sinusoids": count, "standardize": bool(rng.integers(2))}
    return pd.DataFrame({"x": x}), prior | models | {"vague": [], "particles": 64, "grid": 12 * len(x)}
