"""Why a quantity differs, where, and what to try."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from rparity.compare.comparison import Comparison
from rparity.compare.tally import Tally
from rparity.diagnosis.conditions import Conditions
from rparity.errors import listed
from rparity.inputs.call import Call
from rparity.pair.study import Study
from rparity.record import QuantityRecord

_NEARLY = (
    "They agree to five digits or more, as iterative fits often do. Tighten the convergence criterion on both sides, "
    "before you give this quantity an rtol."
)
_RANDOM_ADVICE = (
    "R drew random numbers, and no seed makes NumPy draw the same ones. If this quantity depends on them, "
    "use --monte-carlo {name} to compare within Monte Carlo error, or --replay-draws to hand R's draws to the port."
)


class Explainer:
    """`calls` streams the study's calls again, should they be needed to say where a quantity fails."""

    def __init__(self, study: Study, comparison: Comparison, calls: Callable[[], Iterable[Call]]) -> None:
        self._study, self._comparison = study, comparison
        self._conditions = Conditions(comparison.names, calls)

    def explain(self, record: QuantityRecord, tally: Tally) -> QuantityRecord:
        comparison, failures, peers = self._comparison, tally.failures, tally.numbers
        is_ordinary = failures is tally.ordinary
        if is_ordinary and not record.monte_carlo:
            peers = peers[np.isin(peers, comparison.stress_numbers, invert=True)]
        assert failures.examiner
        cause, explanation = failures.examiner.conclude(agreeing=len(peers) - len(failures.numbers))
        where, only_with_missing = self._conditions.describe(peers, failures.numbers)
        if is_ordinary and tally.stressed.numbers:
            also = listed((comparison.names[number] for number in tally.stressed.numbers), 8)
            where = f"{where}; also in {also}".lstrip("; ")
        if only_with_missing and not cause and not explanation:
            cause, explanation = "missing_values", "The sides differ exactly where the data have missing values."
        elif cause == "absent" and record.only_in:
            explanation += self._likely_names(record.only_in)
        elif self._may_be_random(tally, cause):
            explanation = f"{explanation} {_RANDOM_ADVICE.format(name=shlex.quote(tally.name))}".strip()
        elif not explanation and tally.max_rel_error < 1e-5 and not failures.are_structural:
            explanation = _NEARLY
        return replace(record, cause=cause, explanation=explanation, where=where)

    def _may_be_random(self, tally: Tally, cause: str | None) -> bool:
        """Other draws give other leading digits, and follow no pattern."""
        is_handled = tally.settings.monte_carlo or self._study.pair.replay_draws
        is_explained = cause or tally.failures.are_structural or tally.max_rel_error < 1e-6
        return tally.failures.r_drew_random_numbers and not is_handled and not is_explained

    def _likely_names(self, side: str) -> str:
        """Where each side has a name that the other lacks, the remedy is usually a mapping."""
        other = "Python" if side == "R" else "R"
        if theirs := self._comparison.only_in[other]:
            return f" Only {other} has {listed(theirs, 5)}: map names with --name R=PYTHON."
        return " Return it on both sides, or leave it out with --ignore or --only."
