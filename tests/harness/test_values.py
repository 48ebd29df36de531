"""Values cross between R and Python bit for bit."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import rparity
from rparity.pair.study import Overrides, study_of_programs
from rparity.sides.roster import Roster
from rparity.values.calls import call_of_table
from rparity.values.from_python import from_python, table_from_python
from rparity.values.to_python import to_frame, to_python
from rparity.values.tree import (
    NA_DOUBLE,
    NA_INTEGER,
    NULL,
    UnsupportedValueError,
    Value,
    data_frame,
    integers,
    named_list,
    text,
)
from rparity.values.wire import decode, encode, encode_table
from rparity.worker.protocol import Task

words = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=6) | st.sampled_from(
    ["NA", "None", "007", "naïve"]
)
doubles = st.floats() | st.sampled_from([NA_DOUBLE, -0.0, 5e-324])
wholes = st.integers(NA_INTEGER, 2**31 - 1)


def sized(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


@st.composite
def factors(draw, size):
    levels = draw(st.lists(words, min_size=1, max_size=4, unique=True))
    codes = draw(sized(st.sampled_from([NA_INTEGER, *range(1, len(levels) + 1)]), size))
    classes = draw(st.sampled_from([["factor"], ["ordered", "factor"]]))
    return integers(codes)._replace(attributes={"levels": text(levels), "class": text(classes)})


def vectors(size):
    def numbers(kind, elements, dtype, **attributes):
        return sized(elements, size).map(lambda items: Value(kind, np.array(items, dtype), attributes))

    instants = st.integers(-(2**31), 2**32).map(lambda seconds: seconds + 0.25)
    return st.one_of(
        numbers("double", doubles, float),
        numbers("integer", wholes, np.int32),
        numbers("logical", st.sampled_from([0, 1, NA_INTEGER]), np.int32),
        sized(words | st.none(), size).map(text),
        factors(size),
        numbers("double", st.integers(-90_000, 90_000) | st.just(NA_DOUBLE), float, **{"class": text(["Date"])}),
        numbers("double", instants, float, **{"class": text(["POSIXct", "POSIXt"]), "tzone": text(["Europe/Berlin"])}),
    )


@st.composite
def labelled_arrays(draw):
    shape = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    value = draw(vectors(int(np.prod(shape))))
    axes = [draw(sized(words, size).map(text)) for size in shape]
    labels = {"names": axes[0]} if len(shape) == 1 else {"dim": integers(shape), "dimnames": Value("list", axes)}
    return value._replace(attributes={**value.attributes, **labels})


@st.composite
def frames(draw):
    rows = draw(st.integers(1, 4))
    names = draw(st.lists(words, min_size=1, max_size=4, unique=True))
    row_names = draw(st.just(rows) | st.lists(words, min_size=rows, max_size=rows, unique=True))
    return data_frame(names, [draw(vectors(rows)) for _ in names], row_names)


values = st.recursive(
    st.integers(0, 4).flatmap(vectors) | labelled_arrays() | frames() | st.just(NULL),
    lambda inner: st.dictionaries(words, inner, min_size=1, max_size=3).map(
        lambda d: named_list(list(d), list(d.values()))
    ),
    max_leaves=5,
)


def bits(value):
    if value.kind == "list":
        data = [bits(item) for item in value.data]
    else:
        data = value.data if isinstance(value.data, list) else value.data.tobytes()
    return value.kind, data, {name: bits(attribute) for name, attribute in value.attributes.items()}


@pytest.fixture(scope="module")
def through_r(r_file):
    file = r_file("run <- function(data, value = data) value")
    study = study_of_programs(file, file, Overrides())

    def run(table=b"", **parameters):
        task = Task(
            call_of_table(table or encode(data_frame([], [], 0))),
            encode(named_list(list(parameters), list(parameters.values()))),
            1,
        )
        (outcome,) = programs.reference(study).run([task])
        assert outcome.fault is None
        return decode(outcome.result)

    with Roster() as programs:
        yield run


@given(values)
@settings(max_examples=150)
def test_any_value_returns_from_r_unchanged(through_r, value):
    assert bits(through_r(value=value)) == bits(value)


@given(frames())
@settings(max_examples=150)
def test_a_table_returns_from_pandas_unchanged(table):
    assert bits(table_from_python(to_frame(decode(encode(table))))) == bits(table)


@given(arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=4), elements=st.floats()), st.booleans())
def test_an_array_keeps_its_layout(array, transposed):
    array = array.T if transposed else array
    back = to_python(decode(encode(from_python(array))))
    assert (back.shape, back.tobytes()) == (array.shape, array.tobytes())


def test_stored_code_is_refused(compare):
    body = "list(raw = as.integer(serialize(list(quote(f())), NULL, xdr = FALSE, version = 2)))"
    code = compare(body, {}).case().r["raw"]
    with pytest.raises(UnsupportedValueError):
        decode(bytes(code.tolist()))


def test_long_text_columns_return_unchanged(through_r):
    strings = ["", None, "NA", "日本", "x" * 20_000, *map(str, range(1200))]
    table = data_frame(["t"], [text(strings)], len(strings))
    assert bits(through_r(encode_table(table))) == bits(table)
    frame = pd.DataFrame(
        {"t": pd.concat([pd.Series(["cut", *strings[:9]]), pd.Series(strings[9:])], ignore_index=True)}
    )[1:]
    assert encode_table(table_from_python(frame)) == encode_table(table)
    pd.testing.assert_frame_equal(
        to_frame(decode(encode_table(table), unpack_text=False)), frame.reset_index(drop=True)
    )


def test_r_sees_what_python_meant(compare):
    """A round trip alone would pass if both directions made the same mistake."""
    frame = pd.DataFrame(
        {
            "double": [NA_DOUBLE, np.nan, -0.0],
            "integer": pd.array([1, None, -5], "Int64"),
            "large": [3_000_000_000, 1, 2**53],
            "logical": [True, False, True],
            "text": ["007", None, "né"],
            "factor": pd.Categorical(["lo", "hi", None], ["lo", "mid", "hi"], ordered=True),
            "date": [datetime.date(2020, 2, 29), None, datetime.date(1900, 1, 1)],
            "repeated hour": pd.to_datetime(["2021-10-31 00:30Z", "2021-10-31 01:30Z", None]).tz_convert(
                "Europe/Berlin"
            ),
        }
    )
    body = """with(data, c(
      double = identical(double, c(NA, NaN, 0)) && 1 / double[3] < 0, integer = identical(integer, c(1L, NA, -5L)),
      large = identical(large, c(3e9, 1, 2^53)), logical = identical(logical, c(TRUE, FALSE, TRUE)),
      text = identical(text, c("007", NA, "n\\u00e9")),
      factor = identical(factor, ordered(c("lo", "hi", NA), c("lo", "mid", "hi"))),
      date = identical(date, as.Date(c("2020-02-29", NA, "1900-01-01"))),
      `repeated hour` = identical(format(`repeated hour`, "%H:%M %Z"), c("02:30 CEST", "02:30 CET", NA))))"""
    compare(body, dict.fromkeys(frame.columns, True), frame).assert_agree()


def test_python_sees_what_r_meant(compare):
    body = """list(m = matrix(1:6, 2, dimnames = list(c("a", "b"), c("x", "y", "z"))), a = array(1:8, c(2, 2, 2)),
      f = factor(c("u", "v"), c("v", "u")), day = as.Date("2020-01-02"),
      latin = iconv("n\\u00e9", "UTF-8", "latin1"))"""
    r = compare(body, {}).case().r
    assert r["m"].loc["a", "y"] == 3
    assert r["a"][1, 0, 1] == 6
    assert list(r["f"].categories) == ["v", "u"]
    assert (r["day"], r["latin"]) == (pd.Timestamp("2020-01-02"), "né")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([2**53 + 1], "beyond 2"),
        (["a\0b"], "NUL"),
        (["a\0b"] * 1000, "NUL"),
        ([1, "a"], "mixes types"),
        ([object()], "mixes types"),
    ],
)
def test_data_that_would_change_is_refused(compare, column, cause):
    with pytest.raises(rparity.RparityError, match=cause):
        compare("1", 1, pd.DataFrame({"x": column}))
