"""What all sections of a pair file have in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, ser_json_inf_nan="constants"
    )


def folder_of(info: ValidationInfo) -> Path:
    """Where relative paths start."""
    return (info.context or {}).get("folder", Path.cwd())


def _existing(path: Path, info: ValidationInfo) -> Path:
    found = (folder_of(info) / path.expanduser()).resolve()
    if not found.exists():
        raise ValueError(f"{found} does not exist")
    return found


Location = Annotated[Path, AfterValidator(_existing)]
