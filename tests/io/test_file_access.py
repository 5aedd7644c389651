"""No output overwrites an input file, even through another path or a hard link."""

import os
from pathlib import Path

import pytest

from causal_asp import InputError, learn, solve
from causal_asp.cli import run_cli
from tests.tables import make_gaussian_table

FAST_OPTIONS = {"probabilities": False, "strategy": "usc", "threads": 1}


@pytest.fixture(autouse=True)
def check_inputs_unchanged(tmp_path, monkeypatch):
    """Create the input files, and assert after the test that no file was changed or added."""
    monkeypatch.chdir(tmp_path)
    make_gaussian_table(3).to_csv("t.csv", index=False)
    Path("arcs.csv").write_text("from,to\nX1,X2\n")
    Path("k.txt").write_text("forbiddirect\nX1 X2\n")
    os.link("t.csv", "hard_link.csv")
    assert run_cli(["tests", "t.csv", "--test", "bic", "-o", "s.csv"]) == 0
    original_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield
    assert original_contents == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "call",
    [
        lambda: learn({"a": "t.csv"}, save_statements="hard_link.csv"),
        lambda: learn("t.csv", forbid=["X1 -> X3", "arcs.csv"], save_statements="arcs.csv"),
        lambda: learn("t.csv", **FAST_OPTIONS).save("t.csv"),
        lambda: solve("s.csv", knowledge="k.txt", strategy="usc").one_graph().save("k.txt"),
    ],
)
def test_library_refuses_to_overwrite_an_input(call):
    with pytest.raises(InputError, match="is an input"):
        call()


@pytest.mark.parametrize(
    "command_line",
    [
        "tests t.csv -o ./hard_link.csv",
        "learn t.csv --require arcs.csv --save-statements arcs.csv",
        "learn t.csv --save-statements new.csv -o ./new.csv",
        "solve s.csv --knowledge k.txt -o k.txt",
    ],
)
def test_cli_refuses_to_overwrite_an_input(command_line, capsys):
    assert run_cli(command_line.split()) == 2
    assert "Will not write" in capsys.readouterr().err
