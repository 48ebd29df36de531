"""Surveys and priors, from ordinary to awkward."""

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, float]]


def typical(rng: np.random.Generator) -> Simulated:
    return _survey(rng.integers(1, 40, 1), rng.random(), rng)


def none(rng: np.random.Generator) -> Simulated:
    return _survey(rng.integers(1, 40, 1), 0, rng)


def everyone(rng: np.random.Generator) -> Simulated:
    return _survey(rng.integers(1, 40, 1), 1, rng)


def several_surveys(rng: np.random.Generator) -> Simulated:
    return _survey(rng.integers(1, 30, rng.integers(2, 6)), rng.random(), rng)


def large_counts(rng: np.random.Generator) -> Simulated:
    return _survey(rng.integers(1_000, 100_000, 1), rng.random(), rng)


def tiny_tails(rng: np.random.Generator) -> Simulated:
    """A confident prior that the survey contradicts."""
    survey, _ = _survey(rng.integers(30, 200, 1), 0.95, rng)
    return survey, {"a": rng.uniform(0.5, 3), "b": 10 ** rng.uniform(2.5, 3.7)}


def _survey(n: np.ndarray, theta: float, rng: np.random.Generator) -> Simulated:
    return pd.DataFrame({"y": rng.binomial(n, theta), "n": n}), {"a": rng.uniform(0.2, 10), "b": rng.uniform(0.2, 10)}
