"""Each job's product, and the stamp that says what it was made from.

Snakemake cannot see an imported module, a sourced file or an upgraded package. So each job stamps its product with
all that it used, and before a run every product whose stamp no longer holds is deleted. Snakemake then sees what is
missing, and a stale result can never pass.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from rparity.pipeline.plan import Plan
from rparity.sides.r_installation import LOCALE_VARIABLES
from rparity.sides.roster import r_of
from rparity.sides.usage import Usage
from rparity.steps.making import is_read_by_r
from rparity.steps.shards import STEPS
from rparity.storage.files import write_bytes
from rparity.storage.fingerprints import digest, edited_since, harness_signature, installed_signature, signature

# The environment variables that can change what each side computes.
OF_R = LOCALE_VARIABLES
OF_OWN_R = ("R_HOME", "R_LIBS", "R_LIBS_USER", "PATH")
OF_PYTHON = ("PYTHONPATH", "TZ")


@dataclass(frozen=True)
class Product:
    """`request` is what the plan decides about it. `inputs` are the products that it is made from."""

    path: Path
    request: Any
    inputs: tuple[Path, ...] = ()

    @property
    def stamp(self) -> Path:
        return self.path.with_name(f"{self.path.name}.stamp")

    def write_stamp(self, usage: Usage, started_ns: int, seconds: float, also: tuple[Path, ...] = ()) -> None:
        """`also` are further files that the job wrote."""
        edited = edited_since(usage.own_files, started_ns)
        stamp = {
            "request": self._request_digest(),
            "files": {
                file: signature(file) for file in (*map(str, (self.path, *also, *self.inputs)), *usage.own_files)
            },
            "installed": installed_signature(usage.installed_files),
            "usage": asdict(replace(usage, reusable=usage.reusable and not edited)),
            "seconds": round(seconds, 3),
        }
        write_bytes(self.stamp, json.dumps(stamp).encode())

    def read_stamp(self) -> dict[str, Any]:
        return json.loads(self.stamp.read_bytes())

    def usage(self) -> Usage:
        return Usage(**self.read_stamp()["usage"])

    def _request_digest(self) -> str:
        return digest([harness_signature(), self.request])


def products_of(plan: Plan, key: str) -> dict[tuple[str, int], Product]:
    """By step and shard, each after those that it is made from. Steps on a whole study have shard 0."""
    study, shards, folder = plan.by_key[key], plan.shards(key), plan.folder(key)
    pair = study.pair

    def settings(*keys: str) -> list[Any]:
        return [pair.model_dump(include=set(keys), mode="json")]

    environment = r_of(pair)
    of_own_r = [environment.python, *map(plan.variables.get, OF_OWN_R)]
    r = [of_own_r if environment.python else environment.specs, *map(plan.variables.get, OF_R)]
    python = [sys.prefix, sys.version, *map(plan.variables.get, OF_PYTHON)]
    baseline = shards.baseline and shards.baseline.manifest["checksum"]
    random = [pair.monte_carlo, pair.replay_draws, settings("repeats", "names") if pair.monte_carlo else None]
    data = [baseline, study.selected, python, r if any(map(is_read_by_r, pair.datasets)) else None]
    requests = {
        "datasets": settings("datasets", "parameters", "columns", "seed", "stress") + data,
        "r": [*settings("reference"), random, r, baseline, study.runs_r],
        "python": [*settings("port"), random, python],
    }
    products = {}
    for shard, part in enumerate(shards.ranges):
        datasets, r_run, _ = (shards.path(step, shard) for step in STEPS)
        inputs = {"datasets": (), "r": (datasets,), "python": (datasets, r_run) if pair.replay_draws else (datasets,)}
        for step in STEPS:
            products[step, shard] = Product(
                shards.path(step, shard), [requests[step], part.start, part.stop], inputs[step]
            )
    runs = tuple(product.path for product in products.values())
    command = [study.command, study.data_arguments]
    products["examples", 0] = Product(folder / "examples.bin", command, runs)
    products["story", 0] = Product(folder / "story.json", settings("story"), runs)
    products["record", 0] = Product(
        folder / "record.json", [pair.model_dump(mode="json"), vars(study) | {"pair": None}], runs
    )
    return products


def report_of(plan: Plan) -> Product:
    inputs = tuple(plan.folder(key) / name for key in plan.by_key for name in ("record.json", "story.json"))
    return Product(plan.output.state / "reported", [plan.command, list(plan.by_key)], inputs)


def discard_stale(plan: Plan) -> bool:
    """Returns whether there is work to do."""
    of_file, of_installed = cache(signature), cache(installed_signature)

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
            )
        except (OSError, ValueError, KeyError, TypeError):
            return False

    stale: set[Path] = set()
    for product in _all_products(plan):
        if not is_current(product):
            stale.add(product.path)
            product.path.unlink(missing_ok=True)
            product.stamp.unlink(missing_ok=True)
    return report_of(plan).path in stale


def _all_products(plan: Plan) -> Iterator[Product]:
    for key in plan.by_key:
        yield from products_of(plan, key).values()
    yield report_of(plan)
