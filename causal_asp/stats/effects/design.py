"""The design matrices of one effect regression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
lazy from statsmodels.stats.power import ftest_power_f2

from causal_asp.core.graph import Pair
from causal_asp.core.statements import Floats, Ints
from causal_asp.stats.effects.adjustment_solver import IdentificationStrategy
from causal_asp.stats.effects.queries import EffectQuery
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.preprocessing.terms import Terms

# A regression cannot be interrupted, so this bounds its run time.
MAX_DESIGN_CELLS = 5_000_000
_TERMS_PER_CONTINUOUS_VARIABLE = 6
# With fewer rows per term, covariates get no nonlinear terms.
_MIN_ROWS_PER_TERM = 5
# A test needs this power at this significance level, against a correlation of 0.3 (f² = 0.1).
_MIN_POWER, _POWER_ALPHA, _POWER_EFFECT_SIZE = 0.8, 0.05, 0.1


@dataclass(frozen=True, eq=False)
class RegressionDesign:
    """The complete rows for the regression of the outcome `y` on the treatment `x`.

    `treatment_codes` has the values of the treatment. For a contrast, `x` indicates the compared
    level, and `other_arms` has an indicator for each level outside the contrast.

    `covariates` maps each name to its basis terms. `intercepts` has, for each sample, an indicator
    or its `time_term_count` terms of time. The clusters have fixed effects if
    `varying_cluster_count`, the number in which the treatment varies, is positive. Synthetic rows
    that represent a covariance matrix have no `cluster_ids`, and their `weights` sum to the
    `row_count` that they represent.
    """

    x: Floats
    y: Floats
    treatment_codes: Floats
    other_arms: Floats
    instruments: Floats
    covariates: dict[str, Floats]
    intercepts: Floats
    weights: Floats
    cluster_ids: Ints | None
    row_count: int
    time_term_count: int
    varying_cluster_count: int

    @classmethod
    def from_samples(
        cls,
        samples: Sequence[Sample],
        query: EffectQuery,
        strategy: IdentificationStrategy,
        is_trial: bool = False,
    ) -> Self | None:
        """Return the design for the effect in `query`, with the covariates and instruments of
        `strategy`.

        It pools those `samples` that measure all of these variables, and is None if none does.
        Covariates get the same basis expansion as in the independence tests. If `is_trial`, a
        missing covariate gets an indicator and its row is kept: randomisation makes that unbiased.
        """
        instruments, covariates = strategy.instruments, strategy.adjustment_set
        names = query.effect.x, query.effect.y, *instruments, *covariates
        samples = _thin_samples([s for s in samples if set(names) <= set(s.names)], names)
        if not samples:
            return None
        values = np.vstack([s.values[:, [*map(s.names.index, names)]] for s in samples])
        is_kept = ~np.isnan(values[:, :2] if is_trial else values).any(axis=1)
        values, is_matrix = values[is_kept], any(sample.sample_size for sample in samples)
        has_nonlinear_terms = not is_matrix and (
            len(values) >= _MIN_ROWS_PER_TERM * _estimate_term_count(samples[0], covariates)
        )
        terms = {
            name: _expand_column(
                column, samples[0], name, has_nonlinear_terms and name in covariates
            )
            for name, column in zip(names[2:], values.T[2:], strict=True)
        }
        intercepts = block_diag(
            *(np.ones((len(s.values), 1)) if s.trend is None else s.trend for s in samples)
        )
        weights = np.concatenate([np.full(len(s.values), s.rows / len(s.values)) for s in samples])
        cluster_ids = np.concatenate(
            [s.units[: len(s.values)] * len(samples) + index for index, s in enumerate(samples)]
        )[is_kept]
        codes, has_subjects = values[:, 0], all(s.subject is not None for s in samples)
        other_codes = np.setdiff1d(codes, query.contrast or codes)
        return cls(
            1.0 * (codes == query.contrast[1]) if query.contrast else codes,
            values[:, 1],
            codes,
            1.0 * (codes[:, None] == other_codes),
            np.hstack([values[:, :0], *map(terms.__getitem__, instruments)]),
            {name: terms[name] for name in covariates},
            intercepts[is_kept],
            weights[is_kept],
            None if is_matrix else cluster_ids,
            round(weights[is_kept].sum()),
            intercepts.shape[1] - len(samples),
            _count_varying_clusters(values[:, : 2 + len(instruments)], cluster_ids)
            if has_subjects
            else 0,
        )

    @classmethod
    def from_experiment(
        cls,
        arms: Sequence[Sample],
        controls: Sequence[Sample],
        query: EffectQuery,
        strategy: IdentificationStrategy,
    ) -> Self | None:
        """Return the design that compares `arms`, in which the treatment of `query` is intervened
        on, with `controls`, or None if no sample measures both variables. All samples must measure
        the covariates of `strategy`.

        The slope uses the treatment's variation within the arms and its difference from the
        controls. An instrument excludes its variation within the controls, which may be confounded.
        """
        # A covariance matrix has no means to compare.
        if any(sample.sample_size for sample in (*arms, *controls)):
            return cls.from_samples(arms, query, strategy)
        unfiltered = [replace(s, trend=None) for s in (*arms, *controls)]
        if not (design := cls.from_samples(unfiltered, query, strategy, is_trial=True)):
            return None
        is_control = design.intercepts[:, len(arms) :].any(axis=1)
        # Clusters are nested in samples, so fixed effects would absorb the comparison.
        design = replace(design, intercepts=np.ones((len(design.x), 1)), varying_cluster_count=0)
        if len(np.unique(design.x[is_control])) < 2:
            return design
        instrument = np.where(is_control, design.x[is_control].mean(), design.x)
        return replace(design, instruments=instrument[:, None])

    def absorb_fixed_effects(self, columns: Floats) -> Floats:
        """Return `columns` less their cluster means, or unchanged without fixed effects."""
        if not self.varying_cluster_count:
            return columns
        means = pd.DataFrame(columns).groupby(self.cluster_ids).transform("mean").to_numpy()
        return np.asarray(columns - means.reshape(columns.shape))


def has_test_power(samples: Sequence[Sample], pair: Pair) -> bool:
    """Return whether an F test of the variables in `pair` has the power `_MIN_POWER`, given the
    number of independent units in `samples` that measure both. True if there are no data.
    """
    unit_count = term_count = 0
    for sample in (s for s in samples if s.rows and set(pair) <= set(s.names)):
        is_complete = ~np.isnan(sample.values[:, [*map(sample.names.index, pair)]]).any(axis=1)
        units = np.arange(len(is_complete)) if sample.subject is None else sample.subject
        unit_count += sample.sample_size or len(np.unique(units[is_complete]))
        term_count = max(1, *(_estimate_term_count(sample, [name]) for name in pair))
    residual_df = max(unit_count - term_count - 1, 1)
    power = ftest_power_f2(_POWER_EFFECT_SIZE, term_count, residual_df, _POWER_ALPHA)
    return not power < _MIN_POWER  # the power is NaN if no sample measures the pair


def _count_varying_clusters(columns: Floats, cluster_ids: Ints) -> int:
    """Return the number of clusters within which the first of `columns` varies, or 0 unless each
    column varies within two or more of `cluster_ids`.
    """
    counts = (pd.DataFrame(columns).groupby(cluster_ids).nunique() > 1).sum().to_numpy()
    return int(counts[0]) if counts.min() >= 2 else 0


def _expand_column(column: Floats, sample: Sample, name: str, has_nonlinear_terms: bool) -> Floats:
    """Return the basis terms of `column`, shape (row_count, term_count), by the type of variable
    `name` in `sample`.

    A nominal variable gets indicators. Any other gets a standardised linear term or, with
    `has_nonlinear_terms`, indicators if it is discrete and added nonlinear terms if it is
    continuous. If `column` has missing values, their terms are 0 and an indicator is added.
    """
    index, is_missing = sample.names.index(name), np.isnan(column)
    is_categorical = sample.nominal[index] or (has_nonlinear_terms and sample.discrete[index])
    basis = Terms.from_column(column, nominal=is_categorical)
    terms = basis(column)
    if basis.main_term_count and not is_categorical:
        nonlinear_terms = (
            terms[:, 1 if basis.line else 0 :] if has_nonlinear_terms else terms[:, :0]
        )
        terms = np.c_[(column - np.nanmean(column)) / np.nanstd(column), nonlinear_terms]
    return np.c_[np.nan_to_num(terms), is_missing] if is_missing.any() else terms


def _estimate_term_count(sample: Sample, names: Sequence[str]) -> int:
    """Return the approximate number of basis terms of the variables `names` in `sample`."""
    indices = [sample.names.index(name) for name in names]
    indicator_counts = [
        len(np.unique(sample.values[:10_000, index])) - 1
        for index in indices
        if sample.discrete[index]
    ]
    return sum(indicator_counts) + _TERMS_PER_CONTINUOUS_VARIABLE * (
        len(names) - len(indicator_counts)
    )


def _thin_samples(samples: list[Sample], names: Sequence[str]) -> list[Sample]:
    """Return `samples` with few enough rows that the design for `names` has about
    `MAX_DESIGN_CELLS` cells at most.

    `names` starts with the treatment and the outcome. The kept rows are evenly spaced.
    """
    cell_count = sum(
        len(sample.values) * (2 + _estimate_term_count(sample, names[2:]))
        + (0 if sample.trend is None else sample.trend.size)
        for sample in samples
    )
    if (step := math.ceil(cell_count / MAX_DESIGN_CELLS)) < 2:
        return samples
    return [s.select_rows(slice(0, None, step)) for s in samples]
