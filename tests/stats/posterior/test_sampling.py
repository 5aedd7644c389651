"""Tests of the sampler against direct Monte Carlo integration of the documented model."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import permutations, product
from string import ascii_uppercase

import numpy as np
import pytest
from scipy.special import comb
from scipy.stats import betabinom, chi2, multinomial, nbinom, norm, t

from asp.deadline import Deadline
from causal_asp import run_tests
from causal_asp.core.errors import NoProbabilityError
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Settings
from causal_asp.kernels.adjacency import ANCESTOR, CHILDREN, SPOUSES
from causal_asp.kernels.circuit import EMPTY_CIRCUIT
from causal_asp.kernels.structural_constraints import build_structural_constraints, to_claim_masks
from causal_asp.stats.posterior import ensemble, sampling, tempering
from causal_asp.stats.posterior.model_space import (
    DEFAULT_HYPERPARAMETERS,
    SamplingRequest,
    build_model_space,
)
from causal_asp.stats.posterior.non_gaussian import build_contrasts
from causal_asp.stats.posterior.sufficient_statistics import (
    ConditionStatistics,
    SufficientStatistics,
)
from tests.slow import mark_slow_after

CHILD_SETS = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]]).T
STRATUM_COUNT = 40
CHAIN_CORRELATIONS = np.array([[1, 0.7, 0.1], [0.7, 1, 0.55], [0.1, 0.55, 1]])


@cache
def build_constraints(variable_count, model):
    """Return empty structural constraints for `variable_count` variables in the graph class
    `model`.
    """
    table = np.random.default_rng(0).standard_normal((50, variable_count))
    problem = Problem.from_statements(
        run_tests(table, test="bic", max_given=0), (), Settings(model)
    )
    return build_structural_constraints(problem, EMPTY_CIRCUIT, to_claim_masks((), problem))


def run_sampler(conditions, timeout=np.inf, **options):
    """Return draws of the copula model for `conditions`, with `options` as settings and `timeout`
    in seconds.
    """
    variable_count, settings = len(conditions[0].moments), Settings(**options)
    names, ones = tuple(ascii_uppercase[:variable_count]), np.ones(variable_count, bool)
    statistics = SufficientStatistics(
        names, np.arange(variable_count), ones, conditions, np.ones(variable_count), ones
    )
    request = SamplingRequest(settings, build_constraints(variable_count, settings.model))
    return sampling.sample_model_mixture(statistics, None, request, Deadline(timeout))


def draw_errors(rng, count, max_variance=DEFAULT_HYPERPARAMETERS.max_error_variance):
    """Return `count` prior draws of the measurement error variances of three variables."""
    has_error = rng.random((count, 3)) < rng.beta(0.5, 1, (count, 1))
    return has_error * rng.uniform(0, max_variance, (count, 3))


def draw_effect_scales(rng, shape):
    """Return prior draws of the effect scale, as an array of `shape`."""
    return rng.lognormal(
        np.log(DEFAULT_HYPERPARAMETERS.median_effect_scale),
        DEFAULT_HYPERPARAMETERS.effect_scale_log_sd,
        shape,
    )


def draw_coefficients(rng, shape):
    """Return prior draws of linear coefficients at unit scale, as an array of `shape`."""
    return rng.standard_t(4, shape) * np.where(
        rng.random(shape) < DEFAULT_HYPERPARAMETERS.small_effect_probability,
        DEFAULT_HYPERPARAMETERS.small_effect_scale,
        1,
    )


def enumerate_graphs(model):
    """Return the edges [child, parent], latent confounders, ancestor relations and prior under
    `model` of all 1,024 graphs on three variables.
    """
    bits = np.arange(1024)[:, None] >> np.arange(10) & 1 == 1
    edges, latents = np.zeros((1024, 3, 3), bool), bits[:, 6:]
    edges[:, ~np.eye(3, dtype=bool)] = bits[:, :6]
    ancestors = (edges | edges @ edges | edges @ edges @ edges).astype(bool)
    edge_count, latent_count, cycle_edge_count = (
        edges.sum((1, 2)),
        latents.sum(1),
        (edges & ancestors.mT).sum((1, 2)),
    )
    binomials, factorials = np.array([1, 6, 15, 20, 15, 6, 1]), np.array([1, 1, 2, 6, 0])
    shape, extra_child_probability = (
        DEFAULT_HYPERPARAMETERS.edge_beta_shape,
        DEFAULT_HYPERPARAMETERS.extra_child_probability,
    )
    prior = (
        betabinom.pmf(
            edge_count, 6, shape, shape * (2 / DEFAULT_HYPERPARAMETERS.edges_per_variable - 1)
        )
        / binomials[edge_count]
    )
    prior *= (
        nbinom.pmf(latent_count, 1, 1 / (1 + 3 * DEFAULT_HYPERPARAMETERS.latents_per_variable))
        * factorials[latent_count]
    )
    prior *= np.where(
        latents,
        (1 - extra_child_probability) * np.array([1 / 3, 1 / 3, 1 / 3, extra_child_probability]),
        1,
    ).prod(1)
    prior *= np.exp(
        DEFAULT_HYPERPARAMETERS.empty_graph_bonus * (edge_count + latent_count == 0)
        + DEFAULT_HYPERPARAMETERS.no_latent_bonus * (latent_count == 0)
    )
    prior *= np.exp(-DEFAULT_HYPERPARAMETERS.cycle_edge_penalty * cycle_edge_count)
    in_degrees = edges.sum(2)
    prior /= comb(edge_count + 2, 2) * multinomial.pmf(in_degrees, edge_count, [1 / 3] * 3)
    prior *= ((cycle_edge_count == 0) | (model == Model.CYCLIC)) & (
        (latent_count == 0) | (model != Model.DAG)
    )
    return edges, latents, ancestors, prior / prior.sum()


def estimate_likelihoods(edges, latents, errors, condition, rng):
    """Return one unbiased estimate of each graph's marginal likelihood for `condition`, with
    coefficients drawn from the prior.
    """
    is_not_intervened = (condition.intervened_mask >> np.arange(3) & 1 == 0)[:, None]
    moments = condition.moments - errors[:, None] * np.eye(3)
    log_diagonal, scale = (
        rng.normal(0.3, 0.4, (len(edges), 3)),
        draw_effect_scales(rng, (len(edges), 1, 1)),
    )
    coefficients = (
        np.eye(3) * np.exp(log_diagonal)[:, None]
        + edges * is_not_intervened * draw_coefficients(rng, edges.shape) * scale
    )
    loadings = (
        CHILD_SETS
        * is_not_intervened
        * latents[:, None]
        * rng.standard_t(4, (len(edges), 3, 4))
        * scale
    )
    noise = np.eye(3) + loadings @ loadings.mT
    trace = (np.linalg.inv(noise) * (coefficients @ moments @ coefficients.mT)).sum((1, 2))
    volume = np.linalg.det(moments).clip(0) / np.linalg.det(noise)
    row_likelihood = (
        np.linalg.det(coefficients).clip(0) * np.sqrt(volume) * np.exp(-trace.clip(0) / 2)
    )
    gains = 1 - 1 / (np.linalg.inv(coefficients).diagonal(axis1=1, axis2=2) * np.exp(log_diagonal))
    return (
        row_likelihood**condition.row_count
        * (1 - abs(gains)).clip(0).prod(1)
        / norm.pdf(log_diagonal, 0.3, 0.4).prod(1)
    )


def find_independent_pairs(conditions):
    """Return the pairs [x, y] whose partial correlation in `conditions` is not significant at 5%,
    by the three-variable formula.
    """
    chi_squares = np.zeros((3, 3))
    for (x, y, z), condition in product(permutations(range(3)), conditions):
        r = condition.moments
        residual_variance = (1 - r[x, z] ** 2) * (1 - r[y, z] ** 2)
        chi_squares[x, y] += (
            condition.row_count * (r[x, y] - r[x, z] * r[y, z]) ** 2 / residual_variance
        )
    return chi2.sf(chi_squares, len(conditions)) > 0.05


@pytest.mark.parametrize(
    ("model", "conditions"),
    mark_slow_after(
        1,
        [
            (Model.CYCLIC, [ConditionStatistics(CHAIN_CORRELATIONS, 8)]),
            (Model.DAG, [ConditionStatistics(CHAIN_CORRELATIONS, 8)]),
            (
                Model.ACYCLIC,
                [
                    ConditionStatistics(CHAIN_CORRELATIONS, 5),
                    ConditionStatistics(np.eye(3), 3, intervened_mask=0b010),
                ],
            ),
        ],
    ),
)
def test_posterior_matches_enumeration_on_three_variables(model, conditions, monkeypatch):
    edges, latents, ancestors, prior = enumerate_graphs(model)
    spouses = (CHILD_SETS * latents[:, None]) @ CHILD_SETS.T > 0
    prior = prior * ~(edges & (edges.mT | spouses) & find_independent_pairs(conditions)).any((1, 2))
    rng, repeats = (
        np.random.default_rng(0),
        np.ceil(prior * 300_000).astype(int) + 4 * STRATUM_COUNT * (prior > 0),
    )
    graph, exact = np.repeat(np.arange(1024), repeats), prior * np.ones((STRATUM_COUNT, 1))
    # The conditions share their measurement errors.
    stratum = rng.integers(STRATUM_COUNT, size=len(graph))
    max_variance = np.minimum(
        DEFAULT_HYPERPARAMETERS.max_error_variance, 1 / np.linalg.inv(CHAIN_CORRELATIONS).diagonal()
    )
    errors, cell = draw_errors(rng, STRATUM_COUNT, max_variance)[stratum], stratum * 1024 + graph
    for condition in conditions:
        likelihoods = estimate_likelihoods(edges[graph], latents[graph], errors, condition, rng)
        sums, counts = (
            np.bincount(cell, w, exact.size).reshape(exact.shape) for w in (likelihoods, None)
        )
        exact *= sums / counts.clip(1)
    exact = exact.sum(axis=0)
    monkeypatch.setattr(tempering, "MIN_EFFECTIVE_ROWS", 3)
    monkeypatch.setattr(ensemble, "DRAWS_PER_ROUND", 300)
    monkeypatch.setattr(sampling, "MCSE_TOLERANCE", 0)
    actual = run_sampler(conditions, model=model).probabilities
    off_diagonal = ~np.eye(3, dtype=bool)
    for kind, holds in ((CHILDREN, edges), (SPOUSES, spouses), (ANCESTOR, ancestors)):
        expected = np.tensordot(exact / exact.sum(), holds, 1).T
        assert actual[kind][off_diagonal] == pytest.approx(expected[off_diagonal], abs=0.05)


@pytest.mark.slow
def test_probabilities_are_calibrated_on_prior_predictive_data():
    edges, latents, ancestors, prior = enumerate_graphs(Model.ACYCLIC)
    rng, predicted, outcomes = np.random.default_rng(1), [], []
    for graph in rng.choice(1024, 120, p=prior):
        values, latent_values = np.zeros((100, 3)), rng.standard_normal((100, 4))
        [scale], [errors] = draw_effect_scales(rng, 1), draw_errors(rng, 1)
        for y in np.argsort(ancestors[graph].sum(1)):
            causes = np.hstack(
                [values * edges[graph, y], latent_values * CHILD_SETS[y] * latents[graph]]
            )
            effects = np.r_[draw_coefficients(rng, 3), rng.standard_t(4, 4)] * scale
            column = causes @ effects + rng.standard_normal(100)
            values[:, y] = column / column.std()
        values = rng.normal(values * np.sqrt(1 - errors), np.sqrt(errors))
        actual = run_sampler(
            [ConditionStatistics(np.corrcoef(values.T), 100)], model=Model.ACYCLIC
        ).probabilities
        predicted += list(actual[ANCESTOR][~np.eye(3, dtype=bool)])
        outcomes += list(ancestors[graph].T[~np.eye(3, dtype=bool)])
    predicted, outcomes = np.array(predicted), np.array(outcomes)
    for group in (predicted < 0.1, (predicted >= 0.1) & (predicted < 0.4), predicted >= 0.4):
        standard_error = np.sqrt((predicted * (1 - predicted))[group].sum())
        assert group.sum() > 50 and abs((outcomes - predicted)[group].sum()) < 3 * standard_error


def test_draws_depend_on_seed_but_not_on_thread_count():
    baseline, threaded, reseeded = (
        run_sampler([ConditionStatistics(CHAIN_CORRELATIONS, 300)], **options)
        for options in ({}, {"threads": 3}, {"seed": 1})
    )
    assert (baseline.features == threaded.features).all() and (
        baseline.linear_effects == threaded.linear_effects
    ).all()
    assert not np.array_equal(baseline.features, reseeded.features)
    assert baseline.summary.agreed and baseline.probabilities == pytest.approx(
        reseeded.probabilities, abs=0.15
    )


def test_timeout_during_warm_up_raises_no_probability_error():
    with pytest.raises(NoProbabilityError, match="time ran out"):
        run_sampler([ConditionStatistics(np.eye(26), 300)], timeout=0)


def compute_noise_gain(noise, parent=None):
    """Return the documented log-likelihood gain per row of the zero-mean `noise`: its negentropy,
    after any heteroscedasticity in `parent` that BIC supports has been removed.
    """
    row_count, gain = len(noise), 0
    if parent is not None:
        residual = parent - noise * (parent @ noise) / (noise @ noise)
        slope, penalty = abs(noise) @ residual / abs(noise).sum(), np.log(row_count) / row_count / 2
        if slope**2 > penalty:
            scales = np.exp(slope * residual.clip(-4, 4))
            gain = np.log(noise @ noise / np.sum((noise / scales) ** 2)) / 2
            gain, noise = gain - np.log(scales).mean() - penalty, noise / scales
    z = noise / np.sqrt(np.mean(noise**2))
    means = build_contrasts()[np.digitize(z, np.linspace(-4, 4, 257)[1:-1])].mean(axis=0)
    penalties = np.array([2, 2, 4, 4, 4, 4, 4, 4]) / row_count
    return gain + np.log1p((means**2 - penalties).clip(0).sum()) / 2


def integrate_equation(child, parent=None):
    """Return the marginal likelihood of the equation of `child` by quadrature, over the precision
    θ of its noise, the slope on any `parent`, and the scale of the effects.
    """
    row_count, prior = len(child), DEFAULT_HYPERPARAMETERS
    theta = np.linspace(0.3, 4, 75)[:, None]
    if parent is None:
        slopes, densities, gains = np.zeros(1), 1, compute_noise_gain(child)
    else:
        slopes, step = np.linspace(-1.5, 1.5, 601, retstep=True)
        nodes, weights = np.polynomial.hermite_e.hermegauss(9)
        scales = prior.median_effect_scale * np.exp(prior.effect_scale_log_sd * nodes)
        coefficients, small = (theta * slopes)[..., None], prior.small_effect_probability
        mixture = small * t.pdf(coefficients, 4, scale=scales * prior.small_effect_scale)
        mixture += (1 - small) * t.pdf(coefficients, 4, scale=scales)
        densities = mixture @ weights / weights.sum() * theta * step
        gains = np.array([compute_noise_gain(child - slope * parent, parent) for slope in slopes])
    variances = np.array([np.var(child - s * (0 if parent is None else parent)) for s in slopes])
    row_log_likelihoods = np.log(theta) - theta**2 * variances / 2 + gains
    return np.sum(np.exp(row_count * row_log_likelihoods) * densities / theta)


@pytest.mark.parametrize(("seed", "spread"), mark_slow_after(1, [(3, 0.4), (0, 0), (2, 0)]))
def test_non_gaussian_posterior_matches_quadrature_on_two_variables(seed, spread, monkeypatch):
    rng, row_count = np.random.default_rng(seed), 60
    x = rng.gamma(3, size=row_count)
    y = 0.4 * x + rng.gamma(3, size=row_count) * np.exp(spread * (x - 3) / 3)
    x, y = ((column - column.mean()) / column.std() for column in (x, y))
    edge_prior = betabinom.pmf(1, 2, 3, 3) / 2 / betabinom.pmf(0, 2, 3, 3)
    edge_prior /= np.exp(DEFAULT_HYPERPARAMETERS.empty_graph_bonus)
    odds = edge_prior * np.array(
        [integrate_equation(b, a) / integrate_equation(b) for a, b in ((x, y), (y, x))]
    )
    expected = odds / (1 + odds.sum())
    assert abs(expected[0] - expected[1]) > 0.08, "the noise must distinguish the two directions"

    condition = ConditionStatistics(np.corrcoef(x, y), row_count, values=np.column_stack([x, y]))
    ones = np.ones(2, bool)
    statistics = SufficientStatistics(("A", "B"), np.arange(2), ones, [condition], np.ones(2), ones)
    request = SamplingRequest(Settings(Model.DAG), build_constraints(2, Model.DAG))
    monkeypatch.setattr(ensemble, "DRAWS_PER_ROUND", 5000)
    with ThreadPoolExecutor(1) as pool:
        space, conditions = build_model_space(statistics, request, True, 1)
        chains = ensemble.ChainEnsemble(space, conditions, request, pool)
        chains.run_two_rounds(Deadline())
    assert chains.probabilities[CHILDREN][[0, 1], [1, 0]] == pytest.approx(expected, abs=0.025)


def test_the_negentropy_estimate_matches_the_entropy_of_a_known_density():
    """The oracle of the quadrature above approximates the quantity that it stands for."""
    quantiles = (np.arange(20_000) + 0.5) / 20_000
    for distribution in (norm(), chi2(30), chi2(16)):
        expected = norm(scale=distribution.std()).entropy() - distribution.entropy()
        actual = compute_noise_gain(distribution.ppf(quantiles) - distribution.mean())
        assert actual == pytest.approx(expected, rel=0.3, abs=1e-4)
