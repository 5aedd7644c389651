"""Simulated tables with known graphs: a random model with one complication of real data.

The sampler's prior was tuned on data with the complications in `TUNING_SCENARIOS`, from other
generators. Nothing was tuned on `HELD_OUT_SCENARIOS`. In this module, `parents` has shape
(row_count, parent_count).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import zscore

from causal_asp.core.annotated_graph import compute_latent_projection
from causal_asp.core.graph import Graph
from causal_asp.stats.preprocessing.simulation import simulate

Rng, Column = np.random.Generator, np.ndarray
LATENT_COUNT, MAX_PARENTS = 2, 3


def _draw_weighted_sum(rng: Rng, parents: Column) -> Column:
    """Return a linear combination of `parents` with random coefficients."""
    count = parents.shape[1]
    return parents @ (rng.uniform(0.35, 0.9, count) * rng.choice([-1, 1], count))


def _draw_linear(rng: Rng, parents: Column) -> Column:
    """Return a linear function of `parents` plus standard normal noise."""
    return rng.normal(_draw_weighted_sum(rng, parents))


def _draw_nonlinear(rng: Rng, parents: Column) -> Column:
    """Return a sum of a linear term and a Gaussian bump in each of `parents`, plus noise."""
    slopes, centres = rng.normal(0, 0.5, (2, parents.shape[1]))
    contributions = slopes * parents + 2 * np.exp(-((parents - centres) ** 2))
    return _draw_linear(rng, contributions / contributions.std(axis=0))


def _draw_heteroscedastic(rng: Rng, parents: Column) -> Column:
    """Return a linear function of `parents` plus noise whose variance increases with the mean."""
    mean = _draw_weighted_sum(rng, parents)
    return rng.normal(mean, 0.4 + 1.2 * expit(2 * mean))


def _draw_small_effects(rng: Rng, parents: Column) -> Column:
    """Return a linear function of `parents` with exponentially scaled coefficients, plus noise."""
    return _draw_linear(rng, parents * rng.exponential(0.4, parents.shape[1]))


def _draw_binary_or_continuous(rng: Rng, parents: Column) -> Column:
    """Return a noisy linear function of `parents`, dichotomised with probability 0.5."""
    continuous = _draw_linear(rng, parents)
    return 1.0 * (continuous > rng.normal(0, 0.6)) if rng.random() < 0.5 else continuous


def _draw_skewed(rng: Rng, parents: Column) -> Column:
    """Return a linear function of `parents` plus standardised gamma noise."""
    return _draw_weighted_sum(rng, parents) + zscore(
        rng.gamma(rng.uniform(1, 6), size=len(parents))
    )


def _draw_minimum(rng: Rng, parents: Column) -> Column:
    """Return the scaled minimum of `parents`, each with a random sign, plus noise."""
    signed = parents * rng.choice([-1, 1], parents.shape[1])
    return rng.normal(1.2 * signed.min(axis=1) if parents.size else np.zeros(len(parents)))


def _draw_mixture(rng: Rng, parents: Column) -> Column:
    """Return a noisy linear function of `parents`, twice as steep in a latent third of the rows."""
    return rng.normal(
        _draw_weighted_sum(rng, parents) * np.where(rng.random(len(parents)) < 1 / 3, 1.5, 0.75)
    )


def _keep_values(rng: Rng, values: Column) -> Column:
    return values


def _transform_monotonically(rng: Rng, values: Column) -> Column:
    """Return `values` after a random choice of exp, arcsinh or censoring from above."""
    return [np.exp(values / 2), np.arcsinh(2 * values), np.minimum(values, 1)][rng.integers(3)]


def _add_measurement_error(rng: Rng, values: Column) -> Column:
    """Return `values` plus Gaussian error with a random standard deviation."""
    return rng.normal(values, rng.uniform(0.1, 0.6))


def _add_outliers(rng: Rng, values: Column) -> Column:
    """Return `values` + 4, with 0.4% of them multiplied by 10."""
    return np.where(rng.random(len(values)) < 0.004, 10, 1) * (values + 4)


def _round_half(rng: Rng, values: Column) -> Column:
    """Return `values` with a random half rounded to integers."""
    return np.where(rng.random(len(values)) < 0.5, values.round(), values)


def _discretise_values(rng: Rng, values: Column) -> Column:
    """Return `values` as a noisy ordinal scale from 1 to 7."""
    return np.rint(rng.normal(4 + 1.3 * values, 0.3)).clip(1, 7)


def _mask_values(rng: Rng, values: Column) -> Column:
    """Return `values` with some set to NaN, high ones more often (missing not at random)."""
    return np.where(rng.random(len(values)) < 0.15 * expit(2 * values), np.nan, values)


@dataclass(frozen=True)
class Scenario:
    """A generator of DAGs with two latent nodes.

    `mechanism` draws a node from its parents, and `measure` returns its observed values.
    """

    mechanism: Callable[[Rng, Column], Column] = _draw_linear
    measure: Callable[[Rng, Column], Column] = _keep_values

    def __call__(self, variables: int, rows: int, seed: int) -> tuple[pd.DataFrame, Graph]:
        """Return a table of `variables` columns and `rows` rows, and its true latent projection."""
        rng, size = np.random.default_rng(seed), variables + LATENT_COUNT
        values, edges = np.zeros((rows, size)), []
        for node in range(size):
            parents = rng.permutation(node)[: rng.binomial(MAX_PARENTS, 0.45)]
            edges += [(parent, node) for parent in parents]
            values[:, node] = zscore(self.mechanism(rng, values[:, parents]))
        full_graph = Graph.from_indices([str(node) for node in range(size)], edges, [])
        observed = rng.permutation(size)[:variables]
        names = tuple(f"X{number + 1}" for number in range(variables))
        table = {
            name: self.measure(rng, values[:, node_index])
            for name, node_index in zip(names, observed, strict=True)
        }
        return pd.DataFrame(table), compute_latent_projection(
            full_graph, [str(node_index) for node_index in observed], names
        )


def _simulate_cyclic(variables: int, rows: int, seed: int) -> tuple[pd.DataFrame, Graph]:
    """Return a table of `variables` columns and `rows` rows from a cyclic model, and its graph."""
    simulation = simulate(variables, rows, seed=seed)
    return simulation.data, simulation.graph


TUNING_SCENARIOS = {
    "linear": Scenario(),
    "feedback": _simulate_cyclic,
    "nonlinear": Scenario(_draw_nonlinear),
    "heteroscedastic": Scenario(_draw_heteroscedastic),
    "small-effects": Scenario(_draw_small_effects),
    "binary": Scenario(_draw_binary_or_continuous),
    "transformed": Scenario(measure=_transform_monotonically),
    "measurement-error": Scenario(measure=_add_measurement_error),
    "outliers": Scenario(measure=_add_outliers),
}
HELD_OUT_SCENARIOS = {
    "skewed": Scenario(_draw_skewed),
    "minimum": Scenario(_draw_minimum),
    "mixture": Scenario(_draw_mixture),
    "rounded": Scenario(measure=_round_half),
    "ordinal": Scenario(measure=_discretise_values),
    "missing": Scenario(measure=_mask_values),
}
