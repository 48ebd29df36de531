"""Walks both results together, and pairs each of R's quantities with the port's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rparity.comparison.invariances import row_order
from rparity.comparison.names import match_names
from rparity.comparison.standard_errors import SUFFIX, takes_standard_error
from rparity.errors import listed
from rparity.pairs.model import Pair, covers
from rparity.values.cells import Cells, all_missing, cells_of
from rparity.values.from_python import as_vector
from rparity.values.rows import take_rows
from rparity.values.tree import KEYED, NULL, OPAQUE, Value, data_frame, text

# What describes a test rather than results from it. These are compared only if the port returns them.
_DESCRIPTIONS = {"htest": ("method", "data.name", "alternative")}
_KINDS = {"number": "numbers", "whole": "numbers", "text": "text", "time": "dates"}
_Errors = tuple[Value | None, Value | None]


class Match(NamedTuple):
    """Without a `problem`, both sides have the same shape and order.

    The problems: "absent", "shape", "labels", "type" and "levels" are differences; "incomparable" is an error; and
    "left_out" is neither. `detail` words them. The standard errors belong to Monte Carlo quantities. With
    `is_ordered`, labels or whole rows have settled which value is which, so the invariance `order` has no more to do.
    With `is_permuted`, the port had its labels in another order.
    """

    name: str
    r: Cells | None
    python: Cells | None
    problem: str = ""
    detail: str = ""
    r_error: Cells | None = None
    python_error: Cells | None = None
    is_ordered: bool = False
    is_permuted: bool = False


class Aligner:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._has_monte_carlo = bool(pair.monte_carlo)
        self.sorts_rows = any(quantity.invariance == "order" for quantity in pair.quantities.values())
        self._filters = bool(pair.only or pair.ignore)
        self._positions = lru_cache(maxsize=256)(self._match_names)
        self._is_left_out = lru_cache(maxsize=None)(self._leaves_out)

    def align(self, r: Value, python: Value) -> list[Match]:
        matches: list[Match] = []
        if r.kind == "list" or python.kind == "list":
            r, python = _as_list(r), _as_list(python)
        self._walk("", r, python, (None, None), matches)
        return matches

    def _walk(self, name: str, r: Value, python: Value, errors: _Errors, matches: list[Match]) -> None:
        if self._filters and name and self._is_left_out(name):
            matches.append(Match(name, None, None, "left_out"))
        elif r.kind == "list" == python.kind and (r.data or python.data) and not _is_array_of_values(r):
            self._walk_lists(name, r, python, errors, matches)
        else:
            matches.append(self._leaf(name or "value", r, python, errors))

    def _walk_lists(self, name: str, r: Value, python: Value, errors: _Errors, matches: list[Match]) -> None:
        r_names, python_names = r.names, python.names
        prefix = f"{name}." if name else ""
        positions: Sequence[int | None] = range(len(r.data))
        if (r_names and python_names) or not r.data or not python.data:
            if r_names != python_names or self._pair.names:
                positions = self._positions(prefix, _keys(r), _keys(python))
        elif len(r.data) != len(python.data):
            detail = f"R has a list of {len(r.data)} items, and Python one of {len(python.data)}"
            matches.append(Match(name or "value", None, None, "shape", detail))
            return
        keys = r_names or (python_names if len(r.data) == len(python.data) else None) or [""] * len(r.data)
        names = [prefix + key if key else f"{name or 'value'}[{at + 1}]" for at, key in enumerate(keys)]
        in_order = self._in_row_order(r, python, names, positions) if self.sorts_rows else None
        r_items, python_items = map(_items, in_order or (r, python))
        used_errors: tuple[set[int], set[int]] = (set(), set())
        inner_errors: dict[int, _Errors] = {}
        for at, position in enumerate(positions if self._has_monte_carlo else ()):
            if position is not None and takes_standard_error(self._pair, names[at]):
                inner_errors[at] = (
                    _error_of(r, at, errors[0], used_errors[0]),
                    _error_of(python, position, errors[1], used_errors[1]),
                )
        first = len(matches)
        for at, position in enumerate(positions):
            if at in used_errors[0]:
                matches.append(Match(f"{names[at]} (used as Monte Carlo error)", None, None, "left_out"))
            elif position is None:
                matches.append(self._one_sided(names[at], keys[at], r, at, "R"))
            else:
                self._walk(names[at], r_items[at], python_items[position], inner_errors.get(at, (None, None)), matches)
        if in_order:
            matches[first:] = [match._replace(is_ordered=True) for match in matches[first:]]
        if not isinstance(positions, range):
            python_keys = _keys(python)
            for position in sorted(set(range(len(python.data))).difference(positions, used_errors[1])):
                key = python_keys[position]
                inner = prefix + key if key else f"{name or 'value'}[{position + 1}]"
                matches.append(self._one_sided(inner, key, python, position, "Python"))

    def _in_row_order(
        self, r: Value, python: Value, names: list[str], positions: Sequence[int | None]
    ) -> tuple[Value, Value] | None:
        """Two tables with whole rows sorted, since sorting each column alone would tear the rows apart."""
        settings = [self._pair.quantities.get(self._pair.setting_for(name) or "") for name in names]
        free = [
            (at, to)
            for at, to in enumerate(positions)
            if to is not None and getattr(settings[at], "invariance", "") == "order"
        ]
        if len(free) < 2:
            return None
        tables = []
        for side, value in enumerate((r, python)):
            columns = [cells_of(value.data[both[side]]) for both in free]
            sizes = {len(item.data) for item in value.data} | {
                column.values.size if column else -1 for column in columns
            }
            # A dict of columns may stand for a data frame, but two lists of vectors make no rows.
            if len(sizes) > 1 or "data.frame" not in (*r.classes, *python.classes):
                return None
            table = data_frame(value.names or [], value.data, sizes.pop())
            tables.append(take_rows(table, row_order([column.values for column in columns if column])))
        return tables[0], tables[1]

    def _one_sided(self, name: str, key: str, parent: Value, at: int, side: str) -> Match:
        item = parent.data[at]
        describes = OPAQUE in item.classes or any(key in _DESCRIPTIONS.get(kind, ()) for kind in parent.classes)
        if (self._filters and self._is_left_out(name)) or (parent.classes and describes):
            return Match(name, None, None, "left_out")
        cells = cells_of(item)
        r, python = (cells, None) if side == "R" else (None, cells)
        return Match(name, r, python, "absent", f"only {side} returns it")

    def _leaf(self, name: str, r_value: Value, python_value: Value, errors: _Errors) -> Match:
        if "difftime" in r_value.classes and python_value.kind in ("double", "integer") and not python_value.classes:
            # Against plain numbers, a duration counts in its own units, as R prints it.
            r_value = r_value._replace(
                attributes={key: item for key, item in r_value.attributes.items() if key != "class"}
            )
        r, python = cells_of(r_value), cells_of(python_value)
        if r is None or python is None:
            for side, value in (("R", r_value), ("The port", python_value)):
                if OPAQUE in value.classes:
                    detail = f"{side} returns {value.data[0]}, which cannot be compared; return numbers, text or arrays"
                    return Match(name, r, python, "incomparable", detail)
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
        is_permuted = False
        if (
            r.labels
            and python.labels
            and len(r.shape) == len(python.shape)
            and (r.labels != python.labels or self._pair.names)
        ):
            array = python.array
            for axis, (r_labels, python_labels) in enumerate(zip(r.labels, python.labels, strict=True)):
                if r_labels and python_labels:
                    positions = self._positions(
                        "", tuple(r_labels), tuple(python_labels), axis == 0 and not (r.is_keyed or python.is_keyed)
                    )
                    if None in positions or len(r_labels) != len(python_labels):
                        return Match(name, r, python, "labels", self._unlike_labels(r_labels, python_labels, positions))
                    is_permuted |= positions != list(range(len(positions)))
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
            r if r.labels or not python.labels else r._replace(labels=python.labels),
            python,
            is_ordered=is_ordered,
            is_permuted=is_permuted,
        )

    def _with_errors(self, match: Match, python: Cells, errors: _Errors) -> Match:
        assert match.r
        arranged: list[Cells | None] = []
        for error, own in zip(errors, (match.r, python), strict=True):
            cells = None if error is None else cells_of(error)
            lined_up = cells and self._arranged(
                match.name,
                match.r,
                cells if cells.labels or cells.shape != own.shape else cells._replace(labels=own.labels),
            )
            if error is not None and (not lined_up or lined_up.problem):
                return match._replace(
                    problem="incomparable", detail=f"{match.name}{SUFFIX} must be numbers in the shape of {match.name}"
                )
            arranged.append(lined_up.python if lined_up else None)
        return match._replace(r_error=arranged[0], python_error=arranged[1])

    def _match_names(
        self, prefix: str, r_names: tuple[str, ...], python_names: tuple[str, ...], rows: bool = False
    ) -> list[int | None]:
        names = self._pair.names
        renamed = names | {
            r.removeprefix(prefix): p.rpartition(".")[2] for r, p in names.items() if prefix and r.startswith(prefix)
        }
        return match_names(r_names, python_names, renamed, self._pair.coefficient_names, rows)

    def _unlike_labels(self, r_labels: list[str], python_labels: list[str], positions: list[int | None]) -> str:
        only_r = [repr(label) for label, position in zip(r_labels, positions, strict=True) if position is None]
        taken = set(positions)
        only_python = [repr(label) for position, label in enumerate(python_labels) if position not in taken]
        parts = [
            f"only {side} has {listed(labels, 5)}"
            for side, labels in (("R", only_r), ("Python", only_python))
            if labels
        ]
        if not only_r or not only_python:
            return f"the labels differ: {parts[0]}"
        is_model = None not in match_names(r_labels, python_labels, self._pair.names, coefficients=True)
        advice = (
            "These are the same model terms: use --coefficient-names" if is_model else "Map them with --name R=PYTHON"
        )
        return f"the labels differ: {'; '.join(parts)}. {advice}"

    def _leaves_out(self, name: str) -> bool:
        only = self._pair.only
        if any(covers(pattern, name) for pattern in self._pair.ignore):
            return True
        return bool(only) and not any(covers(pattern, name) or covers(name, pattern) for pattern in only)


def _is_array_of_values(value: Value) -> bool:
    """As sapply() makes of lists."""
    return len(value.attributes.get("dim", NULL).data) > 1 and as_vector(value.data) is not None


def _keys(value: Value) -> tuple[str, ...]:
    return tuple(value.names or [""] * len(value.data))


def _items(value: Value) -> list[Value]:
    """A data frame's columns take its row names, so that rows align by name."""
    if "row.names" not in value.attributes or not (rows := value.row_names):
        return value.data
    names = {"names": text(rows)} | {key: flag for key, flag in value.attributes.items() if key == KEYED}
    return [
        item if "dim" in item.attributes else item._replace(attributes={**item.attributes, **names})
        for item in value.data
    ]


