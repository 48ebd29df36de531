"""One Snakemake job: `python -m rparity.engine.job PLAN STEP [KEY [SHARD]]`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from rparity.engine.finishing import results_of
from rparity.engine.plan import Plan
from rparity.engine.stamps import product_of, report_of, work_of
from rparity.engine.steps import BY_NAME, STEPS
from rparity.errors import RparityError, explained
from rparity.files import write_bytes
from rparity.record import EXIT_STATUS
from rparity.report.publishing import publish, run_record
from rparity.report.summary import read_summary
from rparity.report.terminal import run_text
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage


def main(plan: Plan, step: str, key: str = "", *shard: str) -> int:
    os.chdir(plan.working_folder)
    started_ns = time.time_ns()
    if step == "verdict":
        run = read_summary(plan.out)
        print(run_text(run, plan.out / "minimal"))
        return EXIT_STATUS[run.verdict]
    if step == "report":
        _report(plan, started_ns)
        return 0
    work, numbers = work_of(plan, key), list(map(int, shard))
    with Roster() as roster:
        usage = BY_NAME[step].run(work, roster, *numbers)
    also = [work.values] if work.values and step == "compare" else []
    product_of(plan, work, BY_NAME[step], *numbers).write_stamp(usage, started_ns, also)
    return 0


def _report(plan: Plan, started_ns: int) -> None:
    works = [work_of(plan, key) for key in plan.by_key]
    seconds = {}
    for work in works:
        products = (product_of(plan, work, step, shard) for step in STEPS for shard in step.shards(work))
        seconds[work.study.name] = {product.path.stem: product.seconds() for product in products}
    results = list(map(results_of, works))
    publish(plan.output, run_record(plan.studies, results, plan.command), results, {"seconds": seconds})
    write_bytes(report_of(plan).path, b"")
    report_of(plan).write_stamp(Usage(), started_ns, plan.output.written())


if __name__ == "__main__":
    plan = Plan.load(Path(sys.argv[1]))
    try:
        sys.exit(main(plan, *sys.argv[2:]))
    except (RparityError, OSError, MemoryError, KeyboardInterrupt) as error:
        print(f"rparity: {explained(error)}", file=sys.stderr)
        with suppress(OSError):
            write_bytes(plan.failures / "-".join(sys.argv[2:]), explained(error).encode(errors="backslashreplace"))
        sys.exit(2)
