import numpy as np
import pandas as pd
import pytest

from causal_asp import run_tests
from causal_asp.core.errors import InputError
from tests.stats.preprocessing.samples import prepare_table
from tests.tables import (
    collect_notes,
    compute_signed_weights,
    list_statements,
    make_categorical_table,
    make_gaussian_table,
    make_mixed_table,
)

TABLE = make_gaussian_table()
ROW = np.arange(len(TABLE))


def test_types_are_shown_and_can_be_overridden():
    table = TABLE.assign(flag=TABLE.X1 > 0, code=ROW % 3, count=ROW % 17)
    assert "count. Ordinal: code. Discrete: flag." in collect_notes(table)
    assert "code. Discrete: flag, count." in collect_notes(
        table, continuous="code", discrete=["count"]
    )


def test_an_ordered_categorical_is_ordinal_in_its_declared_order():
    codes = make_categorical_table(rows=200)
    words = pd.Categorical.from_codes(codes.X1, ["low", "medium", "high"], ordered=True)
    assert compute_signed_weights(codes.assign(X1=words)) == compute_signed_weights(codes)
    assert "Discrete: X1." in collect_notes(codes.assign(X1=words.as_unordered()))


def test_missing_values_are_deleted_test_wise():
    table = TABLE.astype(object)
    table.loc[:4, "X1"] = ["", "NA", "*", "?", -999]
    assert compute_signed_weights(table, missing="X1=-999") == compute_signed_weights(
        table, missing=-999
    )
    assert compute_signed_weights(table, missing=-999, test="bic") == compute_signed_weights(
        TABLE[5:], test="bic"
    )
    assert "uses only those" in collect_notes(table, missing=-999, test="bic")
    assert "195 of the 200 rows" in collect_notes(table, missing=-999)


def test_columns_choose_and_order_the_variables():
    assert run_tests(TABLE, columns="X3, X1").variables == ("X3", "X1")
    assert compute_signed_weights(TABLE, exclude="X2") == compute_signed_weights(
        TABLE.drop(columns="X2")
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"columns": "x1,X2"}, "Did you mean 'X1'"),
        (TABLE, {"discrete": "X1"}, "'X1' has 199 values.*50"),
        (TABLE, {"test": "bdeu"}, "'X1' has 199 values"),
        (make_mixed_table(), {"test": "fisher-z"}, "'X1' holds text"),
        (TABLE, {"prior": 1}, "--prior"),
        (TABLE, {"alpha": 0.05}, r"\(--alpha\) applies to"),
        (TABLE.assign(t="soon"), {"time_column": "t"}, r"'t' \(--time-column\) must hold"),
        (TABLE, {"time_column": "X1", "rows": "independent"}, "conflicts with rows="),
        (TABLE, {"time_column": "X1", "subject": "X1"}, "both subject .* and time_column"),
        (TABLE, {"frequency_column": "X1", "lags": 1}, "have no order"),
        (TABLE[:6], {}, "Too few rows"),
        (TABLE[["X1"]], {}, "At least 2 variables"),
        (np.ones((20, 41)), {}, "limit is 40 variables.*--columns"),
        (make_gaussian_table(30), {"max_given": 9}, "Use --max-given 3"),
        (TABLE.assign(c=ROW % 2), {"condition": "c", "targets": {2: "X1"}}, "condition '2'"),
    ],
)
def test_errors_name_the_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        run_tests(table, **options)


def test_experiments_are_tested_apart_on_what_each_measured():
    second = TABLE[::-1].drop(columns="X4")
    expected = compute_signed_weights(TABLE) | {
        (pair, given, frozenset({"X4"})): weight
        for (pair, given, _), weight in compute_signed_weights(second).items()
    }
    stacked = pd.concat([TABLE.assign(arm=1), second.assign(arm=2)])
    assert compute_signed_weights({"seen": TABLE, "set": second}, targets={"set": "X4"}) == expected
    assert compute_signed_weights(stacked, condition="arm", targets={2: ["X4"]}) == expected


def test_a_target_held_constant_gives_no_independence_without_it():
    held = make_gaussian_table(seed=2).assign(X1=0.0)
    statements = list_statements(run_tests([TABLE, held], targets={1: "X1"}, prior=0.9))
    independent = [s for s in statements if s.intervened and not s.dependent]
    assert independent
    assert all("X1" in s.given for s in independent)


def test_a_category_keeps_its_modal_spelling():
    table = TABLE.assign(arm=np.where(ROW % 2, "Obs", np.where(ROW % 10, "Lev+5FU", "lev+5fu")))
    assert prepare_table(table).levels == {"arm": ("Lev+5FU", "Obs")}


@pytest.mark.parametrize("times", [pd.date_range, pd.period_range])
def test_an_index_of_times_orders_the_rows(times):
    table = TABLE.set_axis(times("2020-01", periods=len(TABLE), freq="D"))
    assert compute_signed_weights(table[::-1], lags=1) == compute_signed_weights(table, lags=1)


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("Z", 7, "is constant"),
        ("Z", np.nan, "is empty"),
        ("pid", 2 * ROW + 1001, "is an ID"),
        ("Z", [f"patient {n}" for n in ROW], "is a row label or free text"),
        ("born", pd.Timestamp("1950") + pd.to_timedelta(ROW**3 % 9973, "D"), "holds dates"),
    ],
)
def test_non_variable_is_excluded_and_reported_in_notes(name, column, reason):
    table = TABLE.assign(**{name: column})
    assert f"Left out column '{name}': it {reason}" in " ".join(run_tests(table).notes)
    assert compute_signed_weights(table) == compute_signed_weights(TABLE)


def test_many_small_text_groups_are_clusters():
    table = TABLE.assign(cow=[f"B{index // 3}" for index in ROW])
    assert compute_signed_weights(table) == compute_signed_weights(table, subject="cow")


def test_indicator_with_the_name_of_an_id_is_a_variable():
    assert "participant" in prepare_table(TABLE.assign(participant=ROW % 2)).variables


def test_group_name_makes_integers_nominal():
    table = TABLE[["X1"]].assign(site=ROW % 15 + 1, years=ROW % 14 + 1, school_id=ROW % 4 + 1)
    assert "Continuous: X1, years. Discrete: site, school_id." in collect_notes(table)
