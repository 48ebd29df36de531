"""Writing a table so that reading it back gives the same bits."""

import csv
import io
import tempfile
from pathlib import Path

from rparity.data.tables import read_table
from rparity.errors import RparityError
from rparity.pairs.model import ReadOptions
from rparity.values.cells import cells_of
from rparity.values.tree import Value
from rparity.values.wire import encode

# A spreadsheet would run a cell that starts like this.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def saved_form(table: Value) -> tuple[str, bytes]:
    """A suffix and the file's content: readable CSV if that is exact and safe, or else R's own format."""
    rows = spelled_rows(table, table.row_count)
    texts = [
        *rows[0],
        *(table.row_names or ()),
        *(cell for column in table.data if column.kind == "text" for cell in column.data),
    ]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    content, exact = buffer.getvalue().encode(), encode(table)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(content)
        try:
            survives = encode(read_table(path, ReadOptions())) == exact
        except RparityError:
            survives = False
    is_safe = not any(cell and cell.startswith(_FORMULA) for cell in texts)
    return (".csv", content) if survives and is_safe else (".rds", exact)


def spelled_rows(table: Value, most: int) -> list[list[str]]:
    """The header and the first rows, with every digit."""
    count = min(most, table.row_count)
    columns = [[name, *_spelled(column, count)] for name, column in zip(table.names or (), table.data, strict=True)]
    if table.row_names:
        columns.insert(0, ["", *table.row_names[:count]])
    return [list(row) for row in zip(*columns, strict=True)] or [[]]


def _spelled(column: Value, count: int) -> list[str]:
    cells = cells_of(column)
    if cells is None:
        return ["?"] * count
    values, missing = cells.values[:count].tolist(), cells.missing
    if cells.kind == "text":
        return ["NA" if value is None else value for value in values]
    if column.kind == "logical":
        return ["NA" if missing[at] else "TRUE" if value else "FALSE" for at, value in enumerate(values)]
    return [
        repr(value) if cells.kind == "number" and not missing[at] else cells.spelled(at)
        for at, value in enumerate(values)
    ]
