"""Regressions in which a few correlated predictors matter, from ordinary to awkward."""

from typing import Any

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, Any]]


def typical(rng: np.random.Generator) -> Simulated:
    p = int(rng.integers(1, 7))
    return _regression(rng, int(rng.integers(8, 20)), p), _settings(rng, p)


def as_printed(rng: np.random.Generator) -> Simulated:
    """The lecture's own setting: no intercept, and every model equally likely."""
    return _regression(rng, 15, 5), {"prior": "ridge", "intercept": False}


def pure_noise(rng: np.random.Generator) -> Simulated:
    return _regression(rng, 15, 4, effect=0), _settings(rng, 4)


def overwhelming(rng: np.random.Generator) -> Simulated:
    """Bayes factors far beyond the largest floating-point number."""
    return _regression(rng, 400, 3, effect=50), {}


def offset(rng: np.random.Generator) -> Simulated:
    return _regression(rng, 15, 4) + 1e8, _settings(rng, 4) | {"intercept": True}


def collinear(rng: np.random.Generator) -> Simulated:
    """The g-prior does not exist here, but the lecture's prior does."""
    data = _regression(rng, 12, 5)
    return data.assign(x5=data["x1"] + 2 * data["x2"]), _settings(rng, 5) | {"prior": "ridge"}


def more_variables_than_rows(rng: np.random.Generator) -> Simulated:
    limits = {"prior": "ridge"} if rng.integers(2) else {"prior": "g", "max_size": 3}
    return _regression(rng, 7, 8), limits


def sampled(rng: np.random.Generator) -> Simulated:
    sampler = {"prior": str(rng.choice(["g", "ridge", "random", "random"])), "method": "mcmc"}
    return _regression(rng, 20, 5, effect=0.5), _settings(rng, 5) | sampler


def too_many_to_list(rng: np.random.Generator) -> Simulated:
    return _regression(rng, 50, 36, effect=0.5), {"prior": "random", "model_prior": "bernoulli", "probability": 0.1}


def _regression(rng: np.random.Generator, n: int, p: int, effect: float = 1) -> pd.DataFrame:
    X = rng.normal(size=(n, p)) + rng.uniform(0, 1) * rng.normal(size=(n, 1))
    beta = effect * rng.normal(size=p) * (rng.permutation(p) < 3)
    return pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(p)]).assign(y=X @ beta + rng.normal(size=n))


def _settings(rng: np.random.Generator, p: int) -> dict[str, Any]:
    return {
        "prior": str(rng.choice(["g", "ridge"])),
        "g": 10 ** rng.uniform(0, 3),
        "delta2": 10 ** rng.uniform(-1, 2),
        "nu0": rng.uniform(1, 5),
        "gamma0": rng.uniform(0.5, 4),
        "intercept": bool(rng.integers(2)),
        "model_prior": str(rng.choice(["uniform", "bernoulli", "beta-binomial"])),
        "probability": rng.uniform(0.1, 0.9),
        "a": rng.uniform(0.5, 3),
        "b": rng.uniform(0.5, 3),
        "forced": [f"x{rng.integers(p) + 1}"] if rng.uniform() < 0.3 else [],
        "max_size": int(rng.integers(3, 9)),
    }
