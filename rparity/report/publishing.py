"""Writes everything that a run leaves in its output folder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from rparity.pair.study import Study
from rparity.record import Movement, PairRecord, RunRecord
from rparity.report.output_folder import OutputFolder
from rparity.report.stories import Chapter


@dataclass(frozen=True)
class PairResults:
    """`examples` are the minimal tables by file name, and `values` is this pair's part of values.parquet."""

    record: PairRecord
    chapters: list[Chapter] = field(default_factory=list)
    examples: dict[str, bytes] = field(default_factory=dict)
    values: Path | None = None


def run_record(studies: Sequence[Study], results: Sequence[PairResults], command: str) -> RunRecord:
    run = RunRecord([result.record for result in results], command)
    return (
        replace(run, version_effects=_version_effects(studies, results))
        if any(study.variant for study in studies)
        else run
    )


def publish(out: OutputFolder, run: RunRecord, results: Sequence[PairResults], timings: dict[str, Any]) -> None:
    from rparity.compare.values_table import concatenate
    from rparity.report.junit import junit_xml
    from rparity.report.markdown import summary_markdown
    from rparity.report.page import figure_files, report_html
    from rparity.report.summary import summary_json

    files: dict[str, bytes | Path] = {}
    for result in results:
        files |= {f"figures/{name}": content for name, content in figure_files(result.record, result.chapters).items()}
        files |= {f"minimal/{name}": content for name, content in result.examples.items()}
    parts = [result.values for result in results if result.values]
    joined = out.state / "joined.parquet"
    try:
        if len(parts) != 1:
            concatenate(parts, joined)
        out.write(
            files
            | {
                "values.parquet": parts[0] if len(parts) == 1 else joined,
                "timings.json": json.dumps(timings, indent=1).encode() + b"\n",
                "junit.xml": junit_xml(run),
                "summary.md": summary_markdown(run),
                "report.html": report_html(run, {result.record.name: result.chapters for result in results}),
                # Last, so that a verdict in it means that all is there.
                "summary.json": summary_json(run),
            }
        )
    finally:
        joined.unlink(missing_ok=True)


def _version_effects(studies: Sequence[Study], results: Sequence[PairResults]) -> list[Movement]:
    """Each version against the first that was named, beyond the pair's tolerance."""
    from rparity.compare.movement import movements
    from rparity.report.stored_values import read_values, trials_between

    effects = []
    for _, variants in groupby(zip(studies, results, strict=True), key=lambda both: both[0].pair.name):
        (first, earlier), *others = [
            (study, read_values(result.values, study.name)) for study, result in variants if result.values
        ]
        for study, later in others:
            effects += movements(
                f"{study.pair.name}, {first.variant} → {study.variant}",
                "R",
                trials_between(earlier, later, "R"),
                study.pair.rtol,
            )
    return effects
