"""The report's chapter on the order of a polynomial."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Section

SOURCES = {
    "lecture": " The lecture gives no data, so these are made up: x³ − 2x plus noise.",
    "cars": " They are Ezekiel's 1930 stopping distances against speed (R's cars).",
}


def story(case: Case) -> Iterator[Section]:
    settings, data = case.parameters, case.data[["x", "y"]]
    if settings["standardize"]:
        data = ((data - data.mean()) / data.std()).add_prefix("standardized ")
    x, y = data.iloc[:, 0], data.iloc[:, 1]
    prior = {name: settings[name] for name in ("delta2", "nu0", "gamma0")}
    fit = pyimpl.select_order(x, y, settings["max_order"], **prior)
    yield _overfitting(case, x, y, fit.best)
    yield _orders(case, fit)
    yield _vague(case, fit)
    yield _prediction(case)
    yield _residuals(case, pyimpl.leave_one_out(pyimpl.PolynomialRegression(x, fit.best, **prior), y))


def _overfitting(case: Case, x: pd.Series, y: pd.Series, best: int) -> Section:
    largest = case.parameters["max_order"]
    loose = pyimpl.select_order(x, y, largest, delta2=1e8, nu0=1e-8, gamma0=1e-8)
    orders = sorted({0, best, largest})
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    for order, axes in zip(orders, figure.subplots(1, len(orders), sharey=True, squeeze=False)[0], strict=True):
        loose.plot_fits([order], axes).label_outer()
    misses = [f"{np.sqrt(np.mean((y - loose.predict(x, order=k).mean) ** 2)):.3g} at order {k}" for k in orders]
    return Section(
        title="Overfitting",
        question=f"Which polynomial explains these {len(case.data)} points?{SOURCES.get(case.name, '')}",
        formulas=[r"Y = \sum_{i=0}^{M} \beta_i X^i + \sigma V, \quad V \sim N(0, 1)"],
        figure=figure,
        caption="Fits and 95% intervals under a prior so vague (δ² = 1e8) that it hardly restrains the curves.",
        answer=f"The root mean square residual is {', '.join(misses)}. It keeps falling as the order grows, even when "
        "the curve is following noise, so it cannot choose the order.",
    )


def _orders(case: Case, fit: pyimpl.OrderSelection) -> Section:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    fit.plot_fits(ax=left)
    fit.plot(right)
    return Section(
        title="The probability of each order",
        question=f"Which order does the evidence choose, with δ² = {case.parameters['delta2']:g}?",
        formulas=[
            r"\pi(D \mid H_M) = \frac{\Gamma(\frac{\nu_0 + n}{2}) \, \gamma_0^{\nu_0 / 2} \, |\Sigma_M|^{1/2}}"
            r"{\Gamma(\frac{\nu_0}{2}) \, \pi^{n/2} \, \delta^{M + 1}}"
            r"\left(\gamma_0 + y^T y - \mu_M^T \Sigma_M^{-1} \mu_M\right)^{-(\nu_0 + n)/2}"
        ],
        figure=figure,
        caption="Left: the average over orders with its 95% interval, and the best order. Right: the probabilities.",
        answer=f"Order {fit.best} is the most probable, at {fit.probability[fit.best]:.3g}. The lecture prints the "
        "exponent as (ν0 + n)/2 + 1; both sides use the right one, (ν0 + n)/2.",
    )


def _vague(case: Case, fit: pyimpl.OrderSelection) -> Section:
    settings, values = case.parameters, case.python
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    fit.plot_sensitivity(ax=figure.subplots())
    table = pd.DataFrame(
        {
            f"δ² = {settings['delta2']:g}": np.atleast_1d(values["probability"]),
            "random δ², R": np.atleast_1d(case.r["probability_random"]),
            "random δ², Python": np.atleast_1d(values["probability_random"]),
        },
        index=fit.prior.index,
    )
    vaguest, at_vaguest = (np.atleast_1d(each)[-1] for each in (settings["vague"], values["probability_order_0"]))
    return Section(
        title="A vague δ², and a random one",
        question="How much of that answer comes from the choice of δ²?",
        formulas=[r"\pi(D \mid H_M) = \int \pi(D \mid H_M, \delta^2) \, IG(\delta^2; \alpha, \beta) \, d\delta^2"],
        figure=figure,
        caption="The probability of each order as the prior grows vague.",
        table=table,
        answer=f"At δ² = {vaguest:g}, order 0 has probability {at_vaguest:.3g}; the limit is 1 whatever the data. "
        f"With δ² ~ InverseGamma({settings['hyper_shape']:g}, {settings['hyper_scale']:g}) integrated out, the best "
        f"order is {table.iloc[:, -1].idxmax()}, at {table.iloc[:, -1].max():.3g}. For comparison, the fractional "
        f"Bayes factor of a line over a constant, which needs no δ², has log {values['log_bf_line']:.3g}.",
    )


def _prediction(case: Case) -> Section:
    values = case.python
    table = pd.DataFrame(
        np.vstack([values["averaged"], values["from_best"]])[[0, 2, 1, 3]],
        index=[f"{where}, {how}" for where in ("inside the data", "beyond them") for how in ("averaged", "best order")],
        columns=["mean", "sd", "2.5%", "97.5%"],
    )
    inside, beyond = np.diff(values["averaged"][:, 2:]).ravel() / np.diff(values["from_best"][:, 2:]).ravel()
    return Section(
        title="Averaged prediction beside the best order's",
        question="What is lost by predicting from the best order alone, at 30% and at 110% of the range of x?",
        formulas=[r"g(y \mid D) = \sum_M \pi(H_M \mid D) \, g_M(y \mid D)"],
        table=table,
        answer=f"The averaged interval is {inside:.2f} times as wide as the best order's inside the data, and "
        f"{beyond:.2f} times beyond them.",
    )


def _residuals(case: Case, held_out: pyimpl.LeaveOneOut) -> Section:
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    held_out.plot(figure.subplots())
    return Section(
        title="Does the best order fit?",
        question="The probabilities only compare orders. Does the best one predict each point from the others?",
        figure=figure,
        answer=f"{(held_out.standardized.abs() > 2).sum()} of {len(case.data)} standardized residuals lie beyond ±2, "
        f"where about 5% should. The log pseudo marginal likelihood is {case.python['log_pml']:.4g}.",
    )
