"""Random neighbourhood moves on a graph stored as adjacency masks."""

import numpy as np
from numpy.typing import NDArray

from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import CHILDREN, SPOUSES
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.simd import count_bits, count_trailing_zeros

RngState = NDArray[np.uint64]

# The state of a pair has one bit each for x → y, y → x and x ↔ y. States with at most one edge are
# repeated, so that they are drawn more often.
PAIR_STATES = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2, 4, 4, 4, 3, 5, 6, 7])
DAG_STATE_COUNT = 9  # the length of the prefix of `PAIR_STATES` that a DAG allows


@jit_kernel
def draw_integer(rng_state: RngState, upper_bound: int) -> int:
    """Return a random integer in [0, `upper_bound`), and advance the 64-bit linear congruential
    generator whose state is `rng_state[0]`.
    """
    rng_state[0] = rng_state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(rng_state[0] >> np.uint64(33)) * upper_bound >> 31)


@jit_kernel
def _get_pair_state(edges: Ints, x: int, y: int) -> int:
    """Return the edges between `x` and `y` in `edges` as bits: 1 for x → y, 2 for y → x, 4 for x ↔
    y.
    """
    forward, backward = edges[CHILDREN, x] >> y & 1, edges[CHILDREN, y] >> x & 1
    return int(forward | backward << 1 | (edges[SPOUSES, x] >> y & 1) << 2)


@jit_kernel
def _set_pair_state(edges: Ints, x: int, y: int, state: int) -> None:
    """Replace the edges between `x` and `y` in `edges` by `state`, encoded as in `PAIR_STATES`."""
    changed_bits = _get_pair_state(edges, x, y) ^ state
    edges[CHILDREN, x] ^= (changed_bits & 1) << y
    edges[CHILDREN, y] ^= (changed_bits >> 1 & 1) << x
    edges[SPOUSES, x] ^= (changed_bits >> 2) << y
    edges[SPOUSES, y] ^= (changed_bits >> 2) << x


@jit_kernel
def _pick_neighbour(edges: Ints, x: int, excluded: int, rng_state: RngState) -> int:
    """Return a random node adjacent to `x` in `edges`, other than `excluded`, or -1 if there is
    none.
    """
    neighbours = edges[CHILDREN, x] | edges[SPOUSES, x]
    for z in range(edges.shape[1]):
        neighbours |= (edges[CHILDREN, z] >> x & 1) << z
    neighbours &= ~(1 << excluded)
    for _ in range(draw_integer(rng_state, count_bits(neighbours))):
        neighbours &= neighbours - 1
    return int(count_trailing_zeros(neighbours)) if neighbours else -1


@jit_kernel
def apply_random_move(edges: Ints, x: int, state_count: int, rng_state: RngState) -> None:
    """Modify `edges` in place by one random move around the node `x`.

    The move changes the edges of one pair or of two pairs that share a node, or swaps two nodes.
    New pair states are drawn from the first `state_count` entries of `PAIR_STATES`.
    """
    node_count = edges.shape[1]
    y = _pick_neighbour(edges, x, x, rng_state) if draw_integer(rng_state, 4) else -1
    z = _pick_neighbour(edges, y, x, rng_state) if y >= 0 else -1
    if y < 0:
        y = (x + 1 + draw_integer(rng_state, node_count - 1)) % node_count
    move_type = draw_integer(rng_state, 16) if z >= 0 else 0
    if move_type == 15:  # swap the nodes x and y
        for other in range(node_count):
            if other != x and other != y:
                x_state, y_state = (
                    _get_pair_state(edges, x, other),
                    _get_pair_state(edges, y, other),
                )
                _set_pair_state(edges, x, other, y_state)
                _set_pair_state(edges, y, other, x_state)
        _set_pair_state(edges, x, y, _get_pair_state(edges, y, x))
        return
    if move_type >= 12:  # exchange the edges of (y, z) and (x, z)
        x_state, y_state = _get_pair_state(edges, x, z), _get_pair_state(edges, y, z)
        _set_pair_state(edges, x, z, y_state)
        _set_pair_state(edges, y, z, x_state)
        if move_type > 12:
            return
    elif move_type >= 8:  # also change a second pair of the triangle x, y, z
        _set_pair_state(
            edges, x if move_type & 1 else y, z, PAIR_STATES[draw_integer(rng_state, state_count)]
        )
    elif move_type >= 6:  # change the pair that joins the ends of the path x, y, z
        y = z
    previous_state = state = _get_pair_state(edges, x, y)
    while state == previous_state:
        state = PAIR_STATES[draw_integer(rng_state, state_count)]
    _set_pair_state(edges, x, y, state)
