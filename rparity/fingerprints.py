"""Short strings that change whenever something a result depends on changes."""

import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rparity.locations import PACKAGE

ABSENT = "absent"
_LISTING, _DEEP = " listed as ", "deep:"
_LARGE_BYTES = 100_000_000
_SOURCES = (".py", ".r", ".sh")
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")
_OF_THE_MACHINE = ("HOME", "USER", "LOGNAME", "PATH", "TMPDIR", "HOSTNAME", "CI")
_SYSTEM = ("/etc/", "/usr/", "/bin/", "/lib/", "/run/")


def digest(content: Any) -> str:
    encoded = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True, default=str).encode()
    return hashlib.sha256(encoded).hexdigest()


def listing(folder: str, pattern: str) -> str:
    """What stands for the names in a folder that match a pattern, wherever a path is expected."""
    return f"{folder}{_LISTING}{pattern}"


def subject_of(path: str) -> str:
    """A path or a listing, as the subject of a sentence."""
    folder, is_listing, _ = path.partition(_LISTING)
    return f"the list of files in {folder}" if is_listing else path


def signature(path: str | Path) -> str:
    """Of a file's content, or of the names in a folder that match a pattern."""
    folder, is_listing, pattern = str(path).partition(_LISTING)
    try:
        if is_listing:
            # Python reads POSIX's character classes otherwise, so such a pattern is taken to match all.
            found = Path(folder).glob("**/*" if pattern.startswith(_DEEP) else "*")
            pattern = "" if "[:" in pattern else pattern.removeprefix(_DEEP)
            names = (os.path.relpath(entry, folder) for entry in found if re.search(pattern, entry.name))
            return digest(sorted(name for name in names if not re.search(r"(^|/)(\.|__pycache__)", name)))
        if not stat.S_ISREG(Path(path).stat().st_mode):
            return "not a file"
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError, re.error):
        return ABSENT


def quick_signature(path: str | Path, on_this_machine: bool = True) -> str:
    """Hashing a large file would take longer than most runs, so its size stands in, with its times if they can."""
    with suppress(OSError, ValueError):
        if (status := Path(path).stat()).st_size > _LARGE_BYTES:
            times = f", {status.st_mtime_ns}, {status.st_ctime_ns}" if on_this_machine else ""
            return f"{status.st_size:,} bytes{times}"
    return signature(path)


def edited_since(paths: Iterable[str], moment_ns: int) -> list[str]:
    """A file that was saved while a program ran may not be the one that it read."""
    return [
        path
        for path in paths
        if os.access(path, os.R_OK)
        and Path(path).is_file()
        and moment_ns < Path(path).stat().st_mtime_ns <= time.time_ns()
    ]


def variables_signature(files: Iterable[str]) -> str:
    """Of the environment variables that these source files mention. All of them would change with every shell."""
    words: set[str] = set()
    for file in filter(lambda file: file.lower().endswith(_SOURCES), files):
        with suppress(OSError):
            words.update(re.findall(r"""(?<=["'${])\w+""", Path(file).read_text(errors="replace")))
    return digest({name: value for name, value in os.environ.items() if name in words and name not in _OF_THE_SHELL})


def variables_read_by_r(files: Iterable[str]) -> dict[str, str]:
    """Those that R code asks for by name. The hash is too short to give a secret away."""
    sources = (
        Path(file).read_text(errors="replace") for file in files if file.lower().endswith(".r") and Path(file).is_file()
    )
    names = {name for source in sources for name in re.findall(r"""Sys\.getenv\(\s*["'](\w+)""", source)}
    return {name: variable_signature(name) for name in sorted(names.difference(_OF_THE_SHELL, _OF_THE_MACHINE))}


def variable_signature(name: str) -> str:
    return digest(os.environ[name])[:4] if name in os.environ else ABSENT


def installed_signature(paths: Iterable[str]) -> str:
    """Installed packages have thousands of files, so their sizes and times stand in for their content."""
    facts = []
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116 - three times quicker than through Path
            facts.append((status.st_size, status.st_mtime_ns))
        except OSError:
            facts.append((0, 0))
    return digest(facts)


def project_files(paths: Iterable[str], folder: Path, sign: Callable[[str], str] = signature) -> dict[str, str]:
    """Signatures by path from `folder`, without what belongs to this machine and would differ on the next."""
    files = {}
    for path in paths:
        location, is_listing, pattern = path.partition(_LISTING)
        relative = os.path.relpath(location, folder)
        outside = relative.startswith("..")
        if outside and is_system_file(location, folder):
            continue
        found = sign(path)
        if found != "not a file" and not (outside and found == ABSENT):
            files[relative + is_listing + pattern] = found
    return dict(sorted(files.items()))


def is_system_file(path: str, folder: Path) -> bool:
    """A project in /usr/src still owns its neighbours there."""
    return path.startswith(_SYSTEM) and Path(path).parts[:3] != folder.parts[:3]


@cache
def harness_signature() -> str:
    sources = sorted(path for suffix in ("py", "R", "j2", "css") for path in PACKAGE.rglob(f"*.{suffix}"))
    return digest([signature(path) for path in sources])
