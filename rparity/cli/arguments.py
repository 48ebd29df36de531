"""The options of every command."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rparity import __version__
from rparity.pair.options import Option, options
from rparity.pair.sources import READING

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

    def command(name: str, words: str, **settings: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=words, description=f"{words.capitalize()}.", allow_abbrev=False, **settings
        )

    check = command("check", "compare two programs, or one pair, at once", epilog=_EXIT)
    check.add_argument(
        "reference", metavar="REFERENCE", help="FILE.R[:FUNCTION] or PACKAGE::FUNCTION; or, alone, a pair"
    )
    check.add_argument("port", metavar="PORT", nargs="?", help="FILE.py[:FUNCTION] or MODULE:FUNCTION")
    _add_study_options(check, out=None)
    check.add_argument("--no-shrink", action="store_true", help="do not search for a minimal failing call")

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

    doctor = command("doctor", "show the software and locale in use, and how to mend what is wrong")
    for option in options():
        if option.name in ("packages", "version", "python"):
            _add_key(doctor, option)

    diff = command("diff", "compare two finished runs", epilog="Exit status: 0 same, 1 different, 2 could not compare.")
    diff.add_argument("first", metavar="A", type=Path, help="one run's --out")
    diff.add_argument("second", metavar="B", type=Path, help="the other's")
    diff.add_argument(
        "--rtol", type=_tolerance, default=0.0, metavar="X", help="ignore relative changes up to X (default: none)"
    )

    own = words[: words.index("--")] if "--" in words and words[0] == "run" else words
    arguments = parser.parse_args(own)
    arguments.snakemake = words[len(own) + 1 :]
    # By flag, and without what was left out.
    arguments.given = {f"--{name.replace('_', '-')}": value for name, value in vars(arguments).items() if value}
    return arguments


def _add_study_options(parser: argparse.ArgumentParser, out: Path | None) -> None:
    groups = {title: parser.add_argument_group(title) for title in ("data", READING, "R", "agreement", "running")}
    for option in options():
        _add_key(groups[option.key.group], option)
    _add_list(groups["data"], "--dataset", "NAME", "run only this data set, or this group")
    running = groups["running"]
    where = f"for report.html and summary.json (default: {out or 'none'})"
    running.add_argument("--out", type=Path, default=out, metavar="DIR", help=where)
    stored = running.add_mutually_exclusive_group()
    stored.add_argument("--record", type=Path, metavar="DIR", help="store R's results as a baseline")
    stored.add_argument("--baseline", type=Path, metavar="DIR", help="compare with stored results, without R")
    running.add_argument(
        "--rerun-r", action="store_true", help="with --baseline: also check that R still gives those results"
    )
    running.add_argument("--cores", type=_at_least(1), metavar="N", help="(default: all)")


def _add_key(group: Any, option: Option) -> None:
    key, words = option.key, option.key.help.replace("%", "%%")
    if option.repeats:
        _add_list(group, key.flag, key.placeholder, words)
    elif key.placeholder:
        group.add_argument(key.flag, metavar=key.placeholder, help=words)
    else:
        group.add_argument(key.flag, action="store_true", help=words)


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
