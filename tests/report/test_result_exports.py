"""Each export format, read back by the tool that it targets."""

import json
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pygraphviz
import pytest
from causallearn.utils.TXT2GeneralGraph import txt2generalgraph

from causal_asp import FormatWarning, Graph, InputError, read_graph
from tests.results import (
    SPECIAL_CHARACTER_NAMES,
    add_optional_outputs,
    add_probabilities,
    make_optimal_result,
    make_result_with_all_marks,
)

pytestmark = pytest.mark.filterwarnings("ignore::causal_asp.FormatWarning")

SOLID_LINKS = ["A o-> C", "B <-> C", "C --> D", "E --- F", "G o-o H"]
TWO_CYCLE = make_optimal_result(Graph(("A", "B"), (("A", "B"), ("B", "A"))))


def save_result(result, path):
    """Save `result` to `path`, and return `path`."""
    result.save(path)
    return path


def parse_with_graphviz(path):
    """Return the layout of the DOT file `path`, parsed from Graphviz's JSON output."""
    return json.loads(pygraphviz.AGraph(str(path)).draw(format="json", prog="dot"))


def test_causal_learn_reads_the_tetrad_file_as_the_same_graph_as_the_object(tmp_path):
    graph = txt2generalgraph(save_result(make_result_with_all_marks(), tmp_path / "graph.txt"))
    assert list(map(str, graph.get_graph_edges())) == SOLID_LINKS
    assert (make_result_with_all_marks().to_causal_learn().graph == graph.graph).all()


def test_tetrad_names_are_sanitized_and_stay_distinct(tmp_path):
    result = make_optimal_result(Graph(("a b", "a_b", "a;b"), (("a b", "a;b"),)))
    with pytest.warns(FormatWarning, match="'a b' as 'a_b_'"):
        graph = txt2generalgraph(save_result(result, tmp_path / "graph.txt"))
    assert graph.get_node_names() == ["a_b_", "a_b", "a_b__"]
    assert list(map(str, graph.get_graph_edges())) == ["a_b_ --> a_b__"]


def test_the_pcalg_matrix_is_causal_learns_transposed_and_recoded(tmp_path):
    matrix = pd.read_csv(
        save_result(make_result_with_all_marks(), tmp_path / "amat.csv"), index_col=0
    )
    assert (matrix.loc["C", "D"], matrix.loc["D", "C"]) == (2, 3)
    recoded = matrix.T.map({0: 0, 1: 2, 2: 1, 3: -1}.get)
    assert (recoded.to_numpy() == make_result_with_all_marks().to_causal_learn().graph).all()


def test_pcalg_matrix_escapes_names_that_look_like_formulas(tmp_path):
    matrix = pd.read_csv(
        save_result(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES), tmp_path / "amat.csv"),
        index_col=0,
    )
    expected = [name.replace("=", "'=") for name in SPECIAL_CHARACTER_NAMES]
    assert list(matrix.columns) == list(matrix.index) == expected


def test_dagitty_export_uses_dagitty_arrows(tmp_path):
    text = (
        save_result(make_result_with_all_marks(), tmp_path / "graph.dagitty.txt")
        .read_text()
        .replace('"', "")
    )
    assert text.startswith("pag {")
    edges = [line.strip() for line in text.splitlines() if "-" in line]
    assert edges == ["A @-> C", "B <-> C", "C -> D", "E -- F", "G @-@ H"]


def test_graphviz_draws_every_mark_and_dash(tmp_path):
    document = parse_with_graphviz(
        save_result(make_result_with_all_marks(), tmp_path / "graph.dot")
    )
    names = [node["name"] for node in document["objects"]]
    edge_styles = {
        names[e["tail"]] + names[e["head"]]: [e.get(k) for k in ("arrowtail", "arrowhead", "style")]
        for e in document["edges"]
    }
    assert edge_styles == {
        "AC": ["odot", "normal", None],
        "BC": ["normal", "normal", None],
        "CD": ["none", "normal", None],
        "DH": ["normal", "normal", "dashed"],
        "EF": ["none", "none", None],
        "GH": ["odot", "odot", None],
    }
    assert [e["label"] for e in document["edges"] if e.get("label")] == ["feedback"]


def test_graphviz_renders_names_verbatim(tmp_path):
    path = save_result(
        add_optional_outputs(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES)),
        tmp_path / "graph.gv",
    )
    picture = ElementTree.fromstring(pygraphviz.AGraph(str(path)).draw(format="svg", prog="dot"))
    rendered_names = [text.text for text in picture.iterfind(".//{*}g[@class='node']/{*}text")]
    assert sorted(rendered_names) == sorted(SPECIAL_CHARACTER_NAMES)


def test_networkx_graph_has_every_link_and_serializes_to_graphml(tmp_path):
    nx.write_graphml(
        add_optional_outputs(make_result_with_all_marks()).to_networkx(), tmp_path / "graph.graphml"
    )
    graph = nx.read_graphml(tmp_path / "graph.graphml", force_multigraph=True)
    assert sorted(f"{x} {key} {y}" for x, y, key in graph.edges) == sorted(
        [*SOLID_LINKS, "D <-> H"]
    )
    assert graph.edges["D", "H", "<->"]["linked"] == "sometimes"
    assert graph.edges["A", "C", "o->"]["at_source"] == "circle"
    assert list(nx.simple_cycles(TWO_CYCLE.to_networkx())) in ([["A", "B"]], [["B", "A"]])