def _as_list(value: Value) -> Value:
    """At the top, c(mean = 1, sd = 2) is two quantities, as list(mean = 1, sd = 2) is."""
    if value.kind == "list" or not value.names or "dim" in value.attributes:
        return Value("list", []) if value.kind == "null" else value
    shared = {key: attribute for key, attribute in value.attributes.items() if key != "names"}
    items = [Value(value.kind, value.data[at : at + 1], shared) for at in range(len(value.data))]
    return Value("list", items, {"names": value.attributes["names"]})


def _error_of(parent: Value, at: int, parents_error: Value | None, used: set[int]) -> Value | None:
    """The item's standard error: its sibling `<name>_se`, or else its own part of the parent's."""
    keys = _keys(parent)
    if keys[at] + SUFFIX in keys:
        used.add(position := keys.index(keys[at] + SUFFIX))
        return _items(parent)[position]
    if parents_error is not None and parents_error.kind == "list" and _keys(parents_error) == keys:
        return _items(parents_error)[at]
    return None


def _shape(cells: Cells) -> str:
    if len(cells.shape) > 1:
        return f"a {' × '.join(map(str, cells.shape))} {'matrix' if len(cells.shape) == 2 else 'array'}"
    return "a single value" if cells.shape == (1,) else f"a vector of {cells.shape[0]:,}"
