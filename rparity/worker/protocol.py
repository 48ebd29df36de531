"""The messages between the harness and a worker."""

from __future__ import annotations

import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

BATCH_BYTES = 32 << 20
MAX_WARNINGS = 10
MAX_MESSAGE_CHARACTERS = 2000
_LENGTH = struct.Struct("<Q")


class Fault(NamedTuple):
    """Why there is no result. `location` is the user's own "file:line", where known."""

    kind: str
    message: str
    location: str = ""


class Task(NamedTuple):
    """One data set for one program. In a `repeat`, even a seed that the program sets itself is varied."""

    table: bytes
    parameters: Any
    seed: int
    repeat: bool = False
    draws: bytes | None = None


class Outcome(NamedTuple):
    """`attachment` holds R's recorded draws, or a simulator's parameters. `repeats` are results under other seeds."""

    result: bytes | None = None
    fault: Fault | None = None
    warnings: Sequence[str] = ()
    drew_random_numbers: bool = False
    set_own_seed: bool = False
    attachment: bytes | None = None
    repeats: Sequence[bytes] = ()

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> Outcome:
        return cls(fields[0], fields[1] and Fault(*fields[1]), *fields[2:])


class Touched(NamedTuple):
    """What a program has used so far: the user's own files, installed ones, and packages by name and version."""

    own_files: Sequence[str] = ()
    installed_files: Sequence[str] = ()
    imports: Sequence[str] = ()
    versions: Sequence[tuple[str, str]] = ()


def send(channel: socket.socket, message: Any, descriptors: Sequence[int] = ()) -> None:
    body = pickle.dumps(message, protocol=4)
    if descriptors:
        socket.send_fds(channel, [_LENGTH.pack(len(body)) + body], descriptors)
    else:
        channel.sendall(_LENGTH.pack(len(body)) + body)


class Inbox:
    """Whole messages from a stream socket."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._buffer = bytearray()
        self.descriptors: list[int] = []

    def read(self) -> list[Any]:
        """Wait for more bytes, and return the messages that they complete."""
        try:
            received, descriptors, _, _ = socket.recv_fds(self._channel, 1 << 18, 2)
        except ConnectionError as error:
            raise EOFError from error
        if not received:
            raise EOFError
        self.descriptors += descriptors
        self._buffer += received
        messages, at = [], 0
        with memoryview(self._buffer) as view:
            while at + 8 <= len(view) and (end := at + 8 + _LENGTH.unpack_from(view, at)[0]) <= len(view):
                messages.append(pickle.loads(view[at + 8 : end]))
                at = end
        del self._buffer[:at]
        return messages
