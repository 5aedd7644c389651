"""The adjustment for time: OLS regression on a cubic spline of time and on calendar indicators.

This is the usual adjustment of time-series regression in epidemiology (see
doi:10.1186/s12874-020-01199-1, also for its cost in power). The design matrix depends on the times
and on the row count alone. No break, period or degree is estimated from the variables.
"""

import math
from collections import defaultdict

import numpy as np
import pandas as pd
lazy from statsmodels.gam.smooth_basis import BSplines

from causal_asp.core.statements import Floats

_CUBIC_DF = 4
_MAX_SPLINE_DF, _MAX_SPLINE_CELLS = 50, 10_000_000
RANK_TOLERANCE = 1e-6


def build_trend_design(times: Floats, seasons: Floats | None, has_lags: bool) -> Floats:
    """Return a B-spline basis of `times`, and indicators of `seasons`.

    The basis includes the intercept, and has 2√N columns for N `times`, at most N / 5 and bounded.
    With `has_lags` it is one cubic, since a flexible trend biases autoregressive coefficients. If
    it would be saturated, it is one indicator for each time.
    """
    distinct_times, time_index = np.unique(times, return_inverse=True)
    df = min(
        2 * math.isqrt(len(times)), len(times) // 5, _MAX_SPLINE_DF, _MAX_SPLINE_CELLS // len(times)
    )
    df = _CUBIC_DF if has_lags else max(df, _CUBIC_DF)
    if df >= len(distinct_times):
        basis = np.eye(len(distinct_times))
    else:
        basis = BSplines(distinct_times[:, None], [df], [3], include_intercept=True).basis
    indicators = [] if seasons is None else [pd.get_dummies(seasons, drop_first=True).to_numpy()]
    return np.hstack([basis[time_index], *indicators])


def compute_ols_residuals(values: Floats, design: Floats) -> Floats:
    """Return the OLS residuals of each column of `values` on `design`.

    Rows where a column is NaN are excluded from that column's fit and stay NaN.
    """
    residuals, columns_by_pattern = values.copy(), defaultdict(list)
    for index, missing_mask in enumerate(np.isnan(values).T):
        columns_by_pattern[missing_mask.tobytes()].append(index)
    for columns in columns_by_pattern.values():
        observed = ~np.isnan(values[:, columns[0]])
        fit = np.linalg.lstsq(design[observed], values[:, columns][observed], RANK_TOLERANCE)
        residuals[:, columns] -= design @ fit[0]
    return residuals
