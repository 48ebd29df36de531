"""CPOs, residuals and p-values from draws, against the closed forms, refits in R, and R's loo."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import pyimpl

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

Y = pd.Series([1.2, 0.4, 2.1, 1.6, -0.3, 0.9, 1.1, 2.8], list("abcdefgh"))
MODEL = pyimpl.NormalKnownVariance(0, tau2=4, sigma2=1)


def normal_columns(y, mu, variance, rng):
    y, mu, variance = np.asarray(y), mu[..., None], np.asarray(variance)[..., None]
    return {
        "log_likelihood": -((y - mu) ** 2 / variance + np.log(2 * np.pi * variance)) / 2,
        "replicates": rng.normal(mu + 0 * y, np.sqrt(variance)),
        "mean": mu,
        "variance": variance if variance.size > 1 else variance.item(),
    }


def columns(y=Y, seed=0, correlation=0, draws=1000):
    rng, posterior = np.random.default_rng(seed), MODEL.posterior(y)
    z = signal.lfilter([math.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=(4, draws + 100)))[:, 100:]
    return normal_columns(y, posterior.mean.item() + math.sqrt(posterior.variance.item()) * z, 1, rng)


@pytest.mark.filterwarnings("ignore::pyimpl.UnreliableDrawsWarning")
@pytest.mark.parametrize(("correlation", "moments"), [(0, True), (0.8, True), (0, False)])
def test_estimates_scatter_about_the_closed_forms_as_their_errors_say(correlation, moments):
    exact, scores = pyimpl.leave_one_out(MODEL, Y), []
    exact_p = pyimpl.predictive_pvalue(MODEL, Y, "chi_square" if moments else "sum").p
    for seed in range(60):
        given = columns(seed=seed, correlation=correlation) | ({} if moments else {"mean": None, "variance": None})
        fit = pyimpl.SampledFit(Y, **given)
        result, p = fit.leave_one_out(), fit.pvalue("chi_square" if moments else "sum")
        names = ("log_cpo", "mean", "standardized", "log_pml")
        errors = [(getattr(result, name) - getattr(exact, name)) / getattr(result, f"{name}_se") for name in names]
        scores.append(np.hstack([*errors, (p.p - exact_p) / p.se]))
    assert np.abs(np.mean(scores, axis=0)).max() < 0.55
    assert np.std(scores, axis=0) == pytest.approx(1, abs=0.35)


def test_counts_keep_their_ties_and_statistics_see_theta():
    y, model = np.array([3, 1, 6, 2, 5]), pyimpl.PoissonGamma(3, 2)
    given = model.posterior(y).replicate(np.arange(5), 100_000, np.random.default_rng(0))
    fit = pyimpl.SampledFit(y, replicates=given.y, theta=given.theta)
    for tail in ("upper", "lower", "two-sided"):
        result = fit.pvalue("sum", tail)
        assert abs(result.p - pyimpl.predictive_pvalue(model, y, "sum", tail).p) < 3.5 * result.se
    rate = given.theta["rate"][:, None]
    expected = (np.abs(given.y - rate).max(axis=1) >= np.abs(y - rate).max(axis=1)).mean()
    assert fit.pvalue(lambda y, theta: np.abs(y - theta["rate"]).max()).p == expected


def test_the_pseudo_bayes_factor_against_an_exact_model():
    null, result = pyimpl.NormalKnownVariance(0, 0, 1), pyimpl.SampledFit(Y, **columns()).leave_one_out()
    factor, exact = (
        result.pseudo_bayes_factor(pyimpl.leave_one_out(null, Y)),
        pyimpl.pseudo_bayes_factor(MODEL, null, Y),
    )
    assert abs(factor.log_bf - exact.log_bf) < 3.5 * factor.log_bf_se
    assert factor.sampling_se == pytest.approx(exact.sampling_se, rel=0.02)
    with pytest.raises(pyimpl.InputError, match="same observations"):
        result.pseudo_bayes_factor(pyimpl.leave_one_out(null, Y[::-1]))


def test_a_likelihood_without_parameters_is_exact_and_has_no_residuals():
    result = pyimpl.SampledFit(Y, log_likelihood=np.tile(-Y.abs(), (200, 1))).leave_one_out()
    assert result.log_cpo.tolist() == pytest.approx(-Y.abs())
    assert result.log_pml_se < 1e-14
    assert result.unreliable.empty
    assert result.standardized.isna().all()


def test_an_influential_row_is_named():
    y = Y.where(Y.index != "c", 30)
    with pytest.warns(pyimpl.UnreliableDrawsWarning, match="row 'c': Pareto k is above 0.7"):
        result = pyimpl.SampledFit(
            y, log_likelihood=columns(y)["log_likelihood"] * np.where(y > 20, 1, 0.1)
        ).leave_one_out()
    assert result.summary()["pareto_k"].idxmax() == "c"


def test_chains_that_disagree_are_named():
    mu = np.random.default_rng(0).normal([[1], [1], [1], [4]], 0.1, (4, 500))
    fit = pyimpl.SampledFit(Y, **normal_columns(Y, mu, 1, np.random.default_rng(1)))
    with pytest.warns(pyimpl.UnreliableDrawsWarning, match="R-hat"):
        assert len(fit.leave_one_out().unreliable) == len(Y)
    with pytest.warns(pyimpl.UnreliableDrawsWarning, match="chains disagree"):
        assert fit.pvalue("chi_square").se > 0.05


def test_an_inference_data_is_read_by_the_names_of_its_dimensions():
    import arviz

    given = columns()
    as_table = {name: {"y": given[name].reshape(4, 1000, 2, 4)} for name in ("log_likelihood", "replicates")}
    data = arviz.from_dict(
        posterior={"mu": given["mean"][..., 0]},
        log_likelihood=as_table["log_likelihood"],
        posterior_predictive=as_table["replicates"],
        observed_data={"y": Y.to_numpy().reshape(2, 4)},
        dims={"y": ["subject", "trial"]},
    )
    data.log_likelihood = data.log_likelihood.transpose("trial", "draw", "subject", "chain").isel(subject=[1, 0])
    plain = pyimpl.SampledFit(Y, **given)
    for source in (data, data.to_datatree()):
        fit = pyimpl.SampledFit.from_arviz(source, mean="mu", variance=1)
        assert fit.leave_one_out().summary().to_numpy() == pytest.approx(plain.leave_one_out().summary().to_numpy())
        assert fit.y.index.names == ["subject", "trial"]
        assert fit.pvalue(lambda y, theta: ((y - theta["mu"]) ** 2).sum()).p == plain.pvalue("chi_square").p
    with pytest.raises(pyimpl.InputError, match="posterior_predictive: 'y'"):
        pyimpl.SampledFit.from_arviz(data, "z")


def by_gibbs(data, rng):
    y, variance, chain = data["y"].to_numpy(), np.ones(4), []
    for _ in range(2020):
        precision = 1 / 4 + len(y) / variance
        mu = rng.normal(y.sum() / variance / precision, precision**-0.5)
        variance = (2 + ((y[:, None] - mu) ** 2).sum(axis=0) / 2) / rng.gamma(3 + len(y) / 2, size=4)
        chain.append((mu, variance))
    fit = pyimpl.SampledFit(y, **normal_columns(y, *np.transpose(chain[20:], (1, 2, 0)), rng))
    result, checks = fit.leave_one_out(), [fit.pvalue("chi_square"), fit.pvalue("max")]
    names = {"log_cpo": "log_cpo", "predicted": "mean", "standardized": "standardized", "log_pml": "log_pml"}
    estimated = {r + end: np.asarray(getattr(result, ours + end)) for r, ours in names.items() for end in ("", "_se")}
    return {"estimated": estimated | {"p": [each.p for each in checks], "p_se": [each.se for each in checks]}}


def test_agrees_with_refitting_in_r(parity):
    script = Path(__file__).parents[2] / "rscripts" / "checks_from_draws.R"
    tables = [pd.DataFrame({"y": np.random.default_rng(seed).normal(1, 1, 15)}) for seed in range(5)]
    # Refits leave log_pml a smaller error than any reweighting can, so it gets a bound of its own.
    quantities = {"estimated": {"monte_carlo": True, "max_standard_error": 0.04}}
    parity(script, by_gibbs, tables, inputs=["y"], outputs=["estimated"], quantities=quantities)


@pytest.mark.filterwarnings("ignore::pyimpl.UnreliableDrawsWarning")
def test_agrees_with_the_loo_package(parity):
    """With 200 draws both smooth the largest 40 weights, whatever they make of the autocorrelation."""

    def port(data):
        result = pyimpl.SampledFit(np.zeros(data.shape[1]), log_likelihood=data).leave_one_out()
        return {"log_cpo": result.log_cpo.to_numpy(), "pareto_k": result.pareto_k.to_numpy()}

    table = pd.DataFrame(columns(Y * 2, draws=200)["log_likelihood"][0], columns=Y.index)
    parity("loo_package.R", port, table, r_packages=["loo"])


def test_without_arviz_only_leave_one_out_is_refused():
    program = (
        "import sys; sys.modules['arviz'] = None; import numpy as np, pyimpl;"
        "fit = pyimpl.SampledFit([1], log_likelihood=np.zeros((100, 1)), replicates=np.ones((100, 1)));"
        "print(fit.pvalue('sum').p); fit.leave_one_out()"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "1.0\n"
    assert 'pip install ".[draws]"' in run.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"log_likelihood": None, "replicates": None}, "Give log_likelihood"),
        ({"log_likelihood": np.zeros((8, 500))}, "with 8 rows, not .8, 500."),
        ({"log_likelihood": np.zeros((50, 8))}, "too few"),
        ({"log_likelihood": np.full((4, 1000, 8), -np.inf)}, "log_likelihood is empty, or has missing or infinite"),
        ({"replicates": np.zeros((1000, 8))}, "replicates has shape"),
        ({"mean": np.zeros((4, 1000))}, "last axis of length 1"),
        ({"variance": None}, "both mean and variance"),
        ({"variance": -1}, "cannot be negative"),
        ({"theta": {"mu": np.zeros(4000)}}, "'mu' in theta"),
        ({"mean": None, "variance": None}, "chi_square statistic needs"),
        ({"replicates": None}, "needs replicates"),
    ],
)
def test_refusals(changes, words):
    with pytest.raises(pyimpl.InputError, match=words):
        pyimpl.SampledFit(Y, **columns() | changes).pvalue("chi_square")
