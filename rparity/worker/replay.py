"""R's recorded draws, handed out through the methods of a NumPy Generator."""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rparity.values.tree import Value

# The two sides compute a draw's arguments separately, so these differ by rounding as any result does.
_RTOL = 1e-8
_METHODS = (
    "normal, standard_normal, uniform, random, gamma, standard_gamma, beta, binomial, poisson, exponential, "
    "standard_exponential, chisquare, standard_t, integers, choice, permutation and shuffle"
)


class DrawsDiverged(BaseException):
    """Not an Exception, so that the port cannot catch it and carry on."""


class _Call(NamedTuple):
    family: str
    values: np.ndarray
    arguments: dict[str, np.ndarray]


class ReplayGenerator(np.random.Generator):
    """Draws form one stream, so a vector call on one side may meet scalar calls on the other."""

    def __init__(self, recording: Value) -> None:
        super().__init__(np.random.PCG64(0))
        self._calls = [
            _Call(
                family.data[0],
                values.data,
                dict(zip(arguments.names or (), (a.data for a in arguments.data), strict=True)),
            )
            for family, values, arguments in (call.data for call in recording.data)
            if len(values.data)
        ]
        self._total = sum(len(call.values) for call in self._calls)
        self._call = self._offset = self._drawn = 0
        self._divergence: str | None = None

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw("normal", size, mean=loc, sd=scale)

    def standard_normal(self, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _delivered(self._draw("normal", size if out is None else out.shape, True, mean=0.0, sd=1.0), dtype, out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return self._draw("uniform", size, np.all(low == 0) and np.all(high == 1), min=low, max=high)

    def random(self, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _delivered(self.uniform(size=size if out is None else out.shape), dtype, out)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw("gamma", size, shape=shape, scale=scale)

    def standard_gamma(self, shape: Any, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _delivered(
            self._draw("gamma", size if out is None else out.shape, True, shape=shape, scale=1.0), dtype, out
        )

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return self._draw("beta", size, shape1=a, shape2=b)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _whole(self._draw("binomial", size, size=n, prob=p))

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return _whole(self._draw("poisson", size, lambda_=lam))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw("exponential", size, scale=scale)

    def standard_exponential(self, size: Any = None, dtype: Any = float, method: str = "zig", out: Any = None) -> Any:
        return _delivered(self._draw("exponential", size if out is None else out.shape, True, scale=1.0), dtype, out)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        return self._draw("chisquare", size, df=df)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        return self._draw("t", size, df=df)

    def integers(  # type: ignore[override]
        self, low: int, high: int | None = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        counts = np.asarray(high) - low + endpoint
        if counts.min() == counts.max():
            drawn = self.choice(int(counts.min()), (counts.shape or None) if size is None else size)
        else:
            drawn = np.vectorize(self.choice, otypes=[int])(counts if size is None else np.broadcast_to(counts, size))
        return _delivered(low + drawn, dtype, None)

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any:
        items = None if np.ndim(a) == 0 else np.asarray(a)
        positions = self._sample(int(a) if items is None else items.shape[axis], size, replace, p)
        return positions if items is None else np.take(items, positions, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        return self.choice(x, x if np.ndim(x) == 0 else np.shape(x)[axis], replace=False, axis=axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        x[:] = self.permutation(x, axis) if isinstance(x, np.ndarray) else [x[at] for at in self.permutation(len(x))]

    def finish(self, offered: bool) -> None:
        if self._divergence:
            raise DrawsDiverged(self._divergence)
        if self._drawn < self._total:
            advice = f"R's next is {self._describe_next(0)}" if offered else "give the port an `rng` argument"
            raise DrawsDiverged(f"the port used {self._drawn:,} of R's {self._total:,} draws; {advice}")

    def _draw(self, family: str, size: Any, is_standard: Any = False, /, **given: Any) -> Any:
        asked = {name.rstrip("_"): value for name, value in given.items()}
        if size is None and all(isinstance(value, float | int | np.number) for value in asked.values()):
            # A sampler's inner loop: spare it NumPy's overhead.
            return float(self._matching(family, asked, 1, is_standard)[0])
        shape = np.broadcast_shapes(*map(np.shape, asked.values())) if size is None else np.empty(size, "V0").shape
        flat = {name: np.broadcast_to(np.asarray(value, float), shape).ravel() for name, value in asked.items()}
        values = np.empty(math.prod(shape))
        filled = 0
        while filled < len(values):
            taken = self._matching(
                family, {name: value[filled:] for name, value in flat.items()}, len(values) - filled, is_standard
            )
            values[filled : filled + len(taken)] = taken
            filled += len(taken)
        return values.reshape(shape) if shape or size is not None else float(values[0])

    def _matching(self, family: str, asked: dict[str, Any], wanted: int, is_standard: bool) -> np.ndarray:
        """Up to `wanted` values from R's current call, if its arguments are the ones asked for.

        A standard draw is R's without its location and scale, which the port then applies itself, as SciPy does.
        """
        call = self._next_call(family, asked)
        count = min(wanted, len(call.values) - self._offset)
        # R recycles its arguments along the draws.
        positions = self._offset if count == 1 else np.arange(self._offset, self._offset + count)
        asked = {name: value[:count] if isinstance(value, np.ndarray) else value for name, value in asked.items()}
        # A location matters relative to the spread, so a mean of 1e-17 matches one of 0.
        spread = asked["max"] - asked["min"] if family == "uniform" else asked.get("sd", 0.0)
        recorded = {name: values[positions % len(values)] for name, values in call.arguments.items()}
        for name, value in asked.items():
            if is_standard and name != "shape":
                continue
            agree = _agree(recorded[name], value, spread if name in ("mean", "min", "max") else 0.0)
            if not agree.all():
                self._diverge(family, asked, int(agree.argmin()))
        if not is_standard:
            return self._take(count)
        location = recorded.get("mean", recorded.get("min", 0.0))
        scale = recorded["max"] - location if family == "uniform" else recorded["sd" if family == "normal" else "scale"]
        return (self._take(count) - location) / np.where(scale == 0, 1, scale)

    def _sample(self, n: int, size: Any, replace: bool, weights: Any) -> Any:
        shape = () if size is None else np.empty(size, "V0").shape
        values = np.empty(math.prod(shape), np.int64)
        asked = {"n": n, "replace": replace}
        filled = 0
        while filled < len(values):
            call = self._next_call("sample", asked)
            recorded = call.arguments
            # A single draw is the same with and without replacement. Several without it cannot be split.
            if (recorded["replace"][0] or len(call.values) == 1) and (replace or len(values) == 1):
                fits = True
            else:
                fits = not replace and not recorded["replace"][0] and len(call.values) == len(values)
            if recorded["n"][0] != n or not fits:
                self._diverge("sample", {**asked, "size": len(values)})
            if len(recorded["prob"]) or weights is not None:
                ours, theirs = (
                    np.ones(n) if w is None or not len(w) else np.asarray(w, float) for w in (weights, recorded["prob"])
                )
                if ours.shape != theirs.shape or not _agree(theirs / theirs.sum(), ours / ours.sum(), 0.0).all():
                    self._fail(
                        f"draw {self._drawn + 1:,}: R and the port sample from {n} items with different probabilities"
                    )
            count = min(len(values) - filled, len(call.values) - self._offset)
            values[filled : filled + count] = self._take(count) - 1
            filled += count
        return values.reshape(shape) if shape else int(values[0])

    def _next_call(self, family: str, asked: dict[str, Any]) -> _Call:
        if self._drawn == self._total:
            self._fail(
                f"draw {self._drawn + 1:,}: R made only {self._total:,}; the port asks for {_words(family, asked)}"
            )
        if self._calls[self._call].family != family:
            self._diverge(family, asked)
        return self._calls[self._call]

    def _take(self, count: int) -> np.ndarray:
        values = self._calls[self._call].values
        taken = values[self._offset : self._offset + count]
        self._drawn += count
        self._offset += count
        if self._offset == len(values):
            self._call, self._offset = self._call + 1, 0
        return taken

    def _describe_next(self, ahead: int) -> str:
        family, values, arguments = self._calls[self._call]
        shown = {name: value[(self._offset + ahead) % len(value)] for name, value in arguments.items() if len(value)}
        if family == "sample":
            shown = {"n": shown["n"], "replace": bool(shown["replace"]), "size": len(values)}
        elif shown.get("scale"):
            # R users think in rates.
            shown["rate"] = 1 / shown.pop("scale")
        return _words(family, shown)

    def _diverge(self, family: str, asked: dict[str, Any], ahead: int = 0) -> NoReturn:
        number = self._drawn + ahead + 1
        theirs, ours = self._describe_next(ahead), _words(family, asked, ahead)
        self._fail(f"draw {number:,}: R has {theirs}; the port asks for {ours}")

    def _fail(self, message: str) -> NoReturn:
        self._divergence = self._divergence or message
        raise DrawsDiverged(self._divergence)


def _agree(recorded: Any, asked: Any, spread: Any) -> Any:
    return (recorded == asked) | (abs(recorded - asked) < _RTOL * (abs(recorded) + spread))


def _words(family: str, arguments: dict[str, Any], at: int = 0) -> str:
    values = {name: value[at] if isinstance(value, np.ndarray) else value for name, value in arguments.items()}
    parts = [f"{name} {value}" if isinstance(value, bool) else f"{name} {value:.10g}" for name, value in values.items()]
    return f"{family}({', '.join(parts)})"


def _delivered(values: Any, dtype: Any, out: Any) -> Any:
    if out is None:
        return values if dtype is float else np.asarray(values, dtype)[()]
    out[...] = values
    return out


def _refusal(name: str) -> property:
    def refuse(_: object) -> NoReturn:
        raise AttributeError(f"rng.{name} cannot be replayed from R's draws. These can: {_METHODS}")

    return property(refuse)


# What is inherited would draw from NumPy's own stream.
for _name in dir(np.random.Generator):
    if _name[0] != "_" and _name not in vars(ReplayGenerator):
        setattr(ReplayGenerator, _name, _refusal(_name))


def _whole(values: Any) -> Any:
    return values.astype(np.int64) if isinstance(values, np.ndarray) else int(values)
