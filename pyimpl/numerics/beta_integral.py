"""The beta distribution on an interval, on the log scale however little mass the interval holds.

All work is in the log odds t, where the kernel θ^a (1 − θ)^b is log-concave for every a, b > 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pyimpl.numerics.quadrature import graded_rule
from pyimpl.numerics.saddle_point import binomial_deviance, gamma_rest

_NEGLIGIBLE = -60.0
_BLOCK = 256


class BetaIntegral(NamedTuple):
    """`mode` is the log odds where the kernel peaks in the interval, and `log_area` its integral over that peak."""

    mode: np.ndarray
    log_area: np.ndarray
    mean: np.ndarray
    complement: np.ndarray  # 1 − mean, without the cancellation
    variance: np.ndarray


def beta_integral(a: ArrayLike, b: ArrayLike, low: float = -np.inf, high: float = np.inf) -> BetaIntegral:
    """Beta(a, b) between the log odds `low` and `high`."""
    a, b = np.broadcast_arrays(np.asarray(a, dtype=float), np.asarray(b, dtype=float))
    if low == -np.inf and high == np.inf:
        mean, complement = a / (a + b), b / (a + b)
        log_area = gamma_rest(a) + gamma_rest(b) - gamma_rest(a + b)
        return BetaIntegral(np.log(a / b), log_area, mean, complement, mean * complement / (a + b + 1))
    # Leave-one-out asks for the same few shapes many times over.
    distinct, which = np.unique((a + 1j * b).ravel(), return_inverse=True)
    blocks = np.split(distinct, range(_BLOCK, len(distinct), _BLOCK))
    fields = np.hstack([_by_quadrature(block.real, block.imag, low, high) for block in blocks])
    return BetaIntegral(*(field[which].reshape(a.shape) for field in fields))


def log_beta_mass(a: float, b: float, low: float = -np.inf, high: float = np.inf) -> float:
    """log P(low < logit θ < high) for θ ~ Beta(a, b)."""
    if low >= high:
        return -np.inf
    part = beta_integral(a, b, low, high)
    return min(0.0, float(part.log_area - binomial_deviance(a, b, part.mode) - beta_integral(a, b).log_area))


def draw_logits(a: float, b: float, low: float, high: float, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Rejection from min(1, e^(1 − |s| / area)), which lies above every log-concave kernel; a quarter are kept."""
    integral = beta_integral(a, b, low, high)
    kept = np.empty(0)
    while len(kept) < draws:
        size = 5 * (draws - len(kept)) + 16
        excess = rng.exponential(size=size) * rng.integers(2, size=size)
        distance = np.where(excess > 0, 1 + excess, rng.random(size))
        step = distance * np.exp(integral.log_area) * rng.choice([-1, 1], size)
        up, down = _log_ratios(integral.mode, step)
        logit = integral.mode + step
        accepted = (a * up + b * down + excess > -rng.exponential(size=size)) & (low < logit) & (logit < high)
        kept = np.append(kept, logit[accepted])
    return kept[:draws]


def _by_quadrature(a: np.ndarray, b: np.ndarray, low: float, high: float) -> np.ndarray:
    mode = np.clip(np.log(a / b), low, high)
    theta, rest = special.expit(mode), special.expit(-mode)
    width = 1 / np.maximum(1, np.maximum(np.abs(a * rest - b * theta), np.sqrt((a + b) * theta * rest)))
    steps, weights = [], []
    for sign, room in ((-1, mode - low), (1, high - mode)):
        end = 12 * width
        while True:
            up, down = _log_ratios(mode, sign * end)
            short = (a * up + b * down > _NEGLIGIBLE) & (end < room)
            if not short.any():
                break
            end = np.where(short, 2 * end, end)
        nodes, node_weights = graded_rule(width, np.minimum(end, room))
        steps.append(sign * nodes)
        weights.append(node_weights)
    up, down = _log_ratios(mode[:, None], np.hstack(steps))
    mass = np.hstack(weights) * np.exp(a[:, None] * up + b[:, None] * down)
    area = mass.sum(axis=1)
    mass /= area[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        # θ less its value at the mode, from whichever of θ and 1 − θ is held more precisely.
        change = np.where(mode[:, None] < 0, theta[:, None] * np.expm1(up), -rest[:, None] * np.expm1(down))
    shift = (mass * change).sum(axis=1)
    variance = (mass * (change - shift[:, None]) ** 2).sum(axis=1)
    return np.array([mode, np.log(area), theta + shift, rest - shift, variance])


def _log_ratios(mode: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The changes in log θ and log(1 − θ) when the log odds move from `mode` by `step`."""

    def change(t: np.ndarray, s: np.ndarray) -> np.ndarray:
        near = np.log1p(special.expit(-t) * np.expm1(-np.clip(s, -1, 1)))
        return -np.where(np.abs(s) < 1, near, np.logaddexp(special.log_expit(t), special.log_expit(-t) - s))

    return change(mode, step), change(-mode, -step)
