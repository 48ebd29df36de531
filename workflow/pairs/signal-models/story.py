"""The report's chapter on models of different natures for one series."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Printed, Section

SOURCES = {
    "lecture": " The lecture gives no data, so these are simulated: three sinusoids, of frequencies 0.45, 0.8 and 2.1 "
    "and amplitudes 1.4, 1.2 and 1, in noise of sd 2.",
    "lynx": " They are the logs of the lynx trapped in Canada each year from 1821 to 1934, from Elton and Nicholson "
    "(R's lynx).",
}
PRINTED = {"white noise": "0.02", "autoregression": "0.12", "sinusoids": "0.86"}


def story(case: Case) -> Iterator[Section]:
    x = case.data["x"].reset_index(drop=True)
    if case.parameters["standardize"]:
        x = ((x - x.mean()) / x.std()).rename("standardized x")
    settings = {name: case.parameters[name] for name in ("ar_order", "sinusoids", "delta2", "nu0", "gamma0")}
    fit = pyimpl.select_signal(x, **settings, particles=case.parameters["particles"], rng=0)
    yield _models(case, fit)
    yield _frequencies(case, fit.sinusoids)
    if np.size(case.parameters["vague"]):
        yield _vague(case)
    yield _bridge(case)


def _models(case: Case, fit: pyimpl.SignalSelection) -> Section:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    fit.sinusoids.plot_signal(figure.subplots())
    r, python = (_probabilities(case, values).iloc[0] for values in (case.r, case.python))
    error = np.reshape(case.python["estimated.probability_se"], (-1, 3))[0]
    table = pd.DataFrame({"R": r, "Python": python, "Python's standard error": error}).rename_axis("probability")
    printed = []
    if case.name == "lecture":
        note = "The lecture gives neither data nor priors, so only its claim that the sinusoids win can be reproduced."
        printed = [
            Printed(f"Probability of {model}", shown, r[model], python[model], note * (model == "white noise"))
            for model, shown in PRINTED.items()
        ]
    order = int(case.parameters["ar_order"])
    return Section(
        title="Three models of one series",
        question=f"Are these {len(case.data)} values white noise, an autoregression of order {order}, or "
        f"{case.parameters['sinusoids']:g} sinusoids in noise?{SOURCES.get(case.name, '')}",
        formulas=[
            r"M_1: X_n = V_n, \quad M_2: X_n = \sum_{i=1}^{k} a_i X_{n-i} + V_n",
            r"M_3: X_n = \sum_{j=1}^{k} \left(a_{c_j} \cos \omega_j n + a_{s_j} \sin \omega_j n\right) + V_n",
        ],
        figure=figure,
        caption="The series, and the posterior mean of the sinusoids.",
        table=table,
        answer=f"The most probable model is {python.idxmax()}, at {python.max():.3g}. The autoregression cannot "
        f"predict its first {order} values, so all three models score the other {len(fit.scored)}.",
        printed=printed,
    )


def _frequencies(case: Case, fit: pyimpl.SinusoidFit) -> Section:
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    fit.plot(figure.subplots())
    deltas, rows = _probabilities(case, case.r).index, []
    if case.parameters["grid"]:
        rows.append(_estimates(case, "log_one_and_two", [f"{count}, R by a dense grid" for count in (1, 2)]))
    rows.append(_estimates(case, "log_sinusoids", [f"{case.parameters['sinusoids']:g}, δ² = {d}" for d in deltas]))
    periods = ", ".join(f"{period:.3g}" for period in fit.summary()["period"])
    return Section(
        title="Integrating out the frequencies",
        question="The integral over the frequencies has a mode at every peak of the periodogram. Is it right?",
        formulas=[r"p(x \mid M_3) = \pi^{-k} \int_{[0, \pi]^k} p(x \mid \omega, M_3) \, d\omega"],
        figure=figure,
        caption="The posterior of the frequencies, numbered from the lowest.",
        table=pd.concat(rows).rename_axis("log evidence, by number of sinusoids"),
        answer=f"The periods at the median frequencies are {periods}. R uses importance sampling, and Python "
        f"{len(fit.runs)} independent runs of sequential Monte Carlo, over which R-hat is {fit.r_hat:.3f}.",
    )


def _vague(case: Case) -> Section:
    r, python = (_probabilities(case, values) for values in (case.r, case.python))
    table = pd.concat({"R": r, "Python": python}).swaplevel().loc[python.index.unique()]
    table.index = [f"δ² = {delta2}, {side}" for delta2, side in table.index]
    white = python["white noise"]
    outcome = (
        "and it wins, though the data have not changed"
        if python.iloc[-1].idxmax() == "white noise"
        else "and it still loses: these data take a still vaguer prior to overturn"
    )
    return Section(
        title="Very vague priors",
        question="What happens as the prior on the coefficients and amplitudes spreads out?",
        table=table.rename_axis("probability"),
        answer=f"From δ² = {white.index[0]} to {white.index[-1]}, the probability of white noise goes from "
        f"{white.iloc[0]:.3g} to {white.iloc[-1]:.3g}, {outcome}. Its evidence alone does not depend on δ², while "
        "the others fall to 0, so the limit is 1 whatever the data.",
    )


def _bridge(case: Case) -> Section:
    table = _estimates(case, "log_bridge", ["bridge sampling"])
    table.loc["closed form"] = [np.ravel(case.r["log_ar"])[0], 0, np.ravel(case.python["log_ar"])[0], 0]
    miss = table["Python"].iloc[0] - table["Python"].iloc[1]
    return Section(
        title="Bridge sampling",
        question="Most models have no closed form. Can the evidence be had from posterior draws and the density alone? "
        "The autoregression, whose answer is known, is the test.",
        formulas=[
            r"p(x) = \frac{E_g\left[p(x \mid \theta) \, p(\theta) \, h(\theta)\right]}"
            r"{E_{\theta \mid x}\left[g(\theta) \, h(\theta)\right]}",
            r"h(\theta) = \frac{1}{s_1 \, p(x \mid \theta) \, p(\theta) + s_2 \, p(x) \, g(\theta)}",
        ],
        table=table.rename_axis("log evidence of the autoregression"),
        answer=f"Here g is a normal fitted to half of the {case.parameters['draws']:,g} draws. Python's estimate is "
        f"{abs(miss):.2g} from the closed form, which is {abs(miss) / table.iloc[0, 3]:.1f} standard errors.",
    )


def _probabilities(case: Case, values: Mapping[str, Any]) -> pd.DataFrame:
    deltas = [f"{each:g}" for each in np.append(case.parameters["delta2"], case.parameters["vague"])]
    return pd.DataFrame(np.reshape(values["estimated.probability"], (-1, 3)), deltas, list(PRINTED))


def _estimates(case: Case, name: str, labels: list[str]) -> pd.DataFrame:
    columns = {
        heading: np.ravel(values[f"estimated.{name}{suffix}"])
        for side, values in (("R", case.r), ("Python", case.python))
        for heading, suffix in ((side, ""), (f"{side}'s standard error", "_se"))
    }
    return pd.DataFrame(columns, labels)
