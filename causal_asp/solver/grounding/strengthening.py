"""What the user's rules imply, restated as knowledge and weights that the LP and annealer can use.

Both see rules about the graph alone through their circuit. This module adds the relations that
all feasible graphs share, and the rules and weak constraints about single statements.
"""

from dataclasses import replace

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.knowledge import Premise
from causal_asp.core.problem import Problem
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.consequences import find_entailed_claims

PROBING_TIME_FRACTION = 0.1
_TRUE = 1  # clingo's solver literal for atoms that hold in every answer set


def strengthen_problem(solver: CausalSolver, deadline: Deadline) -> tuple[Problem, list[int]]:
    """Return a relaxation of the problem of `solver` whose cost includes more of the rules.

    Also return the indices, in `solver.cost_terms[0]`, of the weak constraints whose cost it does
    not include. It counts each of those at its minimum. Probing takes a fraction of `deadline`.
    """
    problem, program, terms = solver.problem, solver.program, solver.cost_terms.get(0, [])
    if solver.has_rules:
        with solver.use_deadline(deadline.allocate_fraction(PROBING_TIME_FRACTION)):
            entailed = Premise("the rules", find_entailed_claims(solver))
        problem = replace(problem, knowledge=(*problem.knowledge, entailed))
    if program.min_preference_cost is not None:  # the circuit has the weak constraints
        problem, terms = replace(problem, offset=problem.offset + program.min_preference_cost), []
    merged = problem.merged
    rows = np.flatnonzero(problem.active_mask & solver.has_all_statements)
    connections = solver.get_connection_literals(map(problem.get_query, rows.tolist()))
    # clingo gives one solver literal to atoms that it has proved equivalent.
    literals = solver.clingo_solver.get_solver_literals(
        [*connections, *(x for x, _ in terms)], deadline
    )
    value_literals = np.outer([-1, 1], literals[: len(rows)]).astype(np.int64)
    cells = {
        int(x): (value, rows[k]) for (value, k), x in np.ndenumerate(value_literals) if x != -_TRUE
    }
    costs = np.stack([merged.weight * merged.dependent, merged.weight * ~merged.dependent])
    offset, remaining = problem.offset, []
    for index, (literal, (_, weight)) in enumerate(zip(literals[len(rows) :], terms, strict=True)):
        if literal in cells:
            costs[cells[literal]] += weight
        else:
            offset += min(weight, 0)
            remaining.append(index)
    is_hard, is_connected = (
        merged.hard.copy(),
        np.where(merged.hard, merged.dependent, costs[0] >= costs[1]),
    )
    values, fixed = np.nonzero(value_literals == _TRUE)
    is_new = ~is_hard[rows[fixed]]
    is_hard[rows[fixed[is_new]]], is_connected[rows[fixed[is_new]]] = True, values[is_new]
    offset += int(np.where(is_connected, costs[1], costs[0]).sum())
    weights = np.where(is_hard, 0, np.abs(costs[0] - costs[1]))
    merged = replace(merged, dependent=is_connected, weight=weights, hard=is_hard)
    return replace(problem, merged=merged, offset=offset), remaining
