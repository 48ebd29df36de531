import json
import os
import subprocess
import sys
import textwrap
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import rparity

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SAMPLE = {"x": [1.25, 2.7183, 4.1, 7.93, 3.3, 5.77, 9.01, 0.42]}


class Project:
    """A user's folder, and the `rparity` command run in it."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = dict(os.environ, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(textwrap.dedent(content).lstrip("\n"), encoding="utf-8")
        return self

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def start(self, command, **options):
        options = {"cwd": self.folder, "env": self.variables, "text": True, **options}
        return subprocess.Popen(
            ["sh", "-c", f"exec {command}"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
        )

    def run(self, command, status=0, **options):
        """Returns the output, having checked the exit status and that no traceback was shown."""
        process = self.start(command, **options)
        output = process.communicate(timeout=800)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def summary(self, out="out"):
        return json.loads((self.folder / out / "summary.json").read_text())

    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if path.is_file())


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "my project").mkdir()
    return Project(folder)


@pytest.fixture
def spread(project):
    """A right port of a standard deviation, as two programs and as a pair."""
    return project.write(
        {
            "ref.R": "run <- function(data, scale = 1) list(mean = mean(data$x), sd = scale * sd(data$x))\n",
            "port.py": """
                def run(data, scale=1):
                    return {"mean": data.x.mean(), "sd": scale * data.x.std(ddof=1)}
            """,
            "sim.py": """
                import pandas as pd

                def simulate(rng):
                    return pd.DataFrame({"x": rng.normal(5, 2, rng.integers(8, 30))})
            """,
            "data.csv": pd.DataFrame(SAMPLE).to_csv(index=False),
            "pair.yaml": (
                "name: spread\nreference: ref.R\nport: port.py\nparameters: {scale: 1}\ndatasets: [data.csv, "
                "{simulate: sim.py, count: 11}]\n"
            ),
        }
    )


@pytest.fixture(scope="session")
def r_file(tmp_path_factory):
    """Writes R code to a new file."""
    folder, numbers = tmp_path_factory.mktemp("r"), count()

    def write(code):
        # Each is a project of its own, with few neighbours for its workspace to link to.
        path = folder.joinpath(*f"{next(numbers):04}", "ref.R")
        path.parent.mkdir(parents=True)
        path.write_text(textwrap.dedent(code).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def compare(r_file):
    """Compares the body of an R function with a Python callable, or with a constant result."""

    def run(body, port, data=None, **options):
        function = port if callable(port) else lambda data: port
        data = pd.DataFrame(SAMPLE) if data is None else data
        options.setdefault("shrink", False)
        return rparity.compare(r_file(f"run <- function(data, ...) {{\n{body}\n}}\n"), function, data, **options)

    return run
