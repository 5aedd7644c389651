"""Sparse linear inequalities over 0/1 variables, with dual multipliers, propagation and
presolve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.solver.relaxation.variable_index import Int32Array

Int8Array = NDArray[np.int8]
UInt32Array = NDArray[np.uint32]  # unsigned indices avoid numba's negative-index check

FREE = -1  # the domain entry of an unfixed variable; other entries are 0 or 1
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
MAX_SORTED_LENGTH = 32  # rows of equal length, up to this limit, are grouped for SIMD


class SparseConstraints(NamedTuple):
    """Inequalities in compressed row form.

    Row i is Σ `coefficient[k]` · x[`variable[k]`] ≥ `rhs[i]`, where k ranges over the `length[i]`
    terms that follow those of row i − 1. `multiplier[i]` is its dual value.
    """

    variable: UInt32Array
    coefficient: Int8Array
    length: UInt32Array
    rhs: Int32Array
    multiplier: Floats
    is_inactive: Bools  # the multiplier stayed at 0 in the last dual ascent
    origin: Ints  # identifies the row before simplification, for a certificate


def create_constraints(*fields: ArrayLike) -> SparseConstraints:
    """Return constraints with zero multipliers from `fields`: the arrays variable, coefficient,
    length and rhs, which are converted to the types that the kernels expect.
    """
    dtypes = np.uint32, np.int8, np.uint32, np.int32
    variable, coefficient, length, rhs = (
        np.require(field, dtype, ["C", "W"]) for field, dtype in zip(fields, dtypes, strict=True)
    )
    multiplier, origin = np.zeros(len(rhs)), np.zeros(len(rhs), np.int64)
    return SparseConstraints(
        variable, coefficient, length, rhs, multiplier, np.zeros(len(rhs), np.bool_), origin
    )


def build_constraints(
    variables: ArrayLike, coefficients: ArrayLike, rhs: ArrayLike
) -> SparseConstraints:
    """Return the constraints Σ `coefficients[i, k]` · x[`variables[i, k]`] ≥ `rhs[i]`.

    The arguments are broadcast against each other. Terms with the coefficient 0 are dropped.
    """
    variables, coefficients = np.broadcast_arrays(np.atleast_2d(variables), coefficients)
    is_nonzero = coefficients != 0
    rhs = np.broadcast_to(rhs, len(is_nonzero))
    return create_constraints(
        variables[is_nonzero], coefficients[is_nonzero], is_nonzero.sum(axis=1), rhs
    )


def build_nogoods(variables: ArrayLike, values: ArrayLike) -> SparseConstraints:
    """Return, for each row of `variables`, the clause that at least one of its variables differs
    from the corresponding Boolean in `values`.
    """
    bits = np.atleast_2d(values).astype(np.int8)
    return build_constraints(variables, 1 - 2 * bits, 1 - bits.sum(axis=1))


EMPTY_CONSTRAINTS = build_constraints(np.zeros((0, 0)), 0, 0)


def concatenate_constraints(parts: Sequence[SparseConstraints]) -> SparseConstraints:
    """Return a copy of all rows of `parts`, in order. `parts` may be empty."""
    return SparseConstraints(*map(np.concatenate, zip(EMPTY_CONSTRAINTS, *parts, strict=True)))


@jit_kernel
def allocate_constraints(row_count: int, term_count: int) -> SparseConstraints:
    """Return `row_count` active rows with zero multipliers. The caller fills in all else."""
    return SparseConstraints(
        np.empty(term_count, np.uint32),
        np.empty(term_count, np.int8),
        np.empty(row_count, np.uint32),
        np.empty(row_count, np.int32),
        np.zeros(row_count),
        np.zeros(row_count, np.bool_),
        np.empty(row_count, np.int64),
    )


@jit_kernel
def propagate_constraints(
    constraints: SparseConstraints, domain: Int8Array, is_reason: Bools
) -> bool:
    """Make one pass over `constraints`, and fix in `domain` each variable whose value a row forces.

    Return False if a row cannot be satisfied within `domain`. That row, and each row that fixes a
    variable, is flagged in `is_reason`.
    """
    variable, coefficient, length, rhs, _, _, _ = constraints
    end = np.uint64(0)
    for row in range(len(length)):
        start, end = end, end + length[row]
        slack, max_coefficient = -rhs[row], 0
        for k in range(start, end):
            value, term_coefficient = domain[variable[k]], coefficient[k]
            is_free = value == FREE
            slack += term_coefficient * ((value == 1) | is_free & (term_coefficient > 0))
            max_coefficient = max(max_coefficient, abs(term_coefficient) * is_free)
        is_reason[row] = max_coefficient > slack
        if slack < 0:
            return False
        if max_coefficient > slack:
            for k in range(start, end):
                if domain[variable[k]] == FREE and abs(coefficient[k]) > slack:
                    domain[variable[k]] = coefficient[k] > 0
    return True


@jit_kernel
def simplify_constraints(constraints: SparseConstraints, domain: Int8Array) -> SparseConstraints:
    """Return `constraints` with the variables fixed in `domain` substituted.

    Inactive and trivially satisfied rows are dropped, duplicates are merged by adding their
    multipliers, and coefficients are tightened. The rows are sorted by length, up to
    `MAX_SORTED_LENGTH`.
    """
    variable, coefficient, length, rhs, multiplier, is_inactive, origin = constraints
    row_count = len(length)
    # The required excess of the free terms over their minimum sum.
    degrees = np.zeros(row_count, np.int32)
    merged_multiplier, keys = np.empty(row_count), np.empty(row_count, np.int64)
    hash_bits = 2 + int(np.log2(row_count + 1))
    hash_table = np.full(1 << hash_bits, -1, np.int32)
    kept_length = np.zeros(row_count, np.uint32)
    row_offsets, term_offsets = (
        np.zeros(MAX_SORTED_LENGTH + 2, np.uint64),
        np.zeros(MAX_SORTED_LENGTH + 2, np.uint64),
    )
    end = np.uint64(0)
    for row in range(row_count):
        start, end = end, end + length[row]
        if is_inactive[row]:
            continue
        degree, free_count, key = rhs[row], 0, 0
        for k in range(start, end):
            value, term_coefficient = domain[variable[k]], coefficient[k]
            is_free = value == FREE
            degree -= term_coefficient * ((value == 1) | is_free & (term_coefficient < 0))
            free_count += is_free
            term_hash = (np.int64(variable[k]) * 256 + term_coefficient) * _HASH_MULTIPLIER
            key += (term_hash ^ term_hash >> 29) * is_free
        if degree <= 0:
            continue
        keys[row] = key + degree
        slot = keys[row] * _HASH_MULTIPLIER >> 64 - hash_bits & len(hash_table) - 1
        while hash_table[slot] >= 0 and keys[hash_table[slot]] != keys[row]:
            slot = slot + 1 & len(hash_table) - 1
        if hash_table[slot] >= 0:
            merged_multiplier[hash_table[slot]] += multiplier[row]
            continue
        hash_table[slot] = row
        degrees[row], merged_multiplier[row], kept_length[row] = degree, multiplier[row], free_count
        row_offsets[min(free_count, MAX_SORTED_LENGTH) + 1] += 1
        term_offsets[min(free_count, MAX_SORTED_LENGTH) + 1] += free_count
    for bucket in range(MAX_SORTED_LENGTH + 1):
        row_offsets[bucket + 1] += row_offsets[bucket]
        term_offsets[bucket + 1] += term_offsets[bucket]
    kept = allocate_constraints(int(np.int64(row_offsets[-1])), int(np.int64(term_offsets[-1])))
    end = np.uint64(0)
    for row in range(row_count):
        start, end = end, end + length[row]
        if degrees[row] == 0:
            continue
        bucket, degree = min(kept_length[row], MAX_SORTED_LENGTH), degrees[row]
        new_row, term, row_rhs = row_offsets[bucket], term_offsets[bucket], degree
        for k in range(start, end):
            if domain[variable[k]] == FREE:
                # Coefficient tightening.
                term_coefficient = max(-degree, min(coefficient[k], degree))
                kept.variable[term], kept.coefficient[term] = variable[k], term_coefficient
                row_rhs += min(term_coefficient, 0)
                term += np.uint64(1)
        kept.length[new_row], kept.rhs[new_row] = kept_length[row], row_rhs
        kept.multiplier[new_row], kept.origin[new_row] = merged_multiplier[row], origin[row]
        row_offsets[bucket], term_offsets[bucket] = new_row + np.uint64(1), term
    return kept
