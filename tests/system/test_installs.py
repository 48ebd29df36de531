"""Installed as users install it: outside the checkout, under a path with a space, not as root, with no R."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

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
