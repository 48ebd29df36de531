"""A Monte Carlo quantity `x` may come with its standard errors, as `x_se` beside it."""

from rparity.comparison.names import loosely
from rparity.pairs.model import Pair
from rparity.values.tree import Value

SUFFIX = "_se"


def is_monte_carlo(pair: Pair, name: str) -> bool:
    setting = pair.setting_for(name)
    return setting is not None and pair.quantities[setting].monte_carlo


def returns_standard_errors(pair: Pair, result: Value, is_port: bool) -> bool:
    """Whether one side's result has them for every Monte Carlo quantity."""
    r_names = {loosely(name): name for name in pair.monte_carlo} | {python: r for r, python in pair.names.items()}

    def found_in(parent: Value, prefix: str) -> list[bool]:
        keys = parent.names or []
        found = []
        for at, key in enumerate(keys):
            name = r_names.get(prefix + key, prefix + r_names.get(key, key)) if is_port else prefix + key
            if key.endswith(SUFFIX) and key.removesuffix(SUFFIX) in keys:
                continue
            if is_monte_carlo(pair, name) and key + SUFFIX in keys:
                found.append(True)
            elif parent.kind == "list" and parent.data[at].kind == "list" and parent.data[at].names:
                found += found_in(parent.data[at], f"{name}.")
            elif is_monte_carlo(pair, name):
                found.append(False)
        return found

    return bool(result.names) and all(found_in(result, ""))
