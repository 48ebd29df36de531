"""Lines up one quantity's values on the two sides: by label, shape and type."""

from __future__ import annotations

import shlex
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from rparity.compare.monte_carlo.standard_errors import SUFFIX
from rparity.compare.names import are_row_numbers, match_names
from rparity.errors import listed
from rparity.pair.model import Pair
from rparity.values.cells import Cells, all_missing, cells_of
from rparity.values.tree import OPAQUE, Value

_MOST_MAPPED = 10
_KINDS = {"number": "numbers", "whole": "numbers", "text": "text", "time": "dates"}
# R's and the port's standard errors, where a Monte Carlo quantity has them.
Errors = tuple[Value | None, Value | None]


class Match(NamedTuple):
    """Without a `problem`, both sides have the same shape and order.

    The problems: "absent", "shape", "labels", "type" and "levels" are differences; "incomparable" is an error; and
    "left_out" is neither. `detail` words them. The standard errors belong to Monte Carlo quantities. With
    `is_ordered`, labels or whole rows have settled which value is which, so the invariance `order` has no more to do.
    If the port had its first labels in another order, `port_order` has the place of each.

    `side` is the one that alone returns it, in the list `parent`, or that returns what cannot be compared. A data
    frame's column has the pattern for the whole `table`.
    """

    name: str
    r: Cells | None
    python: Cells | None
    problem: str = ""
    detail: str = ""
    r_error: Cells | None = None
    python_error: Cells | None = None
    is_ordered: bool = False
    port_order: tuple[int, ...] = ()
    parent: str = ""
    table: str = ""
    side: str = ""


class Matcher:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self.renames = pair.names | {
            f"{key}.{r}": python for key, quantity in pair.quantities.items() for r, python in quantity.names.items()
        }
        self.positions = lru_cache(maxsize=256)(self._match_names)

    def match(self, name: str, r_value: Value, python_value: Value, errors: Errors) -> Match:
        if "difftime" in r_value.classes and python_value.kind in ("double", "integer") and not python_value.classes:
            # Against plain numbers, a duration counts in its own units, as R prints it.
            r_value = r_value._replace(
                attributes={key: item for key, item in r_value.attributes.items() if key != "class"}
            )
        r, python = cells_of(r_value), cells_of(python_value)
        if r is None or python is None:
            for side, value in (("R", r_value), ("Python", python_value)):
                if OPAQUE in value.classes:
                    detail = f"{side} returns {value.data[0]}, which cannot be compared; return numbers, text or arrays"
                    return Match(name, r, python, "incomparable", detail, side=side)
            shapes = [cells.described() if cells else "a list of unlike items" for cells in (r, python)]
            return Match(name, r, python, "shape", f"R has {shapes[0]}, and Python {shapes[1]}")
        # NULL and None stand for one missing value as well as for none.
        if r_value.kind == "null" and python.values.size == 1:
            r = all_missing(python.kind, python)
        elif python_value.kind == "null" and r.values.size == 1:
            python = all_missing(r.kind, r)
        match = self._arranged(name, r, python)
        if (errors[0] is None and errors[1] is None) or match.problem:
            return match
        return self._with_errors(match, python, errors)

    def _arranged(self, name: str, r: Cells, python: Cells) -> Match:
        port_order: tuple[int, ...] = ()
        is_row = len(r.shape) == 2 and r.shape[0] == 1 and r.shape == python.shape and r.labels[:1] == (None,)
        if is_row or (len(r.shape) != len(python.shape) and min(len(r.shape), len(python.shape)) == 1):
            r, python = _as_vector(r), _as_vector(python)
        if (
            r.labels
            and python.labels
            and len(r.shape) == len(python.shape)
            and (r.labels != python.labels or self.renames)
        ):
            array = python.array
            for axis, (r_labels, python_labels) in enumerate(zip(r.labels, python.labels, strict=True)):
                if r_labels and python_labels:
                    may_be_numbers = axis == 0 and not (r.is_keyed or python.is_keyed)
                    positions = self.positions(f"{name}.", tuple(r_labels), tuple(python_labels), may_be_numbers)
                    if None in positions or len(r_labels) != len(python_labels):
                        return Match(name, r, python, "labels", self._unlike_labels(name, r, python, axis, positions))
                    if axis == 0 and positions != list(range(len(positions))):
                        port_order = tuple(position or 0 for position in positions)
                        r = r._replace(
                            are_rows=r.are_rows or (may_be_numbers and are_row_numbers(r_labels, python_labels))
                        )
                    array = array.take(np.array(positions), axis)
            labels = tuple(ours and (theirs or ours) for theirs, ours in zip(r.labels, python.labels, strict=True))
            python = python._replace(values=array.ravel(order="F"), labels=labels)
        if r.shape != python.shape:
            if r.values.size != 1 or python.values.size != 1:
                return Match(name, r, python, "shape", f"R has {_shape(r)}, and Python {_shape(python)}")
            python = python._replace(shape=r.shape, labels=())
        if r.kind != python.kind and _KINDS[r.kind] != _KINDS[python.kind]:
            # A missing value has no type of its own.
            if r.missing.all():
                r = all_missing(python.kind, r)
            elif python.missing.all():
                python = all_missing(r.kind, python)
            else:
                return Match(name, r, python, "type", f"R has {_KINDS[r.kind]}, and Python {_KINDS[python.kind]}")
        if r.levels is not None and python.levels is not None and r.levels != python.levels:
            return Match(
                name,
                r,
                python,
                "levels" if set(r.levels) == set(python.levels) else "labels",
                f"R's levels are {listed(r.levels)}; Python's are {listed(python.levels)}",
            )
        is_ordered = bool(r.labels and python.labels and r.labels[0] and python.labels[0])
        return Match(
            name,
            r if r.labels or r.are_rows or not python.labels else r._replace(labels=python.labels),
            python,
            is_ordered=is_ordered,
            port_order=port_order,
        )

    def _with_errors(self, match: Match, python: Cells, errors: Errors) -> Match:
        assert match.r
        arranged: list[Cells | None] = []
        for side, error, own in zip(("R", "Python"), errors, (match.r, python), strict=True):
            cells = None if error is None else cells_of(error)
            lined_up = cells and self._arranged(
                match.name,
                match.r,
                cells if cells.labels or cells.shape != own.shape else cells._replace(labels=own.labels),
            )
            if error is not None and (not lined_up or lined_up.problem):
                return match._replace(
                    problem="incomparable",
                    side=side,
                    detail=f"{match.name}{SUFFIX} must be numbers in the shape of {match.name}",
                )
            arranged.append(lined_up.python if lined_up else None)
        return match._replace(r_error=arranged[0], python_error=arranged[1])

    def _match_names(
        self, prefix: str, r_names: tuple[str, ...], python_names: tuple[str, ...], rows: bool = False
    ) -> list[int | None]:
        """A mapping whose R name starts with a quantity's holds for that quantity alone."""
        renamed = self.renames | {
            r.removeprefix(prefix): _own_part(python, python_names)
            for r, python in self.renames.items()
            if prefix and r.startswith(prefix)
        }
        return match_names(r_names, python_names, renamed, self._pair.coefficient_names, rows)

    def _unlike_labels(self, name: str, r: Cells, python: Cells, axis: int, positions: list[int | None]) -> str:
        r_labels, python_labels = r.labels[axis] or [], python.labels[axis] or []
        only_r = [label for label, position in zip(r_labels, positions, strict=True) if position is None]
        taken = set(positions)
        only_python = [label for position, label in enumerate(python_labels) if position not in taken]
        parts = [
            f"only {side} has {listed(map(repr, labels), 5)}"
            for side, labels in (("R", only_r), ("Python", only_python))
            if labels
        ]
        if not only_r or not only_python:
            return f"the labels differ: {parts[0]}"
        is_model = None not in match_names(r_labels, python_labels, self._pair.names, coefficients=True)
        advice = "These are the same model terms: use --coefficient-names" if is_model else ""
        if not advice and len(only_r) == len(only_python):
            likely = _likely_partners(r, python, axis, only_r[:_MOST_MAPPED], only_python)
            pairs = [f"{name}.{ours}={theirs}" for ours, theirs in likely]
            advice = (
                f"If they mean the same, map them: {shlex.join(word for pair in pairs for word in ('--name', pair))}"
            )
        return f"the labels differ: {'; '.join(parts)}. {advice}".removesuffix(". ")


