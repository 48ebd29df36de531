"""Selection by MCMC: runs the chains of gibbs.py, and turns them into estimates with standard errors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from operator import methodcaller

import numpy as np

from pyimpl.errors import InputError
from pyimpl.selection import gibbs
from pyimpl.selection.fits import Moments, fit_batches, members_of
from pyimpl.selection.problem import Problem
from pyimpl.selection.running import Progress, run_in_order

BATCHES = 32
_WARM_UP_BATCHES = 8
# Ctrl-C is heard only between calls of the kernel.
_UPDATES_A_CALL = 2**14
_LARGEST_START = 64
# The most that rounding in the sampler may have moved a model's log evidence.
_DRIFT = 1e-3


@dataclass(frozen=True)
class Batches:
    """Means over each batch of sweeps, as [chain, batch, ...], in the problem's scaled units and before shrinkage."""

    inclusion: np.ndarray
    beta: np.ndarray
    beta_squared: np.ndarray
    included: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True)
class Sample:
    batches: Batches
    traces: dict[str, np.ndarray]  # [chain, sweep]
    members: np.ndarray  # evenly spaced draws of the model
    delta2: np.ndarray | None  # and of δ², if it is random
    moments: Moments  # over those draws


class _Chain:
    def __init__(self, problem: Problem, target: gibbs.Target, rng: np.random.Generator, start: int, thin: int) -> None:
        p, room = problem.p, problem.max_size
        self.problem, self.target, self.rng, self.thin = problem, target, rng, thin
        self.state = gibbs.State(
            members=np.zeros(room, dtype=np.int64),
            slots=np.full(p, -1, dtype=np.int64),
            size=np.array([len(problem.forced) + start], dtype=np.int64),
            delta2=np.array([problem.delta2 or 1.0]),
            slopes=np.zeros((room, p + 1)),
            inverse=np.zeros((room, room)),
            unexplained=np.zeros(p + 1),
            covariances=np.zeros(p + 1),
        )
        self.state.members[: self.state.size[0]] = [*problem.forced, *rng.permutation(problem.free)[:start]]
        self.sums = np.zeros((5, BATCHES, p + 1))
        self.traces: list[np.ndarray] = []
        self.draws: list[np.ndarray] = []
        self.recorded = 0

    def run(self, sweeps: int, batch: int) -> None:
        """A negative batch is warm-up."""
        p = self.problem.p
        sums = self.sums[:, batch] if batch >= 0 else np.zeros((5, p + 1))
        trace = gibbs.Trace(np.zeros((sweeps, p), dtype=bool), np.empty(sweeps), np.empty(sweeps))
        lost = gibbs.run(self.target, self.state, self.rng, gibbs.Sums(*sums[:3]), trace)
        if lost >= 0:
            raise _too_collinear(self.problem, lost)
        if batch >= 0:
            sizes = trace.flags.sum(axis=1)
            sums[3, :p] += trace.flags.sum(axis=0)
            sums[4] += np.bincount(sizes, minlength=p + 1)
            self.traces.append(np.array([sizes, trace.log_residual, np.log(trace.delta2)]))
            self.draws.append(trace.flags[-self.recorded % self.thin :: self.thin].copy())
            self.recorded += sweeps


def sample_models(
    problem: Problem, sweeps: int, chains: int, keep: int, rng: np.random.Generator, threads: int
) -> Sample:
    length = math.ceil(sweeps / BATCHES)
    thin = math.ceil(chains * length * BATCHES / keep)
    longest_call = _UPDATES_A_CALL // problem.p
    target = _target(problem)
    # The chains start far apart, from the smallest model to a large random one, so that R-hat can see a trap.
    largest = min(problem.max_size - len(problem.forced), problem.rows // 4, _LARGEST_START)
    starts = np.linspace(0, largest, chains).astype(int)
    runs = [_Chain(problem, target, own, start, thin) for own, start in zip(rng.spawn(chains), starts, strict=True)]
    with Progress(chains * length * (_WARM_UP_BATCHES + BATCHES), "sweeps") as progress:
        for batch in range(-_WARM_UP_BATCHES, BATCHES):
            for done in range(0, length, longest_call):
                step = min(longest_call, length - done)
                for _ in run_in_order(methodcaller("run", step, batch), runs, min(threads, chains)):
                    progress.update(step)

    means = np.stack([run.sums for run in runs], axis=1) / length
    size, log_residual, log_delta2 = np.stack([np.hstack(run.traces) for run in runs], axis=1)
    traces = {"size": size, "log_residual": log_residual}
    members = members_of(np.vstack([flags for run in runs for flags in run.draws]))
    delta2 = None
    if problem.hyperprior:
        traces["log_delta2"], delta2 = log_delta2, np.exp(log_delta2[:, ::thin].ravel())
    moments = _refit(problem, members, delta2, log_residual[:, ::thin].ravel())
    inclusion, beta, beta_squared, included = means[:4, :, :, :-1]
    return Sample(Batches(inclusion, beta, beta_squared, included, means[4]), traces, members, delta2, moments)


def _target(problem: Problem) -> gibbs.Target:
    p, root = problem.p, problem.data.root
    cross = np.ascontiguousarray(root.T @ root)
    cross[p, p] += problem.floor
    is_free = np.isin(np.arange(p), problem.free)
    # The fourth power of the correlation singles out close rivals; the constant lets any two variables swap.
    affinity = (np.square(np.square(cross[:p, :p])) + 0.1 / p) * is_free
    np.fill_diagonal(affinity, 0)
    allowed = slice(len(problem.forced), problem.max_size)
    log_odds = np.zeros(p)
    log_odds[allowed] = np.diff(problem.log_prior[allowed.start : allowed.stop + 1]) - problem.size_cost
    hyperprior = problem.hyperprior
    return gibbs.Target(
        cross=cross,
        unit_penalties=np.empty(0) if problem.delta2 is None else problem.root_penalties(1.0, np.arange(p)) ** 2,
        log_odds=log_odds,
        is_free=is_free,
        affinity=np.cumsum(affinity, axis=1),
        df=problem.df,
        shape=float(hyperprior.shape if hyperprior else 0),
        scale=float(hyperprior.scale if hyperprior else 0),
    )


def _refit(problem: Problem, members: np.ndarray, delta2: np.ndarray | None, log_residuals: np.ndarray) -> Moments:
    """Fits the draws by QR, which also checks the sampler's faster and less accurate arithmetic."""
    total, done = None, 0
    for fits in fit_batches(problem, members, delta2):
        count = len(fits.members)
        drift = problem.df / 2 * np.abs(np.log(fits.residual) - log_residuals[done : done + count])
        if not drift.max() < _DRIFT:
            worst = np.argmax(drift)
            pivots = np.abs(np.diag(fits.triangles[worst]))
            pivots[-1] = np.sqrt(fits.residual[worst])
            raise _too_collinear(problem, [*fits.members[worst], problem.p][np.argmin(pivots)])
        moments = fits.pool(np.ones(count))
        total, done = moments if total is None else total + moments, done + count
    assert total is not None
    return total


def _too_collinear(problem: Problem, column: int) -> InputError:
    culprit = "The response" if column == problem.p else f"Column {problem.names[column]!r}"
    return InputError(
        f"{culprit} is so nearly a linear combination of other columns that the sampler would lose its digits. "
        "Drop or centre columns, lower max_size, or use method='exact', which needs half as many digits."
    )
