import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import run_tests
from causal_asp.api.learning import learn
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.knowledge import knowledge_of
from causal_asp.core.result_data import Status
from causal_asp.core.schedule import Listener
from tests import oracles
from tests.tables import make_categorical_table, make_gaussian_table

FAST_OPTIONS = {"features": False, "threads": 1, "strategy": "usc"}


def test_the_result_has_the_cost_of_its_graph_and_describes_the_input():
    table = make_gaussian_table(rows=500)
    result = learn(table.assign(same=1), weights="adaptive", **FAST_OPTIONS)
    assert result.status == Status.OPTIMAL
    assert round(result.cost * 1000) == oracles.compute_cost(result.graph, run_tests(table))
    summary = result.input
    assert (summary.rows, summary.test, summary.prior, summary.max_given) == (500, "basis", None, 2)
    assert "'same'" in result.notes[0]
    assert {"reading", "tests", "search"} <= set(result.timings)


def test_separation_is_sigma_unless_the_test_is_linear_gaussian():
    assert learn(make_gaussian_table(3), **FAST_OPTIONS).settings.separation == "d"
    assert learn(make_categorical_table(3), **FAST_OPTIONS).settings.separation == "sigma"
    assert (
        learn(make_categorical_table(3), separation="d", **FAST_OPTIONS).settings.separation == "d"
    )


@pytest.mark.parametrize(
    "rows", [30, *(pytest.param(n, marks=pytest.mark.slow) for n in (60, 200))]
)
def test_noise_gives_a_mostly_empty_graph(rows):
    rng = np.random.default_rng(rows)
    graphs = [learn(rng.standard_normal((rows, 4)), **FAST_OPTIONS).graph for _ in range(8)]
    adjacent = sum(len({*map(frozenset, (*g.directed, *g.bidirected))}) for g in graphs)
    assert adjacent <= 8 * 6 / 3


def test_knowledge_is_satisfied_and_unused_knowledge_is_reported():
    tiers = [["X4"], ["X3"], ["X2"], ["X1"]]
    result = learn(
        make_gaussian_table(), exclude="X3", knowledge=knowledge_of(tiers=tiers), **FAST_OPTIONS
    )
    assert all(x > y for x, y in result.graph.directed)
    assert "unused: X3" in result.notes[0]
    with pytest.raises(InputError, match="Did you mean 'X1'"):
        learn(make_gaussian_table(), knowledge=knowledge_of(tiers=[["x1"], ["X2"]]))


def test_a_context_variable_finds_an_unknown_target():
    tables = [np.random.default_rng(seed).standard_normal((500, 2)) for seed in (0, 1)]
    tables[1][:, 0] += 1
    for table in tables:
        table[:, 1] += table[:, 0]
    graph = learn(tables, context="source", **FAST_OPTIONS).graph
    assert set(graph.directed) == {("source", "X1"), ("X1", "X2")}
    assert not oracles.has_feature(graph, Kind.CONFOUNDER, "source", "X1")


def test_stopping_before_the_search_gives_a_result_without_a_graph():
    class InterruptingListener(Listener):
        def note(self, text):
            if text.startswith("Running"):
                raise KeyboardInterrupt

    timed_out, stopped = (
        learn(make_gaussian_table(), deadline=Deadline(0)),
        learn(make_gaussian_table(), listener=InterruptingListener()),
    )
    assert (timed_out.status, timed_out.interrupted) == (Status.UNKNOWN, False)
    assert (stopped.status, stopped.interrupted) == (Status.UNKNOWN, True)


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"^learn.*'max_givn'.*max_given"):
        learn("absent.csv", max_givn=1)
