"""Simulated annealing over graphs. It is a heuristic: callers verify every graph before use.

Most moves increase the cost by far more than the acceptance threshold, which a sample of the
statements is enough to detect. A move is therefore evaluated one block of queries at a time, and
rejected early by a sequential test (Korattikara, Chen and Welling, "Austerity in MCMC Land").
"""

import math
from typing import NamedTuple

import numpy as np

from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.kernels.adjacency import CHILDREN, SPOUSES, fill_relation_masks
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.d_separation import (
    PackedQueries,
    pack_into_words,
    propagate_block,
    scatter_to_bit_layout,
)
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_bits
from causal_asp.kernels.structural_constraints import (
    RELATION_KIND_COUNT,
    StructuralConstraints,
    count_violations,
    satisfies_any_claim,
)
from causal_asp.solver.local_search.diving import RuleMatrix, count_mismatches, run_dive
from causal_asp.solver.local_search.moves import (
    DAG_STATE_COUNT,
    PAIR_STATES,
    RngState,
    apply_random_move,
    draw_integer,
)

_FINAL_TEMPERATURE_RATIO = 0.05  # the final temperature divided by the initial one
_MAX_VIOLATION_SAMPLES = 200
_MOVES_PER_REPAIR = 8
_MOVES_PER_CHOICE = 16
_REJECTION_Z_SCORE = 2.5


class Objective(NamedTuple):
    """The cost function of the annealer. Its arrays use the bit layout of `kernels.d_separation`.

    A statement in `active_bits` costs its `weight` if its connection differs from `target_bits`. A
    graph that violates a statement in `hard_bits` is infeasible.
    """

    target_bits: Ints
    active_bits: Ints
    hard_bits: Ints
    weight: Floats
    weak_constraint_factor: float = 0.0  # multiplies the cost of the weak constraints
    edge_penalty: float = 0.0


def build_objective(
    queries: PackedQueries,
    bit_indices: Ints,
    target_connections: Bools,
    weight: Ints | Floats,
    hard: Bools,
) -> Objective:
    """Return the objective that charges `weight[i]` if the connection of statement i differs from
    `target_connections[i]`.

    Statements in the mask `hard` get a large finite penalty instead. `queries` and `bit_indices`
    are the results of `pack_queries`.
    """
    penalty = 1.0 + float(weight.sum()) / queries.source_lanes.shape[1]
    masks = target_connections, hard | (weight > 0), hard
    target_bits, active_bits, hard_bits = (
        pack_into_words(scatter_to_bit_layout(queries, bit_indices, mask)) for mask in masks
    )
    weights = scatter_to_bit_layout(
        queries, bit_indices, np.where(hard, penalty, weight).astype(np.float64)
    )
    return Objective(target_bits, active_bits, hard_bits, weights)


@jit_kernel
def _copy_adjacency(source: Ints, target: Ints) -> None:
    """Copy the adjacency masks `source` into `target`."""
    for kind in range(2):
        for x in range(source.shape[1]):
            target[kind, x] = source[kind, x]


