"""Run an R program and its Python port on identical data, compare every number, and learn why they differ."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rparity.api import Result, compare, run_pair
    from rparity.errors import RparityError

__version__ = "0.1.0"
__all__ = ["Result", "RparityError", "compare", "run_pair"]


def __getattr__(name: str) -> object:
    # On first use, so that `--help`, the pytest plugin and R's own Python import nothing heavy.
    if name not in __all__:
        raise AttributeError(f"module 'rparity' has no attribute '{name}'")
    from rparity import api

    return getattr(api, name)
