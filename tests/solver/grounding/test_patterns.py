"""Accepted patterns exclude no graph, and raise the lower bound."""

import re
from dataclasses import replace

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import run_tests, simulate, solve
from causal_asp.api.problem_setup import read_problem
from causal_asp.cli import run_cli
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.io.encoding_files import (
    ENCODING_FILES,
    ENCODINGS_DIRECTORY,
    FACETS_FILE,
    PATTERN_FILES,
)
from causal_asp.solver.grounding.causal_solver import CausalSolver, Core
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.grounding.rule_files import read_rules
from causal_asp.solver.relaxation import patterns
from causal_asp.solver.relaxation.node import Node
from tests import oracles
from tests.random_rules import write_equivalent_encodings
from tests.solver.relaxation.test_relaxation import build_relaxation

EXAMPLES = ENCODINGS_DIRECTORY.parent / "examples"
MUTATIONS = [
    (r"\bdep\(", "not indep("),
    (r"\bindep\(", "not dep("),
    (r"\bindep\(", "dep("),
    (r"\b[ABXY]\b", "Z"),
    (r"\b[CZ]\b", "A"),
    (r"\bS[XYZ]\b", "S"),
    (r"\bJ\b", "()"),
    (r"\bS\b", "()"),
    (r"\b1,", "2,"),
    (r"\b1,", "-1,"),
    (r",2:", ",1:"),
    (r" < ", " <= "),
    (r"#sum", "#count"),
    (r"not ", ""),
    (r"\.$", "; not above(A,(),S,J)."),
    (r"\.$", "; X != Y."),
]


def compute_root_bound(statements, **settings):
    """Return the lower bound at the root node after 30 rounds of cut generation."""
    node = Node.create_root(build_relaxation(read_problem(statements, (), Settings(**settings))))
    node.active_separator_count = len(node.relaxation.separators)
    for _ in range(30):
        node.add_constraints(node.relaxation.base_constraints, *node.generate_cuts())
        node.update_bound(INFINITE_COST, INFINITE_COST)
    return node.lower_bound


@pytest.mark.parametrize(
    ("seed", "stride"),
    [(0, 20), (5, 20), *(pytest.param(seed, 1, marks=pytest.mark.slow) for seed in range(8))],
)
def test_every_accepted_pattern_is_sound_according_to_clingo(seed, stride, tmp_path, monkeypatch):
    """Of the accepted mutants and the builtin patterns, clingo checks one in `stride`."""
    rng = np.random.default_rng(seed)
    settings = Settings(
        list(Model)[seed % 3], list(Separation)[seed % 2], rules=(tmp_path / "r.lp",)
    )
    statements = oracles.make_random_statements(rng, 4, (0, 1), keep=0.7 if seed < 4 else 1)
    scope = patterns.PatternScope(settings.model, settings.separation, seed >= 4)
    texts = [
        str(r) for name in PATTERN_FILES for r in read_rules(ENCODINGS_DIRECTORY / f"{name}.lp")
    ]
    texts = [text for text in texts if "face(A,B,C,D" not in text]
    mutants = []
    for text in [*rng.choice(texts, 250), *texts[:8] * 10]:
        old, new = MUTATIONS[rng.integers(len(MUTATIONS))]
        if matches := list(re.finditer(old, text)):
            match = matches[rng.integers(len(matches))]
            mutants.append(text[: match.start()] + new + text[match.end() :])
    accepted = [text for text in mutants if patterns.parse_sound_patterns(text, scope)]
    assert 5 < len(accepted) < len(mutants) - 50

    # Disable pattern recognition, so that clingo grounds the rules.
    monkeypatch.setattr(patterns, "parse_sound_patterns", lambda *_: None)
    violation_rules = [
        text.replace("#false", "broken") for text in [*accepted, *texts[1:]][::stride]
    ]
    settings.rules[0].write_text("\n".join([*violation_rules, ":- not broken."]))
    solver = CausalSolver(Problem.from_statements(statements, (), settings), Deadline())
    assert solver.solve([]) == Core(())


def test_removing_patterns_lowers_the_root_bound_and_keeps_the_optimum(tmp_path):
    assert run_cli(["copy-encodings", str(tmp_path / "copy")]) == 0
    for name in PATTERN_FILES:
        (tmp_path / "copy" / f"{name}.lp").write_text("")
    statements = run_tests(simulate(5, seed=1).data, test="bic", prior=0.1)
    without_patterns, with_patterns = (
        solve(statements, encodings=tmp_path / "copy"),
        solve(statements),
    )
    assert (without_patterns.status, without_patterns.cost, without_patterns.edits) == (
        "optimal",
        with_patterns.cost,
        (),
    )
    assert compute_root_bound(statements, encodings=tmp_path / "copy") < compute_root_bound(
        statements
    )


