"""One call, ready for both sides."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from rparity.worker.protocol import Fault

STRESSES = ("missing", "ties", "constant", "one-row", "offset", "huge", "tiny", "shuffled")


class Call(NamedTuple):
    """`arguments` are encoded, and `parameters` is JSON. `group` names the source that it came from."""

    name: str
    group: str
    arguments: bytes
    parameters: str
    seed: int
    is_stress: bool = False
    fault: Fault | None = None

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> Call:
        return cls._make((*fields[:6], fields[6] and Fault(*fields[6])))


def run_seed(seed: int, dataset: str) -> int:
    """For both sides' own random numbers, apart from the seed that made the data."""
    return derived_seed(seed, f"{dataset} run")


def derived_seed(seed: int, name: str) -> int:
    """By name and not by position, so that a data set's numbers do not depend on which others run."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest()) >> 1
