"""Each option that a failure prints settles it."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize

CHECK = "rparity check ref.R port.py --simulate sim.py --datasets 40 --no-shrink"
PRINTED = r"(?:if meant +|map them: |: use |with )(--(?:'[^']*'|[^,'\n])*?)(?:\.?$|, )"


@pytest.mark.slow
def test_the_printed_options_settle_a_right_port(project):
    project.write(
        {
            "sim.py": """
                import pandas as pd
                def simulate(rng):
                    x = rng.uniform(0.5, 9.5, 40)
                    return pd.DataFrame({"x": x, "y": rng.poisson(x), "z": (rng.random(40) < x / 10).astype(int)})
            """,
            "ref.R": """
                run <- function(data) list(
                  se = unname(sqrt(diag(vcov(glm(z ~ x, binomial, data))))), counts = coef(glm(y ~ x, poisson, data)),
                  fit = list(sigma = sd(data$x), n.obs = nrow(data)), ends = c(lo = min(data$x), hi.1 = max(data$x)),
                  other = c(lo = 1, up = 2), axes = eigen(cov(data))$vectors, extra = 1, tiny = 1e-14 * mean(data$x))
            """,
            "port.py": """
                import numpy as np, pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
                def run(data):
                    return {
                        "se": smf.glm("z ~ x", data, family=sm.families.Binomial()).fit().bse.to_numpy(),
                        "counts": smf.glm("y ~ x", data, family=sm.families.Poisson()).fit().params,
                        "fit": {"count": len(data), "std.dev": data.x.std()},
                        "ends": pd.Series({"least": data.x.min(), "most.1": data.x.max()}),
                        "other": pd.Series({"lo": 1, "up": 2}),
                        "axes": -np.linalg.eigh(data.cov())[1][:, ::-1],
                        "tiny": 0.0,
                    }
            """,
        }
    )
    project.run(f"{CHECK} --out out", status=1)
    findings = [quantity for quantity in project.summary()["pairs"][0]["quantities"] if quantity["verdict"] != "agree"]
    output = project.run(f"{CHECK} --only se --only fit --only extra --only axes", status=1)
    output += project.run(f"{CHECK} --only counts --only ends --only tiny", status=1)
    options = dict.fromkeys(re.findall(PRINTED, output, re.MULTILINE))
    assert (len(findings), "solver_tolerance" in output) == (10, True)
    project.run(f"{CHECK} {' '.join(options)}")


@pytest.mark.parametrize(
    ("r", "port"),
    [
        (
            "uniroot(function(m) m^3 - data$x[2], c(0, 9))$root",
            lambda d: d.x[1] ** (1 / 3),
        ),
        (
            "integrate(function(t) sqrt(t) * exp(-t), 0, data$x[1])$value",
            lambda d: integrate.quad(lambda t: t**0.5 * np.exp(-t), 0, d.x[0])[0],
        ),
    ],
)
def test_a_solvers_tolerance_is_recognised_by_tightening_it(compare, r, port):
    assert compare(r, port).quantity("value").options == ["--tighten"]
    compare(r, port, tighten=True).assert_agree()


def test_a_small_real_difference_is_not_put_down_to_a_solver(compare):
    r, root = "uniroot(function(m) sum(atan(data$x - m)), c(0, 9))$root", optimize.brentq
    wrong = compare(r, lambda data: root(lambda m: np.arctan(data.x - m).sum() - 1e-4, 0, 9))
    assert wrong.quantity("value").cause is None


def test_only_takes_a_pattern_for_nested_names(compare):
    body = "list(a = list(m = 1, s = 2), b = list(m = 3, s = 4), c = 5)"
    result = compare(body, {"a": {"m": 1, "s": 0}, "b": {"m": 3}, "d": 0}, only=["*.m"]).assert_agree()
    assert [quantity.name for quantity in result.record.quantities] == ["a.m", "b.m"]
    assert not compare(body, {"a": {"m": 1}}, only=["*.m"])


def test_names_can_be_mapped_for_one_quantity(compare):
    port = {"p": pd.Series({"b": 1, "a": 2}), "q": pd.Series({"a": 1, "b": 2})}
    swap = {"p": {"names": {"a": "b", "b": "a"}}}
    compare("list(p = c(a = 1, b = 2), q = c(a = 1, b = 2))", port, quantities=swap).assert_agree()
