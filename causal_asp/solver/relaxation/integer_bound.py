"""An exact lower bound from approximate dual multipliers. Every proof of `auto` relies on it.

For any y ≥ 0 and any 0/1 vector x with Ax ≥ b,

    c·x  ≥  y·b + (c − Aᵀy)·x  ≥  y·b + Σ min(0, reduced cost),

and the bound increases by a variable's absolute reduced cost if the variable takes its more
expensive value. The multipliers are rounded down to fixed-point numbers. Everything else is 64-bit
integer arithmetic, scaled so that it cannot overflow.
"""

import math

import numpy as np

from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.solver.relaxation.sparse_constraints import FREE, Int8Array, SparseConstraints

_MAX_MAGNITUDE = 2.0**60
MAX_FRACTION_BITS = 30  # the fixed-point precision of the multipliers


@jit_kernel
def compute_integer_bound(
    constraints: SparseConstraints,
    multiplier: Floats,
    cost: Ints,
    constant: int,
    domain: Int8Array,
    cutoff: int,
) -> int:
    """Return a lower bound on `constant` + `cost`·x over the 0/1 vectors x in `domain` that satisfy
    `constraints`.

    The bound is valid for any `multiplier`, which has one entry per constraint and is rounded
    in place. Reduced-cost fixing updates `domain` in place: a free variable is fixed if its other
    value implies a cost of at least `cutoff`. The absolute costs must sum to less than 2⁵⁴.
    """
    variable, coefficient, length, rhs, _, _, _ = constraints
    magnitude = 1.0 + abs(constant)
    for j in range(len(cost)):
        magnitude += abs(cost[j])
    end = np.uint64(0)
    for row in range(len(length)):
        start, end = end, end + length[row]
        row_magnitude = abs(rhs[row])
        for k in range(start, end):
            row_magnitude += abs(coefficient[k])
        magnitude += abs(multiplier[row]) * row_magnitude
    use_multipliers = magnitude < _MAX_MAGNITUDE  # false on NaN too
    fraction_bits = (
        min(MAX_FRACTION_BITS, int(math.log2(_MAX_MAGNITUDE / magnitude))) if use_multipliers else 0
    )

    reduced_cost = np.empty(len(cost), np.int64)
    for j in range(len(cost)):
        reduced_cost[j] = cost[j] << fraction_bits
    scaled_bound = constant << fraction_bits
    end = np.uint64(0)
    if use_multipliers:
        for row in range(len(length)):
            start, end = end, end + length[row]
            y = max(0, int(multiplier[row] * (1 << fraction_bits)))
            multiplier[row] = y / (1 << fraction_bits)
            scaled_bound += y * rhs[row]
            if y:
                for k in range(start, end):
                    reduced_cost[variable[k]] -= y * coefficient[k]
    for j in range(len(cost)):
        scaled_bound += (
            min(reduced_cost[j], 0) if domain[j] == FREE else reduced_cost[j] * domain[j]
        )

    # Costs are integers, so the bound can be rounded up.
    for j in range(len(cost)):
        if (
            domain[j] == FREE
            and -(-(scaled_bound + abs(reduced_cost[j])) >> fraction_bits) >= cutoff
        ):
            domain[j] = reduced_cost[j] < 0
    return int(-(-scaled_bound >> fraction_bits))
