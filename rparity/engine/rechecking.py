"""Before any result is reused, a few of its calls are run again.

That catches what no stamp can know of: a variable that a library reads, a database, a program elsewhere on the machine.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat

from rparity.engine.outcomes import port_task, r_task
from rparity.engine.work import Work
from rparity.inputs.making import CallMaker
from rparity.inputs.origins import is_read_by_r
from rparity.sides.roster import Roster
from rparity.sides.side import Side
from rparity.worker.protocol import Outcome, Task

# Whether a step still gives what is stored for these shards.
Recheck = Callable[[Work, Roster, Sequence[int]], bool]
RECHECKED_CALLS = 3


def calls_hold(work: Work, roster: Roster, shards: Sequence[int]) -> bool:
    """A table that is only read from a file has nothing but that file behind it."""
    pair = work.study.pair
    if work.baseline or not any(is_read_by_r(origin) or getattr(origin, "simulate", None) for origin in pair.origins):
        return True
    stored = _spread([(shard, call.name) for shard in shards for call in work.calls(shard)])
    maker = CallMaker(work.study, roster)
    for shard, name in stored:
        slots = (slot for slot in work.slots.within(work.ranges[shard]) if slot.name == name)
        if list(maker.calls(slots)) != [call for call in work.calls(shard) if call.name == name]:
            return False
    return True


def r_holds(work: Work, roster: Roster, shards: Sequence[int]) -> bool:
    if not work.study.runs_r:
        return True
    return _holds(work, "r", shards, roster.reference(work.study), lambda call, _: r_task(call))


def port_holds(work: Work, roster: Roster, shards: Sequence[int]) -> bool:
    return _holds(work, "python", shards, roster.port(work.study), port_task)


def _holds(work: Work, step: str, shards: Sequence[int], side: Side, task_of: Callable[..., Task | None]) -> bool:
    tasks, stored = [], []
    places = _spread([(shard, at) for shard in shards for at, _ in enumerate(work.calls(shard))])
    for shard in dict.fromkeys(shard for shard, _ in places):
        r = work.outcomes("r", shard) if work.study.pair.replay_draws else repeat(Outcome())
        for at, (call, outcome, of_r) in enumerate(zip(work.calls(shard), work.outcomes(step, shard), r, strict=False)):
            if (shard, at) in places and (task := task_of(call, of_r)):
                tasks.append(task)
                stored.append(outcome.result)
    return [outcome.result for outcome in side.run_unaudited(tasks)] == stored


def _spread(items: list) -> list:
    """The first, and others at even steps."""
    return items[:: -(-len(items) // RECHECKED_CALLS)] if items else []
