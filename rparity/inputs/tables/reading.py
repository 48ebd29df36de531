"""Reading a user's table, once, for both sides."""

from pathlib import Path

import numpy as np

from rparity.errors import RparityError
from rparity.inputs.tables.delimited import read_delimited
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
            from rparity.inputs.tables.spreadsheets import read_spreadsheet

            return read_spreadsheet(path, options)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix in _DELIMITED:
            return read_delimited(path, options)
    except OSError as error:
        raise RparityError(f"it cannot be read: {error}") from error
    raise RparityError(
        f"'{suffix}' is no table format that rparity reads. Save it as .csv, .tsv, .xlsx, .parquet, .rds or .RData"
    )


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
