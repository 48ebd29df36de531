"""Binomial counts with a beta, truncated beta or point prior on their success probability."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from pyimpl import plots
from pyimpl.errors import ImproperPriorError, InputError
from pyimpl.inputs import as_counts, check_whole, refuse_rows, store_number, tail_of_level
from pyimpl.model import Conditionals, Model, Posterior, Replicates, Terms
from pyimpl.models.row_settings import at_rows, label_rows, sum_of_others
from pyimpl.numerics.beta_integral import beta_integral, draw_logits, log_beta_mass
from pyimpl.numerics.saddle_point import binomial_deviance, log_binomial_peak
from pyimpl.numerics.tails import LogTails, summed_tails

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_TERMS = 20_000_000
_MAX_TRUNCATED_TERMS = 200_000  # each is a quadrature


@dataclass(frozen=True, eq=False)
class _Binomial(Model):
    trials: Any = field(default=1, kw_only=True, repr=False)
    _trials: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        trials = as_counts(self.trials, "trials")
        refuse_rows(trials, trials.to_numpy() == 0, "is 0", "Drop rows without trials.")
        object.__setattr__(self, "_trials", trials.to_numpy(copy=True))

    def check(self, y: Any) -> pd.Series:
        counts = label_rows(as_counts(y), y, self.trials, "trials")
        too_many = counts.to_numpy() > self._trials
        refuse_rows(
            counts, too_many, "exceeds the number of trials", "Give the model `trials=`, which is 1 by default."
        )
        return counts

    def log_marginal(self, y: np.ndarray, rows: np.ndarray, power: float) -> Terms:
        each = y[rows], at_rows(self._trials, rows) - y[rows]
        successes, failures = each[0].sum(axis=1), each[1].sum(axis=1)
        with np.errstate(divide="ignore"):
            best = np.log(successes / failures)
        best_fit = (log_binomial_peak(*each) - binomial_deviance(*each, best[:, None])).sum(axis=1)
        return power * best_fit, *self._log_occam_factor(power * successes, power * failures)

    def conditionals(self, y: np.ndarray) -> Conditionals:
        trials = at_rows(self._trials, np.arange(len(y)))
        seen = sum_of_others(y), sum_of_others(trials - y)
        with np.errstate(divide="ignore", invalid="ignore"):
            theta, rest, variance = self._moments(*seen)
            log_density = self._log_predictive(y, trials, *seen)
        residual = y * rest - (trials - y) * theta
        variance = trials * (theta * rest + (trials - 1) * variance)
        return Conditionals(np.where(theta * rest > 0, log_density, np.nan), trials * theta, variance, residual)

    def _log_predictive(self, y: np.ndarray, trials: ArrayLike, *seen: ArrayLike) -> np.ndarray:
        failures = np.subtract(trials, y)
        return log_binomial_peak(y, failures) + sum(self._log_occam_factor(y, failures, *seen))

    @abstractmethod
    def _log_occam_factor(
        self, successes: np.ndarray, failures: np.ndarray, seen_successes: Any = 0, seen_failures: Any = 0
    ) -> tuple[np.ndarray, ...]:
        """Terms of the log of marginal over maximised likelihood, with the prior updated by what was seen before."""

    @abstractmethod
    def _moments(self, successes: Any, failures: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The posterior E θ, E (1 − θ) and Var θ."""


