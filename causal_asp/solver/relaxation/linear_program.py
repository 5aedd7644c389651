"""The linear relaxation of a problem: its variables, objective, base constraints and separators."""

from collections.abc import Sequence

import numpy as np

from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model
from causal_asp.kernels.circuit import EMPTY_CIRCUIT, Circuit
from causal_asp.solver.relaxation.base_constraints import (
    iter_claim_constraints,
    iter_forbidden_edge_constraints,
    iter_structural_constraints,
)
from causal_asp.solver.relaxation.edge_constraints import (
    encode_rules,
    iter_edge_constraints,
)
from causal_asp.solver.relaxation.patterns import Pattern
from causal_asp.solver.relaxation.projection_cuts import CutSeparator
from causal_asp.solver.relaxation.projection_tables import select_table_class
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES
from causal_asp.solver.relaxation.sparse_constraints import concatenate_constraints
from causal_asp.solver.relaxation.variable_index import VariableIndex


class Relaxation:
    """The linear relaxation of `problem`, with cuts generated from `patterns`.

    The variable of a statement is 1 if its pair is separated. A solution x costs `problem.offset` +
    `cost_unit` · (`constant` + `cost`·x), where `cost_unit` is the greatest common divisor of the
    weights, so a bound can be rounded up to a multiple of it. The user rules in `circuit` are
    included only if `has_edge_variables`.
    """

    def __init__(
        self,
        problem: Problem,
        patterns: Sequence[Pattern],
        circuit: Circuit = EMPTY_CIRCUIT,
        has_edge_variables: bool = False,
    ) -> None:
        merged, settings = problem.merged, problem.settings
        is_dag = settings.model == Model.DAG
        self.problem = problem
        self.variable_index = variable_index = VariableIndex(
            merged, has_parents=is_dag, has_edge_variables=has_edge_variables
        )
        self.has_edge_variables = has_edge_variables
        circuit = circuit if has_edge_variables else EMPTY_CIRCUIT
        rule_constraints, atom_variables = encode_rules(circuit, variable_index, settings.model)
        self.choice_variables = atom_variables[circuit.chosen_atoms].astype(np.int32)
        literals, weak_weights = circuit.costs.T
        weak_variables, is_negated = atom_variables[literals >> 1], literals & 1 == 1
        self.cost_unit = max(1, int(np.gcd.reduce(np.append(merged.weight, weak_weights))))
        weight = merged.weight // self.cost_unit
        self.cost = np.zeros(variable_index.variable_count, np.int64)
        self.cost[variable_index.statement_variables] = np.where(merged.dependent, weight, -weight)
        weak_weights = weak_weights // self.cost_unit
        np.add.at(self.cost, weak_variables, np.where(is_negated, -weak_weights, weak_weights))
        self.constant = int(weight[~merged.dependent].sum() + weak_weights[is_negated].sum())
        table_classes = {
            projection_type: select_table_class(
                projection_type, settings.model, settings.separation
            )
            for projection_type in PROJECTION_TYPES
        }
        self.separators = [
            CutSeparator(variable_index, projection_type, graph_class, patterns)
            for projection_type, graph_class in table_classes.items()
            if projection_type.size
            <= min(variable_index.node_count, variable_index.max_conditioning_size + 2)
            and (is_dag or not projection_type.has_parents)
            and (len(variable_index.regimes) > 1 or not projection_type.is_coupled)
            and str(projection_type) not in settings.without
        ]
        claims = [claim for premise in problem.knowledge for claim in premise.claims]
        base = [
            *iter_structural_constraints(problem, variable_index),
            *iter_claim_constraints(claims, problem, variable_index),
        ]
        if not all(claim.holds for claim in claims):
            base += iter_forbidden_edge_constraints(claims, problem, variable_index)
        self.base_constraints = concatenate_constraints(
            [
                *base,
                *rule_constraints,
                *(iter_edge_constraints(problem, variable_index) if has_edge_variables else ()),
            ]
        )
        # The magnitude of a small multiplier, which sets the step size of dual ascent.
        self.multiplier_scale = (
            float(np.quantile(weight[weight > 0], 0.25)) if weight.any() else 1.0
        )

    def to_cost_units(self, cost: int) -> int:
        """Return the excess of `cost` over the problem's offset, in cost units, rounded up."""
        return -((self.problem.offset - cost) // self.cost_unit)
