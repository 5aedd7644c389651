"""Brave and cautious consequences of the graph class, background knowledge and user rules."""

from collections.abc import Iterable
from contextlib import suppress

import clingo

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.graph import Claim, Graph, Kind, list_all_claims
from causal_asp.core.problem import Problem
from causal_asp.solver.grounding.causal_solver import CausalSolver


def check_graphs_feasible(
    problem: Problem, graphs: Iterable[Graph], deadline: Deadline
) -> list[bool]:
    """Return, for each of `graphs`, whether it satisfies the graph class, background knowledge and
    user rules of `problem`. Hard independence constraints and weak constraints are ignored.
    """
    causal_solver, graphs = CausalSolver(problem, deadline), list(graphs)
    is_feasible = {
        graph: isinstance(causal_solver.solve([*causal_solver.get_graph_assumptions(graph)]), Graph)
        for graph in set(graphs)
    }
    return [is_feasible[graph] for graph in graphs]


def find_entailed_claims(
    causal_solver: CausalSolver, kinds: Iterable[Kind] = tuple(Kind)
) -> tuple[Claim, ...]:
    """Return the claims about features of `kinds` that hold in every graph that `causal_solver`
    allows: the cautious consequences, and the negations of what is not a brave consequence.

    Claims that are not proved by the solver's deadline are omitted. The result is empty if there
    is no graph.
    """
    claims = {
        clingo.Function(claim.kind, [clingo.String(claim.x), clingo.String(claim.y)]): claim
        for claim in list_all_claims(causal_solver.problem.variables, kinds)
        if claim.kind in causal_solver.program.feature_kinds
    }
    entailed: list[Claim] = []
    with suppress(DeadlineExceededError):
        for claim in claims.values():
            causal_solver.get_claim_literal(claim)  # grounds its atom
        for mode, holds in ("brave", False), ("cautious", True):
            atoms = causal_solver.clingo_solver.compute_consequences(
                mode, causal_solver.premise_literals, causal_solver.deadline
            )
            entailed += (
                claim if holds else claim.negation
                for atom, claim in claims.items()
                if atoms is not None and (atom in atoms) == holds
            )
    return tuple(entailed)
