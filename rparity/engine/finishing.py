"""What follows the steps of all studies: the run's record, its report, and the baselines."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from rparity.diagnosis.examples import Examples
from rparity.engine.measuring import measure_movements
from rparity.engine.per_study import read
from rparity.engine.work import Work
from rparity.errors import RparityError
from rparity.pair.study import Study
from rparity.record import PairRecord
from rparity.report.publishing import PairResults
from rparity.report.stories import Chapter
from rparity.sides.roster import Roster


def results_of(work: Work) -> PairResults:
    examples = read(work, "examples", Examples)
    record = examples.added_to(read(work, "compare", PairRecord))
    return PairResults(record, read(work, "story", list[Chapter]), examples.files, work.values)


def refuse_partial_recording(studies: Sequence[Study], record: Path | None) -> None:
    if record and any(study.baseline for study in studies):
        raise RparityError("--record and --baseline exclude each other. Record first, then check against it.")
    if record and any(study.selected for study in studies):
        raise RparityError("A baseline holds all of a pair's data sets, so --record excludes --dataset.")


def record_baselines(works: Iterable[Work], roster: Roster, folder: Path | None) -> tuple[list[str], str]:
    """An account of each baseline recorded, and why any was not."""
    accounts, refusals = [], []
    for work in works if folder else ():
        from rparity.baselines.recording import record_baseline

        usage = work.usage("calls"), work.usage("r")
        try:
            measure = partial(measure_movements, work.study, roster)
            accounts.append(
                record_baseline(work.study, folder or Path(), work.all_trials, measure, *usage, work.started_ns)
            )
        except RparityError as error:
            refusals.append(str(error))
    return accounts, "\n".join(refusals)
