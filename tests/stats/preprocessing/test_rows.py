"""Row order, serial dependence and the adjustment for time."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from asp.deadline import Deadline
from causal_asp import run_tests
from causal_asp.core.errors import InputError
from causal_asp.stats.preprocessing.spectrum import Spectrum
from causal_asp.stats.preprocessing.terms import Expansion
from tests.stats.preprocessing.samples import draw_normal, prepare_sample
from tests.tables import compute_signed_weights


def compute_rejection_rate(tables):
    return np.mean(np.concatenate([run_tests(t, max_given=0).p_value for t in tables]) < 0.05)


@pytest.mark.parametrize(
    ("date_format", "frequency"),
    [
        ("%m/%d/%Y", "D"),
        ("%d.%m.%y", "B"),
        ("%d/%m/%Y", "MS"),
        ("%B %d, %Y", "W"),
        ("%b-%y", "MS"),
        ("%Y%m%d", "D"),
        ("%m/%d/%Y %I:%M %p", "h"),
        ("%YQ%q", "Q"),
    ],
)
def test_dates_order_the_rows_in_any_format(date_format, frequency):
    span = pd.period_range if frequency == "Q" else pd.date_range
    table, dates = (
        draw_normal(90),
        span("1964-01-01", periods=90, freq=frequency).strftime(date_format),
    )
    expected = prepare_sample(table, lags=1).values
    assert np.array_equal(prepare_sample(table.assign(Date=dates)[::-1], lags=1).values, expected)


def test_a_year_and_a_month_make_a_date():
    table = draw_normal(60)
    dated = table.assign(year=2000 + table.index // 12, month=1 + table.index % 12)[::-1]
    assert np.array_equal(
        prepare_sample(dated, lags=1).values, prepare_sample(table, lags=1).values
    )


WEEKS = pd.date_range("2015-01-05", periods=96, freq="7D")
TIMES = {
    "split years": {"year": [f"{year}/{(year + 1) % 100:02}" for year in range(1900, 1996)]},
    "months": {"when": pd.date_range("2015", periods=96, freq="MS").strftime("%B %Y")},
}


@pytest.mark.parametrize("kind", TIMES)
def test_times_of_other_kinds_order_the_rows(kind):
    timed = draw_normal(96).assign(**TIMES[kind])[::-1]
    assert np.array_equal(
        prepare_sample(timed, lags=1).values, prepare_sample(draw_normal(96), lags=1).values
    )


def test_unselected_dates_with_a_tie_define_a_series():
    dates = WEEKS[np.r_[0:50, 49:95]].strftime("%d.%m.%Y")
    assert prepare_sample(draw_normal(96).assign(when=dates), columns="a,b").is_series


def test_lags_reject_tied_times():
    table = draw_normal(60).assign(date=["2024-01-01", "2024-01-02"] * 30)
    with pytest.raises(InputError, match=r"'date'.*--rows series"):
        prepare_sample(table, lags=1)
    assert prepare_sample(table, lags=1, rows="series").rows == 59


def test_lags_do_not_cross_a_skipped_year():
    table = draw_normal(200).assign(id=np.arange(200) // 20, year=np.arange(200) % 20)
    kept = table.sample(frac=0.6, random_state=0)
    before = kept.assign(year=kept.year + 1)
    expected = kept.merge(before, on=["id", "year"], suffixes=("", "_lag1"))
    actual = prepare_sample(kept, lags=1, subject="id", columns="a,b")
    assert sorted(map(tuple, actual.values)) == sorted(map(tuple, expected[[*actual.names]].values))


@pytest.mark.parametrize(("coefficient", "rows"), [(-0.8, 200), (0.8, 40), (1, 40)])
@pytest.mark.parametrize("dated", [False, True])
def test_unrelated_series_have_nominal_type_i_error(coefficient, rows, dated):
    draws = (draw_normal(rows, "abcdefghijklmno", seed) for seed in range(2))
    tables = (t.apply(lambda column: lfilter([1], [1, -coefficient], column)) for t in draws)
    assert (
        compute_rejection_rate(t.assign(year=1900 + t.index) if dated else t for t in tables) < 0.1
    )


def compute_mean_z_squared(sample):
    """Return the mean r² of all pairs, in units of the variance that the spectrum predicts."""
    terms, (x, y) = Expansion(sample, Deadline()), np.triu_indices(len(sample.names), 1)
    inflation = Spectrum(sample, terms).compute_inflation(x, y, 0 * x, Deadline())
    return np.mean(np.corrcoef(terms.compute_scores().T)[x, y] ** 2 * sample.rows / inflation)


@pytest.mark.parametrize("row_count", [60, pytest.param(300, marks=pytest.mark.slow)])
def test_effective_sample_size_of_detrended_random_walks_is_calibrated(row_count):
    names, rng = [f"x{index}" for index in range(24)], np.random.default_rng(0)
    walks = (draw_normal(row_count, names, seed).cumsum() for seed in range(4))
    samples = [prepare_sample(table.assign(time=table.index)) for table in walks]
    assert np.mean([*map(compute_mean_z_squared, samples)]) == pytest.approx(1, abs=0.17)
    # A replicate has the sampling error of its origin, and as much again of its own.
    assert np.mean([compute_mean_z_squared(s.draw_resample(rng)) for s in samples]) < 2.2


STEPS = np.arange(240)
DAYS = pd.date_range("2024-01-01", periods=240)


def test_only_times_or_the_user_make_a_series():
    table = draw_normal(1000) + np.repeat(draw_normal(50, seed=1).to_numpy(), 20, axis=0)
    undated = prepare_sample(table)
    assert (undated.autocorrelated_names, undated.is_series) == (tuple("abc"), False)
    assert prepare_sample(table, rows="series").is_series
    assert not prepare_sample(table.assign(name=[f"P{n:04}" for n in range(1000)])).is_series
    shuffled = table.sample(frac=1, random_state=0)
    assert compute_signed_weights(table, rows="independent") == compute_signed_weights(
        shuffled, rows="independent"
    )


def test_time_column_orders_the_rows_under_any_name():
    table = draw_normal(96)
    shuffled = table.assign(Jahr=range(1900, 1996)).sample(frac=1, random_state=0)
    assert "Jahr" in prepare_sample(shuffled).names
    actual = prepare_sample(shuffled, time_column="Jahr", lags=1)
    assert np.array_equal(actual.values, prepare_sample(table, lags=1).values)


def test_missing_date_in_a_sorted_table_keeps_its_row():
    sample = prepare_sample(draw_normal(96).assign(date=WEEKS.where(np.arange(96) != 5)))
    assert (sample.rows, sample.is_series) == (96, True)


def test_durations_and_clock_times_are_variables():
    durations = np.random.default_rng(0).integers(1, 9, 96).cumsum()
    clock_times = pd.date_range("2024-01-01 20:00", periods=96, freq="10min").strftime("%H%M")
    for times in (durations, clock_times.astype(int)):
        assert "time" in prepare_sample(draw_normal(96).assign(time=times)).names


@pytest.mark.parametrize("shared", [STEPS / 60, 2 * (STEPS > 90), 2 * (STEPS % 7 > 4)])
def test_shared_trend_or_season_neither_creates_nor_hides_a_dependence(shared):
    table = draw_normal(240, "abcdefghijklmn").add(shared, axis=0).assign(date=DAYS)
    assert compute_rejection_rate([table]) < 0.12
    dependent = table.assign(b=lambda t: t.b + t.a / 2)[["a", "b", "date"]]
    assert run_tests(dependent.drop(index=[50, 51])).p_value.item() < 1e-5


def test_trend_design_does_not_depend_on_the_variables():
    table = draw_normal(240)
    designs = [prepare_sample(t.assign(date=DAYS)).trend for t in (table, table.cumsum())]
    assert designs[0].shape == (240, 30 + 6)
    assert np.array_equal(*designs)


def test_row_order_without_time_changes_no_value():
    walks = draw_normal(300).cumsum()
    sample = prepare_sample(walks)
    assert sample.autocorrelated_names == tuple("abc")
    assert np.array_equal(sample.remove_trend(sample.values), walks)


def test_independence_weighs_less_where_time_explains_a_variable():
    table = draw_normal(240, "ab").assign(date=DAYS)
    (stationary_weight,) = compute_signed_weights(table).values()
    (trending_weight,) = compute_signed_weights(table.assign(a=table.a + STEPS)).values()
    assert 0 < trending_weight < stationary_weight / 10


def test_variable_that_the_season_determines_keeps_its_effects():
    weekend = STEPS % 7 > 4
    table = draw_normal(240, "ab").add(2 * weekend, axis=0).assign(date=DAYS, weekend=weekend)
    assert run_tests(table, max_given=0).p_value.max() < 1e-3


def test_bootstrap_sample_is_detrended_by_its_own_times():
    sample = prepare_sample(draw_normal(240).add(STEPS, axis=0).assign(date=DAYS))
    resample = sample.draw_resample(np.random.default_rng(0))
    assert resample.remove_trend(resample.values).std() == pytest.approx(1, abs=0.15)
