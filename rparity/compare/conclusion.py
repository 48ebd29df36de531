"""From a finished account to the record: each quantity's verdict, and the pair's."""

import re
from collections.abc import Callable
from dataclasses import replace

from rparity.compare.comparison import DRAWS, MANY_CALLS, Comparison
from rparity.compare.state import state_findings
from rparity.compare.tally import Tally
from rparity.errors import choices, counted
from rparity.pair.model import covers
from rparity.pair.study import Study
from rparity.record import Incident, PairRecord, Provenance, QuantityRecord, worst_verdict

_PERMUTED = "Its labels come in another order, which is no ranking in R, and were aligned by name."
Explain = Callable[[QuantityRecord, Tally], QuantityRecord]


def conclude(study: Study, comparison: Comparison, provenance: Provenance, explain: Explain) -> PairRecord:
    """`explain` adds to a differing quantity's record why and where it differs."""
    pair = study.pair
    random = sum(tally.settings.monte_carlo for tally in comparison.tallies.values())
    rate = study.false_alarm_rate / max(random, 1)
    quantities = [_quantity(study, comparison, tally, explain, rate) for tally in comparison.tallies.values()]
    quantities += _divergence(study, comparison) + state_findings(study, comparison.after_others)
    faults = [_with_users_column_names(study, fault) for fault in comparison.faults.listed(study.reproduce)]
    if comparison.compared:
        faults += _unused_settings(study, comparison)
    if not faults and (reason := _why_nothing_is_shown(quantities, comparison)):
        faults.append(Incident("pair", "nothing_compared", f"nothing was shown to agree: {reason}"))
    verdicts = [quantity.verdict for quantity in quantities] + ["error"] * len(faults)
    return PairRecord(
        name=study.name,
        verdict=worst_verdict(verdicts),
        datasets=comparison.compared,
        values_compared=sum(quantity.values_compared for quantity in quantities),
        quantities=quantities,
        title=f"{pair.title} ({study.variant})" if pair.title and study.variant else pair.title,
        description=pair.description,
        groups=dict(comparison.groups),
        faults=faults,
        warnings=comparison.warnings.listed(),
        refused_by_both=comparison.refusals.listed(),
        not_compared=list(comparison.left_out),
        command=study.reproduce(),
        provenance=replace(provenance, data_sha256=comparison.data_hash.hexdigest()),
    )


def _why_nothing_is_shown(quantities: list[QuantityRecord], comparison: Comparison) -> str:
    if any(quantity.verdict in ("differ", "error") for quantity in quantities):
        return ""
    shown = [quantity for quantity in quantities if quantity.verdict == "agree" and quantity.values_compared]
    if not shown:
        return (
            "every quantity is empty or a known difference"
            if quantities
            else "no data set gave a quantity on both sides"
        )
    if len(comparison.distinct_calls) >= MANY_CALLS and not any(comparison.tallies[q.name].varies for q in shown):
        return (
            f"the results are the same on all {comparison.compared:,} data sets, so the programs seem to ignore their "
            "input. Compute from the arguments, or also return something that depends on them"
        )
    return ""


def _quantity(study: Study, comparison: Comparison, tally: Tally, explain: Explain, rate: float) -> QuantityRecord:
    settings = tally.settings
    finding = tally.conclude(rate)
    numbers = tally.numbers
    record = QuantityRecord(
        name=tally.name,
        verdict="differ" if tally.differing else "agree",
        max_rel_error=tally.max_rel_error,
        only_in=tally.only_in,
        values_compared=tally.values,
        values_missing=tally.missing,
        values_within_noise=tally.within_noise,
        datasets=len(numbers),
        datasets_differing=tally.differing,
        rtol=tally.rule.rtol,
        atol=tally.rule.atol,
        reason=settings.reason or (study.pair.reason if settings.rtol is None or study.pair.atol else ""),
        invariance=settings.invariance,
        known_difference=settings.known_difference,
        monte_carlo=finding and finding.summary,
        error_by_dataset=tally.error_by_dataset(len(comparison.names)),
    )
    if not (tally.has_informative_value or tally.values or tally.missing):
        return replace(record, explanation="It is empty on both sides in every data set." if len(numbers) else "")
    if not tally.has_informative_value:
        why = (
            "one value cannot show agreement up to a constant"
            if settings.invariance == "additive_constant"
            else "it is missing on both sides in every data set"
        )
        return replace(record, verdict="error", explanation=f"Nothing was compared: {why}.")
    if not tally.differing:
        is_expected = not study.selected and study.pair.setting_for(tally.name) not in study.inherited
        if settings.known_difference and is_expected:
            return replace(
                record, verdict="differ", explanation="The known difference no longer occurs. Remove it from the pair."
            )
        return replace(record, explanation=_PERMUTED) if tally.is_permuted and not settings.invariance else record

    failures = tally.failures
    if finding and finding.explanation:
        record = replace(record, explanation=finding.explanation)
    else:
        record = explain(record, tally)
    # A pooled Monte Carlo finding needs all its data sets.
    command = study.reproduce(None if finding else failures.worst[0].dataset)
    record = replace(record, worst=failures.worst, command=command)
    # What one side does not return was not compared, whatever is known of it.
    if not settings.known_difference or tally.only_in:
        return record
    if settings.up_to is not None and tally.max_rel_error > settings.up_to:
        return replace(
            record, explanation=f"The known difference has grown past {settings.up_to:g}. {record.explanation}".strip()
        )
    return replace(record, verdict="known_difference")


def _with_users_column_names(study: Study, fault: Incident) -> Incident:
    """The programs know a chosen column only by the name that the pair gives it."""
    pair = study.pair
    notes = [
        f" ({column} is the column '{pair.parameters[parameter]}'.)"
        for column, parameter in pair.columns.items()
        if pair.parameters.get(parameter, column) != column and re.search(rf"\b{re.escape(column)}\b", fault.message)
    ]
    return replace(fault, message="".join([fault.message, *notes]))


def _divergence(study: Study, comparison: Comparison) -> list[QuantityRecord]:
    incidents = comparison.divergences.listed(study.reproduce)
    if not incidents:
        return []
    first, count = incidents[0], sum(incident.count for incident in incidents)
    place = f" ({first.location})" if first.location else ""
    return [
        QuantityRecord(
            name=DRAWS,
            verdict="differ",
            max_rel_error=1.0,
            cause="draws",
            explanation=f"In {first.datasets[0]}, {first.message}{place}.",
            where=f"in {counted(count, 'data set')}",
            datasets=count + comparison.compared,
            datasets_differing=count,
            command=first.command,
        )
    ]


def _unused_settings(study: Study, comparison: Comparison) -> list[Incident]:
    """A setting for a quantity that never appears is a misspelling, or a quantity that was lost on both sides."""
    if study.selected or comparison.faults:
        return []
    names = list(comparison.tallies)
    return [
        Incident(
            "pair",
            "nothing_compared",
            f"no quantity is named '{pattern}'. {choices(pattern, [*names, *comparison.left_out])}",
        )
        for pattern in (*study.pair.quantities, *study.pair.only)
        if pattern not in study.inherited and not any(covers(pattern, name) for name in names)
    ]
