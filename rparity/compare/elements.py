"""When two values agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rparity.compare.invariances import without_invariance
from rparity.compare.matching import Match
from rparity.pair.model import DEFAULT_RTOL, Pair, Quantity
from rparity.values.cells import Cells

_SMALLEST_NORMAL = np.finfo(float).smallest_normal


class Rule(NamedTuple):
    rtol: float
    atol: float = 0.0
    invariance: str | None = None

    @classmethod
    def of(cls, pair: Pair, quantity: Quantity) -> Rule:
        return cls(
            pair.rtol if quantity.rtol is None else quantity.rtol, quantity.atol or pair.atol, quantity.invariance
        )


class Judgement(NamedTuple):
    """`r` and `python` are as compared, after any invariance."""

    r: Cells
    python: Cells
    errors: np.ndarray
    wrong: np.ndarray


def mode_of(match: Match) -> str:
    assert match.r and match.python
    return "whole" if match.python.kind == "whole" else match.r.kind


def relative_errors(r: np.ndarray, python: np.ndarray) -> np.ndarray:
    """|R − Python| over the larger magnitude. Equal infinities and two missing values give 0; unlike ones give 1."""
    with np.errstate(all="ignore"):
        # Below the smallest normal double, numbers run out of digits to compare.
        larger = np.maximum(np.maximum(np.abs(r), np.abs(python)), _SMALLEST_NORMAL)
        errors = np.abs(r / 2 - python / 2) / larger * 2
        if (undefined := np.isnan(errors)).any():
            errors[undefined] = ~((r == python) | (np.isnan(r) & np.isnan(python)))[undefined]
    return errors


def plain_errors(r: np.ndarray, python: np.ndarray, mode: str, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """Errors, and which exceed the tolerance, with no regard to the neighbouring values."""
    if mode == "text":
        wrong = (r != python).astype(bool)
        return wrong.astype(float), wrong
    errors = relative_errors(r, python)
    wrong = errors > rule.rtol
    if mode == "number" and not rule.atol:
        return errors, wrong
    with np.errstate(invalid="ignore"):
        distance = np.abs(r - python)
        if mode == "time":
            # Seconds since 1970 are so many that a relative tolerance would forgive a quarter of a minute.
            wrong |= distance > 1e-6
        elif mode == "whole" and rule.rtol <= DEFAULT_RTOL:
            wrong |= distance >= 0.5
        if rule.atol:
            # What agrees by atol is measured against it, so that no agreeing value shows an error above rtol.
            close = distance <= rule.atol
            errors[close] = np.minimum(errors, distance / rule.atol * rule.rtol)[close]
            wrong &= ~close
    return errors, wrong


def judge(match: Match, rule: Rule) -> Judgement:
    assert match.r and match.python
    invariance = None if match.is_ordered and rule.invariance == "order" else rule.invariance
    r, python, slack = without_invariance(match.r, match.python, invariance)
    mode = mode_of(match)
    errors, wrong = plain_errors(r.values, python.values, mode, rule._replace(atol=rule.atol + slack))
    if r.is_complex and wrong.any():
        # The two parts are one number, whose error is relative to its modulus.
        with np.errstate(all="ignore"):
            of_whole = np.abs(r.values - python.values) / np.tile(np.hypot(*r.values.reshape(2, -1)), 2)
        errors = np.fmin(errors, of_whole)
        wrong &= errors > rule.rtol
    return Judgement(r, python, errors, wrong)
