"""Tests of effect identification against brute-force enumeration."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import Claim, Graph, Kind, knowledge_of, learn
from causal_asp.api.effects import add_effects
from causal_asp.api.problem_setup import build_settings, read_problem
from causal_asp.api.solving import solve_problem
from causal_asp.cli import run_cli
from causal_asp.core.schedule import Schedule
from causal_asp.stats.effects.queries import build_effect_queries
from causal_asp.stats.preprocessing.sample import Dataset
from tests import adjustment_oracle, brute_force, oracles
from tests.slow import mark_slow_after

# Z is a confounder, and the instruments I and J orient the edges.
CONFOUNDED = Graph(
    ("I", "J", "Z", "X", "Y"), (("I", "X"), ("J", "Z"), ("Z", "X"), ("Z", "Y"), ("X", "Y"))
)


@pytest.mark.parametrize("seeds", mark_slow_after(1, [[3, 4], [0, 1, 2, *range(5, 12)]]))
@pytest.mark.parametrize("separation", ["d", "sigma"])
def test_sets_and_instruments_match_brute_force_in_single_graph(separation, seeds):
    counts = Counter()
    for seed in seeds:
        counts += adjustment_oracle.cross_check_single_graph(
            np.random.default_rng(seed), separation
        )
    assert not counts["mismatches"] and counts["sets"] and counts["instruments"]


@pytest.mark.parametrize("seed", mark_slow_after(2, range(10)))
def test_adjustment_sets_match_brute_force_over_equivalence_class(seed):
    rng = np.random.default_rng(seed)
    case = adjustment_oracle.draw_random_case(rng, 4 + seed % 2, 8**4)
    effects, mismatches = adjustment_oracle.cross_check_equivalence_class(
        rng, *case, strategy="bb" if seed % 4 == 0 else "auto"
    )
    assert effects and not mismatches


@pytest.mark.parametrize("seed", mark_slow_after(1, range(4)))
def test_identification_covers_all_optimal_separation_patterns(seed):
    rng, model = np.random.default_rng(seed), ["dag", "acyclic"][seed % 2]
    statements = oracles.make_random_statements(rng, 4)
    statements = replace(statements, weight=np.full(len(statements), 1000))
    knowledge = knowledge_of(tiers=[["A", "B"], ["C", "D"]])
    all_graphs = brute_force.enumerate_graphs(4, model)
    costs = all_graphs.compute_costs(statements, "d", knowledge)
    graphs = adjustment_oracle.GraphBatch(all_graphs.children, all_graphs.spouses).select_graphs(
        costs == costs.min()
    )
    problem = read_problem(statements, knowledge, build_settings(model=model, features=True))
    pairs = list(permutations("ABCD", 2))
    result, optima = solve_problem(problem, (), schedule := Schedule(Deadline()))
    empty_dataset = Dataset(problem.variables, dict.fromkeys("ABCD", "continuous"), ())
    queries = build_effect_queries(empty_dataset, pairs, (), 0.9)
    for effect in add_effects(result, queries, empty_dataset, optima, None, schedule, 1).effects:
        endpoints = map("ABCD".index, (effect.x, effect.y))
        actual = effect.identified, set(map(frozenset, effect.adjustment_sets))
        assert actual == adjustment_oracle.compute_expected_identification(
            graphs, "ABCD", *endpoints, "d"
        )


def test_confounder_is_adjusted_for_when_cycles_are_allowed():
    [effect] = learn(CONFOUNDED, effect="X -> Y").effects
    assert (effect.identified, effect.causes) == ("always", "always")
    assert effect.adjustment_sets == (("Z",),)
    assert effect.estimate is None and effect.complete


@pytest.mark.parametrize("seed", mark_slow_after(1, range(5)))
def test_suggested_assumptions_are_sufficient_and_minimal(seed, tmp_path):
    rng = np.random.default_rng(seed)
    graph = oracles.make_random_graph(rng, 4, 0.6, "dag")
    options = {"effect": [graph.directed[0]], "threads": 1}
    [effect] = learn(graph, **options).effects
    assert effect.identified == "sometimes" and effect.assumption

    def identify_with_knowledge(lines):
        (path := tmp_path / "knowledge.txt").write_text("\n".join(["/knowledge", *lines]))
        return learn(graph, knowledge=path, **options).effects[0].identified

    assert identify_with_knowledge(effect.assumption) == "always"
    for line in effect.assumption:
        assert (
            identify_with_knowledge([other for other in effect.assumption if other != line])
            == "sometimes"
        )


def test_obstacles_depend_on_knowledge_and_graph_class():
    graph = Graph(("X", "Y"), (("X", "Y"),))

    def get_obstacles(**options):
        return learn(graph, effect="X causes Y", **options).effects[0].obstacles

    assert get_obstacles() == ("confounding", "feedback")
    assert get_obstacles(tiers="X < Y") == ("confounding",)
    assert get_obstacles(knowledge=knowledge_of(Claim(Kind.CONFOUNDER, "X", "Y", False))) == (
        "feedback",
    )
    assert get_obstacles(model="dag") == ()


def test_edited_adjustment_encoding_changes_adjustment_sets(tmp_path):
    encodings_directory = tmp_path / "mine"
    assert run_cli(["copy-encodings", str(encodings_directory)]) == 0
    with (encodings_directory / "adjustment.lp").open("a") as file:
        file.write('biased(X,Y,S) :- proposal(X,Y,S), not adjusts("I",X,Y,S).\n')
    options = {"effect": "X -> Y", "encodings": encodings_directory, "model": "dag"}
    assert learn(CONFOUNDED, **options).effects[0].adjustment_sets == (("I", "Z"),)
    (encodings_directory / "adjustment.lp").unlink()
    assert learn(CONFOUNDED, **options).effects[0].adjustment_sets == (("Z",),)
