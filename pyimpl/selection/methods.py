"""Bayesian variable selection in linear regression: the one entry point, and the choice of method."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.errors import InputError
from pyimpl.inputs import check_choice, check_whole
from pyimpl.selection.diagnostics import (
    SamplerDiagnostics,
    indicator_r_hat,
    refuse_unconverged,
    standard_error,
    summarise_traces,
)
from pyimpl.selection.enumeration import Plan, enumerate_models, plan_search
from pyimpl.selection.fits import Moments, fit_batches, flags_of, members_of
from pyimpl.selection.prediction import NEGLIGIBLE, Mixture
from pyimpl.selection.priors import CoefficientPrior, GPrior, ModelPrior, UniformInclusion
from pyimpl.selection.problem import Problem, pose
from pyimpl.selection.result import KeptModels, Selection
from pyimpl.selection.running import default_threads, serial_blas

# In a plan's rough seconds: with no largest size, these admit 30 and 40 free variables.
_AUTO_LIMIT = 10.0
_EXACT_LIMIT = 10_000.0
_KEEP_ALL_UP_TO = 2**16
_KEEP = 2**12
_MOST_KEPT = 2**22
_GRID_POINTS = 97


@serial_blas()
def select_variables(
    X: Any,
    y: Any,
    *,
    prior: CoefficientPrior = GPrior(),  # noqa: B008 (frozen)
    model_prior: ModelPrior = UniformInclusion(),  # noqa: B008
    intercept: bool = True,
    forced: Iterable[Hashable] = (),
    max_size: int | None = None,
    method: Literal["auto", "exact", "mcmc"] = "auto",
    keep: int | None = None,
    sweeps: int | None = None,
    chains: int = 4,
    rng: np.random.Generator | int | None = None,
    threads: int | None = None,
) -> Selection:
    """Weighs every subset of the columns of X as a linear model for y.

    The intercept has a flat prior and is in every model. `forced` names columns that are in every model too, and
    `max_size` rules out models with more columns than that, the forced ones included.

    `method="auto"` enumerates all models if there are up to about 2^30 and δ² is fixed, and otherwise samples them
    with `chains` chains of `sweeps` sweeps. `keep` is how many models are stored for `top_models` and for prediction
    intervals; nothing else that enumeration gives depends on it. No result depends on `threads`.
    """
    check_choice(method, "method", ("auto", "exact", "mcmc"))
    keep = None if keep is None else check_whole(keep, "keep", at_least=1, at_most=_MOST_KEPT)
    sweeps = None if sweeps is None else check_whole(sweeps, "sweeps", at_least=256, at_most=10**7)
    chains = check_whole(chains, "chains", at_least=2, at_most=64)
    threads = default_threads() if threads is None else check_whole(threads, "threads", at_least=1)
    problem = pose(X, y, prior, model_prior, intercept, forced, max_size)

    if method == "exact" and problem.hyperprior:
        raise InputError("A random delta2 has no closed form to enumerate. Fix delta2, or use method='mcmc'.")
    if method != "mcmc" and not problem.hyperprior:
        plan = plan_search(problem)
        if plan.seconds <= (_EXACT_LIMIT if method == "exact" else _AUTO_LIMIT):
            return _by_enumeration(problem, plan, keep, threads)
        if method == "exact":
            raise InputError(
                f"The subsets of {len(problem.free)} free variables are too many to enumerate: the limit is 40 "
                "variables, or more with a small max_size. Lower max_size, or use method='mcmc'."
            )
    sweeps = sweeps or int(np.clip(2**20 // problem.p, 2**11, 2**14))
    return _by_sampling(problem, sweeps, chains, keep or _KEEP, np.random.default_rng(rng), threads)


def _by_enumeration(problem: Problem, plan: Plan, keep: int | None, threads: int) -> Selection:
    count = problem.count_models(len(problem.free))
    moments, ranking = enumerate_models(problem, plan, keep or (count if count <= _KEEP_ALL_UP_TO else _KEEP), threads)
    members, probability = ranking.members, np.exp(ranking.log_weights - moments.log_weight)
    sizes = (members >= 0).sum(axis=1)
    log_bf = np.where(sizes, ranking.log_weights - problem.log_prior[sizes] - problem.empty_log_evidence, 0.0)
    partial = len(members) < count and 1 - probability.sum() > NEGLIGIBLE
    matters = probability >= 1e-20 * probability[0]
    averaged = Mixture(members[matters], probability[matters], whole=moments if partial else None)
    return Selection(
        method="exact",
        **_estimates(problem, moments, moments.inclusion, moments.mean[:-1], np.diag(moments.covariance)[:-1]),
        size=_by_size(problem, special.softmax(moments.log_sizes), "size"),
        log_bf=float(moments.log_weight - problem.empty_log_evidence) if problem.max_size else 0.0,
        diagnostics=None,
        _problem=problem,
        _kept=KeptModels(members, probability, log_bf, averaged, Mixture(members[:1], np.ones(1))),
    )


def _by_sampling(
    problem: Problem, sweeps: int, chains: int, keep: int, rng: np.random.Generator, threads: int
) -> Selection:
    from pyimpl.selection.sampling import BATCHES, sample_models

    sample = sample_models(problem, sweeps, chains, keep, rng, threads)
    batches, sweeps = sample.batches, sample.traces["size"].shape[1]
    beta, beta_squared = problem.shrinkage * batches.beta, problem.shrinkage**2 * batches.beta_squared
    inclusion, mean = batches.inclusion.mean(axis=(0, 1)), beta.mean(axis=(0, 1))
    variance = beta_squared.mean(axis=(0, 1)) - mean**2
    sd_error = standard_error(beta_squared - 2 * mean * beta) / (2 * np.sqrt(np.maximum(variance, 1e-300)))
    # Batches say nothing of states that no chain met, which may have about this much probability.
    unseen = 1 / (chains * sweeps)
    is_free = np.isin(np.arange(problem.p), problem.free)
    diagnostics = SamplerDiagnostics(
        chains=chains,
        sweeps=sweeps,
        inclusion_se=_by_name(problem, is_free * np.hypot(standard_error(batches.inclusion), unseen), "inclusion_se"),
        coefficients_se=_by_name(problem, problem.units * standard_error(beta), "coefficients_se"),
        coefficient_sd_se=_by_name(problem, problem.units * sd_error, "coefficient_sd_se"),
        size_se=_by_size(problem, np.hypot(standard_error(batches.sizes), unseen), "size_se"),
        r_hat=_by_name(problem, indicator_r_hat(batches.included), "r_hat"),
        traces=summarise_traces(sample.traces, BATCHES),
        delta2=sample.delta2,
    )
    refuse_unconverged(diagnostics)
    return Selection(
        method="mcmc",
        **_estimates(problem, sample.moments, inclusion, mean, variance),
        size=_by_size(problem, batches.sizes.mean(axis=(0, 1)), "size"),
        log_bf=None,
        diagnostics=diagnostics,
        _problem=problem,
        _kept=_rank_draws(problem, sample.members, sample.delta2, inclusion > 0.5),
    )


def _rank_draws(problem: Problem, draws: np.ndarray, delta2: np.ndarray | None, median: np.ndarray) -> KeptModels:
    """Ranks by prior × evidence, since among many variables most models are drawn once, or never."""
    flags = flags_of(draws, problem.p)
    if median.sum() <= problem.max_size:
        flags = np.vstack([flags, median])
    _, first, which = np.unique(np.packbits(flags, axis=1), axis=0, return_index=True, return_inverse=True)
    members, sizes = members_of(flags[first]), flags[first].sum(axis=1)
    share = np.bincount(which.ravel()[: len(draws)], minlength=len(first)) / len(draws)
    typical = None if delta2 is None else np.full(len(members), np.median(delta2))
    log_bf = np.where(sizes, _log_evidence(problem, members, typical) - problem.empty_log_evidence, 0.0)
    order = np.argsort(-(log_bf + problem.log_prior[sizes]), kind="stable")
    if delta2 is None:
        averaged, best = Mixture(members, share), Mixture(members[order[:1]], np.ones(1))
    else:
        averaged = Mixture(draws, np.full(len(draws), 1 / len(draws)), delta2)
        best = _integrate_delta2(problem, members[order[0]], np.log(delta2))
    return KeptModels(members[order], share[order], log_bf[order], averaged, best)


def _integrate_delta2(problem: Problem, model: np.ndarray, log_draws: np.ndarray) -> Mixture:
    """One model as a mixture over a grid of log δ², which reaches far beyond the draws."""
    assert problem.hyperprior
    low, middle, high = np.quantile(log_draws, [0.16, 0.5, 0.84])
    grid = middle + min(6 * (high - low), 30) * np.linspace(-1, 1, _GRID_POINTS)
    members, delta2 = np.tile(model, (len(grid), 1)), np.exp(grid)
    log_prior = -problem.hyperprior.shape * grid - problem.hyperprior.scale / delta2
    return Mixture(members, special.softmax(log_prior + _log_evidence(problem, members, delta2)), delta2)


def _log_evidence(problem: Problem, members: np.ndarray, delta2: np.ndarray | None) -> np.ndarray:
    return np.concatenate([fits.log_evidence for fits in fit_batches(problem, members, delta2)])


def _estimates(
    problem: Problem, moments: Moments, inclusion: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> dict[str, Any]:
    """The fields of Selection that describe the coefficients, in the data's own units."""
    data = problem.data
    inclusion = np.minimum(inclusion, 1)
    inclusion[problem.forced] = 1
    means = data.origin + data.centre
    intercept_variance = problem.intercept * moments.noise_variance / problem.rows + moments.covariance[-1, -1]
    return {
        "inclusion": _by_name(problem, inclusion, "inclusion"),
        "coefficients": _by_name(problem, problem.units * mean, "coefficients"),
        "coefficient_sd": _by_name(problem, problem.units * np.sqrt(variance), "coefficient_sd"),
        "intercept": float(means[-1] - means[:-1] @ (problem.units * mean)),
        "intercept_sd": float(data.scale[-1] * np.sqrt(intercept_variance)),
    }


def _by_name(problem: Problem, values: np.ndarray, name: str) -> pd.Series:
    return pd.Series(values, problem.names, name=name)


def _by_size(problem: Problem, values: np.ndarray, name: str) -> pd.Series:
    return pd.Series(values[problem.sizes], pd.Index(problem.sizes, name="variables"), name=name)
