"""Excel and OpenDocument sheets, spelled out so that their cells get types by the same rules as a text file's."""

import datetime
import re
import warnings
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from rparity.errors import RparityError, choices, listed
from rparity.inputs.tables.cell_types import MISSING_AMONG_NUMBERS, number_pattern
from rparity.inputs.tables.grid import table_of_rows
from rparity.inputs.tables.header import Row
from rparity.pair.sources import ReadOptions
from rparity.values.tree import Value

_NOTES = re.compile(r"read[ _-]?me|notes?|info(rmation)?|about|legend|codebook|metadata|contents", re.IGNORECASE)


def read_spreadsheet(path: Path, options: ReadOptions) -> Value:
    try:
        with CalamineWorkbook.from_path(path) as book:
            if options.table and options.table not in book.sheet_names:
                raise RparityError(f"it has no sheet '{options.table}'. {choices(options.table, book.sheet_names)}")
            names = [options.table] if options.table else book.sheet_names
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
            filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
            filled = [sheet for sheet in filled if not _NOTES.fullmatch(sheet.name.strip())] or filled
            if len(filled) > 1:
                raise RparityError(
                    f"it has several sheets ({listed(sheet.name for sheet in filled)}). Choose one with --table"
                )
            cells = filled[0].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise RparityError(f"it is not a readable spreadsheet ({error}). Save it again, without a password") from error
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        _refuse_lost_cells(path, filled[0].name)
    decimal = options.decimal or _decimal_of_text(cells)
    rows = [Row(line, [_spelled(cell, decimal) for cell in row]) for line, row in enumerate(cells, 1)]
    return table_of_rows(rows, options.model_copy(update={"decimal": decimal}), separator="")


def _refuse_lost_cells(path: Path, sheet: str) -> None:
    """calamine gives an error, and a formula that was never computed, as an empty cell. They are no missing values."""
    with zipfile.ZipFile(path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
        if not any(re.search(rb'<(\w+:)?f[ >]|t="e"', part) for part in parts):
            return
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        written, stored = (
            openpyxl.load_workbook(file, read_only=True, data_only=flag)[sheet] for flag in (False, True)
        )
        for cell, value in zip(chain.from_iterable(written.rows), chain.from_iterable(stored.rows), strict=True):
            if value.data_type == "e" and value.value.lower() not in MISSING_AMONG_NUMBERS:
                raise RparityError(f"cell {cell.coordinate} holds the error {value.value}. Correct it, or clear it")
            # A formula whose result is empty text is stored as such.
            if cell.data_type == "f" and value.value is None and value.data_type != "str":
                raise RparityError(
                    f"cell {cell.coordinate} holds a formula with no stored value. "
                    "Open the file in a spreadsheet program and save it, which computes them"
                )


def _decimal_of_text(cells: list[list[Any]]) -> str:
    """A number that is stored as text has the marks of whoever typed it, which the other such cells may show."""
    marked = {
        cell: {mark for mark in ".," if re.fullmatch(number_pattern(mark), cell.strip().replace("−", "-"))}
        for cell in dict.fromkeys(cell for row in cells for cell in row if isinstance(cell, str))
        if re.fullmatch(r"\s*[-+−]?\d+([.,]\d+)+\s*", cell)
    }
    evident = {mark for marks in marked.values() if len(marks) == 1 for mark in marks}
    doubtful = next((cell for cell, marks in marked.items() if len(marks) == 2), None)
    if doubtful and len(evident) != 1:
        line = next(line for line, row in enumerate(cells, 1) if doubtful in row)
        raise RparityError(
            f"line {line} has the text '{doubtful}', which could have a decimal mark or a thousands separator. "
            "Say which with --decimal . or --decimal ,"
        )
    return evident.pop() if len(evident) == 1 else "."


def _spelled(cell: Any, decimal: str) -> str:
    """Exactly."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)
