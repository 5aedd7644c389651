"""`solve`, `show` and `evaluate`, as a user runs them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import causal_asp
from causal_asp.cli import run_cli
from tests import oracles
from tests.results import make_result_with_all_marks, make_result_without_graph

HEADER = "x,y,given,relation,weight\n"
COLLIDER = HEADER + (
    "A,B,,independent,3\nA,B,C,dependent,4\nA,C,,dependent,9\nA,C,B,dependent,9\n"
    "B,C,,dependent,9\nB,C,A,dependent,9\nA,B,,dependent,0.5\n"
)


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("collider.csv").write_text(COLLIDER)


def run_solve(*flags):
    return run_cli(["solve", "collider.csv", "--strategy", "usc", "--threads", "1", *flags])


def test_json_is_alone_on_standard_output_and_matches_the_file(capsys):
    assert run_solve("--json", "-o", "result.json", "--model", "dag", "--seed", "7") == 0
    document = json.loads(capsys.readouterr().out)
    assert document == json.loads(Path("result.json").read_text())
    assert (document["status"], document["cost"]) == ("optimal", 0.5)
    assert document["graph"] == {"directed": [["A", "C"], ["B", "C"]], "bidirected": []}
    assert (document["settings"]["model"], document["settings"]["seed"]) == ("dag", 7)


def test_options_reach_the_library_and_unset_ones_keep_its_defaults(monkeypatch):
    options = {}
    monkeypatch.setattr(
        "causal_asp.api.solving.solve",
        lambda _, **o: options.update(o) or make_result_with_all_marks(),
    )
    assert (
        run_solve("--why", "C causes A", "--without", "x", "--without", "y", "--no-features") == 0
    )
    assert options["why"] == ["C causes A"]
    assert (options["without"], options["features"]) == (["x", "y"], False)
    assert [options[name] for name in ("separation", "knowledge", "time_limit")] == [None] * 3


def test_contradictory_hard_statements_exit_with_1_and_write_what_they_can(capsys):
    Path("collider.csv").write_text(HEADER + "A,B,,independent,hard\nA,B,,dependent,hard\n")
    assert run_solve("-o", "graph.svg", "-o", "result.json") == 1
    out, err = capsys.readouterr()
    assert "A and B are independent" in out
    assert "graph.svg was not written" in err
    assert sorted(path.name for path in Path().iterdir()) == ["collider.csv", "result.json"]


def test_timeout_with_no_graph_exits_with_3(monkeypatch):
    empty_result = make_result_without_graph(causal_asp.Status.UNKNOWN)
    monkeypatch.setattr("causal_asp.api.solving.solve", lambda *_, **__: empty_result)
    assert run_solve() == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "graph.docx"], "suffix must be"),
        (["-o", "absent/graph.svg"], "no directory"),
        (["-o", "collider.csv"], "it is an input"),
        (["--time-limit", "-1"], "--time-limit"),
        (["--time-limit", "nan"], "--time-limit"),
        (["--threads", "0"], "--threads"),
    ],
)
def test_bad_usage_is_rejected_before_the_run(flags, message, capsys, monkeypatch):
    monkeypatch.setattr("causal_asp.api.solving.solve", lambda *_, **__: pytest.fail("It ran."))
    assert run_solve(*flags) == 2
    out, err = capsys.readouterr()
    assert (out, Path("collider.csv").read_text()) == ("", COLLIDER)
    assert message in err


@pytest.mark.parametrize("command", [["solve"], ["show"], ["evaluate", "--truth", "collider.csv"]])
def test_a_missing_file_gives_one_line(command, capsys):
    assert run_cli([*command, "absent.json"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "absent.json" in line


def test_show_renders_a_saved_result_and_warns_of_format_losses(capsys):
    make_result_with_all_marks().save("result.json")
    assert run_cli(["show", "result.json", "-o", "summary.txt"]) == 0
    out, err = capsys.readouterr()
    assert out == f"{make_result_with_all_marks()}\n"
    assert "Warning: The Tetrad file cannot represent dashed links" in err
    assert run_cli(["show", "result.json", "--one-graph", "-o", "one.dot"]) == 0
    assert causal_asp.read_graph("one.dot") == make_result_with_all_marks().graph


def test_evaluate_compares_a_saved_result_with_a_graph_file(capsys):
    make_result_with_all_marks().save("result.json")
    Path("truth.txt").write_text("dag { A -> C -> D; B; E; F; G -> H -> A }")
    assert run_cli(["evaluate", "result.json", "--truth", "truth.txt", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["adjacency_errors"] == 3
    assert document["links"]["recall"] == 0.75


@pytest.mark.parametrize(
    ("command", "expected_text", "unneeded"),
    [
        ("learn -h", "--time-limit", {"numpy", "clingo"}),
        ("solve collider.csv --json -q", '"optimal"', {"scipy.special", "statsmodels", "joblib"}),
    ],
)
def test_a_command_imports_no_unneeded_library(command, expected_text, unneeded):
    code = "import sys, causal_asp.cli as c; c.run_cli(sys.argv[1:]); print(*sys.modules, sep=',')"
    output = subprocess.check_output([sys.executable, "-c", code, *command.split()], text=True)
    assert expected_text in output
    assert not {*unneeded, "pandas", "networkx", "matplotlib", "rich"} & set(output.split(","))


def test_a_malformed_claim_is_rejected(capsys):
    assert run_solve("--why", "A") == 2
    assert "A causes B" in capsys.readouterr().err


# Like an extension module that is interrupted while it initialises, this raises an ImportError.
INTERRUPTED_IMPORT = """
import signal, sys

