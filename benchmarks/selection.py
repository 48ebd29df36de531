"""Variable selection against R's BMS. Both sides are timed in CPU seconds, so a second core gives pyimpl nothing."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.measure import Row, peak_mb_of
from pyimpl.selection import Selection, select_variables

ROWS = 500
# BMS would take a quarter of an hour at 25 variables. Its rate only falls as they grow, so this favours it.
PEER_VARIABLES = 20
RUNS = 12
PEER_STEPS = 100_000


def exact(rscript: list[str]) -> Row:
    table = _table(PEER_VARIABLES)
    (peer_seconds,), (inclusion,), (coefficients,) = _run_bms(rscript, table, runs=1)
    fit, _ = _timed(table, method="exact")
    np.testing.assert_allclose(fit.inclusion, inclusion, rtol=1e-8)
    np.testing.assert_allclose(fit.coefficients, coefficients, rtol=1e-8)

    table = _table(25)
    seconds = np.median([_timed(table, method="exact")[1] for _ in range(8)][1:])
    peer_rate, our_rate = 2**PEER_VARIABLES / peer_seconds, 2**25 / seconds
    return Row(
        work="select_variables, exact, p = 25, with averaged coefficients (memory at p = 30)",
        peer=f"BMS, at p = {PEER_VARIABLES}",
        peer_figure=f"{peer_rate:,.0f} models/s",
        our_figure=f"{our_rate / 1e6:,.0f} million models/s",
        ratio=float(our_rate / peer_rate),
        target=3000.0,
        peak_mb=_peak_mb(30),
    )


def mcmc(rscript: list[str]) -> Row:
    table = _table(100)
    peer_seconds, theirs, _ = _run_bms(rscript, table, RUNS, PEER_STEPS)
    fits, seconds = zip(*[_timed(table, method="mcmc", rng=seed) for seed in range(RUNS + 1)][1:], strict=True)
    ours = np.array([fit.inclusion for fit in fits])

    # The variances come from independent runs, not from either program's own standard errors.
    peer_variance, our_variance = theirs.var(axis=0, ddof=1), ours.var(axis=0, ddof=1)
    error = np.sqrt((peer_variance + our_variance) / RUNS)
    # A variable that BMS never saw leave the model has no variance there, so a small slack is needed too.
    allowed = -special.stdtrit(RUNS - 1, 1e-3 / 200) * error + 1e-3
    np.testing.assert_array_less(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)), allowed)

    peer_cost, our_cost = peer_variance.mean() * peer_seconds.mean(), our_variance.mean() * np.mean(seconds)
    return Row(
        work=f"select_variables, MCMC, p = 100, n = {ROWS}: variance of inclusion probabilities × CPU time",
        peer="BMS",
        peer_figure=f"{peer_cost:.2g} s",
        our_figure=f"{our_cost:.2g} s",
        ratio=float(peer_cost / our_cost),
        target=50.0,
        peak_mb=_peak_mb(100),
    )


def _table(p: int) -> pd.DataFrame:
    """Neighbouring columns have a correlation of 0.6, and ten effects run from clear to doubtful."""
    rng = np.random.default_rng(p)
    X = rng.normal(size=(ROWS, p))
    for j in range(1, p):
        X[:, j] = 0.6 * X[:, j - 1] + 0.8 * X[:, j]
    y = X[:, rng.permutation(p)[:10]] @ np.linspace(0.05, 0.4, 10) + rng.normal(size=ROWS)
    return pd.DataFrame(np.column_stack([y, X]), columns=["y", *(f"x{j + 1}" for j in range(p))])


def _timed(table: pd.DataFrame, **settings: Any) -> tuple[Selection, float]:
    start = time.process_time()
    fit = select_variables(table.drop(columns="y"), table["y"], **settings)
    return fit, time.process_time() - start


def _run_bms(rscript: list[str], table: pd.DataFrame, runs: int, steps: int | None = None) -> list[np.ndarray]:
    """The CPU seconds, inclusion probabilities and coefficients of each run."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "table.csv"), Path(folder, "runs.csv")
        table.to_csv(source, index=False)
        arguments = [Path(__file__).with_name("selection_bms.R"), source, target, runs, *([steps] if steps else [])]
        subprocess.run([*rscript, *map(str, arguments)], check=True)
        results = np.loadtxt(target, delimiter=",", ndmin=2)
    return [results[:, 0], *np.hsplit(results[:, 1:], 2)]


def _peak_mb(p: int) -> float:
    """The memory of a whole new process that makes one call."""
    program = f"from benchmarks.selection import _table, _timed; _timed(_table({p}))"
    return peak_mb_of([sys.executable, "-c", program], cwd=Path(__file__).parents[1])
