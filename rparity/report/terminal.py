"""The record as plain text, for the terminal, pytest and notebooks."""

from collections.abc import Iterator
from pathlib import Path

from rparity.errors import listed
from rparity.record import Incident, PairRecord, QuantityRecord, RunRecord
from rparity.report import words

_MOST_ROWS, _MOST_DETAILED, _MOST_INCIDENTS = 20, 8, 5


def run_text(run: RunRecord, examples: Path | None) -> str:
    """`examples` is the folder of the minimal tables."""
    lines = [line for pair in run.pairs for line in _pair_lines(pair, examples, brief=len(run.pairs) > 1)]
    if run.version_effects is not None:
        lines += [
            "",
            "Results that depend on the R version:" if run.version_effects else "No result depends on the R version.",
        ]
        lines += [f"  {effect.pair}: {words.movement_line(effect)}" for effect in run.version_effects]
    if run.error:
        lines += ["", run.error]
    return words.printable("\n".join([*lines, "", f"{words.headline(run)}: {words.scope(run.pairs)}."]).lstrip("\n"))


def pair_text(pair: PairRecord, examples: Path | None) -> str:
    return words.printable("\n".join(_pair_lines(pair, examples, brief=False)).strip("\n"))


def _pair_lines(pair: PairRecord, examples: Path | None, brief: bool) -> Iterator[str]:
    largest = words.largest_exact_error(pair)
    brief = brief and pair.verdict == "agree"
    error = f"; largest relative error {words.error_words(largest)}" if brief and largest is not None else ""
    yield from [""] * (not brief)
    yield f"{pair.verdict.upper():<6}  {pair.name}: {words.scope([pair])}{error}"
    if not brief:
        yield from _table(pair)
        noteworthy = [
            q
            for q in pair.quantities
            if q.verdict == "known_difference" or ((q.monte_carlo or q.explanation) and q.verdict == "agree")
        ]
        for quantity in [*pair.failing, *noteworthy][:_MOST_DETAILED]:
            yield from _details(quantity, examples)
        if len(pair.failing) > _MOST_DETAILED:
            yield from ("", f"  Also failing: {listed(quantity.name for quantity in pair.failing[_MOST_DETAILED:])}.")
        if pair.not_compared:
            yield from ("", f"  Not compared: {listed(pair.not_compared)}.")
    for incidents in (pair.faults, pair.refused_by_both, pair.warnings):
        for incident in incidents[:_MOST_INCIDENTS]:
            yield from _incident(incident)
        if len(incidents) > _MOST_INCIDENTS:
            yield f"  ... and {len(incidents) - _MOST_INCIDENTS} more of other kinds, listed in the report (--out)."


def _table(pair: PairRecord) -> Iterator[str]:
    shown = sorted(pair.quantities, key=lambda quantity: quantity.verdict == "agree")[:_MOST_ROWS]
    rows = [("quantity", "verdict", "values", "max rel. error", "rule")]
    rows += [
        (
            q.name,
            words.verdict_words(q),
            f"{q.values_compared:,}",
            words.error_words(q.max_rel_error) if q.values_compared else "-",
            "; ".join(filter(None, (words.rule_words(q), words.counts_words(q)))),
        )
        for q in shown
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    for name, verdict, values, error, rule in rows if shown else ():
        yield f"  {name:<{widths[0]}}  {verdict:<{widths[1]}}  {values:>{widths[2]}}  {error:>{widths[3]}}  {rule}"
    if len(pair.quantities) > len(shown):
        yield f"  ... and {len(pair.quantities) - len(shown):,} more"


def _details(quantity: QuantityRecord, examples: Path | None) -> Iterator[str]:
    state = {
        "agree": "agrees within Monte Carlo error" if quantity.monte_carlo else "agrees",
        "differ": "differs",
        "error": "could not be compared",
    }
    yield ""
    yield f"  {quantity.name} {state.get(quantity.verdict, 'differs as known')} {quantity.where}".rstrip()
    entries = [
        ("reason", quantity.known_difference),
        (
            "cause" if quantity.cause else "note",
            f"{quantity.cause}. {quantity.explanation}" if quantity.cause else quantity.explanation,
        ),
        ("if meant", words.option_words(quantity)),
        ("power", words.power_words(quantity)),
    ]
    if quantity.verdict != "known_difference":
        entries += [
            ("" if at else "worst", words.mismatch_line(mismatch)) for at, mismatch in enumerate(quantity.worst[:3])
        ]
        entries.append(("reproduce", quantity.command))
    if quantity.minimal:
        entries += [
            ("minimal", words.minimal_words(quantity.minimal)),
            ("", words.minimal_command(quantity.minimal, examples)),
        ]
    yield from (f"    {label:<9}  {text}" for label, text in entries if text)


def _incident(incident: Incident) -> Iterator[str]:
    yield ""
    yield f"  {words.incident_title(incident)}, {words.incident_scope(incident)}".removesuffix(", ")
    yield from (f"    {line}" for line in incident.message.splitlines())
    if incident.command:
        yield f"    reproduce  {incident.command}"
