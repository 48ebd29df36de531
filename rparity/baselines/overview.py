"""The readable part of a baseline: one line a quantity, so that a diff shows a reviewer what changed."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from rparity.compare.alignment import Aligner
from rparity.compare.trial import Trial
from rparity.errors import counted
from rparity.pair.model import Pair
from rparity.values.cells import Cells
from rparity.values.wire import decode

_SHOWN_VALUES = 6
_SHOWN_DATASETS = 3


class _Account:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.count = 0
        self.low, self.high = np.inf, -np.inf
        self.examples: dict[str, str] = {}

    def add(self, dataset: str, cells: Cells) -> None:
        self.count += cells.values.size
        self.hash.update(repr(cells.values.tolist()).encode() if cells.kind == "text" else cells.values.tobytes())
        if cells.kind != "text":
            present = cells.values[~cells.missing]
            self.low, self.high = (
                min(self.low, present.min(initial=np.inf)),
                max(self.high, present.max(initial=-np.inf)),
            )
        if len(self.examples) < _SHOWN_DATASETS:
            shown = [cells.spelled(at, 15) for at in range(min(cells.values.size, _SHOWN_VALUES))]
            self.examples[f"in {dataset}"] = " ".join(shown + ["…"] * (cells.values.size > _SHOWN_VALUES))


class Overview:
    def __init__(self, pair: Pair) -> None:
        self._aligner = Aligner(pair.model_copy(update={"names": {}, "only": [], "ignore": [], "quantities": {}}))
        self._accounts: dict[str, _Account] = {}

    def noting(self, trials: Iterable[Trial]) -> Iterator[Trial]:
        for trial in trials:
            result = decode(trial.r.result) if trial.r.result else None
            for match in self._aligner.align(result, result) if result else ():
                if match.r:
                    if match.name not in self._accounts:
                        self._accounts[match.name] = _Account()
                    self._accounts[match.name].add(trial.call.name, match.r)
            yield trial

    def lines(self) -> dict[str, dict[str, str]]:
        return {name: {"all": _summary(account), **account.examples} for name, account in self._accounts.items()}


def _summary(account: _Account) -> str:
    span = f" from {account.low:.7g} to {account.high:.7g}" if account.low <= account.high else ""
    return f"{counted(account.count, 'value')}{span}, hash {account.hash.hexdigest()[:12]}"
