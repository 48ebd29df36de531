"""Labels, refusals, plots and the manual's examples."""

import contextlib
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pyimpl import InputError, InverseGamma
from pyimpl.selection import BernoulliInclusion, BetaBinomialInclusion, GPrior, RidgePrior, select_variables

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(40, 4)), columns=["age", "dose", "height", "weight"])
y = (2 * X["dose"] - X["weight"] + rng.normal(size=40)).rename("outcome")
WIDE = pd.DataFrame(rng.normal(size=(40, 60))).add_prefix("v")


def test_results_carry_the_labels():
    fit = select_variables(X, y, forced="age")
    assert fit.summary().index.tolist() == list(X)
    assert fit.best_model == fit.median_model == ["age", "dose", "weight"]
    assert fit.top_models(1)["variables"].item() == ("age", "dose", "weight")
    assert fit.size.index.tolist() == [1, 2, 3, 4]
    np.testing.assert_allclose(fit.prior_size, np.array([1, 3, 3, 1]) / 8)
    assert "exact enumeration of 8 models" in repr(fit)
    new = X.iloc[[5, 9], ::-1].assign(unused="text")
    by_name, by_position = fit.predict(new).summary(), fit.predict(X.to_numpy()[[5, 9]]).summary()
    assert by_name.index.tolist() == [5, 9]
    np.testing.assert_array_equal(by_name, by_position)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_g_prior_ignores_units(factor):
    plain, rescaled = select_variables(X, y), select_variables(X * factor, y * factor)
    pd.testing.assert_frame_equal(rescaled.summary(), plain.summary(), rtol=1e-11, atol=0)


def test_a_perfect_fit_and_a_model_with_no_variable():
    assert select_variables(X, X["age"] + X["dose"]).best_model == ["age", "dose"]
    empty = select_variables(X, y, max_size=0)
    assert (empty.best_model, empty.log_bf, empty.inclusion.sum()) == ([], 0, 0)
    assert empty.predict(X.head(1)).averaged.mean.item() == pytest.approx(y.mean())


def test_a_largest_size_makes_a_wide_table_enumerable():
    assert select_variables(WIDE, y, max_size=2).model_count == 1 + 60 + 1770


@pytest.mark.parametrize(
    ("predictors", "response", "settings", "message"),
    [
        (X.assign(dose=X["dose"].mask(X.index == 3)), y, {}, "'dose' is missing in row 3"),
        (X, y.mask(y.index == 3, np.inf), {}, "'outcome' is infinite"),
        (X.assign(sex="f"), y, {}, "'sex' is not numeric"),
        (X.assign(site=0.1), y, {}, "'site' is constant"),
        (X.assign(site=0.0), y, {"intercept": False}, "'site' is all zeros"),
        (X, 0 * y + 0.1, {}, "'outcome' is constant"),
        (X.assign(copy=y), y, {}, "'copy' of X is the response"),
        (X.assign(twin=X["dose"]), y, {}, "'twin' is a linear combination of 'dose',"),
        (X.assign(sum=X["age"] / 3 + X["weight"] + 7), y, {}, "'sum' is a linear combination of 'age', 'weight',"),
        (X.assign(sum=X["age"] + X["dose"]) + 1e8, y, {}, "'sum' is a linear combination of 'age', 'dose',"),
        (X.assign(a=X["age"] > 0, b=X["age"] <= 0), y, {}, "'b' is a linear combination of 'a',"),
        (WIDE.assign(twin=WIDE["v7"]), y, {"max_size": 2}, "'twin' is a linear combination of 'v7',"),
        (WIDE.assign(twin=WIDE["v7"]), y, {"max_size": 9, "rng": 0}, "'(twin|v7)' is so nearly"),
        (WIDE, y, {}, "'v39' is number 40 of 60. Set max_size"),
        (WIDE, y, {"prior": RidgePrior(), "method": "exact"}, "60 free variables are too many"),
        (X.assign(age=X["age"] * 1e80), y, {"prior": RidgePrior()}, "'age' is on a scale"),
        (X.head(3), y.head(3), {}, "3 rows are too few"),
        (X[[]], y, {}, "from 1 to 2000 columns"),
        (X, y[::-1], {}, "different row labels"),
        (X, y, {"forced": ["Dose"]}, "forced names 'Dose'"),
        (X, y, {"forced": ["age", "dose"], "max_size": 1}, "counts the 2 forced"),
        (X, y, {"prior": "g"}, "GPrior or a RidgePrior"),
        (X, y, {"model_prior": 0.2}, "model_prior must be"),
        (X, y, {"intercept": "no"}, "True or False"),
        (X, y, {"method": "gibbs"}, "method must be one of"),
        (X, y, {"prior": RidgePrior(InverseGamma(1, 1)), "method": "exact"}, "random delta2"),
    ],
)
def test_refusals_name_the_cause(predictors, response, settings, message):
    with pytest.raises(InputError, match=message):
        select_variables(predictors, response, **settings)


@pytest.mark.parametrize(
    ("prior", "value"),
    [(GPrior, 0), (GPrior, np.inf), (RidgePrior, -1), (BernoulliInclusion, 1), (BetaBinomialInclusion, 0)],
)
def test_a_prior_out_of_range_is_refused(prior, value):
    with pytest.raises(InputError, match="must be"):
        prior(value)


def test_prediction_refuses_moments_that_would_cancel():
    powers = np.linspace(0, 1, 40)[:, None] ** np.arange(1, 13)
    fit = select_variables(powers, y, keep=5)
    with pytest.raises(InputError, match="raise keep"):
        fit.predict(powers[-1:])


def test_plots_draw_the_result():
    fit = select_variables(X, y)
    inclusion, sizes, models, intervals = Figure().subplots(4)
    assert sorted(bar.get_height() for bar in fit.plot(inclusion).patches) == sorted(fit.inclusion)
    assert [bar.get_height() for bar in fit.plot_size(sizes).patches] == fit.size.tolist()
    assert len(fit.plot_models(models, count=3).patches) == fit.top_models(3)["size"].sum()
    prediction = fit.predict(X.head(3))
    np.testing.assert_array_equal(prediction.plot(intervals).lines[1].get_ydata(), prediction.best.mean)


def test_the_manual_prints_what_it_shows():
    page = (Path(__file__).parents[2] / "docs" / "variable-selection.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert examples
    names = {}
    for code, shown in examples:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        assert printed.getvalue().split() == shown.split()
