"""`rparity doctor`: what a run would use, tried for real."""

import importlib.metadata
import os
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from rparity import __version__
from rparity.engine.threads import available_cores, check
from rparity.errors import RparityError
from rparity.locations import cache_folder
from rparity.pair.model import Pair
from rparity.pair.study import Overrides, study_of_programs
from rparity.sides.interpreter import PortPython
from rparity.sides.roster import Roster, r_of

_PYTHON_PACKAGES = ("numpy", "scipy", "pandas", "pyarrow", "snakemake", "py-rattler")
_PROTECTIONS = {
    "mounts": "mounts: the copy stands in the project's place, and the kernel refuses writes elsewhere",
    "landlock": "Landlock: the kernel refuses writes outside the copy, those to a full path in the project too",
    "none": "a copy alone: this kernel cannot stop a write to a full path, and files past 2 GB are left out",
}
_ROOM_FOR_R = 2e9
_PROBE = {
    "probe.R": (
        "run <- function(data) list(text = data$text, characters = nchar(data$text), x = drop(solve(diag(2) * 2, "
        "data$x)))"
    ),
    "probe.py": 'def run(data): return {"text": data.text, "characters": data.text.str.len(), "x": data.x / 2}',
    "probe.csv": "text,x\nnaïve,0.1\n日本,1e-300\n",
}


def execute(arguments: Namespace) -> int:
    problems: list[str] = []
    with Roster() as roster, tempfile.TemporaryDirectory(prefix="rparity-") as scratch:
        python = PortPython(arguments.python)
        packages = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _PYTHON_PACKAGES)
        own = {"Cores": str(available_cores()), "Cache": str(cache_folder()), "Packages": packages}
        _section(f"rparity {__version__}", own | {"Workspace": _PROTECTIONS[roster.workspaces.protection]})
        _section("Python side", {**roster.launcher.about(python), "Program": str(python.executable)})
        for number, version in enumerate(arguments.r_version or [None]):
            (folder := Path(scratch, str(number))).mkdir()
            try:
                problems += _examine_r(arguments, version, roster, folder)
            except RparityError as error:
                problems.append(str(error))
    for problem in problems:
        print(f"\nProblem: {problem}")
    if not problems:
        print("\nNo problems found.")
    return 2 if problems else 0


def _examine_r(arguments: Namespace, version: str | None, roster: Roster, folder: Path) -> Iterator[str]:
    for name, content in _PROBE.items():
        (folder / name).write_text(content, encoding="utf-8")
    chosen = {"version": version, "packages": arguments.r_package, "python": arguments.r_python}
    overrides = Overrides([folder / "probe.csv"], chosen, settings={"python": arguments.python})
    study = study_of_programs(folder / "probe.R", folder / "probe.py", overrides)
    environment = r_of(study.pair)
    if not environment.is_installed:
        _section("R side", {"State": f"not installed yet; the first check installs {', '.join(environment.specs)}"})
        yield from _obstacles_to_installing()
        return
    about = roster.launcher.about(environment)
    record = check([study], "", roster, Path(tempfile.mkdtemp(dir=folder.parent)), cores=1, shrink=False).run.pairs[0]
    _section(
        "R side",
        {
            **about,
            "Python": str(environment.executable),
            "Packages": _r_packages(study.pair, record.provenance.r, about),
        },
    )
    yield from (f"A small comparison could not be run: {fault.message}" for fault in record.faults)
    if record.failing:
        yield "Text or numbers change on their way through R. Set LC_ALL to a UTF-8 locale that `locale -a` lists."
    if about["Sorts as"] != "a A b B":
        print(
            "  Note: this locale sorts capitals first, unlike most desktops, which changes factor levels. "
            "See LC_ALL and LC_COLLATE."
        )


def _r_packages(pair: Pair, facts: dict[str, str], about: dict[str, str]) -> str:
    """R's own packages have R's version, and need no listing."""
    asked = pair.reference.package_names
    others = (
        f"{name} {fact}" for name, fact in facts.items() if name not in about and (fact != about["R"] or name in asked)
    )
    return ", ".join(others) or "none beyond R's own; add others with --r-package"


def _obstacles_to_installing() -> Iterator[str]:
    existing = next(folder for folder in (cache_folder(), *cache_folder().parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield f"{existing} is not a folder that you can write to. Set XDG_CACHE_HOME to one."
    elif shutil.disk_usage(existing).free < _ROOM_FOR_R:
        yield f"R needs 2 GB in {cache_folder()}. Free some space, or set XDG_CACHE_HOME to another folder."


def _section(title: str, facts: dict[str, str]) -> None:
    print(title, *(f"  {name:<10} {fact}" for name, fact in facts.items()), sep="\n")
