"""Only what R itself cannot resolve is forgiven."""

import numpy as np
import pandas as pd
import pytest

import rparity

RNG = np.random.default_rng(5)
TABLES = [pd.DataFrame({"x": RNG.normal(5, 2, n), "y": RNG.normal(0, 30, n)}) for n in RNG.integers(8, 200, 100)]
ZEROS = """x <- data$x; X <- cbind(x, data$y, x + data$y); list(
  centred = mean(x - mean(x)), residuals = sum(resid(lm(y ~ x, data))), scaled = unname(colMeans(scale(data))),
  eigenvalues = rev(eigen(cov(X))$values), identity = unname(solve(cov(data)) %*% cov(data)), fft = fft(x))"""


def zeros(data):
    x, y = data.x.to_numpy(), data.y.to_numpy()
    return {
        "centred": (x - x.mean()).mean(),
        "residuals": (y - np.polyval(np.polyfit(x, y, 1), x)).sum(),
        "scaled": ((data - data.mean()) / data.std()).mean().to_numpy(),
        "eigenvalues": np.linalg.eigvalsh(np.cov([x, y, x + y])),
        "identity": np.linalg.inv(data.cov()) @ data.cov().to_numpy(),
        "fft": np.fft.fft(x),
    }


def test_what_is_zero_in_theory_agrees_and_is_counted(compare):
    result = compare(ZEROS, zeros, TABLES).assert_agree()
    assert result.quantity("eigenvalues").values_within_noise == len(TABLES)
    assert "100 values within R's own rounding noise" in repr(result)


def test_noise_of_large_numbers_is_forgiven_where_the_value_comes_from_them(compare):
    compare(ZEROS, zeros, [table.assign(x=table.x + 1e9) for table in TABLES[:10]], only=["centred"]).assert_agree()


def test_noise_that_repeats_by_luck_is_still_seen_to_come_from_the_data(compare):
    rng = np.random.default_rng(0)
    tables = [pd.DataFrame({"x": rng.poisson(9, n) * 1.0}) for n in rng.integers(5, 100, 1000)]
    compare("sum(data$x - mean(data$x))", lambda data: (data.x - data.x.mean()).sum(), tables).assert_agree()


def test_a_baseline_keeps_the_measure(r_file, tmp_path):
    reference = r_file(f"run <- function(data) {{ {ZEROS} }}")
    live = rparity.compare(reference, zeros, TABLES[:9], record=tmp_path).assert_agree()
    stored = rparity.compare(reference, zeros, TABLES[:9], baseline=tmp_path).assert_agree()
    assert stored.record.quantities == live.record.quantities
    assert not rparity.compare(reference, lambda data: zeros(data) | {"centred": 2e-12}, TABLES[:9], baseline=tmp_path)


def test_an_sd_for_a_variance_among_huge_covariances(compare):
    revenue = RNG.normal(5e7, 1e7, 50)
    data = pd.DataFrame(
        {"revenue": revenue, "debt": RNG.normal(9e7, 3e6, 50) - revenue, "rate": RNG.normal(0, 0.01, 50)}
    )

    def port(data):
        covariance = data.cov()
        covariance.loc["rate", "rate"] = data.rate.std()
        return {"cov": covariance}

    assert compare("list(cov = cov(data))", lambda data: {"cov": data.cov()}, data)
    assert compare("list(cov = cov(data))", port, data).verdict == "differ"


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ("c(-12.3, 8.1, 3e-15)", [-12.3, 8.1, 6e-15]),
        ("c(1.5, -2, 0, 0, 3)", [1.5, -2, 1e-13, 0, 3]),
        ("c(-2e6, 3e6, 1e-9)", [-2e6, 3e6, -2e-8]),
        ("pnorm(-9.5)", 0.0),
        # Rounding follows the mode too, and here the data are huge beside its step.
        ("round(data$x)", 3.0),
        ("round(data$x) / 3", 1.0),
        ("round(data$x * 100) / 100", 2.35),
        ("as.numeric(sprintf('%.4f', data$x))", 2.3412),
    ],
)
def test_a_small_difference_that_r_resolves_is_one(compare, r, python):
    assert compare(r, python, pd.DataFrame({"x": [2.34111], "revenue": [5e14]})).verdict == "differ"
