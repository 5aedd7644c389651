"""Cuts that link the edge variables to connection and ancestry, through the first edge of a walk.

An edge connects its endpoints, and extends the open walks that start at its tail. Conversely, an
open walk from x to y given S visits x for a last time, and then takes one edge to some z. Therefore

    connected(x,y|S) ≤ adjacent(x,y) + Σ over z of min(the edge to z, the walk onward from z),

and likewise for directed paths. Choosing the smaller argument of each minimum at the current LP
solution gives a linear inequality.

A literal is 2·variable, plus 1 if negated. A missing variable has the index -1, and both of its
literals have the value infinity.
"""

from typing import NamedTuple

import numpy as np

from causal_asp.core.statements import Floats
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.solver.relaxation.sparse_constraints import SparseConstraints, create_constraints
from causal_asp.solver.relaxation.variable_index import (
    ADJACENT,
    BIDIRECTED,
    DIRECTED,
    Int32Array,
    VariableIndex,
)

TOLERANCE = 0.03
# Toggled set ranks, then the separation, ancestry and edge variables of one regime.
type _VariableTables = tuple[Int32Array, Int32Array, Int32Array, Int32Array]


class _ClauseBuffer(NamedTuple):
    """A fixed-capacity buffer of clauses, stored as concatenated `literals` and a `length` per
    clause.
    """

    literals: Int32Array
    length: Int32Array
    filled: Int32Array  # the number of literals and the number of clauses stored


def separate_walk_cuts(
    variable_index: VariableIndex, lp_solution: Floats, is_sigma: bool
) -> SparseConstraints:
    """Return walk and ancestry clauses that `lp_solution` violates by more than `TOLERANCE`, over
    all regimes of `variable_index`. `is_sigma` selects σ-separation.
    """
    value = np.append(np.stack([lp_solution, 1 - lp_solution], axis=1).ravel(), [np.inf] * 2)
    capacity = 4 * len(lp_solution) + 1000
    buffer = _ClauseBuffer(
        np.empty(4 * capacity, np.int32), np.empty(capacity, np.int32), np.zeros(2, np.int32)
    )
    for regime_index, regime in enumerate(variable_index.regimes):
        regime_offset = regime_index * variable_index.variables_per_regime
        separated, ancestor_of_set = (
            np.where(table < 0, -1, table + np.int32(regime_offset))
            for table in variable_index.variables_by_atom[:2]
        )
        tables = (
            variable_index.toggled_set_ranks,
            separated,
            ancestor_of_set,
            variable_index.edge_variables,
        )
        _separate_connection_cuts(value, tables, regime, is_sigma, buffer)
        _separate_ancestry_cuts(value, tables, regime, buffer)
    literals, length = buffer.literals[: buffer.filled[0]], buffer.length[: buffer.filled[1]]
    negated_prefix_sums = np.append(0, np.cumsum(literals & 1))[np.append(0, np.cumsum(length))]
    return create_constraints(
        literals >> 1, 1 - 2 * (literals & 1), length, 1 - np.diff(negated_prefix_sums)
    )


@jit_kernel
def _append_clause(clause: Int32Array, length: int, buffer: _ClauseBuffer) -> None:
    """Append the first `length` literals of `clause` to `buffer`, unless it is full."""
    literals, lengths, filled = buffer
    if filled[0] + length <= len(literals) and filled[1] < len(lengths):
        for k in range(length):
            literals[filled[0] + k] = clause[k]
        lengths[filled[1]] = length
        filled[0] += length
        filled[1] += 1


@jit_kernel
def _get_edge_literal(edge_variables: Int32Array, x: int, z: int, regime: int) -> int:
    """Return the literal for an edge between `x` and `z` that remains after intervening on the mask
    `regime`, or -1 if both are intervened on.
    """
    if regime >> x & 1:
        return -1 if regime >> z & 1 else int(2 * edge_variables[DIRECTED, x, z])
    return int(
        2 * edge_variables[DIRECTED, z, x]
        if regime >> z & 1
        else 2 * edge_variables[ADJACENT, x, z]
    )


