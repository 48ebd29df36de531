"""Each job's product, and the stamp that says what it was made from.

Snakemake cannot see an imported module, a sourced file or an upgraded package. So each job stamps its product with
all that it used, and before a run every product whose stamp no longer holds is deleted. Snakemake then sees what is
missing, and a stale result can never pass. What remains has a few of its calls run again first.
"""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from rparity.engine.plan import Plan
from rparity.engine.steps import BY_NAME, STEPS, Step
from rparity.engine.work import Work
from rparity.files import write_bytes
from rparity.fingerprints import (
    digest,
    edited_since,
    harness_signature,
    installed_signature,
    quick_signature,
    variables_signature,
)
from rparity.sides.roster import Roster
from rparity.sides.usage import Usage


@dataclass(frozen=True)
class Product:
    """`request` is what the plan decides about it. `inputs` are the products that it is made from."""

    path: Path
    request: Any = None
    inputs: tuple[Path, ...] = ()

    @property
    def stamp(self) -> Path:
        return self.path.with_name(f"{self.path.name}.stamp")

    def write_stamp(self, usage: Usage, started_ns: int, also: Sequence[Path] = ()) -> None:
        """`also` are further files that the job wrote."""
        edited = edited_since(usage.own_files, started_ns)
        stamp = {
            "request": self._request_digest(),
            "files": {
                file: quick_signature(file) for file in (*map(str, (self.path, *also, *self.inputs)), *usage.own_files)
            },
            "installed": installed_signature(usage.installed_files),
            "variables": variables_signature(usage.own_files),
            "usage": asdict(replace(usage, reusable=usage.reusable and not edited)),
            "seconds": round((time.time_ns() - started_ns) / 1e9, 3),
        }
        write_bytes(self.stamp, json.dumps(stamp).encode())

    def read_stamp(self) -> dict[str, Any]:
        return json.loads(self.stamp.read_bytes())

    def discard(self) -> Path:
        self.path.unlink(missing_ok=True)
        self.stamp.unlink(missing_ok=True)
        return self.path

    def usage(self) -> Usage:
        return Usage(**self.read_stamp()["usage"])

    def seconds(self) -> float:
        return self.read_stamp()["seconds"]

    def _request_digest(self) -> str:
        return digest([harness_signature(), self.request])


def work_of(plan: Plan, key: str) -> Work:
    """Snakemake starts a job only once all that it needs is there, with its stamp."""
    with chdir(plan.working_folder):
        finished = cache(lambda step, shard: Product(work.path(step, shard)).usage())
        work: Work = Work(plan.by_key[key], plan.folder(key), finished, plan.shard_size)
    return work


def product_of(plan: Plan, work: Work, step: Step, shard: int | None = None) -> Product:
    needed = (BY_NAME[name] for name in step.needs(work.study))
    inputs = (
        work.path(other.name, at) for other in needed for at in (other.shards(work) if shard is None else [shard])
    )
    part = None if shard is None else work.ranges[shard]
    return Product(work.path(step.name, shard), [step.request(work, plan.variables), part], tuple(inputs))


def report_of(plan: Plan) -> Product:
    whole = [step.name for step in STEPS if not step.is_sharded]
    inputs = tuple(plan.folder(key) / f"{name}.json" for key in plan.by_key for name in whole)
    return Product(plan.output.state / "reported", [plan.command, list(plan.by_key)], inputs)


def discard_stale(plan: Plan, cores: int = 1, rechecks: bool = True) -> tuple[bool, dict[str, list[str]]]:
    """Returns whether there is work to do, and by study the steps of which a result is reused."""
    of_file, of_installed = cache(quick_signature), cache(installed_signature)
    stale: set[Path] = set()

    def is_current(product: Product) -> bool:
        try:
            stamp = product.read_stamp()
            return (
                stamp["usage"]["reusable"]
                and stamp["request"] == product._request_digest()
                and stale.isdisjoint(product.inputs)
                and all(of_file(file) == found for file, found in stamp["files"].items())
                and all(str(file) in stamp["files"] for file in (product.path, *product.inputs))
                and of_installed(tuple(stamp["usage"]["installed_files"])) == stamp["installed"]
                and variables_signature(stamp["usage"]["own_files"]) == stamp["variables"]
            )
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def reused_in(work: Work) -> list[str]:
        reused = []
        for step in STEPS:
            products = {shard: product_of(plan, work, step, shard) for shard in step.shards(work)}
            current = [shard for shard, product in products.items() if is_current(product)]
            if current and step.recheck and rechecks:
                current = current if step.recheck(work, roster, cast(list[int], current)) else []
                reused += [step.name] if current else []
            for shard in products.keys() - current:
                stale.add(products[shard].discard())
        return reused

    works = [work_of(plan, key) for key in plan.by_key]
    with ThreadPoolExecutor(cores) as pool, Roster() as roster:
        found = {work.study.name: steps for work, steps in zip(works, pool.map(reused_in, works), strict=True) if steps}
    if has_work := not is_current(report_of(plan)):
        report_of(plan).discard()
    return has_work, found
