"""Tests of Pearson's X² against all permutations of small tables, and against scipy."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_asp import run_tests
from tests.tables import compute_signed_weights, list_statements


def compute_statistic(x, y):
    """Return X² · (n − 1) / n for the n paired category codes in `x` and `y`."""
    counts = np.zeros((max(x) + 1, max(y) + 1))
    np.add.at(counts, (x, y), 1)
    expected = stats.contingency.expected_freq(counts)
    return ((counts - expected) ** 2 / expected).sum() * (len(x) - 1) / len(x)


STRATA = [
    ([0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1]),
    ([0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 1, 1]),
    ([0, 1, 1, 1], [0, 1, 1, 1]),
    ([0, 1, 1], [0, 1, 1]),
    ([0, 1, 2], [0, 1, 1]),
    ([0, 1], [1, 0]),
    ([0, 0, 0], [0, 1, 1]),
]


def test_the_weight_matches_the_exact_permutation_moments():
    # The last stratum is constant: it only brings the row count up to the minimum for a test.
    strata = [*STRATA, ([0] * 100, [0] * 100)]
    rows = [(a, b, s) for s, (x, y) in enumerate(strata) for a, b in zip(x, y, strict=True)]
    permuted_statistics = [
        [compute_statistic(x, list(other)) for other in permutations(y)] for x, y in STRATA
    ]
    mean, variance = (sum(map(moment, permuted_statistics)) for moment in (np.mean, np.var))
    observed = sum(compute_statistic(x, y) for x, y in STRATA)
    p = stats.gamma.sf(observed, mean**2 / variance, scale=variance / mean)
    actual = compute_signed_weights(
        pd.DataFrame(rows, columns=list("xys")), test="pearson", prior=0.5
    )
    expected = (math.log(len(rows)) - stats.chi2.isf(p, 1)) / 2
    assert actual[frozenset("xy"), frozenset("s"), frozenset()] == pytest.approx(
        expected, abs=0.001
    )


def test_p_values_are_calibrated_in_sparse_tables():
    table = pd.DataFrame(np.random.default_rng(0).choice(3, (600, 9), p=[0.7, 0.25, 0.05]))
    statements = run_tests(table, test="pearson", prior=0.5)
    z_squared = math.log(600) + np.where(statements.dependent, 2, -2) * statements.weight / 1000
    assert 0.02 < np.mean(z_squared > stats.chi2.isf(0.05, 1)) < 0.08


def test_dependence_is_detected_with_many_levels():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(5, size=(5000, 4)), columns=list("abcd"))
    table["b"] = table.b.mask(rng.random(5000) < 0.25, table.a)

    def collect_dependence_results(**options):
        return {
            s.dependent for s in list_statements(run_tests(table, **options)) if s.x + s.y == "ab"
        }

    assert collect_dependence_results() == {True}
    assert collect_dependence_results(test="bdeu") == {True, False}
