"""Graphs as arrays of bit masks, and the kernels that compute their relations.

*Adjacency masks* have shape (2, node_count): bit y of `edges[CHILDREN, x]` means x → y, and bit y
of `edges[SPOUSES, x]` means x ↔ y. *Relation masks* add the rows `ANCESTOR` (x is an ancestor of y)
and `LINKED` (no set separates x and y).
"""

from collections.abc import Iterable, Sequence

import numpy as np

from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Separation
from causal_asp.core.statements import Bools, Ints, list_mask_members
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_trailing_zeros

CHILDREN, SPOUSES = 0, 1
# The row order of relation masks.
RELATION_KINDS = (Kind.EDGE, Kind.CONFOUNDER, Kind.ANCESTOR, Kind.LINKED)
ANCESTOR, LINKED = 2, 3


def to_adjacency_masks(graph: Graph) -> Ints:
    """Return the adjacency masks of `graph`, shape (2, node_count), in the order of its
    variables.
    """
    node_indices = {name: index for index, name in enumerate(graph.variables)}
    edges = np.zeros((2, len(node_indices)), np.int64)
    for x, y in graph.directed:
        edges[CHILDREN, node_indices[x]] |= 1 << node_indices[y]
    for x, y in graph.bidirected:
        edges[SPOUSES, node_indices[x]] |= 1 << node_indices[y]
        edges[SPOUSES, node_indices[y]] |= 1 << node_indices[x]
    return edges


def from_adjacency_masks(edges: Ints, variables: Sequence[str]) -> Graph:
    """Return the graph over `variables` that has the adjacency masks `edges`."""
    directed, bidirected = (
        [(x, y) for x, mask in enumerate(row) for y in list_mask_members(mask)]
        for row in edges.tolist()
    )
    return Graph.from_indices(variables, directed, bidirected)


@jit_kernel
def compute_descendants(edges: Ints, output: Ints, row: int) -> None:
    """Write to `output[row, x]` the mask of the nodes that x reaches by a nonempty directed path in
    `edges`, using Warshall's transitive closure algorithm.
    """
    node_count = edges.shape[1]
    for x in range(node_count):
        output[row, x] = edges[CHILDREN, x]
    for via in range(node_count):
        via_descendants = output[row, via]
        for x in range(node_count):
            output[row, x] |= via_descendants & -(output[row, x] >> via & 1)


@jit_kernel
def confound_cycles(edges: Ints, scratch: Ints, row: int) -> None:
    """Add x ↔ y to `edges` for each x → y on a cycle, which reduces σ-separation to d-separation.

    `scratch[row]` is overwritten with the descendant masks.
    """
    compute_descendants(edges, scratch, row)
    for x in range(edges.shape[1]):
        for y in iter_set_bits(edges[CHILDREN, x]):
            if scratch[row, y] >> x & 1:
                edges[SPOUSES, x] |= 1 << y
                edges[SPOUSES, y] |= 1 << x


@jit_kernel
def _find_collider_reachable(edges: Ints, x: int, ancestral_mask: int) -> int:
    """Return the mask of the nodes in `ancestral_mask` that are reachable from `x` or one of its
    children by bidirected edges within `ancestral_mask`. These can be colliders on an inducing path
    from `x`.
    """
    visited = frontier = (1 << x | edges[CHILDREN, x]) & ancestral_mask
    while frontier:
        discovered = edges[SPOUSES, count_trailing_zeros(frontier)] & ancestral_mask & ~visited
        visited |= discovered
        frontier = frontier & frontier - 1 | discovered
    return int(visited)


@jit_kernel
def fill_relation_masks(edges: Ints, is_sigma: bool, include_links: bool, relations: Ints) -> None:
    """Write the relation masks of the graph `edges` to `relations`, shape (4, node_count).

    The row `LINKED` is computed only if `include_links`. A pair is linked if an inducing path joins
    it, under σ-separation if `is_sigma` and under d-separation otherwise.
    """
    node_count = edges.shape[1]
    for x in range(node_count):
        relations[CHILDREN, x], relations[SPOUSES, x] = edges[CHILDREN, x], edges[SPOUSES, x]
    compute_descendants(edges, relations, ANCESTOR)
    if not include_links:
        return
    if is_sigma:
        confound_cycles(relations, relations, ANCESTOR)
    for x in range(node_count):
        relations[LINKED, x] = 0
        for y in range(x):
            ancestral_mask = pair_mask = 1 << x | 1 << y
            for z in range(node_count):
                ancestral_mask |= (relations[ANCESTOR, z] & pair_mask != 0) << z
            if _find_collider_reachable(relations, x, ancestral_mask) & (
                1 << y | edges[CHILDREN, y]
            ):
                relations[LINKED, x] |= 1 << y
                relations[LINKED, y] |= 1 << x
    for x in range(node_count):
        relations[SPOUSES, x] = edges[SPOUSES, x]


def compute_relation_matrices(
    graph: Graph, separation: Separation = Separation.D
) -> dict[Kind, Bools]:
    """Return, for each relation kind, the Boolean matrix whose entry [x, y] is true if the relation
    holds from x to y in `graph`. `separation` affects only `Kind.LINKED`.
    """
    node_count = len(graph.variables)
    relations = np.zeros((len(RELATION_KINDS), node_count), np.int64)
    fill_relation_masks(to_adjacency_masks(graph), separation == Separation.SIGMA, True, relations)
    return dict(
        zip(RELATION_KINDS, relations[:, :, None] >> np.arange(node_count) & 1 == 1, strict=True)
    )


def filter_satisfied_claims(graph: Graph, claims: Iterable[Claim], problem: Problem) -> list[Claim]:
    """Return the `claims` that are true in `graph`, under the separation criterion of `problem`."""
    relations, node_indices = (
        compute_relation_matrices(graph, problem.settings.separation),
        problem.variable_index,
    )
    rows = {kind: matrix.tolist() for kind, matrix in relations.items()}
    return [
        claim
        for claim in claims
        if rows[claim.kind][node_indices[claim.x]][node_indices[claim.y]] == claim.holds
    ]
