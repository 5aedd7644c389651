"""The log-likelihood gain from non-Gaussian and heteroscedastic noise.

A sum of independent sources is closer to Gaussian than the sources are, so the true causal
direction gives the least Gaussian residuals. Without this term, a nonlinear edge could make a
uniform or skewed cause appear to be the effect.

Each source, an equation's noise or a latent confounder, is estimated linearly from the residuals.
The sum of the estimates' negentropies, each weighted by the fraction of the source's variance that
it recovers, is at most the residuals' joint negentropy (the Brascamp-Lieb inequality), with
equality if there are no latent confounders.

The log standard deviation of a noise may be linear in the parents. Otherwise a nonlinear edge in
the wrong direction would fit heteroscedastic data better.
"""

import math

import numpy as np
from scipy.special import ndtr

from causal_asp.core.statements import Floats
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_bits
from causal_asp.stats.posterior.equations import (
    fill_latent_precision,
    get_latent_rank,
    solve_linear_system,
)
from causal_asp.stats.posterior.records import BIN_COUNT, CONTRAST_COUNT, Struct

# The histogram covers this many standard deviations on each side of 0.
MAX_Z_SCORE = 4.0


def build_contrasts() -> Floats:
    """Return the contrast functions at the histogram's bin centres, shape (BIN_COUNT,
    CONTRAST_COUNT).

    They are cosines of the normal CDF, made orthonormal under the standard normal distribution and
    orthogonal to 1, z and z².
    """
    bin_edges = np.linspace(-MAX_Z_SCORE, MAX_Z_SCORE, BIN_COUNT + 1)
    z, root_masses = (
        (bin_edges[1:] + bin_edges[:-1]) / 2,
        np.sqrt(np.diff(ndtr(bin_edges)))[:, None],
    )
    cosines = np.cos(np.outer(ndtr(z), np.arange(1, CONTRAST_COUNT + 1)) * np.pi)
    return np.asarray(
        np.linalg.qr(np.column_stack([z**0, z, z**2, cosines]) * root_masses)[0][:, 3:]
        / root_masses
    )


@jit_kernel
def _estimate_negentropy(space: Struct, condition: Struct, scratch: Struct) -> float:
    """Return the negentropy, in nats per row, of the zero-mean `scratch.source`, estimated from the
    means of `space.contrasts` over the subsample of `condition`.
    """
    row_count, source, sums = condition.subsample_size, scratch.source, scratch.contrast_sums
    sum_of_squares = 0.0
    for row in range(0, row_count - 1, 2):
        sum_of_squares += source[row] ** 2 + source[row + 1] ** 2
    bins_per_unit = np.float32(
        BIN_COUNT / 2 / MAX_Z_SCORE / math.sqrt(sum_of_squares / row_count + 1e-30)
    )
    for bin_index in range(BIN_COUNT):
        scratch.bin_counts[bin_index] = 0
    for row in range(row_count):
        bin_position = source[row] * bins_per_unit + np.float32(BIN_COUNT / 2)
        scratch.bin_indices[row] = np.uint32(
            min(max(bin_position, np.float32(0)), np.float32(BIN_COUNT - 1))
        )
    for row in range(row_count):
        scratch.bin_counts[scratch.bin_indices[row]] += 1
    for k in range(CONTRAST_COUNT):
        sums[k] = 0
    for bin_index in range(BIN_COUNT):
        count = scratch.bin_counts[bin_index]
        if count:
            for k in range(CONTRAST_COUNT):
                sums[k] += count * space.contrasts[bin_index, k]
    excess, null_variance = 0.0, 1 / min(row_count, condition.row_count)
    for k in range(CONTRAST_COUNT):
        # The AIC penalty for the first two contrasts, and twice that for the others.
        excess += max(0.0, (sums[k] / row_count) ** 2 - null_variance * (2 if k < 2 else 4))
    return math.log1p(excess) / 2


@jit_kernel
def _remove_heteroscedasticity(condition: Struct, parent_mask: int, scratch: Struct) -> float:
    """Divide `scratch.source` by a scale that is log-linear in each term of `parent_mask`, where
    BIC favours that, and return the log-likelihood gain per row of `condition`.

    The source is first regressed out of each parent, since a latent confounder can correlate the
    two.
    """
    row_count, source, gain = condition.subsample_size, scratch.source, 0.0
    bic_penalty = math.log(condition.row_count) / min(row_count, condition.row_count) / 2
    for term in iter_set_bits(parent_mask):
        parent = condition.values[term]
        sum_of_squares = cross_product = absolute_sum = absolute_cross_product = signed_squares = (
            np.float32(0)
        )
        for row in range(row_count):
            sum_of_squares += source[row] ** 2
            cross_product += source[row] * parent[row]
            absolute_sum += abs(source[row])
            absolute_cross_product += abs(source[row]) * parent[row]
            signed_squares += abs(source[row]) * source[row]
        parent_on_source = cross_product / sum_of_squares
        slope = (absolute_cross_product - parent_on_source * signed_squares) / absolute_sum
        if slope**2 > bic_penalty:
            rescaled_squares = log_scale_sum = np.float32(0)
            for row in range(row_count):
                log_scale = slope * min(
                    max(parent[row] - parent_on_source * source[row], -MAX_Z_SCORE), MAX_Z_SCORE
                )
                source[row] *= math.exp(-log_scale)
                rescaled_squares, log_scale_sum = (
                    rescaled_squares + source[row] ** 2,
                    log_scale_sum + log_scale,
                )
            gain += (
                math.log(sum_of_squares / rescaled_squares) / 2
                - log_scale_sum / row_count
                - bic_penalty
            )
    return gain


