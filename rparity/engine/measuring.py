"""Runs R again on the same calls, to measure how well it resolves each value. compare/noise.py uses the answer."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from rparity.compare.noise import MOST_MOVEMENTS, TINY
from rparity.compare.trial import Trial
from rparity.engine.outcomes import r_task
from rparity.inputs.call import Call
from rparity.pair.study import Study
from rparity.sides.roster import Roster
from rparity.sides.side import Side
from rparity.values.movement import Doubles, nudged, packed, with_large_columns_changed

_MODES = (1, 2, 3)


def measure_movements(study: Study, roster: Roster, trials: Sequence[Trial]) -> list[bytes | None]:
    """A run that fails shows no movement."""
    side = roster.reference(study)
    given = [(call, Doubles(r.result)) for call, r, _ in trials if r.result]
    moved = _distances(side, [(own, [(call, mode) for mode in _MODES]) for call, own in given])
    movements = [np.max(found, axis=0) for found in moved]

    # A zero may be exact by luck, as when the mean of these very numbers needs no rounding.
    still = [(own.values == 0) & (movement == 0) for (_, own), movement in zip(given, movements, strict=True)]
    nearby = [
        (own, [(call._replace(arguments=nudged(call.arguments, mode)), mode) for mode in _MODES if zeros.any()])
        for (call, own), zeros in zip(given, still, strict=True)
    ]
    for movement, zeros, found in zip(movements, still, _distances(side, nearby), strict=True):
        movement[zeros] = np.max(found, axis=0)[zeros] if found else 0

    # A wide movement is noise only if the value really comes from large numbers. Otherwise it is a step, as of round().
    wide = [movement > TINY * np.maximum(own.sizes, 1) for (_, own), movement in zip(given, movements, strict=True)]
    changed = [
        with_large_columns_changed(call.arguments, movement[are].min() / TINY / MOST_MOVEMENTS) if are.any() else []
        for (call, _), movement, are in zip(given, movements, wide, strict=True)
    ]
    # Noise takes few values, so one run may repeat it by luck. All four modes do not.
    others = [
        (own, [(call._replace(arguments=arguments), mode) for _, arguments in variants for mode in (0, *_MODES)])
        for (call, own), variants in zip(given, changed, strict=True)
    ]
    for movement, are, variants, before, after in zip(
        movements, wide, changed, moved, _distances(side, others), strict=True
    ):
        unchanged = np.array([np.zeros_like(movement), *before])
        for (size, _), found in zip(variants, np.reshape(after, (len(variants), *unchanged.shape)), strict=True):
            are &= ~((found != unchanged).any(axis=0) & (movement <= MOST_MOVEMENTS * TINY * size))
        movement[are] = 0

    remaining = map(packed, movements)
    return [next(remaining) if trial.r.result else None for trial in trials]


def _distances(side: Side, requests: list[tuple[Doubles, list[tuple[Call, int]]]]) -> list[list[np.ndarray]]:
    """For each result, how far from it R lands on each of its calls, under that rounding mode."""
    tasks = [task._replace(rounding=mode) for _, runs in requests for call, mode in runs if (task := r_task(call))]
    outcomes = iter(side.run_unaudited(tasks))
    return [[own.distance_to(outcome.result) for outcome in islice(outcomes, len(runs))] for own, runs in requests]
