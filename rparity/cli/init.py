"""`rparity init`."""

import shlex
from argparse import Namespace
from pathlib import Path

from rparity.errors import RparityError, listed
from rparity.locations import PACKAGE
from rparity.sides.r_installation import RInstallation


def execute(arguments: Namespace) -> int:
    # The templates end in .txt so that no tool takes them for this project's own code or tests.
    targets = {
        template: arguments.folder
        / (".github/workflows" if template.stem.endswith(".yml") else "parity")
        / template.stem
        for template in sorted((PACKAGE / "cli" / "starter").glob("*.txt"))
    }
    if existing := [target for target in targets.values() if target.exists() or target.is_symlink()]:
        raise RparityError(
            f"Nothing was written, since these exist already: {listed(existing)}. Move them, or name another folder."
        )
    r = RInstallation()
    for template, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(template.read_text().replace("@R_PIN@", f"{r.version_pin}-{r.prefix.name}"))
        print(f"Wrote {target}")
    pair = shlex.quote(str(Path(arguments.folder, "parity")))
    print(f"\nTry it, then put your own code into reference.R and port.py:\n  rparity check {pair}\n  pytest {pair}")
    return 0
