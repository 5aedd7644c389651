"""Model misspecification, measured as dependence between residuals, and the warnings about it.

The measure is a smooth test of independence on ranks, with a cosine basis. The sum of the squared
correlations between the cosine terms of two residuals is about twice their mutual information,
which is the log likelihood that the model loses per row. The universal threshold is subtracted from
each squared correlation.

A dependence array is indexed [cosine term of x, cosine term of y, x, y].
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtri

from causal_asp.core.statements import Bools, Floats
from causal_asp.stats.posterior.records import MAX_SUBSAMPLE_ROWS, Struct
from causal_asp.stats.posterior.sufficient_statistics import (
    SIGNIFICANCE_LEVEL,
    SufficientStatistics,
)

COSINE_TERM_COUNT = 4
# A pair with more dependence than this gets a warning.
MIN_REPORTED_DEPENDENCE = 0.05
# Assumed for each discrete column, which cannot be tested.
DISCRETE_COLUMN_DEPENDENCE = 0.02
MAX_REPORTED_PAIRS = 3


def measure_copula_dependence(statistics: SufficientStatistics) -> Floats:
    """Return the dependence array of the whitened normal scores in `statistics`, averaged over
    conditions. Under a Gaussian copula, these scores are independent.
    """
    dependences = [
        _measure_score_dependence(statistics, condition.values, condition.row_count)
        for condition in statistics.conditions
        if condition.values is not None
    ]
    zeros = np.zeros((COSINE_TERM_COUNT, COSINE_TERM_COUNT, *(len(statistics.variables),) * 2))
    return np.asarray(np.mean(dependences or [zeros], axis=0))


def measure_equation_dependence(
    statistics: SufficientStatistics, conditions: Struct, fits: Sequence[Struct]
) -> Floats:
    """Return the mean dependence array of the equations' residuals in the `CONDITION` records
    `conditions`.

    `fits[chain][condition]` holds the coefficients of each chain's last draw. Pairs that share a
    latent confounder are skipped.
    """
    variable_count, dependences = len(statistics.variables), []
    for chain_fits in fits:
        for condition, fit in zip(conditions, chain_fits, strict=True):
            values, latent_masks = (
                condition["values"][:, : condition["subsample_size"]],
                fit["latent_masks"][:variable_count],
            )
            terms = [
                fit["term_indices"][equation, : fit["observed_counts"][equation]]
                for equation in range(variable_count)
            ]
            residuals = np.array(
                [
                    fit["coefficients"][equation, : len(indices)] @ values[indices]
                    for equation, indices in enumerate(terms)
                ]
            )
            varies = values[:variable_count].any(axis=1)
            is_tested = (latent_masks[:, None] & latent_masks == 0) & np.outer(varies, varies)
            dependences.append(
                _measure_rank_dependence(residuals, condition["row_count"], is_tested)
            )
    return np.asarray(np.mean(dependences, axis=0))


def estimate_undetectable_dependence(statistics: SufficientStatistics) -> float:
    """Return the total dependence that could go undetected in `statistics`: the test's threshold at
    its sample size, plus a constant for each discrete column.
    """
    conditions = statistics.conditions
    row_counts = [
        min(condition.row_count, len(condition.values))
        for condition in conditions
        if condition.values is not None
    ]
    discrete_count = np.count_nonzero(~statistics.is_continuous)
    return (
        _compute_universal_threshold(len(statistics.variables))
        / max(row_counts, default=MAX_SUBSAMPLE_ROWS)
        + DISCRETE_COLUMN_DEPENDENCE * discrete_count
    )


def has_non_gaussian_column(statistics: SufficientStatistics) -> bool:
    """Return whether a joint Jarque-Bera test rejects normality of the main terms in any condition
    of `statistics`.
    """
    for condition in statistics.conditions:
        assert condition.values is not None
        z = condition.values[:, statistics.is_main_term & condition.values.any(axis=0)]
        deviations = (z**3).mean(axis=0) ** 2 / 6 + ((z**4).mean(axis=0) - 3) ** 2 / 24
        if min(condition.row_count, len(z)) * deviations.sum() > chdtri(
            2 * z.shape[1], SIGNIFICANCE_LEVEL
        ):
            return True
    return False


def iter_dependence_warnings(
    dependences: Sequence[Floats], variables: Sequence[str]
) -> Iterator[str]:
    """Yield warnings that name the pairs of `variables` whose residuals are dependent under every
    model.

    `dependences` holds one dependence array per model. Cosine terms of odd frequency (even index)
    measure location, and those of even frequency measure scale.
    """
    pair_dependence = np.triu(np.sum(dependences, axis=(1, 2)).min(axis=0))
    jointly_extreme, misspecified = dict[str, None](), list[str]()
    for flat_index in np.argsort(-pair_dependence, axis=None, kind="stable")[
        : min(MAX_REPORTED_PAIRS, (pair_dependence > MIN_REPORTED_DEPENDENCE).sum())
    ]:
        x, y = np.unravel_index(flat_index, pair_dependence.shape)
        x_term, y_term = np.unravel_index(
            dependences[-1][:, :, x, y].argmax(), (COSINE_TERM_COUNT, COSINE_TERM_COUNT)
        )
        if x_term % 2 and y_term % 2:
            jointly_extreme |= dict.fromkeys([variables[x], variables[y]])
        else:
            response, predictor = (x, y) if x_term % 2 else (y, x)
            misspecified.append(f"{variables[response]} (with {variables[predictor]})")
    if jointly_extreme:
        yield (
            f"These variables are extreme in the same rows: {', '.join(jointly_extreme)}. "
            "The model does not capture this tail dependence, which can arise when groups are "
            "pooled. Try adding a column for the group, or analyse each group separately."
        )
    if misspecified:
        yield (
            "The residuals show nonlinearity or heteroscedasticity that the model does not "
            f"capture in {', '.join(misspecified)}. Try a ratio or difference of the two "
            "variables, or discretise the second."
        )


def _measure_score_dependence(
    statistics: SufficientStatistics, values: Floats, row_count: float
) -> Floats:
    """Return the dependence array of the continuous columns in the subsample `values` of a
    condition with `row_count` rows, after regressing out the other columns and whitening.
    """
    terms, term_variables = (
        values[:, statistics.is_main_term],
        statistics.term_variables[statistics.is_main_term],
    )
    is_continuous = statistics.is_continuous[term_variables] & terms.any(axis=0)
    others, scores = terms[:, ~is_continuous], terms[:, is_continuous]
    if others.size:
        scores = scores - others @ np.linalg.lstsq(others, scores)[0]
    left, _, right = np.linalg.svd(scores, full_matrices=False)
    residuals = np.zeros((len(statistics.variables), len(terms)))
    residuals[term_variables[is_continuous]] = (left @ right).T
    varies = residuals.any(axis=1)
    return _measure_rank_dependence(residuals, row_count, np.outer(varies, varies))


def _measure_rank_dependence(residuals: Floats, effective_rows: float, is_tested: Bools) -> Floats:
    """Return the dependence array of `residuals`, shape (variable_count, subsample_size), for the
    pairs where `is_tested[x, y]` is true. `effective_rows` caps the sample size of the threshold.
    """
    variable_count, subsample_size = residuals.shape
    ranks = (residuals.argsort().argsort() + 0.5) / subsample_size
    cosines = np.cos(np.pi * np.arange(1, COSINE_TERM_COUNT + 1)[:, None, None] * ranks).reshape(
        -1, subsample_size
    )
    squared_correlations = (2 * cosines @ cosines.T / subsample_size).reshape(
        COSINE_TERM_COUNT, variable_count, COSINE_TERM_COUNT, variable_count
    ).swapaxes(1, 2) ** 2
    excess = (
        squared_correlations
        - _compute_universal_threshold(variable_count) / min(effective_rows, subsample_size)
    ).clip(0)
    return np.asarray(excess * (is_tested & ~np.eye(variable_count, dtype=np.bool_)))


def _compute_universal_threshold(variable_count: int) -> float:
    """Return the universal threshold 2 log m for the m squared z-scores of the cosine terms of
    `variable_count` variables.
    """
    return 2 * math.log(COSINE_TERM_COUNT**2 * variable_count**2)
