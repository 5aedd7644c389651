"""The conditional proposal for one equation's coefficients, and its importance weight.

Let a be the coefficients, in units of the noise that the other equations leave unexplained. For N
rows,

    likelihood = (c · a)^N exp(−N/2 aᵀ G a)

G is the Gram matrix of the equation's terms, with each latent confounder replaced by its
conditional mean given the other residuals. The feedback vector c holds the variable's total effects
on its own parents, so it matters only on cycles. After whitening, the component along c has a χ
distribution and the others are normal. A move draws from this distribution, weighted by the prior,
to resample every equation that it changes.
"""

import math

import numpy as np

from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import (
    count_bits,
    count_trailing_zeros,
)
from causal_asp.stats.posterior.records import MAX_TERMS, Struct

# These affect only the proposal distribution, not the posterior.
_RIDGE, _LATENT_RIDGE = 1e-4, 3.0
# The ratio of the normalising constants of Student's t₄ and the standard normal.
_T_OVER_NORMAL = 0.375 * math.sqrt(2 * math.pi)


@jit_kernel
def get_bit_rank(mask: int, bit_index: int) -> int:
    """Return the number of set bits of `mask` below `bit_index`."""
    return int(count_bits(mask & (1 << bit_index) - 1))


@jit_kernel
def get_latent_rank(latent_mask: int, fit: Struct, equation: int, index: int) -> int:
    """Return the rank in `latent_mask` of the latent confounder that is term `index` of `equation`
    in `fit`.
    """
    return get_bit_rank(latent_mask, fit.term_indices[equation, index] - MAX_TERMS)


@jit_kernel
def solve_linear_system(scratch: Struct, size: int, column_count: int) -> None:
    """Run Gauss-Jordan elimination, without pivoting, on `scratch.system[:size, :column_count]` in
    place.

    The first `size` columns hold the matrix. The others hold the right-hand sides on entry and the
    solutions on return.
    """
    system = scratch.system
    for pivot in range(size):
        inverse = 1 / system[pivot, pivot]
        for column in range(pivot, column_count):
            system[pivot, column] *= inverse
        for row in range(size):
            factor = system[row, pivot]
            if row != pivot and factor != 0:
                for column in range(pivot, column_count):
                    system[row, column] -= factor * system[pivot, column]


@jit_kernel
def compute_feedback(fit: Struct, equation: int, removed_equations: int, scratch: Struct) -> float:
    """Fill `scratch.feedback` with the feedback vector c of `equation` in `fit`, and return the
    total gain of the cycles through it, or 0 if there are none.

    The other equations in the bit mask `removed_equations` are treated as having no parents.
    """
    for index in range(fit.term_counts[equation]):
        scratch.feedback[index] = index == 0
    ancestor_mask = remaining = fit.input_masks[equation] & ~removed_equations
    reached_mask = 0
    while remaining:
        input_mask = fit.input_masks[count_trailing_zeros(remaining)]
        reached_mask |= input_mask
        new_mask = input_mask & ~ancestor_mask & ~removed_equations
        ancestor_mask |= new_mask
        remaining = remaining & remaining - 1 | new_mask
    if not reached_mask >> equation & 1:
        return 0.0
    loop_mask, extended_mask = 0, 1 << equation
    while extended_mask != loop_mask:
        loop_mask = extended_mask
        for other in iter_set_bits(ancestor_mask & ~loop_mask):
            extended_mask |= (fit.input_masks[other] & extended_mask != 0) << other
    loop_mask ^= 1 << equation
    size = count_bits(loop_mask)
    for other in iter_set_bits(loop_mask):
        row = get_bit_rank(loop_mask, other)
        for column in range(size + 1):
            scratch.system[row, column] = 0
        for index in range(fit.observed_counts[other]):
            term = fit.term_indices[other, index]
            if term == equation:
                scratch.system[row, size] = -fit.coefficients[other, index]
            elif term < 63 and loop_mask >> term & 1:
                scratch.system[row, get_bit_rank(loop_mask, term)] = fit.coefficients[other, index]
    solve_linear_system(scratch, size, size + 1)
    gain = 0.0
    for index in range(1, fit.observed_counts[equation]):
        term = fit.term_indices[equation, index]
        if term < 63 and loop_mask >> term & 1:
            scratch.feedback[index] = scratch.system[get_bit_rank(loop_mask, term), size]
            gain -= scratch.feedback[index] * fit.coefficients[equation, index]
    return float(gain / fit.coefficients[equation, 0])