class InterruptingFinder:
    def find_spec(self, name, *_):
        if name == "{module}":
            try:
                signal.raise_signal(signal.{signal_name})
            except KeyboardInterrupt:
                raise ImportError("initialization failed") from None

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, InterruptingFinder())
from causal_asp.cli import main
main()
"""


@pytest.mark.parametrize(
    ("command", "module", "signal_name"),
    [
        ("learn collider.csv", "typer", "SIGINT"),
        ("learn collider.csv", "numpy", "SIGINT"),
        ("learn collider.csv", "numba", "SIGINT"),
        ("solve collider.csv", "clingo", "SIGTERM"),
        ("tests collider.csv -o out.csv", "pandas", "SIGINT"),
    ],
)
def test_a_signal_during_start_up_exits_with_130_and_no_traceback(command, module, signal_name):
    code = INTERRUPTED_IMPORT.format(module=module, signal_name=signal_name)
    process = subprocess.run(
        [sys.executable, "-c", code, *command.split()], capture_output=True, text=True
    )
    assert (process.returncode, process.stdout, process.stderr) == (130, "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_writes_the_best_graph_so_far_and_exits_with_130():
    noise = oracles.make_random_statements(np.random.default_rng(0), 7, noise=0.5)
    rows = (noise[row] for row in range(len(noise)))
    Path("noise.csv").write_text(
        HEADER
        + "".join(
            f"{s.x},{s.y},{'|'.join(s.given)},{'' if s.dependent else 'in'}dependent,{s.weight}\n"
            for s in rows
        )
    )
    code = "from causal_asp.cli import main, progress; progress.SECONDS_BETWEEN_LOG_LINES = 0.1"
    flags = ["solve", "noise.csv", "--strategy", "bb", "--threads", "1", "-o", "result.json"]
    with subprocess.Popen(
        [sys.executable, "-c", f"{code}; main()", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        assert any("gap" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    assert process.returncode == 130
    assert "Not proved optimal" in out
    result = causal_asp.load("result.json")
    assert result.interrupted
    assert round(result.cost * 1000) == oracles.compute_cost(result.graph, noise)
