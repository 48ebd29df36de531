"""The names of a study's data sets, known before any is made, and their division into shards."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rparity.errors import RparityError, choices
from rparity.inputs.call import STRESSES
from rparity.pair.model import Pair
from rparity.pair.sources import Source


class Slot(NamedTuple):
    """`base` names the data set that is read or simulated. A `stress` is then applied to it."""

    source: Source
    group: str
    base: str
    stress: str = ""

    @property
    def name(self) -> str:
        return f"{self.base}+{self.stress}" if self.stress else self.base


def dataset_name(source: Source, number: int) -> str:
    return f"{source.label}-{number}" if source.simulate else source.label


class Slots:
    """Counted, and made only on demand, so that a job on one shard of a million calls need not list them all."""

    def __init__(self, pair: Pair, selected: tuple[str, ...] = ()) -> None:
        if not pair.sources:
            raise RparityError(
                f"The pair '{pair.name}' has no data. Give --data FILE, --arg NAME=FILE or --simulate FILE.py."
            )
        self._sources, self._stresses = pair.sources, STRESSES if pair.stress else ()
        self._starts = [0, *accumulate(source.count + len(self._stresses) for source in self._sources)]
        self._positions: Sequence[int] = range(self._starts[-1])
        if selected:
            self._positions = chosen([(slot.name, slot.group) for slot in self.within(range(len(self)))], selected)

    def __len__(self) -> int:
        return len(self._positions)

    def within(self, part: range) -> Iterator[Slot]:
        for position in self._positions[part.start : part.stop]:
            at = bisect_right(self._starts, position) - 1
            source, number = self._sources[at], position - self._starts[at]
            if number < source.count:
                yield Slot(source, source.label, dataset_name(source, number + 1))
            else:
                yield Slot(source, source.label, dataset_name(source, 1), self._stresses[number - source.count])


def chosen(names_and_groups: list[tuple[str, str]], selected: tuple[str, ...]) -> list[int]:
    """Positions of the data sets that `selected` names. A name that is no data set's may be a whole group's."""
    names, groups = ({entry[part]: None for entry in names_and_groups} for part in (0, 1))
    for name in selected:
        if name not in names and name not in groups:
            raise RparityError(f"No data set is named '{name}'. {choices(name, groups | names)}")
    return [
        at
        for at, (name, group) in enumerate(names_and_groups)
        if name in selected or (group in selected and group not in names)
    ]


def shards_of(count: int, size: int) -> list[range]:
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
