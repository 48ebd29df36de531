"""A call is named arguments of any R value, and every feature works on any of them."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

import rparity
from rparity.inputs.call import STRESSES
from rparity.inputs.stress import stressed
from rparity.values.arguments import arguments_from_python
from rparity.values.calls import decode_call, encode_call
from rparity.values.layout import Layout
from rparity.values.to_port import to_argument
from rparity.worker.binding import Binding

RNG = np.random.default_rng(4)
X, Y = RNG.normal(size=(30, 4)), RNG.normal(size=30)
SPARSE = np.array([[0, 2.5, 0], [1, 0, 0.0]])

# An R expression, and what the port must get for it.
FROM_R = {
    "c(1.5, NA, 3)": lambda x: type(x) is np.ndarray and np.array_equal(x, [1.5, np.nan, 3], equal_nan=True),
    "c(1L, NA)": lambda x: np.array_equal(x, [1, np.nan], equal_nan=True),
    "c(TRUE, NA)": lambda x: np.array_equal(x, [1, np.nan], equal_nan=True),
    "2L": lambda x: type(x) is int and x == 2,
    "'a'": lambda x: x == "a",
    "NULL": lambda x: x is None,
    "c(a = 1, b = 2)": lambda x: x.to_dict() == {"a": 1, "b": 2},
    "matrix(1:6, 2, dimnames = list(NULL, c('a', 'b', 'c')))": lambda x: x.tolist() == [[1, 3, 5], [2, 4, 6]],
    "array(1:8, c(2, 2, 2))": lambda x: x[1, 0, 1] == 6,
    "list(a = 1:2, b = list('c', TRUE))": lambda x: x["a"].tolist() == [1, 2] and x["b"] == ["c", True],
    "factor(c('u', 'v'), c('v', 'u'))": lambda x: (list(x), list(x.categories)) == (["u", "v"], ["v", "u"]),
    "as.Date('2020-02-29') + 0:1": lambda x: x[1] == np.datetime64("2020-03-01"),
    "AirPassengers": lambda x: x["1960-12"] == 432 and x.index.freqstr == "M",
    "ts(cbind(a = 1:3, b = 4:6), start = c(2000, 4), frequency = 4)": lambda x: x.b["2001Q1"] == 5,
    "ts(1:3, start = 2, frequency = 2)": lambda x: x.index.tolist() == [2, 2.5, 3],
    "mtcars": lambda x: x.loc["Valiant", "mpg"] == 18.1,
    "log(y) ~ `a b` + I(x^2) + (z == 'p  q')": lambda x: x == 'log(y) ~ `a b` + I(x^2) + (z == "p  q")',
    "Matrix::Matrix(c(0, 1, 2.5, 0, 0, 0), 2, sparse = TRUE)": lambda x: (x.toarray() == SPARSE).all(),
    "Matrix::Matrix(c(0, 1, 1, 3), 2, sparse = TRUE)": lambda x: x.toarray().tolist() == [[0, 1], [1, 3]],
    "Matrix::Diagonal(2)": lambda x: x.toarray().tolist() == [[1, 0], [0, 1]],
    "Matrix::sparseMatrix(1:2, 2:3)": lambda x: x.dtype == bool and x.nnz == 2,
    "table(g = c('a', 'b', 'a'))": lambda x: x.to_dict() == {"a": 2, "b": 1},
    "structure(1:2, index = as.Date('2020-01-01') + 0:1, class = 'mine')": lambda x: x.tolist() == [1, 2],
    "lm(dist ~ speed, cars)$call": lambda x: x == "lm(formula = dist ~ speed, data = cars)",
}
# A Python object, and the R expression that R must get for it.
FROM_PYTHON = {
    "matrix(c(1, 3, 2, 4), 2)": np.array([[1.0, 2], [3, 4]]),
    "array(c(0L, 2L, 1L, 3L), c(1, 2, 2))": np.arange(4).reshape(1, 2, 2),
    "2.5": np.array([2.5]),
    "70000": 70000,
    "c(1, 2)": [1, 2],
    "c('a', NA)": ["a", None],
    "c(TRUE, FALSE)": np.array([True, False]),
    "list(k = 1, inner = list(m = matrix(0.5)))": {"k": 1, "inner": {"m": np.array([[0.5]])}},
    "c(a = 1.5)": pd.Series({"a": 1.5}),
    "c(1.5, 2)": pd.Series([1.5, 2]),
    "factor(c('u', 'v'), c('v', 'u'))": pd.Categorical(["u", "v"], ["v", "u"]),
    "ts(c(1, 2), start = c(2000, 4), frequency = 4)": pd.Series(
        [1.0, 2], pd.period_range("2000Q4", "2001Q1", freq="Q")
    ),
    "list(data.frame(t = rep('a', 1200)))": [pd.DataFrame({"t": ["a"] * 1200})],
    "Matrix::Matrix(c(0, 1, 2.5, 0, 0, 0), 2, sparse = TRUE)": sparse.csr_matrix(SPARSE),
    "y ~ x": rparity.Formula("y ~ x"),
}


@pytest.fixture(scope="module")
def is_as_written(r_file):
    return r_file("""
        run <- function(x, code) {
          expected <- eval(str2lang(code), globalenv())
          if (inherits(x, "formula")) environment(x) <- globalenv()
          list(is_right = identical(x, expected), code = code)
        }
    """)


def test_r_values_reach_r_unchanged_and_python_as_it_expects(is_as_written):
    calls = [{"name": code, "args": {"x": {"r": code}}, "parameters": {"code": code}} for code in FROM_R]
    result = rparity.compare(
        is_as_written, lambda x, code: [bool(FROM_R[code](x)) or "wrong", code], calls, shrink=False
    )
    assert result.assert_agree().record.datasets == len(FROM_R)


def test_python_objects_reach_r_as_it_expects_and_python_unchanged(is_as_written):
    def port(x, code):
        return [repr(x) == repr(FROM_PYTHON[code]) or f"wrong: {x!r}", code]

    calls = [{"x": value, "code": code} for code, value in FROM_PYTHON.items()]
    assert rparity.compare(is_as_written, port, calls, shrink=False).assert_agree().record.datasets == len(calls)


def test_numpys_own_kinds_of_array():
    masked = np.ma.array([1.0, -999, 3], mask=[0, 1, 0])
    assert (
        rparity.compare("base::mean", lambda x, na_rm: np.nanmean(x), {"x": masked, "na.rm": True}).case().r["value"]
        == 2
    )
    rparity.compare("base::t", "numpy:transpose", {"x": X[:2].view(np.matrix)}).assert_agree()


def test_an_s4_object_reaches_r_as_one(r_file):
    made = "setClass('Point', list(x = 'numeric', tag = 'ANY'), where = globalenv())(x = c(1, 2))"
    reference = r_file("setClass('Point', list(x = 'numeric', tag = 'ANY'))\nrun <- function(p) sum(p@x) + isS4(p)")
    rparity.compare(reference, lambda p: p["x"].sum() + 1, {"args": {"p": {"r": made}}}).assert_agree()


def test_a_matrix_given_as_a_parameter_is_a_matrix_and_stays_whole(compare):
    def port(data, m):
        return {"shape": m.shape, "sd": data.x.std(ddof=0) * m[7, 1]}

    body = "m <- list(...)$m; list(shape = dim(m), sd = sd(data$x) * m[8, 2])"
    result = compare(body, port, parameters={"m": X[:8, :2]}, stress=True, shrink=True)
    assert (result.quantity("shape").verdict, result.quantity("shape").datasets) == ("agree", 9)
    assert [argument.shape for argument in result.quantity("sd").minimal.arguments] == [[3, 1], [8, 2]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"x": object()}, "the argument 'x': R has nothing like a Python object"),
        ({"x": np.array([2**60 + 1])}, "beyond 2"),
        ({"x": 2**60 + 1}, "beyond 2"),
        ({1: 2}, "name must be text"),
        (X, "Give an array its argument's name"),
    ],
)
def test_what_cannot_reach_r_is_refused(compare, data, words):
    with pytest.raises(rparity.RparityError, match=words):
        compare("1", 1, data)


def test_what_cannot_reach_python_is_a_fault(compare):
    assert "the argument 'f': R could not read it: it holds an R function" in repr(
        compare("1", 1, {"args": {"f": {"r": "list(mean)"}}})
    )


@pytest.fixture
def ridge(project):
    np.save(project.folder / "X.npy", X)
    return project.write(
        {
            "ref.R": "run <- function(X, y, lambda = 1) drop(solve(crossprod(X) + lambda * diag(ncol(X)), t(X) %*% y))",
            "port.py": """
                import numpy as np
                def run(X, y, lambda_=1):
                    return np.linalg.solve(X.T @ X + lambda_ * np.eye(X.shape[1]), X.T @ y)
            """,
            "sim.py": """
                def simulate(rng):
                    n, p = rng.integers(5, 20), rng.integers(1, 5)
                    return {"X": rng.normal(size=(n, p)), "y": rng.normal(size=n)}
            """,
            "X.csv": pd.DataFrame(X, columns=list("abcd")).to_csv(index=False),
            "y.csv": pd.DataFrame({"y": Y}).to_csv(index=False),
            "pair.yaml": """
                reference: ref.R
                port: port.py
                args: {lambda: {r: "exp(1)"}}
                datasets:
                  - {name: files, args: {X: {file: X.csv, form: matrix}, y: "y.csv:vector"}}
                  - {name: trees, r: "list(X = unname(as.matrix(trees[1:2])), y = trees$Volume)"}
                  - {simulate: sim.py, count: 5}
            """,
        }
    )


def test_arguments_come_from_files_expressions_and_a_simulator(ridge):
    ridge.edit("ref.R", "drop(solve(", "c(solve(")
    assert "on 7 data sets" in ridge.run("rparity check . --record base")
    ridge.run("rparity check . --baseline base --rerun-r")
    ridge.edit("pair.yaml", "exp(1)", "exp(2)")
    assert "the arguments have changed (lambda)" in ridge.run("rparity check . --baseline base", status=2)
    ridge.edit("pair.yaml", "exp(2)", "exp(1)")
    ridge.edit("y.csv", "y\n", "y\n1")
    assert "the data sets have changed (files)" in ridge.run("rparity check . --baseline base", status=2)


def test_a_failing_call_shrinks_on_all_its_axes_and_its_command_runs(ridge):
    ridge.edit("port.py", "lambda_ * np", "lambda_**2 * np")
    arguments = "--arg X=X.npy --arg y=y.csv:vector --param lambda=3"
    output = ridge.run(f"rparity check ref.R port.py {arguments} --out out", status=1)
    assert "still fails with X 1 × 1 (of 30 × 4), y 1 (of 30)" in output
    assert "value differs" in ridge.run(f"{re.findall(r'rparity check .*', output)[-1]} --out out", status=1)


def test_conditions_speak_of_the_arguments(ridge):
    ridge.edit("port.py", "X.T @ y)", "X.T @ y) + (X.shape[1] == 4)")
    result = rparity.run_pair(ridge.folder, data={"simulate": ridge.folder / "sim.py", "count": 60}, shrink=False)
    assert result.quantity("value").where.endswith("only where the number of columns of X = 4")


def test_stress_keeps_observations_together(r_file):
    reference = r_file("run <- function(X, y) list(fit = sum(X[, 1] * y), mean = mean(y))")

    def port(X, y):
        return {"fit": X[:, 0] @ y, "mean": np.nanmean(y)}

    result = rparity.compare(reference, port, {"X": X, "y": Y}, stress=True)
    assert (result.record.datasets, result.quantity("fit").verdict) == (9, "agree")
    assert [worst.dataset for worst in result.quantity("mean").worst] == ["data+missing"]
    assert result.case("data+shuffled").r["fit"] == pytest.approx(X[:, 0] @ Y)


def test_a_sparse_matrix_and_a_series_shrink(r_file):
    reference = r_file("run <- function(A, y) sum(A) + sd(y) * frequency(y)")
    call = {"A": sparse.csc_array(X * (X > 0)), "y": pd.Series(Y, pd.period_range("2000-01", periods=30, freq="M"))}
    minimal = rparity.compare(reference, lambda A, y: A.sum() + y.std(ddof=0) * 12, call).quantity("value").minimal
    assert [argument.shape for argument in minimal.arguments] == [[2, 1], [2]]


@pytest.mark.parametrize(
    ("reference", "port", "options", "verdict"),
    [
        ("stats::median", "numpy:median", {"args": {"x": Y}}, "agree"),
        ("stats::sd", "numpy:std", {"args": {"x": Y}}, "differ"),
        ("base::solve", "numpy.linalg:solve", {"args": {"b": Y[:4], "a": X[:4]}}, "agree"),
        ("base::lgamma", "scipy.special:gammaln", {"args": {"x": Y}}, "agree"),
        ("base::gamma", "math:gamma", {"parameters": {"x": 4.5}}, "agree"),
        ("base::nrow", "builtins:len", {"data": pd.DataFrame(X)}, "agree"),
        ("stats::qnorm", "scipy.stats:norm.ppf", {"args": {"p": 0.9, "sd": 2}, "names": {"sd": "scale"}}, "agree"),
        ("MASS::ginv", "numpy.linalg:pinv", {"args": {"X": X}}, "agree"),
    ],
)
def test_a_package_against_a_module(reference, port, options, verdict):
    result = rparity.compare(reference, port, shrink=False, **options)
    assert (result.verdict, [quantity.name for quantity in result.record.quantities]) == (verdict, ["value"]), result


def test_a_formula_finds_its_table_and_the_other_arguments():
    def port(formula, data, weights):
        import statsmodels.formula.api as smf

        return {"coefficients": smf.wls(formula, data, weights=weights).fit().params}

    call = {"formula": rparity.Formula("y ~ x"), "data": pd.DataFrame({"x": X[:, 0], "y": Y}), "weights": Y**2}
    rparity.compare("stats::lm", port, call, only=["coefficients"], coefficient_names=True).assert_agree()


def test_a_misspelt_function_gets_the_nearest_names():
    text = repr(rparity.compare("stats::medain", "numpy:medain", {"x": Y}))
    assert len(re.findall(r"'medain' \(the nearest: [^)]*\bmedian\b", text)) == 2


@pytest.mark.parametrize(
    ("function", "arguments", "constants", "expected"),
    [
        (lambda df, k: (df, k), ["data"], ["k"], ("data", "k")),
        (lambda formula, data: (formula, data), ["data"], ["formula"], ("formula", "data")),
        (lambda y, x: (y, x), ["x", "y"], [], ("y", "x")),
        (lambda y_true, y_pred: (y_true, y_pred), ["actual", "predicted"], [], ("actual", "predicted")),
        (lambda a, na_rm=0, max_iter=0: (a, na_rm, max_iter), ["x"], ["maxIter", "na.rm"], ("x", "na.rm", "maxIter")),
        (lambda a, b, /: (a, b), ["b", "a"], [], ("a", "b")),
        (lambda *args, **kwargs: (args, kwargs), ["data"], ["k"], (("data",), {"k": "k"})),
        (lambda x, **kwargs: (x, kwargs), ["x", "w"], [], ("x", {"w": "w"})),
    ],
)
def test_arguments_find_the_ports_parameters(function, arguments, constants, expected):
    given = ({name: name for name in names} for names in (arguments, constants))
    assert Binding(function, {}, is_library=False).call(*given) == expected


def test_arguments_from_several_places_are_not_placed_by_guess():
    for binding, constants in (
        (Binding(lambda a, b: 0, {}, False), {"y": 1}),
        (Binding(lambda a, b: 0, {}, False, True), {}),
    ):
        with pytest.raises(TypeError, match="--name x=a --name y=b"):
            binding.call({"x": 1} if constants else {"x": 1, "y": 1}, constants)


def test_an_argument_that_the_port_lacks_is_never_dropped():
    with pytest.raises(TypeError, match="trim"):
        Binding(lambda x, axis=0: x, {}, is_library=False).call({"x": 1}, {"trim": 0.1})


matrices = arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=3), elements=st.floats(-9, 9))


@given(matrices, st.data())
def test_taking_along_an_axis_is_numpys_take(array, data):
    layout = Layout(
        *decode_call(encode_call(arguments_from_python({"a": array, "v": array[:, 0].ravel()[: len(array)]})))
    )
    axis = data.draw(st.sampled_from(layout.axes))
    kept = np.array(data.draw(st.lists(st.integers(0, axis.size - 1), min_size=1, max_size=4)))
    for name, value in layout.taken(axis, kept).arguments.items():
        expected = to_argument(layout.arguments[name])
        for dimension in [at for at, size in enumerate(expected.shape) if size == axis.size]:
            expected = expected.take(kept, dimension)
        np.testing.assert_array_equal(to_argument(value), expected, strict=True)


@given(matrices, st.sampled_from(STRESSES))
def test_stress_keeps_symmetry_and_settings(array, stress):
    square = array.reshape(len(array), -1)
    layout = Layout(arguments_from_python({"s": square @ square.T, "k": 3, "fixed": array}), ["fixed"])
    after = {name: to_argument(value) for name, value in stressed(layout, stress, 1).arguments.items()}
    assert np.array_equal(after["s"], after["s"].T, equal_nan=True)
    assert (after["k"], after["fixed"].tolist()) == (3, array.tolist())
