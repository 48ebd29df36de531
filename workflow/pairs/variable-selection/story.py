"""The report's chapter on variable selection."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pyimpl.selection import Selection
from rparity.story import Case, Section

SOURCES = {
    "us-crime": " The data are Ehrlich's crime rates of 47 US states in 1960, in logs (R's MASS::UScrime).",
    "mtcars-random-delta2": " The data are Motor Trend's 1974 road tests, standardized (R's mtcars).",
}
RIDGE_EVIDENCE = (
    r"\pi(D \mid \gamma) \propto \delta^{-n_\gamma} |\Sigma_\gamma|^{1/2}"
    r"\left(\gamma_0 + y^T y - \mu_\gamma^T \Sigma_\gamma^{-1} \mu_\gamma\right)^{-\nu/2}"
)
G_EVIDENCE = r"\pi(D \mid \gamma) \propto (1 + g)^{-n_\gamma/2} \left(1 - \frac{g}{1 + g} R_\gamma^2\right)^{-\nu/2}"
MOST_ROWS = 20


def story(case: Case) -> Iterator[Section]:
    # By path, because every pair has a module called port.
    select = runpy.run_path(str(Path(__file__).with_name("port.py")))["select"]
    fit = select(case.data, case.parameters, 0)
    yield _variables(case, fit)
    yield _models(fit)
    yield _prediction(case, fit)


def _variables(case: Case, fit: Selection) -> Section:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    fit.plot(figure.subplots())
    prefix = "" if fit.method == "exact" else "estimated."

    def by_variable(values: object) -> pd.Series:
        return pd.Series(values, fit.inclusion.index)

    table = pd.DataFrame(
        {
            "inclusion, R": by_variable(case.r[f"{prefix}inclusion"]),
            "inclusion, Python": by_variable(case.python[f"{prefix}inclusion"]),
            "averaged coefficient": by_variable(case.python[f"{prefix}coefficients"]),
            "its sd": by_variable(case.python[f"{prefix}coefficient_sd"]),
        }
    )
    answer = f"All {fit.model_count:,} models were weighed."
    if checks := fit.diagnostics:
        answer = (
            f"The models were sampled by MCMC: R-hat is at most {checks.r_hat.max():.3f}, and no inclusion probability "
            f"in the figure has a standard error above {checks.inclusion_se.max():.1g}."
        )
        if checks.delta2 is not None:
            low, middle, high = np.quantile(checks.delta2, [0.025, 0.5, 0.975])
            answer += f" The data put δ² at {middle:.2g} (95% interval {low:.2g} to {high:.2g})."
    settings = case.parameters
    freedom = "n" + (" - 1" if settings["intercept"] else "") + ("" if settings["prior"] == "g" else r" + \nu_0")
    return Section(
        title="Which variables matter?",
        question=f"Which of {len(table)} predictors explain {settings['response']} in these {len(case.data):,} rows?"
        + SOURCES.get(case.name, ""),
        formulas=[(G_EVIDENCE if settings["prior"] == "g" else RIDGE_EVIDENCE) + rf", \quad \nu = {freedom}"],
        figure=figure,
        caption="The posterior probability that each variable is in the model. Those above the line form the median "
        "model.",
        table=table.nlargest(MOST_ROWS, "inclusion, Python"),
        answer=f"{answer} The median model has {_listed(fit.median_model)}.",
    )


def _models(fit: Selection) -> Section:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[4, 3])
    fit.plot_models(left)
    fit.plot_size(right)
    top = fit.top_models(5)
    return Section(
        title="Which models?",
        question="Does one subset stand out?",
        figure=figure,
        caption="Left: the variables in each of the best models. Right: the number of variables, before and after "
        "the data.",
        table=top.assign(variables=top["variables"].map(_listed)).rename(
            columns={"log_bf": "log BF against no variable"}
        ),
        answer=f"The best model{'' if fit.method == 'exact' else ' found'} has {_listed(fit.best_model)}, and a "
        f"probability of {top['probability'].iloc[0]:.2g}. On average a model has {fit.size @ fit.size.index:.1f} "
        "variables.",
    )


def _prediction(case: Case, fit: Selection) -> Section:
    rows = case.data.reset_index(drop=True).rename(lambda position: position + 1).head(8)
    prediction, response = fit.predict(rows), case.parameters["response"]
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    ax = prediction.plot(figure.subplots())
    ax.scatter(range(len(rows)), rows[response], marker="x", color="black", label="observed")
    ax.legend(frameon=False, ncols=3, loc="upper right")
    ax.set_ylabel(response)
    averaged, best = (each.upper - each.lower for each in (prediction.averaged, prediction.best))
    return Section(
        title="Average the models, or trust the best?",
        question=f"What would a new {response} be, at the predictors of the first rows?",
        formulas=[r"p(\tilde y \mid D) = \sum_\gamma \pi(\gamma \mid D) \, p(\tilde y \mid \gamma, D)"],
        figure=figure,
        caption="Predictive means with 95% intervals. These rows were also fitted, so this is no test of accuracy.",
        answer=f"The averaged intervals are {(averaged / best).mean():.2f} times as wide as the best model's, which "
        "ignore all doubt about the choice of variables.",
    )


def _listed(variables: list | tuple) -> str:
    return ", ".join(map(str, variables)) or "no variable"
