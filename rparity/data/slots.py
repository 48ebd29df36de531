"""The names of a study's data sets, known before any is made, and their division into shards."""

from typing import NamedTuple

from rparity.data.dataset import STRESSES
from rparity.errors import RparityError, choices
from rparity.pairs.model import Pair, Source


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


def slots_of(pair: Pair, selected: tuple[str, ...] = ()) -> list[Slot]:
    if not pair.datasets:
        raise RparityError(f"The pair '{pair.name}' has no data. Give --data FILE, or --simulate FILE.py.")
    slots = []
    for source in pair.datasets:
        group = source.label
        bases = [dataset_name(source, number) for number in range(1, source.count + 1)]
        slots += [Slot(source, group, base) for base in bases]
        slots += [Slot(source, group, bases[0], stress) for stress in STRESSES if pair.stress]
    return [slots[at] for at in chosen([(slot.name, slot.group) for slot in slots], selected)] if selected else slots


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
