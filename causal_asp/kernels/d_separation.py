"""Bit-parallel evaluation of d-separation and σ-separation queries.

x and y are d-connected given S if they are joined by a walk whose colliders are all in S and whose
non-colliders are all outside S. Each bit lane of a vector computes reachability by such walks for
one pair of source and conditioning set. A *block* is one vector of 512 lanes.

Results use the *bit layout* [block, target node, lane], flattened and packed into 64-bit words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_asp.core.graph import Graph
from causal_asp.core.settings import Separation
from causal_asp.core.statements import Bools, Ints, Statements
from causal_asp.kernels import simd
from causal_asp.kernels.adjacency import CHILDREN, SPOUSES, confound_cycles, to_adjacency_masks
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import (
    VECTOR_BITS,
    and_not,
    count_trailing_zeros,
    load_vector,
    store_vector,
)

_PARENTS, _SCRATCH = 2, 3


class PackedQueries(NamedTuple):
    """Separation queries packed into blocks of bit lanes.

    Each block is a random sample of the queries of one intervention regime. The scratch buffers are
    modified during evaluation, so each thread needs its own copies.
    """

    intervened: Ints  # [block]: the mask of intervened nodes
    source_lanes: Ints  # [block, node]: the lanes whose source is the node
    conditioning_lanes: Ints  # [block, node]: the lanes that condition on the node
    is_sigma: bool
    exit_lanes: Ints  # scratch [tail or head, node]: the lanes that may leave the node by that mark
    intervened_graph: Ints  # scratch: the masks written by `_apply_intervention`


def pack_queries(statements: Statements, separation: Separation) -> tuple[PackedQueries, Ints]:
    """Return the queries of `statements` packed for evaluation under `separation`, and the index of
    each statement's result in the bit layout.

    Statements with the same x, conditioning set and regime share a lane.
    """
    node_count = len(statements.variables)
    bit_indices = np.zeros(len(statements), np.int64)
    block_regimes: list[int] = []
    padded_keys = []
    for intervened in np.unique(statements.intervened).tolist():
        in_regime = statements.intervened == intervened
        query_keys = statements.given[in_regime] * 64 + statements.x[in_regime]
        keys, lane = np.unique(query_keys, return_inverse=True)
        permutation = np.random.default_rng(0).permutation(len(keys))
        keys, lane = (
            keys[np.argsort(permutation)],
            permutation[lane] + len(block_regimes) * VECTOR_BITS,
        )
        bit_indices[in_regime] = (
            lane // VECTOR_BITS * node_count + statements.y[in_regime]
        ) * VECTOR_BITS + lane % VECTOR_BITS
        block_regimes += [intervened] * -(-len(keys) // VECTOR_BITS)
        padded_keys.append(np.pad(keys, (0, -len(keys) % VECTOR_BITS)))
    keys = np.concatenate([np.zeros(0, np.int64), *padded_keys]).reshape(-1, 1, VECTOR_BITS)
    nodes = np.arange(node_count)[:, None]
    queries = PackedQueries(
        np.array(block_regimes, np.int64),
        simd.pack_into_vectors(keys % 64 == nodes),
        simd.pack_into_vectors(keys // 64 >> nodes & 1 == 1),
        separation == Separation.SIGMA,
        simd.allocate_vectors(2, node_count, dtype=np.int64),
        np.zeros((4, node_count), np.int64),
    )
    return queries, bit_indices


def scatter_to_bit_layout(
    queries: PackedQueries, bit_indices: Ints, values: NDArray[Any]
) -> NDArray[Any]:
    """Return an array with one entry per bit of the bit layout of `queries`, with `values[i]` at
    `bit_indices[i]` and 0 elsewhere.
    """
    scattered = np.zeros((queries.source_lanes.size * 64, *values.shape[1:]), values.dtype)
    scattered[bit_indices] = values
    return scattered


def pack_into_words(flags: Bools) -> Ints:
    """Pack the Boolean vector `flags`, of a length divisible by 64, into little-endian 64-bit
    words.
    """
    return np.packbits(flags, bitorder="little").view(np.int64)


def evaluate_queries(edges: Ints, queries: PackedQueries, bit_indices: Ints) -> Bools:
    """Return, for each statement, whether the graph with adjacency masks `edges` connects its x and
    y. `queries` and `bit_indices` are the results of `pack_queries`.
    """
    reached = np.zeros(queries.source_lanes.size, np.int64)
    propagate_all_blocks(edges, queries, reached)
    return np.asarray(reached[bit_indices >> 6] >> (bit_indices & 63) & 1 == 1)


def compute_connections(
    graph: Graph, statements: Statements, separation: Separation = Separation.D
) -> Bools:
    """Return, for each of `statements`, whether `graph` connects its x and y under `separation`,
    given the statement's conditioning set and intervention.
    """
    return evaluate_queries(to_adjacency_masks(graph), *pack_queries(statements, separation))


@jit_kernel
def _apply_intervention(edges: Ints, intervened: int, is_sigma: bool, graph: Ints) -> None:
    """Write to `graph` the child, spouse and parent masks of `edges` without the edges that have an
    arrowhead at a node of the mask `intervened`.

    If `is_sigma`, also add the bidirected edges that reduce σ-separation to d-separation.
    """
    node_count = edges.shape[1]
    for x in range(node_count):
        graph[CHILDREN, x] = edges[CHILDREN, x] & ~intervened
        graph[SPOUSES, x] = 0 if intervened >> x & 1 else edges[SPOUSES, x] & ~intervened
        graph[_PARENTS, x] = 0
    for x in range(node_count):
        for child in iter_set_bits(graph[CHILDREN, x]):
            graph[_PARENTS, child] |= 1 << x
    if is_sigma:
        confound_cycles(graph, graph, _SCRATCH)


@jit_kernel
def propagate_all_blocks(edges: Ints, queries: PackedQueries, reached: Ints) -> None:
    """Set `reached[block, y]`, for every block of `queries`, to the lanes whose source is connected
    to y in the graph with adjacency masks `edges`.
    """
    for block in range(len(queries.intervened)):
        propagate_block(edges, queries, block, reached)


@jit_kernel
def propagate_block(edges: Ints, queries: PackedQueries, block: int, reached: Ints) -> None:
    """Set `reached[block, y]`, for every node y, to the lanes of `block` whose source is connected
    to y in the graph with adjacency masks `edges`.

    This is a worklist iteration to a fixed point. The intervened graph is kept in `queries` between
    calls, so the blocks of one graph must be processed in order, starting from 0.
    """
    node_count = edges.shape[1]
    intervened, source_lanes, conditioning_lanes, is_sigma, exit_lanes, graph = queries
    if block == 0 or intervened[block] != intervened[block - 1]:
        _apply_intervention(edges, intervened[block], is_sigma, graph)
    offset = block * node_count
    for node in range(node_count):
        store_vector(exit_lanes, node, load_vector(source_lanes, offset + node))
        store_vector(exit_lanes, node_count + node, load_vector(source_lanes, offset + node))
    worklist = (1 << node_count) - 1
    node = -1
    while worklist:
        later_nodes = worklist >> node + 1 << node + 1
        node = count_trailing_zeros(later_nodes if later_nodes else worklist)
        worklist ^= 1 << node
        by_tail = load_vector(source_lanes, offset + node)
        by_head = and_not(by_tail, by_tail)  # the zero vector
        for child in iter_set_bits(graph[CHILDREN, node]):
            by_tail = by_tail | load_vector(exit_lanes, node_count + child)
        for parent in iter_set_bits(graph[_PARENTS, node]):
            by_head = by_head | load_vector(exit_lanes, parent)
        for spouse in iter_set_bits(graph[SPOUSES, node]):
            by_head = by_head | load_vector(exit_lanes, node_count + spouse)
        conditioned = load_vector(conditioning_lanes, offset + node)
        store_vector(reached, offset + node, by_tail | by_head)
        tail_exits = and_not(by_tail | by_head, conditioned)
        head_exits = and_not(by_tail, conditioned) | by_head & conditioned
        # Multiplying by a flag avoids an unpredictable branch.
        worklist |= graph[CHILDREN, node] * (
            simd.compare_not_equal(tail_exits, load_vector(exit_lanes, node)) != 0
        )
        heads_changed = (
            simd.compare_not_equal(head_exits, load_vector(exit_lanes, node_count + node)) != 0
        )
        worklist |= (graph[_PARENTS, node] | graph[SPOUSES, node]) * heads_changed
        store_vector(exit_lanes, node, tail_exits)
        store_vector(exit_lanes, node_count + node, head_exits)
