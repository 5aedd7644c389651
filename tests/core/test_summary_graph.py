import itertools
from dataclasses import replace

import numpy as np
import pytest

from causal_asp import Graph, InputError, Kind, Mark, Status, Verdict
from tests import oracles
from tests.results import (
    make_optimal_result,
    make_result_with_all_marks,
    make_result_without_graph,
    make_summary_result,
)


@pytest.mark.parametrize("seed", range(10))
def test_links_and_marks_reflect_all_tied_graphs(seed):
    rng = np.random.default_rng(seed)
    graphs = [oracles.make_random_graph(rng, 4, 0.3) for _ in range(2)]
    links = {
        (k.x, k.y): k
        for link in make_summary_result(*graphs).diagram().links
        for k in _get_both_orientations(link)
    }
    for x, y in itertools.permutations(graphs[0].variables, 2):
        linked = [oracles.has_feature(graph, Kind.LINKED, x, y) for graph in graphs]
        causes = sum(oracles.has_feature(graph, Kind.ANCESTOR, x, y) for graph in graphs)
        assert ((x, y) in links) == any(linked)
        if any(linked):
            assert links[x, y].solid == all(linked)
            assert links[x, y].at_x == [Mark.ARROW, Mark.CIRCLE, Mark.TAIL][causes]


def _get_both_orientations(link):
    return link, link.swap_endpoints()


def test_links_point_left_to_right_and_low_margin_flags_follow_their_endpoint():
    result = make_summary_result(Graph(("A", "B"), (("B", "A"),)))
    features = tuple(replace(f, weak=f.x == "B") for f in result.features)
    (link,) = replace(result, features=features).diagram().links
    assert (link.x, link.symbol, link.y) == ("B", "-->", "A")
    assert (link.weak_x, link.weak_y) == (True, False)


def test_unknown_verdicts_give_solid_circle_links_for_the_best_graph():
    result = make_result_with_all_marks()
    unknown = tuple(replace(f, verdict=Verdict.UNKNOWN) for f in result.features)
    links = replace(result, features=unknown).diagram().links
    assert [(link.symbol, link.is_sure) for link in links] == [("o-o", False)] * 28
    assert [link.x + link.y for link in links if link.solid] == ["AC", "BC", "CD", "EF", "GH"]


def test_every_edge_is_a_link_without_verdicts():
    graph = Graph(("A", "B"), (("A", "B"), ("B", "A")), (("A", "B"),))
    links = make_optimal_result(graph).diagram().links
    assert [k.x + k.symbol + k.y for k in links] == ["A-->B", "B-->A", "A<->B"]


def test_result_without_a_graph_has_no_diagram():
    with pytest.raises(InputError, match="infeasible"):
        make_result_without_graph(Status.INFEASIBLE).diagram()
