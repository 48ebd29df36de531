"""A way in which a port can be wrong."""

from abc import ABC, abstractmethod

from rparity.diagnosis.evidence import Evidence


class Pattern(ABC):
    """`outranks` lists the causes that this one is a special case of, or would otherwise be mistaken for."""

    cause: str
    outranks: tuple[str, ...] = ()
    can_fit_by_chance = False

    @property
    def invariance(self) -> str | None:
        """The one under which the sides would agree."""
        return None

    @abstractmethod
    def fits(self, evidence: Evidence) -> bool:
        """Called with each failing data set in turn, until it returns False."""

    @abstractmethod
    def sentence(self) -> str: ...

    def is_convincing(self) -> bool:
        """Whether what has fitted so far could also have failed to."""
        return True
