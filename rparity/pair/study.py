"""A study: one pair as it is to be run, after the command line has had its say."""

from __future__ import annotations

import difflib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rparity.errors import RparityError, choices
from rparity.pair.keys import keys_of
from rparity.pair.loading import find_pair_file, load_pair, validated
from rparity.pair.model import Pair
from rparity.pair.programs import Function, r_program
from rparity.pair.section import Section
from rparity.pair.sources import Source

# For Monte Carlo comparisons, over a whole run.
FALSE_ALARM_RATE = 1e-3


@dataclass(frozen=True)
class Study:
    """`folder` anchors the paths that records show. `command` repeats the study, and is empty if none can.

    `data_arguments` are the words of the command that choose the data, kept apart so that other data can replace them.
    `inherited` are the keys of `quantities` that were written for other data, and may not apply to these.
    `home` is where a module is looked for first: the pair file's folder, or else that of the command.
    """

    pair: Pair
    folder: Path
    command: tuple[str, ...] = ()
    data_arguments: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    baseline: Path | None = None
    rerun_r: bool = False
    inherited: tuple[str, ...] = ()
    variant: str = ""
    false_alarm_rate: float = FALSE_ALARM_RATE
    home: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        return f"{self.pair.name} ({self.variant})" if self.variant else self.pair.name

    def reproduce(self, dataset: str | None = None) -> str:
        """The command for the whole study, or for one of its data sets."""
        if not self.command:
            return ""
        names = [dataset] if dataset else self.selected
        baseline = ["--baseline", str(self.baseline), *(["--rerun-r"] if self.rerun_r else [])] if self.baseline else []
        return shlex.join([*self.command, *self.data_arguments, *baseline, *(f"--dataset={name}" for name in names)])

    @property
    def r_folder(self) -> Path:
        """That of the R program, or the study's own for a package's function."""
        return self.pair.reference.file.parent if self.pair.reference.file else self.folder

    @property
    def runs_r(self) -> bool:
        return self.baseline is None or self.rerun_r

    def on_r(self, version: str, variant: bool) -> Study:
        changed = _changed(self.pair, {"reference": dict(self.pair.reference) | {"version": version}})
        command = (*self.command, "--r-version", version) if self.command else ()
        return replace(self, pair=changed, command=command, variant=f"R {version}" if variant else "")


@dataclass(frozen=True)
class Overrides:
    """What the command line or a caller changes in a pair. `reference` and `settings` hold pair keys."""

    datasets: Sequence[Any] = ()
    reference: dict[str, Any] = field(default_factory=dict)
    quantities: dict[str, dict[str, Any]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


def study_of_file(name_or_path: str | Path, overrides: Overrides) -> Study:
    path = find_pair_file(name_or_path)
    pair = load_pair(path)
    known = [
        *pair.parameters,
        *pair.columns.values(),
        *(name for source in pair.datasets for name in source.parameters),
    ]
    # A simulator may return parameters that the pair file does not list, and a saved table then needs them.
    is_open = overrides.datasets and any(source.simulate for source in pair.datasets)
    for name in overrides.settings.get("parameters", ()):
        if name not in known and not (is_open and not difflib.get_close_matches(name, known, cutoff=0.8)):
            raise RparityError(
                f"The pair '{pair.name}' has no parameter '{name}'. {choices(name, dict.fromkeys(known))}"
            )
    inherited = tuple(name for name in pair.quantities if overrides.datasets and name not in overrides.quantities)
    command = ("rparity", "check", str(name_or_path))
    return Study(_overridden(pair, overrides), path.parent, command, inherited=inherited, home=path.parent)


def study_of_programs(reference: str | Path, port: str | Path | Function, overrides: Overrides) -> Study:
    named = r_program(reference)
    name = "-".join(filter(None, (named.get("package") or Path(named["file"]).stem, named.get("function"))))
    fields = {"name": name, "reference": named | overrides.reference, "port": port}
    pair = _overridden(validated(fields, Path.cwd()), replace(overrides, reference={}))
    return Study(pair, pair.reference.file.parent if pair.reference.file else Path.cwd())


def _overridden(pair: Pair, overrides: Overrides) -> Pair:
    quantities = {name: dict(quantity) for name, quantity in pair.quantities.items()}
    for name, settings in overrides.quantities.items():
        quantities[name] = quantities.get(name, {}) | settings
    # A parameter from the command line outranks a data set's own.
    given = overrides.settings.get("parameters", {})
    datasets = overrides.datasets or [_without(source, given) for source in pair.datasets]
    sections = {"reference": _merged(pair.reference, overrides.reference), "quantities": quantities}
    return _changed(pair, _merged(pair, overrides.settings) | sections | {"datasets": datasets})


def _merged(section: Section, given: dict[str, Any]) -> dict[str, Any]:
    fields = dict(section) | given
    for name, key in keys_of(type(section)):
        if key.adds and isinstance(added := given.get(name), dict | list | tuple):
            own = getattr(section, name)
            fields[name] = own | added if isinstance(own, dict) and isinstance(added, dict) else [*own, *added]
    return fields


def _without(source: Source, names: dict[str, Any]) -> Source:
    return source.model_copy(update={"parameters": {k: v for k, v in source.parameters.items() if k not in names}})


def _changed(pair: Pair, fields: dict[str, Any]) -> Pair:
    return validated(dict(pair) | fields, Path.cwd())
