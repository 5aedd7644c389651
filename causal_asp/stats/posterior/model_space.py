"""The sampler's state space and prior, from the graph class, background knowledge and rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln
lazy import networkx as nx

from causal_asp.core.bitmasks import unpack_masks
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import Bools, Ints
from causal_asp.kernels.adjacency import CHILDREN
from causal_asp.kernels.circuit import CONJUNCTION, Circuit
from causal_asp.kernels.structural_constraints import StructuralConstraints
from causal_asp.stats.posterior.non_gaussian import build_contrasts
from causal_asp.stats.posterior.prior import MAX_LOG_BAYES_FACTOR
from causal_asp.stats.posterior.records import CONDITION, MAX_LATENTS, SPACE, Struct
from causal_asp.stats.posterior.sufficient_statistics import (
    SufficientStatistics,
    find_separable_pairs,
    score_nonlinear_terms,
)


@dataclass(frozen=True)
class Hyperparameters:
    """Parameters of the prior (see docs/probabilities.md). Bonuses and penalties are in nats."""

    # The median scale of an effect's t₄ prior, in units of its child's noise.
    median_effect_scale: float = 0.45
    effect_scale_log_sd: float = 0.6
    small_effect_probability: float = 0.3
    small_effect_scale: float = 0.2
    max_error_variance: float = 0.3
    edges_per_variable: float = 0.9
    # The shape of the beta prior on edge density. Smaller values give the data more influence.
    edge_beta_shape: float = 3
    latents_per_variable: float = 0.17
    # The probability of each child of a latent confounder after the second.
    extra_child_probability: float = 0.12
    no_latent_bonus: float = 1.2
    empty_graph_bonus: float = 1.9
    # Per edge on a cycle. Without it, most dense graphs would be strongly connected.
    cycle_edge_penalty: float = 0.55
    nonlinear_count_exponent: float = 3
    # Upper bound on the log Bayes factor of an intervention target's median shift.
    max_median_shift: float = 4


DEFAULT_HYPERPARAMETERS = Hyperparameters()


@dataclass(frozen=True, eq=False)
class SamplingRequest:
    """The sampler's inputs other than the data. `untested_pairs` has one row of two variable
    indices for each pair whose tests had no answer or no power.
    """

    settings: Settings
    constraints: StructuralConstraints
    untested_pairs: Sequence[tuple[int, int]] = ()


def build_model_space(
    statistics: SufficientStatistics,
    request: SamplingRequest,
    is_non_gaussian: bool,
    likelihood_exponent: float,
    prior: Hyperparameters = DEFAULT_HYPERPARAMETERS,
) -> tuple[Struct, Struct]:
    """Return the `SPACE` record and the array of `CONDITION` records for `statistics`, `request`
    and `prior`.

    `is_non_gaussian` selects the non-Gaussian model instead of the Gaussian copula. The likelihood
    is raised to `likelihood_exponent`, by scaling the row counts.
    """
    variable_count, main_count = len(statistics.variables), int(statistics.is_main_term.sum())
    nonlinear_scores, settings = (
        score_nonlinear_terms(statistics) * likelihood_exponent,
        request.settings,
    )
    # A uniform, skewed or discrete cause makes the reverse regression nonlinear. So without the
    # non-Gaussian terms, nonlinearity is evidence of adjacency but not of direction.
    is_nonlinear: Bools = (nonlinear_scores.max(axis=0) > 0) & is_non_gaussian
    adjacency_factors = nonlinear_scores.min(axis=0).clip(
        max=0 if is_non_gaussian else MAX_LOG_BAYES_FACTOR
    )
    adjacency_factors = np.tril(np.maximum(adjacency_factors, adjacency_factors.T))
    is_kept_term = statistics.is_main_term | is_nonlinear[statistics.term_variables].any(axis=1)
    term_variables = statistics.term_variables[is_kept_term]

    space = np.zeros(1, SPACE)[0]
    space["variable_count"], space["equation_count"] = variable_count, main_count
    space["equation_variables"][:main_count] = term_variables[:main_count]
    main_offsets = np.searchsorted(term_variables[:main_count], np.arange(variable_count + 1))
    nonlinear_offsets = main_count + np.searchsorted(
        term_variables[main_count:], np.arange(variable_count + 1)
    )
    (
        space["main_term_offsets"][: variable_count + 1],
        space["nonlinear_term_offsets"][: variable_count + 1],
    ) = main_offsets, nonlinear_offsets
    main_counts = np.diff(main_offsets)
    term_orders = (
        1
        + np.arange(main_count, len(term_variables))
        - nonlinear_offsets[term_variables[main_count:]]
    )
    space["term_scales"][: len(term_variables)] = np.r_[
        main_counts[term_variables[:main_count]] ** -0.5, 0.6 / term_orders
    ]
    space["allowed_nonlinear_parents"][:variable_count] = _pack_masks(is_nonlinear.T)
    space["measurement_error_mask"] = 0 if is_non_gaussian else _pack_masks(main_counts == 1)
    precision = np.max(
        [np.linalg.inv(c.moments[:main_count, :main_count]) for c in statistics.conditions], 0
    )
    space["max_error_variances"][:main_count] = np.minimum(
        1 / precision.diagonal(), prior.max_error_variance
    )
    space["cycle_allowed_mask"] = (
        _pack_masks(main_counts == 1) if settings.model == Model.CYCLIC else 0
    )
    space["multi_equation_mask"] = _pack_masks(main_counts > 1)
    space["latent_slot_count"] = (
        0 if settings.model == Model.DAG else min(variable_count, MAX_LATENTS)
    )
    space["uses_sigma_separation"] = settings.separation == Separation.SIGMA
    space["is_non_gaussian"], space["contrasts"] = is_non_gaussian, build_contrasts()
    (
        space["adjacency_log_bayes_factors"][:variable_count, :variable_count],
        space["adjacency_factor_masks"][:variable_count],
    ) = adjacency_factors, _pack_masks(adjacency_factors > 0)
    space["separable_masks"][:variable_count] = _pack_masks(
        find_separable_pairs(statistics)
        & (adjacency_factors + adjacency_factors.T == 0)
        & ~is_nonlinear.T
    )
    if statistics.shift_log_bayes_factors is not None:
        # If most variables shift, the cause may be a batch effect.
        median_shifts = np.median(statistics.shift_log_bayes_factors, axis=1)
        ancestor_factors = statistics.shift_log_bayes_factors.T / (
            1 + median_shifts / prior.max_median_shift
        )
        space["ancestor_log_bayes_factors"][:variable_count, :variable_count] = (
            ancestor_factors.clip(max=MAX_LOG_BAYES_FACTOR)
        )
        space["ancestor_factor_masks"][:variable_count] = _pack_masks(
            statistics.shift_log_bayes_factors.T != 0
        )
    _set_constraints(space, variable_count, request.constraints)
    _set_prior(space, variable_count, prior, statistics.is_series)

    conditions = np.zeros(len(statistics.conditions), CONDITION)
    for record, condition in zip(conditions, statistics.conditions, strict=True):
        record["row_count"] = condition.row_count * likelihood_exponent
        record["intervened_mask"], record["constant_mask"] = (
            condition.intervened_mask | condition.constant_mask,
            condition.constant_mask,
        )
        record["moments"][: len(term_variables), : len(term_variables)] = condition.moments[
            np.ix_(is_kept_term, is_kept_term)
        ]
        if is_non_gaussian and condition.values is not None:
            record["subsample_size"] = len(condition.values)
            record["values"][: len(term_variables), : len(condition.values)] = condition.values.T[
                is_kept_term
            ]
    return space, conditions


def _pack_masks(flags: Bools) -> Ints:
    """Return the boolean array `flags` packed into bit masks along its last axis."""
    return np.asarray((flags << np.arange(flags.shape[-1])).sum(axis=-1))


def _set_constraints(
    space: Struct, variable_count: int, constraints: StructuralConstraints
) -> None:
    """Write into `space` the allowed parents and the tied edges that follow from `constraints`."""
    has_rules = len(constraints.circuit.gates) > 0
    space["has_constraints"] = (
        constraints.claim_masks.any() or has_rules or constraints.max_degree < variable_count
    )
    forbidden = unpack_masks(constraints.claim_masks[0, CHILDREN]) | np.eye(
        variable_count, dtype=np.bool_
    )
    space["allowed_parents"][:variable_count] = _pack_masks(~forbidden.T)
    for group in _find_tied_edge_groups(constraints.circuit):
        for (x, y), (parent, child) in zip(group, [*group[1:], group[0]], strict=True):
            space["next_tied_edge"][y, x] = child, parent
            space["tied_parents"][y] |= 1 << x


def _find_tied_edge_groups(circuit: Circuit) -> list[list[tuple[int, int]]]:
    """Return the groups of directed edges (parent, child) that imply each other by the binary
    integrity constraints of `circuit`, such as the copies of one edge at different lags.
    """
    if not len(circuit.gates):  # the usual case, which then need not import networkx
        return []
    edges = {
        2 * input_atom: (x, y)
        for input_atom, kind, x, y in circuit.inputs.tolist()
        if kind == CHILDREN
    }
    implications: nx.DiGraph[tuple[int, int]] = nx.DiGraph()
    bodies = np.split(circuit.terms[:, 0], circuit.gates[:, 2])
    for (atom, bound, _), body in zip(circuit.gates.tolist(), bodies, strict=False):
        if atom == 0 and bound == CONJUNCTION and len(body) == 2:
            for literal, other_literal in (body, body[::-1]):
                if literal in edges and other_literal - 1 in edges:
                    implications.add_edge(edges[literal], edges[other_literal - 1])
    return [
        sorted(group) for group in nx.strongly_connected_components(implications) if len(group) > 1
    ]


def _set_prior(space: Struct, variable_count: int, prior: Hyperparameters, is_series: bool) -> None:
    """Write `prior` and its log-prior tables into `space`. Cycles have no penalty if `is_series`.

    The rates of edges, latent confounders and measurement errors are integrated out, so the data
    determine them.
    """
    for name in vars(prior).keys() & set(SPACE.names or ()):
        space[name] = getattr(prior, name)
    pair_count, counts = (
        variable_count * (variable_count - 1),
        np.arange(variable_count**2, dtype=np.float64),
    )
    edge_counts, alpha = counts[: pair_count + 1], prior.edge_beta_shape
    beta = alpha * max((variable_count - 1) / prior.edges_per_variable - 1, 1)
    space["edge_count_log_prior"][: pair_count + 1] = betaln(
        alpha + edge_counts, beta + pair_count - edge_counts
    )
    # Edges are assigned to children by a Pólya urn, so a large in-degree is not improbable.
    space["edge_count_log_prior"][: pair_count + 1] += edge_counts * math.log(
        variable_count
    ) - gammaln(variable_count + edge_counts)
    space["in_degree_log_prior"] = gammaln(1 + np.arange(len(space["in_degree_log_prior"])))
    space["nonlinear_count_log_prior"][: variable_count**2] = (
        -prior.nonlinear_count_exponent * np.log1p(counts)
    )
    subset_sizes = np.arange(variable_count + 1)
    space["error_count_log_prior"][: variable_count + 1] = betaln(
        0.5 + subset_sizes, 1 + variable_count - subset_sizes
    )
    # In a time series, mutual effects within one time step form a cycle, so there is no penalty.
    space["cycle_edge_log_prior"] = 0 if is_series else -prior.cycle_edge_penalty
    # The number of latent confounders is geometric, and they are unordered.
    latent_counts = np.arange(MAX_LATENTS + 1)
    space["latent_count_log_prior"] = gammaln(1 + latent_counts) - latent_counts * math.log1p(
        1 / (prior.latents_per_variable * variable_count)
    )
    space["latent_count_log_prior"][0] += prior.no_latent_bonus
    log_binomials = (
        gammaln(variable_count + 1)
        - gammaln(subset_sizes + 1)
        - gammaln(variable_count - subset_sizes + 1)
    )
    geometric = math.log1p(-prior.extra_child_probability) + (subset_sizes - 2) * math.log(
        prior.extra_child_probability
    )
    space["child_count_log_prior"][: variable_count + 1] = np.where(
        subset_sizes < 2, -math.inf, geometric - log_binomials
    )
