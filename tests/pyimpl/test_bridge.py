"""Bridge sampling against closed forms and R's bridgesampling, in every form of input."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, special, stats

import pyimpl

BOUNDS = {"rate": (0, None), "share": (-1, 3), "ceiling": (None, 1)}
LOG_EVIDENCE = math.log(4)  # of `log_density`, whose beta is stretched over a width of 4


def skewed(count, seed=0):
    rng = np.random.default_rng(seed)
    rate = rng.gamma(2, 1 / 3, count)
    others = {"share": 4 * rng.beta(2, 5, count) - 1, "ceiling": 1 - rng.exponential(size=count)}
    return pd.DataFrame({"rate": rate, **others, "centre": 3 * rate + rng.standard_t(5, count)})


def log_density(theta):
    rate, share, t = theta["rate"], (theta["share"] + 1) / 4, theta["centre"] - 3 * theta["rate"]
    log_t = math.log(8 / (3 * math.pi * math.sqrt(5))) - 3 * np.log1p(t**2 / 5)
    return np.log(9 * rate) - 3 * rate + np.log(30 * share) + 4 * np.log1p(-share) + theta["ceiling"] - 1 + log_t


def bridge(draws, density=log_density, **options):
    return pyimpl.bridge_sampling(draws, density, **{"bounds": BOUNDS, "vectorized": True, "rng": 1} | options)


def standard_normal(z):
    return -(z**2 + math.log(2 * math.pi)).sum(axis=-1) / 2


def assert_near(estimate, exact):
    assert 0 < estimate.se < 0.03
    assert abs(estimate.log_evidence - exact) < 3.5 * estimate.se


def test_every_kind_of_bound():
    assert_near(bridge(skewed(20_000)), LOG_EVIDENCE)


def test_a_bayes_factor_of_conjugate_models():
    y, rng, estimates = np.array([3, 1, 6, 2, 5]), np.random.default_rng(0), []
    models = pyimpl.PoissonGamma(3, 2), pyimpl.PoissonGamma(1, 0.1)
    for model in models:

        def density(rate, model=model):
            prior = stats.gamma.logpdf(rate, model.shape, scale=1 / model.rate)
            return stats.poisson.logpmf(y, rate).sum(axis=1, keepdims=True) + prior

        posterior = model.posterior(y)
        estimates.append(bridge(rng.gamma(posterior.shape, 1 / posterior.rate, 4000), density, bounds={0: (0, None)}))
        assert_near(estimates[-1], pyimpl.log_evidence(model, y))
    factor = estimates[0].bayes_factor(estimates[1])
    assert factor.log_bf_se == pytest.approx(math.hypot(estimates[0].se, estimates[1].se))
    assert abs(factor.log_bf - pyimpl.bayes_factor(*models, y).log_bf) < 3.5 * factor.log_bf_se
    assert estimates[0].bayes_factor(-5).log_bf == estimates[0].log_evidence + 5


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 30), st.floats(-8, 8), st.floats(-1e6, 1e6))
def test_any_dimension_scale_and_constant(dimension, log_scale, constant):
    scale = 10**log_scale
    draws = scale * (1000 + np.random.default_rng(dimension).normal(size=(4000, dimension)))
    estimate = bridge(draws, lambda x: standard_normal(x / scale - 1000) + constant, bounds=None)
    assert_near(estimate, constant + dimension * math.log(scale))


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_the_error_is_honest_for_autocorrelated_chains(correlation):
    scores = []
    for seed in range(100):
        noise = np.random.default_rng(seed).normal(size=(4, 1200, 2))
        normal = signal.lfilter([math.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=1)[:, 200:]
        draws = -special.log_ndtr(normal)  # exponential
        estimate = bridge(draws, lambda x: -x.sum(axis=1), bounds={0: (0, None), 1: (0, None)}, rng=seed + 1000)
        scores.append(estimate.log_evidence / estimate.se)
    assert abs(np.mean(scores)) < 0.35
    assert 0.8 < np.std(scores) < 1.25


def test_agrees_with_the_bridgesampling_package(parity):
    def port(data, rng):
        estimate = bridge(data, rng=rng)
        return {"log_evidence": estimate.log_evidence, "log_evidence_se": estimate.se}

    tables = [skewed(2000, seed) for seed in range(8)]
    result = parity(
        "bridgesampling_package.R", port, tables, monte_carlo=["log_evidence"], r_packages=["bridgesampling"]
    )
    assert result.quantity("log_evidence").monte_carlo.detectable_in_one_value < 0.15


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_form_of_input_gives_the_same_number():
    import arviz

    table = skewed(1000)
    array = table.to_numpy().reshape(4, 250, 4)
    by_name = {name: array[..., j] for j, name in enumerate(table)}
    data = arviz.from_dict(posterior=by_name | {"derived": np.exp(by_name["centre"])})
    shuffled = table.assign(chain=np.arange(1000) // 250, draw=np.arange(1000) % 250).sample(frac=1, random_state=0)
    by_position = dict(enumerate(BOUNDS.values()))
    estimates = [
        bridge(by_name),
        bridge(by_name, vectorized=False),
        bridge(shuffled),
        bridge(shuffled.set_index(["chain", "draw"])),
        bridge(data, variables=list(table)),
        bridge(data.posterior.transpose("draw", "chain"), variables=list(table)),
        bridge(data.to_datatree(), variables=list(table)),
        bridge(array, lambda x: log_density(dict(zip(table, x.T, strict=True))), bounds=by_position),
        bridge(array, lambda x: log_density(dict(zip(table, x, strict=True))), bounds=by_position, vectorized=False),
    ]
    assert [each.log_evidence for each in estimates] == pytest.approx([estimates[0].log_evidence] * 9, rel=1e-12)
    with pytest.raises(pyimpl.InputError, match="does not depend on 'derived'"):
        bridge(data)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_matrix_parameter_keeps_its_shape_and_its_own_bounds(vectorized):
    floor = np.arange(6.0).reshape(2, 3)
    draws = {"m": floor + np.random.default_rng(0).exponential(size=(2, 2000, 2, 3))}
    options = {"bounds": {"m": (floor, None)}, "vectorized": vectorized}
    assert_near(bridge(draws, lambda theta: (floor - theta["m"]).sum(axis=(-2, -1)), **options), 0)


def test_a_density_that_is_zero_beyond_its_bounds_needs_none():
    draws = np.random.default_rng(0).exponential(size=10_000)
    assert_near(bridge(draws, lambda x: np.where(x > 0, -x, -np.inf), bounds=None), 0)


NORMAL = np.random.default_rng(0).normal(size=(4, 1000, 2))
APART = np.array([0, 0, 0, 3])[:, None, None]
RING = np.array([np.cos(7 * NORMAL[..., 0]), np.sin(7 * NORMAL[..., 0])]) * (1 + 1e-7 * NORMAL[..., 1])


@pytest.mark.parametrize(
    ("draws", "density", "words"),
    [
        (NORMAL + APART, standard_normal, "have not settled"),
        (NORMAL + np.linspace(5, 0, 1000)[:, None], standard_normal, "have not settled"),
        (np.repeat(NORMAL[:, :20], 50, axis=1), standard_normal, "mix too slowly"),
        (NORMAL + [0, 0.4], standard_normal, "differ from it in 1"),  # noqa: RUF005
        (NORMAL * [1.4, 1], standard_normal, "differ from it in 0"),
        (np.abs(NORMAL), standard_normal, "missing prior, Jacobian or bound"),
        (np.moveaxis(RING, 0, -1), lambda x: -(((np.hypot(*x.T) - 1) / 1e-7) ** 2) / 2, "overlap"),
    ],
    ids=["stuck chain", "warm-up", "sticky", "shifted", "stretched", "bounds forgotten", "thin ring"],
)
def test_failure_is_an_error_and_not_a_number(draws, density, words):
    with pytest.raises(pyimpl.ConvergenceError, match=words):
        bridge(draws, density, bounds=None)


@pytest.mark.parametrize(
    ("draws", "options", "words"),
    [
        (skewed(100), {}, "needs 200 draws"),
        (skewed(500), {"bounds": None}, "NaN or .inf at 'rate = "),
        (skewed(500), {"bounds": {"rate": (1, None)}}, "'rate' lie on or beyond the bounds"),
        (skewed(500), {"bounds": {"sigma": (0, None)}}, "bounds names 'sigma'"),
        (skewed(500), {"bounds": {"rate": 0}}, "must be .lower, upper."),
        (skewed(500), {"variables": ["sigma"]}, "variables names 'sigma'"),
        (skewed(500), {"density": lambda theta: log_density(theta).sum()}, "one number for each draw"),
        (skewed(500), {"density": lambda t: np.where(t["rate"] > 1, -np.inf, log_density(t))}, "not of this model"),
        (skewed(500).assign(count=np.arange(500) % 3), {}, "'count' are all whole numbers"),
        (skewed(500).eval("twice = 2 * centre"), {}, "'twice' are constant, or follow"),
        (skewed(500).assign(chain=np.arange(500) // 300), {}, "different lengths"),
        (skewed(500).shift(), {}, "'rate' is missing in row 0"),
        ({"a": NORMAL[0], "b": NORMAL}, {}, "same chains and draws"),
        ("draws.csv", {}, "array of numbers"),
    ],
)
def test_refusals(draws, options, words):
    with pytest.raises(pyimpl.InputError, match=words):
        bridge(draws, **options)
