"""Choosing the order of a polynomial regression, with the prior's δ² fixed or integrated out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl import plots
from pyimpl.averaging import Prediction, average_predictions
from pyimpl.comparison import ModelComparison, weigh_evidence
from pyimpl.errors import ImproperPriorError
from pyimpl.inputs import as_vector, check_number, check_whole, refuse_rows, store_number
from pyimpl.models.normal_inverse_gamma import NormalInverseGamma, Update
from pyimpl.models.regression import MAX_ORDER, PolynomialRegression
from pyimpl.numerics.least_squares import compress, factorise
from pyimpl.numerics.saddle_point import deviance, gamma_rest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEGLIGIBLE = -36.0
_NODES_AT_ONCE = 48
_MIXTURE_VALUES = 2**20


@dataclass(frozen=True)
class InverseGamma:
    """A prior on δ², with density proportional to (δ²)^(−shape − 1) exp(−scale / δ²)."""

    shape: float
    scale: float

    def __post_init__(self) -> None:
        store_number(self, "shape", above=0, at_most=1000)
        store_number(self, "scale", above=0)


@dataclass(frozen=True, eq=False)
class _Problem:
    """The data reduced to max_order + 2 rows, after which no fit depends on n."""

    largest: PolynomialRegression
    x: pd.Series
    y: pd.Series
    rows: np.ndarray

    def update(self, order: int, delta2: np.ndarray) -> Update:
        names = [f"x^{k}" for k in range(order + 1)]
        variances = np.repeat(delta2[:, None], order + 1, axis=1)
        prior = NormalInverseGamma(names, np.zeros(order + 1), variances, self.largest.nu0, self.largest.gamma0)
        return prior.update(self.columns(order), len(self.y))

    def columns(self, order: int) -> np.ndarray:
        return self.rows[..., [*range(order + 1), -1]]


@dataclass(frozen=True, eq=False)
class OrderSelection(ModelComparison):
    """A comparison of the orders 0 to max_order."""

    _problem: _Problem = field(repr=False)
    _delta2: Sequence[pd.Series] = field(repr=False)  # for each order, the posterior mass at each value of δ²

    @property
    def log_delta2(self) -> pd.Series:
        """The posterior mean of log δ² under each order. That of δ² itself can be infinite."""
        return pd.Series([mass @ np.log(mass.index) for mass in self._delta2], self.prior.index, name="log_delta2")

    def predict(self, x: Any, level: float = 0.95, order: int | None = None) -> Prediction:
        """A new y at each x, averaged over the orders; or from one `order` alone, such as `self.best`."""
        weights = self.probability
        if order is not None:
            weights = pd.Series({check_whole(order, "order", at_most=len(weights) - 1): 1.0})
        updates = {k: self._problem.update(k, self._delta2[k].index.to_numpy()) for k in weights.index[weights > 0]}
        mass = np.concatenate([weights[k] * self._delta2[k].to_numpy() for k in updates])
        design, index = self._problem.largest.design(x)
        df = self._problem.largest.nu0 + len(self._problem.y)
        step = max(1, _MIXTURE_VALUES // (len(mass) * design.shape[-1]))
        tables = []
        for start in range(0, len(index), step):
            part = slice(start, start + step)
            location, scale = np.hstack([update.predictive(design[:, part, : k + 1]) for k, update in updates.items()])
            tables.append(average_predictions(mass, location, scale, df, level=level, index=index[part]).summary())
        return Prediction(**dict(pd.concat(tables).items()), level=level)

    def sensitivity(self, delta2: Any) -> pd.DataFrame:
        """The probability of each order (columns) at each fixed δ² (rows)."""
        grid = as_vector(delta2, "delta2")
        refuse_rows(grid, grid <= 0, "is not positive", "delta2 is a variance.")
        terms = np.array([self._problem.update(order, grid.to_numpy()).log_marginal() for order in self.prior.index])
        rows = [
            weigh_evidence(list(each), self.prior.index, self.prior.to_numpy())[2] for each in terms.transpose(2, 0, 1)
        ]
        return np.exp(pd.DataFrame(rows, index=pd.Index(grid, name="delta2")))

    def plot_sensitivity(self, delta2: Any = None, ax: Axes | None = None) -> Axes:
        """How a vaguer prior hands the win to order 0."""
        if delta2 is None:
            decades = next((k for k in range(8, 40, 4) if self.sensitivity(10.0**k).iloc[0, 0] > 0.99), 40)
            delta2 = np.logspace(-2, decades, 100)
        return plots.curves(self.sensitivity(delta2).rename_axis("δ²"), "probability", ax)

    def plot_fits(self, orders: Sequence[int] | None = None, ax: Axes | None = None) -> Axes:
        """The fits of these orders, or else the model average and the best. The first gets a 95% interval."""
        x, y = self._problem.x, self._problem.y
        grid = np.linspace(x.min(), x.max(), 150)
        shown = [None, self.best] if orders is None else orders
        predictions = {"average" if k is None else f"order {k}": self.predict(grid, order=k) for k in shown}
        return plots.fits(x, y, grid, predictions, ax)


def select_order(
    x: Any, y: Any, max_order: int, *, delta2: float | InverseGamma, nu0: float, gamma0: float, prior: Any = None
) -> OrderSelection:
    """Compares PolynomialRegression of orders 0 to `max_order`. `prior` gives their weights; equal by default.

    The prior is on the coefficients of the raw powers, so it depends on the units and origins of x and y.
    """
    max_order = check_whole(max_order, "max_order", at_most=MAX_ORDER)
    fixed = 1.0 if isinstance(delta2, InverseGamma) else delta2
    largest = PolynomialRegression(x, max_order, delta2=fixed, nu0=nu0, gamma0=gamma0)
    if not largest.proper:
        raise ImproperPriorError(
            "Probabilities of orders need a proper prior: a finite delta2, and nu0 and gamma0 above 0. "
            "With an improper one, compare two PolynomialRegression models by fractional_bayes_factor."
        )
    response = largest.check(y)
    rows = compress(largest.reduced(response.to_numpy(), np.arange(len(response))))
    problem = _Problem(largest, as_vector(x, "x"), response, rows)
    terms, masses = zip(*(_evidence(problem, order, delta2) for order in range(max_order + 1)), strict=True)
    return OrderSelection(
        *weigh_evidence(list(terms), pd.RangeIndex(max_order + 1, name="order"), prior), problem, masses
    )


def _evidence(problem: _Problem, order: int, delta2: float | InverseGamma) -> tuple[np.ndarray, pd.Series]:
    """Terms of the log evidence, and the posterior of δ²."""
    if isinstance(delta2, InverseGamma):
        nodes, terms = _trapezoid(problem, order, delta2)
    else:
        nodes = np.array([check_number(delta2, "delta2")])
        terms = np.array(problem.update(order, nodes).log_marginal())
    peak = terms[:, np.argmax(terms.sum(axis=0))]
    log_mass = (terms - peak[:, None]).sum(axis=0)
    kept = log_mass > _NEGLIGIBLE
    return np.append(peak, special.logsumexp(log_mass)), pd.Series(special.softmax(log_mass[kept]), nodes[kept])


def _trapezoid(problem: _Problem, order: int, prior: InverseGamma) -> tuple[np.ndarray, np.ndarray]:
    """Equally spaced nodes in log δ², and the terms of the log integrand at each.

    The integrand is analytic and falls to 0 on both sides, so the error shrinks exponentially with the step. It can
    have a second mode far out, so the nodes go on until even the least-squares fit could not raise one.
    """
    steepness = prior.shape + order + 3
    step = 0.55 / math.sqrt(steepness)
    start = math.log(prior.scale / (steepness + 10 * math.sqrt(steepness) + 40))
    least = _least_root_sum_of_squares(problem, order)
    nodes, terms = np.empty(0), []
    highest = -np.inf
    while True:
        delta2 = np.exp(start + step * np.arange(len(nodes), len(nodes) + _NODES_AT_ONCE))
        update = problem.update(order, delta2)
        log_weight = math.log(step) - deviance(prior.shape, prior.scale / delta2) - gamma_rest(prior.shape)
        nodes = np.append(nodes, delta2)
        terms.append(np.array([*update.log_marginal(), log_weight]))
        log_integrand = terms[-1].sum(axis=0)
        highest = max(highest, log_integrand.max())
        ceiling = log_integrand[-1] + update.df * math.log(update.root_sum_of_squares[-1] / least)
        if delta2[-1] > prior.scale / prior.shape and ceiling < highest + _NEGLIGIBLE:
            return nodes, np.hstack(terms)


def _least_root_sum_of_squares(problem: _Problem, order: int) -> float:
    """A floor under √(γ0 + residual sum of squares) at every δ²."""
    rows = problem.columns(order)
    if rows.shape[-2] < rows.shape[-1]:
        return math.sqrt(problem.largest.gamma0)
    factor = factorise(rows, np.ones(rows.shape[-2]))
    return math.hypot(math.sqrt(problem.largest.gamma0), factor.pivots[-1] * factor.scale[-1])
