"""`rparity diff`."""

from argparse import Namespace

from rparity.report.differences import differences_between
from rparity.report.words import printable


def execute(arguments: Namespace) -> int:
    results, settings = differences_between(arguments.first, arguments.second, arguments.rtol)
    lines = ["The results differ:" if results else "The results are the same.", *(f"  {line}" for line in results)]
    if settings:
        lines += ["How the runs were made differs:", *(f"  {line}" for line in settings)]
    print(printable("\n".join(lines)))
    return 1 if results else 0
