"""What is agreement, and above all what is not."""

import collections
import dataclasses
import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rparity.compare.elements import relative_errors

nan, inf = np.nan, np.inf
TABLE = "matrix(c(-3, 2, 5, 1e-17, 0.5, 0.01), 3)"

DIFFER = {
    "tiny values": ("1e-9", 1e-17),
    "tiny against zero": ("1e-300", 0.0),
    "just past the tolerance": ("1", 1 + 2e-8),
    "one outlier among many": ("c(rep(1, 9999), 1)", [1.0] * 9999 + [1.000001]),
    "tiny p-value beside large ones": ("c(0.9, 0.5, 1e-17)", [0.9, 0.5, 0.0]),
    "p-value turned negative": ("c(0.9, 0.5, 1e-17)", [0.9, 0.5, -1e-17]),
    "small value in a signed array": ("c(-1, 1, 1e-9)", [-1, 1, 1e-17]),
    "small value beside a huge one": ("c(-5e12, 3, 2, 1e-3)", [-5e12, 3, 2, 2e-3]),
    "p-value column of a signed table": (TABLE, np.array([[-3, 0], [2, 0.5], [5, 0.01]])),
    "p-value among named statistics": ("c(t = -9, df = 50, p = 1e-17)", {"t": -9, "df": 50, "p": 0.0}),
    "far tail among statistics": ("c(-30, 50, 1e-60)", [-30, 50, 1e-50]),
    "log probability near zero": ("c(-39, -2, -1e-17)", [-39, -2, 0]),
    "infinities of unlike sign": ("Inf", -inf),
    "infinity against the largest double": ("Inf", 1.7e308),
    "opposite huge values": ("1.7e308", -1.7e308),
    "NaN against a number": ("NaN", 0.0),
    "NA against a number": ("c(1, NA)", [1, 2]),
    "integer NA against its code": ("c(1L, NA)", [1, -(2**31)]),
    "large counts": ("1000000001", 1_000_000_000),
    "a scalar against a vector": ("c(1, 1, 1)", 1.0),
    "a column against a row": ("matrix(1:3)", [[1, 2, 3]]),
    "rows in another order": ("c(`1` = 5, `3` = 7)", pd.Series([7, 5], [2, 0])),
    "unlike dimensions": ("matrix(1:6, 2)", np.arange(1, 7).reshape(3, 2, order="F")),
    "empty against a value": ("numeric()", 1.0),
    "NULL against a value": ("NULL", 1.0),
    "a value against None": ("1", None),
    "text against its number": ('"1"', 1),
    "letter case": ('"a"', "A"),
    "the text NA against missing": ('c("a", "NA")', ["a", None]),
    "truth": ("TRUE", False),
    "values under swapped names": ("c(a = 1, b = 2)", pd.Series({"b": 1, "a": 2})),
    "other names": ("c(a = 1, b = 2)", pd.Series({"a": 1, "c": 2})),
    "an extra name": ("c(a = 1)", pd.Series({"a": 1, "b": 2})),
    "rows under swapped names": (
        'data.frame(v = 1:2, row.names = c("a", "b"))',
        pd.DataFrame({"v": [1, 2]}, ["b", "a"]),
    ),
    "an extra column": ("data.frame(a = 1)", pd.DataFrame({"a": [1], "b": [2]})),
    "level order": ('factor(c("a", "b"))', pd.Categorical(["a", "b"], ["b", "a"])),
    "times a second apart": ('as.POSIXct("2024-01-01 10:00:01", "UTC")', datetime.datetime(2024, 1, 1, 10)),
    "imaginary parts": ("1 + 2i", 1 - 2j),
    "a nested value": ("list(a = list(b = 1, c = 2))", {"a": {"b": 1, "c": 3}}),
    "lists of unlike length": ('list(1, "a", 3)', [1, "a"]),
    "years off by one": ("table(c(2020, 2020, 2021))", pd.Series([2, 1], [2019, 2020])),
    "keys off by one": ("c(`1` = 5, `2` = 7)", pd.Series([5, 7], pd.Index([0, 1], name="key"))),
    "a tiny coefficient's sign": ("c(a = 2, b = 3, c = -2, d = 1, gdp = 3e-13)", [2, 3, -2, 1, -3e-13]),
    "a p-value among a few statistics": ("c(-2.5, 8.1, 1e-13)", [-2.5, 8.1, 1e-20]),
    "counts beyond R's integers": ("3e9", 3_000_000_020),
    "a list matrix against a vector": ("sapply(1:2, function(i) list(a = i, b = i * 2))", [1, 2, 2, 4]),
    "durations in unlike units": (
        'list(as.difftime(1, units = "mins"), as.difftime(1, units = "hours"))',
        [datetime.timedelta(minutes=1)] * 2,
    ),
    "numbers as labels": ("c(`1.5` = 1)", pd.Series({"15": 1})),
    "a masked value": ("c(1, 2)", np.ma.masked_array([1, 2], [False, True])),
}

