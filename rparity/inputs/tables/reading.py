"""Reading a user's table, once, for both sides."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np

from rparity.errors import RparityError, choices, listed
from rparity.inputs.tables.delimited import read_delimited
from rparity.inputs.tables.grid import table_of_rows
from rparity.inputs.tables.header import Row
from rparity.pair.sources import ReadOptions
from rparity.values.from_python import table_from_python
from rparity.values.tree import NA_DOUBLE, Value

MAX_FILE_BYTES = 500_000_000
MAX_CELLS = 200_000_000
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat", "")


def read_table(path: Path, options: ReadOptions) -> Value:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise RparityError("it is not a file. Give each table with a --data of its own")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise RparityError(f"it is over {MAX_FILE_BYTES // 10**6} MB, the limit for a table. Compare on a part of it")
    try:
        if suffix in _SPREADSHEETS:
            return _read_spreadsheet(path, options)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix in _DELIMITED:
            return read_delimited(path, options)
    except OSError as error:
        raise RparityError(f"it cannot be read: {error}") from error
    raise RparityError(
        f"'{suffix}' is no table format that rparity reads. Save it as .csv, .tsv, .xlsx, .parquet, .rds or .RData"
    )


def _read_spreadsheet(path: Path, options: ReadOptions) -> Value:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if options.table and options.table not in book.sheet_names:
                raise RparityError(f"it has no sheet '{options.table}'. {choices(options.table, book.sheet_names)}")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([options.table] if options.table else book.sheet_names)
            ]
            filled = [sheet for sheet in sheets if sheet.height] or sheets
            if len(filled) > 1:
                raise RparityError(
                    f"it has several sheets ({listed(sheet.name for sheet in filled)}). Choose one with --table"
                )
            cells = filled[0].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise RparityError(f"it is not a readable spreadsheet ({error}). Save it again, without a password") from error
    rows = [Row(line, [_spelled(cell) for cell in row]) for line, row in enumerate(cells, 1)]
    return table_of_rows(rows, options.model_copy(update={"decimal": "."}), separator="")


def _spelled(cell: Any) -> str:
    """Exactly, so that a sheet's cells get their types by the same rules as a text file's."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def _read_parquet(path: Path) -> Value:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
                raise RparityError(f"it has over {MAX_CELLS:,} cells, the limit for a table. Compare on a part of it")
            stored = file.read()
        frame = stored.to_pandas(integer_object_nulls=True)
    except pa.ArrowException as error:
        raise RparityError(f"it is not a readable Parquet file ({error}). Write it again") from error
    table = table_from_python(frame.reset_index() if any(frame.index.names) else frame)
    columns = []
    for name, column in zip(table.names or (), table.data, strict=True):
        # Missing numbers are NA doubles, as they are from a text file.
        if (
            column.kind in ("double", "integer")
            and not column.classes
            and name in stored.column_names
            and stored[name].null_count
        ):
            column = Value("double", np.where(stored[name].is_null().to_numpy(), NA_DOUBLE, column.as_doubles()))
        columns.append(column)
    return table._replace(data=columns)
