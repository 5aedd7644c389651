"""Arrays of variable sets as bit masks: bit v is set if the variable with index v is a member."""

from itertools import combinations

import numpy as np

from causal_asp.core.statements import Bools, Ints


def enumerate_subset_masks(variable_count: int, subset_size: int) -> Ints:
    """Return the bit masks of all subsets of `subset_size` out of `variable_count` variables, in
    lexicographic order of their members."""
    bits = [1 << variable for variable in range(variable_count)]
    return np.fromiter(map(sum, combinations(bits, subset_size)), np.int64)


def permute_mask_bits(masks: Ints, new_indices: Ints) -> Ints:
    """Return a copy of `masks` in which each bit v has moved to bit `new_indices[v]`."""
    permuted = np.zeros(len(masks), np.int64)
    for old_index, new_index in enumerate(new_indices):
        permuted |= (masks >> old_index & 1) << new_index
    return permuted


def unpack_masks(masks: Ints) -> Bools:
    """Return `masks`, of shape (..., n), as Boolean matrices of shape (..., n, n).

    Entry [..., i, j] is bit j of `masks[..., i]`.
    """
    mask_bytes = masks.astype("<i8", "C")[..., None].view(np.uint8)
    return np.unpackbits(mask_bytes, -1, masks.shape[-1], "little").view(np.bool_)
