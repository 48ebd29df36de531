"""Each feature of the harness, on a usual input and on a large one."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rparity
from benchmarks.harness import PROGRAMS, RPARITY, check_command
from benchmarks.measure import peak_mb_of, seconds_of
from benchmarks.programs import port
from benchmarks.programs.simulate import simulate

_SAMPLER = "run <- function(data, steps) { x <- 0; for (i in seq_len(steps)) x <- rnorm(1, x / 2); list(x = x) }"
_MEAN = "run <- function(data) list(m = mean(rnorm(1000, data$x[1])))"


def timings(folder: Path) -> Iterator[tuple[str, str, float]]:
    for count in (100, 10_000):
        size, check = f"{count:,} data sets", check_command(folder, count)
        yield "check, with its report", size, seconds_of(check)
        yield "check --record", size, seconds_of([*check, "--record", folder / "base"])
        yield "check --baseline", size, seconds_of([*check, "--baseline", folder / "base"])
        yield "diff", size, seconds_of([RPARITY, "diff", folder / "out", folder / "out"])
        yield (
            "check of a wrong port, with diagnosis and shrinking",
            size,
            _any_verdict(check_command(folder, count, "port.py:wrong")),
        )
        datasets = [{"simulate": f"{PROGRAMS}/simulate.py", "count": count}]
        keys = {"reference": f"{PROGRAMS}/reference.R", "port": f"{PROGRAMS}/port.py", "datasets": datasets}
        (pair := folder / "pair.yaml").write_text(json.dumps(keys))
        yield "run, from nothing", size, seconds_of([RPARITY, "run", pair, "--out", folder / f"run{count}"])
    for rows in (1000, 1_000_000):
        simulate(np.random.default_rng(1), rows).to_csv(table := folder / "table.csv", index=False)
        size, check = f"a CSV of {rows:,} rows", [RPARITY, "check", PROGRAMS / "reference.R"]
        yield "check --data", size, seconds_of([*check, PROGRAMS / "port.py", "--data", table])
        yield (
            "check --data --stress",
            size,
            _any_verdict([*check, PROGRAMS / "port.py", "--data", table, "--stress", "--no-shrink"]),
        )
        yield (
            "check of a wrong port, with shrinking",
            size,
            _any_verdict([*check, PROGRAMS / "port.py:wrong", "--data", table]),
        )
    yield from _in_python(folder)


def streaming(folder: Path) -> Iterator[tuple[int, float, float]]:
    """Data sets, seconds and peak memory."""
    for count in (10_000, 100_000):
        yield count, seconds_of(check_command(folder, count)), peak_mb_of(check_command(folder, count))


def _in_python(folder: Path) -> Iterator[tuple[str, str, float]]:
    rng = np.random.default_rng(1)
    for rows in (100, 1_000_000):
        yield (
            "compare or the fixture, R warm",
            f"{rows:,} rows",
            _warm(PROGRAMS / "reference.R", port.run, simulate(rng, rows)),
        )
    (sampler := folder / "sampler.R").write_text(_SAMPLER)
    for steps in (1000, 100_000):
        yield (
            "compare, replaying draws",
            f"{steps:,} calls",
            _warm(sampler, _chain, simulate(rng), parameters={"steps": steps}, replay_draws=True),
        )
    (mean := folder / "mean.R").write_text(_MEAN)
    for count in (10, 1000):
        tables = [simulate(rng) for _ in range(count)]
        yield "compare, Monte Carlo from 20 seeds", f"{count:,} data sets", _warm(mean, _mean, tables, monte_carlo="m")


def _chain(data: pd.DataFrame, steps: int, rng: np.random.Generator) -> dict[str, float]:
    x = 0.0
    for _ in range(steps):
        x = rng.normal(x / 2)
    return {"x": x}


def _mean(data: pd.DataFrame, rng: np.random.Generator) -> dict[str, float]:
    return {"m": rng.normal(data["x"][0], 1, 1000).mean()}


def _warm(reference: Path, function: Callable, data: Any, **options: Any) -> float:
    rparity.compare(reference, function, data, **options)
    started = time.perf_counter()
    rparity.compare(reference, function, data, **options).assert_agree()
    return time.perf_counter() - started


def _any_verdict(command: list[Any]) -> float:
    started = time.perf_counter()
    assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode < 2
    return time.perf_counter() - started
