"""Python's values are a simple function of R's."""

import math
from collections.abc import Callable

import numpy as np

from rparity.diagnosis.evidence import Evidence
from rparity.diagnosis.pattern import Pattern
from rparity.errors import counted

_CONSTANT = ("constant_factor", "constant_offset")
_LN2, _LN10 = math.log(2), math.log(10)
_FACTORS = {
    2: "2",
    10: "10",
    100: "100",
    1000: "1000",
    2**0.5: "√2",
    math.tau**0.5: "√(2π)",
    180 / math.pi: "180/π",
    1.4826: "1.4826",
}
_KNOWN_FACTORS = {**_FACTORS, **{1 / value: f"1/{name}" for value, name in _FACTORS.items()}, -2: "−2", -0.5: "−1/2"}
_KNOWN_OFFSETS = {
    sign * value: f"{'−' * (sign < 0)}{name}"
    for value, name in {3: "3", _LN2: "log 2", math.log(math.tau) / 2: "log √(2π)"}.items()
    for sign in (1, -1)
}


class Relation(Pattern):
    can_fit_by_chance = True

    def __init__(self, cause: str, predict: Callable[[np.ndarray], np.ndarray], words: str) -> None:
        self.cause, self._predict, self._words = cause, predict, words
        self.outranks = _CONSTANT
        self._is_informative = False

    def fits(self, evidence: Evidence) -> bool:
        # At 0, 1 or infinity these functions all but coincide with a constant, which rounding cannot tell from them.
        plain = np.isin(evidence.python, (0, 1, np.inf, -np.inf)) & ~np.isin(evidence.r, (0, 1))
        self._is_informative |= not plain.all()
        return evidence.explains(self._predict(evidence.r))

    def is_convincing(self) -> bool:
        return self._is_informative

    def sentence(self) -> str:
        return self._words


class Sign(Pattern):
    cause, outranks = "sign", _CONSTANT

    def __init__(self) -> None:
        self._whole_columns, self._everywhere = True, True

    def fits(self, evidence: Evidence) -> bool:
        if not (evidence.judgement and evidence.explains(-evidence.r)):
            return False
        r, _, _, wrong = evidence.judgement
        flipped = wrong.reshape(r.shape[0], -1, order="F")
        neutral = ~(np.abs(r.values) > 1e-12 * np.abs(evidence.r).max()).reshape(flipped.shape, order="F")
        self._whole_columns &= len(r.shape) == 2 and bool(
            ((flipped | neutral).all(axis=0) | ~flipped.any(axis=0)).all()
        )
        self._everywhere &= bool((flipped | neutral).all())
        return True

    @property
    def invariance(self) -> str | None:
        return "column_signs" if self._whole_columns else None

    def sentence(self) -> str:
        if self._whole_columns:
            return "Whole columns have the opposite sign, which is arbitrary for eigenvectors."
        return "Python = −R: the sign is reversed." if self._everywhere else "Where they differ, Python = −R."


class OffByOne(Pattern):
    cause, outranks, can_fit_by_chance = "off_by_one", _CONSTANT, True

    def __init__(self, step: int) -> None:
        self._step = step

    def fits(self, evidence: Evidence) -> bool:
        return evidence.is_finite and bool(
            (evidence.r % 1 == 0).all() and (evidence.python == evidence.r + self._step).all()
        )

    def sentence(self) -> str:
        if self._step < 0:
            return "Python = R − 1, in whole numbers. If these are positions, R counts from 1 and Python from 0."
        return "Python = R + 1, in whole numbers."


