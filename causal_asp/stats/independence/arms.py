"""Tests between experimental arms: a variable that shifts when a target is set is its descendant.

An intervened variable has no causes, so "T causes Y" is the statement that T and Y are marginally
dependent under intervention on T. An arm is compared with the control arms that have all its
targets except T. With d the difference in the means of Y's basis terms and V its covariance, the
Wald statistic is dᵀ V⁻¹ d. The mean of Y is tested, and its variance with a smaller fraction of the
significance level.

The tests run whenever targets are declared, and assume that arms differ only in their targets. If
several arms have no target, their differences estimate the variance between batches, which is added
to V.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions
from causal_asp.core.statements import SCALE, Floats, Statements
from causal_asp.stats.independence.queries import CITestResults, Queries
from causal_asp.stats.independence.tails import combine_log_p_values, compute_log_gamma_tail
from causal_asp.stats.preprocessing.sample import Dataset, Sample
from causal_asp.stats.preprocessing.terms import Terms

MEAN_ALPHA_FRACTION = 0.8
_MIN_UNIT_COUNT = 5


def compute_shift_statements(
    dataset: Dataset, options: DataOptions, deadline: Deadline
) -> list[Statements]:
    """Return, for each arm of `dataset` and each of its targets, dependence statements for the
    variables that differ from the control arms. The weights are log odds under `options`.
    """
    samples = [s for s in dataset.samples if s.rows and not s.sample_size]
    if not any(sample.targets for sample in samples):
        return []
    moments = {name: _ArmMoments(name, samples, deadline) for name in dataset.variables}
    parts = []
    for arm in samples:
        for target in dict.fromkeys(arm.targets):
            other_targets = set(arm.targets) - {target}
            controls = [sample for sample in samples if set(sample.targets) == other_targets]
            names = [name for name in arm.names if name not in arm.targets]
            if controls and names:
                log_p, rows = np.array(
                    [moments[name].compare_with_controls(arm, controls) for name in names]
                ).T
                zeros = np.zeros(len(names), np.int64)
                log_odds = CITestResults.from_bic_calibration(
                    log_p, zeros + 1, rows, options
                ).log_odds
                unweighted = Queries(zeros, np.arange(len(names)) + 1, zeros).as_statements(
                    replace(arm, names=(target, *names)), dataset.variables
                )
                weight = np.rint(np.nan_to_num(-log_odds) * SCALE).astype(np.int64)
                shifted = replace(
                    unweighted, dependent=weight > 0, weight=weight, p_value=np.exp(log_p)
                )
                parts.append(shifted.select_rows(weight > 0))
    return parts


class _ArmMoments:
    """The mean of the basis terms of the variable `name` in each arm, and its cluster-robust
    covariance.
    """

    def __init__(self, name: str, samples: Sequence[Sample], deadline: Deadline) -> None:
        columns = {s: s.values[:, s.names.index(name)] for s in samples if name in s.names}
        nominal = any(s.nominal[s.names.index(name)] for s in columns)
        terms = Terms.from_column(np.concatenate([[], *columns.values()]), nominal)
        self._main_term_count, self._moments = (
            terms.main_term_count,
            dict[Sample, tuple[Floats, Floats, int]](),
        )
        for sample, column in columns.items():
            deadline.raise_if_expired()
            is_observed = ~np.isnan(column)
            values = pd.DataFrame(terms(column[is_observed])[:, : terms.main_term_count + 1])
            sums = (values - values.mean()).groupby(sample.units[is_observed]).sum().to_numpy()
            if terms.main_term_count and (unit_count := len(sums)) >= _MIN_UNIT_COUNT:
                covariance = sums.T @ sums / is_observed.sum() ** 2 * unit_count / (unit_count - 1)
                self._moments[sample] = values.mean().to_numpy(), covariance, unit_count
        observational = [self._moments[sample] for sample in self._moments if not sample.targets]
        self._batch_variance: Floats | float = 0.0
        if len(observational) > 1:
            between = np.var([mean for mean, _, _ in observational], axis=0, ddof=1)
            within = np.mean([covariance.diagonal() for _, covariance, _ in observational], axis=0)
            self._batch_variance = np.diag((between - within).clip(0))

    def compare_with_controls(self, arm: Sample, controls: Sequence[Sample]) -> tuple[float, float]:
        """Return the log p-value of the Wald test of `arm` against `controls`, and the number of
        independent units. The p-value is NaN if either side has too few units.
        """
        control_moments = [self._moments[sample] for sample in controls if sample in self._moments]
        if arm not in self._moments or not control_moments:
            return np.nan, 1
        mean, covariance, unit_count = self._moments[arm]
        control_unit_count = sum(count for _, _, count in control_moments)
        covariance = covariance + self._batch_variance
        for control_mean, control_covariance, count in control_moments:
            mean = mean - control_mean * count / control_unit_count
            covariance = (
                covariance
                + (control_covariance + self._batch_variance) * (count / control_unit_count) ** 2
            )
        # A constant arm has a sample variance of 0, so add a floor that depends on its size.
        covariance = covariance + np.eye(len(mean)) / min(unit_count, control_unit_count) ** 2
        log_p_values, residual_df = np.full((2, 1), np.nan), unit_count + control_unit_count - 2
        for row, part in enumerate(
            (slice(self._main_term_count), slice(self._main_term_count, None))
        ):
            if size := len(mean[part]):
                wald = mean[part] @ np.linalg.solve(covariance[part, part], mean[part])
                # The χ² approximation to Hotelling's T².
                half_chi_squared = np.array(
                    [(residual_df - 0.5) * np.log1p(wald / residual_df) / 2]
                )
                log_p_values[row] = compute_log_gamma_tail(np.array([size / 2]), half_chi_squared)
        return float(
            combine_log_p_values(
                log_p_values, np.array([MEAN_ALPHA_FRACTION, 1 - MEAN_ALPHA_FRACTION])
            )[0]
        ), unit_count + control_unit_count
