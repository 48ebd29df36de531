"""Runs lintr on every R file that git tracks, in an R that is installed for the purpose."""

import subprocess
import sys

from rparity.sides.r_installation import RInstallation

LINT = (
    "found <- unlist(lapply(commandArgs(TRUE), lintr::lint), FALSE); for (x in found) print(x); "
    "quit(status = length(found) > 0)"
)

if __name__ == "__main__":
    files = subprocess.run(["git", "ls-files", "*.R"], capture_output=True, text=True, check=True).stdout.splitlines()
    r = RInstallation(packages=("lintr",))
    sys.exit(subprocess.run([*r.rscript(), "-e", LINT, *files], env=r.variables()).returncode)
