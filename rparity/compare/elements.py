"""When two values agree."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from rparity.compare.invariances import without_invariance
from rparity.compare.matching import Match
from rparity.pair.model import DEFAULT_RTOL, Pair, Quantity
from rparity.values.cells import Cells

_EPSILON = np.finfo(float).eps
# Rounding noise, as a share of an array's typical magnitude: about 2,000 units in the last place.
_NOISE = 2.0**-41
# A few values, or named ones, may be of unlike kinds and sizes. No digit may be lost there to more noise than this.
_NOISE_AMONG_FEW = 2.0**-46
_FEW = 5
_SMALLEST_NORMAL = np.finfo(float).smallest_normal
_P_VALUE = re.compile(r"(^|[._ ])(p|pr|prob|fdr)($|[._ (>\d])|[pq][._ -]?(val|adj)|adj[._ ]?p", re.IGNORECASE)


class Rule(NamedTuple):
    rtol: float
    atol: float = 0.0
    invariance: str | None = None

    @classmethod
    def of(cls, pair: Pair, quantity: Quantity) -> Rule:
        return cls(pair.rtol if quantity.rtol is None else quantity.rtol, quantity.atol, quantity.invariance)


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
    if mode in ("number", "whole") and rule.rtol and r.values.size > 2 and wrong.any():
        _forgive_noise(r, python, errors, wrong)
    return Judgement(r, python, errors, wrong)


def _forgive_noise(r: Cells, python: Cells, errors: np.ndarray, wrong: np.ndarray) -> None:
    """In an array of both signs, a value near zero is a difference of larger ones, and carries their rounding.

    Its error is then taken relative to the array's typical magnitude. Tiny p-values stand in such arrays too, as in
    a table of coefficients, so whatever may be one is never forgiven.
    """
    with np.errstate(all="ignore"):
        scale = _typical_magnitudes(r)
        distance = np.abs(r.values - python.values)
        larger = np.maximum(np.abs(r.values), np.abs(python.values))
        is_named = any(not label.isdigit() for axis in r.labels for label in axis or ())
        bound = np.where((errors > 1e-4) & (is_named or r.values.size < _FEW), _NOISE_AMONG_FEW, _NOISE) * scale
        # Cancellation leaves zero or a trace of the larger terms, never something as small as 1e-40 of them.
        noise = wrong & (distance <= bound) & ((larger > 1e-8 * _EPSILON * scale) | (r.values * python.values < 0))
        errors[noise] = (distance / scale)[noise]
    wrong[noise] = False


def _typical_magnitudes(r: Cells) -> np.ndarray:
    """For each value, the magnitude that its noise is relative to, or 0 where none is forgiven."""
    columns = r.values.reshape(r.shape[0] if len(r.shape) > 1 else r.values.size, -1, order="F")
    whole = _typical_magnitude(r.values)
    scales = np.zeros(columns.shape)
    if columns.shape[0] == columns.shape[1] and np.abs(columns - columns.T).max() <= _NOISE * abs(whole):
        # Symmetric, such as a covariance or an identity: noise itself may supply the other sign.
        scales[:] = abs(whole) if (r.values < 0).any() and (r.values > 0).any() else 0
    else:
        for at, column in enumerate(columns.T):
            own = _typical_magnitude(column)
            could_be_probabilities = not ((column < 0) | (column > 1)).any()
            scales[:, at] = max(own, 0) or (0 if could_be_probabilities or whole < 0 else min(whole, abs(own) or whole))
    shaped = scales.reshape(r.shape, order="F")
    for axis, labels in enumerate(r.labels):
        np.moveaxis(shaped, axis, 0)[[at for at, label in enumerate(labels or ()) if _P_VALUE.search(label)]] = 0
    return shaped.ravel(order="F")


def _typical_magnitude(values: np.ndarray) -> float:
    """The median of the magnitudes above rounding level, negated unless those values have both signs."""
    finite = values[np.isfinite(values)]
    material = finite[np.abs(finite) > 256 * _EPSILON * np.abs(finite).max(initial=0)]
    if not material.size:
        return 0.0
    median = float(np.quantile(np.abs(material), 0.5, method="lower"))
    return median if material.min() < 0 < material.max() else -median
