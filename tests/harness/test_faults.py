"""Whatever a program does costs only its own data set, and is reported with its cause and line."""

import subprocess
import time

import pandas as pd
import psutil
import pytest

import rparity

DATA = [pd.DataFrame({"x": [float(number)]}) for number in (1, 2, 3)]

# The misdeed, the kind of fault, and whether its line can be known.
R_FAULTS = [
    ('stop("bad input")', "error", True),
    ("log(-1:1)[[7]]", "error", True),
    ("quit(status = 0)", "exit", True),
    ('try(q("no"))', "exit", True),
    ("tools::pskill(Sys.getpid(), 11L)", "crash", False),
    ("repeat data$x <- 1", "timeout", True),
    ("Sys.sleep(1000)", "timeout", False),
    ("{ kept <- list(); repeat kept[[length(kept) + 1]] <- runif(1e6) }", "memory", False),
    ("numeric(1e14)", "memory", True),
    ('readline("Go on? ")', "input", True),
    ('readLines("stdin", 1)', "input", True),
    ("scan()", "input", False),
    ('repeat cat(strrep("x", 1e5))', "output", False),
    ("library(nosuchpackage)", "missing_package", True),
    ("return(list(x = new.env()))", "incomparable", False),
    ("return(Reduce(function(a, b) list(a), 1:500, 1))", "incomparable", False),
    ("{ f <- function() f(); f() }", "error", False),
]
PYTHON_FAULTS = [
    ("raise ValueError('bad input')", "error", True),
    ("raise KeyboardInterrupt", "error", True),
    ("sys.exit(0)", "exit", True),
    ("os._exit(0)", "exit", False),
    ("ctypes.string_at(0)", "crash", True),
    ("while True: pass", "timeout", True),
    ("subprocess.run(['sleep', '987'], start_new_session=True)", "timeout", True),
    ("[b'x' * 10**7 for _ in range(10**6)]", "memory", True),
    ("input('Go on? ')", "input", True),
    ("sys.stdin.read()", "input", True),
    ("while True: print('x' * 10**5)", "output", True),
    ("import nosuchpackage", "missing_package", True),
    ("return {'x': object()}", "incomparable", False),
    ("loop = {}; loop['x'] = loop; return loop", "incomparable", False),
]


def limits_for(kind):
    return {"timeout": {"timeout": 1}, "memory": {"memory_gb": 0.5}}.get(kind, {})


def assert_no_process_runs(*command):
    """Anywhere, since an orphan is nobody's child. One that was just killed may take a moment to go."""
    deadline = time.monotonic() + 5
    while any(process.info["cmdline"] == list(command) for process in psutil.process_iter(["cmdline"])):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_only_the_second_failed(result, side, kind, location):
    (fault,) = result.record.faults
    assert result.verdict == "error"
    assert (fault.side, fault.kind, fault.datasets) == (side, kind, ["data-2"]), fault.message
    assert location is None or fault.location == location
    assert (result.quantity("x").verdict, result.quantity("x").values_compared) == ("agree", 2)


@pytest.mark.parametrize(("misdeed", "kind", "has_line"), R_FAULTS)
def test_a_fault_in_r(project, misdeed, kind, has_line):
    project.write(
        {"ref.R": f"run <- function(data) {{\n  if (data$x == 2) {{\n    {misdeed}\n  }}\n  list(x = data$x)\n}}"}
    )
    result = rparity.compare(project.folder / "ref.R", lambda data: {"x": data.x}, DATA, **limits_for(kind))
    assert_only_the_second_failed(result, "R", kind, "ref.R:3" if has_line else None)


@pytest.mark.parametrize(("misdeed", "kind", "has_line"), PYTHON_FAULTS)
def test_a_fault_in_the_port(project, r_file, misdeed, kind, has_line):
    port = (
        "import ctypes, os, subprocess, "
        f"sys\ndef run(data):\n    if data.x[0] == 2:\n        {misdeed}\n    return {{'x': data.x}}"
    )
    reference = r_file("run <- function(data) list(x = data$x)")
    result = rparity.compare(reference, project.write({"port.py": port}).folder / "port.py", DATA, **limits_for(kind))
    assert_only_the_second_failed(result, "Python", kind, "port.py:4" if has_line else None)
    if "sleep" in misdeed:
        assert_no_process_runs("sleep", "987")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"ref.R": "run <- function(data) {\n  1 +* 2\n}"}, "ref.R:2"),
        ({"ref.R": "fit <- function(data) 1"}, "defines no function 'run' (its functions: fit)"),
        ({"ref.R": 'x <- 1\nsource("gone.R")'}, "ref.R:2"),
        ({"ref.R": 'source("lib.R")', "lib.R": "run <- function(data, scale) {\n  stop('deep')\n}"}, "lib.R:2"),
        ({"port.py": "def run(data):\n    return ("}, "port.py:2"),
        ({"port.py": "def fit(data): ..."}, "defines no function 'run' (its functions: fit)"),
        ({"sim.py": "def simulate(rng):\n    return [1]"}, "must return a DataFrame"),
        ({"sim.py": "def simulate(rng):\n    return 1 / 0"}, "sim.py:2"),
    ],
)
def test_a_program_that_cannot_start_is_reported_once(spread, files, words):
    result = rparity.run_pair(spread.write(files).folder)
    assert (result.verdict, len(result.record.faults)) == ("error", 1)
    assert words in repr(result)


@pytest.mark.parametrize("command", ["exec sleep 986", "sleep 986 &"])
def test_a_process_that_the_port_started_ends_with_it(compare, command):
    """In a session of its own, where the end of the workers' process group does not reach it."""

    def port(data):
        subprocess.Popen(command, shell=True, start_new_session=True)
        while not any(process.info["cmdline"] == ["sleep", "986"] for process in psutil.process_iter(["cmdline"])):
            time.sleep(0.01)
        return 1

    compare("1", port).assert_agree()
    assert_no_process_runs("sleep", "986")


def test_a_result_with_very_many_names_is_refused(compare):
    assert "over 5,000 quantities" in repr(compare("list(a = 1)", {f"id{number}": 1.0 for number in range(40_000)}))


def test_warnings_are_shown_and_change_no_verdict(compare):
    result = compare('warning("not converged"); list(x = 1)', {"x": 1}, DATA).assert_agree()
    (warning,) = result.record.warnings
    assert (warning.side, warning.message, warning.count) == ("R", "not converged", 3)
    assert "not converged" in repr(result)


def test_an_error_that_the_program_handles_is_no_fault(compare):
    compare(
        'list(x = tryCatch(stop("a"), error = function(e) 1), y = tryCatch(log(-1), warning = function(w) 2))',
        {"x": 1, "y": 2},
    ).assert_agree()
