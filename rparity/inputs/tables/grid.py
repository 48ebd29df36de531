"""From rows of cells, as people lay them out, to a table."""

import re
from collections import Counter

import numpy as np

from rparity.errors import RparityError, choices
from rparity.inputs.tables.cell_types import Column, typed_columns
from rparity.inputs.tables.header import Row, find_header, refuse_doubtful_header
from rparity.pair.sources import ReadOptions
from rparity.values.tree import Value, data_frame

MAX_COLUMNS = 100_000
_TOTAL = re.compile(r"(grand )?(totals?|sum)\W*", re.IGNORECASE)


def table_of_rows(all_rows: list[Row], options: ReadOptions, separator: str) -> Value:
    rows = [row for row in all_rows if not row.is_empty]
    if not rows:
        raise RparityError("it is empty. A table needs a header and at least one row")
    at = find_header(rows, options)
    header, body = rows[at], rows[at + 1 :]
    if not options.header_line:
        refuse_doubtful_header(rows, at)
    if not body:
        raise RparityError(f"it has a header (line {header.line}) but no rows")
    names = [cell.strip() for cell in header.cells]
    if len(names) > MAX_COLUMNS:
        raise RparityError(f"it has over {MAX_COLUMNS:,} columns, the limit for a table. Compare on fewer")
    if all(len(row.cells) == len(names) + 1 for row in body) and any(row.cells[-1].strip() for row in body):
        names.insert(0, "")
    while not names[-1] and all(len(row.cells) < len(names) or not row.cells[len(names) - 1].strip() for row in body):
        names.pop()
    for row in body:
        if len(row.cells) != len(names) and (len(row.cells) < len(names) or "".join(row.cells[len(names) :]).strip()):
            raise RparityError(
                f"line {row.line} has {len(row.cells)} cells, but the header (line {header.line}) has {len(names)}. "
                "Correct or remove that line; or see --separator and --header-line"
            )
    cells = zip(*(row.cells for row in body), strict=False)
    columns = [Column(name, list(map(str.strip, column))) for name, column in zip(names, cells, strict=False)]
    columns = [column for column in columns if column.name or any(column.cells)]
    row_names = _take_row_names(columns)
    _check_names([column.name for column in columns], header, options)
    values = typed_columns(columns, [row.line for row in body], options, separator)
    _refuse_total(body[-1], values)
    return data_frame([column.name for column in columns], values, row_names or len(body))


def _refuse_total(last: Row, columns: list[Value]) -> None:
    """A spreadsheet's row of sums would pass for an observation."""
    numeric = (column.as_doubles() for column in columns if column.kind in ("double", "integer") and not column.classes)
    if any(map(_TOTAL.fullmatch, last.cells)) and any(
        len(x) > 2 and np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-3) for x in numeric
    ):
        raise RparityError(
            f"line {last.line} holds the totals of the lines above. Remove it, or relabel it if it is data"
        )


def _take_row_names(columns: list[Column]) -> list[str] | None:
    """Removes the first column if write.csv or to_csv added it. Row numbers are no names."""
    if (
        len(columns) < 2
        or columns[0].name not in ("", "Unnamed: 0")
        or len(set(columns[0].cells)) < len(columns[0].cells)
    ):
        return None
    cells = list(columns.pop(0).cells)
    return None if all(cell.isdigit() for cell in cells) else cells


def _check_names(names: list[str], header: Row, options: ReadOptions) -> None:
    if "" in names:
        raise RparityError(
            f"column {names.index('') + 1} has no name in the header (line {header.line}). Name it, "
            "or see --header-line"
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RparityError(f"two columns are named '{repeated[0]}' (line {header.line}). Rename one")
    for name in options.text_columns:
        if name not in names:
            raise RparityError(f"--text-column names '{name}', which is no column. {choices(name, names)}")
