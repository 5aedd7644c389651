import networkx as nx
import numpy as np
import pytest

from causal_asp import run_tests
from causal_asp.stats.preprocessing.simulation import simulate
from tests import oracles


@pytest.mark.parametrize("seed", range(3))
def test_the_data_have_the_independences_of_the_graph(seed):
    drawn = simulate(5, 20_000, seed=seed, experiments=[["X1", "X3"]])
    statements = run_tests(drawn.data, condition="experiment", targets=drawn.targets, prior=0.99)
    connected = oracles.compute_connections(drawn.graph, statements)
    assert not (statements.dependent & ~connected).any()
    assert statements.dependent[connected].mean() > 0.7


def test_classes_and_density():
    graphs = {
        model: [simulate(6, 1, seed=seed, model=model).graph for seed in range(100)]
        for model in ("cyclic", "acyclic", "dag")
    }

    def count_cycles(model):
        return not all(nx.is_directed_acyclic_graph(oracles.to_digraph(g)) for g in graphs[model])

    assert [count_cycles(model) for model in graphs] == [True, False, False]
    assert not any(graph.bidirected for graph in graphs["dag"])
    assert np.mean([len(g.directed) for g in graphs["cyclic"]]) == pytest.approx(6, abs=0.6)
    assert np.mean([len(g.bidirected) for g in graphs["cyclic"]]) == pytest.approx(3, abs=0.5)


def test_a_seed_fixes_the_data():
    assert simulate(4, seed=1).data.equals(simulate(4, seed=1).data)
    assert not simulate(4, seed=1).data.equals(simulate(4, seed=2).data)
