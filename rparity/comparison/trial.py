"""One data set with what each side made of it."""

from typing import NamedTuple

from rparity.data.dataset import Dataset
from rparity.worker.protocol import Outcome


class Trial(NamedTuple):
    dataset: Dataset
    r: Outcome
    python: Outcome
