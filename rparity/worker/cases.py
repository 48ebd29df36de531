"""One trial as pandas and NumPy objects, for a story or a caller."""

import json
from typing import Any

from rparity.story import Case
from rparity.values.calls import DATA, decode_call
from rparity.values.to_port import to_argument
from rparity.values.to_python import to_python
from rparity.values.wire import decode


def case_of(call: bytes, name: str, parameters: str, r: bytes, python: bytes) -> Case:
    r_values, python_values = (_by_quantity(to_python(decode(result))) for result in (r, python))
    arguments = {key: to_argument(value) for key, value in decode_call(call)[0].items()}
    return Case(name, arguments.get(DATA), json.loads(parameters), r_values, python_values, arguments)


def _by_quantity(result: Any) -> dict[str, Any]:
    """What is nested can be reached step by step, or by its dotted name."""
    quantities = dict(result.items()) if hasattr(result, "items") else {"value": result}
    for name, item in list(quantities.items()):
        if isinstance(item, dict):
            quantities |= {f"{name}.{inner}": value for inner, value in _by_quantity(item).items()}
    return quantities
