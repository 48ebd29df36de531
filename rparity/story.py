"""What a pair's `story` function receives and returns: its own chapter of the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Case:
    """One data set with both sides' results, by quantity.

    A single value is a Python scalar, values with names are a Series or DataFrame, and the rest are arrays.
    `args` are all the call's arguments, as the port got them. `data` is the one of that name, or None.
    """

    name: str
    data: pd.DataFrame
    parameters: Mapping[str, Any]
    r: Mapping[str, Any]
    python: Mapping[str, Any]
    args: Mapping[str, Any]


@dataclass(frozen=True)
class Printed:
    """A published figure beside what each side computes for it."""

    label: str
    printed: str
    r: float
    python: float
    note: str = ""


@dataclass(frozen=True)
class Section:
    """One worked example. `formulas` are LaTeX; all other strings are shown as plain text."""

    title: str
    question: str = ""
    formulas: Sequence[str] = ()
    figure: Figure | None = None
    caption: str = ""
    table: pd.DataFrame | None = None
    answer: str = ""
    printed: Sequence[Printed] = ()
