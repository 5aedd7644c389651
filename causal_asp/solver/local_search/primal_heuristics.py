"""Primal heuristics: the start graphs, temperatures and step counts of the annealing runs.

A temperature is a fraction of the cost per variable, which is about the cost of one wrong edge.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causal_asp.core.settings import Model
from causal_asp.core.statements import Ints
from causal_asp.solver.local_search.annealer import LocalSearch
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_types import AtomType

TEMPERATURE = 0.02
LP_WORK_PER_STEP = 80  # LP-guided annealing takes a small fraction of the time of the node's LP
SHORT_RUN, LONG_RUN = 10, 150  # annealing steps per ordered pair of variables
POPULATION_SIZE = 12
OFFSPRING_TEMPERATURES = 0.002, 0.03
MAX_WORK_FRACTION, MIN_WORK_FRACTION = 0.5, 0.02  # of the LP's work
INITIAL_LP_WORK = 2e8  # about a second, in which most problems are solved without offspring
MAX_STALL_GENERATIONS = 40
# Under rules with choices, the LP is a poor guide and a move changes many edges.
CHOICE_TEMPERATURE_FACTOR, CHOICE_WORK_FACTOR = 16, 4


class Proposal(NamedTuple):
    """A graph as adjacency masks, with its cost under the annealer's objective."""

    adjacency: Ints
    cost: float


class Population:
    """The population of a memetic algorithm (Moscato 1989).

    An offspring has one parent's edges within a random subset of the variables and the other
    parent's elsewhere, and is annealed briefly. A population that has converged is replaced.
    """

    def __init__(self) -> None:
        self._members: dict[int, Ints] = {}  # keyed by cost, which excludes equivalent graphs
        self._min_cost, self._work_budget = math.inf, -INITIAL_LP_WORK
        self._generation = self._last_improvement = self._last_insertion = 0

    def add_member(self, proposal: Proposal) -> None:
        """Insert `proposal` if it is among the `POPULATION_SIZE` cheapest distinct costs."""
        adjacency, cost = proposal
        if cost < self._min_cost - 0.5:
            self._min_cost, self._last_improvement = cost, self._generation
        if math.isfinite(cost) and round(cost) not in self._members:
            members = self._members | {round(cost): adjacency}
            self._members = dict(sorted(members.items())[:POPULATION_SIZE])
            if round(cost) in self._members:
                self._last_insertion = self._generation

    def iter_offspring(self, node: Node, annealer: LocalSearch, lp_work: int) -> Iterator[Proposal]:
        """Yield offspring for a fraction of `lp_work`, the work spent on the LP of `node`.

        The fraction decays while the best cost does not improve.
        """
        self._work_budget += lp_work * (CHOICE_WORK_FACTOR if annealer.has_choices else 1)
        while self._work_budget > 0:
            work_before, self._generation = annealer.total_work, self._generation + 1
            yield self._create_offspring(node, annealer)
            decay = min(1, (self._last_improvement + MAX_STALL_GENERATIONS) / self._generation)
            fraction = max(MAX_WORK_FRACTION * decay**2, MIN_WORK_FRACTION)
            self._work_budget -= (annealer.total_work - work_before) / fraction

    def _create_offspring(self, node: Node, annealer: LocalSearch) -> Proposal:
        """Return an annealed crossover, or a rounding of `node` while the population is small."""
        if self._generation - self._last_insertion > MAX_STALL_GENERATIONS:
            self._members, self._last_insertion = {}, self._generation
        members, size = [*self._members.items()], node.relaxation.variable_index.node_count
        if len(members) < (1 if annealer.has_choices else POPULATION_SIZE):
            return improve_graph(round_lp_solution(node, annealer), annealer, SHORT_RUN)
        rng = annealer.rng
        (cost, first), (_, second) = (members[k] for k in rng.integers(len(members), size=2))
        temperature = np.exp(rng.uniform(*np.log(OFFSPRING_TEMPERATURES))) * cost / size
        if annealer.has_choices:  # no choices are known for a crossover
            temperature *= CHOICE_TEMPERATURE_FACTOR
            return _anneal_cost(first.copy(), annealer, LONG_RUN * size**2, temperature)
        is_inside = rng.random(size) < rng.uniform(0.3, 0.8)
        mask = is_inside * (is_inside << np.arange(size)).sum()
        adjacency = first & mask | second & ~mask
        return _anneal_cost(adjacency, annealer, SHORT_RUN * size**2, temperature)


