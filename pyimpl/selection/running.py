"""Runs a stream of jobs on threads, with a progress bar for long work."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")

_QUIET_SECONDS = 2
# Each thread has a workspace of its own, of up to 70 MB.
_MOST_THREADS_UNASKED = 4


class Progress(tqdm):
    """Appears on a terminal only, and only once the work has proved long."""

    # tqdm's monitor thread would outlive the call, and its default lock would be shared with forked children.
    monitor_interval = 0
    _lock = threading.RLock()

    def __init__(self, total: int, unit: str) -> None:
        super().__init__(total=total, unit=f" {unit}", unit_scale=True, delay=_QUIET_SECONDS, leave=False, disable=None)


@contextmanager
def serial_blas() -> Iterator[None]:
    """On small matrices the BLAS's own threads only spin, and their number would change the rounding."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS_UNASKED)


def run_in_order(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> Iterator[Result]:
    """Results in the order of the jobs. Few are in hand at a time, so memory is bounded and Ctrl-C is prompt."""
    if threads == 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[Result]] = deque()
        for job in jobs:
            started.append(pool.submit(work, job))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
