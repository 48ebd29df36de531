"""A workspace: the private copy of a project in which one loaded program runs.

In its folder, `copy/` mirrors the project's full path, so that `../data` leads where it should. What was not copied is
a link. It leads to a view in which writes are private where the kernel allows that, and otherwise to the original,
which the kernel then guards. Where nothing would guard it, it leads nowhere.
"""

from __future__ import annotations

import os
import stat
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rparity.locations import PACKAGE
from rparity.sides.compiled import CompiledCode
from rparity.sides.copying import Budget, Entry, select, stamp_of
from rparity.sides.project import VERSION_CONTROL, Project, cache_variables
from rparity.sides.reading import dependencies
from rparity.sides.snapshot import COMPILED, Snapshot
from rparity.worker.linux import Confinement, Protection, View, best_protection
from rparity.worker.removal import remove_tree

_NEAR = Budget(entries=2000, size=64 << 20, file_size=16 << 20)
_NOTHING = Budget(entries=0, size=0, file_size=0)
_BESIDE = Budget(entries=500, size=16 << 20, file_size=16 << 20, takes_hidden_folders=False)
# For the project, and for what is beside it. docs/workspaces.md states these.
_BUDGETS: dict[Protection, tuple[Budget, Budget]] = {
    "mounts": (replace(_NEAR, takes_hidden_folders=False), _NOTHING),
    "landlock": (_NEAR, _BESIDE),
    "none": (Budget(entries=20_000, size=2 << 30, file_size=2 << 30), _BESIDE),
}
_MOST_SPARE = 4


