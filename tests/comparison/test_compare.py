import csv
import shlex
import sys

import numpy as np
import pytest

from causal_asp.cli import run_cli
from causal_asp.comparison import benchmark
from causal_asp.comparison.runs import Outcome, RunResult, cross_check_result
from causal_asp.io.statement_file_writer import write_statements
from tests import oracles
from tests.brute_force import compute_optimum, enumerate_graphs

STATEMENTS = oracles.make_random_statements(np.random.default_rng(0), 4)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_statements(STATEMENTS, tmp_path / "small.csv")
    return tmp_path


@pytest.fixture
def without_plots(monkeypatch):
    monkeypatch.setattr("causal_asp.comparison.summary.render_svg", lambda _: b"")


def run_compare(*solvers, flags=()):
    status = run_cli(["compare", "small.csv", *flags, *(f"--solver={name}" for name in solvers)])
    with open("comparison/runs.csv", newline="") as file:
        return status, {row["solver"]: row for row in csv.DictReader(file)}


def make_fake_solver(name, code):
    return f"{name}={shlex.join([sys.executable, '-c', code])}"


def test_real_solvers_agree_with_brute_force(working_directory):
    status, rows = run_compare("hitting-set:no-hardening", "rc2", "uwrmaxsat")
    assert status == 0
    answers = [(row["outcome"], float(row["cost"])) for row in rows.values()]
    assert answers == [("optimal", compute_optimum(STATEMENTS) / 1000)] * 3
    assert "lower bound" in (working_directory / "comparison" / "bounds-small.svg").read_text()
    assert "rc2 (1)" in (working_directory / "comparison" / "cactus.svg").read_text()


@pytest.mark.usefixtures("without_plots")
def test_all_solvers_get_the_rules_and_the_core_patterns(working_directory):
    (working_directory / "rules.lp").write_text("#const w = 1. :~ edge(X,Y). [w,X,Y]")
    flags = ["--rules=rules.lp", "--clingo-option=--const=w=-700"]
    external = f"external={shlex.quote(sys.executable)} -m clingo {{lp}}"
    status, rows = run_compare("usc", "rc2", "clingo", external, flags=flags)
    graphs = enumerate_graphs(4)
    edge_counts = np.bitwise_count(graphs.children).sum(axis=0, dtype=int)
    expected = (graphs.compute_costs(STATEMENTS) - 700 * edge_counts).min() / 1000
    assert status == 0
    assert {(row["outcome"], float(row["cost"])) for row in rows.values()} == {
        ("optimal", expected)
    }
    assert all(float(row["cpu_seconds"]) > 0 for row in rows.values())
    table = (working_directory / "comparison" / "table.md").read_text()
    assert "rc2 was given the .wcnf export, with the core patterns" in table
    assert "external was given the .lp export, with the core patterns" in table


@pytest.mark.usefixtures("without_plots")
def test_edited_encodings_are_solved_and_verified(working_directory):
    assert run_cli(["copy-encodings", "copy"]) == 0
    path = working_directory / "copy" / "objective.lp"
    path.write_text(path.read_text().replace("[W,X,Y,S,J]", "[2*W,X,Y,S,J]"))
    status, rows = run_compare("clingo", "rc2", flags=["--encodings=copy"])
    assert (status, rows["clingo"]["outcome"], rows["rc2"]["outcome"]) == (0, "optimal", "failed")
    assert float(rows["clingo"]["cost"]) == 2 * compute_optimum(STATEMENTS) / 1000


def test_runs_of_other_code_or_rules_are_not_reused(working_directory, monkeypatch):
    script, rules = working_directory / "solver.py", working_directory / "rules.lp"
    script.write_text("open('calls', 'a').write('x'); print('s UNKNOWN')")
    rules.write_text(':- edge("A","B").')
    (package := working_directory / "package").mkdir()
    monkeypatch.setattr("asp.__path__", [*benchmark.asp.__path__, str(package)])
    monkeypatch.setattr("causal_asp.comparison.summary.write_summary", lambda *_: "")
    monkeypatch.setattr(benchmark, "distributions", list)
    solver_flag = f"--solver=mine={shlex.quote(sys.executable)} solver.py"
    for call_count, path in enumerate([script, script, rules, package / "module.py"], 1):
        with path.open("a") as file:
            file.write(f" a{call_count}." if path == rules else "\n")
        benchmark._get_code_version.cache_clear()
        for _ in range(2):
            assert run_cli(["compare", "small.csv", solver_flag, "--rules=rules.lp"]) == 0
        assert len((working_directory / "calls").read_text()) == call_count


def test_faulty_solvers_are_reported_and_do_not_stop_the_benchmark():
    status, rows = run_compare(
        make_fake_solver("crash", "raise SystemExit('no licence')"),
        make_fake_solver("out_of_memory", "bytearray(2**30)"),
        make_fake_solver("wrong_cost", "print('o 0\\ns OPTIMUM FOUND\\nv 0')"),
        make_fake_solver("no_model", "print('s OPTIMUM FOUND')"),
        make_fake_solver("wrong_unsat", "print('s UNSATISFIABLE')"),
        flags=["--memory-limit=300"],
    )
    assert status == 1
    assert [row["outcome"] for row in rows.values()] == ["failed"] * 2 + ["wrong"] * 3
    assert "no licence" in rows["crash"]["remark"]
    assert "MemoryError" in rows["out_of_memory"]["remark"]


@pytest.mark.usefixtures("without_plots")
def test_a_slow_solver_is_stopped():
    status, rows = run_compare(
        make_fake_solver("slow", "import time; time.sleep(600)"), flags=["--time-limit=0.2"]
    )
    assert (status, rows["slow"]["outcome"]) == (0, "unproved")


@pytest.mark.usefixtures("without_plots")
def test_finished_runs_are_reused_until_the_configuration_changes(working_directory):
    counting = make_fake_solver("counting", "open('calls', 'a').write('x'); print('s UNKNOWN')")
    assert run_compare(counting) == run_compare(counting)
    run_compare(counting, flags=["--model=dag"])
    assert (working_directory / "calls").read_text() == "xx"


def test_a_cheaper_graph_refutes_an_optimum():
    refuted = RunResult("a", "refuted", Outcome.OPTIMAL, 1.0, cost=5.0, lower_bound=5.0)
    others = [RunResult(name, "slow", Outcome.UNPROVED, 9.0, cost=4.0) for name in "ab"]
    assert cross_check_result(refuted, [refuted, *others]).outcome == Outcome.WRONG
    assert cross_check_result(refuted, [refuted, others[1]]) == refuted


def test_a_missing_solver_gives_installation_instructions(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "hermax", None)
    assert run_cli(["compare", "small.csv", "--solver=uwrmaxsat"]) == 2
    assert "causal-asp[maxsat]" in capsys.readouterr().err
    assert run_cli(["compare", "small.csv", "--solver=mine=./absent {}"]) == 2
