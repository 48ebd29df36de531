"""The two runs of a pair: R's and the port's, on a stream of data sets."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import tee
from typing import Any

from rparity.comparison.standard_errors import CHECKING_REPEATS, returns_standard_errors
from rparity.data.dataset import Dataset, derived_seed, run_seed
from rparity.data.slots import dataset_name
from rparity.pairs.model import Pair
from rparity.sides.side import Side
from rparity.values.from_python import from_python
from rparity.values.wire import decode, encode
from rparity.worker.protocol import Outcome, Task

_NOT_RUN = Outcome()


def run_reference(pair: Pair, program: Side, datasets: Iterable[Dataset]) -> Iterator[Outcome]:
    return _run(pair, program, map(r_task, datasets), is_port=False)


def run_port(
    pair: Pair, program: Side, datasets: Iterable[Dataset], r_outcomes: Iterable[Outcome] = ()
) -> Iterator[Outcome]:
    """`r_outcomes` are needed only to replay R's draws."""
    if not pair.replay_draws:
        return _run(pair, program, map(port_task, datasets), is_port=True)
    tasks = (port_task(data, r) if r.attachment else None for data, r in zip(datasets, r_outcomes, strict=True))
    return _run(pair, program, tasks, is_port=True)


def r_task(dataset: Dataset) -> Task | None:
    return None if dataset.fault else Task(dataset.table, r_parameters(dataset.parameters), dataset.seed)


def port_task(dataset: Dataset, r: Outcome = _NOT_RUN) -> Task | None:
    return None if dataset.fault else Task(dataset.table, dataset.parameters, dataset.seed, draws=r.attachment)


@lru_cache(maxsize=64)
def r_parameters(parameters: str) -> bytes:
    """In R, 3 is a double. As an integer it would overflow where R code does not expect it."""
    return encode(from_python(json.loads(parameters, parse_int=float)))


def _run(pair: Pair, program: Side, tasks: Iterable[Task | None], is_port: bool) -> Iterator[Outcome]:
    ordered, runnable = tee(tasks)
    outcomes = program.run(task for task in runnable if task)
    results: Iterator[tuple[Any, Outcome]] = ((task, next(outcomes) if task else _NOT_RUN) for task in ordered)
    if not pair.monte_carlo:
        return (outcome for _, outcome in results)
    return _with_repeats(pair, program, results, is_port)


def _with_repeats(
    pair: Pair, program: Side, results: Iterator[tuple[Any, Outcome]], is_port: bool
) -> Iterator[Outcome]:
    """Where a side gives no standard errors, or fixes its seed, its error is measured under other seeds."""

    checked = run_seed(pair.seed, dataset_name(pair.datasets[0], 1)) if pair.datasets and not is_port else None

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
    repeated = program.run(task for _, tasks in runnable for task in tasks)
    for outcome, tasks in ordered:
        repeats = [next(repeated) for _ in tasks]
        failed = next((repeat for repeat in repeats if repeat.fault), None)
        yield failed or outcome._replace(repeats=[repeat.result or b"" for repeat in repeats])
