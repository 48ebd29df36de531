"""Loading the user's Python, and telling their files from installed ones."""

import contextlib
import importlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from rparity.errors import listed
from rparity.worker.protocol import Touched

_STANDARD = f"{sysconfig.get_path('stdlib')}{os.sep}"
_NOT_THE_USERS = (
    _STANDARD,
    f"{Path(__file__).resolve().parents[1]}{os.sep}",
    "<",
)


def is_own_file(path: str) -> bool:
    return not (path.startswith(_NOT_THE_USERS) or "/site-packages/" in path or "/dist-packages/" in path)


def load_function(path: Path, name: str) -> Callable:
    """Import `path` as Python would from its own folder, or as part of the package that it lies in."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.path[:0] = [str(path.parent)] if root == path.parent else [str(root)]
    sys.path.append(str(path.parent))
    if len(parts) > 1:
        importlib.import_module(".".join(parts[:-1]))
    # A port called statistics.py must not displace the module of that name.
    module_name = ".".join(parts) if len(parts) > 1 or path.stem not in sys.modules else f"{path.stem}_port"
    module = ModuleType(module_name)
    module.__file__, module.__package__ = str(path), ".".join(parts[:-1])
    sys.modules[module_name] = module
    # From source: cached bytecode can miss an edit that keeps the file's size within one second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    if not callable(function := getattr(module, name, None)):
        defined = [
            key for key, item in vars(module).items() if inspect.isfunction(item) and item.__module__ == module_name
        ]
        raise LookupError(
            f"{path.name} defines no function '{name}' (its functions: {listed(defined)}). Name one as FILE.py:FUNCTION"
        )
    return function


def import_quietly(modules: list[str]) -> None:
    """Import ahead of time what a task imported. Whatever fails here is left for the task to meet."""
    for name in modules:
        if name not in sys.modules:
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def own_modules() -> list[ModuleType]:
    return [module for _, module, file in _modules() if is_own_file(file)]


def _modules() -> list[tuple[str, ModuleType, str]]:
    # Through the module's dictionary, since an attribute look-up would wake a lazily loaded one.
    modules = [(name, module) for name, module in list(sys.modules.items()) if isinstance(module, ModuleType)]
    files = [object.__getattribute__(module, "__dict__").get("__file__") for _, module in modules]
    return [(name, module, file) for (name, module), file in zip(modules, files, strict=True) if isinstance(file, str)]


class UsedFiles:
    """Notes the modules imported and the files read from now on."""

    def __init__(self) -> None:
        self._modules_before = frozenset(sys.modules)
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def touched(self) -> Touched:
        modules = _modules()
        files = {file for _, _, file in modules} | {file for file in self._read if _is_data(file)}
        files |= {
            named for file in files if file.endswith(".py") and is_own_file(file) for named in _files_named_in(file)
        }
        versions = [
            (name, vars(module).get("__version__"))
            for name, module, file in modules
            if "." not in name and "-packages/" in file
        ]
        return Touched(
            own_files=[file for file in files if is_own_file(file)],
            installed_files=[file for file in files if "-packages/" in file],
            written_files=list(self._written),
            imports=[name for name, _, _ in modules if name not in self._modules_before],
            versions=[(name, version) for name, version in versions if isinstance(version, str) and name[0] != "_"],
        )

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (
            event in ("os.listdir", "os.scandir")
            and isinstance(arguments[0], str | os.PathLike)
            and _is_called_by_user()
        ):
            self._read.add(f"{Path(arguments[0]).absolute()} listed as ")
        elif event == "open" and not isinstance(arguments[0], int):
            register = self._written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else self._read
            with contextlib.suppress(OSError):
                register.add(str(Path(os.fsdecode(arguments[0])).absolute()))


def _is_called_by_user() -> bool:
    """Through the standard library at most, and not by the import system's own search."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(2)))
    return is_own_file(
        next(
            (
                file
                for file in files
                if "importlib" in file or not file.startswith((_STANDARD, "<frozen")) or "-packages/" in file
            ),
            "<",
        )
    )


@cache
def _files_named_in(source: str) -> list[str]:
    """Compiled readers and tests of existence raise no audit event, so a quoted file name counts as read."""
    try:
        names = re.findall(r"""["']([\w./~ -]{1,200}\.[A-Za-z]\w{0,7})["']""", Path(source).read_text(errors="replace"))
    except OSError:
        return []
    return [str(Path(name).absolute()) for name in names]


def _is_data(path: str) -> bool:
    return "/__pycache__/" not in path and "/rparity-worker-" not in path
