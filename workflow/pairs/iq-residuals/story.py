"""The report's chapter on leave-one-out residuals."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Printed, Section

SOURCES = {
    "lecture-1": "The scores are simulated from the lecture's model, as it gives none.",
    "misspecified-1": "The scores are simulated with an error that grows with IQ, which the model does not allow.",
    "morley": "Michelson's 1879 measurements of the speed of light (R's morley), with each experiment as a subject.",
}


def story(case: Case) -> Iterator[Section]:
    settings, values = case.parameters, case.python
    model = pyimpl.NormalKnownVariance(
        settings["prior_mean"], settings["tau2"], settings["sigma2"], groups=case.data["subject"]
    )
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    held_out = pyimpl.leave_one_out(model, case.data["y"])
    held_out.plot(figure.subplots())
    rows = {
        "log pseudo marginal likelihood": "log_pml",
        "log pseudo Bayes factor over one shared mean": "log_pseudo_bf",
        "p-value of the chi-square discrepancy (simulated in R, exact in Python)": "p_chi_square",
    }
    yield Section(
        title="Residuals against predictions",
        question=f"Is the model appropriate for these {len(case.data)} values? {SOURCES.get(case.name, '')}".strip(),
        formulas=[
            r"d'_{ij} = \frac{y_{ij} - E(Y_{ij} \mid y_{(ij)})}{\sqrt{\mathrm{Var}(Y_{ij} \mid y_{(ij)})}}",
            r"CPO_{ij} = p(y_{ij} \mid y_{(ij)})",
        ],
        figure=figure,
        caption="Under the model the points form a level band, with about 4.6% of them beyond the dotted lines. "
        "One subject's points slope down under any model, since a high score is left out of its own prediction.",
        table=pd.DataFrame([(case.r[name], values[name]) for name in rows.values()], list(rows), ["R", "Python"]),
        answer=_reading(held_out),
        printed=_printed(case) if case.name == "lecture-1" else (),
    )


def _reading(held_out: pyimpl.LeaveOneOut) -> str:
    residuals = held_out.standardized.to_numpy()[np.argsort(held_out.mean.to_numpy(), kind="stable")]
    reading = f"{np.mean(np.abs(residuals) > 2):.1%} of the residuals lie beyond ±2."
    if len(residuals) < 60:
        return reading
    low, _, high = (math.sqrt(np.mean(third**2)) for third in np.array_split(residuals, 3))
    verdict = "the band fans out, so one variance does not fit" if max(low, high) > 2 * min(low, high) else ""
    return (
        f"{reading} Their root mean square, which should be 1, is {low:.2f} for the lowest third of predictions and "
        f"{high:.2f} for the highest{': ' + verdict if verdict else ''}."
    )


def _printed(case: Case) -> list[Printed]:
    r, python = (
        [
            *values["first_subject"][["intercept", "slope", "variance"]],
            values["variance"][0],
            values["variance"][0] ** 0.5,
        ]
        for values in (case.r, case.python)
    )
    labels = ["Intercept of the prediction", "Slope", "Posterior variance", "Predictive variance", "Predictive sd"]
    figures = ["6.64", "0.934", "14.94", "78.94", "8.88"]
    return [Printed(*row) for row in zip(labels, figures, r, python, strict=True)]
