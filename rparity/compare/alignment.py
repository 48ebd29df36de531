"""Walks both results together, and pairs each of R's quantities with the port's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from rparity.compare.invariances import row_order
from rparity.compare.matching import Errors, Match, Matcher
from rparity.compare.monte_carlo.standard_errors import SUFFIX, takes_standard_error
from rparity.pair.model import Pair, covers
from rparity.values.cells import cells_of
from rparity.values.from_python import as_vector
from rparity.values.rows import take_rows
from rparity.values.tree import KEYED, NULL, OPAQUE, Value, data_frame, text

# What describes a test rather than results from it. These are compared only if the port returns them.
_DESCRIPTIONS = {"htest": ("method", "data.name", "alternative")}


class Aligner:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._has_monte_carlo = bool(pair.monte_carlo)
        self.sorts_rows = any(quantity.invariance == "order" for quantity in pair.quantities.values())
        self._filters = bool(pair.only or pair.ignore)
        self._matcher = Matcher(pair)
        self._is_left_out = lru_cache(maxsize=None)(self._leaves_out)

    def align(self, r: Value, python: Value) -> list[Match]:
        matches: list[Match] = []
        if r.kind == "list" or python.kind == "list":
            r, python = _as_list(r), _as_list(python)
        self._walk("", r, python, (None, None), matches)
        return matches

    def _walk(self, name: str, r: Value, python: Value, errors: Errors, matches: list[Match]) -> None:
        if self._filters and name and self._is_left_out(name):
            matches.append(Match(name, None, None, "left_out"))
        elif r.kind == "list" == python.kind and (r.data or python.data) and not _is_array_of_values(r):
            self._walk_lists(name, r, python, errors, matches)
        else:
            matches.append(self._matcher.match(name or "value", r, python, errors))

    def _walk_lists(self, name: str, r: Value, python: Value, errors: Errors, matches: list[Match]) -> None:
        r_names, python_names = r.names, python.names
        prefix = f"{name}." if name else ""
        positions: Sequence[int | None] = range(len(r.data))
        if (r_names and python_names) or not r.data or not python.data:
            if r_names != python_names or self._pair.names:
                positions = self._matcher.positions(prefix, _keys(r), _keys(python))
        elif len(r.data) != len(python.data):
            detail = f"R has a list of {len(r.data)} items, and Python one of {len(python.data)}"
            matches.append(Match(name or "value", None, None, "shape", detail))
            return
        keys = r_names or (python_names if len(r.data) == len(python.data) else None) or [""] * len(r.data)
        names = [prefix + key if key else f"{name or 'value'}[{at + 1}]" for at, key in enumerate(keys)]
        in_order = self._in_row_order(r, python, names, positions) if self.sorts_rows else None
        r_items, python_items = map(_items, in_order or (r, python))
        used_errors: tuple[set[int], set[int]] = (set(), set())
        inner_errors: dict[int, Errors] = {}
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
        return Match(name, r, python, "absent", f"only {side} returns it", side=side)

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
