"""`rparity check`."""

import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rparity.sides.interpreter import PortPython
from rparity.sides.launcher import Launcher
from rparity.sides.r_installation import RInstallation
from rparity.storage.output_folder import OutputFolder, writing_to


def execute(arguments: Namespace) -> int:
    with (
        writing_to(arguments.out and OutputFolder(arguments.out, arguments.data)) as out,
        closing(Launcher()) as launcher,
    ):
        if out:
            out.begin()
        _start_early(launcher, arguments)
        # Imported while the workers start.
        from rparity.cli.showing import show
        from rparity.cli.studies import command_of, studies_of
        from rparity.sides.roster import Roster
        from rparity.steps.checking import check

        target = [word for word in (arguments.reference, arguments.port) if word]
        studies, command = studies_of(arguments, [target]), command_of(arguments, target)
        with tempfile.TemporaryDirectory(prefix="rparity-") as scratch, Roster(launcher) as roster:
            checked = check(
                studies,
                command,
                roster,
                Path(scratch),
                out,
                arguments.record,
                arguments.cores,
                not arguments.no_shrink,
            )
    return show(checked.run, checked.examples, checked.recorded, arguments.out)


def _start_early(launcher: Launcher, arguments: Namespace) -> None:
    """Only an R that is installed already, so that a mistyped option is reported before any download."""
    if arguments.port and not (arguments.baseline or arguments.r_version or arguments.r_python):
        environment = RInstallation(packages=tuple(sorted(arguments.r_package)))
        if environment.is_installed:
            launcher.first(environment)
    launcher.first(PortPython())
