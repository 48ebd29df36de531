"""Priors on the coefficients of a model, and on which model it is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pyimpl.inputs import check_number
from pyimpl.polynomial import InverseGamma


@dataclass(frozen=True)
class GPrior:
    """Zellner's prior: β | σ² ~ N(0, g σ² (XᵀX)⁻¹) and p(σ²) ∝ 1/σ². By default g is the number of rows."""

    g: float | None = None

    def __post_init__(self) -> None:
        if self.g is not None:
            check_number(self.g, "g", at_least=1e-100, at_most=1e100)


@dataclass(frozen=True)
class RidgePrior:
    """Doucet's spike-and-slab prior: an included β_j | σ² ~ N(0, δ² σ²), and σ² ~ InverseGamma(ν0/2, γ0/2).

    It depends on the units of X and y. An InverseGamma `delta2` is estimated from the data, by MCMC.
    """

    delta2: float | InverseGamma = 1.0
    nu0: float = 2.0
    gamma0: float = 2.0

    def __post_init__(self) -> None:
        if not isinstance(self.delta2, InverseGamma):
            check_number(self.delta2, "delta2", above=0)
        check_number(self.nu0, "nu0", at_least=0)
        check_number(self.gamma0, "gamma0", at_least=0)


@dataclass(frozen=True)
class BernoulliInclusion:
    """Each variable is included independently, with this probability."""

    probability: float

    def __post_init__(self) -> None:
        check_number(self.probability, "probability", above=0, below=1)

    def log_odds(self, variables: int) -> np.ndarray:
        """The log prior odds of a model of size k + 1 against one of size k, for each k below `variables`."""
        return np.full(variables, np.log(self.probability) - np.log1p(-self.probability))


@dataclass(frozen=True)
class UniformInclusion:
    """Every model is equally likely, as in the lecture. It expects half of the variables to be included."""

    def log_odds(self, variables: int) -> np.ndarray:
        return np.zeros(variables)


@dataclass(frozen=True)
class BetaBinomialInclusion:
    """The inclusion probability is itself Beta(a, b). By default every model size is equally likely."""

    a: float = 1.0
    b: float = 1.0

    def __post_init__(self) -> None:
        check_number(self.a, "a", above=0)
        check_number(self.b, "b", above=0)

    def log_odds(self, variables: int) -> np.ndarray:
        size = np.arange(variables)
        return np.log(self.a + size) - np.log(self.b + (variables - 1 - size))


CoefficientPrior = GPrior | RidgePrior
ModelPrior = UniformInclusion | BernoulliInclusion | BetaBinomialInclusion
