"""Projection of the posterior distribution onto the set of optimal graphs.

Thousands of graphs can tie at the optimum, most of them with redundant edges. Moving the weight of
each posterior draw to the nearest optimal graph (in Hamming distance) changes only the relations
that the independence tests determine, and keeps the posterior's preferences elsewhere.
"""

from contextlib import suppress

import numpy as np

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.bitmasks import unpack_masks
from causal_asp.core.graph import Graph
from causal_asp.core.problem import Problem
from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.adjacency import ANCESTOR, LINKED, from_adjacency_masks, to_adjacency_masks
from causal_asp.kernels.circuit import Circuit
from causal_asp.solver.grounding.consequences import check_graphs_feasible
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.local_search.annealer import WORK_PER_CALL, LocalSearch
from causal_asp.stats.posterior.draws import PosteriorDraws

# The search is limited by step counts and not by seconds, so that a run is reproducible.
STEPS_PER_PAIR, MAX_TARGETS, MAX_CHECKED_DRAWS = 30, 24, 300
_MAX_PENALTY = 16  # for differing from a target relation of probability 0 or 1
_PENALTY_SCALE = 2.0**-20  # so that all penalties sum to less than one violated constraint


def project_posterior(
    problem: Problem, best: Graph, draws: PosteriorDraws, deadline: Deadline
) -> tuple[Ints, Floats]:
    """Return graphs with the separation pattern of `best`, and the weight of `draws` nearest each.

    The graphs are relation bitmasks of shape (graph_count, relation_type_count, variable_count),
    sorted by their mean Hamming distance to `draws`. Graphs that break the user's rules are
    dropped. If `deadline` expires, only the graphs found and checked by then are used.
    """
    program = Program.from_problem(problem, deadline)
    circuit = _add_penalty_atoms(program.circuit, len(best.variables))
    local_search = LocalSearch(problem, deadline, circuit)
    graph_masks = [to_adjacency_masks(best)]
    if not program.preferences:  # with weak constraints, equal patterns may differ in cost
        with suppress(DeadlineExceededError):
            _collect_nearby_optima(local_search, circuit, draws, graph_masks)
    candidates = np.array(
        [local_search.compute_satisfied_masks(edges)[1] for edges in np.unique(graph_masks, axis=0)]
    )
    if program.rules:
        feasible = local_search.compute_satisfied_masks(graph_masks[0])[1][None]
        with suppress(DeadlineExceededError):
            graphs = [
                from_adjacency_masks(masks[:ANCESTOR], best.variables) for masks in candidates
            ]
            feasible = candidates[check_graphs_feasible(problem, graphs, deadline)]
        candidates = feasible
    distances = np.array(
        [_compute_hamming_distances(masks, draws.features) for masks in candidates]
    )
    is_nearest = distances == distances.min(axis=0)
    weights = is_nearest / is_nearest.sum(axis=0) @ draws.weights
    order = np.argsort(distances @ draws.weights, kind="stable")
    return candidates[order], weights[order]


def _collect_nearby_optima(
    local_search: LocalSearch, circuit: Circuit, draws: PosteriorDraws, graph_masks: list[Ints]
) -> None:
    """Append to `graph_masks` graphs near `draws` with the separation pattern of its first entry.

    Draws that already have the pattern are added first. Simulated annealing within the pattern then
    moves towards the posterior means, and from the best such graph towards individual draws. The
    penalties in `circuit` are overwritten for each target.
    """
    pattern, variable_count = (
        local_search.evaluate_connections(graph_masks[0]),
        graph_masks[0].shape[1],
    )
    objective = local_search.create_objective(pattern, np.ones(len(pattern)))._replace(
        weak_constraint_factor=_PENALTY_SCALE
    )

    def resample_systematically(count: int) -> Ints:
        """Return the relation masks of `count` draws at evenly spaced quantiles of the weights."""
        indices = np.searchsorted(np.cumsum(draws.weights), (np.arange(count) + 0.5) / count)
        return draws.features[indices]

    def add_if_pattern_matches(edges: Ints) -> None:
        """Append the adjacency masks `edges` to `graph_masks` if they have `pattern`."""
        local_search.deadline.raise_if_expired()
        if (local_search.evaluate_connections(edges) == pattern).all():
            graph_masks.append(edges)

    def anneal_towards(target: Floats, start: Ints) -> None:
        """Anneal from the graph `start` towards the relation probabilities `target`."""
        penalties = np.rint(_MAX_PENALTY * (2 * target[:LINKED].ravel() - 1)).astype(np.int64)
        circuit.costs[:, 0] = circuit.costs[:, 0] & ~1 | (penalties > 0)
        circuit.costs[:, 1] = np.abs(penalties)
        edges = start.copy()
        step_count, temperature = STEPS_PER_PAIR * variable_count**2, _MAX_PENALTY * _PENALTY_SCALE
        if local_search.run_annealing(edges, objective, step_count, temperature) < 1:
            add_if_pattern_matches(edges)

    for edges in np.unique(resample_systematically(MAX_CHECKED_DRAWS)[:, :ANCESTOR], axis=0):
        add_if_pattern_matches(edges)
    count = min(MAX_TARGETS, 4 * WORK_PER_CALL // local_search.estimate_max_work(STEPS_PER_PAIR))
    for _ in range(1 + count // 4):
        distances = [
            np.abs(
                unpack_masks(local_search.compute_satisfied_masks(masks)[1]) - draws.probabilities
            ).sum()
            for masks in graph_masks
        ]
        anneal_towards(draws.probabilities, centre := graph_masks[np.argmin(distances)])
    for target in unpack_masks(resample_systematically(count)):
        anneal_towards(target.astype(np.float64), centre)


def _add_penalty_atoms(circuit: Circuit, variable_count: int) -> Circuit:
    """Return `circuit` with a cost term for each edge, latent confounder and ancestor relation.

    The new terms replace any existing ones and have weight 0 until the caller sets them.
    """
    relations = np.indices((LINKED, variable_count, variable_count)).reshape(3, -1).T
    atoms = circuit.atom_count + np.arange(len(relations))
    inputs = np.vstack([circuit.inputs, np.column_stack([atoms, relations])])
    costs = np.column_stack([2 * atoms, np.zeros_like(atoms)])
    return circuit._replace(inputs=inputs, costs=costs, atom_count=int(atoms[-1]) + 1)


def _compute_hamming_distances(masks: Ints, other_masks: Ints) -> Ints:
    """Return the number of relations in which `masks` differs from each entry of `other_masks`."""
    return np.asarray(np.bitwise_count(other_masks ^ masks).sum(axis=(1, 2), dtype=np.int64))
