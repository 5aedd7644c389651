"""A user-defined test: `test(data, x, y, given)` returns a p-value, or None for no result.

    log odds of independence = log p − log α

It assumes only that the p-values are valid. Choose it if no built-in test suits the data. It is
called once per query, so it is much slower than those.
"""

import math
import sys

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.data_options import CustomTest, DataOptions
from causal_asp.core.errors import InputError
from causal_asp.core.statements import list_mask_members
from causal_asp.stats.independence.queries import CITestResults, Queries, QueryEvaluator
from causal_asp.stats.preprocessing.sample import Sample


def create_custom_test(
    test: CustomTest, sample: Sample, options: DataOptions, deadline: Deadline
) -> QueryEvaluator:
    """Return an evaluator that calls `test` on `sample` for each query, at the significance level
    `options.alpha`.
    """
    names = sample.names
    data = pd.DataFrame(sample.values, columns=names)

    def compute_log_p(x: int, y: int, given: int, deadline: Deadline) -> float:
        """Return the log p-value of the columns `x` and `y` given the bitmask `given`, or NaN."""
        deadline.raise_if_expired()
        p_value = test(
            data, names[x], names[y], tuple(names[column] for column in list_mask_members(given))
        )
        if p_value is None or math.isnan(p_value):
            return math.nan
        if not 0 <= p_value <= 1:
            raise InputError(
                f"test must return a p-value from 0 to 1, got {p_value} "
                f"for {names[x]} and {names[y]}."
            )
        return math.log(max(p_value, sys.float_info.min))

    def evaluate_queries(queries: Queries, deadline: Deadline) -> CITestResults:
        rows = np.c_[queries.x, queries.y, queries.given].tolist()
        log_p_values = np.array([compute_log_p(x, y, given, deadline) for x, y, given in rows])
        return CITestResults.from_significance_level(
            log_p_values, np.ones_like(queries.x), sample.rows, options
        )

    return evaluate_queries
