"""Posterior sampling of graphs under two likelihood models, mixed by goodness of fit.

The Gaussian copula model is invariant to monotone transformations of each column. The non-Gaussian
model uses the raw values, and can orient an edge by nonlinearity or by the noise distribution; it
runs only on continuous data that are not multivariate normal and have no point mass, whose
negentropy would be infinite and would make any such column a root. Each model's weight is inversely
proportional to its residual dependence, as in forecast combination (Bates and Granger 1969).
Residual dependence also coarsens the copula's likelihood (Miller and Dunson 2019).
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.diagram import FINDING_THRESHOLD
from causal_asp.core.result_data import MAX_CONVERGED_R_HAT, SamplingDiagnostics
from causal_asp.core.statements import Floats, Statements
from causal_asp.kernels.adjacency import ANCESTOR, LINKED, SPOUSES
from causal_asp.stats.posterior.copula import has_point_mass, to_normal_scores
from causal_asp.stats.posterior.diagnostics import compute_r_hat
from causal_asp.stats.posterior.draws import PosteriorDraws
from causal_asp.stats.posterior.ensemble import CHAIN_COUNT, ChainEnsemble
from causal_asp.stats.posterior.model_space import SamplingRequest, build_model_space
from causal_asp.stats.posterior.records import MAX_SUBSAMPLE_ROWS
from causal_asp.stats.posterior.residual_dependence import (
    estimate_undetectable_dependence,
    has_non_gaussian_column,
    iter_dependence_warnings,
    measure_copula_dependence,
    measure_equation_dependence,
)
from causal_asp.stats.posterior.sufficient_statistics import (
    SufficientStatistics,
    compute_sufficient_statistics,
    select_column_scales,
)
from causal_asp.stats.posterior.untested_pairs import impute_untested_edges
from causal_asp.stats.preprocessing.sample import Dataset

MAX_RETAINED_DRAWS = 2000
# A loss of this much log likelihood per variable halves the effective row count.
COARSENING_SCALE = 20.0
MCSE_TOLERANCE = 0.03  # for 95% of the features
# Work is rounds times the cost of a round. Past the soft limit, sampling continues only if the
# chains have not converged and are projected to do so within the maximum.
SOFT_WORK_LIMIT, MAX_PROJECTED_WORK = (160, 640)


def sample_posterior(
    dataset: Dataset, shifts: Statements, request: SamplingRequest, deadline: Deadline
) -> PosteriorDraws:
    """Return weighted draws from the posterior over the graphs of `dataset`.

    `shifts` are the weighted tests for distribution shifts between conditions, and `request` holds
    the settings and constraints. Sampling stops at convergence or at `deadline`. Raise
    `NoProbabilityError` if the data are unsupported or warm-up fails, and `DeadlineExceededError`
    if `deadline` expires during preprocessing.
    """
    samples = tuple(to_normal_scores(sample, deadline) for sample in dataset.samples)
    copula_statistics = compute_sufficient_statistics(
        replace(dataset, samples=samples), shifts, deadline
    )
    raw_statistics = None
    if (
        copula_statistics.is_continuous.all()
        and all(condition.values is not None for condition in copula_statistics.conditions)
        and not any(has_point_mass(each) for sample in dataset.samples for each in sample.values.T)
    ):
        raw_statistics = compute_sufficient_statistics(
            select_column_scales(dataset, deadline), shifts, deadline
        )
        if not (
            has_non_gaussian_column(raw_statistics)
            or measure_copula_dependence(copula_statistics).any()
        ):
            raw_statistics = None
    return sample_model_mixture(copula_statistics, raw_statistics, request, deadline)


def sample_model_mixture(
    copula_statistics: SufficientStatistics,
    raw_statistics: SufficientStatistics | None,
    request: SamplingRequest,
    deadline: Deadline,
) -> PosteriorDraws:
    """Sample the copula model on `copula_statistics` and, unless `raw_statistics` is None, the
    non-Gaussian model on those. Return the pooled, weighted draws with their diagnostics.

    Sampling stops at convergence or at `deadline`.
    """
    dependences, variable_count = (
        [measure_copula_dependence(copula_statistics)],
        len(copula_statistics.variables),
    )
    row_count, sampling_deadline = (
        max(condition.row_count for condition in copula_statistics.conditions),
        deadline.allocate_fraction(1),
    )
    likelihood_exponent = 1 / (
        1
        + row_count
        * (dependences[0].sum() + estimate_undetectable_dependence(copula_statistics))
        / (4 * variable_count * COARSENING_SCALE)
    )
    spaces = [build_model_space(copula_statistics, request, False, likelihood_exponent)]
    # Negentropy is estimated on a subsample, so the effective row count is capped.
    if raw_statistics:
        spaces.append(
            build_model_space(
                raw_statistics, request, True, min(1, 4 * MAX_SUBSAMPLE_ROWS / row_count)
            )
        )
    with ThreadPoolExecutor(min(request.settings.threads, CHAIN_COUNT), "causal-asp chain") as pool:
        try:
            ensembles = [ChainEnsemble(*space, request, pool) for space in spaces]
            for index, ensemble in enumerate(ensembles):
                ensemble.warm_up(
                    sampling_deadline.allocate_fraction(1 / (len(ensembles) + 1 - index))
                )
            mixture_weights = np.ones(1)
            if raw_statistics:
                copula, non_gaussian = ensembles
                fits = [chain.fits for chain in non_gaussian.chains]
                dependences.append(
                    measure_equation_dependence(raw_statistics, non_gaussian.conditions, fits)
                )
                # The BIC gain of the non-Gaussian model also counts as misspecification of the
                # copula.
                copula_loss = max(
                    0, dependences[0].sum() + non_gaussian.bic_score - copula.bic_score
                )
                non_gaussian_weight = copula_loss / (
                    copula_loss
                    + dependences[1].sum()
                    + estimate_undetectable_dependence(copula_statistics)
                )
                mixture_weights = np.trim_zeros(
                    np.array([1 - non_gaussian_weight, non_gaussian_weight])
                )
                del ensembles[len(mixture_weights) :]
            _run_until_converged(
                ensembles,
                mixture_weights,
                np.clip(variable_count**2 / 12, 4, max(variable_count, 4)),
                sampling_deadline,
            )
        finally:
            sampling_deadline.cancel()  # stops the chains on Ctrl-C

    model_draws = [
        ensemble.get_thinned_draws(math.ceil(MAX_RETAINED_DRAWS * weight))
        for ensemble, weight in zip(ensembles, mixture_weights, strict=True)
    ]
    features, linear_effects = map(np.concatenate, zip(*model_draws, strict=True))
    counts = [len(masks) for masks, _ in model_draws]
    weights = np.repeat(mixture_weights / counts, counts)
    if request.untested_pairs:
        impute_untested_edges(features, request)
    r_hat, effective_size, error, _, feature_r_hats, mcse = _compute_diagnostics(
        ensembles, mixture_weights
    )
    # The two models share their prior and their correlations, so the ratio of their odds is due to
    # nonlinearity and non-Gaussian noise. It is 1 if only the copula ran.
    shape_bayes_factors = ensembles[-1].compute_odds() / ensembles[0].compute_odds()
    max_effective_size = (
        2 * CHAIN_COUNT
        if any(ensemble.is_time_truncated for ensemble in ensembles)
        else len(features)
    )
    summary = SamplingDiagnostics(
        draws=len(features),
        agreed=r_hat <= MAX_CONVERGED_R_HAT,
        error=round(error, 3),
        doubt=round(float(mixture_weights[0] * (1 - likelihood_exponent)), 2),
        r_hat=round(r_hat, 3),
        # The mean takes one degree of freedom, so chains that never move count as three draws.
        effective_draws=int(np.clip(effective_size - 1, CHAIN_COUNT - 1, max_effective_size)),
        shapes=round(float(mixture_weights[1:].sum()), 2),
        misfits=tuple(iter_dependence_warnings(dependences, copula_statistics.variables)),
    )
    return PosteriorDraws(
        copula_statistics,
        features,
        weights,
        linear_effects,
        summary,
        feature_r_hats,
        mcse,
        shape_bayes_factors,
    )


def _run_until_converged(
    ensembles: Sequence[ChainEnsemble],
    mixture_weights: Floats,
    round_cost: float,
    deadline: Deadline,
) -> None:
    """Sample from `ensembles` until they converge, `deadline` expires or convergence is projected
    to take too long.

    Each iteration extends the ensemble that most reduces the Monte Carlo error under
    `mixture_weights`. `round_cost` is the work per round. The projection assumes that R̂² − 1 is
    inversely proportional to the work.
    """
    for index, ensemble in enumerate(ensembles):
        for repetition in range(2):
            ensemble.run_two_rounds(
                deadline.allocate_fraction(1 / (2 * (len(ensembles) - index) - repetition))
            )
    while not deadline.is_expired:
        r_hat, _, error, probabilities, r_hats, mcse = _compute_diagnostics(
            ensembles, mixture_weights
        )
        work = round_cost * sum(len(ensemble.rounds) for ensemble in ensembles)
        # The confounders and causes that could become findings must converge one by one.
        is_candidate = (probabilities + mcse)[SPOUSES:LINKED] >= FINDING_THRESHOLD
        max_r_hat = r_hats[SPOUSES:LINKED][is_candidate].max(initial=r_hat)
        if (
            r_hats[ANCESTOR:].max(initial=max_r_hat) <= MAX_CONVERGED_R_HAT
            and error <= MCSE_TOLERANCE
        ):
            return
        projected_work = work * max(1, (r_hat**2 - 1) / (MAX_CONVERGED_R_HAT**2 - 1))
        if work >= SOFT_WORK_LIMIT and (
            max_r_hat <= MAX_CONVERGED_R_HAT or projected_work > MAX_PROJECTED_WORK
        ):
            return
        error_reductions = [
            ensemble.variances[2, ANCESTOR:].sum() / len(ensemble.rounds) for ensemble in ensembles
        ]
        ensembles[int(np.argmax(mixture_weights**2 * error_reductions))].run_two_rounds(deadline)


class _Diagnostics(NamedTuple):
    """Convergence diagnostics of the mixture of the models.

    `r_hat` and `effective_size` are those of all ancestor and adjacency features together, and 95%
    of these have a Monte Carlo standard error of at most `error`. The arrays describe each feature,
    indexed [relation_type, x, y].
    """

    r_hat: float
    effective_size: float
    error: float
    probabilities: Floats
    r_hats: Floats
    mcse: Floats


def _compute_diagnostics(ensembles: Sequence[ChainEnsemble], weights: Floats) -> _Diagnostics:
    """Return the diagnostics of the mixture of `ensembles` with `weights`.

    A feature's R̂ is that of chains that take each draw from a model chosen by `weights`.
    """
    within, total, squared_mcse = np.stack([e.variances for e in ensembles], axis=-1)
    means = np.stack([ensemble.probabilities for ensemble in ensembles], axis=-1)
    probabilities, mcse = means @ weights, np.sqrt(squared_mcse @ weights**2)
    mixture_total = (total + (means - probabilities[..., None]) ** 2) @ weights
    # The small constants keep the ratios finite if no chain moves.
    within_sum, total_sum = np.sum([within[ANCESTOR:], total[ANCESTOR:]], axis=(1, 2, 3)) + 1e-3
    return _Diagnostics(
        float(np.sqrt(total_sum / within_sum) @ weights),
        float(total_sum @ weights / ((mcse[ANCESTOR:] ** 2).sum() + 1e-12)),
        float(np.quantile(mcse[ANCESTOR:], 0.95)),
        probabilities,
        compute_r_hat(mixture_total - (total - within) @ weights**2, mixture_total),
        mcse,
    )
