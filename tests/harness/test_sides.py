"""The port's own Python, and programs that cannot be forked."""

import importlib.util
import subprocess
import sys
import threading
import venv
from pathlib import Path

import pandas as pd
import pytest

import rparity

CHECK = "rparity check ref.R port.py --data data.csv"
DATA = [pd.DataFrame({"x": [float(number), 2.0]}) for number in range(1, 4)]


@pytest.fixture
def own_python(spread):
    """An environment with NumPy, pandas and one package of its own, but neither rparity nor Arrow."""
    venv.create(spread.folder / "env")
    (packages,) = (spread.folder / "env").glob("lib/*/site-packages")
    for name in filter(importlib.util.find_spec, ("numpy", "pandas", "dateutil", "six", "pytz")):
        origin = Path(importlib.util.find_spec(name).origin)
        for path in (origin if name == "six" else origin.parent, *origin.parents[1].glob(f"{name}.libs")):
            (packages / path.name).symlink_to(path)
    (packages / "mine.py").write_text("DDOF = 1")
    spread.edit("port.py", "ddof=1", "ddof=__import__('mine').DDOF")
    return spread


def test_the_port_and_its_simulator_run_in_their_own_python(own_python):
    own_python.edit("sim.py", "    return pd.DataFrame({", "    import mine\n    return pd.DataFrame({'t': 'a', ")
    own_python.edit("sim.py", "rng.integers(8, 30)", "1500")
    assert "name another with --python" in own_python.run(CHECK, status=2)
    own_python.run(f"{CHECK} --simulate sim.py --datasets 2 --python env/bin/python")
    own_python.edit("pair.yaml", "name:", "python: env\nname:")
    rparity.run_pair(own_python.folder).assert_agree()


def test_a_python_that_cannot_serve_is_named_with_what_it_needs(spread):
    venv.create(spread.folder / "bare")
    output = spread.run(f"{CHECK} --python bare", status=2)
    assert "No module named 'numpy'" in output
    assert "pandas 1.5" in output
    assert "neither a program nor an environment" in spread.run(f"{CHECK} --python nowhere", status=2)
    with pytest.raises(rparity.RparityError, match="a callable lives in this Python"):
        rparity.compare(spread.folder / "ref.R", lambda data: 1, DATA, python=sys.executable)


def test_numbas_parallel_loops_and_its_cache(spread):
    port = """
        import numba
        @numba.njit("f8(f8[:])", parallel=True, cache=True)
        def squares(x):
            total = 0.0
            for i in numba.prange(len(x)):
                total += x[i] * x[i]
            return total
        def run(data):
            return {"sum": squares(data.x.to_numpy(copy=True)), "was_cached": len(squares.stats.cache_hits)}
    """
    spread.write({"port.py": port, "ref.R": "run <- function(data) list(sum = sum(data$x^2), was_cached = 1)"})
    before = spread.files()
    spread.run(f"{CHECK} --only sum")
    spread.run(CHECK)
    assert spread.files() == before


def test_a_port_that_crashes_only_in_a_fork_runs_without_one_and_stays_isolated(project, r_file):
    port = """
        import os
        loaded_in = os.getpid()
        def run(data):
            if os.getpid() != loaded_in:
                os.abort()
            return open("mark", "x").write("x")
    """
    before = project.write({"port.py": port}).files()
    result = rparity.compare(r_file("run <- function(data) 1"), project.folder / "port.py", DATA[:2]).assert_agree()
    assert (result.record.datasets, project.files()) == (2, before)


def test_a_callable_whose_threads_are_running_already(project, r_file):
    """A fork of the calling process would wait for ever for the pool's thread."""
    project.write(
        {
            "pool.py": "import concurrent.futures\npool = concurrent.futures.ThreadPoolExecutor(1)",
            "main.py": f"""
                import pandas as pd, pool, rparity
                pool.pool.submit(int).result()
                port = lambda data: pool.pool.submit(len, data).result()
                data = pd.DataFrame({{"x": [1, 2]}})
                rparity.compare({str(r_file("run <- nrow"))!r}, port, data, timeout=30).assert_agree()
            """,
        }
    )
    subprocess.run([sys.executable, "main.py"], cwd=project.folder, check=True)


def test_a_port_that_merely_waits_is_no_fault(compare):
    compare("1", lambda data: threading.Event().wait(2.3) + 1).assert_agree()
