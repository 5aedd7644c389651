"""Run a test on every query of a data set, and convert the results to weighted statements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.data_options import DataOptions, Weighting
from causal_asp.core.errors import InputError
from causal_asp.core.statements import MAX_TOTAL_WEIGHT, SCALE, Bools, Floats, Statements
from causal_asp.stats.independence.adaptive import (
    INSEPARABLE_DEPENDENCE_WEIGHT,
    compute_log_prior_odds,
    pool_log_odds,
)
from causal_asp.stats.independence.arms import compute_shift_statements
from causal_asp.stats.independence.queries import (
    CITestResults,
    IndependenceTest,
    Queries,
    is_pooled,
)
from causal_asp.stats.preprocessing.sample import Dataset, Sample

MIN_ROWS_PER_VARIABLE = 10  # with fewer, a test given all other variables has false positives
MIN_CONCLUSIVE_POWER = 0.5  # below it, a test of N rows has the information of under √N

_Batch = tuple[Queries, CITestResults]
IMPUTED_WEIGHT_FRACTION, MIN_IMPUTED_WEIGHT = 0.5, 0.01  # the minimum stays positive after rounding


@dataclass(frozen=True, eq=False)
class WeightedStatements:
    """The weighted `statements`, and the largest set size `max_given` that was tested in full.

    `untested_count` queries had no result, and `imputed_count` of them have an imputed statement.
    `shifts` has the statements on differences between conditions, before their weights are scaled.
    `untested_pairs` are the indices of the pairs that `_find_tested_pairs` finds in no sample.
    """

    statements: Statements
    max_given: int
    untested_count: int
    imputed_count: int
    shifts: Statements
    untested_pairs: Sequence[tuple[int, int]]


def compute_weighted_statements(
    dataset: Dataset,
    test: IndependenceTest,
    options: DataOptions,
    max_given: int,
    deadline: Deadline,
    soft_deadline: Deadline,
) -> WeightedStatements:
    """Run `test` on each sample of `dataset` with sets of up to `max_given` members, and weight the
    results as `options` specify.

    Smaller sets are tested first. At `soft_deadline`, the sizes that are complete are kept. At
    `deadline`, DeadlineExceededError is raised.
    """
    evaluators = {sample: test(sample, options, deadline) for sample in dataset.samples}

    def run_batch(sample: Sample, size: int, batch_deadline: Deadline) -> _Batch:
        """Return the queries on `sample` with sets of `size` members, and their results."""
        queries = Queries.enumerate_all(len(sample.names), size)
        return queries, evaluators[sample](queries, batch_deadline)

    batches_by_size = [[run_batch(sample, 0, deadline) for sample in dataset.samples]]
    full_conditionals = {s: np.full((len(s.names),) * 2, np.nan) for s in dataset.samples}
    try:
        for size in range(1, max_given + 1):
            batches_by_size.append([run_batch(s, size, soft_deadline) for s in dataset.samples])
        for sample, matrix in full_conditionals.items():
            has_enough_rows = sample.rows >= MIN_ROWS_PER_VARIABLE * len(matrix)
            if is_pooled(sample, options) and has_enough_rows and max_given < len(matrix) - 2:
                queries, results = run_batch(sample, len(matrix) - 2, soft_deadline)
                matrix[queries.x, queries.y] = results.valid_log_odds
    except DeadlineExceededError:
        deadline.raise_if_expired()
    max_tested_size = len(batches_by_size) - 1
    parts, imputed_counts, tested_pairs = zip(
        *(
            _build_statements(dataset, sample, batches, full_conditionals[sample], options)
            for sample, *batches in zip(dataset.samples, *batches_by_size, strict=True)
        ),
        strict=True,
    )
    all_pairs = set(combinations(range(len(dataset.variables)), 2))
    within_conditions = Statements.concatenate_rows(parts)
    untested_count = sum(
        len(queries) for batches in batches_by_size for queries, _ in batches
    ) - len(within_conditions)
    between_conditions = Statements.concatenate_rows(
        [
            within_conditions.select_rows(within_conditions.x[:0]),
            *compute_shift_statements(dataset, options, deadline),
        ]
    )
    # Within a condition, a pair has one statement per set. Scale the shifts by the same number.
    multiplicity = max(
        1, round(len(within_conditions) / math.comb(len(dataset.variables), 2) / len(parts))
    )
    if any(is_pooled(sample, options) for sample in dataset.samples):
        multiplicity = INSEPARABLE_DEPENDENCE_WEIGHT
    scaled = _apply_weighting_scheme(
        between_conditions, between_conditions.weight * multiplicity / SCALE, options
    )
    combined = Statements.concatenate_rows([within_conditions, scaled])
    if combined.weight.sum(dtype=float) > MAX_TOTAL_WEIGHT:
        raise InputError(
            f"The total weight exceeds {MAX_TOTAL_WEIGHT:,}, the limit for exact sums. "
            f"Lower max_given (--max-given), which is {max_tested_size}."
        )
    order = np.lexsort([combined.given, combined.y, combined.x, combined.intervened])
    return WeightedStatements(
        combined.select_rows(order),
        max_tested_size,
        untested_count + sum(imputed_counts),
        sum(imputed_counts),
        between_conditions,
        sorted(all_pairs.difference(*tested_pairs)),
    )


def _build_statements(
    dataset: Dataset,
    sample: Sample,
    batches: Sequence[_Batch],
    full_conditional: Floats,
    options: DataOptions,
) -> tuple[Statements, int, set[tuple[int, int]]]:
    """Return the statements for the `batches` of `sample`, the number that are imputed, and the
    pairs that are conclusively tested.

    `full_conditional` is the matrix of each pair's log odds given all other variables, with NaN
    where that test was not run.
    """
    arrays = ([*vars(queries).values(), *vars(results).values()] for queries, results in batches)
    x, y, given, *result_arrays = map(np.concatenate, zip(*arrays, strict=True))
    queries, results = Queries(x, y, given), CITestResults(*result_arrays)
    column_count = len(sample.names)
    if options.weights == Weighting.ADAPTIVE:
        prior = compute_log_prior_odds(x, y, results.valid_log_odds, full_conditional, results.rows)
        results = replace(results, log_odds=results.valid_log_odds + prior)
    is_informative = results.is_informative(queries, column_count)
    log_odds, is_untested = results.valid_log_odds, np.isnan(results.valid_log_odds)
    if not callable(options.test):  # a custom test omits results deliberately
        log_odds = _impute_dependences(queries, log_odds, column_count)
    is_imputed = is_untested & ~np.isnan(log_odds)
    is_kept = is_informative | is_imputed
    tests = replace(
        queries.as_statements(sample, dataset.variables),
        dependent=log_odds < 0,
        p_value=np.exp(np.where(is_untested, np.nan, results.log_p)),
        correlation=np.where(is_untested, np.nan, results.correlation),
    )
    kept_log_odds = log_odds[is_kept]
    if is_pooled(sample, options):
        kept_log_odds = pool_log_odds(queries.select_rows(is_kept), kept_log_odds, column_count)
    weight = np.abs(kept_log_odds) * np.where(tests.dependent, 1, results.power)[is_kept]
    weighted = _apply_weighting_scheme(
        tests.select_rows(is_kept), weight, options, is_imputed[is_kept]
    )
    is_conclusive = is_informative & (tests.dependent | (results.power >= MIN_CONCLUSIVE_POWER))
    return weighted, int(is_imputed.sum()), _find_tested_pairs(tests, is_conclusive)


def _find_tested_pairs(tests: Statements, is_conclusive: Bools) -> set[tuple[int, int]]:
    """Return the pairs of variable indices that a conclusive one of `tests` finds independent, or
    whose tests are all conclusive. `is_conclusive` marks the tests with an answer and power."""
    size = len(tests.variables)
    pairs = tests.x * size + tests.y
    separated = pairs[is_conclusive & ~tests.dependent]
    tested = np.union1d(separated, np.setdiff1d(pairs, pairs[~is_conclusive]))
    return {divmod(pair, size) for pair in tested.tolist()}


def _apply_weighting_scheme(
    statements: Statements, weight: Floats, options: DataOptions, is_imputed: Bools | bool = False
) -> Statements:
    """Return `statements` with integer weights under the scheme `options.weights`.

    `weight` has absolute log odds, and an infinite weight makes a statement hard. The scheme
    hard-dependences leaves the statements in `is_imputed` soft.
    """
    if options.weights == Weighting.CONSTANT:
        weight = np.ones_like(weight)
    elif options.weights == Weighting.HARD_DEPENDENCES:
        weight = np.where(statements.dependent & np.logical_not(is_imputed), np.inf, 1.0)
    hard = np.isinf(weight)
    integer_weight = np.rint(np.where(hard, 0, weight) * SCALE).astype(np.int64)
    return replace(statements, weight=integer_weight, hard=hard)


def _impute_dependences(queries: Queries, log_odds: Floats, column_count: int) -> Floats:
    """Return `log_odds` with dependences imputed for NaNs, so that separation requires evidence.

    A query with no statement has no cost, so an untested set could separate any pair. Such a query
    becomes a dependence if the pair is dependent given each subset that is one variable smaller,
    with half the weight of the weakest of those. `queries`, over `column_count` columns, must
    include all these subsets.
    """
    if not np.isnan(log_odds).any():
        return log_odds
    keys = (queries.x * column_count + queries.y) << column_count | queries.given
    order, sizes, filled = keys.argsort(), np.bitwise_count(queries.given), log_odds.copy()
    for size in range(1, sizes.max() + 1):
        untested_indices = np.flatnonzero(np.isnan(filled) & (sizes == size))
        weakest = np.full(len(untested_indices), -np.inf)
        for column in range(column_count):
            has_column = keys[untested_indices] >> column & 1 == 1
            subset_indices = order[
                keys.searchsorted(keys[untested_indices[has_column]] ^ 1 << column, sorter=order)
            ]
            weakest[has_column] = np.maximum(weakest[has_column], filled[subset_indices])
        imputed = np.minimum(IMPUTED_WEIGHT_FRACTION * weakest, -MIN_IMPUTED_WEIGHT)
        filled[untested_indices] = np.where(weakest < 0, imputed, np.nan)
    return filled
