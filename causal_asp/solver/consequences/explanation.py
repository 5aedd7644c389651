"""Minimal unsatisfiable cores that explain a relation (`--why`) or an infeasible problem."""

from collections.abc import Iterator
from dataclasses import replace

from asp.deadline import Deadline
from causal_asp.core.graph import Claim
from causal_asp.core.incumbent import Incumbent
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import Explanation
from causal_asp.core.statements import Bools, Statement
from causal_asp.kernels.adjacency import filter_satisfied_claims
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.lazy_grounding import CoreExtractor, LazyGroundingSolver


def iter_explanations(
    problem: Problem, best: Incumbent, feature: Claim, deadline: Deadline
) -> Iterator[Explanation]:
    """Yield successively smaller explanations of why `feature` holds, or fails, in `best.graph`.

    An explanation is a set of background knowledge and of constraints satisfied by the best graph
    that together entail the claim. The first one yielded is undecided, and the last is minimal or
    says that the claim is not entailed. A caller that reaches `deadline` keeps the latest.
    """
    assert best.graph is not None
    [claim] = filter_satisfied_claims(best.graph, [feature, feature.negation], problem)
    yield Explanation(claim, forced=None)
    satisfied_mask = (best.connected == problem.merged.dependent) & problem.active_mask
    solver, explanation = CausalSolver(problem, deadline), Explanation(claim, forced=False)
    for statements, knowledge in _iter_cores(
        solver, satisfied_mask, solver.get_claim_literal(claim.negation)
    ):
        explanation = Explanation(claim, True, statements, knowledge)
        yield replace(explanation, minimal=False)
    yield explanation


def iter_conflicts(problem: Problem, deadline: Deadline) -> Iterator[tuple[str, ...]]:
    """Yield successively smaller contradictory sets of hard constraints of an infeasible `problem`.

    Each set is a tuple of texts that name knowledge, hard independence constraints and rule files.
    The last is minimal, unless `deadline` expires first.
    """
    if problem.conflicting_hard_rows:
        yield tuple(str(problem.statements[row]) for row in problem.conflicting_hard_rows)
        return
    solver, settings = CausalSolver(problem, deadline), problem.settings
    user_files = ", ".join(filter(None, [*settings.rules, settings.encodings]))
    files = user_files or "the encodings or the knowledge"
    rules = (f"the rules in {files}",) if solver.has_rules or not solver.preserves_semantics else ()
    yield rules
    for statements, knowledge in _iter_cores(solver, problem.merged.hard):
        yield (*knowledge, *map(str, statements), *rules)


def _iter_cores(
    solver: CausalSolver, active_mask: Bools, *assumptions: int
) -> Iterator[tuple[tuple[Statement, ...], tuple[str, ...]]]:
    """Yield shrinking unsatisfiable cores, each as (constraints, sources of background knowledge).

    The constraints are among the merged rows in `active_mask`, and are unsatisfiable together with
    the knowledge and the solver literals `assumptions`.
    """
    lazy_solver, problem = LazyGroundingSolver(solver), solver.problem
    for core in CoreExtractor(lazy_solver).iter_cores(active_mask, assumptions):
        premises = zip(solver.premise_literals, problem.knowledge, strict=True)
        knowledge = tuple(
            premise.source for literal, premise in premises if literal in core.literals
        )
        yield tuple(problem.merged[row] for row in lazy_solver.get_core_rows(core)), knowledge
