"""The sampler's input: the correlation matrix of the same basis terms in each experimental
condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from asp.deadline import Deadline
from causal_asp.core.errors import NoProbabilityError
from causal_asp.core.statements import SCALE, Bools, Floats, Ints, Statements
from causal_asp.stats.posterior.records import MAX_EQUATIONS, MAX_SUBSAMPLE_ROWS
from causal_asp.stats.preprocessing.correlation import Correlation, compute_term_correlation
from causal_asp.stats.preprocessing.sample import Dataset, Sample
from causal_asp.stats.preprocessing.terms import Expansion

MIN_SUBSAMPLE_ROWS = 100
_RIDGE = 1e-5
SIGNIFICANCE_LEVEL = 1e-3


@dataclass(frozen=True, eq=False)
class ConditionStatistics:
    """The correlation matrix `moments` of the terms in one condition, and its effective
    `row_count`.

    `intervened_mask` and `constant_mask` are bit masks of the variables that are intervened on and
    that do not vary. `values`, of shape (subsample_size, term_count), holds the standardised terms
    of a subsample of complete rows, or is None if there are too few.
    """

    moments: Floats
    row_count: float
    intervened_mask: int = 0
    constant_mask: int = 0
    values: Floats | None = None


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """The statistics of all `conditions`. The main terms of all variables come first, then their
    nonlinear terms.

    `term_variables[term]` is the index of the term's variable. `signs[variable]` is 1 or −1 as the
    column increases or decreases with its main term, and NaN if it has several.
    `shift_log_bayes_factors[x, y]` is the log Bayes factor for x being an ancestor of y, from
    distribution shifts between conditions. `is_series` marks a time series without lagged
    variables.
    """

    variables: tuple[str, ...]
    term_variables: Ints
    is_main_term: Bools
    conditions: Sequence[ConditionStatistics]
    signs: Floats
    is_continuous: Bools
    shift_log_bayes_factors: Floats | None = None
    is_series: bool = False


def compute_sufficient_statistics(
    dataset: Dataset, shifts: Statements, deadline: Deadline
) -> SufficientStatistics:
    """Return the statistics of `dataset`, ordered by the conditions' number of targets, then by
    decreasing size.

    `shifts` are the weighted tests for distribution shifts between conditions. Raise
    `NoProbabilityError` if the conditions have different columns or need more than `MAX_EQUATIONS`
    equations, and `DeadlineExceededError` if `deadline` expires.
    """
    variables = dataset.variables
    samples = sorted(dataset.samples, key=lambda sample: (len(sample.targets), -sample.rows))
    if any(set(sample.names) != set(variables) for sample in samples):
        raise NoProbabilityError("the conditions measure different columns")
    summaries = [compute_term_correlation(sample, deadline) for sample in samples]
    # The group of a main term is its variable's index. That of a nonlinear term is offset by
    # `variable_count`.
    variable_count, groups = len(variables), list[Ints]()
    for sample, summary in zip(samples, summaries, strict=True):
        variable_indices = np.array([variables.index(name) for name in sample.names])
        groups.append(variable_indices[summary.owner] + variable_count * ~summary.main)
    group_sizes = np.max(
        [np.bincount(group, minlength=2 * variable_count) for group in groups], axis=0
    )
    group_sizes[:variable_count] = group_sizes[:variable_count].clip(1)
    if group_sizes[:variable_count].sum() > MAX_EQUATIONS:
        raise NoProbabilityError(
            f"the columns need more than {MAX_EQUATIONS} equations "
            "(one per numeric column, and k − 1 per column of k categories)"
        )
    term_groups = np.repeat(np.arange(2 * variable_count), group_sizes)
    subsamples = [_subsample_terms(sample, deadline) for sample in samples]
    conditions = [
        _build_condition_statistics(variables, sample, summary, group, term_groups, terms)
        for sample, summary, group, (terms, _) in zip(
            samples, summaries, groups, subsamples, strict=True
        )
    ]
    column_indices = [samples[0].names.index(name) for name in variables]
    signs = np.where(group_sizes[:variable_count] > 1, np.nan, subsamples[0][1][column_indices])
    term_variables, is_main_term, is_continuous = (
        term_groups % variable_count,
        term_groups < variable_count,
        ~samples[0].discrete[column_indices],
    )
    is_series = any(sample.is_series and not sample.lagged for sample in samples)
    return SufficientStatistics(
        variables,
        term_variables,
        is_main_term,
        conditions,
        signs,
        is_continuous,
        _to_log_bayes_factors(shifts),
        is_series,
    )


def select_column_scales(dataset: Dataset, deadline: Deadline) -> Dataset:
    """Return `dataset` with `linear_names` set to the columns that the other columns' terms predict
    better on the measured scale than as normal scores, in its largest sample.

    A sum of skewed effects can look log-normal, but its normal scores are not additive. The
    criterion is that of alternating conditional expectations (ACE), for these two transformations.
    """
    sample = max(dataset.samples, key=lambda sample: sample.rows)
    expansion = Expansion(sample, deadline)
    values = sample.values[~np.isnan(sample.values).any(axis=1)]
    values = values[:: 1 + len(values) // (MAX_SUBSAMPLE_ROWS + 1)]
    terms = [basis(column) for basis, column in zip(expansion.columns, values.T, strict=True)]

    def is_linear_scale_better(index: int) -> bool:
        scales = np.c_[values[:, index], terms[index][:, 0]]
        scales /= scales.std(axis=0)
        design = np.column_stack([np.ones(len(values)), *terms[:index], *terms[index + 1 :]])
        residual_variances = (scales - design @ np.linalg.lstsq(design, scales)[0]).var(axis=0)
        return bool(residual_variances[0] < residual_variances[1])

    names = tuple(
        name
        for index, name in enumerate(sample.names)
        if np.ptp(values[:, index]) and not expansion.columns[index].line
        if is_linear_scale_better(index)
    )
    return replace(dataset, samples=tuple(replace(s, linear_names=names) for s in dataset.samples))


def _build_condition_statistics(
    variables: tuple[str, ...],
    sample: Sample,
    summary: Correlation,
    sample_groups: Ints,
    term_groups: Ints,
    subsample: Floats | None,
) -> ConditionStatistics:
    """Return the correlations `summary` and the `subsample` of `sample`, rearranged into the term
    order that all conditions share.

    `sample_groups` and `term_groups` give the group of each term in the sample's order and in the
    shared order. A term that the sample lacks is uncorrelated with all others.
    """
    offsets = np.tril(sample_groups[:, None] == sample_groups, -1).sum(axis=1)
    term_indices = np.searchsorted(term_groups, sample_groups) + offsets
    moments, values = np.eye(len(term_groups)), None
    moments[np.ix_(term_indices, term_indices)] = summary.matrix + _RIDGE * np.eye(
        len(sample_groups)
    )
    if subsample is not None:
        values = np.zeros((len(subsample), len(term_groups)))
        values[:, term_indices] = subsample
    intervened_mask = sum(
        1 << index for index, name in enumerate(variables) if name in sample.targets
    )
    constant_mask = sum(1 << index for index in range(len(variables)) if index not in sample_groups)
    return ConditionStatistics(moments, summary.rows, intervened_mask, constant_mask, values)


def _subsample_terms(sample: Sample, deadline: Deadline) -> tuple[Floats | None, Floats]:
    """Return the standardised terms of evenly spaced complete rows of `sample`, and the sign of the
    association between each column and its main term.

    The terms are None if `sample` represents a covariance matrix or has too few complete rows.
    """
    if sample.sample_size:
        return None, np.ones(len(sample.names))
    expansion = Expansion(sample, deadline)
    rows = (
        np.linspace(0, sample.rows - 1, min(sample.rows, MAX_SUBSAMPLE_ROWS))
        .round()
        .astype(np.int64)
    )
    pairs = zip(expansion.columns, sample.values.T, strict=True)
    values = np.hstack([sample.remove_trend(terms(column))[rows] for terms, column in pairs])
    signs = np.array(
        [
            np.sign(t.table[-2, 0] - t.table[0, 0]) if t.main_term_count else 0
            for t in expansion.columns
        ]
    )
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) < max(MIN_SUBSAMPLE_ROWS, len(rows) / 2):
        return None, signs
    return (values - values.mean(axis=0)) / values.std(axis=0).clip(_RIDGE), signs


def _to_log_bayes_factors(shifts: Statements) -> Floats:
    """Return the weights of the tests `shifts` in log units, summed into a matrix indexed
    [intervened variable, shifted variable].
    """
    matrix = np.zeros((len(shifts.variables),) * 2)
    is_x_intervened = shifts.intervened >> shifts.x & 1 == 1
    pairs = (
        np.where(is_x_intervened, shifts.x, shifts.y),
        np.where(is_x_intervened, shifts.y, shifts.x),
    )
    np.add.at(matrix, pairs, shifts.weight / SCALE)
    return matrix


def score_nonlinear_terms(statistics: SufficientStatistics) -> Floats:
    """Return approximate log Bayes factors [test, x, y] for a dependence of y on the nonlinear
    terms of x.

    Test 0 is marginal and test 1 is conditional on the other main terms in `statistics`. Each score
    is half the excess of χ² over its critical value at `SIGNIFICANCE_LEVEL`, or 0. The sampler
    omits nonlinear terms that score 0, since they would cost time and rarely be drawn.
    """
    variable_count, main_count, term_variables = (
        len(statistics.variables),
        int(statistics.is_main_term.sum()),
        statistics.term_variables,
    )
    chi_squares, main_counts = (
        np.zeros((2, variable_count, variable_count)),
        np.bincount(term_variables[:main_count]),
    )
    for condition in statistics.conditions:
        moments = condition.moments
        precision = np.linalg.inv(moments[:main_count, :main_count])
        for x in np.unique(term_variables[main_count:]):
            nonlinear_terms = main_count + np.flatnonzero(term_variables[main_count:] == x)
            cross = moments[:main_count, nonlinear_terms]
            slopes = precision @ cross
            residual_precision = np.linalg.pinv(
                moments[np.ix_(nonlinear_terms, nonlinear_terms)] - cross.T @ slopes
            )
            partial_r_squared = (slopes @ residual_precision * slopes).sum(
                axis=1
            ) / precision.diagonal()
            for test_index, r_squared in enumerate(((cross**2).sum(axis=1), partial_r_squared)):
                chi_squares[test_index, x] += condition.row_count * np.bincount(
                    term_variables[:main_count], r_squared
                )
    degrees_of_freedom = np.outer(
        np.bincount(term_variables[main_count:], minlength=variable_count).clip(1), main_counts
    )
    chi_squares -= chdtri(degrees_of_freedom * len(statistics.conditions), SIGNIFICANCE_LEVEL)
    return np.asarray(chi_squares.clip(0) / 2 * ~np.eye(variable_count, dtype=np.bool_))


def find_separable_pairs(statistics: SufficientStatistics) -> Bools:
    """Return a boolean matrix [x, y] of the pairs in `statistics` whose partial correlations, given
    all other variables, are not significant at the 5% level.
    """
    is_main_term = statistics.is_main_term
    membership = statistics.term_variables[is_main_term][:, None] == np.arange(
        len(statistics.variables)
    )
    chi_squares = np.zeros((is_main_term.sum(),) * 2)
    for condition in statistics.conditions:
        precision = np.linalg.inv(condition.moments[np.ix_(is_main_term, is_main_term)])
        chi_squares += condition.row_count * precision**2 / np.outer(*[precision.diagonal()] * 2)
    degrees_of_freedom = np.outer(*[membership.sum(axis=0)] * 2) * len(statistics.conditions)
    return np.asarray(membership.T @ chi_squares @ membership < chdtri(degrees_of_freedom, 0.05))
