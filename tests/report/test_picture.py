import itertools
import json
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from causal_asp import Effect, Event, FormatWarning, Graph, learn
from causal_asp.report import link_selection, picture
from causal_asp.report.charts import draw_trace
from causal_asp.report.graphviz import wrap_label
from tests import oracles
from tests.results import (
    SPECIAL_CHARACTER_NAMES,
    add_optional_outputs,
    add_probabilities,
    make_optimal_result,
    make_result_with_all_marks,
    make_summary_result,
)

RESULT = add_optional_outputs(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES))


def extract_svg_texts(result):
    texts = ElementTree.fromstring(picture.render_picture(result)).findall(".//{*}text")
    return [text.text.strip() for text in texts]


def compute_layout(result):
    """Return Graphviz's nodes by label, and the visible edges, for the picture of `result`."""
    graph = json.loads(picture.render_picture(result, "json"))
    edges = [edge for edge in graph.get("edges", ()) if edge.get("style") != "invis"]
    return {node["label"]: node for node in graph["objects"]}, edges


def get_y_position(node):
    return float(node["pos"].split(",")[1])


@pytest.mark.parametrize(("size", "density"), [(2, 1), (8, 0.4), (16, 0.1)])
def test_every_edge_is_drawn_and_nodes_do_not_overlap(size, density):
    graph = oracles.make_random_graph(np.random.default_rng(size), size, density)
    nodes, edges = compute_layout(make_optimal_result(graph))
    assert (len(nodes), len(edges)) == (size, graph.edge_count)
    for a, b in itertools.combinations(nodes.values(), 2):
        offset = np.subtract(*([*map(float, node["pos"].split(","))] for node in (a, b)))
        assert (
            abs(offset) >= [36 * (float(a[s]) + float(b[s])) for s in ("width", "height")]
        ).any()


def test_tiers_run_top_to_bottom_and_effect_endpoints_are_highlighted():
    zero_probabilities = {f"ancestor_{y}{x}": 0.0 for x, y in ("HA", "HG", "GA")}
    result = add_probabilities(
        make_result_with_all_marks(), ancestor_GA=0.1, ancestor_HA=0.1, **zero_probabilities
    )
    nodes, _ = compute_layout(replace(result, effects=(Effect("G", "A"),)))
    assert get_y_position(nodes["H"]) > get_y_position(nodes["G"]) > get_y_position(nodes["A"])
    assert len({nodes[name]["fillcolor"] for name in "ABCG"}) == 3


def test_link_repeated_at_each_lag_is_drawn_and_listed_once():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    y[1:] += x[:-1]
    result = learn(pd.DataFrame({"x": x, "y": y}), lags=2, probabilities=False, threads=1)
    assert {(k.x, k.y) for k in result.diagram().links} == {("x_lag1", "y"), ("x_lag2", "y_lag1")}
    nodes, edges = compute_layout(result)
    assert len(edges) == 1 and get_y_position(nodes["x_lag1"]) > max(
        get_y_position(nodes[n]) for n in "xy"
    )
    assert "x_lag1 " in str(result) and "x_lag2 " not in str(result)


def test_svg_has_names_as_text_and_a_legend_of_used_symbols():
    texts = extract_svg_texts(RESULT)
    assert all(line in texts for name in SPECIAL_CHARACTER_NAMES for line in wrap_label(name))
    assert "feedback" in " ".join(texts) and "costs at most 1 more" in " ".join(texts)
    assert "feedback" not in " ".join(
        extract_svg_texts(make_optimal_result(Graph(("a", "b"), (("a", "b"),))))
    )


def test_control_character_does_not_break_the_svg():
    assert "a b" in extract_svg_texts(make_optimal_result(Graph(("a\x0bb", "c"))))


def test_long_names_wrap_without_loss():
    for name in ("x" * 70, "一日あたりの平均的な喫煙本数と飲酒量", "household_income_before_tax"):
        assert "".join(wrap_label(name)) == name
        assert len(wrap_label(name)) > 1


def test_png_and_pdf_are_written(tmp_path):
    make_result_with_all_marks().save(tmp_path / "graph.PNG")
    make_result_with_all_marks().save(tmp_path / "graph.pdf")
    with Image.open(tmp_path / "graph.PNG") as image:
        assert min(image.size) > 800
    assert (tmp_path / "graph.pdf").read_bytes().startswith(b"%PDF")


def test_missing_glyph_raises_a_warning():
    unassigned = "\U000e0fff"
    with pytest.warns(FormatWarning, match="No installed font"):
        picture.render_picture(make_optimal_result(Graph((unassigned, "B"))), "png")


def test_trace_shows_both_bounds_and_hardening_events():
    axes = Figure().add_subplot()
    draw_trace(axes, [Event(1, 0, None), Event(2, 3, 9, hardened=4), Event(3, 8, 8)], until=5)
    assert {line.get_label(): line.get_xydata().tolist() for line in axes.lines} == {
        "best cost": [[2, 9], [3, 8], [5, 8]],
        "lower bound": [[1, 0], [2, 3], [3, 8], [5, 8]],
        "hardening": [[2, 3]],
    }


def test_trace_axis_includes_negative_bounds():
    axes = Figure().add_subplot()
    draw_trace(axes, [Event(1, -math.inf, 900), Event(2, -8, 5), Event(3, -6, -2)])
    low, high = axes.get_ylim()
    assert -10 < low < -8 < -2 < high < 100


def test_picture_labels_uncertain_and_negative_links():
    texts = extract_svg_texts(add_probabilities(make_result_with_all_marks(), linked_GH=0.7))
    assert {"(−)", "0.70"} <= set(texts)


def test_link_limit_keeps_the_links_of_the_best_graph():
    names = tuple("ABCDEF")
    chain, complete = tuple(itertools.pairwise(names)), tuple(itertools.combinations(names, 2))
    result = make_summary_result(Graph(names, chain), Graph(names, complete), Graph(names))
    drawn = {(edge["tail"], edge["head"]) for edge in compute_layout(result)[1]}
    assert len(drawn) == link_selection.MIN_LINK_LIMIT < len(complete)
    assert drawn >= set(itertools.pairwise(range(len(names))))
