"""Missing values, and the limits of floating point."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rparity.diagnosis.evidence import Evidence, alike
from rparity.diagnosis.pattern import Pattern

# exp() leaves the range of a double near ±709, and a sum of squares or a product of terms can do so at half that.
_LOG_LIMIT = 350
_OTHERS = ("constant_factor", "constant_offset", "off_by_one", "complement")


class MissingValues(Pattern):
    cause, outranks = "missing_values", ("overflow", "reordered", "off_by_one")

    def __init__(self) -> None:
        self._sentences: dict[str, None] = {}

    def fits(self, evidence: Evidence) -> bool:
        r, python = evidence.match.r, evidence.match.python
        if not (r and python and evidence.data_have_missing_values):
            return False
        if evidence.judgement:
            r_missing, python_missing = (cells.missing[evidence.judgement.wrong] for cells in evidence.judgement[:2])
            if not (r_missing != python_missing).all():
                return False
            # A NaN that an invalid operation has just made has its sign bit set, where one from the data does not.
            if evidence.warned("invalid value") and np.signbit(evidence.python[np.isnan(evidence.python)]).any():
                return False
            side, other = ("Python", "R") if python_missing.any() else ("R", "Python")
            words = f"The data have missing values. They spread to {side}'s result, while {other} gives a value."
        elif alike(r.values[~r.missing], python.values):
            words = "Python drops the missing values that R keeps in place."
        elif alike(r.values, python.values[~python.missing]):
            words = "R drops the missing values that Python keeps in place."
        else:
            return False
        self._sentences[words] = None
        return evidence.judgement is not None or r.values.size != python.values.size

    def sentence(self) -> str:
        return next(iter(self._sentences))


class Overflow(Pattern):
    cause, outranks = "overflow", ("rounding",)

    def __init__(self, side: str) -> None:
        self._side = side
        self._example = ""

    def fits(self, evidence: Evidence) -> bool:
        lost, kept = (evidence.python, evidence.r) if self._side == "Python" else (evidence.r, evidence.python)
        if not kept.size or not np.isfinite(kept).all():
            return False
        warned = evidence.warned("overflow")
        too_large = np.isinf(lost) & (np.sign(lost) == np.sign(kept)) & (np.abs(kept) > _LOG_LIMIT)
        too_small = (lost == 0) & (np.abs(kept) < 1e-290)
        if not (
            too_large | too_small | (warned & (~np.isfinite(lost) | ((lost == 0) & (np.abs(kept) < 1e-100))))
        ).all():
            return False
        self._example = self._example or f"{lost[0]:g} where the other side has {kept[0]:.7g}".replace(
            "inf", "Inf"
        ).replace("nan", "NaN")
        return True

    def sentence(self) -> str:
        return (
            f"{self._side} gives {self._example}: an intermediate value leaves the range of its type. "
            "Work on the log scale, in doubles."
        )


class Rounded(Pattern):
    """One side's values are the other's, rounded."""

    cause, outranks = "rounding", _OTHERS

    def __init__(self, side: str) -> None:
        self._side = side
        self._ways: dict[str, Callable] = {
            **{f"rounded to {places} decimal places": partial(np.round, decimals=places) for places in range(13)},
            **{
                f"rounded to {digits} significant digits": partial(_significant, digits=digits)
                for digits in range(2, 9)
            },
            "cut to whole numbers": np.trunc,
        }
        self._digits = 0.0

    def fits(self, evidence: Evidence) -> bool:
        rounded, exact = (evidence.python, evidence.r) if self._side == "Python" else (evidence.r, evidence.python)
        if not evidence.is_finite:
            return False
        self._ways = {
            words: way for words, way in self._ways.items() if np.allclose(way(exact), rounded, rtol=1e-13, atol=0)
        }
        # Each digit that survives is evidence, and so is each different value.
        self._digits += np.log10(np.abs(exact) / np.abs(exact - rounded)).clip(0).sum() + (
            len(set(rounded[:9].tolist())) - 1
        )
        return bool(self._ways)

    def is_convincing(self) -> bool:
        return self._digits >= 2.5

    def sentence(self) -> str:
        return f"{self._side}'s values are the other side's, {next(iter(self._ways))}."


class SinglePrecision(Pattern):
    cause, outranks = "rounding", _OTHERS

    def fits(self, evidence: Evidence) -> bool:
        python = evidence.python
        if not evidence.is_finite or not (python.astype(np.float32) == python).all():
            return False
        assert evidence.judgement
        scale = np.nanmax(np.abs(evidence.judgement.r.values))
        # A short binary fraction fits single precision whatever made it.
        is_long = np.frexp(python)[0] * 2**14 % 1 != 0
        return bool(is_long.any() and (np.abs(python - evidence.r) <= 1e-4 * scale).all())

    def sentence(self) -> str:
        return (
            "Python's values have at most single precision's 24 bits: they were computed in float32, "
            "or lost their other digits to cancellation."
        )


class LostTail(Pattern):
    """A probability that was computed as one minus something."""

    cause, outranks = "rounding", _OTHERS

    def __init__(self, side: str) -> None:
        self._side = side

    def fits(self, evidence: Evidence) -> bool:
        lost, kept = (evidence.python, evidence.r) if self._side == "Python" else (evidence.r, evidence.python)
        on_grid = (lost * 2.0**53 % 1 == 0) & (np.abs(lost - kept) < 2.0**-50)
        # Below 1e-8 or so, a double lands on that grid by chance once in millions.
        return evidence.is_finite and bool(
            (on_grid & (kept > 1e-290) & (kept * 2.0**53 % 1 != 0) & ((lost != 0) | (kept < 2.0**-52))).all()
        )

    def sentence(self) -> str:
        return (
            f"{self._side}'s values are zero or multiples of 1.1e-16, and within that of the other side's: tiny values "
            "are lost to cancellation, as in 1 − cdf. Compute a tail directly; if the true value is 0, set an atol."
        )


class HalvesRounded(Pattern):
    """Whole or short decimal values that differ by one step, where the data hold exact halves."""

    cause, outranks = "rounding", _OTHERS

    def fits(self, evidence: Evidence) -> bool:
        if not evidence.is_finite or not evidence.judgement:
            return False
        wrong, middle = evidence.judgement.wrong, (evidence.r + evidence.python) / 2
        inputs = (
            column.values
            for column in evidence.columns
            if column.kind == "number" and column.values.shape == wrong.shape
        )
        step = np.log10(np.abs(evidence.r - evidence.python))
        return bool(np.allclose(step, np.rint(step[0]), rtol=0, atol=1e-9)) and any(
            alike(values[wrong], middle) for values in inputs
        )

    def sentence(self) -> str:
        return (
            "The sides differ only where the data lie halfway between two rounded values. R rounds such halves to even."
        )


def _significant(values: np.ndarray, digits: int) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
    return np.round(values / unit) * unit


def patterns() -> list[Pattern]:
    sided: list[Pattern] = [pattern(side) for pattern in (Overflow, Rounded, LostTail) for side in ("Python", "R")]
    return [MissingValues(), *sided, SinglePrecision(), HalvesRounded()]
