"""`rparity run` and plain Snakemake: the same record as `check`, and exactly what an edit reruns."""

import re
import shlex
import shutil
import sys

import pandas as pd
import pytest

from rparity.engine.plan import Plan
from rparity.engine.stamps import discard_stale
from rparity.engine.steps import STEPS
from rparity.locations import WORKFLOW_ROOT
from rparity.pair.study import Overrides, study_of_file

pytestmark = pytest.mark.slow

RUN = "rparity run pair.yaml --out out"
SNAKEMAKE = (
    f"{shlex.quote(sys.executable)} -m snakemake --snakefile {shlex.quote(str(WORKFLOW_ROOT / 'Snakefile'))} "
    "--config run=pair.yaml --cores 2"
)


def products(project):
    work = project.folder / "out" / ".rparity" / "work"
    return {
        path.stem: path.stat().st_mtime_ns
        for path in work.glob("*/*")
        if path.name.endswith(("0.bin", "1.bin", "2.bin", "compare.json"))
    }


def rerun_by(project, file, old, new, status=0, options=""):
    before = products(project)
    project.edit(file, old, new)
    project.run(f"{RUN} {options}", status)
    return {name for name, time in products(project).items() if before.get(name) != time}


def test_an_edit_reruns_exactly_what_it_affects(spread):
    spread.write({"helper.py": "open('/proc/self/maps').close()\nFACTOR = 1", "helper.R": "factor <- 1"})
    spread.edit(
        "port.py",
        "def run(data, scale=1):",
        "def run(data, scale=1):\n    print(file=open('log.txt', "
        "'a'))\n    from helper import FACTOR\n    scale *= FACTOR",
    )
    spread.edit("ref.R", "run <-", "source('helper.R')\nrun <-")
    spread.run(RUN)
    assert rerun_by(spread, "port.py", "scale", "scale") == set()
    assert rerun_by(spread, "pair.yaml", "name:", "rtol: 0\nname:", status=1) == {"compare"}
    assert spread.summary()["pairs"][0]["quantities"][0]["minimal"]
    assert rerun_by(spread, "pair.yaml", "rtol: 0", "rtol: 1e-9") == {"compare"}
    assert rerun_by(spread, "helper.R", "1", "2") == {"r-0", "compare"}
    assert rerun_by(spread, "data.csv", "1.25", "1.5") == {"calls-0", "r-0", "python-0", "compare"}
    assert rerun_by(spread, "helper.py", "1", "2", status=1) == {"python-0", "compare"}
    assert spread.summary()["verdict"] == "differ"
    assert list((spread.folder / "out" / "minimal").iterdir())


def test_shards_give_the_same_bytes_and_a_lost_one_is_rerun_alone(spread):
    spread.run("rparity run pair.yaml --out whole --cores 1")
    spread.run(f"{RUN} --shard-size 5")
    for name in ("summary.json", "report.html", "values.parquet"):
        assert (spread.folder / "whole" / name).read_bytes() == (spread.folder / "out" / name).read_bytes()
    (spread.folder / "out/.rparity/work/spread/r-1.bin").write_bytes(b"torn")
    assert rerun_by(spread, "port.py", "scale", "scale", options="--shard-size 5") == {"r-1", "compare"}


def test_check_and_run_give_the_same_record(spread):
    spread.write({"story.py": "from rparity.story import Section\ndef story(case):\n    yield Section(case.name)"})
    spread.edit("pair.yaml", "[data.csv,", "[{file: data.csv, show: true},")
    spread.edit("pair.yaml", "name:", "stress: true\nstory: story.py\nname:")
    spread.edit("port.py", "ddof=1)", "ddof=0) + 0 // (len(data) - 1)")
    for command in ("check", "run"):
        spread.run(f"rparity {command} pair.yaml --out {command}", status=2)
    made = [
        {
            path.relative_to(out): path.read_bytes().replace(b"rparity run", b"rparity check")
            for path in out.glob("[!.]*/*" if nested else "*.*")
            if path.is_file() and path.name != "timings.json"
        }
        for nested in (False, True)
        for out in (spread.folder / "check", spread.folder / "run")
    ]
    assert (made[0], made[2]) == (made[1], made[3])
    assert (len(made[0]), len(made[2])) == (5, 3)


@pytest.mark.parametrize("replays", [False, True])
def test_the_rules_inputs_are_those_of_the_table_of_steps(spread, replays):
    spread.edit("pair.yaml", "name:", f"replay_draws: {replays}\nname:")
    study = study_of_file(spread.folder, Overrides())
    rules = dict(re.findall(r"rule (\w+):\n(?:    input: (.*))?", spread.run(f"{SNAKEMAKE} --dry-run")))
    found = {step.name: set(re.findall(r"/([a-z]+)(?:-0\.bin|\.json)", rules[step.name])) for step in STEPS}
    assert found == {step.name: set(step.needs(study)) for step in STEPS}


