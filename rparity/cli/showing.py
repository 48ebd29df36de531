"""How `check` and `run` end."""

from collections.abc import Sequence
from pathlib import Path

from rparity.record import EXIT_STATUS, RunRecord
from rparity.report.terminal import run_text
from rparity.report.words import printable


def show(run: RunRecord, examples: Path, recorded: Sequence[str], out: Path | None) -> int:
    """Returns the exit status."""
    print(run_text(run, examples))
    for account in recorded:
        print(printable(account))
    if out:
        print(f"Report: {out / 'report.html'}")
    return EXIT_STATUS[run.verdict]
