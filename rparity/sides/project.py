"""Which folder is a program's project, and where else the program may write."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import platformdirs

from rparity.worker.linux import SYSTEM_FOLDERS

VERSION_CONTROL = (".git", ".hg", ".svn")


class Project(NamedTuple):
    """`needed` are the program's own files and folders, from which the copy spreads. All paths are real ones."""

    root: Path
    needed: tuple[Path, ...]
    writable: tuple[Path, ...]


def project_of(folder: Path, files: Iterable[Path], anchors: Iterable[Path], writable: Iterable[Path]) -> Project:
    """For a program that works in `folder`. `anchors`, such as the command's folder, belong to it if they hold it.

    The root is that of the repository or RStudio project, and otherwise the outermost anchor.
    """
    folder = folder.resolve()
    holding = [anchor for anchor in map(Path.resolve, anchors) if folder.is_relative_to(anchor) and anchor.parent.name]
    start = min([folder, *holding], key=lambda path: len(path.parts))
    root = next((path for path in (start, *start.parents) if not is_shared(path) and _is_marked(path)), start)
    needed = [path for path in (folder, *map(Path.resolve, files)) if path.is_relative_to(root)]
    settings = (value for name, value in os.environ.items() if "CACHE" in name or name == "MPLCONFIGDIR")
    named = [Path(value).resolve() for value in settings if value.startswith(os.sep)]
    caches = [*map(Path, SYSTEM_FOLDERS), platformdirs.user_cache_path(), *_own_folders()]
    # A cache inside the project is in the copy.
    caches += [path for path in named if not path.is_relative_to(root)]
    allowed = {path.resolve() for path in (*caches, *writable) if os.path.isdir(path)}  # noqa: PTH112 - never raises
    # Whatever is allowed, the program's own folder stays out of reach.
    return Project(root, tuple(needed), tuple(sorted(path for path in allowed if not folder.is_relative_to(path))))


def cache_variables() -> dict[str, str]:
    """A library cannot make its own folder in the user's home, so it is sent to the cache folder."""
    cache = platformdirs.user_cache_path()
    absent = (setting for folder, setting in _own_folders().items() if not folder.is_dir())
    return {name: value.format(cache) for name, value in absent if name not in os.environ}


def _own_folders() -> dict[Path, tuple[str, str]]:
    """Of libraries that cannot work without them, each with the variable that moves it."""
    return {
        platformdirs.user_config_path("matplotlib"): ("MPLCONFIGDIR", "{}/matplotlib"),
        Path.home() / ".pytensor": ("PYTENSOR_FLAGS", "base_compiledir={}/pytensor"),
    }


def is_shared(folder: Path) -> bool:
    """It holds many unrelated things."""
    return folder in (Path.home(), Path(tempfile.gettempdir()), Path(folder.anchor))


def _is_marked(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (*VERSION_CONTROL, ".here")) or any(folder.glob("*.Rproj"))
