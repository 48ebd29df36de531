"""Which of the port's names is which of R's."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

_ANOVA = {name: name for name in ("df", "sum sq", "mean sq", "f", "pr(>f)", "residual")}
_ANOVA |= {"f value": "f", "residuals": "residual"}


def match_names(
    r_names: Sequence[str],
    python_names: Sequence[str],
    renamed: Mapping[str, str],
    coefficients: bool,
    rows: bool = False,
) -> list[int | None]:
    """For each of R's names, its position among the port's. Repeated names pair up in order.

    With `rows`, the names may be row numbers.
    """
    # A mapping that was meant for another quantity must not undo a match here.
    theirs = set(map(loosely, python_names)) if renamed else set()
    wanted = [renamed[name] if name in renamed and loosely(renamed[name]) in theirs else name for name in r_names]
    if rows and are_row_numbers(wanted, python_names):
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
    """R's `p.value` is Python's `p_value` or `pvalue`, and its quantile `25%` is `0.25`."""
    if re.fullmatch(r"\d+(\.\d+)?%", name):
        return f"{float(name[:-1]) / 100:.15g}"
    return re.sub(r"(?<=[A-Za-z])[._](?=[A-Za-z])", "", name).replace(".", "_") if name[:1].isalpha() else name


def are_row_numbers(r_names: Sequence[str], python_names: Sequence[str]) -> bool:
    """The same rows, counted from 1 in R and from 0 in Python."""
    if not all(name.isascii() and name.isdigit() for names in (r_names, python_names) for name in names):
        return False
    return {int(name) - 1 for name in r_names} == set(map(int, python_names))


def _as_coefficient(name: str) -> str:
    """One spelling for a term of R's model matrices and of patsy's or formulaic's."""
    if name in ("(Intercept)", "Intercept", "intercept", "const"):
        return "(Intercept)"
    if name.casefold().replace("_", " ") in _ANOVA:
        return _ANOVA[name.casefold().replace("_", " ")]
    terms = []
    for term in name.split(":"):
        term = re.sub(r"^(?:C|factor|as\.factor)\(([^,()]+)(?:,.*)?\)", r"\1", term)
        term = re.sub(r"\[(?:T\.)?(.*)\]$", r"\1", term)
        term = re.sub(r"""Q\(["'](.*?)["']\)""", r"\1", term)
        term = re.sub(r"\b(?:np|numpy)\.|[ `]", "", term).replace("**", "^")
        terms.append(loosely(re.sub(r"True$", "TRUE", term)))
    return ":".join(sorted(terms))
