"""Under σ-separation, acyclic graphs stand for all only where brute force agrees."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from causal_asp import knowledge_of, run_tests, simulate, solve
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.solver.search.acyclification import acyclify_if_exact
from tests import brute_force, oracles
from tests.solver.consequences.test_verdicts import assert_matches_brute_force

SIGMA = Settings(separation=Separation.SIGMA)


def is_reduced(statements, knowledge):
    problem = acyclify_if_exact(Problem.from_statements(statements, knowledge, SIGMA))
    return problem.settings.model == Model.ACYCLIC


def make_ancestral_knowledge(rng):
    """Forbidden ancestors, which limit the cycles, and a few claims of any kind."""
    pairs = [Claim(Kind.ANCESTOR, *pair, holds=False) for pair in permutations("ABCD", 2)]
    limits = [claim for claim in pairs if rng.random() < 0.3]
    return (*knowledge_of(*limits), *brute_force.make_random_knowledge(rng, 4, rng.integers(1, 4)))


def test_both_classes_have_the_same_separation_patterns_with_each_ancestral_claim():
    rng, graphs, reduced_count = np.random.default_rng(0), brute_force.enumerate_graphs(4), 0
    statements = oracles.make_random_statements(rng, 4)
    queries = zip(
        statements.x.tolist(), statements.y.tolist(), statements.given.tolist(), strict=True
    )
    patterns = sum(
        graphs.is_connected(*q, 0, "sigma").astype(int) << k for k, q in enumerate(queries)
    )
    pattern_index = np.unique(patterns, return_inverse=True)[1]
    is_ancestor = {
        pair: graphs.has_feature(Kind.ANCESTOR, *pair) for pair in permutations(range(4), 2)
    }
    is_cyclic = np.any([is_ancestor[x, y] & is_ancestor[y, x] for x, y in is_ancestor], axis=0)
    for knowledge in (make_ancestral_knowledge(rng) for _ in range(150)):
        if is_reduced(statements, knowledge):
            reduced_count += 1
            allowed = np.flatnonzero(
                graphs.satisfies_knowledge(knowledge, statements.variables, "sigma")
            )
            for holds in is_ancestor.values():
                keys = 2 * pattern_index[allowed] + holds[allowed]
                assert np.isin(keys, keys[~is_cyclic[allowed]]).all(), knowledge
    assert 30 < reduced_count < 120


@pytest.mark.parametrize("seed", range(8))
def test_conclusions_still_range_over_cyclic_graphs(seed):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 4, keep=0.8)
    if seed % 2:  # equal weights make ties
        statements = replace(statements, weight=0 * statements.weight + 1000)
    knowledge = knowledge_of(tiers=[["A"], ["B", "C", "D"]][: seed // 4 * 2])
    assert is_reduced(statements, knowledge)
    options = {"model": "cyclic", "separation": "sigma", "knowledge": knowledge}
    assert_matches_brute_force(
        solve(statements, confidence=seed % 4 < 2, features=True, **options), statements, options
    )


def test_experiments_keep_their_cycles():
    assert not is_reduced(oracles.make_random_statements(np.random.default_rng(0), 3, (0, 1)), ())


def test_sigma_separation_is_searched_with_the_cuts_of_acyclic_graphs():
    statements = run_tests(simulate(7, seed=1).data)
    acyclic, sigma = (
        solve(statements, threads=1, **options)
        for options in ({"model": "acyclic"}, {"separation": "sigma"})
    )
    assert [e.lower_bound for e in sigma.trace] == [e.lower_bound for e in acyclic.trace]
