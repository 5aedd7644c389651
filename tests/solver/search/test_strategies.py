"""Every strategy against brute force."""

from dataclasses import replace

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import InputError, Status, solve
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import SCALE
from causal_asp.solver.grounding.causal_solver import CausalSolver
from tests import oracles
from tests.brute_force import compute_optimum, enumerate_graphs, make_random_knowledge

STRATEGIES = ["auto", "usc", "bb", "hitting-set"]


def assert_optimal(result, statements, expected):
    if expected is None:
        assert result.status == Status.INFEASIBLE
        assert result.conflict
        return
    assert result.status == Status.OPTIMAL
    assert round(result.cost * SCALE) == expected
    assert oracles.compute_cost(result.graph, statements, result.settings.separation) == expected


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("seed", range(24))
def test_the_optimum_matches_brute_force(strategy, seed):
    rng = np.random.default_rng(seed)
    model, separation = list(Model)[seed % 3], list(Separation)[seed % 2]
    experiments = (0, *rng.integers(1, 16, size=seed % 4 // 2 * 2))
    keep, hard = rng.choice([0.6, 1.2]) / len(experiments), rng.choice([0, 0.15])
    statements = oracles.make_random_statements(rng, 4, experiments, keep, hard)
    knowledge = make_random_knowledge(rng, 4, count=rng.integers(4))
    options = {"model": model, "separation": separation, "knowledge": knowledge}
    result = solve(statements, strategy=strategy, threads=1 + seed % 5 // 4, **options)
    assert_optimal(result, statements, compute_optimum(statements, **options))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("seed", range(4))
def test_rules_are_obeyed(strategy, seed, tmp_path):
    rules = tmp_path / "rules.lp"
    rules.write_text(
        """
        source(X) :- variable(X), not edge(_,X).
        :- not source("A").
        :- connected("A","B",("D","C"),()).
        :- variable(Z), Z != "C", Z != "D", not connected("D","C",(Z,),("B",)).
        :- not linked("C","B").
        """
    )
    graphs = enumerate_graphs(4)
    allowed = ~np.any([graphs.has_feature(Kind.EDGE, x, 0) for x in (1, 2, 3)], axis=0)
    allowed &= ~graphs.is_connected(0, 1, 12) & graphs.has_feature(Kind.LINKED, 1, 2)
    allowed &= graphs.is_connected(2, 3, 1, 2) & graphs.is_connected(2, 3, 2, 2)
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4, keep=0.6)
    result = solve(statements, strategy=strategy, rules=rules, threads=1)
    assert_optimal(result, statements, compute_optimum(statements, allowed=allowed))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_statements_cost_nothing(strategy):
    statements = oracles.make_random_statements(np.random.default_rng(0), 6, keep=0)
    assert_optimal(solve(statements, strategy=strategy), statements, 0)


@pytest.mark.parametrize("strategy", ["usc", "bb"])
def test_weights_beyond_32_bits_are_rejected_by_native_strategies(strategy):
    statements = oracles.make_random_statements(np.random.default_rng(0), 4)
    with pytest.raises(InputError, match="clingo supports at most"):
        solve(replace(statements, weight=statements.weight * 10**5), strategy=strategy)


@pytest.mark.parametrize("seed", range(4))
def test_lower_bounds_of_clingo_do_not_exceed_the_optimum(seed):
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4, (0, 0), noise=0.4)
    problem = Problem.from_statements(statements, (), Settings())
    solver = CausalSolver(problem, Deadline(), ground_objective=True)
    costs, bounds = [], []
    assert solver.minimise_objective(
        (),
        lambda answer_set: costs.append(problem.offset + answer_set.objective_value),
        bounds.append,
    )
    assert costs[-1] == compute_optimum(statements) >= problem.offset + max(bounds)