AGREE = {
    "within the tolerance": ("1", 1 + 5e-9),
    "length one": ("2.5", np.array([2.5])),
    "a 1 by 1 matrix": ("matrix(2.5)", 2.5),
    "integer and double": ("3L", 3.0),
    "a huge integer": ("2^80", 2**80),
    "signed zeros": ("0", -0.0),
    "infinities": ("c(Inf, -Inf)", [inf, -inf]),
    "missing values": ("c(1, NA, NaN)", [1, nan, None]),
    "a column and a vector": ("matrix(1:3)", [1, 2, 3]),
    "a table and a vector": ("array(1:3, c(3, 1, 1))", [1, 2, 3]),
    "names in another order": ("c(a = 1, b = 2)", pd.Series({"b": 2, "a": 1})),
    "a dict for a named vector": ("c(a = 1, b = 2)", {"b": 2, "a": 1}),
    "names on one side": ("c(a = 1, b = 2)", [1, 2]),
    "row numbers": ("c(`1` = 5, `3` = 7)", pd.Series([5, 7], [0, 2])),
    "dimnames": (
        'matrix(1:4, 2, dimnames = list(c("a", "b"), c("x", "y")))',
        pd.DataFrame({"y": [4, 3], "x": [2, 1]}, ["b", "a"]),
    ),
    "a table of counts": ("table(c(4, 6, 4))", pd.Series([4, 6, 4]).value_counts().iloc[::-1]),
    "nested lists for a matrix": ("matrix(1:4, 2)", [[1, 3], [2, 4]]),
    "a data frame": ('data.frame(n = 1:2, t = c("a", NA))', pd.DataFrame({"t": ["a", None], "n": [1, 2]})),
    "an array for a data frame": ("data.frame(a = 1:2, b = 3:4)", np.array([[1, 3], [2, 4]])),
    "a factor and text": ('factor(c("b", "a"))', ["b", "a"]),
    "dates": ('as.Date("2024-02-29")', pd.Timestamp("2024-02-29")),
    "durations": ('as.difftime(2, units = "hours")', datetime.timedelta(hours=2)),
    "a named tuple": ("list(p.value = 1, n = 2)", collections.namedtuple("Test", "p_value n")(1, 2)),
    "a dataclass": ("list(a = 1, b = 1:2)", dataclasses.make_dataclass("Fit", ["a", "b"])(1, [1, 2])),
    "a list matrix": ("sapply(1:3, function(i) list(a = i, b = i * 2))", [[1, 2, 3], [2, 4, 6]]),
    "a factor's codes": ('unclass(factor(c("a", "b"))) * 2', [2, 4]),
    "days as numbers": ('as.Date("2024-03-01") - as.Date("2024-01-01")', 60),
    "quantiles": ("quantile(1:5, c(0.25, 0.975))", pd.Series(range(1, 6)).quantile([0.975, 0.25])),
    "intervals": ("cut(c(1, 5), c(-10, 3, 6.5))", pd.cut([1, 5], [-10, 3, 6.5])),
    "a SciPy result": (
        "with(t.test(1:4), list(statistic = statistic, df = parameter, p.value = p.value))",
        stats.ttest_1samp([1, 2, 3, 4], 0),
    ),
    "an S4 object": ('methods::setClass("Fit", list(a = "numeric"))(a = 2)', {"a": 2}),
}


@pytest.mark.parametrize("case", DIFFER)
def test_these_differ(compare, case):
    r, python = DIFFER[case]
    assert compare(f"list(same = 1, x = {r})", {"same": 1, "x": python}).verdict == "differ"


@pytest.mark.parametrize("case", AGREE)
def test_these_agree(compare, case):
    r, python = AGREE[case]
    assert compare(f"list(x = {r})", {"x": python}).assert_agree().record.values_compared


