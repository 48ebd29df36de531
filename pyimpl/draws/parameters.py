"""Posterior draws of named or numbered parameters, and the map from their bounds to the whole real line."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyimpl.errors import InputError
from pyimpl.inputs import as_matrix, listed


@dataclass(frozen=True, eq=False)
class Parameters:
    """`values` is [parameter, chain, draw]. Each variable, of the given shape, takes a run of the parameters."""

    values: np.ndarray
    shapes: dict[Hashable, tuple[int, ...]]
    named: bool

    @property
    def spans(self) -> dict[Hashable, slice]:
        ends = np.cumsum([0, *map(math.prod, self.shapes.values())])
        return {name: slice(start, end) for name, start, end in zip(self.shapes, ends, ends[1:], strict=False)}

    @property
    def labels(self) -> pd.Index:
        shapes = self.shapes.items()
        labels = [f"{name}{list(at)}" if at else name for name, shape in shapes for at in np.ndindex(shape)]
        return pd.Index(labels, tupleize_cols=False)

    def as_given(self, points: np.ndarray) -> Any:
        """Points as [parameter, point] in the user's form: an array, or a dict of arrays. Axis 0 is the point."""
        if not self.named:
            return points.T.copy()
        return {name: points[span].T.reshape(-1, *self.shapes[name]).copy() for name, span in self.spans.items()}


@dataclass(frozen=True, eq=False)
class Bounds:
    """A parameter with one bound is sampled as the log of its distance from it, and one with two as its log odds."""

    lower: np.ndarray
    upper: np.ndarray

    def release(self, values: np.ndarray) -> np.ndarray:
        free = values.copy()
        for j in np.flatnonzero(np.isfinite(self.lower) | np.isfinite(self.upper)):
            gaps = (values[j] - self.lower[j], self.lower[j]), (self.upper[j] - values[j], self.upper[j])
            above, below = (np.log(gap) if np.isfinite(bound) else 0 for gap, bound in gaps)
            free[j] = above - below
        return free

    def confine(self, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `release`, and the log of its Jacobian."""
        values, log_jacobian = free.copy(), np.zeros(free.shape[1:])
        for j in np.flatnonzero(np.isfinite(self.lower) | np.isfinite(self.upper)):
            lower, upper, z = self.lower[j], self.upper[j], free[j]
            if np.isfinite(upper - lower):
                gap = (upper - lower) * special.expit(-np.abs(z))
                values[j] = np.where(z < 0, lower + gap, upper - gap)
                log_jacobian += math.log(upper - lower) + 2 * special.log_expit(z) - z
            else:
                bound, sign = (lower, 1) if np.isfinite(lower) else (upper, -1)
                values[j] = bound + sign * np.exp(np.minimum(sign * z, 700))
                log_jacobian += sign * z
            values[j] = np.clip(values[j], np.nextafter(lower, upper), np.nextafter(upper, lower))
        return values, log_jacobian


def read_parameters(draws: Any, variables: Sequence[Hashable] | None = None) -> Parameters:
    """From an array, a DataFrame, a mapping of arrays as [chain, draw, ...], or xarray's and ArviZ's containers."""
    if isinstance(draws, pd.Series):
        draws = draws.to_frame()
    if isinstance(draws, pd.DataFrame):
        draws = _by_chain(draws, variables)
    elif isinstance(draws, Mapping) and "posterior" in draws and isinstance(draws["posterior"], Mapping):
        draws = draws["posterior"]
    named = isinstance(draws, Mapping)
    if not named:
        array = as_draws(draws, "draws")
        if array.ndim > 3:
            raise InputError(
                f"draws must be [draw, parameter] or [chain, draw, parameter], not of shape {array.shape}."
            )
        array = array.reshape(1, len(array), -1) if array.ndim < 3 else array
        draws = dict(enumerate(np.moveaxis(array, -1, 0)))
    arrays = {name: as_draws(draws[name], f"Variable {name!r}") for name in _chosen(list(draws), variables)}
    arrays = {name: np.atleast_2d(array) for name, array in arrays.items()}
    if len(sizes := {array.shape[:2] for array in arrays.values()}) != 1:
        raise InputError(
            f"Every variable must be [chain, draw, ...] with the same chains and draws, not {listed(sizes)}."
        )
    values = np.concatenate([np.moveaxis(array.reshape(*array.shape[:2], -1), -1, 0) for array in arrays.values()])
    return Parameters(np.ascontiguousarray(values), {name: array.shape[2:] for name, array in arrays.items()}, named)


def as_draws(values: Any, name: str) -> np.ndarray:
    """Finite floats. An xarray's chain and draw come first, however it holds them."""
    if hasattr(values, "dims"):
        if not {"chain", "draw"} <= set(values.dims):
            raise InputError(f"{name} needs the dimensions chain and draw, but has {listed(values.dims)}. Unstack it.")
        values = values.transpose("chain", "draw", ...)
    try:
        array = np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers.") from error
    if array.size == 0 or not np.isfinite(array).all():
        raise InputError(f"{name} is empty, or has missing or infinite values. Check the sampler's output.")
    return array


def read_bounds(bounds: Mapping[Hashable, Any] | None, parameters: Parameters) -> Bounds:
    """Each is (lower, upper), with None for no bound. For a vector either may be a vector."""
    lower, upper = np.full((2, len(parameters.values)), [[-np.inf], [np.inf]])
    if not isinstance(bounds, Mapping | None):
        raise InputError("bounds must map names or column positions to pairs, such as {'sigma': (0, None)}.")
    spans = parameters.spans
    for name, pair in (bounds or {}).items():
        if name not in spans:
            raise InputError(f"bounds names {name!r}, but the variables are {listed(spans)}.")
        try:
            for side, bound in zip((lower, upper), pair, strict=True):
                if bound is not None:
                    side[spans[name]] = np.broadcast_to(bound, parameters.shapes[name]).ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"The bounds of {name!r} must be (lower, upper), not {pair!r}.") from error
    least, most = parameters.values.min(axis=(1, 2)), parameters.values.max(axis=(1, 2))
    if (outside := ~((lower < least) & (most < upper))).any():
        raise InputError(
            f"Some draws of {listed(parameters.labels[outside])} lie on or beyond the bounds. Correct the bounds; "
            "if the draws were rounded onto them, give that parameter and its density on an unbounded scale."
        )
    return Bounds(lower, upper)


def _chosen(names: list[Hashable], variables: Sequence[Hashable] | None) -> list[Hashable]:
    if variables is None:
        return names
    chosen: list[Hashable] = [variables] if isinstance(variables, str) else list(variables)
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"variables names {listed(unknown)}, but the draws have {listed(names)}.")
    return chosen


def _by_chain(table: pd.DataFrame, variables: Sequence[Hashable] | None) -> dict[Hashable, np.ndarray]:
    """A column or an index level called "chain" parts the rows, and one called "draw" orders them."""
    table = table.reset_index([name for name in ("chain", "draw") if name in table.index.names and name not in table])
    keys = [name for name in ("chain", "draw") if name in table]
    table = table.sort_values(keys, kind="stable") if keys else table
    lengths = table["chain"].value_counts(dropna=False) if "chain" in keys else pd.Series([len(table)])
    if lengths.nunique() > 1:
        raise InputError(f"The chains have different lengths: {listed(lengths)}. Cut them to the shortest.")
    columns = as_matrix(table[_chosen([name for name in table if name not in keys], variables)], "draws")
    return {name: column.to_numpy().reshape(len(lengths), -1) for name, column in columns.items()}
