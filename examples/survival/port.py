"""The Kaplan–Meier curve, the log-rank test and Cox's model, by lifelines."""

from typing import Any

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test


def run(time: np.ndarray, event: np.ndarray, X: np.ndarray) -> dict[str, Any]:
    curve = KaplanMeierFitter().fit(time, event, timeline=np.unique(time))
    table = pd.DataFrame(X).add_prefix("x").assign(time=time, event=event)
    cox = CoxPHFitter().fit(table, "time", "event", fit_options={"precision": 1e-22, "r_precision": 0})
    return {
        "kaplan_meier": curve.survival_function_.to_numpy().ravel(),
        "log_rank": multivariate_logrank_test(time, X[:, 0], event).test_statistic,
        "cox": {"coef": cox.params_.to_numpy(), "se": cox.standard_errors_.to_numpy(), "loglik": cox.log_likelihood_},
    }
