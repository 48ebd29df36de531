"""Both sides get the same data, and no data set's result depends on what ran before it."""

import os

import pandas as pd
import pytest

import rparity
from rparity.engine.threads import available_cores
from rparity.locations import cache_folder

DATA = [pd.DataFrame({"x": [float(number), 2.0]}) for number in range(1, 6)]

# Each leaves state behind, and returns 0 unless it finds the state of an earlier data set.
R_LEAKS = {
    "a global": 'seen <- exists("mark"); mark <<- 1',
    "a closure": "seen <- counter() > 1",
    "an option": 'seen <- !is.null(getOption("mark")); options(mark = 1)',
    "the generator": 'seen <- RNGkind()[1] != "Mersenne-Twister"; RNGkind("Wichmann-Hill")',
    "the folder": 'seen <- getwd() == "/"; setwd("/")',
    "a variable": 'seen <- nzchar(Sys.getenv("MARK")); Sys.setenv(MARK = "1")',
    "a package": 'seen <- exists("ginv"); library(MASS)',
    "the locale": 'seen <- Sys.getlocale("LC_COLLATE") == "C"; Sys.setlocale("LC_COLLATE", "C")',
    "a plot": 'seen <- par("cex") != 1; par(cex = 2)',
    "removing everything": "seen <- FALSE; counter(); rm(list = ls(globalenv()), envir = globalenv())",
    "a file": 'seen <- file.exists("mark.txt"); writeLines("a", "mark.txt"); stopifnot(readLines("mark.txt") == "a")',
    "a package's own state": 'seen <- length(getHook("mark")); setHook("mark", identity)',
}
PYTHON_LEAKS = {
    "a global": "global count; seen = count; count += 1",
    "a list": "seen = len(items); items.append(1)",
    "an array": "seen = array[0]; array[0] = 1",
    "a default": "seen = len(default); default[1] = 1",
    "an attribute": "seen = hasattr(run, 'mark'); run.mark = 1",
    "a cache": "seen = len(store(data.x[0] in (2, 3))); store(data.x[0] in (2, 3))[1] = 1; seen *= data.x[0] == 3",
    "a class": "seen = Model.fits; Model.fits = 1",
    "a neighbour": "import helper; seen = helper.count; helper.count += 1",
    "a generator": "seen = generator.random() != np.random.default_rng(1).random()",
    "the folder": "seen = os.getcwd() == '/'; os.chdir('/')",
    "a variable": "seen = 'MARK' in os.environ; os.environ['MARK'] = '1'",
    "NumPy's errors": "seen = np.geterr()['divide'] == 'raise'; np.seterr(divide='raise')",
    "a pandas option": "seen = pd.options.display.precision == 2; pd.options.display.precision = 2",
    "another package": "seen = hasattr(np, 'mark'); np.mark = 1",
}


@pytest.mark.parametrize("leak", R_LEAKS)
def test_r_state_reaches_no_other_data_set(r_file, leak):
    reference = r_file(
        f"counter <- local({{ n <- 0; function() n <<- n + 1 }})\nrun <- function(data) "
        f"{{ {R_LEAKS[leak]}; list(seen = seen + 0) }}"
    )
    assert rparity.compare(reference, lambda data: {"seen": 0}, DATA).assert_agree().record.datasets == len(DATA)


@pytest.mark.parametrize("leak", PYTHON_LEAKS)
def test_a_port_whose_answer_depends_on_earlier_calls_differs(project, r_file, leak):
    port = f"""
        import os
        import numpy as np
        import pandas as pd
        count, items, array, generator = 0, [], np.zeros(2), np.random.default_rng(1)
        store = __import__('functools').lru_cache(lambda key: {{}})
        class Model:
            fits = 0
        def run(data, default={{}}):
            {PYTHON_LEAKS[leak]}
            return {{"seen": int(seen)}}
    """
    project.write({"port.py": port, "helper.py": "count = 0"})
    result = rparity.compare(r_file("run <- function(data) list(seen = 0)"), project.folder / "port.py", DATA)
    assert [quantity.cause for quantity in result.record.failing] == ["state"]
    assert result.quantity("seen").verdict == "agree"


def test_state_shows_between_calls_that_fall_into_different_shards(spread):
    sizes = [10, 11, 12, 13, 14, 15, 11, 16]
    spread.write({f"{at}.csv": "x\n" + f"{at}\n" * size for at, size in enumerate(sizes)})
    port = "kept = {}\ndef run(data):\n    return kept.setdefault(len(data), data.x.mean())"
    spread.write({"ref.R": "run <- function(data) mean(data$x)", "port.py": port})
    files = " ".join(f"--data {at}.csv" for at in range(len(sizes)))
    assert "The port keeps state" in spread.run(f"rparity check ref.R port.py {files} --cores 2", status=1)


def test_a_port_may_change_its_input(compare):
    def port(data):
        seen = data.x[1] != 2 or data.columns.name == "a"
        data.loc[1, "x"], data.columns.name = 9, "a"
        return seen

    compare("FALSE", port, DATA).assert_agree()