@jit_kernel
def _pick_violated_variable(violated_bits: Ints, source_lanes: Ints, rng_state: RngState) -> int:
    """Return a random node, biased towards the endpoints of violated statements.

    With probability 1/2, sample words of `violated_bits` and return an endpoint of a violated
    statement, using `source_lanes` to find its source. Otherwise, or if none is found, return a
    uniformly random node.
    """
    node_count, word_count = source_lanes.shape[1], source_lanes.shape[2]
    if draw_integer(rng_state, 2):
        for _ in range(min(len(violated_bits), _MAX_VIOLATION_SAMPLES)):
            word = draw_integer(rng_state, len(violated_bits))
            if violated_bits[word]:
                block, target_node = divmod(word // word_count, node_count)
                if draw_integer(rng_state, 2):
                    for source_node in range(node_count):
                        if (
                            source_lanes[block, source_node, word % word_count]
                            & violated_bits[word]
                        ):
                            return source_node
                return int(target_node)
    return draw_integer(rng_state, node_count)


@jit_kernel
def _repair_violations(
    trial: Ints,
    current: Ints,
    constraints: StructuralConstraints,
    is_sigma: bool,
    relations: Ints,
    rng_state: RngState,
) -> tuple[int, int]:
    """Greedily toggle edges of `trial` to reduce its violations of `constraints`, and return its
    final violation count and weak-constraint cost.

    Each edge on which `trial` and `current` agree is tried once; bidirected edges are only removed.
    This is needed under cardinality or equality constraints, where no single move leads from one
    feasible graph to another. `relations` must hold the relation masks of `trial`, and is
    overwritten.
    """
    node_count = trial.shape[1]
    violation_count, weak_cost = count_violations(relations, constraints)
    start = draw_integer(rng_state, 2 * node_count * node_count)
    for k in range(start, start + 2 * node_count * node_count):
        kind, x, y = (
            k // (node_count * node_count) % 2,
            k // node_count % node_count,
            k % node_count,
        )
        is_moved = (trial[kind, x] ^ current[kind, x]) >> y & 1
        if x == y or is_moved or (kind == SPOUSES and not trial[kind, x] >> y & 1):
            continue
        for is_undo in range(2):
            trial[kind, x] ^= 1 << y
            trial[kind, y] ^= (kind == SPOUSES) << x
            if is_undo:
                break
            fill_relation_masks(trial, is_sigma, constraints.needs_links, relations)
            new_violation_count, new_weak_cost = count_violations(relations, constraints)
            if new_violation_count < violation_count:
                violation_count, weak_cost = new_violation_count, new_weak_cost
                break
        if violation_count == 0:
            break
    return violation_count, weak_cost


@jit_kernel
def _compute_delta_cost(
    trial: Ints,
    queries: PackedQueries,
    objective: Objective,
    violated_bits: Ints,
    trial_bits: Ints,
    acceptance_threshold: float,
    current_cost: float,
    allow_sampling: bool,
) -> tuple[float, int]:
    """Return the change in statement cost from the current graph to `trial`, and the work done.

    The current graph violates `violated_bits`, at the cost `current_cost`. The statements that
    `trial` violates are written to `trial_bits`. Evaluation stops early with an infinite change
    once it must exceed `acceptance_threshold` or, if `allow_sampling`, once the sequential test
    predicts so.
    """
    target_bits, active_bits, _, weight, _, _ = objective
    block_count, work = len(queries.intervened), 0
    increase = decrease = sum_of_squares = 0.0
    for block in range(block_count):
        propagate_block(trial, queries, block, trial_bits)
        for word in range(
            block * len(trial_bits) // block_count, (block + 1) * len(trial_bits) // block_count
        ):
            trial_bits[word] = (trial_bits[word] ^ target_bits[word]) & active_bits[word]
            work += 1 + count_bits(trial_bits[word] ^ violated_bits[word])
            for bit in iter_set_bits(trial_bits[word] & ~violated_bits[word]):
                bit_weight = weight[np.uint64(64 * word + bit)]
                increase, sum_of_squares = increase + bit_weight, sum_of_squares + bit_weight**2
            for bit in iter_set_bits(violated_bits[word] & ~trial_bits[word]):
                bit_weight = weight[np.uint64(64 * word + bit)]
                decrease, sum_of_squares = decrease + bit_weight, sum_of_squares + bit_weight**2
            if increase - current_cost > acceptance_threshold:
                return math.inf, work
        excess = increase - decrease - acceptance_threshold * (block + 1) / block_count
        if allow_sampling and excess > _REJECTION_Z_SCORE * math.sqrt(sum_of_squares):
            return math.inf, work
    return increase - decrease, work


@jit_kernel
def anneal_graph(
    edges: Ints,
    queries: PackedQueries,
    objective: Objective,
    constraints: StructuralConstraints,
    rules: RuleMatrix | None,
    model: Bools,
    step_count: int,
    work_budget: int,
    initial_temperature: float,
    goal_masks: Ints,
    cutoff: float,
    rng_state: RngState,
) -> tuple[float, int]:
    """Run simulated annealing from `edges`, and overwrite `edges` with the best graph found.

    Return its cost under `objective`, and the work done. The cost is infinite if the graph violates
    `constraints` or a hard statement. The temperature falls geometrically from
    `initial_temperature` over `step_count` moves, or faster if these would exceed `work_budget`.
    The search stops early at a feasible graph that costs less than `cutoff` and satisfies a claim
    in `goal_masks`.

    With `rules`, which have choices, a move ends with a dive, unless its statement cost already
    rejects it. `model` holds their true literals for the initial graph, as far as they are known,
    and is overwritten for the best graph.
    """
    target_bits, _, hard_bits, _, weak_constraint_factor, edge_penalty = objective
    node_count, word_count = edges.shape[1], len(target_bits)
    current, trial = np.empty((2, node_count), np.int64), np.empty((2, node_count), np.int64)
    relations = np.zeros((RELATION_KIND_COUNT, node_count), np.int64)
    trial_bits, violated_bits = np.zeros(word_count, np.int64), np.zeros(word_count, np.int64)
    current_model, trial_model = model.copy(), model.copy()
    _copy_adjacency(edges, current)
    cost, structure_cost, best_cost = 0.0, 0.0, math.inf
    # Step 0 evaluates the initial graph. These sentinels ensure that it is accepted as the best.
    violation_count, best_violation_count = 1 << 40, 1 << 41
    has_rules = len(constraints.circuit.gates) > 0 or constraints.max_degree < node_count
    state_count = DAG_STATE_COUNT if constraints.is_dag else len(PAIR_STATES)
    violated_hard_bits, has_single_regime = (
        0,
        word_count > 0 and queries.intervened[0] == queries.intervened[-1],
    )
    work, rule_work = 0, 8 * len(constraints.circuit.terms)
    for step in range(step_count + 1):
        if work > work_budget:
            break
        work += 100 + node_count * node_count
        temperature = initial_temperature * math.pow(
            _FINAL_TEMPERATURE_RATIO, max(step / (step_count + 1), work / work_budget)
        )
        max_increase = -temperature * math.log((draw_integer(rng_state, 1 << 30) + 1) / (1 << 30))
        allow_sampling = has_single_regime and not violated_hard_bits
        _copy_adjacency(current, trial)
        is_choice_move = (
            len(model) > 0 and step > 0 and draw_integer(rng_state, _MOVES_PER_CHOICE) == 0
        )
        if step and not is_choice_move:
            node = _pick_violated_variable(violated_bits, queries.source_lanes, rng_state)
            apply_random_move(trial, node, state_count, rng_state)
        if len(model) and not (is_choice_move or violation_count):  # a dive takes far longer
            delta_cost, evaluation_work = _compute_delta_cost(
                trial,
                queries,
                objective,
                violated_bits,
                trial_bits,
                max_increase + structure_cost,
                cost - structure_cost,
                allow_sampling,
            )
            work += evaluation_work
            if delta_cost > max_increase + structure_cost:
                continue
        fill_relation_masks(trial, queries.is_sigma, constraints.needs_links, relations)
        work, rule_violation_count = work + rule_work, 0
        if rules is not None:  # numba compiles this block only where it is needed
            has_model = run_dive(
                rules, trial, relations, current_model, trial_model, is_choice_move, rng_state
            )
            fill_relation_masks(trial, queries.is_sigma, constraints.needs_links, relations)
            rule_violation_count = count_mismatches(rules, relations, trial_model) + (not has_model)
            if rule_violation_count > violation_count:
                continue
        trial_violation_count, weak_cost = count_violations(relations, constraints)
        trial_violation_count += rule_violation_count
        if (
            violation_count == 0 < trial_violation_count
            and has_rules
            and not len(model)
            and not draw_integer(rng_state, _MOVES_PER_REPAIR)
        ):
            trial_violation_count, weak_cost = _repair_violations(
                trial, current, constraints, queries.is_sigma, relations, rng_state
            )
        if trial_violation_count > violation_count:
            continue
        trial_structure_cost = weak_constraint_factor * weak_cost
        for x in range(node_count):
            edge_count = count_bits(trial[CHILDREN, x]) + count_bits(trial[SPOUSES, x]) / 2
            trial_structure_cost += edge_penalty * edge_count
        acceptance_threshold = (
            max_increase + structure_cost - trial_structure_cost
            if trial_violation_count == violation_count
            else math.inf
        )
        delta_cost, evaluation_work = _compute_delta_cost(
            trial,
            queries,
            objective,
            violated_bits,
            trial_bits,
            acceptance_threshold,
            cost - structure_cost,
            allow_sampling,
        )
        work += evaluation_work
        if delta_cost > acceptance_threshold:
            continue
        _copy_adjacency(trial, current)
        current_model, trial_model = trial_model, current_model
        cost, structure_cost, violation_count = (
            cost + delta_cost + trial_structure_cost - structure_cost,
            trial_structure_cost,
            trial_violation_count,
        )
        violated_hard_bits = 0
        for word in range(word_count):
            violated_bits[word] = trial_bits[word]
            violated_hard_bits |= violated_bits[word] & hard_bits[word]
        total_violation_count = violation_count + (violated_hard_bits != 0)
        if total_violation_count < best_violation_count or (
            total_violation_count == best_violation_count and cost < best_cost
        ):
            best_cost, best_violation_count = cost, total_violation_count
            _copy_adjacency(current, edges)
            for literal in range(len(model)):
                model[literal] = current_model[literal]
        if total_violation_count == 0 and cost < cutoff:
            fill_relation_masks(current, queries.is_sigma, True, relations)
            if satisfies_any_claim(relations, goal_masks):
                _copy_adjacency(current, edges)
                return cost, work
    return math.inf if best_violation_count else best_cost, work
