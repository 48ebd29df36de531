"""The evidence of any model by bridge sampling (Meng and Wong, 1996), between its posterior and a fitted normal."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.bayes_factors import SampledBayesFactor
from pyimpl.draws.parameters import Bounds, Parameters, read_bounds, read_parameters
from pyimpl.errors import ConvergenceError, InputError
from pyimpl.inputs import listed
from pyimpl.numerics.chains import relative_efficiency, split_r_hat, variance_of_mean
from pyimpl.numerics.least_squares import triangle

_FEWEST_DRAWS = 200
_FEWEST_IN_A_CHAIN = 20
_FEWEST_EFFECTIVE = 100
_MOST_PARAMETERS = 2000
_MOST_ITERATIONS = 1000
_LARGEST_R_HAT = 1.1
_LARGEST_SE = 0.2  # beyond it a few draws carry the bridge, and the error is itself unreliable
_LARGEST_MISMATCH = 6.0
_PROBES = 8
_POINTS_AT_ONCE = 512  # few enough that the arrays inside log_density stay in the cache


@dataclass(frozen=True)
class BridgeEstimate:
    """`se` is the Monte Carlo error of `log_evidence`. `overlap` is 1 for a normal posterior, and 0 at worst."""

    log_evidence: float
    se: float
    overlap: float
    effective_draws: float
    r_hat: float
    iterations: int

    def bayes_factor(self, second: BridgeEstimate | float) -> SampledBayesFactor:
        """This model over the second, which is an independent estimate or an exact log evidence."""
        value, se = (second.log_evidence, second.se) if isinstance(second, BridgeEstimate) else (float(second), 0.0)
        return SampledBayesFactor(self.log_evidence - value, "bridge sampling", math.hypot(self.se, se))

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(vars(self), index=["bridge sampling"])


def bridge_sampling(
    draws: Any,
    log_density: Callable[[Any], Any],
    *,
    bounds: Mapping[Hashable, Any] | None = None,
    variables: Sequence[Hashable] | None = None,
    vectorized: bool = False,
    rng: np.random.Generator | int | None = None,
) -> BridgeEstimate:
    """log ∫ exp(log_density), where log_density is log likelihood + log prior with every constant.

    `draws` come from the posterior, in the order sampled: an array as [draw, parameter] or [chain, draw, parameter],
    a DataFrame, a mapping of arrays as [chain, draw, ...], an xarray Dataset or an InferenceData. `log_density` takes
    one draw: a vector if `draws` is an array, and otherwise a dict by name. If `vectorized`, it takes many along a
    new first axis. `bounds` maps a name or column position to (lower, upper), and `variables` picks the free ones.
    """
    parameters = read_parameters(draws, variables)
    _check_draws(parameters)
    target = _Target(parameters, read_bounds(bounds, parameters), log_density, vectorized)
    free = target.bounds.release(parameters.values)
    r_hat = _check_mixing(free, parameters.labels)

    # The first half of each chain shapes the normal and the second enters the bridge. Using a draw twice biases it.
    dimension, chains, length = free.shape
    centre, root = _fit_normal(free[..., : length // 2].reshape(dimension, -1), parameters.labels)
    posterior = free[..., length // 2 :].reshape(dimension, -1)
    target.check_dependence(posterior)
    whitened = np.linalg.inv(root) @ (posterior - centre), np.random.default_rng(rng).standard_normal(posterior.shape)
    log_peak = -np.log(np.diag(root)).sum() - dimension / 2 * math.log(2 * math.pi)
    at_posterior, at_normal = (
        target(points) - log_peak + np.einsum("ij,ij->j", z, z) / 2
        for points, z in zip((posterior, centre + root @ whitened[1]), whitened, strict=True)
    )
    if np.isinf(at_posterior).any():
        raise InputError("log_density is -inf at some of the posterior draws, so they are not of this model.")

    efficiency = float(relative_efficiency(at_posterior.reshape(chains, -1)))
    log_evidence, iterations, terms = _iterate(at_posterior, at_normal, efficiency)
    overlap = float(terms[0].mean() * (1 + efficiency))
    weights = terms / terms.mean(axis=1, keepdims=True)
    se = _error_of_difference(weights, chains)
    if not se <= _LARGEST_SE:
        raise ConvergenceError(
            f"The posterior and its normal approximation overlap too little ({overlap:.2g}): the log evidence would "
            f"have an error of {se:.2g} or more. Give more draws, or parameters whose posterior is nearer to normal."
        )
    _check_match(weights, whitened, chains, parameters.labels)
    return BridgeEstimate(log_evidence, se, overlap, efficiency * len(at_posterior), r_hat, iterations)


@dataclass(frozen=True, eq=False)
class _Target:
    """The user's log density, carried over to unbounded parameters as [parameter, point]."""

    parameters: Parameters
    bounds: Bounds
    log_density: Callable[[Any], Any]
    vectorized: bool

    def __call__(self, free: np.ndarray) -> np.ndarray:
        points, log_jacobian = self.bounds.confine(free)
        blocks = np.array_split(points, 1 + points.shape[1] // _POINTS_AT_ONCE, axis=1)
        return np.concatenate([self._evaluate(block) for block in blocks]) + log_jacobian

    def check_dependence(self, free: np.ndarray) -> None:
        """Over an unbounded variable that the density ignores the integral is infinite, but the bridge looks sound."""
        points, _ = self.bounds.confine(free[:, np.linspace(0, free.shape[1] - 1, _PROBES).astype(int)])
        before, ignored = self._evaluate(points), []
        for name, span in self.parameters.spans.items():
            moved = points.copy()
            moved[span] = np.roll(moved[span], 1, axis=1)
            if np.isinf(self.bounds.upper[span] - self.bounds.lower[span]).any() and np.array_equal(
                self._evaluate(moved, strict=False), before
            ):
                ignored.append(name)
        if ignored:
            raise InputError(
                f"log_density does not depend on {listed(ignored)}. Leave derived quantities out with variables=, "
                "and give a parameter with a uniform prior its bounds."
            )

    def _evaluate(self, points: np.ndarray, strict: bool = True) -> np.ndarray:
        given, count = self.parameters.as_given(points), points.shape[1]
        with np.errstate(all="ignore"):
            if self.vectorized:
                result = self.log_density(given)
            elif self.parameters.named:
                result = [
                    self.log_density(dict(zip(given, draw, strict=True))) for draw in zip(*given.values(), strict=True)
                ]
            else:
                result = [self.log_density(draw) for draw in given]
        values = np.asarray(result, dtype=float)
        if values.shape[:1] != (count,) or values.size != count:
            raise InputError(
                f"log_density must give one number for each draw, but gave shape {values.shape} for {count} draws. "
                "Sum it over the observations, and pass vectorized=True only if it takes many draws at once."
            )
        if strict and not (valid := values.ravel() < np.inf).all():
            where = (
                f"{name} = {value:.4g}"
                for name, value in zip(self.parameters.labels, points[:, np.argmin(valid)], strict=True)
            )
            raise InputError(
                f"log_density is NaN or +inf at {listed(where)}. Give each bounded parameter its bounds, "
                "or return -inf where the density is 0."
            )
        return values.ravel()


def _check_draws(parameters: Parameters) -> None:
    dimension, chains, length = parameters.values.shape
    needed = max(_FEWEST_DRAWS, 4 * dimension)
    if dimension > _MOST_PARAMETERS or chains * length < needed or length < _FEWEST_IN_A_CHAIN:
        raise InputError(
            f"There are {chains} chains of {length} draws of {dimension} parameters. Bridge sampling takes up to "
            f"{_MOST_PARAMETERS} parameters, and needs {needed} draws in all and {_FEWEST_IN_A_CHAIN} in a chain. "
            "Check that the axes are [chain, draw, parameter]."
        )
    whole = (parameters.values == np.rint(parameters.values)) & (np.abs(parameters.values) < 2.0**40)
    if (discrete := whole.all(axis=(1, 2))).any():
        raise InputError(
            f"The draws of {listed(parameters.labels[discrete])} are all whole numbers, but the parameters must be "
            "continuous. Sum discrete ones out of log_density, and leave them out with variables=."
        )


def _check_mixing(free: np.ndarray, labels: pd.Index) -> float:
    r_hat = split_r_hat(free)
    if (unsettled := r_hat > _LARGEST_R_HAT).any():
        raise ConvergenceError(
            f"The draws of {listed(labels[unsettled])} have not settled: split R-hat reaches {r_hat.max():.3g}, "
            f"above {_LARGEST_R_HAT}. Drop the warm-up, or sample for longer."
        )
    effective = relative_efficiency(free) * free[0].size
    if (slow := effective < _FEWEST_EFFECTIVE).any():
        raise ConvergenceError(
            f"The draws of {listed(labels[slow])} mix too slowly: they are worth {effective.min():.0f} independent "
            f"ones, and the error is understated below {_FEWEST_EFFECTIVE}. Sample for longer."
        )
    return float(r_hat.max())


def _fit_normal(free: np.ndarray, labels: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The mean as a column, and the covariance's Cholesky factor. QR keeps the digits of close correlations."""
    centre = free.mean(axis=1, keepdims=True)
    root = triangle((free - centre).T).T / math.sqrt(free.shape[1] - 1)
    # Draws are often stored as single floats, whose rounding would otherwise pass for a spread.
    floor = 1e-6 * np.linalg.norm(root, axis=1) + 1e-14 * np.abs(centre[:, 0])
    if (dependent := np.diag(root) <= floor).any():
        raise InputError(
            f"The draws of {listed(labels[dependent])} are constant, or follow from the earlier parameters. Keep only "
            "free ones: leave derived quantities out with variables=, and drop one element of a simplex."
        )
    return centre, root


def _iterate(at_posterior: np.ndarray, at_normal: np.ndarray, efficiency: float) -> tuple[float, int, np.ndarray]:
    """From the log of density over normal at both samples: the log evidence, and the terms whose means it balances."""
    origin = float(np.median(at_posterior))
    log_odds, shift = np.array([at_posterior, at_normal]) - origin + math.log(efficiency), 0.0
    for iteration in range(1, _MOST_ITERATIONS + 1):
        terms = special.expit((log_odds - shift) * [[-1], [1]])
        of_posterior, of_normal = terms.mean(axis=1)
        if min(of_posterior, of_normal) == 0:
            break
        step = math.log(of_normal / (efficiency * of_posterior))
        if abs(step) < 1e-8:
            return origin + shift, iteration, terms
        shift += step
    raise ConvergenceError(
        "The bridge did not converge: the posterior and its normal approximation hardly overlap. Check that "
        "log_density is the density of these draws; then give more draws, or parameters nearer to normal."
    )


def _error_of_difference(terms: np.ndarray, chains: int) -> float:
    """Of the means of terms[0], at the posterior's chains, and terms[1], at the normal's independent draws."""
    posterior, normal = terms
    return math.sqrt(variance_of_mean(posterior.reshape(chains, -1)) + normal.var(ddof=1) / len(normal))


def _check_match(weights: np.ndarray, whitened: Sequence[np.ndarray], chains: int, labels: pd.Index) -> None:
    """Weighted, both samples stand for the same bridge. If their moments differ, the draws are of another density."""
    for label, pair in zip(labels, zip(*whitened, strict=True), strict=True):
        mismatch = 0.0
        for moment in (np.array(pair), np.abs(pair)):
            means = np.einsum("ij,ij->i", weights, moment) / moment.shape[1]
            error = _error_of_difference(weights * (moment - means.mean()), chains)
            mismatch = max(mismatch, abs(means[0] - means[1]) / error)
        if mismatch > _LARGEST_MISMATCH:
            raise ConvergenceError(
                f"The draws do not follow log_density: they differ from it in {label!r} by {mismatch:.0f} standard "
                "errors. Look for a missing prior, Jacobian or bound, or for a sampler that has not converged."
            )
