"""Numba kernels for Metropolis-Hastings over graphs and coefficients, with parallel tempering.

`records.py` defines the `space`, `condition`, `state`, `fit` and `scratch` records.
"""

import math

import numpy as np

from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_trailing_zeros
from causal_asp.kernels.structural_constraints import StructuralConstraints
from causal_asp.stats.posterior.equations import compute_feedback, compute_log_weight
from causal_asp.stats.posterior.non_gaussian import update_negentropy
from causal_asp.stats.posterior.nuisance import (
    propose_measurement_error,
    set_measurement_error,
    update_effect_scale,
)
from causal_asp.stats.posterior.prior import (
    VIOLATION_PENALTY,
    compute_log_prior,
    count_state_violations,
)
from causal_asp.stats.posterior.proposals import (
    draw_integer,
    propagate_tied_edges,
    propose_nonlinearity,
    propose_pair_change,
    propose_parent_change,
)
from causal_asp.stats.posterior.records import (
    LATENT_PARENTS,
    MAX_EQUATION_TERMS,
    MAX_TERMS,
    NONLINEAR_PARENTS,
    PARENTS,
    Struct,
)

# The first stage of delayed acceptance is clipped to this, since the non-Gaussian terms of the last
# stage may outweigh it.
_MAX_FIRST_STAGE_LOG_RATIO = 3.0
# A measurement-error move inverts the correlation matrix, so its probability decreases in inverse
# proportion to the variable count above this count.
_ERROR_MOVE_PROBABILITY, _ERROR_MOVE_VARIABLE_COUNT = (0.08, 10)


@jit_kernel
def _assign_terms(
    space: Struct, condition: Struct, state: Struct, equation_mask: int, fit: Struct
) -> bool:
    """Write into `fit` the terms that the graph `state` gives each equation in `equation_mask`.

    Variables that `condition` intervenes on get no parents. Return False if an equation needs more
    than `MAX_EQUATION_TERMS` terms.
    """
    for equation in iter_set_bits(equation_mask):
        y = space.equation_variables[equation]
        active_mask = (condition.intervened_mask >> y & 1) - 1
        term_count, input_mask = 1, 0
        fit.term_indices[equation, 0] = equation
        for kind in (PARENTS, NONLINEAR_PARENTS):
            offsets = space.main_term_offsets if kind == PARENTS else space.nonlinear_term_offsets
            parent_mask = state.causes[kind, y] & active_mask & ~condition.constant_mask
            for x in iter_set_bits(parent_mask | (kind == PARENTS) << y):
                for term in range(offsets[x], equation if x == y else offsets[x + 1]):
                    fit.term_indices[equation, min(term_count, MAX_EQUATION_TERMS - 1)] = term
                    input_mask |= 1 << term if kind == PARENTS else 0
                    term_count += 1
        fit.observed_counts[equation], fit.input_masks[equation] = term_count, input_mask
        fit.latent_masks[equation] = state.causes[LATENT_PARENTS, y] & active_mask
        for latent in iter_set_bits(fit.latent_masks[equation]):
            fit.term_indices[equation, min(term_count, MAX_EQUATION_TERMS - 1)] = MAX_TERMS + latent
            term_count += 1
        fit.term_counts[equation] = term_count
        if term_count > MAX_EQUATION_TERMS:
            return False
    return True


@jit_kernel
def _copy_equations(source: Struct, target: Struct, equation_mask: int) -> None:
    """Copy the terms and coefficients of the equations in `equation_mask` from the `FIT` record
    `source` to `target`.
    """
    for equation in iter_set_bits(equation_mask):
        target.term_counts[equation], target.observed_counts[equation] = (
            source.term_counts[equation],
            source.observed_counts[equation],
        )
        target.input_masks[equation], target.latent_masks[equation] = (
            source.input_masks[equation],
            source.latent_masks[equation],
        )
        for index in range(source.term_counts[equation]):
            target.term_indices[equation, index] = source.term_indices[equation, index]
            target.coefficients[equation, index] = source.coefficients[equation, index]


@jit_kernel
def _get_equation_mask(space: Struct, variable_mask: int) -> int:
    """Return the bit mask of the equations that belong to the variables in `variable_mask`."""
    equation_mask = 0
    for y in iter_set_bits(variable_mask):
        equation_mask |= (1 << space.main_term_offsets[y + 1]) - (1 << space.main_term_offsets[y])
    return equation_mask


@jit_kernel
def _sum_log_weights(
    space: Struct,
    condition: Struct,
    fit: Struct,
    priority_equations: int,
    removed_equations: int,
    inverse_temperature: float,
    resample: bool,
    scratch: Struct,
) -> float:
    """Return the sum of `compute_log_weight` over the bit mask `removed_equations`, or NaN if one
    fails.

    The equations are removed from the model and reinserted one at a time, those in
    `priority_equations` first. With `resample`, each gets new coefficients in `fit`.
    """
    total = 0.0
    while removed_equations and not math.isnan(total):
        equation = count_trailing_zeros(
            (removed_equations & priority_equations) or removed_equations
        )
        total += compute_log_weight(
            space,
            condition,
            fit,
            equation,
            removed_equations,
            inverse_temperature,
            resample,
            scratch,
        )
        removed_equations ^= 1 << equation
    return total