def is_nearly_integral(node: Node) -> bool:
    """Return whether most of the separation in the LP solution of `node` is integral.

    Otherwise no graph resembles that solution, and it is a poor guide for annealing.
    """
    values = node.lp_solution[node.relaxation.variable_index.statement_variables]
    return bool(2 * np.minimum(values, 1 - values).sum() <= values.sum())


def improve_graph(adjacency: Ints, annealer: LocalSearch, steps_per_pair: int) -> Proposal:
    """Return a copy of `adjacency` after a greedy descent and then annealing.

    The cost after the descent sets the temperature.
    """
    size = adjacency.shape[1]
    adjacency, cost = _anneal_cost(adjacency.copy(), annealer, steps_per_pair * size**2 // 5, 0)
    temperature = TEMPERATURE * min(cost, 1e18) / size
    return _anneal_cost(adjacency, annealer, steps_per_pair * size**2, temperature)


def anneal_from_lp_solution(node: Node, annealer: LocalSearch, lp_work: int) -> Proposal:
    """Anneal towards the LP solution of `node`, then on the true weights.

    The number of steps grows with `lp_work`, the work spent on the node's LP.
    """
    relaxation, merged = node.relaxation, node.relaxation.problem.merged
    adjacency, size = round_lp_solution(node, annealer), relaxation.variable_index.node_count
    step_count = SHORT_RUN * size**2 // 2 + lp_work // annealer.work_per_step // LP_WORK_PER_STEP
    values = node.lp_solution[relaxation.variable_index.statement_variables]
    integrality = np.abs(2 * values - 1) * (merged.weight > 0)
    distance = annealer.create_objective(values < 0.5, integrality)
    temperature = TEMPERATURE * integrality.sum() / size**2
    annealer.run_annealing(adjacency, distance, step_count, temperature, cutoff=1e-6)
    temperature = TEMPERATURE * (node.lower_bound - relaxation.problem.offset) / size
    return _anneal_cost(adjacency, annealer, step_count, temperature)


def round_lp_solution(node: Node, annealer: LocalSearch) -> Ints:
    """Return the adjacency masks of a randomised rounding of the LP solution of `node`.

    Pairs that no set separates are adjacent. An edge points away from the more likely ancestor,
    or is bidirected if neither end is likely to be one.
    """
    index, solution, rng = node.relaxation.variable_index, node.lp_solution, annealer.rng
    size, model = index.node_count, node.relaxation.problem.settings.model
    x, y = np.indices((size, size))
    ancestor_variables = index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y)
    ancestry = np.where(x != y, solution[ancestor_variables], 0)
    ancestry += rng.normal(0, 0.05, ancestry.shape)
    is_adjacent = index.compute_max_separation(solution) < rng.uniform(0.3, 0.7)
    rank = ancestry.sum(axis=1) - ancestry.sum(axis=0)
    forward = ancestry > ancestry.T if model == Model.CYCLIC else rank[x] > rank[y]
    confounded = (np.maximum(ancestry, ancestry.T) < rng.uniform(0.1, 0.5)) & (model != Model.DAG)
    has_edge = np.stack([forward & ~confounded, confounded]) & is_adjacent & (x != y)
    return np.asarray((has_edge << y).sum(axis=2))


def _anneal_cost(
    adjacency: Ints, annealer: LocalSearch, step_count: int, temperature: float
) -> Proposal:
    """Anneal `adjacency` in place on the true weights, and return it with its cost."""
    cost = annealer.run_annealing(adjacency, annealer.default_objective, step_count, temperature)
    return Proposal(adjacency, cost)
