"""Linear and polynomial regression with a normal-inverse-gamma prior."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.averaging import Prediction, average_predictions
from pyimpl.errors import ImproperPriorError, InputError
from pyimpl.inputs import as_matrix, as_new_rows, as_vector, check_number, check_whole, listed, refuse_rows
from pyimpl.model import Conditionals, Model, Posterior, Replicates, Terms
from pyimpl.models.normal_inverse_gamma import NormalInverseGamma, Update
from pyimpl.models.row_settings import label_rows
from pyimpl.numerics.least_squares import compress, extended, extended_powers, triangle
from pyimpl.numerics.tails import LogTails, chi_square_discrepancy_tails, student_tails

MAX_ORDER = 30
_MAX_COLUMNS = 2000
_BATCH_VALUES = 2**18
_LEAST_REDUCTION = 64
# Where a row's leverage is closer to 1 than this, taking the row out of the fit leaves too few digits.
_SAFE_DOWNDATE = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class _Regression(Model):
    delta2: float | Mapping[Any, float]
    nu0: float
    gamma0: float
    mean: float | Mapping[Any, float] = 0.0
    _design: np.ndarray = field(init=False, repr=False)
    _prior: NormalInverseGamma = field(init=False, repr=False)

    @abstractmethod
    def design(self, X: Any) -> tuple[np.ndarray, pd.Index]:
        """The extended rows of the design matrix at these predictors, and their labels."""

    def _prepare(self, design: np.ndarray, names: list[Any], *, exact_columns: bool) -> None:
        if not 0 < len(names) <= _MAX_COLUMNS:
            raise InputError(f"A regression takes 1 to {_MAX_COLUMNS} columns, not {len(names)}.")
        delta2 = [
            value if value == math.inf else check_number(value, "delta2", above=0)
            for value in _by_column(self.delta2, names, "delta2")
        ]
        mean = [check_number(value, "mean") for value in _by_column(self.mean, names, "mean", default=0.0)]
        nu0, gamma0 = check_number(self.nu0, "nu0", at_least=0), check_number(self.gamma0, "gamma0", at_least=0)
        object.__setattr__(self, "_design", design)
        prior = NormalInverseGamma(names, np.array(mean), np.array(delta2), nu0, gamma0, exact_columns)
        object.__setattr__(self, "_prior", prior)

    @property
    def proper(self) -> bool:
        return bool(np.isfinite(self._prior.delta2).all()) and self.nu0 > 0 and self.gamma0 > 0

    @property
    def training_size(self) -> int:
        return max(1, int(np.isinf(self._prior.delta2).sum()) + (self.nu0 == 0 or self.gamma0 == 0))

    def log_marginal(self, y: np.ndarray, rows: np.ndarray, power: float) -> Terms:
        if rows.shape == (1, len(y)) and power == 1:
            return tuple(term[None] for term in self._proper_update(y, rows[0]).log_marginal())
        columns = self._design.shape[-1] + 1
        step = max(1, _BATCH_VALUES // (columns * (columns + rows.shape[1])))
        batches = np.split(rows, range(step, len(rows), step))
        data = (self.reduced(y, batch[0])[:, None] if step == 1 else self.data(y, batch) for batch in batches)
        updates = (self._prior.update(each, rows.shape[1], power) for each in data)
        return tuple(np.hstack([update.log_marginal() for update in updates]))

    def conditionals(self, y: np.ndarray) -> Conditionals:
        everything = np.arange(len(y))
        update = self._proper_update(y, everything)
        df = update.df - 1
        if df <= 0:
            return Conditionals(*np.full((4, len(y)), np.nan))
        error, remaining = update.downdates(self.whitened(update, y, everything))
        free = remaining + (error / update.root_sum_of_squares) ** 2  # 1 − the usual leverage
        with np.errstate(divide="ignore", invalid="ignore"):
            residual, scale = error / free, update.root_sum_of_squares * np.sqrt(remaining / df) / free
        mean = y - residual
        # Leverages add up to the number of columns at most, so only that many rows can need a fit of their own.
        for i in np.flatnonzero(remaining < _SAFE_DOWNDATE):
            others = self._prior.update(self.reduced(y, np.delete(everything, i)), len(y) - 1)
            if others.diverges:
                scale[i] = np.nan
            else:
                (residual[i],), _ = others.residuals(self.whitened(others, y, everything[[i]]))
                (mean[i],), (scale[i],) = others.predictive(self._design[:, [i]])
        log_peak = math.log(special.poch(df / 2, 0.5) / math.sqrt(math.pi * df))
        log_density = log_peak - np.log(scale) - (df + 1) / 2 * np.log1p((residual / scale) ** 2 / df)
        variance = scale**2 * (df / (df - 2) if df > 2 else np.inf)
        return Conditionals(log_density, mean, variance, residual)

    def update(self, y: np.ndarray, rows: np.ndarray) -> RegressionPosterior:
        return RegressionPosterior(self, self._proper_update(y, rows))

    def data(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The extended rows [X y] at these positions."""
        return np.concatenate([self._design[:, rows], extended(y[rows][..., None])], axis=-1)

    def reduced(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Extended rows with the cross-products of [X y] at these positions. Long data are never copied whole."""
        parts = self._parts(len(rows))
        if len(parts) == 1:
            return self.data(y, rows)
        return np.concatenate([compress(self.data(y, rows[part])) for part in parts], axis=-2)

    def whitened(self, update: Update, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """[X y] R⁻¹ at these positions, for the triangle R of the update."""
        solved = np.empty((len(rows), self._design.shape[-1] + 1))
        for part in self._parts(len(rows)):
            solved[part] = update.factor.solve(self.data(y, rows[part]))
        return solved

    def _parts(self, count: int) -> list[slice]:
        columns = self._design.shape[-1] + 1
        step = max(_BATCH_VALUES // columns, _LEAST_REDUCTION * columns)
        return [slice(start, start + step) for start in range(0, max(count, 1), step)]

    def _proper_update(self, y: np.ndarray, rows: np.ndarray) -> Update:
        update = self._prior.update(self.reduced(y, rows), len(rows))
        if update.undetermined[:-1].any():
            name = self._prior.names[int(np.argmax(update.undetermined))]
            raise ImproperPriorError(
                f"On these {len(rows)} rows, column {name!r} is zero or a combination of earlier columns, so its flat "
                "prior leaves the posterior improper. Drop the column or give it a finite delta2."
            )
        if update.diverges:
            raise ImproperPriorError(
                f"These {len(rows)} rows are fitted exactly, which leaves σ² improper. Give nu0 and gamma0 above 0."
            )
        return update


@dataclass(frozen=True, eq=False)
class LinearRegression(_Regression):
    """y ~ Normal(Xβ, σ² I), β | σ² ~ Normal(mean, delta2 σ² I) and σ² ~ InverseGamma(nu0 / 2, gamma0 / 2).

    `intercept` adds a column of ones called "intercept". `delta2` and `mean` are one number, or a mapping by column.
    delta2 = math.inf is a flat prior; with nu0 = gamma0 = 0 as well it is the reference prior 1 / σ².
    """

    X: Any = field(repr=False)
    intercept: bool = field(default=True, kw_only=True)
    _columns: pd.Index = field(init=False, repr=False)

    def __post_init__(self) -> None:
        predictors = as_matrix(self.X)
        if self.intercept and "intercept" in predictors.columns:
            raise InputError("X already has a column 'intercept'. Drop it or pass intercept=False.")
        object.__setattr__(self, "_columns", predictors.columns)
        names = ["intercept"] * bool(self.intercept) + list(predictors.columns)
        self._prepare(self._with_intercept(predictors), names, exact_columns=False)

    def check(self, y: Any) -> pd.Series:
        return label_rows(as_vector(y), y, self.X, "X")

    def design(self, X: Any) -> tuple[np.ndarray, pd.Index]:
        rows = as_new_rows(X, self._columns)
        return self._with_intercept(rows), rows.index

    def _with_intercept(self, predictors: pd.DataFrame) -> np.ndarray:
        ones = int(bool(self.intercept))
        design = np.zeros((2, len(predictors), ones + predictors.shape[1]))
        design[0, :, :ones], design[0, :, ones:] = 1, predictors.to_numpy()
        return design


@dataclass(frozen=True, eq=False)
class PolynomialRegression(_Regression):
    """LinearRegression on the raw powers 1, x, ..., x^order, which are called "x^0", "x^1" and so on."""

    x: Any = field(repr=False)
    order: int

    def __post_init__(self) -> None:
        order = check_whole(self.order, "order", at_most=MAX_ORDER)
        self._prepare(self.design(self.x)[0], [f"x^{k}" for k in range(order + 1)], exact_columns=True)

    def check(self, y: Any) -> pd.Series:
        return label_rows(as_vector(y), y, self.x if np.ndim(self.x) else [self.x], "x")

    def design(self, X: Any) -> tuple[np.ndarray, pd.Index]:
        x = as_vector(X, "x")
        too_large = np.abs(x.to_numpy()) > 1e150 ** (1 / max(self.order, 1))
        refuse_rows(x, too_large, f"overflows at the power {self.order}", "Rescale it.")
        return extended_powers(x.to_numpy(), int(self.order)), x.index


@dataclass(frozen=True, eq=False, repr=False)
class RegressionPosterior(Posterior):
    """β | σ² ~ Normal(mean, σ² unscaled_covariance) and σ² ~ InverseGamma(df / 2, sum_of_squares / 2).

    Statistics see them as theta["coefficients"] and theta["variance"].
    """

    model: _Regression
    _update: Update

    @property
    def df(self) -> float:
        return self._update.df

    @property
    def sum_of_squares(self) -> float:
        return float(self._update.root_sum_of_squares**2)

    @property
    def mean(self) -> pd.Series:
        return pd.Series(self._coefficients()[0], index=self._update.prior.names, name="mean")

    @property
    def unscaled_covariance(self) -> pd.DataFrame:
        spread, names = self._coefficients()[1], self._update.prior.names
        return pd.DataFrame(spread @ spread.T, index=names, columns=names)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each coefficient's mean, sd and central interval."""
        mean, spread = self._coefficients()
        scale = self._update.root_sum_of_squares * np.linalg.norm(spread, axis=1) / math.sqrt(self.df)
        names = pd.Index(self._update.prior.names)
        return average_predictions(1, mean, scale, self.df, level=level, index=names).summary()

    def predict(self, X: Any, level: float = 0.95) -> Prediction:
        """A new observation at each row of X."""
        design, index = self.model.design(X)
        return average_predictions(1, *self._update.predictive(design), self.df, level=level, index=index)

    def replicate(self, rows: np.ndarray, draws: int, rng: np.random.Generator) -> Replicates:
        centre, spread = self._coefficients()
        sigma = self._update.root_sum_of_squares / np.sqrt(rng.chisquare(self.df, (draws, 1)))
        coefficients = centre + sigma * rng.standard_normal((draws, len(centre))) @ spread.T
        mean = coefficients @ self.model._design[0, rows].T
        theta = {"coefficients": coefficients, "variance": sigma[:, 0] ** 2}
        return Replicates(theta, rng.normal(mean, sigma), mean, sigma**2)

    def log_tails(self, statistic: str, y: np.ndarray, rows: np.ndarray) -> LogTails | None:
        if statistic not in ("sum", "chi_square"):
            return None
        solved = self.model.whitened(self._update, y, rows)
        if statistic == "sum":
            error, spread = solved[:, -1].sum() * math.sqrt(self.df), solved[:, :-1].sum(axis=0)
            return student_tails(error / math.sqrt(len(rows) + spread @ spread), self.df)
        # The triangle of [spread error] has all the lengths and angles that the tails depend on, in a few rows.
        small = triangle(solved)
        spread, error = small[:, :-1], small[:, -1] * math.sqrt(self.df)
        directions, sd, _ = np.linalg.svd(spread, full_matrices=False)
        shift = error @ directions
        rest = ((error - directions @ shift) ** 2).sum()
        return chi_square_discrepancy_tails(len(rows), sd**2, np.ones(len(sd)), shift**2, rest, self.df)

    def __repr__(self) -> str:
        return f"RegressionPosterior(df={self.df:g}, sum_of_squares={self.sum_of_squares:g})"

    def _coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        return self._update.fitted(extended(np.eye(len(self._update.prior.names))))


def _by_column(setting: Any, names: list[Any], label: str, default: float | None = None) -> list[Any]:
    if not isinstance(setting, Mapping | pd.Series):
        if np.ndim(setting):
            raise InputError(f"{label} must be one number or a mapping by column ({listed(names)}).")
        return [setting] * len(names)
    setting = dict(setting)
    if unknown := [name for name in setting if name not in names]:
        raise InputError(f"{label} names {listed(unknown)}, but the columns are {listed(names)}.")
    if default is None and (absent := [name for name in names if name not in setting]):
        raise InputError(f"{label} has no value for {listed(absent)}.")
    return [setting.get(name, default) for name in names]
