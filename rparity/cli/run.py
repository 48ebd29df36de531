"""`rparity run`."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rparity.cli.showing import show
from rparity.cli.studies import command_of, studies_of
from rparity.pairs.loading import built_in_names
from rparity.pipeline.job import usage_by_step
from rparity.pipeline.launch import launch, prepare
from rparity.pipeline.plan import Plan
from rparity.pipeline.products import OF_OWN_R, OF_PYTHON, OF_R, discard_stale, products_of
from rparity.report.summary import read_summary
from rparity.steps.checking import available_cores, record_baselines, refuse_partial_recording
from rparity.storage.output_folder import OutputFolder, writing_to

_DRY_RUN = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--report", "--summary", "--list-rules"}


def execute(arguments: Namespace) -> int:
    with writing_to(OutputFolder(arguments.out, arguments.data)):
        plan = plan_of(arguments)
        refuse_partial_recording(plan.studies, arguments.record)
        has_work = discard_stale(plan)
        if has_work or arguments.snakemake:
            if has_work and _DRY_RUN.isdisjoint(arguments.snakemake):
                prepare(plan)
            plan.save()
            if not launch(plan, arguments.cores or available_cores(), arguments.profile, arguments.snakemake):
                print("Snakemake made no report, so there is no verdict.")
                return 2
        finished = (
            [(plan.shards(key), usage_by_step(plan.shards(key), products_of(plan, key))["r"]) for key in plan.by_key]
            if arguments.record
            else []
        )
        recorded, error = record_baselines(finished, arguments.record)
        run = replace(read_summary(plan.out), error=error)
    return show(run, arguments.out / "minimal", recorded, arguments.out)


def plan_of(arguments: Namespace) -> Plan:
    studies = studies_of(arguments, [[pair] for pair in dict.fromkeys(arguments.pairs or built_in_names())])
    variables = {name: os.environ[name] for name in (*OF_R, *OF_OWN_R, *OF_PYTHON) if name in os.environ}
    command = command_of(arguments, arguments.pairs)
    return Plan(studies, command, arguments.out.resolve(), Path.cwd(), arguments.shard_size, variables)
