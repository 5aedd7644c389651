"""clingo's options, heuristics, propagators, callbacks and enumeration in the search."""

import runpy
from dataclasses import replace
from pathlib import Path

import clingo
import numpy as np
import pytest

from causal_asp import InputError, load, run_tests, simulate, solve
from causal_asp.solver.search import bound_tree
from tests import brute_force, oracles

EXAMPLE = Path(__file__).parents[3] / "examples/propagator.py"


def make_statements(seed, size=4):
    return oracles.make_random_statements(np.random.default_rng(seed), size, noise=0.4)


@pytest.mark.parametrize("strategy", ["auto", "usc", "hitting-set"])
@pytest.mark.parametrize("options", [["--const=k=1"], ["-c", "k=1"], "-ck=1"])
def test_constant_overrides_the_default_in_a_rule(options, strategy, write_rules):
    statements, limit = make_statements(0), ":- #count { X,Y : edge(X,Y) } > k."
    common = {"model": "dag", "strategy": strategy, "threads": 1}
    expected = solve(statements, rules=write_rules(f"#const k=1. {limit}"), **common)
    rules = write_rules(f"#const k=9. {limit}")
    actual = solve(statements, rules=rules, clingo_options=options, **common)
    assert actual.cost == expected.cost > solve(statements, rules=rules, **common).cost


@pytest.mark.parametrize(
    "option",
    [
        *("--opt-mode=ignore", "--opt-mo=opt,5", "--enum-mode=brave", "--solve-limit=10", "-n1"),
        *("--supp-models", "--project", "--single-shot", "-t2", "--no-such-option", "rules.lp"),
    ],
)
def test_option_that_voids_the_proof_is_rejected_by_name(option):
    with pytest.raises(InputError, match=f"'{option}'"):
        solve(make_statements(0), clingo_options=[option])


@pytest.mark.parametrize(
    "option",
    [
        *("--opt-strategy=bb", "--opt-strategy=usc,pmres", "--configuration=crafty", "--seed=3"),
        *("--restarts=F,2", "--rand-freq=0.5", "--sat-prepro=2", "--opt-usc-shrink=min"),
    ],
)
def test_search_option_keeps_the_optimum_and_the_verdicts(option):
    statements = make_statements(1, size=5)
    expected = solve(statements, features=True, threads=1)
    actual = solve(statements, features=True, threads=1, clingo_options=[option])
    assert (actual.status, actual.cost) == ("optimal", expected.cost)
    assert actual.features == expected.features


@pytest.mark.parametrize("strategy", ["auto", "bb"])
def test_heuristic_directive_gives_the_first_graph(strategy, write_rules):
    rules = write_rules("#heuristic edge(X,Y) : variable(X), variable(Y), X != Y. [1,true]")
    models = []
    solve(make_statements(2), strategy=strategy, rules=rules, on_model=models.append, threads=1)
    assert len(models[0].graph.directed) == 12


@pytest.mark.parametrize("strategy", ["auto", "bb", "hitting-set"])
def test_on_model_gets_decreasing_costs_and_can_stop_the_search(strategy):
    statements, models = make_statements(3, size=4 if strategy == "hitting-set" else 5), []
    result = solve(statements, strategy=strategy, on_model=models.append, threads=1)
    costs = [model.cost for model in models]
    assert costs == sorted(set(costs), reverse=True) and costs[-1] == result.cost
    assert all(oracles.compute_cost(m.graph, statements) == round(1000 * m.cost) for m in models)
    stopped = solve(statements, strategy=strategy, on_model=lambda _: False, threads=1)
    assert (stopped.status, stopped.cost) == ("feasible", costs[0])


@pytest.mark.parametrize(("seed", "threads"), [(0, 1), (4, 2)])
def test_example_propagator_equals_its_rule(seed, threads, write_rules):
    propagator = runpy.run_path(str(EXAMPLE))["NoTriangleCycles"]()
    options = {"features": True, "threads": threads, "require": ["A -> B", "B -> C"]}
    rules = write_rules(":- edge(X,Y), edge(Y,Z), edge(Z,X).")
    expected = solve(statements := make_statements(seed), rules=rules, **options)
    actual = solve(statements, propagators=[propagator], **options)
    assert (actual.status, actual.cost) == ("optimal", expected.cost)
    assert actual.features == expected.features != solve(statements, **options).features
    assert len(propagator.literals) == 12  # the user's own object was registered


def test_exception_in_a_propagator_reaches_the_caller():
    class FailingPropagator(clingo.Propagator):
        def check(self, control):
            raise RuntimeError("check failed")

    with pytest.raises(RuntimeError, match="check failed"):
        solve(make_statements(0), propagators=[FailingPropagator()], threads=1)


def test_top_lists_every_class_if_there_are_fewer(tmp_path):
    result = solve(make_statements(4, size=3), model="dag", top=50, threads=1)
    assert (result.status, len(result.solutions)) == ("optimal", 11)  # the CPDAGs on three nodes
    assert "no other classes" in " ".join(str(result).split())
    result.save(tmp_path / "result.json")
    loaded = load(tmp_path / "result.json")
    assert (loaded.solutions, loaded.statistics) == (result.solutions, result.statistics)


def test_weak_constraint_on_each_statement_is_folded_into_the_weights(write_rules):
    statements = make_statements(5)
    rules = write_rules(":~ violated(X,Y,S,J,W). [-W/2,half,X,Y,S,J]")
    result = solve(statements, rules=rules, threads=1)
    halved = replace(statements, weight=statements.weight - statements.weight // 2)
    assert round(1000 * result.cost) == brute_force.compute_optimum(halved)
    assert result.status == "optimal" and result.statistics["lp_nodes"] < 20


def test_depth_first_search_at_the_memory_limit_keeps_the_optimum(monkeypatch):
    statements = run_tests(simulate(8, seed=5).data)
    expected = solve(statements, threads=1)
    monkeypatch.setattr(bound_tree, "MAX_LEAF_BYTES", 0)
    actual = solve(statements, threads=2)
    assert (actual.status, actual.cost) == ("optimal", expected.cost)