@jit_kernel
def _compute_log_stability_prior(
    space: Struct, fit: Struct, cyclic_mask: int, scratch: Struct
) -> float:
    """Return the sum of log(1 − |loop gain|) over the variables in `cyclic_mask`, for the
    coefficients in `fit`.

    This prior vanishes where a cycle becomes unstable. Without it, a high-gain cycle could
    transform two variables with the same parents into their sum and difference at little cost.
    """
    total = 0.0
    for y in iter_set_bits(cyclic_mask):
        equation = space.main_term_offsets[y]
        total += np.log1p(-abs(compute_feedback(fit, equation, 1 << equation, scratch)))
    return total


@jit_kernel
def _draw_acceptance(log_ratio: float) -> bool:
    """Return True with probability min(1, exp(`log_ratio`)): the Metropolis acceptance test."""
    return log_ratio > 0 or (log_ratio > -30 and np.random.random() < math.exp(log_ratio))


@jit_kernel
def _copy_causes(source: Ints, target: Ints, variable_mask: int) -> None:
    """Copy the parent masks of the variables in `variable_mask` from `source` to `target`, both of
    shape (3, variable_count).
    """
    for y in iter_set_bits(variable_mask):
        for kind in range(3):
            target[kind, y] = source[kind, y]


@jit_kernel
def _run_metropolis_steps(
    space: Struct,
    constraints: StructuralConstraints,
    conditions: Struct,
    state: Struct,
    fits: Struct,
    backups: Struct,
    inverse_temperature: float,
    step_count: int,
    scratch: Struct,
    feature_buffer: Ints,
) -> None:
    """Run `step_count` Metropolis-Hastings steps on the graph `state` and its `fits`, in place.

    `fits` holds the coefficients in each of `conditions`, and `backups` is a buffer of the same
    shape that restores them after a rejection. A step changes one measurement error or the parents
    of one or two variables, and resamples the coefficients of the affected equations. The
    likelihood is raised to `inverse_temperature`, and violations of `constraints` are penalised.
    """
    causes, previous_causes = state.causes, scratch.previous_causes
    error_move_probability = _ERROR_MOVE_PROBABILITY * min(
        1, _ERROR_MOVE_VARIABLE_COUNT / space.variable_count
    )
    _copy_causes(causes, previous_causes, (1 << space.variable_count) - 1)
    for _ in range(step_count):
        pair_index, move = draw_integer(len(space.proposal_pairs)), np.random.random()
        x, y = int(space.proposal_pairs[pair_index, 0]), int(space.proposal_pairs[pair_index, 1])
        y_equation, priority_equations, changed_mask = space.main_term_offsets[y], 0, 1 << y
        error = old_error = fits[0].error_variances[y_equation]
        log_ratio, log_prior, cyclic_mask = -math.inf, state.log_prior, state.cyclic_mask
        if move < error_move_probability and space.measurement_error_mask >> y & 1:
            error, log_ratio = propose_measurement_error(space, fits[0], y_equation)
            for child in range(space.variable_count):
                changed_mask |= (causes[PARENTS, child] >> y & 1) << child
        else:
            if move > 0.5:
                priority_equations, changed_mask = (
                    _get_equation_mask(space, 1 << x),
                    1 << x | 1 << y,
                )
                is_valid_move = propose_pair_change(space, state, x, y)
            else:
                is_valid_move = propose_parent_change(
                    space, state, x, y, draw_integer(space.variable_count)
                )
            changed_mask = propagate_tied_edges(space, state, previous_causes, changed_mask)
            is_valid_move, changed_mask = is_valid_move and changed_mask > 0, abs(changed_mask)
            if is_valid_move:
                log_ratio = propose_nonlinearity(space, state, previous_causes, changed_mask)
                log_prior, cyclic_mask = compute_log_prior(space, state, scratch)
                if space.has_constraints and log_prior > -math.inf:
                    log_prior -= VIOLATION_PENALTY * count_state_violations(
                        space, state, constraints, feature_buffer
                    )
                log_ratio += log_prior - state.log_prior

        removed_equations = _get_equation_mask(space, changed_mask)
        updated_count, log_likelihood_change = (
            len(conditions) if log_ratio > -VIOLATION_PENALTY / 2 else 0,
            0.0,
        )
        for index in range(updated_count):
            condition, fit = conditions[index], fits[index]
            _copy_equations(fit, backups[index], removed_equations)
            for sign in range(-1, 2, 2):
                if sign > 0:
                    increment = set_measurement_error(
                        space, condition, fit, y_equation, error, scratch
                    )
                    log_likelihood_change, log_ratio = (
                        log_likelihood_change + increment,
                        log_ratio + inverse_temperature * increment,
                    )
                    if math.isnan(log_ratio) or not _assign_terms(
                        space, condition, state, removed_equations, fit
                    ):
                        log_ratio = math.nan
                        break
                scratch.log_likelihood = 0
                log_ratio += sign * _sum_log_weights(
                    space,
                    condition,
                    fit,
                    priority_equations,
                    removed_equations,
                    inverse_temperature,
                    sign > 0,
                    scratch,
                )
                log_likelihood_change += sign * scratch.log_likelihood

        # Delayed acceptance: the stability prior and the non-Gaussian terms are expensive, so they
        # are evaluated only if the earlier stages accept.
        first_stage_log_ratio = (
            min(max(log_ratio, -_MAX_FIRST_STAGE_LOG_RATIO), _MAX_FIRST_STAGE_LOG_RATIO)
            if space.is_non_gaussian
            else log_ratio
        )
        is_accepted = (
            updated_count > 0
            and not math.isnan(log_ratio)
            and _draw_acceptance(first_stage_log_ratio)
        )
        log_stability_prior = 0.0
        for index in range(updated_count if is_accepted else 0):
            log_stability_prior += _compute_log_stability_prior(
                space, fits[index], cyclic_mask, scratch
            )
        is_accepted = is_accepted and _draw_acceptance(
            log_stability_prior - state.log_stability_prior
        )
        rescored_count = updated_count if is_accepted and space.is_non_gaussian else 0
        for index in range(rescored_count):
            for equation in range(space.equation_count):
                backups[index].non_gaussian_gains[equation] = fits[index].non_gaussian_gains[
                    equation
                ]
            latent_mask = 0
            for z in iter_set_bits(changed_mask):
                latent_mask |= previous_causes[LATENT_PARENTS, z]
            stale_equations = removed_equations | cyclic_mask ^ state.cyclic_mask
            increment = update_negentropy(
                space,
                conditions[index],
                fits[index],
                stale_equations,
                latent_mask,
                cyclic_mask,
                scratch,
            )
            log_likelihood_change, log_ratio = (
                log_likelihood_change + increment,
                log_ratio + inverse_temperature * increment,
            )
        if is_accepted and (
            not rescored_count or _draw_acceptance(log_ratio - first_stage_log_ratio)
        ):
            state.log_prior, state.log_stability_prior, state.cyclic_mask = (
                log_prior,
                log_stability_prior,
                cyclic_mask,
            )
            state.log_likelihood += log_likelihood_change
            _copy_causes(causes, previous_causes, changed_mask)
            continue
        _copy_causes(previous_causes, causes, changed_mask)
        for index in range(updated_count):
            _copy_equations(backups[index], fits[index], removed_equations)
            fits[index].error_variances[y_equation] = old_error
        for index in range(rescored_count):
            for equation in range(space.equation_count):
                fits[index].non_gaussian_gains[equation] = backups[index].non_gaussian_gains[
                    equation
                ]


