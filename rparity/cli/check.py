"""`rparity check`."""

import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from rparity.environment.r_environment import REnvironment
from rparity.runs.first_workers import FirstWorkers
from rparity.storage.output_folder import OutputFolder, writing_to


def execute(arguments: Namespace) -> int:
    with (
        writing_to(arguments.out and OutputFolder(arguments.out, arguments.data)) as out,
        closing(FirstWorkers()) as first_workers,
    ):
        if out:
            out.begin()
        _start_early(first_workers, arguments)
        # Imported while the workers start.
        from rparity.cli.showing import show
        from rparity.cli.studies import command_of, studies_of
        from rparity.runs.programs import Programs
        from rparity.steps.checking import check

        target = [word for word in (arguments.reference, arguments.port) if word]
        studies, command = studies_of(arguments, [target]), command_of(arguments, target)
        with tempfile.TemporaryDirectory(prefix="rparity-") as scratch, Programs(first_workers) as programs:
            checked = check(
                studies,
                command,
                programs,
                Path(scratch),
                out,
                arguments.record,
                arguments.cores,
                not arguments.no_shrink,
            )
    return show(checked.run, checked.examples, checked.recorded, arguments.out)


def _start_early(first_workers: FirstWorkers, arguments: Namespace) -> None:
    """Only an R that is installed already, so that a mistyped option is reported before any download."""
    if arguments.port and not (arguments.baseline or arguments.r_version or arguments.r_python):
        environment = REnvironment(packages=tuple(sorted(arguments.r_package)))
        if environment.is_installed:
            first_workers.start(environment)
    first_workers.start(None)
