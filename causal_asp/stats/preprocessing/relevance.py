"""The default test of one column against each of thousands, given a few.

All terms are held in single precision, and a test needs only their products with the terms of the
columns in it. So each column that is ever given costs one pass over the table.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.special import chdtrc

from causal_asp.core.data_options import DataOptions, Rows
from causal_asp.core.statements import Floats
from causal_asp.io.tables.table import Table
from causal_asp.stats.preprocessing.identifiers import encode_clusters
from causal_asp.stats.preprocessing.terms import Terms
from causal_asp.stats.preprocessing.timing import build_time_index
from causal_asp.stats.preprocessing.trend import (
    build_trend_design,
    compute_ols_residuals,
)

_ALPHA_FRACTIONS = (0.8, 0.1, 0.1)  # for a linear dependence, and a nonlinear one in either column
_MAX_CELL_COUNT, _MIN_ROW_COUNT = 20_000_000, 5000  # a larger table is subsampled
_RIDGE = 1e-5  # above the rounding errors of the products


class RowLayout:
    """The `rows` of `frame` that the selection uses, sorted by condition, cluster and time."""

    def __init__(
        self,
        frame: pd.DataFrame,
        around: list[str],
        tables: Sequence[Table],
        subject: str | None,
        options: DataOptions,
    ) -> None:
        condition = np.repeat(np.arange(len(tables)), [len(table.frame) for table in tables])
        clusters = encode_clusters(frame[subject]) if subject else np.zeros_like(condition)
        groups = condition * (clusters.max() + 1) + clusters
        time_index = build_time_index(frame, groups, options.time_column)
        rows = time_index.order
        targets = frame.filter(around).iloc[rows]
        # Subsample contiguous blocks, so that adjacent rows stay adjacent.
        fraction = max(_MIN_ROW_COUNT / len(frame), _MAX_CELL_COUNT / frame.size)
        is_skipped = np.linspace(0, 200, len(rows), endpoint=False) % 1 >= fraction
        is_used = targets.notna().any(axis="columns").to_numpy() & ~is_skipped
        self.rows, times = rows[is_used], time_index.times[is_used]
        condition, groups = condition[self.rows], groups[self.rows]
        self.conditions = [np.flatnonzero(condition == each) for each in np.unique(condition)]
        self.lags, self.sample_size = options.lags, sum(table.sample_size or 0 for table in tables)
        has_order = bool(not self.sample_size and (subject or options.rows != Rows.INDEPENDENT))
        # Whether the previous row is of the same cluster and condition.
        self.has_predecessor = (np.diff(groups, prepend=-1) == 0) & has_order
        self.cluster_size = np.bincount(groups)[groups].mean() if subject else 0  # on average
        has_time = time_index.is_time_axis and set(time_index.columns).isdisjoint(around)
        self.trend: Floats | None = None
        if has_order and (has_time or options.rows == Rows.SERIES):
            seasons = None if time_index.seasons is None else time_index.seasons[is_used]
            self.trend = build_trend_design(times, seasons, bool(options.lags))


class RelevanceTest:
    """A conditional-independence test of one column against all `columns` at once."""

    def __init__(self, columns: Iterable[tuple[Floats, bool]], layout: RowLayout) -> None:
        """Expand `columns`, which are pairs of values and whether they are nominal."""
        self._layout, self._row_count = layout, layout.sample_size or len(layout.rows)
        expansions = ((*self._expand_basis(c, nominal), ~np.isnan(c)) for c, nominal in columns)
        self._blocks, self._main_counts, observed = zip(*expansions, strict=True)
        self._observed = np.array(observed)
        widths = [len(block) for block in self._blocks]
        self._term_indexes = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
        self._tail_weights = np.concatenate([*map(_compute_tail_weights, self._blocks)])
        self._tail_weights *= not layout.sample_size  # its rows only stand for a matrix
        first_terms = [block[0] for block in self._blocks]
        self._autocorrelations = np.array([*map(self._compute_autocorrelation, first_terms)])
        self._spectra = None if layout.trend is None else dct(first_terms, norm="ortho") ** 2
        shapes = pd.DataFrame({"width": widths, "main_count": self._main_counts})
        self._columns_by_shape = shapes.groupby(["width", "main_count"]).indices.values()
        self._own_products = [block @ block.T for block in self._blocks]
        self._products = cache(self._compute_products)

    def compute_log_p(self, y: int, given: Sequence[int]) -> Floats:
        """Return each column's log p-value of independence from `y` conditional on `given`.

        It is 0 for `y` and for `given`.
        """
        y_indexes, y_main_count = self._term_indexes[y], self._main_counts[y]
        given_indexes = np.concatenate(
            [np.empty(0, np.int64), *(self._term_indexes[each] for each in given)]
        )
        products = np.hstack([self._products(each) for each in (y, *given)], dtype=np.float64)
        with_y, with_given = np.hsplit(products, [len(y_indexes)])
        explained = with_given @ (whitening := _compute_whitening(with_given[given_indexes])).T
        terms = np.vstack([self._blocks[each] for each in (y, *given)])
        residual = terms[0] - explained[y_indexes[0]] @ whitening @ terms[len(y_indexes) :]
        with_y = with_y - explained @ explained[y_indexes].T
        with_y = with_y @ _compute_whitening(with_y[y_indexes]).T
        residual_df = max(self._row_count - len(given_indexes) - 3, 1) / self._compute_inflation(
            y, residual
        )
        log_p = np.zeros(len(self._blocks))
        for members in map(np.asarray, self._columns_by_shape):
            main_count = self._main_counts[members[0]]
            indexes = np.array([self._term_indexes[each] for each in members])
            own = np.array([self._own_products[each] for each in members])
            partial = (
                _compute_whitening(own - explained[indexes] @ explained[indexes].mT)
                @ with_y[indexes]
            )
            z2 = -np.log1p(-np.minimum(partial**2, 1 - _RIDGE)) * residual_df[members, None, None]
            # Products of rare or skewed terms have long tails, as in Bernstein's inequality.
            z2 /= (
                1
                + np.sqrt(z2 * self._row_count)
                * self._tail_weights[indexes, None]
                * self._tail_weights[y_indexes]
                / 3
            )
            parts = (
                z2[:, :main_count, :y_main_count],
                z2[:, main_count:, :y_main_count],
                z2[:, :main_count, y_main_count:],
            )
            for part, fraction in zip(parts, _ALPHA_FRACTIONS, strict=True):
                if part.size:
                    part_log_p = _compute_log_tail(part[0].size, part.sum(axis=(1, 2))) - np.log(
                        fraction
                    )
                    log_p[members] = np.minimum(log_p[members], part_log_p)
        log_p[[y, *given]] = 0
        return log_p

    def _expand_basis(self, column: Floats, nominal: bool) -> tuple[NDArray[Any], int]:
        """Return the basis of `column`, shape (term_count, row_count), and its main term count.

        Each term is centred in each condition and has unit norm, with 0 for missing values. Lagged
        terms follow the nonlinear ones.
        """
        layout, terms = self._layout, Terms.from_column(column, nominal)
        is_flat = layout.sample_size or not terms.main_term_count
        block = (column[:, None] if is_flat else terms(column)).T
        if layout.trend is not None:
            block = compute_ols_residuals(block.T, layout.trend).T
        for lag in range(layout.lags):
            earlier = np.roll(block[-1 if lag else 0], 1)
            block = np.vstack([block, np.where(layout.has_predecessor, earlier, np.nan)])
        observed, block = ~np.isnan(block), np.nan_to_num(block).astype(np.float32, order="C")
        for rows in layout.conditions:
            part, part_observed = block.take(rows, 1), observed.take(rows, 1)
            block[:, rows] = (
                part - part_observed * (part.sum(1) / part_observed.sum(1).clip(1))[:, None]
            )
        block /= np.linalg.norm(block, axis=1, keepdims=True).clip(1e-3)
        return block, 1 if is_flat else terms.main_term_count

    def _compute_products(self, column: int) -> NDArray[np.float32]:
        """Return the inner products of every term with each term of the column at `column`."""
        return np.vstack([block @ self._blocks[column].T for block in self._blocks])

    def _compute_autocorrelation(self, term: Floats) -> float:
        """Return the lag-1 autocorrelation of the centred `term` within clusters."""
        has_predecessor = self._layout.has_predecessor
        return float(
            (term[1:] * term[:-1])
            @ has_predecessor[1:]
            / (term @ term * has_predecessor.mean() + 1e-12)
        )

    def _compute_inflation(self, y: int, residual: Floats) -> Floats:
        """Return the variance inflation of each column's correlation with the `residual` of `y`.

        It is Kish's design effect or Bartlett's formula, times the overlap of the observed rows.
        """
        product = (self._autocorrelations * self._compute_autocorrelation(residual)).clip(0, 0.99)
        size = self._layout.cluster_size
        inflation: Floats = 1 + (size - 1) * product if size else (1 + product) / (1 - product)
        if self._spectra is not None:
            # Detrended series are not AR(1), so the formula is summed over frequencies instead.
            power = dct(residual, norm="ortho") ** 2
            inflation = np.maximum(inflation, self._spectra @ (power / power.mean().clip(1e-30)))
        if self._observed[y].all():
            return inflation
        overlap = self._observed[:, self._observed[y]].mean(axis=1) / self._observed.mean(
            axis=1
        ).clip(1e-9)
        return np.asarray(inflation * overlap.clip(1))


def _compute_tail_weights(terms: NDArray[Any]) -> Floats:
    """Return the skewness or root excess kurtosis of each of `terms`, over the root row count."""
    squares = terms * terms
    skew, excess = np.vecdot(squares, terms), np.vecdot(squares, squares) - 3 / terms.shape[1]
    return np.asarray(np.sqrt(np.maximum(skew**2, excess)))


def _compute_whitening(products: Floats) -> Floats:
    """Return the inverse Cholesky factor of `products`, which orthonormalises their terms."""
    return np.linalg.inv(np.linalg.cholesky(products + _RIDGE * np.eye(products.shape[-1])))


def _compute_log_tail(df: int, chi2: Floats) -> Floats:
    """Return the log survival function at `chi2` with `df` degrees of freedom."""
    tail = chdtrc(df, chi2)
    return np.where(tail > 1e-300, np.log(tail.clip(1e-300)), -chi2 / 2)
