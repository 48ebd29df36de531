"""The step that has a pair's story told for each data set that it shows."""

from pydantic import TypeAdapter

from rparity.comparison.trial import Trial
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.steps.shards import Shards
from rparity.stories.chapters import Chapter
from rparity.worker.protocol import Task

_MOST_CASES = 12


def tell_stories(shards: Shards, roster: Roster) -> tuple[list[Chapter], Usage]:
    pair = shards.study.pair
    if pair.story is None:
        return [], Usage()
    program = roster.python(shards.study, "story", pair.story)
    chapters = []
    for trial in shown_trials(shards):
        dataset = trial.dataset
        (outcome,) = program.run(
            [Task(dataset.table, (dataset.name, dataset.parameters, trial.r.result, trial.python.result), dataset.seed)]
        )
        if outcome.result:
            chapters.append(TypeAdapter(Chapter).validate_json(outcome.result))
        elif outcome.fault:
            chapters.append(Chapter(dataset.name, fault=" at ".join(filter(None, outcome.fault[1:]))))
    used = program.usage()
    return chapters, Usage(
        [*used.own_files, str(pair.story.file)], list(used.installed_files), reusable=not any(c.fault for c in chapters)
    )


def shown_trials(shards: Shards) -> list[Trial]:
    """The first of each source that is marked `show`."""
    wanted = {source.label for source in shards.study.pair.datasets if source.show}
    found: dict[str, Trial] = {}
    for trial in shards.all_trials() if wanted else ():
        if trial.dataset.group in wanted and trial.r.result and trial.python.result and not trial.dataset.is_stress:
            found.setdefault(trial.dataset.group, trial)
            if len(found) == min(len(wanted), _MOST_CASES):
                break
    return list(found.values())
