"""Posterior probabilities of features, under the same constraints as the search."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

import numpy as np

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.api.precompile import wait_for_precompilation
from causal_asp.api.result import Result
from causal_asp.core.data_options import Method
from causal_asp.core.errors import TIMEOUT_REASON, NoProbabilityError
from causal_asp.core.graph import Claim, Graph, Kind, list_all_claims
from causal_asp.core.problem import Problem
from causal_asp.core.schedule import Phase, Schedule
from causal_asp.core.settings import Model, Strategy
from causal_asp.solver.certificate.audit import iter_audit_violations
from causal_asp.solver.consequences.state import expand_implied_claims
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.consequences import check_graphs_feasible, find_entailed_claims
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.stats.independence.plan import CITestPlan
from causal_asp.stats.independence.weights import WeightedStatements
lazy from causal_asp.kernels.adjacency import ANCESTOR, from_adjacency_masks
lazy from causal_asp.kernels.compilation import monitor_compilation
lazy from causal_asp.kernels.d_separation import compute_connections
lazy from causal_asp.kernels.structural_constraints import (
    build_structural_constraints,
    to_claim_masks,
)
lazy from causal_asp.stats.posterior.draws import PosteriorDraws
lazy from causal_asp.stats.posterior.model_space import SamplingRequest
lazy from causal_asp.stats.posterior.projection import project_posterior
lazy from causal_asp.stats.posterior.sampling import sample_posterior

MIN_FEASIBLE_DRAWS = 50
# Fractions of the remaining time, for sampling before or during the search, and for the projection.
SEQUENTIAL_TIME_FRACTION, CONCURRENT_TIME_FRACTION, PROJECTION_TIME_FRACTION = 0.4, 0.6, 0.5
# Fractions of the sampler's time, for finding entailed claims, and for MCMC if rules filter draws.
ENTAILMENT_TIME_FRACTION, TIME_FRACTION_BEFORE_FILTERING = 0.15, 0.7


class PosteriorSampler:
    """Runs MCMC over graphs: concurrently with the search or, with one thread, before it.

    The attribute `problem` is the one to search. Once sampling has started, it has low-margin marks
    disabled, since probabilities replace them.
    """

    def __init__(self, problem: Problem, schedule: Schedule) -> None:
        self.problem, self._schedule = problem, schedule
        self.draws: PosteriorDraws | None = None
        self.interrupted = False
        self._skip_reason, self._deadline = "they were disabled", Deadline()
        self._future: Future[PosteriorDraws] | None = None
        self._certain_claims: set[Claim] = set()

    def start(self, study: CITestPlan, test_results: WeightedStatements) -> None:
        """Start sampling from the data of `study`, or record why it has no posterior.

        `test_results` supplies the shifts between experimental conditions and the untested pairs.
        With one thread, this blocks until sampling ends.
        """
        problem, settings = self.problem, self.problem.settings
        if callable(study.options.test):
            self._skip_reason = "a custom test has no likelihood"
        elif study.options.test == Method.ORACLE:
            self._skip_reason = "an oracle has no sampling uncertainty"
        elif not Program.from_problem(problem, self._schedule.deadline).preserves_semantics:
            self._skip_reason = "the rules change what a graph, a connection or the cost is"
        else:
            if settings.strategy == Strategy.AUTO:
                without = *settings.without, "weak-marks"
                self.problem = replace(problem, settings=replace(settings, without=without))
            is_sequential = settings.threads == 1
            time_fraction = SEQUENTIAL_TIME_FRACTION if is_sequential else CONCURRENT_TIME_FRACTION
            self._deadline = self._schedule.deadline.allocate_fraction(time_fraction)
            pool = ThreadPoolExecutor(1, "causal-asp sampler")
            self._future = pool.submit(self._sample_graphs, self.problem, study, test_results)
            pool.shutdown(wait=False)
            if is_sequential:
                self._wait_for_sampling()

    def stop(self) -> None:
        """Ask the chains to stop. The draws so far are kept."""
        self._deadline.cancel()

    def add_probabilities(self, result: Result) -> Result:
        """Wait for the draws, and return `result` with the probability of each feature.

        The draws are mixed with their projections onto the optimal graphs. Unless there are user
        rules, `result.graph` becomes the optimal graph closest to the posterior, after an audit. If
        there are no draws, `no_probability` gives the reason.
        """
        if result.interrupted or not result.graph:
            self.stop()
        self._wait_for_sampling()
        result = replace(result, interrupted=result.interrupted or self.interrupted)
        try:
            if not (self._future and result.graph):
                return replace(result, no_probability=None if self._future else self._skip_reason)
            draws = self._future.result()
        except DeadlineExceededError:
            return replace(result, no_probability=TIMEOUT_REASON)
        except NoProbabilityError as error:
            return replace(result, no_probability=str(error))

        with self._schedule.enter_phase(
            Phase.PROBABILITIES, 0 if result.interrupted else PROJECTION_TIME_FRACTION
        ) as deadline:
            optimal, weights = project_posterior(self.problem, result.graph, draws, deadline)
        # With user rules, the shown atoms belong to the solver's own graph.
        if not (result.edits or result.solutions):
            graph = from_adjacency_masks(optimal[0, :ANCESTOR], result.variables)
            _audit_replacement(graph, result.graph, self.problem)
            result = replace(result, graph=graph)
        self.draws = draws.add_optimal_graphs(optimal, weights)
        features = self.draws.annotate_features(
            result.features, to_claim_masks(self._certain_claims, self.problem)
        )
        return replace(result, features=features, sampling=draws.summary)

    def _wait_for_sampling(self) -> None:
        """Block until sampling ends. Ctrl-C stops the chains and keeps their draws."""
        while self._future and not self._future.done():
            try:
                with self._schedule.enter_phase(Phase.PROBABILITIES):
                    wait([self._future])
            except KeyboardInterrupt:
                self.interrupted = True
                self.stop()

    def _sample_graphs(
        self, problem: Problem, study: CITestPlan, test_results: WeightedStatements
    ) -> PosteriorDraws:
        """Return posterior draws that satisfy the hard constraints of `problem`.

        This runs in the sampler's thread. `start` describes the other parameters.
        """
        program, deadline = Program.from_problem(problem), self._deadline
        self._certain_claims = _find_certain_claims(
            problem, deadline.allocate_fraction(ENTAILMENT_TIME_FRACTION)
        )
        is_dag = problem.settings.model == Model.DAG  # the sampler then has no confounders
        claims = (
            c for c in self._certain_claims if c.holds or not (is_dag and c.kind == Kind.CONFOUNDER)
        )
        constraints = build_structural_constraints(
            problem, program.circuit, to_claim_masks(claims, problem)
        )
        wait_for_precompilation(deadline)
        soft_deadline = deadline.allocate_fraction(
            TIME_FRACTION_BEFORE_FILTERING if program.rules else 1
        )
        with monitor_compilation(self._schedule.listener.note, deadline):
            request = SamplingRequest(problem.settings, constraints, test_results.untested_pairs)
            draws = sample_posterior(study.dataset, test_results.shifts, request, soft_deadline)
        if not program.rules:
            return draws
        # The chains enforce only the rules on graph atoms, so filter the draws by the others.
        is_feasible = np.array(check_graphs_feasible(problem, draws.to_graphs(), deadline))
        if is_feasible.sum() < MIN_FEASIBLE_DRAWS:
            raise NoProbabilityError(
                "the rules forbid nearly all the graphs that the data make likely"
            )
        return draws.select_draws(is_feasible)


def _audit_replacement(graph: Graph, solver_graph: Graph, problem: Problem) -> None:
    """Raise an AssertionError unless `graph` may replace `solver_graph` in the result.

    It must pass the solver's audit of the hard constraints of `problem`. It must also agree with
    `solver_graph` on every statement, so that the reported cost and violations are its own.
    """
    if violation := next(iter_audit_violations(graph, problem), None):
        raise AssertionError(f"The projected graph violates a hard constraint: {violation}")
    pattern, solver_pattern = (
        compute_connections(each, problem.merged, problem.settings.separation)
        for each in (graph, solver_graph)
    )
    if not np.array_equal(pattern, solver_pattern):
        raise AssertionError("The projected graph and the solver's graph differ in a separation.")


def _find_certain_claims(problem: Problem, deadline: Deadline) -> set[Claim]:
    """Return the claims that the graph class and background knowledge of `problem` state, and those
    that clingo proves from them and the user's rules by `deadline`.
    """
    claims = [claim for premise in problem.knowledge for claim in premise.claims]
    if problem.settings.model == Model.DAG:
        claims += (
            claim.negation for claim in list_all_claims(problem.variables, [Kind.CONFOUNDER])
        )
    if problem.knowledge or Program.from_problem(problem).rules:
        with suppress(DeadlineExceededError):
            solver = CausalSolver(problem, deadline)
            for kinds in ((Kind.EDGE, Kind.CONFOUNDER, Kind.ANCESTOR), (Kind.LINKED,)):
                claims += find_entailed_claims(solver, kinds)
    return expand_implied_claims(claims)
