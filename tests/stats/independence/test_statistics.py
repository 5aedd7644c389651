"""Tests of the weights of each test against an independent implementation."""

import math

import numpy as np
import pandas as pd
import pytest
from causallearn.utils.cit import CIT
from scipy import stats
from scipy.special import log_ndtr

from causal_asp import run_tests
from causal_asp.stats.independence.tails import compute_log_gamma_tail
from tests.tables import (
    collect_notes,
    compute_signed_weights,
    list_statements,
    list_tested_statements,
    make_categorical_table,
    make_gaussian_table,
    make_mixed_table,
)


def assert_weights_match(table, compute_expected, **options):
    """Assert that each signed weight of `table` equals `compute_expected(x, y, given)`."""
    statements = list_statements(run_tests(table, **options))
    assert len(statements) == 24
    for s in statements:
        signed = -s.weight if s.dependent else s.weight
        assert signed == pytest.approx(compute_expected(s.x, s.y, list(s.given)), abs=0.001), s


def make_bic_reference(table, prior):
    """Return a function (x, y, given) of the log odds of independence in `table` under `prior`.

    It regresses x with and without y, and compares the log determinants of the residuals.
    """

    def compute_score(x, parents):
        blocks = [pd.get_dummies(table[[c]], drop_first=True).astype(float) for c in (x, *parents)]
        design = np.column_stack([np.ones(len(table)), *blocks[1:]])
        residuals = blocks[0].to_numpy() - design @ np.linalg.lstsq(design, blocks[0])[0]
        penalty = design.shape[1] * residuals.shape[1] * math.log(len(table))
        return -(len(table) * np.linalg.slogdet(residuals.T @ residuals)[1] + penalty) / 2

    return lambda x, y, s: (
        compute_score(x, s) - compute_score(x, [*s, y]) + math.log(prior / (1 - prior))
    )


@pytest.mark.parametrize("table", [make_gaussian_table(), make_mixed_table()])
def test_bic_agrees_with_least_squares(table):
    assert_weights_match(table, make_bic_reference(table, 0.3), test="mixed", prior=0.3)


@pytest.mark.parametrize(("rows", "prior"), [(125, 2 / 11), (500, 0.1), (2000, 0.1)])
def test_the_default_prior_depends_on_the_sample_size(rows, prior):
    table = make_gaussian_table(rows=rows)
    assert_weights_match(table, make_bic_reference(table, prior), test="bic", weights="log-odds")


def test_rank_is_bic_on_normal_scores_whatever_the_scale():
    table = make_gaussian_table().round(1)
    scores = table.apply(lambda column: stats.norm.ppf(stats.rankdata(column) / 201))
    assert_weights_match(np.exp(table * 3), make_bic_reference(scores, 0.5), test="rank", prior=0.5)


def test_bdeu_agrees_with_scipy():
    table = make_categorical_table()

    def compute_score(x, parents):
        pseudo_counts = np.full(3, 10 / 3 ** (len(parents) + 1))
        strata = [group for _, group in table.groupby(parents)] if parents else [table]
        counts = [np.bincount(stratum[x], minlength=3) for stratum in strata]
        return sum(
            stats.dirichlet_multinomial.logpmf(n, pseudo_counts, n.sum())
            - (math.lgamma(n.sum() + 1) - sum(math.lgamma(k + 1) for k in n))
            for n in counts
        )

    assert_weights_match(
        table,
        lambda x, y, s: compute_score(x, s) - compute_score(x, [*s, y]),
        test="bdeu",
        prior=0.5,
    )


@pytest.mark.parametrize(
    ("test", "causal_learn_name", "table"),
    [
        ("fisher-z", "fisherz", make_gaussian_table(rows=60)),
        ("g2", "gsq", make_categorical_table(rows=250)),
    ],
)
def test_p_values_agree_with_causal_learn(test, causal_learn_name, table):
    p_value, get_index = CIT(table.to_numpy(), causal_learn_name), list(table).index

    def compute_expected(x, y, given):
        return math.log(
            p_value(get_index(x), get_index(y), [get_index(name) for name in given]) / 0.05
        )

    assert_weights_match(table, compute_expected, test=test, alpha=0.05)


