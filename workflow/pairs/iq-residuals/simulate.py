"""Test scores, from the lecture's model and from others."""

import numpy as np
import pandas as pd

Simulated = tuple[pd.DataFrame, dict[str, float]]


def lecture(rng: np.random.Generator) -> pd.DataFrame:
    """The lecture's design and model. Its own scores are not given."""
    return _scores(np.full(100, 5), rng)


def misspecified(rng: np.random.Generator) -> pd.DataFrame:
    """The test's error grows with IQ, where the model holds it constant."""
    subject = np.repeat(np.arange(60), 5)
    iq = rng.normal(100, 15, 60)[subject]
    return pd.DataFrame({"subject": subject + 1, "y": rng.normal(iq, np.interp(iq, [90, 115], [2, 16]))})


def typical(rng: np.random.Generator) -> Simulated:
    prior = {"prior_mean": rng.uniform(80, 120), "tau2": 10 ** rng.uniform(1, 4), "sigma2": rng.uniform(30, 120)}
    return _scores(rng.integers(1, 5, rng.integers(2, 4)), rng), prior


def single_scores(rng: np.random.Generator) -> pd.DataFrame:
    """With no other score to learn from, each prediction is the prior's."""
    return _scores(np.ones(rng.integers(2, 6), dtype=int), rng)


def all_zeros(rng: np.random.Generator) -> pd.DataFrame:
    return _scores(rng.integers(1, 4, 2), rng).assign(y=0.0)


def offset(rng: np.random.Generator) -> Simulated:
    shift = 10 ** rng.uniform(3, 6)
    scores = _scores(rng.integers(2, 4, 2), rng)
    return scores.assign(y=scores["y"] + shift), {"prior_mean": 100 + shift}


def tiny_tails(rng: np.random.Generator) -> pd.DataFrame:
    """One score lies up to 30 standard deviations out."""
    scores = _scores(rng.integers(2, 4, 2), rng)
    scores.loc[0, "y"] += rng.uniform(80, 300)
    return scores


def _scores(tests: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    subject = np.repeat(np.arange(len(tests)), tests)
    return pd.DataFrame({"subject": subject + 1, "y": rng.normal(rng.normal(100, 15, len(tests))[subject], 8)})
