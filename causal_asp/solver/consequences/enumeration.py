"""The cheapest equivalence classes, for `--top`.

Two graphs are equivalent if they violate the same statements of nonzero weight. The search is
asked for any new class that is cheaper than the last one listed, until there is none.
"""

from collections.abc import Iterator

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import INFINITE_COST, Candidate
from causal_asp.core.statements import Bools, Ints
from causal_asp.kernels.adjacency import to_adjacency_masks
from causal_asp.solver.grounding.equivalence_class import EquivalenceClass
from causal_asp.solver.search.optimiser import BoundOptimiser
from causal_asp.solver.search.search import Search

MAX_NEIGHBOURS = 1_000


def enumerate_classes(
    search: Search, class_count: int, solutions: list[Candidate], deadline: Deadline
) -> None:
    """Keep in `solutions` the cheapest graph of each of the `class_count` cheapest known classes.

    The first is the incumbent of `search`. On return, no other class is cheaper than the last.
    """
    problem = search.enumeration_problem
    optimiser = search.get_optimiser(deadline, problem)
    subproblem = optimiser.create_subproblem(INFINITE_COST)
    neighbours: list[tuple[int, Ints, Bools]] = []  # unchecked, the cheapest last

    def add_solution(candidate: Candidate) -> None:
        subproblem.exclude_pattern(candidate.connected)
        if solutions and search.program and search.program.preferences:
            ties = EquivalenceClass(problem, candidate, deadline)
            minimum = ties.find_minimum([ties.solver.cost_terms.get(0, ())])
            candidate = minimum[0] if minimum else candidate
        solutions[:] = sorted([*solutions, candidate], key=lambda each: each.cost)[:class_count]
        if len(solutions) == class_count:
            subproblem.cutoff = solutions[-1].cost
        if fast:
            neighbours.extend(_iter_neighbours(fast, candidate.graph))
            neighbours.sort(key=lambda neighbour: -neighbour[0])
            del neighbours[:-MAX_NEIGHBOURS]

    fast = optimiser.get_annealing_optimiser()
    add_solution(search.incumbent.get_candidate())
    while True:
        if fast and neighbours and neighbours[-1][0] < subproblem.cutoff:
            _, adjacency, connected = neighbours.pop()
            if not subproblem.is_excluded(connected):
                with fast.annealer.with_constraints(deadline):
                    checked = fast.model_check.check_graph(adjacency, connected, (), fast.annealer)
                if checked and checked.cost < subproblem.cutoff:
                    add_solution(checked)
        elif found := optimiser.find_graph(subproblem, deadline):
            add_solution(found.get_candidate())
        else:
            return


def _iter_neighbours(optimiser: BoundOptimiser, graph: Graph) -> Iterator[tuple[int, Ints, Bools]]:
    """Yield each graph that differs from `graph` in one edge, whether or not it is feasible.

    Each has a lower bound on its cost under `optimiser`, its adjacency masks and its pattern.
    """
    size = len(graph.variables)
    for is_bidirected, x, y in np.argwhere([~np.eye(size, dtype=np.bool_), np.tri(size, k=-1)]):
        adjacency = to_adjacency_masks(graph)
        adjacency[is_bidirected, x] ^= 1 << y
        adjacency[is_bidirected, y] ^= is_bidirected << x
        connected = optimiser.annealer.evaluate_connections(adjacency)
        yield optimiser.relaxation.problem.compute_cost(connected), adjacency, connected
