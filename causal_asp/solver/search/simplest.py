"""The choice among tied graphs: one with few edges, by annealing and core-guided optimisation.

The budgets count work and not seconds, so that a run is repeatable. The result is therefore the
simplest graph that was found, with no proof.
"""

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.incumbent import Incumbent
from causal_asp.kernels.adjacency import to_adjacency_masks
from causal_asp.solver.grounding.equivalence_class import EquivalenceClass
from causal_asp.solver.search.optimiser import BoundOptimiser

STEPS_PER_PAIR = 30
CONFLICT_LIMIT = 300  # for each solve call
MAX_GROUND_RULES = 4_000  # a statement on n variables grounds about n² rules
_EDGE_PENALTY = 1 / 4096  # all edges together weigh less than one wrong connection


def minimise_edge_count(
    optimiser: BoundOptimiser, incumbent: Incumbent, deadline: Deadline
) -> None:
    """Replace the graph of `incumbent` by an equivalent one with fewer edges, if one is found.

    `optimiser` supplies the problem, the annealer and the model check.
    """
    problem, annealer, member = optimiser.problem, optimiser.annealer, incumbent.get_candidate()
    adjacency, pair_count = to_adjacency_masks(member.graph), len(problem.variables) ** 2
    objective = annealer.create_objective(member.connected, problem.active_mask.astype(np.int64))
    objective = objective._replace(edge_penalty=_EDGE_PENALTY)
    with annealer.with_constraints(deadline):
        annealer.run_annealing(adjacency, objective, STEPS_PER_PAIR * pair_count, _EDGE_PENALTY / 2)
        connected = annealer.evaluate_connections(adjacency)
        annealed = optimiser.model_check.check_graph(adjacency, connected, (), annealer)
    is_tied = annealed and not (connected != member.connected)[problem.active_mask].any()
    if annealed and is_tied and annealed.cost == member.cost:
        member = min(member, annealed, key=lambda candidate: candidate.graph.edge_count)
        incumbent.replace_graph(member)
    ties = EquivalenceClass(problem, member, deadline)
    edges = [(literal, 1) for literal in ties.solver.edge_literals.values()]
    ties.solver.add_nogood([-ties.solver.add_at_most(edges, member.graph.edge_count - 1)])
    if minimum := ties.find_minimum([edges], CONFLICT_LIMIT, MAX_GROUND_RULES / pair_count):
        incumbent.replace_graph(minimum[0])
