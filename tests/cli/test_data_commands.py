import json

import pytest

from causal_asp.cli import run_cli
from causal_asp.io.graph_file import read_graph
from causal_asp.io.statement_file import read_statements
from causal_asp.stats.preprocessing.simulation import simulate
from tests.tables import EXAMPLES


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line, *paths: (run_cli([*line.split(), *map(str, paths)]), capsys.readouterr())


def test_learn_equals_tests_then_solve(run_command, tmp_path):
    assert run_command("simulate --variables 4 --seed 3 --experiment X2 -o d.csv")[0] == 0
    assert read_graph("d.graph.txt") == simulate(4, seed=3).graph
    data = "d.csv --condition experiment --targets 1=X2"
    assert run_command(f"tests {data} -o s.csv")[0] == 0
    assert set(read_statements(tmp_path / "s.csv").intervened) == {0, 2}
    solved = json.loads(run_command("solve s.csv --json --strategy usc")[1].out)
    fast_flags = "--json --strategy usc --no-features"
    learnt = json.loads(run_command(f"learn {data} {fast_flags} --no-probabilities")[1].out)
    assert (learnt["status"], learnt["cost"]) == ("optimal", solved["cost"])


def test_the_example_shows_its_feedback_loop(run_command):
    files = EXAMPLES / "health.knowledge.txt", EXAMPLES / "health.csv"
    status, printed = run_command("learn --json --no-features --knowledge", *files)
    directed = json.loads(printed.out)["graph"]["directed"]
    assert status == 0
    assert ["stress", "sleep"] in directed
    assert ["sleep", "stress"] in directed


def test_the_oracle_reads_a_graph_file(run_command, tmp_path):
    assert run_command("tests --test oracle -o s.csv", EXAMPLES / "health.graph.txt")[0] == 0
    assert read_statements(tmp_path / "s.csv").hard.sum() == 240


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn absent.csv", "Cannot read absent.csv"),
        ("tests bad.csv -o kept.csv", "line 3: 'x' in column 'b'"),
        ("tests bad.csv -o bad.csv", "it is an input"),
        ("learn bad.csv --targets a", "FILE=a"),
        ("simulate --variables 1 -o kept.csv", "--variables"),
        ("simulate --experiment x1 -o kept.csv", "Did you mean 'X1'"),
    ],
)
def test_bad_input_gives_one_message_and_overwrites_nothing(run_command, tmp_path, line, message):
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n3,x\n5,6\n")
    (tmp_path / "kept.csv").write_text("kept")
    status, printed = run_command(line)
    assert (status, printed.out) == (2, "")
    assert message in printed.err
    assert (tmp_path / "kept.csv").read_text() == "kept"
