"""Tests for discrete variables, summed over the strata of the conditioning set.

With O the observed counts and E the expected counts under independence,

    X² = Σ (O − E)² / E
    G² = 2 Σ O · log(O / E)

BDeu is the Bayes factor under symmetric Dirichlet priors. All three assume independent rows, ignore
the order of the levels, and allow any interaction. Choose X² for sparse tables or many levels, and
G² or BDeu to compare with software that uses them.
"""

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions, Method
from causal_asp.stats.independence.contingency import ContingencyTables
from causal_asp.stats.independence.queries import CITestResults, Queries, QueryEvaluator
from causal_asp.stats.independence.tails import compute_log_gamma_tail
from causal_asp.stats.preprocessing.sample import Sample

EQUIVALENT_SAMPLE_SIZE = 10.0


def create_contingency_test(
    sample: Sample, options: DataOptions, deadline: Deadline, method: Method = Method.PEARSON
) -> QueryEvaluator:
    """Return an evaluator of `method` on `sample`, with the prior or alpha of `options`.

    The null distribution of X² has the exact permutation moments, and its p-values are weighted by
    BIC. BDeu's Dirichlet prior divides `EQUIVALENT_SAMPLE_SIZE` evenly among the cells.
    """
    prior_sizes = {Method.PEARSON: np.nan, Method.G2: 0.0, Method.BDEU: EQUIVALENT_SAMPLE_SIZE}
    tables = ContingencyTables(sample, prior_sizes[method])

    def evaluate_queries(queries: Queries, deadline: Deadline) -> CITestResults:
        log_p, _, contrast, df, rows, _ = tables(queries, deadline)
        if method == Method.BDEU:
            return CITestResults.from_bayes_factors(contrast, df, sample.rows, options)
        if method == Method.G2:
            log_p = compute_log_gamma_tail(df / 2, np.maximum(-contrast, 0))
            return CITestResults.from_significance_level(log_p, df, sample.rows, options)
        return CITestResults.from_bic_calibration(log_p, df, rows, options)

    return evaluate_queries
