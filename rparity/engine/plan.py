"""What a pipeline run consists of. Jobs read the plan from a file, so no user's text ever enters a shell command."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from rparity.files import file_name_for, write_bytes
from rparity.pair.study import Study
from rparity.report.output_folder import OutputFolder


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
        origins = (origin for study in self.studies for origin in study.pair.origins)
        return OutputFolder(self.out, (str(origin.file) for origin in origins if origin.file))

    @property
    def failures(self) -> Path:
        """A job that fails leaves its reason in this folder."""
        return self.output.state / "failures"

    @property
    def file(self) -> Path:
        return self.output.state / "plan.json"

    @cached_property
    def by_key(self) -> dict[str, Study]:
        """A key names a study's folder, and is its wildcard in the rules."""
        return {file_name_for(study.name): study for study in self.studies}

    def folder(self, key: str) -> Path:
        return self.output.state / "work" / key

    def save(self) -> None:
        write_bytes(self.file, TypeAdapter(Plan).dump_json(self))

    @classmethod
    def load(cls, file: Path) -> Plan:
        return TypeAdapter(Plan).validate_json(file.read_bytes())