def test_state_shows_with_a_single_data_set_and_as_a_fault(compare):
    calls = []
    result = compare("1", lambda data: calls.append(1) or 1 / (2 - len(calls)))
    assert "after others: ZeroDivisionError" in result.record.failing[0].explanation


@pytest.mark.parametrize("key", ["0", "data.x[0]"])
def test_a_warm_cache_costs_no_new_start_for_each_call(project, r_file, key):
    port = f"""
        cache = {{}}
        def run(data):
            if not cache:
                open("{project.folder}/starts/log", "a").write("x")
            return cache.setdefault({key}, 2) * data.x[0]
    """
    project.write({"code/port.py": port, "starts/log": ""})
    data = [pd.DataFrame({"x": [float(number)]}) for number in range(60)]
    reference, starts = r_file("run <- function(data) 2 * data$x"), project.folder / "starts"
    rparity.compare(reference, project.folder / "code/port.py", data, writable=[starts]).assert_agree()
    # For each shard one start and one audit, and at most one more run, which looks for state across shards.
    assert len((starts / "log").read_text()) <= 3 * min(available_cores(), 15)


def test_state_that_affects_only_a_middle_data_set_is_caught(compare):
    """The audit reruns only a sample, so this needs the check after each."""
    seen = []

    def port(data):
        seen.append(1)
        return {"calls": len(seen) if data.x[0] == 3 else 1}

    result = compare("n <<- get0('n', ifnotfound = 0) + 1; list(calls = if (data$x[1] == 3) n else 1)", port, DATA)
    assert [quantity.cause for quantity in result.record.failing] == ["state"]


def test_a_port_that_starts_threads_on_import_still_has_them(project, r_file):
    port = (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()\n"
    )
    project.write({"port.py": port + "def run(data):\n    return {'n': pool.submit(len, data).result()}"})
    rparity.compare(
        r_file("run <- function(data) list(n = nrow(data))"), project.folder / "port.py", DATA[:2], timeout=10
    ).assert_agree()


def test_both_sides_get_the_same_bits(compare, project):
    simulator = (
        "import pandas as pd\ndef simulate(rng):\n    return pd.DataFrame({'x': "
        "rng.normal(size=50) * 10.0 ** rng.integers(-300, 300, 50)})"
    )
    data = {"simulate": project.write({"sim.py": simulator}).folder / "sim.py", "count": 20}
    body = "list(bytes = as.integer(writeBin(data$x, raw())))"
    compare(body, lambda data: {"bytes": list(data.x.to_numpy().tobytes())}, data, rtol=0).assert_agree()


def test_results_do_not_depend_on_cores_or_selection(spread):
    spread.write(
        {
            "ref.R": "run <- function(data) list(u = runif(1) + data$x[1])",
            "port.py": "def run(data, rng):\n    return {'u': rng.random()}",
        }
    )
    command = "rparity check ref.R port.py --simulate sim.py --datasets 9"
    tables = []
    for out, options in {"a": "--cores 1", "b": "--cores 3", "c": "--dataset simulated-7"}.items():
        spread.run(f"{command} {options} --out {out}", status=1)
        tables.append(
            pd.read_parquet(spread.folder / out / "values.parquet")[["dataset", "r", "python"]].values.tolist()
        )
    assert tables[0] == tables[1]
    assert tables[2] == [tables[0][6]]
    assert len({row[2] for row in tables[0]}) == 9
    for name in ("summary.json", "report.html"):
        assert (spread.folder / "a" / name).read_bytes() == (spread.folder / "b" / name).read_bytes()


def test_the_users_r_profile_and_an_ascii_locale_change_nothing(spread):
    spread.write(
        {".Rprofile": "sd <- function(x) 0", "ref.R": 'run <- function(data) list(sd = sd(data$x), n = nchar("é"))'}
    )
    spread.write({"port.py": 'def run(data):\n    return {"sd": data.x.std(), "n": 1}'})
    spread.variables |= {
        "HOME": str(spread.folder),
        "XDG_CACHE_HOME": str(cache_folder().parent),
        "LC_ALL": "C",
        "R_HOME": "/nowhere",
    }
    spread.run("rparity check ref.R port.py --data data.csv")


def test_a_warm_r_sees_a_variable_that_has_changed(r_file, monkeypatch):
    reference = r_file("run <- function(data) Sys.getenv('MINE')")
    for value in ("one", "two"):
        monkeypatch.setenv("MINE", value)
        rparity.compare(reference, lambda data: os.environ["MINE"], DATA[0]).assert_agree()


def test_an_edited_file_is_loaded_again_by_the_warm_r(project):
    project.write({"ref.R": 'source("value.R")\nrun <- function(data) list(x = value)', "value.R": "value <- 1"})
    assert rparity.compare(project.folder / "ref.R", lambda data: {"x": 1}, DATA[0])
    project.edit("value.R", "1", "2")
    assert not rparity.compare(project.folder / "ref.R", lambda data: {"x": 1}, DATA[0])
