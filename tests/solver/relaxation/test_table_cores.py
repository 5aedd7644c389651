"""Cores from the projection tables, against brute force."""

from dataclasses import replace

import numpy as np
import pytest

from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.table_cores import find_table_cores
from tests import brute_force, oracles


def find_cores(statements, model):
    """Return the merged `statements`, and the cores of the pattern that satisfies them all."""
    problem = Problem.from_statements(statements, (), Settings(Model(model), Separation.D))
    node, merged = Node.create_root(Relaxation(problem, [])), problem.merged
    return merged, find_table_cores(node, merged.dependent, problem.active_mask)


@pytest.mark.parametrize("model", ["cyclic", "acyclic"])
def test_no_graph_satisfies_a_table_core(model):
    rng, core_count = np.random.default_rng(0), 0
    for _ in range(6):
        statements = oracles.make_random_statements(rng, 4, experiments=(0, 2), keep=0.8, noise=0.2)
        merged, cores = find_cores(statements, model)
        core_count += len(cores)
        for rows in cores:
            costs = brute_force.enumerate_graphs(4, model).compute_costs(merged.select_rows(rows))
            assert costs.min() > 0
    assert core_count >= 6


@pytest.mark.parametrize("seed", range(3))
def test_the_pattern_of_a_graph_has_no_core(seed):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 6, keep=0.7)
    connected = oracles.compute_connections(oracles.make_random_graph(rng, 6, 0.2), statements)
    assert find_cores(replace(statements, dependent=connected), "cyclic")[1] == []
