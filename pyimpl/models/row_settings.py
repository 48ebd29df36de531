"""Settings of a model that are one number for all rows, or a column with a value for each."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pyimpl.inputs import common_index


def label_rows(observations: pd.Series, y: Any, setting: Any, name: str) -> pd.Series:
    """Checks that the setting describes the same rows as `y`, and gives the observations their shared labels."""
    if np.ndim(setting) == 0:
        return observations
    index = common_index(setting, y, name, f"column {observations.name!r}")
    return observations if index.identical(observations.index) else observations.set_axis(index)


def at_rows(setting: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.broadcast_to(setting, rows.shape) if len(setting) == 1 else setting[rows]


def sum_of_others(values: np.ndarray) -> np.ndarray:
    """For each element, the sum of the rest. Only the largest can cancel against the total, so it is summed anew."""
    others = values.sum() - values
    largest = np.argmax(values)
    others[largest] = np.delete(values, largest).sum()
    return others
