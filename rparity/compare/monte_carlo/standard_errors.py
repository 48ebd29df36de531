"""A Monte Carlo quantity `x` may come with its standard errors, as `x_se` beside it."""

from rparity.compare.names import loosely
from rparity.pair.model import Pair
from rparity.values.tree import Value

SUFFIX = "_se"
# Fewer than any pair's `repeats`. On one data set R runs under so many more seeds, to test the errors that it returns.
CHECKING_REPEATS = 8


def is_monte_carlo(pair: Pair, name: str) -> bool:
    setting = pair.setting_for(name)
    return setting is not None and pair.quantities[setting].monte_carlo


def takes_standard_error(pair: Pair, name: str) -> bool:
    """An `x_se` that has settings of its own is a result, and no error of `x`."""
    return is_monte_carlo(pair, name) and name + SUFFIX not in pair.quantities


def returns_standard_errors(pair: Pair, result: Value, is_port: bool) -> bool:
    """Whether one side's result has them for every Monte Carlo quantity."""
    r_names = {loosely(name): name for name in pair.monte_carlo} | {
        loosely(python): r for r, python in pair.names.items()
    }

    def found_in(parent: Value, prefix: str) -> list[bool]:
        keys = parent.names or []
        found = []
        for at, key in enumerate(keys):
            name = (
                r_names.get(loosely(prefix + key), prefix + r_names.get(loosely(key), key)) if is_port else prefix + key
            )
            if key.endswith(SUFFIX) and key.removesuffix(SUFFIX) in keys and name not in pair.quantities:
                continue
            if takes_standard_error(pair, name) and key + SUFFIX in keys:
                found.append(True)
            elif parent.kind == "list" and parent.data[at].kind == "list" and parent.data[at].names:
                found += found_in(parent.data[at], f"{name}.")
            elif is_monte_carlo(pair, name):
                found.append(False)
        return found

    return bool(result.names) and all(found_in(result, ""))
