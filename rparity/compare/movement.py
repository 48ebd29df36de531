"""How one side's results have moved: since a recording, between two runs, or between two versions of R."""

from collections.abc import Iterable
from dataclasses import replace

from rparity.compare.comparison import Comparison
from rparity.compare.trial import Trial
from rparity.pair.model import Pair
from rparity.record import Movement, PairRecord, QuantityRecord, worst_verdict


def movements(
    name: str, side: str, trials: Iterable[Trial], rtol: float = 0.0, of: Pair | None = None
) -> list[Movement]:
    """Each trial has the earlier outcome in R's place, and the later in the port's.

    Changes within `rtol`, or else within what the pair `of` allows, do not count.
    """
    rules = of.within_r() if of else Pair.model_construct(rtol=rtol)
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
        for movement in movements(record.name, "R", trials, of=pair)
    ]
    verdict = worst_verdict([record.verdict, *(quantity.verdict for quantity in moved)])
    return replace(record, verdict=verdict, quantities=record.quantities + moved)
