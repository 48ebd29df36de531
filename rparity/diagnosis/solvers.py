"""Recognising a gap that is only a solver's tolerance, by running both sides again with it tightened."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rparity.compare.comparison import Comparison
from rparity.compare.trial import Trial
from rparity.inputs.call import Call
from rparity.pair.study import Study
from rparity.record import PairRecord, QuantityRecord

# Solvers that stop at their defaults leave about 1e-4 at most, and more only in a value that is near zero.
_LARGEST_GAP = 0.05
_LEAST_GAIN = 100


def with_solver_causes(
    record: PairRecord,
    study: Study,
    calls: Callable[[], Iterable[Call]],
    run: Callable[[Study, list[Call]], list[Trial]],
) -> PairRecord:
    suspects = [
        q for q in record.failing if q.worst and not (q.cause or q.monte_carlo) and q.max_rel_error < _LARGEST_GAP
    ]
    if not suspects or study.pair.tighten:
        return record
    wanted = {worst.dataset for quantity in suspects for worst in quantity.worst}
    tightened = replace(study, pair=study.pair.model_copy(update={"tighten": True}))
    chosen = [call for call in calls() if call.name in wanted]
    again = Comparison(tightened.pair).take(run(tightened, chosen))

    def explained(quantity: QuantityRecord) -> QuantityRecord:
        tally = again.tallies.get(quantity.name)
        if quantity not in suspects or tally is None or len(tally.numbers) < len(chosen):
            return quantity
        words = "A solver stops early. With both sides' solvers run to convergence, the worst data sets"
        if not tally.differing:
            return replace(quantity, cause="solver_tolerance", explanation=f"{words} agree.", options=["--tighten"])
        if tally.max_rel_error * _LEAST_GAIN > quantity.max_rel_error:
            return quantity
        words += f" come within {tally.max_rel_error:.1g}, which is as near as this solver gets."
        options = ["--tighten", "--rtol", f"{10 * tally.max_rel_error:.0e}"]
        return replace(quantity, cause="solver_tolerance", explanation=words, options=options)

    return replace(record, quantities=list(map(explained, record.quantities)))
