"""The error of an average over Markov chains."""

from __future__ import annotations

import numpy as np

_ENOUGH_BATCHES = 1024


def variance_of_mean(values: np.ndarray) -> np.ndarray:
    """For values as [..., chain, draw], by Geyer's initial monotone sequence. A gap between chains counts as error."""
    from scipy import fft

    chains, draws = values.shape[-2:]
    if (batch := draws // _ENOUGH_BATCHES) > 1:  # the means of short batches have the same average, and cost less
        used = draws - draws % batch
        means = values[..., :used].reshape(*values.shape[:-1], -1, batch) @ np.full(batch, 1 / batch)
        return variance_of_mean(means) * used / draws
    length = fft.next_fast_len(2 * draws, real=True)
    spectrum = fft.rfft(values - values.mean(axis=(-2, -1), keepdims=True), length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=-2)
    covariance = fft.irfft(power, length)[..., : draws - draws % 2] / draws
    pairs = np.maximum(np.minimum.accumulate(covariance[..., ::2] + covariance[..., 1::2], axis=-1), 0)
    # Antithetic chains can beat independent draws, but an estimate near 0 is more often luck.
    return np.maximum(2 * pairs.sum(axis=-1) - covariance[..., 0], covariance[..., 0] / 4) / (chains * draws - 1)


def relative_efficiency(values: np.ndarray) -> np.ndarray:
    """The effective sample size as a share of the draws, at most 1."""
    independent = values.var(axis=(-2, -1)) / (values.shape[-2] * values.shape[-1] - 1)
    actual = variance_of_mean(values)
    return np.divide(independent, actual, out=np.ones_like(actual), where=actual > independent)


def split_r_hat(values: np.ndarray) -> np.ndarray:
    """For values as [..., chain, draw]. It is 1 for a constant."""
    half = values.shape[-1] // 2
    halves = np.concatenate([values[..., :half], values[..., -half:]], axis=-2) - values[..., :1, :1]
    r_hat = r_hat_of(np.moveaxis(halves.mean(axis=-1), -1, 0), np.moveaxis(halves.var(axis=-1), -1, 0))
    return np.where(r_hat == 1, 1, r_hat * np.sqrt((half - 1) / half))


def r_hat_of(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """From each long chain's mean and variance, as [chain, ...]."""
    between, within = means.var(axis=0, ddof=1), variances.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(1 + np.where(between > 0, between / within, 0))
