"""The phases of one solver run: the search, then explanations, verdicts and scores."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.api.result import Result
from causal_asp.core.graph import Claim
from causal_asp.core.incumbent import INFINITE_COST, Candidate, Incumbent, ShownAtomsAndCosts
from causal_asp.core.options import FilePath
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import Explanation, InputSummary, Solution, Status
from causal_asp.core.schedule import (
    TIME_FRACTION_AFTER_TERMINATION,
    Phase,
    Schedule,
    should_terminate_early,
)
from causal_asp.core.statements import SCALE, Statement
from causal_asp.kernels.compilation import monitor_compilation
from causal_asp.solver.certificate.audit import iter_audit_violations
from causal_asp.solver.consequences.state import WEAK_MARGIN, ConsequenceState, OptimalGraphs
from causal_asp.solver.search.search import Search
lazy from causal_asp.solver.certificate.writer import ProofWriter, prepare_problem
lazy from causal_asp.solver.consequences import confidence, verdicts
lazy from causal_asp.solver.consequences.enumeration import enumerate_classes
lazy from causal_asp.solver.consequences.explanation import iter_conflicts, iter_explanations

MAX_VIOLATED_LISTED = 100


class SolverRun:
    """The state of solving `problem` and explaining the claims `why`.

    One thread calls `execute_phases`. Another may call `check_early_termination` and `build_result`
    at any time. With `proof_path`, `build_result` also writes a certificate there. `client` is
    passed to `Search`.
    """

    def __init__(
        self,
        problem: Problem,
        why: tuple[Claim, ...],
        schedule: Schedule,
        proof_path: FilePath | None = None,
        client: Any = None,
    ) -> None:
        self._original_problem, self._why, self._schedule = problem, why, schedule
        self._settings = settings = problem.settings
        self._finds_weak_marks = "weak-marks" not in settings.without
        # Later queries may concern graphs that cost less than the optimum plus this margin.
        margin = 1 if settings.rules else 0  # lower priorities need the ties
        if settings.confidence or settings.top:
            margin = INFINITE_COST
        elif settings.features:
            margin = 1 + WEAK_MARGIN if self._finds_weak_marks else 1
        self._search = Search(
            prepare_problem(problem) if proof_path else problem, schedule, margin, client
        )
        self._proof_writer = ProofWriter(problem, proof_path) if proof_path else None
        if self._proof_writer:
            self._search.on_optimiser = self._proof_writer.start_logging
        self._incumbent = self._search.incumbent
        self._solutions: list[Candidate] = []
        self._is_enumerated = not settings.top
        self._consequences = ConsequenceState(problem.variables, self._incumbent)
        self._explanations: dict[Claim, Explanation] = {}
        self._conflict: tuple[str, ...] = ()
        self._active_search: tuple[float, Deadline] | None = None  # start time and deadline
        self._termination_deadline: Deadline | None = None  # for the phases after an early stop

    @property
    def _problem(self) -> Problem:
        return self._search.problem

    @property
    def has_graph(self) -> bool:
        return self._incumbent.graph is not None

    def execute_phases(self) -> None:
        """Search for an optimal graph, then run each later phase that the settings request."""
        with monitor_compilation(self._schedule.listener.note, self._schedule.deadline):
            self._find_best_graph()
            if self._incumbent.status == Status.INFEASIBLE:
                self._run_phase(Phase.CONFLICT, self._find_conflict)
            if self._search.status == Status.OPTIMAL and self._settings.top:
                self._run_phase(
                    Phase.ENUMERATION,
                    self._enumerate_classes,
                    0.5 if self._settings.features else 1,
                )
            if self.has_graph and self._why:
                self._run_phase(
                    Phase.WHY, self._explain_claims, None if self._settings.features else 1
                )
            if self.has_graph and self._settings.features:
                self._compute_consequences()

    def check_early_termination(self) -> None:
        """Cancel the search if its bounds suggest that it cannot finish in time.

        The later phases then get a shorter deadline. This does nothing if the user set a time
        limit, or requested explanations or confidence scores.
        """
        search, schedule = self._active_search, self._schedule
        if not search or schedule.uses_full_time_limit or self._why or self._settings.confidence:
            return
        start_time, deadline = search
        elapsed_seconds = deadline.elapsed_seconds - start_time
        should_stop = should_terminate_early(
            self._incumbent.trace, start_time, elapsed_seconds, deadline.remaining_seconds
        )
        if should_stop and self._search.uses_bound:
            self._active_search = None
            seconds = elapsed_seconds * TIME_FRACTION_AFTER_TERMINATION
            self._termination_deadline = Deadline(seconds, schedule.deadline)
            schedule.add_note(
                f"The search stopped early, after {elapsed_seconds:.0f} s, since a proof of "
                "optimality was unlikely in the remaining time. Set --time-limit to search longer."
            )
            deadline.cancel()

    def get_optimal_graphs(self) -> OptimalGraphs:
        """Return what is known of the set of optimal graphs, for identifying effects."""
        return OptimalGraphs(self._problem, self._consequences, self._search.uses_bound)

    def build_result(self, interrupted: bool) -> Result:
        """Audit the incumbent, and return the results so far, flagged as `interrupted`."""
        problem, incumbent = self._original_problem, self._incumbent
        with incumbent.lock:
            status, graph, cost = self._search.status, incumbent.graph, incumbent.cost
            bound = incumbent.lower_bound
            shown, costs = incumbent.details or ShownAtomsAndCosts((), {})
            violated, violated_count = self._list_violated_statements()
        if self._proof_writer:
            self._proof_writer.write_certificate(graph, cost, bound)
        solutions = [Solution(each.graph, each.cost / SCALE) for each in self._solutions]
        if graph and problem.settings.top and not solutions:
            solutions = [Solution(graph, cost / SCALE)]
        if status == Status.OPTIMAL and not self._is_enumerated:
            status = Status.FEASIBLE
        if self._search.preserves_semantics:
            for each in filter(None, [graph, *(solution.graph for solution in solutions)]):
                if violation := next(iter_audit_violations(each, self._problem), None):
                    raise AssertionError(
                        f"A returned graph violates a hard constraint: {violation}"
                    )
            # The search may have timed out before this step.
            self._consequences.apply_background_knowledge(problem.knowledge)
        has_verdicts = problem.settings.features and graph is not None
        return Result(
            status,
            problem.variables,
            graph,
            None if graph is None else cost / SCALE,
            math.copysign(math.inf, bound) if abs(bound) == INFINITE_COST else bound / SCALE,
            problem.settings,
            InputSummary(len(problem.statements), tuple(p.source for p in problem.knowledge)),
            features=self._consequences.build_features(problem.settings.confidence)
            if has_verdicts
            else (),
            basis=self._consequences.basis if has_verdicts else None,
            explanations=tuple(self._explanations.values()),
            violated=violated,
            violated_count=violated_count,
            conflict=self._conflict,
            notes=tuple(self._schedule.notes),
            interrupted=interrupted,
            timings=dict(self._schedule.timings),
            trace=tuple(incumbent.trace),
            edits=tuple(dict.fromkeys(program.edits)) if (program := self._search.program) else (),
            solutions=tuple(solutions),
            statistics=dict(self._search.statistics),
            shown=shown,
            other_costs={
                priority: priority_cost for priority, priority_cost in costs.items() if priority
            },
        )

    def _run_phase(
        self, phase: Phase, task: Callable[[Deadline], None], time_fraction: float | None = None
    ) -> None:
        """Call `task` with the deadline of `phase`, which is `time_fraction` of the remaining time.
        A timeout ends the phase without an error.
        """
        schedule = self._schedule.with_deadline(
            self._termination_deadline or self._schedule.deadline
        )
        with (
            schedule.enter_phase(phase, time_fraction) as deadline,
            suppress(DeadlineExceededError),
        ):
            task(deadline)

    def _find_best_graph(self) -> None:
        """Run the search, then get the shown atoms and costs of its best graph if needed."""
        time_fraction = self._schedule.compute_search_time_fraction(
            len(self._original_problem.variables), self._settings, self._why
        )
        self._run_phase(Phase.SEARCH, self._run_monitored_search, time_fraction)
        if self._incumbent.status == Status.UNKNOWN:  # no graph yet: use the remaining time
            self._run_phase(Phase.SEARCH, self._search.find_optimum)
        if self._search.preserves_semantics:
            self._consequences.apply_background_knowledge(self._problem.knowledge)
        self._run_phase(Phase.SEARCH, self._search.find_details)

    def _run_monitored_search(self, deadline: Deadline) -> None:
        """Search until `deadline`, which `check_early_termination` may cancel meanwhile."""
        self._active_search = deadline.elapsed_seconds, deadline
        try:
            self._search.find_optimum(deadline)
        finally:
            self._active_search = None

    def _find_conflict(self, deadline: Deadline) -> None:
        """Store the smallest conflict among the hard constraints that is found by `deadline`."""
        for conflict in iter_conflicts(self._problem, deadline):
            self._conflict = conflict

    def _explain_claims(self, deadline: Deadline) -> None:
        """Explain each requested claim, in an equal part of the time left until `deadline`."""
        for index, claim in enumerate(self._why):
            time_slice = deadline.allocate_fraction(1 / (len(self._why) - index))
            with suppress(DeadlineExceededError):
                for explanation in iter_explanations(
                    self._problem, self._incumbent, claim, time_slice
                ):
                    self._explanations[claim] = explanation

    def _compute_consequences(self) -> None:
        """Compute the verdicts, then low-margin marks and confidence scores if requested."""
        steps = {Phase.VERDICTS: verdicts.compute_verdicts}
        if self._finds_weak_marks:
            steps[Phase.WEAK_MARKS] = confidence.find_weak_claims
        if self._settings.confidence:
            steps[Phase.CONFIDENCE] = confidence.score_claims
        for phase, step in steps.items():
            self._run_phase(phase, partial(step, self._search, self._consequences))

    def _enumerate_classes(self, deadline: Deadline) -> None:
        """List the cheapest equivalence classes by `deadline`, each by a graph with few edges."""
        enumerate_classes(self._search, self._settings.top, self._solutions, deadline)
        self._is_enumerated = True
        for index, solution in enumerate(self._solutions[1:], 1):
            (incumbent := Incumbent(deadline)).replace_graph(solution)
            self._search.simplify_graph(incumbent, deadline, self._search.enumeration_problem)
            self._solutions[index] = incumbent.get_candidate()

    def _list_violated_statements(self) -> tuple[tuple[Statement, ...], int]:
        """Return the heaviest statements that the incumbent violates, and the total count."""
        if self._incumbent.connected is None:
            return (), 0
        statements = self._problem.statements
        rows = np.flatnonzero(
            self._incumbent.connected[self._problem.merged_row_index] != statements.dependent
        )
        rows_by_weight = rows[np.argsort(-statements.weight[rows], kind="stable")]
        return tuple(statements[row] for row in rows_by_weight[:MAX_VIOLATED_LISTED]), len(rows)
