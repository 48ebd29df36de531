"""Leave-one-out and WAIC in ArviZ."""

import arviz as az


def run(data):
    draws = az.from_dict(log_likelihood={"y": data.to_numpy()[None]})
    fit, waic = az.loo(draws, reff=1.0, pointwise=True), az.waic(draws)
    return {
        "elpd_loo": fit.elpd_loo,
        "p_loo": fit.p_loo,
        "se_loo": fit.se,
        "pointwise": fit.loo_i.to_numpy(),
        "pareto_k": fit.pareto_k.to_numpy(),
        "elpd_waic": waic.elpd_waic,
        "p_waic": waic.p_waic,
    }
