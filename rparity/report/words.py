"""Phrases that the terminal, the page and the summaries share."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from rparity.errors import counted, listed
from rparity.record import Incident, Minimal, Mismatch, Movement, PairRecord, QuantityRecord, RunRecord

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Users' text without the characters that steer a terminal or break XML."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def headline(run: RunRecord) -> str:
    return {
        "agree": "R and Python agree",
        "differ": "R and Python differ",
        "error": "R and Python could not be fully compared",
    }[run.verdict]


def scope(pairs: list[PairRecord]) -> str:
    values, datasets = sum(pair.values_compared for pair in pairs), sum(pair.datasets for pair in pairs)
    quantities = counted(sum(len(pair.quantities) for pair in pairs), "quantity", "quantities")
    words = f"{counted(values, 'value')} of {quantities} on {counted(datasets, 'data set')}"
    noise = sum(quantity.values_within_noise for pair in pairs for quantity in pair.quantities)
    known = sum(quantity.verdict == "known_difference" for pair in pairs for quantity in pair.quantities)
    return (
        words
        + (f" in {len(pairs)} pairs" if len(pairs) > 1 else "")
        + (f", with {counted(known, 'known difference')}" if known else "")
        + (f"; {counted(noise, 'value')} within rounding noise" if noise else "")
    )


def verdict_words(quantity: QuantityRecord) -> str:
    return quantity.verdict.replace("_", " ")


def error_words(error: float) -> str:
    return "0" if error == 0 else f"{error:.2g}" if error >= 0.01 else f"{error:.1e}".replace("e-0", "e-")


def digits_of(error: float) -> float:
    """Significant digits on which the two sides agree. A double has 16."""
    return 16.0 if error == 0 else min(max(0.0, -math.log10(error)), 16.0)


def largest_exact_error(pair: PairRecord) -> float | None:
    exact = [
        q.max_rel_error
        for q in pair.quantities
        if not q.monte_carlo and q.verdict != "known_difference" and q.values_compared
    ]
    return max(exact, default=None)


def rule_words(quantity: QuantityRecord) -> str:
    if quantity.monte_carlo:
        return "Monte Carlo"
    if not (quantity.values_compared or quantity.rtol):
        return ""
    rule = f"rtol {quantity.rtol:g}" + (f", atol {quantity.atol:g}" if quantity.atol else "")
    return rule.replace("e-0", "e-") + (
        f", up to {quantity.invariance.replace('_', ' ')}" if quantity.invariance else ""
    )


def power_words(quantity: QuantityRecord) -> str:
    test = quantity.monte_carlo
    if not test:
        return ""
    if not test.detectable_in_one_value:
        return "Neither side has any Monte Carlo error here, so the ordinary tolerance was applied."
    steady = (
        f", or a steady bias of {test.detectable_as_steady_bias:.2g}"
        if test.detectable_as_steady_bias < test.detectable_in_one_value
        else ""
    )
    return (
        f"Largest |z| {test.largest_z:.1f}. The smallest difference that this run could detect is typically "
        f"{test.detectable_in_one_value:.2g}{steady}. Standard errors: R's {test.r_errors_from}; "
        f"Python's {test.python_errors_from}."
    )


def counts_words(quantity: QuantityRecord) -> str:
    """Of the values that agree without being equal, or that were not there to compare."""
    noise, missing = (counted(count, "value") for count in (quantity.values_within_noise, quantity.values_missing))
    parts = {
        f"{noise} within R's own rounding noise": quantity.values_within_noise,
        f"{missing} missing on both sides, and not counted": quantity.values_missing,
    }
    return "; ".join(words for words, count in parts.items() if count)


def option_words(quantity: QuantityRecord) -> str:
    return shlex.join(quantity.options)


def mismatch_line(mismatch: Mismatch) -> str:
    error = "" if mismatch.rel_error is None else f" (relative error {error_words(mismatch.rel_error)})"
    index = f", index {mismatch.index}" if mismatch.index else ""
    return f"data set {mismatch.dataset}{index}: R {mismatch.r}, Python {mismatch.python}{error}"


def minimal_words(minimal: Minimal) -> str:
    values = f"R {minimal.mismatch.r}, Python {minimal.mismatch.python}"
    if not minimal.arguments:
        return f"{minimal.rows:,} of the {minimal.original_rows:,} rows of {minimal.dataset} still fail: {values}"
    cut = [
        f"{argument.name} {' × '.join(map(str, argument.shape))} (of {' × '.join(map(str, argument.original_shape))})"
        for argument in minimal.arguments
        if argument.shape != argument.original_shape
    ]
    return f"{minimal.dataset} still fails with {listed(cut) if cut else 'shorter lists'}: {values}"


def minimal_command(minimal: Minimal, folder: Path | None) -> str:
    """Without a folder, the path is left to a variable, so that the text is the same wherever it is written."""

    def path(file: str) -> str:
        return shlex.quote(str(folder / file)) if folder else f'"$OUT"/minimal/{file}'

    named = []
    for argument in minimal.arguments:
        origin = path(argument.file) if argument.file else shlex.quote(f"r:{argument.expression}")
        named.append(f"--arg {shlex.quote(argument.name)}={origin}")
    return f"{minimal.command_before_file or 'saved as'} {' '.join(named) or path(minimal.file)}"


def incident_title(incident: Incident) -> str:
    place = f" at {incident.location}" if incident.location else ""
    if incident.side in ("pair", "data"):
        return "Could not compare" if incident.side == "pair" else f"Could not make the data{place}"
    if incident.side == "both":
        return "Both sides refused"
    return f"{incident.side} {'warned' if incident.kind == 'warning' else 'failed'}{place}"


def incident_scope(incident: Incident) -> str:
    names = listed(incident.datasets[:5]) + (f" and {incident.count - 5:,} more" if incident.count > 5 else "")
    return f"in {names}" if incident.datasets else ""


def reuse_lines(reused: Mapping[str, Sequence[str]]) -> list[str]:
    """From the steps that were reused, by pair."""
    nouns = {"calls": "the data", "r": "R's results", "python": "the port's results"}
    pairs: dict[str, list[str]] = {}
    for pair, steps in reused.items():
        pairs.setdefault(", ".join(nouns[step] for step in steps), []).append(pair)
    return [
        f"Reused from the last run, after a few calls gave the same again: {what} ({listed(names)})."
        for what, names in pairs.items()
    ]


def movement_line(movement: Movement) -> str:
    share = f"{movement.datasets_changed:,} of {counted(movement.datasets, 'data set')}"
    return (
        f"{movement.quantity} in {share}, by up to {error_words(movement.max_rel_change)} (relative); "
        f"{movement.example}"
    )
