"""A pair's story as plain data, ready for the page."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Picture:
    suffix: str
    base64: str


@dataclass(frozen=True)
class Part:
    """A `story.Section` after rendering. `formulas` are MathML; `table` and `printed` are rows of text."""

    title: str
    question: str
    formulas: list[str]
    picture: Picture | None
    caption: str
    table: list[list[str]]
    answer: str
    printed: list[list[str]]


@dataclass(frozen=True)
class Chapter:
    """The story of one data set, or why it could not be told."""

    dataset: str
    parts: list[Part] = field(default_factory=list)
    fault: str = ""
