"""The conjugate update of Doucet's linear model, as one least-squares problem with the prior as extra rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from pyimpl.errors import InputError
from pyimpl.numerics.least_squares import Factor, extended, factorise
from pyimpl.numerics.saddle_point import gamma_rest

# A column that the earlier ones explain to this share of its length is their combination, up to rounding.
_COLLINEAR = 1e-14
# The second factorisation loses this factor of the working precision at most.
_MAX_LOSS = 1e5


@dataclass(frozen=True, eq=False)
class NormalInverseGamma:
    """β_j | σ² ~ Normal(mean_j, delta2_j σ²) and σ² ~ InverseGamma(nu0 / 2, gamma0 / 2).

    `delta2` has a column per coefficient, and may have a row per member of a batch. An infinite one is a flat prior.
    """

    names: Sequence[object]
    mean: np.ndarray
    delta2: np.ndarray
    nu0: float
    gamma0: float
    exact_columns: bool = True  # false if they may have been computed from one another, and rounded

    def update(self, data: np.ndarray, n: int, power: float = 1) -> Update:
        """`data` holds extended rows [X y] with the cross-products of n observations; it too may be a batch."""
        prior_rows, prior_weights = self.as_rows()
        rows = np.concatenate([data, extended(np.broadcast_to(prior_rows, data.shape[1:-2] + prior_rows.shape))], -2)
        data_weights = np.full((*self.delta2.shape[:-1], data.shape[-2]), math.sqrt(power))
        update = Update(self, factorise(rows, np.concatenate([data_weights, prior_weights], -1)), power * n)
        update.refuse_lost_precision()
        return update

    def as_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The prior as rows of [X y] and their weights: one that observes each coefficient, and one for γ0."""
        rows = np.eye(len(self.mean) + 1)
        rows[:-1, -1] = self.mean
        return rows, np.insert(self.delta2**-0.5, len(self.mean), math.sqrt(self.gamma0), axis=-1)


@dataclass(frozen=True, eq=False)
class Update:
    """β | σ² ~ Normal(μ, σ² Σ) and σ² ~ InverseGamma(df / 2, sum_of_squares / 2), for each member of the batch."""

    prior: NormalInverseGamma
    factor: Factor
    n: float

    @cached_property
    def flat(self) -> np.ndarray:
        return np.isinf(np.atleast_2d(self.prior.delta2)[0])

    @property
    def df(self) -> float:
        return self.prior.nu0 + self.n - int(self.flat.sum())

    @cached_property
    def root_sum_of_squares(self) -> np.ndarray:
        return self.factor.pivots[..., -1] * self.factor.scale[..., -1]

    @cached_property
    def undetermined(self) -> np.ndarray:
        """For each column of [X y], whether neither the prior nor the data pin down its coefficient (for y, σ²)."""
        unexplained = self.factor.pivots if self.prior.exact_columns else self.factor.margins
        return np.append(self.flat, self.prior.gamma0 == 0) & (unexplained < _COLLINEAR)

    @cached_property
    def diverges(self) -> np.ndarray:
        # n is power × rows, and (k / n) × n can round to just above k.
        return np.asarray(self.undetermined.any(axis=-1) | (self.df <= 1e-15 * self.n))

    def log_marginal(self) -> tuple[np.ndarray, ...]:
        nu0, gamma0, half = self.prior.nu0, self.prior.gamma0, self.df / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            log_volume = np.log(self.factor.pivots * self.factor.scale)[..., :-1].sum(axis=-1)
            log_volume += np.log(self.prior.delta2[..., ~self.flat]).sum(axis=-1) / 2
            # log σ̂ = exponent · log 2 + log mantissa, so that the bulk of n log σ̂ is a term that models share.
            mantissa, exponent = np.frexp(self.root_sum_of_squares / np.sqrt(self.df))
            rest = gamma_rest(half) - log_volume + self.flat.sum() * math.log(2 * math.pi) / 2
            rest -= (self.df - self.n) * (exponent * math.log(2) + 0.5)
            shared = -self.n * (exponent * math.log(2) + (math.log(2 * math.pi) + 1) / 2)
            terms = shared, -self.df * np.log(mantissa), rest
        constant = nu0 / 2 * math.log(gamma0 / 2) - special.gammaln(nu0 / 2) if nu0 > 0 and gamma0 > 0 else 0.0
        return tuple(np.where(self.diverges, np.inf, term) for term in (*terms, constant))

    def residuals(self, solved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """y − Xμ from rows [X y] R⁻¹, and a matrix W with W Wᵀ = X Σ Xᵀ."""
        return solved[..., -1] * self.root_sum_of_squares[..., None], solved[..., :-1]

    def downdates(self, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From all the fitted rows [X y] R⁻¹: each one's residual, and 1 less its leverage in the space of X and y."""
        leverage = np.einsum("ij,ij->i", basis, basis)
        remaining, near_one = 1 - leverage, np.flatnonzero(leverage > 0.99)
        if near_one.size:
            # H is a projection, so H_ii (1 − H_ii) = Σ_j≠i H_ij², which does not cancel.
            prior_rows, weights = self.prior.as_rows()
            hat = basis[near_one] @ np.vstack([basis, self.factor.solve(extended(prior_rows)) * weights[:, None]]).T
            hat[np.arange(len(near_one)), near_one] = 0
            remaining[near_one] = (hat**2).sum(axis=1) / leverage[near_one]
        return basis[:, -1] * self.root_sum_of_squares, remaining

    def fitted(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Xμ for extended rows X, and W as above."""
        rows = np.concatenate([design, np.zeros_like(design[..., :1])], axis=-1)
        residuals, spread = self.residuals(self.factor.solve(rows))
        return -residuals, spread

    def predictive(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The location and scale of the Student t distribution of a new observation at each row."""
        location, spread = self.fitted(design)
        return location, self.root_sum_of_squares[..., None] * np.sqrt((1 + (spread**2).sum(axis=-1)) / self.df)

    def refuse_lost_precision(self) -> None:
        triangles = self.factor.second[~self.diverges]
        with np.errstate(all="ignore"):
            nudged = triangles + 1e-30 * np.eye(triangles.shape[-1])
            lost = ~(np.abs(np.linalg.inv(nudged)) < _MAX_LOSS).all(axis=(0, 1))
        if lost.any():
            names = [*self.prior.names, "y"]
            raise InputError(
                f"Column {names[int(np.argmax(lost))]!r} matches a combination of the earlier ones to 20 digits, and "
                "the prior is too vague to make up for it. Centre and scale the data, drop the column or lower delta2."
            )
