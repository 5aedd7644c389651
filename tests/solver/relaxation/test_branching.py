import numpy as np

from causal_asp.core.problem import Problem
from causal_asp.core.settings import Settings
from causal_asp.solver.relaxation.branching import select_branching_variable
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import build_constraints
from tests import oracles


def test_branching_prefers_ancestry_variables_near_a_fractional_statement():
    statements = oracles.make_random_statements(np.random.default_rng(0), 5)
    node = Node.create_root(Relaxation(Problem.from_statements(statements, (), Settings()), []))
    variable_index = node.relaxation.variable_index
    statement = np.flatnonzero(node.relaxation.cost)[0]
    near, far, farther = (
        variable_index.get_variables(AtomType.ANCESTOR_OF_SET, z, z, 1) for z in (1, 2, 3)
    )
    node.lp_solution[statement] = 0.5
    node.constraints = build_constraints([[statement, near], [far, farther]], 1, 1)
    node.constraints.multiplier[:] = 1, 50
    no_preferred_variables = np.zeros(0, np.int32)
    assert select_branching_variable(node, no_preferred_variables) == near
    node.lp_solution[statement] = 0
    assert select_branching_variable(node, no_preferred_variables) in (far, farther)
