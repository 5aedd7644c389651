"""Cut separation: find the most violated inequality in each projection of an LP solution.

The candidate inequalities are the patterns under all permutations of their nodes. The LP solution
is quantised to bytes, so that SIMD instructions can scan 256 projections at a time.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_asp.core.statements import Ints, list_mask_members
from causal_asp.kernels import simd
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import (
    VECTOR_BYTES,
    allocate_vectors,
    broadcast_scalar,
    load_vector,
    store_vector,
)
from causal_asp.solver.relaxation.patterns import Pattern, is_valid_for_class
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES, ProjectionType
from causal_asp.solver.relaxation.sparse_constraints import (
    Int8Array,
    SparseConstraints,
    allocate_constraints,
    concatenate_constraints,
)
from causal_asp.solver.relaxation.variable_index import Int32Array, VariableIndex

UInt8Array = NDArray[np.uint8]
type _Clauses = tuple[NDArray[np.uint16], UInt8Array, UInt8Array, UInt8Array]

UNSCANNED = 255
CHANGED_FLAG = 128  # the high bit of a quantised value
_VECTORS_PER_BATCH = 4
# The number of projections that are scanned together.
_BATCH_SIZE = _VECTORS_PER_BATCH * VECTOR_BYTES
# Vectors per column. A power of 2 would cause cache set conflicts.
_STRIDE = 2 * _VECTORS_PER_BATCH + 1
_TOLERANCE = 1  # the largest ignored violation, in quantised units
MAX_DEGREE = 4
QUANTIZED_ONE = 255 // MAX_DEGREE  # the quantised representation of the LP value 1
MAX_LITERALS = 127
# A cut's origin is its flat index in (projection type, projection group, projection, inequality).
ORIGIN_SHAPE = (len(PROJECTION_TYPES), 1 << 16, 1 << 25, 1 << 18)


class Inequalities(NamedTuple):
    """Inequalities over the columns of a projection type, one per row, in two equivalent forms.

    The linear form is `coefficients` · x[`columns`] ≥ `rhs`, with `term_count` terms followed by
    zero padding. The cardinality form requires the sum of the first `literal_count` `literals` to
    be at least `degree`. A literal is 2·column, plus 1 if negated, and the `negated_count` negated
    literals come first. The inequality is the pattern `pattern_index` under the symmetry with the
    index `permutation`.
    """

    columns: Ints
    coefficients: Int8Array
    term_count: Ints
    rhs: Ints
    literals: NDArray[np.uint16]
    literal_count: NDArray[np.uint8]
    degree: NDArray[np.uint8]
    negated_count: NDArray[np.uint8]
    pattern_index: Ints
    permutation: Ints


def expand_patterns(
    patterns: Sequence[Pattern], projection_type: ProjectionType, graph_class: str
) -> Inequalities:
    """Return the distinct node permutations of the `patterns` of `projection_type`, shortest first.

    A pattern is used only if it holds in every row of the table of `graph_class`, so an edited
    encoding cannot make a bound invalid.
    """
    pattern_indices = np.array(
        [
            index
            for index, pattern in enumerate(patterns)
            if _is_usable_cut(pattern, projection_type, graph_class)
        ],
        int,
    )
    matrix = np.zeros((len(patterns), len(projection_type.columns)), np.int8)
    for pattern_index in pattern_indices:
        np.put(matrix[pattern_index], *np.transpose(patterns[pattern_index].terms))
    rhs = np.array([pattern.rhs for pattern in patterns], np.int64)
    pattern_indices = pattern_indices[
        np.argsort(np.abs(matrix[pattern_indices]).sum(axis=1), kind="stable")
    ]
    max_literal_count = int(np.abs(matrix).sum(axis=1).max(initial=1))
    columns = np.argsort(-(np.sign(matrix[pattern_indices]) % 3), axis=1, kind="stable")[
        :, :max_literal_count
    ]
    coefficients = np.take_along_axis(matrix[pattern_indices], columns, axis=1)
    literals = np.zeros((len(pattern_indices), max_literal_count), np.int64)
    literal_count = np.abs(coefficients).sum(axis=1)
    in_use = np.arange(max_literal_count) < literal_count[:, None]
    literals[in_use] = np.repeat(2 * columns + (coefficients < 0), np.abs(coefficients).ravel())

    permuted_columns = projection_type.symmetries[:, columns]  # [permutation, pattern, term]
    column_hashes = np.random.default_rng(0).integers(1 << 50, size=len(projection_type.columns))
    keys = (column_hashes[permuted_columns] * coefficients).sum(axis=2).T.ravel()
    inequality_indices, permutation = np.divmod(
        np.sort(np.unique(keys, return_index=True)[1]), len(permuted_columns)
    )
    literals = literals[inequality_indices]
    degree = rhs[pattern_indices] - np.minimum(coefficients, 0).sum(axis=1)
    return Inequalities(
        permuted_columns[permutation, inequality_indices],
        coefficients[inequality_indices],
        np.count_nonzero(coefficients, axis=1)[inequality_indices],
        rhs[pattern_indices][inequality_indices],
        (2 * projection_type.symmetries[permutation[:, None], literals // 2] + literals % 2).astype(
            np.uint16
        ),
        literal_count[inequality_indices].astype(np.uint8),
        degree[inequality_indices].astype(np.uint8),
        (degree - rhs[pattern_indices])[inequality_indices].astype(np.uint8),
        pattern_indices[inequality_indices],
        permutation,
    )


def _is_usable_cut(pattern: Pattern, projection_type: ProjectionType, graph_class: str) -> bool:
    """Return whether `pattern` has `projection_type`, is nontrivial, fits the byte arithmetic of
    the scan, and is valid for `graph_class`.
    """
    if pattern.projection_type != projection_type:
        return False
    degree = pattern.rhs - sum(min(coefficient, 0) for _, coefficient in pattern.terms)
    literal_count = sum(abs(coefficient) for _, coefficient in pattern.terms)
    fits_in_byte = degree <= MAX_DEGREE or 0 <= -pattern.rhs < MAX_DEGREE
    is_scannable = degree > 0 and fits_in_byte and literal_count <= MAX_LITERALS
    return is_scannable and is_valid_for_class(pattern, graph_class)


class CutSeparator:
    """The cut separator for all projections of one type. Its tables are built on first use."""

    def __init__(
        self,
        variable_index: VariableIndex,
        projection_type: ProjectionType,
        graph_class: str,
        patterns: Sequence[Pattern],
    ) -> None:
        self.variable_index, self.projection_type, self.graph_class = (
            variable_index,
            projection_type,
            graph_class,
        )
        self.patterns = patterns

    @cached_property
    def inequalities(self) -> Inequalities:
        """The inequalities that are checked in each projection."""
        return expand_patterns(self.patterns, self.projection_type, self.graph_class)

    @cached_property
    def projection_groups(self) -> list[tuple[Int32Array, Ints]]:
        """One (projections, offsets) pair per regime, or per pair of regimes for a coupled type.

        `projections` has shape (projection_count, column_count) and holds variable indices of the
        observational regime. Adding `offsets`, one per column, gives those of the group's regimes.
        """
        variable_index, projection_type = self.variable_index, self.projection_type
        regime_offsets = {
            regime: index * variable_index.variables_per_regime
            for index, regime in enumerate(variable_index.regimes)
        }
        if not projection_type.is_coupled:
            projections = variable_index.build_projections(projection_type)
            return [
                (projections, np.full(len(projection_type.columns), offset))
                for offset in regime_offsets.values()
            ]
        regime_pairs = [
            (target, after ^ 1 << target, after)
            for after in regime_offsets
            for target in list_mask_members(after)
            if after ^ 1 << target in regime_offsets
        ]
        projections_by_target = {
            target: variable_index.build_projections(projection_type, target)
            for target in {target for target, _, _ in regime_pairs}
        }
        is_second_regime = np.array([column.regime for column in projection_type.columns])
        return [
            (
                projections_by_target[target],
                np.where(is_second_regime, regime_offsets[after], regime_offsets[before]),
            )
            for target, before, after in regime_pairs
        ]

    def separate_cuts(
        self, quantized_solution: UInt8Array, scanned_values: UInt8Array
    ) -> SparseConstraints:
        """Return the most violated inequality of each projection in which a value has changed.

        `quantized_solution` is the LP solution scaled by `QUANTIZED_ONE`. `scanned_values` holds
        each variable's value when its projections were last scanned, or `UNSCANNED`, and is updated
        in place.
        """
        inequalities, parts = self.inequalities, []
        flagged_solution = _flag_changed_values(quantized_solution, scanned_values)
        first_group = PROJECTION_TYPES.index(self.projection_type) * ORIGIN_SHAPE[1]
        for group, (projections, offsets) in enumerate(
            self.projection_groups if len(inequalities.rhs) else (), first_group
        ):
            selected = find_max_violations(inequalities, projections, offsets, flagged_solution)
            parts.append(
                _build_cuts(selected, inequalities, projections, offsets, scanned_values, group)
            )
        return parts[0] if len(parts) == 1 else concatenate_constraints(parts)


@jit_kernel
def _flag_changed_values(quantized_solution: UInt8Array, scanned_values: UInt8Array) -> UInt8Array:
    """Return `quantized_solution` with `CHANGED_FLAG` set on the values that differ from
    `scanned_values` by more than 1, and copy those values to `scanned_values`.
    """
    flagged_solution = np.empty_like(quantized_solution)
    for j in range(len(quantized_solution)):
        has_changed = abs(np.int16(quantized_solution[j]) - np.int16(scanned_values[j])) > 1
        flagged_solution[j] = quantized_solution[j] | CHANGED_FLAG * has_changed
        scanned_values[j] = quantized_solution[j] if has_changed else scanned_values[j]
    return flagged_solution


@jit_kernel
def _build_cuts(
    selected: Int32Array,
    inequalities: Inequalities,
    projections: Int32Array,
    offsets: Ints,
    scanned_values: UInt8Array,
    group: int,
) -> SparseConstraints:
    """Return one constraint per projection p with `selected[p]` ≥ 0: that row of `inequalities`,
    over the variables `projections[p] + offsets`. `group` is the flat index in the first two axes
    of `ORIGIN_SHAPE`.

    One variable of each cut is reset in `scanned_values`, so that its projection is scanned again
    for further violated inequalities.
    """
    row_count = term_count = 0
    for inequality in selected:
        row_count += inequality >= 0
        term_count += inequalities.term_count[inequality] * (inequality >= 0)
    cuts = allocate_constraints(row_count, term_count)
    row = term = 0
    for projection, inequality in enumerate(selected):
        if inequality < 0:
            continue
        cuts.length[row] = inequalities.term_count[inequality]
        cuts.rhs[row] = inequalities.rhs[inequality]
        cuts.origin[row] = (group * ORIGIN_SHAPE[2] + projection) * ORIGIN_SHAPE[3] + inequality
        for k in range(inequalities.term_count[inequality]):
            column = inequalities.columns[inequality, k]
            cuts.variable[term] = projections[projection, column] + offsets[column]
            cuts.coefficient[term] = inequalities.coefficients[inequality, k]
            term += 1
        scanned_values[cuts.variable[term - 1]] = UNSCANNED
        row += 1
    return cuts


def find_max_violations(
    inequalities: Inequalities, projections: Int32Array, offsets: Ints, flagged_solution: UInt8Array
) -> Int32Array:
    """Return, for each row of `projections + offsets`, the index of the most violated of
    `inequalities`.

    The index is -1 if none is violated, or if none of the projection's values in `flagged_solution`
    has `CHANGED_FLAG` set.
    """
    selected = np.full(len(projections), -1, np.int32)
    scratch = allocate_vectors(_STRIDE * (projections.shape[1] + 1), dtype=np.uint8).ravel()
    clauses = (
        inequalities.literals,
        inequalities.literal_count,
        inequalities.degree,
        inequalities.negated_count,
    )
    _scan_projections(projections, offsets, flagged_solution, clauses, scratch, selected)
    return selected


@jit_kernel
def _scan_projections(
    projections: Int32Array,
    offsets: Ints,
    flagged_solution: UInt8Array,
    clauses: _Clauses,
    values: UInt8Array,
    selected: Int32Array,
) -> None:
    """Write the result of `find_max_violations` to `selected`, which must be filled with -1.

    `clauses` is the cardinality form of the inequalities. The scratch buffer `values` holds
    `_VECTORS_PER_BATCH` vectors per literal, with one byte per projection of the current batch.
    """
    column_count, (literals, literal_count, degree, negated_counts) = projections.shape[1], clauses
    # Where each projection's largest violation so far is stored.
    max_violation_offset = _STRIDE * column_count
    batch = np.empty(_BATCH_SIZE, np.int32)
    batch_size = 0
    for projection in range(len(projections)):
        flags = 0
        for column in range(column_count):
            byte = flagged_solution[np.uint64(projections[projection, column] + offsets[column])]
            values[np.uint64(column * _STRIDE * VECTOR_BYTES + batch_size)] = byte
            flags |= byte
        batch[batch_size] = projection
        batch_size += flags >= CHANGED_FLAG
        if batch_size < _BATCH_SIZE and (projection < len(projections) - 1 or batch_size == 0):
            continue
        for column in range(column_count):
            for part in range(column * _STRIDE, column * _STRIDE + _VECTORS_PER_BATCH):
                value = load_vector(values, part) & broadcast_scalar(np.uint8(CHANGED_FLAG - 1))
                store_vector(values, part, value)
                store_vector(
                    values,
                    part + _VECTORS_PER_BATCH,
                    broadcast_scalar(np.uint8(QUANTIZED_ONE)) - value,
                )
        for lane in range(_BATCH_SIZE):
            values[max_violation_offset * VECTOR_BYTES + lane] = (
                _TOLERANCE if lane < batch_size else 255
            )
        for row in range(len(literal_count)):
            # A long cut costs more in every sweep, so it needs a larger violation.
            margin = literal_count[row] // 4
            negated_count = negated_counts[row]
            if degree[row] <= MAX_DEGREE:
                a = b = c = d = broadcast_scalar(
                    np.uint8(max(0, degree[row] * QUANTIZED_ONE - margin))
                )
                for k in range(negated_count):
                    offset = _STRIDE * literals[row, k] >> 1
                    a, b = a - load_vector(values, offset), b - load_vector(values, offset + 1)
                    c, d = c - load_vector(values, offset + 2), d - load_vector(values, offset + 3)
            else:  # a packing constraint: the sum of the values fits in a byte, the degree does not
                a = b = c = d = broadcast_scalar(np.uint8(0))
                for k in range(negated_count):
                    offset = _STRIDE * (literals[row, k] >> 1)
                    a, b = a + load_vector(values, offset), b + load_vector(values, offset + 1)
                    c, d = c + load_vector(values, offset + 2), d + load_vector(values, offset + 3)
                capacity = broadcast_scalar(
                    np.uint8((negated_counts[row] - degree[row]) * QUANTIZED_ONE + margin)
                )
                a, b, c, d = a - capacity, b - capacity, c - capacity, d - capacity
            if not simd.compare_greater(a | b | c | d, broadcast_scalar(np.uint8(_TOLERANCE))):
                continue  # the common case, since the projections of a batch share nodes
            for k in range(negated_count, literal_count[row]):
                offset = _STRIDE * literals[row, k] >> 1
                a, b = a - load_vector(values, offset), b - load_vector(values, offset + 1)
                c, d = c - load_vector(values, offset + 2), d - load_vector(values, offset + 3)
            for part, violation in enumerate((a, b, c, d)):
                lane_mask = simd.compare_greater(
                    violation, load_vector(values, max_violation_offset + part)
                )
                if lane_mask:
                    store_vector(
                        values,
                        max_violation_offset + part,
                        simd.maximum(violation, load_vector(values, max_violation_offset + part)),
                    )
                for lane in iter_set_bits(lane_mask):
                    selected[batch[part * VECTOR_BYTES + lane]] = row
        batch_size = 0
