"""`rparity check`."""

import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rparity.pair.options import command_of, studies_of
from rparity.pair.study import Study
from rparity.report.output_folder import OutputFolder, writing_to
from rparity.sides.interpreter import python_of
from rparity.sides.launcher import Launcher
from rparity.sides.r_installation import r_of


def execute(arguments: Namespace) -> int:
    with (
        writing_to(arguments.out and OutputFolder(arguments.out, input_files(arguments))) as out,
        closing(Launcher()) as launcher,
    ):
        if out:
            out.begin()
        target = [word for word in (arguments.reference, arguments.port) if word]
        studies = studies_of(arguments.given, [target])
        _start_early(launcher, studies[0])
        # Imported while the workers start.
        from rparity.cli.showing import show
        from rparity.engine.threads import check
        from rparity.sides.roster import Roster

        command = command_of("check", arguments.given, target)
        with tempfile.TemporaryDirectory(prefix="rparity-") as scratch, Roster(launcher) as roster:
            checked = check(
                studies, command, roster, Path(scratch), out, arguments.record, arguments.cores, not arguments.no_shrink
            )
    return show(checked.run, checked.examples, checked.recorded, arguments.out)


def input_files(arguments: Namespace) -> list[str]:
    return [*arguments.data, *(word.partition("=")[2] for word in arguments.arg)]


def _start_early(launcher: Launcher, study: Study) -> None:
    """Only an R that is installed already, so that a mistake in the data is reported before any download."""
    if study.runs_r and r_of(study.pair).is_installed:
        launcher.first(r_of(study.pair))
    launcher.first(python_of(study.pair))
