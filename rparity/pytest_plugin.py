"""Collects pair files as tests, and offers the `parity` fixture. Nothing heavy is imported until one is used."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rparity.api import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    # Prefixed, since this plugin is loaded into every project's pytest, where plain names could clash.
    group = parser.getgroup("rparity")
    group.addoption("--rparity-record", metavar="DIR", help="store R's results as baselines")
    group.addoption("--rparity-baseline", metavar="DIR", help="compare with stored baselines, without R")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> PairFile | None:
    is_named = file_path.name == "pair.yaml" or file_path.name.endswith(".pair.yaml")
    # Another project may have a file of that name, but not one that speaks of a reference or an R file.
    if is_named and re.search(rb"\breference\W*:|\.[Rr]\b", file_path.read_bytes()):
        return PairFile.from_parent(parent, path=file_path)
    return None


class PairFile(pytest.File):
    def collect(self) -> Iterator[PairItem]:
        yield PairItem.from_parent(self, name="agrees")


class PairItem(pytest.Item):
    def runtest(self) -> None:
        from rparity.api import run_pair

        run_pair(os.path.relpath(self.path), **_stored(self.config)).assert_agree()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from rparity.errors import RparityError

        return (
            str(excinfo.value)
            if isinstance(excinfo.value, AssertionError | RparityError)
            else super().repr_failure(excinfo)
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid


@pytest.fixture(scope="session")
def parity(pytestconfig: pytest.Config) -> Callable[..., Result]:
    """`rparity.compare`, failing the test unless the sides agree. The R file may be given from the test's own folder.

    Its scope is the session, so hypothesis tests can use it.
    """
    from rparity.api import compare
    from rparity.errors import RparityError
    from rparity.pair.programs import r_program

    calls: Counter[str] = Counter()

    def assert_parity(reference: str | Path, port: Any, data: Any = (), **options: Any) -> Result:
        __tracebackhide__ = True
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        calls[test] += 1
        folder = (pytestconfig.rootpath / test.partition("::")[0]).parent
        if (folder / r_program(reference).get("file", "")).is_file():
            reference = folder / reference
        if stored := _stored(pytestconfig):
            options = {"name": test if calls[test] == 1 else f"{test} call {calls[test]}", **stored, **options}
        try:
            result = compare(reference, port, data, **options)
        except RparityError as error:
            raise AssertionError(str(error)) from None
        return result.assert_agree()

    return assert_parity


def _stored(config: pytest.Config) -> dict[str, Any]:
    folders = {key: config.getoption(f"--rparity-{key}") for key in ("record", "baseline")}
    return {key: config.invocation_params.dir / folder for key, folder in folders.items() if folder}