@jit_kernel
def fill_latent_precision(
    fit: Struct, equation_mask: int, latent_mask: int, extra_column_count: int, scratch: Struct
) -> None:
    """Fill `scratch.system` with the precision matrix of the latent confounders in `latent_mask`,
    given the residuals of the equations of `fit` in `equation_mask`.

    `extra_column_count` columns of zeros follow the matrix, for right-hand sides.
    """
    size = count_bits(latent_mask)
    for row in range(size):
        for column in range(size + extra_column_count):
            scratch.system[row, column] = row == column
    for equation in iter_set_bits(equation_mask):
        for row_term in range(fit.observed_counts[equation], fit.term_counts[equation]):
            row = get_latent_rank(latent_mask, fit, equation, row_term)
            for column_term in range(fit.observed_counts[equation], fit.term_counts[equation]):
                column = get_latent_rank(latent_mask, fit, equation, column_term)
                scratch.system[row, column] += (
                    fit.coefficients[equation, row_term] * fit.coefficients[equation, column_term]
                )


@jit_kernel
def _fill_latent_moments(
    space: Struct,
    condition: Struct,
    fit: Struct,
    equation: int,
    removed_equations: int,
    scratch: Struct,
) -> None:
    """Fill the rows of `scratch.gram` for the latent confounders of `equation`, and their
    conditional covariance `scratch.latent_covariance`.

    Both are conditional on the residuals of the equations of `fit` that are not in
    `removed_equations`.
    """
    latent_mask, informative_equations, previous_mask = fit.latent_masks[equation], 0, 0
    candidate_equations = (1 << space.equation_count) - 1 & ~removed_equations
    while previous_mask != latent_mask:
        previous_mask = latent_mask
        for other in iter_set_bits(candidate_equations & ~informative_equations):
            if fit.latent_masks[other] & latent_mask:
                latent_mask |= fit.latent_masks[other]
                informative_equations |= 1 << other
    size, observed_count, system = (
        count_bits(latent_mask),
        fit.observed_counts[equation],
        scratch.system,
    )
    latent_count = fit.term_counts[equation] - observed_count
    fill_latent_precision(fit, informative_equations, latent_mask, latent_count, scratch)
    for latent in range(latent_count):
        system[
            get_latent_rank(latent_mask, fit, equation, observed_count + latent),
            size + latent,
        ] = 1
    solve_linear_system(scratch, size, size + latent_count)

    # The conditional mean of a latent is a weighted sum of the observed terms. Summing its weights
    # first multiplies each row of `condition.moments` once, however many equations have the term.
    term_count = space.nonlinear_term_offsets[space.variable_count]
    for latent in range(latent_count):
        weights, covariances = scratch.term_weights, scratch.latent_moments[latent]
        for term in range(term_count):
            weights[term] = covariances[term] = 0
        for other in iter_set_bits(informative_equations):
            weight = 0.0
            for index in range(fit.observed_counts[other], fit.term_counts[other]):
                row = get_latent_rank(latent_mask, fit, other, index)
                weight -= system[row, size + latent] * fit.coefficients[other, index]
            for index in range(fit.observed_counts[other]):
                weights[fit.term_indices[other, index]] += weight * fit.coefficients[other, index]
        for term in range(term_count):
            if weights[term]:
                for column in range(term_count):
                    covariances[column] += weights[term] * condition.moments[term, column]
                covariances[term] -= weights[term] * fit.error_variances[term]

        gram_row = scratch.gram[observed_count + latent]
        for index in range(observed_count):
            gram_row[index] = covariances[fit.term_indices[equation, index]]
        for other_latent in range(latent + 1):
            covariance = 0.0
            for term in range(term_count):
                covariance += weights[term] * scratch.latent_moments[other_latent, term]
            gram_row[observed_count + other_latent] = covariance
        for other_latent in range(latent_count):
            row = get_latent_rank(latent_mask, fit, equation, observed_count + other_latent)
            scratch.latent_covariance[latent, other_latent] = system[row, size + latent]


@jit_kernel
def _compute_latent_variance(fit: Struct, equation: int, scratch: Struct) -> float:
    """Return the variance that the latent confounders add to `equation` of `fit`, from
    `scratch.coefficients` and `scratch.latent_covariance`.
    """
    observed_count, total = fit.observed_counts[equation], 0.0
    for row in range(observed_count, fit.term_counts[equation]):
        for column in range(observed_count, fit.term_counts[equation]):
            product = scratch.coefficients[row] * scratch.coefficients[column]
            total += (
                product * scratch.latent_covariance[row - observed_count, column - observed_count]
            )
    return total


@jit_kernel
def _compute_student_density(value: float, scale: float) -> float:
    """Return √(2π) times the density at `value` of Student's t₄ distribution with the given
    `scale`.
    """
    tail = 1 + (value / scale) ** 2 / 4
    return _T_OVER_NORMAL / (scale * tail**2 * math.sqrt(tail))


@jit_kernel
def compute_effect_density(
    space: Struct, fit: Struct, equation: int, index: int, effect_scale: float
) -> float:
    """Return √(2π) times the prior density of coefficient `index` of `equation` in `fit`.

    The prior is Student's t₄ with a scale proportional to `effect_scale`. For an observed term it
    is mixed with a narrower t₄ for small effects.
    """
    coefficient, scale = (
        fit.coefficients[equation, index],
        effect_scale * space.term_scales[equation],
    )
    if index >= fit.observed_counts[equation]:
        return _compute_student_density(coefficient, scale)
    scale *= space.term_scales[fit.term_indices[equation, index]]
    small_density = _compute_student_density(coefficient, scale * space.small_effect_scale)
    return float(
        space.small_effect_probability * small_density
        + (1 - space.small_effect_probability) * _compute_student_density(coefficient, scale)
    )


