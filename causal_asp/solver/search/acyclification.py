"""When a problem under σ-separation can be searched as an acyclic one.

An *acyclification* of a graph gives each node the parents of its whole strongly connected
component, confounds two components wholly if any of their members are, and replaces the edges
inside one by confounders and any acyclic arrows. Its d-separations are the graph's σ-separations.
It adds no ancestor, and for any one ancestor relation of the graph there is one that keeps it
(see Mooij and Claassen, "Constraint-Based Causal Discovery using Partial Ancestral Graphs in the
presence of Cycles", 2020).

So if the acyclifications of an allowed graph are allowed, both classes have the same answers to
the statements, and the same least cost for each ancestral claim. Edges and confounders differ.
"""

from dataclasses import replace

import numpy as np

from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation
from causal_asp.solver.grounding.rule_classification import Program


def acyclify_if_exact(problem: Problem) -> Problem:
    """Return `problem` over acyclic graphs if that keeps every optimal cost, else `problem`."""
    settings = problem.settings
    is_exact = (
        (settings.model, settings.separation) == (Model.CYCLIC, Separation.SIGMA)
        and "acyclification" not in settings.without
        and not problem.merged.intervened.any()  # an intervention opens cycles
        and Program.from_problem(problem).preserves_semantics
        and not Program.from_problem(problem).has_rules
        and _preserves_knowledge(problem)
    )
    if not is_exact:
        return problem
    return replace(problem, settings=replace(settings, model=Model.ACYCLIC))


def _preserves_knowledge(problem: Problem) -> bool:
    """Return whether acyclification preserves every claim of the knowledge of `problem`.

    Links and forbidden ancestors are always preserved. Other claims may depend on the cycles.
    """
    identity = np.eye(len(problem.variables), dtype=np.bool_)
    is_claimed = {
        (kind, holds): np.zeros_like(identity) for kind in Kind for holds in (False, True)
    }
    for claim in (claim for premise in problem.knowledge for claim in premise.claims):
        x, y = problem.variable_index[claim.x], problem.variable_index[claim.y]
        is_claimed[claim.kind, claim.holds][x, y] = True
        is_claimed[claim.kind, claim.holds][y, x] |= claim.kind.is_symmetric
    arrows = ~(identity | is_claimed[Kind.EDGE, False] | is_claimed[Kind.ANCESTOR, False])
    paths = (
        np.linalg.matrix_power(arrows | identity, len(identity)) & ~is_claimed[Kind.ANCESTOR, False]
    )
    may_share_cycle = paths & paths.T & ~identity
    component, arcs = may_share_cycle | identity, ~(identity | is_claimed[Kind.CONFOUNDER, False])
    violations = (
        is_claimed[Kind.EDGE, False] & (arrows @ component | may_share_cycle),
        is_claimed[Kind.CONFOUNDER, False] & (component @ arcs @ component | may_share_cycle),
        is_claimed[Kind.EDGE, True] & may_share_cycle,
        is_claimed[Kind.ANCESTOR, True] & may_share_cycle.any(axis=1, keepdims=True),
    )
    return not np.any(violations) and all(p.max_degree is None for p in problem.knowledge)
