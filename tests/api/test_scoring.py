"""`score_graph` and the `score` command agree with an independent separation oracle."""

import json

import networkx as nx
import numpy as np
import pytest

from causal_asp import AnnotatedGraph, Graph, InputError, score_graph
from causal_asp.cli import run_cli
from causal_asp.io.statement_file_writer import write_statements
from tests import oracles
from tests.pags import compute_causal_learn_marks


@pytest.mark.parametrize("seed", range(20))
def test_the_cost_with_latent_nodes_matches_the_oracle(seed):
    rng, separation = np.random.default_rng(seed), ["d", "sigma"][seed % 2]
    statements = oracles.make_random_statements(rng, 4, (0, 2), hard=0.05)
    graph = oracles.make_random_graph(rng, 6, density=0.15)
    is_violated = oracles.compute_connections(graph, statements, separation) != statements.dependent
    score = score_graph(graph, statements, separation=separation)
    assert round(score.cost * 1000) == statements.weight[is_violated].sum()
    assert score.feasible == (not statements.hard[is_violated].any())
    assert {*score.violated} == {statements[row] for row in np.flatnonzero(is_violated)}


def test_selection_nodes_are_conditioned_on():
    statements = oracles.make_random_statements(np.random.default_rng(0), 3)
    graph = AnnotatedGraph((*"SABC",), (("A", "S"), ("B", "S"), ("B", "C")), selected=("S",))
    expected = score_graph(nx.DiGraph([("A", "B"), ("B", "C")]), statements)
    assert score_graph(graph, statements).violated == expected.violated


@pytest.mark.parametrize("seed", range(16))
def test_a_pag_costs_as_much_as_the_graph_that_it_represents(seed, tmp_path):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 5)
    graph = oracles.make_random_graph(rng, 5, density=0.25, model="acyclic")
    marks, names = compute_causal_learn_marks(graph), graph.variables
    pairs = [(x, y, marks[x, y], marks[y, x]) for x, y in marks if x < y]
    start, end = ({"tail": "-", "circle": "o", "arrow": arrow} for arrow in "<>")
    shapes = {"tail": "none", "circle": "odot", "arrow": "normal"}
    codes = {None: "0", "circle": "1", "arrow": "2", "tail": "3"}
    texts = [
        "Graph Nodes:\nA;B;C;D;E\n\nGraph Edges:\n"
        + "".join(f"1. {x} {start[a]}-{end[b]} {y}\n" for x, y, a, b in pairs),
        "digraph { A; B; C; D; E; "
        + "".join(
            f"{x} -> {y} [dir=both, arrowtail={shapes[a]}, arrowhead={shapes[b]}]; "
            for x, y, a, b in pairs
        )
        + "}",
        "\n".join(
            map(",".join, [names, *([codes[marks.get((y, x))] for y in names] for x in names)])
        ),
    ]
    for text in texts:
        (path := tmp_path / "pag").write_text(text)
        cost = score_graph(path, statements).cost
        assert round(cost * 1000) == oracles.compute_cost(graph, statements)


@pytest.mark.parametrize(
    ("edges", "experiments", "message"),
    [
        ("A @-@ B @-@ C @-@ D @-@ A", (0,), "no maximal ancestral graph"),
        ("A @-> B -> C -> A; D", (0,), "no maximal ancestral graph"),
        ("A @-@ B; C; D", (0, 1), "only on observational"),
        ("A -> B; C", (0,), "node in the graph called 'D'"),
    ],
)
def test_a_graph_without_one_cost_is_refused(edges, experiments, message, tmp_path):
    statements = oracles.make_random_statements(np.random.default_rng(0), 4, experiments)
    (tmp_path / "graph.dagitty").write_text(f"pag {{ {edges} }}")
    with pytest.raises(InputError, match=message):
        score_graph(tmp_path / "graph.dagitty", statements)


def test_the_command_prints_the_cost_and_violated_hard_statements(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    statements = oracles.make_random_statements(np.random.default_rng(0), 3)
    write_statements(statements, tmp_path / "soft.csv")
    (tmp_path / "hard.csv").write_text("x,y,given,relation,weight\nA,B,,independent,hard\n")
    (tmp_path / "graph.dagitty").write_text("dag { A -> B; C }")
    assert run_cli(["score", "graph.dagitty", "soft.csv", "--json", "--separation=sigma"]) == 0
    expected = oracles.compute_cost(Graph((*"ABC",), (("A", "B"),)), statements)
    assert json.loads(capsys.readouterr().out)["cost"] == expected / 1000
    assert run_cli(["score", "graph.dagitty", "hard.csv"]) == 1
    assert "hard  A and B are independent" in capsys.readouterr().out
