"""The geometry of the error plots. They are SVG from a template, as a check cannot wait for matplotlib."""

from collections.abc import Sequence
from typing import NamedTuple

from rparity.record import PairRecord, QuantityRecord
from rparity.report.words import digits_of

LEFT, RIGHT, TOP, BOTTOM = 56, 710, 12, 172
_LEAST_LABEL_WIDTH = 24


class Band(NamedTuple):
    left: float
    width: float
    label: str


def height_of(error: float, top: float, bottom: float) -> float:
    """On a log scale, from an error of 1 at the top to 1e-16 or none at the bottom."""
    return round(top + (bottom - top) * digits_of(error) / 16, 1)


def dots(errors: Sequence[float | None], left: float, right: float, top: float, bottom: float) -> set[str]:
    step = (right - left) / max(len(errors), 1)
    return {
        f"M{left + (at + 0.5) * step:.1f} {height_of(error, top, bottom):g}h0"
        for at, error in enumerate(errors)
        if error is not None
    }


def paths(
    quantities: Sequence[QuantityRecord], box: tuple[float, float, float, float] = (LEFT, RIGHT, TOP, BOTTOM)
) -> dict[str, str]:
    """A path of dots for each colour, in the order of drawing."""
    found: dict[str, set[str]] = {"random": set(), "agree": set(), "known_difference": set(), "differ": set()}
    for quantity in quantities:
        errors = quantity.error_by_dataset
        if quantity.monte_carlo:
            found["differ" if quantity.verdict == "differ" else "random"] |= dots(errors, *box)
            continue
        beyond = [
            error is not None and error > quantity.rtol and quantity.verdict in ("differ", "known_difference")
            for error in errors
        ]
        found["agree"] |= dots([None if fails else error for error, fails in zip(errors, beyond, strict=True)], *box)
        if any(beyond):
            found[quantity.verdict] |= dots(
                [error if fails else None for error, fails in zip(errors, beyond, strict=True)], *box
            )
    return {colour: "".join(sorted(points)) for colour, points in found.items() if points}


def bands(pair: PairRecord) -> list[Band]:
    """The stretch of each group of data sets, labelled where there is room."""
    total, left, found = sum(pair.groups.values()), float(LEFT), []
    for name, count in pair.groups.items() if len(pair.groups) <= 60 else [("", total)]:
        width = (RIGHT - LEFT) * count / total
        room = int(width / 6.5)
        label = "" if width < _LEAST_LABEL_WIDTH else name if len(name) <= room else name[: room - 1] + "…"
        found.append(Band(round(left, 1), round(width, 1), label))
        left += width
    return found
