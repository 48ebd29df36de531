"""Bayesian variable selection in linear regression, by exact enumeration or by MCMC."""

from pyimpl.selection.diagnostics import SamplerDiagnostics
from pyimpl.selection.methods import select_variables
from pyimpl.selection.prediction import SelectionPrediction
from pyimpl.selection.priors import (
    BernoulliInclusion,
    BetaBinomialInclusion,
    GPrior,
    RidgePrior,
    UniformInclusion,
)
from pyimpl.selection.result import Selection

__all__ = [
    "BernoulliInclusion",
    "BetaBinomialInclusion",
    "GPrior",
    "RidgePrior",
    "SamplerDiagnostics",
    "Selection",
    "SelectionPrediction",
    "UniformInclusion",
    "select_variables",
]
