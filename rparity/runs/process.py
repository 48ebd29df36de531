"""The harness's end of one worker process."""

from __future__ import annotations

import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rparity.locations import PACKAGE
from rparity.worker.protocol import Fault, Inbox, send

MAX_OUTPUT_BYTES = 16 << 20
_TICK_SECONDS = 0.05
# The number of threads changes the last bits of linear algebra, and threads do not survive a fork.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_open_workers: weakref.WeakSet[Worker] = weakref.WeakSet()


class Limits(NamedTuple):
    seconds: float = float("inf")
    memory_bytes: float = float("inf")


class WorkerLost(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Worker:
    def __init__(self, pid: int, channel: socket.socket, output: int, reap: Callable[[], int]) -> None:
        self.pid, self._channel, self._reap = pid, channel, reap
        self._output = os.fdopen(output, "rb", buffering=0)
        self._inbox = Inbox(channel)
        self._lock = threading.Lock()
        self._tail = b""
        self._status: int | None = None
        self._scratch: str | None = None
        os.set_blocking(output, False)
        _open_workers.add(self)

    @classmethod
    def spawn(cls, python: Path | str, side: str, variables: Mapping[str, str]) -> Worker:
        """A first worker. This returns at once, while it is still starting."""
        ours, theirs = socket.socketpair()
        output, their_output = os.pipe()
        scratch = tempfile.mkdtemp(prefix="rparity-worker-")
        with theirs, os.fdopen(their_output, "wb") as sink:
            process = subprocess.Popen(
                [python, PACKAGE / "worker" / "start.py", side, str(theirs.fileno()), scratch],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                pass_fds=[theirs.fileno()],
                cwd=scratch,
                env={**variables, **_ONE_THREAD, "TMPDIR": scratch},
                start_new_session=True,
            )
        worker = cls(process.pid, ours, output, process.wait)
        worker._scratch = scratch
        return worker

    @classmethod
    def of_this_process(cls, function: Callable) -> Worker:
        """A first worker for a function that exists only in this process's memory, patches and all."""
        from threadpoolctl import threadpool_limits

        from rparity.worker.node import serve_first
        from rparity.worker.python_runtime import PythonRuntime

        def make_runtime() -> PythonRuntime:
            threadpool_limits(1)
            return PythonRuntime(function)

        ours, theirs = socket.socketpair()
        output, their_output = os.pipe()
        scratch = tempfile.mkdtemp(prefix="rparity-worker-")
        if not (pid := os.fork()):
            try:
                os.setsid()
                for channel in (ours, *(worker._channel for worker in _open_workers)):
                    channel.close()
                for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (their_output, 1), (their_output, 2)):
                    os.dup2(source, target)
                serve_first(theirs, make_runtime, scratch)
            finally:
                os._exit(1)
        theirs.close()
        os.close(their_output)
        worker = cls(pid, ours, output, lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        worker._scratch = scratch
        return worker

    @property
    def is_open(self) -> bool:
        return self._status is None

    def fork(self) -> Worker:
        ours, theirs = socket.socketpair()
        output, their_output = os.pipe()
        try:
            pid = self.ask("fork", descriptors=(theirs.fileno(), their_output))
        except BaseException:
            ours.close()
            os.close(output)
            raise
        finally:
            theirs.close()
            os.close(their_output)
        return Worker(pid, ours, output, lambda: self.ask("reap", pid))

    def ask(self, *message: Any, limits: Limits = Limits(), descriptors: tuple[int, ...] = ()) -> Any:  # noqa: B008
        with self._lock:
            try:
                return next(self.replies(*message, limits=limits, descriptors=descriptors))
            except KeyboardInterrupt:
                # The answer would be taken for that of the next question.
                self.close()
                raise

    def replies(self, *message: Any, limits: Limits, descriptors: tuple[int, ...] = ()) -> Iterator[Any]:
        """Send `message`, then yield replies for as long as the caller wants them. `limits` hold for each reply."""
        if not self.is_open:
            raise WorkerLost(Fault("crash", "the worker has stopped"))
        with suppress(ConnectionError):
            send(self._channel, message, descriptors)
        poll = select.poll()
        poll.register(self._channel, select.POLLIN)
        poll.register(self._output, select.POLLIN)
        channel = self._channel.fileno()
        started = inspected = time.monotonic()
        written = 0
        while True:
            ready = dict(poll.poll(_TICK_SECONDS * 1000))
            if not self.is_open:
                raise WorkerLost(Fault("crash", "the worker has stopped"))
            if len(ready) > (channel in ready):
                written += self._drain()
            if channel in ready:
                try:
                    received = self._inbox.read()
                except EOFError:
                    raise WorkerLost(self._crash()) from None
                quick = time.monotonic() - started < 0.004
                yield from received
                if received:
                    # Waking for every quick reply would cost as much as the work itself.
                    time.sleep(0.002 if quick else 0)
                    started, written = time.monotonic(), 0
                    continue
            now = time.monotonic()
            if written > MAX_OUTPUT_BYTES:
                self._stop("output", f"the program printed over {MAX_OUTPUT_BYTES >> 20} MB; make it quiet")
            if now - started > limits.seconds:
                self._stop("timeout", f"no result within {limits.seconds:g} s; if it needs longer, raise --timeout")
            if now - inspected >= _TICK_SECONDS:
                inspected = now
                self._inspect(limits, quiet=channel not in ready)

    def thread_count(self) -> int:
        return psutil.Process(self.pid).num_threads()

    def close(self, thoroughly: bool = False) -> int:
        """Stop the worker, and return its exit status. `thoroughly` also stops what the program started."""
        if self._status is not None:
            return self._status
        self._status = -signal.SIGKILL
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True) if thoroughly else ():
                child.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.kill(self.pid, signal.SIGKILL)
            if self._scratch:
                os.killpg(self.pid, signal.SIGKILL)
        with suppress(WorkerLost):
            self._status = self._reap()
        self._channel.close()
        self._output.close()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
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
                raise WorkerLost(self._crash())
            # Each alone, since forks share most of their pages.
            family = [process, *process.children(recursive=True)] if quiet else [process]
            if max(member.memory_info().rss for member in family) > limits.memory_bytes:
                self._stop(
                    "memory", f"it took over {limits.memory_bytes / 1e9:.3g} GB; if it needs more, raise --memory-gb"
                )

    def _has_news(self) -> bool:
        poll = select.poll()
        poll.register(self._channel, select.POLLIN)
        return bool(poll.poll(0))

    def _stop(self, kind: str, message: str) -> None:
        location = self._whereabouts()
        self.close(thoroughly=True)
        raise WorkerLost(Fault(kind, message, location))

    def _whereabouts(self) -> str:
        """An interrupted task replies with a fault that holds its line, unless it is stuck in compiled code."""
        with suppress(ProcessLookupError, EOFError):
            os.kill(self.pid, signal.SIGUSR1)
            deadline = time.monotonic() + 0.3
            while time.monotonic() < deadline:
                self._drain()
                for reply in self._inbox.read() if self._has_news() else ():
                    fault = reply if isinstance(reply, Fault | None) else reply[0][1]
                    return fault.location if fault and fault.kind == "interrupted" else ""
                time.sleep(0.002)
        return ""

    def _crash(self) -> Fault:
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
        return Fault(
            "exit" if status >= 0 else "crash", ". Its last output: ".join([message, *last_words])[:1000], next(own, "")
        )
