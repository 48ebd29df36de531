"""One trial as pandas and NumPy objects, for a story or a caller."""

import json
from typing import Any

from rparity.story import Case
from rparity.values.to_python import to_frame, to_python
from rparity.values.wire import decode


def case_of(table: bytes, name: str, parameters: str, r: bytes, python: bytes) -> Case:
    r_values, python_values = (_by_quantity(to_python(decode(result))) for result in (r, python))
    return Case(name, to_frame(decode(table)), json.loads(parameters), r_values, python_values)


def _by_quantity(result: Any) -> dict[str, Any]:
    """What is nested can be reached step by step, or by its dotted name."""
    quantities = dict(result.items()) if hasattr(result, "items") else {"value": result}
    for name, item in list(quantities.items()):
        if isinstance(item, dict):
            quantities |= {f"{name}.{inner}": value for inner, value in _by_quantity(item).items()}
    return quantities
