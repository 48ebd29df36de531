"""`python -m benchmarks [peers] [features] [library]` prints the tables of docs/performance.md."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import bridge, features, harness, library, selection
from benchmarks.measure import Row
from rparity.sides.r_installation import RInstallation


def against_peers(folder: Path) -> Iterator[Row]:
    yield from harness.many_tables(folder)
    yield harness.large_frame()
    yield selection.exact(RInstallation(packages=("BMS",)).rscript())
    yield selection.mcmc(RInstallation(packages=("BMS",)).rscript())
    yield bridge.bridge(RInstallation(packages=("bridgesampling",)).rscript())
    yield harness.nothing_changed(folder)


def print_table(header: str, rows: Iterable[Iterable[str]]) -> None:
    print(f"\n| {header} |\n|{'---|' * len(header.split('|'))}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def side_by_side(timings: Iterable[tuple[str, str, float]]) -> Iterator[list[str]]:
    rows: dict[str, list[str]] = {}
    for name, size, seconds in timings:
        rows.setdefault(name, [name]).extend(
            [size, f"{seconds:.2g} s" if seconds >= 0.1 else f"{seconds * 1e3:.2g} ms"]
        )
    return iter(rows.values())


def peer_cells(row: Row) -> list[str]:
    ratio = f"{row.ratio:,.0f}×" if row.ratio >= 20 else f"{row.ratio:.1f}×"
    target = f"{row.target:,g}×{'' if row.ratio >= row.target else ', missed'}"
    return [row.work, f"{row.peer}: {row.peer_figure}", row.our_figure, ratio, target, f"{row.peak_mb:,.0f} MB"]


with tempfile.TemporaryDirectory() as scratch:
    parts, sizes = sys.argv[1:] or ["peers", "features", "library"], "Small | Time | Large | Time"
    if "peers" in parts:
        print_table("Work | Peer | Ours | Ratio | Target | Peak memory", map(peer_cells, against_peers(Path(scratch))))
    if "features" in parts:
        print_table(f"Feature | {sizes}", side_by_side(features.timings(Path(scratch))))
        streamed = features.streaming(Path(scratch))
        print_table(
            "Data sets | Time | Peak memory", ([f"{n:,}", f"{s:.1f} s", f"{mb:.0f} MB"] for n, s, mb in streamed)
        )
    if "library" in parts:
        print_table(f"Function | {sizes}", side_by_side(library.timings()))
