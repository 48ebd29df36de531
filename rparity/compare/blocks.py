"""One quantity's values over several data sets, as arrays.

In a large study most results differ only in their numbers. Those are aligned once, and their numbers are then cut
straight out of the encoded bytes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rparity.compare.alignment import Aligner
from rparity.compare.matching import Match
from rparity.compare.trial import Trial
from rparity.values.cells import Cells
from rparity.values.tree import Value
from rparity.values.wire import decode

_NOTHING = np.empty(0)
# Far from any value that stays in a probe, such as a duration, so that none passes for a place.
_FIRST_PLACE = -2_000_000_000


class Block(NamedTuple):
    """`match` is the first trial's, and the others' differ only in values. `r` and `python` hold those end to end.

    `numbers` are the data sets' positions in the study. `repeats` are R's and then the port's under other seeds,
    each aligned with the other side's first result.
    """

    numbers: Sequence[int]
    trials: Sequence[Trial]
    match: Match
    r: np.ndarray
    python: np.ndarray
    repeats: Sequence[Match | None] = ()

    @classmethod
    def of_one(cls, number: int, trial: Trial, match: Match, repeats: Sequence[Match | None]) -> Block:
        if match.problem or not (match.r and match.python):
            return cls((number,), (trial,), match, _NOTHING, _NOTHING)
        return cls((number,), (trial,), match, match.r.values, match.python.values, repeats)

    @property
    def size(self) -> int:
        """The number of values in each data set."""
        return len(self.r) // len(self.trials)

    def match_at(self, at: int) -> Match:
        assert self.match.r and self.match.python
        part = slice(at * self.size, (at + 1) * self.size)
        return self.match._replace(
            r=self.match.r._replace(values=self.r[part]), python=self.match.python._replace(values=self.python[part])
        )


def blocks_like_first(numbers: list[int], trials: list[Trial], aligner: Aligner) -> tuple[list[Block], list[int]]:
    """Blocks for the trials whose results are laid out like the first one's, and the positions of the others.

    Each side's results must all have the same length.
    """
    r = _Results([trial.r.result or b"" for trial in trials])
    python = _Results([trial.python.result or b"" for trial in trials])
    alike = r.are_like_first & python.are_like_first
    positions = np.flatnonzero(alike).tolist()
    members = [numbers[at] for at in positions], [trials[at] for at in positions]
    matches, probes = aligner.align(r.first, python.first), aligner.align(r.probe, python.probe)
    blocks = []
    for match, probe in zip(matches, probes, strict=False):
        if match.problem == probe.problem == "left_out":
            blocks.append(Block(*members, match, _NOTHING, _NOTHING))
        elif not (match.problem or probe.problem) and match.r and match.python and probe.r and probe.python:
            sides = r.values(match.r, probe.r, alike), python.values(match.python, probe.python, alike)
            if sides[0] is not None and sides[1] is not None:
                blocks.append(Block(*members, match, sides[0], sides[1]))
    if not len(blocks) == len(matches) == len(probes):
        return [], list(range(len(trials)))
    return blocks, np.flatnonzero(~alike).tolist()


class _Results:
    """One side's encoded results. `probe` is the first with each plain number replaced by its place among them all."""

    def __init__(self, results: list[bytes]) -> None:
        rows = np.frombuffer(b"".join(results), np.uint8).reshape(len(results), -1)
        writable = bytearray(results[0])
        self.first, self.probe = decode(results[0]), decode(writable)  # type: ignore[arg-type]
        origin = np.frombuffer(writable, np.uint8).ctypes.data
        is_layout = np.ones(len(writable), bool)
        columns, count = [np.empty((len(rows), 0))], 0
        for leaf in _plain_numbers(self.probe):
            start = leaf.data.ctypes.data - origin
            part = slice(start, start + leaf.data.nbytes)
            is_layout[part] = False
            columns.append(Value(leaf.kind, rows[:, part].copy().view(leaf.data.dtype)).as_doubles())
            leaf.data[:] = _FIRST_PLACE + np.arange(count, count + len(leaf.data))
            count += len(leaf.data)
        self._numbers = np.hstack(columns)
        self.are_like_first = (rows[:, is_layout] == rows[0, is_layout]).all(axis=1)

    def values(self, first: Cells, probe: Cells, rows: np.ndarray) -> np.ndarray | None:
        """What alignment would give for those rows, or None if it did more than rearrange the numbers."""
        if first.kind != probe.kind or first.shape != probe.shape or not first.values.size:
            return None
        if first.kind in ("text", "time"):
            # Part of the layout, so the same in every row.
            return np.tile(first.values, rows.sum()) if np.array_equal(first.values, probe.values) else None
        places = probe.values - _FIRST_PLACE
        if not ((places >= 0) & (places < self._numbers.shape[1])).all():
            return None
        taken = self._numbers[:, places.astype(int)]
        return taken[rows].ravel() if taken[0].tobytes() == first.values.tobytes() else None


def _plain_numbers(value: Value) -> Iterator[Value]:
    if value.kind == "list":
        for item in value.data:
            yield from _plain_numbers(item)
    elif value.kind in ("double", "integer", "logical") and len(value.data) and set(value.classes) <= {"table"}:
        yield value
