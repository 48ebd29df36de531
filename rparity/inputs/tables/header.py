"""Which row of a file is the header, when titles and notes may stand above it."""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from rparity.errors import RparityError
from rparity.inputs.tables.cell_types import MISSING_AMONG_NUMBERS
from rparity.pair.sources import ReadOptions

_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"\s*[-+−]?((?=[.,]*\d)[\d.,]+([eE][-+]?\d+)?|Inf|inf|NaN|nan)\s*")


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
        is_note = row.cells[0].startswith(("#", "sep="))
        if is_wide and not ((stands_apart or is_note) and _words_above_numbers(rows, at)):
            return at
    return 0


def refuse_doubtful_header(rows: list[Row], at: int) -> None:
    line = rows[at].line
    if rows[at].is_numeric:
        raise RparityError(
            f"line {line} holds numbers, not column names. Add a header, or accept these with --header-line {line}"
        )
    if words := _words_above_numbers(rows, at):
        raise RparityError(
            f"line {words.line} has no number, though the lines below do. It may be the real header, or hold units. "
            f"Correct it, or name the header with --header-line {words.line} or --header-line {line}"
        )


def _words_above_numbers(rows: list[Row], at: int) -> Row | None:
    """The last of the few rows after `at` that are all words, if a column of numbers follows them."""
    wordy = list(
        takewhile(lambda row: not any(map(could_be_number, filter(str.strip, row.cells))), rows[at + 1 : at + 6])
    )
    below = zip(*(row.cells for row in rows[at + 1 + len(wordy) : at + 200]), strict=False)
    numeric = (any(map(_NUMBER.fullmatch, cells)) and all(map(could_be_number, cells)) for cells in below)
    if wordy and any(is_numeric and word.strip() for is_numeric, word in zip(numeric, wordy[-1].cells, strict=False)):
        return wordy[-1]
    return None


def could_be_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.strip().lower() in MISSING_AMONG_NUMBERS
