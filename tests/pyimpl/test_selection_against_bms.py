"""R's BMS package and pyimpl on MASS::UScrime."""

from pathlib import Path

import pytest

from pyimpl.selection import BernoulliInclusion, BetaBinomialInclusion, UniformInclusion, select_variables


def enumerate_models(data):
    model_priors = {
        "uniform": UniformInclusion(),
        "bernoulli": BernoulliInclusion(3 / 15),
        "beta_binomial": BetaBinomialInclusion(),
    }
    results = {}
    for name, model_prior in model_priors.items():
        fit = select_variables(data.drop(columns="y"), data["y"], model_prior=model_prior)
        top = fit.top_models(5)["probability"].to_numpy()
        results[name] = {
            "inclusion": fit.inclusion,
            "coefficients": fit.coefficients,
            "coefficient_sd": fit.coefficient_sd,
            "top_shares": top / top.sum(),
        }
    return results


@pytest.mark.parametrize("table", ["MASS::UScrime", "replace(log(MASS::UScrime), 'So', MASS::UScrime['So'])"])
def test_agrees_with_bms(parity, table):
    script = Path(__file__).with_name("bms_enumeration.R")
    parity(str(script), enumerate_models, {"r": table}, rtol=1e-9, r_packages=["BMS"])
