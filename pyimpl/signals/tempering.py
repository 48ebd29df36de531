"""Sequential Monte Carlo over the frequencies, from the guide to the posterior, in several independent runs.

At temperature t the target is guide^(1 − t) · (prior · integrand)^t. It is symmetric, so each particle is kept sorted.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from pyimpl.signals.guide import Guide
from pyimpl.signals.integrand import Integrand

RUNS = 32
_EFFECTIVE_SHARE = 0.8
_BESIDE_SHARE = 0.25


class Runs(NamedTuple):
    """Each run's log Bayes factor, and its last particles as [sinusoid, run, particle] with their log integrand."""

    log_bf: np.ndarray
    frequencies: np.ndarray
    log_integrand: np.ndarray
    stages: int


def temper(integrand: Integrand, guide: Guide, particles: int, rng: np.random.Generator) -> Runs:
    cloud = _Cloud(integrand, guide, particles, rng)
    log_bf, stages = np.zeros(RUNS), 0
    # A narrow mode may hold no particle until late. Short steps let the moves find it before it takes the weight.
    longest = 1 / max(8, -cloud.count * math.log(integrand.finest_scale))
    while cloud.temperature < 1:
        gain = (cloud.log_target - cloud.log_guide).reshape(RUNS, particles)
        step = _step(gain, longest)
        reached = min(1.0, cloud.temperature + step)
        log_weights = (reached - cloud.temperature) * gain
        log_bf += special.logsumexp(log_weights, axis=1) - math.log(particles)
        cloud.resample(special.softmax(log_weights, axis=1))
        cloud.temperature, stages = reached, stages + 1
        for _ in range(cloud.count):
            cloud.jump()
            cloud.shift()
    shape = (RUNS, particles)
    return Runs(log_bf, cloud.frequencies.reshape(-1, *shape), cloud.log_target.reshape(shape), stages)


def _step(gain: np.ndarray, longest: float) -> float:
    step, gain = longest, gain - gain.max()
    while (weights := np.exp(step * gain)).mean() ** 2 < _EFFECTIVE_SHARE * (weights**2).mean():
        step *= 0.8
    return step


class _Cloud:
    """The particles of all runs, as [sinusoid, particle], and the Metropolis-Hastings moves on them."""

    def __init__(self, integrand: Integrand, guide: Guide, particles: int, rng: np.random.Generator) -> None:
        self.integrand, self.guide, self.rng = integrand, guide, rng
        self.count, self.particles, self.size = len(guide.peak), particles, RUNS * particles
        self.temperature = 0.0
        self.frequencies = np.sort(guide.draw((self.count, self.size), rng), axis=0)
        self.log_target, self.log_guide = self._evaluate(self.frequencies)
        # A frequency that lands beside another does so at a distance d ≤ 1 with density ∝ 1 / (d + finest_scale).
        self._log_range = math.log1p(1 / integrand.finest_scale)

    def resample(self, weights: np.ndarray) -> None:
        """Systematically, within each run."""
        passed = np.floor(np.cumsum(weights, axis=1) * self.particles + self.rng.random((RUNS, 1))).astype(int)
        passed[:, -1] = self.particles
        kept = np.repeat(np.arange(self.size), np.diff(np.minimum(passed, self.particles), prepend=0).ravel())
        self.frequencies = self.frequencies[:, kept]
        self.log_target, self.log_guide = self.log_target[kept], self.log_guide[kept]

    def jump(self) -> None:
        """Draws one frequency afresh, from the guide or beside another, which carries it between modes."""
        order = (np.arange(self.count)[:, None] + self.rng.integers(self.count, size=self.size)) % self.count
        proposed = np.take_along_axis(self.frequencies, order, axis=0)
        old, others, new = proposed[0].copy(), proposed[1:], self.guide.draw(self.size, self.rng)
        if self.count > 1:
            beside = others[self.rng.integers(self.count - 1, size=self.size), np.arange(self.size)] + self._distances()
            new = np.where(self.rng.random(self.size) < _BESIDE_SHARE, beside, new)
        proposed[0] = new
        self._decide(
            np.sort(proposed, axis=0), np.log(self._jump_density(old, others) / self._jump_density(new, others))
        )

    def shift(self) -> None:
        """Steps by part of the gap between two particles of other runs, which has the shape of their mode."""
        next_run = (np.arange(self.size) // self.particles + 1) * self.particles
        one, other = (next_run + self.rng.integers(self.size - self.particles, size=(2, self.size))) % self.size
        gap = self.frequencies[:, one] - self.frequencies[:, other]
        # A gap wider than a peak lies between modes. Such a frequency stays, so that the others can still move.
        gap[np.abs(gap) > 2 * np.pi / self.integrand.n] = 0
        gap *= self.rng.random(self.size)
        alone = self.rng.integers(2 * self.count, size=self.size) == np.arange(self.count)[:, None]
        proposed = self.frequencies + np.where(alone.any(axis=0), alone * self._distances(), gap)
        self._decide(proposed, np.where((np.diff(proposed, axis=0) >= 0).all(axis=0), 0, -np.inf))

    def _distances(self) -> np.ndarray:
        signed = self.rng.uniform(-self._log_range, self._log_range, self.size)
        return np.copysign(self.integrand.finest_scale * np.expm1(np.abs(signed)), signed)

    def _jump_density(self, frequency: np.ndarray, others: np.ndarray) -> np.ndarray:
        guided = np.exp(self.guide.log_density(frequency))
        if self.count == 1:
            return guided
        distance = np.abs(frequency - others)
        beside = ((distance <= 1) / (distance + self.integrand.finest_scale)).mean(axis=0) / (2 * self._log_range)
        return (1 - _BESIDE_SHARE) * guided + _BESIDE_SHARE * beside

    def _decide(self, proposed: np.ndarray, log_odds: np.ndarray) -> None:
        inside = ((proposed >= 0) & (proposed <= np.pi)).all(axis=0)
        log_target, log_guide = self._evaluate(np.clip(proposed, 0, np.pi))
        log_odds += self.temperature * (log_target - self.log_target)
        log_odds += (1 - self.temperature) * (log_guide - self.log_guide)
        accepted = inside & (log_odds > -self.rng.standard_exponential(self.size))
        self.frequencies = np.where(accepted, proposed, self.frequencies)
        self.log_target = np.where(accepted, log_target, self.log_target)
        self.log_guide = np.where(accepted, log_guide, self.log_guide)

    def _evaluate(self, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_prior = -self.count * math.log(math.pi)
        return log_prior + self.integrand(frequencies), self.guide.log_density(frequencies).sum(axis=0)
