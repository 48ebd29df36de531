"""Writing an argument so that reading it back gives the same bits."""

import csv
import io
import tempfile
from pathlib import Path

from rparity.errors import RparityError
from rparity.inputs.tables.reading import read_table
from rparity.pair.sources import ReadOptions
from rparity.values.cells import cells_of
from rparity.values.layout import Layout
from rparity.values.tree import Value, data_frame
from rparity.values.wire import encode

# A spreadsheet would run a cell that starts like this.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def saved_form(table: Value) -> tuple[str, bytes]:
    """A suffix and the file's content: readable CSV if that is exact and safe, or else R's own format."""
    if not table.is_table:
        return ".rds", encode(table)
    rows = _table_rows(table, table.row_count)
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


def spelled_rows(layout: Layout, most: int) -> list[list[str]]:
    """A header and the first rows, with every digit, of the arguments that have the call's rows."""
    names, columns, count = [], [], layout.row_count
    for part in layout.parts:
        value = part.value
        if value.is_table and layout.is_one_table:
            return _table_rows(value, most)
        if value.is_table and part.shape[0] == count:
            names += [f"{part.name}${name}" for name in value.names or ()]
            columns += value.data
        elif part.shape[0] == count and value.kind != "list":
            width = min(len(value.data) // count, most)
            shared = {key: item for key, item in value.attributes.items() if key not in ("dim", "dimnames")}
            names += [f"{part.name}[, {at + 1}]" if part.shape[1:] else part.name for at in range(width)]
            columns += [Value(value.kind, value.data[at * count : (at + 1) * count], shared) for at in range(width)]
    return _table_rows(data_frame(names, columns, count), most)


def _table_rows(table: Value, most: int) -> list[list[str]]:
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
