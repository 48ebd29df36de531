"""The folder that receives a run's results. A ledger of what rparity wrote keeps it from touching anything else."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rparity.errors import RparityError, explained
from rparity.files import replacing, write_bytes
from rparity.fingerprints import digest, signature
from rparity.worker import unix

SUMMARY_FORMAT = 1
# The files that give a verdict come first: they are the first to go, and the last to be written.
RESULTS = ("summary.json", "report.html", "summary.md", "junit.xml", "values.parquet", "timings.json")
_UNFINISHED = "The run has not finished."
_WAIT_SECONDS = 2


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[str] = ()) -> None:
        """`inputs` stay where they are, as when a minimal table from this folder is run again."""
        self._inputs = {Path(file).resolve() for file in inputs}
        self.path = path
        self.state = path / ".rparity"
        self._ledger = self.state / "written.json"
        self._unlock: Callable[[], None] | None = None

    def lock(self) -> None:
        """Held until `unlock`, or until this process ends, however it ends."""
        if self.path.exists() and not self.path.is_dir():
            raise RparityError(f"--out names {self.path}, which is a file. Name a folder.")
        (self.state / "previous").mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + _WAIT_SECONDS
        while not (unlock := unix.lock(self.state / "lock", wait=False)):
            if time.monotonic() > deadline:
                raise RparityError(f"Another run is writing to {self.path}. Wait for it, or choose another --out.")
            time.sleep(0.05)
        self._unlock = unlock

    def unlock(self) -> None:
        if self._unlock:
            self._unlock()
            self._unlock = None

    def begin(self) -> None:
        """Move the last results to .rparity/previous, so that they cannot be mistaken for this run's."""
        self._set_aside()
        self._refuse_foreign(RESULTS)
        self._write_error(_UNFINISHED)

    def fail(self, message: str) -> None:
        """Say in summary.json why there is no verdict, as far as that is still possible."""
        with suppress(OSError, RparityError):
            self._set_aside()
            self._write_error(message)

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        """In the order given. A Path is a file to copy."""
        self._refuse_foreign(files)
        # The ledger learns of a file before it exists, and keeps the last version until then.
        ledger = {str(path.relative_to(self.path)): [signature(path)] for path in self.written()}
        for name, content in files.items():
            ledger.setdefault(name, []).append(signature(content) if isinstance(content, Path) else digest(content))
        write_bytes(self._ledger, json.dumps(ledger, indent=1).encode())
        for name, content in files.items():
            with replacing(self.path / name, staging=self.state) as file:
                if isinstance(content, Path):
                    with content.open("rb") as source:
                        shutil.copyfileobj(source, file)
                else:
                    file.write(content)

    def written(self) -> list[Path]:
        """The files that are still as rparity wrote them."""
        inside = {
            name: known
            for name, known in self._read_ledger().items()
            if not Path(name).is_absolute() and ".." not in name.split("/")
        }
        return [
            self.path / name
            for name, known in inside.items()
            if not (self.path / name).is_symlink() and signature(self.path / name) in known
        ]

    def _set_aside(self) -> None:
        for partial in self.state.rglob(".*.partial"):
            partial.unlink(missing_ok=True)
        summary, previous = self.path / RESULTS[0], self.state / "previous"
        ours = sorted(
            (path for path in self.written() if path.resolve() not in self._inputs),
            key=lambda path: RESULTS.index(path.name) if path.name in RESULTS else len(RESULTS),
        )
        if summary in ours and not json.loads(summary.read_bytes())["pairs"]:
            # What a failed run left is no reason to drop the results before it.
            for path in ours[::-1]:
                path.unlink()
            return
        for path in previous.iterdir() if summary in ours else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path in ours:
            (target := previous / path.relative_to(self.path)).parent.mkdir(exist_ok=True)
            path.replace(target)

    def _write_error(self, message: str) -> None:
        summary = {"format": SUMMARY_FORMAT, "verdict": "error", "error": message, "pairs": []}
        self.write({"summary.json": json.dumps(summary, indent=1).encode() + b"\n"})

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        ours = set(self.written())
        for path in (self.path / name for name in names):
            if (path.is_symlink() or path.exists()) and path not in ours:
                raise RparityError(
                    f"{path} was not written by rparity, or was changed since, so it will not be replaced. "
                    "Move it, or choose another --out."
                )

    def _read_ledger(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._ledger.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


@contextmanager
def writing_to(out: OutputFolder | None) -> Iterator[OutputFolder | None]:
    """Holds the folder's lock. If the block fails, summary.json says why, and no earlier verdict stays."""
    if out is None:
        yield None
        return
    out.lock()
    try:
        yield out
    except BaseException as error:
        out.fail(explained(error))
        raise
    finally:
        out.unlock()