@jit_kernel
def _separate_connection_cuts(
    value: Floats, tables: _VariableTables, regime: int, is_sigma: bool, buffer: _ClauseBuffer
) -> None:
    """Append to `buffer` the violated clauses that link separation in `regime` to the edge
    variables.

    `value` holds the LP value of each literal. Each separation variable gets at most two clauses:
    if the pair is separated, no edge completes an open walk; if it is connected, some edge starts
    one.
    """
    toggled_ranks, separated, ancestor_of_set, edge_variables = tables
    node_count = edge_variables.shape[1]
    clause = np.empty(2 * node_count + 2, np.int32)
    for rank in range(len(separated)):
        for x in range(node_count):
            for y in range(node_count):
                variable = separated[rank, x, y]
                if variable < 0:
                    continue
                separation_value, rank_with_y = value[2 * variable], toggled_ranks[rank, y]

                # If x and y are separated, no edge completes an open walk between them.
                min_value, first, second = 1 - TOLERANCE - (1 - separation_value), -1, -1
                if not regime & (1 << x | 1 << y):
                    if x < y and value[2 * edge_variables[ADJACENT, x, y] + 1] < min_value:
                        first = 2 * edge_variables[ADJACENT, x, y] + 1
                        min_value = value[first]
                elif (
                    not regime >> x & 1
                    and value[2 * edge_variables[DIRECTED, y, x] + 1] < min_value
                ):
                    first = 2 * edge_variables[DIRECTED, y, x] + 1
                    min_value = value[first]
                if min_value > 0 and not regime >> x & 1:
                    for z in range(node_count):
                        parent, onward = (
                            2 * edge_variables[DIRECTED, z, x] + 1,
                            2 * separated[rank, z, y],
                        )
                        if value[parent] + value[onward] < min_value:  # x ← z ... y
                            min_value, first, second = value[parent] + value[onward], parent, onward
                if min_value > 0 and x < y:
                    for z in range(node_count):
                        if ancestor_of_set[rank, z] >= 0 or regime >> z & 1:
                            continue
                        left = 2 * edge_variables[DIRECTED, x, z] + 1
                        if (
                            not regime >> x & 1
                            and value[2 * edge_variables[BIDIRECTED, x, z] + 1] < value[left]
                        ):
                            left = 2 * edge_variables[BIDIRECTED, x, z] + 1
                        right = 2 * edge_variables[DIRECTED, y, z] + 1
                        if (
                            not regime >> y & 1
                            and value[2 * edge_variables[BIDIRECTED, y, z] + 1] < value[right]
                        ):
                            right = 2 * edge_variables[BIDIRECTED, y, z] + 1
                        if value[left] + value[right] < min_value:  # x → z ← y, with z in S
                            min_value, first, second = value[left] + value[right], left, right
                if first >= 0:
                    clause[0], clause[1], clause[2] = 2 * variable + 1, first, second
                    _append_clause(clause, 2 + (second >= 0), buffer)

                # If x and y are connected, some edge starts an open walk between them.
                clause[0], clause[1] = 2 * variable, _get_edge_literal(edge_variables, x, y, regime)
                total = separation_value + (value[clause[1]] if clause[1] >= 0 else 0)
                length = 1 + (clause[1] >= 0)
                for z in range(node_count):
                    if total >= 1 - TOLERANCE:
                        break
                    if (1 << x | 1 << y) >> z & 1:
                        continue
                    is_conditioned = ancestor_of_set[rank, z] < 0
                    rank_without_z = toggled_ranks[rank, z] if is_conditioned else rank
                    first, second = _get_edge_literal(edge_variables, x, z, regime), -1
                    if first < 0 or (is_conditioned and regime >> z & 1):
                        continue
                    for k in range(2):
                        onward_set = toggled_ranks[rank_without_z, x] if k else rank_without_z
                        onward = 2 * separated[onward_set, z, y] + 1
                        if onward_set >= 0 and value[onward] <= value[first]:
                            first = onward
                    if is_conditioned:  # z is a collider
                        first_option, second_option = (
                            2 * edge_variables[DIRECTED, x, z],
                            -2 if is_sigma else 2 * edge_variables[BIDIRECTED, x, z],
                        )
                    else:  # the walk enters or leaves z by a tail
                        first_option, second_option = (
                            2 * edge_variables[DIRECTED, z, x],
                            2 * ancestor_of_set[rank_with_y, z],
                        )
                    if (
                        regime >> x & 1
                        and not is_conditioned
                        and value[second_option] < value[first]
                    ):
                        first = second_option
                    elif value[first_option] + value[second_option] < value[first]:
                        first, second = first_option, second_option
                    clause[length], clause[length + 1] = first, second
                    total += value[first] + (value[second] if second >= 0 else 0)
                    length += 1 + (second >= 0)
                if total < 1 - TOLERANCE:
                    _append_clause(clause, length, buffer)


@jit_kernel
def _separate_ancestry_cuts(
    value: Floats, tables: _VariableTables, regime: int, buffer: _ClauseBuffer
) -> None:
    """Append to `buffer` the violated clauses that link ancestry in `regime` to the directed edges.

    `value` holds the LP value of each literal, and `tables` the variable indices of the regime.
    """
    toggled_ranks, _, ancestor_of_set, edge_variables = tables
    node_count = edge_variables.shape[1]
    clause = np.empty(node_count + 2, np.int32)
    for rank in range(len(ancestor_of_set)):
        for x in range(node_count):
            if ancestor_of_set[rank, x] < 0:
                continue
            # x is an ancestor of S if and only if it has a child in S or among the ancestors of S.
            clause[0] = 2 * ancestor_of_set[rank, x] + 1
            total, length = value[clause[0]], 1
            min_value, child = 1 - TOLERANCE - value[2 * ancestor_of_set[rank, x]], -1
            for z in range(node_count):
                if z == x or regime >> z & 1:
                    continue
                edge, onward = 2 * edge_variables[DIRECTED, x, z], 2 * ancestor_of_set[rank, z]
                clause[length] = onward if value[onward] <= value[edge] else edge
                total, length = total + value[clause[length]], length + 1
                clause_value = value[edge + 1] + (value[onward + 1] if onward >= 0 else 0)
                if clause_value < min_value:
                    min_value, child = clause_value, z
            if total < 1 - TOLERANCE:
                _append_clause(clause, length, buffer)
            if child >= 0:
                clause[0], clause[1] = (
                    2 * ancestor_of_set[rank, x],
                    2 * edge_variables[DIRECTED, x, child] + 1,
                )
                clause[2] = 2 * ancestor_of_set[rank, child] + 1
                _append_clause(clause, 2 + (ancestor_of_set[rank, child] >= 0), buffer)
    for x in range(node_count):
        for y in range(node_count):
            if x == y:
                continue
            # A directed path from x to y has a last edge.
            clause[0] = 2 * ancestor_of_set[toggled_ranks[0, y], x] + 1
            total, length = value[clause[0]], 1
            for z in range(node_count):
                if z != y:
                    edge, path_to_z = (
                        2 * edge_variables[DIRECTED, z, y],
                        2 * ancestor_of_set[toggled_ranks[0, z], x],
                    )
                    clause[length] = path_to_z if value[path_to_z] <= value[edge] else edge
                    total, length = total + value[clause[length]], length + 1
            if total < 1 - TOLERANCE:
                _append_clause(clause, length, buffer)
