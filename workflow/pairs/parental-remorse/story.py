"""The report's chapter on the posterior predictive p-value."""

from collections.abc import Iterator

from matplotlib.figure import Figure

import pyimpl
from rparity.story import Case, Printed, Section


def story(case: Case) -> Iterator[Section]:
    a, b, values = case.parameters["a"], case.parameters["b"], case.python
    successes, trials = int(case.data["y"].sum()), int(case.data["n"].sum())
    posterior = pyimpl.BetaBinomial(a, b, trials=trials).posterior(successes)
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    posterior.plot(left)
    posterior.plot_predictive(trials, successes, right)
    printed = []
    if case.name == "lecture":
        printed = [Printed(f"Posterior {p}", "10", case.r["posterior"][p], values["posterior"][p]) for p in "ab"]
        printed.append(Printed("P(Y ≥ 9 | y = 9)", "0.029", case.r["p_value"], values["p_value"]))
    verdict = "is at odds with" if min(values["p_value"], values["p_lower"]) < 0.05 else "raises no doubt about"
    yield Section(
        title="Posterior predictive p-value",
        question=f"Under a Beta({a:g}, {b:g}) prior, is a count of {successes} in {trials} plausible?",
        formulas=[
            r"P(Y = k \mid y) = \binom{n}{k} \frac{B(a + y + k, \, b + 2n - y - k)}{B(a + y, \, b + n - y)}",
            r"p = P(Y \geq y \mid y)",
        ],
        figure=figure,
        caption="Left: the prior and posterior of θ. Right: the count in a repeat, with the upper tail marked.",
        answer=f"The posterior is Beta({posterior.a:g}, {posterior.b:g}). A repeat gives {successes} or more with "
        f"probability {values['p_value']:.3g}, and {successes} or fewer with {values['p_lower']:.3g}. "
        f"At 5% in either tail, the count {verdict} the prior.",
        printed=printed,
    )
