"""An attack on the verdict: a port returns R's own real results with one thing changed, and must always differ."""

import numpy as np
import pytest

from rparity.compare.comparison import Comparison
from rparity.compare.conclusion import conclude
from rparity.compare.trial import Trial
from rparity.engine.measuring import measure_movements
from rparity.engine.outcomes import r_parameters
from rparity.inputs.call import Call
from rparity.pair.study import Overrides, study_of_programs
from rparity.record import Provenance
from rparity.sides.roster import Roster
from rparity.values.calls import encode_call
from rparity.values.tree import INDEX, NA_DOUBLE, NA_INTEGER, OPAQUE, STRUCTURAL, Value, text
from rparity.values.wire import decode, encode
from rparity.worker.protocol import Outcome, Task

RESULTS = [
    "lm(mpg ~ wt + factor(cyl), mtcars)[c('coefficients', 'residuals', 'rank', 'fitted.values', 'df.residual')]",
    "summary(lm(mpg ~ wt + hp, mtcars))[c('coefficients', 'sigma', 'r.squared', 'fstatistic', 'cov.unscaled')]",
    "t.test(extra ~ group, sleep)",
    "prcomp(USArrests[1:9, ], scale. = TRUE)",
    "list(counts = table(mtcars$cyl, mtcars$am), ranked = sort(table(mtcars$cyl)), levels = iris$Species[48:53])",
    "list(trend = decompose(window(co2, 1990, c(1992, 12)))$trend, level = window(Nile, 1960))",
    "list(a = list(b = list(c = 1:3, d = c('x', NA, 'y')), e = structure(2.5, se = 0.1)), day = .Date(19000:19002))",
    "list(top = head(mtcars[order(-mtcars$mpg), 1:3]), means = aggregate(len ~ supp + dose, ToothGrowth, mean))",
    "list(cov = cov(longley), p = pnorm(-c(1, 9, 30)), z = fft(c(1, 5, 2)), cube = array(1:12 / 7, c(2, 3, 2)))",
]


def as_port(value):
    """The same result as a faithful port would return it, with a series' dates as its index."""
    if "tsp" in value.attributes:
        start, _, frequency = value.attributes["tsp"].data
        return Value(value.kind, value.data, {INDEX: Value("double", start + np.arange(len(value.data)) / frequency)})
    return value._replace(data=list(map(as_port, value.data))) if value.kind == "list" else value


def with_attribute(value, name, attribute):
    attributes = {**value.attributes, name: attribute}
    return value._replace(attributes={key: item for key, item in attributes.items() if item is not None})


def changed_values(value, rng):
    """Each has one value, position or type changed."""
    data, at = value.data, int(rng.integers(len(value.data)))
    is_missing = data[at] is None if value.kind == "text" else data[at] != data[at] or data[at] == NA_INTEGER
    if value.kind == "text":
        replacements = ["other", *([] if is_missing else [None, data[at].swapcase() + " "])]
    elif value.kind in ("integer", "logical"):
        replacements = (
            [1] if is_missing else [data[at] % 2 + 1 if "factor" in value.classes else data[at] ^ 1, NA_INTEGER]
        )
    else:
        replacements = (
            [0.5] if is_missing else [data[at] * (1 + 1e-6) + (data[at] == 0), -data[at] - (data[at] == 0), NA_DOUBLE]
        )
    for replacement in replacements:
        copy = data.copy()
        copy[at] = replacement
        if is_missing or copy[at] != data[at]:
            yield "value", value._replace(data=copy)
    other = int(rng.integers(len(data)))
    if data[at] != data[other] and not is_missing:
        copy = data.copy()
        copy[at], copy[other] = data[other], data[at]
        if value.kind == "text" or not np.isclose(data[at], data[other], rtol=1e-7, atol=0):
            yield "position", value._replace(data=copy)
    if value.kind in ("double", "integer") and not value.classes:
        yield "type", Value("text", list(map(str, data)), value.attributes)
    if not value.attributes and len(data) > 1:
        yield "length", value._replace(data=data[:-1])


def mutants(value, rng):
    if OPAQUE in value.classes or not len(value.data):
        return
    if value.kind == "list":
        for at, item in enumerate(value.data):
            for kind, mutant in mutants(item, rng):
                yield kind, value._replace(data=[*value.data[:at], mutant, *value.data[at + 1 :]])
    else:
        yield from changed_values(value, rng)
    for name, attribute in value.attributes.items():
        if name in ("names", "levels", "row.names") and attribute.kind == "text" and len(value.data) > 1:
            yield "label", with_attribute(value, name, text([*attribute.data[:-1], "other"]))
        elif name == "dimnames":
            yield from (
                ("label", with_attribute(value, name, m))
                for kind, m in mutants(attribute._replace(attributes={}), rng)
                if kind == "value"
            )
        elif name not in STRUCTURAL:
            yield from (("attribute", with_attribute(value, name, mutant)) for _, mutant in mutants(attribute, rng))
            if name in ("se", INDEX):
                yield "attribute", with_attribute(value, name, None)


@pytest.fixture(scope="module")
def roster():
    with Roster() as warm:
        yield warm


@pytest.mark.parametrize("code", RESULTS)
def test_every_single_change_is_caught(r_file, roster, code):
    file = r_file(f"run <- function() {code}")
    study, call = study_of_programs(file, file, Overrides()), Call("one", "one", encode_call({}), "{}", 1)
    (r,) = roster.reference(study).run([Task(call.arguments, r_parameters("{}"), 1)])
    r = r._replace(movement=measure_movements(study, roster, [Trial(call, r, r)])[0])

    def verdict(result):
        comparison = Comparison(study.pair).take([Trial(call, r, Outcome(encode(result)))])
        return conclude(study, comparison, Provenance(), lambda record, _: record)

    faithful = without_code(as_port(decode(r.result)))
    assert verdict(faithful).verdict == "agree", verdict(faithful).failing
    tried = [mutant for seed in range(6) for mutant in mutants(faithful, np.random.default_rng(seed))]
    assert len(tried) > 50
    assert not [(kind, mutant) for kind, mutant in tried if verdict(mutant).verdict == "agree"][:1]


def without_code(value):
    if value.kind != "list" or not value.names:
        return value
    kept = {
        name: without_code(item)
        for name, item in zip(value.names, value.data, strict=True)
        if OPAQUE not in item.classes
    }
    return with_attribute(value._replace(data=list(kept.values())), "names", text(list(kept)))
