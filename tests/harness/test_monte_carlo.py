"""Agreement within Monte Carlo error."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from benchmarks.error_rates import alarm_rate

DATA = [pd.DataFrame({"x": [float(number)]}) for number in range(1, 101)]
WITH_ERROR = "draws <- rnorm(400, data$x); list(m = mean(draws), m_se = sd(draws) / 20, exact = data$x)"


def port(bias=0.0, draws=400, claimed=1.0, exact=0.0):
    def run(data, rng):
        sample = rng.normal(data.x[0] + bias, 1, draws)
        return {"m": sample.mean(), "m_se": claimed * sample.std(ddof=1) / np.sqrt(draws), "exact": data.x[0] + exact}

    return run


def test_a_right_port_agrees_and_the_power_is_stated(compare):
    result = compare(WITH_ERROR, port(), DATA, monte_carlo="m").assert_agree()
    test = result.quantity("m").monte_carlo
    assert 0.02 < test.detectable_as_steady_bias < 0.06 < 0.3 < test.detectable_in_one_value < 0.6
    assert "smallest difference that this run could detect" in repr(result)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (port(bias=1), "more than chance allows"),
        (port(bias=0.06), "steadily higher"),
        (port(draws=10), "error is too large"),
        (port(bias=1, claimed=100), "error is too large"),
        (port(bias=0.06, claimed=2.8), "steadily higher"),
    ],
)
def test_a_port_cannot_pass_by_bias_noise_or_an_overstated_error(compare, wrong, words):
    quantity = compare(WITH_ERROR, wrong, DATA, monte_carlo="m").quantity("m")
    assert quantity.verdict == "differ"
    assert words in quantity.explanation


def test_other_quantities_stay_exact(compare):
    assert [q.name for q in compare(WITH_ERROR, port(exact=1e-6), DATA[:3], monte_carlo="m").record.failing] == [
        "exact"
    ]


@pytest.mark.parametrize("error", [np.nan, -1.0, np.inf, "small", [0.05, 0.05]])
def test_a_meaningless_standard_error_is_an_error(compare, error):
    assert compare(WITH_ERROR, {"m": 1.0, "m_se": error, "exact": 1}, DATA[0], monte_carlo="m").verdict == "error"


def test_a_statistical_standard_error_is_not_taken_for_monte_carlo_error(compare):
    result = compare("list(m = rnorm(1, -100, 0.01), m_se = 8)", {"m": -120.0, "m_se": 20.0}, DATA[0], monte_carlo="m")
    assert result.verdict == "error"
    assert "no Monte Carlo error" in repr(result)


def test_a_bootstrap_standard_error_can_be_compared_as_a_result(compare):
    def bootstrap(data, rng):
        means = rng.choice(data.x, (500, len(data))).mean(axis=1)
        return {"m": means.mean(), "m_se": means.std(ddof=1)}

    body = "means <- replicate(500, mean(sample(data$x, replace = TRUE))); list(m = mean(means), m_se = sd(means))"
    assert compare(body, bootstrap, monte_carlo="m").verdict == "error"
    assert compare(body, bootstrap, monte_carlo=["m", "m_se"]).assert_agree().record.values_compared == 2


def test_a_value_that_is_missing_under_some_seeds_hides_nothing(compare):
    body = "list(m = c(rnorm(1), if (runif(1) < 0.3) NA else 5))"
    assert compare(body, lambda data, rng: {"m": [rng.normal(), np.nan]}, DATA[0], monte_carlo="m").verdict == "error"


def test_a_rare_event_that_r_never_drew_is_no_alarm(compare):
    assert compare("list(p = 0, p_se = 0)", {"p": 0.001, "p_se": 0.0007}, DATA[0], monte_carlo="p")
    assert not compare("list(p = 0, p_se = 0)", {"p": 0.1, "p_se": 0.07}, DATA[0], monte_carlo="p")


def test_a_missing_estimate_differs(compare):
    assert compare(WITH_ERROR, {"m": np.nan, "m_se": np.nan, "exact": 1}, DATA[0], monte_carlo="m").verdict == "differ"


@pytest.mark.parametrize(("bias", "verdict"), [(0, "agree"), (0.1, "differ")])
@pytest.mark.parametrize(
    "generator",
    [
        lambda rng: rng,
        lambda rng: np.random.RandomState(11),
        lambda rng: np.random.default_rng(11),
        lambda rng: np.random.seed(11) or np.random,  # noqa: NPY002
    ],
)
def test_errors_come_from_repeated_seeds_even_where_the_programs_fix_theirs(compare, generator, bias, verdict):
    def run(data, rng):
        return {"m": generator(rng).normal(1 + bias, 1, 400).mean()}

    result = compare("set.seed(11); list(m = mean(rnorm(400, 1)))", run, DATA[0], monte_carlo="m")
    assert result.verdict == verdict
    assert result.quantity("m").monte_carlo.python_errors_from == "from 20 seeds"


def test_a_generator_made_beforehand_is_varied_too(compare):
    generator = np.random.default_rng(1)
    result = compare(
        "list(m = mean(rnorm(400)))", lambda data: {"m": generator.normal(size=400).mean()}, monte_carlo="m"
    )
    assert result.assert_agree().quantity("m").monte_carlo.python_errors_from == "from 20 seeds"


def test_one_side_may_be_exact(compare):
    def noisy(draws):
        return lambda data, rng: {"m": rng.normal(1, 1, draws).mean()}

    assert compare("list(m = mean(rnorm(400, 1)))", {"m": 1.0}, DATA[0], monte_carlo="m")
    assert compare("list(m = 1)", noisy(40_000), DATA[0], monte_carlo="m")
    assert not compare("list(m = 1)", noisy(4), DATA[0], monte_carlo="m")
    assert not compare("list(m = 1)", {"m": 1.0001}, DATA[0], monte_carlo="m")


def test_standard_errors_follow_their_labels(compare):
    python = {"b": pd.Series({"y": 30.0, "x": 1.0}), "b_se": pd.Series({"y": 10.0, "x": 0.01})}
    body = "list(b = c(x = {}, y = 20), b_se = c(x = 0.01, y = 10))"
    assert compare(body.format(1.01), python, monte_carlo="b")
    assert not compare(body.format(2), python, monte_carlo="b")


@pytest.mark.parametrize(
    ("draw", "verdict"),
    [
        (lambda rng: rng.normal(5, 1, 500), "agree"),
        (lambda rng: 5 + signal.lfilter([0.75**0.5], [1, -0.5], rng.normal(size=600))[100:], "agree"),
        (lambda rng: rng.normal(5, 2.5, 500), "differ"),
        (lambda rng: rng.normal(5, 0.85, 500), "differ"),
        (lambda rng: np.full(500, 5.0), "differ"),
        (lambda rng: 4 + rng.exponential(1, 500), "differ"),
        (lambda rng: 5 + rng.uniform(-(3**0.5), 3**0.5, 500), "differ"),
    ],
)
def test_draws_are_compared_as_a_distribution(compare, draw, verdict):
    body, options = "list(z = cbind(rnorm(500), rnorm(500, 5)))", {"monte_carlo": "z"}
    assert compare(body, lambda data, rng: {"z": np.c_[rng.normal(size=500), draw(rng)]}, **options).verdict == verdict


def test_heavy_tails_raise_no_alarm_and_a_wrong_dependence_does(compare):
    compare(
        "list(z = 1 / rgamma(1000, 2))", lambda data, rng: {"z": 1 / rng.gamma(2, 1, 1000)}, DATA[:3], monte_carlo="z"
    ).assert_agree()

    def port(sign):
        return lambda data, rng: {"z": rng.normal(size=(300, 2)) @ [[1, sign * 0.6], [0, 0.8]]}

    body = "list(z = matrix(rnorm(600), 300) %*% rbind(c(1, 0.6), c(0, 0.8)))"
    assert [compare(body, port(sign), monte_carlo="z").verdict for sign in (1, -1)] == ["agree", "differ"]


def test_state_shows_beyond_monte_carlo_error(compare):
    kept = {}
    result = compare(
        WITH_ERROR, lambda data, rng: port()(kept.setdefault(1, data), rng), DATA[:40:10], monte_carlo="m", only=["m"]
    )
    assert [quantity.cause for quantity in result.record.failing] == ["state"]


def test_estimates_may_have_less_noise_than_rs(compare):
    def port(centres):
        return lambda data, rng: {"m": rng.normal(centres, 0.01, 30)}

    compare("list(m = rnorm(30, 1:30, 0.1))", port(np.arange(1, 31)), monte_carlo="m").assert_agree()
    alike = "list(m = rnorm(30, 1, 0.1))"
    assert "draws: false" in repr(compare(alike, port(1), monte_carlo="m"))
    compare(alike, port(1), quantities={"m": {"monte_carlo": True, "draws": False}}).assert_agree()


def test_false_alarms_are_rare_and_a_stated_difference_is_found():
    assert alarm_rate("normal", datasets=20, values=5, runs=300) <= 1 / 300
    assert alarm_rate("normal", datasets=20, values=5, runs=100, shift="steady") >= 0.8
