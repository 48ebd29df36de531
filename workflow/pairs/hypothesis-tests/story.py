"""The report's chapter on tests of two hypotheses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Section


def story(case: Case) -> Iterator[Section]:
    yield _coin(case)
    yield _paradox(case)


def _coin(case: Case) -> Section:
    settings, values = case.parameters, case.python
    tests = ["halves", "point", "betas"]
    table = pd.DataFrame(
        {
            "H0": ["θ ≥ 1/2", f"θ = {settings['theta0']:g}", f"Beta({settings['alpha0']:g}, {settings['beta0']:g})"],
            "H1": ["θ < 1/2", "θ < 1/2", f"Beta({settings['alpha1']:g}, {settings['beta1']:g})"],
            "B10 in R": case.r["b10"][tests],
            "B10 in Python": values["b10"][tests],
            "probability of H1": values["probability_h1"][tests],
        },
        index=pd.Index(tests, name="test"),
    )
    source = " The lecture gives no data, so these are made up." if case.name == "lecture" else ""
    return Section(
        title="Three tests of a coin",
        question=f"What do {case.data['y'].sum():.0f} successes in {case.data['n'].sum():.0f} trials say?{source}",
        formulas=[
            r"B_{10} = \frac{\int f(x \mid \theta) \, \pi_1(\theta) \, d\theta}"
            r"{\int f(x \mid \theta) \, \pi_0(\theta) \, d\theta}",
            r"\frac{\pi(H_1 \mid x)}{\pi(H_0 \mid x)} = B_{10} \frac{\pi(H_1)}{\pi(H_0)}",
        ],
        table=table,
        answer=f"At prior odds of {settings['prior_odds']:g}, θ < 1/2 has probability "
        f"{values['probability_h1']['halves']:.3g} against the other half, and "
        f"{values['probability_h1']['point']:.3g} against the point θ = {settings['theta0']:g}.",
    )


def _paradox(case: Case) -> Section:
    x, xi, tau2 = case.python["x"], case.parameters["xi"], np.atleast_1d(case.parameters["tau2"])
    spread, null = pyimpl.NormalKnownVariance(xi, tau2=1, sigma2=1), pyimpl.NormalKnownVariance(0, tau2=0, sigma2=1)
    curve = pyimpl.prior_sensitivity(spread, null, x, {"tau2": np.logspace(-2, 8, 101)})
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = curve.plot(figure.subplots())
    axes.plot(tau2, np.atleast_1d(case.r["log_b10_by_tau2"]), "o", color="black")
    axes.set(xlabel="prior variance τ²", ylabel="log B10")
    return Section(
        title="The vague-prior paradox",
        question=f"The z score is x = {x:.3g}. Is its mean 0 (H0), or drawn from Normal({xi:g}, τ²) (H1)?",
        formulas=[r"B_{10} = \frac{N(x; \xi, \sigma^2 + \tau^2)}{N(x; 0, \sigma^2)} \to 0 \quad (\tau^2 \to \infty)"],
        figure=figure,
        caption="The line is Python's and the dots are R's. Below 0 the data favour H0.",
        answer=f"Over this range log B10 is highest, {curve.log_bf.max():.3g}, at τ² = {curve.log_bf.idxmax():.3g}. "
        f"At τ² = 1e8 it is {curve.log_bf.iloc[-1]:.3g}, and it falls without limit: a vague enough prior makes H0 "
        "win whatever the data.",
    )
