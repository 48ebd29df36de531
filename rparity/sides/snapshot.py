"""A tree of files that is made from a list of entries, and can be put back as it was."""

from __future__ import annotations

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rparity.sides.copying import Entry, stamp_of
from rparity.worker.removal import remove_tree

# Libraries keep compiled code in folders of this name. Undoing that would have every call compile it again.
COMPILED = "__pycache__"


class Snapshot:
    """`entries` are by path, parents first. `store` is a folder for copies of what the program has made."""

    def __init__(self, entries: dict[str, Entry], store: str) -> None:
        self._first, self._store, self._stored = entries, store, 0
        self._stamps: dict[str, tuple[int, ...]] = {}
        # Of the first entries, those that a program has read, and the paths that it has written.
        self.read: set[str] = set()
        self.written: set[str] = set()
        self._adopt(entries)
        for path, entry in entries.items():
            _make(path, entry)
        self._seal(list(entries))

    def is_touched(self) -> bool:
        """True also where a file was made and removed again."""
        return any(stamp_of(path) != stamp for path, stamp in self._stamps.items())

    def restore(self) -> None:
        """No program may be writing. Parents come first, so that a link that has replaced one is never followed."""
        touched = []
        for path, stamp in self._stamps.items():
            if stamp_of(path) != stamp:
                touched.append(path)
                self.note_reading([path])
                self._put_back(path, self._entries[path])
        self._seal(touched)

    def accept(self) -> None:
        """Make the present state the one to go back to."""
        touched = self._touched()
        self.note_reading(touched)
        entries = dict(self._entries)
        for changed in list(self._differences(touched)):
            if changed in entries:
                entries = {path: entry for path, entry in entries.items() if not f"{path}/".startswith(f"{changed}/")}
            added = dict(self._found(changed))
            entries |= added
            touched += added
        self._adopt(entries)
        self._seal([path for path in touched if path in entries])

    def reset(self) -> None:
        """Go back to the very first state."""
        for path, entry in self._entries.items():
            if self._first.get(path) != entry:
                self._stamps[path] = self._stamps[os.path.dirname(path)] = ()
        self._adopt(self._first)
        self.restore()
        self.note_reading()
        self._seal(list(self.read))
        self.read, self.written = set(), set()

    def note_reading(self, paths: Iterable[str] | None = None) -> None:
        for path in self._first if paths is None else paths:
            with suppress(OSError):
                status = os.lstat(path)
                # One that has been replaced shows nothing of the original.
                if (
                    status.st_atime_ns
                    and path in self._first
                    and self._stamps.get(path, ())[1:2] in ((), (status.st_ino,))
                ):
                    self.read.add(path)

    def _adopt(self, entries: dict[str, Entry]) -> None:
        self._entries = dict(sorted(entries.items(), key=lambda item: item[0].count("/")))
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        for path in entries:
            self._children[os.path.dirname(path)].add(path)
        # A link cannot change unless its folder does.
        self._stamps = {
            path: self._stamps.get(path, ()) for path, entry in self._entries.items() if not stat.S_ISLNK(entry.mode)
        }

    def _seal(self, paths: list[str]) -> None:
        """Old times are set last, so that any later write shows even within one tick of the clock."""
        for path in paths:
            with suppress(FileNotFoundError):
                os.utime(path, ns=(0, self._entries[path].modified_ns), follow_symlinks=False)
            if path in self._stamps:
                self._stamps[path] = stamp_of(path)

    def _touched(self) -> list[str]:
        return [path for path, stamp in self._stamps.items() if stamp_of(path) != stamp]

    def _differences(self, touched: list[str]) -> Iterator[str]:
        """What was changed, added or removed."""
        for path in touched:
            entry = self._entries[path]
            if stat.S_ISDIR(entry.mode) and stamp_of(path)[:1] == self._stamps[path][:1]:
                yield from self._strangers(path)
                yield from self._broken_links(path)
            else:
                yield path

    def _strangers(self, folder: str) -> list[str]:
        paths = (os.path.join(folder, name) for name in os.listdir(folder) if name != COMPILED)
        return [path for path in paths if path not in self._entries]

    def _broken_links(self, folder: str) -> list[str]:
        links = [path for path in self._children[folder] if path not in self._stamps]
        self.note_reading(links)
        broken = [path for path in links if _target(path) != self._entries[path].source]
        # Looking at a link counts as reading it.
        self._seal([path for path in links if path not in broken])
        return broken

    def _put_back(self, path: str, entry: Entry) -> None:
        status = os.lstat(path) if os.path.lexists(path) else None
        if not (is_folder := stat.S_ISDIR(entry.mode)):
            self.written.add(path)
        # A file is rewritten in place, since the loaded program may hold it open.
        if status and stat.S_IFMT(status.st_mode) == stat.S_IFMT(entry.mode) and (is_folder or status.st_nlink == 1):
            os.chmod(path, entry.mode if is_folder else stat.S_IRUSR | stat.S_IWUSR)
            if not is_folder:
                _make(path, entry)
        else:
            remove_tree(path)
            _make(path, entry)
        if is_folder:
            for stranger in self._strangers(path):
                self.written.add(stranger)
                remove_tree(stranger)
            for link in self._broken_links(path):
                remove_tree(link)
                _make(link, self._entries[link])
                self._seal([link])

    def _found(self, path: str) -> Iterator[tuple[str, Entry]]:
        """The entries that would make this path again."""
        if not os.path.lexists(path):
            return
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            yield path, Entry(status.st_mode, status.st_mtime_ns - 1)
            for name in set(os.listdir(path)) - {COMPILED}:
                yield from self._found(os.path.join(path, name))
        elif stat.S_ISLNK(status.st_mode):
            yield path, Entry.link_to(os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            self._stored += 1
            source = shutil.copyfile(path, os.path.join(self._store, str(self._stored)))
            yield path, Entry(status.st_mode, status.st_mtime_ns - 1, source)
        else:
            # A socket or a pipe is left alone for as long as it lasts.
            yield path, Entry.link_to("")


def _make(path: str, entry: Entry) -> None:
    if stat.S_ISLNK(entry.mode):
        if entry.source:
            os.symlink(entry.source, path)
        return
    # The original may have gone since it was listed.
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(entry.mode):
            os.mkdir(path)
        else:
            shutil.copyfile(entry.source, path)
        os.chmod(path, stat.S_IMODE(entry.mode))


def _target(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:
        return ""
