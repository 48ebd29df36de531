"""Posterior probabilities of several models."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl import plots
from pyimpl.bayes_factors import evidence_terms
from pyimpl.errors import InputError
from pyimpl.inputs import check_number, listed
from pyimpl.model import Model, check_observations

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """Each model's prior probability, log evidence and log posterior probability."""

    prior: pd.Series
    log_evidence: pd.Series
    log_probability: pd.Series

    @property
    def probability(self) -> pd.Series:
        return np.exp(self.log_probability).rename("probability")

    @property
    def best(self) -> Any:
        """The label of the most probable model."""
        return self.log_probability.index.tolist()[self.log_probability.argmax()]

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"prior": self.prior, "log_evidence": self.log_evidence, "probability": self.probability})

    def plot(self, ax: Axes | None = None) -> Axes:
        return plots.probabilities(self.prior, self.probability, ax)


def compare_models(models: Mapping[Any, Model], y: Any, prior: Any = None) -> ModelComparison:
    """Compares named models with proper priors. `prior` gives their weights, by name or in order; equal by default."""
    if not isinstance(models, Mapping) or not models:
        raise InputError("models must map names to models, such as {'fair': fair, 'biased': biased}.")
    values = check_observations(list(models.values()), y).to_numpy()
    terms = [evidence_terms(model, values, f"Model {name!r}") for name, model in models.items()]
    return ModelComparison(*weigh_evidence(terms, pd.Index(list(models), name="model", tupleize_cols=False), prior))


def weigh_evidence(terms: list[np.ndarray], labels: pd.Index, prior: Any) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Bayes' rule over models, from the terms of each one's log evidence. Returns the fields of ModelComparison."""
    weights = _prior_probabilities(prior, labels)
    log_evidence = np.array([math.fsum(each) for each in terms])
    reference = terms[int(np.argmax(np.where(weights > 0, log_evidence, -np.inf)))]
    with np.errstate(divide="ignore"):
        log_odds = np.log(weights) + [math.fsum([*each, *-reference]) for each in terms]
    return (
        pd.Series(weights, labels, name="prior"),
        pd.Series(log_evidence, labels, name="log_evidence"),
        pd.Series(special.log_softmax(log_odds), labels, name="log_probability"),
    )


def _prior_probabilities(prior: Any, labels: pd.Index) -> np.ndarray:
    if prior is None:
        prior = np.ones(len(labels))
    elif isinstance(prior, Mapping | pd.Series):
        if set(dict(prior)) != set(labels):
            raise InputError(f"prior names {listed(dict(prior))}, but the models are {listed(labels)}.")
        prior = [prior[label] for label in labels]
    if np.shape(prior) != labels.shape:
        raise InputError(f"prior needs one weight for each of the {len(labels)} models.")
    weights = np.array([check_number(weight, "Each prior weight", at_least=0) for weight in prior])
    if not weights.any():
        raise InputError("prior needs a weight above 0.")
    return weights / weights.sum()
