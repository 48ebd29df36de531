"""Comparisons from Python: in a test, a script or a notebook. One warm R serves all calls."""

from __future__ import annotations

import atexit
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rparity.compare.trial import Trial
from rparity.engine.threads import check
from rparity.errors import RparityError, choices
from rparity.pair.keys import keys_of
from rparity.pair.programs import Function, Reference
from rparity.pair.sources import Argument, Source
from rparity.pair.study import Overrides, Study, study_of_file, study_of_programs
from rparity.record import PairRecord, QuantityRecord, Verdict
from rparity.report.terminal import pair_text
from rparity.sides.roster import Roster
from rparity.story import Case
from rparity.values.arguments import arguments_from_python
from rparity.values.from_python import table_from_python
from rparity.values.tree import UnsupportedValueError
from rparity.values.wire import encode, encode_table

__all__ = ["Result", "RparityError", "compare", "run_pair"]

_KEPT_CASES = 20
# By argument of `compare`, the key of the R program. Those whose flag starts with --r- start with r_.
_REFERENCE_KEYS = {
    f"r_{name}" if key.flag.startswith("--r-") else name: name for name, key in keys_of(Reference) if key.option
}
_lock = threading.Lock()
_warm: dict[int, Roster] = {}


@dataclass(frozen=True, repr=False)
class Result:
    """True only if the two sides agree. Printed, it reads as `rparity check` does."""

    record: PairRecord
    _examples: Path | None = None
    _trials: Mapping[str, Trial] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        return self.record.verdict

    def __bool__(self) -> bool:
        return self.verdict == "agree"

    def __repr__(self) -> str:
        return pair_text(self.record, self._examples)

    def quantity(self, name: str) -> QuantityRecord:
        return _named({quantity.name: quantity for quantity in self.record.quantities}, name, "quantity")

    def case(self, dataset: str | None = None) -> Case:
        """One of the first 20 data sets, with both sides' results. The default is the first."""
        from rparity.worker.cases import case_of

        data, r, python = _named(self._trials, dataset or next(iter(self._trials), "data"), "data set with results")
        return case_of(data.arguments, data.name, data.parameters, r.result, python.result)

    def assert_agree(self) -> Result:
        __tracebackhide__ = True
        if not self:
            raise AssertionError(repr(self))
        return self


def compare(
    reference: str | Path,
    port: Callable | str | Path,
    data: Any = (),
    *,
    args: Mapping[str, Any] | None = None,
    name: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    monte_carlo: Sequence[str] | str = (),
    out: str | Path | None = None,
    record: str | Path | None = None,
    baseline: str | Path | None = None,
    shrink: bool = True,
    **options: Any,
) -> Result:
    """Compare an R function (`"file.R:name"` or `"package::name"`) or script with a Python callable, file or module.

    `data` is a DataFrame, a dict of named arguments, a file, a pair file's `datasets` entry, or a list of those.
    `args` are named arguments for every call. `options` are `inputs`, `outputs`, `r_packages`, `r_version`,
    `r_python`, `r_folder`, or any top-level key of a pair file, such as `rtol` or `python`.
    A difference is a result, while bad arguments raise RparityError.
    """

    def study() -> Study:
        quantities = dict(options.pop("quantities", {}))
        if not all(isinstance(settings, Mapping) for settings in quantities.values()):
            raise RparityError("Each of `quantities` needs a mapping, such as {'sd': {'rtol': 1e-6, 'reason': 'why'}}.")
        for key in [monte_carlo] if isinstance(monte_carlo, str) else monte_carlo:
            quantities[key] = {**quantities.get(key, {}), "monte_carlo": True}
        r_options = {key: options.pop(option) for option, key in _REFERENCE_KEYS.items() if option in options}
        settings = (
            ({"reason": "Set by the caller."} if options.keys() & {"rtol", "atol"} else {})
            | options
            | ({"name": name} if name else {})
        )
        settings |= {"parameters": dict(parameters or {}), "args": _arguments(args or {})}
        overrides = Overrides(_sources(data), r_options, quantities, settings)
        if not (callable(port) or isinstance(port, str | Path)):
            raise RparityError(f"The port must be a function or a file, not a {type(port).__name__}. Pass it uncalled.")
        return study_of_programs(reference, Function.of(port) if callable(port) else port, overrides)

    return _run(study, out, record, baseline, shrink)


