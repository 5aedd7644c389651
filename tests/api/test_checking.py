import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from causal_asp import Graph, InputError, check_graph, run_tests, simulate
from causal_asp.cli import run_cli
from causal_asp.core.graph import Kind
from causal_asp.core.statements import list_mask_members
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.validation.graph_check import find_minimal_separators
from tests import oracles

TRUTH = Graph(tuple("ABCD"), (("A", "C"), ("B", "C"), ("C", "D"), ("A", "D")))


def make_table(seed=0, rows=500):
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, rows))
    c += a + b
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": d + c + a})


@pytest.mark.parametrize("separation", ["d", "sigma"])
def test_each_separable_pair_gets_a_minimal_separator(separation):
    rng, names = np.random.default_rng(0), oracles.make_variable_names(5)
    sample = Sample("", names, np.zeros(5, bool), np.zeros((0, 5)))
    for graph in (oracles.make_random_graph(rng, 5, 0.2) for _ in range(15)):
        queries, separated_pairs = find_minimal_separators(graph, sample, separation), set()
        for x, y, given in zip(queries.x, queries.y, queries.given.tolist(), strict=True):
            separated_pairs.add(ends := (names[x], names[y]))
            for part in oracles.iter_subsets(given := [names[z] for z in list_mask_members(given)]):
                assert oracles.is_connected(graph, *ends, part, (), separation) == (
                    [*part] != given
                )
        pairs = {(x, y) for x in names for y in names if x < y}
        linked = {p for p in pairs if oracles.has_feature(graph, Kind.LINKED, *p, separation)}
        assert separated_pairs == pairs - linked


