"""A port whose answer depends on its earlier calls."""

from collections.abc import Sequence

import numpy as np

from rparity.compare.alignment import Aligner
from rparity.compare.elements import Rule, judge
from rparity.compare.failures import Failure, mismatches
from rparity.compare.matching import Match
from rparity.compare.monte_carlo.standard_errors import is_monte_carlo
from rparity.compare.noise import Noise
from rparity.compare.trial import Trial
from rparity.pair.model import Pair, Quantity
from rparity.pair.study import Study
from rparity.record import QuantityRecord
from rparity.values.wire import decode

_MOST_ERRORS = 20
STATE = "(earlier calls)"
_CAUSE = (
    "The port keeps state: its answer depends on the calls before it. {}. Look for a global, a mutable default "
    "argument, a cache with too short a key, or a changed setting."
)


def state_findings(study: Study, trials: Sequence[Trial]) -> list[QuantityRecord]:
    """In these trials, the port gave other bytes after other calls than it did alone."""
    evidence = next(filter(None, (_evidence(study.pair, trial) for trial in trials)), None)
    if evidence is None:
        return []
    return [QuantityRecord(STATE, "differ", 1.0, "state", _CAUSE.format(evidence), command=study.reproduce())]


def _evidence(pair: Pair, trial: Trial) -> str | None:
    """Both answers are set against R's, so that the pair's names, tolerances and filters hold."""
    call, r, python = trial
    later = python.after_others
    if isinstance(later, str):
        return f"On {call.name} it gives a result alone, but after others: {later}" if python.result else None
    if not (r.result and python.result and later):
        return None
    aligner, expected = Aligner(pair), decode(r.result)
    alone = {match.name: match for match in aligner.align(expected, decode(python.result))}
    repeats = [match for other in python.repeats for match in aligner.align(expected, decode(other))]
    for match in aligner.align(expected, decode(later)):
        first = alone.get(match.name)
        if match.problem == "left_out":
            continue
        if first is None or first.problem != match.problem:
            return f"On {call.name}, the shape or the names of {match.name} change after others"
        if match.problem:
            continue
        rule = Rule.of(pair, pair.quantities.get(pair.setting_for(match.name) or "") or Quantity())
        between = match._replace(r=first.python)
        failure = Failure(trial, between, judgement := judge(between, rule))
        judgement.wrong[Noise(pair).suspects(failure, rule)] = False
        if is_monte_carlo(pair, match.name) and judgement.r.kind != "text":
            # A generator that goes on from call to call is state too, but gives no other answer.
            distance = np.abs(judgement.r.values - judgement.python.values)
            judgement.wrong[distance <= _MOST_ERRORS * _error_of(first, repeats)] = False
        if judgement.wrong.any():
            worst = mismatches(failure)[0]
            return f"On {call.name}, {match.name}{worst.index} is {worst.r} alone, and {worst.python} after others"
    return None


def _error_of(first: Match, repeats: list[Match]) -> float:
    """The port's largest Monte Carlo error, as measured or else as returned."""
    runs = [match.python.values for match in repeats if match.name == first.name and match.python and not match.problem]
    errors = np.std(runs, axis=0) if len(runs) > 1 else first.python_error.values if first.python_error else np.inf
    return float(np.max(errors, where=errors == errors, initial=0))
