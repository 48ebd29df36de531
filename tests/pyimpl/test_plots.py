"""Each plot draws the numbers of its result."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import pyimpl

COUNTS = [3, 1, 6, 2, 5]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize(
    "model",
    [pyimpl.PoissonGamma(3, 2), pyimpl.BetaBinomial(1, 9, trials=10), pyimpl.BetaBinomial(1, 1, upper=0.3, trials=10)],
)
def test_prior_and_posterior_have_area_one(model, ax):
    lines = model.posterior(COUNTS).plot(ax).lines
    assert [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in lines] == pytest.approx([1, 1], abs=0.03)


def test_the_marked_tail_is_the_pvalue(ax):
    model = pyimpl.BetaBinomial(1, 9, trials=10)
    _, tail = model.posterior(9).plot_predictive(10, 9, ax).containers
    assert tail.datavalues.sum() == pytest.approx(pyimpl.predictive_pvalue(model, 9, "sum").p)


def test_every_residual_is_drawn(ax):
    result = pyimpl.leave_one_out(pyimpl.PoissonGamma(3, 2), [*COUNTS, 20])
    drawn = np.vstack([points.get_offsets() for points in result.plot(ax).collections])
    assert sorted(map(tuple, drawn)) == sorted(zip(result.mean, result.standardized, strict=True))


def test_sensitivity_has_a_curve_for_each_further_setting(ax):
    model = pyimpl.PoissonGamma(3, 2)
    grid = pyimpl.prior_sensitivity(model, model, COUNTS, {"rate": [0.01, 1, 10], "shape": [1, 3]})
    assert grid.plot(ax).get_xscale() == "log"
    assert ax.lines[1].get_ydata() == pytest.approx(grid.log_bf[:, 3].to_numpy())


def test_polynomial_plots():
    fit = pyimpl.select_order(np.arange(5), COUNTS, 3, delta2=1, nu0=2, gamma0=2)
    bars, fits, collapse = Figure().subplots(3)
    assert fit.plot(bars).containers[0].datavalues == pytest.approx(fit.probability.to_numpy())
    assert fit.plot_fits([2], fits).lines[0].get_ydata()[-1] == pytest.approx(fit.predict(4, order=2).mean[0])
    assert fit.plot_sensitivity(ax=collapse).lines[0].get_ydata()[-1] > 0.99
