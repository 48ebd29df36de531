"""Weekly counts, from ordinary to awkward."""

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, float]]


def typical(rng: np.random.Generator) -> Simulated:
    return _with_random_prior(rng.poisson(rng.gamma(2, 2), rng.integers(2, 13)), rng)


def all_zeros(rng: np.random.Generator) -> Simulated:
    return _with_random_prior(np.zeros(rng.integers(2, 13), dtype=int), rng)


def large_counts(rng: np.random.Generator) -> Simulated:
    """Up to a billion a week, under a prior whose mean is a few times too low."""
    mean, shape = 10 ** rng.uniform(3, 9), rng.uniform(20, 200)
    return pd.DataFrame({"y": rng.poisson(mean, rng.integers(2, 9))}), {"shape": shape, "rate": 3 * shape / mean}


def overdispersed(rng: np.random.Generator) -> Simulated:
    return _with_random_prior(rng.negative_binomial(0.7, 0.1, rng.integers(4, 13)), rng)


def tiny_tails(rng: np.random.Generator) -> Simulated:
    """The rate jumps half way, which sends the train/test p-value far below 1e-20."""
    return _with_random_prior(rng.poisson(np.repeat([1, rng.uniform(30, 200)], 3)), rng)


def _with_random_prior(counts: np.ndarray, rng: np.random.Generator) -> Simulated:
    return pd.DataFrame({"y": counts}), {"shape": rng.uniform(0.5, 6), "rate": rng.uniform(0.2, 4)}
