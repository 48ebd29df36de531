"""What a pipeline run consists of. Jobs read the plan from a file, so no user's text ever enters a shell command."""

from __future__ import annotations

from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from rparity.pairs.study import Study
from rparity.steps.shards import Shards
from rparity.storage.files import file_name_for, write_bytes
from rparity.storage.output_folder import OutputFolder


@dataclass(frozen=True)
class Plan:
    """`working_folder` is where the command was given, which relative paths in it start from.

    `variables` are those of the command's environment that can change a result. A job's own may differ.
    """

    studies: list[Study]
    command: str
    out: Path
    working_folder: Path
    shard_size: int
    variables: dict[str, str]

    @property
    def output(self) -> OutputFolder:
        return OutputFolder(
            self.out, (str(source.file) for study in self.studies for source in study.pair.datasets if source.file)
        )

    @property
    def file(self) -> Path:
        return self.output.state / "plan.json"

    @cached_property
    def by_key(self) -> dict[str, Study]:
        """A key names a study's folder, and is its wildcard in the rules."""
        return {file_name_for(study.name): study for study in self.studies}

    def folder(self, key: str) -> Path:
        return self.output.state / "work" / key

    def shards(self, key: str) -> Shards:
        if key not in self._shards:
            with chdir(self.working_folder):
                self._shards[key] = Shards(self.by_key[key], self.folder(key), self.shard_size)
        return self._shards[key]

    def save(self) -> None:
        write_bytes(self.file, TypeAdapter(Plan).dump_json(self))

    @classmethod
    def load(cls, file: Path) -> Plan:
        return TypeAdapter(Plan).validate_json(file.read_bytes())

    @cached_property
    def _shards(self) -> dict[str, Shards]:
        return {}
