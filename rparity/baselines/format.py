"""The stored form of a baseline, as documented in docs/baselines.md."""

import json
import os
from pathlib import Path
from typing import Any

from rparity.pairs.model import ReadOptions, Source
from rparity.pairs.study import Study
from rparity.storage.files import file_name_for
from rparity.storage.fingerprints import digest, signature

FORMAT = 1
MANIFEST = "baseline.json"
BLOCKS = f"values-{'[0-9a-f]' * 12}.gz"
BLOCK_DATASETS = 1000
DATA_KEYS = ("data sets", "seed", "stress")


def folder_of(study: Study, baselines: Path) -> Path:
    return baselines / file_name_for(study.name)


def r_folder(study: Study) -> Path:
    """The files that R read are stored by their path from here, so that a project can move."""
    return study.pair.reference.file.parent


def request_of(study: Study) -> dict[str, Any]:
    """All that the pair itself decides about R's results. The keys are the words of a staleness message."""
    pair, reference = study.pair, study.pair.reference
    request = {
        "R program": signature(reference.file),
        "R function": None if reference.inputs else reference.function or "run",
        "R's folder": reference.folder and os.path.relpath(reference.folder, r_folder(study)),
        "inputs": reference.inputs,
        "outputs": reference.outputs,
        "parameters": pair.parameters,
        "columns": pair.columns,
        "data sets": {source.label: _described(source) for source in pair.datasets},
        "seed": pair.seed,
        "stress": pair.stress,
        "Monte Carlo quantities": sorted(pair.monte_carlo),
        "repeats": pair.repeats if pair.monte_carlo else None,
        "replay of draws": pair.replay_draws,
    }
    return json.loads(json.dumps(request))


def checksum_of(manifest: dict[str, Any]) -> str:
    return digest({key: value for key, value in manifest.items() if key != "checksum"})


def _described(source: Source) -> dict[str, Any]:
    described = source.model_dump(
        include={"r", "count", "parameters", *ReadOptions.model_fields}, exclude_defaults=True
    )
    if source.simulate:
        described |= {"simulator": signature(source.simulate.file or ""), "function": source.simulate.function}
    elif not source.r:
        described["content"] = signature(source.file) if source.file else digest(source.in_memory)
    return described
