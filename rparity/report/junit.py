"""JUnit XML: a suite for each pair, and a case for each quantity and fault."""

from dataclasses import replace
from xml.etree import ElementTree

from rparity.record import RunRecord
from rparity.report import words
from rparity.report.terminal import pair_text


def junit_xml(run: RunRecord) -> bytes:
    root = ElementTree.Element("testsuites", name="rparity")
    for pair in run.pairs:
        suite = _element(root, "testsuite", name=pair.name)
        alone = replace(pair, faults=[], warnings=[], refused_by_both=[], not_compared=[])
        for quantity in pair.quantities:
            case = _element(suite, "testcase", classname=pair.name, name=quantity.name)
            if quantity.verdict != "agree":
                tag = {"differ": "failure", "error": "error", "known_difference": "skipped"}[quantity.verdict]
                worst = words.mismatch_line(quantity.worst[0]) if quantity.worst else ""
                message = quantity.known_difference if tag == "skipped" else quantity.explanation or worst
                _element(case, tag, message=message).text = pair_text(replace(alone, quantities=[quantity]), None)
        for fault in pair.faults:
            case = _element(suite, "testcase", classname=pair.name, name=words.incident_title(fault))
            _element(case, "error", message=fault.message).text = words.printable(
                f"{words.incident_scope(fault)}\n{fault.command}"
            )
    if run.error:
        _element(
            _element(_element(root, "testsuite", name="run"), "testcase", classname="run", name="run"),
            "error",
            message=run.error,
        )
    for element in (root, *root):
        for attribute, tag in {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
            "skipped": "skipped",
        }.items():
            # pytest's schema allows no count of skipped cases at the top.
            if element is not root or attribute != "skipped":
                element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _element(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {name: words.printable(text) for name, text in attributes.items()})
