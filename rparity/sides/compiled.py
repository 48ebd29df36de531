"""Keeps what libraries such as Numba compile beside a project's source, from one workspace to the next.

It is kept only while no Python file of the project has changed, so it can never be older than the code.
"""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rparity.fingerprints import digest
from rparity.locations import cache_folder
from rparity.sides.copying import Selection
from rparity.sides.snapshot import COMPILED


class CompiledCode:
    def __init__(self, root: Path, selection: Selection, copy: str) -> None:
        sources = sorted((path, stamp) for path, stamp in selection.seen.items() if path.endswith(".py"))
        self._kept = cache_folder() / "compiled" / digest(str(root))[:16] / digest(sources)[:16]
        self._copy = copy
        self._folders = {f"{path.rpartition('/')[0]}/{COMPILED}" for path, _ in sources}

    def bring(self) -> None:
        _copy_new(self._folders, str(self._kept), self._copy)

    def keep(self) -> None:
        if _copy_new(self._folders, self._copy, str(self._kept)):
            for outdated in set(self._kept.parent.iterdir()) - {self._kept}:
                shutil.rmtree(outdated, ignore_errors=True)


def _copy_new(folders: Iterable[str], source: str, target: str) -> bool:
    """A folder arrives whole, in one rename, since its index and its data belong together."""
    copied = False
    for folder in folders:
        with suppress(OSError):
            found = [
                file for file in Path(source + folder).iterdir() if file.suffix != ".pyc" and not file.is_symlink()
            ]
            place = Path(target + folder)
            if len(found) > (len(list(place.iterdir())) if place.exists() else 0):
                place.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=place.parent) as staging:
                    for file in found:
                        shutil.copyfile(file, Path(staging, file.name))
                    shutil.rmtree(place, ignore_errors=True)
                    Path(staging).rename(place)
                copied = True
    return copied
