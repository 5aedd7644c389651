"""Cores extracted on a subset of the variables are unsatisfiable on all variables."""

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp.core.graph import Graph
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.solver.grounding.causal_solver import CausalSolver, Core
from causal_asp.solver.grounding.lazy_grounding import CoreExtractor, LazyGroundingSolver
from tests import brute_force, oracles
from tests.solver.consequences.test_verdicts import CLASSES
from tests.solver.slow_cases import mark_slow_except


@pytest.mark.parametrize("size", mark_slow_except([5, 6], [5]))
@pytest.mark.parametrize(("model", "separation"), CLASSES)
def test_an_extracted_core_is_unsatisfiable_on_all_variables(model, separation, size):
    rng, core_variable_counts = np.random.default_rng(0), []
    statements = oracles.make_random_statements(rng, size, experiments=(0, 1, 6))
    knowledge = brute_force.make_random_knowledge(rng, size, 1)
    problem = Problem.from_statements(
        statements, knowledge, Settings(Model(model), Separation(separation))
    )
    extractor = CoreExtractor(LazyGroundingSolver(CausalSolver(problem, Deadline())))
    merged = problem.merged
    for _ in range(3 if size == 5 else 10):
        graph = oracles.make_random_graph(rng, size, 0.15, model)
        target = oracles.compute_connections(graph, merged, separation) ^ (
            rng.random(len(merged)) < (0.03 if size == 5 else 0.01)
        )
        rows = extractor.find_graph_or_core(target, np.ones_like(target), (), None)
        assert not isinstance(rows, Graph)
        new_solver = CausalSolver(problem, Deadline())
        literals = new_solver.get_connection_literals(map(problem.get_query, rows))
        target_literals = [
            x if is_connected else -x
            for x, is_connected in zip(literals, target[rows], strict=True)
        ]
        assert isinstance(new_solver.solve(target_literals), Core)
        row_variable_masks = 1 << merged.x | 1 << merged.y | merged.given | merged.intervened
        core_variable_counts.append(int(np.bitwise_or.reduce(row_variable_masks[rows])).bit_count())
    assert min(core_variable_counts) < size or model == "dag"
