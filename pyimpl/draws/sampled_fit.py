"""Conditional predictive ordinates, residuals and predictive p-values from the draws of any sampler."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.bayes_factors import SampledBayesFactor
from pyimpl.cross_validation import LeaveOneOut, sampling_error
from pyimpl.draws.parameters import as_draws
from pyimpl.errors import InputError
from pyimpl.inputs import as_vector, listed
from pyimpl.model import Replicates
from pyimpl.numerics.chains import relative_efficiency, split_r_hat, variance_of_mean
from pyimpl.pvalues import PValue, Statistic, check_question, counted_pvalue, in_tails

_FEWEST_DRAWS = 100
_FEWEST_IN_A_CHAIN = 20
_LARGEST_R_HAT = 1.1
_BLOCK_VALUES = 2**18


class UnreliableDrawsWarning(UserWarning):
    """The draws cannot support some of the estimates, nor their standard errors."""


@dataclass(frozen=True, eq=False)
class SampledLeaveOneOut(LeaveOneOut):
    """Each `_se` is a Monte Carlo error. That of `mean` is also that of `residual`."""

    log_cpo_se: pd.Series
    mean_se: pd.Series
    standardized_se: pd.Series
    log_pml_se: float
    pareto_k: pd.Series
    largest_k: float
    r_hat: pd.Series

    @property
    def unreliable(self) -> pd.Index:
        """The rows whose weights have too heavy a tail, or about whose likelihood the chains disagree."""
        return self.observed.index[~(self.pareto_k <= self.largest_k) | (self.r_hat > _LARGEST_R_HAT)]

    def summary(self) -> pd.DataFrame:
        errors = {name: getattr(self, name).to_numpy() for name in ("standardized_se", "log_cpo_se", "pareto_k")}
        return super().summary().assign(**errors)

    def pseudo_bayes_factor(self, second: LeaveOneOut) -> SampledPseudoBayesFactor:
        """This model over the second, whose result is exact or from independent draws."""
        if not np.array_equal(self.observed, second.observed):
            raise InputError("The two models were not fitted to the same observations in the same order.")
        difference = self.log_cpo.to_numpy() - second.log_cpo.to_numpy()
        se = math.hypot(self.log_pml_se, second.log_pml_se if isinstance(second, SampledLeaveOneOut) else 0)
        return SampledPseudoBayesFactor(float(difference.sum()), "pseudo", se, sampling_error(difference))


@dataclass(frozen=True)
class SampledPseudoBayesFactor(SampledBayesFactor):
    """`sampling_se` is how log_bf would vary with new data, and `log_bf_se` with new draws."""

    sampling_se: float


@dataclass(frozen=True, eq=False)
class SampledFit:
    """What a sampler says of each observation y_i at each draw of θ, as [draw, row] or [chain, draw, row].

    `log_likelihood` is log p(y_i | θ), `replicates` are new observations given θ, and `mean` and `variance` are their
    moments given θ. Each is needed only by the methods that use it. The moments may be one number, or have 1 for the
    length of an axis. `theta` maps names to draws, with the same leading axes, for statistics to see.
    """

    y: Any = field(repr=False)
    _: KW_ONLY
    log_likelihood: Any = field(default=None, repr=False)
    replicates: Any = field(default=None, repr=False)
    mean: Any = field(default=None, repr=False)
    variance: Any = field(default=None, repr=False)
    theta: Mapping[str, Any] = field(default_factory=dict, repr=False)
    shape: tuple[int, int, int] = field(init=False)  # chains, draws and rows

    def __post_init__(self) -> None:
        object.__setattr__(self, "y", as_vector(self.y))
        given = {name: getattr(self, name) for name in ("log_likelihood", "replicates", "mean", "variance")}
        arrays = {name: as_draws(values, name) for name, values in given.items() if values is not None}
        if (first := arrays.get("log_likelihood", arrays.get("replicates"))) is None:
            raise InputError("Give log_likelihood, for leave-one-out, or replicates, for p-values.")
        shape = (1, *first.shape) if first.ndim == 2 else first.shape
        if len(shape) != 3 or shape[2] != len(self.y):
            raise InputError(
                f"The draws must be [draw, row] or [chain, draw, row] with {len(self.y)} rows, not {first.shape}."
            )
        if shape[0] * shape[1] < _FEWEST_DRAWS or shape[1] < _FEWEST_IN_A_CHAIN:
            raise InputError(
                f"{shape[0]} chains of {shape[1]} draws are too few: give {_FEWEST_DRAWS} in all, "
                f"and {_FEWEST_IN_A_CHAIN} in each. Check that the axes are [chain, draw, row]."
            )
        object.__setattr__(self, "shape", shape)
        for name, array in arrays.items():
            if name in ("mean", "variance") and hasattr(given[name], "dims") and array.ndim == 2:
                array = array[..., None]
            fits = array.shape == first.shape or (name in ("mean", "variance") and _stretches(array, first))
            if not fits:
                raise InputError(
                    f"{name} has shape {array.shape}, but the draws have {first.shape}. "
                    "A mean or variance that all rows share needs a last axis of length 1."
                )
            object.__setattr__(self, name, np.broadcast_to(array, shape))
        if (self.mean is None) != (self.variance is None) or (arrays.get("variance", np.ones(1)) < 0).any():
            raise InputError("Give both mean and variance, or neither. A variance cannot be negative.")
        theta = {name: as_draws(values, f"theta[{name!r}]") for name, values in self.theta.items()}
        leading = first.shape[:-1]
        if wrong := [name for name, array in theta.items() if array.shape[: len(leading)] != leading]:
            raise InputError(f"The shape of {listed(wrong)} in theta must start with {leading}, as the draws' does.")
        flat = {name: array.reshape(-1, *array.shape[len(leading) :]) for name, array in theta.items()}
        object.__setattr__(self, "theta", flat)

    @classmethod
    def from_arviz(
        cls, data: Any, variable: str | None = None, *, mean: Any = None, variance: Any = None
    ) -> SampledFit:
        """From an InferenceData's observed_data, log_likelihood, posterior_predictive and posterior.

        `variable` names the observed one, if there are several. `mean` and `variance` may name posterior variables.
        """
        if not isinstance(data, Mapping) or "observed_data" not in data:
            raise InputError("Expected an InferenceData with observed_data. For arrays, call SampledFit itself.")
        groups = {name: data.get(name, {}) for name in ("log_likelihood", "posterior_predictive")}
        posterior = data.get("posterior", {})
        names = [name for name in data["observed_data"] if any(name in group for group in groups.values())]
        if variable is None and len(names) == 1:
            (variable,) = names
        if variable not in names:
            raise InputError(
                "variable must name an observed variable that has a log_likelihood or a posterior_predictive: "
                f"{listed(names) or 'there is none, so compute them first'}."
            )
        observed = data["observed_data"][variable]

        def by_row(values: Any) -> Any:
            if isinstance(values, str):
                if values not in posterior:
                    raise InputError(f"The posterior has no {values!r}; it has {listed(posterior)}.")
                values = posterior[values]
            if not hasattr(values, "dims"):
                return values
            if set(values.dims) <= {"chain", "draw", *observed.dims}:
                values = values.reindex_like(observed).broadcast_like(observed)
                values = values.transpose("chain", "draw", *observed.dims, missing_dims="ignore")
            if "draw" not in values.dims:
                return values.to_numpy().ravel()
            array = as_draws(values, repr(values.name))
            return array.reshape(*array.shape[:2], -1)

        log_likelihood, replicates = (by_row(group.get(variable)) for group in groups.values())
        y = observed.to_series() if observed.dims else observed.item()
        moments = {"mean": by_row(mean), "variance": by_row(variance)}
        return cls(y, log_likelihood=log_likelihood, replicates=replicates, theta=dict(posterior), **moments)

    def leave_one_out(self) -> SampledLeaveOneOut:
        """Reweights the draws by 1 / p(y_i | θ), smoothed by ArviZ. It warns of rows where that cannot be trusted.

        Residuals come from `mean` and `variance`; failing those, from the noisier `replicates`; or else are NaN.
        """
        if self.log_likelihood is None:
            raise InputError("Leave-one-out needs log_likelihood: log p(y_i | θ) for each draw and row.")
        chains, draws, n = self.shape
        step, total_influence, blocks = max(1, _BLOCK_VALUES // (chains * draws)), np.zeros((chains, draws)), []
        for start in range(0, n, step):
            columns, influence = self._leave_out(slice(start, start + step))
            blocks.append(columns)
            total_influence += influence
        series = {
            name: pd.Series(np.concatenate([block[name] for block in blocks]), self.y.index, name=name)
            for name in blocks[0]
        }
        result = SampledLeaveOneOut(
            observed=self.y,
            log_pml_se=math.sqrt(variance_of_mean(total_influence)),
            largest_k=min(1 - 1 / math.log10(chains * draws), 0.7),
            **series,
        )
        if len(rows := result.unreliable):
            warnings.warn(
                f"Leave-one-out cannot be trusted in row {listed(rows)}: Pareto k is above {result.largest_k:.2g}, or "
                f"R-hat above {_LARGEST_R_HAT}. Sample for longer, or refit the model without each of those rows.",
                UnreliableDrawsWarning,
                stacklevel=2,
            )
        return result

    def pvalue(self, statistic: str | Statistic, tail: Literal["upper", "lower", "two-sided"] = "upper") -> PValue:
        """As `predictive_pvalue`. For the train/test p-value, fit the training rows and give the test rows as y."""
        check_question(statistic, tail)
        if self.replicates is None:
            raise InputError("A p-value needs replicates: a new data set for each draw.")
        if statistic == "chi_square" and self.mean is None:
            raise InputError("The chi_square statistic needs the mean and variance of each row given θ.")
        chains, draws, n = self.shape
        step, blocks = max(1, _BLOCK_VALUES // n), []
        for chain in range(chains):
            for start in range(0, draws, step):
                part = slice(start, min(start + step, draws))
                theta = {name: values[chain * draws :][part] for name, values in self.theta.items()}
                moments = (np.full(1, np.nan) if v is None else v[chain, part] for v in (self.mean, self.variance))
                given = Replicates(theta, self.replicates[chain, part], *moments)
                blocks.append(in_tails(statistic, self.y.to_numpy(), given))
        flags = np.hstack(blocks).reshape(2, chains, draws)
        if (r_hat := split_r_hat(flags.astype(float)).max()) > _LARGEST_R_HAT:
            message = f"The chains disagree about the p-value: R-hat is {r_hat:.3g}. Sample for longer."
            warnings.warn(message, UnreliableDrawsWarning, stacklevel=2)
        efficiency = float(relative_efficiency(flags.astype(float)).min())
        return counted_pvalue(flags.sum(axis=(1, 2)), chains * draws, statistic, tail, efficiency)

    def _leave_out(self, rows: slice) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The result's columns for these rows, and each draw's influence on the sum of their log CPOs."""

        def part(values: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(np.moveaxis(values[..., rows], -1, 0))

        def average(values: np.ndarray) -> np.ndarray:
            return (weights * values).mean(axis=(1, 2), keepdims=True)

        log_likelihood = part(self.log_likelihood)
        log_weights, pareto_k = _smoothed_log_weights(log_likelihood)
        weights, size = np.exp(log_weights), log_weights[0].size
        log_cpo = special.logsumexp(log_weights + log_likelihood, axis=(1, 2), keepdims=True) - math.log(size)
        # Each estimate is a ratio of averages, so its error is that of the average of its linearised terms.
        on_log_cpo = np.exp(log_weights + log_likelihood - log_cpo) - weights
        columns = {"log_cpo": log_cpo, "log_cpo_se": np.sqrt(variance_of_mean(on_log_cpo))}
        columns |= {"pareto_k": pareto_k, "r_hat": split_r_hat(log_likelihood)}
        if self.mean is None and self.replicates is None:
            unknown = np.full(len(weights), np.nan)
            columns |= dict.fromkeys(("mean", "variance", "residual", "mean_se", "standardized_se"), unknown)
        else:
            y = self.y.to_numpy()[rows, None, None]
            errors = y - part(self.replicates if self.mean is None else self.mean)
            residual = average(errors)
            squares = (errors - residual) ** 2 + (0 if self.mean is None else part(self.variance))
            variance, on_residual = average(squares), weights * (errors - residual)
            with np.errstate(divide="ignore", invalid="ignore"):
                on_ratio = (on_residual - residual / (2 * variance) * weights * (squares - variance)) / np.sqrt(
                    variance
                )
            columns |= {"mean": y - residual, "variance": variance, "residual": residual}
            columns |= {"mean_se": np.sqrt(variance_of_mean(on_residual))}
            columns |= {"standardized_se": np.sqrt(variance_of_mean(on_ratio))}
        return {name: values.ravel() for name, values in columns.items()}, on_log_cpo.sum(axis=0)


def _stretches(array: np.ndarray, full: np.ndarray) -> bool:
    """Whether it is one number, one for each row, or has every axis of `full` at its length or at 1."""
    sizes = zip(reversed(array.shape), reversed(full.shape), strict=False)
    return array.ndim in (1, full.ndim) and all(size in (1, wanted) for size, wanted in sizes)


def _smoothed_log_weights(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For [row, chain, draw]: log weights whose exponentials average 1, and each row's Pareto k."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # a notice about ArviZ's next version
            from arviz import psislw
    except ImportError as error:
        raise ImportError('Leave-one-out from draws needs ArviZ: pip install ".[draws]" in the checkout.') from error
    efficiency = relative_efficiency(np.exp(log_likelihood - log_likelihood.max(axis=(1, 2), keepdims=True)))
    # A likelihood that θ does not move has equal weights, and no tail to fit.
    log_weights, pareto_k = np.zeros_like(log_likelihood), np.full(len(log_likelihood), -np.inf)
    for row in np.flatnonzero(np.ptp(log_likelihood, axis=(1, 2)) > 0):
        with np.errstate(all="ignore"):
            smoothed, pareto_k[row] = psislw(-log_likelihood[row].ravel(), reff=efficiency[row])
        log_weights[row].flat = smoothed + math.log(smoothed.size)
    return log_weights, pareto_k
