"""Reading graphs in the formats of dagitty, Tetrad and bnlearn, and in DOT, GML and JSON."""

import json
import re

import numpy as np
import pygraphviz
import pytest

from causal_asp import Graph, InputError, evaluate, read_graph
from causal_asp.report.exports.tetrad import format_tetrad_graph
from tests import oracles
from tests.results import SPECIAL_CHARACTER_NAMES, make_optimal_result, rename_variables

GRAPH = Graph(("A", "B", "C"), (("A", "B"), ("C", "B")), (("A", "C"),))
TETRAD = "Graph Nodes:\nA;B;C\n\nGraph Edges:\n1. A --> B\n2. B <-- C\n3. C <-> A\n"


@pytest.fixture
def parse_text(tmp_path):
    """Return a function that writes a text to a file and reads it with `read_graph`."""

    def write_and_read(text):
        (tmp_path / "graph").write_bytes(text.encode())
        return read_graph(tmp_path / "graph")

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        TETRAD,
        "\ufeffMy graph\r\n" + TETRAD.replace("\n", " \r\n"),
        TETRAD.replace("A;B;C", "A,B,(C)").replace("> B", "> B dd nl"),
        TETRAD + "\nGraph Attributes:\nScore: -12.5\n",
        "graph nodes: A B C\ngraph edges:\nA --> B\nC\t-->\tB\nA <-> C",
        'dag {\nbb="0,0,1,1"\nA [exposure,pos="-1.2,0.5"]\nA -> B <- C <-> A\n}',
        "dag{ A; B; {A C} -> B; A<->C }",
        "strict digraph G { // one\n A -> B:n; B -> C [dir=back] /* two */ A -> C [dir=both] }",
        "digraph { A; B; subgraph s { edge [dir=both] A -> C } {A C} -> B }",
        "digraph { 0 [label=A]; 1 [label=B]; 2 [label=C]; edge [dir=both, arrowtail=none];"
        "0 -> 1; 2 -> 1; 0 -> 2 [arrowtail=normal] }",
        "digraph { A -> B; C -> B; A -> C [dir=both]; B -> A [style=invis] }",
        json.dumps(vars(GRAPH)),
    ],
)
def test_every_syntax_variant_gives_the_same_graph(text, parse_text):
    assert parse_text(text) == GRAPH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a graph of dagitty"),
        ("A,B\n1,2\n", "expected a graph of dagitty"),
        (TETRAD.replace("-->", "o->"), "line 5.*not fully oriented"),
        (TETRAD.replace("--> B", "--> b"), "line 5: There is no variable 'b'. Did you mean 'B'"),
        (TETRAD.replace("-->", "=>"), "line 5.*expected an edge"),
        (TETRAD.replace("Graph Edges:", ""), "no line 'Graph Edges:'"),
        ("pag {\nA @-> B }", "line 2.*not fully oriented"),
        ("graph { A -- B }", "not fully oriented"),
        ("digraph { A -> B [dir=both, arrowtail=odot] }", "not fully oriented"),
        ("dag { A -> A }", "itself"),
        ("dag { A -> B", "not the end of the file"),
        ("dag { }", "no variables"),
        ('{"variables": ["A"], "directed": [["A", "B"]]}', "no variable 'B'"),
    ],
)
def test_invalid_graph_error_names_the_cause(text, message, parse_text):
    with pytest.raises(InputError, match=message):
        parse_text(text)


def test_tetrad_text_keeps_two_cycles_and_confounders(parse_text):
    graph = oracles.make_random_graph(np.random.default_rng(0), 6, 0.6)
    assert set(graph.directed) & {(y, x) for x, y in graph.directed} & set(graph.bidirected)
    assert parse_text(format_tetrad_graph(graph)) == graph


@pytest.mark.parametrize(("suffix", "variable_count"), [(".json", 8), (".dot", 8), (".dagitty", 7)])
def test_special_characters_in_names_survive_a_round_trip(suffix, variable_count, tmp_path):
    graph = rename_variables(
        oracles.make_random_graph(np.random.default_rng(1), variable_count, 0.4),
        SPECIAL_CHARACTER_NAMES,
    )
    make_optimal_result(graph).save(tmp_path / f"graph{suffix}")
    assert read_graph(tmp_path / f"graph{suffix}") == graph


def test_dot_output_of_graphviz_is_parsed(parse_text):
    source = "digraph { A -> B; C -> B; A -> C [dir=both] }"
    graphviz_output = pygraphviz.AGraph(string=source).draw(format="dot", prog="dot")
    assert parse_text(graphviz_output.decode()) == GRAPH


