"""Unsatisfiable cores obtained by instantiating patterns on the statements of a problem."""

from collections.abc import Sequence

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.problem import Problem
from causal_asp.solver.relaxation.patterns import Pattern
from causal_asp.solver.relaxation.projection_cuts import expand_patterns
from causal_asp.solver.relaxation.projection_tables import select_table_class
from causal_asp.solver.relaxation.projection_types import PLAIN_3, PLAIN_4, PLAIN_5
from causal_asp.solver.relaxation.variable_index import VariableIndex


def find_pattern_cores(
    problem: Problem, patterns: Sequence[Pattern], deadline: Deadline, *, include_negated: bool
) -> list[tuple[int, ...]]:
    """Return the sorted cores that instantiate the clauses among `patterns`. A core is a tuple of
    indices into `problem.merged` whose statements no graph satisfies together.

    With `include_negated`, a core may also contain `~index`, the negation of that statement.
    `deadline` is checked once per clause and regime.
    """
    merged, settings, cores = problem.merged, problem.settings, set[tuple[int, ...]]()
    variable_index = VariableIndex(merged, has_parents=False)
    statement_indices = np.full(variable_index.variable_count, -1)
    statement_indices[variable_index.statement_variables] = np.arange(len(merged))
    for projection_type in {pattern.projection_type for pattern in patterns} & {
        PLAIN_3,
        PLAIN_4,
        PLAIN_5,
    }:
        inequalities = expand_patterns(
            patterns,
            projection_type,
            select_table_class(projection_type, settings.model, settings.separation),
        )
        projections = variable_index.build_projections(projection_type)
        for regime_index in range(len(variable_index.regimes)):
            for clause in np.flatnonzero(inequalities.degree == 1):
                deadline.raise_if_expired()
                is_term = inequalities.coefficients[clause] != 0
                rows = statement_indices[
                    projections[:, inequalities.columns[clause, is_term]]
                    + regime_index * variable_index.variables_per_regime
                ]
                rows = rows[(rows >= 0).all(axis=1)]
                agrees = merged.dependent[rows] == (inequalities.coefficients[clause, is_term] > 0)
                signed = np.where(agrees, rows, ~rows)[agrees.all(axis=1) | include_negated]
                cores.update(map(tuple, np.sort(signed).tolist()))
    return sorted(cores)
