"""The independent MCMC chains of one likelihood model.

The number of chains is fixed, so the draws depend on the seed and not on the thread count.
"""

import math
from concurrent.futures import Executor

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.bitmasks import unpack_masks
from causal_asp.core.errors import TIMEOUT_REASON, NoProbabilityError
from causal_asp.core.statements import Floats, Ints
from causal_asp.kernels.adjacency import CHILDREN, SPOUSES
from causal_asp.stats.posterior.diagnostics import compute_variances
from causal_asp.stats.posterior.model_space import SamplingRequest
from causal_asp.stats.posterior.records import PAIR_TABLE_SIZE, Struct
from causal_asp.stats.posterior.tempering import ParallelTemperingChain

CHAIN_COUNT = 4
DRAWS_PER_ROUND = 30  # per chain, after thinning
WARM_UP_STAGE_COUNT = 16
# With fewer sweeps, edges would be absent only because they were never proposed.
MIN_WARM_UP_SWEEPS = 10


class ChainEnsemble:
    """`CHAIN_COUNT` parallel-tempering chains that run on a thread pool.

    `run_two_rounds` sets each feature's `probabilities`, indexed [relation_type, x, y], and its
    `variances`, as `compute_variances` returns them.
    """

    def __init__(self, space: Struct, conditions: Struct, request: SamplingRequest, pool: Executor):
        """Create the chains for the records `space` and `conditions`, seeded from `request`, to run
        on `pool`.
        """
        self.conditions, self._space, self._pool = conditions, space, pool
        settings, self._variable_count = request.settings, int(space["variable_count"])
        self._chains_per_thread, self._stride = (
            math.ceil(CHAIN_COUNT / settings.threads),
            1 + self._variable_count // 16,
        )
        self._set_pair_proposal_weights(np.ones((self._variable_count, self._variable_count)))
        probe, *self.chains = (
            ParallelTemperingChain(space, conditions, request.constraints, seed)
            for seed in np.random.SeedSequence(settings.seed).spawn(1 + CHAIN_COUNT)
        )
        # Triggers any JIT compilation on this thread, not in the pool.
        probe.draw_graphs(1, Deadline())
        self.rounds = list[tuple[Ints, Floats]]()
        self.is_time_truncated = False

    @property
    def bic_score(self) -> float:
        """The median of the chains' `bic_score`."""
        return float(np.median([chain.bic_score for chain in self.chains]))

    def warm_up(self, deadline: Deadline) -> None:
        """Anneal the chains to their target temperatures and adapt the pair proposal distribution.

        If `deadline` is too short for parallel tempering, each chain continues as simulated
        annealing of one state, and `is_time_truncated` is set. Raise `NoProbabilityError` if a
        chain completes fewer than `MIN_WARM_UP_SWEEPS` sweeps or still violates the constraints.
        """
        adjacency_frequencies, draw_count = [], DRAWS_PER_ROUND * self._stride // 2
        for stage in range(WARM_UP_STAGE_COUNT):
            stage_deadline = deadline.allocate_fraction(1 / (WARM_UP_STAGE_COUNT - stage))
            features, _ = self._draw_from_chains(
                draw_count, stage_deadline, max(0, 1 - 1.25 * stage / WARM_UP_STAGE_COUNT)
            )
            if features.shape[1] < draw_count / 2 and not self.is_time_truncated:
                self.is_time_truncated, draw_count = (
                    True,
                    draw_count * self.chains[0].temperature_count,
                )
                for chain in self.chains:
                    chain.disable_tempering()
            flags = unpack_masks(features[:, :, [CHILDREN, SPOUSES]])
            adjacency_frequencies.append(
                (flags | flags.swapaxes(-1, -2)).any(axis=2).mean(axis=(0, 1))
            )
            self._set_pair_proposal_weights(
                np.sqrt(np.mean(adjacency_frequencies, axis=0)) + 0.8 / self._variable_count
            )
            if deadline.is_expired:
                break
        if min(chain.sweep_count for chain in self.chains) < MIN_WARM_UP_SWEEPS:
            raise NoProbabilityError(TIMEOUT_REASON)
        if not all(chain.is_feasible for chain in self.chains):
            reason = "no sampled graph satisfies the background knowledge and the rules"
            raise NoProbabilityError(TIMEOUT_REASON if self.is_time_truncated else reason)

    def run_two_rounds(self, deadline: Deadline) -> None:
        """Append two rounds of draws, shortened if `deadline` expires, and update `probabilities`
        and `variances`.
        """
        for _ in range(2):
            features, linear_effects = self._draw_from_chains(
                DRAWS_PER_ROUND * self._stride, deadline
            )
            self.rounds.append(
                (features[:, :: self._stride], linear_effects[:, :: self._stride].copy())
            )
        flags = unpack_masks(np.hstack([features for features, _ in self._retained_rounds]))
        self.probabilities, self.variances = flags.mean(axis=(0, 1)), compute_variances(flags)

    def compute_odds(self) -> Floats:
        """Return the posterior odds of each feature, with one pseudo-draw for either answer."""
        pseudo_frequency = 1 / (CHAIN_COUNT * DRAWS_PER_ROUND * len(self._retained_rounds))
        return (self.probabilities + pseudo_frequency) / (1 - self.probabilities + pseudo_frequency)

    def get_thinned_draws(self, max_count: int) -> tuple[Ints, Floats]:
        """Return the feature masks and linear effects of up to `max_count` evenly spaced draws
        after burn-in.
        """
        features, linear_effects = (
            np.concatenate(np.hstack(arrays)) for arrays in zip(*self._retained_rounds, strict=True)
        )
        indices = (
            np.linspace(0, len(features) - 1, min(max_count, len(features)))
            .round()
            .astype(np.int64)
        )
        return features[indices], linear_effects[indices]

    @property
    def _retained_rounds(self) -> list[tuple[Ints, Floats]]:
        """The rounds after burn-in, which is the first quarter."""
        return self.rounds[len(self.rounds) // 4 :]

    def _draw_from_chains(
        self, draw_count: int, deadline: Deadline, annealing_fraction: float = 0
    ) -> tuple[Ints, Floats]:
        """Return the feature masks and linear effects of up to `draw_count` draws per chain,
        indexed [chain, draw].

        Chains on the same thread split the time until `deadline` equally, and each draws at least
        once. `annealing_fraction` is passed to `ParallelTemperingChain.draw_graphs`.
        """
        seconds = deadline.remaining_seconds / self._chains_per_thread
        chain_draws = list(
            self._pool.map(
                lambda chain: chain.draw_graphs(
                    draw_count, Deadline(seconds, deadline), annealing_fraction
                ),
                self.chains,
            )
        )
        draw_count = min(len(features) for features, _ in chain_draws)
        return np.array([masks[-draw_count:] for masks, _ in chain_draws]), np.array(
            [effects[-draw_count:] for _, effects in chain_draws]
        )

    def _set_pair_proposal_weights(self, weights: Floats) -> None:
        """Fill the table from which moves draw a pair: each ordered pair once, and the remaining
        entries in proportion to `weights[x, y]`.
        """
        pairs = np.flatnonzero(~np.eye(self._variable_count, dtype=np.bool_))
        cumulative_weights = np.cumsum(weights.flat[pairs]) / weights.flat[pairs].sum()
        extra_count = PAIR_TABLE_SIZE - len(pairs)
        chosen = np.r_[
            pairs,
            pairs[
                np.searchsorted(cumulative_weights, (np.arange(extra_count) + 0.5) / extra_count)
            ],
        ]
        self._space["proposal_pairs"] = np.column_stack(np.divmod(chosen, self._variable_count))
