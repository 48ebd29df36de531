"""A call's named arguments, as one list that both sides decode."""

from collections.abc import Collection, Mapping

from rparity.values.tree import FIXED, NULL, RESTORED, STAND_IN, Value, integers, named_list, text
from rparity.values.wire import decode, encode, encode_in_list, with_packed_text

# The name under which a data set's table is passed.
DATA = "data"


def encode_call(arguments: Mapping[str, Value], fixed: Collection[str] = ()) -> bytes:
    """Stress and shrinking leave the `fixed` arguments alone."""
    items = [with_packed_text(value) if value.is_table else value for value in arguments.values()]
    call = named_list(list(arguments), items)
    marks = {FIXED: text(list(fixed))} if fixed else {}
    if any(map(_has_stand_in, items)):
        marks[RESTORED] = integers([1])
    return encode(call._replace(attributes={**call.attributes, **marks}))


def decode_call(encoded: bytes, unpack_text: bool = True) -> tuple[dict[str, Value], list[str]]:
    """The arguments, and the names of the fixed ones."""
    call = decode(encoded, unpack_text)
    return dict(zip(call.names or (), call.data, strict=True)), call.attributes.get(FIXED, NULL).data


def call_of_table(encoded: bytes) -> bytes:
    """From what `encode_table` gave, without decoding it."""
    return encode_in_list(DATA, encoded)


def _has_stand_in(value: Value) -> bool:
    inner = (*(value.data if value.kind == "list" else ()), *value.attributes.values())
    return STAND_IN in value.attributes or any(
        _has_stand_in(item) for item in inner if item.attributes or item.kind == "list"
    )
