"""Makes sure that no task's outcome has depended on the tasks that shared its process.

A sample of a worker's tasks, from the last one backwards, is run again in a fresh one. If an outcome changes, each task
is run alone, and its outcome says what it was after others.

R, a simulator and a story also end their worker once a task leaves state. A port does not: a warm cache is then free,
and harmful state shows. The more state it leaves, the more of its tasks are audited.
"""

from collections.abc import Callable
from typing import Any

from rparity.worker.protocol import Outcome, Task

_STRIDE = 100
_LIMITS = ("timeout", "memory", "output")


class Audit:
    """`run` gives the outcomes of some tasks, in turn in a fresh worker."""

    def __init__(self, run: Callable[[list[Task]], list[Outcome]], is_port: bool) -> None:
        self._run, self._is_port = run, is_port
        self._is_erratic = False
        # A port is run in turn again for each batch, so that what is found of its state does not depend on shards.
        self.needs_one_task_each = False
        self.state_changes = 0

    def checked(self, tasks: list[Task], outcomes: list[Outcome]) -> list[Outcome]:
        sample = [] if self._is_erratic else self._sample(outcomes)
        again = list(zip(sample, self._run([tasks[at] for at in sample]), strict=True))
        if not (changed := [at for at, repeated in again if _gist(repeated) != _gist(outcomes[at])]):
            return outcomes
        if not self._is_port:
            self.needs_one_task_each = True
            return outcomes[:1]
        if _gist(self._alone(tasks[changed[0]])) != _gist(self._alone(tasks[changed[0]])):
            # It differs even alone, as with an unseeded generator. Its outcomes in turn are then set against R's.
            self._is_erratic = True
            return outcomes
        alone = [outcomes[0], *map(self._alone, tasks[1 : len(outcomes)])]
        for at, later in (*again, *enumerate(outcomes)):
            if _gist(later) != _gist(alone[at]):
                alone[at] = alone[at]._replace(after_others=later.fault.message if later.fault else later.result)
        return alone

    def _sample(self, outcomes: list[Outcome]) -> list[int]:
        # Meeting a limit again would prove little and take long.
        sound = [at for at, outcome in enumerate(outcomes) if not (outcome.fault and outcome.fault.kind in _LIMITS)]
        stride = 1 if self.state_changes > 1 else min(len(sound) // 2 or 1, _STRIDE)
        # Backwards, so that none follows a task that it followed before. The first has followed none yet.
        sample = [at for at in sound[::-stride] if at]
        if self.state_changes and sound[:1] == [0]:
            sample += [0] if sample else [0, 0]
        return sample

    def _alone(self, task: Task) -> Outcome:
        return self._run([task])[0]


def _gist(outcome: Outcome) -> tuple[Any, ...]:
    return outcome.result, outcome.attachment, bool(outcome.fault)
