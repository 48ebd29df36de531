"""summary.json: the record for other programs."""

import json
from dataclasses import asdict
from pathlib import Path

from rparity.errors import RparityError
from rparity.record import RunRecord
from rparity.report.output_folder import SUMMARY_FORMAT


def summary_json(run: RunRecord) -> bytes:
    fields = asdict(run, dict_factory=lambda items: {key: value for key, value in items if key != "error_by_dataset"})
    summary = {"format": SUMMARY_FORMAT, "verdict": run.verdict, **fields}
    return json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace") + b"\n"


def read_summary(folder: Path) -> RunRecord:
    from pydantic import TypeAdapter

    path = folder / "summary.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > SUMMARY_FORMAT:
            raise RparityError(f"{path} has format {fields['format']}, from a newer rparity. Upgrade rparity.")
        return TypeAdapter(RunRecord).validate_python(fields)
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise RparityError(f"{folder} holds no readable summary.json. Name a folder that was a run's --out.") from error
