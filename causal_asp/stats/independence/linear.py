"""Tests for linear dependence. With N rows, f degrees of freedom and the conditioning set S,

    log Bayes factor for independence (BIC) = N/2 · log Λ + f/2 · log N
    Fisher's z = √(N − |S| − 3) · artanh r

Wilks' Λ is 1 − r² for two continuous variables with the partial correlation r. Nominal variables
enter as indicators. That is the degenerate Gaussian score of Andrews, Ramsey and Cooper (2019),
which is score-equivalent, so the tests are symmetric in x and y.

They assume independent rows, linear effects and Gaussian noise; the rank test assumes this after a
monotone transformation of each variable. Choose them if that holds, or for a covariance matrix.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import log_ndtr, ndtri

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions, Method
from causal_asp.stats.independence.queries import (
    MIN_ROWS_PER_DF,
    CITestResults,
    Queries,
    QueryEvaluator,
)
from causal_asp.stats.independence.regression import PartialRegression
from causal_asp.stats.independence.tails import compute_log_gamma_tail
from causal_asp.stats.preprocessing.correlation import compute_correlation
from causal_asp.stats.preprocessing.sample import Sample


def create_linear_test(sample: Sample, options: DataOptions, deadline: Deadline) -> QueryEvaluator:
    """Return an evaluator on `sample` of Fisher's z if `options.test` selects it, and otherwise of
    BIC.
    """
    correlation_matrix, rows = (
        compute_correlation(sample.values, sample.nominal, deadline),
        sample.rows,
    )
    order = np.argsort(correlation_matrix.owner, kind="stable")
    scatter = rows * block_diag(np.ones((1, 1)), correlation_matrix.matrix[np.ix_(order, order)])
    main_counts = np.bincount(correlation_matrix.owner, minlength=len(sample.names))
    no_rows, zero_error = scatter[:0], np.zeros(len(main_counts))
    regression = PartialRegression(
        [scatter, no_rows, no_rows], correlation_matrix.owner[order], zero_error, main_counts
    )

    def evaluate_queries(queries: Queries, deadline: Deadline) -> CITestResults:
        fits = regression(queries, deadline)
        df, residual_df = fits.terms[:, :, 0].prod(axis=1), fits.residual_df
        log_lambda = np.where(residual_df >= MIN_ROWS_PER_DF * df, fits.log_lambda, np.nan)
        if options.test == Method.FISHER_Z:
            # artanh |r| from log(1 − r²), which stays exact as |r| nears 1.
            artanh = np.log1p(np.sqrt(-np.expm1(log_lambda))) - log_lambda / 2
            log_p = np.log(2) + log_ndtr(-np.sqrt((residual_df - 2).clip(0)) * artanh)
            results = CITestResults.from_significance_level(log_p, df, rows, options)
        else:
            log_p = compute_log_gamma_tail(df / 2, -(residual_df - 1.5).clip(0) * log_lambda / 2)
            log_bayes_factor = (rows * log_lambda + df * np.log(rows)) / 2
            results = CITestResults.from_bayes_factors(log_bayes_factor, df, rows, options)
        return replace(results, log_p=log_p, correlation=fits.correlation)

    return evaluate_queries


def create_rank_test(sample: Sample, options: DataOptions, deadline: Deadline) -> QueryEvaluator:
    """Return an evaluator of BIC on the normal scores of `sample`, Φ⁻¹(rank / (N + 1)), which are
    invariant under increasing transformations.
    """
    scores = sample.values.copy()
    for column in np.flatnonzero(~sample.nominal):
        deadline.raise_if_expired()
        scores[:, column] = ndtri(pd.Series(scores[:, column]).rank() / (sample.rows + 1))
    return create_linear_test(replace(sample, values=scores), options, deadline)
