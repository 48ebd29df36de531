"""A curved response in three groups of unequal size and spread."""

import numpy as np
import pandas as pd


def simulate(rng):
    group = np.repeat(["a", "b", "c"], rng.integers(5, 40, 3))
    x = rng.uniform(0, 4, len(group))
    noise = rng.normal(0, np.where(group == "b", 2, 1))
    return pd.DataFrame({"y": 1 + x - 0.3 * x**2 + (group == "c") + noise, "x": x, "group": group})
