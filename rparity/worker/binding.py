"""Passes R's named arguments to a Python function, whose own parameters may be named otherwise."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from rparity.values.calls import DATA

_Kind = inspect.Parameter


class Binding:
    """An argument goes to the parameter that `renamed` gives it, or to that of its name in any spelling.

    Those that are left fill the parameters that still lack a value, in order.
    """

    def __init__(
        self, function: Callable, renamed: Mapping[str, str], is_library: bool, is_merged: bool = False
    ) -> None:
        """With `is_merged`, a call's arguments may come from several places."""
        self._is_merged = is_merged
        self._function, self._renamed, self._is_library = function, renamed, is_library
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (ValueError, TypeError):
            # Compiled functions often have no signature.
            parameters = [_Kind("args", _Kind.VAR_POSITIONAL)]
        self._kinds = {parameter.kind for parameter in parameters}
        self._named = {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        self.takes_rng = "rng" in self._named
        self._plan = lru_cache(maxsize=64)(self._make_plan)

    def call(self, arguments: dict[str, Any], constants: dict[str, Any]) -> Any:
        positional, keywords = self._plan(tuple(arguments), tuple(constants))
        given = arguments | constants
        return self._function(*[given[name] for name in positional], **{key: given[name] for key, name in keywords})

    def _make_plan(self, arguments: tuple[str, ...], constants: tuple[str, ...]) -> tuple[list[str], list[Any]]:
        """The names to pass by position, and (keyword, name) for the others."""
        places: dict[str, str] = {}
        left = [*arguments, *constants]
        first = next(iter(self._named), None)
        # A data set's table is the first argument, whatever that is called, unless another argument has that name.
        if arguments == (DATA,) and first and first not in constants and self._named[first].kind != _Kind.KEYWORD_ONLY:
            places[first] = left.pop(0)
        for finder in (self._as_renamed, self._as_named, self._as_spelled):
            for name in list(left):
                if (place := finder(name)) and place not in places:
                    places[place] = name
                    left.remove(name)
        needed = (p for p in self._named.values() if p.default is _Kind.empty and p.kind != _Kind.KEYWORD_ONLY)
        guessed = dict(zip((p.name for p in needed if p.name not in (*places, "rng")), left, strict=False))
        if len(guessed) > 1 and not self._is_one_origin(list(guessed.values()), arguments):
            mapping = " ".join(f"--name {name}={place}" for place, name in guessed.items())
            raise TypeError(f"the port's parameters have other names, in no evident order. Map them, as in {mapping}")
        places |= guessed
        left = left[len(guessed) :]
        takes_keywords = _Kind.VAR_KEYWORD in self._kinds and not (self._is_library and not self._named)
        loose = [name for name in left if name in arguments and (name == DATA or not takes_keywords)]
        loose = loose if _Kind.VAR_POSITIONAL in self._kinds and (not self._named or not takes_keywords) else []
        in_order = []
        for name, parameter in self._named.items():
            if name not in places or not (loose or parameter.kind == _Kind.POSITIONAL_ONLY):
                break
            in_order.append(places.pop(name))
        rest = [(self._keyword(name), name) for name in left if name not in loose]
        return [*in_order, *loose], [*places.items(), *rest]

    def _is_one_origin(self, names: list[str], arguments: tuple[str, ...]) -> bool:
        """Only then has the user written them in an order."""
        return len({name in arguments for name in names}) == 1 and not (self._is_merged and names[0] in arguments)

    def _as_renamed(self, name: str) -> str | None:
        is_own = name in self._named and not self._is_library
        return self._renamed[name] if self._renamed.get(name) in self._named and not is_own else None

    def _as_named(self, name: str) -> str | None:
        return name if name in self._named else None

    def _as_spelled(self, name: str) -> str | None:
        """`na.rm` finds `na_rm`, `maxIter` finds `max_iter`, and `lambda` finds `lambda_`."""
        alike = [own for own in self._named if _plain(own) == _plain(name)]
        return alike[0] if len(alike) == 1 else None

    def _keyword(self, name: str) -> str:
        return self._renamed.get(name, name) if self._is_library else name


def _plain(name: str) -> str:
    return re.sub(r"[._]", "", name).lower()
