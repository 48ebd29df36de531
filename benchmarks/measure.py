"""What every benchmark returns, and timing of whole processes."""

import statistics
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Row:
    """`ratio` is how many times better we are than the peer, and `peak_mb` is our side's memory."""

    work: str
    peer: str
    peer_figure: str
    our_figure: str
    ratio: float
    target: float
    peak_mb: float


def seconds_of(command: Sequence[Any], runs: int = 1, **options: Any) -> float:
    """The median wall time."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def peak_mb_of(command: Sequence[Any], **options: Any) -> float:
    """Of the process and all its workers together, with shared pages counted once.

    Sampling slows it, so it is not timed.
    """
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(member.memory_full_info().pss for member in (process, *process.children(recursive=True)))
                )
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6
