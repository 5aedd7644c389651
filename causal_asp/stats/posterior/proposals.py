"""Metropolis-Hastings proposals that change the parents of one or two variables. Each is its own
inverse.
"""

import math

import numpy as np

from causal_asp.core.statements import Ints
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_bits
from causal_asp.stats.posterior.records import LATENT_PARENTS, NONLINEAR_PARENTS, PARENTS, Struct


@jit_kernel
def draw_integer(count: int) -> int:
    """Return a uniform random integer in [0, `count`), from numba's generator."""
    return int(np.random.random() * count)


@jit_kernel
def _draw_set_bit(mask: int) -> int:
    """Return a uniformly chosen set bit of `mask` as a one-bit mask, or 0 if `mask` is 0."""
    for _ in range(draw_integer(count_bits(mask))):
        mask &= mask - 1
    return mask & -mask


@jit_kernel
def _get_latent_mask(space: Struct, state: Struct, skipped_mask: int) -> int:
    """Return the bit mask of the latent confounders in `state` that have a child outside
    `skipped_mask`.
    """
    latent_mask = 0
    for y in range(space.variable_count):
        latent_mask |= state.causes[LATENT_PARENTS, y] & (skipped_mask >> y & 1) - 1
    return latent_mask


@jit_kernel
def propose_parent_change(space: Struct, state: Struct, x: int, y: int, z: int) -> bool:
    """Apply one random change to the parents of variable `y` in `state`.

    The change toggles `x` → `y`, toggles its nonlinear terms, exchanges `x` and `z` as parents, or
    toggles a latent confounder of `x`. Return False if it does not apply; the caller must then
    restore `state`.
    """
    causes, move = state.causes, np.random.random()
    if move < 0.45:
        causes[PARENTS, y] ^= 1 << x
    # If x → y cannot be nonlinear, this only resamples the coefficients.
    elif move < 0.55:
        causes[NONLINEAR_PARENTS, y] ^= (
            causes[PARENTS, y] & space.allowed_nonlinear_parents[y] & 1 << x
        )
    elif move < 0.7:
        if z == y or causes[PARENTS, y] >> x & 1 == causes[PARENTS, y] >> z & 1:
            return False
        causes[PARENTS, y] ^= 1 << x | 1 << z
    else:
        latent_bit = _draw_set_bit(causes[LATENT_PARENTS, x])
        if not latent_bit:
            return False
        causes[LATENT_PARENTS, y] ^= latent_bit
        # Exchange x and its latent confounder as a parent of y.
        if move < 0.85:
            if (causes[LATENT_PARENTS, y] & latent_bit != 0) != (causes[PARENTS, y] >> x & 1):
                return False
            causes[PARENTS, y] ^= 1 << x
    return True


@jit_kernel
def _redistribute_causes(state: Struct, kind: int, x: int, y: int, source_mask: int) -> None:
    """Reassign each cause in `source_mask`, with probability 1/2, to `x` only, to `y` only or to
    both. `kind` is the row of `state.causes` to change.
    """
    for source in iter_set_bits(source_mask):
        source_bit = 1 << source
        outcome = draw_integer(6)
        if outcome < 3:
            state.causes[kind, x] = state.causes[kind, x] & ~source_bit | (
                source_bit if outcome != 0 else 0
            )
            state.causes[kind, y] = state.causes[kind, y] & ~source_bit | (
                source_bit if outcome != 1 else 0
            )


