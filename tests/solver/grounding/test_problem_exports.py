"""Exported problems have the optimum that brute force finds."""

import clingo
import numpy as np
import pytest
from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF
from pysat.solvers import Glucose3

from asp.maxsat import Formula, SolverOutput
from causal_asp import InputError
from causal_asp.cli import run_cli
from causal_asp.comparison import bundled
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.io.statement_file_writer import write_statements
from causal_asp.solver.grounding import lp_export, wcnf_export
from causal_asp.solver.grounding.wcnf_decoding import decode_cost, decode_graph
from tests import oracles
from tests.brute_force import compute_optimum, enumerate_graphs, make_random_knowledge
from tests.solver.slow_cases import mark_slow_except


def make_random_problem(seed, **settings):
    rng = np.random.default_rng(seed)
    statements = oracles.make_random_statements(
        rng, 4, (0, 0, 2), keep=0.25, hard=0.2 if seed % 4 == 3 else 0.0
    )
    settings = Settings(list(Model)[seed % 3], list(Separation)[seed % 2], **settings)
    return Problem.from_statements(
        statements, make_random_knowledge(rng, 4, rng.integers(4)), settings
    )


def solve_by_brute_force(problem, allowed=True):
    model, separation = problem.settings.model, problem.settings.separation
    return compute_optimum(problem.statements, model, separation, problem.knowledge, allowed)


def solve_wcnf_export(problem, old_format=False, include_patterns=False):
    """Return RC2's optimum of the WCNF export of `problem`, or None if it is unsatisfiable. Assert
    that the decoded graph has that cost.
    """
    text = wcnf_export.build_wcnf_formula(problem, include_patterns=include_patterns).to_wcnf(
        old_format=old_format
    )
    with RC2Stratified(WCNF(from_string=text), minz=True) as solver:
        if (model := solver.compute()) is None:
            return None
        graph = decode_graph(Formula.from_wcnf(text), set(model))
        assert Formula.from_wcnf(text).compute_cost(set(model)) == solver.cost
        assert (
            oracles.compute_cost(graph, problem.statements, problem.settings.separation)
            == solver.cost
        )
        return solver.cost


def solve_lp_export(problem):
    """Return clingo's optimum of the .lp export of `problem`, or None if it is unsatisfiable."""
    control, costs = clingo.Control(), []
    control.add(lp_export.render_logic_program(problem, include_patterns=True))
    control.ground()
    control.solve(on_model=lambda model: costs.append(sum(model.cost)))
    return min(costs, default=None)


@pytest.mark.parametrize("seed", mark_slow_except(range(24), [0, 2, 3, 13]))
def test_both_exports_keep_the_optimum(seed):
    problem = make_random_problem(seed)
    optimum = solve_wcnf_export(problem, old_format=seed < 8, include_patterns=seed % 5 == 0)
    assert optimum == solve_lp_export(problem) == solve_by_brute_force(problem)


@pytest.mark.parametrize("separation", Separation)
def test_elimination_decides_every_connection_of_a_larger_graph(separation):
    rng = np.random.default_rng(0)
    statements = oracles.make_random_statements(rng, 6, (0, 9), keep=0.1)
    formula = wcnf_export.build_wcnf_formula(
        Problem.from_statements(statements, (), Settings(separation=separation))
    )
    variables = {number: decode_graph(formula, {number}) for number in range(1, 46)}
    with Glucose3(formula.hard_clauses) as solver:
        for _ in range(8):
            graph = oracles.make_random_graph(rng, 6, density=0.15)
            assert solver.solve(
                [
                    number
                    if {*edge.directed} <= {*graph.directed}
                    and {*edge.bidirected} <= {*graph.bidirected}
                    else -number
                    for number, edge in variables.items()
                ]
            )
            cost = oracles.compute_cost(graph, statements, separation)
            assert formula.compute_cost(set(solver.get_model())) == cost


def test_rules_are_exported(tmp_path):
    rules = tmp_path / "rules.lp"
    rules.write_text(
        """
        odd :- not odd, not linked("A","B").
        :- connected("A","C",("D","B"),("B",)).
        :- #sum { 2,Y : edge("D",Y) } < 3.
        """
    )
    problem, graphs = make_random_problem(0, rules=(str(rules),)), enumerate_graphs(4)
    allowed = graphs.has_feature(Kind.LINKED, 0, 1) & ~graphs.is_connected(0, 2, 10, 2)
    allowed &= np.bitwise_count(graphs.children[3]) >= 2
    assert (
        solve_wcnf_export(problem)
        == solve_lp_export(problem)
        == solve_by_brute_force(problem, allowed)
    )


