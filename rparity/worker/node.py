"""A worker's command loop. A worker can start others, each of which then serves a channel of its own.

The first worker never runs user code. So it always notices when the harness is gone, and then takes its whole
process group down with it.
"""

from __future__ import annotations

import os
import socket
import subprocess
import tempfile
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NoReturn, Protocol

from rparity.worker import linux, unix
from rparity.worker.protocol import BATCH_BYTES, Fault, Inbox, Outcome, Task, send
from rparity.worker.removal import remove_tree


class Runtime(Protocol):
    """Beside these, the harness calls `load`, `preload`, `touched` and `about` by name."""

    def run(self, task: Task) -> tuple[Outcome, bool]:
        """The outcome, and whether the task left state behind."""

    def interrupt(self) -> None:
        """Make the running task end with a fault that says where it was."""


class Node:
    """`is_harness_fork` says that this process has inherited the open files of the user's own."""

    def __init__(self, make_runtime: Callable[[], Runtime], is_harness_fork: bool = False) -> None:
        self._make_runtime, self._is_harness_fork = make_runtime, is_harness_fork
        self._spawned: dict[int, subprocess.Popen] = {}

    @cached_property
    def _runtime(self) -> Runtime:
        """Made on first use, since its libraries may start threads, and then the process could not be confined."""
        runtime = self._make_runtime()
        unix.on_interrupt(runtime.interrupt)
        return runtime

    def serve_as_first(self, channel: socket.socket, scratch: str) -> NoReturn:
        """The caller has made this process the leader of its own group."""
        try:
            self._runtime  # noqa: B018 - starts it, while the harness is still busy
            try:
                self.serve(channel)
            except (EOFError, ConnectionError):
                # The others go first, or one could write in the folder while it is removed.
                unix.end_own_group(then=lambda: remove_tree(scratch))
        except BaseException:
            traceback.print_exc()
        finally:
            unix.end_own_group()

    def serve(self, channel: socket.socket) -> NoReturn:
        inbox, parent = Inbox(channel), os.getppid()
        while True:
            # A fork of the harness may hold the channel open after the harness itself has died.
            if not unix.readable([channel.fileno()], 1):
                if os.getppid() != parent:
                    raise EOFError
                continue
            for command, *arguments in inbox.read():
                if command == "run":
                    self._run(channel, *arguments)
                elif command in ("fork", "spawn"):
                    assert inbox.ends
                    send(channel, self._start(channel, inbox.ends, *arguments))
                else:
                    send(channel, getattr(self if hasattr(self, command) else self._runtime, command)(*arguments))

    def reap(self, pid: int) -> int:
        return self._spawned.pop(pid).wait() if pid in self._spawned else unix.exit_status(pid)

    def has_children(self) -> bool:
        return unix.has_children()

    def confine(self, confinement: linux.Confinement, variables: dict[str, str | None]) -> Fault | None:
        try:
            linux.confine(confinement)
        except OSError as error:
            return Fault("setup", f"its workspace could not be set up: {error}")
        linux.adopt_orphans()
        if self._is_harness_fork:
            linux.release_inherited_files(confinement)
        for name, value in (variables | confinement.variables).items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})
        tempfile.tempdir = None
        return None

    def _start(self, channel: socket.socket, ends: unix.Ends, *how: Any) -> int:
        """A new process if `how` has its command, variables and folder, and otherwise a fork."""
        try:
            if not how:
                return unix.fork(ends, self.serve, [channel.fileno()], leads_group=False)
            process = unix.spawn(how[0], ends, how[1], how[2], leads_group=False)
            self._spawned[process.pid] = process
            return process.pid
        finally:
            ends.close()

    def _run(self, channel: socket.socket, tasks: Sequence[tuple[Any, ...]]) -> None:
        """Report each outcome at once, so that a crash is charged to the right task. Stop once state was left."""
        linux.adopt_orphans()
        size, run = 0, self._runtime.run
        for number, task in enumerate(tasks, 1):
            outcome, left_state = run(Task(*task))
            size += len(outcome.result or b"") + len(outcome.attachment or b"")
            is_spent = left_state or size > BATCH_BYTES
            send(channel, (tuple(outcome), is_spent, is_spent or number == len(tasks)))
            if is_spent:
                return
