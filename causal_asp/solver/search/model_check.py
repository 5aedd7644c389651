"""The model check: clingo accepts or rejects each graph that the annealer or the LP proposes.

It has its own `Control`, because it is called from within the search's propagator.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from asp.deadline import Deadline
from causal_asp.core.graph import Claim, Graph
from causal_asp.core.incumbent import Candidate
from causal_asp.core.problem import Problem
from causal_asp.core.statements import Bools, Ints
from causal_asp.kernels.adjacency import from_adjacency_masks
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver, Core, Undecided
from causal_asp.solver.grounding.lazy_grounding import (
    MINIMISATION_CONFLICT_LIMIT,
    CoreExtractor,
    LazyGroundingSolver,
)
from causal_asp.solver.local_search.annealer import LocalSearch


class ModelCheck:
    """Feasibility checks on the encodings, the knowledge and the user's rules. Thread-safe."""

    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self.problem, self.solver = problem, CausalSolver(problem, deadline)
        self.has_preferences = 0 in self.solver.cost_terms
        self._lazy_solver, self._lock = LazyGroundingSolver(self.solver), threading.Lock()

    @cached_property
    def _core_extractor(self) -> CoreExtractor:
        return CoreExtractor(self._lazy_solver)

    def check_graph(
        self, adjacency: Ints, connected: Bools, claims: Sequence[Claim], annealer: LocalSearch
    ) -> Candidate | None:
        """Return the graph `adjacency` with its exact cost, or None if it is infeasible.

        `connected` is its separation pattern. It must satisfy one of `claims`, if there are any.
        If a rule forbids the graph, `annealer` learns a nogood over its edges.
        """
        if not self._satisfies_hard_statements(connected):
            return None
        graph, solver = from_adjacency_masks(adjacency, self.problem.variables), self.solver
        edges = solver.get_graph_assumptions(graph)
        with self._use_solver(annealer.deadline):
            assumptions, answer_set = [solver.get_any_claim_literal(claims), *edges], None
            if not solver.preserves_semantics:  # prefer an answer set with the usual connections
                pattern_literal = solver.add_pattern_disjunction([connected])
                answer_set = solver.find_optimum([*assumptions, pattern_literal])
            answer_set = answer_set or solver.find_optimum(assumptions)
            if isinstance(answer_set, AnswerSet):
                candidate = self._lazy_solver.to_candidate(answer_set)
                is_feasible = self._satisfies_hard_statements(candidate.connected)
                return candidate if is_feasible and candidate.graph == graph else None
            if solver.has_rules and isinstance(core := solver.solve([*edges]), Core):
                core = solver.minimise_unsat_core(core, MINIMISATION_CONFLICT_LIMIT)
                annealer.add_nogood(edges[literal] for literal in core.literals)
        return None

    def solve_pattern(
        self,
        pattern: Bools,
        row_mask: Bools,
        claims: Sequence[Claim],
        conflict_limit: int | None,
        deadline: Deadline,
    ) -> Candidate | Ints | Undecided:
        """Return the cheapest graph that has the connections `pattern` on the rows `row_mask`.

        The graph satisfies one of `claims`, if there are any. If there is no such graph, return
        the rows of a core. Return `Undecided` if a solver call reaches `conflict_limit`.
        """
        with self._use_solver(deadline):
            lazy_solver, extractor = self._lazy_solver, self._core_extractor
            assumptions = [self.solver.get_any_claim_literal(claims)]
            outcome = extractor.find_graph_or_core(pattern, row_mask, assumptions, conflict_limit)
            if not isinstance(outcome, Graph):
                return outcome
            if not self.has_preferences:
                connected = lazy_solver.compute_connections(outcome)
                cost = self.problem.compute_cost(connected)
                return Candidate(outcome, connected, cost, relations=self.solver.last_relations)
            assumptions += extractor.get_nonadjacency_literals(row_mask & ~pattern)
            optimum = lazy_solver.find_optimum(pattern, row_mask, assumptions, conflict_limit)
            return (
                lazy_solver.to_candidate(optimum) if isinstance(optimum, AnswerSet) else Undecided()
            )

    def _satisfies_hard_statements(self, connected: Bools) -> bool:
        return not (connected != self.problem.merged.dependent)[self.problem.merged.hard].any()

    @contextmanager
    def _use_solver(self, deadline: Deadline) -> Iterator[None]:
        """Give this thread exclusive use of the solver, under `deadline`."""
        with self._lock, self.solver.use_deadline(deadline):
            yield
