"""`rparity run`."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rparity.cli.check import input_files
from rparity.cli.showing import show
from rparity.engine.finishing import record_baselines, refuse_partial_recording
from rparity.engine.plan import Plan
from rparity.engine.snakemake import launch, prepare
from rparity.engine.stamps import discard_stale, work_of
from rparity.engine.steps import VARIABLES
from rparity.engine.threads import available_cores
from rparity.pair.loading import built_in_names
from rparity.pair.options import command_of, studies_of
from rparity.report.output_folder import OutputFolder, writing_to
from rparity.report.summary import read_summary
from rparity.report.words import reuse_lines
from rparity.sides.roster import Roster

_DRY_RUN = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--report", "--summary", "--list-rules"}


def execute(arguments: Namespace) -> int:
    with writing_to(OutputFolder(arguments.out, input_files(arguments))):
        plan = plan_of(arguments)
        refuse_partial_recording(plan.studies, arguments.record)
        cores, is_dry = arguments.cores or available_cores(), not _DRY_RUN.isdisjoint(arguments.snakemake)
        has_work, reused = discard_stale(plan, cores, rechecks=not is_dry)
        if has_work or arguments.snakemake:
            if has_work and not is_dry:
                prepare(plan)
            plan.save()
            if not launch(plan, cores, arguments.profile, arguments.snakemake):
                print("Snakemake made no report, so there is no verdict.")
                return 2
        with Roster() as roster:
            recorded, error = record_baselines((work_of(plan, key) for key in plan.by_key), roster, arguments.record)
        run = replace(read_summary(plan.out), error=error)
    return show(run, arguments.out / "minimal", [*recorded, *reuse_lines(reused)], arguments.out)


def plan_of(arguments: Namespace) -> Plan:
    studies = studies_of(arguments.given, [[pair] for pair in dict.fromkeys(arguments.pairs or built_in_names())])
    variables = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    command = command_of("run", arguments.given, arguments.pairs)
    return Plan(studies, command, arguments.out.resolve(), Path.cwd(), arguments.shard_size, variables)
