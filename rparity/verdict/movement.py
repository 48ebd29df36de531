"""How R's results have moved since they were recorded."""

from collections.abc import Iterable

from rparity.comparison.record import Movement
from rparity.comparison.trial import Trial
from rparity.pairs.model import Quantity
from rparity.pairs.study import Study
from rparity.verdict.comparison import Comparison


def movement_between(study: Study, trials: Iterable[Trial], exactly: bool) -> list[Movement]:
    """Each trial has the earlier outcome in R's place, and the later in the port's.

    Unless `exactly`, tolerances hold.
    """
    pair = study.pair
    tolerances = {
        name: Quantity.model_construct(**quantity.model_dump(include={"rtol", "atol", "invariance"}))
        for name, quantity in pair.quantities.items()
    }
    same_language = pair.model_copy(
        update={"names": {}, "rtol": 0.0 if exactly else pair.rtol, "quantities": {} if exactly else tolerances}
    )
    movements = []
    for tally in Comparison(same_language).take(trials).tallies.values():
        if tally.differing:
            worst = tally.failures.worst[0]
            example = f"{worst.dataset}{worst.index}: {worst.r} → {worst.python}"
            movements.append(
                Movement(study.name, tally.name, "R", tally.differing, len(tally.numbers), tally.max_rel_error, example)
            )
    return movements
