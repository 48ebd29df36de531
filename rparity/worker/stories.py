"""Calls a pair's `story` and renders what it yields. This runs in a worker, like all user code."""

import base64
import io
import json
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from rparity.story import Case, Section

_MOST_SVG_BYTES = 90_000
_MOST_ROWS = 30


def tell(story: Callable[[Case], Iterable[Section]], case: Case) -> bytes:
    """As the fields of `report.stories.Part`, with the formulas still in LaTeX."""
    return json.dumps([_rendered(section) for section in story(case)]).encode()


def _rendered(section: Section) -> dict[str, Any]:
    return dict(  # noqa: C408
        title=section.title,
        question=section.question,
        formulas=list(section.formulas),
        picture=_picture(section.figure) if section.figure else None,
        caption=section.caption,
        table=[] if section.table is None else _rows(section.table),
        answer=section.answer,
        printed=[[row.label, row.printed, f"{row.r:.10g}", f"{row.python:.10g}", row.note] for row in section.printed],
    )


def _picture(figure: Any) -> dict[str, str]:
    """SVG, unless so many points make a bitmap smaller. Neither holds a date or a random id."""
    import matplotlib

    with matplotlib.rc_context({"svg.hashsalt": "rparity"}):
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    if buffer.tell() <= _MOST_SVG_BYTES:
        return {"suffix": "svg", "base64": base64.b64encode(buffer.getvalue()).decode()}
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=150, metadata={"Software": None})
    return {"suffix": "png", "base64": base64.b64encode(buffer.getvalue()).decode()}


def _rows(table: pd.DataFrame) -> list[list[str]]:
    shown = table.head(_MOST_ROWS)
    rows = [list(shown.columns), *(list(row) for row in shown.itertuples(index=False))]
    if table.index.name or not isinstance(table.index, pd.RangeIndex):
        rows = [[label, *row] for label, row in zip([table.index.name or "", *shown.index], rows, strict=True)]
    if len(table) > _MOST_ROWS:
        rows.append([f"and {len(table) - _MOST_ROWS:,} more"] + [""] * (len(rows[0]) - 1))
    return [[f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
