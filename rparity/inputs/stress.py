"""Hard cases derived from a user's own call."""

import numpy as np

from rparity.values.layout import Layout, entries_of, with_entries
from rparity.values.tree import NA_DOUBLE, Value

_OF_NUMBERS = {"ts", "mts", "matrix", "array"}


def stressed(layout: Layout, stress: str, seed: int) -> Layout:
    """`stress` is one of `call.STRESSES`."""
    rng = np.random.default_rng(seed)
    rows = layout.row_count
    if not rows:
        return layout
    if stress in ("one-row", "shuffled"):
        kept = np.arange(1) if stress == "one-row" else rng.permutation(rows)
        return layout.taken(layout.rows, kept) if layout.rows else layout
    # A table's columns, and each array whole. Beside those, a single number is a setting and no measurement.
    items = {
        (*part.path, *place): item
        for part in layout.parts
        if part.shape != (1,) or rows == 1
        for place, item in _items(part.value)
        if item.kind in ("double", "integer") and _OF_NUMBERS.issuperset(item.classes) and len(item.data)
    }
    numeric = [path for path, item in items.items() if item.stands_for != "int"]
    # Whole numbers are often counts or codes, which scaling would turn into something else.
    measured = [path for path in numeric if items[path].kind == "double"] or numeric
    chosen = {"missing": numeric, "ties": numeric, "constant": measured[-1:]}.get(stress, measured)
    wholes = {part.path: part.value for part in layout.parts}
    changed = {path: _stressed_array(items[path], stress, rng) for path in chosen}
    return layout.replaced({at: with_entries(wholes[at], new) if at in wholes else new for at, new in changed.items()})


def _items(part: Value) -> list[tuple[tuple[int, ...], Value]]:
    return [((at,), column) for at, column in enumerate(part.data)] if part.is_table else [((), entries_of(part))]


def _stressed_array(array: Value, stress: str, rng: np.random.Generator) -> Value:
    rows = int(array.attributes["dim"].data[0]) if "dim" in array.attributes else len(array.data)
    columns = array.data.reshape(rows, -1, order="F")
    kind = array.kind if stress in ("ties", "constant") else "double"
    values = (columns if kind == array.kind else Value(array.kind, columns).as_doubles()).copy()
    if stress == "constant":
        values[:, -1] = values[0, -1]
    elif stress == "ties":
        for column in values.T:
            column[:] = rng.choice(column[: max(2, rows // 3)], rows)
    elif stress == "missing":
        for column in values.T:
            column[rng.choice(rows, max(1, rows // 10), replace=False)] = NA_DOUBLE
    else:
        with np.errstate(all="ignore"):
            values = values + 1e8 if stress == "offset" else values * {"huge": 1e100, "tiny": 1e-100}[stress]
    if np.array_equal(columns, columns.T):
        # Each side may read only one triangle of a symmetric matrix, and not the same one.
        values = np.where(np.tri(rows, dtype=bool), values.T, values)
    return Value(kind, values.ravel(order="F"), array.attributes)
