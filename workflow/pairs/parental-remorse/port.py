"""The parental remorse example through pyimpl."""

from typing import Any

import numpy as np
import pandas as pd

import pyimpl


def run(data: pd.DataFrame, a: float, b: float) -> dict[str, Any]:
    model, y = pyimpl.BetaBinomial(a, b, trials=data["n"]), data["y"]
    posterior, trials = model.posterior(y), int(data["n"].sum())
    return {
        "posterior": pd.Series({"a": posterior.a, "b": posterior.b}),
        "predictive": posterior.predictive(trials, np.unique(trials * np.arange(21) // 20)).to_numpy(),
        "p_value": pyimpl.predictive_pvalue(model, y, "sum", "upper").p,
        "p_lower": pyimpl.predictive_pvalue(model, y, "sum", "lower").p,
        "p_two_sided": pyimpl.predictive_pvalue(model, y, "sum", "two-sided").p,
    }
