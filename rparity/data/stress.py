"""Hard cases derived from a user's own table."""

import numpy as np

from rparity.values.rows import take_rows
from rparity.values.tree import NA_DOUBLE, Value


def stressed(table: Value, stress: str, seed: int) -> Value:
    """`stress` is one of `dataset.STRESSES`."""
    rng = np.random.default_rng(seed)
    rows = table.row_count
    if not rows or stress == "one-row":
        return take_rows(table, np.arange(min(rows, 1)))
    if stress == "shuffled":
        return take_rows(table, rng.permutation(rows))
    numeric = [
        at for at, column in enumerate(table.data) if column.kind in ("double", "integer") and not column.classes
    ]
    # Whole numbers are often counts or codes, which scaling would turn into something else.
    measured = [at for at in numeric if table.data[at].kind == "double"] or numeric
    columns = list(table.data)
    for at in {"missing": numeric, "ties": numeric, "constant": measured[-1:]}.get(stress, measured):
        columns[at] = _stressed_column(columns[at], stress, rng)
    return table._replace(data=columns)


def _stressed_column(column: Value, stress: str, rng: np.random.Generator) -> Value:
    values = column.data
    if stress == "ties":
        return column._replace(data=rng.choice(values[: max(2, len(values) // 3)], len(values)))
    if stress == "constant":
        return column._replace(data=np.full_like(values, values[0]))
    numbers = column.as_doubles().copy()
    if stress == "missing":
        numbers[rng.choice(len(numbers), max(1, len(numbers) // 10), replace=False)] = NA_DOUBLE
        return Value("double", numbers)
    with np.errstate(all="ignore"):
        return Value(
            "double", numbers + 1e8 if stress == "offset" else numbers * {"huge": 1e100, "tiny": 1e-100}[stress]
        )
