"""The report's chapter on Bayes factors with an improper prior."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Printed, Section

SOURCES = {"discoveries": " They are great discoveries, 1860 to 1959, from the 1975 World Almanac (R's discoveries)."}


def story(case: Case) -> Iterator[Section]:
    planner = pyimpl.PoissonGamma(case.parameters["shape"], case.parameters["rate"])
    yield _fractional(case, planner)
    yield _intrinsic(case)
    yield _checks(case)


def _fractional(case: Case, planner: pyimpl.PoissonGamma) -> Section:
    y, log_bf = case.data["y"], case.python["log_bf"]
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    planner.posterior(y).plot(left)
    rates = {"rate": np.geomspace(planner.rate / 20, planner.rate * 5, 40) if planner.rate else np.linspace(0, 2, 40)}
    flat = pyimpl.PoissonGamma(shape=1, rate=0)
    pyimpl.prior_sensitivity(planner, flat, y, rates, method=pyimpl.fractional_bayes_factor).plot(right)
    right.plot(planner.rate, log_bf, "o", color="black")
    right.set_xlabel("rate of M1's prior")
    printed = []
    if case.name == "lecture":
        note = (
            "The lecture gives no counts, and no total gives 1.28 this way round. A total of 17 gives it for M2 over "
            "M1, so we infer that the reciprocal was printed. The five counts here are a reconstruction."
        )
        printed = [
            Printed("Fractional BF of M1 over M2", "1.28", case.r["bf"], case.python["bf"], note),
            Printed("Its reciprocal, M2 over M1", "1.28", 1 / case.r["bf"], 1 / case.python["bf"]),
        ]
    return Section(
        title="Fractional Bayes factor",
        question=f"Do {len(y)} counts totalling {y.sum():.0f} favour M1, λ ~ Gamma({planner.shape:g}, "
        f"{planner.rate:g}), or M2, a flat prior on λ?{SOURCES.get(case.name, '')}",
        formulas=[
            r"BF_b = \frac{p(y, b \mid M_1)}{p(y, b \mid M_2)}",
            r"p(y, b \mid M) = \frac{\int p(y \mid \lambda) \, p(\lambda \mid M) \, d\lambda}"
            r"{\int p(y \mid \lambda)^b \, p(\lambda \mid M) \, d\lambda}",
        ],
        figure=figure,
        caption="Left: M1's prior and posterior. Right: the factor as M1's prior changes, with a dot at the one used.",
        answer=f"With b = 1/{len(y)} the factor of M1 over M2 is {case.python['bf']:.3g} (log {log_bf:.3g}), "
        f"which favours {'M1' if log_bf > 0 else 'M2'}.",
        printed=printed,
    )


def _intrinsic(case: Case) -> Section:
    table = pd.DataFrame(
        {
            side: {
                "fractional, b = 1/n": values["log_bf"],
                "partial, trained on the first count": values["log_partial"][0],
                **{f"intrinsic, {name}": value for name, value in values["log_intrinsic"].items()},
                "pseudo": values["log_pseudo_bf"],
            }
            for side, values in (("R", case.r), ("Python", case.python))
        }
    )
    partial = case.python["log_partial"]
    return Section(
        title="Partial, intrinsic and pseudo Bayes factors",
        question="Does it matter how the flat prior is made proper?",
        formulas=[
            r"BF_l = \frac{p(y \mid y_l, M_1)}{p(y \mid y_l, M_2)}",
            r"BF_{\text{pseudo}} = \prod_i \frac{p(y_i \mid y_{(i)}, M_1)}{p(y_i \mid y_{(i)}, M_2)}",
        ],
        table=table.rename_axis("log Bayes factor, M1 over M2"),
        answer=f"The log partial factor runs from {partial.min():.3g} to {partial.max():.3g} with the count it is "
        "trained on. The intrinsic factors average those, so they depend on each count; the fractional one depends "
        "on the total alone, as the likelihood does.",
    )


def _checks(case: Case) -> Section:
    values = case.python
    table = pd.DataFrame(
        {
            "R": [case.r["p_chi_square"], case.r["p_train_test"]],
            "Python": [values["p_chi_square"], values["p_train_test"]],
            "standard error": [values["p_chi_square_se"], 0],
        },
        index=pd.Index(["chi-square discrepancy, simulated", "total of the second half, exact"], name="upper p-value"),
    )
    spread = "more than" if values["p_chi_square"] < 0.05 else "no more than"
    return Section(
        title="Does M1 fit at all?",
        question="A Bayes factor only compares. Could M1 have produced these counts?",
        formulas=[
            r"T(y, \lambda) = \sum_i \frac{(y_i - \lambda)^2}{\lambda}",
            r"p'_T = P(T(Y_2) \geq T(y_2) \mid y_1)",
        ],
        table=table,
        answer=f"At the 5% level the counts stray from λ {spread} Poisson noise allows. Given the first half, a total "
        f"as high as the second half's has probability {values['p_train_test']:.3g}.",
    )
