"""The table of steps. Threads run it for `check` and pytest, and Snakemake for `run`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rparity.engine import per_shard, per_study, rechecking
from rparity.engine.work import Work
from rparity.inputs.origins import is_read_by_r
from rparity.pair.keys import settings_for
from rparity.pair.study import Study
from rparity.sides.interpreter import python_of
from rparity.sides.r_installation import LOCALE_VARIABLES, r_of
from rparity.sides.usage import Usage

_OF_OWN_R = ("R_HOME", "R_LIBS", "R_LIBS_USER", "PATH")
_OF_PYTHON = ("PYTHONPATH", "TZ")
# The environment variables that can change what a side computes.
VARIABLES = (*LOCALE_VARIABLES, *_OF_OWN_R, *_OF_PYTHON)
Variables = Mapping[str, str]


class Step(NamedTuple):
    """`run` takes the work, the roster and, if the step `is_sharded`, a shard. It writes the step's file.

    Its result depends on the steps that it `needs`, on the pair's keys that name it, and on its `circumstances`.
    It is reused only after its `recheck`.
    """

    name: str
    is_sharded: bool
    needs: Callable[[Study], tuple[str, ...]]
    run: Callable[..., Usage]
    circumstances: Callable[[Work, Variables], Any]
    recheck: rechecking.Recheck | None = None

    def shards(self, work: Work) -> list[int | None]:
        return list(work.shards) if self.is_sharded else [None]

    def request(self, work: Work, variables: Variables) -> Any:
        return [settings_for(self.name, work.study.pair), self.circumstances(work, variables)]


def _r(work: Work, variables: Variables) -> Any:
    r = r_of(work.study.pair)
    installation = [r.python, *map(variables.get, _OF_OWN_R)] if r.python else r.specs
    return [installation, work.study.pair.reference.package_names, *map(variables.get, LOCALE_VARIABLES)]


def _python(work: Work, variables: Variables) -> Any:
    executable = python_of(work.study.pair).executable
    return [executable, executable.resolve(), *map(variables.get, _OF_PYTHON)]


def _baseline(work: Work) -> Any:
    return work.baseline and work.baseline.manifest["checksum"]


def _repeats(work: Work) -> Any:
    """Which quantities are repeated under other seeds also depends on which have settings of their own."""
    return list(work.study.pair.quantities) if work.study.pair.monte_carlo else None


def _of_calls(work: Work, variables: Variables) -> Any:
    pair = work.study.pair
    r = _r(work, variables) if any(map(is_read_by_r, pair.origins)) else None
    python = _python(work, variables) if any(source.simulate for source in pair.datasets) else None
    return [_baseline(work), work.study.selected, r, python]


_RESULTS = ("calls", "r", "python")
STEPS = (
    Step("calls", True, lambda _: (), per_shard.make_calls, _of_calls, rechecking.calls_hold),
    Step(
        "r",
        True,
        lambda _: ("calls",),
        per_shard.run_r,
        lambda work, variables: [_r(work, variables), _repeats(work), _baseline(work), work.study.runs_r],
        rechecking.r_holds,
    ),
    Step(
        "python",
        True,
        lambda study: ("calls", "r") if study.pair.replay_draws else ("calls",),
        per_shard.run_port,
        lambda work, variables: [_python(work, variables), _repeats(work)],
        rechecking.port_holds,
    ),
    Step("compare", False, lambda _: _RESULTS, per_study.compare, lambda work, _: vars(work.study) | {"pair": None}),
    Step("examples", False, lambda _: (*_RESULTS, "compare"), per_study.shrink, lambda *_: None),
    Step("story", False, lambda _: _RESULTS, per_study.tell, _python),
)
BY_NAME = {step.name: step for step in STEPS}
