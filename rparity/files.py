"""Atomic files, and streams of data sets and outcomes. MessagePack holds only data, so reading runs no code."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgpack

from rparity.worker import unix


@contextmanager
def replacing(path: Path, durable: bool = False, staging: Path | None = None) -> Iterator[IO[bytes]]:
    """`path` gets the new content whole, or keeps the old. `durable` content also survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / f".{path.name}.{os.getpid()}.partial"
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, durable: bool = False) -> None:
    with replacing(path, durable) as file:
        file.write(content)


def pack_items(items: Iterable[Any], file: IO[bytes]) -> None:
    file.writelines(map(msgpack.Packer().pack, items))


def unpack_items(file: IO[bytes]) -> Iterator[Any]:
    return msgpack.Unpacker(file, use_list=False, max_buffer_size=0, read_size=1 << 18)


def write_items(path: Path, items: Iterable[Any]) -> None:
    with replacing(path) as file:
        pack_items(items, file)


def read_items(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        yield from unpack_items(file)


def file_name_for(name: str) -> str:
    """A user's name as a file's. Where it has to change, a hash keeps it apart from others."""
    if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,59}", name):
        return name
    plain = re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-.")[:50]
    return f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}".lstrip("-")


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Waits for any other holder. The lock is on the folder itself, so it leaves no file behind."""
    unlock = unix.lock(folder, wait=True)
    assert unlock
    try:
        yield
    finally:
        unlock()
