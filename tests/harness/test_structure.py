"""Order, attributes, slots and libraries' result objects: nothing that R returns vanishes."""

import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

RNG = np.random.default_rng(2)
TABLE = pd.DataFrame({"g": list("abcd") * 6, "x": RNG.normal(5, 2, 24), "y": RNG.normal(size=24)})
TABLE["z"] = (RNG.random(24) < 0.5).astype(int)
MEANS = TABLE.groupby("g").x.mean()
RANKED = "sort(tapply(data$x, data$g, mean), decreasing = TRUE)"
MONTHS = pd.period_range("2020-01", periods=24, freq="M")
SERIES = "ts(data$x, start = c(2020, 1), frequency = 12)"


@pytest.mark.parametrize(
    ("r", "wrong", "right"),
    [
        ("data[order(-data$x), ]", TABLE.sort_values("x"), TABLE.sort_values("x")[::-1].reset_index(drop=True)),
        (
            'data.frame(v = c(2, 1, 3), row.names = c("p", "q", "r"))',
            pd.DataFrame({"v": [1, 2, 3]}, list("qpr")),
            pd.DataFrame({"v": [2, 1, 3]}, list("pqr")),
        ),
        (RANKED, MEANS.sort_values(), MEANS.sort_values(ascending=False)),
        (RANKED, MEANS.to_dict(), MEANS.sort_values(ascending=False).to_dict()),
        ("c(z = -9, b = 4, k = -1)", pd.Series({"k": -1, "b": 4, "z": -9}), pd.Series({"z": -9, "b": 4, "k": -1})),
        ("c(a = 3, b = 2, c = 1)", pd.Series({"c": 1, "b": 2, "a": 3}), pd.Series({"a": 3, "b": 2, "c": 1})),
        ("c(z = 5, b = 2, c = 2)", pd.Series({"b": 2, "z": 5, "c": 2}), pd.Series({"z": 5, "c": 2, "b": 2})),
    ],
)
def test_rows_and_rankings_are_in_order(compare, r, wrong, right):
    compare(f"list(t = {r})", {"t": right}, TABLE).assert_agree()
    failing = compare(f"list(t = {r})", {"t": wrong}, TABLE).record.failing
    assert {quantity.cause for quantity in failing} == {"reordered"}
    assert {shlex.join(quantity.options) for quantity in failing} == {"--invariance t=order"}
    compare(f"list(t = {r})", {"t": wrong}, TABLE, quantities={"t": {"invariance": "order"}}).assert_agree()


def test_values_that_are_sorted_only_by_chance_are_no_ranking(compare):
    tables = [pd.DataFrame({"x": RNG.normal(size=3)}) for _ in range(20)]
    body = "list(t = setNames(data$x, c('z', 'x', 'y')))"
    compare(body, lambda data: {"t": pd.Series(data.x.to_numpy(), list("zxy")).sort_index()}, tables).assert_agree()


