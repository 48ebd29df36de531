"""Long text columns travel as one block of NUL-terminated strings, many times faster than string by string.

pandas keeps text in Arrow's buffers, and those become a block and back with no Python string ever made.
"""

from typing import Any

import numpy as np

from rparity.values.tree import UnsupportedValueError, Value, integers, text

PACKED_FROM = 1000
# The attribute that marks a block, and lists its missing strings from 1.
MISSING = "rparity_missing"


def utf8_of(string: str, terminators: int = 0) -> bytes:
    _refuse_nul(string.count("\0") - terminators)
    try:
        return string.encode()
    except UnicodeEncodeError as error:
        raise UnsupportedValueError("some text is not valid Unicode; decode it with its real encoding") from error


def packed(strings: list[Any]) -> Value:
    missing = [row for row, string in enumerate(strings) if string is None] if None in strings else []
    block = utf8_of("\0".join([string or "" for string in strings]) + "\0", terminators=len(strings))
    return _block(np.frombuffer(block, np.uint8), np.array(missing))


def unpacked(block: Value) -> Value:
    strings: list[Any] = str(block.data.data, "utf-8", "backslashreplace").split("\0")
    strings.pop()
    for row in block.attributes[MISSING].data.tolist():
        strings[row - 1] = None
    return text(strings)


def packed_from_arrow(strings: Any) -> Value:
    """`strings` is anything that Arrow takes as text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    array = pa.chunked_array(pa.array(strings)).cast(pa.large_string()).combine_chunks()
    terminator, nothing = (pa.scalar(word, pa.large_string()) for word in ("\0", ""))
    ended = pc.binary_join_element_wise(array.fill_null(""), terminator, nothing)
    block = np.frombuffer(ended.buffers()[2], np.uint8, np.frombuffer(ended.buffers()[1], np.int64)[len(array)])
    _refuse_nul(len(block) - int(np.count_nonzero(block)) - len(array))
    return _block(block, np.flatnonzero(array.is_null()))


def unpacked_to_arrow(block: Value) -> Any:
    import pyarrow as pa

    is_character = block.data != 0
    ends = np.flatnonzero(~is_character)
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    present = np.ones(len(ends), bool)
    present[block.attributes[MISSING].data - 1] = False
    buffers = np.packbits(present, bitorder="little"), offsets, block.data[is_character]
    return pa.Array.from_buffers(pa.large_string(), len(ends), list(map(pa.py_buffer, buffers)))


def _block(block: np.ndarray, missing: np.ndarray) -> Value:
    return Value("raw", block, {MISSING: integers(missing + 1), "is_ascii": integers([block.max() < 128])})


def _refuse_nul(count: int) -> None:
    if count:
        raise UnsupportedValueError("R cannot hold text that contains a NUL character; remove it")
