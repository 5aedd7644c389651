"""Verdicts, low-margin marks and confidence scores against brute force."""

import math
from dataclasses import replace

import numpy as np
import pytest

from asp.deadline import DeadlineExceededError
from causal_asp import Graph, knowledge_of, run_tests, solve
from causal_asp.core.graph import Claim, Kind
from causal_asp.solver.search.optimiser import BoundOptimiser
from tests import brute_force, oracles, pags
from tests.brute_force import INFEASIBLE_COST
from tests.solver.slow_cases import mark_slow_except

CLASSES = [("cyclic", "d"), ("cyclic", "sigma"), ("acyclic", "d"), ("dag", "d")]


def make_random_case(seed):
    rng = np.random.default_rng(seed)
    model, separation = CLASSES[seed % 4]
    experiments = [(0,), (0,), (0, 1), (2, 5)][rng.integers(4)]
    keep, hard = rng.choice([1, 1, 0.6]), rng.choice([0, 0, 0.05])
    statements = oracles.make_random_statements(rng, 4, experiments, keep, hard)
    if rng.random() < 0.4:  # equal weights make ties
        statements = replace(statements, weight=np.where(statements.hard, 0, 1000))
    knowledge = brute_force.make_random_knowledge(rng, 4, rng.integers(3))
    return statements, {"model": model, "separation": separation, "knowledge": knowledge}


def assert_matches_brute_force(result, statements, options, allowed=True):
    graphs = brute_force.enumerate_graphs(4, options["model"])
    costs = graphs.compute_costs(statements, options["separation"], options["knowledge"])
    costs = np.where(allowed, costs, INFEASIBLE_COST)
    if costs.min() == INFEASIBLE_COST:
        assert result.status == "infeasible"
        return

    def get_min_cost(mask):
        cost = costs[mask].min(initial=INFEASIBLE_COST)
        return math.inf if cost == INFEASIBLE_COST else int(cost)

    assert (result.status, result.basis, len(result.features)) == ("optimal", "optimal", 36)
    for feature in result.features:
        claim = Claim(feature.kind, feature.x, feature.y)
        holds = graphs.evaluate_claim(claim, statements.variables, options["separation"])
        score = (get_min_cost(~holds) - get_min_cost(holds)) / 1000
        assert feature.verdict == ("always" if score > 0 else "never" if score else "sometimes")
        if feature.kind == Kind.ANCESTOR:
            assert feature.weak == (abs(score) <= 1 if score else None)
            if result.settings.confidence:
                assert feature.score.low == feature.score.high == score


@pytest.mark.parametrize("confidence", [False, True])
@pytest.mark.parametrize("seed", mark_slow_except(range(24), range(5)))
def test_verdicts_weak_marks_and_scores_match_brute_force(seed, confidence):
    statements, options = make_random_case(seed)
    threads = 1 + seed // 4 % 2
    result = solve(statements, features=True, confidence=confidence, threads=threads, **options)
    assert_matches_brute_force(result, statements, options)


@pytest.mark.parametrize("strategy", ["usc", "bb", "hitting-set"])
@pytest.mark.parametrize("seed", mark_slow_except(range(3), [1]))
def test_other_strategies_reach_the_same_conclusions(seed, strategy):
    statements, options = make_random_case(seed)
    result = solve(statements, confidence=True, strategy=strategy, threads=1, **options)
    assert_matches_brute_force(result, statements, options)


@pytest.mark.parametrize("seed", mark_slow_except(range(8), range(3)))
def test_conclusions_respect_rules(seed, tmp_path):
    (tmp_path / "rules.lp").write_text(
        ':- edge("A",_).\n:- edge("B","C"), not confounder("C","D").'
    )
    statements, options = make_random_case(seed)
    holds = brute_force.enumerate_graphs(4, options["model"]).has_feature
    allowed = ~holds(Kind.EDGE, 1, 2) | holds(Kind.CONFOUNDER, 2, 3)
    allowed &= ~(holds(Kind.EDGE, 0, 1) | holds(Kind.EDGE, 0, 2) | holds(Kind.EDGE, 0, 3))
    result = solve(statements, confidence=True, rules=tmp_path / "rules.lp", threads=1, **options)
    assert_matches_brute_force(result, statements, options, allowed)


def test_without_a_proof_verdicts_range_over_the_incumbents_class(monkeypatch):
    def raise_timeout(*_, **__):
        raise DeadlineExceededError

    monkeypatch.setattr(BoundOptimiser, "minimise_cost", raise_timeout)
    statements = oracles.make_random_statements(np.random.default_rng(1), 4)
    result = solve(statements, features=True, threads=1)
    assert (result.status, result.basis) == ("feasible", "best fit")
    same_pattern = replace(
        statements, dependent=oracles.compute_connections(result.graph, statements)
    )
    graphs = brute_force.enumerate_graphs(4)
    is_equivalent = graphs.compute_costs(same_pattern) == 0
    for feature in result.features:
        holds = graphs.evaluate_claim(
            Claim(feature.kind, feature.x, feature.y), statements.variables
        )[is_equivalent]
        assert feature.verdict == (
            "always" if holds.all() else "sometimes" if holds.any() else "never"
        )
        assert feature.weak is not False


@pytest.mark.parametrize("seed", mark_slow_except(range(12), range(2)))
def test_oracle_statements_give_the_true_pag(seed):
    graph = oracles.make_random_graph(np.random.default_rng(seed), 5, 0.25, "acyclic")
    assert pags.compute_summary_marks(graph) == pags.compute_brute_force_marks(graph)


def test_cheap_verdicts_need_no_call_to_clingo(monkeypatch):
    def raise_timeout(*_, **__):
        raise DeadlineExceededError

    monkeypatch.setattr("causal_asp.solver.consequences.verdicts.EquivalenceClass", raise_timeout)
    graph = Graph(tuple("ABCDE"), (("A", "C"), ("B", "C"), ("C", "D")))
    knowledge = knowledge_of(Claim(Kind.ANCESTOR, "E", "A", holds=False))
    result = solve(run_tests(graph), knowledge=knowledge, features=True, threads=1)
    verdicts = {(f.kind, f.x, f.y): f.verdict for f in result.features}
    assert verdicts["linked", "A", "C"] == verdicts["ancestor", "C", "D"] == "always"
    assert verdicts["ancestor", "C", "A"] == verdicts["edge", "E", "A"] == "never"
    assert "unknown" in verdicts.values()
