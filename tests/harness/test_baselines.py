"""Recording R's results, and checking against them without R."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

import rparity

RELEASED = Path(__file__).parent / "formats"


@pytest.fixture
def recorded(spread):
    spread.write({"lib/k.R": "k <- read.csv('k.csv')$k", "k.csv": "k\n1"})
    spread.edit("ref.R", "run <-", "source('lib/k.R')\nrun <-")
    rparity.run_pair(spread.folder, record=spread.folder / "base").assert_agree()
    return spread


def against_baseline(project, **options):
    return rparity.run_pair(project.folder, baseline=project.folder / "base", **options)


def test_the_whole_cycle_needs_no_r_and_survives_a_move(spread, tmp_path):
    programs = "rparity check ref.R port.py"
    assert "Recorded 5 data sets" in spread.run(f"{programs} --simulate sim.py --datasets 5 --record base")
    spread.folder = spread.folder.rename(tmp_path / "moved")
    spread.variables["XDG_CACHE_HOME"] = str(tmp_path / "empty")
    spread.run(f"{programs} --baseline base")
    spread.edit("port.py", "ddof=1", "ddof=0")
    output = spread.run(f"{programs} --simulate sim.py --datasets 5 --baseline base", status=1)
    assert "variance_divisor" in spread.run(re.search(r"rparity check .*", output)[0], status=1)
    assert not (tmp_path / "empty").exists()


def test_the_baseline_is_lossless_and_repeatable(recorded):
    live, stored = rparity.run_pair(recorded.folder), against_baseline(recorded)
    assert [(q.max_rel_error, q.error_by_dataset) for q in stored.record.quantities] == [
        (q.max_rel_error, q.error_by_dataset) for q in live.record.quantities
    ]
    before = {path: path.read_bytes() for path in (recorded.folder / "base" / "spread").iterdir()}
    rparity.run_pair(recorded.folder, record=recorded.folder / "base")
    assert {path: path.read_bytes() for path in (recorded.folder / "base" / "spread").iterdir()} == before


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("ref.R", "mean(", "median(", "the R program has changed"),
        ("lib/k.R", "$k", "$k + 1", "lib/k.R has changed"),
        ("k.csv", "1", "2", "k.csv has changed"),
        ("data.csv", "1.25", "1.5", r"the data sets have changed \(data\)"),
        ("sim.py", "5, 2", "5, 3", r"the data sets have changed \(simulated\)"),
        ("pair.yaml", "scale: 1", "scale: 2", "the parameter scale was 1 and is now 2"),
        ("pair.yaml", "name:", "seed: 9\nname:", "seed was 1 and is now 9"),
        ("pair.yaml", "reference: ref.R", "reference: {file: ref.R, version: '4.2'}", "R was 4.5.3 and is now 4.2"),
        ("pair.yaml", "reference: ref.R", "reference: {file: ref.R, folder: lib}", "R's folder was null"),
        ("pair.yaml", "reference: ref.R", "reference: {file: ref.R, packages: [MASS]}", "the package MASS is new"),
        ("pair.yaml", "name: spread", "name: other", "is missing"),
        ("base/spread/baseline.json", '"format": 2', '"format": 3', "newer rparity"),
        ("base/spread/baseline.json", '"datasets": 12', '"datasets": 1', "damaged"),
        ("base/spread/baseline.json", "{", "<<<<<<< HEAD\n{", "damaged"),
    ],
)
def test_a_stale_or_damaged_baseline_is_refused_with_the_command(recorded, file, old, new, words):
    recorded.edit(file, old, new)
    with pytest.raises(rparity.RparityError, match=f"(?s){words}.*Record it again with: rparity check .* --record"):
        against_baseline(recorded)


@pytest.mark.parametrize(
    "finder", ["Sys.glob('lib/*/*.R')", "dir('lib', '[[:alpha:]][.]R$', full.names = TRUE, recursive = TRUE)"]
)
def test_a_new_file_that_r_would_source_makes_it_stale(spread, finder):
    spread.write({"lib/a/one.R": "1"}).edit("ref.R", "run <-", f"for (file in {finder}) source(file)\nrun <-")
    rparity.run_pair(spread.folder, record=spread.folder / "base")
    against_baseline(spread.write({"lib/a/notes.txt": ""} if "glob" in finder else {})).assert_agree()
    with pytest.raises(rparity.RparityError, match="stale"):
        against_baseline(spread.write({"lib/a/two.R": "2"}))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ref.R", "run <-", "k <- parallel::mclapply(1:2, function(i) source('more')$value, mc.cores = 2)\nrun <-"),
        ("ref.R", "run <-", "k <- system('cat more', intern = TRUE)\nrun <-"),
        ("sim.py", "import pandas as pd", "import pandas as pd, subprocess\nsubprocess.run(['cat', 'more'])"),
        ("pair.yaml", "[data.csv,", """[{r: "data.frame(x = scan('more') + 1:2)"},"""),
    ],
)
def test_whatever_read_a_file_a_change_makes_it_stale(spread, file, old, new):
    spread.write({"more": "1\n"}).edit(file, old, new)
    rparity.run_pair(spread.folder, record=spread.folder / "base").assert_agree()
    against_baseline(spread.write({"notes.txt": "", "other.py": ""})).assert_agree()
    with pytest.raises(rparity.RparityError, match="more has changed"):
        against_baseline(spread.write({"more": "2\n"}))


def test_a_program_edited_while_it_runs_is_not_recorded(spread):
    spread.write({"signals/.keep": ""}).edit("pair.yaml", "name:", "writable: [signals]\nname:")
    wait = "file.create('signals/loaded'); while (!file.exists('signals/edited')) Sys.sleep(0.01)"
    spread.edit("ref.R", "run <-", f"{wait}\nrun <-")
    process = spread.start("rparity check . --record base")
    while process.poll() is None and not (spread.folder / "signals/loaded").exists():
        time.sleep(0.01)
    spread.edit("ref.R", "run <-", "\nrun <-")
    spread.write({"signals/edited": ""})
    assert "ref.R, " in process.communicate()[0].partition("Nothing was recorded")[2].partition("during the run")[0]


def test_recording_touches_no_file_of_the_users(spread):
    spread.write({"base/spread/values-2020.csv.gz": "mine", "base/spread/baseline.json": "mine"})
    with pytest.raises(rparity.RparityError, match="not written by rparity"):
        rparity.run_pair(spread.folder, record=spread.folder / "base")
    (spread.folder / "base/spread/baseline.json").unlink()
    rparity.run_pair(spread.folder, record=spread.folder / "base")
    assert (spread.folder / "base/spread/values-2020.csv.gz").read_text() == "mine"


def test_damaged_values_are_refused(recorded):
    (block,) = (recorded.folder / "base" / "spread").glob("*.gz")
    block.write_bytes(block.read_bytes()[:-9])
    assert "is damaged" in recorded.run("rparity check . --baseline base", status=2)


def test_a_changed_tolerance_keeps_the_baseline(recorded):
    recorded.edit("pair.yaml", "name:", "rtol: 1e-12\nname:")
    against_baseline(recorded).assert_agree()


def test_both_sides_moving_together_is_caught_and_recording_shows_what_moved(recorded):
    recorded.edit("port.py", "data.x.mean()", "data.x.median()")
    assert against_baseline(recorded).verdict == "differ"
    recorded.edit("ref.R", "mean(data$x)", "median(data$x)")
    output = recorded.run("rparity check . --record base")
    assert "Moved: mean in 12 of 12 data sets" in output
    assert "Moved: sd" not in output
    manifest = json.loads((recorded.folder / "base/spread/baseline.json").read_text())
    assert manifest["overview"]["mean"]["in data"] == "3.7"
    assert len(list((recorded.folder / "base/spread").iterdir())) == 2


def test_rerunning_r_catches_it_moving_under_the_port(spread):
    """An environment variable stands in for an upgrade."""
    spread.write(
        {
            "ref.R": "run <- function(data) list(x = Sys.getenv('V'))",
            "port.py": "import os\ndef run(data):\n    return {'x': os.environ['V']}",
        }
    )
    spread.run("env V=old rparity check ref.R port.py --data data.csv --record base")
    spread.run("env V=old rparity check ref.R port.py --baseline base --rerun-r")
    assert "the variable V has changed" in spread.run("env V=new rparity check ref.R port.py --baseline base", status=2)
    assert "r_moved" in spread.run("env V=new rparity check ref.R port.py --baseline base --rerun-r", status=1)


def test_a_failed_recording_leaves_the_old_baseline(recorded):
    recorded.edit("ref.R", "list(mean", "if (nrow(data) > 8) stop('no') else list(mean")
    assert "Nothing was recorded" in recorded.run("rparity check . --record base", status=2)
    recorded.edit("ref.R", "if (nrow(data) > 8) stop('no') else ", "")
    against_baseline(recorded).assert_agree()


def test_repeats_and_draws_are_stored_too(r_file, spread):
    reference = r_file("run <- function(data) list(m = mean(rnorm(50)))")
    for name, options in {"repeats": {"monte_carlo": "m"}, "draws": {"replay_draws": True}}.items():
        for mode in ("record", "baseline"):
            arguments = {"name": name, mode: spread.folder / "base", **options}
            rparity.compare(
                reference, lambda data, rng: {"m": rng.normal(size=50).mean()}, spread.folder / "data.csv", **arguments
            ).assert_agree()


@pytest.mark.parametrize("version", ["1", "2"])
def test_files_of_every_released_format_still_open(version, tmp_path):
    folder = shutil.copytree(RELEASED / version, tmp_path / "stored")
    result = rparity.run_pair(folder / "stored.yaml", baseline=folder / "baseline").assert_agree()
    assert (result.record.datasets, len(result.record.quantities)) == (3, 5)
