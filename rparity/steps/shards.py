"""The steps that work on one shard of a study: make its data sets, run R, run the port."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from rparity.baselines.baseline import Baseline
from rparity.comparison.trial import Trial
from rparity.data.dataset import Dataset
from rparity.data.slots import chosen, shards_of, slots_of
from rparity.pairs.study import Study
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.steps.making import make_datasets, maker_of
from rparity.steps.outcomes import run_port, run_reference
from rparity.storage.files import read_items, write_items
from rparity.worker.protocol import Outcome

MOST_IN_A_SHARD = 2500
STEPS = ("datasets", "r", "python")


class Shards:
    """Each step leaves one file in `folder`.

    The shards are as large as `size` allows, and at least `lanes` in number.
    """

    def __init__(self, study: Study, folder: Path, size: int = MOST_IN_A_SHARD, lanes: int = 1) -> None:
        self.study, self.folder, self.started_ns = study, folder, time.time_ns()
        self.baseline = Baseline(study, study.baseline).verify() if study.baseline else None
        if self.baseline is None:
            self._slots = slots_of(study.pair, study.selected)
            self.total = len(self._slots)
        else:
            names = [(data.name, data.group) for data, _ in self.baseline.entries()] if study.selected else []
            self._stored = chosen(names, study.selected) if study.selected else range(self.baseline.count)
            self.total = len(self._stored)
        self.ranges = shards_of(self.total, max(min(size, -(-self.total // lanes)), 1))

    def path(self, step: str, shard: int) -> Path:
        return self.folder / f"{step}-{shard}.bin"

    def make_datasets(self, shard: int, roster: Roster) -> Usage:
        part = self.ranges[shard]
        if self.baseline:
            write_items(self.path("datasets", shard), (data for data, _ in self.stored(shard)))
            return Usage()
        slots = self._slots[part.start : part.stop]
        reusable = self._write("datasets", shard, make_datasets(self.study, roster, slots))
        sources = {slot.group: slot.source for slot in slots}.values()
        makers = [maker.usage() for source in sources if (maker := maker_of(self.study, roster, source))]
        files = [source.file or (source.simulate and source.simulate.file) for source in sources]
        return replace(
            Usage.merged([*makers, Usage([str(file) for file in files if file])]), facts={}, reusable=reusable
        )

    def run_r(self, shard: int, roster: Roster) -> Usage:
        pair = self.study.pair
        if self.baseline and not self.study.rerun_r:
            write_items(self.path("r", shard), (outcome for _, outcome in self.stored(shard)))
            return Usage([str(pair.reference.file)], facts=self.baseline.manifest["r"])
        program = roster.reference(self.study)
        reusable = self._write("r", shard, run_reference(pair, program, self.datasets(shard)))
        used = program.usage()
        return Usage.merged([used, Usage([str(pair.reference.file)], reusable=reusable)])

    def run_port(self, shard: int, roster: Roster) -> Usage:
        pair = self.study.pair
        program = roster.port(self.study)
        reusable = self._write(
            "python", shard, run_port(pair, program, self.datasets(shard), self.outcomes("r", shard))
        )
        used = program.usage()
        return Usage.merged([used, Usage([str(pair.port.file)] if pair.port.file else [], reusable=reusable)])

    def datasets(self, shard: int) -> Iterator[Dataset]:
        return map(Dataset.restored, read_items(self.path("datasets", shard)))

    def outcomes(self, step: str, shard: int) -> Iterator[Outcome]:
        return map(Outcome.restored, read_items(self.path(step, shard)))

    def trials(self, shard: int) -> Iterator[Trial]:
        return map(
            Trial._make,
            zip(self.datasets(shard), self.outcomes("r", shard), self.outcomes("python", shard), strict=True),
        )

    def all_datasets(self) -> Iterator[Dataset]:
        return (dataset for shard in range(len(self.ranges)) for dataset in self.datasets(shard))

    def all_trials(self) -> Iterator[Trial]:
        return (trial for shard in range(len(self.ranges)) for trial in self.trials(shard))

    def stored(self, shard: int) -> Iterator[tuple[Dataset, Outcome]]:
        assert self.baseline
        return self.baseline.entries(self._stored[self.ranges[shard].start : self.ranges[shard].stop])

    def _write(self, step: str, shard: int, items: Iterable[Dataset | Outcome]) -> bool:
        """Whether the items may be reused: a fault may come of the moment, unless it is a refusal of stress data."""
        faulty: dict[int, str] = {}

        def noting() -> Iterator[Dataset | Outcome]:
            for at, item in enumerate(items):
                if item.fault:
                    faulty[at] = item.fault.kind
                yield item

        write_items(self.path(step, shard), noting())
        return not faulty or all(
            faulty[at] == "error" and data.is_stress for at, data in enumerate(self.datasets(shard)) if at in faulty
        )
