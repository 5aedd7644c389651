"""Transformation of continuous columns to the normal scores of a Gaussian copula.

The scores are invariant to monotone transformations of a column. A point mass at a column's minimum
or maximum is treated as censored: its scores are imputed by Gibbs sampling given the other columns,
as in the extended rank likelihood (Hoff 2007).
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from asp.deadline import Deadline
from causal_asp.core.statements import Floats
from causal_asp.stats.preprocessing.sample import Sample

_GIBBS_SWEEP_COUNT = 8
_EPSILON = 1e-9


def to_normal_scores(sample: Sample, deadline: Deadline) -> Sample:
    """Return `sample` with its continuous columns replaced by normal scores.

    A minimum or maximum that occurs in more than √n of n observed rows counts as censored. A sample
    that represents a covariance matrix is returned unchanged. Raise `DeadlineExceededError` if
    `deadline` expires.
    """
    if sample.sample_size:
        return sample
    values, censored = sample.values.copy(), []
    for column_index in np.flatnonzero(~sample.discrete).tolist():
        deadline.raise_if_expired()
        observed = np.flatnonzero(~np.isnan(values[:, column_index]))
        _, levels, counts = np.unique(
            values[observed, column_index], return_inverse=True, return_counts=True
        )
        values[observed, column_index] = ndtri((np.cumsum(counts) - counts / 2) / len(observed))[
            levels
        ]
        for extreme_level, sign in ((0, 1), (len(counts) - 1, -1)) if len(counts) > 1 else ():
            if counts[extreme_level] ** 2 > len(observed):
                censored.append(
                    (
                        column_index,
                        observed[levels == extreme_level],
                        sign,
                        ndtri(counts[extreme_level] / len(observed)),
                    )
                )

    rng = np.random.default_rng(0)
    for column_index, rows, sign, bound in censored * _GIBBS_SWEEP_COUNT:
        deadline.raise_if_expired()
        mean, residual_sd = _regress_on_other_columns(values, column_index)
        mean = sign * mean[rows]
        quantiles = (ndtr((bound - mean) / residual_sd) * rng.random(len(rows))).clip(_EPSILON**4)
        values[rows, column_index] = sign * np.minimum(mean + residual_sd * ndtri(quantiles), bound)
    return replace(sample, values=values)


def has_point_mass(column: Floats) -> bool:
    """Return whether `column` is zero-inflated, censored or otherwise has no density.

    One value must occur in more than √n of n observed rows. Unless it is the minimum or the
    maximum, it must also outnumber its two neighbours together, which rounding does not cause.
    A constant column has no point mass.
    """
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    is_spike = np.r_[True, counts[1:-1] > counts[:-2] + counts[2:], True]
    return len(counts) > 1 and bool((is_spike & (counts**2 > counts.sum())).any())


def _regress_on_other_columns(values: Floats, column_index: int) -> tuple[Floats, float]:
    """Return the fitted values and the residual standard deviation of the linear regression of
    column `column_index` of `values` on the other columns. Missing predictors are mean-imputed.
    """
    observed = ~np.isnan(values[:, column_index])
    predictors = np.nan_to_num(values - np.nanmean(values, axis=0))
    predictors[:, column_index] = 1
    design, column = predictors[observed], values[observed, column_index]
    mean = predictors @ np.linalg.lstsq(design.T @ design, design.T @ column)[0]
    return mean, float((column - mean[observed]).std()) + _EPSILON
