"""What a step used, for provenance and for knowing when its result goes stale."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Usage:
    """`facts` are versions and settings. A step that is not `reusable` met a fault that may not recur.

    A port `keeps_state` if call after call has left some.
    """

    own_files: list[str] = field(default_factory=list)
    installed_files: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    reusable: bool = True
    keeps_state: bool = False

    @classmethod
    def merged(cls, usages: Iterable[Usage]) -> Usage:
        usages = list(usages)
        return cls(
            sorted({file for usage in usages for file in usage.own_files}),
            sorted({file for usage in usages for file in usage.installed_files}),
            dict(sorted({name: fact for usage in usages for name, fact in usage.facts.items()}.items())),
            all(usage.reusable for usage in usages),
            any(usage.keeps_state for usage in usages),
        )
