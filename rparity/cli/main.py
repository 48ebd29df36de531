"""Parses the command line and reports errors. Each command's module is imported only when it runs."""

import gc
import importlib
import os
import signal
import sys
import traceback
from typing import NoReturn

from rparity.errors import RparityError, explained

_COULD_NOT_COMPARE = 2
_INTERRUPTED = 130


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The harness does no linear algebra, and starting a pool of threads for it takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Data sets pass through as many small tuples, none in a cycle, and looking for cycles took a sixth of the time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(execute(sys.argv[1:]))


def execute(words: list[str]) -> int:
    """The exit status. Nothing that goes wrong may end in 0, or in 1, which means that the sides differ."""
    try:
        from rparity.cli.arguments import parse

        arguments = parse(words)
        return importlib.import_module(f"rparity.cli.{arguments.command}").execute(arguments)
    except BrokenPipeError:
        # Whoever read the output has gone, as `head` does. No verdict was delivered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _COULD_NOT_COMPARE
    except (Exception, KeyboardInterrupt) as error:
        if not isinstance(error, RparityError | OSError | MemoryError | KeyboardInterrupt):
            traceback.print_exc()
        print(f"rparity: {explained(error)}", file=sys.stderr)
        return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else _COULD_NOT_COMPARE
