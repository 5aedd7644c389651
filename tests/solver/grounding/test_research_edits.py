"""Rules that redefine connection, add variables, are very long, or overflow clingo's integers."""

import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from asp import syntax
from asp.deadline import Deadline, DeadlineExceededError
from asp.solver import Solver
from causal_asp import Claim, Graph, InputError, Kind, Premise, learn, simulate, solve
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Settings
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding import rule_classification
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.rule_classification import Program
from tests import oracles
from tests.solver.slow_cases import mark_slow_except

SELECTION_RULES = str(ENCODINGS_DIRECTORY.parent / "examples/selection.lp")
STATEMENTS = oracles.make_random_statements(np.random.default_rng(3), 4, keep=0.5)


@pytest.mark.parametrize("seed", mark_slow_except(range(8), range(4)))
def test_linked_means_inseparable_under_selection_bias(seed, write_rules):
    rng = np.random.default_rng(seed)
    graph, pairs = oracles.make_random_graph(rng, 4, 0.2, "acyclic"), [*combinations("ABCD", 2)]
    x, y = pairs[seed % 6]
    rules = write_rules(f':- not selection("{x}","{y}"). :- #count {{ X,Y : selection(X,Y) }} > 1.')
    settings = Settings(Model.ACYCLIC, rules=(SELECTION_RULES, rules))
    solver = CausalSolver(Problem.from_statements(STATEMENTS, (), settings), Deadline())
    assert solver.solve([*solver.get_graph_assumptions(graph)]) == graph
    selected = Graph((*"ABCD", "S"), (*graph.directed, (x, "S"), (y, "S")), graph.bidirected)
    for a, b in pairs:
        sets = oracles.iter_subsets([name for name in "ABCD" if name not in (a, b)])
        expected = all(oracles.is_connected(selected, a, b, (*given, "S")) for given in sets)
        assert Claim(Kind.LINKED, a, b, expected) in solver.last_relations


def test_links_are_not_given_if_there_are_too_many_sets(monkeypatch, write_rules):
    monkeypatch.setattr(rule_classification, "MAX_VARIABLES_FOR_ALL_SETS", 3)
    options = {"model": "acyclic", "strategy": "usc", "threads": 1}
    result = solve(STATEMENTS, rules=SELECTION_RULES, features=True, **options)
    assert all((f.verdict == "unknown") == (f.kind == Kind.LINKED) for f in result.features)
    with pytest.raises(InputError, match="redefine connection"):
        solve(STATEMENTS, rules=[SELECTION_RULES, write_rules(':- linked("A","B").')], **options)
    knowledge = (Premise("a link", (Claim(Kind.LINKED, "A", "B"),)),)
    with pytest.raises(InputError, match="redefine connection"):
        solve(STATEMENTS, rules=SELECTION_RULES, knowledge=knowledge, **options)


def test_a_declared_variable_is_in_the_result(write_rules):
    truth = Graph((*"ABCD", "L"), (("A", "B"), ("L", "B"), ("L", "C"), ("D", "C")))
    statements = oracles.make_random_statements(np.random.default_rng(0), 4)
    statements = replace(statements, dependent=oracles.compute_connections(truth, statements))
    assert solve(statements, model="dag", threads=1).cost > 0
    result = solve(statements, model="dag", rules=write_rules('variable("L";"A").'), threads=1)
    assert (result.cost, result.graph.variables, result.edits) == (0, truth.variables, ())
    assert oracles.compute_cost(result.graph, statements) == 0


@pytest.mark.parametrize("text", ["variable(l).", '{ variable("L") }.', "variable(1..2)."])
def test_other_rules_for_variables_are_refused(text, write_rules):
    with pytest.raises(InputError, match=r"rules\.lp:1.*variable\(.*would add a variable"):
        solve(STATEMENTS, rules=write_rules(text))


def test_learn_refuses_a_declared_variable(write_rules):
    with pytest.raises(InputError, match=r'variable\("L"\).*would add a variable'):
        learn(
            simulate(variables=3, rows=100).data,
            rules=write_rules('variable("L").'),
            threads=1,
            probabilities=False,
        )


