"""Writing and reading statement files, and reading `indep/6` and `dep/6` facts."""

from dataclasses import replace

import numpy as np
import pytest

from causal_asp.core.errors import InputError
from causal_asp.core.statements import Statement
from causal_asp.io.statement_file import read_statements
from causal_asp.io.statement_file_writer import write_statements
from tests.oracles import make_random_statements
from tests.tables import list_statements

HEADER = "x,y,given,intervened,relation,weight\n"


def write_and_read(tmp_path, text):
    """Return the statements of a file in `tmp_path` that contains `text`."""
    (tmp_path / "s.csv").write_text(text, encoding="utf-8")
    return read_statements(tmp_path / "s.csv")


@pytest.mark.parametrize("name", ["s.csv", "s.csv.gz"])
def test_round_trip_with_special_characters_in_names(tmp_path, name):
    statements = make_random_statements(np.random.default_rng(0), 5, experiments=(0, 5), hard=0.1)
    statements = replace(statements, variables=("=1+1", "a|b\\", 'Δ, "x"', "'=y", "-z"))
    write_statements(statements, tmp_path / name)
    assert list_statements(read_statements(tmp_path / name)) == list_statements(statements)


def test_cells_that_look_like_formulas_are_escaped(tmp_path):
    statements = replace(
        make_random_statements(np.random.default_rng(0), 3), variables=("=a", "b", "c")
    )
    write_statements(statements, tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text().count("'=a") == 5


def test_file_saved_by_a_spreadsheet_is_parsed(tmp_path):
    text = "\ufeffTests;;;;\r\nWeight;X;Y;Given;Relation\r\n;;;;\r\n1,5; a;b;c | d;Dependent\r\n"
    assert list_statements(write_and_read(tmp_path, text)) == [
        Statement("a", "b", ("c", "d"), (), True, 1.5)
    ]


@pytest.mark.parametrize("index_base", [0, 1])
def test_facts_may_be_zero_based_or_one_based(tmp_path, index_base):
    a, b, c = (str(index_base + node) for node in range(3))
    text = f"% dep(9).\nnode(1..3). indep({a},{c},2,0,0,1500).\ndep({b},{c},0,1,1,7).\n"
    assert list_statements(write_and_read(tmp_path, text)) == [
        Statement(a, c, (b,), (), False, 1.5),
        Statement(b, c, (), (a,), True, 0.007),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no statements"),
        ("a,b\n1,2\n", "not a statement file"),
        ("x,y,relation\n", "one column 'given'"),
        (HEADER + "a,a,,,dependent,1", "line 2: x and y are both"),
        (HEADER + "\na,b,b,,dependent,1", "line 3: 'b' is also in"),
        (HEADER + "a,b,,,related,1", "relation is 'related'"),
        (HEADER + "a,b,,,dependent,-1", "weight is '-1'"),
        (HEADER + "a,b,,,dependent,nan", "weight is 'nan'"),
        (HEADER + "a,b,,,dependent,1,5", "7 cells"),
        (HEADER + "a,b,,,dependent,4e12\n" * 2, "add up to more"),
        (HEADER + "a,b,,,dependent,1\nA,b,,,dependent,1", "both 'a' and 'A'"),
        (HEADER + "".join(f"a,v{n},,,dependent,1\n" for n in range(40)), "limit of 40"),
        ("dep(1,2,0,0,0,1).\ndep(1,2,0).", "line 2.*six non-negative integers"),
        ("dep(1,2,1,0,2,1).", "every variable but X and Y"),
        ("% none\n%*\ndep(1,2,0,0,0,1).\n*%", "no statements"),
    ],
)
def test_parse_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        write_and_read(tmp_path, text)


@pytest.mark.parametrize("given", ['"b,c"', "b;c", "b c", "\"['b', 'c']\"", "{b}", '"c(b, c)"'])
def test_set_with_the_wrong_separator_is_rejected(tmp_path, given):
    with pytest.raises(InputError, match=r"Separate the names .* by '\|'"):
        write_and_read(tmp_path, f"{HEADER}b,c,,,dependent,1\na,d,{given},,independent,1")


@pytest.mark.parametrize("marker", ["NA", "[]", "-"])
def test_empty_set_marker_is_not_a_variable(tmp_path, marker):
    statements = write_and_read(
        tmp_path, f"{HEADER}a,b,{marker},{marker},dependent,1\na,b,c,,dependent,1"
    )
    assert statements.variables == ("a", "b", "c")
    assert [(s.given, s.intervened) for s in list_statements(statements)] == [
        ((), ()),
        (("c",), ()),
    ]
