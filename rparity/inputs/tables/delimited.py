"""CSV and its relatives: finding the separator."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rparity.errors import RparityError, listed
from rparity.inputs.tables.grid import table_of_rows
from rparity.inputs.tables.header import Row, could_be_number, find_header
from rparity.pair.sources import NO_SEPARATOR, ReadOptions
from rparity.values.tree import Value

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200


def read_delimited(path: Path, options: ReadOptions) -> Value:
    try:
        content = path.read_bytes().decode(options.encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise RparityError(
            f"it is not {options.encoding or 'UTF-8'} text (byte {error.start + 1:,}). "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    except LookupError as error:
        raise RparityError(f"'{options.encoding}' is no text encoding. Try utf-8, cp1252 or utf-16") from error
    if "\0" in content:
        raise RparityError(
            "it holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8, or try --encoding utf-16-le"
        )
    separator = options.separator or _separator_of(content, options)
    return table_of_rows(list(_rows(content, separator)), options, separator)


def _rows(content: str, separator: str) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(content, newline="")
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator in ",;| ", strict=True)
    line = 1
    try:
        for cells in reader:
            # In a file of one column, "" is how a missing value is told from an empty line.
            yield Row(line, ["NA"] if cells == [""] and separator == NO_SEPARATOR else cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise RparityError(
            f"line {line} has a stray or unclosed quote, or an overlong cell ({error}). Correct that line"
        ) from error


def _separator_of(content: str, options: ReadOptions) -> str:
    """The one under which the earliest header is followed by rows that fit it."""
    sample = content[: 1 << 22]
    scores = {}
    for separator in filter(sample.__contains__, _SEPARATORS):
        rows: list[Row] = []
        try:
            rows += islice(_rows(sample, separator), _SAMPLE_ROWS + (options.header_line or 0))
        except RparityError:
            # Quotes fit only the right separator. If it is the file that is wrong, the full read will say so.
            if not any(len(row.cells) > 1 for row in rows):
                continue
        rows = [row for row in rows if not row.is_empty]
        if rows and len((header := rows[find_header(rows, options)]).cells) > 1:
            body = [row for row in rows if row.line > header.line]
            fitting = sum(len(row.cells) - len(header.cells) in (0, 1) for row in body) / len(body) if body else 0.5
            scores[separator] = (not header.is_numeric, round(fitting, 1), -header.line)
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise RparityError(f"its separator could be {listed(map(repr, best))}. Choose one with --separator")
    first_line = next((line for line in sample.splitlines() if line.strip()), "")
    # Commas in numbers alone, under a header that has none, are decimal marks.
    if not best or (not scores[best[0]][0] and best[0] not in first_line):
        return " " if _is_spaced(sample) else NO_SEPARATOR
    return best[0]


def _is_spaced(sample: str) -> bool:
    """As write.table saves it. A single column of text has spaces too, but hardly as many in every line."""
    try:
        rows = [row for row in islice(_rows(sample, " "), _SAMPLE_ROWS) if not row.is_empty]
    except RparityError:
        return False
    header, *body = rows or [Row(0, [])]
    widths = {len(row.cells) for row in body}
    if len(widths) != 1 or (width := widths.pop()) - len(header.cells) not in (0, 1) or width < 2:
        return False
    numeric = sum(all(map(could_be_number, cells)) for cells in zip(*(row.cells for row in body), strict=True))
    if sample.lstrip().startswith('"') or (len(header.cells) > 1 and (numeric == width or (numeric and width > 2))):
        return True
    if numeric and len(header.cells) > 1:
        raise RparityError(
            "it may be one column, or several with spaces between. Say which with --separator space or none"
        )
    return False
