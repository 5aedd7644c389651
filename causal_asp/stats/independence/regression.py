"""Partial correlations between the basis terms of two variables, given a conditioning set.

The terms of the set are regressed out, and the residual terms of x and of y are orthonormalised.
Their correlation matrix C splits into blocks that are independent under the null hypothesis: main
terms with main terms, and each variable's main terms with the other's first nonlinear term and with
its higher ones. Nonlinear terms are not compared with each other, since they share the interactions
of the set even in a linear model.

A test uses every row in which x, y and the set are observed. If the set affects the variance of
both, or some rows are outliers in both, the residuals e and f are large together. The variance of
their correlation r then exceeds 1/N by the factor of White's (1980) sandwich estimator:

    mean(e² f²) / (mean e² · mean f² · (1 + 2r²))

The last term is the value that r alone gives in Gaussian data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.stats.independence.queries import Queries

MAIN, FIRST_NONLINEAR, HIGHER_NONLINEAR = range(3)  # the kinds of terms
_COLLINEARITY_TOLERANCE = 1e-10  # a smaller fraction of residual variance counts as 0
_OPERATIONS_PER_BATCH = 20_000_000  # between deadline checks


class RegressionFits(NamedTuple):
    """The regression statistics of a batch. The first axis of each array is the query."""

    terms: Ints  # [x or y, kind]: the number of terms with residual variance
    squared_correlations: Floats  # [kind of x's, kind of y's]: Σ C²
    log_lambda: Floats  # Wilks' Λ of the main terms
    correlation: Floats  # NaN unless each column has one main term
    sandwich: Floats  # White's factor, from the subsample; 1 if there is none
    bias: Floats  # the correlation that measurement error in the set would leave (see `basis`)
    bias_squares: Floats  # the sum of the squared contributions to the bias
    residual_df: Floats  # the row count minus the number of terms of the set and the intercept


class _Scatter(NamedTuple):
    """Scatter matrices (sums of products) of the intercept and the terms, with 0 where missing."""

    total: Floats  # of all rows
    complete: Floats  # of the complete rows
    incomplete: Floats  # [row, term]: the rows with missing values
    missing_masks: Ints  # the bitmask of the missing columns of each incomplete row
    term_masks: Ints  # the bit of each term's column, and 0 for the intercept
    starts: Ints  # each column's first term
    main_counts: Ints
    error_variance: Floats
    subsample: Floats  # [term, row], for a subsample of all rows
    subsample_missing_masks: Ints


class PartialRegression:
    """Partial regressions on basis terms. Call it with queries to get their statistics.

    `rows` has the scatter matrix of the complete rows, the incomplete rows themselves, and a
    subsample of all rows; index 0 is the intercept. `owner` has the column of each term.
    `error_variance` and `main_counts` have each column's relative measurement error and number of
    main terms.
    """

    def __init__(
        self, rows: Sequence[Floats], owner: Ints, error_variance: Floats, main_counts: Ints
    ) -> None:
        complete, incomplete, subsample = rows
        missing_masks, subsample_missing_masks = (
            np.bitwise_or.reduce(np.isnan(each[:, 1:]) << owner, axis=1)
            for each in (incomplete, subsample)
        )
        np.nan_to_num(incomplete, copy=False)
        self._data = _Scatter(
            total=complete + incomplete.T @ incomplete,
            complete=complete,
            incomplete=incomplete,
            missing_masks=missing_masks,
            term_masks=np.r_[0, 1 << owner],
            starts=1 + np.searchsorted(owner, np.arange(len(main_counts) + 1)),
            main_counts=main_counts,
            error_variance=error_variance,
            subsample=np.nan_to_num(subsample).T.copy(),
            subsample_missing_masks=subsample_missing_masks,
        )

    def __call__(self, queries: Queries, deadline: Deadline) -> RegressionFits:
        """Return the statistics of `queries`, checking `deadline` between batches."""
        count, union = len(queries), queries.given | 1 << queries.x | 1 << queries.y
        incomplete_columns = np.where(
            union & np.bitwise_or.reduce(self._data.missing_masks), union, 0
        )
        terms, squared_correlations = np.zeros((count, 2, 3), np.int64), np.zeros((count, 3, 3))
        fits = RegressionFits(terms, squared_correlations, *np.zeros((6, count)))
        order = np.argsort(incomplete_columns, kind="stable")
        row_count = len(self._data.incomplete) + len(self._data.subsample_missing_masks)
        batch_size = 1 + _OPERATIONS_PER_BATCH // (2000 + 4 * row_count)
        for start in range(0, count, batch_size):
            deadline.raise_if_expired()
            tests = order[start : start + batch_size]
            _fit_queries(
                self._data,
                queries.x,
                queries.y,
                queries.given,
                incomplete_columns,
                tests,
                fits,
            )
        main_products = self._data.main_counts[queries.x] * self._data.main_counts[queries.y]
        fits.correlation[(main_products != 1) | (terms[:, :, MAIN].min(axis=1) == 0)] = np.nan
        return fits


@jit_kernel
def _fit_queries(
    data: _Scatter,
    xs: Ints,
    ys: Ints,
    sets: Ints,
    incomplete_columns: Ints,
    tests: Ints,
    fits: RegressionFits,
) -> None:
    """Write into `fits` the statistics of the queries (`xs`, `ys`, `sets`) at the indices `tests`.

    `incomplete_columns` has the bitmask of a query's columns if any has missing values, and
    otherwise 0. Consecutive queries with the same rows and set reuse one Cholesky factor.
    """
    size, starts, main_counts = len(data.total), data.starts, data.main_counts
    scatter = data.total.copy()
    # A Cholesky factor, a row for each term: first on the set's terms, then on its column's own.
    factor, pivots, cross = np.zeros((size, size)), np.zeros(size, np.int64), np.zeros((size, size))
    ranks, column_terms = (
        np.zeros(len(main_counts), np.int64),
        np.zeros((len(main_counts), size), np.int64),
    )
    kinds, set_rank, previous = np.zeros(size, np.int64), 0, -1
    slopes, squares = (
        np.zeros((size, size)),
        np.zeros((len(main_counts), len(data.subsample_missing_masks))),
    )
    usable, usable_count = np.ones(squares.shape[1]), float(squares.shape[1])
    for test in tests:
        has_new_rows = previous < 0 or incomplete_columns[test] != incomplete_columns[previous]
        if has_new_rows and incomplete_columns[test]:
            _compute_available_scatter(scatter, data, incomplete_columns[test])
            usable[:] = data.subsample_missing_masks & incomplete_columns[test] == 0
            usable_count = usable.sum()
        if has_new_rows or sets[test] != sets[previous]:
            ranks[:], set_rank = -1, _extend_cholesky(scatter, factor, pivots, 0, 0, 1)
            for column in range(len(main_counts)):
                if sets[test] >> column & 1:
                    set_rank = _extend_cholesky(
                        scatter, factor, pivots, set_rank, starts[column], starts[column + 1]
                    )
        x, y, previous = xs[test], ys[test], test
        for side, column in enumerate((x, y)):
            if ranks[column] < 0:
                ranks[column] = (
                    _extend_cholesky(
                        scatter, factor, pivots, set_rank, starts[column], starts[column + 1]
                    )
                    - set_rank
                )
                squares[column] = 0
                for i in range(ranks[column]):
                    column_terms[column, i] = term = pivots[set_rank + i]
                    kinds[term] = min(
                        max(term - starts[column] - main_counts[column] + 1, MAIN), HIGHER_NONLINEAR
                    )
                    if kinds[term] == MAIN:
                        _solve_slopes(factor, pivots[:set_rank], term, slopes[term])
                        _add_squared_residuals(
                            data.subsample, usable, term, slopes[term], squares[column]
                        )
                squares[column] *= 1 / max(squares[column] @ usable, 1e-300)
            for i in range(ranks[column]):
                fits.terms[test, side, kinds[column_terms[column, i]]] += 1
        x_main_count, y_main_count = fits.terms[test, 0, MAIN], fits.terms[test, 1, MAIN]
        for i in range(ranks[x]):
            a, compared_count = column_terms[x, i], ranks[y] if i < x_main_count else y_main_count
            for j in range(compared_count):
                b, residual = column_terms[y, j], scatter[a, column_terms[y, j]]
                for k in range(set_rank):
                    residual -= factor[a, k] * factor[b, k]
                for k in range(j):  # orthogonalise against y's earlier terms
                    residual -= factor[b, set_rank + k] * cross[i, k]
                cross[i, j] = residual / factor[b, set_rank + j]
            for j in range(compared_count):
                for k in range(i):  # orthogonalise against x's earlier terms
                    cross[i, j] -= factor[a, set_rank + k] * cross[k, j]
                cross[i, j] /= factor[a, set_rank + i]
                fits.squared_correlations[test, kinds[a], kinds[column_terms[y, j]]] += (
                    cross[i, j] ** 2
                )
        fits.correlation[test], fits.residual_df[test] = cross[0, 0], scatter[0, 0] - set_rank
        if min(x_main_count, y_main_count) > 1:
            fits.log_lambda[test] = _compute_log_lambda(cross[:x_main_count, :y_main_count].copy())
        elif min(x_main_count, y_main_count):
            fits.log_lambda[test] = np.log(
                max(1 - fits.squared_correlations[test, MAIN, MAIN], _COLLINEARITY_TOLERANCE)
            )
            a, b = column_terms[x, 0], column_terms[y, 0]
            for column in range(len(main_counts)):
                if sets[test] >> column & 1 and main_counts[column]:
                    term = starts[column]
                    bias = data.error_variance[column] * slopes[a, term] * slopes[b, term]
                    bias *= scatter[term, term] - factor[term, 0] ** 2
                    bias /= factor[a, set_rank] * factor[b, set_rank]
                    fits.bias[test] += bias
                    fits.bias_squares[test] += bias**2
        explained = fits.squared_correlations[test, MAIN, MAIN] / max(
            x_main_count * y_main_count, 1
        )
        fourth_moment = usable_count * (squares[x] @ squares[y])  # each row sums to 1, or is 0
        fits.sandwich[test] = (fourth_moment or 1.0) / (1 + 2 * explained)


@jit_kernel
def _solve_slopes(factor: Floats, pivots: Ints, term: int, slopes: Floats) -> None:
    """Write into `slopes` the regression coefficients of `term` on the terms `pivots`, by
    back-substitution in the Cholesky `factor`.
    """
    slopes[:] = 0
    for k in range(len(pivots) - 1, -1, -1):
        residual = factor[term, k]
        for j in range(k + 1, len(pivots)):
            residual -= factor[pivots[j], k] * slopes[pivots[j]]
        slopes[pivots[k]] = residual / factor[pivots[k], k]


@jit_kernel
def _add_squared_residuals(
    terms: Floats, usable: Floats, term: int, slopes: Floats, squares: Floats
) -> None:
    """Add to `squares` the squared residuals of `terms[term]` under the coefficients `slopes`, in
    the rows where `usable` is 1. `terms` has shape (term_count, row_count).
    """
    residual = terms[term].copy()
    for other in np.flatnonzero(slopes):
        slope, values = slopes[other], terms[other]
        for row in range(len(residual)):
            residual[row] -= slope * values[row]
    for row in range(len(residual)):
        squares[row] += usable[row] * residual[row] ** 2


@jit_kernel
def _compute_log_lambda(cross: Floats) -> float:
    """Return the log of Wilks' Λ, det(I − CCᵀ), for the cross-correlation matrix C = `cross`."""
    size = len(cross)
    residual, factor = np.eye(size) - cross @ cross.T, np.zeros((size, size))
    pivots = np.zeros(size, np.int64)
    rank = _extend_cholesky(residual, factor, pivots, 0, 0, size)
    log_determinant = (size - rank) * np.log(_COLLINEARITY_TOLERANCE)
    for i in range(rank):
        log_determinant += 2 * np.log(factor[pivots[i], i])
    return float(min(log_determinant, 0.0))


