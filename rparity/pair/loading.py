"""Reading pair files, with mistakes reported by key."""

import typing
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from rparity.errors import RparityError, choices
from rparity.locations import BUILT_IN_PAIRS
from rparity.pair.model import Pair

_MAX_BYTES = 1_000_000
_MAX_ITEMS = 200_000
# In the order of the lectures.
_FIRST = (
    "traffic-accidents",
    "iq-residuals",
    "parental-remorse",
    "hypothesis-tests",
    "polynomial-order",
    "variable-selection",
)


def built_in_names() -> list[str]:
    names = sorted(path.parent.name for path in BUILT_IN_PAIRS.glob("*/pair.yaml"))
    return sorted(names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))


def find_pair_file(name_or_path: str | Path) -> Path:
    path = Path(name_or_path)
    if str(name_or_path) in built_in_names():
        return BUILT_IN_PAIRS / path / "pair.yaml"
    if (path / "pair.yaml").is_file():
        return (path / "pair.yaml").resolve()
    if not path.is_file():
        raise RparityError(
            f"'{path}' is neither a pair file nor a built-in pair. {choices(str(path), built_in_names())}"
        )
    return path.resolve()


def load_pair(path: Path) -> Pair:
    if path.suffix.lower() in (".r", ".py"):
        raise RparityError(
            f"{path.name} is a program, not a pair file. Compare two with: rparity check REFERENCE.R PORT.py"
        )
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise RparityError(f"{path} is over 1 MB, the limit for a pair file. Keep data in files of their own.")
        fields = YAML(typ="safe", pure=True).load(path)
    except (YAMLError, RecursionError, ValueError) as error:
        raise RparityError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(fields, dict):
        raise RparityError(f"{path} must be a mapping with the keys reference, port and datasets.")
    _refuse_huge(fields, path)
    if isinstance(fields.get("format"), int) and fields["format"] > 1:
        raise RparityError(f"{path} has format {fields['format']}, from a newer rparity. Upgrade rparity.")
    name = path.parent.name if path.name == "pair.yaml" else path.stem.removesuffix(".pair")
    return validated({"name": name, **fields}, path.parent, f"{path}: ")


def validated(fields: dict[str, Any], folder: Path, where: str = "") -> Pair:
    try:
        return Pair.model_validate(fields, context={"folder": folder})
    except ValidationError as error:
        raise RparityError("\n".join(where + _describe(problem) for problem in error.errors()[:10])) from error


def _refuse_huge(fields: Any, path: Path) -> None:
    """YAML's aliases can make a small file stand for a huge or endless structure."""
    pending = [fields]
    for _ in range(_MAX_ITEMS):
        if not pending:
            return
        item = pending.pop()
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    raise RparityError(f"{path} expands to over {_MAX_ITEMS:,} items. Keep data in files of their own.")


def _describe(problem: Any) -> str:
    *parents, last = problem["loc"] or ("",)
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key '{key}'. {choices(str(last), _section_at(parents).model_fields)}"
        case "missing":
            return f"the key '{key}' is missing."
        case "value_error":
            return f"{key}{': ' if key else ''}{problem['ctx']['error']}."
        case "model_type":
            return f"{key} must be a mapping with keys among: {', '.join(_section_at(problem['loc']).model_fields)}."
    return f"{key} is {problem['input']!r:.60}, but {problem['msg'].replace('Input', 'it', 1)}."


def _section_at(keys: Any) -> type[BaseModel]:
    section: type[BaseModel] = Pair
    remaining = iter(keys)
    for key in remaining:
        annotation = section.model_fields[key].annotation
        if typing.get_origin(annotation) in (list, dict):
            next(remaining)
        section = next(
            t for t in (*typing.get_args(annotation), annotation) if isinstance(t, type) and issubclass(t, BaseModel)
        )
    return section