@pytest.mark.parametrize("seed_count", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_true_graphs_get_uniform_p_values(seed_count):
    simulations = (simulate(5, 200, seed=seed, density=0.15) for seed in range(seed_count))
    checks = [check_graph(s.graph, s.data, search=False) for s in simulations]
    p_values = np.array([check.p_value for check in checks if check.implied])
    assert len(p_values) > 0.8 * seed_count
    for level in (0.05, 0.5):
        assert binomtest(int((p_values < level).sum()), len(p_values), level).pvalue > 0.02


def test_a_missing_edge_is_found_and_repaired():
    incomplete_graph = replace(TRUTH, directed=TRUTH.directed[:-1])
    check = check_graph(incomplete_graph, make_table(), model="dag", threads=1)
    assert check.rejected and check.cost > check.optimum
    assert ("A", "D", ("C",)) in [(each.x, each.y, each.given) for each in check.violated]
    [edit] = check.edits
    assert edit.change == "add A -> D" and edit.cost < check.cost and edit.p_value > 0.05
    assert "The data reject the graph" in str(check) and "add A -> D" in str(check)


def test_edits_and_the_graph_must_satisfy_knowledge():
    empty_graph = Graph(("A", "C", "E"))
    [edit] = check_graph(
        empty_graph, make_table().assign(E=make_table(1).A), tiers="C < A", forbid="A <-> C"
    ).edits
    assert (edit.change, edit.alternatives) == ("add C -> A", ())
    with pytest.raises(InputError, match="contradicts tier 2"):
        check_graph(TRUTH, make_table(), tiers="C < A")


def test_the_command_prints_json_with_the_cost_of_the_graph(tmp_path, capsys):
    make_table().assign(unrelated="text").to_csv(data := tmp_path / "data.csv", index=False)
    (graph := tmp_path / "mine.dagitty").write_text("dag { A -> C; b -> C; C -> U -> D }")
    assert run_cli(["check-graph", str(graph), str(data), "--json", "--prior", "0.3"]) == 0
    check = json.loads(capsys.readouterr().out)
    expected_graph = replace(TRUTH, directed=TRUTH.directed[:-1])
    assert (
        check["cost"]
        == oracles.compute_cost(expected_graph, run_tests(make_table(), prior=0.3)) / 1000
    )
    assert check["optimum"] < check["cost"] and check["p_value"] < 1e-9
    assert {"x", "y", "given", "p_value"} <= set(check["violated"][0])
    assert "unrelated" in check["notes"][0] and "unobserved: U" in " ".join(check["notes"])


def test_a_graph_with_no_implications_is_reported_as_untestable():
    check = check_graph(Graph(("A", "C"), (("A", "C"),)), make_table(), search=False)
    assert (check.p_value, check.implied) == (1, ()) and "cannot test" in str(check)


def test_a_graph_with_other_names_or_class_is_rejected():
    with pytest.raises(InputError, match="fewer than 2 names"):
        check_graph(Graph(("A", "x"), (("A", "x"),)), make_table())
    with pytest.raises(InputError, match="--model dag"):
        check_graph(replace(TRUTH, bidirected=(("A", "B"),)), make_table(), model="dag")


def write_graph(tmp_path, text):
    (tmp_path / "graph").write_text(text)
    return tmp_path / "graph"


def test_an_edit_must_leave_testable_implications():
    check = check_graph(Graph(("A", "C")), make_table(), threads=1)
    assert check.rejected and not check.edits and "leaves enough to test" in str(check)
    check = check_graph(replace(TRUTH, directed=TRUTH.directed[:-1]), make_table(), model="dag")
    assert [edit.tests for edit in check.edits] == [2] and "over 2 tests" in str(check)


def test_tests_condition_on_selection_nodes(tmp_path):
    selected_rows = make_table(rows=1500).query("C > 0")
    graph = write_graph(tmp_path, "A -> C <- B; A -> E; C [selected]")
    selected_rows = selected_rows.assign(E=np.random.default_rng(1).normal(selected_rows.A))
    for rows, given in ((selected_rows.drop(columns="C"), ("A",)), (selected_rows, ("A", "C"))):
        check = check_graph(graph, rows)
        assert [(i.x, i.y, i.given) for i in check.implied] == [("B", "E", given)]
        assert not check.rejected and check.cost is None


def test_a_latent_node_stays_latent_when_a_column_has_its_name(tmp_path):
    check = check_graph(write_graph(tmp_path, "A [u] C <- A -> D"), make_table(), search=False)
    assert check.graph == Graph(("C", "D"), (), (("C", "D"),))


@pytest.mark.parametrize("kind", ["dag", "digraph"])
def test_a_column_matches_an_id_or_else_a_label(kind, tmp_path):
    graph = write_graph(tmp_path, kind + '{ A [label="Dose"]; n [label="B"]; A -> C; n -> C }')
    assert check_graph(graph, make_table(), search=False).graph.directed == (("A", "C"), ("B", "C"))


def test_the_past_of_a_series_confounds_its_earliest_lags(tmp_path):
    x, y, z = np.random.default_rng(0).normal(size=(3, 600))
    for t in range(1, 600):
        x[t] += 0.5 * x[t - 1]
        y[t] += 0.4 * y[t - 1] + 0.8 * x[t - 1]
        z[t] += 0.6 * y[t]
    series, edges = pd.DataFrame({"x": x, "y": y, "z": z}), "X_lag1 -> X; y_lag1 -> y -> z"
    for lags in (1, 2):
        true = check_graph(
            write_graph(tmp_path, f"{edges}; X_lag1 -> y"), series, lags=lags, search=False
        )
        assert not true.rejected and ("y_lag1", "z_lag1") in true.graph.directed
    wrong = check_graph(write_graph(tmp_path, edges), series, lags=1, threads=1)
    assert wrong.rejected and [edit.change for edit in wrong.edits] == ["add x_lag1 -> y"]


def test_the_oracle_marginalises_latent_nodes_and_conditions_on_selection_nodes(tmp_path):
    graph = write_graph(tmp_path, "U [latent] S [selected] X <- U -> Y -> S <- Z")
    statements = run_tests(graph, test="oracle")
    assert statements.variables == ("X", "Y", "Z")
    assert [(s.x, s.y, s.given) for s in statements if not s.dependent] == [("X", "Z", ("Y",))]
