"""The sampler's data structures, as numpy records that numba kernels pass by pointer.

A variable has one *main term* if it is continuous or binary, and one per level but one if it is
categorical. Each main term has one *equation*. Terms are indexed with the main terms first, in the
order of their equations, and then the nonlinear terms. Latent confounders start at `MAX_TERMS`.
Sets of variables, equations and latent confounders are bit masks.
"""

from typing import Any

import numpy as np

from causal_asp.core.statements import MAX_VARIABLES

Struct = Any  # numba's view of one element of an array of the types below

MAX_EQUATIONS = 62  # a set of equations must fit in one int64
MAX_TERMS = 228
MAX_LATENTS = 30
MAX_EQUATION_TERMS = MAX_EQUATIONS  # so that the main terms of all variables fit in one equation
MAX_SUBSAMPLE_ROWS = 2000  # rows kept to estimate the distribution of residuals
BIN_COUNT, CONTRAST_COUNT = 256, 8
PAIR_TABLE_SIZE = 4096
PARENTS, NONLINEAR_PARENTS, LATENT_PARENTS = range(3)  # the rows of a state's `causes`

_MASK_PER_VARIABLE = np.int64, MAX_VARIABLES
_PAIRWISE = np.float64, (MAX_VARIABLES, MAX_VARIABLES)


def _define_record(**fields: Any) -> np.dtype[np.void]:
    """Return an aligned structured dtype with `fields`, each a type or a (type, shape) pair."""
    return np.dtype([*fields.items()], align=True)


# The state space and prior, which all chains of a model share.
SPACE = _define_record(
    variable_count=np.int64,
    equation_count=np.int64,
    equation_variables=(np.int64, MAX_EQUATIONS),
    main_term_offsets=(np.int64, MAX_VARIABLES + 1),  # the first such term of each variable
    nonlinear_term_offsets=(np.int64, MAX_VARIABLES + 1),
    term_scales=(np.float64, MAX_TERMS),  # prior scales, relative to that of a linear term
    median_effect_scale=np.float64,  # the log-normal prior of a fit's `effect_scale`
    effect_scale_log_sd=np.float64,
    small_effect_probability=np.float64,  # the narrow component of the coefficients' prior
    small_effect_scale=np.float64,
    measurement_error_mask=np.int64,  # the variables that may have measurement error
    max_error_variances=(np.float64, MAX_EQUATIONS),
    error_count_log_prior=(np.float64, MAX_VARIABLES + 1),
    allowed_parents=_MASK_PER_VARIABLE,
    allowed_nonlinear_parents=_MASK_PER_VARIABLE,
    cycle_allowed_mask=np.int64,
    multi_equation_mask=np.int64,  # the variables with several equations
    # [child, parent] holds the next (child, parent) in a circular list of tied edges.
    next_tied_edge=(np.int8, (MAX_VARIABLES, MAX_VARIABLES, 2)),
    tied_parents=_MASK_PER_VARIABLE,  # the parents whose edge is in such a list
    latent_slot_count=np.int64,
    empty_graph_bonus=np.float64,
    edge_count_log_prior=(np.float64, MAX_VARIABLES**2),
    in_degree_log_prior=(np.float64, MAX_VARIABLES),
    nonlinear_count_log_prior=(np.float64, MAX_VARIABLES**2),
    cycle_edge_log_prior=np.float64,  # per edge on a cycle
    latent_count_log_prior=(np.float64, MAX_LATENTS + 1),
    child_count_log_prior=(np.float64, MAX_VARIABLES + 1),  # per latent confounder
    ancestor_log_bayes_factors=_PAIRWISE,  # [y, x]: for x being an ancestor of y
    ancestor_factor_masks=_MASK_PER_VARIABLE,  # the nonzero entries of each row
    adjacency_log_bayes_factors=_PAIRWISE,  # [y, x]: for an edge of any type between x and y
    separable_masks=_MASK_PER_VARIABLE,  # [y]: the x that test independent of y given all others
    adjacency_factor_masks=_MASK_PER_VARIABLE,  # the nonzero adjacency factors of each row
    has_constraints=np.bool_,
    is_non_gaussian=np.bool_,
    uses_sigma_separation=np.bool_,
    contrasts=(np.float64, (BIN_COUNT, CONTRAST_COUNT)),
    proposal_pairs=(np.int8, (PAIR_TABLE_SIZE, 2)),  # drawn uniformly; probable pairs repeat
)

# The data of one experimental condition.
CONDITION = _define_record(
    row_count=np.float64,  # the effective sample size times the likelihood exponent
    intervened_mask=np.int64,  # the variables whose incoming edges are removed
    constant_mask=np.int64,  # the variables that do not vary
    moments=(np.float64, (MAX_TERMS, MAX_TERMS)),
    subsample_size=np.int64,
    values=(np.float32, (MAX_TERMS, MAX_SUBSAMPLE_ROWS)),
)

# A graph. `causes[LATENT_PARENTS, y]` is a bit mask of latent confounders.
STATE = _define_record(
    causes=(np.int64, (3, MAX_VARIABLES)),
    cyclic_mask=np.int64,  # the variables on cycles
    log_prior=np.float64,
    log_stability_prior=np.float64,
    log_likelihood=np.float64,  # up to a constant that all states share
)

# A graph's coefficients in one condition. The weighted sum of an equation's terms is its noise,
# with variance 1. Its own term comes first, then the other observed terms, then latent confounders.
FIT = _define_record(
    effect_scale=np.float64,  # the prior scale of a linear effect, in units of the child's noise
    error_variances=(np.float64, MAX_TERMS),  # measurement error, as a fraction of the variance
    term_counts=(np.int64, MAX_EQUATIONS),
    observed_counts=(np.int64, MAX_EQUATIONS),  # the terms that are not latent
    input_masks=(np.int64, MAX_EQUATIONS),  # the other main terms of each equation
    latent_masks=(np.int64, MAX_EQUATIONS),
    non_gaussian_gains=(np.float64, MAX_EQUATIONS),  # log-likelihood terms of `non_gaussian.py`
    term_indices=(np.int64, (MAX_EQUATIONS, MAX_EQUATION_TERMS)),
    coefficients=(np.float64, (MAX_EQUATIONS, MAX_EQUATION_TERMS)),
)

_VECTOR = np.float64, MAX_EQUATIONS + 1
_MATRIX = np.float64, (MAX_EQUATIONS, MAX_EQUATIONS + 1)
# Work arrays of one chain, since kernels allocate no memory. `non_gaussian.py` reuses `gram`
# and `coefficients` for its own weights.
SCRATCH = _define_record(
    gram=_MATRIX,
    system=_MATRIX,
    latent_covariance=_MATRIX,
    latent_moments=(np.float64, (MAX_EQUATION_TERMS, MAX_TERMS)),
    term_weights=(np.float64, MAX_TERMS),
    feedback=_VECTOR,
    ridge=_VECTOR,
    whitened_feedback=_VECTOR,
    coefficients=_VECTOR,
    log_likelihood=np.float64,
    source=(np.float32, MAX_SUBSAMPLE_ROWS),
    bin_indices=(np.uint32, MAX_SUBSAMPLE_ROWS),
    bin_counts=(np.int32, BIN_COUNT),
    contrast_sums=(np.float64, CONTRAST_COUNT),
    previous_causes=(np.int64, (3, MAX_VARIABLES)),
    ancestors=_MASK_PER_VARIABLE,
    latent_children=(np.int64, MAX_LATENTS),
)
