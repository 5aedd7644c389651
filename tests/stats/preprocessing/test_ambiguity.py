"""Ambiguous tables raise one error, and clean tables lose nothing."""

import re

import numpy as np
import pandas as pd
import pytest

from causal_asp import InputError, learn, run_tests
from tests.stats.preprocessing.samples import draw_normal, prepare_sample
from tests.tables import (
    compute_signed_weights,
    make_categorical_table,
    make_gaussian_table,
    make_mixed_table,
)

TABLE = make_gaussian_table()
SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 12))]


def draw_clean_table(seed):
    """Return independent rows with point masses, heavy tails, duplicates and derived columns."""
    rng = np.random.default_rng(seed)
    row_count = rng.integers(60, 600)
    price, units = rng.uniform(5, 20, row_count).round(2), rng.poisson(40, row_count) + 1
    buys = rng.random(row_count) < 0.3
    columns = {
        "price": price,
        "units": units,
        "revenue": price * units,
        "price_squared": price**2,
        "price_band": np.digitize(price, [9, 14]),
        "minutes": buys * rng.gamma(4, 3, row_count).round(1),
        "spend": buys * rng.lognormal(3, 1.5, row_count).round(2),
        "cost": rng.normal(400, 50, row_count) + 30_000 * (rng.random(row_count) < 0.03),
        "returns": rng.standard_cauchy(row_count),
        "age": rng.permutation(row_count) + 18,
        "T": rng.permutation(row_count) / 2,
        "stock_index": rng.integers(20, 3000, row_count),
        "arm": rng.choice(["control", "diet", "drug"], row_count),
    }
    return pd.DataFrame(columns).sample(7, axis="columns", random_state=seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_clean_table_keeps_every_row_value_and_variable(seed):
    table = draw_clean_table(seed)
    sample = prepare_sample(table)
    assert (sample.rows, set(sample.names)) == (len(table), set(table))
    for name in table.select_dtypes("number"):
        assert sorted(sample.values[:, sample.names.index(name)]) == sorted(table[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_column_order_changes_no_variable_and_no_weight(seed):
    table = draw_clean_table(seed)
    if seed % 3 == 1:
        days = pd.date_range("2020-01-01", periods=len(table))
        table = table.assign(ordered=days, shipped=days[::-1])
    options = {"max_given": 2, "around": table.columns[0] if seed % 3 == 2 else ()}
    shuffled = table.sample(frac=1, axis="columns", random_state=seed + 1)
    assert compute_signed_weights(shuffled, **options) == compute_signed_weights(table, **options)


def test_rows_of_zeros_and_replicated_settings_are_not_duplicates():
    zero_inflated = draw_normal(600).abs().mul(np.arange(600) % 5 == 0, axis="rows")
    settings = draw_normal(30).loc[np.arange(600) % 30].assign(y=draw_normal(600).a.to_numpy() > 0)
    assert prepare_sample(zero_inflated).rows == prepare_sample(settings).rows == 600


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (TABLE.assign(Z=TABLE.X1 + TABLE.X3), "'X1', 'X3', 'Z'"),
        (TABLE.assign(full=TABLE.X2, X2=TABLE.X2.where(TABLE.X1 > 0)), "'X2', 'full'"),
        (
            TABLE.assign(Z=TABLE.X2.where(TABLE.X1 > 0, TABLE.X3), X1=TABLE.X1.where(TABLE.X1 > 0)),
            "'X2', 'Z'",
        ),
        ((TABLE > 0).astype(int).assign(Z=lambda t: t.X1 + t.X2), "'X1', 'X2', 'Z'"),
        (make_categorical_table().assign(Z=lambda t: t.X1 + t.X2), "'X1', 'X2', 'Z'"),
    ],
)
def test_exactly_collinear_columns_are_named(table, names):
    with pytest.raises(InputError, match=f"(?s)- {names}: Exactly collinear.*--exclude"):
        run_tests(table)


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (TABLE.assign(scaled=TABLE.X2 * 3 + 1), {"X2", "scaled"}),
        (TABLE.assign(a=TABLE.X2, longer=TABLE.X2), {"X2", "a", "longer"}),
        (
            make_mixed_table().assign(label=lambda t: t.X1.map({"a": "y", "b": "z", "c": "x"})),
            {"X1", "label"},
        ),
        (pd.get_dummies(make_mixed_table(), columns=["X1"]), {"X1_a", "X1_b", "X1_c"}),
    ],
)
def test_copies_and_indicator_sets_are_ambiguous_in_any_column_order(table, names):
    for ordered in (table, table.iloc[:, ::-1]):
        with pytest.raises(InputError, match="Exactly collinear") as error:
            prepare_sample(ordered)
        assert {name for name in table if f"'{name}'" in str(error.value)} == names
        excluded = re.findall(r"--exclude (\w+)", str(error.value))
        assert set(prepare_sample(ordered, exclude=excluded).names) == set(table) - set(excluded)