class Constant(Pattern):
    """One factor or offset for all values, or one for each data set."""

    can_fit_by_chance = True

    def __init__(self, cause: str) -> None:
        self.cause = cause
        self._is_factor = cause == "constant_factor"
        self._first: float | None = None
        self._shared = self._each_convincing = self._is_round = True
        self._values: set[float] = set()
        self._formulas = {"n": 1, "1/n": -1, "√n": 0.5, "1/√n": -0.5} if self._is_factor else {}
        self._sizes: set[int] = set()

    def fits(self, evidence: Evidence) -> bool:
        if not evidence.is_finite:
            return False
        r, python = evidence.r, evidence.python
        at = np.abs(r).argmax() if self._is_factor else np.abs(r).argmin()
        own = float(python[at] / r[at] if self._is_factor else python[at] - r[at])
        if not (own and self._explains(evidence, own)):
            return False
        self._first = self._first or own
        self._shared = self._shared and self._explains(evidence, self._first)
        # Values must lie well apart, or any smooth function of them would pass for a constant.
        distinct = {float(f"{value:.2g}") for value in (*r[:50], r.min(), r.max())}
        self._each_convincing &= len(distinct) >= 3
        self._is_round &= evidence.is_round
        if len(self._values) < 10:
            self._values |= distinct
        if self._formulas:
            rows = evidence.rows
            self._sizes.add(rows)
            self._formulas = {
                words: power for words, power in self._formulas.items() if rows and evidence.explains(r * rows**power)
            }
        return self._shared or self._each_convincing or bool(self._formulas)

    def is_convincing(self) -> bool:
        if self._formulas and (len(self._sizes) > 2 or (min(self._sizes) > 4 and not self._is_round)):
            return True
        if not self._shared:
            return self._each_convincing
        return len(self._values) >= 3 or (
            not self._is_round and (len(self._values) == 2 or self._known_name() is not None)
        )

    def sentence(self) -> str:
        left = "Python/R" if self._is_factor else "Python − R"
        if self._formulas:
            example = f" (n = {min(self._sizes):,})" if len(self._sizes) == 1 else ""
            return f"{left} = {next(iter(self._formulas))}, where n is the number of rows{example}."
        if self._shared:
            return f"{left} = {self._known_name() or format(self._first, '.7g')} wherever they differ."
        return f"{left} is constant within each data set ({self._first:.7g} in the first)."

    @property
    def invariance(self) -> str | None:
        return None if self._is_factor or self._shared else "additive_constant"

    def _explains(self, evidence: Evidence, constant: float) -> bool:
        return evidence.explains(evidence.r * constant if self._is_factor else evidence.r + constant)

    def _known_name(self) -> str | None:
        known = _KNOWN_FACTORS if self._is_factor else _KNOWN_OFFSETS
        return next(
            (name for value, name in known.items() if math.isclose(value, self._first or 0, rel_tol=1e-9)), None
        )


class TimeShift(Pattern):
    """Dates or times that are off by whole days or hours."""

    cause = "constant_offset"

    def __init__(self) -> None:
        self._hours: set[float] = set()

    def fits(self, evidence: Evidence) -> bool:
        if not evidence.judgement or evidence.judgement.r.kind != "time":
            return False
        r, python, _, wrong = evidence.judgement
        self._hours.update(((python.values - r.values)[wrong] / 3600).tolist())
        return len(self._hours) == 1 and min(self._hours) % 1 == 0

    def sentence(self) -> str:
        (hours,) = self._hours
        size = counted(int(abs(hours)), "hour") if hours % 24 else counted(int(abs(hours) / 24), "day")
        return f"Python is {size} {'later' if hours > 0 else 'earlier'} wherever they differ."


def patterns() -> list[Pattern]:
    return [
        Sign(),
        Relation("reciprocal", lambda r: 1 / r, "Python = 1/R: a ratio is upside down, or a rate stands for a scale."),
        Relation("complement", lambda r: 1 - r, "Python = 1 − R: the other tail, or the complementary event."),
        Relation("log_scale", np.log, "Python = log(R): Python is on the log scale and R is not."),
        Relation("log_scale", np.exp, "Python = exp(R): R is on the log scale and Python is not."),
        Relation("log_scale", np.log10, "Python = log10(R): Python is on the log scale and R is not."),
        Relation("log_scale", np.log2, "Python = log2(R): Python is on the log scale and R is not."),
        Relation("log_scale", lambda r: 10**r, "Python = 10^R: R is on the log scale and Python is not."),
        Relation(
            "log_scale", lambda r: r / _LN10, "Python = R / log(10): base-10 logarithms where R has natural ones."
        ),
        Relation("log_scale", lambda r: r * _LN10, "Python = R × log(10): natural logarithms where R has base 10."),
        Relation("log_scale", lambda r: r / _LN2, "Python = R / log(2): base-2 logarithms where R has natural ones."),
        Relation("log_scale", lambda r: r * _LN2, "Python = R × log(2): natural logarithms where R has base 2."),
        Relation("square", np.square, "Python = R²: a variance for a standard deviation, or the like."),
        Relation("square", np.sqrt, "Python = √R: a standard deviation for a variance, or the like."),
        TimeShift(),
        OffByOne(-1),
        OffByOne(1),
        Constant("constant_factor"),
        Constant("constant_offset"),
    ]
