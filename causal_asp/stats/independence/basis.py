"""The default test, for any mix of continuous, ordinal and nominal variables.

It tests for a linear relation between x and y, and for a nonlinear dependence of either on the
other. Each component has a fraction of the significance level, and their p-values are combined into
one. That p-value is weighted as BIC weights one coefficient. With z its normal score and N the
effective sample size,

    log odds of independence = (log N − z²) / 2 + log prior odds

The conditioning variables are regressed out with all their basis terms, so the test assumes that
their effects are smooth and additive. If all variables of a query are discrete and there are enough
rows, the test is stratified by the conditioning set instead. A result thus depends only on the
columns of its query. The weight, but not the p-value, also allows for measurement error in the
conditioning variables: see `_adjust_for_measurement_error`.

Choose it unless the model is known to be linear Gaussian. It handles missing values, clusters and
autocorrelation.
"""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, ndtri

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.stats.independence.contingency import ContingencyTables
from causal_asp.stats.independence.queries import MIN_ROWS_PER_DF, CITestResults, Queries
from causal_asp.stats.independence.regression import (
    FIRST_NONLINEAR,
    HIGHER_NONLINEAR,
    MAIN,
    PartialRegression,
)
from causal_asp.stats.independence.tails import (
    combine_log_p_values,
    compute_log_beta_tail,
    compute_z_squared,
)
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.preprocessing.spectrum import Spectrum
from causal_asp.stats.preprocessing.terms import Expansion

# Fractions of the significance level: the linear component, then the four nonlinear ones.
_ALPHA_FRACTIONS = np.array([0.8, *[0.05] * 4])
TREND_ALPHA_FRACTION = 0.8  # in stratified tests; Pearson's X² has the remainder
_SANDWICH_ROW_COUNT, _TIE_ROW_COUNT = 2000, 20_000
ERROR_PROBABILITY = 0.3  # the prior probability of measurement error in the conditioning set
# The prior mean of the relative error variance λ, and its coefficient of variation.
ERROR_VARIANCE_MEAN, ERROR_VARIANCE_CV = 0.12, 0.7


class BasisExpansionTest:
    """The basis-expansion test on `sample`. Call it with queries to get their results."""

    def __init__(self, sample: Sample, options: DataOptions, deadline: Deadline) -> None:
        self._sample, self._options, terms = sample, options, Expansion(sample, deadline)
        self._main_term_counts = np.array([each.main_term_count for each in terms.columns])
        leading_rows, subsample = (
            sample.values[:_TIE_ROW_COUNT].T,
            terms.sample_rows(_SANDWICH_ROW_COUNT),
        )
        error_variance = (
            np.array([_estimate_error_variance(column) for column in leading_rows])
            * ~sample.discrete
        )
        self._regression = PartialRegression(
            [*terms.compute_scatter(), subsample],
            terms.owner,
            error_variance,
            self._main_term_counts,
        )
        self._spectrum = Spectrum(sample, terms)
        self._retained_variance = np.ones(len(sample.names))
        if sample.trend is not None:  # the terms have unit variance before the adjustment
            observed_counts = (~np.isnan(sample.values)).sum(axis=0).clip(1)
            self._retained_variance = (terms.compute_scores() ** 2).sum(axis=0) / observed_counts
        self._tables = ContingencyTables(sample) if sample.discrete.sum() > 1 else None

    def __call__(self, queries: Queries, deadline: Deadline) -> CITestResults:
        """Return the results of `queries`: stratified where possible, otherwise by regression."""
        results, sample = self._test_by_regression(queries, deadline), self._sample
        continuous_mask = (1 << np.flatnonzero(~sample.discrete)).sum()
        is_stratified = (queries.given | 1 << queries.x | 1 << queries.y) & continuous_mask == 0
        is_stratified &= ~(sample.autocorrelated[queries.x] & sample.autocorrelated[queries.y])
        if self._tables and is_stratified.any():
            discrete_queries, log_p = (
                queries.select_rows(is_stratified),
                results.log_p[is_stratified],
            )
            batch_results, is_testable = self._test_in_strata(
                self._tables, discrete_queries, log_p, deadline
            )
            is_stratified[is_stratified] = is_testable
            for name in vars(batch_results).keys() - {"correlation"}:
                getattr(results, name)[is_stratified] = getattr(batch_results, name)[is_testable]
        return results

    def _test_by_regression(self, queries: Queries, deadline: Deadline) -> CITestResults:
        """Return the results of `queries` from the partial correlations of the basis terms."""
        fits = self._regression(queries, deadline)
        inflation = self._spectrum.compute_inflation(queries.x, queries.y, queries.given, deadline)
        inflation *= fits.sandwich.clip(1)
        # Dependent rows reduce the degrees of freedom, but not below the minimum for a test.
        residual_df = np.maximum(
            fits.residual_df / inflation, np.minimum(fits.residual_df, MIN_ROWS_PER_DF)
        )
        # Below that minimum, the statistics are scaled so that their null means match it.
        shrinkage = (fits.residual_df / inflation / residual_df.clip(1)).clip(0, 1)
        squares = fits.squared_correlations * shrinkage[:, None, None]
        main_counts, linear_trace = fits.terms[:, :, MAIN].T, squares[:, MAIN, MAIN]
        log_p_values = [
            _compute_pillai_log_p(
                linear_trace, main_counts.min(axis=0), main_counts.max(axis=0), residual_df, 0
            )
        ]
        for side, traces in enumerate((squares[:, MAIN], squares[:, :, MAIN])):
            explained, used_df = linear_trace, main_counts[1 - side]
            for kind in (FIRST_NONLINEAR, HIGHER_NONLINEAR):
                trace, added_df = traces[:, kind], fits.terms[:, 1 - side, kind]
                log_p_values.append(
                    _compute_pillai_log_p(
                        trace, main_counts[side], added_df, residual_df - used_df, explained
                    )
                )
                explained, used_df = explained + trace, used_df + added_df
        unadjusted_log_p = combine_log_p_values(np.array(log_p_values), _ALPHA_FRACTIONS)
        scale = np.nan_to_num(np.sign(fits.correlation)) * np.sqrt(residual_df.clip(0))
        # In a nonlinear component, the bias may have either sign, so its mean is 0.
        biases = np.outer([1, 0, 0, 0, 0], scale * fits.bias)
        adjusted = _adjust_for_measurement_error(
            np.array(log_p_values), biases, scale**2 * fits.bias_squares
        )
        log_p = combine_log_p_values(adjusted, _ALPHA_FRACTIONS)
        # With too few rows a column may be constant by chance, so it does not count as determined.
        df = np.maximum(main_counts.prod(axis=0), residual_df < MIN_ROWS_PER_DF)
        batch_results = CITestResults.from_bic_calibration(
            log_p, df, residual_df + 1, self._options
        )
        # The information on a standardised slope is N times the ratio of the variances that the
        # adjustment for time retains. The less informative direction counts.
        lower, higher = np.sort(self._retained_variance[[queries.x, queries.y]], axis=0)
        retained = lower / higher.clip(np.finfo(float).tiny)
        power = np.log1p(retained * residual_df.clip(1)) / np.log1p(residual_df.clip(1))
        return replace(
            batch_results, log_p=unadjusted_log_p, correlation=fits.correlation, power=power
        )

    def _test_in_strata(
        self, tables: ContingencyTables, queries: Queries, log_p: Floats, deadline: Deadline
    ) -> tuple[CITestResults, Bools]:
        """Return the results of the discrete `queries` from the contingency `tables`, and the mask
        of those with enough rows. `log_p` has their log p-values by regression.
        """
        pairs, counts = np.array([queries.x, queries.y]), tables(queries, deadline)
        # A nominal variable has no trend, but an ordinal one's mean may differ among its levels.
        trend = np.where(self._sample.ordinal[pairs].any(axis=0), log_p, np.nan)
        has_trend = (self._main_term_counts[pairs] <= 1).all(axis=0) & (counts.df > 1)
        trend = np.where(has_trend, counts.trend_log_p, trend)
        log_p = combine_log_p_values(
            np.array([trend, counts.log_p]),
            np.array([TREND_ALPHA_FRACTION, 1 - TREND_ALPHA_FRACTION]),
        )
        is_testable = ~np.isnan(counts.log_p) | counts.is_determined
        return CITestResults.from_bic_calibration(
            log_p, counts.df, counts.rows, self._options
        ), is_testable


