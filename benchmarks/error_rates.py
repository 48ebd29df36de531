"""False alarms and power of the Monte Carlo comparison, by simulation: `python -m benchmarks.error_rates`."""

import numpy as np

from rparity.compare.monte_carlo.judging import Estimate, Finding, MonteCarloTest
from rparity.pair.study import FALSE_ALARM_RATE

ESTIMATORS = {
    "normal": "normal, errors from 20 batches",
    "correlated": "the same, values within a data set correlated 0.9",
    "proportion": "proportions from 0.001 to 0.5 in 2,000 draws, binomial errors",
    "skewed": "means of 10 exponentials, errors from 20 seeds",
}
_DESIGNS = ((1, 1, 20_000), (1, 100, 20_000), (200, 5, 4000))


def alarm_rate(estimator: str, datasets: int, values: int, runs: int, shift: str = "", seed: int = 1) -> float:
    """The share of runs that fail.

    `shift` moves "one" value, or all by a "steady" bias, by what the run says it detects.
    """
    rng = np.random.default_rng(seed)
    alarms = 0
    for _ in range(runs):
        truth = rng.uniform(np.log(0.001), np.log(0.5), (datasets, values))
        r, python = (_estimates(estimator, np.exp(truth), rng) for _ in range(2))
        finding = _finding(r, python)
        if shift == "one":
            python.values[0, 0] += finding.summary.detectable_in_one_value
        elif shift == "steady":
            python.values[:] += finding.summary.detectable_as_steady_bias
        alarms += bool((_finding(r, python) if shift else finding).suspects)
    return alarms / runs


def _estimates(estimator: str, probability: np.ndarray, rng: np.random.Generator) -> Estimate:
    shape = (20, *probability.shape)
    if estimator == "proportion":
        share = rng.binomial(2000, probability) / 2000
        return Estimate(share, np.sqrt(share * (1 - share) / 2000), 1)
    if estimator == "skewed":
        return Estimate.of_repeats(list(rng.gamma(10, 0.1, shape)))
    batches = rng.normal(size=shape)
    if estimator == "correlated":
        batches = np.sqrt(0.1) * batches + np.sqrt(0.9) * rng.normal(size=(*shape[:2], 1))
    return Estimate(5 + batches.mean(axis=0), batches.std(axis=0, ddof=1) / np.sqrt(20), 1)


def _finding(r: Estimate, python: Estimate) -> Finding:
    test = MonteCarloTest(None)
    for dataset in range(len(r.values)):
        r_part, python_part = (Estimate(side.values[dataset], side.noise[dataset], side.runs) for side in (r, python))
        test.add(dataset, r_part, python_part, slack=np.zeros(1))
    finding = test.conclude(FALSE_ALARM_RATE)
    assert finding
    return finding


if __name__ == "__main__":
    print(
        "| Estimator | Data sets × values | Runs | False alarms | Power, one value | Power, "
        "steady bias |\n|---|---|--:|--:|--:|--:|"
    )
    for name, words in ESTIMATORS.items():
        for datasets, values, runs in _DESIGNS:
            rates = [
                alarm_rate(name, datasets, values, runs),
                *(alarm_rate(name, datasets, values, 500, shift) for shift in ("one", "steady")),
            ]
            print(
                f"| {words} | {datasets} × {values} | {runs:,} | {rates[0]:.3%} | {rates[1]:.0%} | {rates[2]:.0%} |",
                flush=True,
            )
