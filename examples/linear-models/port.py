"""The same analysis in statsmodels and SciPy."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats


def run(data):
    fit = smf.ols("y ~ x + I(x ** 2) + group", data).fit()
    a, b = data.y[data.group == "a"], data.y[data.group == "b"]
    welch = stats.ttest_ind(a, b, equal_var=False)
    table = {"Estimate": fit.params, "Std. Error": fit.bse, "t value": fit.tvalues, "Pr(>|t|)": fit.pvalues}
    return {
        "fit": {
            "coefficients": pd.DataFrame(table),
            "residuals": fit.resid,
            "sigma": np.sqrt(fit.scale),
            "r_squared": fit.rsquared,
            "adj_r_squared": fit.rsquared_adj,
            "fstatistic": [fit.fvalue, fit.df_model, fit.df_resid],
            "cov_unscaled": fit.normalized_cov_params,
        },
        "confint": fit.conf_int().set_axis(["2.5 %", "97.5 %"], axis=1),
        "log_likelihood": fit.llf,
        "aic": fit.aic,
        "bic": fit.bic,
        "welch": {
            "statistic": welch.statistic,
            "parameter": welch.df,
            "p_value": welch.pvalue,
            "conf_int": list(welch.confidence_interval()),
            "estimate": [a.mean(), b.mean()],
        },
        "default_p": stats.ttest_ind(a, b).pvalue,
    }
