"""Rules with chosen atoms: the annealer's dives and the whole search, against brute force."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import Kind, solve
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Settings
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.local_search.annealer import LocalSearch
from tests import brute_force, oracles

NODES = range(4)
TWO_GROUPS = """
{ first(X) } :- variable(X).
:- edge(X,Y), not first(X).
:- edge(X,Y), first(Y).
:- confounder(X,Y), first(X), not first(Y).
"""
# Each variable is reached from the one chosen root by directed edges.
ROOTED = """
1 { root(X) : variable(X) } 1.
reached(X) :- root(X).
reached(Y) :- reached(X), edge(X,Y).
:- variable(X), not reached(X).
:- ancestor(X,X).
"""


def allow_two_groups(holds):
    def allow_partition(first):
        forbidden = [
            holds(kind, x, y)
            for x, y in permutations(NODES, 2)
            for kind, is_allowed in [
                (Kind.EDGE, first[x] and not first[y]),
                (Kind.CONFOUNDER, first[x] == first[y]),
            ]
            if not is_allowed
        ]
        return ~np.any(forbidden, axis=0)

    return np.any([allow_partition(first) for first in product([0, 1], repeat=4)], axis=0)


def allow_rooted(holds):
    def is_ancestor(x, y):
        return holds(Kind.ANCESTOR, x, y)

    is_root = [np.all([is_ancestor(x, y) for y in NODES if y != x], axis=0) for x in NODES]
    cycles = [is_ancestor(x, y) & is_ancestor(y, x) for x, y in combinations(NODES, 2)]
    return np.any(is_root, axis=0) & ~np.any(cycles, axis=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("text", "get_allowed"),
    [(TWO_GROUPS, allow_two_groups), (ROOTED, allow_rooted)],
    ids=["two groups", "rooted"],
)
def test_annealer_and_search_reach_the_brute_force_optimum(text, get_allowed, seed, tmp_path):
    (rules := tmp_path / "rules.lp").write_text(text)
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4, noise=0.3)
    graphs = brute_force.enumerate_graphs(4)
    expected = graphs.compute_costs(statements)[get_allowed(graphs.has_feature)].min()
    result = solve(statements, rules=rules, threads=1)
    assert (result.status, round(1000 * result.cost)) == ("optimal", expected)

    problem = Problem.from_statements(statements, (), Settings(rules=(str(rules),)))
    annealer = LocalSearch(problem, Deadline(), Program.from_problem(problem).circuit)
    costs = [
        annealer.run_annealing(np.zeros((2, 4), np.int64), annealer.default_objective, 3000, 3000)
        for _ in range(4)
    ]
    assert annealer.has_choices and problem.offset + round(min(costs)) == expected
