"""Prints the seconds that a large frame takes to reach a started R and come back: `round_trip.py rparity|pandas2ri`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000


def by_pandas2ri() -> Callable[[pd.DataFrame], pd.DataFrame]:
    from rpy2 import robjects
    from rpy2.robjects import pandas2ri

    identity = robjects.r["identity"]

    def round_trip(frame: pd.DataFrame) -> pd.DataFrame:
        with (robjects.default_converter + pandas2ri.converter).context():
            return identity(frame)

    return round_trip


def by_rparity() -> Callable[[pd.DataFrame], pd.DataFrame]:
    from rparity.engine.outcomes import r_parameters
    from rparity.pair.study import Overrides, study_of_programs
    from rparity.sides.roster import Roster
    from rparity.values.calls import encode_call
    from rparity.values.from_python import table_from_python
    from rparity.values.to_python import to_frame
    from rparity.values.wire import decode
    from rparity.worker.protocol import Task

    side = Roster().reference(study_of_programs(Path(__file__).with_name("identity.R"), __file__, Overrides()))

    def round_trip(frame: pd.DataFrame) -> pd.DataFrame:
        (outcome,) = side.run([Task(encode_call({"data": table_from_python(frame)}), r_parameters("{}"), 1)])
        return to_frame(decode(outcome.result or b"", unpack_text=False))

    return round_trip


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({f"x{number}": rng.normal(size=ROWS) for number in range(6)})
    frame["count"], frame["flag"] = rng.poisson(4, ROWS), rng.random(ROWS) < 0.5
    frame["text"] = pd.Series(rng.integers(0, 50_000, ROWS)).map("id {}".format)
    frame["factor"] = pd.Categorical.from_codes(rng.integers(0, 3, ROWS), ["low", "middle", "high"])
    round_trip = by_rparity() if sys.argv[1] == "rparity" else by_pandas2ri()
    round_trip(frame[:10])
    started = time.perf_counter()
    returned = round_trip(frame)
    print(time.perf_counter() - started)
    pd.testing.assert_frame_equal(returned.reset_index(drop=True), frame, check_dtype=False, check_exact=True)
