"""The port that the harness is timed on, and a wrong one for timing diagnosis."""

from typing import Any

import numpy as np
import pandas as pd


def run(data: pd.DataFrame) -> dict[str, Any]:
    x, y = data["x"].to_numpy(), data["y"].to_numpy()
    return {
        "mean": x.mean(),
        "sd": y.std(ddof=1),
        "median": np.median(data["z"].to_numpy()),
        "correlation": np.corrcoef(x, y)[0, 1],
        "total": data["count"].to_numpy().sum(),
    }


def wrong(data: pd.DataFrame) -> dict[str, Any]:
    return run(data) | {"sd": data["y"].to_numpy().std()}
