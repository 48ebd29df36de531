"""How the Linux kernel keeps a process to its workspace. Both ways also hold for compiled code and child processes.

With mounts of its own, a process sees its copy in the project's place, and all else read-only. Where a system forbids
that, as Docker and Ubuntu do, Landlock refuses its writes outside the workspace. Run as a script, this file exits with
0 if mounts are allowed. The calls go through ctypes, since a worker can count on no package.
"""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import platform
import re
import stat
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

Protection = Literal["mounts", "landlock", "none"]
# Shared memory and semaphores are files here, and a process sets its own properties there.
SYSTEM_FOLDERS = ("/dev/shm", "/proc")

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_AT_CWD, _AT_RECURSIVE, _READ_ONLY = -100, 0x8000, 1
_MOUNT_SETATTR, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 442, 444, 445, 446
_SUBREAPER, _NO_NEW_PRIVILEGES, _CAPABILITIES_VERSION, _MAP_FIXED = 36, 38, 0x20080522, 0x10
# Landlock's rights: to write a file, to make and remove entries (version 1), to move them (2), to truncate (3).
_WRITE, _MAKE_AND_REMOVE, _MOVE, _TRUNCATE = 0x2, 0x1FF0, 0x2000, 0x4000

_libc = ctypes.CDLL(None, use_errno=True)


class View(NamedTuple):
    """`original` is shown at `place`. What is written there lands in the folder `changes`."""

    original: str
    place: str
    changes: str


class Confinement(NamedTuple):
    """The process may write only in `workspace` and `writable`.

    With mounts, `copy` stands in the place of `project`, and each of `views` shows originals that were not copied.
    """

    protection: Protection
    workspace: str
    variables: dict[str, str]
    project: str
    copy: str
    views: Sequence[View]
    writable: Sequence[str]


def best_protection() -> Protection:
    """Mounts are tried in another process, since a half-refused attempt cannot be undone."""
    if sys.platform != "linux":
        return "none"
    trial = subprocess.run([sys.executable, "-I", "-S", __file__], stdin=subprocess.DEVNULL, capture_output=True)
    return "mounts" if trial.returncode == 0 else "landlock" if _landlock_version() > 0 else "none"


def confine(confinement: Confinement) -> None:
    """For the rest of this process's life. It must have a single thread."""
    if confinement.protection == "mounts":
        _confine_by_mounts(confinement)
    elif confinement.protection == "landlock":
        _confine_by_landlock([confinement.workspace, *confinement.writable])


def release_inherited_files(confinement: Confinement) -> None:
    """A fork shares its parent's open files and memory maps, and could write to the originals through them."""
    for name in os.listdir("/proc/self/fd") if sys.platform == "linux" else ():  # noqa: PTH208 - stays open in iterdir
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(int(name)).st_mode):
                _reopen(int(name), confinement)
    with suppress(OSError):
        for start, end, offset, path in re.findall(
            r"^(\w+)-(\w+) rw.s (\w+) \S+ \d+ +(/(?!dev/).*)$", Path("/proc/self/maps").read_text(), re.MULTILINE
        ):
            with suppress(OSError), Path(path).open("rb") as file:
                place = ctypes.c_void_p(int(start, 16)), ctypes.c_size_t(int(end, 16) - int(start, 16))
                access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
                _libc.mmap(*place, access, flags, file.fileno(), ctypes.c_long(int(offset, 16)))


@contextmanager
def rounding(mode: int) -> Iterator[None]:
    """The processor rounds down, up or towards zero, for the modes 1 to 3."""
    library = ctypes.CDLL("libm.so.6")
    library.fesetround(mode << (22 if platform.machine() == "aarch64" else 10))
    try:
        yield
    finally:
        library.fesetround(0)


