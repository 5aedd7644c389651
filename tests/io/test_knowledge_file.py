"""Parsing of knowledge files."""

import pytest

import causal_asp
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.knowledge import knowledge_of
from causal_asp.io.knowledge_file import read_knowledge
from tests.tables import make_gaussian_table

VARIABLES = ("a", "b1", "b2", "month", "blood pressure")


def write_and_read(tmp_path, text):
    """Return the premises of a knowledge file in `tmp_path` that contains `text`."""
    (tmp_path / "k.txt").write_text(text)
    return read_knowledge(tmp_path / "k.txt", VARIABLES)


def format_claims(knowledge):
    """Return all claims of `knowledge` as a set of strings such as "no edge a b"."""
    return {f"{'' if c.holds else 'no '}{c.kind} {c.x} {c.y}" for p in knowledge for c in p.claims}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "addtemporal\n0 a\n1\n2 b*",
            {"no ancestor b1 a", "no ancestor b2 a", "no ancestor blood pressure a"},
        ),
        ("addtemporal\n1* b1 b2", {"no edge b1 b2", "no edge b2 b1"}),
        (
            "addtemporal\n1- a\n2 b1\n3 b2",
            {"no edge a b2", "no ancestor b1 a", "no ancestor b2 a", "no ancestor b2 b1"},
        ),
        ("Title\n/knowledge\nRequireDirect\r\n// why\na, b1", {"edge a b1"}),
        ('forbidancestor\n"blood pressure" a', {"no ancestor blood pressure a"}),
        ("requireconfounder\nblood pressure\ta", {"confounder blood pressure a"}),
        ("forbidadjacent\na month", {"no linked a month"}),
        ("forbiddengroup\na month\nb1", {"no edge a b1", "no edge month b1"}),
    ],
)
def test_each_heading_gives_the_expected_claims(tmp_path, text, expected):
    assert format_claims(write_and_read(tmp_path, text)) == expected


def test_each_line_gives_a_premise_that_cites_it(tmp_path):
    knowledge = write_and_read(tmp_path, "forbiddirect\n\na  b1\nmaxdegree 2")
    assert [(p.source, p.max_degree) for p in knowledge] == [
        ("k.txt, line 3: a b1", None),
        ("k.txt, line 4: maxdegree 2", 2),
    ]


def test_knowledge_of_gives_the_same_claims_as_a_file(tmp_path):
    file_knowledge = write_and_read(tmp_path, "addtemporal\n1 a\n2 b1 b2\nrequiredirect\na b1")
    assert format_claims(file_knowledge) == format_claims(
        knowledge_of(Claim(Kind.EDGE, "a", "b1"), tiers=[["a"], ["b1", "b2"]])
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("forbiddirect\na Month", "line 2.*Did you mean 'month'"),
        ("forbiddirect\na z*", r"no variable 'z\*'"),
        ("forbiddirect\na blood pressure", "Put quotes"),
        ("forbiddirect\na a", "two different names"),
        ("addtemporal\n1 a\nrequireddirect\na b1", "Did you mean 'requiredirect'"),
        ("a b1", "no heading"),
        ("addtemporal\n1 a\n2 a", "line 3.*another tier.*line 2"),
        ("addtemporal\na b1", "start with its number"),
        ("requiredgroup\na", "line of targets"),
        ("maxdegree many", "non-negative integer"),
    ],
)
def test_parse_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        write_and_read(tmp_path, text)


@pytest.mark.parametrize("name", ["%fat", "#cups", "//x", "% body fat"])
def test_line_starting_with_a_variable_name_is_not_a_comment(tmp_path, name):
    (path := tmp_path / "k.txt").write_text(f"# why\nforbiddirect\n% a note\n#a b\n{name}\ta\n")
    assert format_claims(read_knowledge(path, ("a", "b", name))) == {f"no edge {name} a"}


@pytest.mark.parametrize("invalid_knowledge", [{"a": "b1"}, [("a", "b1")], 3, "forbiddirect\na b1"])
def test_knowledge_of_an_invalid_type_is_rejected(invalid_knowledge):
    with pytest.raises(InputError, match=r"^knowledge must be the path"):
        causal_asp.learn(make_gaussian_table(), knowledge=invalid_knowledge)
    with pytest.raises(InputError, match=r"^knowledge must be the path"):
        causal_asp.solve(causal_asp.run_tests(make_gaussian_table()), knowledge=invalid_knowledge)
