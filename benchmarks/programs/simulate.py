"""The tables that the harness is timed on."""

import numpy as np
import pandas as pd


def simulate(rng: np.random.Generator, rows: int = 100) -> pd.DataFrame:
    x, y, z = rng.normal(1, 1, (3, rows))
    return pd.DataFrame({"x": x, "y": x + y, "z": z, "count": rng.poisson(4, rows)})
