"""The result objects of statsmodels, scikit-learn and SciPy, under the names that R gives their parts.

A name such as `summary.lm:coefficients` is for an R result of that class, where the plain name means something else.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

Parts = dict[str, str | Callable[[Any], Any]]


def _coefficient_table(fit: Any) -> Any:
    import pandas as pd

    kind = "t" if fit.use_t else "z"
    columns = {
        "Estimate": fit.params,
        "Std. Error": fit.bse,
        f"{kind} value": fit.tvalues,
        f"Pr(>|{kind}|)": fit.pvalues,
    }
    return pd.DataFrame(columns)


_STATSMODELS: Parts = {
    "coefficients": "params",
    "summary.lm:coefficients": _coefficient_table,
    "summary.glm:coefficients": _coefficient_table,
    "residuals": "resid",
    "summary.lm:residuals": "wresid",
    "glm:residuals": lambda fit: (fit.model.endog - fit.mu) * fit.model.family.link.deriv(fit.mu),
    "deviance.resid": "resid_deviance",
    "fitted.values": "fittedvalues",
    "linear.predictors": lambda fit: fit.model.family.link(fit.fittedvalues),
    "rank": lambda fit: np.linalg.matrix_rank(fit.model.exog),
    "df.residual": "df_resid",
    "df.null": lambda fit: fit.nobs - fit.model.k_constant,
    "df": lambda fit: [fit.nobs - fit.df_resid, fit.df_resid, len(fit.params)],
    "sigma": lambda fit: np.sqrt(fit.scale),
    "dispersion": "scale",
    "r.squared": "rsquared",
    "adj.r.squared": "rsquared_adj",
    "fstatistic": lambda fit: [fit.fvalue, fit.df_model, fit.df_resid],
    "cov.unscaled": "normalized_cov_params",
    "cov.scaled": lambda fit: fit.cov_params(),
    "deviance": "deviance",
    "null.deviance": "null_deviance",
    "loglik": "llf",
    **{name: name for name in ("aic", "bic", "params", "bse", "tvalues", "pvalues", "nobs")},
}
_SKLEARN: Parts = {
    "coefficients": lambda fit: np.r_[np.ravel(fit.intercept_)[: int(fit.fit_intercept)], np.ravel(fit.coef_)],
    "sdev": lambda fit: np.sqrt(fit.explained_variance_),
    "rotation": lambda fit: fit.components_.T,
    "center": "mean_",
    "centers": "cluster_centers_",
    "cluster": lambda fit: fit.labels_ + 1,
    "size": lambda fit: np.bincount(fit.labels_),
    "tot.withinss": "inertia_",
}
_SCIPY: Parts = {
    "parameter": lambda result: result.df if hasattr(result, "df") else result.dof,
    "p.value": "pvalue",
    "conf.int": lambda result: list(result.confidence_interval()),
    "estimate": "correlation",
    "expected": "expected_freq",
    **{"par": "x", "minimum": "x", "value": "fun", "objective": "fun", "root": "root", "hessian": "hess"},
}


def parts_of(thing: Any) -> dict[str, Any] | None:
    """None unless it is such an object. A part that it does not have is left out."""
    packages = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    if "statsmodels" in packages and hasattr(thing, "params"):
        own, table = {}, _STATSMODELS
    elif "sklearn" in packages and hasattr(thing, "get_params"):
        own, table = {name[:-1]: item for name, item in vars(thing).items() if name[0] != "_" == name[-1]}, _SKLEARN
    elif "scipy" in packages and "Result" in type(thing).__name__:
        fields = (
            thing
            if isinstance(thing, dict)
            else {**getattr(thing, "_asdict", dict)(), **getattr(thing, "__dict__", {})}
        )
        own, table = {name: item for name, item in fields.items() if name[0] != "_"}, _SCIPY
    else:
        return None
    if table is _SCIPY and hasattr(thing, "correlation"):
        # SciPy's statistic is the correlation itself, which is R's estimate.
        own.pop("statistic", None)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for name, way in table.items():
            try:
                own[name] = getattr(thing, way) if isinstance(way, str) else way(thing)
            except Exception:
                # Each kind of fit has only some of these, and says so in its own way.
                continue
    return own
