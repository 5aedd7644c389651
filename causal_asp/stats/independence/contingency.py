"""Stratified contingency tables, which all tests of discrete variables use.

A query has one table of x by y for each value of its conditioning set. Only the values that occur
get a stratum, so the tables are never larger than the data.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.statements import Bools, Floats, Ints, list_mask_members
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.stats.independence.queries import MIN_ROWS_PER_DF, Queries
from causal_asp.stats.independence.tails import compute_log_gamma_tail
from causal_asp.stats.preprocessing.sample import Sample

_ROWS_PER_BATCH = 20_000_000  # between deadline checks
_VARIANCE_TOLERANCE = 1e-6  # less than this is a rounding error


class TableStatistics(NamedTuple):
    """Statistics summed over the strata, with one entry per query in each array."""

    log_p: Floats  # of X², by the scaled χ² with its exact moments (Haldane 1940, Dawson 1954)
    trend_log_p: Floats  # Mantel's test for a linear trend that is common to all strata
    contrast: Floats  # f(Sx) + f(Sy) − f(S) − f(Sxy), where f sums the scores of the cells
    df: Ints  # levels that do not occur in a stratum add none
    rows: Floats
    is_determined: Bools  # there are enough rows, but in no stratum do both columns vary


class ContingencyTables:
    """The discrete columns of `sample`. Call it with queries to get their table statistics.

    `equivalent_sample_size` selects the `contrast`: of log likelihoods if it is 0, of BDeu scores
    if it is positive, and none if it is NaN.
    """

    def __init__(self, sample: Sample, equivalent_sample_size: float = math.nan) -> None:
        codes = np.full(sample.values.T.shape, -1, np.int8)  # −1 means missing or continuous
        for column in np.flatnonzero(sample.discrete):
            codes[column] = pd.factorize(sample.values[:, column], sort=True)[0]
        self._levels: Ints = codes.max(axis=1).clip(0).astype(np.int64) + 1
        row_key = np.zeros(sample.rows, np.int64)
        for column_codes, level_count in zip(codes, self._levels, strict=True):
            row_key = pd.factorize(row_key * (level_count + 1) + column_codes)[0]
        # Each distinct row is stored once.
        _, first_rows, self._frequencies = np.unique(row_key, return_index=True, return_counts=True)
        self._codes, self._equivalent_sample_size = (
            codes.take(first_rows, axis=1).astype(np.int64),
            equivalent_sample_size,
        )
        self._has_missing = self._codes.min(axis=1) < 0

    def __call__(self, queries: Queries, deadline: Deadline) -> TableStatistics:
        """Return the statistics of `queries`. The p-values are NaN where there are too few rows."""
        sums, levels = np.zeros((7, len(queries))), self._levels
        statistic, mean, variance, trend, trend_variance, row_counts, contrast = sums
        min_rows = MIN_ROWS_PER_DF * (levels[queries.x] - 1) * (levels[queries.y] - 1)
        batch_size = 1 + _ROWS_PER_BATCH // len(self._frequencies)
        for given, span in queries.iter_conditioning_sets():
            deadline.raise_if_expired()
            stratum, stratum_count, frequencies = self._assign_strata(list_mask_members(given))
            if (rows := frequencies.sum()) < MIN_ROWS_PER_DF * stratum_count:
                continue
            mean[span] = 1  # so that a pair with too many levels is not marked as determined
            testable = span.start + np.flatnonzero(min_rows[span] * stratum_count <= rows)
            pseudo_count = self._equivalent_sample_size / levels[list_mask_members(given)].prod(
                dtype=float
            )
            for start in range(0, len(testable), batch_size):
                deadline.raise_if_expired()
                batch = testable[start : start + batch_size]
                x, y = queries.x[batch], queries.y[batch]
                sums[:, batch] = _sum_table_statistics(
                    self._codes, frequencies, levels, stratum, x, y, pseudo_count
                )
        variance, trend_variance = (
            np.where(v > _VARIANCE_TOLERANCE, v, np.nan) for v in (variance, trend_variance)
        )
        return TableStatistics(
            compute_log_gamma_tail(mean**2 / variance, mean * statistic / variance),
            compute_log_gamma_tail(np.full(len(queries), 0.5), trend**2 / trend_variance / 2),
            np.where(row_counts > 0, contrast, np.nan),
            mean.astype(np.int64),
            row_counts,
            (mean == 0) & (row_counts > 0),
        )

    def _assign_strata(self, given: list[int]) -> tuple[Ints, int, Ints]:
        """Return the stratum of each distinct row under the columns `given`, the number of strata,
        and the frequency of each row, which is 0 if it has a missing value in `given`.
        """
        is_complete = (
            self._codes[[c for c in given if self._has_missing[c]]].min(axis=0, initial=0) >= 0
        )
        stratum, stratum_count = np.zeros(len(is_complete), np.int64), 1
        for column in given:
            stratum = stratum * self._levels[column] + self._codes[column]
            # An incomplete row has frequency 0, so it may join any stratum that occurs.
            stratum[~is_complete] = max(stratum[is_complete.argmax()], 0)
            stratum_count *= int(self._levels[column])
            if stratum_count > len(stratum) or column == given[-1]:
                occurs = np.bincount(stratum) > 0
                stratum, stratum_count = (occurs.cumsum() - 1)[stratum], int(occurs.sum())
        return stratum, stratum_count, self._frequencies * is_complete


@jit_kernel
def _sum_table_statistics(
    codes: Ints,
    frequencies: Ints,
    levels: Ints,
    stratum: Ints,
    xs: Ints,
    ys: Ints,
    pseudo_count: float,
) -> Floats:
    """Return the statistics of each pair of columns in `xs` and `ys`, summed over the strata.

    `codes` has shape (column_count, distinct_row_count), `levels` has each column's number of
    levels, and `frequencies` and `stratum` have one entry per distinct row. The 7 rows of the
    result are the Pearson moments (3), the trend statistics (3) and the contrast under
    `pseudo_count`.
    """
    sums, stratum_count = np.zeros((7, len(xs))), stratum.max() + 1
    margins = np.empty((2, levels.max()))
    for pair in range(len(xs)):
        x, y, height, width = codes[xs[pair]], codes[ys[pair]], levels[xs[pair]], levels[ys[pair]]
        counts = np.zeros(stratum_count * height * width)
        for row in range(len(frequencies)):
            if x[row] | y[row] >= 0:
                counts[np.uint64((stratum[row] * height + x[row]) * width + y[row])] += frequencies[
                    row
                ]
        for table in counts.reshape((stratum_count, height, width)):
            contrast = _compute_contrast(table, pseudo_count) if pseudo_count >= 0 else 0.0
            for field, value in enumerate(
                (*_compute_pearson_moments(table, margins), *_compute_trend(table), contrast)
            ):
                sums[field, pair] += value
    return sums


@jit_kernel
def _compute_contrast(table: Floats, pseudo_count: float) -> float:
    """Return the log score of independence minus that of dependence for one `table` of counts.

    `pseudo_count` is the Dirichlet prior's total for the table. With 0, the scores are maximised
    log likelihoods.
    """
    height, width = table.shape
    total = -_compute_cell_score(table.sum(), pseudo_count)
    for j in range(width):
        total += _compute_cell_score(table[:, j].sum(), pseudo_count / width)
    for i in range(height):
        total += _compute_cell_score(table[i].sum(), pseudo_count / height)
        for j in range(width):
            total -= _compute_cell_score(table[i, j], pseudo_count / table.size)
    return total


@jit_kernel
def _compute_cell_score(count: float, pseudo_count: float) -> float:
    """Return the Dirichlet log score of a cell with `count` rows and `pseudo_count`, or n · log n
    for the count n if `pseudo_count` is 0.
    """
    if pseudo_count:
        return math.lgamma(count + pseudo_count) - math.lgamma(pseudo_count)
    return count * math.log(max(count, 1))


@jit_kernel
def _compute_trend(table: Floats) -> tuple[float, float, float]:
    """Return the centred sum of products of the row and column indices of `table`, its variance
    under permutation, and the total count.
    """
    n = x = y = xx = yy = xy = 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            count = table[i, j]
            n, x, y = n + count, x + count * i, y + count * j
            xx, yy, xy = xx + count * i * i, yy + count * j * j, xy + count * i * j
    if n < 2:
        return 0.0, 0.0, n
    return xy - x * y / n, (xx - x * x / n) * (yy - y * y / n) / (n - 1), n


@jit_kernel
def _compute_pearson_moments(table: Floats, margins: Floats) -> tuple[float, float, float]:
    """Return X² · (n − 1) / n for a `table` with total count n, and its mean and variance under
    permutation. `margins` is a work array of shape (2, max_level_count).
    """
    height, width = table.shape
    margins[:] = 0
    n = 0.0
    for i in range(height):
        for j in range(width):
            margins[0, i] += table[i, j]
            margins[1, j] += table[i, j]
            n += table[i, j]
    df, balance_product, skew_product = 1.0, 1.0, 1.0
    for side in range(2):
        observed_levels, reciprocal_sum = 0, 0.0
        for level in range(table.shape[side]):
            if margins[side, level]:
                margins[side, level] = 1 / margins[side, level]
                observed_levels, reciprocal_sum = (
                    observed_levels + 1,
                    reciprocal_sum + margins[side, level],
                )
        if observed_levels < 2:
            return 0.0, 0.0, 0.0
        skew = (n * reciprocal_sum - observed_levels**2) / max(n - 2, 1)
        df *= observed_levels - 1
        balance_product *= (observed_levels - 1) * (n - observed_levels) / (n - 1) - skew
        skew_product *= skew
    ratio_sum = 0.0
    for i in range(height):
        for j in range(width):
            ratio_sum += table[i, j] ** 2 * margins[0, i] * margins[1, j]
    variance = 2 * n / max(n - 3, 1) * balance_product + n**2 / (n - 1) * skew_product
    return max(ratio_sum - 1, 0.0) * (n - 1), df, variance * ((n - 1) / n) ** 2