class Workspace:
    def __init__(self, project: Project, protection: Protection, scratch: str) -> None:
        self.project, self.protection = project, protection
        self._folder = tempfile.mkdtemp(prefix="workspace-", dir=scratch)
        self._copy, self._temporary, self._scratch = f"{self._folder}/copy", f"{self._folder}/tmp", scratch
        # The most specific first.
        self._views = {str(project.root): f"{self._folder}/rest"}
        self._views.setdefault(str(project.root.parent), f"{self._folder}/beside")
        self._changes: dict[str, str] = {}
        self._accepted: dict[str, tuple[int, ...]] = {}
        for folder in (*self._views.values(), f"{self._folder}/store"):
            os.mkdir(folder)
        inside, beside = map(replace, _BUDGETS[protection])
        self._selection = select(project, inside, beside, [scratch, *map(str, project.writable)])
        self._snapshot = Snapshot(self._entries(), f"{self._folder}/store")
        self.compiled = CompiledCode(project.root, self._selection, self._copy)
        self.compiled.bring()

    def confinement(self) -> Confinement:
        """For a new worker. Views cannot be shared between workers, so it gets its own."""
        for original in self._views if self.protection == "mounts" else ():
            self._changes[original] = changes = tempfile.mkdtemp(prefix="changes-", dir=self._folder)
            os.mkdir(f"{changes}-work")
        self._accepted = {}
        root = str(self.project.root)
        views = [View(original, self._views[original], changes) for original, changes in self._changes.items()]
        writable = [str(folder) for folder in self.project.writable]
        variables = cache_variables() | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self._temporary)
        return Confinement(self.protection, self._folder, variables, root, self.inside(root), views, writable)

    def inside(self, path: str | Path) -> str:
        """Where the program finds that file. One outside the project is read where it is."""
        return f"{self._copy}{path}".rstrip("/") if Path(path).is_relative_to(self.project.root) else str(path)

    def outside(self, text: str) -> str:
        """A path or a message, with the user's own paths in place of the workspace's."""
        if self._scratch not in text:
            return text
        for original, place in (*self._views.items(), ("", self._copy)):
            text = text.replace(place, original.rstrip("/"))
        return text.replace(self._temporary, "$TMPDIR").replace(self._folder, "$WORKSPACE")

    @property
    def lacks_files(self) -> bool:
        return self.protection == "none" and bool(self._selection.uncopied)

    def is_current(self) -> bool:
        return self._selection.is_current()

    def is_touched(self) -> bool:
        return self._snapshot.is_touched() or self._written_in_views() != self._accepted

    def dependencies(self, program: str) -> list[str]:
        """The user's files that have been read in the copy, and the folders that have been listed."""
        self._snapshot.note_reading()
        read = [path.removeprefix(self._copy) for path in self._snapshot.read if path.startswith(self._copy)]
        # In a checkout, the worker imports parts of rparity itself from the copy.
        read = [path for path in read if not path.startswith(f"{PACKAGE}/") and path != str(PACKAGE)]
        entries, root = self._selection.entries, self.project.root
        folders = [path for path in read if path in entries and stat.S_ISDIR(entries[path].mode)]
        files = [path for path in read if os.path.isfile(path)]
        return dependencies(files, [folder for folder in folders if Path(folder).is_relative_to(root)], program)

    def missed_writes(self, read: Iterable[str]) -> list[str]:
        """Without mounts, a file that is read by its full path is the original, whatever was written to its copy."""
        written = self._snapshot.written
        return [] if self.protection == "mounts" else [path for path in read if self._copy + path in written]

    def accept(self) -> None:
        """What loading the program has written is there for every call."""
        self._snapshot.accept()
        self._accepted = self._written_in_views()

    def restore(self) -> bool:
        """Undo what calls have written. False if that takes a new worker, since a view cannot be put back."""
        try:
            self._snapshot.restore()
        except OSError:
            return False
        return self._written_in_views() == self._accepted

    def reset(self) -> None:
        """Once its worker has ended."""
        self._snapshot.reset()
        for changes in self._changes.values():
            remove_tree(changes)
            remove_tree(f"{changes}-work")
        self._changes = {}

    def remove(self) -> None:
        remove_tree(self._folder)

    def _entries(self) -> dict[str, Entry]:
        selection = self._selection
        links = {path: Entry.link_to(self._way_to(path)) for path in selection.uncopied}
        if self.protection == "none":
            # Packages such as `here` find the project's root by these.
            links |= {path: Entry(stat.S_IFDIR | stat.S_IRWXU) for path in links if Path(path).name in VERSION_CONTROL}
        entries = {}
        for path, entry in (selection.entries | links).items():
            if stat.S_ISLNK(entry.mode) and path not in links:
                entry = Entry.link_to(self._followed(entry.source))
            elif Path(path) in self.project.writable and self.protection != "mounts":
                entry = Entry.link_to(path)
            entries[f"{self._copy}{path}".rstrip("/")] = entry
        if self._scratch in selection.entries:
            entries[self._copy + self._folder] = Entry(stat.S_IFDIR | stat.S_IRWXU)
        return entries | {self._temporary: Entry(stat.S_IFDIR | stat.S_IRWXU)}

    def _followed(self, target: str) -> str:
        """Where one of the user's own links leads."""
        is_copied = target in self._selection.entries or Path(target).is_relative_to(self.project.root)
        return self._copy + target if is_copied else self._way_to(target)

    def _way_to(self, original: str) -> str:
        if self.protection == "landlock" or any(map(Path(original).is_relative_to, self.project.writable)):
            return original
        for top, place in self._views.items():
            if original.startswith(inside := top.rstrip("/") + "/"):
                return f"{place}/{original.removeprefix(inside)}"
        return original if self.protection == "mounts" else f"{self._folder}/absent"

    def _written_in_views(self) -> dict[str, tuple[int, ...]]:
        written: dict[str, tuple[int, ...]] = {}
        for changes in self._changes.values():
            for folder, folders, files in os.walk(changes):
                # Any write also makes the folders above it.
                is_leaf = not folders and folder != changes
                folders[:] = [name for name in folders if name != COMPILED]
                paths = [folder] * is_leaf + [os.path.join(folder, name) for name in (*files, *folders)]
                written |= {path: stamp_of(path) for path in paths if path == folder or not _is_folder(path)}
        return written


class Workspaces:
    """Hands out workspaces in `scratch`, and keeps a few that were given back, since copying takes time."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._lock = threading.Lock()
        self._spare: list[Workspace] = []

    @cached_property
    def protection(self) -> Protection:
        return best_protection()

    def take(self, project: Project) -> Workspace:
        with self._lock:
            spare = next((workspace for workspace in self._spare if workspace.project == project), None)
            self._spare = [workspace for workspace in self._spare if workspace is not spare]
            protection = self.protection
        if spare and spare.is_current():
            return spare
        if spare:
            spare.remove()
        return Workspace(project, protection, self._scratch)

    def give_back(self, workspace: Workspace) -> None:
        try:
            workspace.reset()
        except OSError:
            workspace.remove()
            return
        with self._lock:
            self._spare.append(workspace)
            surplus, self._spare = self._spare[:-_MOST_SPARE], self._spare[-_MOST_SPARE:]
        for unwanted in surplus:
            unwanted.remove()


def _is_folder(path: str) -> bool:
    return stat.S_ISDIR(os.lstat(path).st_mode)
