"""Values as bytes, in the data-only part of R's own binary serialization (version 2).

R reads and writes this form in microseconds, bit for bit. Only vectors and their attributes are accepted here, so
decoding can never run code.
"""

import struct
from functools import lru_cache

import numpy as np

from rparity.values import long_text
from rparity.values.tree import MAX_DEPTH, NO_ATTRIBUTES, NULL, UnsupportedValueError, Value, named_list

_HEADER = b"B\n" + struct.pack("<3i", 2, 0x040000, 0x020300)
_SYMBOL, _PAIRLIST, _STRING, _TEXT, _LIST, _NULL, _REFERENCE = 1, 2, 9, 16, 19, 254, 255
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 4 << 12, 8 << 12
_ARRAYS: dict[int, tuple[str, np.dtype]] = {
    10: ("logical", np.dtype("<i4")),
    13: ("integer", np.dtype("<i4")),
    14: ("double", np.dtype("<f8")),
    15: ("complex", np.dtype("<c16")),
    24: ("raw", np.dtype("u1")),
}
_CODES = {kind: code for code, (kind, _) in _ARRAYS.items()} | {"text": _TEXT, "list": _LIST}

_pack_two, _two_at = struct.Struct("<2i").pack, struct.Struct("<2i").unpack_from
_one_at = struct.Struct("<i").unpack_from
_END = struct.pack("<i", _NULL)
_ATTRIBUTE = _pack_two(_PAIRLIST | _HAS_TAG, _SYMBOL)

_FEW = 50


def encode(value: Value) -> bytes:
    parts = [_HEADER]
    _write(value, parts)
    return b"".join(parts)


def encode_table(table: Value) -> bytes:
    return encode(with_packed_text(table))


def with_packed_text(table: Value) -> Value:
    """A data frame for the workers, which unpack its long text columns."""
    if table.row_count < long_text.PACKED_FROM:
        return table
    columns = [
        long_text.packed(column.data) if column.kind == "text" and not column.attributes else column
        for column in table.data
    ]
    return table._replace(data=columns)


def encode_in_list(name: str, encoded: bytes) -> bytes:
    """A list of one named item, from what `encode` gave for that item."""
    shell = encode(named_list([name], [NULL]))
    at = len(_HEADER) + 8
    return b"".join((shell[:at], memoryview(encoded)[len(_HEADER) :], shell[at + len(_END) :]))


def decode(encoded: bytes, unpack_text: bool = True) -> Value:
    """The arrays of the result are read-only views of `encoded`. Only `to_frame` takes text that is still packed."""
    try:
        return _read(encoded, len(_HEADER), [], 0, unpack_text)[0]
    except (struct.error, IndexError, KeyError, ValueError) as error:
        raise UnsupportedValueError(f"the stored value is damaged or of an unknown type ({error})") from error


def _write(value: Value, parts: list) -> None:
    kind, data, attributes = value
    if kind == "null":
        parts.append(_END)
        return
    flags = _CODES[kind]
    if attributes:
        flags |= _HAS_ATTRIBUTES | (_IS_OBJECT if "class" in attributes else 0)
    parts.append(_pack_two(flags, len(data)))
    if kind == "list":
        for item in data:
            _write(item, parts)
    elif kind == "text":
        parts.append(_short_strings(*data) if len(data) < _FEW else b"".join(map(_string, data)))
    else:
        parts.append(data if data.flags.c_contiguous else data.copy())
    if attributes:
        for name, attribute in attributes.items():
            parts += _ATTRIBUTE, _short_strings(name)
            _write(attribute, parts)
        parts.append(_END)


@lru_cache(maxsize=256)
def _short_strings(*strings: str | None) -> bytes:
    """Names and classes recur in every data set."""
    return b"".join(map(_string, strings))


def _string(string: str | None) -> bytes:
    if string is None:
        return _pack_two(_STRING, -1)
    utf8 = long_text.utf8_of(string)
    return _pack_two(_STRING | _UTF8, len(utf8)) + utf8


def _read(encoded: bytes, at: int, symbols: list, depth: int, unpack_text: bool) -> tuple[Value, int]:
    flags = _one_at(encoded, at)[0]
    code = flags & 255
    if code == _NULL:
        return NULL, at + 4
    length = _one_at(encoded, at + 4)[0]
    if length < 0 or depth > 2 * MAX_DEPTH:
        raise ValueError("too long or too deeply nested")
    at += 8
    data: list | np.ndarray
    if code == _LIST:
        kind, data = "list", []
        for _ in range(length):
            item, at = _read(encoded, at, symbols, depth + 1, unpack_text)
            data.append(item)
    elif code == _TEXT:
        kind = "text"
        data, at = _read_strings(encoded, at, length)
    else:
        kind, dtype = _ARRAYS[code]
        data = np.frombuffer(encoded, dtype, length, at)
        at += data.nbytes
    if not flags & _HAS_ATTRIBUTES:
        return Value(kind, data, NO_ATTRIBUTES), at

    attributes = {}
    while _one_at(encoded, at)[0] != _NULL:
        tag = _one_at(encoded, at + 4)[0]
        at += 8
        if tag & 255 == _REFERENCE:
            name = symbols[(tag >> 8) - 1]
        else:
            (name,), at = _read_strings(encoded, at, 1)
            symbols.append(name)
        attributes[name], at = _read(encoded, at, symbols, depth + 1, unpack_text)
    value = Value(kind, data, attributes)
    return long_text.unpacked(value) if unpack_text and long_text.MISSING in attributes else value, at + 4


def _read_strings(encoded: bytes, at: int, count: int) -> tuple[list, int]:
    strings: list[str | None] = []
    for _ in range(count):
        flags, size = _two_at(encoded, at)
        at += 8
        if size < 0:
            strings.append(None)
        else:
            strings.append(
                # R reads what is marked as latin1 as Windows does, with the euro and curly quotes.
                encoded[at : at + size].decode("cp1252" if flags & _LATIN1 else "utf-8", "backslashreplace")
            )
            at += size
    return strings, at