def _likely_partners(r: Cells, python: Cells, axis: int, ours: list[str], theirs: list[str]) -> list[tuple[str, str]]:
    """For each of R's labels, the port's whose values are nearest, or else the next in order."""

    def values(cells: Cells, label: str) -> np.ndarray:
        return cells.array.take((cells.labels[axis] or []).index(label), axis)

    def distance(label: str, other: str) -> float:
        if "text" in (r.kind, python.kind):
            return 0.0
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(abs(np.nansum(values(r, label)) - np.nansum(values(python, other)))))

    left, found = theirs[: 10 * _MOST_MAPPED], []
    for label in ours:
        found.append((label, nearest := min(left, key=partial(distance, label))))
        left.remove(nearest)
    return found


def _own_part(path: str, names: tuple[str, ...]) -> str:
    """Of the port's name, which may be given with the lists that hold it, and may have dots of its own."""
    parts = path.split(".")
    return next((name for at in range(len(parts)) if (name := ".".join(parts[at:])) in names), parts[-1])


def _as_vector(cells: Cells) -> Cells:
    """A single column or row is a vector."""
    if cells.values.size not in cells.shape or len(cells.shape) == 1:
        return cells
    labels = cells.labels and cells.labels[cells.shape.index(cells.values.size)]
    return cells._replace(shape=(cells.values.size,), labels=(labels,) if labels else ())


def _shape(cells: Cells) -> str:
    if len(cells.shape) > 1:
        return f"a {' × '.join(map(str, cells.shape))} {'matrix' if len(cells.shape) == 2 else 'array'}"
    return "a single value" if cells.shape == (1,) else f"a vector of {cells.shape[0]:,}"
