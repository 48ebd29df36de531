"""The harness against the loops that people write by hand."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Row, peak_mb_of, seconds_of
from rparity.locations import WORKFLOW_ROOT, cache_folder
from rparity.sides.r_installation import RInstallation

PROGRAMS = Path(__file__).with_name("programs")
RPARITY = str(Path(sys.executable).with_name("rparity"))
TABLES = 10_000
_RSCRIPT_TABLES = 40


def check_command(folder: Path, datasets: int = TABLES, port: str = "port.py") -> list[str | Path]:
    programs: list[str | Path] = [PROGRAMS / "reference.R", PROGRAMS / port, "--simulate", PROGRAMS / "simulate.py"]
    return [RPARITY, "check", *programs, "--datasets", str(datasets), "--out", folder / "out"]


def many_tables(folder: Path) -> list[Row]:
    """Every loop asserts that the answers match."""
    ours = check_command(folder)
    seconds_of(ours)
    seconds, peak = seconds_of(ours, runs=5), peak_mb_of(ours)
    python, variables = _python_with_pandas2ri()
    loop = seconds_of([python, PROGRAMS / "rpy2_loop.py", str(TABLES)], runs=3, cwd=PROGRAMS, env=variables)
    each = _one_rscript_a_table(folder)
    work = f"rparity check, {TABLES:,} simulated tables of 100 rows, whole process, with its report"
    return [
        Row(
            work,
            "a loop of rpy2, pandas2ri and assert_allclose",
            f"{loop:.1f} s",
            f"{seconds:.2f} s",
            loop / seconds,
            5,
            peak,
        ),
        Row(
            "The same",
            "one Rscript a table",
            f"{each * 1e3:.0f} ms each",
            f"{seconds:.2f} s",
            each * TABLES / seconds,
            200,
            peak,
        ),
    ]


def large_frame() -> Row:
    python, variables = _python_with_pandas2ri()
    ours = [sys.executable, str(PROGRAMS / "round_trip.py"), "rparity"]
    seconds = statistics.median(float(subprocess.check_output(ours)) for _ in range(5))
    peer = statistics.median(
        float(subprocess.check_output([python, ours[1], "pandas2ri"], env=variables)) for _ in range(3)
    )
    work = "A frame of 10⁶ × 10, with text and factors, to R and back"
    return Row(work, "pandas2ri", f"{peer:.1f} s", f"{seconds:.2f} s", peer / seconds, 20, peak_mb_of(ours))


def nothing_changed(folder: Path) -> Row:
    """The peer gets the smallest possible workflow, and we the whole of ours."""
    ours = [RPARITY, "run", "--out", str(WORKFLOW_ROOT / "results")]
    (folder / "Snakefile").write_text('rule all:\n    output:\n        touch("done"),\n')
    peer = [sys.executable, "-m", "snakemake", "--cores", "2", "--quiet", "all"]
    times = []
    for command in (peer, ours):
        seconds_of(command, cwd=folder)
        times.append(seconds_of(command, runs=5, cwd=folder))
    work = "rparity run of all built-in pairs, with nothing changed"
    return Row(
        work,
        "Snakemake with nothing to do",
        f"{times[0]:.2f} s",
        f"{times[1]:.2f} s",
        times[0] / times[1],
        0.5,
        peak_mb_of(ours, cwd=folder),
    )


def _one_rscript_a_table(folder: Path) -> float:
    from benchmarks.programs.port import run
    from benchmarks.programs.simulate import simulate

    r, rng = RInstallation(), np.random.default_rng(1)
    code = (
        "files <- commandArgs(TRUE); source(files[1]); write.csv(run(read.csv(files[2])), files[3], row.names = FALSE)"
    )
    started = time.perf_counter()
    for _ in range(_RSCRIPT_TABLES):
        (table := simulate(rng)).to_csv(folder / "in.csv", index=False)
        files = map(str, (PROGRAMS / "reference.R", folder / "in.csv", folder / "out.csv"))
        subprocess.run([*r.rscript(), "-e", code, *files], check=True, env=r.variables())
        np.testing.assert_allclose(pd.read_csv(folder / "out.csv").iloc[0], list(run(table).values()), rtol=1e-8)
    return (time.perf_counter() - started) / _RSCRIPT_TABLES


def _python_with_pandas2ri() -> tuple[Path, dict[str, str]]:
    """The default R again, with pandas in its Python."""
    prefix = cache_folder() / "benchmark-peer"
    specs = [*RInstallation().specs, "pandas>=3"]
    subprocess.run([sys.executable, "-m", "rparity.sides.conda", prefix, prefix, *specs], check=True)
    r = RInstallation(python=str(prefix / "bin" / "python"))
    return r.executable, r.variables() | {"PYTHONDONTWRITEBYTECODE": "1"}
