"""A trial with two arms, one more covariate, tied times and censoring."""

import numpy as np


def simulate(rng: np.random.Generator) -> dict[str, np.ndarray]:
    n = rng.integers(40, 200)
    X = np.column_stack([rng.integers(2, size=n), rng.normal(size=n)])
    death, loss = rng.exponential(30 * np.exp(-X @ [0.5, -0.3])), rng.exponential(60, n)
    return {"time": np.ceil(np.minimum(death, loss)), "event": death < loss, "X": X}
