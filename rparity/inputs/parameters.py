"""A pair's parameters as JSON, though some may be arrays, tables or formulas."""

from collections.abc import Mapping
from typing import Any

from rparity.fingerprints import digest
from rparity.values.arguments import argument_from_python
from rparity.values.constants import is_constant
from rparity.values.wire import encode


def as_json(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """For showing and for fingerprints. A plain array is spelled out, and anything else has its hash."""

    def spelled(value: Any) -> Any:
        if is_constant(value):
            return value
        if isinstance(value, dict):
            return as_json(value)
        if isinstance(value, list):
            return list(map(spelled, value))
        is_plain = hasattr(value, "flat") and value.dtype.kind in "biufU"
        return value.tolist() if is_plain else f"SHA-256 {digest(encode(argument_from_python(value)))}"

    return {name: spelled(value) for name, value in parameters.items()}
