"""Which of the port's names is which of R's."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence


def match_names(
    r_names: Sequence[str], python_names: Sequence[str], renamed: Mapping[str, str], coefficients: bool
) -> list[int | None]:
    """For each of R's names, its position among the port's. Repeated names pair up in order."""
    wanted = [renamed.get(name, name) for name in r_names]
    if _are_row_numbers(wanted, python_names):
        wanted = [str(int(name) - 1) for name in wanted]
    positions: list[int | None] = [None] * len(wanted)
    spellings: list[Callable[[str], str]] = [str, loosely, *([_as_coefficient] if coefficients else [])]
    for spell in spellings:
        taken = set(positions)
        free: defaultdict[str, deque[int]] = defaultdict(deque)
        for position, name in enumerate(python_names):
            if position not in taken:
                free[spell(name)].append(position)
        for at, name in enumerate(wanted):
            if positions[at] is None and (candidates := free.get(spell(name))):
                positions[at] = candidates.popleft()
        if None not in positions:
            break
    return positions


def loosely(name: str) -> str:
    """R's `p.value` is Python's `p_value`."""
    return name.replace(".", "_")


def _are_row_numbers(r_names: Sequence[str], python_names: Sequence[str]) -> bool:
    """The same rows, counted from 1 in R and from 0 in Python."""
    if not all(name.isascii() and name.isdigit() for names in (r_names, python_names) for name in names):
        return False
    return {int(name) - 1 for name in r_names} == set(map(int, python_names))


def _as_coefficient(name: str) -> str:
    """One spelling for a term of R's model matrices and of patsy's or formulaic's."""
    if name in ("(Intercept)", "Intercept", "intercept", "const"):
        return "(Intercept)"
    terms = []
    for term in name.split(":"):
        term = re.sub(r"^(?:C|factor|as\.factor)\(([^,()]+)(?:,.*)?\)", r"\1", term)
        term = re.sub(r"\[(?:T\.)?(.*)\]$", r"\1", term)
        term = re.sub(r"""Q\(["'](.*?)["']\)""", r"\1", term)
        term = re.sub(r"\b(?:np|numpy)\.|[ `]", "", term).replace("**", "^")
        terms.append(loosely(re.sub(r"True$", "TRUE", term)))
    return ":".join(sorted(terms))
