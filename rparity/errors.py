"""The error that users see: its message names a cause and a remedy, so it is shown without a traceback."""

import difflib
import errno
from collections.abc import Iterable


class RparityError(Exception):
    """The comparison could not be made."""


def explained(error: BaseException) -> str:
    """The cause and the remedy of whatever stopped a run."""
    if isinstance(error, RparityError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "Stopped before the run had finished."
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return (
                f"There is no room left to write{place}. Free some space, or choose another --out or TMPDIR, "
                "and run again."
            )
        return f"{error.strerror or error}{place}. Check the path and its permissions."
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use smaller data sets or results."
    return f"A fault in rparity itself, which is worth reporting: {type(error).__name__}: {error}"


def listed(items: Iterable[object], most: int = 10) -> str:
    """The first few items, and a count of the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest if words else "none"


def choices(given: str, valid: Iterable[str]) -> str:
    """A sentence that lists the valid choices and points to the nearest."""
    valid = list(valid)
    nearest = difflib.get_close_matches(given, valid[:1000], n=1)
    return (f"Did you mean '{nearest[0]}'? " if nearest else "") + f"Valid choices: {listed(valid, 30)}."


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
