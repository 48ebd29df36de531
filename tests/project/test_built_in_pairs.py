"""The committed baseline, and that a planted bug turns the commands red.

pytest collects the live comparisons straight from workflow/pairs.
"""

import shutil

import pytest

import rparity
from rparity.locations import WORKFLOW_ROOT
from rparity.pair.loading import built_in_names

BASELINE = WORKFLOW_ROOT / "results" / "baseline"


def test_all_seven_are_built_in():
    lock = ["traffic-accidents", "iq-residuals", "parental-remorse"]
    assert built_in_names() == [*lock, "hypothesis-tests", "polynomial-order", "variable-selection", "signal-models"]


@pytest.mark.parametrize("name", built_in_names())
def test_the_port_matches_the_committed_baseline_and_its_story_is_told(name, tmp_path):
    rparity.run_pair(name, baseline=BASELINE, out=tmp_path).assert_agree()
    report = (tmp_path / "report.html").read_text()
    assert "could not be told" not in report
    assert "<img" in report


def test_the_baseline_is_small():
    assert sum(file.stat().st_size for file in BASELINE.rglob("*") if file.is_file()) < 2_000_000


def test_a_strict_inequality_in_the_p_value_turns_run_and_pytest_red(project):
    shutil.copytree(WORKFLOW_ROOT / "pyimpl", project.folder / "planted" / "pyimpl")
    project.variables["PYTHONPATH"] = "planted"
    project.run("rparity run parental-remorse --dataset lecture --out out")
    project.edit("planted/pyimpl/numerics/tails.py", "counts >= observed", "counts > observed")
    assert "R 0.02888556, Python 0.00461198" in project.run(
        "rparity run parental-remorse --dataset lecture --out out", status=1
    )
    project.variables["PYTHONPATH"] = str(project.folder / "planted")
    pair = WORKFLOW_ROOT / "workflow" / "pairs" / "parental-remorse"
    assert "1 failed" in project.run(f"pytest -c /dev/null -p no:cacheprovider '{pair}'", status=1)
