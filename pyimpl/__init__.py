"""Bayesian model comparison for conjugate models: exact, on the log scale, with labelled results."""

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
from pyimpl.errors import ImproperPriorError, InputError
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
    ConvergenceError,
    GPrior,
    RidgePrior,
    Selection,
    UniformInclusion,
    select_variables,
)
from pyimpl.sensitivity import Sensitivity, prior_sensitivity

__all__ = [
    "BayesFactor",
    "BernoulliInclusion",
    "BetaBinomial",
    "BetaBinomialInclusion",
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
    "Selection",
    "Sensitivity",
    "UniformInclusion",
    "bayes_factor",
    "compare_models",
    "fractional_bayes_factor",
    "intrinsic_bayes_factor",
    "leave_one_out",
    "log_evidence",
    "partial_bayes_factor",
    "predictive_pvalue",
    "prior_sensitivity",
    "pseudo_bayes_factor",
    "select_order",
    "select_variables",
]
