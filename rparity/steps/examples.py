"""The step that finds a minimal failing table for each of the first quantities that differ."""

import json
import shlex
from dataclasses import dataclass, replace
from functools import partial

from rparity.comparison.record import Minimal, PairRecord
from rparity.comparison.trial import Trial
from rparity.data.dataset import Dataset
from rparity.diagnosis.shrinking import Target, shrink
from rparity.pairs.study import Study
from rparity.sides.roster import Roster
from rparity.steps.outcomes import port_task, r_task
from rparity.steps.shards import Shards
from rparity.storage.files import file_name_for
from rparity.storage.fingerprints import digest
from rparity.values.wire import decode
from rparity.verdict.comparison import Comparison
from rparity.verdict.failures import mismatches

_MOST_SEARCHES = 3
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 8


@dataclass(frozen=True)
class Example:
    minimal: Minimal
    content: bytes


def find_examples(shards: Shards, comparison: Comparison, record: PairRecord, roster: Roster) -> dict[str, Example]:
    study = shards.study
    # A smaller table cannot mend a name, and would give R other random numbers.
    failing = [
        (quantity, tally)
        for quantity in record.failing
        if (tally := comparison.tallies.get(quantity.name))
        and tally.differing
        and quantity.cause not in ("absent", "type")
        if not tally.settings.monte_carlo and (study.pair.replay_draws or not tally.failures.r_drew_random_numbers)
    ][:_MOST_SEARCHES]
    if not failing or not study.runs_r:
        return {}
    # The worst data set is the most telling, where a barely failing one would shrink to a borderline case.
    wanted = {tally.failures.worst[0].dataset for _, tally in failing}
    originals = {trial.dataset.name: trial for trial in shards.all_trials() if trial.dataset.name in wanted}
    run = partial(_run, study, roster)
    examples = {}
    for quantity, tally in failing:
        target = Target(quantity.name, tally.rule, quantity.cause, comparison.aligner)
        original = target.evidence(originals[tally.failures.worst[0].dataset])
        if original is None or original.table.row_count < 2:
            continue
        smallest = shrink(target, original, run, kept_columns=study.pair.columns)
        # Once more on its own, as the command that is printed will run it.
        if smallest is not original.trial and (evidence := target.evidence(run([smallest.dataset])[0])):
            from rparity.data.saving import saved_form, spelled_rows

            table = decode(smallest.dataset.table)
            suffix, content = saved_form(table)
            minimal = Minimal(
                dataset=smallest.dataset.name,
                file=f"{file_name_for(study.name)}-{digest(content)[:8]}{suffix}",
                rows=table.row_count,
                original_rows=original.table.row_count,
                preview=[[cell[:24] for cell in row[:_PREVIEW_COLUMNS]] for row in spelled_rows(table, _PREVIEW_ROWS)],
                mismatch=mismatches(evidence)[0],
                command_before_file=_command(study, smallest.dataset),
            )
            examples[quantity.name] = Example(minimal, content)
    return examples


def with_examples(record: PairRecord, examples: dict[str, Example]) -> tuple[PairRecord, dict[str, bytes]]:
    """The record with the examples of quantities that differ, and their files by name."""
    shown = {quantity.name: examples[quantity.name] for quantity in record.failing if quantity.name in examples}
    quantities = [replace(q, minimal=shown[q.name].minimal) if q.name in shown else q for q in record.quantities]
    return replace(record, quantities=quantities), {example.minimal.file: example.content for example in shown.values()}


def _run(study: Study, roster: Roster, datasets: list[Dataset]) -> list[Trial]:
    r = roster.reference(study).run_unaudited([task for data in datasets if (task := r_task(data))])
    tasks = [task for data, outcome in zip(datasets, r, strict=True) if (task := port_task(data, outcome))]
    return list(map(Trial, datasets, r, roster.port(study).run_unaudited(tasks)))


def _command(study: Study, dataset: Dataset) -> str:
    """With the data set's own parameters. Its columns already have the names that the programs use."""
    own = {
        k: v
        for k, v in json.loads(dataset.parameters).items()
        if k not in study.pair.parameters or study.pair.parameters[k] != v
    }
    own |= {parameter: column for column, parameter in study.pair.columns.items()}
    words = [f"--param={name}={json.dumps(value, ensure_ascii=False)}" for name, value in own.items()]
    return shlex.join([*study.command, *words, "--data"]) if study.command else ""
