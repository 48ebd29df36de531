"""values.parquet: every compared value, one a row. Parquet keeps doubles exact and names as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from rparity.compare.blocks import Block

_WORDS = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    [(name, _WORDS) for name in ("pair", "dataset", "quantity", "label")]
    + [("position", pa.int64())]
    + [(name, pa.float64()) for name in ("r", "python", "rel_error")]
    + [(name, _WORDS) for name in ("status", "r_text", "python_text")]
)
_STATUSES = ["agree", "differ", "monte_carlo"]
_GROUP_ROWS = 1 << 18


class ValuesTable:
    def __init__(self, path: Path, pair: str) -> None:
        self._writer, self._pair = _writer(path), pair
        self._pending: list[pa.RecordBatch] = []
        self._rows = 0

    def __enter__(self) -> ValuesTable:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writer:
            self._flush()

    def add(
        self,
        quantity: str,
        blocks: Sequence[Block],
        r: np.ndarray,
        python: np.ndarray,
        errors: np.ndarray,
        wrong: np.ndarray | None,
        sorted_away: bool = False,
    ) -> None:
        """The arrays hold the blocks' values end to end. `wrong` is None for a Monte Carlo quantity."""
        names = [trial.call.name for block in blocks for trial in block.trials]
        sizes = np.repeat([block.size for block in blocks], [len(block.trials) for block in blocks])
        count = int(sizes.sum())
        same, absent = np.zeros(count, np.int32), np.full(count, np.nan)
        is_text = r.dtype == object
        labelled = not sorted_away and any(block.match.r and block.match.r.labels for block in blocks)
        columns = [
            _words([self._pair], same),
            _words(names, np.repeat(np.arange(len(names)), sizes)),
            _words([quantity], same),
            _coded((_labels(block), len(block.trials)) for block in blocks) if labelled else _words([""], same),
            _numbers(np.arange(1, count + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)),
            *(_numbers(absent if is_text else side) for side in (r, python)),
            _numbers(errors),
            _words(_STATUSES, same + 2 if wrong is None else wrong),
            *(
                _coded([(["NA" if text is None else text for text in side], 1)]) if is_text else _words([""], same)
                for side in (r, python)
            ),
        ]
        self._pending.append(pa.RecordBatch.from_arrays(columns, schema=_SCHEMA))
        self._rows += count
        if self._rows >= _GROUP_ROWS:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(pa.Table.from_batches(self._pending).unify_dictionaries())
        self._pending, self._rows = [], 0


def concatenate(parts: Sequence[Path], target: Path) -> None:
    with _writer(target) as writer:
        for part in parts:
            with pq.ParquetFile(part) as file:
                for group in range(file.num_row_groups):
                    writer.write_table(file.read_row_group(group, use_threads=False))


def _writer(path: Path) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path, _SCHEMA, use_dictionary=[field.name for field in _SCHEMA if field.type != pa.float64()]
    )


# These build arrays from buffers because pa.array() imports pandas, which takes longer than a typical check.
def _numbers(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(np.ascontiguousarray(values))]
    )


def _words(words: Sequence[str], codes: np.ndarray) -> pa.Array:
    encoded = [word.encode(errors="backslashreplace") for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    dictionary = pa.Array.from_buffers(
        pa.string(), len(words), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )
    return pa.DictionaryArray.from_buffers(_WORDS, len(codes), [None, pa.py_buffer(codes.astype(np.int32))], dictionary)


def _coded(runs: Iterable[tuple[Sequence[str], int]]) -> pa.Array:
    """Each run of words, repeated as often as it says."""
    codes: dict[str, int] = {}
    coded = [[codes.setdefault(word, len(codes)) for word in words] * times for words, times in runs]
    return _words(list(codes), np.concatenate(coded))


def _labels(block: Block) -> Sequence[str]:
    cells = block.match.r
    assert cells
    if len(cells.labels) < 2:
        return (cells.labels and cells.labels[0]) or [""] * cells.values.size
    return _crossed(
        tuple(tuple(axis or map(str, range(1, size + 1))) for axis, size in zip(cells.labels, cells.shape, strict=True))
    )


@lru_cache(maxsize=16)
def _crossed(axes: tuple[tuple[str, ...], ...]) -> Sequence[str]:
    return axes[0] if len(axes) == 1 else [f"{inner}, {outer}" for outer in axes[-1] for inner in _crossed(axes[:-1])]
