"""Backward elimination of the best graph's edges that are probably false positives.

The adaptive weights accept a dependence at p-values up to 0.16, which suits the recovery of weak
edges. But an effect that one independence identifies would then be lost in up to one table of six.
"""

from dataclasses import replace

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.graph import Graph, Kind, Pair
from causal_asp.core.graph_check import SIGNIFICANCE_LEVEL
from causal_asp.core.incumbent import Incumbent
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import ResultData, Verdict
from causal_asp.kernels.d_separation import compute_connections
from causal_asp.solver.certificate.audit import iter_audit_violations
from causal_asp.solver.consequences.state import ConsequenceState, OptimalGraphs


def prune_contested_links(
    result: ResultData, graph: Graph, problem: Problem, kept_pair: Pair
) -> tuple[Graph, tuple[Pair, ...]]:
    """Return `graph` without the edges of some pairs other than `kept_pair`, and those pairs.

    A pair is removed, least probable first, if the posterior in `result` contests its adjacency,
    no test of `problem` rejects an independence that the removal implies at `SIGNIFICANCE_LEVEL`,
    and the hard constraints still hold.
    """
    statements, separation = problem.statements, problem.settings.separation
    if statements.p_value is None or result.edits:
        return graph, ()
    rejected = statements.select_rows(np.flatnonzero(~(statements.p_value > SIGNIFICANCE_LEVEL)))
    connected, removed_pairs = compute_connections(graph, rejected, separation), list[Pair]()
    links = (f for f in result.features if f.kind == Kind.LINKED and f.verdict == Verdict.ALWAYS)
    for link in sorted((f for f in links if f.contested), key=lambda f: f.probability or 0):
        pair = {link.x, link.y}
        pruned = replace(
            graph,
            directed=tuple(edge for edge in graph.directed if {*edge} != pair),
            bidirected=tuple(edge for edge in graph.bidirected if {*edge} != pair),
        )
        if (
            pair != {*kept_pair}
            and pruned != graph
            and np.array_equal(compute_connections(pruned, rejected, separation), connected)
            and not any(iter_audit_violations(pruned, problem))
        ):
            graph, removed_pairs = pruned, [*removed_pairs, (link.x, link.y)]
    return graph, tuple(removed_pairs)


def build_equivalence_class(graph: Graph, problem: Problem) -> OptimalGraphs:
    """Return the allowed graphs that satisfy the same statements of `problem` as `graph`."""
    member = Incumbent(Deadline())
    member.connected = compute_connections(graph, problem.merged, problem.settings.separation)
    member.graph, member.cost = graph, problem.compute_cost(member.connected)
    consequences = ConsequenceState(problem.variables, member)
    consequences.apply_background_knowledge(problem.knowledge)
    return OptimalGraphs(problem, consequences, True)
