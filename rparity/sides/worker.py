"""The harness's end of one worker process."""

from __future__ import annotations

import os
import re
import signal
import socket
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rparity.locations import PACKAGE
from rparity.worker import linux, unix
from rparity.worker.protocol import Fault, Inbox, send

MAX_OUTPUT_BYTES = 16 << 20
_TICK_SECONDS = 0.05
_open_workers: weakref.WeakSet[Worker] = weakref.WeakSet()


class Limits(NamedTuple):
    """`stalled_seconds` is how long a fork may wait for a thread, which may have stayed behind in its parent."""

    seconds: float = float("inf")
    memory_bytes: float = float("inf")
    stalled_seconds: float = float("inf")


class WorkerLost(Exception):
    def __init__(self, fault: Fault, last_words: str = "") -> None:
        self.fault, self.last_words = fault, last_words


def open_channels() -> list[int]:
    return [worker._channel.fileno() for worker in _open_workers if worker.is_open]


class Worker:
    def __init__(self, pid: int, ends: unix.Ends, reap: Callable[[], int], leads_group: bool = False) -> None:
        self.pid, self._reap, self._leads_group = pid, reap, leads_group
        self._channel = socket.socket(fileno=ends.channel)
        self._output = os.fdopen(ends.output, "rb", buffering=0)
        self._inbox = Inbox(self._channel)
        self._lock = threading.Lock()
        self._tail = b""
        self._status: int | None = None
        _open_workers.add(self)

    @property
    def is_open(self) -> bool:
        return self._status is None

    def start(self, *message: Any) -> Worker:
        """Have this worker start another: by "fork", or by "spawn" with a command, variables and a folder."""
        ours, theirs = unix.connection()
        try:
            pid = self.ask(*message, ends=theirs)
        except BaseException:
            ours.close()
            raise
        finally:
            theirs.close()
        return Worker(pid, ours, lambda: self.ask("reap", pid))

    def ask(self, *message: Any, limits: Limits = Limits(), ends: unix.Ends | None = None) -> Any:  # noqa: B008
        with self._lock:
            try:
                return next(self.replies(*message, limits=limits, ends=ends))
            except KeyboardInterrupt:
                # The answer would be taken for that of the next question.
                self.close()
                raise

    def printed(self) -> str:
        """The end of what the program and its child processes have printed since this was last asked."""
        self._drain()
        tail, self._tail = self._tail, b""
        return tail.decode(errors="replace")

    def replies(self, *message: Any, limits: Limits, ends: unix.Ends | None = None) -> Iterator[Any]:
        """Send `message`, then yield replies for as long as the caller wants them. `limits` hold for each reply."""
        if not self.is_open:
            raise WorkerLost(Fault("crash", "the worker has stopped"))
        with suppress(ConnectionError):
            send(self._channel, message, ends)
        channel, _ = watched = self._channel.fileno(), self._output.fileno()
        started = inspected = lively = time.monotonic()
        written = 0
        while True:
            ready = unix.readable(watched, _TICK_SECONDS)
            if not self.is_open:
                raise WorkerLost(Fault("crash", "the worker has stopped"))
            if len(ready) > (channel in ready):
                written += self._drain()
            if channel in ready:
                try:
                    received = self._inbox.read()
                except EOFError:
                    raise self._crash() from None
                quick = time.monotonic() - started < 0.004
                yield from received
                if received:
                    # Waking for every quick reply would cost as much as the work itself.
                    time.sleep(0.002 if quick else 0)
                    started = lively = time.monotonic()
                    written = 0
                    continue
            now = time.monotonic()
            if written > MAX_OUTPUT_BYTES:
                self._stop("output", f"the program printed over {MAX_OUTPUT_BYTES >> 20} MB; make it quiet")
            if now - started > limits.seconds:
                self._stop("timeout", f"no result within {limits.seconds:g} s; if it needs longer, raise --timeout")
            if now - inspected >= _TICK_SECONDS:
                inspected = now
                self._inspect(limits, quiet=channel not in ready)
                if not (linux.waits_for_a_thread(self.pid) and self.thread_count() == 1):
                    lively = now
                elif now - lively > limits.stalled_seconds:
                    self.close(thoroughly=True)
                    raise WorkerLost(Fault("crash", "the process waits for a thread that its fork lacks"))

    def thread_count(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self.pid).num_threads()
        return 0

    def close(self, thoroughly: bool = False) -> int:
        """Stop the worker, and return its exit status. `thoroughly` also stops what the program started."""
        if self._status is not None:
            return self._status
        self._status = -signal.SIGTERM
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True) if thoroughly else ():
                unix.kill(child.pid, whole_group=False)
        unix.kill(self.pid, whole_group=self._leads_group)
        with suppress(WorkerLost):
            self._status = self._reap()
        self._channel.close()
        self._output.close()
        return self._status

    def _drain(self) -> int:
        try:
            chunk = self._output.read(1 << 20) or b""
        except ValueError:
            return 0
        self._tail = (self._tail + chunk)[-4000:]
        return len(chunk)

    def _inspect(self, limits: Limits, quiet: bool) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # A process that the program started may keep the socket open after a crash.
            if quiet and process.status() == psutil.STATUS_ZOMBIE and not self._has_news():
                raise self._crash()
            # Each alone, since forks share most of their pages.
            family = [process, *process.children(recursive=True)] if quiet else [process]
            if max(member.memory_info().rss for member in family) > limits.memory_bytes:
                self._stop(
                    "memory", f"it took over {limits.memory_bytes / 1e9:.3g} GB; if it needs more, raise --memory-gb"
                )

    def _has_news(self) -> bool:
        return bool(unix.readable([self._channel.fileno()], 0))

    def _stop(self, kind: str, message: str) -> None:
        location = self._whereabouts()
        self.close(thoroughly=True)
        raise WorkerLost(Fault(kind, message, location))

    def _whereabouts(self) -> str:
        """An interrupted task replies with a fault that holds its line, unless it is stuck in compiled code."""
        with suppress(EOFError):
            unix.interrupt(self.pid)
            deadline = time.monotonic() + 0.3
            while time.monotonic() < deadline:
                self._drain()
                for reply in self._inbox.read() if self._has_news() else ():
                    fault = reply if isinstance(reply, Fault | None) else reply[0][1]
                    return fault.location if fault and fault.kind == "interrupted" else ""
                time.sleep(0.002)
        return ""

    def _crash(self) -> WorkerLost:
        self._drain()
        status = self.close(thoroughly=True)
        output = self._tail.decode(errors="replace")
        if status >= 0:
            message = f"the program ended its process, with exit status {status}; return a result instead"
        else:
            message = f"the process crashed ({signal.strsignal(-status)})"
        # Python's fault handler lists the frames, innermost first.
        frames = re.findall(r'File "(.+)", line (\d+) in', output)
        own = (
            f"{Path(file).name}:{line}"
            for file, line in frames
            if not file.startswith((sys.base_prefix, sys.prefix, str(PACKAGE)))
        )
        last_words = output.partition("Fatal Python error")[0].strip().splitlines()[-1:]
        message = ". Its last output: ".join([message, *last_words])[:1000]
        return WorkerLost(Fault("exit" if status >= 0 else "crash", message, next(own, "")), "".join(last_words))