def test_a_user_pattern_raises_the_root_bound():
    statements, rules = EXAMPLES / "facet.csv", (EXAMPLES / "facet.lp",)
    assert (compute_root_bound(statements), compute_root_bound(statements, rules=rules)) == (
        6000,
        7000,
    )
    result = solve(statements, rules=rules)
    assert (result.cost, [edit.role for edit in result.edits]) == (
        solve(statements).cost,
        ["pattern"],
    )
    assert run_cli(["check-patterns", str(*rules)]) == 0


def test_an_equivalent_copy_without_facets_has_the_builtin_patterns(tmp_path):
    problem = Problem.from_statements(
        oracles.make_random_statements(np.random.default_rng(0), 3), (), Settings()
    )
    directory = write_equivalent_encodings(np.random.default_rng(0), tmp_path / "copy")
    builtin, copied = (
        Program.from_problem(problem),
        Program.from_problem(replace(problem, settings=Settings(encodings=directory))),
    )
    assert copied.preserves_semantics and not copied.has_rules
    assert (copied.facets, len(copied.core_patterns)) == (
        builtin.facets,
        len(builtin.core_patterns),
    )


@pytest.mark.parametrize(("model", "separation"), [("cyclic", "sigma"), ("dag", "d")])
def test_only_builtin_patterns_skip_the_table_check(model, separation):
    settings = Settings(Model(model), Separation(separation), rules=(EXAMPLES / "facet.lp",))
    program = Program.from_problem(read_problem(EXAMPLES / "facet.csv", (), settings))
    *builtin_patterns, user_pattern = program.patterns
    assert not user_pattern.verified_classes
    for pattern in builtin_patterns[::10]:
        unverified = pattern._replace(verified_classes=())
        assert pattern.verified_classes
        assert all(patterns.is_valid_for_class(unverified, x) for x in pattern.verified_classes)


def test_a_copy_from_an_earlier_release_preserves_semantics(tmp_path):
    """The copy lacks notation.lp, and has facets.lp, with an obsolete facet, at its top level."""
    obsolete_facet = """:- face(A,B,C,D,S,J), then(J,A,K), 5 < #sum {
       1,1: dep(C,D,(),S,J); 1,2: not above(A,(C,D),S,J); 1,3: dep(A,C,(),S,K);
       1,4: indep(A,C,(B,D),S,K); 1,5: dep(A,D,(),S,K); 1,6: indep(A,D,(C,),S,K);
       1,7: dep(B,D,(A,C),S,K); 1,8: indep(C,D,(A,),S,K) }."""
    for name in ENCODING_FILES:
        path = ENCODINGS_DIRECTORY / f"{name}.lp"
        suffix = obsolete_facet if name == FACETS_FILE else ""
        (tmp_path / path.name).write_text(path.read_text("utf-8") + suffix)
    program = Program.from_problem(
        read_problem(EXAMPLES / "facet.csv", (), Settings(encodings=tmp_path))
    )
    assert program.preserves_semantics and not program.has_rules and len(program.facets) > 100


def test_a_pattern_is_read_in_the_notation_of_the_copy(tmp_path):
    assert run_cli(["copy-encodings", str(tmp_path / "copy")]) == 0
    (tmp_path / "r.lp").write_text(":- face(A,B,C,S,J), above(A,(B,),S,J), not above(A,(B,C),S,J).")
    settings = Settings(rules=(tmp_path / "r.lp",), encodings=tmp_path / "copy")
    for added, role in (("% mine", "pattern"), ('above("A",("B",),(),()).', "restriction")):
        with (tmp_path / "copy" / "notation.lp").open("a") as notation:
            print(added, file=notation)
        [edit] = Program.from_problem(read_problem(EXAMPLES / "facet.csv", (), settings)).edits
        assert edit.role == role


def test_the_sparsity_example_adds_a_cost_per_edge():
    statements = run_tests(simulate(4, seed=2, density=0.5).data, test="bic")
    result, expected = (
        solve(statements, rules=EXAMPLES / "sparsity.lp", strategy=s) for s in ("auto", "bb")
    )
    assert (result.status, result.cost, result.other_costs) == (
        "optimal",
        expected.cost,
        expected.other_costs,
    )
    assert (
        round(1000 * result.cost)
        == oracles.compute_cost(result.graph, statements) + 500 * result.graph.edge_count
    )


def test_the_selection_example_reaches_zero_cost_and_shows_selection_atoms():
    statements = EXAMPLES / "selection.csv"
    assert solve(statements, model="acyclic").cost > 0
    result = solve(statements, model="acyclic", rules=EXAMPLES / "selection.lp")
    assert (result.status, result.cost) == ("optimal", 0)
    assert len(result.shown) == result.other_costs[-1] > 0
    assert all(atom.startswith("selection(") for atom in result.shown)
