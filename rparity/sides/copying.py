"""What a workspace holds: the project, copied outwards from the program for as long as a budget lasts.

The rest, and the project's surroundings, are links. Paths are strings here, since pathlib would take most of the time.
"""

from __future__ import annotations

import heapq
import os
import stat
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from rparity.errors import RparityError
from rparity.sides.project import VERSION_CONTROL, Project, is_shared

MAX_ENTRIES = 200_000
_MOST_LINKS_BESIDE, _MOST_LINKS_ABOVE = 2000, 200
# A folder that holds one of these is an installation or a cache, and none of the user's work.
_NOT_WORK = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".package-lock.json"}
_SYSTEM = ("/dev", "/proc", "/sys")


class Entry(NamedTuple):
    """A file's `source` is the file that it is copied from, and a link's is its target."""

    mode: int
    modified_ns: int = 0
    source: str = ""

    @classmethod
    def link_to(cls, target: str) -> Entry:
        return cls(stat.S_IFLNK, source=target)


@dataclass
class Budget:
    entries: int
    size: int
    file_size: int
    takes_hidden_folders: bool = True


class Selection:
    """`entries` are by the original's path, parents first.

    `uncopied` are the originals that were left out, which the workspace must link to. `seen` has the state of the rest.
    """

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.uncopied: list[str] = []
        self.seen: dict[str, tuple[int, ...]] = {}

    def is_current(self) -> bool:
        """Whether the originals are as they were."""
        return all(stamp_of(path) == stamp for path, stamp in self.seen.items())


def stamp_of(path: str) -> tuple[int, ...]:
    try:
        return _stamp(os.lstat(path))
    except OSError:
        return ()


def select(project: Project, inside: Budget, beside: Budget, reserved: list[str]) -> Selection:
    """`beside` is for the folder that holds the project, unless many share it. The rest is only linked.

    The `reserved` folders stay empty.
    """
    root, selection = str(project.root), Selection()
    way_down = [str(folder) for folder in reversed(project.root.parents)]
    for folder in way_down:
        selection.entries[folder] = Entry(stat.S_IFDIR | stat.S_IRWXU)
    needed = [str(path) for path in project.needed]
    _Spreading(selection, inside, needed, [path for path in reserved if _is_within(path, root)]).spread(root)
    if beside.size and not is_shared(project.root.parent):
        _Spreading(selection, beside, [], reserved).spread(way_down[-1], optional=True)
    for folder in reversed(way_down):
        entries = _MOST_LINKS_BESIDE if folder == way_down[-1] else _MOST_LINKS_ABOVE
        _Spreading(selection, Budget(entries, size=0, file_size=0), [], reserved).spread(folder, optional=True)
    selection.uncopied = list(dict.fromkeys(selection.uncopied))
    return selection


class _Spreading:
    """Lists folders, the nearest to the program first and hidden ones last."""

    def __init__(self, selection: Selection, budget: Budget, needed: list[str], reserved: list[str]) -> None:
        self._selection, self._budget, self._reserved = selection, budget, reserved
        self._start = needed[0] if needed else ""
        self._required = {step for path in (*needed, *reserved) for step in _with_parents(path)} if needed else set()
        self._waiting: list[tuple[bool, int, str]] = []

    def spread(self, top: str, optional: bool = False) -> None:
        """If `optional`, `top` is already there, and stays as it is unless its entries fit the budget."""
        if not optional:
            self._waiting.append((False, 0, top))
        elif (listing := self._listing(top)) is not None:
            self._take_entries(listing, False)
        while self._waiting:
            is_hidden, _, folder = heapq.heappop(self._waiting)
            listing = [] if folder in self._reserved else self._listing(folder)
            is_work = listing is not None and _NOT_WORK.isdisjoint(entry.name for entry in listing)
            if listing is None or not (is_work or folder in self._required):
                self._selection.uncopied.append(folder)
                continue
            status = os.stat(folder)
            self._selection.entries[folder] = Entry(status.st_mode | stat.S_IRWXU, status.st_mtime_ns)
            if not optional and folder not in self._reserved:
                self._selection.seen[folder] = _stamp(status)
            self._take_entries(listing, is_hidden)

    def _listing(self, folder: str) -> list[os.DirEntry] | None:
        """None if it is unreadable or too long."""
        is_required = folder in self._required
        most = MAX_ENTRIES if is_required else max(self._budget.entries, 0)
        try:
            with os.scandir(folder) as entries:
                listing = list(islice(entries, most + 1))
        except OSError:
            return None
        if len(listing) > most and is_required:
            raise RparityError(f"{folder} has over {MAX_ENTRIES:,} entries. Keep the programs in a smaller folder.")
        return listing if len(listing) <= most else None

    def _take_entries(self, listing: list[os.DirEntry], is_hidden: bool) -> None:
        selection, budget = self._selection, self._budget
        room, budget.entries = budget.entries, budget.entries - len(listing)
        files = []
        for entry in listing:
            path, name = entry.path, entry.name
            # Python's cached bytecode can miss an edit that keeps the file's size within one second.
            if path in selection.entries or name == "__pycache__":
                continue
            if not budget.size and path not in self._required:
                selection.uncopied.append(path)
            elif entry.is_dir(follow_symlinks=False):
                self._queue(path, is_hidden or name.startswith("."))
            elif status := _status(entry):
                selection.seen[path] = _stamp(status)
                files.append((path not in self._required, status.st_size, path, status))
        for number, (is_optional, size, path, status) in enumerate(sorted(files)):
            fits = not is_optional or (number < room and size <= min(budget.file_size, budget.size))
            if stat.S_ISLNK(status.st_mode):
                selection.entries[path] = Entry.link_to(os.path.realpath(path))
            elif fits and stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK):
                selection.entries[path] = Entry(status.st_mode, status.st_mtime_ns, path)
                budget.size = max(budget.size - size, 1)
            else:
                selection.uncopied.append(path)

    def _queue(self, folder: str, is_hidden: bool) -> None:
        is_history = os.path.basename(folder) in VERSION_CONTROL
        if folder in self._required:
            heapq.heappush(self._waiting, (False, 0, folder))
        elif is_history or folder in _SYSTEM or (is_hidden and not self._budget.takes_hidden_folders):
            self._selection.uncopied.append(folder)
        else:
            heapq.heappush(self._waiting, (is_hidden, _distance(self._start or folder, folder), folder))


def _status(entry: os.DirEntry) -> os.stat_result | None:
    try:
        return entry.stat(follow_symlinks=False)
    except OSError:
        return None


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _with_parents(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [path] if parent == path else [path, *_with_parents(parent)]


def _is_within(path: str, folder: str) -> bool:
    return folder in _with_parents(path)


def _distance(start: str, folder: str) -> int:
    return len(set(_with_parents(start)).symmetric_difference(_with_parents(folder)))
