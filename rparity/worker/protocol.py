"""The messages between the harness and a worker."""

from __future__ import annotations

import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from rparity.worker import unix

BATCH_BYTES = 32 << 20
MAX_WARNINGS = 10
MAX_MESSAGE_CHARACTERS = 2000
_LENGTH = struct.Struct("<Q")


class Fault(NamedTuple):
    """Why there is no result. `location` is the user's own "file:line", where known."""

    kind: str
    message: str
    location: str = ""


class Program(NamedTuple):
    """What a worker is to load, in either language. Its `role` is reference, script, reader, port, simulator or story.

    The function comes from a `file`, from an installed `module` or R package, or `pickled`. A worker is given the paths
    inside its workspace, where the folder `project` has become `copy`.
    """

    role: str
    folder: str
    function: str = ""
    file: str = ""
    module: str = ""
    pickled: bytes = b""
    packages: Sequence[str] = ()
    inputs: Sequence[tuple[str, str]] = ()
    outputs: Sequence[str] = ()
    names: Sequence[tuple[str, str]] = ()
    search_path: Sequence[str] = ()
    watch_seeds: bool = False
    record_draws: bool = False
    tighten: bool = False
    merges_arguments: bool = False
    project: str = ""
    copy: str = ""


class Task(NamedTuple):
    """One call of one program. In a `repeat`, even a seed that the program sets itself is varied.

    R computes under the directed `rounding` mode 1, 2 or 3 if one is given.
    """

    arguments: bytes
    parameters: Any
    seed: int
    repeat: bool = False
    draws: bytes | None = None
    rounding: int = 0


class Outcome(NamedTuple):
    """`attachment` holds R's recorded draws, or a simulator's parameters. `repeats` are results under other seeds.

    `movement` is that of R's result under other rounding modes. `after_others` is the port's result, or its fault's
    message, when other calls had run before in its process, if that was not the same.
    """

    result: bytes | None = None
    fault: Fault | None = None
    warnings: Sequence[str] = ()
    drew_random_numbers: bool = False
    set_own_seed: bool = False
    attachment: bytes | None = None
    repeats: Sequence[bytes] = ()
    movement: bytes | None = None
    after_others: bytes | str | None = None

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> Outcome:
        return cls(fields[0], fields[1] and Fault(*fields[1]), *fields[2:])


class Touched(NamedTuple):
    """What a program has used so far: the user's own files, installed ones, and packages by name and version.

    `state_changes` counts the calls of a port that left state behind, up to two.
    """

    own_files: Sequence[str] = ()
    installed_files: Sequence[str] = ()
    imports: Sequence[str] = ()
    versions: Sequence[tuple[str, str]] = ()
    state_changes: int = 0


def send(channel: socket.socket, message: Any, ends: unix.Ends | None = None) -> None:
    # Written to a file, pickle passes a large table on as it is, where dumps() would copy it.
    chunks = _Chunks()
    pickle.dump(message, chunks, protocol=4)
    chunks[0] = _LENGTH.pack(sum(map(len, chunks))) + chunks[0]
    if ends:
        unix.send_with(channel, chunks, ends)
    else:
        for chunk in chunks:
            channel.sendall(chunk)


class _Chunks(list):
    write = list.append


class Inbox:
    """Whole messages from a stream socket. `ends` are those that came with the latest, for a new worker."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self.ends: unix.Ends | None = None

    def read(self) -> list[Any]:
        """Wait for a message, and return it with any others that have begun to arrive."""
        try:
            received, self.ends = unix.receive(self._channel, 1 << 17)
            messages: list[Any] = []
            at = 0
            while at < len(received) or not messages:
                if at + 8 > len(received):
                    received, at = _Arriving(received[at:], self._channel).read(8), 0
                end = at + 8 + _LENGTH.unpack_from(received, at)[0]
                body = received[at + 8 : end]
                messages.append(
                    pickle.loads(body) if end <= len(received) else pickle.load(_Arriving(body, self._channel))
                )
                at = end
        except (ConnectionError, pickle.UnpicklingError) as error:
            raise EOFError from error
        return messages


class _Arriving:
    """The rest of a message as a file, which reads a large table straight into its place and never reads ahead."""

    def __init__(self, start: bytes, channel: socket.socket) -> None:
        self._start, self._channel = memoryview(start), channel

    def read(self, size: int) -> bytes:
        self.readinto(buffer := bytearray(size))
        return bytes(buffer)

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        filled = min(len(view), len(self._start))
        view[:filled], self._start = self._start[:filled], self._start[filled:]
        while filled < len(view):
            if not (count := self._channel.recv_into(view[filled:])):
                raise EOFError
            filled += count
        return filled

    def readline(self) -> bytes:
        raise EOFError("no message of this protocol has lines")
