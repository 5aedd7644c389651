"""The search: clingo's optimisation on the encodings, with or without the bound propagator.

The optimum, ties, enumeration and confidence scores are all calls of `Optimiser.minimise_cost` on
different subproblems.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Strategy
from causal_asp.kernels.d_separation import compute_connections
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver
from causal_asp.solver.grounding.lazy_grounding import LazyGroundingSolver
from causal_asp.solver.grounding.strengthening import strengthen_problem
from causal_asp.solver.local_search.annealer import LocalSearch
from causal_asp.solver.relaxation.edge_constraints import needs_edge_variables
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.pattern_cores import find_pattern_cores
from causal_asp.solver.relaxation.patterns import Pattern
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.search.acyclification import acyclify_if_exact
from causal_asp.solver.search.bound_tree import BoundTree, Subproblem
from causal_asp.solver.search.model_check import ModelCheck
from causal_asp.solver.search.propagator import BoundPropagator

MAX_CLINGO_THREADS = 64
MAX_WORKER_THREADS = 8  # more would only wait for the GIL
MAX_STATEMENTS_WITH_PATTERNS = 5_000  # beyond this, the pattern instances slow clingo down
START_CONFLICT_LIMIT = 5_000
RESTART_GAP_FACTOR = 10


class Optimiser:
    """clingo's optimisation of `problem`, fully grounded. Its work is counted in `statistics`."""

    def __init__(self, problem: Problem, deadline: Deadline, statistics: Counter[str]) -> None:
        self.problem, self.main_subproblem, settings = (
            problem,
            Subproblem(problem.active_mask),
            problem.settings,
        )
        options = [f"--parallel-mode={min(settings.threads, MAX_CLINGO_THREADS)}"]
        options += [
            "--opt-strategy=bb" if settings.strategy == Strategy.BB else "--opt-usc-shrink=min"
        ]
        self._solver = solver = CausalSolver(
            problem, deadline, ground_objective=True, clingo_options=options, statistics=statistics
        )
        self._to_candidate = LazyGroundingSolver(solver).to_candidate
        if len(problem.merged) <= MAX_STATEMENTS_WITH_PATTERNS:
            literals = solver.get_satisfaction_literals(range(len(problem.merged)))
            literals += [-literal for literal in reversed(literals)]  # ~row indexes the negation
            patterns = solver.program.core_patterns
            cores = find_pattern_cores(problem, patterns, deadline, include_negated=True)
            solver.add_nogoods([literals[row] for row in core] for core in cores)

    def get_annealing_optimiser(self) -> BoundOptimiser | None:
        """Return this optimiser if it has an annealer that evaluates the true semantics."""
        return None

    def create_subproblem(self, cutoff: int, lower_bound: int | None = None) -> Subproblem:
        """Return a new subproblem of the graphs that cost less than `cutoff`.

        Give its known `lower_bound` if only its optimum is needed, and not all of its graphs.
        """
        return Subproblem(self.problem.active_mask, cutoff)

    def find_initial_graph(
        self, subproblem: Subproblem, start: Graph | None, incumbent: Incumbent, deadline: Deadline
    ) -> None:
        """Try to give `incumbent` a graph of `subproblem`, from the graph `start` if given."""
        if start:
            assumptions = [*self._solver.get_graph_assumptions(start)]
            with self._solver.use_deadline(deadline):
                self._solver.minimise_objective(
                    [self._solver.get_any_claim_literal(subproblem.claims), *assumptions],
                    lambda answer_set: self._submit_answer_set(answer_set, incumbent),
                    conflict_limit=START_CONFLICT_LIMIT,
                )

    def minimise_cost(
        self,
        subproblem: Subproblem,
        incumbent: Incumbent,
        deadline: Deadline,
        *,
        find_first: bool = False,
    ) -> None:
        """Improve both bounds of `incumbent` on `subproblem` until they meet.

        With `find_first`, stop at the first graph. Raise DeadlineExceededError at `deadline`.
        """
        solver, offset = self._solver, self.problem.offset
        incumbent.raise_lower_bound(offset + solver.min_preference_cost)
        assumptions = [solver.get_any_claim_literal(subproblem.claims)]
        assumptions.append(-solver.add_pattern_disjunction(subproblem.excluded))
        with solver.use_deadline(deadline):
            if incumbent.is_gap_closed or solver.minimise_objective(
                assumptions,
                lambda answer_set: self._submit_answer_set(answer_set, incumbent, find_first),
                lambda bound: incumbent.raise_lower_bound(offset + bound),
                None if incumbent.cost == INFINITE_COST else incumbent.cost - offset - 1,
            ):
                incumbent.raise_lower_bound(INFINITE_COST)

    def find_graph(self, subproblem: Subproblem, deadline: Deadline) -> Incumbent | None:
        """Return any graph of `subproblem`, or None if there is none. Search until `deadline`."""
        incumbent = Incumbent(deadline, cutoff=subproblem.cutoff)
        self.minimise_cost(subproblem, incumbent, deadline, find_first=True)
        return incumbent if incumbent.graph else None

    def iter_ties(self, optimum: Incumbent, deadline: Deadline) -> Iterator[Incumbent]:
        """Yield a graph for each other separation pattern that has the cost of `optimum`."""
        subproblem = self.create_subproblem(optimum.cost + 1)
        subproblem.exclude_pattern(optimum.get_candidate().connected)
        while tie := self.find_graph(subproblem, deadline):
            subproblem.exclude_pattern(tie.get_candidate().connected)
            yield tie

    def _submit_answer_set(
        self, answer_set: AnswerSet, incumbent: Incumbent, find_first: bool = False
    ) -> bool:
        """Submit `answer_set` to `incumbent`, and return whether the search should continue."""
        candidate, problem = self._to_candidate(answer_set), self.problem
        if self._solver.preserves_semantics:
            expected = compute_connections(
                candidate.graph, problem.merged, problem.settings.separation
            )
            if not np.array_equal(expected, candidate.connected):
                raise AssertionError("The encoding and the kernel disagree on a connection.")
        incumbent.submit_graph(*candidate)
        return not find_first


