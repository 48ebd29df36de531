"""The steps that work on one shard of a study: make its calls, run R, run the port."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rparity.engine.outcomes import port_outcomes, r_outcomes
from rparity.engine.work import Work
from rparity.files import write_items
from rparity.inputs.call import Call
from rparity.inputs.making import CallMaker
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.worker.protocol import Outcome


def make_calls(work: Work, roster: Roster, shard: int) -> Usage:
    if work.baseline:
        write_items(work.path("calls", shard), (call for call, _ in work.stored(shard)))
        return Usage()
    maker = CallMaker(work.study, roster)
    faults = _write(work, "calls", shard, maker.calls(work.slots.within(work.ranges[shard])))
    return replace(maker.usage(), reusable=not faults)


def run_r(work: Work, roster: Roster, shard: int) -> Usage:
    pair = work.study.pair
    if work.baseline and not work.study.rerun_r:
        write_items(work.path("r", shard), (outcome for _, outcome in work.stored(shard)))
        return Usage([str(pair.reference.file)] if pair.reference.file else [], facts=work.baseline.manifest["r"])
    side = roster.reference(work.study)
    faults = _write(work, "r", shard, r_outcomes(pair, side, work.calls(shard)))
    return replace(side.usage(), reusable=_are_refusals(work, shard, faults))


def run_port(work: Work, roster: Roster, shard: int) -> Usage:
    side = roster.port(work.study)
    outcomes = port_outcomes(work.study.pair, side, work.calls(shard), work.outcomes("r", shard))
    faults = _write(work, "python", shard, outcomes)
    return replace(side.usage(), reusable=_are_refusals(work, shard, faults))


def _write(work: Work, step: str, shard: int, items: Iterable[Call | Outcome]) -> dict[int, str]:
    """Returns the kinds of the faults, by position."""
    faults: dict[int, str] = {}

    def noting() -> Iterator[Call | Outcome]:
        for at, item in enumerate(items):
            if item.fault:
                faults[at] = item.fault.kind
            yield item

    write_items(work.path(step, shard), noting())
    return faults


def _are_refusals(work: Work, shard: int, faults: dict[int, str]) -> bool:
    """A fault may come of the moment, and so is not reused, unless it is an error on stress data."""
    calls = enumerate(work.calls(shard) if faults else ())
    return all(faults[at] == "error" and call.is_stress for at, call in calls if at in faults)