@pytest.mark.parametrize("suffix", [".txt", ".dagitty", ".csv"])
def test_lossy_format_warns_about_each_loss(suffix, tmp_path):
    with pytest.warns(FormatWarning) as caught:
        add_optional_outputs(make_result_with_all_marks()).save(tmp_path / f"graph{suffix}")
    messages = " ".join(str(warning.message) for warning in caught)
    assert all(loss in messages for loss in ("dashed", "weak", "selection"))


def test_two_cycle_is_never_dropped_silently(tmp_path):
    with pytest.warns(FormatWarning, match="two-cycle"):
        TWO_CYCLE.save(tmp_path / "graph.txt")
    with pytest.raises(InputError, match="one edge per pair"):
        TWO_CYCLE.to_causal_learn()
    (tmp_path / "amat.csv").write_text("earlier")
    with pytest.raises(InputError, match="one edge per pair"):
        TWO_CYCLE.save(tmp_path / "amat.csv")
    assert (tmp_path / "amat.csv").read_text() == "earlier"


POSTERIOR_RESULT = add_probabilities(
    make_result_with_all_marks(), ancestor_AC=0.95, linked_GH=0.7, linked_AB=0.93
)


def test_exports_follow_the_probabilities_and_not_the_verdicts(tmp_path):
    edges = parse_with_graphviz(save_result(POSTERIOR_RESULT, tmp_path / "graph.dot"))["edges"]
    assert {"0.93 (+) contested", "0.97 (-)", "0.70"} <= {edge["label"] for edge in edges}
    assert [edge["arrowhead"] for edge in edges].count("onormal") == 1
    assert (
        '"A" <-> "B" [probability="0.93", contested]'
        in save_result(POSTERIOR_RESULT, tmp_path / "g.dagitty").read_text()
    )
    graph = POSTERIOR_RESULT.to_networkx()
    assert graph.edges["A", "B", "<->"]["contested"]
    assert graph.edges["G", "H", "o-o"]["linked"] == "sometimes"
    assert graph.edges["A", "C", "-->"]["source_causes_target"] == 0.95
    nx.write_graphml(graph, tmp_path / "graph.graphml")


@pytest.mark.parametrize("suffix", [".txt", ".dagitty", ".csv"])
def test_format_without_uncertainty_markers_warns(suffix, tmp_path):
    with pytest.warns(FormatWarning) as caught:
        POSTERIOR_RESULT.save(tmp_path / f"graph{suffix}")
    messages = " ".join(str(warning.message) for warning in caught)
    assert (
        "2 links like any other, though contested, unconverged or of probability under 0.9"
        in messages
    )
    assert "1 mark that the data alone" in messages


def test_pair_table_has_a_row_per_pair_and_reports_only_findings(tmp_path):
    table = POSTERIOR_RESULT.to_frame().set_index(["x", "y"])
    assert len(table) == 28
    columns = ["link", "linked", "x_causes_y", "partial_correlation", "finding", "rests_on"]
    assert list(table.loc[("C", "D"), columns]) == [
        "x --> y",
        0.97,
        0.97,
        -0.3,
        "C causes D",
        "data",
    ]
    assert list(table.loc[("A", "C"), columns[-2:]]) == ["A causes C", "prior"]
    assert table.loc[("G", "H"), "finding"] == ""
    for name, separator in (("t.tsv", "\t"), ("t.pairs.csv", ",")):
        loaded = pd.read_csv(save_result(POSTERIOR_RESULT, tmp_path / name), sep=separator)
        assert list(loaded["x_causes_y"]) == list(table["x_causes_y"])


def test_pair_table_without_probabilities_has_verdicts_and_escapes_formulas(tmp_path):
    loaded = pd.read_csv(
        save_result(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES), tmp_path / "t.pairs.csv")
    )
    assert {*loaded["x"], *loaded["y"]} == {
        name.replace("=", "'=") for name in SPECIAL_CHARACTER_NAMES
    }
    assert set(loaded["linked"]) == {"always", "sometimes", "never"}
    with pytest.raises(InputError, match="--features"):
        TWO_CYCLE.to_frame()


def test_shown_atoms_are_exported_and_the_graph_stays_readable(tmp_path):
    graph = Graph(("A", "B"), (("A", "B"),))
    result = make_optimal_result(graph, shown=('root("A")', "size(1)"))
    for suffix in (".dot", ".txt", ".dagitty"):
        path = save_result(result, tmp_path / f"graph{suffix}")
        assert 'root("A") size(1)' in path.read_text().replace("\\", "")
        assert read_graph(path) == graph
    assert txt2generalgraph(tmp_path / "graph.txt").get_num_edges() == 1
    assert result.to_networkx().graph["shown"] == 'root("A") size(1)'
    with pytest.warns(FormatWarning, match="shown atoms"):
        result.save(tmp_path / "graph.csv")
