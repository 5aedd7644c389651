"""Dual multipliers for the linear relaxation, by coordinate ascent on a proximal dual.

To minimise c·x subject to Ax ≥ b in the unit box, add the proximal term Σ (x − centre)² / 2τ. For
multipliers y, the minimiser is then x(y) = clip(centre − τ (c − Aᵀy)). Changing one multiplier by
its row's residual divided by the row's curvature never decreases the dual, so no line search is
needed and the iteration cannot diverge. Moving the centre towards x(y) periodically makes x and y
converge to the optimum of the linear program.

Sixteen rows are updated at once, one per SIMD lane. A variable that occurs in several of them is
counted that many times in their curvatures.

Rounding errors here cannot invalidate a proof: `integer_bound.py` derives a valid bound from any
multipliers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.simd import (
    VECTOR_BYTES,
    broadcast_scalar,
    gather_vector,
    load_vector,
    maximum,
    minimum,
    scatter_add,
    store_vector,
)
from causal_asp.solver.relaxation.sparse_constraints import (
    FREE,
    MAX_SORTED_LENGTH,
    Int8Array,
    SparseConstraints,
    UInt32Array,
)

Float32Array = NDArray[np.float32]

SWEEP_COUNT = 24
# Over-relaxation factors for the multipliers and the centre. Convergence requires values below 2.
_SOR_FACTOR = 1.2
_CENTRE_STEP_FACTOR = 1.5
_LANE_COUNT = VECTOR_BYTES // 4


class _BlockedMatrix(NamedTuple):
    """The constraint matrix in blocks of 16 rows, one row per SIMD lane.

    The terms of block b are the vectors `block_start[b]` to `block_start[b + 1]` (exclusive) of
    `column` and `coefficient`. Padding terms have the coefficient 0.
    """

    row_slot: Ints  # of each row: block * _LANE_COUNT + lane
    block_start: Ints
    column: UInt32Array
    coefficient: Float32Array


@jit_kernel
def run_dual_ascent(
    constraints: SparseConstraints, cost: Ints, domain: Int8Array, lp_solution: Floats, scale: float
) -> Floats:
    """Run `SWEEP_COUNT` sweeps of dual ascent on min `cost`·x subject to `constraints`.

    `lp_solution` and the multipliers and inactive flags of `constraints` are updated in place.
    Return the multipliers averaged over the second half of the sweeps, which give a more stable
    bound. `constraints` must contain no variable that `domain` fixes. A smaller `scale`, in cost
    units, gives longer primal steps.
    """
    centre, unclipped, tau = _initialize_proximal_terms(
        constraints, cost, domain, lp_solution, scale
    )
    row_slot, block_start, column, coefficient = matrix = _build_blocked_matrix(
        constraints, len(cost)
    )
    scaled_coefficient, step_size = _compute_step_sizes(matrix, tau)
    # Single precision suffices for the change in a multiplier, but not for the multiplier itself.
    rhs, min_change = np.zeros(len(step_size), np.float32), np.zeros(len(step_size), np.float32)
    change, change_sum = np.zeros(len(step_size), np.float32), np.zeros(len(step_size), np.float32)
    for row in range(len(row_slot)):
        rhs[row_slot[row]], min_change[row_slot[row]] = (
            constraints.rhs[row],
            -constraints.multiplier[row],
        )
    zero, one = broadcast_scalar(np.float32(0)), broadcast_scalar(np.float32(1))
    for sweep in range(SWEEP_COUNT):
        is_recent = broadcast_scalar(np.float32(2 * sweep >= SWEEP_COUNT))
        for block in range(len(block_start) - 1):
            residual = load_vector(rhs, block)
            for k in range(block_start[block], block_start[block + 1]):
                value = minimum(maximum(gather_vector(unclipped, column, k), zero), one)
                residual = residual - load_vector(coefficient, k) * value
            before = load_vector(change, block)
            after = maximum(
                before + residual * load_vector(step_size, block), load_vector(min_change, block)
            )
            store_vector(change, block, after)
            store_vector(change_sum, block, load_vector(change_sum, block) + is_recent * after)
            for k in range(block_start[block], block_start[block + 1]):
                scatter_add(
                    unclipped, column, k, load_vector(scaled_coefficient, k) * (after - before)
                )
        if sweep % 2:
            for j in range(len(cost)):
                value = min(max(unclipped[j], np.float32(0)), np.float32(1))
                centre_step = np.float32(_CENTRE_STEP_FACTOR) * (value - centre[j])
                centre[j] += centre_step
                unclipped[j] += centre_step
    for j in range(len(cost)):
        lp_solution[j] = min(max(centre[j], 0), 1)
    average = np.empty(len(row_slot))
    for row, slot in enumerate(row_slot):
        mean_change, before = change_sum[slot] / (SWEEP_COUNT // 2), constraints.multiplier[row]
        constraints.is_inactive[row] = (
            change[slot] <= min_change[slot] and mean_change <= 0.9999 * min_change[slot]
        )
        average[row] = 0.0 if constraints.is_inactive[row] else before + mean_change
        constraints.multiplier[row] = (
            before + change[slot] if change[slot] > min_change[slot] else 0.0
        )
    return average


@jit_kernel
def _initialize_proximal_terms(
    constraints: SparseConstraints, cost: Ints, domain: Int8Array, lp_solution: Floats, scale: float
) -> tuple[Float32Array, Float32Array, Float32Array]:
    """Return the proximal centre, x(y) before clipping, and the step size τ of each variable.

    The centre is `lp_solution`, except for variables that `domain` fixes and unconstrained
    variables with nonzero `cost`. τ decreases with `scale` and with abs(A)ᵀy. Each array ends with
    `_LANE_COUNT` dummy variables for the padding terms.
    """
    variable, coefficient, length, _, multiplier, _, _ = constraints
    variable_count = len(cost)
    dual_sum, absolute_dual_sum, is_used = (
        np.zeros(variable_count),
        np.zeros(variable_count),
        np.zeros(variable_count, np.bool_),
    )
    end = np.uint64(0)
    for row in range(len(length)):
        start, end = end, end + length[row]
        for k in range(start, end):
            dual_sum[variable[k]] += coefficient[k] * multiplier[row]
            absolute_dual_sum[variable[k]] += abs(coefficient[k]) * multiplier[row]
            is_used[variable[k]] = True
    centre, unclipped = (
        np.zeros(variable_count + _LANE_COUNT, np.float32),
        np.zeros(variable_count + _LANE_COUNT, np.float32),
    )
    tau = np.zeros(variable_count + _LANE_COUNT, np.float32)
    for j in range(variable_count):
        free_value = cost[j] < 0 if cost[j] and not is_used[j] else lp_solution[j]
        centre[j] = free_value if domain[j] == FREE else domain[j]
        tau[j] = 2 / (scale + 0.3 * absolute_dual_sum[j]) if is_used[j] else 0.0
        unclipped[j] = centre[j] - tau[j] * (cost[j] - dual_sum[j])
    return centre, unclipped, tau


@jit_kernel
def _build_blocked_matrix(constraints: SparseConstraints, first_dummy: int) -> _BlockedMatrix:
    """Return `constraints`, which are sorted by length, as a blocked matrix. Padding terms refer to
    the dummy variables that start at `first_dummy`.

    Consecutive rows tend to share variables, which shortens their steps if they are in one block.
    Rows of the same length are therefore assigned to their blocks round-robin.
    """
    variable, coefficient, length, _, _, _, _ = constraints
    row_slot, block_start = np.empty(len(length), np.int64), np.zeros(len(length) + 1, np.int64)
    start = block_count = 0
    for end in range(1, len(length) + 1):
        if end < len(length) and min(length[end], MAX_SORTED_LENGTH) == min(
            length[start], MAX_SORTED_LENGTH
        ):
            continue
        new_block_count, block, lane = -((start - end) // _LANE_COUNT), 0, 0
        for row in range(start, end):
            row_slot[row] = (block_count + block) * _LANE_COUNT + lane
            block_start[block_count + block + 1] = max(
                block_start[block_count + block + 1], length[row]
            )
            block, lane = (block + 1, lane) if block + 1 < new_block_count else (0, lane + 1)
        start, block_count = end, block_count + new_block_count
    block_start = block_start[: block_count + 1]
    for block in range(block_count):
        block_start[block + 1] += block_start[block]
    column = np.empty(block_start[-1] * _LANE_COUNT, np.uint32)
    for k in range(len(column)):
        column[k] = first_dummy + k % _LANE_COUNT
    blocked_coefficient = np.zeros(len(column), np.float32)
    term = np.uint64(0)
    for row in range(len(length)):
        slot = np.uint64(
            block_start[row_slot[row] // _LANE_COUNT] * _LANE_COUNT + row_slot[row] % _LANE_COUNT
        )
        for _ in range(length[row]):
            column[slot], blocked_coefficient[slot] = variable[term], coefficient[term]
            slot, term = slot + np.uint64(_LANE_COUNT), term + np.uint64(1)
    return _BlockedMatrix(row_slot, block_start, column, blocked_coefficient)


@jit_kernel
def _compute_step_sizes(
    matrix: _BlockedMatrix, tau: Float32Array
) -> tuple[Float32Array, Float32Array]:
    """Return the coefficients of `matrix` scaled by their variable's `tau`, and each row's step
    size.

    A scaled coefficient is the change in its variable per unit of the row's multiplier. The step
    size is `_SOR_FACTOR` divided by the row's curvature, or 0 for a padding row.
    """
    _, block_start, column, coefficient = matrix
    scaled_coefficient = np.empty(len(coefficient), np.float32)
    curvature = np.empty((len(block_start) - 1) * _LANE_COUNT, np.float32)
    occurrence_count, one = np.zeros(len(tau), np.float32), broadcast_scalar(np.float32(1))
    for block in range(len(block_start) - 1):
        for k in range(block_start[block], block_start[block + 1]):
            scatter_add(occurrence_count, column, k, one)
        block_curvature = one - one
        for k in range(block_start[block], block_start[block + 1]):
            store_vector(
                scaled_coefficient, k, load_vector(coefficient, k) * gather_vector(tau, column, k)
            )
            block_curvature = block_curvature + load_vector(coefficient, k) * load_vector(
                scaled_coefficient, k
            ) * gather_vector(occurrence_count, column, k)
        store_vector(curvature, block, block_curvature)
        for k in range(
            np.uint64(block_start[block] * _LANE_COUNT),
            np.uint64(block_start[block + 1] * _LANE_COUNT),
        ):
            occurrence_count[column[k]] = 0
    for row in range(len(curvature)):
        curvature[row] = _SOR_FACTOR / curvature[row] if curvature[row] else 0
    return scaled_coefficient, curvature
