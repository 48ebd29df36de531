"""Bad input gets an error that names the cause; awkward input gets the right answer."""

import math

import numpy as np
import pandas as pd
import pytest

import pyimpl
from pyimpl import BetaBinomial, LinearRegression, NormalKnownVariance, PoissonGamma, PolynomialRegression

PLANNER, FLAT = PoissonGamma(3, 2), PoissonGamma(1, 0)
TABLE = pd.DataFrame({"a": [1, 2, 4, 7, 8], "b": [0.3, 0.1, 0.9, 0.2, 0.7]}, index=list("vwxyz"))
Y = pd.Series([3, 1, 6, 2, 5], TABLE.index, name="crashes")
# The total is rounded at the size of a, so it hides b's last six digits.
TOTAL_FIRST = pd.DataFrame({"total": 1e6 * TABLE["a"] + TABLE["b"], "a": 1e6 * TABLE["a"], "b": TABLE["b"]})
PROPER, REFERENCE = {"delta2": 1, "nu0": 2, "gamma0": 2}, {"delta2": math.inf, "nu0": 0, "gamma0": 0}


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (Y.where(Y != 6), "'crashes' is missing in row 'x'"),
        (Y.astype("Int64").mask(Y < 3), "'crashes' is missing in rows 'w', 'y'"),
        (np.ma.masked_equal([1, 2], 2), "missing in row 1"),
        ([1, None], "missing in row 1"),
        (np.full(9, np.nan), "rows 0, 1, 2, 3, 4 and 4 more"),
        (Y - 2, "'crashes' is negative in row 'w'"),
        (Y / 2, "'crashes' is not a whole number"),
        (Y * np.inf, "'crashes' is infinite"),
        (Y * 1e16, "above 2"),
        (Y.astype(str), "'crashes' is not numeric"),
        (Y.astype("category"), "'crashes' is not numeric"),
        ([], "no rows"),
        (TABLE, "choose from 'a', 'b'"),
        (np.ones((2, 2)), "one column"),
        ([[1, 2], [3]], "unequal length"),
    ],
)
def test_bad_observations(y, message):
    with pytest.raises(pyimpl.InputError, match=message):
        pyimpl.fractional_bayes_factor(PLANNER, FLAT, y)


