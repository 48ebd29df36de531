"""White noise against an autoregression against sinusoids, all scoring the same observations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyimpl.bayes_factors import evidence_terms
from pyimpl.comparison import ModelComparison, weigh_evidence
from pyimpl.errors import InputError
from pyimpl.inputs import as_vector, check_whole, listed
from pyimpl.models.regression import LinearRegression
from pyimpl.signals.sinusoids import PARTICLES, SinusoidFit, as_series, fit_sinusoids, white_noise_terms

_MODELS = pd.Index(["white noise", "autoregression", "sinusoids"], name="model")
_MAX_AR_ORDER = 100


@dataclass(frozen=True, eq=False)
class SignalSelection(ModelComparison):
    """`scored` are the observations that all three models explain, and `autoregression` is the model on their lags."""

    scored: pd.Series = field(repr=False)
    autoregression: LinearRegression = field(repr=False)
    sinusoids: SinusoidFit

    @property
    def log_evidence_se(self) -> pd.Series:
        """The Monte Carlo error. Only the sinusoids have any."""
        return pd.Series([0, 0, self.sinusoids.se], _MODELS, name="log_evidence_se")

    @property
    def probability_se(self) -> pd.Series:
        white, autoregression, sinusoids = self.probability
        slopes = sinusoids * np.array([white, autoregression, white + autoregression])
        return pd.Series(slopes * self.sinusoids.se, _MODELS, name="probability_se")

    def summary(self) -> pd.DataFrame:
        return super().summary().assign(log_evidence_se=self.log_evidence_se, probability_se=self.probability_se)


def select_signal(
    x: Any,
    *,
    ar_order: int,
    sinusoids: int,
    delta2: float | Mapping[str, float],
    nu0: float,
    gamma0: float,
    prior: Any = None,
    particles: int = PARTICLES,
    rng: np.random.Generator | int | None = None,
) -> SignalSelection:
    """Compares "white noise", an "autoregression" and "sinusoids". `prior` gives their weights; equal by default.

    The autoregression cannot predict the first `ar_order` values, so no model scores them. `delta2` is one number, or
    a mapping for the last two models. None has a mean and the prior depends on the units, so standardize x first.
    """
    series = as_vector(x, "x")
    order = check_whole(ar_order, "ar_order", at_least=1, at_most=_MAX_AR_ORDER)
    scored = as_series(series.iloc[min(order, len(series) - 1) :])
    if not isinstance(delta2, Mapping):
        delta2 = dict.fromkeys(_MODELS[1:], delta2)
    if set(delta2) != set(_MODELS[1:]):
        raise InputError(f"delta2 must be one number, or name {listed(_MODELS[1:])}; it names {listed(delta2)}.")
    fit = fit_sinusoids(
        scored, sinusoids, delta2=delta2["sinusoids"], nu0=nu0, gamma0=gamma0, particles=particles, rng=rng
    )
    values, y = series.to_numpy(), scored.to_numpy()
    lags = pd.DataFrame({f"lag {lag}": values[order - lag : -lag] for lag in range(1, order + 1)}, index=scored.index)
    model = LinearRegression(lags, intercept=False, delta2=delta2["autoregression"], nu0=nu0, gamma0=gamma0)
    white = white_noise_terms(y, model.nu0, model.gamma0)
    terms = [white, evidence_terms(model, y, "The autoregression"), np.append(white, fit.log_bf)]
    return SignalSelection(*weigh_evidence(terms, _MODELS, prior), scored, model, fit)