@jit_kernel
def propose_pair_change(space: Struct, state: Struct, x: int, y: int) -> bool:
    """Randomly exchange `x` → `y`, `y` → `x` and a latent confounder of only these two in `state`,
    and possibly redistribute their other causes.

    Return False if the move does not apply; the caller must then restore `state`.
    """
    causes, pair_mask = state.causes, 1 << x | 1 << y
    shared_latents = _get_latent_mask(space, state, pair_mask)
    private_latents = causes[LATENT_PARENTS, x] & ~shared_latents
    x_to_y, y_to_x = causes[PARENTS, y] >> x & 1, causes[PARENTS, x] >> y & 1
    has_latent = int(private_latents != 0)
    move = np.random.random()
    if move < 0.45:
        is_changed, x_to_y, y_to_x = x_to_y != y_to_x, y_to_x, x_to_y
    elif move < 0.75:
        is_changed, x_to_y, has_latent = x_to_y != has_latent, has_latent, x_to_y
    elif move < 0.85:
        is_changed, has_latent = True, 1 - has_latent
    else:
        is_changed = False
    if not (is_changed or move >= 0.85 or x_to_y | y_to_x | has_latent):
        return False
    causes[PARENTS, y] = causes[PARENTS, y] & ~pair_mask | x_to_y << x
    causes[PARENTS, x] = causes[PARENTS, x] & ~pair_mask | y_to_x << y
    if has_latent != (private_latents != 0):
        free_latents = ~shared_latents & (1 << space.latent_slot_count) - 1
        latent_bit = private_latents if private_latents else free_latents & -free_latents
        if not latent_bit:
            return False
        causes[LATENT_PARENTS, x] ^= latent_bit
        causes[LATENT_PARENTS, y] ^= latent_bit
    if not is_changed or np.random.random() < 0.6:
        _redistribute_causes(
            state, PARENTS, x, y, (causes[PARENTS, x] | causes[PARENTS, y]) & ~pair_mask
        )
        _redistribute_causes(
            state,
            LATENT_PARENTS,
            x,
            y,
            (causes[LATENT_PARENTS, x] | causes[LATENT_PARENTS, y]) & shared_latents,
        )
    return True


@jit_kernel
def propagate_tied_edges(
    space: Struct, state: Struct, previous_causes: Ints, moved_mask: int
) -> int:
    """Toggle in `state` the edges that the rules tie to an edge toggled since `previous_causes`.

    `moved_mask` holds the variables whose parents the move changed. Return the bit mask of all
    changed variables, negated if a tied edge conflicts with the move.
    """
    causes, changed_mask, has_conflict = state.causes, moved_mask, False
    for y in iter_set_bits(moved_mask):
        toggled = (causes[PARENTS, y] ^ previous_causes[PARENTS, y]) & space.tied_parents[y]
        for x in iter_set_bits(toggled):
            child, parent = int(space.next_tied_edge[y, x, 0]), int(space.next_tied_edge[y, x, 1])
            while child != y or parent != x:
                differs = (causes[PARENTS, child] >> parent ^ causes[PARENTS, y] >> x) & 1
                has_conflict = has_conflict or bool(differs & moved_mask >> child)
                causes[PARENTS, child] ^= (differs & ~moved_mask >> child) << parent
                changed_mask |= differs << child
                child, parent = (
                    int(space.next_tied_edge[child, parent, 0]),
                    int(space.next_tied_edge[child, parent, 1]),
                )
    return -changed_mask if has_conflict else changed_mask


@jit_kernel
def propose_nonlinearity(
    space: Struct, state: Struct, previous_causes: Ints, changed_mask: int
) -> float:
    """Make each eligible edge that `state` has gained since `previous_causes` nonlinear with
    probability 1/2, and return the log Hastings ratio. Only edges into `changed_mask` are examined.
    """
    net_choice_count = 0
    for y in iter_set_bits(changed_mask):
        parent_mask, allowed_mask = state.causes[PARENTS, y], space.allowed_nonlinear_parents[y]
        added_mask, removed_mask = (
            parent_mask & ~previous_causes[PARENTS, y] & allowed_mask,
            previous_causes[PARENTS, y] & ~parent_mask & allowed_mask,
        )
        state.causes[NONLINEAR_PARENTS, y] &= parent_mask
        if added_mask:
            state.causes[NONLINEAR_PARENTS, y] |= added_mask & draw_integer(
                1 << space.variable_count
            )
        net_choice_count += count_bits(added_mask) - count_bits(removed_mask)
    return math.log(2) * net_choice_count
