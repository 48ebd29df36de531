"""Variable selection through pyimpl."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyimpl import InverseGamma, selection
from pyimpl.inputs import check_choice

MOST_ENUMERATED = 2**16


def run(data: pd.DataFrame, rng: np.random.Generator, **settings: Any) -> dict[str, Any]:
    fit = select(data, settings, rng)
    if checks := fit.diagnostics:
        values = {
            "inclusion": fit.inclusion,
            "inclusion_se": checks.inclusion_se,
            "coefficients": fit.coefficients,
            "coefficients_se": checks.coefficients_se,
            "coefficient_sd": fit.coefficient_sd,
            "coefficient_sd_se": checks.coefficient_sd_se,
        }
        for name, trace in checks.traces.drop("log_residual").iterrows():
            values |= {f"mean_{name}": trace["mean"], f"mean_{name}_se": trace["se"]}
        return {"estimated": values}
    variables, top, prediction = fit.summary(), fit.top_models(3), fit.predict(data.iloc[[0, -1]])
    return {
        "inclusion": fit.inclusion,
        "coefficients": fit.coefficients,
        "coefficient_sd": fit.coefficient_sd,
        "intercept": [fit.intercept, fit.intercept_sd],
        "size": fit.size.to_numpy(),
        "log_bf": fit.log_bf,
        "best_model": variables["best"],
        "median_model": variables["median"],
        "top_probability": top["probability"].to_numpy(),
        "top_log_bf": top["log_bf"].to_numpy(),
        "averaged": prediction.averaged.summary().to_numpy(),
        "from_best": prediction.best.summary().to_numpy(),
        "estimated": {"mean_size": fit.size @ fit.size.index, "mean_size_se": 0.0},
    }


def select(data: pd.DataFrame, settings: Mapping[str, Any], rng: np.random.Generator | int) -> selection.Selection:
    response, method = settings["response"], settings["method"]
    check_choice(response, "response", list(data.columns))
    forced = np.atleast_1d(settings["forced"]).tolist()
    free, room = data.shape[1] - 1 - len(forced), int(settings["max_size"]) - len(forced)
    too_many = sum(math.comb(free, k) for k in range(min(free, room) + 1)) > MOST_ENUMERATED
    return selection.select_variables(
        data.drop(columns=response),
        data[response],
        prior=_prior(settings),
        model_prior=_model_prior(settings),
        intercept=settings["intercept"],
        forced=forced,
        max_size=settings["max_size"],
        method="mcmc" if method == "auto" and too_many else method,
        sweeps=4 * settings["sweeps"],
        rng=rng,
    )


def _prior(settings: Mapping[str, Any]) -> selection.GPrior | selection.RidgePrior:
    check_choice(settings["prior"], "prior", ["g", "ridge", "random"])
    if settings["prior"] == "g":
        return selection.GPrior(None if settings["g"] == "n" else settings["g"])
    delta2 = settings["delta2"]
    if settings["prior"] == "random":
        delta2 = InverseGamma(settings["hyper_shape"], settings["hyper_scale"])
    return selection.RidgePrior(delta2, settings["nu0"], settings["gamma0"])


def _model_prior(settings: Mapping[str, Any]) -> Any:
    priors = {
        "uniform": selection.UniformInclusion(),
        "bernoulli": selection.BernoulliInclusion(settings["probability"]),
        "beta-binomial": selection.BetaBinomialInclusion(settings["a"], settings["b"]),
    }
    check_choice(settings["model_prior"], "model_prior", list(priors))
    return priors[settings["model_prior"]]
