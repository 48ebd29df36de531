"""Unmodified top-to-bottom R scripts."""

import pandas as pd
import pytest

import rparity

DATA = pd.DataFrame({"y": [2.0, 4.0, 9.0], "k": [7, 7, 7]})


@pytest.fixture
def script(project):
    def run(code, inputs=("y",), expected=5, data=DATA, **options):
        project.write({"script.R": code})
        inputs = inputs if isinstance(inputs, dict) else list(inputs)
        port = lambda data, **_: {"m": expected}  # noqa: E731
        return rparity.compare(project.folder / "script.R", port, data, inputs=inputs, outputs=["m"], **options)

    return run


@pytest.mark.parametrize(
    "code",
    [
        "rm(list = ls())\ny <- c(1, 2)\nm <- mean(y)",
        "y = c(1, 2); m = mean(y)",
        'setwd("~/teaching/week 3")\ny <- 1\nm <- mean(y)',
        "c(1, 2) -> y\nm <- mean(y)",
        "(y <- c(1, 2))\nm <- mean(y)",
        "{\n  y <- c(1, 2)\n  m <- mean(y)\n}",
        'y <- read.csv("absent.csv")$y\nm <- mean(y)',
        "y <- z <- c(1, 2)\nm <- mean(z)",
        "z <- y <- c(1, 2)\nm <- mean(z)",
        "y <- c(1, 2)\nf <- function() { y <- 0; y }\nm <- mean(y) + f()",
        "n <- 20\ny <- rnorm(n)\nm <- mean(y)\nrm(y)",
        "shape <- 2\ny <- c(1, 2)\nm <- mean(y) + shape - 2",
        "\ufeffy <- c(1, 2)\r\nm <- mean(y)\r\n",
    ],
)
def test_the_input_is_injected(script, code):
    script(code).assert_agree()


@pytest.mark.parametrize(
    ("code", "words", "line"),
    [
        ("x <- 1:3\nm <- 5", "never assigned", None),
        ("if (TRUE) y <- 1:3\nm <- 5", "never assigned", None),
        ("y <- numeric(3)\nfor (i in 1:3) y[i] <- 5\nm <- mean(y)", "overwritten", 2),
        ("y <- 1:3\nm <- mean(y)\n\ny <- 4:6\nm <- mean(y)", "overwritten", 4),
        ("y <- 1:3\nreset <- function() y <<- 5\nreset()\nm <- mean(y)", "overwritten", 3),
        ("y <- 1:3\nif (TRUE) { y <- 5; m <- y; rm(y) }", "overwritten", 2),
        ("y <- 1:3\nrm(y)\ny <- 5\nm <- y", "overwritten", 3),
        ("y <- c(1, 2)\nn <- 2\nm <- sum(y) / n", "fixes n = 2", 2),
        ("weeks <- 9\ny <- rpois(weeks, 3)\nm <- sum(y) / weeks", "fixes weeks = 9", 1),
        ("y <- 1:3\nmean_y <- 5", "leaves no variable 'm'", None),
        ('y <- 1:3\n\nstop("halt")', "halt", 3),
    ],
)
def test_an_injection_that_does_not_hold_is_an_error(script, code, words, line):
    result = script(code)
    (fault,) = result.record.faults
    assert result.verdict == "error"
    assert words in fault.message
    assert fault.location == (f"script.R:{line}" if line else "")


def test_constants_and_whole_tables_can_be_injected(script):
    code = (
        "n <- 2\nk <- 1\na <- 0\nd <- cars\ny <- c(1, 2)\nstopifnot(length(k) == 1)\nm <- sum(y) / n + k + a + ncol(d)"
    )
    inputs = {"y": "y", "n": "nrow()", "k": "k", "a": "prior", "d": "."}
    script(code, inputs, expected=5 + 7 + 10 + 2, parameters={"prior": 10}).assert_agree()


def test_an_input_with_no_source_names_the_columns(script):
    assert "the columns: y, k" in repr(script("x <- 1\nm <- 5", ["x"]))


def test_an_output_is_never_one_left_by_another_data_set(script):
    result = script("y <- 1\nif (length(y) == 3) m <- 5", data=[DATA, DATA, DATA[:2], DATA])
    assert result.record.faults[0].datasets == ["data-3"]


def test_relative_paths_work_and_plots_and_outputs_touch_no_file(project):
    code = """
        source("lib/f.R")
        y <- 1
        m <- f(y) + read.csv("k.csv")$k
        write.csv(data.frame(k = m), "k.csv")
        saveRDS(m, "fit.rds")
        stopifnot(read.csv("k.csv")$k == m, readRDS("./fit.rds") == m)
        plot(y)
        png("a.png"); hist(y); dev.off()
        pdf("b.pdf"); plot(y)
    """
    project.write({"r/script.R": code, "r/lib/f.R": "f <- mean", "r/k.csv": "k\n1", "d.csv": "y\n2\n4\n"})
    project.write(
        {
            "py/port.py": "from helper import ONE\ndef run(data):\n    return {'m': data.y.mean() + ONE}",
            "py/helper.py": "ONE = 1",
        }
    )
    before = project.files()
    project.run("rparity check r/script.R py/port.py --data d.csv --input y --output m")
    assert (project.files(), (project.folder / "r/k.csv").read_text()) == (before, "k\n1")
