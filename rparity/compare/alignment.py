"""Walks both results together, and pairs each of R's quantities with the port's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

from rparity.compare.attributes import OF_A_SEARCH, carried, carries_any, is_bookkeeping, unwrapped
from rparity.compare.invariances import row_order
from rparity.compare.matching import Errors, Match, Matcher
from rparity.compare.monte_carlo.standard_errors import SUFFIX, takes_standard_error
from rparity.pair.model import Pair, covers
from rparity.values.cells import cells_of, row_labels
from rparity.values.from_python import as_vector
from rparity.values.rows import take_rows
from rparity.values.tree import KEYED, NULL, OFFERED, ROWS, Value, data_frame, named_list, text

_CARRIED = {
    "": "only R returns it, as an attribute or a slot. The port can return a dict of it and 'value'",
    "time": "only R returns the series' dates. The port can return a Series with them as its index",
}


class Aligner:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._has_monte_carlo = bool(pair.monte_carlo)
        self.sorts_rows = any(quantity.invariance == "order" for quantity in pair.quantities.values())
        self._filters = bool(pair.only or pair.ignore)
        self._matcher = Matcher(pair)
        self._is_ignored = lru_cache(maxsize=None)(partial(_is_covered, pair.ignore))
        self._is_named = lru_cache(maxsize=None)(partial(_is_covered, pair.only))

    def align(self, r: Value, python: Value) -> list[Match]:
        matches: list[Match] = []
        if carries_any(r):
            r, python = unwrapped(r, python)
        if (r.kind == "list" or python.kind == "list") and not (r.kind != "list" and carries_any(r)):
            r, python = _as_list(r), _as_list(python)
        self._walk("", r, python, (None, None), matches)
        return matches

    def _walk(self, name: str, r: Value, python: Value, errors: Errors, matches: list[Match]) -> None:
        if self._filters and name and self._is_left_out(name, r):
            matches.append(Match(name, None, None, "left_out"))
            return
        if has_more := r.attributes and carries_any(r):
            r, python = unwrapped(r, python)
        if r.kind == "list" == python.kind and (r.data or python.data) and not _is_array_of_values(r):
            self._walk_lists(name, r, python, errors, matches)
        elif self._pair.only and name and r.kind != "list" and not self._is_named(name):
            matches.append(Match(name, None, None, "left_out"))
        else:
            matches.append(self._matcher.match(name or "value", r, python, errors))
        for key, own, theirs, is_needed in carried(r, python) if has_more else ():
            inner = f"{name or 'value'}.{key}"
            if theirs is not None:
                self._walk(inner, own, theirs, (None, None), matches)
            elif is_needed and not (self._filters and self._is_left_out(inner, own)):
                matches.append(Match(inner, cells_of(own), None, "absent", _CARRIED.get(key, _CARRIED[""]), side="R"))
            else:
                matches.append(Match(inner, None, None, "left_out"))

    def _walk_lists(self, name: str, r: Value, python: Value, errors: Errors, matches: list[Match]) -> None:
        if is_offered := OFFERED in python.attributes:
            python = _offered_for(r, python)
        r_names, python_names = r.names, python.names
        prefix = f"{name}." if name else ""
        positions: Sequence[int | None] = range(len(r.data))
        if (r_names and python_names) or not r.data or not python.data:
            if r_names != python_names or self._matcher.renames:
                positions = self._matcher.positions(prefix, _keys(r), _keys(python))
        elif len(r.data) != len(python.data):
            detail = f"R has a list of {len(r.data)} items, and Python one of {len(python.data)}"
            matches.append(Match(name or "value", None, None, "shape", detail))
            return
        keys = r_names or (python_names if len(r.data) == len(python.data) else None) or [""] * len(r.data)
        names = [prefix + key if key else f"{name or 'value'}[{at + 1}]" for at, key in enumerate(keys)]
        in_order = self._in_row_order(r, python, names, positions) if self.sorts_rows else None
        r_table, python_table = in_order or (r, python)
        r_items, python_items = _items(r_table, KEYED in python.attributes and not in_order), _items(python_table)
        if r.is_table and not (row_labels(r) or KEYED in python.attributes):
            python_items = python_table.data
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
            elif is_offered and keys[at] in OF_A_SEARCH:
                matches.append(Match(names[at], None, None, "left_out"))
            elif position is None:
                matches.append(self._one_sided(name, names[at], keys[at], r, at, "R"))
            else:
                self._walk(names[at], r_items[at], python_items[position], inner_errors.get(at, (None, None)), matches)
        if r.is_table:
            matches[first:] = [match._replace(table=name or "*") for match in matches[first:]]
        if in_order:
            matches[first:] = [match._replace(is_ordered=True) for match in matches[first:]]
        if not (isinstance(positions, range) or is_offered):
            python_keys = _keys(python)
            for position in sorted(set(range(len(python.data))).difference(positions, used_errors[1])):
                key = python_keys[position]
                inner = prefix + key if key else f"{name or 'value'}[{position + 1}]"
                matches.append(self._one_sided(name, inner, key, python, position, "Python"))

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

    def _one_sided(self, holder: str, name: str, key: str, parent: Value, at: int, side: str) -> Match:
        item = parent.data[at]
        if (self._filters and self._is_left_out(name, item)) or (parent.classes and is_bookkeeping(key, parent, item)):
            return Match(name, None, None, "left_out")
        cells = cells_of(item)
        r, python = (cells, None) if side == "R" else (None, cells)
        return Match(name, r, python, "absent", f"only {side} returns it", side=side, parent=holder)

    def _is_left_out(self, name: str, value: Value) -> bool:
        return self._is_ignored(name) or (bool(self._pair.only) and not self._holds_named(name, value))

    def _holds_named(self, name: str, value: Value) -> bool:
        if self._is_named(name) or any(covers(name, pattern) for pattern in self._pair.only):
            return True
        items = enumerate(zip(_keys(value), value.data, strict=True)) if value.kind == "list" else ()
        inner = [(f"{name}.{key}" if key else f"{name}[{at + 1}]", item) for at, (key, item) in items]
        inner += [(f"{name}.{key}", own) for key, own, _, _ in carried(value, NULL)]
        return any(self._holds_named(*named) for named in inner)


def _is_covered(patterns: list[str], name: str) -> bool:
    return any(covers(pattern, name) for pattern in patterns)


def _offered_for(r: Value, python: Value) -> Value:
    """A library's result object, with the parts that are meant for an R result of this class."""
    parts = dict(zip(_keys(python), python.data, strict=True))
    for kind in reversed(r.classes):
        parts |= {key.removeprefix(f"{kind}:"): item for key, item in parts.items() if key.startswith(f"{kind}:")}
    return named_list(list(parts), list(parts.values()))


def _is_array_of_values(value: Value) -> bool:
    """As sapply() makes of lists."""
    return len(value.attributes.get("dim", NULL).data) > 1 and as_vector(value.data) is not None


def _keys(value: Value) -> tuple[str, ...]:
    return tuple(value.names or [""] * len(value.data))


def _items(value: Value, has_keys: bool = False) -> list[Value]:
    """A data frame's columns take its row names. Its row numbers count as those only if the other side `has_keys`."""
    if "row.names" not in value.attributes or not (rows := value.row_names if has_keys else row_labels(value)):
        return value.data
    names = {"names": text(rows), ROWS: NULL} | {key: flag for key, flag in value.attributes.items() if key == KEYED}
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
