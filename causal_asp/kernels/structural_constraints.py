"""Structural constraints on a graph, and their evaluation for local search and MCMC.

Graphs are passed as the relation masks of `adjacency.fill_relation_masks`. *Claim masks* have shape
(2, kind, node_count): bit y of `[1, kind, x]` claims that the relation holds from x to y, and bit y
of `[0, kind, x]` claims that it does not.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causal_asp.core.graph import Claim
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model
from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import ANCESTOR, CHILDREN, LINKED, RELATION_KINDS, SPOUSES
from causal_asp.kernels.circuit import CONJUNCTION, Circuit
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.simd import count_bits

RELATION_KIND_COUNT = len(RELATION_KINDS)


class StructuralConstraints(NamedTuple):
    """The graph class, background knowledge and user rules, in a form that kernels can read."""

    claim_masks: Ints  # [forbidden or required, kind, x]
    nogoods: Ints  # [nogood, absent or present, kind, x]: forbidden combinations of edges
    is_acyclic: bool
    is_dag: bool
    max_degree: int
    needs_links: bool
    circuit: Circuit
    margins: Ints  # scratch: the margin of each literal of the circuit


def to_claim_masks(claims: Iterable[Claim], problem: Problem) -> Ints:
    """Return `claims` as claim masks, shape (2, kind, node_count), over the variables of
    `problem`.
    """
    node_indices = problem.variable_index
    claim_masks = np.zeros((2, len(RELATION_KINDS), len(node_indices)), np.int64)
    for claim in claims:
        claim_masks[int(claim.holds), RELATION_KINDS.index(claim.kind), node_indices[claim.x]] |= (
            1 << node_indices[claim.y]
        )
    return claim_masks


def build_structural_constraints(
    problem: Problem, circuit: Circuit, claim_masks: Ints
) -> StructuralConstraints:
    """Return the constraints that combine the graph class and degree limit of `problem` with the
    user rules in `circuit` and the claims in `claim_masks`. They contain no nogoods.
    """
    node_count, model = len(problem.variables), problem.settings.model
    degrees = [
        premise.max_degree for premise in problem.knowledge if premise.max_degree is not None
    ]
    return StructuralConstraints(
        claim_masks,
        np.zeros((0, 2, 2, node_count), np.int64),
        model != Model.CYCLIC,
        model == Model.DAG,
        min([node_count, *degrees]),
        bool(claim_masks[:, LINKED].any() or LINKED in circuit.inputs[:, 1]),
        circuit,
        np.empty(2 * circuit.atom_count, np.int64),
    )


@jit_kernel
def count_violations(relations: Ints, constraints: StructuralConstraints) -> tuple[int, int]:
    """Return the violation count and the weak-constraint cost of the graph with masks `relations`.

    The count is 0 if the graph is not known to violate any of `constraints`, and grows with the
    distance from feasibility. The cost is a lower bound, in which a missed reward counts as a
    positive cost. `constraints.margins` is overwritten.
    """
    node_count = relations.shape[1]
    claim_masks, nogoods, is_acyclic, _, max_degree, _, circuit, margins = constraints
    violation_count = 0
    for x in range(node_count):
        violation_count += node_count if is_acyclic and relations[ANCESTOR, x] >> x & 1 else 0
        for kind in range(RELATION_KIND_COUNT):
            relation_mask = relations[kind, x]
            violation_count += count_bits(
                relation_mask & claim_masks[0, kind, x] | ~relation_mask & claim_masks[1, kind, x]
            )
    if max_degree < node_count:
        for x in range(node_count):
            neighbours = relations[CHILDREN, x] | relations[SPOUSES, x]
            for y in range(node_count):
                neighbours |= (relations[CHILDREN, y] >> x & 1) << y
            violation_count += max(0, count_bits(neighbours) - max_degree)
    for nogood in range(len(nogoods)):
        mismatches = 0
        for kind in range(2):
            for x in range(node_count):
                mismatches |= relations[kind, x] & nogoods[nogood, 0, kind, x]
                mismatches |= ~relations[kind, x] & nogoods[nogood, 1, kind, x]
        violation_count += mismatches == 0

    inputs, gates, terms, costs, _ = circuit
    for literal in range(len(margins)):
        margins[literal] = -1
    for k in range(len(inputs)):
        atom, kind, x, y = inputs[k, 0], inputs[k, 1], inputs[k, 2], inputs[k, 3]
        margins[2 * atom] = (relations[kind, x] >> y & 1) - 1
        margins[2 * atom + 1] = -(relations[kind, x] >> y & 1)
    end, head_true, head_false = 0, CONJUNCTION, -CONJUNCTION
    for gate in range(len(gates)):
        atom, bound, start, end = gates[gate, 0], gates[gate, 1], end, gates[gate, 2]
        if bound == CONJUNCTION:
            true_margin, false_margin = 0 if start == end else -CONJUNCTION, -1
            for k in range(start, end):
                true_margin = min(true_margin, margins[terms[k, 0]])
                false_margin = max(false_margin, margins[terms[k, 0] ^ 1])
        else:
            true_margin, false_margin = -bound, bound - 1
            for k in range(start, end):
                true_margin += terms[k, 1] * (margins[terms[k, 0]] >= 0)
                false_margin -= terms[k, 1] * (margins[terms[k, 0] ^ 1] < 0)
        if atom == 0:
            violation_count += max(0, true_margin + 1)
            continue
        # An atom stays unknown until all of its gates are evaluated, since they may depend on it.
        head_true, head_false = max(head_true, true_margin), min(head_false, false_margin)
        if gate + 1 == len(gates) or gates[gate + 1, 0] != atom:
            margins[2 * atom], margins[2 * atom + 1] = head_true, head_false
            head_true, head_false = CONJUNCTION, -CONJUNCTION
    weak_cost = 0
    for k in range(len(costs)):
        weak_cost += costs[k, 1] * (margins[costs[k, 0]] >= 0)
    return violation_count, weak_cost


@jit_kernel
def satisfies_any_claim(relations: Ints, claim_masks: Ints) -> bool:
    """Return whether the graph with masks `relations` satisfies at least one claim in
    `claim_masks`.
    """
    satisfied = 0
    for kind in range(RELATION_KIND_COUNT):
        for x in range(relations.shape[1]):
            relation_mask = relations[kind, x]
            satisfied |= (
                ~relation_mask & claim_masks[0, kind, x] | relation_mask & claim_masks[1, kind, x]
            )
    return satisfied != 0
