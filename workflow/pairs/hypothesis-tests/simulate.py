"""Rounds of coin tosses and priors, from ordinary to awkward."""

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, float]]


def typical(rng: np.random.Generator) -> Simulated:
    return _tosses(rng.integers(1, 30, rng.integers(1, 5)), rng.random(), rng)


def no_heads(rng: np.random.Generator) -> Simulated:
    return _tosses(rng.integers(1, 30, 2), 0, rng)


def all_heads(rng: np.random.Generator) -> Simulated:
    return _tosses(rng.integers(1, 30, 2), 1, rng)


def balanced(rng: np.random.Generator) -> pd.DataFrame:
    heads = rng.integers(1, 30, 2)
    return pd.DataFrame({"y": heads, "n": 2 * heads})


def large_counts(rng: np.random.Generator) -> Simulated:
    tosses, priors = _tosses(rng.integers(10_000, 100_000, 2), rng.normal(0.5, 0.004), rng)
    return tosses, priors | {"theta0": 0.5}


def tiny_tails(rng: np.random.Generator) -> Simulated:
    """So many heads that the posterior mass below 1/2 is between 1e-30 and 1e-200."""
    return _tosses(rng.integers(200, 600, 2), 0.9, rng)


def lopsided(rng: np.random.Generator) -> Simulated:
    """Thousands of heads and a few dozen tails, where the Bayes factors underflow and only the logs are left."""
    return _tosses(rng.integers(1500, 2500, 2), 0.992, rng)


def _tosses(n: np.ndarray, theta: float, rng: np.random.Generator) -> Simulated:
    priors = {name: rng.uniform(0.3, 12) for name in ("alpha0", "beta0", "alpha1", "beta1")}
    priors |= {"theta0": rng.uniform(0.3, 0.7), "prior_odds": 10 ** rng.uniform(-1, 1), "xi": rng.normal()}
    return pd.DataFrame({"y": rng.binomial(n, theta), "n": n}), priors
