"""Run a command that cannot outlive its caller, even when the caller is killed outright.

The command runs in a process group of its own, under this module as a script. The script waits on a pipe from the
caller, and ends the whole group once that pipe closes.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

# Long enough for Snakemake to cancel cluster jobs after Ctrl-C.
_GRACE_SECONDS = 20


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """Start `command`. On leaving the block it is asked to stop, if it still runs, and waited for."""
    script = [sys.executable, "-I", "-S", __file__, *command]
    with subprocess.Popen(script, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)


def _supervise(command: list[str]) -> int:
    def signal_group(number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, number)

    def watch_caller() -> None:
        os.read(0, 1)
        signal_group(signal.SIGKILL)

    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    signal.signal(signal.SIGINT, lambda number, _: signal_group(number))
    threading.Thread(target=watch_caller, daemon=True).start()
    status = child.wait()
    signal_group(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1:]))
