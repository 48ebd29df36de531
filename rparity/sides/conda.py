"""Install conda-forge packages into a folder: `python -m rparity.sides.conda PREFIX HOME SPEC ...`.

HOME is the path under which they will be used.

This is a process of its own because the installer starts threads and an event loop, which suit neither a process
that will fork nor a notebook.
"""

import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

import rattler
from filelock import FileLock, Timeout
from tqdm import tqdm

from rparity.locations import cache_folder
from rparity.sides import mirror
from rparity.sides.r_installation import COMPLETE


class _Progress(rattler.InstallerReporter):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def on_link_complete(self, index: int) -> None:
        self.bar.update()


async def _install(prefix: Path, home: Path, specs: list[str]) -> None:
    if authority := mirror.certificates():
        os.environ["SSL_CERT_FILE"] = authority
    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        [mirror.channel()],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    title = f"{len(records)} packages, up to {megabytes:.0f} MB"
    # A log gets a line every few seconds, where a terminal gets a moving bar.
    with tqdm(total=len(records), desc=title, unit="package", mininterval=0.1 if sys.stderr.isatty() else 5) as bar:
        await rattler.install(
            records,
            prefix,
            cache_dir=downloads / "packages",
            alternative_target_prefix=home,
            execute_link_scripts=False,
            show_progress=False,
            reporter=_Progress(bar),  # type: ignore[abstract]  # The other events are of no interest.
        )


def main(prefix: Path, home: Path, specs: list[str]) -> None:
    # Nothing needs tidying: a folder without the marker is never used.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / "downloads" / "install.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print("Waiting for another rparity that is installing R.", file=sys.stderr)
        lock.acquire()
    if not (prefix / COMPLETE).exists():
        shutil.rmtree(prefix, ignore_errors=True)
        asyncio.run(_install(prefix, home, specs))
        (prefix / COMPLETE).write_text("\n".join(specs))


if __name__ == "__main__":
    status = 0
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    except Exception as error:
        print(type(error).__name__, error, sep=": ", flush=True)
        status = 1
    # The installer's threads may still call into Python, which crashes an orderly shutdown.
    os._exit(status)
