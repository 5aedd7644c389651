"""Imputation of edges between the pairs whose tests had no answer or no power.

The likelihood has as little information on such a pair as the tests, so the sparsity prior alone
would declare it non-adjacent. Instead, a draw that lacks an edge there gets one at even odds.
"""

import numpy as np

from causal_asp.core.settings import Separation
from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import ANCESTOR, CHILDREN, SPOUSES, fill_relation_masks
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.structural_constraints import StructuralConstraints, count_violations
from causal_asp.stats.posterior.model_space import SamplingRequest


def impute_untested_edges(features: Ints, request: SamplingRequest) -> None:
    """Add edges between `request.untested_pairs` to the draws `features`, in place.

    `features` has the relation masks of each draw, shape (draw_count, relation_type_count,
    variable_count). Every draw still satisfies `request.constraints`.
    """
    pairs, settings = np.array(request.untested_pairs), request.settings
    _add_random_edges(
        features,
        features[:, :ANCESTOR].copy(),
        pairs,
        request.constraints,
        settings.separation == Separation.SIGMA,
        int(np.random.default_rng(settings.seed).integers(2**31)),
    )


@jit_kernel
def _add_random_edges(
    features: Ints,
    graphs: Ints,
    pairs: Ints,
    constraints: StructuralConstraints,
    is_sigma: bool,
    seed: int,
) -> None:
    """Give each non-adjacent pair in `pairs` an edge with probability 1/2, in each of `graphs`, and
    write the resulting relation masks to `features`.

    The edge is x → y, y → x or x ↔ y: the first that `constraints` allow, from a random start.
    `is_sigma` selects σ-separation, and `seed` seeds numba's generator.
    """
    np.random.seed(seed)
    for draw in range(len(graphs)):
        edges = graphs[draw]
        for index in range(len(pairs)):
            x, y, start = pairs[index, 0], pairs[index, 1], int(np.random.random() * 6)
            has_edge = ((edges[CHILDREN, x] | edges[SPOUSES, x]) >> y | edges[CHILDREN, y] >> x) & 1
            for option in range(start, start if has_edge or start >= 3 else start + 3):
                kind = SPOUSES if option % 3 == 2 else CHILDREN
                x_bits, y_bits = (option % 3 != 1) << y, (option % 3 != 0) << x
                edges[kind, x], edges[kind, y] = edges[kind, x] ^ x_bits, edges[kind, y] ^ y_bits
                fill_relation_masks(edges, is_sigma, constraints.needs_links, features[draw])
                is_in_class = kind == CHILDREN or not constraints.is_dag
                if is_in_class and count_violations(features[draw], constraints)[0] == 0:
                    break
                edges[kind, x], edges[kind, y] = edges[kind, x] ^ x_bits, edges[kind, y] ^ y_bits
        fill_relation_masks(edges, is_sigma, True, features[draw])