@jit_kernel
def _extend_cholesky(
    scatter: Floats, factor: Floats, pivots: Ints, rank: int, start: int, end: int
) -> int:
    """Add the terms from `start` to `end` (exclusive) to the Cholesky `factor` of `scatter`, and
    return its new rank.

    `pivots[:rank]` has the terms already in the factor. Terms that are collinear with them are
    skipped.
    """
    for term in range(start, end):
        residual_variance = scatter[term, term]
        for j in range(rank):
            residual = scatter[term, pivots[j]]
            for k in range(j):
                residual -= factor[term, k] * factor[pivots[j], k]
            factor[term, j] = residual / factor[pivots[j], j]
            residual_variance -= factor[term, j] ** 2
        if residual_variance > _COLLINEARITY_TOLERANCE * max(scatter[term, term], 1.0):
            factor[term, rank], pivots[rank] = np.sqrt(residual_variance), term
            rank += 1
    return rank


@jit_kernel
def _compute_available_scatter(scatter: Floats, data: _Scatter, columns: int) -> None:
    """Write into `scatter` the sums of products of the terms of the bitmask `columns`, over the
    rows of `data` in which all those columns are observed.
    """
    terms = np.flatnonzero(data.term_masks & ~columns == 0)
    is_usable = data.missing_masks & columns == 0
    # Add the usable rows or subtract the others, whichever are fewer.
    is_adding = 2 * is_usable.sum() < len(is_usable)
    rows = np.flatnonzero(is_usable == is_adding)
    block = np.empty((len(rows), len(terms)))
    for i, row in enumerate(rows):
        for j, term in enumerate(terms):
            block[i, j] = data.incomplete[row, np.uint64(term)]
    products = block.T @ block
    base, sign = (data.complete, 1) if is_adding else (data.total, -1)
    for i, a in enumerate(terms):
        for j, b in enumerate(terms):
            scatter[a, b] = base[a, b] + sign * products[i, j]
