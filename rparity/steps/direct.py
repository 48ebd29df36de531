"""All steps of a study in this process, on threads that each wait for a worker. No Snakemake, and nothing cached."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from rparity.comparison.trial import Trial
from rparity.pairs.study import Study
from rparity.report.publishing import PairResults
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage
from rparity.steps.assessment import compare, record_of
from rparity.steps.examples import find_examples, with_examples
from rparity.steps.shards import MOST_IN_A_SHARD, STEPS, Shards


class Finished(NamedTuple):
    results: PairResults
    shards: Shards
    r: Usage


def run_directly(
    study: Study, roster: Roster, folder: Path, jobs: int, for_report: bool, shrink: bool = True
) -> Finished:
    """`folder` holds the shards' files, and must outlast any use of the result's `shards` and values."""
    shards = Shards(study, folder, lanes=jobs)
    if study.pair.port.in_memory:
        # This forks, which is safest before any thread starts.
        roster.port(study)
    values = folder / "values.parquet" if for_report else None
    with ThreadPoolExecutor(jobs) as lanes, ThreadPoolExecutor(jobs) as beside:
        futures = [lanes.submit(_run_shard, shards, shard, roster, beside) for shard in range(len(shards.ranges))]
        try:
            comparison = compare(shards, _as_they_finish(shards, futures, roster), values)
        except BaseException:
            for future in futures:
                future.cancel()
            # The threads end as soon as their workers do.
            roster.close()
            raise
    usage = {step: Usage.merged(future.result()[step] for future in futures) for step in STEPS}
    record = record_of(shards, comparison, usage)
    record, files = with_examples(record, find_examples(shards, comparison, record, roster) if shrink else {})
    chapters = []
    if for_report and study.pair.story:
        from rparity.steps.stories import tell_stories

        chapters = tell_stories(shards, roster)[0]
    return Finished(PairResults(record, chapters, files, values), shards, usage["r"])


def _run_shard(shards: Shards, shard: int, roster: Roster, beside: ThreadPoolExecutor) -> dict[str, Usage]:
    datasets = shards.make_datasets(shard, roster)
    r = beside.submit(shards.run_r, shard, roster)
    # With enough shards every core is busy already, and more processes would only evict each other's caches.
    if shards.study.pair.replay_draws or shards.total > MOST_IN_A_SHARD:
        r.result()
    return {"datasets": datasets, "python": shards.run_port(shard, roster), "r": r.result()}


def _as_they_finish(shards: Shards, futures: list[Future], roster: Roster) -> Iterator[Trial]:
    with ExitStack() as stack:
        bar: Any = None
        for shard, future in enumerate(futures):
            while sys.stderr.isatty() and not wait([future], timeout=0.25).done:
                if bar is None:
                    from tqdm import tqdm

                    bar = stack.enter_context(
                        tqdm(total=shards.total, desc=shards.study.name, unit=" data sets", delay=1, leave=False)
                    )
                bar.update(max(min(roster.progress(), shards.total) - bar.n, 0))
            future.result()
            yield from shards.trials(shard)
