"""A vector of draws is compared as a distribution, through averages that each run under another seed gives anew.

Being averages, they are unbiased however the draws of one run depend on each other, as a Markov chain's do.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from rparity.values.cells import Cells

_LEAST_DRAWS = 20
_MOST_COLUMNS, _MOST_PAIRED = 200, 20
_CUTS = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)


class Features(NamedTuple):
    """`r` and `python` are by run and feature. Divided by `units`, all features are of one scale.

    `bounds` are a low and a high quantile for each value. A mean of few draws is near normal only within them.
    """

    names: list[str]
    r: np.ndarray
    python: np.ndarray
    units: np.ndarray
    bounds: np.ndarray


def features_of(first: Cells, r_runs: np.ndarray, python_runs: np.ndarray, are_draws: bool | None) -> Features | None:
    """None unless the values are draws. `first` is R's first run, which sets the cuts and is not among the runs."""
    axis = int(np.argmax(first.shape))
    count = first.shape[axis]
    if are_draws is False or count < (2 if are_draws else _LEAST_DRAWS) or first.values.size > _MOST_COLUMNS * count:
        return None

    def by_column(runs: np.ndarray) -> np.ndarray:
        arrays = runs.T.reshape((*first.shape, len(runs)), order="F")
        return np.moveaxis(arrays, axis, -1).reshape(-1, len(runs), count)

    names, parts, units, above = [], [], [], {}
    bounds = np.tile([[-np.inf], [np.inf]], first.values.size)
    places = by_column(np.arange(first.values.size)[None])
    columns = zip(by_column(first.values[None]), by_column(r_runs), by_column(python_runs), strict=True)
    for number, (own, r, python) in enumerate(columns, 1):
        if not (np.isfinite(r).all() and np.isfinite(python).all() and (are_draws or _look_like_draws(r))):
            continue
        cuts, centre = np.unique(np.quantile(own, _CUTS, method="lower")), np.median(own)
        spread = np.abs(own - centre).mean() or 1.0
        bounds[:, places[number - 1, 0]] = np.quantile(own, [[0.1], [0.9]])
        above[number] = [runs > centre + 1e-9 * spread for runs in (r, python)]
        place = f" of column {number}" if first.values.size > count else ""
        names += [f"{words}{place}" for words in ("mean", "spread", *(f"share up to {cut:.3g}" for cut in cuts))]
        units += [spread, spread, *[1.0] * len(cuts)]
        # Cut just above a value, so that rounding cannot put an atom on either side.
        parts.append([_averages(runs, centre, cuts + 1e-9 * spread) for runs in (r, python)])
    for one, other in combinations(list(above)[:_MOST_PAIRED], 2):
        names.append(f"share in which columns {one} and {other} are on the same side of their medians")
        units.append(1.0)
        parts.append([(a == b).mean(axis=1, keepdims=True) for a, b in zip(above[one], above[other], strict=True)])
    if not parts:
        return None
    return Features(
        names, np.hstack([r for r, _ in parts]), np.hstack([python for _, python in parts]), np.array(units), bounds
    )


def _look_like_draws(runs: np.ndarray) -> bool:
    """Estimates differ from one position to the next by more than each does from seed to seed. Draws do not."""
    return bool(0 < runs.var(axis=0, ddof=1).mean() >= runs.mean(axis=0).var())


def _averages(runs: np.ndarray, centre: float, cuts: np.ndarray) -> np.ndarray:
    shares = [(runs <= cut).mean(axis=1) for cut in cuts]
    return np.column_stack([runs.mean(axis=1), np.abs(runs - centre).mean(axis=1), *shares])
