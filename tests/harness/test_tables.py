"""Tables as users save them give the clean file's values, or a message that names the cause."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rparity.errors import RparityError
from rparity.inputs.tables.reading import read_table
from rparity.pair.sources import ReadOptions
from rparity.values.to_python import to_frame
from rparity.values.wire import encode

CLEAN = (
    "id,Größe "
    "cm,dose,day,ok,n\n007,1.5,None,2024-01-31,TRUE,1\n012,NA,Low,2024-02-01,FALSE,2\n113,1234.25,Low,2024-12-25,TRUE,3\n"
)
FRAME = pd.DataFrame(
    {
        "id": ["007", "012", "113"],
        "Größe cm": [1.5, None, 1234.25],
        "dose": ["None", "Low", "Low"],
        "day": [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), datetime.date(2024, 12, 25)],
        "ok": [True, False, True],
        "n": [1, 2, 3],
    }
)
LINES = CLEAN.splitlines()


def respelled(*days):
    return CLEAN.replace("2024-01-31", days[0]).replace("2024-02-01", days[1]).replace("2024-12-25", days[2])


SAVED = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "unused rows": CLEAN + ",,,,,\n,,,,,\n",
    "a title": "Trial 7, exported 2024\n\n" + CLEAN,
    "a padded title": "Trial 7,,,,,\n" + CLEAN,
    "a sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "write.csv": "\n".join(f'"{row or ""}",{line}' for row, line in enumerate(LINES)),
    "write.table": "\n".join([LINES[0], *(f"{row},{line}" for row, line in enumerate(LINES[1:], 1))]),
    "letter case": CLEAN.replace("TRUE", "True").replace("FALSE", "false"),
    "other missing values": CLEAN.replace("NA", "#N/A"),
    "day first": respelled("31/01/2024", "01/02/2024", "25/12/2024"),
    "month first": respelled("1/31/2024", "2/1/2024", "12/25/2024"),
    "month names": respelled("31-Jan-2024", "01-Feb-2024", "25-Dec-2024"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def run(content, name="table.csv", **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(folder / name, ReadOptions(**options))

    return run


def test_the_clean_file_has_the_right_values(read):
    frame = to_frame(read(CLEAN))
    pd.testing.assert_frame_equal(frame, FRAME.astype({"day": "datetime64[s]"}))


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_gives_the_clean_files_bits(read, way):
    assert encode(read(SAVED[way])) == encode(read(CLEAN))


def test_spreadsheets_and_parquet_give_the_same_bits(read, tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1, index=False)
    FRAME.to_parquet(tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        assert encode(read((tmp_path / name).read_bytes(), name.upper())) == encode(read(CLEAN))


def test_a_row_of_missing_values_can_be_kept(read):
    np.testing.assert_array_equal(to_frame(read("x,y\n1,2\n,\n3,4\n", empty_rows="missing"))["x"], [1, np.nan, 3])


@pytest.mark.parametrize("content", ['"x" "t"\n"1" 1.5 "a b"\n"2" NA "c"\n', "x   n  t\n 1.5  1  a\n NA   2  c \n"])
def test_spaces_may_separate(read, content):
    np.testing.assert_array_equal(to_frame(read(content))["x"], [1.5, np.nan])


def test_years_stay_as_row_names(read):
    assert read('"","x"\n"1999",1\n"2000",2\n').row_names == ["1999", "2000"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([[12, "1,5"], ["1.500", 2.25]], [12, 1500]),
        ([[12, 1.5], ["#N/A", 2]], [12, np.nan]),
        ([[12, 1.5], ["1.500", 2]], "line 3 has the text '1.500'.*--decimal"),
        ([[12, 1.5], ["#DIV/0!", 2]], "cell A3 holds the error #DIV/0!"),
        ([[12, 1.5], ["=A2*2", 2]], "cell A3 holds a formula with no stored value"),
    ],
)
def test_a_workbook_as_people_make_it(read, tmp_path, cells, expected):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["These are the counts."])
    sheet = book.create_sheet("Counts")
    for row in [["x", "y"], *cells]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    content = (tmp_path / "a.xlsx").read_bytes()
    if isinstance(expected, str):
        with pytest.raises(RparityError, match=expected):
            read(content, "a.xlsx")
    else:
        np.testing.assert_array_equal(to_frame(read(content, "a.xlsx"))["x"], expected)


def test_r_files_are_read_whole(compare, tmp_path):
    make = (
        'd <- data.frame(x = c(NA, NaN, 0.1), f = factor(c("a", "b", "a"), c("b", "a")), row.names = c("p", "q", "r"))'
    )
    compare(
        f'{make}; e <- cars; saveRDS(d, "{tmp_path}/d.rds"); save(d, e, file = "{tmp_path}/two.RData"); 1',
        1,
        writable=[tmp_path],
    ).assert_agree()
    files = [{"file": tmp_path / "d.rds"}, {"file": tmp_path / "two.RData", "table": "d"}]
    compare(
        f"{make}; list(same = identical(data, d), d = d)", lambda data: {"same": True, "d": data}, files
    ).assert_agree()
    assert "--table (it has: d, e)" in repr(compare("1", 1, tmp_path / "two.RData"))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=20))
def test_doubles_are_read_exactly(read, numbers):
    assert read("\n".join(["x", *map(repr, numbers)])).data[0].data.tobytes() == np.array(numbers).tobytes()


@pytest.mark.parametrize(
    "content", ['x\n1,5\n""\n3\n', "# Exported\n# Source\nx\n1.5\nn/a\n\n3\n", "sep=,\nx\n1.5\nNA\n3"]
)
def test_a_file_of_one_column(read, content):
    np.testing.assert_array_equal(to_frame(read(content))["x"], [1.5, np.nan, 3])


@pytest.mark.parametrize(
    ("content", "words", "options", "first_value"),
    [
        ("a;b\n1.234;1\n2.500;2\n", "line 2, column 'a'.*--decimal", {"decimal": ","}, 1234),
        (
            "a,b\n01/02/2024,1\n03/04/2024,2\n",
            "line 2.*--date-format",
            {"date_format": "%d/%m/%Y"},
            pd.Timestamp("2024-02-01"),
        ),
        ("a,b;c\n1,2;3\n", "--separator", {"separator": ","}, 1),
        ("Heights\nx\n1.5\n2.5\n", "--header-line 2", {"header_line": 2}, 1.5),
        ("1,2\n3,4\n", "holds numbers, not column names", {"header_line": 1}, 3),
        ("a,b\n9007199254740993,1\n", "beyond 2.*--text-column", {"text_columns": ["a"]}, "9007199254740993"),
        ("a,b\n1.5,1\n<0.1,2\n", "line 3.*'<0.1'", {"text_columns": ["a"]}, "1.5"),
        ("a,b\n,\n1,2\n", "line 2 has nothing but separators", {"empty_rows": "skip"}, 1),
        ("a,b\n1,2\n3,4\nSource: ONS,\n", "line 4 looks like a note.*--last-line 3", {"last_line": 3}, 1),
        ("a,b\nUK,2\nFR,4\nNote: rounded,\n", "line 4 looks like a note", {"last_line": 3}, "UK"),
        ("my group\nplot 1\nplot 2\n", "--separator space or none", {"separator": "none"}, "plot 1"),
        ("a,b\né,1\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, "é"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, content, words, options, first_value):
    with pytest.raises(RparityError, match=words):
        read(content)
    assert to_frame(read(content, **options)).iloc[0, 0] == first_value


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("", "a.csv", "empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("g,n\na,1\nb,2\nTotal,3\n", "a.csv", "line 4 holds the totals"),
        ("g,n\na,1\nb,2\nMean,1.5\n", "a.csv", "line 4 holds the totals or means"),
        ("x,y\n1,2\n3,4\n\nSource: ONS, 2024\n", "a.csv", "line 5 looks like a note"),
        ("g,y\na,2\nb,4\nData collected by hand,\n", "a.csv", "line 4 looks like a note"),
        ("x,y\n1,2\nx,y\n3,4\n", "a.csv", "line 3 repeats the header"),
        ("x;n\n1.5;1.200\n2.5;45\n", "a.csv", "thousands separator"),
        ("a,a\n1,2\n", "a.csv", "two columns are named 'a'"),
        ("a,b\n1,2\n3\n4,5\n", "a.csv", "line 3 has 1 cells"),
        ('a,b\n1,"2\n3,4\n', "a.csv", "line 2 has a stray or unclosed quote"),
        ("a,b\n1,2\n", "a.xlsx", "not a readable spreadsheet"),
        ("a,b\n1,2\n", "a.parquet", "not a readable Parquet"),
        ("a,b\n1,2\n", "a.pkl", "no table format"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, name, words):
    with pytest.raises(RparityError, match=words):
        read(content, name)
