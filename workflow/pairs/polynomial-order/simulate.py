"""Noisy polynomials, from ordinary to awkward."""

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, float]]


def typical(rng: np.random.Generator) -> Simulated:
    return _curve(rng.uniform(-2, 2, rng.integers(8, 20)), int(rng.integers(4)), 4, rng)


def pure_noise(rng: np.random.Generator) -> Simulated:
    return _curve(rng.uniform(-2, 2, 10), 0, 4, rng)


def more_terms_than_rows(rng: np.random.Generator) -> Simulated:
    return _curve(rng.uniform(-2, 2, 4), 2, 5, rng)


def repeated_x(rng: np.random.Generator) -> Simulated:
    """Three distinct values of x, so that the powers above the second are collinear."""
    return _curve(np.repeat(rng.uniform(-2, 2, 3), 3), 2, 4, rng)


def degree_12(rng: np.random.Generator) -> Simulated:
    """Raw powers, whose normal equations would be useless."""
    data, settings = _curve(rng.uniform(0, 3, 30), 3, 12, rng)
    return data, settings | {"standardize": False}


def _curve(x: np.ndarray, order: int, max_order: int, rng: np.random.Generator) -> Simulated:
    y = np.polyval(rng.normal(size=order + 1), x) + rng.normal(0, rng.uniform(0.2, 1), len(x))
    settings = {"delta2": 10 ** rng.uniform(-1, 2), "nu0": rng.uniform(1, 5), "gamma0": rng.uniform(0.5, 4)}
    return pd.DataFrame({"x": x, "y": y}), settings | {"max_order": max_order, "standardize": bool(rng.integers(2))}
