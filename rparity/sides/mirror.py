"""Where conda-forge is to be found, by the user's own settings for conda or mamba."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from rparity.errors import RparityError

_CHANNEL = "conda-forge"


def channel() -> str:
    """The name of the channel, or the address of the user's mirror of it."""
    settings = _settings()
    listed = (str(entry).rstrip("/") for entry in settings.get("channels") or ())
    if mirrors := (settings.get("mirrored_channels") or {}).get(_CHANNEL):
        return str(mirrors[0])
    if own := next((entry for entry in listed if entry.endswith(f"/{_CHANNEL}") and "://" in entry), None):
        return own
    alias = os.environ.get("MAMBA_CHANNEL_ALIAS") or os.environ.get("CONDA_CHANNEL_ALIAS")
    base = (settings.get("custom_channels") or {}).get(_CHANNEL) or alias or settings.get("channel_alias")
    return f"{str(base).rstrip('/')}/{_CHANNEL}" if base else _CHANNEL


def certificates() -> str | None:
    """The file of a mirror's own certificate authority."""
    named = os.environ.get("CONDA_SSL_VERIFY") or _settings().get("ssl_verify")
    return named if isinstance(named, str) and Path(named).is_file() else None


def _settings() -> dict[str, Any]:
    """Later files override earlier ones, as in conda."""
    home, variables = Path.home(), os.environ
    folders = [Path("/etc/conda"), Path(variables.get("XDG_CONFIG_HOME", home / ".config"), "conda"), home / ".conda"]
    folders += [Path(variables[name]) for name in ("CONDA_ROOT", "MAMBA_ROOT_PREFIX") if name in variables]
    folders += [home, *([Path(variables["CONDA_PREFIX"])] if "CONDA_PREFIX" in variables else [])]
    files = [folder / name for folder in folders for name in ("condarc", ".condarc", ".mambarc")]
    settings: dict[str, Any] = {}
    for file in (*files, *(Path(variables[name]) for name in ("CONDARC", "MAMBARC") if name in variables)):
        if os.path.isfile(file):  # noqa: PTH113 - never raises
            try:
                settings |= YAML(typ="safe").load(os.path.expandvars(file.read_text())) or {}
            except (YAMLError, OSError, ValueError, TypeError) as error:
                raise RparityError(f"conda's settings in {file} cannot be read. Correct that file.") from error
    return settings