def adopt_orphans() -> None:
    """So that what a program leaves running in the background is still found, and ended, as this process's child."""
    if sys.platform == "linux":
        _libc.prctl(_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def waits_for_a_thread(pid: int) -> bool:
    with suppress(OSError):
        return "futex" in Path(f"/proc/{pid}/wchan").read_text()
    return False


def _reopen(descriptor: int, confinement: Confinement) -> None:
    """On the file's copy, if it has one. Otherwise writes go nowhere, or fail."""
    link = Path(f"/proc/self/fd/{descriptor}")
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
    try:
        opened = os.open(confinement.copy / link.readlink().relative_to(confinement.project), flags)
    except (OSError, ValueError):
        opened = os.open(os.devnull, flags) if flags & os.O_WRONLY else os.open(link, os.O_RDONLY)
    os.lseek(opened, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    os.dup2(opened, descriptor, inheritable=False)
    os.close(opened)


def _confine_by_mounts(confinement: Confinement) -> None:
    _, workspace, _, project, copy, views, writable = confinement
    is_privileged = _enter_own_mounts()
    for folder in (workspace, *writable):
        _mount(folder, folder, _BIND | _RECURSIVE)
    mount_points = [os.fsdecode(_unescaped(line.split()[4])) for line in _mount_table()]
    opened = [workspace, *writable]
    for view in views:
        # An overlay would hide whatever else is mounted inside.
        hides = any(_is_inside(point, view.original) and not _is_inside_any(point, opened) for point in mount_points)
        if not hides and _overlay(view, is_privileged):
            opened.append(view.place)
        else:
            _mount(view.original, view.place, _BIND | _RECURSIVE)
    for folder in (workspace, *writable):
        if _is_inside(folder, project) and project != "/":
            # The copy has an empty folder here, and is about to hide the real one.
            _mount(folder, copy + folder[len(project) :], _BIND | _RECURSIVE)
            opened.append(copy + folder[len(project) :])
    _set_read_only("/", True)
    for folder in opened:
        # It may have been read-only all along.
        with suppress(OSError):
            _set_read_only(folder, False)
    for view in views:
        if view.place in opened and _is_inside(workspace, project) and project != "/":
            _set_read_only(copy + view.place[len(project) :], False)
    if project != "/":
        _mount(copy, project, _BIND | _RECURSIVE)
    if os.getuid():
        # A new namespace comes with rights over the user's own read-only files, which a plain run lacks.
        _checked(_libc.capset(struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24)))


def _enter_own_mounts() -> bool:
    """Returns whether that needed no user namespace, in which root could not read other users' files."""
    user, group = os.geteuid(), os.getegid()
    if not (is_privileged := _libc.unshare(_CLONE_NEWNS) == 0):
        _checked(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNS))
        for name, line in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
            Path("/proc/self", name).write_text(line)
    _mount("none", "/", _PRIVATE | _RECURSIVE)
    return is_privileged


def _overlay(view: View, is_privileged: bool) -> bool:
    # By descriptor, since a comma or a colon in a path would split the options.
    layers = {"lowerdir": view.original, "upperdir": view.changes, "workdir": f"{view.changes}-work"}
    descriptors = {option: os.open(path, os.O_PATH) for option, path in layers.items()}
    options = [f"{option}=/proc/self/fd/{descriptor}" for option, descriptor in descriptors.items()]
    # Without `volatile`, the end of the process would wait for the whole disk to be synced.
    options += ["volatile", "redirect_dir=on" if is_privileged else "userxattr"]
    try:
        return _libc.mount(b"overlay", os.fsencode(view.place), b"overlay", 0, ",".join(options).encode()) == 0
    finally:
        for descriptor in descriptors.values():
            os.close(descriptor)


def _mount(source: str, target: str, flags: int) -> None:
    _checked(_libc.mount(os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(flags), None), target)


def _set_read_only(path: str, is_read_only: bool) -> None:
    """Read-only for all that is mounted below, but writable only for the one mount."""
    attributes = struct.pack("4Q", *((_READ_ONLY, 0) if is_read_only else (0, _READ_ONLY)), 0, 0)
    depth = _AT_RECURSIVE if is_read_only else 0
    _checked(_syscall(_MOUNT_SETATTR, _AT_CWD, os.fsencode(path), depth, attributes, len(attributes)), path)


def _mount_table() -> list[bytes]:
    return Path("/proc/self/mountinfo").read_bytes().splitlines()


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), path)


def _is_inside(path: str, folder: str) -> bool:
    return path != folder and path.startswith(folder.rstrip("/") + "/")


def _is_inside_any(path: str, folders: Sequence[str]) -> bool:
    return any(path == folder or _is_inside(path, folder) for folder in folders)


def _landlock_version() -> int:
    return _syscall(_CREATE_RULESET, None, 0, 1)


def _confine_by_landlock(writable: Sequence[str]) -> None:
    version = _landlock_version()
    of_files = _WRITE | (_TRUNCATE if version >= 3 else 0)
    every = of_files | _MAKE_AND_REMOVE | (_MOVE if version >= 2 else 0)
    ruleset = _checked(_syscall(_CREATE_RULESET, struct.pack("Q", every), 8, 0))
    devices = [str(path) for path in Path("/dev").iterdir() if path.is_char_device() and not path.is_symlink()]
    rights = dict.fromkeys([*devices, "/dev/pts"], of_files) | dict.fromkeys(writable, every)
    for path, allowed in rights.items():
        with suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_PATH)
            _checked(_syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0), path)
            os.close(descriptor)
    _checked(_libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(_syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _syscall(*arguments: Any) -> int:
    return _libc.syscall(*(ctypes.c_long(item) if isinstance(item, int) else item for item in arguments))


def _checked(result: int, path: str | None = None) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), path)
    return result


if __name__ == "__main__":
    _enter_own_mounts()
    _mount("/dev", "/dev", _BIND | _RECURSIVE)
    _set_read_only("/", True)
