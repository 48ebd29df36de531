"""The steps that work on a whole study: compare, shrink what fails, tell the story."""

import json
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter

from rparity.compare.comparison import Comparison
from rparity.compare.conclusion import conclude
from rparity.compare.movement import with_r_movement
from rparity.compare.trial import Trial
from rparity.diagnosis.diagnosis import Diagnosis
from rparity.diagnosis.examples import Examples, find_examples
from rparity.diagnosis.explaining import Explainer
from rparity.diagnosis.solvers import with_solver_causes
from rparity.engine.measuring import measure_movements
from rparity.engine.outcomes import port_outcomes, trials_of
from rparity.engine.work import Work
from rparity.files import write_bytes
from rparity.fingerprints import ABSENT, project_files, quick_signature
from rparity.inputs.parameters import as_json
from rparity.record import PairRecord, Provenance
from rparity.report.stories import Chapter, chapter_of
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.worker.protocol import Task

_MOST_CASES = 12
_CALLS_ACROSS_SHARDS = 500
Content = TypeVar("Content")


def compare(work: Work, roster: Roster) -> Usage:
    study = work.study
    measure = partial(measure_movements, study, roster) if study.runs_r else None
    if work.values:
        from rparity.compare.values_table import ValuesTable
    with ValuesTable(work.values, study.name) if work.values else nullcontext() as table:
        comparison = Comparison(study.pair, table, Diagnosis, measure).take(work.all_trials())
    if len(work.shards) > 1 and work.usage("python").keeps_state:
        comparison.after_others += _across_shards(work, roster)
    record = conclude(study, comparison, _provenance(work), Explainer(study, comparison, work.all_calls).explain)
    if study.runs_r:
        record = with_solver_causes(record, study, work.all_calls, partial(trials_of, roster))
    if study.rerun_r:
        trials = (
            Trial(call, stored, live)
            for shard in work.shards
            for (call, stored), live in zip(work.stored(shard), work.outcomes("r", shard), strict=True)
        )
        record = with_r_movement(record, study.pair, trials)
    _write(work, "compare", PairRecord, record)
    return Usage()


def shrink(work: Work, roster: Roster) -> Usage:
    examples = Examples()
    if work.shrinks and work.study.runs_r:
        run = partial(trials_of, roster, work.study)
        examples = find_examples(work.study, read(work, "compare", PairRecord), work.all_trials, run)
    _write(work, "examples", Examples, examples)
    return Usage()


def tell(work: Work, roster: Roster) -> Usage:
    story, chapters, usage = work.study.pair.story, [], Usage()
    if story and work.is_reported:
        side = roster.python(work.study, "story", story)
        for call, r, python in _shown_trials(work):
            task = Task(call.arguments, (call.name, call.parameters, r.result, python.result), call.seed)
            chapters += [chapter_of(call.name, outcome) for outcome in side.run([task])]
        usage = replace(side.usage(), reusable=not any(chapter.fault for chapter in chapters))
    _write(work, "story", list[Chapter], chapters)
    return usage


def read(work: Work, step: str, content: type[Content]) -> Content:
    return _adapter(cast(Any, content)).validate_json(work.product(step).read_bytes())[0]


def _write(work: Work, step: str, kind: Any, content: Any) -> None:
    write_bytes(work.path(step), _adapter(kind).dump_json([content]))


@cache
def _adapter(kind: Any) -> TypeAdapter:
    """For a list of one, since a dataclass itself takes no configuration from outside."""
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
    return TypeAdapter(list[kind], config=config)


def _across_shards(work: Work, roster: Roster) -> list[Trial]:
    """The first calls once more in a single process, since two that clash may have fallen into different shards."""
    trials = list(islice(work.all_trials(), _CALLS_ACROSS_SHARDS))
    side, calls, of_r = roster.port(work.study), [trial.call for trial in trials], [trial.r for trial in trials]
    again = map(Trial, calls, of_r, port_outcomes(work.study.pair, side, calls, of_r))
    return [trial for trial in again if trial.python.after_others]


def _provenance(work: Work) -> Provenance:
    study = work.study
    calls, r, python = map(work.usage, ("calls", "r", "python"))
    files = project_files(
        Usage.merged([calls, r, python]).own_files, study.folder, partial(quick_signature, on_this_machine=False)
    )
    return Provenance(
        r=r.facts,
        python=python.facts,
        files={_shortened(name): found for name, found in files.items() if found != ABSENT},
        seed=study.pair.seed,
        parameters=json.dumps(as_json(study.pair.parameters), ensure_ascii=False),
        from_baseline=not study.runs_r,
    )


def _shortened(relative_path: str) -> str:
    """Without the way up from the pair's folder, which says more of the machine than of the file."""
    parts = [part for part in Path(relative_path).parts if part != ".."]
    return "/".join(parts[-3:] if relative_path.startswith("..") else parts)


def _shown_trials(work: Work) -> list[Trial]:
    """The first of each source that is marked `show`."""
    wanted = {source.label for source in work.study.pair.sources if source.show}
    found: dict[str, Trial] = {}
    for trial in work.all_trials() if wanted else ():
        if trial.call.group in wanted and trial.r.result and trial.python.result and not trial.call.is_stress:
            found.setdefault(trial.call.group, trial)
            if len(found) == min(len(wanted), _MOST_CASES):
                break
    return list(found.values())
