"""Names a cause only if one pattern fits every failing data set, and no unrelated pattern fits as well."""

import numpy as np

from rparity.compare.failures import Failure
from rparity.diagnosis import arithmetic, arrangement, limits
from rparity.diagnosis.evidence import Evidence
from rparity.diagnosis.pattern import Pattern
from rparity.diagnosis.variance_divisor import VarianceDivisor

_NEAR_ZERO = 1e-12
_PROBLEM_CAUSES = {"absent": "absent", "labels": "absent", "shape": "shape", "type": "type", "levels": "level_order"}


class Diagnosis:
    """Every pattern starts as a candidate, and the first data set that contradicts it rules it out."""

    def __init__(self) -> None:
        self._candidates: list[Pattern] | None = None
        self._problems: dict[str, str] = {}
        self.invariance: str | None = None
        self._failures = 0
        self._largest = 0.0
        self._only_round_values = True
        self._only_whole_failures = True

    def add(self, failure: Failure) -> None:
        evidence = Evidence(failure)
        if self._candidates is None:
            self._candidates = [VarianceDivisor(), *arithmetic.patterns(), *arrangement.patterns(), *limits.patterns()]
        self._failures += 1
        self._largest = max(self._largest, evidence.magnitude)
        self._problems.setdefault(evidence.match.problem, evidence.match.detail)
        with np.errstate(all="ignore"):
            self._candidates = [pattern for pattern in self._candidates if pattern.fits(evidence)]
            if self._candidates and self._only_round_values and evidence.judgement:
                self._only_round_values = evidence.is_round
                self._only_whole_failures &= evidence.all_differ

    def conclude(self, agreeing: int) -> tuple[str | None, str]:
        """The cause and a sentence with its evidence. `agreeing` counts the data sets that did not fail."""
        # Among round numbers, a relation that holds for some values and not others is likely chance.
        chance = self._only_round_values and (agreeing > 0 or not self._only_whole_failures)
        fitting = [p for p in self._candidates or () if p.is_convincing() and not (chance and p.can_fit_by_chance)]
        general = {cause for pattern in fitting for cause in pattern.outranks}
        best = [pattern for pattern in fitting if pattern.cause not in general]
        if len({pattern.cause for pattern in best}) == 1:
            self.invariance = best[0].invariance
            return best[0].cause, best[0].sentence()
        problem, detail = next((item for item in self._problems.items() if item[0]), ("", ""))
        if problem:
            causes = {_PROBLEM_CAUSES.get(problem) for problem in self._problems}
            return causes.pop() if len(causes) == 1 else None, f"{detail[0].upper()}{detail[1:]}."
        if best:
            return (
                None,
                f"More than one pattern fits ({', '.join(sorted({p.cause for p in best}))}); more data would tell.",
            )
        if self._failures and self._largest < _NEAR_ZERO:
            return (
                None,
                f"Both sides are below {_NEAR_ZERO:g}. R resolves the difference, but if it does not matter, "
                f"allow it with --atol {2 * _NEAR_ZERO:g}, or give this quantity an atol in a pair file.",
            )
        return None, ""
