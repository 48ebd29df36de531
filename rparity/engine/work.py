"""One study's files: what each step has made of each shard."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rparity.baselines.baseline import Baseline
from rparity.compare.trial import Trial
from rparity.files import read_items
from rparity.inputs.call import Call
from rparity.inputs.slots import Slots, chosen, shards_of
from rparity.pair.study import Study
from rparity.sides.usage import Usage
from rparity.worker.protocol import Outcome

MOST_IN_A_SHARD = 2500
# A port's state shows only where one call follows another.
_FEWEST_IN_A_LANE = 4


class Work:
    """The shards are as large as `size` allows, and at least `lanes` in number.

    `finished` returns what a step used on a shard, once it is done. Whoever runs the steps provides it.
    """

    def __init__(
        self,
        study: Study,
        folder: Path,
        finished: Callable[[str, int | None], Usage],
        size: int = MOST_IN_A_SHARD,
        lanes: int = 1,
    ) -> None:
        self.study, self.folder, self.finished, self.started_ns = study, folder, finished, time.time_ns()
        self.shrinks = self.is_reported = True
        self.baseline = Baseline(study, study.baseline).verify() if study.baseline else None
        if self.baseline is None:
            self.slots = Slots(study.pair, study.selected)
            self.total = len(self.slots)
        else:
            names = [(call.name, call.group) for call, _ in self.baseline.entries()] if study.selected else []
            self._stored = chosen(names, study.selected) if study.selected else range(self.baseline.count)
            self.total = len(self._stored)
        self.ranges = shards_of(self.total, min(size, max(-(-self.total // lanes), _FEWEST_IN_A_LANE)))
        self.shards = range(len(self.ranges))

    def path(self, step: str, shard: int | None = None) -> Path:
        return self.folder / (f"{step}.json" if shard is None else f"{step}-{shard}.bin")

    @property
    def values(self) -> Path | None:
        """The table of all compared values, which the comparison leaves beside its record."""
        return self.folder / "values.parquet" if self.is_reported else None

    def product(self, step: str, shard: int | None = None) -> Path:
        self.finished(step, shard)
        return self.path(step, shard)

    def usage(self, step: str) -> Usage:
        """Of a step on all shards."""
        return Usage.merged(self.finished(step, shard) for shard in self.shards)

    def calls(self, shard: int) -> Iterator[Call]:
        yield from map(Call.restored, read_items(self.product("calls", shard)))

    def outcomes(self, step: str, shard: int) -> Iterator[Outcome]:
        yield from map(Outcome.restored, read_items(self.product(step, shard)))

    def all_calls(self) -> Iterator[Call]:
        return (call for shard in self.shards for call in self.calls(shard))

    def all_trials(self) -> Iterator[Trial]:
        for shard in self.shards:
            sides = self.outcomes("r", shard), self.outcomes("python", shard)
            yield from map(Trial._make, zip(self.calls(shard), *sides, strict=True))

    def stored(self, shard: int) -> Iterator[tuple[Call, Outcome]]:
        assert self.baseline
        return self.baseline.entries(self._stored[self.ranges[shard].start : self.ranges[shard].stop])
