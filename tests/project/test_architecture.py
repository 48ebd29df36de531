"""Imports run one way, and what is Unix's or pandas' own stays where it belongs."""

import ast
import re
import sys

import pytest

from rparity.engine.steps import STEPS
from rparity.locations import WORKFLOW_ROOT
from rparity.pair.keys import keys_of
from rparity.pair.model import Pair, Quantity
from rparity.pair.programs import Reference
from rparity.pair.sources import Argument, Source

# The order is that of the table in the architecture page, top first.
LAYERS = re.findall(r"^\| `rparity/(\w+)", (WORKFLOW_ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)


def sources_of(folder):
    for path in (WORKFLOW_ROOT / folder).rglob("*.py"):
        yield path.relative_to(WORKFLOW_ROOT).with_suffix("").parts, path.read_text()


def imports_in(own, source):
    """The full name of each thing imported, however the import is spelled."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = [*(own[: -node.level] if node.level else ()), *filter(None, (node.module or "").split("."))]
            yield from ([*start, alias.name] for alias in node.names)


def upward_imports(own, source):
    """What the package itself offers, such as `compare`, comes from api.py."""
    parts = (name[1:2] or ["api"] for name in imports_in(own, source) if name[0] == "rparity")
    parts = (part if part in LAYERS else "api" for (part,) in parts if part != "__version__")
    return [part for part in parts if LAYERS.index(part) < LAYERS.index(own[1])]


def test_each_layer_imports_only_from_those_below_it():
    sources = [(own, source) for own, source in sources_of("rparity") if not own[1].startswith("__")]
    assert {own[1] for own, _ in sources} == set(LAYERS)
    assert not {own: found for own, source in sources if (found := upward_imports(own, source))}


@pytest.mark.parametrize(
    "line",
    [
        "from rparity import cli",
        "import rparity.cli.main",
        "from . import cli",
        "from .cli import main",
        "import rparity",
    ],
)
def test_an_upward_import_is_seen_in_any_spelling(line):
    assert upward_imports(("rparity", "errors"), f"def late():\n    {line}")


def test_the_harness_and_the_library_know_nothing_of_each_other():
    for folder, strangers in {"rparity": {"pyimpl"}, "pyimpl": {"rparity", "rpy2"}}.items():
        assert not [own for own, source in sources_of(folder) if strangers & {n[0] for n in imports_in(own, source)}]


def test_workers_import_only_what_their_python_has():
    """Arrow and SciPy are imported only for values that need them, and matplotlib only for a story's figure."""
    allowed = {"rpy2": {"r_runtime"}, "pyarrow": {"long_text"}, "scipy": {"layout"}, "matplotlib": {"stories"}}
    for own, source in (*sources_of("rparity/worker"), *sources_of("rparity/values")):
        for package, *rest in imports_in(own, source):
            if package == "rparity":
                assert rest[0] in ("worker", "values", "errors", "story"), own
            elif package not in (*sys.stdlib_module_names, "numpy", "pandas"):
                assert own[-1] in allowed.get(package, ()), (own, package)


def test_only_the_platforms_files_use_what_is_unixs_own():
    unix_only = r"fcntl|os\.(fork|killpg|setsid|wait|getuid)|select\.poll|SIG(KILL|USR1)|(send|pass)_fds|import ctypes"
    assert {own[-1] for own, source in sources_of("rparity") if re.search(unix_only, source)} == {"unix", "linux"}


def test_every_key_says_what_it_invalidates():
    steps = {step.name for step in STEPS}
    for section in (Pair, Reference, Source, Argument, Quantity):
        keys = dict(keys_of(section))
        assert list(keys) == list(section.model_fields)
        assert all(steps.issuperset(key.invalidates.split()) for key in keys.values())


def test_a_baseline_stores_every_key_that_decides_rs_results():
    keys = (item for section in (Pair, Reference) for item in keys_of(section))
    unstored = {name for name, key in keys if {"calls", "r"} & set(key.invalidates.split()) and not key.stored_as}
    # The reference has keys of its own, and a baseline holds the versions that R really had.
    assert unstored == {"reference", "packages", "version", "python"}
