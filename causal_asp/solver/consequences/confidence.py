"""The cost of contradicting an ancestral claim: exactly for its confidence score, or only
relative to `WEAK_MARGIN`. Each query starts from the nodes that the main search has bounded."""

from contextlib import suppress

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.graph import Claim, Kind, list_all_claims
from causal_asp.core.incumbent import Candidate, Incumbent
from causal_asp.core.problem import Problem
from causal_asp.solver.consequences.state import WEAK_MARGIN, ConsequenceState
from causal_asp.solver.consequences.verdicts import iter_witnessed_claims, select_true_claims
from causal_asp.solver.search.search import Search

MAX_THROUGHPUT = 5_000_000  # claims × statements per second, if each claim needs its own branch
SHORT_TIME_FRACTION = 0.1
TIME_SLICE_FACTOR = 4  # one query may take this many equal parts of the remaining time


def find_weak_claims(search: Search, state: ConsequenceState, deadline: Deadline) -> None:
    """Record in `state` which impossible claims hold within `WEAK_MARGIN` of the incumbent's cost.

    One subproblem of `search` decides them all: it asks for a graph with any undecided claim.
    """
    optimiser, best = search.get_optimiser(deadline), search.incumbent.get_candidate()
    problem, max_cost = optimiser.problem, best.cost + WEAK_MARGIN
    claims = [claim for claim in _list_ancestral_claims(problem) if claim in state.impossible]

    def list_undecided() -> list[Claim]:
        return [claim for claim in claims if claim not in state.is_within_margin]

    def add_witness(witness: Candidate) -> None:
        true_claims = select_true_claims(witness.graph, witness.relations, claims, problem)
        state.is_within_margin |= dict.fromkeys(true_claims, True)
        if fast := optimiser.get_annealing_optimiser():
            cutoff = max_cost + 1 - fast.relaxation.problem.offset
            annealing = fast.annealer.default_objective, cutoff, WEAK_MARGIN
            for claim in iter_witnessed_claims(
                fast, witness.graph, list_undecided(), max_cost, deadline, *annealing
            ):
                state.is_within_margin[claim] = True

    add_witness(best)
    if len(list_undecided()) * len(problem.merged) > MAX_THROUGHPUT * deadline.remaining_seconds:
        deadline = deadline.allocate_fraction(SHORT_TIME_FRACTION)  # it ends at once or never
    if search.incumbent.is_gap_closed:  # else this is harder than the missing proof
        subproblem = optimiser.create_subproblem(max_cost + 1)
        if search.uses_bound and not (search.program and search.program.preferences):
            subproblem.exclude_pattern(best.connected)  # the verdicts have covered it
        while undecided := list_undecided():
            subproblem.require_any(undecided)
            if witness := optimiser.find_graph(subproblem, deadline):
                add_witness(witness.get_candidate())
            else:
                state.is_within_margin |= dict.fromkeys(undecided, False)


def score_claims(search: Search, state: ConsequenceState, deadline: Deadline) -> None:
    """Bound, in `state`, the minimum cost of a graph with each ancestral claim, by `deadline`."""
    optimiser, best = search.get_optimiser(deadline), search.incumbent.get_candidate()
    claims = _list_ancestral_claims(optimiser.problem)
    state.counterexamples = minima = {claim: Incumbent(deadline) for claim in claims}

    def submit_to_all(candidate: Candidate) -> None:
        for claim in select_true_claims(
            candidate.graph, candidate.relations, claims, search.problem
        ):
            minima[claim].submit_graph(*candidate)

    def is_undecided(claim: Claim) -> bool:
        lower_bound, upper_bound = state.get_cost_bounds(claim)
        return lower_bound < upper_bound

    submit_to_all(best)
    while undecided := list(filter(is_undecided, claims)):
        for index, claim in enumerate(undecided):
            deadline.raise_if_expired()
            time_slice = deadline.allocate_fraction(
                min(1, TIME_SLICE_FACTOR / (len(undecided) - index))
            )
            minimum = minima[claim]
            minimum.raise_lower_bound(search.incumbent.lower_bound)
            if is_undecided(claim):
                subproblem = optimiser.create_subproblem(minimum.cost, minimum.lower_bound)
                subproblem.require_any([claim])
                with suppress(DeadlineExceededError):
                    if not minimum.graph:
                        optimiser.find_initial_graph(subproblem, best.graph, minimum, time_slice)
                    optimiser.minimise_cost(subproblem, minimum, time_slice)
                submit_to_all(minimum.get_candidate() if minimum.graph else best)


def _list_ancestral_claims(problem: Problem) -> list[Claim]:
    """Return each ancestor relation of `problem`, and its negation."""
    relations = list_all_claims(problem.variables, [Kind.ANCESTOR])
    return [claim for relation in relations for claim in (relation, relation.negation)]
