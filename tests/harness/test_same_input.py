"""What R reads from its own files reaches both sides as the same values."""

import numpy as np
import pandas as pd
import pytest
import rdata

import rparity

INTEGER64 = "structure(readBin(writeBin(c(-1294967296L, 0L, -5L, -1L, 0L, NA), raw()), 0, 3), class = 'integer64')"


@pytest.fixture
def saved(compare, tmp_path):
    def save(code):
        compare(f"saveRDS({code}, '{tmp_path}/value.rds'); 1", 1, writable=[tmp_path]).assert_agree()
        return tmp_path / "value.rds"

    return save


def test_integer64_is_whole_numbers(compare, saved):
    file = saved(f"`$<-`(data.frame(id = 1:3), 'v', {INTEGER64})")
    compare(
        "list(v = data$v, sum = sum(data$v, na.rm = TRUE))", {"v": [3e9, -5, None], "sum": 3e9 - 5}, file
    ).assert_agree()
    assert compare("1", 1, file).case().data.v.tolist() == [3_000_000_000, -5, pd.NA]
    compare(f"list(v = {INTEGER64})", {"v": [3e9, -5, None]}).assert_agree()


def test_r_gets_a_table_as_readrds_gives_it(compare, saved):
    labelled = "structure(c(1, 99), labels = c(yes = 1), na_values = 99, class = c('haven_labelled_spss', 'mine'))"
    file = saved(f"structure(`$<-`(cars[c(7, 3), ], 'v', {labelled}), class = c('tbl', 'data.frame'), note = list(1))")
    body = f"list(same = identical(data, readRDS('{file}')), v = c(1, NA))"
    compare(body, lambda data: {"same": True, "v": data.v}, file).assert_agree()


def test_rs_na_is_a_quiet_nan(compare):
    def port(data):
        return {"least": np.nanmin(data.x.to_numpy()), "floor": np.fmax(data.x.to_numpy(), 2)}

    body = "list(least = min(data$x, na.rm = TRUE), floor = pmax(data$x, 2, na.rm = TRUE))"
    compare(body, port, {"r": "data.frame(x = c(9.5, 0.5, NA, 3, 4))"}).assert_agree()


def test_local_time_is_the_same_on_both_sides_and_in_a_baseline(project):
    project.write(
        {
            "ref.R": "run <- function(t) as.integer(format(t, '%H'))",
            "port.py": "def run(t):\n    return t.hour",
        }
    )
    check = """rparity check ref.R port.py --arg 't=r:as.POSIXct(c("2024-03-01 09:00", "2024-07-01 22:00"))'"""
    project.run(f"env TZ=America/New_York {check} --record base")
    project.run(f"env TZ=UTC {check} --baseline base")


def test_latin1_is_read_as_r_reads_it(compare, saved):
    file = saved(r"data.frame(t = `Encoding<-`('\x80 \x93caf\xe9\x94', 'latin1'))")
    result = compare(
        "list(codes = utf8ToInt(enc2utf8(data$t)))", lambda data: {"codes": list(map(ord, data.t[0]))}, file
    )
    assert result.assert_agree().case().data.t[0] == "€ “café”"


@pytest.mark.parametrize(
    "code",
    [
        "airquality",
        "iris",
        "mtcars",
        "esoph",
        "data.frame(t = c('naïve', NA, '日本'), on = c(TRUE, NA, FALSE), z = c(1i, 2, 3), x = c(-0, Inf, 5e-324))",
        "unname(volcano)",
        "array(rnorm(24), 2:4)",
        "list(a = 1:3, b = list(c = c(0.1, 1e300), d = c('x', 'y')))",
    ],
)
def test_the_port_sees_what_an_independent_reader_sees(r_file, saved, code):
    file = saved(code)
    ours = rparity.compare(r_file("run <- function(x) 1"), lambda x: 1, {"x": file}).case().args["x"]
    assert_alike(ours, rdata.read_rds(file))


def assert_alike(ours, theirs):
    if isinstance(ours, dict | pd.DataFrame):
        assert list(ours) == list(theirs)
        for name in ours:
            assert_alike(ours[name], theirs[name])
        return
    if isinstance(ours, pd.Series) and ours.dtype == "category":
        assert list(ours.cat.categories) == list(theirs.cat.categories)
    assert np.shape(ours) == np.shape(theirs)
    plain = [
        [None if pd.isna(item) else item for item in np.ravel(np.asarray(side, object))] for side in (ours, theirs)
    ]
    assert plain[0] == plain[1]