@dataclass(frozen=True, eq=False)
class BetaBinomial(_Binomial):
    """y_i ~ Binomial(trials_i, θ) and θ ~ Beta(a, b), truncated to [lower, upper].

    An a or b of 0 is the improper prior θ^(a − 1) (1 − θ)^(b − 1); (0, 0) is Haldane's.
    """

    a: float
    b: float
    lower: float = field(default=0.0, kw_only=True)
    upper: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        store_number(self, "a", at_least=0)
        store_number(self, "b", at_least=0)
        store_number(self, "lower", at_least=0)
        store_number(self, "upper", above=self.lower, at_most=1)
        if self.truncated and not self.proper:
            raise InputError("A truncated beta prior needs a and b above 0.")

    @property
    def proper(self) -> bool:
        return self.a > 0 and self.b > 0

    @property
    def truncated(self) -> bool:
        return self.lower > 0 or self.upper < 1

    @property
    def training_size(self) -> int:
        return 2 if self.a == self.b == 0 and self._trials.max() == 1 else 1

    def update(self, y: np.ndarray, rows: np.ndarray) -> BetaPosterior:
        posterior = BetaPosterior(float(y[rows].sum()), float((at_rows(self._trials, rows) - y[rows]).sum()), self)
        if posterior.a == 0 or posterior.b == 0:
            raise ImproperPriorError("With only successes or only failures, the posterior needs a and b above 0.")
        return posterior

    @property
    def _bounds(self) -> tuple[float, float]:
        return special.logit(self.lower), special.logit(self.upper)

    def _log_occam_factor(
        self, successes: np.ndarray, failures: np.ndarray, seen_successes: Any = 0, seen_failures: Any = 0
    ) -> tuple[np.ndarray, ...]:
        # Likelihood × prior / posterior, all at the posterior's mode.
        a, b = self.a + seen_successes, self.b + seen_failures
        with np.errstate(divide="ignore", invalid="ignore"):
            before = beta_integral(a, b, *self._bounds)
            after = beta_integral(a + successes, b + failures, *self._bounds)
            log_prior = np.where(
                (a > 0) & (b > 0),
                binomial_deviance(a, b, before.mode) - binomial_deviance(a, b, after.mode) - before.log_area,
                a * special.log_expit(after.mode) + b * special.log_expit(-after.mode),
            )
            terms = -binomial_deviance(successes, failures, after.mode), log_prior + after.log_area
        return tuple(np.where((a + successes > 0) & (b + failures > 0), term, np.inf) for term in terms)

    def _moments(self, successes: Any, failures: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        integral = beta_integral(self.a + successes, self.b + failures, *self._bounds)
        return integral.mean, integral.complement, integral.variance


@dataclass(frozen=True, eq=False)
class PointBinomial(_Binomial):
    """y_i ~ Binomial(trials_i, theta) with theta known: a point null, such as a fair coin."""

    theta: float

    def __post_init__(self) -> None:
        super().__post_init__()
        store_number(self, "theta", above=0, below=1)

    def update(self, y: np.ndarray, rows: np.ndarray) -> PointPosterior:
        return PointPosterior(0, 0, self)

    def _log_occam_factor(
        self, successes: np.ndarray, failures: np.ndarray, seen_successes: Any = 0, seen_failures: Any = 0
    ) -> tuple[np.ndarray, ...]:
        return (-binomial_deviance(successes, failures, special.logit(self.theta)),)

    def _moments(self, successes: Any, failures: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.asarray(self.theta), np.asarray(1 - self.theta), np.asarray(0.0)


@dataclass(frozen=True)
class _BinomialPosterior(Posterior):
    successes: float
    failures: float
    model: _Binomial = field(repr=False)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        tail = tail_of_level(level)
        mean, _, variance = self.model._moments(self.successes, self.failures)
        row = {"mean": mean, "sd": np.sqrt(variance), "lower": self._quantile(tail), "upper": self._quantile(1 - tail)}
        return pd.DataFrame(row, index=["theta"], dtype=float)

    def predictive(self, trials: int, counts: Any = None) -> pd.Series:
        """The probability of each number of successes (or of each of `counts`) in that many new trials."""
        trials = check_whole(trials, "trials", at_least=1, at_most=self._max_terms if counts is None else 2**53)
        wanted = as_counts(np.arange(trials + 1) if counts is None else counts, "counts")
        refuse_rows(wanted, wanted > trials, "exceeds the number of trials", "Ask for smaller counts.")
        mass = np.exp(self.model._log_predictive(wanted.to_numpy(), trials, self.successes, self.failures))
        return pd.Series(mass, index=pd.Index(wanted.to_numpy(int), name="successes"), name="probability")

    def plot_predictive(self, trials: int, observed: int, ax: Axes | None = None) -> Axes:
        """The predictive mass of that many new trials, with the tail from `observed` upwards marked."""
        trials = check_whole(trials, "trials", at_least=1)
        observed = check_whole(observed, "observed", at_most=trials)
        low, high = 0, trials
        if trials > 100:
            mean, rest, variance = self.model._moments(self.successes, self.failures)
            reach = 5 * np.sqrt(trials * (mean * rest + trials * variance)) + 1
            low = max(0, min(observed, trials * mean - reach))
            high = min(trials, max(observed, trials * mean + reach))
        return plots.mass_with_tail(
            self.predictive(trials, np.unique(np.linspace(low, high, 400).round())), observed, ax
        )

    def replicate(self, rows: np.ndarray, draws: int, rng: np.random.Generator) -> Replicates:
        logit, trials = self._draw_logits(draws, rng)[:, None], at_rows(self.model._trials, rows)
        theta = special.expit(logit)
        y = rng.binomial(trials.astype(np.int64), theta)
        return Replicates({"theta": theta[:, 0]}, y, trials * theta, trials * theta * special.expit(-logit))

    def log_tails(self, statistic: str, y: np.ndarray, rows: np.ndarray) -> LogTails | None:
        if statistic != "sum":
            return None
        trials, seen = int(at_rows(self.model._trials, rows).sum()), (self.successes, self.failures)
        mean = trials * float(self.model._moments(*seen)[0])
        return summed_tails(
            lambda k: self.model._log_predictive(k, trials, *seen), int(y[rows].sum()), mean, trials, self._max_terms
        )

    @property
    def _max_terms(self) -> int:
        return _MAX_TERMS

    @abstractmethod
    def _draw_logits(self, draws: int, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def _quantile(self, probability: float) -> float: ...


@dataclass(frozen=True)
class BetaPosterior(_BinomialPosterior):
    """θ ~ Beta(a, b), truncated as the prior is. Statistics see it as theta["theta"]."""

    model: BetaBinomial = field(repr=False)

    @property
    def a(self) -> float:
        return self.model.a + self.successes

    @property
    def b(self) -> float:
        return self.model.b + self.failures

    def plot(self, ax: Axes | None = None) -> Axes:
        """The posterior density, with the prior's if it is proper."""
        shapes = {"prior": (self.model.a, self.model.b)} if self.model.proper else {}
        shapes["posterior"] = (self.a, self.b)
        spans = (self.model.lower, self.model.upper), (self._quantile(1e-4), self._quantile(1 - 1e-4))
        grid = np.unique([np.linspace(*span, 402)[1:-1] for span in spans])
        grid = grid[(grid > 0) & (grid < 1)]
        curves = {}
        for name, (a, b) in shapes.items():
            integral = beta_integral(a, b, *self.model._bounds)
            log_kernel = binomial_deviance(a, b, integral.mode) - binomial_deviance(a, b, special.logit(grid))
            curves[name] = np.exp(log_kernel - integral.log_area) / (grid * (1 - grid))
        return plots.densities(pd.DataFrame(curves, index=pd.Index(grid, name="θ")), ax)

    @property
    def _max_terms(self) -> int:
        return _MAX_TRUNCATED_TERMS if self.model.truncated else _MAX_TERMS

    def _draw_logits(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        return draw_logits(self.a, self.b, *self.model._bounds, draws, rng)

    def _quantile(self, probability: float) -> float:
        if not self.model.truncated:
            return float(special.betaincinv(self.a, self.b, probability))
        from scipy.optimize import brentq

        low, high = self.model._bounds
        whole = log_beta_mass(self.a, self.b, low, high)

        def excess(logit: float) -> float:
            return np.exp(log_beta_mass(self.a, self.b, low, logit) - whole) - probability

        start, end = max(low, -700), min(high, 700)
        if excess(start) > 0 or excess(end) < 0:  # closer to 0 or 1 than a double can tell
            return float(excess(end) < 0)
        return float(special.expit(brentq(excess, start, end, xtol=1e-14, maxiter=500)))


@dataclass(frozen=True)
class PointPosterior(_BinomialPosterior):
    """θ is still the prior's point."""

    model: PointBinomial = field(repr=False)

    def _draw_logits(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        return np.full(draws, special.logit(self.model.theta))

    def _quantile(self, probability: float) -> float:
        return self.model.theta
