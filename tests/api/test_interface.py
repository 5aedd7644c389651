"""The public Python interface: signatures, documentation, argument forms and error messages."""

import builtins
import inspect
import re
import subprocess
import sys
from annotationlib import Format
from dataclasses import replace

import networkx as nx
import pytest
import typer

import causal_asp
from causal_asp import Claim, Graph, InputError, Kind, check_graph, learn, run_tests, solve
from causal_asp.cli.app import app
from tests.api import reference

SIMULATION = causal_asp.simulate(3, seed=0)
COLLIDER = Graph(("A", "B", "C"), (("A", "C"), ("B", "C")))
PYTHON_ONLY = "listener", "deadline", "note", "on_model", "propagators"
FAST_OPTIONS = {"threads": 1, "strategy": "usc", "features": False}


def test_the_reference_page_matches_the_docstrings():
    expected = reference.render_reference()
    assert reference.PAGE.read_text("utf-8") == expected, "Run python -m tests.api.reference"


@pytest.mark.parametrize("name", reference.list_functions())
def test_parameters_are_explicit_and_documented_and_their_types_are_exported(name):
    function = getattr(causal_asp, name)
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = signature.parameters.values()
    assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters)
    documented = re.findall(r"^\*?(\w+) : ", function.__doc__, re.MULTILINE)
    assert documented == list(signature.parameters)
    annotations = " ".join([signature.return_annotation, *(p.annotation for p in parameters)])
    standard_names = {*dir(builtins), "Any", "Mapping", "Sequence", "os", "PathLike"}
    standard_names |= {"Callable", "clingo", "Propagator"}
    assert set(re.findall(r"\w+", annotations)) - standard_names <= set(causal_asp.__all__)


@pytest.mark.parametrize(
    ("command", "function"),
    [("learn", learn), ("solve", solve), ("tests", run_tests), ("check-graph", check_graph)],
)
def test_flags_and_keywords_have_the_same_names_and_defaults(command, function):
    flags = {
        parameter.name: parameter.default
        for parameter in typer.main.get_command(app).commands[command].params
        if parameter.param_type_name == "option"
        and parameter.name not in ("output", "outputs", "as_json", "quiet")
    }
    keywords = {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind == parameter.KEYWORD_ONLY and name not in PYTHON_ONLY
    }
    assert flags == keywords


@pytest.mark.slow
def test_mypy_checks_the_keywords():
    program = """from causal_asp import learn, solve
learn(table="t.csv", seed=1, model="dag", lags=2, why="A -> B").save("out.svg")
learn("t.csv", seed="1")
solve("s.csv", lags=1)
"""
    output = subprocess.run(
        [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "-c", program],
        cwd=reference.PAGE.parents[1],
        capture_output=True,
        text=True,
    ).stdout
    errors = re.findall(r"<string>:(\d): error: .*\[(.*)\]$", output, re.MULTILINE)
    assert errors == [("3", "arg-type"), ("4", "call-arg")], output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, r"seed .*got -1"),
        ({"time_limit": -5}, r"time_limit .*got -5"),
        ({"bootstrap": 2, "replicate_time_limit": -5}, r"replicate_time_limit .*got -5"),
        ({"replicate_time_limit": 3}, r"replicate_time_limit .*is 3.*bootstrap"),
        ({"bootstrap": -1}, r"bootstrap .*got -1"),
        ({"model": "tree"}, r"model .*'tree'"),
        ({"separation": "m"}, r"separation .*'m'"),
        ({"max_given": 1.5}, r"max_given .*got 1.5"),
        ({"alpha": 0.05}, r"alpha=0.05"),
        ({"why": "X1"}, r"why .*'X1'"),
    ],
)
def test_errors_name_the_parameter_and_its_value(options, message):
    with pytest.raises(InputError, match=message):
        learn(SIMULATION.data, **FAST_OPTIONS | options)


def test_claims_are_accepted_as_text():
    claim = Claim(Kind.EDGE, "X1", "X2")
    assert causal_asp.knowledge_of("X1 -> X2") == causal_asp.knowledge_of(claim)
    statements = run_tests(SIMULATION.data)
    [expected] = solve(statements, why=[claim], **FAST_OPTIONS).explanations
    assert solve(statements, why="X1 -> X2", **FAST_OPTIONS).explanations == (expected,)
    result = learn(SIMULATION.data, why=["X1 -> X2"], **FAST_OPTIONS)
    assert result.explanations == (expected,)


def test_graphs_are_accepted_as_networkx_objects():
    digraph = nx.DiGraph()
    digraph.add_nodes_from(COLLIDER.variables)
    digraph.add_edges_from(COLLIDER.directed)
    assert list(run_tests(digraph)) == list(run_tests(COLLIDER))
    result = learn(digraph, model="dag", **FAST_OPTIONS)
    assert result.graph == COLLIDER
    assert causal_asp.evaluate(result, digraph) == causal_asp.evaluate(result, COLLIDER)
    table = SIMULATION.data.set_axis(COLLIDER.variables, axis=1)
    assert check_graph(digraph, table, search=False) == check_graph(COLLIDER, table, search=False)

    confounded = replace(COLLIDER, bidirected=(("A", "B"),))
    exported = replace(result, graph=confounded).one_graph().to_networkx()
    assert check_graph(exported, table, search=False).graph == confounded
    digraph.add_edge("A", "B")
    digraph.add_nodes_from([("A", {"latent": True}), ("B", {"latent": False})])
    expected = Graph(("B", "C"), (("B", "C"),), (("B", "C"),))
    assert check_graph(digraph, table, search=False).graph == expected


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("X1", "X2")]), "not fully oriented"),
        (nx.MultiDiGraph([("X1", "X2", "o->", {})]), "not fully oriented"),
        (nx.MultiDiGraph([("X1", "X2", "-->", {})], is_summary=True), "one_graph"),
        ([("X1", "X2")], "graph must be .*got list"),
    ],
)
def test_an_object_that_is_not_a_causal_graph_is_rejected(graph, message):
    with pytest.raises(InputError, match=message):
        check_graph(graph, SIMULATION.data)
