"""The evidence of sinusoids in white noise, with their frequencies integrated out."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl import plots
from pyimpl.errors import ConvergenceError, ImproperPriorError, InputError
from pyimpl.inputs import as_vector, check_number, check_whole, refuse_rows, tail_of_level
from pyimpl.models.normal_inverse_gamma import NormalInverseGamma
from pyimpl.numerics.chains import split_r_hat
from pyimpl.numerics.least_squares import extended
from pyimpl.signals.guide import build_guide
from pyimpl.signals.integrand import Integrand
from pyimpl.signals.tempering import RUNS, temper

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PARTICLES = 128
_MAX_LENGTH = 100_000
_MAX_SINUSOIDS = 8
_MAX_PARTICLES = 2**14
_MAX_CONDITION = 1e11  # δ² n, beyond which two merging sinusoids are lost to rounding
_LARGEST_ROUNDING = 1e-3
_LARGEST_SE = 0.3
_LARGEST_R_HAT = 1.1
_CURVE_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class SinusoidFit:
    """`se` is the Monte Carlo error of `log_evidence`, and of `log_bf`, the log Bayes factor against white noise.

    `runs` holds each independent run's log evidence, and `r_hat` compares the likelihoods at their last particles.
    `frequencies` are draws from the posterior, in radians an observation and in rising order.
    """

    log_evidence: float
    log_bf: float
    se: float
    r_hat: float
    stages: int
    runs: np.ndarray = field(repr=False)
    frequencies: pd.DataFrame = field(repr=False)
    _y: pd.Series = field(repr=False)
    _delta2: float = field(repr=False)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each frequency's median and central interval, and the period at that median."""
        tail = tail_of_level(level)
        table = self.frequencies.quantile([0.5, tail, 1 - tail]).T.set_axis(["median", "lower", "upper"], axis=1)
        return table.assign(period=2 * np.pi / table["median"])

    def signal(self) -> pd.Series:
        """The posterior mean of the noiseless signal, over up to 500 of the draws."""
        y, count = self._y.to_numpy(), self.frequencies.shape[1]
        chosen = np.linspace(0, len(self.frequencies) - 1, np.clip(_CURVE_VALUES // (len(y) * count), 32, 500))
        total = np.zeros(len(y))
        for frequencies in self.frequencies.to_numpy()[chosen.astype(int)]:
            angles = np.outer(np.arange(len(y)), frequencies)
            design = np.hstack([np.cos(angles), np.sin(angles)])
            total += design @ np.linalg.solve(design.T @ design + np.eye(2 * count) / self._delta2, y @ design)
        return pd.Series(total / len(chosen), self._y.index, name="signal")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The posterior of the frequencies."""
        return plots.frequencies(self.frequencies, len(self._y), ax)

    def plot_signal(self, ax: Axes | None = None) -> Axes:
        return plots.series_with_signal(self._y, self.signal(), ax)


def fit_sinusoids(
    y: Any,
    sinusoids: int,
    *,
    delta2: float,
    nu0: float,
    gamma0: float,
    particles: int = PARTICLES,
    rng: np.random.Generator | int | None = None,
) -> SinusoidFit:
    """y_t = Σ_j a_j cos(ω_j t) + b_j sin(ω_j t) + noise, at equal steps t, with each ω_j uniform on [0, π].

    The amplitudes and the noise have LinearRegression's prior. There is no mean, so centre y first. The frequencies
    are sampled by 32 runs of `particles` particles; if those disagree, ConvergenceError is raised.
    """
    series = as_series(y)
    count = check_whole(sinusoids, "sinusoids", at_least=1, at_most=_MAX_SINUSOIDS)
    particles = check_whole(particles, "particles", at_least=16, at_most=_MAX_PARTICLES)
    if delta2 == math.inf or nu0 == 0 or gamma0 == 0:
        raise ImproperPriorError("The evidence needs a proper prior: a finite delta2, and nu0 and gamma0 above 0.")
    delta2 = check_number(delta2, "delta2", above=0, at_most=_MAX_CONDITION / len(series))
    nu0, gamma0 = check_number(nu0, "nu0", above=0), check_number(gamma0, "gamma0", above=0)
    log_white = math.fsum(white_noise_terms(series.to_numpy(), nu0, gamma0))
    integrand = Integrand(series.to_numpy(), delta2, nu0, gamma0)
    guide = build_guide(integrand, count)
    if 1 - integrand.regress(guide.peak[:, None])[1, 0] < 1e-15 * integrand.df / _LARGEST_ROUNDING:
        raise InputError(
            f"Sinusoids fit column {series.name!r} so closely that rounding would decide the evidence. "
            "Raise gamma0, or lower delta2."
        )
    generator = np.random.default_rng(rng)
    runs = temper(integrand, guide, particles, generator)
    log_bf = float(special.logsumexp(runs.log_bf)) - math.log(RUNS)
    shares = special.softmax(runs.log_bf)
    se = float(shares.std(ddof=1)) * math.sqrt(RUNS)
    r_hat = float(split_r_hat(generator.permuted(runs.log_integrand, axis=1)))
    if not (se <= _LARGEST_SE and r_hat <= _LARGEST_R_HAT):
        raise ConvergenceError(
            f"The runs over the frequencies disagree: the log evidence has an error of {se:.2g} and R-hat is "
            f"{r_hat:.3g}, where {_LARGEST_SE} and {_LARGEST_R_HAT} are allowed. Raise particles from {particles}, "
            "or lower delta2 or the number of sinusoids."
        )
    drawn = runs.frequencies[:, generator.choice(RUNS, RUNS * particles, p=shares), np.arange(RUNS * particles) // RUNS]
    frequencies = pd.DataFrame(drawn.T, columns=pd.RangeIndex(1, count + 1, name="sinusoid"))
    return SinusoidFit(
        log_white + log_bf, log_bf, se, r_hat, runs.stages, log_white + runs.log_bf, frequencies, series, delta2
    )


def as_series(y: Any) -> pd.Series:
    series = as_vector(y)
    if not 4 <= len(series) <= _MAX_LENGTH:
        raise InputError(f"Column {series.name!r} has {len(series)} rows to score; a series takes 4 to {_MAX_LENGTH}.")
    refuse_rows(series, series.abs() > 1e150, "is too large to square", "Rescale it.")
    return series


def white_noise_terms(y: np.ndarray, nu0: float, gamma0: float) -> np.ndarray:
    """Terms of the log evidence of a regression on nothing."""
    prior = NormalInverseGamma([], np.empty(0), np.empty(0), nu0, gamma0)
    return np.array(prior.update(extended(y[:, None]), len(y)).log_marginal())
