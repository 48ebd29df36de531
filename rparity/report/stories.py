"""A pair's story as plain data, ready for the page."""

import json
from dataclasses import dataclass, field
from xml.etree import ElementTree

from rparity.worker.protocol import Outcome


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


def chapter_of(dataset: str, told: Outcome) -> Chapter:
    if told.fault:
        return Chapter(dataset, fault=" at ".join(filter(None, (told.fault.message, told.fault.location))))
    parts = []
    for fields in json.loads(told.result or b""):
        try:
            formulas = list(map(_mathml, fields["formulas"]))
        except Exception as error:
            # The converter's errors have no common class.
            return Chapter(dataset, fault=f"a formula of '{fields['title']}' is not LaTeX ({type(error).__name__})")
        parts.append(
            Part(**fields | {"formulas": formulas, "picture": fields["picture"] and Picture(**fields["picture"])})
        )
    return Chapter(dataset, parts)


def _mathml(latex: str) -> str:
    from latex2mathml.converter import convert_to_element

    math = convert_to_element(latex, display="block")
    for element in math.iter():
        for attribute in ("xmlns", "href"):
            element.attrib.pop(attribute, None)
    # The converter's own text output unescapes everything. Only its character references should be.
    return ElementTree.tostring(math, encoding="unicode").replace("&amp;#x", "&#x")
