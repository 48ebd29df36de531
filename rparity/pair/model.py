"""The keys of a pair file, as documented in docs/pair-files.md."""

from __future__ import annotations

import json
import re
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from rparity.pair.keys import Key
from rparity.pair.programs import Executable, Function, Reference
from rparity.pair.section import Location, Section
from rparity.pair.sources import MAX_DATASETS, Argument, Origin, Parameters, Source

DEFAULT_RTOL = 1e-8
Rtol = Annotated[float, Field(ge=0, lt=1, allow_inf_nan=False)]
Atol = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_JUDGED = Key("compare")
_R_CONSTANTS = {"TRUE": "true", "FALSE": "false", "NULL": "null", "Inf": "Infinity", "-Inf": "-Infinity"}


def _constant(word: str) -> Any:
    """JSON, or R's or Python's spelling of a constant, and otherwise text."""
    spelled = (_R_CONSTANTS | {"True": "true", "False": "false"}).get(word, word)
    try:
        return json.loads(re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", spelled))
    except (ValueError, RecursionError):
        return word


class Quantity(Section):
    """What counts as agreement for one quantity."""

    rtol: Annotated[Rtol | None, _JUDGED] = None
    atol: Annotated[Atol, _JUDGED] = 0.0
    reason: Annotated[str, _JUDGED] = ""
    invariance: Annotated[
        Literal["column_signs", "order", "additive_constant"] | None,
        Key("compare", "--invariance QUANTITY=KIND", "column_signs, order or additive_constant", "agreement"),
    ] = None
    names: Annotated[dict[str, str], _JUDGED] = {}
    known_difference: Annotated[str, _JUDGED] = ""
    up_to: Annotated[Rtol | None, _JUDGED] = None
    monte_carlo: Annotated[
        bool, Key("r python", "--monte-carlo QUANTITY", "compare within Monte Carlo error", "agreement")
    ] = False
    max_standard_error: Annotated[Positive | None, _JUDGED] = None
    draws: Annotated[bool | None, _JUDGED] = None

    @model_validator(mode="after")
    def _consistent(self) -> Quantity:
        if ((self.rtol or 0) > DEFAULT_RTOL or self.atol) and not self.reason.strip():
            raise ValueError("a tolerance looser than the default needs a reason")
        if self.up_to is not None and not self.known_difference:
            raise ValueError("up_to bounds a known_difference")
        if (self.max_standard_error or self.draws is not None) and not self.monte_carlo:
            raise ValueError("max_standard_error and draws need monte_carlo: true")
        if self.monte_carlo and self.invariance:
            raise ValueError("a Monte Carlo quantity can have no invariance; return a form that needs none")
        return self


class Pair(Section):
    format: Annotated[Literal[1], Key("")] = 1
    name: Annotated[str, _JUDGED]
    title: Annotated[str, _JUDGED] = ""
    description: Annotated[str, _JUDGED] = ""
    reference: Annotated[Reference, Key("r")]
    port: Annotated[Function, Key("python")]
    datasets: Annotated[list[Source], Key("calls story", stored_as="data sets")] = []
    args: Annotated[dict[str, Argument], Key("calls", adds=True, stored_as="arguments")] = {}
    parameters: Annotated[
        Parameters,
        Key("calls", "--param KEY=VALUE", "a constant for both sides", "data", _constant, True, "parameters"),
    ] = {}
    columns: Annotated[dict[str, str], Key("calls", stored_as="columns")] = {}
    seed: Annotated[int, Field(ge=0), Key("calls", "--seed S", "(default: 1)", "data", stored_as="seed")] = 1
    stress: Annotated[
        bool, Key("calls", "--stress", "add hard cases derived from the data", "data", stored_as="stress")
    ] = False
    rtol: Annotated[Rtol, Key("compare", "--rtol X", "relative tolerance (default: 1e-8)", "agreement")] = DEFAULT_RTOL
    atol: Annotated[Atol, Key("compare", "--atol X", "absolute tolerance (default: none)", "agreement")] = 0.0
    reason: Annotated[str, _JUDGED] = ""
    tighten: Annotated[
        bool,
        Key("r python", "--tighten", "run both sides' solvers to convergence", "agreement", stored_as="tightening"),
    ] = False
    quantities: Annotated[
        dict[str, Quantity],
        Key("r python compare", stored_as="Monte Carlo quantities", stored=lambda pair: sorted(pair.monte_carlo)),
    ] = {}
    names: Annotated[
        dict[str, str],
        Key(
            "python",
            "--name R=PYTHON",
            "a quantity, label or argument that the port names differently",
            "agreement",
            adds=True,
        ),
    ] = {}
    coefficient_names: Annotated[
        bool, Key("compare", "--coefficient-names", "match R's model terms with statsmodels'", "agreement")
    ] = False
    only: Annotated[list[str], Key("compare", "--only QUANTITY", "compare nothing else", "agreement")] = []
    ignore: Annotated[list[str], Key("compare", "--ignore QUANTITY", "leave this out", "agreement", adds=True)] = []
    replay_draws: Annotated[
        bool,
        Key("r python", "--replay-draws", "hand R's draws to the port's rng", "agreement", stored_as="replay of draws"),
    ] = False
    repeats: Annotated[
        int,
        Field(ge=10, le=1000),
        Key("r python", stored_as="repeats", stored=lambda pair: pair.repeats if pair.monte_carlo else None),
    ] = 20
    python: Annotated[
        Executable | None,
        Key("python", "--python PATH", "the port's own Python, or its environment's folder", "running"),
    ] = None
    # These decide only whether a call meets a fault, and a step that met one always runs again.
    timeout: Annotated[Positive, Key("", "--timeout SECONDS", "for one side on one call (default: 60)", "running")] = 60
    memory_gb: Annotated[
        Positive | None, Key("", "--memory-gb GB", "for one side (default: a quarter of the machine's)", "running")
    ] = None
    writable: Annotated[
        list[Location], Key("", "--writable DIR", "let the programs really write in this folder", "running", adds=True)
    ] = []
    story: Annotated[Function | None, Key("story")] = None

    @model_validator(mode="after")
    def _consistent(self) -> Pair:
        if (self.rtol > DEFAULT_RTOL or self.atol) and not self.reason.strip():
            raise ValueError("an atol, or an rtol looser than the default, needs a reason")
        if self.replay_draws and self.monte_carlo:
            raise ValueError("replayed draws are compared exactly, so --replay-draws excludes --monte-carlo")
        if self.python and self.port.in_memory:
            raise ValueError("a callable lives in this Python; to run the port in another, name its file or module")
        labels = [source.label for source in self.datasets]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"two data sets are named '{repeated[0]}'; give each its own name")
        if sum(source.count for source in self.datasets) > MAX_DATASETS:
            raise ValueError(f"a pair may have {MAX_DATASETS:,} data sets at most; split the study by seed")
        return self

    @property
    def sources(self) -> list[Source]:
        """Without data sets, `args` make one call. So do the parameters alone, for a package's function."""
        is_one_call = not self.datasets and (self.args or (self.parameters and self.reference.package))
        return [Source.model_construct(show=True)] if is_one_call else self.datasets

    @property
    def merges_arguments(self) -> bool:
        """Whether a call's arguments come from several places, and so stand in no order of the user's."""
        places = ([source.args, self.args, source.simulate or source.r or source.file] for source in self.datasets)
        return any(sum(map(bool, own)) > 1 for own in places)

    @property
    def origins(self) -> list[Origin]:
        """All that calls are read from."""
        own = (argument for source in self.datasets for argument in source.args.values())
        return [*self.datasets, *own, *self.args.values()]

    @property
    def monte_carlo(self) -> list[str]:
        return [pattern for pattern, quantity in self.quantities.items() if quantity.monte_carlo]

    def within_r(self) -> Pair:
        """The rules for setting one side's results against its own: the tolerances, and no mapping of names."""
        quantities = {
            key: Quantity.model_construct(rtol=quantity.rtol, atol=quantity.atol, invariance=quantity.invariance)
            for key, quantity in self.quantities.items()
        }
        return self.model_copy(update={"names": {}, "quantities": quantities})

    def setting_for(self, name: str) -> str | None:
        """The key in `quantities` that governs `name`: its own, or else the last pattern that covers it."""
        return (
            name if name in self.quantities else next((k for k in reversed(self.quantities) if covers(k, name)), None)
        )


def covers(pattern: str, name: str) -> bool:
    """A pattern covers a quantity by name, by `*` and `?`, or by naming the list or table that holds it."""
    return fnmatchcase(name, pattern.replace("[", "[[]")) or name.startswith((f"{pattern}.", f"{pattern}["))
