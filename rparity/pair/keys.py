"""What is declared about each key of a pair, beside its type. All that lists the keys is derived from this."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Key:
    """`invalidates` names the steps that run again when the key changes. Those that need them follow.

    `option` is its flag and placeholder on the command line, which `--help` lists under `group`. `parse` turns the
    word given, or the part after its `=`, into the value. If the key `adds`, that value joins the pair file's.

    A baseline is refused once what it has `stored_as` has changed. That is the key's value, or what `stored` gives.
    """

    invalidates: str
    option: str = ""
    help: str = ""
    group: str = ""
    parse: Callable[[str], Any] = str
    adds: bool = False
    stored_as: str = ""
    stored: Callable[[Any], Any] | None = None

    @property
    def flag(self) -> str:
        return self.option.partition(" ")[0]

    @property
    def placeholder(self) -> str:
        return self.option.partition(" ")[2]


def keys_of(section: type[BaseModel]) -> Iterator[tuple[str, Key]]:
    for name, field in section.model_fields.items():
        yield from ((name, item) for item in field.metadata if isinstance(item, Key))


def settings_for(step: str, value: Any) -> Any:
    """All in a pair that decides that step's result, without what is as by default."""
    if isinstance(value, list):
        return [settings_for(step, item) for item in value]
    if isinstance(value, dict):
        found = {name: settings_for(step, item) for name, item in value.items()}
        return {name: item for name, item in found.items() if not isinstance(value[name], BaseModel) or item}
    if not isinstance(value, BaseModel):
        return value
    fields, keys = type(value).model_fields, dict(keys_of(type(value)))
    return {
        name: settings_for(step, item)
        for name, item in value
        if not _is_default(item, fields[name].default) and (name not in keys or step in keys[name].invalidates.split())
    }


def _is_default(value: Any, default: Any) -> bool:
    # A parameter may be an array, which == would compare element by element.
    return not value if isinstance(default, dict | list) else value == default
