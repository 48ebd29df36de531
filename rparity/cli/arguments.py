"""The options of every command."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rparity import __version__

_EXIT = "Exit status: 0 agree, 1 differ, 2 could not compare."


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="rparity",
        description=(
            "Run an R program and its Python port on identical data, compare every number, and say why they differ."
        ),
        epilog=_EXIT,
    )
    parser.add_argument("--version", action="version", version=f"rparity {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, words: str, **options: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=words, description=f"{words.capitalize()}.", allow_abbrev=False, **options
        )

    check = command("check", "compare two programs, or one pair, at once", epilog=_EXIT)
    check.add_argument("reference", metavar="REFERENCE.R[:FUNCTION]", help="the R program; or, alone, a pair")
    check.add_argument("port", metavar="PORT.py[:FUNCTION]", nargs="?", help="the Python port")
    _add_study_options(check, out=None)
    check.add_argument("--no-shrink", action="store_true", help="do not search for a minimal failing table")

    run = command(
        "run",
        "run pairs through the pipeline, reusing what has not changed",
        epilog=f"Options after -- go to Snakemake. {_EXIT}",
    )
    run.add_argument(
        "pairs", metavar="PAIR", nargs="*", help="a built-in name or a pair file (default: all built-in pairs)"
    )
    _add_study_options(run, out=Path("results"))
    run.add_argument(
        "--shard-size", type=_at_least(1), default=5000, metavar="N", help="data sets in one job (default: 5000)"
    )
    run.add_argument("--profile", metavar="PROFILE", help="slurm, or the folder of a Snakemake profile")

    init = command("init", "write a working pair, a pytest file and a workflow for continuous integration")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), help="the project's root (default: here)")

    _add_r_options(command("doctor", "show the software and locale in use, and how to mend what is wrong"))

    diff = command("diff", "compare two finished runs", epilog="Exit status: 0 same, 1 different, 2 could not compare.")
    diff.add_argument("first", metavar="A", type=Path, help="one run's --out")
    diff.add_argument("second", metavar="B", type=Path, help="the other's")
    diff.add_argument(
        "--rtol", type=_tolerance, default=0.0, metavar="X", help="ignore relative changes up to X (default: none)"
    )

    own = words[: words.index("--")] if "--" in words and words[0] == "run" else words
    arguments = parser.parse_args(own)
    arguments.snakemake = words[len(own) + 1 :]
    return arguments


def _add_study_options(parser: argparse.ArgumentParser, out: Path | None) -> None:
    data = parser.add_argument_group("data")
    _add_list(data, "--data", "FILE", "a table: CSV, TSV, Excel, Parquet, .rds or .RData")
    _add_list(data, "--simulate", "FILE.py[:FUNCTION]", "simulate(rng) returns a DataFrame")
    data.add_argument("--datasets", type=_at_least(1), metavar="N", help="how many to simulate (default: 100)")
    data.add_argument("--stress", action="store_true", help="add hard cases derived from the data")
    data.add_argument("--seed", type=_at_least(0), metavar="S", help="(default: 1)")
    _add_list(data, "--param", "KEY=VALUE", "a named argument for both sides")
    _add_list(data, "--dataset", "NAME", "run only this data set, or this group")

    reading = parser.add_argument_group("reading tables, where a file is ambiguous")
    reading.add_argument("--separator", metavar="CHAR", help="a character, or 'tab'")
    reading.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    reading.add_argument("--header-line", type=_at_least(1), metavar="N", help="the line that has the column names")
    reading.add_argument("--encoding", metavar="NAME", help="(default: utf-8)")
    reading.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    reading.add_argument("--table", metavar="NAME", help="a sheet, or an object in an .RData file")
    _add_list(reading, "--text-column", "NAME", "keep this column as text")

    r = _add_r_options(parser)
    _add_list(r, "--input", "VARIABLE[=SOURCE]", "script mode: fill this variable from a parameter or column")
    _add_list(r, "--output", "VARIABLE", "script mode: compare this variable")
    r.add_argument("--r-folder", metavar="DIR", help="R's working folder (default: the program's own)")

    rules = parser.add_argument_group("agreement")
    rules.add_argument("--rtol", type=_tolerance, metavar="X", help="relative tolerance (default: 1e-8)")
    _add_list(rules, "--invariance", "QUANTITY=KIND", "column_signs, order or additive_constant")
    _add_list(rules, "--name", "R=PYTHON", "a quantity or label that the port names differently")
    rules.add_argument("--coefficient-names", action="store_true", help="match R's model terms with statsmodels'")
    _add_list(rules, "--only", "QUANTITY", "compare nothing else")
    _add_list(rules, "--ignore", "QUANTITY", "leave this out")
    _add_list(rules, "--monte-carlo", "QUANTITY", "compare within Monte Carlo error")
    rules.add_argument("--replay-draws", action="store_true", help="hand R's random draws to the port's rng")

    running = parser.add_argument_group("running")
    running.add_argument(
        "--out",
        type=Path,
        default=out,
        metavar="DIR",
        help=f"for report.html and summary.json (default: {out or 'none'})",
    )
    stored = running.add_mutually_exclusive_group()
    stored.add_argument("--record", type=Path, metavar="DIR", help="store R's results as a baseline")
    stored.add_argument("--baseline", type=Path, metavar="DIR", help="compare with stored results, without R")
    running.add_argument(
        "--rerun-r", action="store_true", help="with --baseline: also check that R still gives those results"
    )
    running.add_argument("--timeout", type=float, metavar="SECONDS", help="for one side on one data set (default: 60)")
    running.add_argument(
        "--memory-gb", type=float, metavar="GB", help="for one side (default: a quarter of the machine's)"
    )
    running.add_argument("--python", metavar="PATH")
    _add_list(running, "--writable", "DIR", "let the programs really write in this folder")
    running.add_argument("--cores", type=_at_least(1), metavar="N", help="(default: all)")


def _add_r_options(parser: argparse.ArgumentParser) -> Any:
    r = parser.add_argument_group("R")
    _add_list(r, "--r-package", "NAME[=VERSION]", "install and attach this package")
    _add_list(r, "--r-version", "VERSION", "such as 4.4; several run side by side")
    r.add_argument("--r-python", metavar="PYTHON", help="use your own R, through this Python with rpy2")
    return r


def _add_list(group: Any, option: str, metavar: str, words: str) -> None:
    group.add_argument(option, action="append", default=[], metavar=metavar, help=f"{words} (repeatable)")


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(word: str) -> int:
        if int(word) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(word)

    return whole_number


def _tolerance(word: str) -> float:
    try:
        if 0 <= float(word) < 1:
            return float(word)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be a number from 0 to below 1, such as 1e-6")
