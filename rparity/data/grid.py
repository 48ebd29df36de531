"""From rows of cells, as people lay them out, to a table."""

import re
from collections import Counter
from typing import NamedTuple

from rparity.data.cell_types import MISSING, Column, typed_columns
from rparity.errors import RparityError, choices
from rparity.pairs.model import ReadOptions
from rparity.values.tree import Value, data_frame

MAX_COLUMNS = 100_000
_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"\s*[-+−]?([\d.,]*\d[\d.,]*([eE][-+]?\d+)?|Inf|inf|NaN|nan)\s*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()

    @property
    def is_numeric(self) -> bool:
        return all(_NUMBER.fullmatch(cell) for cell in self.cells if cell.strip())

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(rows: list[Row], options: ReadOptions) -> int:
    """The position, among rows that are not empty, of the first that is as wide as the table. Titles are narrower."""
    if options.header_line:
        return next((at for at, row in enumerate(rows) if row.line >= options.header_line), len(rows) - 1)
    sample = rows[:200]
    widths = Counter(len(row.cells) for row in sample[len(sample) // 2 :])
    width = widths.most_common(1)[0][0]
    needed = max(row.filled for row in sample if len(row.cells) == width)
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        # The column of row names has no name, or not even a cell.
        is_short = (
            len(row.cells) == width - 1 and at + 1 < len(rows) and any(map(_NUMBER.fullmatch, rows[at + 1].cells))
        )
        unnamed_first = not row.cells[0].strip() or is_short
        is_wide = len(row.cells) > width or row.filled + unnamed_first >= needed or row.filled > max(needed / 2, 1)
        stands_apart = at + 1 < len(rows) and (rows[at + 1].line > row.line + 1 or row.filled < rows[at + 1].filled)
        if is_wide and not (stands_apart and _next_is_header(rows, at)):
            return at
    return 0


def table_of_rows(all_rows: list[Row], options: ReadOptions, separator: str) -> Value:
    rows = [row for row in all_rows if not row.is_empty]
    if not rows:
        raise RparityError("it is empty. A table needs a header and at least one row")
    at = find_header(rows, options)
    header, body = rows[at], rows[at + 1 :]
    if not options.header_line:
        _refuse_doubtful_header(rows, at)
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
    padded = header.cells != [cell.strip() for cell in header.cells]
    cells = zip(*(row.cells for row in body), strict=False)
    columns = [
        Column(name, [c.strip() for c in column] if padded else column)
        for name, column in zip(names, cells, strict=False)
    ]
    columns = [column for column in columns if column.name or "".join(column.cells).strip()]
    row_names = _take_row_names(columns)
    _check_names([column.name for column in columns], header, options)
    values = typed_columns(columns, [row.line for row in body], options, separator)
    return data_frame([column.name for column in columns], values, row_names or len(body))


def _next_is_header(rows: list[Row], at: int) -> bool:
    """Whether the row after `at` is all words, above a column of numbers."""
    if at + 2 >= len(rows) or any(
        _NUMBER.fullmatch(cell) or cell.strip() in MISSING - {""} for cell in rows[at + 1].cells
    ):
        return False
    below = zip(*(row.cells for row in rows[at + 2 : at + 200]), strict=False)
    numeric = (
        any(map(_NUMBER.fullmatch, cells)) and all(_NUMBER.fullmatch(c) or c.strip() in MISSING for c in cells)
        for cells in below
    )
    return any(is_numeric and word.strip() for is_numeric, word in zip(numeric, rows[at + 1].cells, strict=False))


def _refuse_doubtful_header(rows: list[Row], at: int) -> None:
    line = rows[at].line
    if rows[at].is_numeric:
        raise RparityError(
            f"line {line} holds numbers, not column names. Add a header, or accept these with --header-line {line}"
        )
    if _next_is_header(rows, at):
        raise RparityError(
            f"line {rows[at + 1].line} has only words, above numbers, "
            f"so line {line} may be a title or that line may hold units. "
            f"Remove the extra line, or name the header with --header-line {rows[at + 1].line} or --header-line {line}"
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
    return None if all(cell.strip().isdigit() for cell in cells) else cells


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
