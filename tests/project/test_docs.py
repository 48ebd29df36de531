"""The manual's commands and code run as printed. The library's pages are run by its own tests."""

import re
import shlex
import sys

import pytest

from rparity.cli.arguments import parse
from rparity.locations import WORKFLOW_ROOT
from rparity.pair.model import Pair, Quantity
from rparity.pair.programs import Function, Reference
from rparity.pair.sources import Argument, Source

PAGES = [WORKFLOW_ROOT / "README.md", WORKFLOW_ROOT / "CONTRIBUTING.md", *sorted((WORKFLOW_ROOT / "docs").glob("*.md"))]
# A block under a line such as `port.py`: is that file.
BLOCK = re.compile(r"(?:^`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall((WORKFLOW_ROOT / page).read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["getting-started", "calls", "random-numbers", "python", "baselines", "pipeline", "install"]
)
def test_a_page_runs_as_printed(project, page):
    commands = 0
    for file, language, code in blocks_of(f"docs/{page}.md"):
        if file:
            project.write({file: code})
        elif language == "python":
            project.run(shlex.join([sys.executable, "-c", code]))
        elif language == "sh":
            for line in code.splitlines():
                project.run(line, status=int(line.partition("# exit status ")[2] or 0))
                commands += 1
    assert commands


def test_the_readme_shows_what_is_really_printed(project):
    project.write({file: code for file, _, code in reversed(blocks_of("docs/getting-started.md")) if file})
    blocks = {language: code for _, language, code in blocks_of("README.md")}
    (project.folder / "path/to").mkdir(parents=True)
    (project.folder / "path/to/env").symlink_to(sys.prefix)
    assert project.run(blocks["sh"].splitlines()[-1], status=1).startswith(blocks["text"])
    assert "0.778" in project.run(shlex.join([sys.executable, "-c", blocks["python"]]))


def test_the_story_example_is_told(spread):
    (story,) = (code for _, language, code in blocks_of("docs/reports.md") if language == "python")
    spread.write({"story.py": story}).edit("pair.yaml", "name:", "story: story.py\nname:")
    spread.run("rparity check pair.yaml --data data.csv --out out")
    assert "Table 2 of the paper" in (spread.folder / "out" / "report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for command in re.findall(r"^rparity ((?:check|run|diff|init|doctor)\b.*)", text.replace("\\\n", ""), re.MULTILINE):
        assert parse(shlex.split(command, comments=True)).command


def test_every_key_of_a_pair_file_is_documented():
    text = "".join((WORKFLOW_ROOT / "docs" / page).read_text() for page in ("pair-files.md", "calls.md", "tables.md"))
    assert not [
        key
        for section in (Pair, Reference, Function, Source, Argument, Quantity)
        for key in section.model_fields
        if f"`{key}`" not in text
    ]