@pytest.mark.parametrize(
    "rule",
    [
        "a :- b. b :- a. a :- edge(_,_).",
        "a; b.",
        ":~ edge(X,Y), K = 1..9. [999@K,X,Y]",
        "path(1,2,3,4).",
    ],
)
def test_rules_that_wcnf_cannot_express_raise_input_error(rule, tmp_path):
    (tmp_path / "rules.lp").write_text(rule)
    with pytest.raises(InputError, match=r"as \.lp"):
        wcnf_export.build_wcnf_formula(make_random_problem(0, rules=(str(tmp_path / "rules.lp"),)))


@pytest.mark.parametrize("seed", mark_slow_except(range(8), range(3)))
def test_weak_constraints_and_constants_are_exported(seed, tmp_path):
    rng = np.random.default_rng(seed)
    edge_weight, link_weight = rng.integers(-3000, 3000, 2).tolist()
    priority = seed % 3 - 1
    (tmp_path / "rules.lp").write_text(
        f"""#const w = 0. :~ edge(X,Y). [w,X,Y]
        :~ linked("A","D"). [{link_weight}@{priority}]
        :~ violated(X,Y,S,J,W), W > 0, W != hard. [W,X,Y,S,J]"""
    )
    statements = oracles.make_random_statements(rng, 4, keep=0.4)
    settings = Settings(
        rules=(str(tmp_path / "rules.lp"),), clingo_options=(f"--const=w={edge_weight}",)
    )
    problem, graphs = Problem.from_statements(statements, (), settings), enumerate_graphs(4)
    costs = 2 * graphs.compute_costs(statements) - problem.offset
    costs += edge_weight * np.bitwise_count(graphs.children).sum(axis=0, dtype=int)
    link_costs = link_weight * graphs.has_feature(Kind.LINKED, 0, 3).astype(int)
    levels = [[costs, link_costs], [costs + link_costs], [link_costs, costs]][priority + 1]
    best = np.lexsort(levels[::-1])[0]
    control, actual = clingo.Control(lp_export.CLINGO_OPTIONS[:1]), []
    control.add(lp_export.render_logic_program(problem))
    control.ground()
    control.solve(on_model=lambda model: actual.append(model.cost))
    assert actual[-1] == [level[best] for level in levels]
    formula = wcnf_export.build_wcnf_formula(problem)
    with RC2Stratified(WCNF(from_string=formula.to_wcnf()), minz=True) as solver:
        graph = decode_graph(formula, set(solver.compute()))
        assert decode_cost(formula, solver.cost) == levels[priority == 1][best]
    assert (
        oracles.has_feature(graph, Kind.LINKED, "A", "D") == bool(link_costs[best]) or not priority
    )


def test_the_lp_export_keeps_comments_and_edits():
    rules = str(ENCODINGS_DIRECTORY.parent / "examples/selection.lp")
    problem = make_random_problem(1, rules=(rules,))
    text = lp_export.render_logic_program(problem)
    assert text.startswith("% clingo --opt-strategy=")
    assert "% X ... --> Z <-- ...   a collider" in text and "% The four features" in text
    assert "inseparable(X,Y) :- pair(X,Y), edge(X,Y)" not in text.replace(";", ",")
    control = clingo.Control(logger=lambda _, message: pytest.fail(message))
    control.add(text)
    control.ground()


@pytest.mark.parametrize("model", ["v 0110", "v -1 2\r\nv 3 -4 0\r", "v 01\nv 10"])
def test_both_forms_of_a_model_are_read(model):
    output = SolverOutput.from_text(f"c hello\no 9\no 7\ns OPTIMUM FOUND\n{model}\n")
    assert output == SolverOutput("OPTIMUM FOUND", 7, frozenset({2, 3}))


def test_export_solve_and_decode_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    statements = oracles.make_random_statements(np.random.default_rng(0), 4)
    write_statements(statements, tmp_path / "s.csv")
    assert run_cli(["export", "s.csv", "-o", "s.wcnf"]) == 0
    (tmp_path / "answer").write_text(bundled.solve_wcnf_file("rc2", "s.wcnf"))
    assert run_cli(["decode", "s.wcnf", "answer"]) == 0
    printed = capsys.readouterr()
    assert f"costs {compute_optimum(statements) / 1000:.3f}" in printed.err
    assert "A;B;C;D" in printed.out
    (tmp_path / "answer").write_text("s UNSATISFIABLE\n")
    assert run_cli(["decode", "s.wcnf", "answer"]) == 1
    (tmp_path / "answer").write_text("v 000\n")
    assert run_cli(["decode", "s.wcnf", "answer"]) == run_cli(["decode", "s.csv", "answer"]) == 2
    assert run_cli(["export", "s.csv", "-o", "s.cnf"]) == 2
