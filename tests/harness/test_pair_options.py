"""Tolerances, invariances, names, known differences, stress data, and mistakes in a pair file."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rparity

MATRIX = "list(m = matrix(c(1, 2, 3, -4, 5, 6), 3))"


def test_a_tolerance_holds_for_its_own_quantity_only(compare):
    result = compare(
        "list(a = 1, b = 1)", {"a": 1.00001, "b": 1.00001}, quantities={"a": {"rtol": 1e-4, "reason": "uniroot"}}
    )
    assert [(q.name, q.verdict, q.reason) for q in result.record.quantities] == [
        ("a", "agree", "uniroot"),
        ("b", "differ", ""),
    ]


def test_an_absolute_tolerance_forgives_no_missing_value(compare):
    options = {"quantities": {"x": {"atol": 1e-12, "reason": "0 in theory"}}}
    assert compare("list(x = 1e-17)", {"x": 0.0}, **options)
    assert not compare("list(x = 1e-17)", {"x": np.nan}, **options)


@pytest.mark.parametrize(
    ("invariance", "equivalent", "different"),
    [
        ("column_signs", [[1, 4], [2, -5], [3, -6]], [[1, 4], [2, 5], [3, 6]]),
        ("order", [[3, 6], [1, -4], [2, 5]], [[1, 5], [2, -4], [3, 6]]),
        ("additive_constant", [[11, 6], [12, 15], [13, 16]], [[11, -4], [12, 5], [13, 6]]),
    ],
)
def test_an_invariance_forgives_itself_and_nothing_more(compare, invariance, equivalent, different):
    options = {"quantities": {"m": {"invariance": invariance}}}
    assert compare(MATRIX, {"m": equivalent}).verdict == "differ"
    assert compare(MATRIX, {"m": equivalent}, **options).verdict == "agree"
    assert compare(MATRIX, {"m": different}, **options).verdict == "differ"


def test_order_keeps_rows_and_labels_together(compare):
    def agrees(r, python):
        return bool(compare(f"list(t = {r})", {"t": python}, quantities={"t": {"invariance": "order"}}))

    table = 'data.frame(id = c("a", "b", "c"), v = c(1, 2, 3))'
    assert agrees(table, pd.DataFrame({"v": [3, 1, 2], "id": ["c", "a", "b"]}, [7, 8, 9]))
    assert not agrees(table, pd.DataFrame({"v": [3, 1, 2], "id": ["a", "b", "c"]}))
    assert not agrees("c(a = 1, b = 2)", {"a": 2, "b": 1})


def test_a_constant_that_swallows_the_values_is_no_invariance(compare):
    assert not compare(
        "list(x = c(-1, -50, -300))", {"x": [-1e300] * 3}, quantities={"x": {"invariance": "additive_constant"}}
    )


def test_a_known_difference_must_still_be_returned(compare):
    assert not compare("list(a = 1, b = 2)", {"a": 1}, quantities={"b": {"known_difference": "Why."}})


def test_one_value_cannot_agree_up_to_a_constant(compare):
    assert compare("list(x = 1)", {"x": 99}, quantities={"x": {"invariance": "additive_constant"}}).verdict == "error"


def test_names_map_quantities_and_labels(compare):
    port = {"beta": pd.Series({"slope": 2, "const": 1})}
    compare("list(coef = c(a = 1, slope = 2))", port, names={"coef": "beta", "a": "const"}).assert_agree()


def test_coefficient_names_are_matched_on_request(compare):
    body = 'list(b = c("(Intercept)" = 1, gb = 2, "I(x^2)" = 3, "gb:log(x)" = 4, "factor(k)6" = 5, onTRUE = 6))'
    labels = ["Intercept", "C(g)[T.b]", "I(x ** 2)", "np.log(x):C(g)[T.b]", "C(k)[T.6]", "on[T.True]"]
    port = {"b": pd.Series(range(1, 7), labels).iloc[::-1]}
    assert "--coefficient-names" in repr(compare(body, port))
    compare(body, port, coefficient_names=True).assert_agree()


def test_an_htest_needs_no_unpacking(compare):
    def port(data):
        test = stats.ttest_1samp(data.x, 0)
        return {
            "statistic": test.statistic,
            "parameter": test.df,
            "p_value": test.pvalue,
            "conf_int": list(test.confidence_interval()),
        }

    assert {q.name for q in compare("t.test(data$x)", port).record.failing} == {"estimate", "stderr"}
    result = compare("t.test(data$x)", port, ignore=["estimate", "null.value", "stderr"]).assert_agree()
    assert {"method", "stderr"} <= set(result.record.not_compared)


def test_only_still_needs_what_it_names(compare):
    assert compare("list(a = 1, fit = list(b = 2, c = 3))", {"fit": {"b": 2}}, only=["fit.b"])
    assert not compare("list(a = 1, fit = list(b = 2))", {"a": 1}, only=["a", "fit.b"])


@pytest.mark.parametrize(("value", "verdict"), [(1.01, "agree"), (1.0, "differ"), (2.0, "differ")])
def test_a_known_difference_fails_once_it_stops_or_grows(compare, value, verdict):
    known = {"b": {"known_difference": "Another estimator.", "up_to": 0.05}}
    assert compare("list(a = 1, b = 1)", {"a": 1, "b": value}, quantities=known).verdict == verdict


def test_known_differences_alone_are_no_agreement(compare):
    assert compare("list(b = 1)", {"b": 2}, quantities={"b": {"known_difference": "Why."}}).verdict == "error"


def test_stress_data_find_what_the_users_table_hides(compare):
    def port(data):
        x = data.x.to_numpy()
        return {"var": ((x**2).sum() - x.sum() ** 2 / len(x)) / (len(x) - 1), "mean": data.x.mean()}

    body = "list(var = var(data$x), mean = mean(data$x))"
    assert compare(body, port)
    result = compare(body, port, stress=True)
    assert result.record.datasets == 9
    assert "data+offset" in [worst.dataset for worst in result.quantity("var").worst]
    assert result.quantity("mean").cause == "missing_values"


def test_stress_data_do_not_hide_the_cause(compare):
    quantity = compare("list(sd = sd(data$x))", lambda data: {"sd": data.x.std(ddof=0)}, stress=True).quantity("sd")
    assert (quantity.cause, quantity.worst[0].dataset) == ("variance_divisor", "data")
    assert "data+missing" in quantity.where


def test_stress_data_that_both_sides_refuse_are_reported_and_not_counted(compare):
    def port(data):
        assert len(data) > 1
        return {"n": len(data)}

    result = compare("stopifnot(nrow(data) > 1); list(n = nrow(data))", port, stress=True).assert_agree()
    assert (result.record.values_compared, result.record.refused_by_both[0].datasets) == (8, ["data+one-row"])
    assert compare("list(n = nrow(data))", port, stress=True).verdict == "error"


def test_a_pair_fits_a_users_column_names(spread):
    spread.write(
        {"pair.yaml": "reference: ref.R\nport: port.py\ncolumns: {x: response}", "mine.csv": "x,Größe cm\n1,10\n2,30\n"}
    )
    result = rparity.run_pair(spread.folder, data=spread.folder / "mine.csv", parameters={"response": "größe CM"})
    assert result.assert_agree().case("mine").r["mean"] == 20


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("tolerance: 1", "unknown key 'tolerance'.*Valid choices: format, name"),
        ("quantities: {sd: {rtoll: 1}}", "unknown key 'quantities.sd.rtoll'. Did you mean 'rtol'"),
        ("quantities: {sd: {rtol: 1e-3}}", "quantities.sd: a tolerance looser than the default needs a reason"),
        ("quantities: {sd: {invariance: sign}}", "quantities.sd.invariance is 'sign'.*'column_signs', 'order'"),
        ("quantities: {sd: 1e-3}", "quantities.sd must be a mapping with keys among: rtol"),
        ("rtol: 1\nreason: why", "rtol is 1, but it should be less than 1"),
        ("rtol: .nan", "rtol is nan"),
        ("story: gone.py", "story.file: .*gone.py does not exist"),
        ("port: other.py", "duplicate key"),
        ("format: 2", "newer rparity"),
        ("seed: [", "not valid YAML"),
        ("description: &a [*a]", "expands to over"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_mistake_in_a_pair_file_names_its_key(spread, addition, words):
    spread.write({"pair.yaml": (spread.folder / "pair.yaml").read_text() + addition})
    with pytest.raises(rparity.RparityError, match=words):
        rparity.run_pair(spread.folder)


def test_parameters_stay_text_in_r(compare):
    value = '"); stop("ran'
    compare("list(p = list(...)$p)", lambda data, p: {"p": p}, parameters={"p": value}).assert_agree()
