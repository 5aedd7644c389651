"""Conversion of tiers, claims, arc lists and causal-learn's knowledge to premises."""

import pandas as pd
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from causal_asp import Claim, InputError, Kind, learn
from causal_asp.io.knowledge_file import format_knowledge_line
from causal_asp.io.knowledge_sources import KnowledgeArguments, resolve_knowledge
from tests.tables import make_gaussian_table

NAMES = ("age", "sex", "daily dose", "pain<3")


def resolve_claims(knowledge=None, names=NAMES, **arguments):
    """Return the claims that `knowledge` and the keyword `arguments` give on the variables `names`,
    as a set of (kind, x, y, holds)."""
    premises = resolve_knowledge(KnowledgeArguments(knowledge, **arguments), names)
    return {(c.kind, c.x, c.y, c.holds) for premise in premises for c in premise.claims}


@pytest.mark.parametrize(
    "tiers",
    [
        "age,sex < daily dose < pain<3",
        "age:sex;d*|pain<3",
        ["age, sex", "daily dose", "pain<3"],
        [["age", "sex"], ["daily dose"], ["pain<3"]],
    ],
)
def test_tiers_forbid_ancestors_in_later_tiers(tiers):
    reversed_pairs = [(x, y) for x in NAMES[2:] for y in NAMES[: NAMES.index(x)]]
    assert resolve_claims(tiers=tiers) == {("ancestor", x, y, False) for x, y in reversed_pairs}


def test_claims_accept_name_lists_and_wildcards():
    assert resolve_claims(
        forbid=["age,sex <-> daily dose", "p* causes age"], require=[("age", "sex")]
    ) == {
        ("confounder", "age", "daily dose", False),
        ("confounder", "sex", "daily dose", False),
        ("ancestor", "pain<3", "age", False),
        ("edge", "age", "sex", True),
    }


@pytest.mark.parametrize(
    "text",
    [
        '"","from","to"\n"1","sex","age"\n"2","daily dose","age"\n',  # write.csv
        '"from" "to"\n"1" "sex" "age"\n"2" "daily dose" "age"\n',  # write.table
        "\ufeffTo;From\r\nage;sex\r\n\r\nage;daily dose\r\n",
        "sex\tage\ndaily dose\tage",
        '"","Var1","Var2"\n"1","sex","age"\n"2","daily.dose","age"\n"3","age","age"',  # expand.grid
    ],
)
def test_blacklist_saved_by_r_or_a_spreadsheet_is_parsed(text, tmp_path):
    (path := tmp_path / "blacklist.csv").write_bytes(text.encode())
    expected = {("edge", "sex", "age", False), ("edge", "daily dose", "age", False)}
    assert resolve_claims(forbid=str(path)) == expected


def test_whitelist_overrides_blacklist_and_allows_undirected_arcs():
    whitelist = pd.DataFrame({"from": ["a", "b", "c"], "to": ["b", "c", "b"]})
    blacklist = pd.DataFrame([["a", "b"], ["c", "a"]])
    assert resolve_claims(names="abc", forbid=blacklist, require=whitelist) == {
        ("edge", "a", "b", True),
        ("linked", "b", "c", True),
        ("edge", "b", "a", False),
        ("edge", "c", "a", False),
    }


def test_pair_whitelisted_both_ways_has_an_edge():
    two_way_arcs = pd.DataFrame([["X1", "X2"], ["X2", "X1"], ["X1", "X3"], ["X3", "X1"]])
    options = {"require": two_way_arcs, "strategy": "usc", "probabilities": False, "exclude": "X3"}
    assert learn(make_gaussian_table(), forbid="X1 -> X2", **options).graph.directed.count(
        ("X2", "X1")
    )
    assert (
        learn(make_gaussian_table(), forbid=["X1 -> X2", "X2 -> X1"], **options).status
        == "infeasible"
    )


@pytest.mark.parametrize(
    "text",
    [
        "/knowledge comma\naddtemporal\n0  age\n1  daily dose, sex\nforbiddirect\ndaily dose, s*",
        "/knowledge\ntierstructure two\n0 age\n1 daily.dose sex\nforbiddirect\ndaily.dose sex",
    ],
)
def test_tetrad_notations_for_names_with_spaces_are_parsed(text, tmp_path):
    (path := tmp_path / "knowledge.txt").write_text(text)
    tier_claims = {("ancestor", name, "age", False) for name in ("daily dose", "sex")}
    assert resolve_claims(path) == {*tier_claims, ("edge", "daily dose", "sex", False)}


def test_required_edge_overrides_a_forbidding_wildcard(tmp_path):
    (path := tmp_path / "knowledge.txt").write_text("forbiddirect\n* c\nrequiredirect\na c")
    assert resolve_claims(path, "abc") == {("edge", "a", "c", True), ("edge", "b", "c", False)}


@pytest.mark.parametrize("labels", [("a", "b", "c", "d"), ("X1", "X2", "X3", "X4")])
def test_causal_learn_nodes_match_by_name_or_position(labels):
    a, b, c, _ = map(GraphNode, labels)
    background_knowledge = BackgroundKnowledge().add_node_to_tier(a, 0).add_node_to_tier(b, 2)
    background_knowledge.add_required_by_node(a, c).add_forbidden_by_pattern(
        labels[3], "|".join(labels[:2])
    )
    assert resolve_claims(background_knowledge, "abcd") == {
        ("ancestor", "b", "a", False),
        ("edge", "a", "c", True),
        ("edge", "d", "a", False),
        ("edge", "d", "b", False),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tiers": "age,sex"}, "two tiers"),
        ({"tiers": "age < age,sex"}, "two tiers"),
        ({"tiers": "Age < sex"}, "Did you mean 'age'"),
        ({"forbid": "missing.csv"}, "neither a file nor"),
        ({"require": "age -> age"}, "two different"),
        ({"forbid": pd.DataFrame({"from": ["age"], "to": ["sx"]})}, "row 1.*'sex'"),
        ({"knowledge": BackgroundKnowledge().add_node_to_tier(GraphNode("Sex"), 1)}, "'sex'"),
    ],
)
def test_invalid_argument_error_names_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        resolve_claims(**arguments)


def test_self_contained_line_does_not_end_the_current_section(tmp_path):
    line = format_knowledge_line(Claim(Kind.CONFOUNDER, "daily dose", "age", holds=False))
    (path := tmp_path / "knowledge.txt").write_text(f"addtemporal\n1 age\n{line}\n2 sex\n")
    assert resolve_claims(path) == {
        ("confounder", "daily dose", "age", False),
        ("ancestor", "sex", "age", False),
    }


def test_arc_list_is_rejected_as_a_knowledge_file(tmp_path):
    (path := tmp_path / "list.csv").write_text("from,to\nage,sex\n")
    with pytest.raises(InputError, match="--forbid"):
        resolve_claims(path)
