"""R, Python and mpmath agree to 1e-10 on each lecture's own case."""

import mpmath
import numpy as np
import pytest

import pyimpl
import rparity

mp = mpmath.mp.clone()
mp.dps = 30


def lecture(pair, name="lecture"):
    result = rparity.run_pair(pair, datasets=["lecture"])
    assert result.verdict == "agree"
    return result.case(name)


def assert_three_agree(case, **expected):
    for name, values in expected.items():
        reference = np.array(values, dtype=float).ravel()
        for side in (case.r, case.python):
            assert np.ravel(side[name]) == pytest.approx(reference, rel=1e-10, abs=0), name


def test_traffic_accidents():
    case = lecture("traffic-accidents")
    y = case.data["y"].tolist()

    def ratio(counts, b=1):
        def likelihood(rate):
            return (rate ** sum(counts) * mp.exp(-len(counts) * rate)) ** b

        planner = mp.quad(lambda rate: likelihood(rate) * 4 * rate**2 * mp.exp(-2 * rate), [0, 4, mp.inf])
        return planner / mp.quad(likelihood, [0, 4, mp.inf])

    whole = ratio(y)
    assert_three_agree(
        case, bf=whole / ratio(y, mp.mpf(1) / 5), log_partial=[mp.log(whole / ratio([count])) for count in y]
    )
    assert f"{1 / case.python['bf']:.2f}" == "1.28"


def test_only_a_total_of_17_gives_the_printed_factor_and_only_upside_down():
    planner, flat = pyimpl.PoissonGamma(3, 2), pyimpl.PoissonGamma(1, 0)
    factors = np.array([pyimpl.fractional_bayes_factor(planner, flat, [total, 0, 0, 0, 0]).bf for total in range(200)])
    assert 1.28 not in factors.round(2)
    assert np.flatnonzero((1 / factors).round(2) == 1.28).tolist() == [17]


def test_iq_residuals():
    case = lecture("iq-residuals", "lecture-1")
    subjects = [list(map(mp.mpf, scores)) for scores in case.data["y"].to_numpy().reshape(100, 5)]
    variance = 1 / (1 / mp.mpf(225) + mp.mpf(4) / 64)
    intercept, slope, sd = variance * 100 / 225, variance * 4 / 64, mp.sqrt(variance + 64)
    rows = [(y, intercept + slope * (sum(scores) - y) / 4) for scores in subjects for y in scores]
    assert_three_agree(
        case,
        first_subject=[intercept, slope, variance],
        predicted=[mean for _, mean in rows],
        variance=[sd**2] * 500,
        standardized=[(y - mean) / sd for y, mean in rows],
        cpo=[mp.npdf(y, mean, sd) for y, mean in rows],
        log_pml=mp.fsum(mp.log(mp.npdf(y, mean, sd)) for y, mean in rows),
    )


def test_the_residuals_reveal_the_misspecified_scores():
    case = rparity.run_pair("iq-residuals", datasets=["misspecified"]).case("misspecified-1")
    low, _, high = np.array_split(case.python["standardized"][np.argsort(case.python["predicted"])], 3)
    assert high.std() > 2 * low.std()


def test_parental_remorse():
    mass = [mp.binomial(10, k) * mp.beta(10 + k, 20 - k) / mp.beta(10, 10) for k in range(11)]
    assert_three_agree(
        lecture("parental-remorse"), posterior=[10, 10], predictive=mass, p_value=sum(mass[9:]), p_lower=sum(mass[:10])
    )


def test_hypothesis_tests():
    def likelihood(theta):
        return theta**9 * (1 - theta) ** 21

    below, above = 2 * mp.quad(likelihood, [0, 0.5]), 2 * mp.quad(likelihood, [0.5, 1])
    b10 = [below / above, below / likelihood(0.5), mp.beta(10, 22) * mp.beta(10, 10) / mp.beta(19, 31)]
    case, x2 = lecture("hypothesis-tests"), mp.mpf(36) / 7.5
    paradox = [tau2 * x2 / (2 * (1 + tau2)) - mp.log1p(tau2) / 2 for tau2 in map(mp.mpf, case.parameters["tau2"])]
    assert_three_agree(case, b10=b10, probability_h1=[b / (1 + b) for b in b10], log_b10_by_tau2=paradox)


def test_polynomial_order():
    case = lecture("polynomial-order")
    x, y, n = case.data["x"].tolist(), mp.matrix(case.data["y"].tolist()), len(case.data)
    evidence = []
    for order in range(10):  # the multivariate t density, with ν0 = γ0 = 2 and δ² = 1
        design = mp.matrix([[mp.mpf(value) ** k for k in range(order + 1)] for value in x])
        shape = mp.eye(n) + design * design.T
        kernel = (1 + mp.fdot(y, mp.lu_solve(shape, y)) / 2) ** (-1 - n / 2)
        evidence.append(mp.gamma(1 + n / 2) / mp.sqrt((2 * mp.pi) ** n * mp.det(shape)) * kernel)
    assert_three_agree(
        case, log_evidence=[mp.log(e) for e in evidence], probability=[e / mp.fsum(evidence) for e in evidence]
    )


def test_signal_models():
    case = lecture("signal-models")
    x = [mp.mpf(value) for value in case.data["x"]]
    mean = mp.fsum(x) / 100
    sd = mp.sqrt(mp.fsum((value - mean) ** 2 for value in x) / 99)
    z = [(value - mean) / sd for value in x]
    y, lags = mp.matrix(z[2:]), mp.matrix([[z[t - 1], z[t - 2]] for t in range(2, 100)])

    def log_evidence(delta2):
        precision, cross = lags.T * lags + mp.eye(2) / delta2, lags.T * y
        squares = 2 + mp.fdot(y, y) - mp.fdot(cross, mp.lu_solve(precision, cross))
        return mp.log(2 * mp.gamma(50) / mp.pi**49 / squares**50 / mp.sqrt(mp.det(delta2 * precision)))

    assert_three_agree(case, log_white=log_evidence(mp.mpf("1e-25")), log_ar=[log_evidence(1), log_evidence(1000)])
    for side in (case.r, case.python):
        (_, _, sinusoids), (white_noise_if_vague, _, _) = side["estimated.probability"]
        assert sinusoids > 0.9
        assert white_noise_if_vague > 0.999
