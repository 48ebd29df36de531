"""The words of a diagnosis, where a quantity fails, and minimal examples."""

import re

import numpy as np
import pandas as pd
import pytest


def test_the_sentence_gives_its_evidence(compare):
    quantity = compare("list(sd = sd(data$x))", lambda data: {"sd": data.x.std(ddof=0)}).quantity("sd")
    assert quantity.explanation == "Python/R = √(7/8) and n = 8: divisor n where R uses n−1."


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("3.14159", 2.71828),
        ("c(0.3, 0.7)", [0.7, 0.3]),
        ("6", 3),
        ("32 / 75", 33 / 75),
        ("TRUE", False),
        ("0.2095", 0.2),
    ],
)
def test_too_little_evidence_names_no_cause(compare, r, python):
    assert compare(f"list(x = {r})", {"x": python}).quantity("x").cause is None


@pytest.mark.parametrize(
    ("r", "port", "words"),
    [
        ("c(stats::filter(data$x, rep(1 / 3, 3)))", lambda data: data.x.rolling(3).mean(), "off_by_one"),
        ('as.Date("2024-01-31") + 30', lambda data: pd.Timestamp("2024-03-02"), "Python is 1 day later"),
        ("sqrt(2)", lambda data: 1.41421401, "iterative fits"),
        ("0", lambda data: 2e-17, "atol"),
        ("c(a = 1, b = 2)", lambda data: pd.Series({"b": 2, "a": 1}), "labels come in another order"),
    ],
)
def test_everyday_differences_are_explained(compare, r, port, words):
    assert words in repr(compare(f"list(x = {r})", lambda data: {"x": port(data)}))


def test_one_contradicting_data_set_rules_a_cause_out(compare):
    data = [pd.DataFrame({"x": [value]}) for value in np.linspace(2.123, 9.876, 30)]
    result = compare("list(x = data$x)", lambda data: {"x": 1 / data.x[0] if data.x[0] < 9.8 else 0.5}, data)
    assert result.quantity("x").cause is None


def test_a_threshold_in_size_is_named(compare):
    data = [pd.DataFrame({"x": np.sqrt(np.arange(n))}) for n in range(100, 2600, 100)]
    result = compare("list(n = nrow(data))", lambda data: {"n": min(len(data), 1400)}, data)
    assert result.quantity("n").where == "in 11 of 25 data sets, only where n ≥ 1,500"


def test_ties_are_named(compare):
    rng = np.random.default_rng(1)
    data = [pd.DataFrame({"x": rng.choice(200, 15) + 0.5}) for _ in range(60)]
    result = compare("list(rank = rank(data$x))", lambda data: {"rank": data.x.rank(method="min")}, data)
    assert result.quantity("rank").where.endswith("only with ties")


def test_failures_with_nothing_in_common_are_just_listed(compare):
    rng = np.random.default_rng(1)
    data = [pd.DataFrame({"x": rng.normal(size=rng.integers(5, 50))}) for _ in range(60)]
    result = compare("list(x = 1)", lambda data: {"x": 1 + (int(abs(data.x[0]) * 1e6) % 6 == 0)}, data)
    assert "only" not in result.quantity("x").where


def test_an_exact_failure_after_random_draws_names_both_options(compare):
    explanation = compare("list(m = mean(rnorm(9)))", lambda data, rng: {"m": rng.normal()}).quantity("m").explanation
    assert "--monte-carlo m" in explanation
    assert "--replay-draws" in explanation


def test_the_printed_commands_reproduce_the_failure_on_a_minimal_table(project):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"x": rng.normal(size=300), "unused": rng.normal(size=300)})
    table.loc[217, "x"] = table.x[40]
    port = "def run(data, by):\n    return {'rank': data.x.rank(method='min') * by}"
    project.write(
        {
            "ref.R": "run <- function(data, by) list(rank = rank(data$x) * by)",
            "port.py": port,
            "my data.csv": table.to_csv(index=False),
        }
    )
    output = project.run("rparity check ref.R port.py --data 'my data.csv' --param by=2 --out out", status=1)
    (saved,) = (project.folder / "out" / "minimal").iterdir()
    assert pd.read_csv(saved).to_dict("list") == {"x": [table.x[40]] * 2}
    commands = re.findall(r"rparity check .*", output)
    assert len(commands) == 2
    for command in commands:
        assert "rank differs" in project.run(f"{command} --out out", status=1)


def test_a_minimal_table_keeps_the_cause_and_the_types(project):
    simulator = (
        "import pandas as pd\ndef simulate(rng):\n    return pd.DataFrame({'x': rng.normal(size=40), 'g': "
        "pd.Categorical(['b'] * 40, ['b', 'a'])})"
    )
    port = "def run(data):\n    return {'sd': data.x.std(ddof=0) * len(data.g.cat.categories)}"
    project.write(
        {"sim.py": simulator, "port.py": port, "ref.R": "run <- function(data) list(sd = sd(data$x) * nlevels(data$g))"}
    )
    output = project.run("rparity check ref.R port.py --simulate sim.py --datasets 3 --out out", status=1)
    assert project.summary()["pairs"][0]["quantities"][0]["minimal"]["rows"] == 3
    assert "variance_divisor" in project.run(re.findall(r"rparity check .*\.rds", output)[0], status=1)
