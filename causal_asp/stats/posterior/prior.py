"""Numba kernels for the log prior of a graph, its constraint violations and its features."""

import math

from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import CHILDREN, SPOUSES, fill_relation_masks
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.set_bits import iter_set_bits
from causal_asp.kernels.simd import count_bits
from causal_asp.kernels.structural_constraints import StructuralConstraints, count_violations
from causal_asp.stats.posterior.records import LATENT_PARENTS, NONLINEAR_PARENTS, PARENTS, Struct

# Log-prior penalty per constraint violation. It is finite because chains start at the empty graph,
# which may violate the constraints.
VIOLATION_PENALTY = 1e4
# Without this penalty, two variables could share one nonlinear term at little cost, through a cycle
# whose effects cancel.
NONLINEAR_CYCLE_INPUT_PENALTY = 5.0
MAX_LOG_BAYES_FACTOR = 50.0


@jit_kernel
def fill_latent_projection(causes: Ints, variable_count: int, edges: Ints) -> None:
    """Fill `edges` with the child and spouse bit masks of the graph whose parent masks are
    `causes`. Two variables are spouses if they share a latent confounder.
    """
    for x in range(variable_count):
        children = spouses = 0
        for y in range(variable_count):
            children |= (causes[PARENTS, y] >> x & 1) << y
            spouses |= (causes[LATENT_PARENTS, x] & causes[LATENT_PARENTS, y] != 0) << y
        edges[CHILDREN, x], edges[SPOUSES, x] = children, spouses & ~(1 << x)


@jit_kernel
def compute_log_prior(space: Struct, state: Struct, scratch: Struct) -> tuple[float, int]:
    """Return the log prior of the graph `state`, and the bit mask of its variables on cycles.

    The log prior includes the log Bayes factors in `space`, and is −∞ for a graph outside the model
    class or with a forbidden edge. Other background knowledge is left to `count_state_violations`.
    """
    variable_count, causes, ancestors = space.variable_count, state.causes, scratch.ancestors
    edge_count = nonlinear_count = latent_mask = 0
    total = 0.0
    for y in range(variable_count):
        if causes[PARENTS, y] & ~space.allowed_parents[y]:
            return -math.inf, 0
        ancestors[y] = causes[PARENTS, y]
        edge_count += count_bits(causes[PARENTS, y])
        total += space.in_degree_log_prior[count_bits(causes[PARENTS, y])]
        nonlinear_count += count_bits(causes[NONLINEAR_PARENTS, y])
        for slot in iter_set_bits(causes[LATENT_PARENTS, y]):
            scratch.latent_children[slot] = (
                scratch.latent_children[slot] if latent_mask >> slot & 1 else 0
            ) | 1 << y
            latent_mask |= 1 << slot
    total += (
        space.edge_count_log_prior[edge_count] + space.nonlinear_count_log_prior[nonlinear_count]
    )
    total += space.latent_count_log_prior[count_bits(latent_mask)] + (
        space.empty_graph_bonus if edge_count == latent_mask == 0 else 0.0
    )
    for slot in iter_set_bits(latent_mask):
        children = scratch.latent_children[slot]
        total += space.child_count_log_prior[count_bits(children)]
        if children & space.multi_equation_mask and count_bits(children) > 2:
            # The latent could otherwise replace the categorical variable, with fewer coefficients.
            return -math.inf, 0
        for earlier_slot in iter_set_bits(latent_mask & (1 << slot) - 1):
            if scratch.latent_children[earlier_slot] == children:
                return -math.inf, 0

    for via in range(variable_count):
        via_ancestors = ancestors[via]
        for y in range(variable_count if via_ancestors else 0):
            ancestors[y] |= via_ancestors & -(ancestors[y] >> via & 1)
    cyclic_mask = 0
    for y in range(variable_count):
        cyclic_mask |= ancestors[y] & 1 << y
        cycle_inputs = causes[PARENTS, y] if ancestors[y] >> y & 1 else 0
        total -= NONLINEAR_CYCLE_INPUT_PENALTY * count_bits(
            cycle_inputs & causes[NONLINEAR_PARENTS, y]
        )
        for x in iter_set_bits(cycle_inputs):
            # The likelihood has no Jacobian term for a nonlinear edge on a cycle.
            if ancestors[x] >> y & 1:
                total += (
                    -math.inf
                    if causes[NONLINEAR_PARENTS, y] >> x & 1
                    else space.cycle_edge_log_prior
                )
        for x in iter_set_bits(ancestors[y] & space.ancestor_factor_masks[y]):
            total += space.ancestor_log_bayes_factors[y, x]
        for x in iter_set_bits(causes[PARENTS, y] & space.separable_masks[y]):
            if causes[PARENTS, x] >> y & 1 or causes[LATENT_PARENTS, x] & causes[LATENT_PARENTS, y]:
                # Unfaithful: the two edges of the pair would have to cancel.
                total -= MAX_LOG_BAYES_FACTOR
        for x in iter_set_bits(space.adjacency_factor_masks[y]):
            has_directed_edge = (causes[PARENTS, y] >> x | causes[PARENTS, x] >> y) & 1
            if has_directed_edge or causes[LATENT_PARENTS, x] & causes[LATENT_PARENTS, y]:
                total += space.adjacency_log_bayes_factors[y, x]
    if cyclic_mask & ~space.cycle_allowed_mask:
        return -math.inf, 0
    return float(total), cyclic_mask


@jit_kernel
def count_state_violations(
    space: Struct, state: Struct, constraints: StructuralConstraints, feature_buffer: Ints
) -> int:
    """Return the number of violations of `constraints` (background knowledge and rules) by the
    graph `state`. `feature_buffer` is overwritten.
    """
    features, edges = feature_buffer[0], feature_buffer[1]
    fill_latent_projection(state.causes, space.variable_count, edges)
    fill_relation_masks(edges, space.uses_sigma_separation, constraints.needs_links, features)
    return count_violations(features, constraints)[0]


@jit_kernel
def fill_draw_features(space: Struct, graphs: Ints, feature_buffer: Ints, features: Ints) -> None:
    """Fill `features[draw, relation_type, x]` with the relation bit masks of each graph in
    `graphs`, given as parent masks. `feature_buffer` is overwritten.
    """
    for draw in range(len(graphs)):
        fill_latent_projection(graphs[draw], space.variable_count, feature_buffer[0])
        fill_relation_masks(feature_buffer[0], space.uses_sigma_separation, True, features[draw])