@pytest.mark.parametrize("test", ["bic", "fisher-z", "basis"])
def test_statements_carry_their_partial_correlation(test):
    table = make_gaussian_table(rows=19)  # too few rows for nonlinear terms
    for s in list_statements(run_tests(table, test=test)):
        precision = np.linalg.inv(table[[s.x, s.y, *s.given]].corr())
        r = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
        residual_df = 17 - len(s.given)
        assert s.correlation == pytest.approx(r, abs=0.001)
        if test == "basis":
            design = np.c_[np.ones(19), table[list(s.given)]]
            pair = table[[s.x, s.y]].to_numpy()
            e, f = (pair - design @ np.linalg.lstsq(design, pair)[0]).T ** 2
            residual_df = max(
                residual_df / max(np.mean(e * f) / e.mean() / f.mean() / (1 + 2 * r**2), 1), 5
            )
        p = stats.f.sf(residual_df * r**2 / (1 - r**2), 1, residual_df)
        assert s.p_value == pytest.approx(p, abs=0.02)


def test_a_custom_test_gives_p_values():
    def run_pearson_test(data, x, y, given):
        return None if given else stats.pearsonr(data[x], data[y]).pvalue

    table = make_gaussian_table(3)
    actual = compute_signed_weights(table, test=run_pearson_test)
    assert len(actual) == 3
    for (pair, _, _), weight in actual.items():
        assert weight == pytest.approx(
            math.log(run_pearson_test(table, *pair, ()) / 0.1), abs=0.001
        )


def test_weights_are_accurate_where_the_p_value_underflows():
    table = make_gaussian_table(2, 5000).assign(X2=lambda t: t.X1 + t.X2 / 100)
    z = math.sqrt(4997) * math.atanh(table.X1.corr(table.X2))
    (weight,) = compute_signed_weights(table, test="fisher-z").values()
    assert weight == pytest.approx(math.log(2 / 0.1) + log_ndtr(-z), abs=0.001)
    points = np.array([5.0, 900.0, 1e6])
    closed_form = -points + np.log(1 + points + points**2 / 2)
    assert compute_log_gamma_tail(np.full(3, 3.0), points) == pytest.approx(closed_form, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "test"),
    [
        (make_gaussian_table(5), "bic"),
        (make_gaussian_table(5), "fisher-z"),
        (make_mixed_table(), "mixed"),
        (make_mixed_table(), "rank"),
        (make_mixed_table(), "basis"),
    ]
    + [(make_categorical_table(5), test) for test in ("pearson", "bdeu", "g2", "basis")],
)
def test_shuffling_changes_no_weight(table, test):
    shuffled = table.sample(frac=1, random_state=1).sample(frac=1, random_state=2, axis="columns")
    assert compute_signed_weights(shuffled, test=test) == compute_signed_weights(table, test=test)


def test_a_determined_variable_is_not_tested():
    table = (make_categorical_table(4) > 0).assign(X3=lambda t: t.X1 | t.X2)
    statements = list_tested_statements(run_tests(table))
    assert not [s for s in statements if set(s.given) == {"X1", "X2"}]
    assert f"{24 - len(statements)} of 24 tests have no result" in collect_notes(table)


def test_sparse_tables_are_not_tested():
    statements = list_tested_statements(
        run_tests(make_categorical_table(6, rows=100), test="pearson")
    )
    assert {len(s.given) for s in statements} == {0, 1}


def test_more_columns_than_rows_give_finite_weights():
    statements = run_tests(make_gaussian_table(12, rows=10), max_given=5)
    assert max(len(s.given) for s in list_tested_statements(statements)) == 4
    assert not statements.hard.any()