BAD_CALLS = {
    "shape must be at least 0": lambda: PoissonGamma(-1, 1),
    "rate must be a finite number": lambda: PoissonGamma(1, math.nan),
    "'a' is not positive in row 'v'": lambda: PoissonGamma(1, 1, exposure=TABLE["a"] - 1),
    "exposure has 1 rows but column 'crashes' has 5": lambda: PoissonGamma(1, 1, exposure=[2]).posterior(Y),
    "'crashes' exceeds the number of trials in row 'x'": lambda: BetaBinomial(1, 1, trials=5).posterior(Y),
    "upper must be above 0.5": lambda: BetaBinomial(1, 1, lower=0.5, upper=0.5),
    "truncated beta prior needs": lambda: BetaBinomial(0, 1, upper=0.5),
    "theta must be below 1": lambda: pyimpl.PointBinomial(1),
    "'crashes' is too large to square": lambda: NormalKnownVariance(0, 1, 1).posterior(Y * 1e200),
    "'groups' is missing in row 1": lambda: NormalKnownVariance(0, 1, 1, groups=["p", None]),
    "groups must be one column": lambda: NormalKnownVariance(0, 1, 1, groups="subject"),
    "'b' is missing in row 'w'": lambda: LinearRegression(TABLE.replace(0.1, np.nan), **PROPER),
    "more than one column called 'a'": lambda: LinearRegression(TABLE[["a", "a"]], **PROPER),
    "different row labels": lambda: LinearRegression(TABLE, **PROPER).posterior(Y.sort_values()),
    "delta2 has no value for 'intercept'": lambda: LinearRegression(TABLE, delta2={"a": 1, "b": 1}, nu0=1, gamma0=1),
    "mean names 'c'": lambda: LinearRegression(TABLE, mean={"c": 1}, **PROPER),
    "lack 'b'": lambda: LinearRegression(TABLE, **PROPER).posterior(Y).predict(TABLE[["a"]]),
    "level must be below 1": lambda: PLANNER.posterior(Y).summary(level=95),
    "'a' overflows at the power 12": lambda: PolynomialRegression(TABLE["a"] * 1e30, 12, **PROPER),
    "Column 'c' matches": lambda: LinearRegression(TABLE.assign(c=3), delta2=1e60, nu0=1, gamma0=1).posterior(Y),
    "max_order must be at most 30": lambda: pyimpl.select_order(TABLE["a"], Y, 31, **PROPER),
    "Models come before the data": lambda: pyimpl.bayes_factor(Y, PLANNER, FLAT),
    "b must be below 1": lambda: pyimpl.fractional_bayes_factor(PLANNER, FLAT, Y, b=1),
    "Pass a fraction b": lambda: pyimpl.fractional_bayes_factor(PLANNER, FLAT, 3),
    "positions from 0 to 4": lambda: pyimpl.partial_bayes_factor(PLANNER, FLAT, Y, [5]),
    "leave at least one": lambda: pyimpl.partial_bayes_factor(PLANNER, FLAT, Y, Y > 0),
    "repeats a row": lambda: pyimpl.partial_bayes_factor(PLANNER, FLAT, Y, [1, 1]),
    "train and the data have different": lambda: pyimpl.partial_bayes_factor(PLANNER, FLAT, Y, Y.sort_values() > 2),
    "train and the data have different row": lambda: pyimpl.partial_bayes_factor(
        PLANNER, FLAT, pd.Series([1, 2]), pd.Series([True, False], [1, 0])
    ),
    "Pass samples=": lambda: pyimpl.intrinsic_bayes_factor(PLANNER, FLAT, np.ones(1000), size=5),
    "average must be one of": lambda: pyimpl.intrinsic_bayes_factor(PLANNER, FLAT, Y, "mean"),
    "tail must be one of": lambda: pyimpl.predictive_pvalue(PLANNER, Y, "sum", "both"),
    "must give one number": lambda: pyimpl.predictive_pvalue(PLANNER, Y, lambda y, theta: y),
    "Pass draws=": lambda: pyimpl.predictive_pvalue(PLANNER, Y, "max", draws=10**9),
    "prior names 'b'": lambda: pyimpl.compare_models({"a": PLANNER}, Y, prior={"b": 1}),
    "no setting 'tau2'; it has shape, rate": lambda: pyimpl.prior_sensitivity(PLANNER, FLAT, Y, {"tau2": [1]}),
}
IMPROPER_CALLS = {
    "second model.*fractional_bayes_factor": lambda: pyimpl.bayes_factor(PLANNER, FLAT, Y),
    "Model 'flat'": lambda: pyimpl.compare_models({"planner": PLANNER, "flat": FLAT}, Y),
    "orders need a proper prior": lambda: pyimpl.select_order(TABLE["a"], Y, 1, **REFERENCE),
    "column 'c' is zero or a combination": lambda: LinearRegression(TABLE.assign(c=3), **REFERENCE).posterior(Y),
    "column 'b' is zero or a": lambda: pyimpl.fractional_bayes_factor(
        LinearRegression(TOTAL_FIRST, intercept=False, **REFERENCE), LinearRegression(TABLE, **PROPER), Y
    ),
    r"5 rows, column 'x\^5'": lambda: PolynomialRegression(TABLE["a"], 6, **REFERENCE).posterior(Y),
    "fitted exactly": lambda: LinearRegression(TABLE, **REFERENCE).posterior(2 * TABLE["a"]),
    "Raise b": lambda: pyimpl.fractional_bayes_factor(
        LinearRegression(TABLE, **REFERENCE), LinearRegression(TABLE, **PROPER), Y, b=3 / 5
    ),
    "Even all the data": lambda: pyimpl.fractional_bayes_factor(PLANNER, PoissonGamma(0, 0), [0, 0]),
    "Train on more": lambda: pyimpl.partial_bayes_factor(PLANNER, PoissonGamma(0, 0), [0, 1], [0]),
    "out row 1 of": lambda: pyimpl.leave_one_out(PoissonGamma(0, 0), [0, 4, 0]),
    "out row 0 of": lambda: pyimpl.leave_one_out(BetaBinomial(0, 0), [0, 1, 1]),
    "out row 'z' of": lambda: pyimpl.leave_one_out(NormalKnownVariance(0, math.inf, 1, list("ppqqr")), Y),
    "out row 'v' of": lambda: pyimpl.leave_one_out(LinearRegression([1, 0, 0, 0, 0], **REFERENCE), Y),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_calls(message):
    with pytest.raises(pyimpl.InputError, match=message):
        BAD_CALLS[message]()


@pytest.mark.parametrize("message", IMPROPER_CALLS)
def test_improper_priors(message):
    with pytest.raises(pyimpl.ImproperPriorError, match=message):
        IMPROPER_CALLS[message]()


def test_under_a_proper_prior_copied_columns_add_their_variances_and_zero_columns_nothing():
    padded = LinearRegression(TABLE.assign(copy=TABLE["a"], one=1, zero=0), **PROPER)
    merged = LinearRegression(TABLE, delta2={"intercept": 2, "a": 2, "b": 1}, nu0=2, gamma0=2)
    assert pyimpl.bayes_factor(padded, merged, Y).log_bf == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        lambda v: PoissonGamma(v, v),
        lambda v: BetaBinomial(v, v, lower=v, trials=9),
        lambda v: pyimpl.PointBinomial(v, trials=9),
        lambda v: NormalKnownVariance(v, v, v),
        lambda v: LinearRegression(TABLE, delta2=v, nu0=v, gamma0=v),
    ],
)
def test_single_precision_settings_do_not_lower_the_precision(model):
    single = np.float32(0.3)
    assert pyimpl.log_evidence(model(single), Y) == pyimpl.log_evidence(model(float(single)), Y)


def test_a_table_without_columns_is_the_intercept_alone():
    models = LinearRegression(TABLE[[]], **PROPER), PolynomialRegression(TABLE["a"], 0, **PROPER)
    assert pyimpl.bayes_factor(*models, Y).log_bf == 0
