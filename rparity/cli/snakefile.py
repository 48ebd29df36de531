"""What the Snakefile's rules need to know of a plan."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rparity.cli.arguments import parse
from rparity.cli.run import plan_of
from rparity.engine.plan import Plan
from rparity.engine.snakemake import prepare
from rparity.engine.stamps import discard_stale, report_of, work_of
from rparity.engine.steps import BY_NAME, STEPS
from rparity.errors import RparityError
from rparity.report.output_folder import OutputFolder


class Workflow:
    """`rparity run` has made the plan already, and names it in `config`.

    Under plain `snakemake` it is made here, from `--config run="..."`: the arguments of `rparity run`.
    """

    def __init__(self, config: Mapping[str, Any], is_main_process: bool) -> None:
        self._is_ours = "plan" not in config and is_main_process
        if "plan" in config:
            self._plan = Plan.load(Path(config["plan"]))
        else:
            arguments = parse(["run", *shlex.split(config.get("run", ""))])
            out = OutputFolder(arguments.out)
            self._plan = _fresh_plan(arguments, out) if is_main_process else Plan.load(out.state / "plan.json")
        plan = self._plan
        self.state, self.out = os.path.relpath(plan.output.state), os.path.relpath(plan.out)
        self.work = os.path.normpath(f"{self.state}/work")
        self.logs = os.path.normpath(f"{self.state}/logs")
        self.reported = os.path.relpath(report_of(plan).path)
        self.job = shlex.join([sys.executable, "-P", "-m", "rparity.engine.job", os.path.relpath(plan.file)])
        self._works = {key: work_of(plan, key) for key in plan.by_key}

    def start(self) -> None:
        if self._is_ours and not report_of(self._plan).path.exists():
            prepare(self._plan)

    def all_shards(self, pattern: str) -> Callable[[Any], list[str]]:
        """An input function: the files of that pattern for each of the pair's shards."""
        return lambda given: [_filled(pattern, given.pair, shard) for shard in self._works[given.pair].shards]

    def all_pairs(self, pattern: str) -> list[str]:
        return [_filled(pattern, key) for key in self._works]

    def if_needed(self, step: str, needed: str, pattern: str) -> Callable[[Any], list[str]]:
        """An input function, for a file that only some pairs need."""
        return lambda given: (
            [_filled(pattern, given.pair, given.shard)]
            if needed in BY_NAME[step].needs(self._works[given.pair].study)
            else []
        )

    @property
    def everything(self) -> list[str]:
        """Snakemake remakes a deleted file only if a target asks for it."""
        works = self._works.values()
        made = (work.path(step.name, shard) for work in works for step in STEPS for shard in step.shards(work))
        return [*map(os.path.relpath, made), self.reported]


def _fresh_plan(arguments: Any, out: OutputFolder) -> Plan:
    try:
        out.lock()
        try:
            if arguments.record:
                raise RparityError("A baseline is never a rule's output. Record it with: rparity run --record DIR")
            plan = plan_of(arguments)
            plan.save()
            discard_stale(plan)
        except RparityError as error:
            out.fail(str(error))
            raise
    except RparityError as error:
        sys.exit(f"rparity: {error}")
    return plan


def _filled(pattern: str, key: str, shard: object = "") -> str:
    return pattern.replace("{pair}", key).replace("{shard}", str(shard))
