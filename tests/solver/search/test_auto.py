"""The default search against brute force and plain clingo."""

from dataclasses import replace

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import Listener, knowledge_of, run_tests, solve
from causal_asp.core.errors import InputError
from causal_asp.solver.search.search import TECHNIQUES
from causal_asp.stats.preprocessing.simulation import simulate
from tests import brute_force, oracles
from tests.solver.slow_cases import mark_slow_except

RULES = ":- #count { X,Y : confounder(X,Y) } > 2.\n:- edge(X,Y), edge(Y,X).\n"


def make_hard_instance(seed):
    """Return random statements of similar weight, whose LP has an integrality gap."""
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 5, experiments=(0, 1), keep=0.4, noise=0.5)
    return replace(statements, weight=rng.integers(900, 1100, len(statements)))


@pytest.mark.parametrize("with_rules", mark_slow_except([False, True], [False]))
@pytest.mark.parametrize("model", mark_slow_except(["cyclic", "acyclic"], ["cyclic"]))
def test_problems_with_a_gap_at_the_root_agree_with_clingo(model, with_rules, tmp_path):
    (tmp_path / "rules.lp").write_text(RULES)
    options = {"model": model, "rules": [tmp_path / "rules.lp"] * with_rules}
    branched_count = 0
    for seed in range(3 if model == "cyclic" and not with_rules else 5):
        statements = make_hard_instance(seed)
        actual = solve(statements, threads=1 + seed % 2, **options)
        branched_count += actual.statistics["lp_nodes"] > 2
        expected = solve(statements, strategy="bb", threads=1, **options)
        assert (
            (actual.status, actual.cost)
            == (expected.status, expected.cost)
            == ("optimal", expected.cost)
        )
        assert oracles.compute_cost(actual.graph, statements) == round(actual.cost * 1000)
        assert all(event.lower_bound <= expected.cost for event in actual.trace)
    assert branched_count >= 2


@pytest.mark.parametrize("without", [*([name] for name in TECHNIQUES), TECHNIQUES], ids=str)
def test_switching_techniques_off_keeps_the_optimum(without):
    statements = oracles.make_random_statements(np.random.default_rng(7), 4, experiments=(0, 4))
    result = solve(statements, without=without, threads=1)
    assert (result.status, round(result.cost * 1000)) == (
        "optimal",
        brute_force.compute_optimum(statements),
    )


def test_an_unknown_technique_is_named():
    with pytest.raises(InputError, match="hardening"):
        solve(make_hard_instance(0), without=["hardning"])


@pytest.mark.parametrize("seed", range(6))
def test_weights_beyond_32_bits_are_exact(seed):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 4, noise=0.4)
    huge = rng.random(len(statements)) < [0.2, 0.6, 1][seed % 3]
    statements = replace(statements, weight=statements.weight + huge * 2**40)
    result = solve(statements, threads=1)
    assert (result.status, round(result.cost * 1000)) == (
        "optimal",
        brute_force.compute_optimum(statements),
    )


def test_one_thread_and_one_seed_repeat_a_run():
    statements = run_tests(simulate(8, seed=5).data)
    first, second = (solve(statements, threads=1, seed=3, features=True) for _ in range(2))
    assert first.statistics == second.statistics and first.statistics["lp_nodes"] > 2
    assert (first.graph, first.features) == (second.graph, second.features)
    assert solve(statements, threads=2).cost == first.cost


@pytest.mark.slow
def test_statements_on_large_sets_of_many_variables_count():
    rng = np.random.default_rng(0)
    statements = oracles.make_random_statements(rng, 16, keep=2e-5, noise=0)
    assert np.bitwise_count(statements.given).max() > 8
    result = solve(statements, threads=1)
    assert (result.status, result.cost) == ("optimal", 0)
    assert oracles.compute_cost(result.graph, statements) == 0


def test_a_cancelled_run_keeps_its_graph_and_a_true_bound():
    statements, deadline = run_tests(simulate(8, seed=5).data), Deadline()

    class CancelAtFirstBound(Listener):
        def bounds(self, event):
            if event.cost and event.lower_bound > 0:
                deadline.cancel()

    result = solve(statements, threads=1, deadline=deadline, listener=CancelAtFirstBound())
    assert result.status == "feasible"
    assert 0 < result.lower_bound <= solve(statements).cost <= result.cost
    assert oracles.compute_cost(result.graph, statements) == round(result.cost * 1000)


@pytest.mark.parametrize("seed", mark_slow_except(range(3), [0]))
def test_a_maximum_degree_keeps_the_optimum_and_the_verdicts(seed):
    statements = run_tests(simulate(5, seed=seed, density=0.4).data, prior=0.1)
    options = {"knowledge": knowledge_of(max_degree=1 + seed % 2), "features": True, "threads": 1}
    actual, expected = solve(statements, **options), solve(statements, strategy="bb", **options)
    assert (actual.status, actual.cost, actual.features) == (
        "optimal",
        expected.cost,
        expected.features,
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_graph_has_the_fewest_edges_of_those_with_the_same_pattern(seed):
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4, keep=0.7)
    result, graphs = solve(statements, threads=1), brute_force.enumerate_graphs(4)
    same_pattern = replace(
        statements, dependent=oracles.compute_connections(result.graph, statements)
    )
    edges = np.bitwise_count(graphs.children).sum(0) + np.bitwise_count(graphs.spouses).sum(0) // 2
    assert result.graph.edge_count == edges[graphs.compute_costs(same_pattern) == 0].min()
