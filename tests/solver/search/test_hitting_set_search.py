from dataclasses import replace

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import InputError, Status, solve
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Settings
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.relaxation.pattern_cores import find_pattern_cores
from causal_asp.solver.search.hitting_set.search import Technique
from tests import oracles
from tests.brute_force import compute_optimum
from tests.solver.search.test_strategies import assert_optimal
from tests.solver.slow_cases import mark_slow_except


def make_statements(seed, size=4, **options):
    return oracles.make_random_statements(np.random.default_rng(seed), size, **options)


@pytest.mark.parametrize("without", [*([name] for name in Technique), list(Technique)], ids=str)
@pytest.mark.parametrize("seed", mark_slow_except(range(3), [0]))
def test_disabling_techniques_preserves_the_optimum(without, seed):
    statements = make_statements(seed, experiments=(0, 4), keep=0.7 if seed else 0.35, hard=0.05)
    result = solve(statements, strategy="hitting-set", without=without)
    assert_optimal(result, statements, compute_optimum(statements))
    assert Technique.HARDENING not in without or not any(e.hardened for e in result.trace)


def test_hardening_is_recorded_in_the_trace():
    results = (solve(make_statements(seed, noise=0.5), strategy="hitting-set") for seed in range(9))
    assert any(event.hardened for result in results for event in result.trace)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_optimum_matches_native_clingo_on_five_variables(seed):
    statements = make_statements(seed, 5, noise=0.1)
    hitting_set, native = (solve(statements, strategy=s, threads=1) for s in ("hitting-set", "bb"))
    assert (hitting_set.status, hitting_set.cost) == (Status.OPTIMAL, native.cost)


@pytest.mark.parametrize("seed", mark_slow_except(range(3), [0]))
def test_large_weights_are_exact(seed):
    statements = make_statements(seed)
    reweighted = replace(statements, weight=statements.weight + (statements.weight % 2 << 40))
    assert round(solve(reweighted, strategy="hitting-set").cost * 1000) == compute_optimum(
        reweighted
    )


@pytest.mark.parametrize("seed", mark_slow_except(range(3), [0]))
def test_large_weights_with_small_differences_are_distinguished(seed):
    statements = make_statements(seed, noise=0.5)
    reweighted = replace(statements, weight=10**12 + statements.weight)
    result = solve(reweighted, strategy="hitting-set", separation="sigma", time_limit=0)
    assert_optimal(result, reweighted, compute_optimum(reweighted, separation="sigma"))


def test_no_graph_satisfies_a_matched_core():
    problem = Problem.from_statements(
        make_statements(0, 5, experiments=(0, 3), keep=0.9), (), Settings()
    )
    cores = find_pattern_cores(
        problem, Program.from_problem(problem).core_patterns, Deadline(), include_negated=True
    )
    assert cores
    rng = np.random.default_rng(0)
    for _ in range(5):
        graph = oracles.make_random_graph(rng, 5, density=0.15)
        is_satisfied = (
            oracles.compute_connections(graph, problem.merged) == problem.merged.dependent
        )
        true_literals = {
            *np.flatnonzero(is_satisfied).tolist(),
            *(~np.flatnonzero(~is_satisfied)).tolist(),
        }
        assert not any(map(true_literals.issuperset, cores))


def test_user_pattern_is_matched(tmp_path):
    contraction = ":- plus(S,Z,T), indep(X,Y,T,J), indep(X,Z,S,J), dep(X,Y,S,J)."
    (tmp_path / "mine.lp").write_text(contraction)
    problem = Problem.from_statements(
        make_statements(0, 3), (), Settings(rules=(str(tmp_path / "mine.lp"),))
    )
    builtin, extended = (
        set(
            find_pattern_cores(
                problem,
                Program.from_problem(replace(problem, settings=settings)).core_patterns,
                Deadline(),
                include_negated=True,
            )
        )
        for settings in (Settings(), problem.settings)
    )
    assert len(extended - builtin) == 6


def test_unknown_technique_error_suggests_a_close_name():
    with pytest.raises(InputError, match="Did you mean 'hardening'"):
        solve(make_statements(0), strategy="hitting-set", without=["hardenning"])
