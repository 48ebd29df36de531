"""One Snakemake job: `python -m rparity.pipeline.job PLAN STEP [KEY [SHARD]]`."""

import os
import sys
import time
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from rparity.comparison.record import EXIT_STATUS, Minimal, PairRecord
from rparity.errors import RparityError, explained
from rparity.pipeline.plan import Plan
from rparity.pipeline.products import Product, products_of, report_of
from rparity.report.publishing import PairResults, publish, run_record
from rparity.report.summary import read_summary
from rparity.report.terminal import run_text
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.steps.assessment import compare, record_of
from rparity.steps.examples import Example, find_examples, with_examples
from rparity.steps.shards import STEPS, Shards
from rparity.steps.stories import tell_stories
from rparity.storage.files import read_items, write_bytes, write_items
from rparity.stories.chapters import Chapter
from rparity.verdict.comparison import Comparison

_Products = dict[tuple[str, int], Product]


def main(plan_file: str, step: str, key: str = "", shard: str = "0") -> int:
    plan = Plan.load(Path(plan_file))
    os.chdir(plan.working_folder)
    if step == "verdict":
        run = read_summary(plan.out)
        print(run_text(run, plan.out / "minimal"))
        return EXIT_STATUS[run.verdict]
    started_ns = time.time_ns()
    usage = Usage()
    also: tuple[Path, ...] = ()
    if step == "report":
        product = report_of(plan)
        also = _report(plan, product)
    else:
        shards, products = plan.shards(key), products_of(plan, key)
        product = products[step, int(shard)]
        with Roster() as roster:
            if step in STEPS:
                usage = {"datasets": shards.make_datasets, "r": shards.run_r, "python": shards.run_port}[step](
                    int(shard), roster
                )
            elif step == "story":
                chapters, usage = tell_stories(shards, roster)
                write_bytes(product.path, TypeAdapter(list[Chapter]).dump_json(chapters))
            else:
                also = _compare(shards, products, roster)
    product.write_stamp(usage, started_ns, (time.time_ns() - started_ns) / 1e9, also)
    return 0


def usage_by_step(shards: Shards, products: _Products) -> dict[str, Usage]:
    return {step: Usage.merged(products[step, shard].usage() for shard in range(len(shards.ranges))) for step in STEPS}


def _compare(shards: Shards, products: _Products, roster: Roster) -> tuple[Path, ...]:
    values = shards.folder / "values.parquet"
    comparison = compare(shards, shards.all_trials(), values)
    record = record_of(shards, comparison, usage_by_step(shards, products))
    record, _ = with_examples(record, _examples(shards, comparison, record, products["examples", 0], roster))
    write_bytes(products["record", 0].path, TypeAdapter(PairRecord).dump_json(record))
    return values, products["examples", 0].path


def _examples(
    shards: Shards, comparison: Comparison, record: PairRecord, product: Product, roster: Roster
) -> dict[str, Example]:
    """Searched for once after the programs have run. A changed tolerance alone must not run them again."""
    if not product.path.exists():
        found = find_examples(shards, comparison, record, roster)
        write_items(product.path, ((name, asdict(example.minimal), example.content) for name, example in found.items()))
        product.write_stamp(Usage(), 0, 0.0)
    return _read_examples(product)


def _read_examples(product: Product) -> dict[str, Example]:
    return {
        name: Example(TypeAdapter(Minimal).validate_python(minimal), content)
        for name, minimal, content in read_items(product.path)
    }


def _report(plan: Plan, product: Product) -> tuple[Path, ...]:
    results, seconds = [], {}
    for key, study in plan.by_key.items():
        products = products_of(plan, key)
        record = TypeAdapter(PairRecord).validate_json(products["record", 0].path.read_bytes())
        chapters = TypeAdapter(list[Chapter]).validate_json(products["story", 0].path.read_bytes())
        _, files = with_examples(record, _read_examples(products["examples", 0]))
        results.append(PairResults(record, chapters, files, plan.folder(key) / "values.parquet"))
        seconds[study.name] = {
            made.path.stem: made.read_stamp()["seconds"] for (step, _), made in products.items() if step != "examples"
        }
    publish(plan.output, run_record(plan.studies, results, plan.command), results, {"seconds": seconds})
    write_bytes(product.path, b"")
    return tuple(plan.output.written())


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except (RparityError, OSError, MemoryError, KeyboardInterrupt) as error:
        print(f"rparity: {explained(error)}", file=sys.stderr)
        sys.exit(2)
