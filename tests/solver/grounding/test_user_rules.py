"""The encoding files, user rules, and edited copies of the encodings."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from causal_asp import Claim, InputError, Kind, Premise, Status, solve
from causal_asp.cli import run_cli
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Settings
from causal_asp.io.encoding_files import ENCODING_FILES, ENCODINGS_DIRECTORY
from causal_asp.solver.grounding import builtin_manifest, rule_classification
from tests import oracles
from tests.brute_force import INFEASIBLE_COST, compute_optimum, enumerate_graphs
from tests.solver.slow_cases import mark_slow_except

ROOT = ENCODINGS_DIRECTORY.parent
STATEMENTS = oracles.make_random_statements(np.random.default_rng(3), 4)


def build_program(**settings):
    return rule_classification.Program.from_problem(
        Problem.from_statements(STATEMENTS, (), Settings(**settings))
    )


@pytest.fixture
def edit_encodings(tmp_path):
    """Return a function that copies the encodings, replaces `old` with `new` in the file `name`,
    and returns the directory of the copy.
    """

    def edit_copy(name, old, new):
        assert run_cli(["copy-encodings", str(tmp_path / "copy")]) == 0
        path = tmp_path / "copy" / f"{name}.lp"
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        return str(path.parent)

    return edit_copy


@pytest.mark.parametrize(
    "name",
    mark_slow_except(
        [*ENCODING_FILES, "elimination", "notation"],
        ["graph", "connection", "objective", "patterns"],
    ),
)
def test_each_file_runs_by_the_command_in_its_header(name):
    header = re.search(
        r"% Run: (.*\n(?:%  .*\n)*)", (ENCODINGS_DIRECTORY / f"{name}.lp").read_text("utf-8")
    )
    command = header[1].replace("\n%", "\n").replace("clingo", f"'{sys.executable}' -m clingo")
    process = subprocess.run(["bash", "-c", command], cwd=ROOT, capture_output=True, text=True)
    assert process.stderr == ""
    assert (
        "Optimization : 800" if name in ("objective", "patterns", "generated/facets") else "Answer"
    ) in process.stdout


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("hub(X) :- edge(X,_). { pick(X) : hub(X) } = 1. #show hub/1.", "restriction restriction"),
        ('not edge("A","B") :- edge("B","A"). #const most = 2.', "restriction restriction"),
        ("ancestor(P,R) :- edge(Q,R), ancestor(P,Q).", ""),
        ("confounder(B,A) :- B > A, confounder(A,B).", ""),
        ("ancestor(P,R) :- edge(R,Q), ancestor(P,Q).", "redefinition"),
        ('edge("A","B"). edge(Y,X) :- edge(X,Y), ancestor(X,X).', "restriction restriction"),
        ("edge(X,X) :- variable(X).", "redefinition"),
        ('edge(X,"A") :- connected(X,"A",(),()).', "redefinition"),
        ("{ connected(X,Y,S,J) } :- query(X,Y,S,J).", "redefinition"),
        ("#external arrow(X,Y,()) : variable(X), variable(Y). [true]", "redefinition"),
        ("1 <= #count { X : member(X,()) : variable(X) }.", "redefinition"),
        (":~ edge(X,Y). [1,X,Y] #maximize { 1@2,X,Y : edge(X,Y) }.", "preference preference"),
        (":~ violated(X,Y,S,J,W), edge(X,Y). [W,X,Y,S,J]", "preference"),
        ("#const head = tail.", "redefinition"),
        (":- plus(S,Z,T), indep(X,Y,T,J), indep(X,Z,S,J), dep(X,Y,S,J).", "pattern"),
        (":- indep(X,Y,(Z,),J), indep(X,Z,(),J), dep(X,Y,(),J).", "pattern"),
        (":- plus(S,Z,T), indep(X,Y,T,J), dep(X,Y,S,J).", "restriction"),
        (":- face(A,B,C,S,J), above(B,(A,),S,J), not above(B,(A,C),S,J).", "pattern"),
        (":- face(A,B,C,S,J), above(B,(A,),S,J), above(A,(B,),S,J).", "restriction"),
    ],
)
def test_each_rule_gets_its_role(text, roles, write_rules):
    program = build_program(rules=(write_rules(text),))
    assert [edit.role for edit in program.edits] == roles.split()
    assert program.preserves_semantics == ("redefinition" not in roles)


@pytest.mark.parametrize(
    ("name", "old", "new", "preserves_semantics"),
    [
        ("connection", "% X ...", "  % from X ...", True),
        ("graph", "#show edge/2.", ":- edge(X,Y), edge(Y,X).", True),
        ("patterns", "dep(X,Z,SY,J).", "dep(X,Z,SY,J), X < Y.", True),
        ("connection", ", member(Z,S).", ".", False),
        ("graph", ":- ancestor(X,X), model(dag).", "", False),
        ("objective", "[W,X,Y,S,J]", "[1,X,Y,S,J]", False),
    ],
)
def test_only_edits_to_definitions_change_the_semantics(
    name, old, new, preserves_semantics, edit_encodings
):
    assert (
        build_program(encodings=edit_encodings(name, old, new)).preserves_semantics
        == preserves_semantics
    )


@pytest.mark.parametrize("strategy", ["usc", "hitting-set"])
def test_a_changed_cost_is_the_one_that_is_minimised(strategy, write_rules):
    result = solve(
        STATEMENTS, strategy=strategy, rules=write_rules(":~ edge(X,Y). [700,X,Y]"), threads=1
    )
    graphs = enumerate_graphs(4)
    edges = np.bitwise_count(graphs.children).sum(axis=0, dtype=int)
    assert result.status == Status.OPTIMAL
    assert round(result.cost * 1000) == (graphs.compute_costs(STATEMENTS) + 700 * edges).min()
    assert ("default search is used" in result.notes[-1]) == (strategy == "hitting-set")


@pytest.mark.parametrize("strategy", ["bb", "hitting-set"])
def test_an_unsound_pattern_forbids_the_same_graphs_in_every_strategy(strategy, edit_encodings):
    unsound = ":- plus(S,Z,T), indep(X,Y,S,J), dep(X,Y,T,J)."
    result = solve(
        STATEMENTS, strategy=strategy, encodings=edit_encodings("patterns", "% 7.", f"{unsound}%")
    )
    graphs = enumerate_graphs(4)
    costs = graphs.compute_costs(STATEMENTS)
    for x, y, given in zip(STATEMENTS.x, STATEMENTS.y, STATEMENTS.given, strict=True):
        for z in {0, 1, 2, 3} - {x, y}:
            x, y, given = int(x), int(y), int(given)
            costs[~graphs.is_connected(x, y, given) & graphs.is_connected(x, y, given | 1 << z)] = (
                INFEASIBLE_COST
            )
    assert round(result.cost * 1000) == costs.min() > compute_optimum(STATEMENTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":- edge(X,Y) edge(Y,X).", r"rules\.lp:2.*syntax error"),
        (":- not edge(X,Y).", r"rules\.lp:2.*unsafe"),
        (":- egde(X,Y).", r"rules\.lp:2.*does not occur"),
        (':- edge("a","B").', r"rules\.lp:2.*Did you mean 'A'"),
        (":- edge(a,X).", r"rules\.lp:2.*in quotes"),
        (':- connected("A","B",("C"),()).', r"rules\.lp:2.*not a set"),
        (':- connected("A","B",("A",),()).', r"rules\.lp:2.*not in the conditioning set"),
        ("#program later. a.", r"rules\.lp:2.*base program"),
        (":~ edge(X,Y). [X,Y]", "must be integers"),
    ],
)
def test_invalid_rules_raise_input_error(text, message, write_rules):
    with pytest.raises(InputError, match=message):
        solve(STATEMENTS, strategy="bb", rules=write_rules(f"% mine\n{text}\n"))


def test_variable_names_are_escaped(write_rules):
    names = ('a"). :- #true. %', "back\\slash", "два\nряда", "not")
    rules_path = write_rules(r':- not edge("a\"). :- #true. %", "два\nряда").')
    result = solve(replace(STATEMENTS, variables=names), strategy="hitting-set", rules=rules_path)
    assert (names[0], names[2]) in result.graph.directed


def test_the_example_rules_are_enforced():
    result = solve(STATEMENTS, strategy="bb", rules=ROOT / "examples" / "rules.lp")
    assert len(result.graph.bidirected) <= 1
    assert not {(y, x) for x, y in result.graph.directed} & set(result.graph.directed)


def test_a_conflict_lists_only_the_conflicting_premises():
    knowledge = (
        Premise("A B", (Claim(Kind.EDGE, "A", "B"),)),
        Premise("sparse", max_degree=2),
        Premise("B C", (Claim(Kind.EDGE, "B", "C"),)),
        Premise("not A C", (Claim(Kind.ANCESTOR, "A", "C", holds=False),)),
    )
    result = solve(STATEMENTS, strategy="usc", knowledge=knowledge)
    assert (result.status, result.conflict) == (Status.INFEASIBLE, ("A B", "B C", "not A C"))


def test_the_builtin_manifest_matches_the_encodings():
    assert builtin_manifest.MANIFEST_PATH.read_text() == builtin_manifest.render_builtin_manifest()


@pytest.mark.parametrize(
    ("name", "old", "new", "preserves_semantics"),
    [
        ("connection", "points_at(Z,X,S,J), member(Z,S).", "points_at(Z,X,S,J).", False),
        ("graph", "#show edge/2.", ":- confounder(_,_).", True),
    ],
)
def test_an_in_place_edit_is_equivalent_to_an_edited_copy(
    name, old, new, preserves_semantics, edit_encodings, monkeypatch
):
    directory = edit_encodings(name, old, new)
    expected = solve(STATEMENTS, encodings=directory, features=True, strategy="bb", threads=1)
    assert expected.features != solve(STATEMENTS, features=True, threads=1).features
    monkeypatch.setattr(rule_classification, "ENCODINGS_DIRECTORY", Path(directory))
    result = solve(STATEMENTS, features=True, threads=1)
    assert (result.cost, result.features) == (expected.cost, expected.features)
    assert ("redefinition" in result.notes[0]) != preserves_semantics


@pytest.mark.parametrize(
    "text",
    [
        ':- dep("A","B",("C","D"),()).',
        ':- not violated("B","A",("D","C"),(),_).',
        'mine(("D","C")). :- mine(S), dep("B","A",S,()).',
        ':- variable(Z), dep("A","B",(Z,"C"),()).',
        ':- tested("B",Y,S,J), connected("B",Y,S,J), Y = "A", S != ().',
        'bad(X,Y) :- violated(X,Y,_,_,_). :- not bad("B","A").',
        ":- #count { X,Y,S,J : violated(X,Y,S,J,_) } != 1.",
    ],
)
def test_a_rule_means_the_same_in_any_order_of_the_variables(text, write_rules, tmp_path):
    for rows in (
        ["A,B,C|D,dependent,5", "C,D,,independent,9"],
        ["D,C,,independent,9", "B,A,D|C,dependent,5"],
    ):
        (tmp_path / "s.csv").write_text("\n".join(["x,y,given,relation,weight", *rows]))
        assert solve(tmp_path / "s.csv", rules=write_rules(text), threads=1).cost == 5


def test_a_negative_weight_removed_by_grounding_keeps_the_lower_bound_valid(write_rules):
    plain = solve(STATEMENTS, rules=write_rules('edge("A","B").'), threads=1)
    text = 'edge("A","B"). :~ not ancestor("A","B"). [-90000]'
    result = solve(STATEMENTS, rules=write_rules(text + ' :~ edge("B","A"). [0]'), threads=1)
    assert all(event.lower_bound <= plain.cost for event in result.trace)
    assert result.cost == plain.cost
