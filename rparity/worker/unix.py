"""All that rparity needs of Unix: forks, signals, process groups, descriptors and locks.

Another platform needs its own version of this file, and may leave `fork` out by setting CAN_FORK to False.
"""

from __future__ import annotations

import fcntl
import os
import select
import signal
import socket
import stat
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

CAN_FORK = True
TMP = "/tmp"
# Long enough for Snakemake to cancel cluster jobs after Ctrl-C.
_GRACE_SECONDS = 20


class Ends(NamedTuple):
    """One party's descriptors: the socket for messages, and the pipe for what the program prints."""

    channel: int
    output: int

    def close(self) -> None:
        os.close(self.channel)
        os.close(self.output)


def connection() -> tuple[Ends, Ends]:
    """The harness's ends and the worker's."""
    ours, theirs = socket.socketpair()
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    return Ends(ours.detach(), reading), Ends(theirs.detach(), writing)


def spawn(
    command: Sequence[str], ends: Ends, variables: Mapping[str, str], folder: str, leads_group: bool
) -> subprocess.Popen:
    """The command gets its channel as a last argument, for `channel_of`."""
    return subprocess.Popen(
        [*command, str(ends.channel)],
        stdin=subprocess.DEVNULL,
        stdout=ends.output,
        stderr=ends.output,
        pass_fds=[ends.channel],
        cwd=folder,
        env=variables,
        start_new_session=leads_group,
    )


def channel_of(descriptor: str | int) -> socket.socket:
    os.set_inheritable(int(descriptor), False)
    return socket.socket(fileno=int(descriptor))


def fork(ends: Ends, serve: Callable[[socket.socket], object], closing: Sequence[int], leads_group: bool) -> int:
    """The copy closes the descriptors in `closing`, serves its own channel, and never returns."""
    if pid := os.fork():
        return pid
    try:
        if leads_group:
            os.setsid()
        for descriptor in closing:
            with suppress(OSError):
                os.close(descriptor)
        nothing = os.open(os.devnull, os.O_RDONLY)
        for source, target in ((nothing, 0), (ends.output, 1), (ends.output, 2)):
            os.dup2(source, target)
        os.close(nothing)
        os.close(ends.output)
        serve(channel_of(ends.channel))
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def send_with(channel: socket.socket, chunks: Sequence[bytes], ends: Ends) -> None:
    socket.send_fds(channel, chunks, ends)


def receive(channel: socket.socket, most: int) -> tuple[bytes, Ends | None]:
    received, descriptors, _, _ = socket.recv_fds(channel, most, len(Ends._fields))
    return received, Ends(*descriptors) if descriptors else None


def readable(descriptors: Sequence[int], seconds: float) -> list[int]:
    # select() cannot take a descriptor above 1023.
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(seconds * 1000)]


def interrupt(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGUSR1)


def on_interrupt(handle: Callable[[], object]) -> None:
    signal.signal(signal.SIGUSR1, lambda *_: handle())


def kill(pid: int, whole_group: bool) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)
        if whole_group:
            os.killpg(pid, signal.SIGKILL)


def end_own_group(then: Callable[[], object] | None = None) -> NoReturn:
    """`then` runs afterwards, in a copy of this process that has left the group."""
    group = os.getpid()
    try:
        if then and (copy := os.fork()):
            os.waitpid(copy, 0)
        elif then:
            os.setsid()
            os.killpg(group, signal.SIGKILL)
            then()
    finally:
        if os.getpid() == group:
            os.killpg(group, signal.SIGKILL)
        os._exit(1)


def exit_status(pid: int) -> int:
    """Waits for a child. A negative status is the signal that ended it."""
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def lock(path: Path, wait: bool) -> Callable[[], None] | None:
    """Lock a file or a folder, until the returned function is called or the process ends. None if it is taken."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        os.close(descriptor)
        return None

    def unlock() -> None:
        # Explicitly, since a fork may share the descriptor.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)

    return unlock


def private_folder() -> tuple[Path, bool]:
    """A folder at a plain path that is the same in every run, and whether it is this user's alone."""
    folder = Path(f"{TMP}/rparity-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    return folder, status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """Start a command that cannot outlive its caller. On leaving the block it is asked to stop, and waited for.

    It runs under this module as a script, which ends its whole process group once the caller's pipe closes.
    """
    script = [sys.executable, "-I", "-S", __file__, *command]
    with subprocess.Popen(script, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)


def _supervise(command: list[str]) -> int:
    def signal_group(number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, number)

    def watch_caller() -> None:
        os.read(0, 1)
        signal_group(signal.SIGKILL)

    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    signal.signal(signal.SIGINT, lambda number, _: signal_group(number))
    threading.Thread(target=watch_caller, daemon=True).start()
    status = child.wait()
    signal_group(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1:]))
