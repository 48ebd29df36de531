"""A catalogue of planted bugs: each is caught, named rightly or not at all, and its right port raises no alarm.

The expected causes are model-labelled.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import pyimpl
import rparity

rng = np.random.default_rng(2024)
TABLES = [
    pd.DataFrame(
        {
            "x": (x := rng.normal(10, 3, n)),
            "y": 2 * x + rng.normal(0, 4, n),
            "k": rng.poisson(4, n),
            "g": rng.permutation(np.resize(["a", "b", "c", "a"], n)),
            "gaps": np.where(np.arange(n) % 5 == 1, np.nan, rng.normal(3, 1, n)),
            "p": rng.uniform(0, 0.3, n),
        }
    )
    for n in (12, 20, 24, 36, 48, 60)
]
PLANNER, FLAT = pyimpl.PoissonGamma(3, 2), pyimpl.PoissonGamma(1, 0)
LOG_BF = """{ f <- function(b, a, r) lgamma(b * sum(k) + a) - (b * sum(k) + a) * log(b * n + r)
  f(1, 3, 2) - f(1 / n, 3, 2) - f(1, 1, 0) + f(1 / n, 1, 0) }"""
HELD_OUT = "(3 + sum(k) - k) / (1 + n)"
LOG_CPO = f"dnbinom(k, 3 + sum(k) - k, mu = {HELD_OUT}, log = TRUE)"
EVIDENCE = "lgamma(3 + sum(k)) - lgamma(3) + 3 * log(2) - (3 + sum(k)) * log(2 + n) - sum(lfactorial(k))"
TAIL = "pnbinom(sum(k) - 1, 3 + sum(k), mu = n * (3 + sum(k)) / (2 + n), lower.tail = FALSE)"


def fractional(d, first=PLANNER, second=FLAT, **options):
    return pyimpl.fractional_bayes_factor(first, second, d.k, **options)


def held_out(d):
    return pyimpl.leave_one_out(PLANNER, d.k)


def tail(d):
    return pyimpl.predictive_pvalue(PLANNER, d.k, "sum").p


def replicated_total(d):
    return stats.nbinom(3 + d.k.sum(), (2 + len(d)) / (2 + 2 * len(d)))


def residuals(d):
    return d.y.to_numpy() - np.polyval(np.polyfit(d.x, d.y, 1), d.x.to_numpy())


def z(d):
    return 9 + d.x.mean() / 10


class Bug(NamedTuple):
    r: str
    right: object
    wrong: object
    cause: str | None


BUGS = {
    "population variance": Bug("var(x)", lambda d: d.x.var(), lambda d: np.var(d.x.values), "variance_divisor"),
    "population sd": Bug("sd(x)", lambda d: d.x.std(), lambda d: np.std(d.x.values), "variance_divisor"),
    "sample variance for R's own divisor": Bug(
        "mean((x - mean(x))^2)", lambda d: d.x.var(ddof=0), lambda d: d.x.var(), "variance_divisor"
    ),
    "z-scores": Bug(
        "as.vector(scale(x))", lambda d: stats.zscore(d.x, ddof=1), lambda d: stats.zscore(d.x), "variance_divisor"
    ),
    "biased covariance": Bug(
        "cov(cbind(x, y))", lambda d: np.cov(d.x, d.y), lambda d: np.cov(d.x, d.y, bias=True), "variance_divisor"
    ),
    "sd by group": Bug(
        "tapply(x, g, sd)", lambda d: d.groupby("g").x.std(), lambda d: d.groupby("g").x.std(ddof=0), "variance_divisor"
    ),
    "sd of present values": Bug(
        "sd(gaps, TRUE)", lambda d: d.gaps.std(), lambda d: np.nanstd(d.gaps), "variance_divisor"
    ),
    "residual standard error": Bug(
        "sigma(lm(y ~ x))", lambda d: residuals(d).std(ddof=2), lambda d: residuals(d).std(), "variance_divisor"
    ),
    "rate for scale": Bug("1 / mean(x)", lambda d: 1 / d.x.mean(), lambda d: d.x.mean(), "reciprocal"),
    "F ratio upside down": Bug(
        "var.test(x, y)$statistic", lambda d: d.x.var() / d.y.var(), lambda d: d.y.var() / d.x.var(), "reciprocal"
    ),
    "Bayes factor of the other model": Bug(
        f"exp({LOG_BF})", lambda d: fractional(d).bf, lambda d: fractional(d, FLAT, PLANNER).bf, "reciprocal"
    ),
    "log Bayes factor of the other model": Bug(
        LOG_BF, lambda d: fractional(d).log_bf, lambda d: fractional(d, FLAT, PLANNER).log_bf, "sign"
    ),
    "groups swapped": Bug(
        "t.test(x, y)$statistic",
        lambda d: stats.ttest_ind(d.x, d.y, equal_var=False)[0],
        lambda d: stats.ttest_ind(d.y, d.x, equal_var=False)[0],
        "sign",
    ),
    "fitted minus observed": Bug("residuals(lm(y ~ x))", residuals, lambda d: -residuals(d), "sign"),
    "Bayes factor for its log": Bug(LOG_BF, lambda d: fractional(d).log_bf, lambda d: fractional(d).bf, "log_scale"),
    "log CPO for CPO": Bug(
        f"exp({LOG_CPO})", lambda d: held_out(d).cpo, lambda d: np.log(held_out(d).cpo), "log_scale"
    ),
    "base-10 evidence": Bug(
        EVIDENCE,
        lambda d: pyimpl.log_evidence(PLANNER, d.k),
        lambda d: pyimpl.log_evidence(PLANNER, d.k) / np.log(10),
        "log_scale",
    ),
    "entropy in bits": Bug(
        "-sum(p * log(p))", lambda d: -(d.p * np.log(d.p)).sum(), lambda d: -(d.p * np.log2(d.p)).sum(), "log_scale"
    ),
    "lower tail": Bug(
        "pnorm(p, lower.tail = FALSE)", lambda d: stats.norm.sf(d.p), lambda d: stats.norm.cdf(d.p), "complement"
    ),
    "predictive p-value's other side": Bug(TAIL, tail, lambda d: 1 - tail(d), "complement"),
    "correlation distance": Bug("cor(x, y)", lambda d: d.x.corr(d.y), lambda d: 1 - d.x.corr(d.y), "complement"),
    "one-sided p-value": Bug(
        "t.test(x, mu = 9)$p.value",
        lambda d: stats.ttest_1samp(d.x, 9)[1],
        lambda d: stats.ttest_1samp(d.x, 9)[1] / 2,
        "constant_factor",
    ),
    "unscaled MAD": Bug(
        "mad(x)",
        lambda d: 1.4826 * stats.median_abs_deviation(d.x),
        lambda d: stats.median_abs_deviation(d.x),
        "constant_factor",
    ),
    "percent": Bug("p", lambda d: d.p, lambda d: 100 * d.p, "constant_factor"),
    "sum for mean": Bug("mean(x)", lambda d: d.x.mean(), lambda d: d.x.sum(), "constant_factor"),
    "sd for standard error": Bug("sd(x) / sqrt(n)", lambda d: d.x.sem(), lambda d: d.x.std(), "constant_factor"),
    "deviance for log PML": Bug(
        f"sum({LOG_CPO})", lambda d: held_out(d).log_pml, lambda d: -2 * held_out(d).log_pml, "constant_factor"
    ),
    "excess kurtosis": Bug(
        "mean((x - mean(x))^4) / mean((x - mean(x))^2)^2",
        lambda d: stats.kurtosis(d.x, fisher=False),
        lambda d: stats.kurtosis(d.x),
        "constant_offset",
    ),
    "density without its constant": Bug(
        "dnorm(p, log = TRUE)", lambda d: stats.norm.logpdf(d.p), lambda d: -(d.p**2) / 2, "constant_offset"
    ),
    "evidence without the prior's constant": Bug(
        EVIDENCE,
        lambda d: pyimpl.log_evidence(PLANNER, d.k),
        lambda d: pyimpl.log_evidence(PLANNER, d.k) - np.log(4),
        "constant_offset",
    ),
    "position of the maximum": Bug("which.max(x)", lambda d: d.x.argmax() + 1, lambda d: d.x.argmax(), "off_by_one"),
    "order from zero": Bug(
        "order(x)", lambda d: d.x.values.argsort() + 1, lambda d: d.x.values.argsort(), "off_by_one"
    ),
    "slice one late": Bug("x[2:6]", lambda d: d.x.values[1:6], lambda d: d.x.values[2:7], "off_by_one"),
    "degrees of freedom": Bug("t.test(x)$parameter", lambda d: len(d) - 1, len, "off_by_one"),
    "lower Cholesky factor": Bug(
        "chol(cov(cbind(x, y, p)))",
        lambda d: np.linalg.cholesky(d[["x", "y", "p"]].cov()).T,
        lambda d: np.linalg.cholesky(d[["x", "y", "p"]].cov()),
        "transposed",
    ),
    "stacked by rows": Bug(
        "cbind(x, y)", lambda d: np.column_stack([d.x, d.y]), lambda d: np.array([d.x, d.y]), "transposed"
    ),
    "filled by rows": Bug(
        "matrix(x, 4)", lambda d: d.x.values.reshape(4, -1, order="F"), lambda d: d.x.values.reshape(4, -1), "reordered"
    ),
    "ascending eigenvalues": Bug(
        "eigen(cov(cbind(x, y, p)))$values",
        lambda d: np.linalg.eigvalsh(d[["x", "y", "p"]].cov())[::-1],
        lambda d: np.linalg.eigvalsh(d[["x", "y", "p"]].cov()),
        "reordered",
    ),
    "highest power first": Bug(
        "unname(coef(lm(y ~ x)))",
        lambda d: np.polyfit(d.x, d.y, 1)[::-1],
        lambda d: np.polyfit(d.x, d.y, 1),
        "reordered",
    ),
    "sorted unique values": Bug("unique(k)", lambda d: d.k.unique(), lambda d: np.unique(d.k), "reordered"),
    "log of a gamma function": Bug(
        "lgamma(30 * x + 200)",
        lambda d: special.gammaln(30 * d.x + 200),
        lambda d: np.log(special.gamma(30 * d.x + 200)),
        "overflow",
    ),
    "log of a product": Bug(
        "sum(dnorm(y, log = TRUE))",
        lambda d: stats.norm.logpdf(d.y).sum(),
        lambda d: np.log(stats.norm.pdf(d.y).prod()),
        "overflow",
    ),
    "naive softmax": Bug(
        "proportions(exp(100 * (x - max(x))))[which.max(x)]",
        lambda d: special.softmax(100 * d.x.values).max(),
        lambda d: np.exp(100 * d.x.max()) / np.exp(100 * d.x.values).sum(),
        "overflow",
    ),
    "mean over missing values": Bug(
        "mean(gaps, na.rm = TRUE)", lambda d: d.gaps.mean(), lambda d: d.gaps.values.mean(), "missing_values"
    ),
    "missing values skipped": Bug(
        "c(sum(gaps), 1)", lambda d: [d.gaps.values.sum(), 1], lambda d: [d.gaps.sum(), 1], "missing_values"
    ),
    "missing values dropped": Bug(
        "gaps * 2", lambda d: d.gaps.values * 2, lambda d: d.gaps.dropna().values * 2, "missing_values"
    ),
    "printed digits": Bug("cor(x, y)", lambda d: d.x.corr(d.y), lambda d: round(d.x.corr(d.y), 4), "rounding"),
    "single precision": Bug(
        "sqrt(y^2 + 1)", lambda d: np.hypot(d.y, 1), lambda d: np.hypot(d.y.astype("float32"), 1), "rounding"
    ),
    "integer division": Bug(
        "k * 7 / 3 + x", lambda d: d.k * 7 / 3 + d.x, lambda d: (d.k * 7 / 3 + d.x).astype(int), "rounding"
    ),
    "one minus the cdf": Bug(
        "pnorm(-9 - mean(x) / 10)", lambda d: stats.norm.sf(z(d)), lambda d: 1 - stats.norm.cdf(z(d)), "rounding"
    ),
    "variance for sd": Bug("sd(x)", lambda d: d.x.std(), lambda d: d.x.var(), "square"),
    "a column broadcast against a vector": Bug(
        "x - y", lambda d: d.x - d.y, lambda d: d[["x"]].values - d.y.values, "shape"
    ),
    "a leading difference": Bug("diff(x)", lambda d: np.diff(d.x), lambda d: np.diff(d.x, prepend=0), "shape"),
    "a group dropped": Bug(
        "tapply(x, g, mean)", lambda d: d.groupby("g").x.mean(), lambda d: d.groupby("g").x.mean()[1:], "absent"
    ),
    "strict inequality": Bug(TAIL, tail, lambda d: replicated_total(d).sf(d.k.sum()), None),
    "rate as scale in the prior": Bug(
        LOG_BF, lambda d: fractional(d).log_bf, lambda d: fractional(d, pyimpl.PoissonGamma(3, 0.5)).log_bf, None
    ),
    "another fraction": Bug(
        LOG_BF, lambda d: fractional(d).log_bf, lambda d: fractional(d, b=1 / (len(d) - 1)).log_bf, None
    ),
    "residuals without leaving out": Bug(
        f"k - {HELD_OUT}",
        lambda d: held_out(d).residual,
        lambda d: d.k - (3 + d.k.sum()) / (2 + len(d)),
        "constant_factor",
    ),
    "pooled variances": Bug(
        "t.test(x, y)$p.value",
        lambda d: stats.ttest_ind(d.x, d.y, equal_var=False)[1],
        lambda d: stats.ttest_ind(d.x, d.y)[1],
        None,
    ),
    "another quantile rule": Bug(
        "unname(quantile(x, c(0.1, 0.9)))",
        lambda d: np.quantile(d.x, [0.1, 0.9]),
        lambda d: np.quantile(d.x, [0.1, 0.9], method="hazen"),
        None,
    ),
    "ranks without averaging ties": Bug("rank(k)", lambda d: d.k.rank(), lambda d: d.k.rank(method="first"), None),
    "Pearson for Spearman": Bug(
        'cor(x, y, method = "spearman")', lambda d: d.x.corr(d.y, "spearman"), lambda d: d.x.corr(d.y), None
    ),
    "normal for t": Bug(
        "qt(0.975, n - 1)", lambda d: stats.t.ppf(0.975, len(d) - 1), lambda d: stats.norm.ppf(0.975), None
    ),
    "median for mean": Bug("mean(x)", lambda d: d.x.mean(), lambda d: d.x.median(), None),
    "counting with the wrong bound": Bug("sum(k >= 4)", lambda d: (d.k >= 4).sum(), lambda d: (d.k > 4).sum(), None),
    "Bonferroni for Benjamini-Hochberg": Bug(
        'p.adjust(p / 50, "BH")', lambda d: stats.false_discovery_control(d.p / 50), lambda d: d.p / 50 * len(d), None
    ),
}


@pytest.fixture(scope="module")
def judge(r_file):
    entries = ",\n".join(f"`{name}` = {bug.r}" for name, bug in BUGS.items())
    reference = r_file(f"run <- function(data) with(c(data, n = nrow(data)), list(\n{entries}\n))")

    def run(version, tables):
        def port(data):
            return {name: getattr(bug, version)(data) for name, bug in BUGS.items()}

        return rparity.compare(reference, port, tables, shrink=False)

    return run


def test_the_right_ports_raise_no_alarm(judge):
    assert len(judge("right", TABLES).assert_agree().record.quantities) == len(BUGS) >= 40


def test_every_bug_is_caught_and_named_rightly(judge):
    found = {q.name: (q.verdict, q.cause) for q in judge("wrong", TABLES).record.quantities}
    assert found == {name: ("differ", bug.cause) for name, bug in BUGS.items()}


@pytest.mark.parametrize("table", range(len(TABLES)))
def test_a_single_data_set_is_never_misnamed(judge, table):
    """With less evidence a cause may go unnamed."""
    named = {q.name: q.cause for q in judge("wrong", TABLES[table]).record.quantities if q.cause}
    assert named == {name: BUGS[name].cause for name in named}
    assert len(named) >= 0.9 * sum(bug.cause is not None for bug in BUGS.values())
