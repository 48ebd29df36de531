"""A short summary for a pull request."""

import re

from rparity.record import RunRecord
from rparity.report import words
from rparity.report.terminal import pair_text

# GitHub takes 65,536 characters in a comment.
_MOST_DETAIL_CHARACTERS = 50_000


def summary_markdown(run: RunRecord) -> bytes:
    lines = [f"### {words.headline(run)}", "", f"{words.scope(run.pairs)}.", ""]
    lines += ["| Pair | Verdict | Data sets | Values | Largest relative error |", "|---|---|--:|--:|--:|"]
    for pair in run.pairs:
        largest = words.largest_exact_error(pair)
        error = "" if largest is None else words.error_words(largest)
        lines.append(
            f"| {_code(pair.name)} | {pair.verdict} | {pair.datasets:,} | {pair.values_compared:,} | {error} |"
        )
    details = [pair_text(pair, None) for pair in run.pairs if pair.verdict != "agree"]
    details += [f"{effect.pair}: {words.movement_line(effect)}" for effect in run.version_effects or ()]
    if text := words.printable("\n\n".join(filter(None, [run.error, *details])))[:_MOST_DETAIL_CHARACTERS]:
        fence = _fence(text, least=3)
        lines += ["", f"{fence}text", text, fence]
    return "\n".join([*lines, ""]).encode()


def _code(text: str) -> str:
    """In a code span nothing is markup, but a table still splits at a bar."""
    plain = " ".join(words.printable(text).split()).replace("\\", "\\\\").replace("|", "\\|")
    fence = _fence(plain, least=1)
    return f"{fence} {plain} {fence}" if "`" in plain else f"`{plain}`"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