def count_analysis_calls(rules):
    """Return the number of Python function calls that grounding the rule file `rules` makes."""
    problem, events = Problem.from_statements(STATEMENTS, (), Settings(rules=(rules,))), []
    sys.setprofile(lambda _, event, __: events.append(event == "call"))
    try:
        CausalSolver(problem, Deadline())
    finally:
        sys.setprofile(None)
    return sum(events)


@pytest.mark.parametrize(
    "template",
    [
        ', connected("A","B",("D","C"),()), X{0} = {0}',
        ', violated(X{0},Y{0},S{0},(),hard), connected("A","B",S{0},())',
        ". p{1} :- p{0}",
    ],
)
def test_rule_analysis_is_linear(template, write_rules):
    start = 'p0 :- connected("A","B",(),())'
    small, large = (
        count_analysis_calls(
            write_rules(start + "".join(template.format(k, k + 1) for k in range(size)) + ".")
        )
        for size in (8, 32)
    )
    assert large < 4.4 * small


def test_rule_analysis_obeys_the_deadline(write_rules):
    settings = Settings(rules=(write_rules("connected(X,Y,S,J) :- query(X,Y,S,J)."),))
    with pytest.raises(DeadlineExceededError):
        Program.from_problem(Problem.from_statements(STATEMENTS, (), settings), Deadline(0))


@pytest.mark.parametrize(
    "text",
    [
        ':~ linked("A","D"). [3000000000]',
        ':~ linked("A","D"). [0x100000001]',
        ':~ linked("A","D"). [3000*1000000]',
        'w(3000). :~ w(W), linked("A","D"). [W*1000000]',
        'w(3000). v(V) :- w(W), V = W*1000000. :~ v(V), linked("A","D"). [V]',
        'w(3000). :~ w(W), linked("A","D"), W*1000000 > 0. [1]',
        'w(3000). :~ w(W), V = W*1000, V*1000 > 0, linked("A","D"). [1]',
        '#const k = 2**32. :~ linked("A","D"). [k]',
        "#const k = 3000. :- #sum { k*1000000,X,Y : edge(X,Y) } > 5.",
        "#sum { 2147483647+1,X : p(X) : variable(X) } > 5.",
        "total(S) :- S = #sum { 2000000000,X : variable(X) }.",
        ":- #sum { 2000000000,X,Y : edge(X,Y) } > 5.",
        ":- #count { X,Y : edge(X,Y) } > 65536*65536.",
    ],
)
def test_integer_overflow_is_refused(text, write_rules):
    with pytest.raises(InputError, match=r"rules\.lp:2: .*overflows"):
        solve(STATEMENTS, rules=write_rules(f"% 3000000000\n{text}"), threads=1)


def test_an_overflowing_constant_option_is_refused(write_rules):
    rules = write_rules(':~ linked("A","D"). [k]')
    with pytest.raises(InputError, match="overflows"):
        solve(STATEMENTS, rules=rules, clingo_options=["--const=k=3000000000"])


@pytest.mark.parametrize("text", ["n(a). p :- n(X), X+1 > 0.", "n(a). p(X+1) :- n(X).", "p(@f())."])
def test_undefined_terms_are_still_refused(text):
    with pytest.raises(syntax.ProgramError, match="defined"):
        Solver().ground_base("", syntax.parse_program(text))


def test_overflow_checks_keep_the_meaning_of_arithmetic():
    text = """
        #const k = 2*3. n(1..k; a; "3000000000"). p(X) :- n(X+1), X < k-2.
        p(X*X-7/2) :- n(X), X > 4, X < a. p(S) :- S = #sum { X*10 : n(X), X < 3 }.
        p(X) :- n(Y), Y < 2, Y = X+9. p(X) :- 40 <= X+1 <= 40. p(X) :- n(Y), Y < 2, X = 7*(Y+6).
        #sum { 1,X : p(-X**2) : n(X), X < 2 } = 1.
    """
    (solver := Solver()).ground_base("", syntax.parse_program(text))
    assert sorted(atom.symbol.arguments[0].number for atom in solver.get_atoms(("p", 1))) == [
        *(-8, 0, 1, 2, 3, 22, 30, 33, 39, 49)
    ]
