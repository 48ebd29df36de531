"""A minimal failing call for each of the first quantities that differ."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from rparity.compare.alignment import Aligner
from rparity.compare.elements import Rule
from rparity.compare.failures import mismatches
from rparity.compare.noise import Noise
from rparity.compare.trial import Trial
from rparity.diagnosis.evidence import Evidence
from rparity.diagnosis.shrinking import Target, shrink
from rparity.files import file_name_for
from rparity.fingerprints import digest
from rparity.inputs.call import Call
from rparity.inputs.parameters import as_json
from rparity.pair.study import Study
from rparity.record import Minimal, MinimalArgument, PairRecord
from rparity.values.layout import Layout, shape_of

_MOST_SEARCHES = 3
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 8


@dataclass(frozen=True)
class Examples:
    """By quantity, with the content of their files by name."""

    minimal: dict[str, Minimal] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def added_to(self, record: PairRecord) -> PairRecord:
        quantities = [
            replace(q, minimal=self.minimal[q.name]) if q.name in self.minimal else q for q in record.quantities
        ]
        return replace(record, quantities=quantities)


def find_examples(
    study: Study, record: PairRecord, trials: Callable[[], Iterable[Trial]], run: Callable[[list[Call]], list[Trial]]
) -> Examples:
    examples, pair = Examples(), study.pair
    # A smaller call cannot mend a name. The worst is the most telling: a barely failing one shrinks to a borderline.
    failing = [
        quantity
        for quantity in record.failing
        if quantity.worst
        and quantity.cause not in ("absent", "type", "r_moved", "solver_tolerance")
        and not quantity.monte_carlo
    ][:_MOST_SEARCHES]
    wanted = {quantity.worst[0].dataset for quantity in failing}
    originals = {trial.call.name: trial for trial in (trials() if wanted else ()) if trial.call.name in wanted}
    for quantity in failing:
        rule = Rule(quantity.rtol, quantity.atol, quantity.invariance)
        target = Target(quantity.name, rule, quantity.cause, Aligner(pair), Noise(pair))
        original = target.evidence(originals[quantity.worst[0].dataset])
        # A smaller call would give R other random numbers.
        if original is None or original.rows < 2 or (original.trial.r.drew_random_numbers and not pair.replay_draws):
            continue
        smallest = shrink(target, original, run, kept_columns=pair.columns)
        # Once more on its own, as the command that is printed will run it.
        if smallest is not original.trial and (evidence := target.evidence(run([smallest.call])[0])):
            examples.minimal[quantity.name] = _saved(study, original, evidence, examples.files)
    return examples


def _saved(study: Study, original: Evidence, smallest: Evidence, files: dict[str, bytes]) -> Minimal:
    from rparity.inputs.saving import saved_form, spelled_rows

    layout, call = smallest.layout, smallest.trial.call
    arguments = []
    for name, value in layout.arguments.items():
        shapes = list(shape_of(value)), list(shape_of(original.layout.arguments[name]))
        if value.stands_for == "formula":
            arguments.append(MinimalArgument(name, *shapes, expression=value.data[0]))
            continue
        suffix, content = saved_form(value)
        stem = study.name if layout.is_one_table else f"{study.name}-{name}"
        files[file := f"{file_name_for(stem)}-{digest(content)[:8]}{suffix}"] = content
        arguments.append(MinimalArgument(name, *shapes, file=file))
    return Minimal(
        dataset=call.name,
        file=next((argument.file for argument in arguments if argument.file), ""),
        rows=smallest.rows,
        original_rows=original.rows,
        preview=[[cell[:24] for cell in row[:_PREVIEW_COLUMNS]] for row in spelled_rows(layout, _PREVIEW_ROWS)],
        mismatch=mismatches(smallest.failure)[0],
        command_before_file=_command(study, call, layout),
        arguments=[] if layout.is_one_table else arguments,
    )


def _command(study: Study, call: Call, layout: Layout) -> str:
    """With the call's own parameters. Its columns already have the names that the programs use."""
    shared = as_json(study.pair.parameters)
    own = {name: value for name, value in json.loads(call.parameters).items() if shared.get(name, ()) != value}
    own |= {parameter: column for column, parameter in study.pair.columns.items()}
    words = [f"--param={name}={json.dumps(value, ensure_ascii=False)}" for name, value in own.items()]
    return shlex.join([*study.command, *words, *["--data"] * layout.is_one_table]) if study.command else ""
