"""Seeds that a port fixes for itself.

In a Monte Carlo repeat they are varied, or every repeat would be the same run.
"""

import pickle
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rparity.worker.protocol import Task


class OwnSeeds:
    """Create this before the port is imported, so that `from numpy.random import default_rng` gets the wrapper."""

    def __init__(self) -> None:
        self._task: Task | None = None
        self._seeded = False
        self._generators: Sequence[Any] = ()
        self._states = b""
        vary = self._vary

        class RandomState(np.random.RandomState):
            def __init__(self, seed: Any = None) -> None:
                super().__init__(vary(seed))

        class _AnyRandomState(type):
            # Libraries test their arguments with isinstance(x, np.random.RandomState).
            def __instancecheck__(cls, instance: Any) -> bool:
                return isinstance(instance, RandomState.__base__)  # type: ignore[arg-type]

        np.random.RandomState = _AnyRandomState("RandomState", (RandomState,), {})  # type: ignore[misc, assignment]
        np.random.default_rng = self._varying(np.random.default_rng)
        np.random.seed = self._varying(np.random.seed)
        random.seed = self._varying(random.seed)

    def begin(self, task: Task, generators: Sequence[Any]) -> None:
        """`generators` are those that the port made on import."""
        self._task, self._seeded, self._generators = task, False, generators
        if task.repeat:
            for number, generator in enumerate(generators):
                bits = (
                    generator.bit_generator if isinstance(generator, np.random.Generator) else generator._bit_generator
                )
                bits.state = type(bits)([task.seed, number]).state
        self._states = pickle.dumps(generators)

    def used(self) -> bool:
        self._task = None
        return self._seeded or pickle.dumps(self._generators) != self._states

    def _varying(self, seeder: Callable) -> Callable:
        return lambda seed=None: seeder(self._vary(seed))

    def _vary(self, seed: Any) -> Any:
        # The harness seeds the port's `rng` with the task's own seed.
        if self._task is None or not isinstance(seed, int | np.integer) or seed == self._task.seed:
            return seed
        self._seeded = True
        return (int(seed) ^ self._task.seed) % 2**32 if self._task.repeat else seed
