"""Log likelihoods of a normal mean under draws from its exact posterior."""

import numpy as np
import pandas as pd
from scipy import stats


def simulate(rng):
    y = rng.standard_t(5, rng.integers(8, 30))
    mean = rng.normal(y.mean(), 1 / np.sqrt(len(y)), (rng.choice([400, 1000, 4000]), 1))
    return pd.DataFrame(stats.norm.logpdf(y, mean)).add_prefix("y")
