"""Nuisance parameters of the sampler: the scale of the effects, and each column's measurement
error.

The model subtracts a column's error variance from its observed variance. The likelihood is then
taken relative to that of the saturated graph, so that only a better fit favours an error.
"""

import math

import numpy as np

from causal_asp.kernels.compilation import jit_kernel
from causal_asp.stats.posterior.equations import compute_effect_density, solve_linear_system
from causal_asp.stats.posterior.records import Struct


@jit_kernel
def update_effect_scale(space: Struct, fit: Struct) -> None:
    """Run one Metropolis step on `fit.effect_scale`, whose log-normal prior is in `space`."""
    proposed_scale = fit.effect_scale * math.exp(
        np.random.standard_normal() * space.effect_scale_log_sd / 2
    )
    log_ratio = (
        math.log(fit.effect_scale / space.median_effect_scale) ** 2
        - math.log(proposed_scale / space.median_effect_scale) ** 2
    )
    log_ratio /= 2 * space.effect_scale_log_sd**2
    for equation in range(space.equation_count):
        for index in range(1, fit.term_counts[equation]):
            old_density = compute_effect_density(space, fit, equation, index, fit.effect_scale)
            log_ratio += math.log(
                compute_effect_density(space, fit, equation, index, proposed_scale) / old_density
            )
    if math.log(np.random.random()) < log_ratio:
        fit.effect_scale = proposed_scale


@jit_kernel
def propose_measurement_error(space: Struct, fit: Struct, term: int) -> tuple[float, float]:
    """Return a proposed error variance for `term`, and its log ratio of prior to proposal density.

    The variance is 0 with probability 1/2 and otherwise drawn from its uniform prior. The log ratio
    is −∞ if the variance equals the current one in `fit`.
    """
    error = max(0.0, space.max_error_variances[term] * (2 * np.random.random() - 1))
    other_count = 0
    for other in range(space.equation_count):
        other_count += other != term and fit.error_variances[other] > 0
    if error == fit.error_variances[term]:
        return error, -math.inf
    new_count, old_count = other_count + (error > 0), other_count + (fit.error_variances[term] > 0)
    return error, space.error_count_log_prior[new_count] - space.error_count_log_prior[old_count]


@jit_kernel
def set_measurement_error(
    space: Struct, condition: Struct, fit: Struct, term: int, error: float, scratch: Struct
) -> float:
    """Set the error variance of `term` in `fit` to `error`, and return the resulting decrease in
    the saturated graph's log likelihood for `condition`.

    The result is NaN if `error` exceeds the term's residual variance.
    """
    if error == fit.error_variances[term]:
        return 0.0
    size, system = space.equation_count, scratch.system
    for row in range(size):
        for column in range(size):
            system[row, column] = condition.moments[row, column]
        system[row, row] -= fit.error_variances[row]
        system[row, size] = row == term
    solve_linear_system(scratch, size, size + 1)
    increase, fit.error_variances[term] = error - fit.error_variances[term], error
    return float(condition.row_count * np.log1p(-increase * system[term, size]) / 2)
