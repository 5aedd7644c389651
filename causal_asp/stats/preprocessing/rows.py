"""Build the sample of one condition: its row order, dependence and adjustment for time.

No row is dropped here.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from causal_asp.core.data_options import MIN_ROWS, DataOptions, Method, Rows
from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.io.tables.table import Table
from causal_asp.stats.preprocessing import autocorrelation
from causal_asp.stats.preprocessing.columns import CONTINUOUS, ORDINAL
from causal_asp.stats.preprocessing.identifiers import encode_clusters
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.preprocessing.timing import TIME_NAME, TimeIndex, build_time_index, has_dates
from causal_asp.stats.preprocessing.trend import build_trend_design

_HASH_BLOCK_ROW_COUNT = 50_000  # so that the temporary arrays fit in the CPU cache


def build_sample(
    table: Table,
    parsed: pd.DataFrame,
    types: Mapping[str, str],
    subject: str | None,
    options: DataOptions,
    note: NoteCallback,
) -> Sample:
    """Return the sample of `table`, whose numeric columns are the variables in `types`.

    `parsed` has the same rows before encoding, with the `subject` column and any time columns.
    """
    names = tuple(sorted(name for name in types if table.frame[name].notna().any()))
    variables = table.frame[list(names)]
    if len(names) < 2:
        raise InputError(f"There are values for fewer than 2 variables in {table.name}.")
    _check_missing_values(Table(table.name, variables, table.sample_size), options, note)
    clusters = encode_clusters(parsed[subject]) if subject else np.zeros(len(parsed), np.int64)
    if clusters.max() == len(clusters) - 1:  # one row in each cluster
        clusters[:] = 0
    sample = Sample(
        table.name,
        names,
        np.array([types[name] != CONTINUOUS for name in names]),
        np.add(variables.to_numpy(np.float64), 0.0, order="F"),  # turns -0.0 into 0.0
        sample_size=table.sample_size,
        ordinal_names=tuple(name for name in names if types[name].startswith(ORDINAL)),
        subject=clusters if clusters.any() else None,
        autocorrelated_names=names if clusters.any() or options.lags else (),
    )
    if table.sample_size:
        return sample
    if options.rows == Rows.INDEPENDENT:
        return _sort_canonically(sample)
    time_index = build_time_index(parsed, clusters, options.time_column)
    if options.lags and options.rows == Rows.AUTO:
        _check_lag_order(parsed, time_index)
    is_series = time_index.is_regular or bool(options.lags) or options.rows == Rows.SERIES
    has_time = is_series or time_index.is_time_axis
    sample = replace(
        sample.select_rows(time_index.order) if time_index.columns or subject else sample,
        step=time_index.step,
        is_series=is_series,
        time_names=time_index.columns if has_time else (),
    )
    if not sample.autocorrelated_names:
        sample = replace(sample, autocorrelated_names=_find_autocorrelated_names(sample, has_time))
    if not (sample.autocorrelated_names or has_time):
        return _sort_canonically(sample)
    note(_describe_dependence(sample, subject, time_index, options))
    # Tests condition on a time column that is a variable, so it needs no adjustment.
    is_adjusted = has_time and set(time_index.columns).isdisjoint(names)
    if is_adjusted and options.test in (Method.AUTO, Method.BASIS):
        return _add_trend(sample, time_index, bool(options.lags), note)
    return sample


def _sort_canonically(sample: Sample) -> Sample:
    """Sort `sample` by cluster and row hash, so that no rounding depends on the file order."""
    # `fmin` replaces NaN, whose bit pattern varies.
    blocks = np.array_split(sample.values, 1 + sample.rows // _HASH_BLOCK_ROW_COUNT)
    frames = (pd.DataFrame(np.fmin(block, np.inf), copy=False) for block in blocks)
    hashes = np.concatenate([pd.util.hash_pandas_object(frame, index=False) for frame in frames])
    order = hashes.argsort() if sample.subject is None else np.lexsort([hashes, sample.subject])
    return replace(sample, step=None).select_rows(order)


def _check_lag_order(parsed: pd.DataFrame, time_index: TimeIndex) -> None:
    """Raise InputError if `parsed` has a time column, but `time_index` has no strict order."""
    names = [
        name for name in parsed.columns if TIME_NAME.fullmatch(name) or has_dates(parsed[name])
    ]
    if time_index.has_ties or (names and not time_index.columns):
        raise InputError(
            f"lags (--lags) cannot order the rows by column '{(time_index.columns or names)[0]}'. "
            "It needs a number or a date such as 2024-03-31 in each row, unique within each "
            "subject (--subject). If the rows are already in time order, oldest first, set "
            "rows='series' (--rows series)."
        )


def _find_autocorrelated_names(sample: Sample, has_time: bool) -> tuple[str, ...]:
    """Return the autocorrelated variables. With `has_time`, every continuous one counts."""
    values = sample.values[: autocorrelation.SAMPLE_ROW_COUNT]
    # Expanded contingency tables have runs of equal rows, so discrete columns are not tested.
    mask = (
        autocorrelation.find_autocorrelated(values) | ~sample.discrete
        if has_time
        else autocorrelation.find_serial_dependence(values, ~sample.discrete)
    )
    return tuple(compress(sample.names, mask))


def _add_trend(sample: Sample, time_index: TimeIndex, has_lags: bool, note: NoteCallback) -> Sample:
    """Set the `trend` of `sample`. A variable that the season determines replaces its indicators.

    So a column such as `weekend` keeps its effects, and the tests condition on it.
    """
    seasons = time_index.seasons
    if seasons is not None:
        by_season = pd.DataFrame(sample.values[:, sample.discrete]).groupby(seasons)
        seasons = None if (by_season.nunique() <= 1).all().any() else seasons
    trend = build_trend_design(time_index.times, seasons, has_lags)
    calendar = "" if seasons is None else f" and {len(np.unique(seasons))} calendar seasons"
    note(
        f"The variables of {sample.label} are adjusted for time by regression on a spline"
        f"{calendar}, with {trend.shape[1]} degrees of freedom."
    )
    return replace(sample, trend=trend)


def _check_missing_values(table: Table, options: DataOptions, note: NoteCallback) -> None:
    """Report the missing values of `table`, and raise InputError if too few rows remain."""
    missing_counts, row_count = table.frame.isna().sum(), len(table.frame)
    complete_count = int(table.frame.notna().all(axis="columns").sum())
    largest_counts = missing_counts[missing_counts > 0].nlargest(5)
    summary = ", ".join(f"{name} ({count:,})" for name, count in largest_counts.items())
    pairwise_count = row_count - int(missing_counts.nsmallest(2).max())
    usable_count = table.sample_size or (
        pairwise_count if options.allows_missing_values else complete_count
    )
    if usable_count < MIN_ROWS:
        raise InputError(
            f"Too few rows: {table.name} has {usable_count} usable ones, and the tests need "
            f"{MIN_ROWS}. Missing values: {summary or 'none'}."
        )
    if summary:
        usage = "all rows that have its columns" if options.allows_missing_values else "only those"
        note(
            f"{complete_count:,} of the {row_count:,} rows in {table.name} are complete. Each test "
            f"uses {usage}. Values are missing in {summary}."
        )


def _describe_dependence(
    sample: Sample, subject: str | None, time_index: TimeIndex, options: DataOptions
) -> str:
    """Return the note on how the rows of `sample` depend on each other."""
    order = f"in the order of {' and '.join(time_index.columns) or 'the file'}"
    if sample.subject is not None:
        structure = f"{sample.subject.max() + 1:,} clusters by '{subject}', each {order}"
    elif sample.is_series or time_index.columns:
        structure = f"a time series, {order}"
    else:
        structure = f"autocorrelated {order} (--rows series adjusts for time)"
    if options.test in (Method.AUTO, Method.BASIS):
        return f"The rows of {sample.label} are {structure}. Tests use the effective sample size."
    return f"The rows of {sample.label} are {structure}, but this test assumes independent rows."
