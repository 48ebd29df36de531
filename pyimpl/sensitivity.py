"""How a Bayes factor moves with the prior."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from pyimpl import plots
from pyimpl.bayes_factors import BayesFactor, bayes_factor
from pyimpl.errors import InputError
from pyimpl.inputs import check_choice, listed
from pyimpl.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True, eq=False)
class Sensitivity:
    """The log Bayes factor of the first model over the second, indexed by the settings that were varied."""

    log_bf: pd.Series
    method: str

    @property
    def reverses(self) -> bool:
        """Whether some settings favour one model and some the other."""
        return bool(self.log_bf.min() < 0 < self.log_bf.max())

    def summary(self) -> pd.DataFrame:
        with np.errstate(over="ignore"):
            bf = np.exp(self.log_bf)
        return pd.DataFrame({"log_bf": self.log_bf, "bf": bf, "probability": special.expit(self.log_bf)})

    def plot(self, ax: Axes | None = None) -> Axes:
        """A curve over the first setting for each combination of the others."""
        others = list(self.log_bf.index.names[1:])
        table = self.log_bf.unstack(others) if others else self.log_bf.to_frame()
        return plots.curves(table, f"log {self.method} Bayes factor", ax, reference=0)


def prior_sensitivity(
    first: Model,
    second: Model,
    y: Any,
    vary: Mapping[str, Any],
    *,
    of: Literal["first", "second", "both"] = "first",
    method: Callable[..., BayesFactor] = bayes_factor,
    **options: Any,
) -> Sensitivity:
    """Recomputes `method(first, second, y, **options)` for each combination in `vary`, such as {"tau2": [1, 10]}.

    `of` says whose settings they are. A model must be a dataclass to be varied.
    """
    check_choice(of, "of", ("first", "second", "both"))
    if not isinstance(vary, Mapping) or not vary or any(np.ndim(v) != 1 or len(v) == 0 for v in vary.values()):
        raise InputError("vary must map the names of settings to lists of values, such as {'tau2': [1, 10, 100]}.")
    grid = pd.MultiIndex.from_product([pd.Index(values).unique() for values in vary.values()], names=list(vary))
    results = []
    for values in grid:
        settings = dict(zip(vary, values, strict=True))
        models = _replace(first, settings, of != "second"), _replace(second, settings, of != "first")
        results.append(method(*models, y, **options))
    index = grid if len(vary) > 1 else grid.get_level_values(0)
    return Sensitivity(pd.Series([result.log_bf for result in results], index, name="log_bf"), results[0].method)


def _replace(model: Any, settings: Mapping[str, Any], varied: bool) -> Model:
    if not varied:
        return model
    if not dataclasses.is_dataclass(type(model)):
        raise InputError(f"{type(model).__name__} must be a dataclass for its settings to be varied.")
    known = [field.name for field in dataclasses.fields(model) if field.init]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"{type(model).__name__} has no setting {listed(unknown)}; it has {', '.join(known)}. "
            "Check that `of` names the model you mean."
        )
    return dataclasses.replace(model, **settings)
