"""Monte Carlo errors and convergence of the sampler."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyimpl.errors import ConvergenceError
from pyimpl.inputs import listed
from pyimpl.numerics.chains import r_hat_of

_LARGEST_R_HAT = 1.05


@dataclass(frozen=True, eq=False)
class SamplerDiagnostics:
    """The standard error of each estimate, and split R-hat. `delta2` holds draws of δ², if it is random."""

    chains: int
    sweeps: int
    inclusion_se: pd.Series
    coefficients_se: pd.Series
    coefficient_sd_se: pd.Series
    size_se: pd.Series
    r_hat: pd.Series
    traces: pd.DataFrame
    delta2: np.ndarray | None


def standard_error(batch_means: np.ndarray) -> np.ndarray:
    """From means as [chain, batch, ...]. They are pooled, so that a gap between chains counts as error."""
    pooled = batch_means.reshape(-1, *batch_means.shape[2:])
    return pooled.std(axis=0, ddof=1) / np.sqrt(len(pooled))


def indicator_r_hat(batch_means: np.ndarray) -> np.ndarray:
    frequencies = _halves(batch_means).mean(axis=1)
    return r_hat_of(frequencies, frequencies * (1 - frequencies))


def summarise_traces(traces: dict[str, np.ndarray], batches: int) -> pd.DataFrame:
    """The mean of each trace, [chain, sweep], with its standard error, effective sample size and split R-hat."""
    draws = np.stack(list(traces.values()), axis=-1)
    # Measured from the first draw, a trace that never moves is exactly 0.
    moves = draws - draws[0, 0]
    error = standard_error(moves.reshape(len(draws), batches, -1, len(traces)).mean(axis=2))
    variance, halves = moves.var(axis=(0, 1)), _halves(moves)
    columns = {
        "mean": draws.mean(axis=(0, 1)),
        "se": error,
        "ess": np.divide(variance, error**2, out=np.full_like(error, np.nan), where=error > 0),
        "r_hat": r_hat_of(halves.mean(axis=1), halves.var(axis=1)),
    }
    return pd.DataFrame(columns, index=list(traces))


def refuse_unconverged(diagnostics: SamplerDiagnostics) -> None:
    r_hat = pd.concat([diagnostics.r_hat, diagnostics.traces["r_hat"]]).sort_values(ascending=False)
    if len(unsettled := r_hat[~(r_hat <= _LARGEST_R_HAT)]):
        raise ConvergenceError(
            f"The chains disagree about {listed(unsettled.index)}: R-hat reaches {unsettled.iloc[0]:.3g}, "
            f"above {_LARGEST_R_HAT}. Raise sweeps from {diagnostics.sweeps}, or rule out large models with "
            "max_size or BetaBinomialInclusion."
        )


def _halves(values: np.ndarray) -> np.ndarray:
    return values.reshape(2 * len(values), -1, *values.shape[2:])
