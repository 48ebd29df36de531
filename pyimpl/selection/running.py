"""Runs a stream of jobs on threads, with a progress bar for long work."""

from __future__ import annotations

import os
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


class Progress(tqdm):
    """Appears on a terminal only, and only once the work has proved long."""

    # tqdm's monitor thread would outlive the call, and a process with threads is not safe to fork.
    monitor_interval = 0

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


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
