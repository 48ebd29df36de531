"""Run an R program and its Python port on identical data, compare every number, and learn why they differ."""

from __future__ import annotations

import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rparity.api import Result, compare, run_pair
    from rparity.errors import RparityError
    from rparity.values.arguments import Formula

__version__ = "0.2.0"
__all__ = ["Formula", "Result", "RparityError", "compare", "run_pair"]


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        # On first use, so that the pytest plugin and the workers import nothing heavy.
        if name not in __all__:
            raise AttributeError(f"module 'rparity' has no attribute '{name}'")
        home = {"Formula": "values.arguments", "RparityError": "errors"}.get(name, "api")
        return getattr(__import__(f"rparity.{home}", fromlist=[name]), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the folder compare/ must not replace the function of that name.
        if not (name == "compare" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
