"""A weighted sample of graphs, from which every reported probability is computed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causal_asp.core.bitmasks import unpack_masks
from causal_asp.core.diagram import FINDING_THRESHOLD
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.result_data import Feature, SamplingDiagnostics
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.kernels.adjacency import ANCESTOR, RELATION_KINDS, from_adjacency_masks
from causal_asp.stats.posterior.sufficient_statistics import SufficientStatistics

# The minimum total weight of the optimal graphs. It exceeds 0.1, so that a feature which no optimal
# graph has cannot reach probability 0.9.
OPTIMAL_GRAPH_WEIGHT = 0.125
# The prior probability of each relation type, in the order of the rows of `features`. A pair has an
# edge in either direction, or none, with equal probability.
_PSEUDO_COUNTS = np.array([1 / 3, 1 / 3, 1 / 2, 2 / 3])[:, None, None]
# The Bayes factor that takes even odds to the probability of a finding.
MIN_SHAPE_BAYES_FACTOR = FINDING_THRESHOLD / (1 - FINDING_THRESHOLD)
# Probabilities of exactly 0 and 1 are reserved for proved features.
_MIN_PROBABILITY = 0.001
# Smaller standardised effects are reported as None.
_MIN_REPORTED_STRENGTH = 0.02


@dataclass(frozen=True, eq=False)
class PosteriorDraws:
    """Graphs with `weights` that sum to 1: the MCMC draws, followed by any optimal graphs.

    `features[graph, relation_type, x]` is the bit mask of the variables y that have that relation
    with x. `linear_effects[draw, x, y]` is the standardised linear coefficient of x → y, for the
    MCMC draws only. `summary` holds the convergence diagnostics of the whole run.

    The other arrays are indexed [relation_type, x, y]. `r_hats` and `mcse` are each feature's split
    R̂ and Monte Carlo standard error. `shape_bayes_factors` is its evidence from nonlinearity and
    non-Gaussian noise.
    """

    statistics: SufficientStatistics
    features: Ints
    weights: Floats
    linear_effects: Floats
    summary: SamplingDiagnostics
    r_hats: Floats
    mcse: Floats
    shape_bayes_factors: Floats

    def to_graphs(self) -> list[Graph]:
        """Return each row of `features` as a graph over the named variables."""
        return [
            from_adjacency_masks(masks[:ANCESTOR], self.statistics.variables)
            for masks in self.features
        ]

    def select_draws(self, is_kept: Bools) -> Self:
        """Return the draws for which `is_kept` is true, with their weights renormalised."""
        features, weights, count = self.features[is_kept], self.weights[is_kept], int(is_kept.sum())
        effective_size = min(self.summary.effective_draws, count)
        summary = replace(self.summary, draws=count, effective_draws=effective_size)
        return replace(
            self,
            features=features,
            weights=weights / weights.sum(),
            linear_effects=self.linear_effects[is_kept],
            summary=summary,
            mcse=self.mcse / np.sqrt(weights.sum()),
        )

    def add_optimal_graphs(self, optimal_features: Ints, weights: Floats) -> Self:
        """Return these draws followed by the graphs `optimal_features`, whose `weights` sum to 1.

        Together the optimal graphs get `OPTIMAL_GRAPH_WEIGHT`, and more as R̂ exceeds 1.
        """
        sampled_weight = (1 - OPTIMAL_GRAPH_WEIGHT) / max(self.summary.r_hat or 1, 1)
        all_weights = np.r_[self.weights * sampled_weight, weights * (1 - sampled_weight)]
        return replace(
            self, features=np.concatenate([self.features, optimal_features]), weights=all_weights
        )

    @cached_property
    def probabilities(self) -> Floats:
        """The weighted frequency of each feature, indexed [relation_type, x, y]."""
        return np.asarray(np.einsum("g,gkxy->kxy", self.weights, unpack_masks(self.features)))

    def annotate_features(
        self, features: tuple[Feature, ...], proved_masks: Ints
    ) -> tuple[Feature, ...]:
        """Return `features` with their probability, strength, diagnostics and evidence set.

        Frequencies are smoothed with one pseudo-draw, so that a small effective sample size cannot
        give an extreme probability. `proved_masks[truth_value, relation_type, x]` holds the bit
        masks of the features that are proved false or true, which get probability 0 or 1.
        """
        effective_size, (never, always) = self.summary.effective_draws, unpack_masks(proved_masks)
        probabilities = (
            (self.probabilities * effective_size + _PSEUDO_COUNTS) / (effective_size + 1)
        ).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        probabilities = np.where(never | always, always, probabilities)
        indices = {name: index for index, name in enumerate(self.statistics.variables)}
        strengths = {
            Kind.ANCESTOR: self._compute_total_effects(),
            Kind.LINKED: self._compute_partial_correlations(),
        }
        signs = np.outer(self.statistics.signs, self.statistics.signs)

        def annotate_feature(feature: Feature) -> Feature:
            pair = indices[feature.x], indices[feature.y]
            index = RELATION_KINDS.index(feature.kind), *pair
            probability = round(float(probabilities[index]), 3)
            bayes_factor = self.shape_bayes_factors[index] ** np.sign(probability - 0.5)
            strength = (
                strengths[feature.kind][pair] * signs[pair] if feature.kind in strengths else 0
            )
            reported_strength = (
                round(float(strength), 3) if abs(strength) >= _MIN_REPORTED_STRENGTH else None
            )
            return replace(
                feature,
                probability=probability,
                strength=reported_strength,
                r_hat=round(float(self.r_hats[index]), 3),
                mcse=round(float(self.mcse[index]), 3),
                shape_evidence=bool(bayes_factor >= MIN_SHAPE_BAYES_FACTOR),
            )

        return tuple(map(annotate_feature, features))

    def _compute_total_effects(self) -> Floats:
        """Return the mean standardised total effect [x, y] over the draws in which x is an ancestor
        of y.

        An intervention on x breaks the cycles through x, hence the division by the diagonal.
        """
        draw_count = len(self.linear_effects)
        path_sums = np.linalg.inv(np.eye(self.linear_effects.shape[1]) - self.linear_effects)
        total_effects = path_sums / path_sums.diagonal(axis1=1, axis2=2)[:, :, None]
        weights = (
            unpack_masks(self.features[:draw_count, ANCESTOR])
            * self.weights[:draw_count, None, None]
        )
        return np.asarray((total_effects * weights).sum(axis=0) / weights.sum(axis=0).clip(1e-300))

    def _compute_partial_correlations(self) -> Floats:
        """Return the partial correlation [x, y] of each pair in the first condition, given the
        variables that are ancestors of x or y with probability above 0.5.
        """
        statistics, is_ancestor = self.statistics, self.probabilities[ANCESTOR] > 0.5
        correlations = np.zeros(is_ancestor.shape)
        for x, y in zip(*np.triu_indices(len(is_ancestor), 1), strict=True):
            is_included = is_ancestor[:, x] | is_ancestor[:, y]
            is_included[[x, y]] = True
            terms = np.flatnonzero(statistics.is_main_term & is_included[statistics.term_variables])
            precision = np.linalg.inv(statistics.conditions[0].moments[np.ix_(terms, terms)])
            x_index, y_index = np.searchsorted(statistics.term_variables[terms], [x, y])
            norm = np.sqrt(precision[x_index, x_index] * precision[y_index, y_index])
            correlations[x, y] = correlations[y, x] = -precision[x_index, y_index] / norm
        return correlations
