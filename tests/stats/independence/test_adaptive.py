"""Tests of the default prior, which is estimated from the data."""

import math

import numpy as np
import pandas as pd
import pytest

from causal_asp import run_tests
from causal_asp.core.errors import InputError
from causal_asp.stats.preprocessing.simulation import simulate
from tests.tables import compute_signed_weights, make_categorical_table, make_gaussian_table


@pytest.mark.parametrize(
    "table", [make_gaussian_table(5, 100), make_gaussian_table(5, 3000), make_categorical_table(4)]
)
def test_weights_are_bayes_factors_times_the_odds_of_each_pair(table):
    test = "bic" if table.X1.nunique() > 3 else "pearson"
    factors = compute_signed_weights(table, test=test, prior=0.5)
    fraction = {
        name: np.mean([factor > 0 for (pair, _, _), factor in factors.items() if name in pair])
        for name in table
    }
    max_log_odds, aic_limit = math.log(min(len(table), 400)) / 2, math.log(len(table)) / 2 - 1
    expected = {
        key: factor - min((1 - math.prod(map(fraction.get, key[0]))) * max_log_odds, aic_limit)
        for key, factor in factors.items()
    }
    assert compute_signed_weights(table, test=test) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("rows", [30, 80, 200])
def test_independent_columns_are_rarely_dependent(rows):
    tables = [simulate(6, rows, seed=seed, density=0).data for seed in range(5)]
    assert np.mean([run_tests(table).dependent.mean() for table in tables]) < 0.15


def test_the_middle_of_a_chain_separates_its_ends_in_most_samples():
    draws = np.random.default_rng(0).standard_normal((20, 300, 3)).cumsum(axis=2)
    actual = [run_tests(pd.DataFrame(each, columns=list("abc"))) for each in draws]
    assert np.mean([each.dependent.all() for each in actual]) < 0.25


@pytest.mark.parametrize("options", [{"prior": 0.3}, {"test": "fisher-z"}])
def test_a_fixed_prior_or_alpha_disables_adaptive_weights(options):
    assert compute_signed_weights(make_gaussian_table(), **options) == compute_signed_weights(
        make_gaussian_table(), weights="log-odds", **options
    )
    with pytest.raises(InputError, match="requires that prior is unset"):
        run_tests(make_gaussian_table(), weights="adaptive", **options)
