"""Which R to use, and the process environment in which it behaves as it would under `Rscript --vanilla`."""

import hashlib
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from rparity.errors import RparityError
from rparity.locations import WORKFLOW_ROOT, cache_folder
from rparity.pair.model import Pair
from rparity.sides.interpreter import find_python
from rparity.worker.unix import private_folder, tethered

COMPLETE = "rparity-complete"
LOCALE_VARIABLES = ("LC_ALL", "LC_COLLATE", "LANG", "TZ")
_PART_OF_R = "base compiler datasets graphics grDevices grid methods parallel splines stats stats4 tcltk tools utils"
_OWN_R_ADVICE = "To use an R that you already have, pass --r-python with a Python that has rpy2 (pip install rpy2)."


@dataclass(frozen=True)
class RInstallation:
    """An R that rparity installs (`version` None is the pinned default), or the one behind a user's `python`."""

    version: str | None = None
    packages: tuple[str, ...] = ()
    python: str | None = None
    language = "r"

    @property
    def specs(self) -> list[str]:
        """What to ask of conda-forge. A package may carry its version, as in `loo=2.9.0`."""
        if self.is_default_r:
            specs, pins = dict(_pins("r.yaml")), _pins("r-packages.yaml") | _pins("r.yaml")
        else:
            specs, pins = (
                {"r-base": f"r-base={self.version}", "rpy2": "rpy2>=3.5", "r-mass": "r-mass", "r-matrix": "r-matrix"},
                {},
            )
        for package in self.packages:
            name, _, version = package.partition("=")
            if name not in _PART_OF_R.split():
                conda = f"r-{name.lower()}"
                specs[conda] = f"{conda}={version.replace('-', '_')}" if version else pins.get(conda, conda)
        return sorted(specs.values())

    @property
    def version_pin(self) -> str:
        return self.version or _pins("r.yaml")["r-base"].partition("=")[2]

    @property
    def is_default_r(self) -> bool:
        return self.version is None or f"{_pins('r.yaml')['r-base']}.".startswith(f"r-base={self.version}.")

    @property
    def prefix(self) -> Path:
        return cache_folder() / "r" / hashlib.sha256(" ".join(self.specs).encode()).hexdigest()[:12]

    @property
    def home(self) -> Path:
        """The path under which R is used.

        R's own scripts break on a space in it, so such a path is replaced by a link.
        """
        if re.fullmatch(r"[\w/.+@-]+", str(self.prefix), re.ASCII):
            return self.prefix
        # Not TMPDIR: the path is written into R when it is installed, and must be the same ever after.
        links, is_private = private_folder()
        if not is_private:
            raise RparityError(f"{links} is not yours alone. Set XDG_CACHE_HOME to a folder with no space in its path.")
        link = links / hashlib.sha256(bytes(self.prefix)).hexdigest()[:12]
        with suppress(FileExistsError):
            link.symlink_to(self.prefix)
        return link

    @property
    def is_installed(self) -> bool:
        return self.python is not None or (self.prefix / COMPLETE).exists()

    @property
    def executable(self) -> Path:
        return find_python(self.python, "--r-python", "rpy2") if self.python else self.home / "bin" / "python"

    @property
    def remedy(self) -> str:
        if self.python:
            return "That Python needs rpy2 (pip install rpy2), with its R on the PATH or in R_HOME."
        return f"Delete {self.prefix} to have it installed again."

    def rscript(self) -> list[str]:
        """The command of this R's own Rscript, installed if need be."""
        self.install()
        return [str(self.home / "bin" / "Rscript"), "--vanilla"]

    def install(self) -> None:
        if self.is_installed:
            return
        print(f"Installing R from conda-forge ({', '.join(self.specs)}) into {self.prefix}", file=sys.stderr)
        command = [
            sys.executable,
            "-P",
            "-m",
            "rparity.sides.conda",
            str(self.prefix),
            str(self.home),
            *self.specs,
        ]
        with tethered(command, stdout=subprocess.PIPE, text=True) as installer:
            assert installer.stdout
            complaint = " ".join(installer.stdout.read().split())[:600]
            installer.wait()
        if complaint.startswith("SolverError"):
            raise RparityError(
                "conda-forge does not have this R version with these packages. Check their spelling and versions. "
                f"{_OWN_R_ADVICE}\n{complaint}"
            )
        if not self.is_installed:
            raise RparityError(
                "R could not be installed. The first use needs a connection to conda-forge (about 350 MB) and 2 GB "
                f"free in {cache_folder()} (XDG_CACHE_HOME moves it). {_OWN_R_ADVICE} "
                f"A recorded --baseline needs no R.\n{complaint}"
            )

    def variables(self) -> dict[str, str]:
        variables = dict(os.environ) | locale_variables()
        interpreter = self.executable
        own_r = interpreter.parent.parent / "lib" / "R"
        if self.python is None:
            # Another R's libraries, or another Python's modules, must not get mixed into this installation.
            foreign = ("R_", "RPY2_", "PYTHON", "LD_LIBRARY_PATH")
            variables = {name: value for name, value in variables.items() if not name.startswith(foreign)}
            variables |= {"R_LIBS_USER": os.devnull, "R_ENVIRON_USER": os.devnull, "PYTHONNOUSERSITE": "1"}
        if own_r.is_dir():
            variables["R_HOME"] = str(own_r)
        variables["PATH"] = f"{interpreter.parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
        return variables | {"R_PROFILE_USER": os.devnull, "LANGUAGE": "en"}


def r_of(pair: Pair) -> RInstallation:
    reference = pair.reference
    packages = sorted(set(reference.all_packages).difference(_PART_OF_R.split()))
    return RInstallation(reference.version, tuple(packages), reference.python)


def locale_variables() -> dict[str, str]:
    """The user's locale and time zone, since they decide how R sorts text; but never a locale without UTF-8."""
    chosen = {name: os.environ[name] for name in LOCALE_VARIABLES if os.environ.get(name)}
    characters = os.environ.get("LC_ALL") or os.environ.get("LANG") or ""
    if not characters.lower().endswith(("utf-8", "utf8")):
        chosen["LC_ALL"] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    return chosen


@cache
def _pins(file: str) -> dict[str, str]:
    specs = YAML(typ="safe").load(WORKFLOW_ROOT / "workflow" / "envs" / file)["dependencies"]
    return {spec.partition("=")[0]: spec for spec in specs}
