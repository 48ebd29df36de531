"""One side's results as two runs left them in values.parquet, set against each other."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rparity.compare.trial import Trial
from rparity.errors import RparityError
from rparity.inputs.call import Call
from rparity.values.tree import KEYED, Value, integers, named_list, text
from rparity.values.wire import encode
from rparity.worker.protocol import Outcome

SIDES = {"R": "r", "Python": "python"}


def read_values(path: Path, pair: str) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, filters=[("pair", "==", pair)])
    except (OSError, pa.ArrowException) as error:
        raise RparityError(f"{path} cannot be read ({error}). Make that run again.") from error


def trials_between(earlier: pd.DataFrame, later: pd.DataFrame, side: str) -> Iterator[Trial]:
    """For the data sets that both have, with the earlier result in R's place. None if nothing at all has moved."""
    columns = ["dataset", "quantity", "label", SIDES[side], f"{SIDES[side]}_text"]
    if earlier[columns].equals(later[columns]):
        return
    before, after = (_results(*(table[name].to_numpy() for name in columns)) for table in (earlier, later))
    for name in filter(after.__contains__, before):
        yield Trial(Call(name, name, b"", "{}", 0), Outcome(before[name]), Outcome(after[name]))


def _results(*columns: np.ndarray) -> dict[str, bytes]:
    """By data set. A quantity's values on one data set stand together."""
    datasets, quantities, labels, numbers, texts = columns
    starts = np.flatnonzero(np.r_[True, (datasets[1:] != datasets[:-1]) | (quantities[1:] != quantities[:-1])])
    results: defaultdict[str, dict[str, Value]] = defaultdict(dict)
    for start, stop in zip(starts, [*starts[1:], len(datasets)], strict=True) if len(datasets) else ():
        value = text(texts[start:stop].tolist()) if any(texts[start:stop]) else Value("double", numbers[start:stop])
        if labels[start]:
            value = value._replace(attributes={"names": text(labels[start:stop].tolist()), KEYED: integers([1])})
        results[datasets[start]][quantities[start]] = value
    return {name: encode(named_list(list(found), list(found.values()))) for name, found in results.items()}
