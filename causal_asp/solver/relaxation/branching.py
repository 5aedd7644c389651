"""Selection of the branching variable at a node of the search tree.

The *dual activity* of a variable is the sum of abs(coefficient) · multiplier over its constraints.
Its *fractionality* is the distance of its LP value from the nearest integer.
"""

import numpy as np

from causal_asp.core.statements import Bools, Floats
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import FREE, SparseConstraints, UInt32Array
from causal_asp.solver.relaxation.variable_index import Int32Array

_PREFERRED_SCORE_FACTOR = 1000
# Branching on an edge or an ancestry variable fixes more than its activity suggests.
_STATEMENT_SCORE_FACTOR = 0.3
# See `_compute_dual_activity`.
_NEAR_ROW_WEIGHT, _FAR_ROW_WEIGHT = 0.5, 0.001
_MIN_FRACTIONALITY = 0.1


def select_branching_variable(node: Node, preferred: Int32Array | UInt32Array) -> int:
    """Return the index of the free variable of `node` with the best combination of dual activity
    and fractionality, strongly favouring the indices in `preferred`.

    A fixed variable is returned only if no variable is free.
    """
    variable_index, lp_solution, is_free = (
        node.relaxation.variable_index,
        node.lp_solution,
        node.domain == FREE,
    )
    is_ancestry = np.zeros(len(lp_solution), np.bool_)
    is_ancestry[variable_index.get_all_variables(AtomType.ANCESTOR_OF_SET)] = True
    fractionality = np.minimum(lp_solution, 1 - lp_solution)
    is_fractional = fractionality > _MIN_FRACTIONALITY
    activity = _compute_dual_activity(
        node.constraints, is_fractional & (node.relaxation.cost != 0), is_fractional & is_ancestry
    )
    score = np.where(is_free, (activity + 1e-3) * (fractionality * (1 - fractionality) + 1e-9), -1)
    score[variable_index.statement_variables] *= _STATEMENT_SCORE_FACTOR
    score[preferred] *= _PREFERRED_SCORE_FACTOR
    best = int(score.argmax())
    is_candidate = (
        is_fractional[best]
        and is_free[best]
        and activity[best] > 0
        and best < variable_index.variables_per_regime
    )
    if (
        is_candidate
        and is_ancestry[best]
        and not (len(preferred) or node.relaxation.has_edge_variables)
    ):
        return _select_ancestry_variable(node, activity)
    return best


@jit_kernel
def _compute_dual_activity(
    constraints: SparseConstraints, is_fractional_statement: Bools, is_fractional_ancestry: Bools
) -> Floats:
    """Return each variable's dual activity, weighted by distance from the fractional statements.

    A row of `constraints` has weight 1 if it contains a variable of the mask
    `is_fractional_statement`, `_NEAR_ROW_WEIGHT` if it shares a variable of the mask
    `is_fractional_ancestry` with such a row, and `_FAR_ROW_WEIGHT` otherwise. Distant ancestry
    variables may be fractional only because no statement determines them, and branching on them
    would double the work without raising the bound.
    """
    variable, coefficient, length, _, multiplier, _, _ = constraints
    activity, is_near = (
        np.zeros(len(is_fractional_statement)),
        np.zeros(len(is_fractional_statement), np.bool_),
    )
    for pass_index in range(2):
        end = np.uint64(0)
        for row in range(len(length)):
            start, end = end, end + length[row]
            has_statement = has_near_variable = False
            for k in range(start, end):
                has_statement, has_near_variable = (
                    has_statement | is_fractional_statement[variable[k]],
                    has_near_variable | is_near[variable[k]],
                )
            row_weight = (
                multiplier[row]
                * (
                    1
                    if has_statement
                    else _NEAR_ROW_WEIGHT
                    if has_near_variable
                    else _FAR_ROW_WEIGHT
                )
                * pass_index
            )
            if multiplier[row]:
                for k in range(start, end):
                    is_near[variable[k]] |= has_statement & is_fractional_ancestry[variable[k]]
                    activity[variable[k]] += abs(coefficient[k]) * row_weight
    return activity


def _select_ancestry_variable(node: Node, activity: Floats) -> int:
    """Return the free ancestry variable of `node` whose two branches have the largest joint effect.

    An ancestor of a set is an ancestor of its supersets, and a non-ancestor is a non-ancestor of
    its subsets. The effect of a branch is the sum of `activity` times the squared change in LP
    value over the variables that it fixes in this way. The product of the two effects is maximised.
    """
    variable_index = node.relaxation.variable_index
    variable = variable_index.variables_by_atom[AtomType.ANCESTOR_OF_SET]
    is_free, value = (variable >= 0) & (node.domain[variable] == FREE), node.lp_solution[variable]
    up_effect, down_effect = (
        is_free * activity[variable] * change**2 for change in (1 - value, value)
    )
    for z, toggled_ranks in enumerate(variable_index.toggled_set_ranks.T):
        subset_ranks = np.flatnonzero(
            (variable_index.set_masks >> z & 1 == 0) & (toggled_ranks >= 0)
        )
        up_effect[subset_ranks] += up_effect[toggled_ranks[subset_ranks]]
        down_effect[toggled_ranks[subset_ranks]] += down_effect[subset_ranks]
    return int(variable.flat[np.where(is_free, up_effect * down_effect, -1).argmax()])
