"""report.html: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache

import jinja2

from rparity import __version__
from rparity.errors import counted, listed
from rparity.files import file_name_for
from rparity.locations import PACKAGE
from rparity.record import PairRecord, RunRecord
from rparity.report import error_plots, words
from rparity.report.stories import Chapter

# These keep the page under 5 MB. What is left out is in the files beside it.
_PICTURE_BYTES = 3_300_000
_QUANTITY_ROWS, _DETAILED = 400, 60


def report_html(run: RunRecord, chapters: Mapping[str, Sequence[Chapter]]) -> bytes:
    pictures, room = {}, _PICTURE_BYTES
    for pair, told in chapters.items():
        for chapter in told:
            for number, part in enumerate(chapter.parts):
                if part.picture and len(part.picture.base64) <= room:
                    room -= len(part.picture.base64)
                    kind = "svg+xml" if part.picture.suffix == "svg" else "png"
                    pictures[pair, chapter.dataset, number] = f"data:image/{kind};base64,{part.picture.base64}"
    share = max(len(run.pairs), 1)
    page = _templates().get_template("report.html.j2")
    text = page.render(
        run=run,
        chapters=chapters,
        pictures=pictures,
        most_rows=max(_QUANTITY_ROWS // share, 1),
        most_detailed=max(_DETAILED // share, 1),
    )
    return words.printable(text).encode()


def figure_files(pair: PairRecord, chapters: Sequence[Chapter]) -> dict[str, bytes]:
    stem = file_name_for(pair.name)
    files = {}
    if words.largest_exact_error(pair) is not None:
        files[f"{stem}-errors.svg"] = words.printable(
            _templates().get_template("errors.svg.j2").render(pair=pair, standalone=True)
        ).encode()
    for chapter in chapters:
        for number, part in enumerate(chapter.parts, 1):
            if part.picture:
                files[f"{stem}-{file_name_for(chapter.dataset)}-{number}.{part.picture.suffix}"] = base64.b64decode(
                    part.picture.base64
                )
    return files


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE / "report" / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, plots=error_plots, counted=counted, listed=listed, version=__version__)
    environment.filters.update(thousands="{:,}".format, rule_words=words.rule_words)
    environment.tests.update(has_counts=words.counts_words)
    return environment