def _compute_pillai_log_p(
    trace: Floats,
    response_count: Ints,
    term_count: Ints,
    residual_df: Floats,
    explained: Floats | float,
) -> Floats:
    """Return the log p-value of Pillai's `trace`, or NaN where `residual_df` is too small.

    `response_count` responses are regressed on `term_count` terms, after earlier terms have
    contributed the trace `explained`. For one response, this is the F test.
    """
    log_p, df = np.full(len(trace), np.nan), response_count * term_count
    is_testable = (df > 0) & (residual_df >= MIN_ROWS_PER_DF * df)
    fraction = trace[is_testable] / (response_count - explained)[is_testable].clip(1e-12)
    log_p[is_testable] = compute_log_beta_tail(
        df[is_testable] / 2, (response_count * residual_df - df)[is_testable] / 2, fraction
    )
    return log_p


def _estimate_error_variance(column: Floats) -> float:
    """Return λ, the relative variance of the measurement error in `column`: its prior mean plus the
    variance of a normal score that is lost through tied values.
    """
    frequencies = np.unique_counts(column[~np.isnan(column)]).counts / np.sum(~np.isnan(column))
    densities = np.exp(-(ndtri(np.r_[0, frequencies.cumsum()[:-1], 1]) ** 2) / 2)
    explained_variance = np.sum(np.diff(densities) ** 2 / frequencies) / (2 * np.pi)
    return ERROR_VARIANCE_MEAN + 1 / max(float(explained_variance), 0.5) - 1


def _adjust_for_measurement_error(log_p: Floats, bias: Floats, bias_squares: Floats) -> Floats:
    """Return `log_p`, adjusted for measurement error or censoring in the conditioning variables.

    Such a variable leaves residual confounding. If the fraction λ of its variance is error, and it
    has the slopes a on x and b on y, a covariance of about λ · a · b remains (regression dilution).
    The data cannot distinguish that from a small direct effect. Under independence, the normal
    score z of the correlation is therefore a mixture of the standard normal and a normal centred on
    `bias`, whose variance reflects the uncertainty in λ. A dependence that the bias explains has
    little weight at any sample size.

    `bias` is on the scale of z, and positive if it has the sign of z. `bias_squares` is the sum of
    the squared contributions of the conditioning variables to it.
    """
    z_squared, variance = compute_z_squared(log_p), 1 + ERROR_VARIANCE_CV**2 * bias_squares
    error_deviance = (np.sqrt(z_squared) - bias) ** 2 / variance + np.log(variance)
    with np.errstate(invalid="ignore"):  # a test with no result keeps its NaN
        mixture_deviance = -2 * np.logaddexp(
            np.log(1 - ERROR_PROBABILITY) - z_squared / 2,
            np.log(ERROR_PROBABILITY) - error_deviance / 2,
        )
    return np.asarray(
        np.log(2) + log_ndtr(-np.sqrt(np.minimum(z_squared, mixture_deviance).clip(0)))
    )
