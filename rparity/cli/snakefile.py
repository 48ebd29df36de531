"""What the Snakefile's rules need to know of a plan."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rparity.cli.arguments import parse
from rparity.cli.run import plan_of
from rparity.errors import RparityError
from rparity.pipeline.launch import prepare
from rparity.pipeline.plan import Plan
from rparity.pipeline.products import discard_stale, products_of, report_of
from rparity.storage.output_folder import OutputFolder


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
        self.job = shlex.join([sys.executable, "-P", "-m", "rparity.pipeline.job", os.path.relpath(plan.file)])
        self._products = {key: products_of(plan, key) for key in plan.by_key}

    def start(self) -> None:
        if self._is_ours and not report_of(self._plan).path.exists():
            prepare(self._plan)

    def inputs(self, step: str) -> Any:
        """An input function for the rule of that step."""
        return lambda wildcards: _relative(self._products[wildcards.pair][step, int(wildcards.get("shard", 0))].inputs)

    @property
    def report_inputs(self) -> list[str]:
        return _relative(report_of(self._plan).inputs)

    @property
    def everything(self) -> list[str]:
        """Snakemake remakes a deleted file only if a target asks for it."""
        made = (
            product.path
            for products in self._products.values()
            for (step, _), product in products.items()
            if step != "examples"
        )
        return [*_relative(made), self.reported]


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


def _relative(paths: Any) -> list[str]:
    return [os.path.relpath(path) for path in paths]