@jit_kernel
def compute_log_weight(
    space: Struct,
    condition: Struct,
    fit: Struct,
    equation: int,
    removed_equations: int,
    inverse_temperature: float,
    resample: bool,
    scratch: Struct,
) -> float:
    """Return the log ratio of posterior to proposal density for the coefficients of `equation`, or
    NaN if they are invalid.

    With `resample`, new coefficients are first drawn into `fit`. The equations in the bit mask
    `removed_equations`, which includes `equation`, are left out of the model. The likelihood of
    `condition` is raised to `inverse_temperature`; the equation's untempered log likelihood is
    added to `scratch.log_likelihood`.
    """
    observed_count, term_count, tempered_rows = (
        fit.observed_counts[equation],
        fit.term_counts[equation],
        inverse_temperature * condition.row_count,
    )
    gram, whitened_feedback, coefficients, ridge = (
        scratch.gram,
        scratch.whitened_feedback,
        scratch.coefficients,
        scratch.ridge,
    )
    compute_feedback(fit, equation, removed_equations, scratch)
    for row in range(observed_count):
        ridge[row] = _RIDGE
        for column in range(row + 1):
            row_term, column_term = (
                fit.term_indices[equation, row],
                fit.term_indices[equation, column],
            )
            gram[row, column] = condition.moments[row_term, column_term]
        gram[row, row] -= fit.error_variances[fit.term_indices[equation, row]]
    if term_count > observed_count:
        _fill_latent_moments(space, condition, fit, equation, removed_equations, scratch)
        for row in range(observed_count, term_count):
            ridge[row] = (
                _RIDGE
                + _LATENT_RIDGE
                * scratch.latent_covariance[row - observed_count, row - observed_count]
            )

    # In-place Cholesky factor L of N G + ridge, with its diagonal stored inverted.
    # `whitened_feedback` becomes L⁻¹ c.
    weight, squared_norm = 1.0, 0.0
    for row in range(term_count):
        component = scratch.feedback[row]
        diagonal = tempered_rows * gram[row, row] + ridge[row]
        for column in range(row):
            entry = tempered_rows * gram[row, column]
            for inner in range(column):
                entry -= gram[row, inner] * gram[column, inner]
            entry *= gram[column, column]
            gram[row, column] = entry
            diagonal -= entry * entry
            component -= entry * whitened_feedback[column]
        gram[row, row] = 1 / math.sqrt(diagonal)
        whitened_feedback[row] = component * gram[row, row]
        weight *= gram[row, row]
        squared_norm += whitened_feedback[row] ** 2

    if resample:
        component = math.sqrt(2 * np.random.standard_gamma((tempered_rows + 1) / 2) * squared_norm)
        for row in range(term_count):
            coefficients[row] = np.random.standard_normal()
            component -= coefficients[row] * whitened_feedback[row]
        for row in range(term_count - 1, -1, -1):
            entry = coefficients[row] + component / squared_norm * whitened_feedback[row]
            for lower_row in range(row + 1, term_count):
                entry -= gram[lower_row, row] * coefficients[lower_row]
            coefficients[row] = entry * gram[row, row]
        scale_factor = 1 / math.sqrt(1 - _compute_latent_variance(fit, equation, scratch))
        for row in range(term_count):
            fit.coefficients[equation, row] = coefficients[row] * scale_factor
    else:
        for row in range(term_count):
            coefficients[row] = fit.coefficients[equation, row]
        scale_factor = math.sqrt(1 + _compute_latent_variance(fit, equation, scratch))
        for row in range(term_count):
            coefficients[row] /= scale_factor

    # The prior is 1/θ for the equation's own coefficient θ and `compute_effect_density` for the
    # others, times the Jacobian from θ to a.
    weight *= scale_factor**3 / fit.coefficients[equation, 0]
    jacobian = ridge_penalty = quadratic_form = 0.0
    for row in range(term_count):
        jacobian += scratch.feedback[row] * coefficients[row]
        ridge_penalty += ridge[row] * coefficients[row] ** 2
        entry = coefficients[row] / gram[row, row]
        for lower_row in range(row + 1, term_count):
            entry += gram[lower_row, row] * coefficients[lower_row]
        quadratic_form += entry**2
        if row:
            weight *= scale_factor * compute_effect_density(
                space, fit, equation, row, fit.effect_scale
            )
    row_log_likelihood = math.log(jacobian) - (quadratic_form - ridge_penalty) / tempered_rows / 2
    scratch.log_likelihood += condition.row_count * row_log_likelihood
    if not jacobian > 0:
        return math.nan
    return float(tempered_rows / 2 * math.log(squared_norm) + math.log(weight) + ridge_penalty / 2)
