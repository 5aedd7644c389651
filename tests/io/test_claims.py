"""Parsing of claims such as `A causes B`."""

import pytest

from causal_asp import Claim, InputError, Kind
from causal_asp.io.claims import parse_claim


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("smoking causes lung cancer", Claim(Kind.ANCESTOR, "smoking", "lung cancer")),
        ("A --> B", Claim(Kind.EDGE, "A", "B")),
        ("B <-- A", Claim(Kind.EDGE, "A", "B")),
        ("A->B", Claim(Kind.EDGE, "A", "B")),
        (" IL-6 <-> 年齢 ", Claim(Kind.CONFOUNDER, "IL-6", "年齢")),
        ('CD4- -- size (5")', Claim(Kind.LINKED, "CD4-", 'size (5")')),
        ('"root causes" causes "a->""b"""', Claim(Kind.ANCESTOR, "root causes", 'a->"b"')),
    ],
)
def test_parse_claim_reads_two_names_and_a_relation(text, claim):
    assert parse_claim(text) == claim


@pytest.mark.parametrize(
    "text", ["", "A B", "A ->", "A -> B -> C", "A --> B --> C", "a causes b -- c"]
)
def test_invalid_claim_error_shows_the_syntax(text):
    with pytest.raises(InputError, match="A causes B"):
        parse_claim(text)
