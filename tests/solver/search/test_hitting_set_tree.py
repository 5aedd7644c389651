import itertools

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp.solver.search.hitting_set.covering_lp import INFEASIBLE
from causal_asp.solver.search.hitting_set.tree import HittingSetTree
from tests.solver.slow_cases import mark_slow_except

ELEMENT_COUNT = 10
ALL_ASSIGNMENTS = np.array(list(itertools.product([0, 1], repeat=ELEMENT_COUNT)))


@pytest.mark.parametrize("seed", mark_slow_except(range(40), range(16)))
def test_minimum_weight_hitting_set_is_exact(seed):
    rng = np.random.default_rng(seed)
    # Differences of 1 among huge weights are below any floating-point tolerance.
    weights = rng.integers(0, 30, ELEMENT_COUNT) + rng.integers(0, 2, ELEMENT_COUNT) * 2 ** (
        seed % 4 * 16
    )
    elements = [rng.permutation(ELEMENT_COUNT)[:3] for _ in range(rng.integers(10, 70))]
    clauses = [np.where(rng.random(3) < 0.3, ~triple, triple).tolist() for triple in elements]
    is_feasible = ALL_ASSIGNMENTS[:, 0] == 0
    for clause in clauses:
        is_feasible &= np.any(
            [ALL_ASSIGNMENTS[:, max(literal, ~literal)] == (literal >= 0) for literal in clause],
            axis=0,
        )
    min_cost = min(ALL_ASSIGNMENTS[is_feasible] @ weights, default=INFEASIBLE)

    tree, cutoff = HittingSetTree(weights, np.array([0])), INFEASIBLE
    tree.add_clauses(clauses)
    while (lp_solution := tree.solve_next_node(cutoff, Deadline(10))) is not None:
        assert tree.bound <= min_cost
        if is_feasible[(lp_solution.round() == ALL_ASSIGNMENTS).all(axis=1)].all():
            cutoff = min(cutoff, int(lp_solution.round().astype(int) @ weights))
        tree.fix_by_reduced_cost(cutoff)
        tree.branch_current_node(lp_solution)
    assert cutoff == min_cost