class BoundOptimiser(Optimiser):
    """The default search: `Optimiser` with the LP bound as a propagator, and lazy grounding.

    The LP uses `patterns` as cuts. Later subproblems may have a cutoff of up to `margin` above the
    optimum. Under σ-separation, acyclic graphs may stand for all graphs of `problem`.
    """

    main_subproblem: BoundTree

    def __init__(
        self,
        problem: Problem,
        deadline: Deadline,
        statistics: Counter[str],
        patterns: Sequence[Pattern],
        margin: int,
    ) -> None:
        self.problem, self.patterns, settings = problem, patterns, problem.settings
        self.model_check = ModelCheck(searched := acyclify_if_exact(problem), deadline)
        relaxed, other_indices = strengthen_problem(self.model_check.solver, deadline)
        program = self.model_check.solver.program
        if searched is not problem:  # acyclic graphs have further patterns
            patterns = program.patterns
        first = LocalSearch(relaxed, deadline, program.circuit)
        thread_count = min(settings.threads, MAX_WORKER_THREADS)
        self._annealers = [first, *(first.spawn_worker() for _ in range(1, thread_count))]
        self.annealer = first if searched is problem else LocalSearch(problem, deadline)
        if not program.preserves_semantics:  # the LP may rely on nothing but the patterns
            relaxed = replace(relaxed, knowledge=(), settings=replace(settings, model=Model.CYCLIC))
        # Edge variables also tie the intervention regimes to one another.
        has_edges = needs_edge_variables(problem, program.circuit) or bool(
            problem.merged.intervened.any()
        )
        has_edges &= "edges" not in settings.without and program.preserves_semantics
        self.relaxation = relaxation = Relaxation(relaxed, patterns, program.circuit, has_edges)
        root_lp = Node.create_root(relaxation)
        if not (
            program.preserves_semantics or any(p.projection_type.has_ancestry for p in patterns)
        ):
            unconstrained = relaxation.variable_index.get_all_variables(AtomType.ANCESTOR_OF_SET)
            root_lp.domain[unconstrained] = 0  # so that the search does not branch on them
        margin = 0 if self.model_check.has_preferences else margin
        self.main_subproblem = BoundTree(root_lp, self.model_check, margin, statistics)
        options = ["--restarts=no"]  # a restart would only repeat the walk down the tree
        self._solver = CausalSolver(
            searched, deadline, clingo_options=options, statistics=statistics
        )
        other_terms = [self._solver.cost_terms[0][index] for index in other_indices]
        self._propagator = BoundPropagator(self._solver, relaxation, other_terms, first)

    def get_annealing_optimiser(self) -> BoundOptimiser | None:
        return self if self._solver.preserves_semantics else None

    def create_subproblem(self, cutoff: int, lower_bound: int | None = None) -> BoundTree:
        tree, root_lp = self.main_subproblem, self.main_subproblem.root_lp
        if lower_bound is None:
            return tree.fork_tree(cutoff, INFINITE_COST)
        # Far above the optimum, every leaf would repeat the same long ascent as the root.
        is_far = cutoff - lower_bound > RESTART_GAP_FACTOR * (lower_bound - root_lp.lower_bound)
        separator_count = min(root_lp.active_separator_count, 2)
        restart_lp = replace(root_lp, active_separator_count=separator_count) if is_far else None
        return tree.fork_tree(cutoff, 0, restart_lp)

    def find_initial_graph(
        self, subproblem: Subproblem, start: Graph | None, incumbent: Incumbent, deadline: Deadline
    ) -> None:
        assert isinstance(subproblem, BoundTree)
        incumbent.raise_lower_bound(subproblem.root.lower_bound)
        if self._solver.program.has_heuristics:  # the user's hints give the first graph
            subproblem.solve_hard_statements(incumbent, deadline)
        subproblem.find_initial_graph(start, incumbent, self._annealers[0], deadline)

    def minimise_cost(
        self,
        subproblem: Subproblem,
        incumbent: Incumbent,
        deadline: Deadline,
        *,
        find_first: bool = False,
    ) -> None:
        assert isinstance(subproblem, BoundTree)
        incumbent.raise_lower_bound(subproblem.root.lower_bound)
        assumptions = [self._solver.get_any_claim_literal(subproblem.claims)]
        with (
            self._solver.use_deadline(deadline),
            subproblem.run_workers(incumbent, self._annealers, deadline),
        ):
            while not (incumbent.is_gap_closed or (find_first and incumbent.graph)):
                self._propagator.minimise_cost(subproblem, incumbent, assumptions, find_first)
