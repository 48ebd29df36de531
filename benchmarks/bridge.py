"""Bridge sampling against R's bridgesampling, on the same draws. Both sides are timed in CPU seconds."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

import pyimpl
from benchmarks.measure import Row, peak_mb_of

DRAWS = 20_000
RUNS = 100
_rng = np.random.default_rng(0)
X = _rng.normal(size=(50, 4))
Y = X @ [1, -0.5, 0.25, 0] + _rng.normal(size=50)
MODEL = pyimpl.LinearRegression(X, delta2=1, nu0=2, gamma0=2, intercept=False)


def bridge(rscript: list[str]) -> Row:
    """R's log density takes one draw, as the package demands. Ours is timed with that and with a vectorised one."""
    samples = [_draws(seed) for seed in range(RUNS)]
    theirs = _run_peer(rscript, samples)
    with threadpool_limits(1):
        ours = np.array([_timed(draws, True) for draws in samples])
        by_draw = np.array([_timed(draws, False) for draws in samples[:5]])

    # The errors are measured from the closed form, and not taken from either program. Equal ones pass this F test.
    exact = pyimpl.log_evidence(MODEL, Y)
    peer_error, our_error = (np.sqrt(np.mean((runs[:, 1] - exact) ** 2)) for runs in (theirs, ours))
    limit = special.fdtri(RUNS, RUNS, 0.999)
    np.testing.assert_array_less([our_error**2 / peer_error**2, peer_error**2 / our_error**2], limit)
    np.testing.assert_allclose(by_draw[:, 1], ours[: len(by_draw), 1], rtol=1e-10)

    peer_seconds, our_seconds, by_draw_seconds = (np.median(runs[:, 0]) for runs in (theirs, ours, by_draw))
    program = "from benchmarks.bridge import _draws, _timed; _timed(_draws(0), True)"
    return Row(
        work=f"bridge_sampling, {DRAWS:,} draws, 5 parameters, with its standard error",
        peer="bridgesampling",
        peer_figure=f"{peer_seconds:.2f} s, error {peer_error:.2g}",
        our_figure=f"{our_seconds:.3f} s, error {our_error:.2g} ({by_draw_seconds:.2f} s if not vectorised)",
        ratio=float(peer_seconds / our_seconds),
        target=10.0,
        peak_mb=peak_mb_of([sys.executable, "-c", program], cwd=Path(__file__).parents[1]),
    )


def _draws(seed: int) -> np.ndarray:
    theta = MODEL.posterior(Y).replicate(np.arange(1), DRAWS, np.random.default_rng(seed)).theta
    return np.column_stack([theta["coefficients"], theta["variance"]])


def _log_density(theta: np.ndarray) -> np.ndarray:
    """Of one draw or of many."""
    beta, variance, half = theta[..., :4], theta[..., 4], (len(Y) + 4) / 2
    squares = ((Y - beta @ X.T) ** 2).sum(axis=-1) + (beta**2).sum(axis=-1) + 2
    return -half * np.log(2 * np.pi) - (half + 2) * np.log(variance) - squares / (2 * variance)


def _timed(draws: np.ndarray, vectorized: bool) -> tuple[float, float]:
    rng = np.random.default_rng(draws[0].view(np.uint64))
    start = time.process_time()
    fit = pyimpl.bridge_sampling(draws, _log_density, bounds={4: (0, None)}, vectorized=vectorized, rng=rng)
    return time.process_time() - start, fit.log_evidence


def _run_peer(rscript: list[str], samples: list[np.ndarray]) -> np.ndarray:
    """A row for each run: CPU seconds and the log evidence."""
    with tempfile.TemporaryDirectory() as folder:
        tables = {"data": np.column_stack([Y, X])} | {f"draws{run:03}": draws for run, draws in enumerate(samples)}
        for name, table in tables.items():
            table.tofile(Path(folder, name))
        subprocess.run([*rscript, str(Path(__file__).with_name("bridge_peer.R")), folder], check=True)
        return np.loadtxt(Path(folder, "runs.csv"), delimiter=",")
