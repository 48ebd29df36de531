"""The drawing behind the plot methods of Selection and SelectionPrediction."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyimpl.plots import _BLUE, _GREY, _RED, _axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VARIABLES = 30
_MOST_ROWS = 18


def inclusion(summary: pd.DataFrame, ax: Axes | None) -> Axes:
    shown = summary.sort_values("inclusion", ascending=False, kind="stable").head(_MOST_VARIABLES)
    ax = _axes(ax, _variable_label(len(shown), len(summary)), "inclusion probability")
    places, positive = np.arange(len(shown)), (shown["mean"] >= 0).to_numpy()
    for chosen, colour, label in ((positive, _BLUE, "positive coefficient"), (~positive, _RED, "negative coefficient")):
        if chosen.any():
            ax.bar(places[chosen], shown["inclusion"][chosen], 0.7, color=colour, label=label)
    if "inclusion_se" in shown:
        ax.errorbar(places, shown["inclusion"], 2 * shown["inclusion_se"], fmt="none", color="black", linewidth=1)
    ax.axhline(0.5, color=_GREY, linestyle="--", linewidth=1)
    _name_ticks(ax, places, shown.index)
    ax.set(xlim=(-0.7, len(shown) - 0.3), ylim=(0, 1.17), yticks=np.linspace(0, 1, 5))
    ax.legend(frameon=False, ncols=2, loc="upper right", borderaxespad=0)
    return ax


def sizes(prior: pd.Series, posterior: pd.Series, ax: Axes | None) -> Axes:
    ax = _axes(ax, "number of variables", "probability")
    # A long run of sizes that the data rule out would squeeze the rest into a sliver.
    visible = posterior.index[posterior > 1e-4 * posterior.max()]
    shown = slice(max(0, visible[0] - 10), visible[-1] + 10)
    ax.bar(posterior.loc[shown].index, posterior.loc[shown], 0.7, color=_BLUE, label="posterior")
    ax.plot(prior.loc[shown], color="black", linestyle="--", linewidth=1, marker=".", label="prior")
    ax.locator_params(axis="x", integer=True)
    ax.margins(y=0.2)
    ax.legend(frameon=False, ncols=2, loc="upper right")
    return ax


def models(flags: pd.DataFrame, probability: pd.Series, inclusion: pd.Series, ax: Axes | None) -> Axes:
    """A column per model, and a row per variable in order of inclusion probability."""
    order = np.argsort(-inclusion.to_numpy(), kind="stable")[:_MOST_ROWS]
    label = f"model's rank (probability {probability.sum():.2g} in all)"
    ax = _axes(ax, label, _variable_label(len(order), len(inclusion)))
    rows, ranks = np.nonzero(flags.to_numpy().T[order])
    ax.bar(ranks + 1, 0.8, 0.88, bottom=rows - 0.4, color=_BLUE)
    ax.set_yticks(range(len(order)), [str(name) for name in inclusion.index[order]], fontsize="small")
    ax.set(xlim=(0.4, len(flags) + 0.6), ylim=(len(order) - 0.4, -0.6))
    ax.locator_params(axis="x", integer=True)
    return ax


def _variable_label(shown: int, total: int) -> str:
    return "variable" if shown == total else f"the {shown} likeliest of {total:,} variables"


def intervals(summary: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = _axes(ax, "row", "prediction")
    places = np.arange(len(summary))
    for name, label, colour, nudge in (("averaged", "averaged", _BLUE, -0.15), ("best", "best model", _RED, 0.15)):
        ax.vlines(places + nudge, summary[name, "lower"], summary[name, "upper"], color=colour)
        ax.plot(places + nudge, summary[name, "mean"], "o", color=colour, markersize=4, label=label)
    step = -(-len(summary) // 12)
    _name_ticks(ax, places[::step], summary.index[::step])
    ax.margins(y=0.18)
    ax.legend(frameon=False, ncols=2, loc="upper right")
    return ax


def _name_ticks(ax: Axes, places: np.ndarray, names: pd.Index) -> None:
    labels = [str(name) for name in names]
    crowded = len(labels) * (max(map(len, labels)) + 1) > 80
    ax.set_xticks(places, labels, rotation=60 * crowded, ha="right" if crowded else "center", rotation_mode="anchor")
