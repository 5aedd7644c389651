"""The search for an optimal graph: the choice of optimiser, and the order of the priorities."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.errors import InputError, check_known_names, format_list
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import RuleEdit, Status
from causal_asp.core.schedule import INITIAL_GRAPH_TIME_FRACTION, LEMMA_TIME_FRACTION, Schedule
from causal_asp.core.settings import Strategy
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver
from causal_asp.solver.grounding.equivalence_class import EquivalenceClass
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES
from causal_asp.solver.search import priorities
from causal_asp.solver.search.optimiser import BoundOptimiser, Optimiser
from causal_asp.solver.search.simplest import minimise_edge_count
lazy from causal_asp.solver.grounding.redefinition import find_valid_patterns
lazy from causal_asp.solver.search.cluster import minimise_cost_on_cluster
lazy from causal_asp.solver.search.hitting_set.search import search_hitting_sets

# The names that `--without` takes under the default strategy.
TECHNIQUES = (
    *map(str, PROJECTION_TYPES),
    *("acyclification", "edges", "guidance", "hardening", "simplest", "weak-marks"),
)
MAX_LOCATIONS_LISTED = 3


class Search:
    """The search on `problem`, which reports to `schedule`. Its state can be read at any time.

    `problem` gains a rule for each priority that has been minimised. Later queries may concern
    graphs that cost less than the optimum plus `margin`. With a Dask `client`, its cluster proves
    the optimum.
    """

    def __init__(
        self, problem: Problem, schedule: Schedule, margin: int, client: Any = None
    ) -> None:
        self._client = client
        self.problem, self._schedule, self._margin = problem, schedule, margin
        self.incumbent = Incumbent(schedule.deadline, schedule.listener)
        self.statistics = Counter(choices=0, conflicts=0, cores=0, lp_nodes=0)
        self.program: Program | None = None  # until the rules have been read
        self.optimiser: Optimiser | None = None  # the latest
        self.enumeration_problem = problem  # `problem` before its lower priorities are bounded
        self.on_optimiser: Callable[[Optimiser], object] = id  # observes `find_optimum`
        self._open_priorities: list[int] = []

    @property
    def status(self) -> Status:
        """The status of the incumbent, which is optimal only at all priorities."""
        status = self.incumbent.status
        return Status.FEASIBLE if status == Status.OPTIMAL and self._open_priorities else status

    @property
    def preserves_semantics(self) -> bool:
        return self.program is not None and self.program.preserves_semantics

    @property
    def uses_bound(self) -> bool:
        """Whether the optimiser has the LP bound, and so enumerates tied patterns quickly."""
        if self.optimiser:
            return isinstance(self.optimiser, BoundOptimiser)
        return self.preserves_semantics and not self.problem.settings.strategy.is_native

    def find_optimum(self, deadline: Deadline) -> None:
        """Minimise all priorities, until `deadline`. A later call continues the search."""
        self.incumbent.on_improvement = lambda candidate: self.problem.callbacks.report_solution(
            candidate.graph, candidate.cost, deadline
        )
        program, incumbent = self.program or self._read_rules(deadline), self.incumbent
        if self.problem.conflicting_hard_rows:
            incumbent.raise_lower_bound(INFINITE_COST)
            return
        if higher := [priority for priority in self._open_priorities if priority > 0]:
            self.problem = self.enumeration_problem = priorities.minimise_higher_priorities(
                self.problem, higher, incumbent, deadline
            )
            self._open_priorities = self._open_priorities[len(higher) :]
        settings = self.problem.settings
        is_plain = program.preserves_semantics and not program.preferences
        if settings.strategy == Strategy.HITTING_SET and is_plain:
            search_hitting_sets(self.problem, incumbent, deadline, self.statistics)
        else:
            if settings.strategy == Strategy.HITTING_SET:
                self._schedule.add_note(
                    "Hitting sets cannot model these rules, so the default search is used."
                )
            self.on_optimiser(optimiser := self.get_optimiser(deadline))
            start = None if program.preserves_semantics else self._find_builtin_graph(deadline)
            optimiser.find_initial_graph(optimiser.main_subproblem, start, incumbent, deadline)
            if self._client and isinstance(optimiser, BoundOptimiser):
                minimise_cost_on_cluster(
                    self._client, optimiser, incumbent, deadline, self.statistics
                )
            elif self._client:
                self._schedule.add_note("Without the LP bound, the cluster is not used.")
            optimiser.minimise_cost(optimiser.main_subproblem, incumbent, deadline)
        if incumbent.graph and self._open_priorities:
            self.problem = priorities.minimise_lower_priorities(
                self.problem, self._open_priorities, incumbent, self._iter_optimal_classes(deadline)
            )
            self._open_priorities = []
        incumbent.on_improvement = None
        if incumbent.graph:
            self.simplify_graph(incumbent, deadline, self.problem)

    def simplify_graph(self, incumbent: Incumbent, deadline: Deadline, problem: Problem) -> None:
        """Give `incumbent` an equivalent graph of `problem` with fewer edges, unless disabled."""
        settings = self.problem.settings
        is_requested = settings.strategy == Strategy.AUTO and "simplest" not in settings.without
        if is_requested and self.preserves_semantics:
            optimiser = self.get_optimiser(deadline, problem)
            assert isinstance(optimiser, BoundOptimiser)
            minimise_edge_count(optimiser, incumbent, deadline)

    def get_optimiser(self, deadline: Deadline, problem: Problem | None = None) -> Optimiser:
        """Return the optimiser for `problem`, by default the search's. A new one is grounded."""
        problem = problem or self.problem
        if self.optimiser is None or self.optimiser.problem is not problem:
            self.optimiser = self._create_optimiser(problem, deadline)
        return self.optimiser

    def find_details(self, deadline: Deadline) -> None:
        """Record the shown atoms and the costs of the best answer set of the incumbent's graph."""
        program, graph = self.program, self.incumbent.graph
        if not (program and graph and (program.shows or program.preferences)):
            return
        try:
            solver = CausalSolver(self.problem, deadline, ground_shows=True)
        except InputError as error:
            self._schedule.add_note(f"The #show directives are ignored. {error}")
            return
        solver.set_objective(*(terms for _, terms in sorted(solver.cost_terms.items())[::-1]))
        assumptions = [*solver.get_graph_assumptions(graph)]
        if not program.preserves_semantics:  # the graph may have several separation patterns
            pattern = self.incumbent.get_candidate().connected
            assumptions.append(solver.add_pattern_disjunction([pattern]))
        if isinstance(answer_set := solver.find_optimum(assumptions), AnswerSet):
            self.incumbent.details = answer_set.details

    def _read_rules(self, deadline: Deadline) -> Program:
        """Classify the user's rules, and report their roles."""
        program = Program.from_problem(self.problem, deadline)
        if self.problem.settings.strategy == Strategy.AUTO:
            check_known_names(self.problem.settings.without, TECHNIQUES, "technique")
        if not program.preferences:
            self.incumbent.raise_lower_bound(0)
        self._open_priorities = priorities.list_priorities(self.problem, deadline)
        self.program = program
        if program.edits:
            self._schedule.add_note(f"Your rules were read as {_describe_edits(program.edits)}.")
        return program

    def _create_optimiser(self, problem: Problem, deadline: Deadline) -> Optimiser:
        """Return an optimiser for `problem`, with the LP bound if any pattern is valid for it."""
        program = Program.from_problem(problem, deadline)
        if not problem.settings.strategy.is_native:
            patterns = program.patterns
            if program.unproved_patterns and program.preserves_cost:
                patterns = find_valid_patterns(
                    problem, deadline.allocate_fraction(LEMMA_TIME_FRACTION)
                )
            if program.preserves_semantics or patterns:
                return BoundOptimiser(problem, deadline, self.statistics, patterns, self._margin)
            self._schedule.add_note("clingo searches without the LP bound, which is slower.")
        return Optimiser(problem, deadline, self.statistics)

    def _iter_optimal_classes(self, deadline: Deadline) -> Iterator[EquivalenceClass]:
        """Yield classes that together hold all graphs with the proved cost of the incumbent."""
        ties = self.get_optimiser(deadline).iter_ties(self.incumbent, deadline)
        for member in [self.incumbent, *ties] if self.uses_bound else [self.incumbent]:
            yield EquivalenceClass(self.problem, member.get_candidate(), deadline, self.uses_bound)

    def _find_builtin_graph(self, deadline: Deadline) -> Graph | None:
        """Return a good graph under the builtin encodings, as a start for a native search."""
        settings = replace(self.problem.settings, rules=(), encodings=None, without=())
        knowledge = tuple(replace(premise, rules="") for premise in self.problem.knowledge)
        problem = replace(self.problem, settings=settings, knowledge=knowledge)
        program, incumbent = Program.from_problem(problem), Incumbent(deadline)
        if program.preserves_semantics and not (self.uses_bound or settings.strategy.is_native):
            deadline = deadline.allocate_fraction(INITIAL_GRAPH_TIME_FRACTION)
            with suppress(DeadlineExceededError):
                optimiser = BoundOptimiser(problem, deadline, Counter(), program.patterns, 0)
                optimiser.find_initial_graph(optimiser.main_subproblem, None, incumbent, deadline)
                optimiser.minimise_cost(optimiser.main_subproblem, incumbent, deadline)
        return incumbent.graph


def _describe_edits(edits: list[RuleEdit]) -> str:
    """Return the number of `edits` of each role, with the first few source locations."""
    descriptions = []
    for role in dict.fromkeys(edit.role for edit in edits):
        locations = [edit.place for edit in dict.fromkeys(edits) if edit.role == role]
        noun = f"{role}s" if len(locations) > 1 else role
        descriptions.append(
            f"{len(locations)} {noun} ({format_list(locations, MAX_LOCATIONS_LISTED)})"
        )
    return "; ".join(descriptions)
