"""From the options of `check` and `run` to studies."""

import json
import re
import shlex
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rparity.errors import RparityError
from rparity.pairs.model import file_and_function
from rparity.pairs.study import FALSE_ALARM_RATE, Overrides, Study, study_of_file, study_of_programs

_READING = ("separator", "decimal", "header_line", "encoding", "date_format", "table", "text_column")
# The options that decide a result. Where it is written, and on how many cores, do not.
_OF_DATA = ("data", "simulate", "datasets", "stress", *_READING)
_OF_PROGRAMS = (
    *("input", "output", "r_package", "r_python", "r_folder", "param", "seed", "rtol", "invariance", "name"),
    *("coefficient_names", "only", "ignore", "monte_carlo", "replay_draws", "timeout", "memory_gb"),
)
_DEFAULT_SIMULATED = 100


def studies_of(arguments: Namespace, targets: Sequence[Sequence[str]]) -> list[Study]:
    """Each target is a pair, or an R program with its port."""
    if arguments.rerun_r and not arguments.baseline:
        raise RparityError("--rerun-r checks R against a baseline, so it needs --baseline DIR.")
    overrides = _overrides(arguments)
    versions = list(dict.fromkeys(arguments.r_version))
    studies = []
    for target in targets:
        if len(target) == 1:
            study = study_of_file(target[0], overrides)
        elif target[0].partition(":")[0].lower().endswith(".py"):
            raise RparityError("The R program comes first: rparity check REFERENCE.R PORT.py")
        else:
            study = study_of_programs(file_and_function(target[0]), file_and_function(target[1]), overrides)
        study = replace(
            study,
            command=("rparity", "check", *target, *_spelled(arguments, _OF_PROGRAMS)),
            data_arguments=tuple(_spelled(arguments, _OF_DATA)),
            selected=tuple(arguments.dataset),
            baseline=arguments.baseline,
            rerun_r=arguments.rerun_r,
        )
        studies += [study.on_r(version, variant=len(versions) > 1) for version in versions] or [study]
    names = [study.name for study in studies]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise RparityError(f"Two pairs are named '{repeated[0]}'. Give each its own with the key `name`.")
    random = sum(bool(study.pair.monte_carlo) for study in studies)
    return [
        replace(study, false_alarm_rate=FALSE_ALARM_RATE / random) if study.pair.monte_carlo else study
        for study in studies
    ]


def command_of(arguments: Namespace, targets: Iterable[str]) -> str:
    options = _spelled(arguments, (*_OF_PROGRAMS, "r_version", *_OF_DATA, "dataset", "baseline", "rerun_r"))
    return shlex.join(["rparity", arguments.command, *targets, *options])


def _overrides(arguments: Namespace) -> Overrides:
    given = {
        name: value
        for name, value in vars(arguments).items()
        if value is not None and value is not False and value != []
    }
    quantities: dict[str, dict[str, Any]] = {name: {"monte_carlo": True} for name in arguments.monte_carlo}
    for name, kind in _assignments(arguments.invariance, "--invariance QUANTITY=KIND").items():
        quantities.setdefault(name, {})["invariance"] = kind
    keys = (
        "python",
        "writable",
        "seed",
        "stress",
        "rtol",
        "coefficient_names",
        "only",
        "ignore",
        "replay_draws",
        "timeout",
        "memory_gb",
    )
    settings = {key: given[key] for key in keys if key in given} | {
        "names": _assignments(arguments.name, "--name R=PYTHON")
    }
    if "rtol" in given:
        settings["reason"] = "Set on the command line."
    r_keys = {"output": "outputs", "r_package": "packages", "r_python": "python", "r_folder": "folder"}
    reference = {key: given[option] for option, key in r_keys.items() if option in given}
    if arguments.input:
        reference["inputs"] = {word.partition("=")[0]: word.partition("=")[2] or word for word in arguments.input}
    parameters = {name: _parsed(word) for name, word in _assignments(arguments.param, "--param KEY=VALUE").items()}
    return Overrides(_sources(arguments, given), parameters, reference, quantities, settings)


def _sources(arguments: Namespace, given: dict[str, Any]) -> list[dict[str, Any]]:
    if arguments.datasets and not arguments.simulate:
        raise RparityError(
            "--datasets counts simulated data sets, so it needs --simulate. To run one by name, use --dataset."
        )
    reading = {option.replace("text_column", "text_columns"): given[option] for option in _READING if option in given}
    if reading and not arguments.data:
        raise RparityError("The options for reading tables apply to --data. In a pair file, set them on the data set.")
    if reading.get("separator") in ("tab", "\\t"):
        reading["separator"] = "\t"
    stems = [Path(file).stem for file in arguments.data]
    sources = [
        {"file": file, "name": stem if stems.count(stem) == 1 else file, "show": True, **reading}
        for file, stem in zip(arguments.data, stems, strict=True)
    ]
    for word in arguments.simulate:
        simulator = file_and_function(word)
        name = simulator.get("function") or (Path(word).stem if len(arguments.simulate) > 1 else None)
        sources.append({"simulate": simulator, "name": name, "count": arguments.datasets or _DEFAULT_SIMULATED})
    return sources


def _assignments(words: Sequence[str], form: str) -> dict[str, str]:
    for word in words:
        if "=" not in word[1:]:
            raise RparityError(f"'{word}' has no value. Write {form}.")
    return dict(word.split("=", 1) for word in words)


def _parsed(word: str) -> Any:
    """JSON or R's spelling of a constant, and otherwise text."""
    spelled = {
        "TRUE": "true",
        "True": "true",
        "FALSE": "false",
        "False": "false",
        "NULL": "null",
        "Inf": "Infinity",
        "-Inf": "-Infinity",
    }
    try:
        return json.loads(re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", spelled.get(word, word)))
    except (ValueError, RecursionError):
        return word


def _spelled(arguments: Namespace, options: Sequence[str]) -> list[str]:
    words = []
    for option in options:
        value, flag = getattr(arguments, option), f"--{option.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value]:
            if item is True:
                words.append(flag)
            elif item is not None and item is not False:
                words += [f"{flag}={item}"] if str(item).startswith("-") else [flag, str(item)]
    return words
