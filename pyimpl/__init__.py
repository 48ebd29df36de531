"""Bayesian model comparison on the log scale, with labelled results: exact where it can be, else with errors."""

from pyimpl.averaging import Prediction
from pyimpl.bayes_factors import (
    BayesFactor,
    bayes_factor,
    fractional_bayes_factor,
    intrinsic_bayes_factor,
    log_evidence,
    partial_bayes_factor,
)
from pyimpl.comparison import ModelComparison, compare_models
from pyimpl.cross_validation import LeaveOneOut, leave_one_out, pseudo_bayes_factor
from pyimpl.draws.bridge import BridgeEstimate, bridge_sampling
from pyimpl.draws.sampled_fit import SampledFit, SampledLeaveOneOut, UnreliableDrawsWarning
from pyimpl.errors import ConvergenceError, ImproperPriorError, InputError
from pyimpl.model import Conditionals, Model, Posterior, Replicates
from pyimpl.models.binomial import BetaBinomial, PointBinomial
from pyimpl.models.normal import NormalKnownVariance
from pyimpl.models.poisson import PoissonGamma
from pyimpl.models.regression import LinearRegression, PolynomialRegression
from pyimpl.polynomial import InverseGamma, OrderSelection, select_order
from pyimpl.pvalues import PValue, predictive_pvalue
from pyimpl.selection import (
    BernoulliInclusion,
    BetaBinomialInclusion,
    GPrior,
    RidgePrior,
    Selection,
    UniformInclusion,
    select_variables,
)
from pyimpl.sensitivity import Sensitivity, prior_sensitivity
from pyimpl.signals.comparison import SignalSelection, select_signal
from pyimpl.signals.sinusoids import SinusoidFit, fit_sinusoids

__all__ = [
    "BayesFactor",
    "BernoulliInclusion",
    "BetaBinomial",
    "BetaBinomialInclusion",
    "BridgeEstimate",
    "Conditionals",
    "ConvergenceError",
    "GPrior",
    "ImproperPriorError",
    "InputError",
    "InverseGamma",
    "LeaveOneOut",
    "LinearRegression",
    "Model",
    "ModelComparison",
    "NormalKnownVariance",
    "OrderSelection",
    "PValue",
    "PointBinomial",
    "PoissonGamma",
    "PolynomialRegression",
    "Posterior",
    "Prediction",
    "Replicates",
    "RidgePrior",
    "SampledFit",
    "SampledLeaveOneOut",
    "Selection",
    "Sensitivity",
    "SignalSelection",
    "SinusoidFit",
    "UniformInclusion",
    "UnreliableDrawsWarning",
    "bayes_factor",
    "bridge_sampling",
    "compare_models",
    "fit_sinusoids",
    "fractional_bayes_factor",
    "intrinsic_bayes_factor",
    "leave_one_out",
    "log_evidence",
    "partial_bayes_factor",
    "predictive_pvalue",
    "prior_sensitivity",
    "pseudo_bayes_factor",
    "select_order",
    "select_signal",
    "select_variables",
]
