"""Installed as users install it: outside the checkout, under a path with a space, not as root, with no R."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import rparity
from rparity.locations import WORKFLOW_ROOT

NOBODY = 65534


@pytest.fixture(scope="module")
def shared():
    """A folder that the user can read, with the wheel and a git repository of the working tree."""
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        listing = subprocess.check_output(
            ["git", "ls-files", "-co", "--exclude-standard"], cwd=WORKFLOW_ROOT, text=True
        )
        for file in listing.splitlines():
            (folder / "source" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(WORKFLOW_ROOT / file, folder / "source" / file)
        commit = "git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test"
        subprocess.run(commit, shell=True, cwd=folder / "source", check=True)
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=folder / "source", check=True
        )
        (folder / "my home").mkdir()
        subprocess.run(["chown", "-R", str(NOBODY), folder / "source", folder / "my home"], check=True)
        yield folder


def as_user(shared, *command, status=0, **variables):
    home = shared / "my home"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTEST", "VIRTUAL"))}
    variables = kept | {"HOME": str(home), "PATH": os.defpath, **variables}
    done = subprocess.run(command, cwd=home, env=variables, user=NOBODY, group=NOBODY, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(("version", "origin"), [("3.11", "wheel"), ("3.14", "git")])
def test_an_installed_rparity_runs(shared, version, origin):
    python = shared / f"python{version}"
    subprocess.run([sys.executable, "-m", "rparity.sides.conda", python, python, f"python={version}"], check=True)
    source = next(shared.glob("*.whl")) if origin == "wheel" else f"git+{(shared / 'source').as_uri()}"
    as_user(shared, python / "bin" / "python", "-m", "venv", f"env {version}")
    programs = shared / "my home" / f"env {version}" / "bin"
    as_user(shared, programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", source)
    as_user(shared, programs / "rparity", "run", "parental-remorse", "--out", version)
    summary = json.loads((shared / "my home" / version / "summary.json").read_text())
    assert (summary["verdict"], summary["pairs"][0]["provenance"]["python"]["Python"][:4]) == ("agree", version)
    assert "could not be told" not in (shared / "my home" / version / "report.html").read_text()


def environment_with(folder, python, *requirements):
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--no-compile", *requirements], check=True)
    return folder


def test_beside_pandas_2_2_it_leaves_pandas_alone_and_works(shared, tmp_path):
    programs = environment_with(tmp_path / "env", sys.executable, "pandas==2.2.*", "numpy==1.26.*") / "bin"
    versions = [programs / "python", "-c", "import numpy, pandas; print(numpy.__version__, pandas.__version__)"]
    before = subprocess.check_output(versions)
    subprocess.run([programs / "pip", "install", "-q", *shared.glob("*.whl"), "hypothesis", "openpyxl"], check=True)
    assert subprocess.check_output(versions) == before
    tests = [f"tests/harness/test_{name}.py" for name in ("tables", "no_false_pass")]
    subprocess.run([programs / "pytest", "-q", *tests], cwd=WORKFLOW_ROOT, check=True)


def test_a_port_in_the_oldest_environment(shared, tmp_path):
    python = shared / "python3.10"
    subprocess.run([sys.executable, "-m", "rparity.sides.conda", python, python, "python=3.10"], check=True)
    old = environment_with(tmp_path / "env", python / "bin" / "python", "pandas==1.5.0", "numpy==1.24.0")
    (tmp_path / "same.R").write_text("run <- function(...) list(...)")
    (tmp_path / "same.py").write_text("def run(**arguments):\n    return arguments")
    table = """data.frame(x = c(1.5, NA), n = c(1L, NA), on = c(TRUE, NA), t = rep(c("é", NA), 600), f = factor(1:2),
      day = as.Date("2020-01-01"), time = as.POSIXct("2020-06-01 12:00", "Europe/Berlin"),
      wait = as.difftime(rep(2, 1200), units = "hours"))"""
    arguments = {"table": table, "cars": "mtcars", "m": "diag(2)", "series": "AirPassengers", "named": "c(a = 1)"}
    call = {"args": {name: {"r": code} for name, code in arguments.items()}}
    result = rparity.compare(tmp_path / "same.R", tmp_path / "same.py", call, python=str(old)).assert_agree()
    assert result.record.provenance.python["pandas"] == "1.5.0"


def test_lifelines_against_survival_from_its_own_environment(tmp_path):
    example = WORKFLOW_ROOT / "examples" / "survival"
    own = environment_with(tmp_path / "env", sys.executable, "-r", example / "requirements.txt")
    command = [sys.executable, "-m", "rparity", "check", example / "survival.yaml", "--python", own]
    subprocess.run([*command, "--out", tmp_path / "out"], check=True)
    (pair,) = json.loads((tmp_path / "out" / "summary.json").read_text())["pairs"]
    assert (pair["datasets"], pair["provenance"]["python"]["pandas"][0]) == (33, "2")


def test_with_no_network_and_no_r_it_says_what_is_needed(spread, tmp_path):
    spread.variables["XDG_CACHE_HOME"] = str(tmp_path / "empty")
    output = spread.run("unshare --net rparity run pair.yaml --out out", status=2)
    assert "needs a connection to conda-forge" in output
    assert "--r-python" in output


def test_a_really_full_disk_leaves_no_stale_verdict(spread):
    script = """
        mkdir small && mount -t tmpfs -o size=2m none small && rparity "$@" --out small/out || exit 9
        cat /dev/zero > small/filler
        sed -i s/ddof=1/ddof=0/ port.py
        rparity "$@" --out small/out; echo "status $?"
        grep -l agree small/out/summary.json small/out/report.html && exit 9
        rm small/filler
        rparity "$@" --out small/out
    """
    output = spread.write({"full.sh": script}).run("unshare --mount sh full.sh run pair.yaml", status=1)
    assert "no room left" in output
    assert "status 2" in output
