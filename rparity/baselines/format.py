"""The stored form of a baseline, as documented in docs/baselines.md."""

import json
import os
from pathlib import Path
from typing import Any

from rparity.files import file_name_for
from rparity.fingerprints import digest, signature
from rparity.inputs.parameters import as_json
from rparity.pair.keys import keys_of, settings_for
from rparity.pair.sources import Origin, Source
from rparity.pair.study import Study

FORMAT = 2
MANIFEST = "baseline.json"
BLOCKS = f"values-{'[0-9a-f]' * 12}.gz"
BLOCK_DATASETS = 1000
DATA_KEYS = ("data sets", "arguments", "seed", "stress")


def folder_of(study: Study, baselines: Path) -> Path:
    return baselines / file_name_for(study.name)


def request_of(study: Study) -> dict[str, Any]:
    """All that the pair itself decides about R's results. The keys are the words of a staleness message."""
    pair = study.pair
    request = {
        key.stored_as: _described(key.stored(pair) if key.stored else getattr(section, name), study)
        for section in (pair.reference, pair)
        for name, key in keys_of(type(section))
        if key.stored_as
    }
    return json.loads(json.dumps(request))


def checksum_of(manifest: dict[str, Any]) -> str:
    return digest({key: value for key, value in manifest.items() if key != "checksum"})


def _described(value: Any, study: Study) -> Any:
    """A file by its content, and a folder by its path from the R program, so that a project can move."""
    if isinstance(value, Path):
        return os.path.relpath(value, study.r_folder) if value.is_dir() else signature(value)
    if value is study.pair.datasets:
        return {source.label: _described(source, study) for source in value}
    if isinstance(value, dict) and any(isinstance(item, Origin) for item in value.values()):
        return {name: _described(item, study) for name, item in value.items()}
    if not isinstance(value, Origin):
        return as_json(value) if isinstance(value, dict) else value
    names = (name for name in settings_for("calls", value) if name not in ("name", "file", "simulate"))
    described = {name: _described(getattr(value, name), study) for name in names}
    if isinstance(value, Source) and (simulator := value.simulate):
        origin = signature(simulator.file) if simulator.file else simulator.module
        described |= {"simulator": origin, "function": simulator.function}
    elif value.file or value.in_memory:
        described["content"] = signature(value.file) if value.file else digest(value.in_memory)
    return described
