"""Loading the user's Python, and telling their files from installed ones."""

import contextlib
import difflib
import importlib
import inspect
import os
import pickle
import sys
import sysconfig
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from rparity.errors import listed
from rparity.worker.protocol import Program, Touched

_STANDARD = f"{sysconfig.get_path('stdlib')}{os.sep}"
_NOT_THE_USERS = (
    _STANDARD,
    f"{Path(__file__).resolve().parents[1]}{os.sep}",
    "<",
)


def is_own_file(path: str) -> bool:
    return not (path.startswith(_NOT_THE_USERS) or "/site-packages/" in path or "/dist-packages/" in path)


def enter_workspace(program: Program) -> None:
    """Where the kernel does not put the copy in the project's place, imports, `__file__` and `chdir` lead there."""

    def inside(path: Any) -> Any:
        is_named = isinstance(path, str | os.PathLike) and Path(path).is_relative_to(program.project)
        # An environment inside the project stays where it is.
        is_moved = is_named and is_own_file(f"{path}/") and not Path(path).is_relative_to(program.copy)
        return str(Path(program.copy, Path(path).relative_to(program.project))) if is_moved else path

    os.chdir(program.folder)
    sys.path += [entry for entry in program.search_path if entry not in sys.path]
    if program.copy:
        sys.path[:] = map(inside, sys.path)
        # A callable's modules were imported from the originals.
        for module in own_modules():
            module.__file__ = inside(module.__file__)
        change_folder = os.chdir
        os.chdir = lambda path: change_folder(inside(path))
    importlib.invalidate_caches()


def load_function(program: Program) -> Callable:
    if program.pickled:
        return pickle.loads(program.pickled)
    if program.file:
        return _from_file(Path(program.file), program.function)
    # As `python -m` would find it.
    sys.path.insert(0, program.folder)
    return _named_in(importlib.import_module(program.module), program.function, program.module, "MODULE")


def _from_file(path: Path, name: str) -> Callable:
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
    return _named_in(module, name, path.name, "FILE.py")


def _named_in(module: ModuleType, name: str, title: str, form: str) -> Callable:
    """`name` may have dots, as `norm.ppf` has."""
    with contextlib.suppress(AttributeError):
        if callable(function := attrgetter(name)(module)):
            return function
    defined = [
        key
        for key, item in vars(module).items()
        if inspect.isroutine(item) and key[0] != "_" and (item.__module__ or "").startswith(module.__name__)
    ]
    nearest = difflib.get_close_matches(name, defined, n=10, cutoff=0) if len(defined) > 10 else defined
    which = "its functions" if nearest is defined else "the nearest"
    raise LookupError(f"{title} defines no function '{name}' ({which}: {listed(nearest)}). Name one as {form}:FUNCTION")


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
    """Notes the modules imported from now on, and the files opened, since a workspace cannot show those outside it."""

    def __init__(self) -> None:
        self._modules_before = frozenset(sys.modules)
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def touched(self) -> Touched:
        modules = _modules()
        files = {file for _, _, file in modules} | {file for file in self._read if _is_data(file)}
        versions = [
            (name, vars(module).get("__version__"))
            for name, module, file in modules
            if "." not in name and "-packages/" in file
        ]
        return Touched(
            own_files=[file for file in files if is_own_file(file)],
            installed_files=[file for file in files if "-packages/" in file],
            imports=[name for name, _, _ in modules if name not in self._modules_before],
            versions=[(name, version) for name, version in versions if isinstance(version, str) and name[0] != "_"],
        )

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            with contextlib.suppress(OSError):
                path, flags = str(Path(os.fsdecode(arguments[0])).absolute()), arguments[2]
                # What is read only after it was written anew is the program's own output.
                if flags & os.O_TRUNC:
                    self._written.add(path)
                elif path not in self._written and not flags & os.O_WRONLY:
                    self._read.add(path)


def _is_data(path: str) -> bool:
    return "/__pycache__/" not in path