@pytest.mark.parametrize(
    ("r", "python"),
    [("list(a = 1, b = 2)", {"a": 1}), ("list(a = 1)", {"a": 1, "b": 2}), ("list(a = 1)", None), ("NULL", {"a": 1})],
)
def test_a_quantity_on_one_side_only_is_absent(compare, r, python):
    result = compare(r, python)
    assert result.verdict == "differ"
    assert [quantity.cause for quantity in result.record.failing] == ["absent"]


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("list()", {}),
        ("NULL", None),
        ("list(a = 1, b = NA)", {"a": 1, "b": nan}),
        ("list(b = numeric())", {"b": []}),
        ("list(a = 1, b = mean)", {"a": 1, "b": np.mean}),
        ("list(a = 1, b = 2)", {"a": 1, "b": {2}}),
        ('stop("no")', lambda data: 1 / 0),
    ],
)
def test_comparing_nothing_is_an_error(compare, r, python):
    assert compare(r, python).verdict == "error"


@pytest.mark.parametrize(("r", "python"), [("numeric()", []), ("NULL", None)])
def test_a_rightly_empty_result_is_fine_beside_others(compare, r, python):
    compare(f"list(a = 1, b = {r})", {"a": 1, "b": python}).assert_agree()


def test_values_missing_on_both_sides_are_counted_apart(compare):
    result = compare("c(1, NA, NA)", [1, nan, nan]).assert_agree()
    assert (result.record.values_compared, result.quantity("value").values_missing) == (1, 2)


def test_results_that_never_change_are_no_evidence(compare):
    data = [pd.DataFrame({"x": [float(number)]}) for number in range(12)]
    assert "ignore their input" in repr(
        compare("list(m = mean(cars$speed), x = data$x)", {"m": 15.4}, data, only=["m"])
    )
    assert compare("list(m = mean(cars$speed), x = data$x)", lambda data: {"m": 15.4, "x": data.x}, data)


def test_missing_in_some_data_sets_only_is_agreement(compare):
    data = [pd.DataFrame({"x": [1.0]}), pd.DataFrame({"x": [1.0, 2.0]})]
    compare("list(sd = sd(data$x))", lambda data: {"sd": data.x.std()}, data).assert_agree()


def test_a_setting_for_no_quantity_is_an_error(compare):
    result = compare("list(mean = 1)", {"mean": 1}, quantities={"maen": {"rtol": 1e-9}})
    assert result.verdict == "error"
    assert "Did you mean 'mean'?" in repr(result)


def test_a_failure_shows_where_and_both_values(compare):
    result = compare(
        'list(m = matrix(c(1, 2, 3, 1.0000001), 2, dimnames = list(NULL, c("a", "b"))))', {"m": [[1, 3], [2, 1]]}
    )
    assert not result
    assert "data set data, index [2, 'b']: R 1.0000001, Python 1 " in repr(result)


@given(st.floats(), st.floats())
def test_the_error_is_symmetric_bounded_and_zero_only_for_equals(a, b):
    forward, backward = (relative_errors(np.array([x]), np.array([y]))[0] for x, y in ((a, b), (b, a)))
    assert forward == backward
    assert 0 <= forward <= 2
    assert (forward == 0) == (a == b or (np.isnan(a) and np.isnan(b)))


@pytest.mark.parametrize(
    "fault",
    [
        lambda result: result | {"named": result["named"].set_axis(["a", "b"])},
        lambda result: result | {"count": result["count"] + 1},
        lambda result: result | {"text": "b"},
        lambda result: result | {"day": pd.Timestamp("2020-01-02")},
        lambda result: result | {"matrix": result["matrix"].T},
        lambda result: {"other" if name == "count" else name: value for name, value in result.items()},
    ],
)
def test_one_wrong_result_among_many_alike_is_found(compare, fault):
    """Results with the same layout are compared together, by another route than single ones."""
    body = """x <- data$x; list(named = c(a = x, b = -x), count = as.integer(x), text = "a",
      day = as.Date("2020-01-01"), matrix = matrix(x * 1:4, 2))"""

    def port(data):
        x = data.x[0]
        result = {"matrix": x * np.array([[1, 3], [2, 4]]), "named": pd.Series({"b": -x, "a": x}), "count": int(x)}
        result |= {"text": "a", "day": pd.Timestamp("2020-01-01")}
        return fault(result) if x == 9.5 else result

    record = compare(body, port, [pd.DataFrame({"x": [number + 0.5]}) for number in range(1, 21)]).record
    assert (record.verdict, record.datasets) == ("differ", 20)
    assert {worst.dataset for quantity in record.failing for worst in quantity.worst} == {"data-9"}