def run_pair(
    pair: str | Path,
    *,
    data: Any = (),
    datasets: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    record: str | Path | None = None,
    baseline: str | Path | None = None,
    shrink: bool = True,
) -> Result:
    """Run a pair file or a built-in pair: on all its data sets, on those named in `datasets`, or on other `data`."""

    def study() -> Study:
        sources = _sources(data)
        found = study_of_file(pair, Overrides(sources, settings={"parameters": dict(parameters or {})}))
        # The command would run the pair as its file has it.
        return replace(found, command=() if parameters or sources else found.command, selected=tuple(datasets))

    return _run(study, out, record, baseline, shrink)


def _sources(data: Any) -> list[Any]:
    items = data if isinstance(data, list | tuple) else [data]
    sources: list[Any] = []
    for number, item in enumerate(items, 1):
        name = "data" if len(items) == 1 else f"data-{number}"
        if isinstance(item, str | Path) or _is_entry(item):
            sources.append(item)
        elif isinstance(item, Mapping) and item:
            sources.append({"name": name, "args": _arguments(item)})
        elif hasattr(item, "columns") and hasattr(item, "items"):
            with _refusing("The data"):
                sources.append(Source.of(encode_table(table_from_python(item)), name=name))
        else:
            raise RparityError(
                f"The data must be a DataFrame, a dict of named arguments or a file, not a {type(item).__name__}. "
                "Give an array its argument's name, as in {'x': array}."
            )
    return sources


def _is_entry(item: Any) -> bool:
    """Of a pair file's `datasets`, rather than arguments of which one is called `r`, say."""
    if not isinstance(item, Mapping):
        return False
    origins = (item.get(key) for key in ("file", "r", "simulate"))
    return isinstance(item.get("args"), Mapping) or any(isinstance(origin, str | Path | Mapping) for origin in origins)


def _arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """A Path is a file to read. Anything else, text too, is the value itself."""
    with _refusing("The call"):
        values = arguments_from_python({name: item for name, item in given.items() if not isinstance(item, Path)})
        return {name: Argument.of(encode(values[name])) if name in values else item for name, item in given.items()}


@contextmanager
def _refusing(subject: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedValueError as error:
        raise RparityError(f"{subject} cannot reach R unchanged: {error}.") from None


def _run(
    make_study: Callable[[], Study],
    out: str | Path | None,
    record: str | Path | None,
    baseline: str | Path | None,
    shrink: bool,
) -> Result:
    from rparity.report.output_folder import OutputFolder, writing_to

    with (
        _programs() as roster,
        writing_to(OutputFolder(Path(out)) if out else None) as folder,
        tempfile.TemporaryDirectory(prefix="rparity-") as scratch,
    ):
        # Inside, so that bad arguments leave no earlier verdict in the folder.
        study = replace(make_study(), baseline=Path(baseline) if baseline else None)
        if folder:
            folder.begin()
        checked = check(
            [study], study.reproduce(), roster, Path(scratch), folder, Path(record) if record else None, shrink=shrink
        )
        if checked.run.error:
            raise RparityError(checked.run.error)
        trials = zip(range(_KEPT_CASES), checked.works[0].all_trials(), strict=False)
        kept = {trial.call.name: trial for _, trial in trials if trial.r.result and trial.python.result}
    for account in checked.recorded:
        print(account)
    return Result(checked.run.pairs[0], checked.examples, kept)


@contextmanager
def _programs() -> Iterator[Roster]:
    # By process, since a fork must not speak to its parent's workers.
    with _lock:
        process = os.getpid()
        if process not in _warm or _warm[process].launcher.is_closed:
            _warm[process] = Roster(share_search_path=True)
        roster = _warm[process]
        roster.drop_changed()
        try:
            yield roster
        finally:
            roster.put_aside()


@atexit.register
def _close() -> None:
    if roster := _warm.pop(os.getpid(), None):
        roster.close()


def _named(items: Mapping[str, Any], name: str, noun: str) -> Any:
    if name not in items:
        raise RparityError(f"There is no {noun} named '{name}'. {choices(name, items)}")
    return items[name]
