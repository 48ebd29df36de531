"""How one side's results have moved: since a recording, between two runs, or between two versions of R."""

from collections.abc import Iterable
from dataclasses import replace

from rparity.compare.comparison import Comparison
from rparity.compare.trial import Trial
from rparity.pair.model import Pair, Quantity
from rparity.record import Movement, PairRecord, QuantityRecord, worst_verdict


def movements(
    name: str, side: str, trials: Iterable[Trial], rtol: float = 0.0, of: Pair | None = None
) -> list[Movement]:
    """Each trial has the earlier outcome in R's place, and the later in the port's.

    Changes within `rtol`, or within what the pair `of` allows each quantity, do not count.
    """
    tolerances = {
        key: Quantity.model_construct(rtol=quantity.rtol, atol=quantity.atol, invariance=quantity.invariance)
        for key, quantity in (of.quantities.items() if of else ())
    }
    left_out = {"only": of.only, "ignore": of.ignore} if of else {}
    rules = Pair.model_construct(rtol=rtol, quantities=tolerances, **left_out)  # type: ignore[arg-type]
    found = []
    for tally in Comparison(rules).take(trials).tallies.values():
        if tally.differing:
            worst = tally.failures.worst[0]
            example = f"{worst.dataset}{worst.index}: {worst.r} → {worst.python}"
            found.append(
                Movement(name, tally.name, side, tally.differing, len(tally.numbers), tally.max_rel_error, example)
            )
    return found


def with_r_movement(record: PairRecord, pair: Pair, trials: Iterable[Trial]) -> PairRecord:
    """Port and R may agree and still both have left the baseline."""
    moved = [
        QuantityRecord(
            name=f"{movement.quantity} (R against the baseline)",
            verdict="differ",
            max_rel_error=movement.max_rel_change,
            cause="r_moved",
            explanation=f"R no longer gives the recorded result. {movement.example}.",
            datasets=movement.datasets,
            datasets_differing=movement.datasets_changed,
            command=record.command,
        )
        for movement in movements(record.name, "R", trials, pair.rtol, of=pair)
    ]
    verdict = worst_verdict([record.verdict, *(quantity.verdict for quantity in moved)])
    return replace(record, verdict=verdict, quantities=record.quantities + moved)
