"""`check_patterns` proves sound patterns and finds counterexamples to unsound ones."""

import pytest

from asp.deadline import Deadline
from causal_asp import InputError
from causal_asp.cli import run_cli
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding.pattern_check import check_patterns
from tests import oracles
from tests.brute_force import enumerate_graphs


def check_pattern_text(text, directory):
    (directory / "mine.lp").write_text(text)
    [result] = check_patterns(directory / "mine.lp", Deadline())
    return result


def test_the_seven_patterns_are_sound_and_minimal():
    results = check_patterns(ENCODINGS_DIRECTORY / "patterns.lp", Deadline())
    assert [len(result.statements) for result in results] == [3, 4, 4, 5, 5, 5, 5]
    graphs, get_index = enumerate_graphs(4), "WXYZ".index
    for result in results:
        assert result.counterexample is None
        assert not result.redundant_statements
        violation_counts = sum(
            graphs.is_connected(
                get_index(s.x), get_index(s.y), sum(1 << get_index(z) for z in s.given)
            )
            != s.dependent
            for s in result.statements
        )
        assert violation_counts.min() == 1


@pytest.mark.parametrize(
    "pattern",
    [
        ":- plus(S,Z,SZ), indep(X,Y,S,J), dep(X,Y,SZ,J).",
        """:- plus(S,Y,SY), plus(S,Z,SZ), plus(S,W,SW), plus(SW,X,SXW), indep(X,Y,SZ,J),
           indep(Y,Z,SXW,J), indep(W,Y,S,J), indep(W,X,SY,J), indep(X,Z,SW,J).""",
    ],
)
def test_a_counterexample_satisfies_the_pattern(pattern, tmp_path, capsys):
    result = check_pattern_text(pattern, tmp_path)
    for s in result.statements:
        assert oracles.is_connected(result.counterexample, s.x, s.y, s.given) == s.dependent
    assert run_cli(["check-patterns", str(tmp_path / "mine.lp")]) == 1
    assert "mine.lp:1: UNSOUND" in capsys.readouterr().out


def test_a_redundant_statement_is_reported(tmp_path):
    pattern = ":- plus(S,Y,T), indep(X,Z,S,J), indep(X,Y,S,J), dep(X,Z,T,J), dep(Y,Z,S,J)."
    [redundant] = check_pattern_text(pattern, tmp_path).redundant_statements
    assert (redundant.dependent, redundant.given) == (True, ())


@pytest.mark.parametrize(
    "text", [":- edge(X,Y).", ":- dep(X,Y,S,J), indep(X,Y,T,J).", ":- dep(X,Y,(),J)."]
)
def test_an_unsupported_constraint_raises_input_error(text, tmp_path):
    with pytest.raises(InputError, match=r"mine\.lp:1: a pattern is"):
        check_pattern_text(text, tmp_path)
