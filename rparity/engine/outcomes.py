"""The two runs of a pair: R's and the port's, on a stream of calls."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import tee
from typing import Any

from rparity.compare.monte_carlo.standard_errors import CHECKING_REPEATS, returns_standard_errors
from rparity.compare.trial import Trial
from rparity.inputs.call import Call, derived_seed, run_seed
from rparity.inputs.slots import dataset_name
from rparity.pair.model import Pair
from rparity.pair.study import Study
from rparity.sides.roster import Roster
from rparity.sides.side import Side
from rparity.values.from_python import from_python
from rparity.values.wire import decode, encode
from rparity.worker.protocol import Outcome, Task

_NOT_RUN = Outcome()


def r_outcomes(pair: Pair, side: Side, calls: Iterable[Call]) -> Iterator[Outcome]:
    return _run(pair, side, map(r_task, calls), is_port=False)


def port_outcomes(pair: Pair, side: Side, calls: Iterable[Call], of_r: Iterable[Outcome]) -> Iterator[Outcome]:
    """R's outcomes are needed only to replay R's draws."""
    if not pair.replay_draws:
        return _run(pair, side, map(port_task, calls), is_port=True)
    tasks = (port_task(call, r) if r.attachment else None for call, r in zip(calls, of_r, strict=True))
    return _run(pair, side, tasks, is_port=True)


def trials_of(roster: Roster, study: Study, calls: list[Call]) -> list[Trial]:
    """For a search: no audit, and no repeats."""
    r = roster.reference(study).run_unaudited([task for call in calls if (task := r_task(call))])
    tasks = [task for call, outcome in zip(calls, r, strict=True) if (task := port_task(call, outcome))]
    return list(map(Trial, calls, r, roster.port(study).run_unaudited(tasks)))


def r_task(call: Call) -> Task | None:
    return None if call.fault else Task(call.arguments, r_parameters(call.parameters), call.seed)


def port_task(call: Call, r: Outcome = _NOT_RUN) -> Task | None:
    return None if call.fault else Task(call.arguments, call.parameters, call.seed, draws=r.attachment)


@lru_cache(maxsize=64)
def r_parameters(parameters: str) -> bytes:
    """In R, 3 is a double. As an integer it would overflow where R code does not expect it."""
    return encode(from_python(json.loads(parameters, parse_int=float)))


def _run(pair: Pair, side: Side, tasks: Iterable[Task | None], is_port: bool) -> Iterator[Outcome]:
    ordered, runnable = tee(tasks)
    outcomes = side.run(task for task in runnable if task)
    results: Iterator[tuple[Any, Outcome]] = ((task, next(outcomes) if task else _NOT_RUN) for task in ordered)
    if not pair.monte_carlo:
        return (outcome for _, outcome in results)
    return _with_repeats(pair, side, results, is_port)


def _with_repeats(pair: Pair, side: Side, results: Iterator[tuple[Any, Outcome]], is_port: bool) -> Iterator[Outcome]:
    """Where a side gives no standard errors, or fixes its seed, its error is measured under other seeds."""

    checked = run_seed(pair.seed, dataset_name(pair.sources[0], 1)) if pair.sources and not is_port else None

    def repeats_of(task: Any, outcome: Outcome) -> list[Task]:
        count = pair.repeats if outcome.result else 0
        if (
            outcome.result
            and not outcome.set_own_seed
            and returns_standard_errors(pair, decode(outcome.result), is_port)
        ):
            count = CHECKING_REPEATS if task.seed == checked else 0
        return [task._replace(seed=derived_seed(task.seed, str(number)), repeat=True) for number in range(count)]

    ordered, runnable = tee((outcome, repeats_of(task, outcome)) for task, outcome in results)
    repeated = side.run(task for _, tasks in runnable for task in tasks)
    for outcome, tasks in ordered:
        repeats = [next(repeated) for _ in tasks]
        failed = next((repeat for repeat in repeats if repeat.fault), None)
        yield failed or outcome._replace(repeats=[repeat.result or b"" for repeat in repeats])
