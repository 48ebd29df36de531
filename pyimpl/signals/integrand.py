"""The Bayes factor of sinusoids of given frequencies against white noise, at a cost that does not grow with the series.

The amplitudes' prior is the same in every direction, so time may be counted from the middle of the series. Every
cosine is then orthogonal to every sine, and XᵀX splits into two blocks that have closed forms.
"""

from __future__ import annotations

import math

import numpy as np

# Between the nodes of an FFT this much longer than the series, this many Taylor terms are exact to rounding.
_OVERSAMPLING = 8
_TERMS = 12
_BLOCK = 4096


class Integrand:
    """Called on frequencies as [sinusoid, point], it gives log p(y | ω) − log p(y | white noise) at each point."""

    def __init__(self, y: np.ndarray, delta2: float, nu0: float, gamma0: float) -> None:
        from scipy import fft

        self.n, self.delta2, self.df = len(y), delta2, nu0 + len(y)
        self._cells = fft.next_fast_len(_OVERSAMPLING * self.n // 2)
        self._spacing = math.pi / self._cells
        time = np.arange(self.n) - (self.n - 1) / 2
        to_middle = np.exp(-1j * self._spacing * time[0] * np.arange(self._cells + 1))
        term = y / math.sqrt(gamma0 + y @ y)
        self._taylor = np.empty((_TERMS, self._cells + 1), complex)
        for order in range(_TERMS):
            self._taylor[order] = (-1j) ** order * fft.rfft(term, 2 * self._cells) * to_middle
            term = term * time * self._spacing / (order + 1)

    @property
    def finest_scale(self) -> float:
        """About the narrowest feature: a noiseless peak, or the ridge where two frequencies merge."""
        return 1 / (self.n * math.sqrt(1 + self.n * self.delta2))

    def __call__(self, frequencies: np.ndarray) -> np.ndarray:
        blocks = np.array_split(frequencies, 1 + frequencies.shape[1] // (_BLOCK + 1), axis=1)
        log_volume, explained = np.hstack([self.regress(block) for block in blocks])
        return -log_volume / 2 - self.df / 2 * np.log1p(-np.minimum(explained, 1 - 1e-16))

    def regress(self, frequencies: np.ndarray) -> np.ndarray:
        """log |I + δ² XᵀX|, and μᵀΣ⁻¹μ as a share of γ0 + yᵀy. The cosines and sines are eliminated side by side."""
        count, points = frequencies.shape
        transform = self._transform(frequencies)
        cross = np.stack([transform.real, transform.imag], axis=1)
        gram = np.empty((count, count, 2, points))
        for i in range(count):
            for j in range(i + 1):
                apart = self.n if i == j else self._cosine_sum(np.abs(frequencies[i] - frequencies[j]))
                together = self._cosine_sum(frequencies[i] + frequencies[j])
                gram[i, j] = (apart + together) / 2, (apart - together) / 2
        log_volume, explained = np.zeros((2, 2, points))
        for j in range(count):
            pivot = gram[j, j] + 1 / self.delta2
            log_volume += np.log(pivot * self.delta2)
            explained += cross[j] ** 2 / pivot
            for i in range(j + 1, count):
                factor = gram[i, j] / pivot
                cross[i] -= factor * cross[j]
                gram[i, j + 1 : i + 1] -= factor * gram[j + 1 : i + 1, j]
        return np.array([log_volume.sum(axis=0), explained.sum(axis=0)])

    def _transform(self, frequencies: np.ndarray) -> np.ndarray:
        """Σ y_t e^(−iωt), by a Taylor series about the nearest node of the FFT."""
        place = frequencies / self._spacing
        node = np.rint(place).astype(np.intp)
        offset, total = (place - node).astype(complex), self._taylor[-1].take(node)
        for coefficients in self._taylor[-2::-1]:
            total *= offset
            total += coefficients.take(node)
        return total

    def _cosine_sum(self, angle: np.ndarray) -> np.ndarray:
        """Σ cos(angle · t), for angles from 0 to 2π. It is 0 / 0 at both ends, so the upper is folded over."""
        half = np.maximum(np.minimum(angle, 2 * np.pi - angle), 1e-100) / 2
        total = np.sin(self.n * half) / np.sin(half)
        return total if self.n % 2 else np.where(angle > np.pi, -total, total)
