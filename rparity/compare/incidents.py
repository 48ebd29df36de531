"""Faults and warnings, gathered so that one that strikes every data set is shown once."""

import re
from collections.abc import Callable
from dataclasses import replace

from rparity.record import Incident

_MOST_KINDS = 50
_MOST_NAMED = 10


class Incidents:
    def __init__(self) -> None:
        self._first: dict[tuple[str, ...], Incident] = {}
        self._counts: dict[tuple[str, ...], int] = {}

    def __bool__(self) -> bool:
        return bool(self._first)

    def add(self, side: str, kind: str, message: str, location: str, dataset: str) -> None:
        message = message.strip()
        # Messages that differ only in their numbers are one incident.
        key = (side, kind, re.sub(r"[-+]?\d[\d.,e+-]*", "#", message), location)
        if key not in self._first and len(self._first) >= _MOST_KINDS:
            key, message, location = (side, kind, "", ""), "others, each with its own message", ""
        incident = self._first.get(key) or self._first.setdefault(key, Incident(side, kind, message, location))
        self._counts[key] = self._counts.get(key, 0) + 1
        if len(incident.datasets) < _MOST_NAMED and dataset:
            incident.datasets.append(dataset)

    def listed(self, reproduce: Callable[[str], str] | None = None) -> list[Incident]:
        return [
            replace(
                first,
                count=self._counts[key],
                command=reproduce(first.datasets[0]) if reproduce and first.datasets else "",
            )
            for key, first in self._first.items()
        ]
