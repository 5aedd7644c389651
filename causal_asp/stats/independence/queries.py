"""Conditional-independence queries, and the result type that all tests share.

A query asks whether two variables are independent given a conditioning set. Every pair is queried
with every set up to a maximum size.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit, logit

from asp.deadline import Deadline
from causal_asp.core.bitmasks import enumerate_subset_masks, permute_mask_bits
from causal_asp.core.data_options import DEFAULT_ALPHA, DataOptions, Weighting
from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.core.statements import Bools, Floats, Ints, Statements
from causal_asp.io.limits import MAX_STATEMENTS
from causal_asp.stats.independence.tails import compute_z_squared
from causal_asp.stats.preprocessing.sample import Sample

DEFAULT_STATEMENT_BUDGET = 250_000  # the maximum of distinct statements unless max_given is set
MAX_EXHAUSTIVE_VARIABLES = 12  # up to this size, one table is tested with every set
POOLED_MAX_GIVEN = 3  # with pooled weights, larger sets slow the proof and find no more edges
type FloatsOrScalar = Floats | float  # one value per test, or one for all tests

MIN_ROWS_PER_DF = 5  # a test with fewer rows per degree of freedom has no result


@dataclass(frozen=True, eq=False)
class Queries:
    """A batch of queries: is column `x` independent of column `y` > `x`, given the set `given`?

    `given` has bitmasks of columns. Queries with the same set are contiguous.
    """

    x: Ints
    y: Ints
    given: Ints

    @classmethod
    def enumerate_all(cls, column_count: int, size: int) -> Queries:
        """Return all queries over `column_count` columns with a set of `size` members."""
        set_masks = enumerate_subset_masks(column_count, size)
        x, y = np.triu_indices(column_count, 1)
        row, pair = np.nonzero(set_masks[:, None] & (1 << x | 1 << y) == 0)
        return cls(x[pair], y[pair], set_masks[row])

    def __len__(self) -> int:
        return len(self.x)

    def select_rows(self, rows: Bools) -> Queries:
        """Return the queries for which the mask `rows` is true."""
        return Queries(self.x[rows], self.y[rows], self.given[rows])

    def iter_conditioning_sets(self) -> Iterator[tuple[int, slice]]:
        """Yield the bitmask of each conditioning set, with the slice of the queries that use it."""
        starts = np.flatnonzero(np.diff(self.given, prepend=-1)).tolist()
        for start, end in pairwise([*starts, len(self)]):
            yield int(self.given[start]), slice(start, end)

    def as_statements(self, sample: Sample, variables: tuple[str, ...]) -> Statements:
        """Return these queries on the columns of `sample` as statements over `variables`.

        The statements have the intervention targets of `sample`, and are independences of weight 0
        until the caller fills in results.
        """
        variable_indices = np.array([variables.index(name) for name in sample.names])
        intervened = sum({1 << variables.index(name) for name in sample.targets})
        endpoints = variable_indices[self.x], variable_indices[self.y]
        x, y = np.minimum(*endpoints), np.maximum(*endpoints)
        masks = (
            permute_mask_bits(self.given, variable_indices),
            np.full(len(self), intervened, np.int64),
        )
        dependent, hard = np.zeros((2, len(self)), np.bool_)
        return Statements(variables, x, y, *masks, dependent, np.zeros_like(x), hard)


def count_queries(column_counts: Sequence[int], max_given: int) -> int:
    """Return the number of queries with sets of up to `max_given` members, summed over tables that
    have `column_counts` columns.
    """
    return sum(
        math.comb(n, 2) * math.comb(n - 2, size)
        for n in column_counts
        for size in range(max_given + 1)
    )


def is_pooled(sample: Sample, options: DataOptions) -> bool:
    """Return whether `options` pool the weights of each pair in `sample` (see `adaptive`)."""
    return options.weights == Weighting.ADAPTIVE and len(sample.names) > MAX_EXHAUSTIVE_VARIABLES


def choose_max_given(samples: Sequence[Sample], options: DataOptions, note: NoteCallback) -> int:
    """Return the maximum size of a conditioning set for `samples`.

    This is `options.max_given` if set, and an InputError is raised if that exceeds the statement
    limit. Otherwise it is the largest size within the default budget, which is reported to `note`
    if it omits sets.
    """
    column_counts = [len(sample.names) for sample in samples]
    # The solver merges replicates of an experiment, so only distinct designs count.
    distinct_column_counts = [
        len(names) for names, _ in {(s.names, frozenset(s.targets)) for s in samples}
    ]
    full_size = max(column_counts) - 2
    allowed_sizes = [
        k for k in range(full_size + 1) if count_queries(column_counts, k) <= MAX_STATEMENTS
    ]
    if options.max_given is not None:
        requested_size = min(options.max_given, full_size)
        if requested_size not in allowed_sizes:
            raise InputError(
                f"max_given={options.max_given} (--max-given) makes "
                f"{count_queries(column_counts, requested_size):,} statements, and the "
                f"limit is {MAX_STATEMENTS:,}. Use --max-given {allowed_sizes[-1]}, "
                "or fewer --columns."
            )
        return requested_size
    chosen = max(
        (
            k
            for k in allowed_sizes
            if count_queries(distinct_column_counts, k) <= DEFAULT_STATEMENT_BUDGET
        ),
        default=0,
    )
    if any(is_pooled(sample, options) for sample in samples):
        chosen = min(chosen, POOLED_MAX_GIVEN)
    if len(distinct_column_counts) == 1:  # sets of size 1 separate too few pairs
        chosen = max(chosen, min(2, allowed_sizes[-1]))
    if chosen < full_size:
        note(
            f"All conditioning sets would give {count_queries(column_counts, full_size):,} "
            f"statements, so --max-given {chosen} was chosen."
        )
    return chosen


@dataclass(frozen=True, eq=False)
class CITestResults:
    """The results of a batch of queries, with one entry per query in each array.

    `log_odds` is positive where it favours independence, and NaN where there are too few rows.
    `rows` is the effective sample size. `log_p` and the partial `correlation` are NaN where a test
    does not define them. `power`, from 0 to 1, scales the weight of an independence.
    """

    log_odds: Floats
    degrees_of_freedom: Ints
    rows: Floats
    log_p: Floats
    correlation: Floats
    power: Floats

    @classmethod
    def from_log_odds(
        cls, log_odds: Floats, df: Ints, rows: FloatsOrScalar, log_p: FloatsOrScalar = np.nan
    ) -> Self:
        """Return results with `log_odds`, `df` degrees of freedom, the effective sample size `rows`
        and `log_p`. They have no correlation and a power of 1.
        """
        arrays = (np.full(len(log_odds), v, np.float64) for v in (rows, log_p, np.nan, 1))
        return cls(log_odds, df, *arrays)

    @classmethod
    def from_bayes_factors(
        cls, log_bayes_factor: Floats, df: Ints, rows: int, options: DataOptions
    ) -> Self:
        """Return results whose log odds are `log_bayes_factor`, which favours independence when
        positive, plus the log prior odds that `options` give for `rows` rows.
        """
        return cls.from_log_odds(
            log_bayes_factor + _compute_log_prior_odds(options, rows), df, rows
        )

    @classmethod
    def from_bic_calibration(
        cls, log_p: Floats, df: Ints, rows: Floats, options: DataOptions
    ) -> Self:
        """Return results whose log odds are (log `rows` − z²) / 2 plus the log prior odds.

        z is the normal score of `log_p`. This is the BIC of one coefficient with that p-value,
        whatever the degrees of freedom `df`.
        """
        log_bayes_factor = (np.log(rows.clip(1)) - compute_z_squared(log_p)) / 2
        return cls.from_log_odds(
            log_bayes_factor + _compute_log_prior_odds(options, rows.clip(1)), df, rows, log_p
        )

    @classmethod
    def from_significance_level(
        cls, log_p: Floats, df: Ints, rows: int, options: DataOptions
    ) -> Self:
        """Return results whose log odds are `log_p` − log `options.alpha`."""
        return cls.from_log_odds(log_p - math.log(options.alpha or DEFAULT_ALPHA), df, rows, log_p)

    @property
    def valid_log_odds(self) -> Floats:
        """The log odds, or NaN where a test has no degrees of freedom."""
        return np.where(self.degrees_of_freedom > 0, self.log_odds, np.nan)

    def is_informative(self, queries: Queries, column_count: int) -> Bools:
        """Return the mask of the results for `queries` that are evidence about the graph.

        Conditioning on a set also conditions on any of the `column_count` columns that it
        determines. An independence may be due to such a column, so it is kept only for the query
        whose set includes that column.
        """
        set_masks, set_indices = np.unique(queries.given, return_inverse=True)
        pair_masks = np.where(self.degrees_of_freedom > 0, 1 << queries.x | 1 << queries.y, 0)
        np.bitwise_or.at(set_masks, set_indices, pair_masks)
        determines_nothing = set_masks[set_indices] == (1 << column_count) - 1
        is_valid = (self.log_odds <= 0) | ((self.log_odds > 0) & determines_nothing)
        return np.asarray(is_valid & (self.degrees_of_freedom > 0))


QueryEvaluator = Callable[[Queries, Deadline], CITestResults]
IndependenceTest = Callable[[Sample, DataOptions, Deadline], QueryEvaluator]


def _compute_log_prior_odds(options: DataOptions, rows: Floats | int) -> Floats:
    """Return the log prior odds of independence under `options`, for the sample size `rows`.

    Adaptive weights start from even odds. Otherwise the default is 1 : 9, and increases below 500
    rows: the BIC penalty shrinks with the sample, and with fixed odds every pair would be dependent
    at 81 rows or fewer.
    """
    if options.prior is not None or options.weights == Weighting.ADAPTIVE:
        return np.asarray(logit(options.prior or 0.5))
    return np.asarray(np.log(np.maximum(1, 500 / rows)) / 2 - math.log(9))


def get_prior_probability(options: DataOptions, rows: int) -> float:
    """Return the prior probability of independence under `options`, for the sample size `rows`."""
    return options.prior or round(float(expit(_compute_log_prior_odds(options, rows))), 12)