@jit_kernel
def _compute_source_gain(
    space: Struct,
    condition: Struct,
    fit: Struct,
    equation_mask: int,
    parent_mask: int,
    scratch: Struct,
) -> float:
    """Return the log-likelihood gain in `condition` from the negentropy of one source and its
    heteroscedasticity in `parent_mask`.

    The source is the sum of the residuals of the equations of `fit` in `equation_mask`, weighted by
    `scratch.coefficients`.
    """
    term_count, row_count, term_weights = (
        space.nonlinear_term_offsets[space.variable_count],
        condition.subsample_size,
        scratch.term_weights,
    )
    for term in range(term_count):
        term_weights[term] = 0
    for equation in iter_set_bits(equation_mask):
        for index in range(fit.observed_counts[equation]):
            contribution = scratch.coefficients[equation] * fit.coefficients[equation, index]
            term_weights[fit.term_indices[equation, index]] += contribution
    for row in range(row_count):
        scratch.source[row] = 0
    for term in range(term_count):
        weight = np.float32(term_weights[term])
        if weight:
            for row in range(row_count):
                scratch.source[row] += weight * condition.values[term, row]
    gain = _remove_heteroscedasticity(condition, parent_mask, scratch)
    return float(condition.row_count * (gain + _estimate_negentropy(space, condition, scratch)))


@jit_kernel
def update_negentropy(
    space: Struct,
    condition: Struct,
    fit: Struct,
    equation_mask: int,
    latent_mask: int,
    cyclic_mask: int,
    scratch: Struct,
) -> float:
    """Recompute `fit.non_gaussian_gains` after a move, and return the change in log likelihood.

    This covers the equations in `equation_mask`, the children of their former latent confounders
    `latent_mask`, and all equations connected to these by latent confounders. Each variable must
    have one equation. Variables in `cyclic_mask` stay homoscedastic, since the likelihood has no
    Jacobian term for their scale.
    """
    previous_count = gain = 0.0
    while previous_count != count_bits(equation_mask) + count_bits(latent_mask):
        previous_count = count_bits(equation_mask) + count_bits(latent_mask)
        for equation in range(space.equation_count):
            if equation_mask >> equation & 1 or fit.latent_masks[equation] & latent_mask:
                equation_mask |= 1 << equation
                latent_mask |= fit.latent_masks[equation]
    size, system, weights = count_bits(latent_mask), scratch.system, scratch.gram
    fill_latent_precision(fit, equation_mask, latent_mask, size, scratch)
    for row in range(size):
        system[row, size + row] = 1
    solve_linear_system(scratch, size, 2 * size)

    # weights[equation, latent] is the weight of the equation's residual in the estimate of the
    # latent.
    for equation in iter_set_bits(equation_mask):
        gain -= fit.non_gaussian_gains[equation]
        fit.non_gaussian_gains[equation] = 0
        for row in range(size):
            weights[equation, row] = 0
            for index in range(fit.observed_counts[equation], fit.term_counts[equation]):
                column = size + get_latent_rank(latent_mask, fit, equation, index)
                weights[equation, row] += system[row, column] * fit.coefficients[equation, index]

    scored_latents = 0
    for equation in iter_set_bits(equation_mask):
        for index in range(fit.observed_counts[equation], fit.term_counts[equation]):
            row = get_latent_rank(latent_mask, fit, equation, index)
            if not scored_latents >> row & 1:
                scored_latents |= 1 << row
                for other in range(space.equation_count):
                    scratch.coefficients[other] = weights[other, row]
                recovered_fraction = 1 - system[row, size + row]
                latent_gain = _compute_source_gain(space, condition, fit, equation_mask, 0, scratch)
                fit.non_gaussian_gains[equation] += recovered_fraction * latent_gain
        for other in range(space.equation_count):
            scratch.coefficients[other] = other == equation
            for index in range(fit.observed_counts[equation], fit.term_counts[equation]):
                row = get_latent_rank(latent_mask, fit, equation, index)
                scratch.coefficients[other] -= (
                    weights[other, row] * fit.coefficients[equation, index]
                )
        recovered_fraction, parent_mask = (
            scratch.coefficients[equation],
            fit.input_masks[equation] & (cyclic_mask >> equation & 1) - 1,
        )
        fit.non_gaussian_gains[equation] += recovered_fraction * _compute_source_gain(
            space, condition, fit, equation_mask, parent_mask, scratch
        )
        gain += fit.non_gaussian_gains[equation]
    return gain
