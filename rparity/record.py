"""The comparison record. The terminal, pytest and every report show this one structure."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["agree", "differ", "error"]
EXIT_STATUS = {"agree": 0, "differ": 1, "error": 2}


def worst_verdict(verdicts: Iterable[str]) -> Verdict:
    """Having nothing to judge is not agreement."""
    found = set(verdicts)
    return "error" if "error" in found or not found else "differ" if "differ" in found else "agree"


@dataclass(frozen=True)
class Mismatch:
    """Both values as text, with just enough digits to tell them apart."""

    dataset: str
    index: str
    r: str
    python: str
    rel_error: float | None


@dataclass(frozen=True)
class MinimalArgument:
    """It is saved as a `file`, or else written as an R `expression`."""

    name: str
    shape: list[int]
    original_shape: list[int]
    file: str = ""
    expression: str = ""


@dataclass(frozen=True)
class Minimal:
    """A smallest call that fails as the original did. Its files lie in the output folder's minimal/.

    A call of one table has its `file` alone, and any other has `arguments`.
    """

    dataset: str
    file: str
    rows: int
    original_rows: int
    preview: list[list[str]]
    mismatch: Mismatch
    command_before_file: str
    arguments: list[MinimalArgument] = field(default_factory=list)


@dataclass(frozen=True)
class MonteCarlo:
    """The differences are the smallest that this run would detect nine times in ten."""

    r_errors_from: str
    python_errors_from: str
    largest_z: float
    detectable_in_one_value: float
    detectable_as_steady_bias: float


@dataclass(frozen=True)
class QuantityRecord:
    """`only_in` is R or Python, if only that side returns it. `options` would settle the difference, if it is meant.

    `values_missing` are so on both sides, and are not among `values_compared`. `values_within_noise` are among them.

    `error_by_dataset` holds the largest error in each of up to 120 runs of consecutive data sets.
    """

    name: str
    verdict: Literal["agree", "differ", "error", "known_difference"]
    max_rel_error: float
    cause: str | None = None
    explanation: str = ""
    where: str = ""
    only_in: str | None = None
    options: list[str] = field(default_factory=list)
    values_compared: int = 0
    values_missing: int = 0
    values_within_noise: int = 0
    datasets: int = 0
    datasets_differing: int = 0
    rtol: float = 0.0
    atol: float = 0.0
    reason: str = ""
    invariance: str | None = None
    known_difference: str = ""
    monte_carlo: MonteCarlo | None = None
    worst: list[Mismatch] = field(default_factory=list)
    command: str = ""
    minimal: Minimal | None = None
    error_by_dataset: list[float | None] = field(default_factory=list)


@dataclass(frozen=True)
class Incident:
    """A fault or warning, with how many data sets met it and the first of them. `side` is R, Python or data."""

    side: str
    kind: str
    message: str
    location: str = ""
    count: int = 0
    datasets: list[str] = field(default_factory=list)
    command: str = ""


@dataclass(frozen=True)
class Provenance:
    r: dict[str, str] = field(default_factory=dict)
    python: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    data_sha256: str = ""
    seed: int = 0
    parameters: str = "{}"
    from_baseline: bool = False


@dataclass(frozen=True)
class PairRecord:
    """`datasets` counts those on which both sides gave a result. `groups` counts all, by source and in order."""

    name: str
    verdict: Verdict
    datasets: int = 0
    values_compared: int = 0
    quantities: list[QuantityRecord] = field(default_factory=list)
    title: str = ""
    description: str = ""
    groups: dict[str, int] = field(default_factory=dict)
    faults: list[Incident] = field(default_factory=list)
    warnings: list[Incident] = field(default_factory=list)
    refused_by_both: list[Incident] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)
    command: str = ""
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def failing(self) -> list[QuantityRecord]:
        return [quantity for quantity in self.quantities if quantity.verdict in ("differ", "error")]


@dataclass(frozen=True)
class Movement:
    """How one side's values of a quantity changed between two runs."""

    pair: str
    quantity: str
    side: str
    datasets_changed: int
    datasets: int
    max_rel_change: float
    example: str


@dataclass(frozen=True)
class RunRecord:
    """`error` says why the run as a whole could not be made. `version_effects` compares R versions."""

    pairs: list[PairRecord]
    command: str = ""
    error: str = ""
    version_effects: list[Movement] | None = None

    @property
    def verdict(self) -> Verdict:
        return "error" if self.error else worst_verdict(pair.verdict for pair in self.pairs)
