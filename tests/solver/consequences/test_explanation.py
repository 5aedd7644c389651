from dataclasses import replace

import numpy as np
import pytest

from causal_asp import solve
from causal_asp.core.graph import Claim, Kind
from tests import brute_force, oracles


def entails_claim(claim, statements, rows, knowledge):
    """Return whether `claim` holds in all graphs that satisfy statement `rows` and `knowledge`."""
    selected = statements.select_rows(np.array(rows, int))
    graphs = brute_force.enumerate_graphs(4)
    is_feasible = (
        graphs.compute_costs(replace(selected, hard=np.ones(len(rows), bool)), "d", knowledge) == 0
    )
    return graphs.evaluate_claim(claim, statements.variables)[is_feasible].all()


@pytest.mark.parametrize("seed", range(4))
def test_explanations_entail_their_claim_and_are_minimal(seed):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(rng, 4, noise=0.1)
    knowledge = brute_force.make_random_knowledge(rng, 4, 1)
    claims = [Claim(kind, x, y) for kind in Kind for x, y in ("AB", "DC")]
    result = solve(statements, knowledge=knowledge, why=claims, threads=1)
    assert len(result.explanations) == len(claims)
    row_indices = {statements[row]: row for row in range(len(statements))}
    satisfied_rows = np.flatnonzero(
        oracles.compute_connections(result.graph, statements) == statements.dependent
    )
    for explanation in result.explanations:
        claim = explanation.claim
        assert explanation.forced == entails_claim(claim, statements, satisfied_rows, knowledge)
        if explanation.forced:
            rows = [row_indices[statement] for statement in explanation.statements]
            used_knowledge = knowledge if explanation.knowledge else ()
            assert set(rows) <= set(satisfied_rows)
            assert entails_claim(claim, statements, rows, used_knowledge)
            assert not any(
                entails_claim(claim, statements, list(set(rows) - {row}), used_knowledge)
                for row in rows
            )
            assert not (used_knowledge and entails_claim(claim, statements, rows, ()))
