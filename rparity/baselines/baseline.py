"""Reading a baseline, and refusing one that is missing, damaged, too new or stale."""

from __future__ import annotations

import gzip
import io
import json
import shlex
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgpack

from rparity.baselines.format import DATA_KEYS, FORMAT, MANIFEST, checksum_of, folder_of, request_of
from rparity.errors import RparityError, listed
from rparity.files import unpack_items
from rparity.fingerprints import ABSENT, digest, signature, subject_of, variable_signature
from rparity.inputs.call import Call
from rparity.pair.study import Study
from rparity.sides.r_installation import r_of
from rparity.values.calls import call_of_table, decode_call, encode_call
from rparity.worker.protocol import Outcome


class Baseline:
    def __init__(self, study: Study, baselines: Path) -> None:
        self._study, self._baselines = study, baselines
        self.folder = folder_of(study, baselines)
        self._data_options = ["--data", "FILE"]
        try:
            self.manifest = manifest = json.loads((self.folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise self._refusal(
                    f"has format {manifest['format']}, from a newer rparity. Upgrade rparity, or replace it"
                )
            if manifest["checksum"] != checksum_of(manifest):
                raise self._refusal(f"is damaged: {MANIFEST} does not match its checksum")
            if manifest["format"] == 1:
                manifest["request"] |= {"R package": None, "arguments": {}, "tightening": False}
                manifest |= {"data_files": {}, "variables": {}}
            self._data_options = [str(word) for word in manifest["data_options"]] or self._data_options
            self._blocks = [
                (self.folder / Path(b["file"]).name, b["sha256"], int(b["datasets"])) for b in manifest["blocks"]
            ]
        except (FileNotFoundError, NotADirectoryError):
            raise self._refusal("is missing") from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise self._refusal(f"is damaged: {MANIFEST} cannot be read ({error})") from error

    @property
    def count(self) -> int:
        return sum(count for _, _, count in self._blocks)

    def verify(self) -> Baseline:
        for path, recorded, _ in self._blocks:
            if (found := signature(path)) != recorded:
                raise self._refusal(f"is damaged: {path.name} is {'missing' if found == ABSENT else 'not as recorded'}")
        if changes := self.changes(versions=not self._study.rerun_r):
            raise self._refusal(f"is stale: {listed(changes, 8)}")
        return self

    def changes(self, versions: bool = True) -> list[str]:
        """What is no longer as it was at recording."""
        study, recorded = self._study, self.manifest["request"]
        # With no data of its own, a check takes the baseline's.
        request = {key: now for key, now in request_of(study).items() if study.pair.sources or key not in DATA_KEYS}
        changes = [
            _change(key, recorded.get(key), now)
            for key, now in request.items()
            if digest(recorded.get(key)) != digest(now)
        ]
        for name, earlier in (
            self.manifest["files"] | (self.manifest["data_files"] if study.pair.sources else {})
        ).items():
            if (found := signature(f"{study.r_folder}/{name}")) != earlier:
                state = "is gone" if found == ABSENT else "has appeared" if earlier == ABSENT else "has changed"
                changes.append(f"{subject_of(name)} {state}")
        # One that is unset here, as a key for a service may be, says nothing about what R would do.
        variables = (
            name
            for name, earlier in self.manifest["variables"].items()
            if variable_signature(name) not in (earlier, ABSENT)
        )
        of_this_r = [*self._version_changes(), *(f"the variable {name} has changed" for name in variables)]
        return changes + (of_this_r if versions else [])

    def entries(self, positions: Sequence[int] | None = None) -> Iterator[tuple[Call, Outcome]]:
        """All of them, or those at the given ascending positions."""
        wanted = set(range(self.count) if positions is None else positions)
        start = 0
        for path, recorded, count in self._blocks:
            if not wanted.isdisjoint(range(start, start + count)):
                yield from (entry for at, entry in enumerate(self._read(path, recorded, count), start) if at in wanted)
            start += count

    def _read(self, path: Path, recorded: str, count: int) -> list[tuple[Call, Outcome]]:
        try:
            if digest(content := path.read_bytes()) != recorded:
                raise ValueError("it is not as recorded")
            with gzip.open(io.BytesIO(content)) as file:
                entries = [(Call.restored(data), Outcome.restored(r)) for data, r in unpack_items(file)]  # type: ignore[arg-type]
            if self.manifest["format"] == 1:
                # A call was one table then.
                entries = [(call._replace(arguments=call_of_table(call.arguments)), r) for call, r in entries]
            if self._study.rerun_r:
                # R's own reader accepts code too, so R gets only what has passed through ours.
                entries = [
                    (call._replace(arguments=encode_call(*decode_call(call.arguments))), r) for call, r in entries
                ]
            if len(entries) != count:
                raise ValueError("it is incomplete")
        except (OSError, EOFError, ValueError, TypeError, LookupError, zlib.error, msgpack.UnpackException) as error:
            raise self._refusal(f"is damaged: {path.name} cannot be read ({error})") from error
        return entries

    def _version_changes(self) -> list[str]:
        """Without R, the versions in force are those that the pair or rparity's own pins ask for."""
        environment = r_of(self._study.pair)
        if environment.python or (self.manifest["own_r"] and not environment.version):
            wanted = dict(package.lower().partition("=")[::2] for package in environment.packages)
        else:
            wanted = {
                spec[2:].partition("=")[0]: spec.partition("=")[2]
                for spec in environment.specs
                if spec.startswith("r-")
            }
        asked_for = sorted(self._study.pair.reference.package_names)
        changes = [f"the package {name} is new" for name in asked_for if name not in self.manifest["attached"]]
        for name, version in self.manifest["r"].items():
            asked = wanted.get("base" if name == "R" else name.lower(), "")
            if asked and not f"{_dotted(version)}.".startswith(f"{_dotted(asked)}."):
                changes.append(f"{name} was {version} and is now {asked}")
        return changes

    def _refusal(self, words: str) -> RparityError:
        study, folder = self._study, shlex.quote(str(self._baselines))
        data = study.data_arguments or (() if study.pair.sources else self._data_options)
        command = (
            f"{shlex.join([*study.command, *data])} --record {folder}"
            if study.command
            else f"pytest --rparity-record {folder}"
        )
        return RparityError(f"The baseline in {self.folder} {words}.\nRecord it again with: {command}")


def _dotted(version: str) -> str:
    return version.replace("_", ".").replace("-", ".")


def _change(key: str, earlier: Any, now: Any) -> str:
    if isinstance(earlier, dict) and isinstance(now, dict):
        names = [name for name in earlier | now if digest(earlier.get(name, ABSENT)) != digest(now.get(name, ABSENT))]
        if key == "parameters":
            return ", ".join(_change(f"the parameter {name}", earlier.get(name), now.get(name)) for name in names)
        return f"the {key} have changed ({listed(names, 5)})"
    return (
        f"the {key} has changed"
        if key == "R program"
        else f"{key} was {json.dumps(earlier):.80} and is now {json.dumps(now):.80}"
    )