def test_suggested_exclusion_spares_a_column_that_an_option_names():
    with pytest.raises(InputError, match=r"(?s)'X2', 'copy': Exactly collinear.*--exclude X2"):
        prepare_sample(TABLE.assign(copy=TABLE.X2), randomised="copy")


def test_one_error_lists_every_ambiguity_and_its_flags_resolve_them():
    table = draw_normal(4000, "abcd").assign(total=lambda t: t.a + t.b, net=lambda t: t.c - t.d)
    table["state"] = [f"S{index % 51}" for index in range(4000)]
    with pytest.raises(InputError) as error:
        run_tests(table)
    for flag in ("--exclude total", "--exclude net", "--subject state"):
        assert flag in str(error.value)
    assert run_tests(table, exclude="total,net", subject="state").variables == tuple("abcd")


@pytest.mark.parametrize("multiplicities", [8, np.arange(100) % 5 + 1])
def test_table_that_repeats_itself_is_ambiguous(multiplicities):
    table = draw_normal(100).loc[np.repeat(range(100), multiplicities)]
    with pytest.raises(InputError, match=r"(?s)Only 100 of the.*--rows independent"):
        run_tests(table)
    assert prepare_sample(table, rows="independent").rows == len(table)


def test_dominant_treatment_value_is_ambiguous():
    table = draw_normal(200, "xy")
    table.loc[0, "x"] = 150
    with pytest.raises(InputError, match=r"(?s)--missing x=150.*--keep-outliers"):
        learn(table, effect="x -> y")
    assert prepare_sample(table).rows == 200


def test_frequency_table_equals_its_observations():
    observations = make_categorical_table(3, 500).map("level {}".format)
    counts = observations.value_counts().rename("n").reset_index()
    with pytest.raises(InputError, match=r"(?s)--frequency-column n.*--continuous n"):
        run_tests(counts)
    expected = compute_signed_weights(observations, rows="independent")
    assert compute_signed_weights(counts, frequency_column="n") == expected
    assert "n" in run_tests(counts, continuous="n").variables
    numbered = counts.assign(id=counts.index + 1)
    assert compute_signed_weights(numbered, frequency_column="n") == expected


def test_integer_outcome_of_a_dose_response_design_is_a_variable():
    design = pd.MultiIndex.from_product([[0, 0.2, 0.4, 0.6], list("abc"), list("uvwxyz")])
    table = design.to_frame(index=False, name=["dose", "variety", "block"])
    table["harvest"] = np.random.default_rng(0).poisson(120, len(table))
    assert "harvest" in prepare_sample(table).names


@pytest.mark.parametrize("count", [-1, 0.5, np.nan])
def test_frequency_column_must_hold_counts(count):
    with pytest.raises(InputError, match=r"'n' \(--frequency-column\) must hold a non-negative"):
        run_tests(TABLE.assign(n=[count, *[2] * 199]), frequency_column="n")
