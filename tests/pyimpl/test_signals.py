"""The three models of a series, against their definitions and against dense grids over the frequencies."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import special, stats

import pyimpl
from pyimpl.signals.integrand import Integrand

PRIOR = {"delta2": 1, "nu0": 2, "gamma0": 2}
MODELS = {"ar_order": 2, "sinusoids": 3}
LECTURE = pd.read_csv(Path(__file__).parents[2] / "workflow/pairs/signal-models/lecture.csv")["x"]
LECTURE = (LECTURE - LECTURE.mean()) / LECTURE.std()


def waves(n, frequencies, amplitudes, noise, seed=0):
    rng = np.random.default_rng(seed)
    angles = np.outer(np.arange(n), frequencies) + rng.uniform(0, 2 * np.pi, len(frequencies))
    return np.cos(angles) @ amplitudes + rng.normal(0, noise, n)


def student(y, design, delta2=1, nu0=2, gamma0=2):
    shape = gamma0 / nu0 * (np.eye(len(y)) + delta2 * design @ design.T)
    return stats.multivariate_t(shape=shape, df=nu0).logpdf(y)


def grid_log_bf(y, axes, step, delta2=1, gamma0=2):
    """The midpoint rule over a box, whose sides are `axes`."""
    points = np.array(np.meshgrid(*axes)).reshape(len(axes), -1)
    return special.logsumexp(Integrand(y, delta2, 2, gamma0)(points)) + len(axes) * math.log(step / math.pi)


def whole_grid_log_bf(y, count, cells, delta2=1):
    return grid_log_bf(y, [(np.arange(cells) + 0.5) * np.pi / cells] * count, np.pi / cells, delta2)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.integers(4, 60),
    st.lists(
        st.floats(0, math.pi) | st.sampled_from([0, 1, 1 + 1e-9, math.pi - 1e-9, math.pi]), min_size=1, max_size=4
    ),
    st.sampled_from([0.01, 1, 1000]),
)
def test_the_integrand_is_a_ratio_of_multivariate_t_densities(n, frequencies, delta2):
    y, angles = waves(n, [1], [1], 1), np.outer(np.arange(1, n + 1), frequencies)
    expected = student(y, np.hstack([np.cos(angles), np.sin(angles)]), delta2) - student(y, np.zeros((n, 1)))
    assert Integrand(y, delta2, 2, 2)(np.array(frequencies)[:, None])[0] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("y", "count", "cells", "delta2"),
    [
        (LECTURE, 1, 2000, 1),
        (LECTURE, 2, 700, 1),
        (waves(100, [1], [1], 0.05), 1, 50_000, 100),
        (waves(30, [1, 1.1], [1, 1], 0.3), 2, 700, 10),
        (waves(20, [0.01, math.pi], [1, 1], 0.5), 2, 500, 10),
        (waves(12, [], [], 1), 2, 1000, 300),
        (waves(12, [0.7, 2], [1, 1], 0.7), 3, 90, 1),
    ],
    ids=["one", "two", "sharp", "close", "at the edges", "vague", "three"],
)
def test_the_estimate_matches_a_dense_grid(y, count, cells, delta2):
    fit = pyimpl.fit_sinusoids(y, count, delta2=delta2, nu0=2, gamma0=2, rng=1)
    assert fit.se < 0.06
    assert abs(fit.log_bf - whole_grid_log_bf(np.asarray(y), count, cells, delta2)) < 3.5 * fit.se


def test_the_standard_error_is_honest():
    y = waves(40, [0.6, 2], [0.8, 0.8], 1)
    fits = [pyimpl.fit_sinusoids(y, 2, **PRIOR, particles=16, rng=seed) for seed in range(40)]
    exact = whole_grid_log_bf(y, 2, 400)
    scores = np.array([(fit.log_bf - exact) / fit.se for fit in fits])
    assert abs(scores.mean()) < 0.5
    assert 0.7 < scores.std() < 1.4


def test_a_weak_sinusoid_is_found_beneath_a_strong_one_in_a_long_series():
    y = waves(5000, [0.5, 2], [100, 0.3], 1)
    fit = pyimpl.fit_sinusoids(y, 2, delta2=1e4, nu0=2, gamma0=2, particles=64, rng=1)
    assert fit.summary()["median"].to_numpy() == pytest.approx([0.5, 2], abs=2e-4)
    # In units that give both peaks the same step; the factor of 2 is the mirror image of the box.
    steps = np.array([5e-8, 2e-5])
    axes = fit.summary()["median"].to_numpy()[:, None] + steps[:, None] * np.arange(-30, 31)
    expected = math.log(2) + grid_log_bf(y, axes, math.sqrt(steps.prod()), 1e4)
    assert abs(fit.log_bf - expected) < 3.5 * fit.se


def test_all_three_models_score_the_same_observations():
    fit = pyimpl.select_signal(LECTURE, ar_order=5, sinusoids=1, **PRIOR, rng=1)
    x = LECTURE.to_numpy()
    y, lags = x[5:], np.column_stack([x[5 - lag : 100 - lag] for lag in range(1, 6)])
    white = student(y, np.zeros((95, 1)))
    assert fit.scored.equals(LECTURE[5:])
    assert fit.log_evidence.iloc[:2].tolist() == pytest.approx([white, student(y, lags)], rel=1e-12)
    assert abs(fit.log_evidence["sinusoids"] - white - whole_grid_log_bf(y, 1, 2000)) < 3.5 * fit.sinusoids.se


def test_the_sinusoids_win_until_the_priors_are_very_vague():
    fit = pyimpl.select_signal(LECTURE, **MODELS, **PRIOR, particles=64, rng=1)
    assert fit.best == "sinusoids"
    assert fit.sinusoids.summary()["median"].to_numpy() == pytest.approx([0.45, 0.8, 2.1], abs=0.03)
    vague = pyimpl.select_signal(LECTURE, **MODELS, delta2=1e4, nu0=2, gamma0=2, particles=64, rng=1)
    assert vague.probability["white noise"] > 0.9999


def test_the_error_of_each_probability_follows_from_that_of_the_evidence():
    delta2 = {"autoregression": 0.1, "sinusoids": 2}
    fit = pyimpl.select_signal(LECTURE, ar_order=1, sinusoids=1, delta2=delta2, nu0=2, gamma0=2, prior=[3, 2, 1], rng=1)
    assert fit.autoregression.delta2 == 0.1
    nudged = special.softmax(fit.log_evidence + np.log([3, 2, 1]) + 1e-4 * fit.log_evidence_se)
    assert fit.summary()["probability_se"].tolist() == pytest.approx(1e4 * np.abs(nudged - fit.probability), rel=1e-4)


def test_the_plots_show_the_signal_and_the_frequencies():
    y = pd.Series(waves(60, [0.5, 2], [1, 1], 0.05), pd.date_range("2020-01-01", periods=60))
    fit = pyimpl.fit_sinusoids(y, 2, delta2=100, nu0=2, gamma0=0.01, particles=32, rng=1)
    upper, lower = Figure().subplots(2)
    assert fit.plot_signal(upper).lines[1].get_ydata() == pytest.approx(waves(60, [0.5, 2], [1, 1], 0), abs=0.06)
    heights, edges, below = fit.plot(lower).patches[1].get_data()
    assert edges[np.argmax(heights - below)] == pytest.approx(2, abs=0.06)


def test_runs_that_disagree_are_an_error():
    unresolved = np.cos(np.outer(np.arange(40), [1, 1.03, 1.06, 1.1])).sum(axis=1)
    with pytest.raises(pyimpl.ConvergenceError, match="Raise particles from 16"):
        pyimpl.fit_sinusoids(unresolved, 4, delta2=1e8, nu0=2, gamma0=1e-8, particles=16, rng=1)


@pytest.mark.parametrize(
    ("x", "changes", "error", "words"),
    [
        (LECTURE.where(LECTURE.index != 7), {}, pyimpl.InputError, "'x' is missing in row 7"),
        (LECTURE[:5], {}, pyimpl.InputError, "3 rows to score"),
        (LECTURE[:5], {"ar_order": 9}, pyimpl.InputError, "rows to score"),
        (np.ones(200_000), {}, pyimpl.InputError, "4 to 100000"),
        (LECTURE, {"sinusoids": 9}, pyimpl.InputError, "sinusoids must be at most 8"),
        (LECTURE, {"delta2": 1e12}, pyimpl.InputError, "delta2 must be at most"),
        (LECTURE, {"delta2": {"sinusoids": 1}}, pyimpl.InputError, "name 'autoregression'"),
        (LECTURE, {"delta2": math.inf}, pyimpl.ImproperPriorError, "proper prior"),
        (LECTURE, {"gamma0": 0}, pyimpl.ImproperPriorError, "proper prior"),
        (waves(1000, [1], [1], 0), {"delta2": 1e8, "gamma0": 1e-20}, pyimpl.InputError, "rounding would decide"),
    ],
)
def test_refusals(x, changes, error, words):
    with pytest.raises(error, match=words):
        pyimpl.select_signal(x, **MODELS | PRIOR | changes)
