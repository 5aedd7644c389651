"""Verdicts: which relations hold always, never or sometimes among the optimal graphs.

Within an equivalence class, brave reasoning asks clingo for a graph with any claim that has not
been seen, until there is none. A claim whose negation is never seen is a cautious consequence.
The search supplies the other optimal classes, if there are any.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.graph import Claim, Graph, Kind, list_all_claims
from causal_asp.core.incumbent import Candidate
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import Basis, Status
from causal_asp.core.statements import Bools
from causal_asp.kernels.adjacency import filter_satisfied_claims, to_adjacency_masks
from causal_asp.solver.consequences.state import ConsequenceState, expand_implied_claims
from causal_asp.solver.grounding.causal_solver import Core
from causal_asp.solver.grounding.equivalence_class import EquivalenceClass
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.local_search.annealing import Objective
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import FREE
from causal_asp.solver.search.optimiser import BoundOptimiser, Optimiser
from causal_asp.solver.search.search import Search

KINDS_BY_IMPORTANCE = (Kind.LINKED, Kind.ANCESTOR, Kind.EDGE, Kind.CONFOUNDER)
INITIAL_CONFLICT_LIMIT = 5_000
STEPS_PER_PAIR = 40
MAX_REJECTED_WITNESSES = 20


def compute_verdicts(search: Search, state: ConsequenceState, deadline: Deadline) -> None:
    """Fill `state` with the claims that are possible and impossible after `search`.

    They range over all optimal graphs if the search has a proof and `deadline` allows, and
    otherwise over the equivalence class of the incumbent.
    """
    optimiser, best = search.get_optimiser(deadline), search.incumbent.get_candidate()
    is_proved = search.status == Status.OPTIMAL
    is_pattern_fixed = search.uses_bound or not is_proved
    if not is_pattern_fixed:
        state.basis = Basis.OPTIMAL
    _decide_claims(optimiser, best, state.possible, state.impossible, deadline, is_pattern_fixed)
    if is_proved and is_pattern_fixed:
        possible, impossible, ties = set(state.possible), set(state.impossible), []
        for tie in optimiser.iter_ties(search.incumbent, deadline):
            ties.append(tie)
            refuted = set(state.excluded)
            _decide_claims(optimiser, tie.get_candidate(), possible, refuted, deadline)
            impossible &= refuted
        state.ties, state.possible, state.impossible = ties, possible, impossible
        state.basis = Basis.OPTIMAL


def select_true_claims(
    graph: Graph, relations: frozenset[Claim] | None, claims: Sequence[Claim], problem: Problem
) -> list[Claim]:
    """Return those of `claims` that hold in `graph`, a graph of `problem`.

    `relations` are the true claims of its answer set, if the encodings redefine them.
    """
    if relations is None:
        return list(filter_satisfied_claims(graph, claims, problem))
    return [claim for claim in claims if claim in relations]


def iter_witnessed_claims(
    optimiser: BoundOptimiser,
    start: Graph,
    claims: list[Claim],
    max_cost: int,
    deadline: Deadline,
    objective: Objective,
    cutoff: float,
    temperature: float,
) -> Iterator[Claim]:
    """Yield those of `claims` that hold in a feasible graph of at most `max_cost` near `start`.

    The annealer of `optimiser` searches at `temperature` for graphs below `cutoff` on `objective`.
    """
    annealer, model_check = optimiser.annealer, optimiser.model_check
    adjacency, goal, rejected_count = to_adjacency_masks(start), annealer.encode_claims(claims), 0
    step_count = STEPS_PER_PAIR * len(optimiser.problem.variables) ** 2
    with annealer.with_constraints(deadline):
        while goal.any() and rejected_count < MAX_REJECTED_WITNESSES:
            cost = annealer.run_annealing(
                adjacency, objective, step_count, temperature, cutoff, goal
            )
            witnessed = annealer.compute_satisfied_masks(adjacency) & goal
            if cost >= cutoff or not np.any(witnessed):
                return
            if model_check.solver.has_rules:
                connected = annealer.evaluate_connections(adjacency)
                candidate = model_check.check_graph(adjacency, connected, (), annealer)
                if not candidate or candidate.cost > max_cost:
                    adjacency, rejected_count = to_adjacency_masks(start), rejected_count + 1
                    continue
            goal &= ~witnessed
            yield from annealer.decode_claims(witnessed)


def _decide_claims(
    optimiser: Optimiser,
    member: Candidate,
    possible: set[Claim],
    impossible: set[Claim],
    deadline: Deadline,
    is_pattern_fixed: bool = True,
) -> None:
    """Put each claim that is not yet in `possible` into that set or into `impossible`.

    A claim is possible if it holds in the `EquivalenceClass` of `member` with `is_pattern_fixed`.
    Definitions, the LP's patterns and annealing decide most claims before clingo is asked.
    """
    problem, annealing_optimiser = optimiser.problem, optimiser.get_annealing_optimiser()
    relations = list_all_claims(problem.variables, Program.from_problem(problem).feature_kinds)
    claims = [claim for relation in relations for claim in (relation, relation.negation)]

    def select_undecided(claims: list[Claim]) -> list[Claim]:
        return [claim for claim in claims if claim not in possible and claim not in impossible]

    def add_witness(graph: Graph, relations: frozenset[Claim] | None) -> None:
        possible.update(select_true_claims(graph, relations, claims, problem))
        if annealing_optimiser:
            weights = problem.active_mask.astype(np.int64)
            distance = annealing_optimiser.annealer.create_objective(member.connected, weights)
            goal = select_undecided(claims)
            possible.update(
                iter_witnessed_claims(
                    annealing_optimiser, graph, goal, member.cost, deadline, distance, 0.5, 0
                )
            )

    implied = []
    if annealing_optimiser:
        implied = _list_implied_claims(annealing_optimiser.relaxation, problem, member.connected)
    impossible.update(claim.negation for claim in expand_implied_claims(implied))
    add_witness(member.graph, member.relations)
    ties = EquivalenceClass(problem, member, deadline, is_pattern_fixed)
    solver = ties.solver
    solver.add_nogoods([[-solver.get_claim_literal(c)] for c in implied if c.kind == Kind.ANCESTOR])
    groups = ([claim for claim in claims if claim.kind == kind] for kind in KINDS_BY_IMPORTANCE)
    queue = deque((group, INITIAL_CONFLICT_LIMIT) for group in groups)
    while queue:
        group, conflict_limit = queue.popleft()
        if not (group := select_undecided(group)):
            continue
        any_claim = solver.get_any_claim_literal(group)
        outcome = ties.find_graph([any_claim], conflict_limit)
        if isinstance(outcome, Graph):
            add_witness(outcome, solver.last_relations)
            queue.appendleft((group, conflict_limit))
        elif isinstance(outcome, Core):
            impossible.update(group)
            solver.add_nogood([any_claim])
        else:  # split the group, so that one hard claim does not delay the others
            half = len(group) // 2
            conflict_limit = conflict_limit if half else 2 * conflict_limit
            queue += (group[:half], conflict_limit), (group[half:], conflict_limit)


def _list_implied_claims(relaxation: Relaxation, problem: Problem, pattern: Bools) -> list[Claim]:
    """Return claims that hold in every graph of `problem` with the separation pattern `pattern`.

    A pair is linked if all sets connect it, and not linked if one separates it. Ancestral claims
    follow by unit propagation on the three-variable patterns of `relaxation`.
    """
    merged, names, index = problem.merged, problem.variables, relaxation.variable_index
    set_counts = np.zeros((2, len(names), len(names)), np.int64)  # [is connected, x, y]
    rows = problem.active_mask & (merged.intervened == 0)
    np.add.at(set_counts, (pattern[rows].astype(np.int64), merged.x[rows], merged.y[rows]), 1)
    is_implied = np.stack([set_counts[0] > 0, 4 * set_counts[1] == 2 ** len(names)])
    claims = [
        Claim(Kind.LINKED, names[x], names[y], bool(v)) for v, x, y in np.argwhere(is_implied)
    ]
    node = Node.create_root(relaxation)
    node.domain[index.statement_variables[problem.active_mask]] = ~pattern[problem.active_mask]
    node.active_separator_count = sum(s.projection_type.size == 3 for s in relaxation.separators)
    node.propagate_domain(relaxation.base_constraints)
    x, y = np.nonzero(~np.eye(len(names), dtype=np.bool_))
    values = node.domain[index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y)]
    return claims + [
        Claim(Kind.ANCESTOR, names[a], names[b], bool(value))
        for a, b, value in zip(x, y, values, strict=True)
        if value != FREE
    ]