@jit_kernel
def run_parallel_tempering(
    space: Struct,
    constraints: StructuralConstraints,
    conditions: Struct,
    states: Struct,
    fits: Struct,
    inverse_temperatures: Floats,
    state_indices: Ints,
    step_count: int,
    seed: int,
    scratch: Struct,
    feature_buffer: Ints,
    graphs: Ints,
    linear_effects: Floats,
) -> None:
    """Fill `graphs` and `linear_effects` with draws of one parallel-tempering chain, seeded with
    `seed`.

    For each draw, run `step_count` Metropolis-Hastings steps at each of `inverse_temperatures`,
    then propose swaps between adjacent temperatures. `state_indices[level]` is the index into
    `states` and `fits` of the replica at each temperature; the last row of `fits` is a buffer. The
    draws come from level 0: `graphs[draw]` receives its parent masks, and `linear_effects[draw,
    cause, effect]` its linear coefficients in the first of `conditions`.
    """
    np.random.seed(seed)
    for draw in range(len(graphs)):
        for level in range(len(inverse_temperatures)):
            state, state_fits = states[state_indices[level]], fits[state_indices[level]]
            _run_metropolis_steps(
                space,
                constraints,
                conditions,
                state,
                state_fits,
                fits[-1],
                inverse_temperatures[level],
                step_count,
                scratch,
                feature_buffer,
            )
            for index in range(len(conditions)):
                update_effect_scale(space, state_fits[index])
        for level in range(draw % 2, len(inverse_temperatures) - 1, 2):
            difference = (
                states[state_indices[level + 1]].log_likelihood
                - states[state_indices[level]].log_likelihood
            )
            if math.log(np.random.random()) < difference * (
                inverse_temperatures[level] - inverse_temperatures[level + 1]
            ):
                state_indices[level], state_indices[level + 1] = (
                    state_indices[level + 1],
                    state_indices[level],
                )
        state, fit = states[state_indices[0]], fits[state_indices[0], 0]
        _copy_causes(state.causes, graphs[draw], (1 << space.variable_count) - 1)
        for equation in range(space.equation_count):
            for index in range(1, fit.observed_counts[equation]):
                term, y = fit.term_indices[equation, index], space.equation_variables[equation]
                if term < space.equation_count and space.equation_variables[term] != y:
                    effect = -fit.coefficients[equation, index] / fit.coefficients[equation, 0]
                    linear_effects[draw, space.equation_variables[term], y] = effect
