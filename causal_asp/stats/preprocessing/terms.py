"""The basis expansion of each column: a main term, and nonlinear terms orthogonal to it.

The main term of a continuous or ordinal column is its winsorised, standardised value z, or its
normal score if it is log-normal, very skewed or heavy-tailed. The nonlinear terms are z² and
cos(kπu) in its rank u. So every term is bounded, and so is the influence of a single cell.
A nominal column has one main term for each level but one. A column's terms depend on it alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from asp.deadline import Deadline
from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.stats.preprocessing.sample import Sample

_MIN_ROW_COUNTS = (20, 200, 400, 400)  # for the first, second, ... nonlinear term
MAX_SKEW, MAX_KURTOSIS = 3, 25
_MIN_LOG_NORMAL_SKEW = 0.75
# As fractions of the variance of normal scores. The second is divided by the row count.
_MAX_FIT_ERROR, _SAMPLING_ERROR = 0.002, 4
_FIT_Z, _MAX_SQUARED_ERROR = 1.5, 0.25
_TAIL_FRACTION, _MIN_TAIL_COUNT = 0.02, 2
_KNOTS = 2048
_KNOT_PROBABILITIES = ndtr(np.linspace(-5, 5, _KNOTS))
_MAX_Z = 6  # standard deviations, beyond which z² grows no more
_RANK_TOLERANCE = 1e-3
_BLOCK_CELL_COUNT = 1_000_000


@dataclass(frozen=True, eq=False)
class Terms:
    """`table` has the terms of the values up to each knot, and a last row for missing values.

    The first `main_term_count` terms are the main terms.
    """

    knots: Floats
    table: Floats
    main_term_count: int
    # The centre, scale and winsorising limits of a linear main term.
    line: tuple[float, float, float, float] | None = None

    @classmethod
    def from_column(cls, column: Floats, nominal: bool, may_be_log_normal: bool = True) -> Self:
        """Fit the expansion of `column`, which holds category codes if `nominal`. Unless
        `may_be_log_normal`, only extreme skew or kurtosis makes its main term a normal score.
        """
        ordered = np.sort(column)[: np.count_nonzero(~np.isnan(column))]  # NaN sorts last
        rows = len(ordered)
        if not rows or ordered[0] == ordered[-1]:
            return cls(np.empty(0), np.empty((1, 0)), 0)
        knots = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
        if len(knots) > _KNOTS:
            knots = np.unique(ordered[np.rint(_KNOT_PROBABILITIES * (rows - 1)).astype(np.int64)])
            knots[-1] = ordered[-1]
        cumulative_counts = np.searchsorted(ordered, knots, side="right")
        counts = np.diff(cumulative_counts, prepend=0)
        if nominal:
            indicators = np.eye(len(knots))[:, np.argsort(-counts, kind="stable")[:-1]]
            return cls(knots, _orthonormalise_functions(indicators, counts / rows), len(knots) - 1)
        z, rank = (
            (knots - ordered.mean()) / ordered.std(),
            (cumulative_counts - (counts - 1) / 2) / (rows + 1),
        )
        skew, score = abs(counts @ z**3) / rows, ndtri(rank)
        is_linear = bool(skew <= MAX_SKEW and counts @ z**4 <= MAX_KURTOSIS * rows)
        is_linear = is_linear and not (
            may_be_log_normal and skew > _MIN_LOG_NORMAL_SKEW and _is_log_normal(z, score, counts)
        )
        limits = _compute_winsor_limits(ordered)
        winsorised = ordered.clip(*limits)
        centre, scale = float(winsorised.mean()), float(winsorised.std())
        z = (knots.clip(*limits) - centre) / scale
        main = z if is_linear else score
        cosines = [np.cos(k * np.pi * rank) for k in (1, 2, 3)]
        # A skewed column may still act linearly.
        nonlinear = [main.clip(-_MAX_Z, _MAX_Z) ** 2, *([] if is_linear else [z]), *cosines]
        nonlinear_count = min(sum(rows >= needed for needed in _MIN_ROW_COUNTS), len(knots) - 2)
        table = _orthonormalise_functions(
            np.column_stack([main, *nonlinear[:nonlinear_count]]), counts / rows
        )
        return cls(knots, table, 1, (centre, scale, *limits) if is_linear else None)

    def __call__(self, column: Floats) -> Floats:
        """Return the terms of the values in `column`, shape (row_count, term_count)."""
        # A copy has the one array type that the kernel is compiled for.
        knot_indexes = _search_knots(self.knots, np.array(column, np.float64))
        terms = self.table.T.take(knot_indexes, axis=1).T  # each term is contiguous
        if self.line:
            terms[:, 0] = (column.clip(*self.line[2:]) - self.line[0]) / self.line[1]
        return terms


class Expansion:
    """The terms of all columns. `owner` gives the column behind each, and `main` its kind."""

    def __init__(self, sample: Sample, deadline: Deadline) -> None:
        self._sample, self.deadline, self.columns = sample, deadline, list[Terms]()
        for name, column, nominal in zip(
            sample.names, (sample.origin or sample).values.T, sample.nominal, strict=True
        ):
            deadline.raise_if_expired()
            self.columns.append(Terms.from_column(column, nominal, name not in sample.linear_names))
        widths = [terms.table.shape[1] for terms in self.columns]
        self.owner: Ints = np.repeat(np.arange(len(widths)), widths)
        self.main = np.concatenate(
            [np.arange(t.table.shape[1]) < t.main_term_count for t in self.columns]
        )

    def compute_scores(self) -> Floats:
        """Return the first term of each column, with 0 for missing values."""
        columns, first = np.unique(self.owner, return_index=True)
        scores = np.zeros(self._sample.values.shape)
        scores[:, columns] = np.concatenate([block[:, first] for block in self.iter_blocks()])
        return np.nan_to_num(scores, copy=False)

    def sample_rows(self, max_rows: int) -> Floats:
        """Return up to `max_rows` evenly spaced rows of the first block, with an intercept."""
        terms = next(self.iter_blocks())
        return np.insert(terms[:: -(-len(terms) // max_rows)], 0, 1, axis=1)

    def compute_scatter(self) -> tuple[Floats, Floats]:
        """Return the scatter matrix of the complete rows, and the incomplete rows themselves.

        Each row is an intercept and then the terms.
        """
        products, incomplete_rows = np.zeros((1 + len(self.owner),) * 2), []
        for terms in self.iter_blocks():
            block, missing_mask = np.insert(terms, 0, 1, axis=1), np.isnan(terms)
            is_incomplete = missing_mask.any(axis=1)
            incomplete_rows.append(block[is_incomplete & ~missing_mask.all(axis=1)])
            block[is_incomplete] = 0
            products += block.T @ block
        return products, np.ascontiguousarray(np.concatenate(incomplete_rows))

    def iter_blocks(self) -> Iterator[Floats]:
        """Yield the detrended terms in blocks of rows. The trend is fitted within each block.

        A resample takes the residuals of its origin, since a fit to repeated rows would overfit.
        """
        origin, origin_rows = self._sample.origin, self._sample.origin_rows
        if origin and origin_rows is not None and origin.trend is not None:
            yield np.vstack([*Expansion(origin, self.deadline).iter_blocks()])[origin_rows]
            return
        rows = len(self._sample.values)
        size = -(-rows // (1 + rows * len(self.owner) // _BLOCK_CELL_COUNT))
        for start in range(0, rows, size):
            self.deadline.raise_if_expired()
            part = self._sample.select_rows(slice(start, start + size))
            each = zip(self.columns, part.values.T, strict=True)
            yield part.remove_trend(np.hstack([terms(column) for terms, column in each]))


@jit_kernel
def _search_knots(knots: Floats, values: Floats) -> Ints:
    """Return `np.searchsorted(knots, values)`, which is `len(knots)` for NaN.

    All binary searches advance together without branches, which is several times faster.
    """
    indexes, width = np.zeros(len(values), np.int64), len(knots) + 1
    while width > 1:
        half = width // 2
        for row in range(len(values)):
            indexes[row] += half * (not knots[np.uint64(indexes[row] + half - 1)] >= values[row])
        width -= half
    return indexes


def _compute_winsor_limits(ordered: Floats) -> tuple[float, float]:
    """Return the lower and upper winsorising limits of the sorted values `ordered`.

    Each tail is extrapolated exponentially from its 20% and 2% quantiles to a probability of
    0.02%, which is 4.5 standard deviations for normal data. So skewed columns stay linear. A
    limit is at least twice as far from the median as the 2% quantile. Values equal to the median
    do not count, so that a point mass leaves the tails as they are.
    """
    median = ordered[len(ordered) // 2]
    others = ordered[ordered != median]
    tail = min(max(_TAIL_FRACTION, _MIN_TAIL_COUNT / len(others)), 0.2)
    outer, inner = np.quantile(others, [[tail, 1 - tail], [0.2, 0.8]], overwrite_input=True)
    factor = 2 * ndtri(_TAIL_FRACTION) / ndtri(tail)  # few rows have no 2% quantile
    limits = [median, *(outer + 2 * (outer - inner)), *(median + factor * (outer - median))]
    return float(min(limits)), float(max(limits))


def _is_log_normal(values: Floats, scores: Floats, counts: Ints) -> bool:
    """Return whether `values`, with their normal `scores` and `counts`, are shifted log-normal."""
    low, middle, high = np.interp([-_FIT_Z, 0, _FIT_Z], scores, values)
    if not low < middle < high or not (growth := np.log((high - middle) / (middle - low))):
        return False
    ratios = 1 + (values - middle) / (high - middle) * np.expm1(growth)
    fitted = np.log(ratios.clip(1e-300)) * _FIT_Z / growth
    fit_error = counts @ np.minimum((fitted - scores) ** 2, _MAX_SQUARED_ERROR) / counts.sum()
    return bool(fit_error < _MAX_FIT_ERROR + _SAMPLING_ERROR / counts.sum())


def _orthonormalise_functions(functions: Floats, probabilities: Floats) -> Floats:
    """Orthonormalise `functions` under `probabilities`, drop dependent ones and append NaNs."""
    basis = np.ones((len(probabilities), 1))
    for function in functions.T:
        residual = function - basis @ (basis.T @ (probabilities * function))
        if (norm := np.sqrt(probabilities @ residual**2)) > _RANK_TOLERANCE * np.sqrt(
            probabilities @ function**2
        ):
            basis = np.column_stack([basis, residual / norm])
    return np.vstack([basis[:, 1:], np.full(basis.shape[1] - 1, np.nan)])