def test_tetrad_bootstrap_no_edge_entry_is_ignored(parse_text):
    assert parse_text(TETRAD + "4. B ... C [no edge]:0.9000;[B --> C]:0.1000\n") == GRAPH


@pytest.mark.filterwarnings("ignore::causal_asp.FormatWarning")
@pytest.mark.parametrize("suffix", [".txt", ".dagitty", ".dot"])
@pytest.mark.parametrize(
    "names", [("(x)", "x", "(y z)"), ("node", "graph", "node_"), ("#cups", "//", "edge")]
)
def test_reserved_names_survive_a_round_trip(suffix, names, tmp_path):
    result = make_optimal_result(rename_variables(GRAPH, names))
    result.save(path := tmp_path / f"graph{suffix}")
    graph = read_graph(path)
    assert rename_variables(graph, GRAPH.variables) == GRAPH
    assert suffix == ".txt" or graph.variables == names
    assert evaluate(result, path).adjacency_errors == 0
    if suffix == ".dagitty":  # dagitty's own parser rejects these two names
        assert not re.search(r'(?<!label=)"(node|graph)"', path.read_text())


def test_parentheses_repeated_in_tetrad_edges_belong_to_the_name(parse_text):
    assert parse_text(TETRAD.replace("C", "(C)")) == rename_variables(GRAPH, ("A", "B", "(C)"))


@pytest.mark.parametrize(
    "text",
    [
        "A -> B <- C",
        "A; B; {A C} -> B",
        "[A][B|A:C][C]",
        "sep=,\nMy graph\n\nfrom,to\nA,B\nC,B\n",
        ",from,,to,\n,A,,B,\n,C,,B,\n",
        '[1] "[A][B|A:C][C]"\n',
        '"","from","to"\n"1","A","B"\n"2","C","B"\n',
        '     from to \n[1,] "A"  "B"\n[2,] "C"  "B"\n',
        "To;From;strength\nB;A;0,5\nB;C;1\n".replace("To;From", "Target;Source"),
        ",A,B,C\nC,0,1,0\nA,0,1,0\nB,0,0,0\n",
        "A\tB\tC\n0\t1\t0\n0\t0\t0\n0\t1\t0\n",
        '"A" "B" "C"\n"A" 0 2 0\n"B" 3 0 3\n"C" 0 2 0\n',
        'graph [ directed 1 node [ id 0 label "A" ] node [ id 1 label "B" ] node [ id "C" ]\n'
        'edge [ source 0 target 1 ] edge [ source "C" target 1 ] ]',
        'dag { A [label="Dose"] A -> B <- C }',
    ],
)
def test_notations_of_other_tools_give_the_same_graph(text, parse_text):
    assert parse_text(text) == Graph(GRAPH.variables, GRAPH.directed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\nA,B\nB,A\n", "line 2.*not fully oriented"),
        ("from,type,to\nA,o->,B\n", "not fully oriented"),
        ("from,to\nA,B\nA,\n", "line 3: expected a name"),
        (",A,B\nA,0,1\nB,1,0\n", "not fully oriented"),
        (",A,B\nA,0,-1\nB,1,0\n", "not an adjacency matrix"),
        ("[A][B|C]", "no variable 'C'"),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]", "not fully oriented"),
        ("graph [ node [ id 0 ", "not valid GML"),
    ],
)
def test_undirected_or_malformed_bnlearn_and_gml_graphs_are_rejected(text, message, parse_text):
    with pytest.raises(InputError, match=message):
        parse_text(text)


def test_a_hyphen_is_part_of_a_name(parse_text):
    assert parse_text("dag { IL-6->pain }").directed == (("IL-6", "pain"),)


def test_node_roles_are_parsed(parse_text):
    assert parse_text('digraph { X; node [observed="no"]; U -> X }').latent == ("U",)
    graph = parse_text("dag { U [latent] S [selected] X [e] Y [outcome] S <- X <- U -> Y }")
    roles = graph.latent, graph.selected, graph.exposures, graph.outcomes
    assert roles == (("U",), ("S",), ("X",), ("Y",))
    assert parse_text(TETRAD.replace("A;B;C", "A;B;(C)")).latent == ("C",)
    assert parse_text('digraph { 0 [label=U, observed="no"]; 0 -> X }').latent == ("U",)


@pytest.mark.parametrize(
    ("label", "expected"), [(r"a\nb", "a b"), (r"a\lb\l", "a b"), (r"a\\nb", r"a\nb")]
)
def test_line_break_in_dot_label_is_a_space(parse_text, label, expected):
    assert parse_text(f'digraph {{ 0 [label="{label}"]; 0 -> y }}').variables == (expected, "y")
