"""Parameters that JSON can hold as they are, which reach the port as they were written."""

from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 10


def split_parameters(parameters: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The constants, and the others: arrays, tables and formulas."""
    given = plain(dict(parameters))
    constants = {name: value for name, value in given.items() if is_constant(value)}
    return constants, {name: value for name, value in given.items() if name not in constants}


def is_constant(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (bool, int, float, str)


def plain(value: Any, depth: int = 0) -> Any:
    """With Python's own numbers for NumPy's. Arrays, tables and formulas stay as they are."""
    if depth > MAX_DEPTH:
        raise ValueError(f"parameters may be nested {MAX_DEPTH} levels deep at most")
    if isinstance(value, dict):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if getattr(value, "shape", None) == ():
        return value.tolist()
    if value is None or isinstance(value, bool | int | float | str) or hasattr(value, "shape"):
        return value
    raise ValueError(
        f"a parameter is a number, text, true, false, null, a list or a mapping; put quotes around {value}"
    )
