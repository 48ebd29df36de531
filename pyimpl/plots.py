"""The drawing behind each result's `plot` method. Each function draws on `ax`, or on a new pyplot figure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pyimpl.averaging import Prediction

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_BLUE, _RED, _GREY = "#0072B2", "#D55E00", "#8C8C8C"
_CYCLE = (_BLUE, _RED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_STYLES = ("-", "--", ":", "-.")
_MAX_POINTS = 20_000


def densities(table: pd.DataFrame, ax: Axes | None) -> Axes:
    """The columns "prior" (if there is one) and "posterior" over the index."""
    ax = _axes(ax, table.index.name, "density")
    if "prior" in table:
        ax.plot(table["prior"], color=_GREY, linestyle="--", label="prior")
    ax.plot(table["posterior"], color=_BLUE, label="posterior")
    ax.fill_between(table.index, table["posterior"], color=_BLUE, alpha=0.12, linewidth=0)
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False)
    return ax


def mass_with_tail(mass: pd.Series, observed: int, ax: Axes | None) -> Axes:
    ax = _axes(ax, mass.index.name, "predictive probability")
    width = 0.8 if len(mass) < 60 else float(np.diff(mass.index).max())
    below, tail = mass[mass.index < observed], mass[mass.index >= observed]
    ax.bar(below.index, below, width, color=_BLUE)
    ax.bar(tail.index, tail, width, color=_RED, label=f"at least the observed {observed}")
    ax.locator_params(axis="x", integer=True)
    ax.margins(y=0.18)
    ax.legend(frameon=False, loc="upper right")
    return ax


def residuals(predicted: pd.Series, standardized: pd.Series, ax: Axes | None) -> Axes:
    ax = _axes(ax, "prediction from the other rows", "standardized residual")
    x, y = predicted.to_numpy(), standardized.to_numpy()
    far = np.abs(y) > 2
    style = {"s": 10 if len(y) > 100 else 22, "linewidths": 0, "alpha": 0.7, "rasterized": len(y) > _MAX_POINTS}
    for chosen, colour in ((~far, _BLUE), (far, _RED)):
        ax.scatter(x[chosen], y[chosen], color=colour, **style)  # type: ignore[arg-type]
    for level, line in ((-2, ":"), (0, "-"), (2, ":")):
        ax.axhline(level, color=_GREY, linestyle=line, linewidth=1)
    return ax


def probabilities(prior: pd.Series, posterior: pd.Series, ax: Axes | None) -> Axes:
    ax = _axes(ax, posterior.index.name, "probability")
    places = np.arange(len(posterior))
    ax.bar(places, posterior, 0.7, color=_BLUE, label="posterior")
    ax.hlines(prior, places - 0.42, places + 0.42, color="black", linestyle="--", linewidth=1, label="prior")
    ax.set_xticks(places, [str(label) for label in posterior.index])
    ax.set_ylim(0, 1.15)
    ax.legend(frameon=False, ncols=2, loc="upper right")
    return ax


def curves(table: pd.DataFrame, label: str, ax: Axes | None, reference: float | None = None) -> Axes:
    """A line per column over the index, which gets a log scale if it spans two decades."""
    ax = _axes(ax, table.index.name, label)
    table = table.sort_index()
    for k, (name, column) in enumerate(table.items()):
        colour, style = _CYCLE[k % len(_CYCLE)], _STYLES[k // len(_CYCLE) % len(_STYLES)]
        ax.plot(column, color=colour, linestyle=style, marker="." if len(table) < 15 else "", label=str(name))
    if pd.api.types.is_numeric_dtype(table.index) and 0 < 100 * table.index.min() <= table.index.max():
        ax.set_xscale("log")
    if reference is not None:
        ax.axhline(reference, color=_GREY, linewidth=1)
    if table.shape[1] > 1:
        title = ", ".join(str(name) for name in table.columns.names if name is not None)
        ax.legend(title=title or None, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def fits(x: pd.Series, y: pd.Series, grid: np.ndarray, predictions: Mapping[str, Prediction], ax: Axes | None) -> Axes:
    """The data, each prediction's mean over the grid, and the first one's interval."""
    ax = _axes(ax, x.name, y.name)
    for k, (name, prediction) in enumerate(predictions.items()):
        ax.plot(grid, prediction.mean, color=_CYCLE[k % len(_CYCLE)], label=name)
        if k == 0:
            ax.fill_between(grid, prediction.lower, prediction.upper, color=_BLUE, alpha=0.12, linewidth=0)
    ax.scatter(x, y, s=14, color="black", zorder=3, rasterized=len(x) > _MAX_POINTS)
    if spread := y.max() - y.min():  # an overfitted curve may leave the frame, but must not flatten the data
        ax.set_ylim(y.min() - 0.3 * spread, y.max() + 0.3 * spread)
    ax.legend(frameon=False, fontsize="small")
    return ax


def frequencies(draws: pd.DataFrame, length: int, ax: Axes | None) -> Axes:
    """A stacked histogram for each column, in bins about a quarter as wide as a peak of the periodogram."""
    ax = _axes(ax, "frequency, radians an observation", "posterior density")
    edges, below = np.linspace(0, np.pi, np.clip(length, 40, 250) + 1), 0.0
    for k, (name, column) in enumerate(draws.items()):
        height = below + np.histogram(column, edges, density=True)[0]
        ax.stairs(height, edges, baseline=below, fill=True, color=_CYCLE[k % len(_CYCLE)], label=f"ω{name}")
        below = height
    ax.set_xticks(np.pi * np.arange(5) / 4, ["0", "π/4", "π/2", "3π/4", "π"])
    ax.margins(x=0.02, y=0.2)
    ax.legend(frameon=False, ncols=4, loc="upper right", fontsize="small", handlelength=1, columnspacing=1)
    return ax


def series_with_signal(series: pd.Series, signal: pd.Series, ax: Axes | None) -> Axes:
    ax = _axes(ax, series.index.name or "time", series.name)
    time = series.index if series.index.dtype.kind in "iufM" else np.arange(len(series))
    many = len(series) > _MAX_POINTS
    ax.plot(time, series.to_numpy(), ".-", color=_GREY, linewidth=0.5, markersize=3, label="data", rasterized=many)
    ax.plot(time, signal.to_numpy(), color=_BLUE, label="sinusoids", rasterized=many)
    ax.margins(y=0.18)
    ax.legend(frameon=False, ncols=2, loc="upper right", fontsize="small")
    return ax


def _axes(ax: Axes | None, xlabel: object, ylabel: object) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(7, 3.2), layout="constrained")
    ax.set(xlabel=str(xlabel), ylabel=str(ylabel))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
