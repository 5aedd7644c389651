"""Exact linear dependence among columns: copies, sums and full sets of indicators.

Nonlinear functions of other columns are not looked for: a test has no answer where its
conditioning set determines a variable.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.statements import Bools, Floats
from causal_asp.stats.preprocessing.correlation import compute_correlation

_MIN_ROWS_PER_COLUMN = 10
_SCREENING_ROW_COUNT = 50_000


def iter_collinear_sets(
    values: Floats, nominal: Bools, tolerance: float, deadline: Deadline
) -> Iterator[list[int]]:
    """Yield minimal sets of collinear columns of `values`. Without the last of each, none is left.

    A set is collinear if its correlation matrix has an eigenvalue below `tolerance`. A `nominal`
    column with over two levels can only be a relabelled copy of another.
    """
    is_complete = ~np.isnan(values).any(axis=1)
    complete = values if is_complete.all() else values[is_complete]
    rows_per_column = _MIN_ROWS_PER_COLUMN if len(complete) < len(values) else 1
    if len(complete) <= rows_per_column * len(nominal) + 2:
        return  # so few rows are collinear by chance
    head = complete[:_SCREENING_ROW_COUNT]
    can_screen = len(head) < len(complete) and np.ptp(head, axis=0).all()
    if can_screen and not any(iter_collinear_sets(head, nominal, tolerance, deadline)):
        return  # a set that is collinear in all rows is so in these
    is_numeric, first_by_partition = np.ones_like(nominal), dict[bytes, int]()
    for index in np.flatnonzero(nominal).tolist():
        codes, levels = pd.factorize(complete[:, index])
        is_numeric[index] = len(levels) <= 2
        first = first_by_partition.setdefault(codes.tobytes(), index)
        if first != index and not is_numeric[index]:
            yield [first, index]
    correlation = compute_correlation(complete[:, is_numeric], nominal[is_numeric], deadline)
    columns, basis = np.flatnonzero(is_numeric)[correlation.owner], list[int]()
    for term in np.argsort(columns).tolist():
        deadline.raise_if_expired()
        terms = [*basis, term]
        eigenvalues, eigenvectors = np.linalg.eigh(correlation.matrix[np.ix_(terms, terms)])
        if eigenvalues[0] < tolerance:
            # The basis is independent, so the support of the null vector is the only minimal set.
            yield [*columns[basis][eigenvectors[:-1, 0] ** 2 > tolerance], columns[term]]
        else:
            basis = terms
