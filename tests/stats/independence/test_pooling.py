"""Tests of the pooled weights of wide tables."""

import itertools

import networkx as nx
import numpy as np
import pytest

from causal_asp import run_tests, simulate
from causal_asp.core.statements import list_mask_members
from causal_asp.stats.independence.adaptive import pool_log_odds
from causal_asp.stats.independence.queries import Queries


def test_a_pair_has_one_total_weight_and_spurious_separations_have_none():
    dag = nx.DiGraph([(0, 1), (1, 2), (3, 4)])
    parts = [Queries.enumerate_all(5, size) for size in range(3)]
    queries = Queries(
        *(np.concatenate([getattr(p, f) for p in parts]) for f in ("x", "y", "given"))
    )
    rows = list(zip(queries.x.tolist(), queries.y.tolist(), queries.given.tolist(), strict=True))
    log_odds = np.array(
        [2 if nx.is_d_separator(dag, x, y, set(list_mask_members(s))) else -7 for x, y, s in rows]
    )
    spurious_index = rows.index((0, 1, 1 << 4))
    log_odds[spurious_index] = 2
    weights = pool_log_odds(queries, log_odds.astype(float), 5)
    assert weights[spurious_index] == 0
    for x, y in itertools.combinations(range(5), 2):
        pair_weights = weights[(queries.x == x) & (queries.y == y)]
        is_adjacent, is_same_component = dag.has_edge(x, y), (x < 3) == (y < 3)
        # If no set shows a dependence, the independences of the pair have the minimum power.
        power = 7 / 27 if is_same_component else 0
        independences = 0 if is_adjacent else 2 * (60 * max(power, 0.1) + 100 * power)
        assert pair_weights[pair_weights > 0].sum() == pytest.approx(independences)
        assert pair_weights[pair_weights < 0].sum() == pytest.approx(
            -7 * (300 if is_adjacent else 0.2 * is_same_component)
        )
    assert weights[rows.index((0, 2, 0b10))] > 2 * weights[rows.index((0, 2, 0b1010))] > 0


def test_only_wide_tables_are_pooled_and_column_order_has_no_effect():
    def index_by_query(statements):
        rows = map(statements.__getitem__, range(len(statements)))
        return {(frozenset((s.x, s.y)), frozenset(s.given)): (s.dependent, s.weight) for s in rows}

    table = simulate(13, seed=1).data
    wide = run_tests(table, max_given=1)
    assert index_by_query(wide) == index_by_query(run_tests(table.iloc[:, ::-1], max_given=1))
    narrow = run_tests(table.iloc[:, :12], max_given=1)
    assert narrow.weight[~narrow.dependent].max() < 4000 < wide.weight[~wide.dependent].max()


@pytest.mark.parametrize(("rows", "max_shift"), [(1000, 1), (100, 0)])
def test_the_full_conditional_test_shifts_the_prior_if_there_are_enough_rows(rows, max_shift):
    table, max_log_odds = simulate(13, rows, seed=2).data, min(np.log(20), np.log(rows) / 2)
    wide, fixed_prior = run_tests(table, max_given=0), run_tests(table, max_given=0, prior=0.5)
    factor = np.where(fixed_prior.dependent, -fixed_prior.weight, fixed_prior.weight) / 1000
    fraction = np.bincount([*fixed_prior.x, *fixed_prior.y], np.tile(factor > 0, 2)) / 12
    prior = (fraction[fixed_prior.x] * fraction[fixed_prior.y] - 1) * max_log_odds
    precision = np.linalg.inv(table.corr())
    partial = (precision**2 / np.outer(*[np.diag(precision)] * 2))[fixed_prior.x, fixed_prior.y]
    shift = ((rows * np.log1p(-partial) + np.log(rows)) / 2).clip(-max_shift, max_shift)
    assert (wide.dependent == (factor + np.maximum(prior + shift, -max_log_odds) < 0)).all()
    assert (wide.dependent != (factor + prior < 0)).any() == bool(max_shift)
