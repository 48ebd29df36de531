"""A pair's keys as options of the command line, and the studies that those options ask for."""

from __future__ import annotations

import shlex
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rparity.errors import RparityError
from rparity.pair.keys import Key, keys_of
from rparity.pair.model import Pair, Quantity
from rparity.pair.programs import Reference, python_program
from rparity.pair.section import Section
from rparity.pair.sources import READING, Source
from rparity.pair.study import FALSE_ALARM_RATE, Overrides, Study, study_of_file, study_of_programs

_DEFAULT_SIMULATED = 100
# Each use of these makes a data set or a study of its own, though the key holds a single value.
_ONE_EACH = ("--data", "--simulate", "--r-version")
# What was given on the command line, by flag: a word, a list of words, or True.
Given = Mapping[str, Any]


class Option(NamedTuple):
    section: type[Section]
    name: str
    key: Key

    @property
    def container(self) -> Any:
        return typing.get_origin(self.section.model_fields[self.name].annotation)

    @property
    def repeats(self) -> bool:
        return self.container in (list, dict) or self.section is Quantity or self.key.flag in _ONE_EACH

    @property
    def chooses_data(self) -> bool:
        return self.section is Source or self.name == "stress"

    def value(self, given: Any) -> Any:
        """For a key of a quantity, by the quantity's name."""
        placeholder, parse = self.key.placeholder, self.key.parse
        if "=" in placeholder and self.container is not list:
            if "[=" not in placeholder and (bare := [word for word in given if "=" not in word[1:]]):
                raise RparityError(f"'{bare[0]}' has no value. Write {self.key.option}.")
            return {word.partition("=")[0]: parse(word.split("=", 1)[-1]) for word in given}
        if self.section is Quantity:
            return dict.fromkeys(given, True)
        return list(map(parse, given)) if self.repeats else given is True or parse(given)


@cache
def options() -> list[Option]:
    sections = (Reference, Source, Pair, Quantity)
    return [Option(section, name, key) for section in sections for name, key in keys_of(section) if key.option]


def studies_of(given: Given, targets: Sequence[Sequence[str]]) -> list[Study]:
    """Each target is a pair, or an R program with its port."""
    if "--rerun-r" in given and "--baseline" not in given:
        raise RparityError("--rerun-r checks R against a baseline, so it needs --baseline DIR.")
    overrides = _overrides(given)
    versions = list(dict.fromkeys(overrides.reference.pop("version", ())))
    of_programs = [option.key.flag for option in options() if not option.chooses_data and option.name != "version"]
    studies = []
    for target in targets:
        if len(target) == 1:
            study = study_of_file(target[0], overrides)
        elif target[0].partition(":")[0].lower().endswith(".py") or "::" in target[1]:
            raise RparityError("The R program comes first: rparity check REFERENCE.R PORT.py")
        else:
            study = study_of_programs(target[0], target[1], overrides)
        study = replace(
            study,
            command=("rparity", "check", *target, *_spelled(given, of_programs)),
            data_arguments=tuple(_spelled(given, (option.key.flag for option in options() if option.chooses_data))),
            selected=tuple(given.get("--dataset", ())),
            baseline=given.get("--baseline"),
            rerun_r="--rerun-r" in given,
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


def command_of(command: str, given: Given, targets: Iterable[str]) -> str:
    """With the options that decide a result. Where it is written, and on how many cores, do not."""
    flags = [*(option.key.flag for option in options()), "--dataset", "--baseline", "--rerun-r"]
    return shlex.join(["rparity", command, *targets, *_spelled(given, flags)])


def values_of(section: type[Section], given: Given) -> dict[str, Any]:
    own = (option for option in options() if option.section is section and option.key.flag in given)
    return {option.name: option.value(given[option.key.flag]) for option in own}


def _overrides(given: Given) -> Overrides:
    quantities: dict[str, dict[str, Any]] = {}
    for key, by_quantity in values_of(Quantity, given).items():
        for name, value in by_quantity.items():
            quantities.setdefault(name, {})[key] = value
    settings = values_of(Pair, given)
    if "rtol" in settings or "atol" in settings:
        settings["reason"] = "Set on the command line."
    return Overrides(_sources(values_of(Source, given)), values_of(Reference, given), quantities, settings)


def _sources(values: dict[str, Any]) -> list[dict[str, Any]]:
    files, simulators = values.get("file", []), values.get("simulate", [])
    if "count" in values and not simulators:
        raise RparityError(
            "--datasets counts simulated data sets, so it needs --simulate. To run one by name, use --dataset."
        )
    reading = {name: values[name] for name, key in keys_of(Source) if key.group == READING and name in values}
    args = {name: origin | reading for name, origin in values.get("args", {}).items()}
    if reading and not (files or args):
        raise RparityError(
            "The options for reading tables apply to --data and --arg. In a pair file, set them on the data set."
        )
    stems = [Path(file).stem for file in files]
    sources = [
        {"file": file, "name": stem if stems.count(stem) == 1 else file, "show": True, **reading}
        for file, stem in zip(files, stems, strict=True)
    ]
    for word in simulators:
        name = python_program(word).get("function") or (Path(word).stem if len(simulators) > 1 else None)
        sources.append({"simulate": word, "name": name, "count": values.get("count", _DEFAULT_SIMULATED)})
    return [source | {"args": args} for source in sources or ([{"show": True}] if args else [])]


def _spelled(given: Given, flags: Iterable[str]) -> list[str]:
    words = []
    for flag in filter(given.__contains__, flags):
        for item in given[flag] if isinstance(given[flag], list) else [given[flag]]:
            words += [flag] if item is True else [f"{flag}={item}"] if str(item).startswith("-") else [flag, str(item)]
    return words
