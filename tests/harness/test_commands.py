"""The command line: exit statuses, the files of a run, `diff`, `doctor`, `init`, and several versions of R."""

import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from rparity.sides.r_installation import RInstallation

CHECK = "rparity check ref.R port.py --data data.csv"


def test_a_run_leaves_its_summary_and_tables(spread):
    spread.edit("port.py", "ddof=1", "ddof=0")
    spread.run(f"{CHECK} --out out", status=1)
    summary, out = spread.summary(), spread.folder / "out"
    (pair,) = summary["pairs"]
    assert (summary["format"], summary["verdict"], pair["datasets"], pair["values_compared"]) == (1, "differ", 1, 2)
    assert [(q["name"], q["verdict"], q["cause"]) for q in pair["quantities"]] == [
        ("mean", "agree", None),
        ("sd", "differ", "variance_divisor"),
    ]
    assert pair["quantities"][1]["max_rel_error"] == pytest.approx(1 - (7 / 8) ** 0.5)
    x = pd.read_csv(spread.folder / "data.csv").x
    values = pd.read_parquet(out / "values.parquet").set_index("quantity")
    assert values.loc["sd", ["r", "python", "status"]].tolist() == [
        pytest.approx(x.std()),
        pytest.approx(x.std(ddof=0)),
        "differ",
    ]
    suite = ElementTree.parse(out / "junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert (out / "summary.md").read_text().startswith("### R and Python differ")
    assert ElementTree.parse(out / "figures" / "ref-errors.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("check ref.R port.py", "has no data"),
        ("check port.py ref.R --data data.csv", "The R program comes first"),
        ("check ref.R gone.py --data data.csv", "gone.py does not exist"),
        ("check ref.R port.py --data gone.csv", "gone.csv does not exist"),
        ("check ref.R port.py --data data.csv --input x", "needs both inputs"),
        ("check ref.R port.py --data data.csv --r-version 'x;y'", "is no R version"),
        ("check ref.R port.py --data data.csv --r-python false", "needs rpy2"),
        ("check ref.R port.py --data data.csv --dataset dta", "Did you mean 'data'"),
        ("check pair.yaml --param scle=2", "Did you mean 'scale'"),
        ("run traffic-acidents", "Did you mean 'traffic-accidents'"),
    ],
)
def test_bad_input_is_exit_2_with_its_remedy(spread, command, words):
    assert words in spread.run(f"rparity {command} --out out", status=2)
    assert spread.summary()["verdict"] == "error"


def test_named_functions_and_parameters(spread):
    spread.write(
        {
            "two.R": "fit <- function(data, k, tag) list(v = sum(k), tag = tag)",
            "two.py": "def model(data, k, tag):\n    return {'v': 3.5, 'tag': '007'}",
        }
    )
    spread.run(
        "rparity check two.R:fit two.py:model --simulate sim.py:simulate --datasets 2 --param k=[1,2.5] --param tag=007"
    )


def test_a_port_inside_a_package_keeps_its_relative_imports(spread):
    spread.write(
        {
            "pkg/__init__.py": "",
            "pkg/core.py": (spread.folder / "port.py").read_text(),
            "pkg/entry.py": "from .core import run",
        }
    )
    spread.run("rparity check ref.R pkg/entry.py --data data.csv")


def test_the_users_own_r(spread):
    own = RInstallation(packages=("loo",))
    own.install()
    spread.edit("ref.R", "run <-", "library(loo)\nrun <-")
    assert "--r-package loo" in spread.run(CHECK, status=2)
    spread.run(f"{CHECK} --r-python {shlex.quote(str(own.executable))}")


def test_versions_side_by_side_show_a_real_change(spread):
    """R 4.4.0 changed NCOL(NULL) from 1 to 0."""
    spread.write({"ref.R": "run <- function(data) list(columns = NCOL(data$absent), mean = mean(data$x))"})
    spread.write({"port.py": "def run(data):\n    return {'columns': 0, 'mean': data.x.mean()}"})
    output = spread.run(f"{CHECK} --r-version 4.2 --r-version 4.5 --out out", status=1)
    summary = spread.summary()
    assert [(pair["provenance"]["r"]["R"][:3], pair["verdict"]) for pair in summary["pairs"]] == [
        ("4.2", "differ"),
        ("4.5", "agree"),
    ]
    assert [effect["quantity"] for effect in summary["version_effects"]] == ["columns"]
    assert "data: 1 → 0" in output


def test_diff_sees_both_sides_move_together(spread):
    spread.run(f"{CHECK} --out a")
    assert "The results are the same" in spread.run("rparity diff a a")
    spread.run(f"{CHECK} --out b --param scale=2")
    output = spread.run("rparity diff a b", status=1)
    assert "R moved: sd in 1 of 1 data set" in output
    assert "Python moved: sd" in output
    assert "moved: mean" not in output
    assert "no readable summary.json" in spread.run("rparity diff a nowhere", status=2)


def test_doctor_shows_what_is_in_use_and_what_to_mend(project):
    RInstallation().install()
    output = project.run("rparity doctor")
    assert all(word in output for word in ("4.5.3", "BLAS", "Collation", "No problems found"))
    assert "pip install rpy2" in project.run(f"rparity doctor --r-python {shlex.quote(sys.executable)}", status=2)


def test_init_writes_a_working_project_and_overwrites_nothing(project):
    project.run("rparity init")
    assert "2 passed" in project.run("pytest parity")
    project.edit("parity/port.py", "ddof=1", "ddof=0")
    assert "exist already" in project.run("rparity init", status=2)
    assert "variance_divisor" in project.run("pytest parity", status=1)


@pytest.mark.parametrize("module", ["rparity.cli.main", "rparity.pytest_plugin"])
def test_help_and_the_plugin_import_nothing_heavy(module):
    code = f"import sys, {module}; print(*{{'numpy', 'pandas', 'pydantic', 'psutil'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip() == ""