def test_a_port_reruns_when_a_file_that_it_looks_for_appears(spread):
    looks = "    import glob, os\n    scale += os.path.exists('override.json') + len(glob.glob('more/*'))\n    return"
    spread.write({"more/.keep": ""}).edit("port.py", "    return", looks)
    spread.run(RUN)
    spread.write({"override.json": ""}).run(RUN, status=1)
    (spread.folder / "override.json").unlink()
    spread.run(RUN)
    spread.write({"more/a": ""}).run(RUN, status=1)


def test_nothing_is_reused_after_a_hidden_input_has_changed(spread, tmp_path, monkeypatch):
    """A Parquet file and a variable affect a data set that no recheck runs, and no stamp knows of the far file."""
    read = """
        import os, pandas as pd, subprocess
        def run(data, scale):
            rare = pd.read_parquet("models").w[0] * float(os.environ.get("RARE", 1)) if len(data) == LENGTH else 1
            far = float(subprocess.check_output(["cat", FAR]))
            return {"mean": data.x.mean() * rare * far, "sd": data.x.std()}
    """
    spread.edit("pair.yaml", "[data.csv,", "[data.csv, long.csv,")
    spread.write({"port.py": read.replace("LENGTH", "40").replace("FAR", repr(str(tmp_path / "far"))), "../far": "1"})
    spread.write({"long.csv": "x\n" + "1.5\n2\n" * 20, "models/.keep": ""})

    def save(weight):
        pd.DataFrame({"w": [weight]}).to_parquet(spread.folder / "models" / "w.parquet")

    save(1.0)
    run = f"{RUN} --only mean"
    assert "Reused" not in spread.run(run)
    assert "the data, R's results, the port's results (spread)" in spread.run(run)
    plan = Plan.load(spread.folder / "out/.rparity/plan.json")

    def port_is_stale_after(change):
        """On a copy of the finished run, since only the decision is of interest."""
        saved = shutil.copytree(plan.output.state, tmp_path / "saved")
        change()
        is_stale = "python" not in discard_stale(plan)[1]["spread"]
        shutil.rmtree(plan.output.state)
        saved.rename(plan.output.state)
        return is_stale

    assert not port_is_stale_after(lambda: monkeypatch.setenv("UNRELATED", "2"))
    assert port_is_stale_after(lambda: monkeypatch.setenv("RARE", "2"))
    monkeypatch.delenv("RARE")
    assert port_is_stale_after(lambda: spread.write({"../far": "2"}))
    spread.write({"../far": "1"})
    assert port_is_stale_after(lambda: save(2.0))


def test_a_fault_is_not_cached(spread):
    spread.edit("port.py", "    return", "    __import__('os').environ['READY']\n    return")
    assert "KeyError" in spread.run(RUN, status=2)
    spread.run(f"env READY=1 {RUN}")


def test_plain_snakemake_passes_fails_and_makes_its_own_report(spread):
    spread.run(SNAKEMAKE)
    assert "Nothing to be done" in spread.run(SNAKEMAKE)
    spread.run(f"{SNAKEMAKE} --report snakemake.html")
    assert "report.html" in (spread.folder / "snakemake.html").read_text()
    spread.edit("port.py", "ddof=1", "ddof=0")
    process = spread.start(SNAKEMAKE)
    assert "variance_divisor" in process.communicate()[0]
    assert (process.returncode, spread.summary("results")["verdict"]) == (1, "differ")


def test_recording_and_checking_a_baseline(spread, tmp_path):
    spread.run(f"{RUN} --record base")
    spread.variables["XDG_CACHE_HOME"] = str(tmp_path / "empty")
    spread.run(f"{RUN} --baseline base")
    assert spread.summary()["pairs"][0]["provenance"]["from_baseline"]
    spread.edit("ref.R", "mean(", "median(")
    assert "is stale" in spread.run(f"{RUN} --baseline base", status=2)
    assert spread.summary()["verdict"] == "error"
    assert not (spread.folder / "out" / "report.html").exists()


@pytest.mark.parametrize("name", ["$(touch ran); `touch ran` '{x}' *"])
def test_names_and_paths_stay_text(spread, name):
    spread.edit("pair.yaml", "name: spread", f'name: "{name}"')
    spread.run(f"rparity run pair.yaml --out {shlex.quote(name)}")
    assert set(pd.read_parquet(spread.folder / name / "values.parquet")["pair"]) == {name}
    assert not list(spread.folder.rglob("ran"))
