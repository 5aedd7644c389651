"""Under a redefinition, the search uses only sound patterns and agrees with plain clingo."""

import shutil

import numpy as np
import pytest

from asp.deadline import Deadline
from causal_asp import solve
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Settings
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding.redefinition import find_valid_patterns
from causal_asp.solver.grounding.rule_classification import Program
from tests import oracles
from tests.solver.slow_cases import mark_slow_except

ARROWHEAD_AT_Z = "source(X,S,J), points_at(Z,X,S,J)"
NON_BLOCKING_RULES = f"""
passes(Z,tail,X,S,J) :- {ARROWHEAD_AT_Z}, non_blocking(Z).
passes(Z,head,X,S,J) :- source(X,S,J), passes(Y,head,X,S,J), arrow(Z,Y,J), non_blocking(Z).
passes(Z,tail,X,S,J) :- source(X,S,J), passes(Y,head,X,S,J), arrow(Z,Y,J), non_blocking(Z).
"""
ALL, SOME, NONE = "all", "some", "none"
# Added rules, an (old, new) replacement in the encodings, and which patterns are then proved.
EDITS = {
    "right-recursive ancestor": ("", ("ancestor(X,Y), edge(Y,Z)", "edge(X,Y), ancestor(Y,Z)"), ALL),
    "selection bias": (
        (ENCODINGS_DIRECTORY.parent / "examples/selection.lp").read_text(),
        None,
        SOME,
    ),
    "colliders never open": ("", ("points_at(Z,X,S,J), member(Z,S)", "member(Z,()), Z = X"), SOME),
    "colliders are always open": (f"passes(Z,head,X,S,J) :- {ARROWHEAD_AT_Z}.", None, SOME),
    "walks differ by direction": (f"passes(Z,tail,X,S,J) :- {ARROWHEAD_AT_Z}.", None, NONE),
    "a named variable never blocks": (f'{NON_BLOCKING_RULES} non_blocking("B").', None, NONE),
    "the first variable never blocks": (
        f"{NON_BLOCKING_RULES} later(Y) :- variable(X), variable(Y), X < Y."
        "non_blocking(X) :- variable(X), not later(X).",
        None,
        SOME,
    ),
    "redefined connection": ("connected(X,Y,S,J) :- query(X,Y,S,J), ancestor(X,Y).", None, NONE),
}
DEFAULT_EDITS = "right-recursive ancestor", "colliders never open", "redefined connection"


@pytest.fixture(autouse=True)
def use_temporary_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path_factory.getbasetemp())


def write_edit(name, directory):
    """Write the edit `EDITS[name]` to `directory`, and return its `solve` keywords."""
    addition, replacement, _ = EDITS[name]
    (directory / "rules.lp").write_text(addition)
    copy = shutil.copytree(ENCODINGS_DIRECTORY, directory / "copy")
    for path in copy.glob("*.lp") if replacement else ():
        path.write_text(path.read_text().replace(*replacement))
    return {"rules": (str(directory / "rules.lp"),), "encodings": str(copy)}


@pytest.mark.parametrize("seed", mark_slow_except(range(3), [1]))
@pytest.mark.parametrize("name", mark_slow_except(EDITS, DEFAULT_EDITS))
def test_the_optimum_and_the_verdicts_match_the_bb_strategy(name, seed, tmp_path):
    options = write_edit(name, tmp_path) | {"features": True, "threads": 1}
    rng, model = np.random.default_rng(seed), "acyclic" if seed == 1 else "cyclic"
    statements = oracles.make_random_statements(rng, 4, keep=1 - seed / 8, noise=0.4)
    result, expected = (
        solve(statements, strategy=s, model=model, **options) for s in ("auto", "bb")
    )
    assert (result.status, result.cost, result.other_costs) == (
        "optimal",
        expected.cost,
        expected.other_costs,
    )
    assert [f.verdict for f in result.features] == [f.verdict for f in expected.features]
    assert all(event.lower_bound <= expected.cost for event in result.trace)


@pytest.mark.parametrize("size", mark_slow_except([4, 5], [4]))
@pytest.mark.parametrize(
    "name",
    mark_slow_except(
        EDITS, [*DEFAULT_EDITS, "walks differ by direction", "a named variable never blocks"]
    ),
)
def test_patterns_that_an_edit_makes_unsound_are_excluded(name, size, tmp_path):
    statements = oracles.make_random_statements(np.random.default_rng(0), size)
    problem = Problem.from_statements(statements, (), Settings(**write_edit(name, tmp_path)))
    proved, cached = (find_valid_patterns(problem, Deadline()) for _ in range(2))
    coverage = (
        NONE
        if not proved
        else ALL
        if proved == Program.from_problem(problem).unproved_patterns
        else SOME
    )
    assert (coverage, cached) == (EDITS[name][2], proved)
