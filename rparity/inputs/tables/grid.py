"""From rows of cells, as people lay them out, to a table."""

import re
from collections import Counter
from itertools import takewhile

import numpy as np

from rparity.errors import RparityError, choices
from rparity.inputs.tables.cell_types import Column, typed_columns
from rparity.inputs.tables.header import Row, could_be_number, find_header, refuse_doubtful_header
from rparity.pair.sources import ReadOptions
from rparity.values.tree import Value, data_frame

MAX_COLUMNS = 100_000
_NOTE = re.compile(r"\s*([*†©#]|(sources?|notes?|data|quelle)\b.*:|n ?= ?\d)", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average)\W*", re.IGNORECASE)


def table_of_rows(all_rows: list[Row], options: ReadOptions, separator: str) -> Value:
    all_rows = [row for row in all_rows if row.line <= options.last_line] if options.last_line else all_rows
    rows = [row for row in all_rows if not row.is_empty]
    if not rows:
        raise RparityError("it is empty. A table needs a header and at least one row")
    at = find_header(rows, options)
    header, body = rows[at], rows[at + 1 :]
    if not options.header_line:
        refuse_doubtful_header(rows, at)
    if options.empty_rows != "skip":
        body = _with_missing_rows(all_rows, header, body, options, separator)
    if repeated := next((row for row in body if row.cells == header.cells and len(row.cells) > 1), None):
        raise RparityError(f"line {repeated.line} repeats the header. Remove it, or end the table with --last-line")
    if not options.last_line:
        _refuse_note(body)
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


def _with_missing_rows(
    rows: list[Row], header: Row, body: list[Row], options: ReadOptions, separator: str
) -> list[Row]:
    """pandas writes a row of missing values as nothing but separators, and a spreadsheet an empty row likewise."""
    blank = [row for row in rows if row.line > header.line and row.is_empty and len(row.cells) == len(header.cells) > 1]
    if options.empty_rows:
        return sorted([*body, *blank])
    # No program leaves a line above its header, an unnamed last column, or a line without separators.
    is_laid_out = header.line > 1 or not header.cells[-1].strip() or any(not row.cells for row in rows[:-1])
    # Several at the end, and none between, are the unused rows that a spreadsheet saves.
    is_laid_out |= len(blank) > 1 and bool(body) and blank[0].line > body[-1].line
    if blank and separator and not is_laid_out:
        raise RparityError(
            f"line {blank[0].line} has nothing but separators. It may be an empty row, or one of missing values. "
            "Say which with --empty-rows skip or --empty-rows missing"
        )
    return body


def _refuse_note(body: list[Row]) -> None:
    """Words under the table would pass for an observation, and turn a column of numbers into text."""
    count = len(list(takewhile(_could_be_note, reversed(body))))
    if not 0 < count < len(body):
        return
    table, first = body[:-count], body[-count]
    is_apart = first.line > table[-1].line + 1
    follows_numbers = all(could_be_number(row.cells[0]) for row in table) and any(row.cells[0].strip() for row in table)
    if (
        follows_numbers
        or (len(first.cells[0].split()) > 3 and all(row.filled > 1 for row in table))
        or _NOTE.match(first.cells[0])
        or (is_apart and len(table[-1].cells) > 1 and " " in first.cells[0])
    ):
        raise RparityError(
            f"line {first.line} looks like a note under the table ('{first.cells[0]:.40}'). Leave it out with "
            f"--last-line {table[-1].line}, or keep it with --last-line {body[-1].line}"
        )


def _could_be_note(row: Row) -> bool:
    return (
        (row.filled == 1 or bool(_NOTE.match(row.cells[0])))
        and bool(re.search(r"[^\W\d_]{2}", row.cells[0]))
        and not could_be_number(row.cells[0])
    )


def _refuse_total(last: Row, columns: list[Value]) -> None:
    """A spreadsheet's row of sums would pass for an observation."""
    numeric = (column.as_doubles() for column in columns if column.kind in ("double", "integer") and not column.classes)
    if any(map(_TOTAL.fullmatch, last.cells)) and any(
        len(x) > 2 and np.isclose([np.nansum(x[:-1]), x[:-1].mean()], x[-1], rtol=1e-3).any() for x in numeric
    ):
        raise RparityError(
            f"line {last.line} holds the totals or means of the lines above. Remove it, or relabel it if it is data"
        )


def _take_row_names(columns: list[Column]) -> list[str] | None:
    """Removes the first column if write.csv or to_csv added it. Row numbers are no names, but years are."""
    if (
        len(columns) < 2
        or columns[0].name not in ("", "Unnamed: 0")
        or len(set(columns[0].cells)) < len(columns[0].cells)
    ):
        return None
    cells = list(columns.pop(0).cells)
    are_years = all(re.fullmatch(r"[12]\d{3}", cell) for cell in cells)
    return None if all(cell.isdigit() for cell in cells) and not are_years else cells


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
