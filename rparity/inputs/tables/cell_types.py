"""Gives each column of text its type. What could be read in two ways is refused, with the option that settles it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from rparity.errors import RparityError
from rparity.pair.sources import ReadOptions
from rparity.values.from_python import from_python
from rparity.values.tree import NA_DOUBLE, NA_INTEGER, Value, integers, text

_MISSING = {"", "NA"}
# Among numbers or dates these can mean nothing else. Among words they stay words.
MISSING_AMONG_NUMBERS = {"", "na", "n/a", "#n/a", "null", "<na>", "nat", "."}
_SPECIAL = r"[-+]?(?:inf|infinity|nan)"
_GROUPING = {".": "[, '’\u00a0\u202f]", ",": "[. '’\u00a0\u202f]"}
_LIKE_A_NUMBER = r"[-+(<>≤≥~]?\s?[$€£]?\s?[-+]?[0-9.,]*[0-9][0-9.,]*\s?[-%$€£)]?|#[a-z/0]+[!?]|[-–—?]"
_LIKE_A_DATE = r"(?:\d{1,4}[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4}|\d{4}[/.]\d\d?[/.]\d).*"
_DAYS = (
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%d.%m.%y",
)
_DAYS_EITHER_WAY = [f"%{a}{mark}%{b}{mark}%{year}" for mark in "/-" for year in "Yy" for a, b in ("dm", "md")]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


class Column:
    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name, self.cells = name, cells

    @cached_property
    def present(self) -> pd.Series:
        """The cells that are not missing, in lower case, by row."""
        cells = pd.Series(self.cells, dtype="str").str.lower().str.replace("−", "-")
        return cells[~cells.isin(MISSING_AMONG_NUMBERS)]

    def all_match(self, pattern: str) -> bool:
        # A few cells settle it for most columns that do not match.
        return bool(self.present[:8].str.fullmatch(pattern).all() and self.present.str.fullmatch(pattern).all())

    @cached_property
    def decimals(self) -> set[str]:
        """The decimal marks under which every cell is a number."""
        if self.present.empty or self.present.str.fullmatch(r"0[0-9]+").any():
            return set()
        return {mark for mark in ".," if self.all_match(number_pattern(mark))}

    @cached_property
    def has_marks(self) -> bool:
        return bool(self.present.str.contains("[.,]").any())


def typed_columns(columns: list[Column], lines: list[int], options: ReadOptions, separator: str) -> list[Value]:
    free = [column for column in columns if column.name not in options.text_columns]
    marks = {mark for column in free if len(column.decimals) == 1 for mark in column.decimals}
    decimal = options.decimal or (marks.pop() if len(marks) == 1 else None)
    values = []
    for column in columns:
        try:
            typed = None if column.name in options.text_columns else _typed(column, decimal, options, separator)
        except _DoubtError as doubt:
            row, words = doubt.args
            raise RparityError(
                f"line {lines[row]}, column '{column.name}': '{column.cells[row]:.40}' {words}, "
                f"or keep the column as text with --text-column '{column.name}'"
            ) from None
        values.append(typed or text([None if cell in _MISSING else cell for cell in column.cells]))
    return values


class _DoubtError(Exception):
    """The arguments are the row, and what is wrong with its cell."""


def number_pattern(mark: str) -> str:
    point = re.escape(mark)
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{_GROUPING[mark]}[0-9]{{3}})+"
    return rf"[-+]?(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[-+]?[0-9]+)?|{_SPECIAL}"


def _typed(column: Column, decimal: str | None, options: ReadOptions, separator: str) -> Value | None:
    present, rows = column.present, len(column.cells)
    if present.empty:
        return Value("double", np.full(rows, NA_DOUBLE)) if _MISSING.issuperset(column.cells) else None
    if column.decimals:
        return _numbers(column, _decimal_of(column, decimal, bool(options.decimal), separator))
    if column.all_match("true|false"):
        logical = np.full(rows, NA_INTEGER, np.int32)
        logical[present.index] = present == "true"
        return Value("logical", logical)
    if dates := _dates(column, options.date_format):
        return dates
    if (
        column.all_match(f"{number_pattern('.')}|{number_pattern(',')}|{_LIKE_A_NUMBER}")
        and not present.str.fullmatch(r"0[0-9]+").any()
    ):
        is_number = present.str.fullmatch(number_pattern(decimal or "."))
        # A column that is all version numbers or all ranges is text. One with a few odd numbers is a mistake.
        if (is_number.any() and not is_number.all()) or present.str.contains("[%$€£]").all():
            raise _DoubtError(is_number.idxmin(), "is not a plain number like the others. Make it a number or NA")
    return None


def _decimal_of(column: Column, decimal: str | None, is_given: bool, separator: str) -> str:
    if not column.has_marks:
        return "."
    row = column.present.str.contains("[.,]").idxmax()
    if len(column.decimals) == 1:
        (own,) = column.decimals
        if is_given and own != decimal and separator:
            raise _DoubtError(row, f"is no number with the decimal mark '{decimal}'. Correct --decimal")
        return own
    # Every mark is followed by three digits, as in 1,234 or 1.234. Other columns or the separator may tell.
    mark = "," if "," in column.present[row] else "."
    usual = {";": ",", ",": "."}.get(separator, ".")
    # Whoever writes 1.200 for 1.2 does not write 45 for 45.000.
    looks_grouped = (
        separator == ";" and column.present.str.contains("[.][0-9]{2}0").any() and column.present.str.isdigit().any()
    )
    if is_given or ((decimal or mark == usual) and not (looks_grouped and decimal == ".")):
        return decimal or mark
    raise _DoubtError(
        row, "could have a decimal mark or a thousands separator. Say which with --decimal . or --decimal ,"
    )


def _numbers(column: Column, decimal: str) -> Value:
    plain = column.present.str.replace(_GROUPING[decimal], "", regex=True).str.replace(",", ".").str.removeprefix("+")
    numbers = np.full(len(column.cells), NA_DOUBLE)
    # Arrow rounds correctly, where pandas' own parser may miss the last bit.
    numbers[plain.index] = parsed = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    if not plain.str.fullmatch(r"-?[0-9]+").all() or (plain == "-0").any():
        return Value("double", numbers)
    for row, digits in plain[np.abs(parsed) >= 2**53].items():
        if len(digits) > 300 or int(digits) != int(float(digits)) or (len(digits) < 22 and abs(int(digits)) > 2**53):
            raise _DoubtError(
                row, "is an integer beyond 2^53, which R cannot hold. Write it with a decimal point to have it rounded"
            )
    return (
        integers(numbers) if len(plain) == len(numbers) and np.abs(parsed).max() < 2**31 else Value("double", numbers)
    )


def _dates(column: Column, given_format: str | None) -> Value | None:
    if not (given_format or column.all_match(_LIKE_A_DATE)):
        return None
    cells = pd.Series(column.cells, dtype="str")[column.present.index]
    formats = [day + time for day in (*_DAYS, *_DAYS_EITHER_WAY) for time in _TIMES]
    if column.all_match(r"\d{4}-\d\d-\d\d.*"):
        formats = ["ISO8601"]
    elif given_format:
        formats = [given_format]
    readings = [
        reading
        for form in formats
        if _parsed(cells[:1], form) is not None and (reading := _parsed(cells, form)) is not None
    ]
    if not readings:
        return None
    if len(readings) > 1 and (unlike := readings[0] != readings[1]).any():
        raise _DoubtError(
            unlike.idxmax(), "could be day first or month first. Say which with --date-format '%d/%m/%Y' or the like"
        )
    instants = readings[0].reindex(range(len(column.cells)))
    has_times = column.present.str.contains(":").any()
    return from_python((instants if has_times else instants.dt.as_unit("s")).array)


def _parsed(cells: pd.Series, form: str) -> pd.Series | None:
    has_zone = bool(cells.str.contains(r":\d\d(?:\.[0-9]+)?\s?(?:Z|[-+]\d\d(?::?\d\d)?)$").all())
    try:
        return pd.to_datetime(cells, format=form, utc=has_zone)
    except (ValueError, re.error):
        return None