@pytest.mark.parametrize(
    ("r", "wrong", "right", "part"),
    [
        ("structure(1.5, se = 0.2)", 1.5, {"value": 1.5, "se": 0.2}, "se"),
        ("structure(1.5, se = 0.2)", {"value": 1.5, "se": 0.3}, {"value": 1.5, "se": 0.2}, "se"),
        ("structure(list(a = 1), fit = list(k = 2))", {"a": 1}, None, "fit"),
        ("setClass('E', list(se = 'numeric'), contains = 'numeric')(1.5, se = 2)", 1.5, {"value": 1.5, "se": 2}, "se"),
        (SERIES, TABLE.x, TABLE.x.set_axis(MONTHS), "time"),
        (SERIES, TABLE.x.set_axis(MONTHS + 1), TABLE.x.set_axis(MONTHS.to_timestamp(how="end").normalize()), "time"),
        (
            "ts(1:800, start = c(2019, 2), frequency = 365)",
            pd.Series(range(1, 801), pd.date_range("2019-01-01", periods=800)),
            pd.Series(range(1, 801), pd.date_range("2019-01-02", periods=800)),
            "time",
        ),
        ("ts(data$x, start = 1990)", TABLE.x.set_axis(range(1991, 2015)), TABLE.x.set_axis(range(1990, 2014)), "time"),
        (
            "structure(1:2, index = as.Date('2020-01-01') + 0:1, class = 'zoo')",
            pd.Series([1, 2], pd.date_range("2020-01-02", periods=2)),
            pd.Series([1, 2], pd.date_range("2020-01-01", periods=2)),
            "time",
        ),
        (
            "structure(30, year = 0, month = 0, day = 0, hour = 2, minute = 0, class = 'Period')",
            {"value": 30, "year": 0, "month": 0, "day": 0, "hour": 1, "minute": 0},
            pd.Timedelta(hours=2, seconds=30),
            "hour",
        ),
    ],
)
def test_an_attribute_that_carries_a_result_is_compared(compare, r, wrong, right, part):
    assert [q.name for q in compare(f"list(x = {r})", {"x": wrong}, TABLE).record.failing] == [f"x.{part}"]
    if right is not None:
        compare(f"list(x = {r})", {"x": right}, TABLE).assert_agree()


def test_bookkeeping_is_listed_and_compared_only_if_the_port_has_it(compare):
    z = (TABLE.x - TABLE.x.mean()) / TABLE.x.std()
    listed = compare("list(z = scale(data$x))", {"z": z}, TABLE).assert_agree().record.not_compared
    assert listed == ["z.scaled:center", "z.scaled:scale"]
    z.attrs["scaled:center"] = 0.0
    assert not compare("list(z = scale(data$x))", {"z": z}, TABLE)


def glm(data, family=sm.families.Binomial):
    return smf.glm("z ~ x", data, family=family()).fit()


@pytest.mark.parametrize(
    ("r", "right", "wrong", "options"),
    [
        ("lm(y ~ x, data)", lambda d: smf.ols("y ~ x", d).fit(), lambda d: smf.ols("y ~ x", d[1:]).fit(), {}),
        (
            "summary(lm(y ~ x, data))",
            lambda d: smf.ols("y ~ x", d).fit(),
            lambda d: smf.ols("y ~ x", d).fit(cov_type="HC1"),
            {},
        ),
        ("glm(z ~ x, binomial, data)", glm, lambda d: glm(d, sm.families.Poisson), {"tighten": True}),
        ("summary(glm(z ~ x, binomial, data))", glm, lambda d: glm(d, sm.families.Poisson), {"tighten": True}),
        (
            "lm(y ~ x, data)",
            lambda d: LinearRegression().fit(d[["x"]], d.y),
            lambda d: LinearRegression().fit(d[["y"]], d.x),
            {"only": ["coefficients"]},
        ),
        (
            "prcomp(data[c('x', 'y')])",
            lambda d: PCA().fit(d[["x", "y"]]),
            lambda d: PCA().fit(d[["y", "x"]]),
            {"ignore": ["x", "scale"], "quantities": {"rotation": {"invariance": "column_signs"}}},
        ),
        (
            "t.test(data$x, data$y)",
            lambda d: stats.ttest_ind(d.x, d.y, equal_var=False),
            lambda d: stats.ttest_ind(d.x, d.y),
            {"ignore": ["estimate", "stderr"]},
        ),
        (
            "optimize(function(m) sum((data$x - m)^2), c(0, 9))",
            lambda d: optimize.minimize_scalar(lambda m: ((d.x - m) ** 2).sum(), bounds=(0, 9)),
            lambda d: optimize.minimize_scalar(lambda m: (d.x - m).abs().sum(), bounds=(0, 9)),
            {},
        ),
    ],
)
def test_a_result_object_is_walked_by_rs_names(compare, r, right, wrong, options):
    compare(r, right, TABLE, coefficient_names=True, **options).assert_agree()
    assert compare(r, wrong, TABLE, coefficient_names=True, **options).verdict == "differ"
