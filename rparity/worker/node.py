"""A worker's command loop. A worker can fork, and the copy then serves a socket of its own.

The first worker never runs user code. So it always notices when the harness is gone, and then takes its whole
process group down with it.
"""

from __future__ import annotations

import os
import select
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol

from rparity.worker.protocol import BATCH_BYTES, Inbox, Outcome, Task, send


class Runtime(Protocol):
    """Beside these, the harness calls `load`, `preload`, `touched` and `about` by name."""

    def run(self, task: Task) -> tuple[Outcome, bool]:
        """The outcome, and whether the task left state behind."""

    def interrupt(self) -> None:
        """Make the running task end with a fault that says where it was."""


def serve_first(channel: socket.socket, make_runtime: Callable[[], Runtime], scratch: str) -> NoReturn:
    """The caller has made this process the leader of its own group."""
    try:
        runtime = make_runtime()
        signal.signal(signal.SIGUSR1, lambda *_: runtime.interrupt())
        _serve(channel, runtime)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


def _serve(channel: socket.socket, runtime: Runtime) -> None:
    inbox, parent = Inbox(channel), os.getppid()
    while True:
        # A fork of the harness may hold the socket open after the harness itself has died.
        if not _readable(channel):
            if os.getppid() != parent:
                return
            continue
        for command, *arguments in inbox.read():
            if command == "fork":
                send(channel, _fork(channel, inbox.descriptors, runtime))
            elif command == "reap":
                send(channel, os.waitstatus_to_exitcode(os.waitpid(arguments[0], 0)[1]))
            elif command == "run":
                _run(channel, runtime, *arguments)
            else:
                send(channel, getattr(runtime, command)(*arguments))


def _readable(channel: socket.socket) -> bool:
    poll = select.poll()
    poll.register(channel, select.POLLIN)
    return bool(poll.poll(1000))


def _fork(channel: socket.socket, descriptors: list[int], runtime: Runtime) -> int:
    own_socket, output = descriptors
    descriptors.clear()
    if pid := os.fork():
        os.close(own_socket)
        os.close(output)
        return pid
    try:
        channel.close()
        os.set_inheritable(own_socket, False)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        _serve(socket.socket(fileno=own_socket), runtime)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _run(channel: socket.socket, runtime: Runtime, tasks: Sequence[tuple[Any, ...]]) -> None:
    """Report each outcome at once, so that a crash is charged to the right task. Stop once state was left."""
    size = 0
    for number, task in enumerate(tasks, 1):
        outcome, left_state = runtime.run(Task(*task))
        size += len(outcome.result or b"") + len(outcome.attachment or b"")
        is_last = left_state or number == len(tasks) or size > BATCH_BYTES
        send(channel, (tuple(outcome), is_last))
        if is_last:
            return
