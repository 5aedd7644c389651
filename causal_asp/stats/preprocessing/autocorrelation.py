"""Tests for serial dependence in the row order. They only ever lower the effective sample size.

A sorted table has trends too, but its adjacent rows are exchangeable. So the statistic is the lag-1
autocorrelation of ranks within short windows, each of which is linearly detrended.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from causal_asp.core.statements import Bools, Floats, Ints

SAMPLE_ROW_COUNT = 25_000  # in which the weakest autocorrelation that counts, 0.1, has z > 15
_WINDOW_LENGTH = 50
_MIN_Z_PRODUCT = 5  # of two columns' z-scores, beyond the log of the number of pairs
_MIN_AUTOCORRELATION_PRODUCT = 0.01
_MIN_COLUMN_Z = 1.5


def find_serial_dependence(values: Floats, tested_mask: Bools) -> Bools:
    """Return the mask of the autocorrelated columns of `values`.

    It is all false unless two columns in `tested_mask` are serially dependent, since a single one
    does not change the variance of a correlation.
    """
    sort_keys, changes = _find_sort_keys(values), np.nan_to_num(np.diff(values, axis=0)) != 0
    group_keys = sort_keys & (changes.mean(axis=0) < 0.5)
    groups = np.r_[0, changes[:, group_keys].any(axis=1).cumsum()]
    windows = groups + np.arange(len(values)) // _WINDOW_LENGTH
    tested = values.T[tested_mask & ~sort_keys]
    statistics = np.abs([_compute_rank_autocorrelation(column, windows) for column in tested])
    if len(tested) > 1:
        product, z_product = statistics[np.argsort(statistics[:, 1])[-2:]].prod(axis=0)
        threshold = _MIN_Z_PRODUCT + math.log(math.comb(len(tested), 2))
        if product > _MIN_AUTOCORRELATION_PRODUCT and z_product > threshold:
            return np.asarray(find_autocorrelated(values) & ~group_keys)
    return np.zeros_like(sort_keys)


def _compute_rank_autocorrelation(column: Floats, windows: Ints) -> tuple[float, float]:
    """Return the bias-corrected autocorrelation of `column` within `windows`, and its z-score."""
    observed = ~np.isnan(column)
    windows = windows[observed]
    lengths = np.bincount(windows)[windows]

    def average_by_window(values: ArrayLike) -> Floats:
        return np.asarray(np.bincount(windows, np.asarray(values))[windows] / lengths)

    ranks, index = pd.Series(column[observed]).rank().to_numpy(), np.arange(len(windows)) * 1.0
    ranks, index = ranks - average_by_window(ranks), index - average_by_window(index)
    slopes = average_by_window(ranks * index) / average_by_window(index**2).clip(1e-9)
    residuals = ranks - slopes * index
    products = residuals[1:] * residuals[:-1] * (np.diff(windows) == 0)
    excess = products.sum() + (2 * residuals**2 / lengths).sum()
    return excess / max(residuals @ residuals, 1), excess / max(np.sqrt(products @ products), 1)


def find_autocorrelated(values: Floats) -> Bools:
    """Return the mask of the columns of `values` with any sign of lag-1 autocorrelation."""
    observed = (column[~np.isnan(column)] for column in values.T)
    centred = (column - column.mean() if len(column) else column for column in observed)
    autocorrelations = [column[1:] @ column[:-1] / (column @ column or 1) for column in centred]
    return np.asarray(np.abs(autocorrelations) > _MIN_COLUMN_Z / np.sqrt(len(values)))


def _find_sort_keys(values: Floats) -> Bools:
    """Return the mask of the columns that `values` is sorted by, each within the earlier's ties."""
    signs = np.nan_to_num(np.sign(np.diff(values, axis=0)))
    sort_keys = np.zeros(values.shape[1], np.bool_)
    while (monotone := (signs > 0).any(axis=0) != (signs < 0).any(axis=0)).any():
        key = min(np.flatnonzero(monotone), key=lambda column: np.count_nonzero(signs[:, column]))
        sort_keys[key], signs = True, signs[signs[:, key] == 0]
    return sort_keys
