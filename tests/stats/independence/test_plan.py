"""Tests of the test plan: weighting schemes, the oracle, set sizes and deadlines."""

import numpy as np
import pytest

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp import run_tests
from causal_asp.core.data_options import DataOptions
from causal_asp.stats.independence.plan import CITestPlan
from tests import oracles
from tests.tables import compute_signed_weights, make_gaussian_table


def test_constant_and_hard_weights_follow_the_signs_of_the_log_odds():
    table = make_gaussian_table()
    signs = {
        key: np.sign(weight)
        for key, weight in compute_signed_weights(table, weights="log-odds").items()
    }
    assert compute_signed_weights(table, weights="constant") == signs
    assert compute_signed_weights(table, weights="hard-dependences") == {
        key: 1 if sign > 0 else -np.inf for key, sign in signs.items()
    }


@pytest.mark.parametrize("separation", ["d", "sigma"])
def test_the_oracle_handles_latent_variables_and_experiments(separation):
    graph = oracles.make_random_graph(np.random.default_rng(3), 5, density=0.3)
    statements = run_tests(graph, separation=separation, exclude="C", targets={"one": "A"})
    assert len(statements) == 48
    assert statements.hard.all()
    assert (
        oracles.compute_connections(graph, statements, separation) == statements.dependent
    ).all()


@pytest.mark.parametrize(
    ("column_count", "options", "expected"),
    [(12, {}, 10), (13, {}, 3), (40, {}, 2), (13, {"weights": "log-odds"}, 11)],
)
def test_the_set_size_is_limited_only_above_twelve_variables(column_count, options, expected):
    table, notes = make_gaussian_table(column_count), []
    plan = CITestPlan.from_source(table, DataOptions(**options), None, Deadline(), notes.append)
    assert plan.max_given == expected
    assert (f"so --max-given {expected} " in "".join(notes)) == (expected < column_count - 2)


def test_every_pair_is_tested_with_every_set_up_to_the_limit():
    assert len(run_tests(make_gaussian_table(7))) == 21 * 2**5
    assert len(run_tests(make_gaussian_table(40), max_given=1)) == 780 * 39


def test_the_soft_deadline_keeps_complete_sizes_and_the_deadline_raises():
    plan = CITestPlan.from_source(make_gaussian_table(), DataOptions(), None, Deadline(), print)
    weighted = plan.compute_weights(Deadline(), soft_deadline=Deadline(0))
    assert (weighted.max_given, len(weighted.statements)) == (0, 6)
    with pytest.raises(DeadlineExceededError):
        plan.compute_weights(Deadline(0), Deadline(0))
