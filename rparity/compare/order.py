"""When the order of labelled values is part of a result."""

from __future__ import annotations

import math

import numpy as np

from rparity.compare.blocks import Block
from rparity.compare.elements import Judgement
from rparity.compare.failures import Failure
from rparity.compare.matching import Match
from rparity.compare.trial import Trial
from rparity.values.cells import Cells

_MOST_KEPT = 50
# These come first by custom, and not by their size.
_FIRST_BY_CUSTOM = {"(Intercept)", "min", "Min.", "minimum", "lower", "lwr", "lo", "low"}


def order_failure(trial: Trial, match: Match) -> Failure:
    """The labels themselves as the values that differ."""
    assert match.r and match.port_order
    labels = np.array(match.r.labels[0], object)
    r, python = (Cells(side, side.shape, "text") for side in (labels, labels[np.argsort(match.port_order)]))
    wrong = r.values != python.values
    return Failure(trial, Match(match.name, r, python), Judgement(r, python, wrong.astype(float), wrong))


class Ranking:
    """Values are a ranking if R has them sorted in every data set, and that is no accident of their labels' order."""

    def __init__(self) -> None:
        # By direction and column, whether R's values were sorted so far.
        self._sorted: np.ndarray | None = None
        self._is_possible, self._is_evident = True, False
        self._orders: dict[frozenset[str], list[str]] = {}
        self._numbers: list[int] = []
        self._kept: list[Failure] = []

    def add(self, block: Block) -> None:
        match = block.match
        if not (self._is_possible and match.is_ordered and match.r and match.r.labels and match.r.kind != "text"):
            return
        labels, count = match.r.labels[0] or [], match.r.shape[0]
        if count < 2:
            return
        values = block.r.reshape(len(block.trials), -1, count)
        own = _directions(values)
        if self._sorted is not None and self._sorted.shape != own.shape[1:]:
            self._is_possible = False
            return
        self._sorted = np.logical_and(own.all(axis=0), True if self._sorted is None else self._sorted)
        self._is_possible = bool(self._sorted.any())
        if not self._is_possible:
            return
        if len(self._orders) < _MOST_KEPT:
            self._is_evident |= self._orders.setdefault(frozenset(labels), labels) != labels
        is_unlikely = math.factorial(min(count, 20)) >= 6 * values.shape[1]
        self._is_evident |= is_unlikely and not _are_in_order(labels) and labels[0] not in _FIRST_BY_CUSTOM
        if match.port_order:
            ported = _directions(values[..., np.argsort(match.port_order)])
            # Falling values are hardly ever listed so by chance, least of all where the port has them rising.
            self._is_evident |= is_unlikely and bool((own[:, 1] & ported[:, 0]).any())
            for at in np.flatnonzero(~(ported & self._sorted).any(axis=(1, 2))).tolist():
                self._numbers.append(block.numbers[at])
                if len(self._kept) < _MOST_KEPT:
                    self._kept.append(order_failure(block.trials[at], match))

    def broken(self) -> list[tuple[int, Failure | None]]:
        """The data sets on which the port has the ranking in another order, the first of them with their evidence."""
        evidence = [*self._kept, *[None] * (len(self._numbers) - len(self._kept))]
        return list(zip(self._numbers, evidence, strict=True)) if self._is_possible and self._is_evident else []


def _directions(values: np.ndarray) -> np.ndarray:
    """By data set, rising or falling, and column, each as it is and by magnitude.

    Ties and missing values may stand in any order.
    """
    with np.errstate(invalid="ignore"):
        steps = np.diff(np.concatenate([values, np.abs(values)], axis=1))
    return np.stack([~(steps < 0).any(axis=-1), ~(steps > 0).any(axis=-1)], axis=1)


def _are_in_order(labels: list[str]) -> bool:
    try:
        keys: list = [float(label.rstrip("%")) for label in labels]
    except ValueError:
        keys = [label.casefold() for label in labels]
    return keys == sorted(keys) or labels == sorted(labels)
