import itertools

import numpy as np
import pytest

from causal_asp.core.graph import Kind
from causal_asp.kernels.adjacency import compute_relation_matrices
from causal_asp.kernels.d_separation import compute_connections
from tests import oracles


@pytest.mark.parametrize("separation", ["d", "sigma"])
@pytest.mark.parametrize("node_count", [2, 4, 6, 9, pytest.param(11, marks=pytest.mark.slow)])
def test_connections_agree_with_moral_graphs(node_count, separation):
    rng = np.random.default_rng(node_count)
    keep_fraction = min(1, 40 / node_count / 2**node_count * 3)
    statements = oracles.make_random_statements(
        rng, node_count, experiments=(0, 1, 3), keep=keep_fraction
    )
    for _ in range(4):
        graph = oracles.make_random_graph(rng, node_count, density=1.2 / node_count)
        expected = oracles.compute_connections(graph, statements, separation)
        assert (compute_connections(graph, statements, separation) == expected).all()


@pytest.mark.parametrize("separation", ["d", "sigma"])
def test_relation_matrices_agree_with_their_definitions(separation):
    rng = np.random.default_rng(0)
    for _ in range(12):
        graph = oracles.make_random_graph(rng, 5, density=0.2)
        matrices = compute_relation_matrices(graph, separation)
        for kind, (x, y) in itertools.product(Kind, itertools.permutations(range(5), 2)):
            pair = graph.variables[x], graph.variables[y]
            assert matrices[kind][x, y] == oracles.has_feature(graph, kind, *pair, separation)
