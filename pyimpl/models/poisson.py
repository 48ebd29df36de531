"""Poisson counts with a gamma prior on their rate."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from pyimpl import plots
from pyimpl.errors import ImproperPriorError
from pyimpl.inputs import as_counts, as_vector, refuse_rows, store_number, tail_of_level
from pyimpl.model import Conditionals, Model, Posterior, Replicates, Terms
from pyimpl.models.row_settings import at_rows, label_rows, sum_of_others
from pyimpl.numerics.saddle_point import deviance, factorial_rest, gamma_rest, log_poisson
from pyimpl.numerics.tails import LogTails, negative_binomial_tails

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class PoissonGamma(Model):
    """y_i ~ Poisson(λ · exposure_i) and λ ~ Gamma(shape, rate).

    A shape or rate of 0 is the improper prior λ^(shape − 1) e^(−rate λ): (1, 0) is flat and (1/2, 0) is Jeffreys'.
    """

    shape: float
    rate: float
    exposure: Any = field(default=1.0, repr=False)
    _exposure: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        store_number(self, "shape", at_least=0)
        store_number(self, "rate", at_least=0)
        exposure = as_vector(self.exposure, "exposure")
        refuse_rows(exposure, exposure.to_numpy() <= 0, "is not positive", "Drop rows without exposure.")
        object.__setattr__(self, "_exposure", exposure.to_numpy(copy=True))

    @property
    def proper(self) -> bool:
        return self.shape > 0 and self.rate > 0

    def check(self, y: Any) -> pd.Series:
        return label_rows(as_counts(y), y, self.exposure, "exposure")

    def log_marginal(self, y: np.ndarray, rows: np.ndarray, power: float) -> Terms:
        counts, exposure = y[rows], at_rows(self._exposure, rows)
        total, time = counts.sum(axis=1), exposure.sum(axis=1)
        best_fit = log_poisson(counts, (total / time)[:, None] * exposure).sum(axis=1)
        return power * best_fit, _log_occam_factor(self.shape, self.rate, power * total, power * time)

    def conditionals(self, y: np.ndarray) -> Conditionals:
        exposure = at_rows(self._exposure, np.arange(len(y)))
        shape, rate = self.shape + sum_of_others(y), self.rate + sum_of_others(exposure)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = exposure * shape / rate
            log_density = _log_occam_factor(shape, rate, y, exposure) - factorial_rest(y)
            variance = mean * (1 + exposure / rate)
        return Conditionals(np.where((shape > 0) & (rate > 0), log_density, np.nan), mean, variance, y - mean)

    def update(self, y: np.ndarray, rows: np.ndarray) -> GammaPosterior:
        shape = self.shape + float(y[rows].sum())
        if shape == 0:
            raise ImproperPriorError(
                "With shape 0 and only zero counts the posterior is improper. Use a shape above 0."
            )
        return GammaPosterior(shape, self.rate + float(at_rows(self._exposure, rows).sum()), self)


@dataclass(frozen=True)
class GammaPosterior(Posterior):
    """λ ~ Gamma(shape, rate). Statistics see it as theta["rate"]."""

    shape: float
    rate: float
    model: PoissonGamma = field(repr=False)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        tail = tail_of_level(level)
        row = {
            "mean": self.shape,
            "sd": np.sqrt(self.shape),
            "lower": special.gammaincinv(self.shape, tail),
            "upper": special.gammainccinv(self.shape, tail),
        }
        return pd.DataFrame(row, index=["rate"]) / self.rate

    def plot(self, ax: Axes | None = None) -> Axes:
        """The posterior density, with the prior's if it is proper."""
        shapes = {"prior": (self.model.shape, self.model.rate)} if self.model.proper else {}
        shapes["posterior"] = (self.shape, self.rate)
        spans = [special.gammaincinv(a, [1e-4, 0.999]) / b for a, b in shapes.values()]
        grids = [np.linspace(low, high, 300) for low, high in spans]
        grid = np.unique(np.maximum(grids, 1e-3 * grids[-1][-1]))
        curves = {name: np.exp(-deviance(a, b * grid) - gamma_rest(a)) / grid for name, (a, b) in shapes.items()}
        return plots.densities(pd.DataFrame(curves, index=pd.Index(grid, name="rate λ")), ax)

    def replicate(self, rows: np.ndarray, draws: int, rng: np.random.Generator) -> Replicates:
        rate = rng.gamma(self.shape, 1 / self.rate, draws)
        mean = rate[:, None] * at_rows(self.model._exposure, rows)
        return Replicates({"rate": rate}, rng.poisson(mean), mean, mean)

    def log_tails(self, statistic: str, y: np.ndarray, rows: np.ndarray) -> LogTails | None:
        if statistic != "sum":
            return None
        return negative_binomial_tails(y[rows].sum(), self.shape, at_rows(self.model._exposure, rows).sum() / self.rate)


def _log_occam_factor(shape: ArrayLike, rate: ArrayLike, total: np.ndarray, time: np.ndarray) -> np.ndarray:
    """log of marginal over maximised likelihood: likelihood × prior / posterior, all at the posterior mean of λ."""
    mean = (shape + total) / (rate + time)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_prior = np.where(
            np.greater(shape, 0) & np.greater(rate, 0),
            -deviance(shape, rate * mean) - gamma_rest(shape),
            special.xlogy(shape, mean) - rate * mean,
        )
        return log_prior - deviance(total, time * mean) + gamma_rest(shape + total)
