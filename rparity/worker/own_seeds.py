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
        self._task, self._seeded = task, False
        self._bits = [g.bit_generator if isinstance(g, np.random.Generator) else g._bit_generator for g in generators]
        self._loaded_states = [bits.state for bits in self._bits]
        for number, bits in enumerate(self._bits if task.repeat else ()):
            bits.state = type(bits)([task.seed, number]).state
        self._begun = pickle.dumps([bits.state for bits in self._bits])

    def finish(self) -> bool:
        """Whether the task used a seed of its own. Its generators are put back, so that they count as no state."""
        self._task = None
        used = self._seeded or pickle.dumps([bits.state for bits in self._bits]) != self._begun
        for bits, state in zip(self._bits, self._loaded_states, strict=True):
            bits.state = state
        return used

    def _varying(self, seeder: Callable) -> Callable:
        return lambda seed=None: seeder(self._vary(seed))

    def _vary(self, seed: Any) -> Any:
        # The harness seeds the port's `rng` with the task's own seed.
        if self._task is None or not isinstance(seed, int | np.integer) or seed == self._task.seed:
            return seed
        self._seeded = True
        return (int(seed) ^ self._task.seed) % 2**32 if self._task.repeat else seed
