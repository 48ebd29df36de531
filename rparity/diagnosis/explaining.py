"""Why a quantity differs, where, and what to try."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from rparity.compare.comparison import Comparison
from rparity.compare.matching import Match
from rparity.compare.tally import Tally
from rparity.diagnosis.conditions import Conditions
from rparity.diagnosis.evidence import alike
from rparity.errors import listed
from rparity.inputs.call import Call
from rparity.pair.study import Study
from rparity.record import QuantityRecord

_NEARLY = (
    "They agree to five digits or more, as iterative fits often do. If a solver is the reason, have it converge "
    "further on both sides, before you give this quantity an rtol."
)
_AS_NEAR = "They agree to five digits or more. A solver may get no nearer: if so, give this quantity an rtol."
_UNMEASURED = "Some of this may be rounding noise, of which this baseline has no measure. Record it again."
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
        invariance = failures.examiner.invariance
        # Freeing one column's order would tear the table's rows apart.
        subject = tally.table if tally.table and invariance == "order" else tally.name
        options = ["--invariance", f"{subject}={invariance}"] if invariance else []
        if only_with_missing and not cause and not explanation:
            cause, explanation = "missing_values", "The sides differ exactly where the data have missing values."
        elif tally.one_sided:
            advice, options = self._likely_names(tally.one_sided)
            explanation += advice
        elif self._may_be_random(tally, cause):
            explanation = f"{explanation} {_RANDOM_ADVICE.format(name=shlex.quote(tally.name))}".strip()
        elif not explanation and tally.max_rel_error < 1e-5 and not failures.are_structural:
            explanation = _AS_NEAR if self._study.pair.tighten else _NEARLY
        if tally.unmeasured:
            explanation = f"{explanation} {_UNMEASURED}".strip()
        return replace(record, cause=cause, explanation=explanation, where=where, options=options)

    def _may_be_random(self, tally: Tally, cause: str | None) -> bool:
        """Other draws give other leading digits, and follow no pattern."""
        is_handled = tally.settings.monte_carlo or self._study.pair.replay_draws
        is_explained = cause or tally.failures.are_structural or tally.max_rel_error < 1e-6
        return tally.failures.r_drew_random_numbers and not is_handled and not is_explained

    def _likely_names(self, match: Match) -> tuple[str, list[str]]:
        """Where each side has a name in one list that the other lacks, the remedy is usually a mapping."""
        others = (tally.one_sided for tally in self._comparison.tallies.values())
        siblings = [other for other in others if other and other.parent == match.parent]
        theirs = [other for other in siblings if other.side != match.side]
        if not theirs:
            return " Return it on both sides, or leave it out.", ["--ignore", match.name]
        # The likeliest has the same values, or else the same place among those that are left.
        place = [other.name for other in siblings if other.side == match.side].index(match.name)
        same = (other for other in theirs if _are_alike(match, other))
        likeliest = next(same, theirs[min(place, len(theirs) - 1)])
        r, python = (match, likeliest) if match.side == "R" else (likeliest, match)
        names = listed((other.name for other in theirs), 5)
        return f" Only {likeliest.side} has {names}.", ["--name", f"{r.name}={python.name}"]


def _are_alike(first: Match, second: Match) -> bool:
    ours, theirs = first.r or first.python, second.r or second.python
    return bool(ours and theirs and alike(ours.values, theirs.values))
