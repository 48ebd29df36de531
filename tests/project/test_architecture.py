"""Imports run one way."""

import ast
import re

from rparity.locations import WORKFLOW_ROOT


def imports_of(folder):
    for path in (WORKFLOW_ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom | ast.Import):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                yield from (
                    (path.relative_to(WORKFLOW_ROOT).with_suffix("").parts, module.split(".")) for module in modules
                )


def test_each_layer_imports_only_from_those_below_it():
    """The order is that of the table in the architecture page, top first."""
    layers = re.findall(r"^\| `rparity/(\w+)", (WORKFLOW_ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
    crossings = {(own[1], module[1]) for own, module in imports_of("rparity") if module[0] == "rparity" and module[1:]}
    assert len(crossings) > 50
    assert not {(a, b) for a, b in crossings if not a.startswith("__") and layers.index(a) > layers.index(b)}


def test_the_harness_and_the_library_know_nothing_of_each_other():
    assert not [own for own, module in imports_of("rparity") if module[0] == "pyimpl"]
    assert not [own for own, module in imports_of("pyimpl") if module[0] in ("rparity", "rpy2")]


def test_only_the_r_worker_imports_rpy2():
    assert {own[-1] for own, module in imports_of("rparity") if module[0] == "rpy2"} == {"r_runtime"}
