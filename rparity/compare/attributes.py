"""What an R value carries beside its data: attributes and S4 slots that are results, and those that are bookkeeping."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from rparity.values.cells import cells_of
from rparity.values.layout import shape_of
from rparity.values.tree import INDEX, OPAQUE, STRUCTURAL, Value, text

_BOOKKEEPING = {
    *("scaled:center", "scaled:scale", "na.action", "assign", "contrasts", "terms", "call", "comment", "heading"),
    *("label", "labels", "na_values", "na_range", "display_width", "format.stata", "format.spss", "format.sas"),
    *("conf.level", "index.type", "useBytes", "spec", "problems", "groups", "sorted", "out.attrs", "split_type"),
    *("split_labels", "reshapeWide", "reshapeLong", "row.vars", "col.vars", "inputAttributes", "package"),
}
# By class. What describes a result, or is a working array of its algorithm, and what a port need not imitate.
_OF_A_FIT = ("effects", "assign", "qr", "xlevels", "contrasts", "model", "na.action", "x", "y", "offset")
_OF_A_GLM = ("R", "family", "iter", "converged", "boundary", "data", "control", "method", "prior.weights", "weights")
_OF_CLASSES = {
    "htest": ("method", "data.name", "alternative", "null.value"),
    "lm": _OF_A_FIT,
    "glm": _OF_A_GLM,
    "summary.lm": ("aliased", "na.action", "weights"),
    "summary.glm": ("aliased", "na.action", "family", "iter", "contrasts"),
    "kmeans": ("iter", "ifault"),
    "logLik": ("df", "nobs", "nall"),
    "dist": ("Size", "Labels", "Diag", "Upper", "method"),
    "Surv": ("type",),
    "zooreg": ("frequency",),
    "data.table": ("index",),
}
# The key under which a port's dict has the value itself, beside its attributes.
_VALUE_KEYS = ("value", "values", "data", ".Data")
# Of an optimiser's result, which in R has no class.
OF_A_SEARCH = ("counts", "convergence", "message", "iterations", "evaluations", "iter", "init.it", "estim.prec")
_PERIOD_SECONDS = {"day": 86400, "hour": 3600, "minute": 60}


class Carried(NamedTuple):
    """One attribute on either side. `is_needed` says that the port must have it."""

    key: str
    r: Value
    python: Value | None
    is_needed: bool


def is_bookkeeping(key: str, parent: Value, item: Value) -> bool:
    """Such a part is compared only if the port returns it, and otherwise listed."""
    return OPAQUE in item.classes or any(key in _OF_CLASSES.get(kind, ()) for kind in parent.classes)


def carries_any(value: Value) -> bool:
    return not STRUCTURAL.issuperset(value.attributes)


def unwrapped(r: Value, python: Value) -> tuple[Value, Value]:
    """A port may return a dict of the value and its attributes, and a duration for a lubridate Period."""
    if (
        "Period" in r.classes
        and "difftime" in python.classes
        and not any(r.attributes[k].data.any() for k in ("year", "month"))
    ):
        seconds = r.as_doubles() + sum(r.attributes[key].data * length for key, length in _PERIOD_SECONDS.items())
        return Value("double", seconds, {"class": text(["difftime"]), "units": text(["secs"])}), python
    if r.kind != "list" and python.kind == "list" and not python.is_table:
        items = dict(zip(python.names or (), python.data, strict=False))
        key = next((key for key in _VALUE_KEYS if key in items and key not in (r.names or ())), None)
        if (
            key
            and (inner := items.pop(key)).kind != "null"
            and not {"time", *r.attributes}.isdisjoint(_spellings(items))
        ):
            return r, inner._replace(attributes={**inner.attributes, **items})
    return r, python


def carried(r: Value, python: Value) -> Iterator[Carried]:
    theirs = _spellings(python.attributes)
    for key, attribute in r.attributes.items():
        if key == "tsp" or (key == "index" and "zoo" in r.classes):
            yield _times(r, python)
        elif key not in STRUCTURAL and not key.startswith("rparity_"):
            is_needed = not (key in _BOOKKEEPING or is_bookkeeping(key, r, attribute))
            yield Carried(key, attribute, None if OPAQUE in attribute.classes else theirs.get(key), is_needed)


def _spellings(attributes: Mapping[str, Value]) -> dict[str, Value]:
    return {spelled: item for key, item in attributes.items() for spelled in (key.replace("_", "."), key)}


def _times(r: Value, python: Value) -> Carried:
    """Of a `ts`, in years, or of a zoo or an xts. Times that merely count from 1 are no result."""
    frequency = 12.0 if "index" in r.attributes and "yearmon" in r.attributes["index"].classes else 0.0
    if "tsp" in r.attributes:
        start, _, frequency = r.attributes["tsp"].data
        times = Value("double", start + np.arange(shape_of(r)[0]) / frequency)
    elif "xts" in r.classes:
        times = Value("double", r.attributes["index"].as_doubles(), {"class": text(["POSIXct"])})
    else:
        times = r.attributes["index"]._replace(attributes={}) if frequency else r.attributes["index"]
    if not times.classes and np.array_equal(times.data, 1 + np.arange(len(times.data)) / (frequency or 1)):
        return Carried("time", times, None, False)
    index = python.attributes.get("time") or python.attributes.get(INDEX) or _numeric_labels(python)
    if index and frequency and (cells := cells_of(index)) and cells.kind == "time":
        index = _in_years(cells.values, frequency)
    return Carried("time", times, index, True)


def _numeric_labels(python: Value) -> Value | None:
    labels = python.row_names if python.is_table else python.names
    try:
        return Value("double", np.array(labels, float)) if labels else None
    except ValueError:
        return None


def _in_years(seconds: np.ndarray, frequency: float) -> Value:
    """A date anywhere within one of R's periods stands for that period."""
    instants = np.nan_to_num(seconds).astype("datetime64[s]")
    if 12 % frequency == 0:
        years = 1970 + instants.astype("datetime64[M]").astype(float) // (12 / frequency) / frequency
        return Value("double", years)
    # R counts days or weeks on from the first, and knows no leap years.
    year = instants[:1].astype("datetime64[Y]")
    periods = np.r_[(instants[:1] - year) / np.timedelta64(1, "D"), np.diff(seconds) / 86400] * frequency / 365.25
    steps = np.r_[np.floor(periods[:1] + 0.25 * frequency / 365.25), np.rint(periods[1:])]
    return Value("double", 1970 + year.astype(float) + np.cumsum(steps) / frequency)
