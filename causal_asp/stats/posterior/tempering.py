"""One MCMC chain with parallel tempering (replica exchange)."""

import math

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.adjacency import RELATION_KINDS
from causal_asp.kernels.structural_constraints import StructuralConstraints
from causal_asp.stats.posterior.metropolis import run_parallel_tempering
from causal_asp.stats.posterior.non_gaussian import update_negentropy
from causal_asp.stats.posterior.prior import VIOLATION_PENALTY, fill_draw_features
from causal_asp.stats.posterior.records import FIT, MAX_EQUATIONS, SCRATCH, STATE, Struct

MIN_EFFECTIVE_ROWS = 80
LOG_TEMPERATURE_SPACING = 0.4  # between adjacent temperatures; wider spacing rejects most swaps
STEPS_PER_VARIABLE = 2  # Metropolis-Hastings steps per draw
_STEPS_PER_BATCH = 2_000  # between two deadline checks


class ParallelTemperingChain:
    """Replicas of the model at geometrically spaced temperatures, of which the lowest is the
    posterior.

    The highest temperature reduces the effective row count to `MIN_EFFECTIVE_ROWS`, or to half of
    that in the non-Gaussian model.
    """

    def __init__(
        self,
        space: Struct,
        conditions: Struct,
        constraints: StructuralConstraints,
        seed: np.random.SeedSequence,
    ) -> None:
        """Start every replica at the empty graph. `space` and `conditions` come from
        `build_model_space`, and `seed` determines all draws.
        """
        self._constraints = constraints._replace(margins=constraints.margins.copy())
        self._space, self._conditions, self._rng = space, conditions, np.random.default_rng(seed)
        self._variable_count, self._equation_count = (
            int(space["variable_count"]),
            int(space["equation_count"]),
        )
        min_rows = MIN_EFFECTIVE_ROWS / (2 if space["is_non_gaussian"] else 1)
        self._max_log_temperature = max_log_temperature = math.log(
            max(conditions["row_count"].mean() / min_rows, 1)
        )
        temperature_count = 1 + round(max_log_temperature / LOG_TEMPERATURE_SPACING)
        self._inverse_temperatures, self._state_indices = (
            np.exp(-np.linspace(0, max_log_temperature, temperature_count)),
            np.arange(temperature_count),
        )
        self._states, self._scratch = np.zeros(temperature_count, STATE), np.zeros(1, SCRATCH)[0]
        # The first accepted move sets the log prior.
        self._states["log_prior"] = -math.inf
        self._feature_buffer = np.zeros((2, len(RELATION_KINDS), self._variable_count), np.int64)
        self._fits = fits = np.zeros((temperature_count + 1, len(conditions)), FIT)
        fits["term_counts"] = fits["observed_counts"] = fits["coefficients"][..., 0] = 1
        fits["effect_scale"] = space["median_effect_scale"]
        fits["term_indices"][..., 0] = np.arange(MAX_EQUATIONS)
        if space["is_non_gaussian"]:
            for condition, fit in zip(conditions, fits[0], strict=True):
                update_negentropy(
                    space, condition, fit, (1 << self._equation_count) - 1, 0, 0, self._scratch
                )
            fits["non_gaussian_gains"] = fits["non_gaussian_gains"][0]
        self.sweep_count = 0.0  # steps per temperature and ordered pair

    @property
    def temperature_count(self) -> int:
        """The number of replicas."""
        return len(self._inverse_temperatures)

    @property
    def fits(self) -> Struct:
        """The `FIT` records of the last draw, one per condition."""
        return self._fits[self._state_indices[0]]

    @property
    def bic_score(self) -> float:
        """The last draw's log likelihood minus the BIC penalty, per row, relative to the empty
        graph.
        """
        row_counts, term_counts = (
            self._conditions["row_count"],
            self.fits["term_counts"][:, : self._equation_count] - 1,
        )
        penalty = term_counts.sum(axis=1) @ np.log(row_counts) / 2
        return float(
            (self._states["log_likelihood"][self._state_indices[0]] - penalty) / row_counts.sum()
        )

    @property
    def is_feasible(self) -> bool:
        """Whether every replica satisfies the constraints. Moves and swaps preserve this once it is
        true.
        """
        return bool((self._states["log_prior"][self._state_indices] > -VIOLATION_PENALTY / 2).all())

    def disable_tempering(self) -> None:
        """Discard all replicas except the one at the lowest temperature."""
        self._inverse_temperatures, self._state_indices = (
            self._inverse_temperatures[:1],
            self._state_indices[:1],
        )

    def draw_graphs(
        self, draw_count: int, deadline: Deadline, annealing_fraction: float = 0
    ) -> tuple[Ints, Floats]:
        """Return the feature masks and linear effects of `draw_count` further draws, or of fewer if
        `deadline` expires.

        The shapes are (draws, relation_types, variables) and (draws, variables, variables).
        `annealing_fraction` sets a lower bound on the log temperature, from 0 (no bound) to 1
        (every replica at the highest temperature).
        """
        step_count = STEPS_PER_VARIABLE * self._variable_count
        inverse_temperatures = np.minimum(
            self._inverse_temperatures, math.exp(-self._max_log_temperature * annealing_fraction)
        )
        batch_size = max(
            1, _STEPS_PER_BATCH // (step_count * self.temperature_count * len(self._conditions))
        )
        features = np.zeros((draw_count, len(RELATION_KINDS), self._variable_count), np.int64)
        linear_effects = np.zeros((draw_count, self._variable_count, self._variable_count))
        for start in range(0, draw_count, batch_size):
            if start and deadline.is_expired:
                return features[:start], linear_effects[:start]
            batch = slice(start, start + batch_size)
            graphs = np.zeros((len(features[batch]), 3, self._variable_count), np.int64)
            run_parallel_tempering(
                self._space,
                self._constraints,
                self._conditions,
                self._states,
                self._fits,
                inverse_temperatures,
                self._state_indices,
                step_count,
                int(self._rng.integers(2**31)),
                self._scratch,
                self._feature_buffer,
                graphs,
                linear_effects[batch],
            )
            fill_draw_features(self._space, graphs, self._feature_buffer, features[batch])
            self.sweep_count += step_count * len(graphs) / self._variable_count**2
        return features, linear_effects
