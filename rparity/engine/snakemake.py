"""Starts Snakemake on a plan, as a subprocess, since its Python interface is internal."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from rparity.engine.plan import Plan
from rparity.engine.stamps import report_of
from rparity.errors import RparityError
from rparity.locations import WORKFLOW_ROOT, absolute_python_path
from rparity.sides.r_installation import r_of
from rparity.worker.unix import tethered

_PROGRESS = re.compile(r"(\d+) of (\d+) steps \(")


def prepare(plan: Plan) -> None:
    """Before any job: put the last results aside, and install R, so that no job needs the network."""
    plan.output.begin()
    for study in plan.studies:
        if study.runs_r:
            r_of(study.pair).install()


def launch(plan: Plan, cores: int, profile: str | None, options: Sequence[str]) -> bool:
    """Returns whether the report was made, as it is not in a dry run. With `options`, Snakemake's own output shows."""
    state = plan.output.state
    command = [sys.executable, "-P", "-m", "snakemake", "results", "--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    # rparity holds a lock of its own, which a crash cannot leave behind, and its stamps decide what is stale.
    command += [
        "--directory",
        str(state),
        "--nolock",
        "--rerun-incomplete",
        "--keep-going",
        "--rerun-triggers",
        "mtime",
    ]
    command += ["--config", f"plan={plan.file.name}", "--scheduler", "greedy"]
    command += (
        ["--profile", _profile_folder(profile), "--local-cores", str(cores)] if profile else ["--cores", str(cores)]
    )
    # A profile that the user keeps for other workflows could send these jobs to a cluster, or make the run a dry one.
    if not any(option.startswith("--workflow-profile") for option in options):
        command += ["--workflow-profile", "none"]
    for old in (*(state / "logs").rglob("*.log"), *plan.failures.glob("*")):
        old.unlink()
    search_path = absolute_python_path()
    variables = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
    variables |= {"PYTHONPATH": search_path} if search_path else {}
    lines = []
    with (
        tethered(
            [*command, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=variables,
        ) as snakemake,
        tqdm(desc="Running", unit=" jobs", leave=False, disable=True if options else None) as bar,
    ):
        assert snakemake.stdout
        for line in snakemake.stdout:
            lines.append(line)
            if options:
                print(line, end="", file=sys.stderr)
            elif progress := _PROGRESS.match(line):
                bar.total = int(progress[2])
                bar.update(int(progress[1]) - bar.n)
        snakemake.wait()
    if snakemake.returncode:
        raise RparityError(_failure(plan, lines))
    return report_of(plan).stamp.exists()


def _profile_folder(profile: str) -> str:
    shipped = WORKFLOW_ROOT / "workflow" / "profiles" / profile
    return str(Path(profile).absolute() if Path(profile).is_dir() else shipped if shipped.is_dir() else profile)


def _failure(plan: Plan, lines: list[str]) -> str:
    state = plan.output.state
    messages = dict.fromkeys(reason.read_text() for reason in sorted(plan.failures.glob("*")))
    output = "".join(lines)
    # On a full disk a job cannot even write its log.
    if not messages and ("No space left on device" in output or shutil.disk_usage(state).free < 1_000_000):
        return f"There is no room left to write ({state}). Free some space, or choose another --out, and run again."
    if not messages and "--executor/-e: invalid choice" in output:
        return "Snakemake lacks that executor. Install its plugin, as in: pip install snakemake-executor-plugin-slurm"
    return (
        "\n".join(messages)
        or f"Snakemake failed. The jobs' logs are in {state / 'logs'}. Its last words:\n{''.join(lines[-15:]).rstrip()}"
    )
