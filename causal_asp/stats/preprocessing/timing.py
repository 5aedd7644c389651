"""The time column of a table, and the row order, time steps and seasons that follow from it.

Time is `--time-column`, a column of dates, or a column with a name such as `year` that orders
the rows. Values alone never make a numeric column the time.
"""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_asp.core.errors import InputError
from causal_asp.core.statements import Floats, Ints
from causal_asp.io.tables.table import Column, is_numeric, is_ordered

TIME_NAME = re.compile(
    r"t|(?i:time|wave|visit|period|quarter|month|week|day"
    r"|(?!.*birth)(.*[\W_])?(date|datetime|timestamp|year|yr))"
)
_DATE_TEXT = re.compile(
    r"(\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\2\d{1,4}|(\d\d? )?[A-Za-z]{3,9}\.?( \d\d?,?)? \d{4})"
    r"([ T].*)?|(1[7-9]|2[01])\d\d(\W?Q[1-4]|[-/M]\d\d?)|\d\d?[-/]\d{4}|[A-Z][a-z]{2}-\d\d(\d\d)?"
)
# "Mar-24" and "2024M03" are months, which pandas would misread or reject.
_MONTH_SPELLINGS = {r"^([A-Za-z]{3})-(\d\d)$": r"1-\1-\2", r"^(\d{4})M(\d+)$": r"\1-\2"}
_DATE_PARTS = {
    ("date", "time"): " ",
    ("year", "month", "day"): "-",
    ("year", "month"): "-",
    ("year", "quarter"): "Q",
}
# The attribute of a date that is its season, the sampling intervals in days that have this season,
# and the length of its cycle in days.
_SEASONS = (("hour", 0, 0.9, 1), ("day_of_week", 0.9, 6, 7), ("month", 27, 200, 365))
_STEP_TOLERANCE = 0.15  # as a fraction of a step, since months differ in length
_MIN_FRACTION = 0.9  # of the rows or intervals that must have a property
_MIN_TIED_DATE_COUNT = 11  # fewer distinct dates are the levels of a categorical variable


class TimeIndex(NamedTuple):
    """`order` sorts the rows by cluster and time. `step`, `times` and `seasons` are in that order.

    `columns` are the time columns, and are empty if the file order stands in for time. `step`
    increases by one between consecutive measurements. `is_regular` means equally spaced times,
    and `is_time_axis` that they are times of measurement, unlike birth dates or durations.
    """

    columns: tuple[str, ...]
    order: Ints
    step: Ints
    times: Floats
    is_regular: bool = False
    is_time_axis: bool = False
    has_ties: bool = False
    seasons: Floats | None = None


def has_dates(column: Column) -> bool:
    """Return whether `column` has a datetime type, or its first text value looks like a date."""
    first_values = [] if is_numeric(column) else column.dropna().head(1).tolist()
    return column.dtype.kind == "M" or any(_DATE_TEXT.fullmatch(str(v)) for v in first_values)


def build_time_index(frame: pd.DataFrame, clusters: Ints, time_column: str | None) -> TimeIndex:
    """Return the time order of `frame` within each of `clusters`, or else the file order.

    Raises InputError if `time_column` is given and has no unambiguous order.
    """
    candidates = [((time_column,), frame[time_column])] if time_column else _iter_candidates(frame)
    valid_indexes = []
    for names, column in candidates:
        readings = (_index_times(names, times, clusters) for times in _parse_times(column))
        indexes = [
            index._replace(is_time_axis=True) if time_column else index
            for index in readings
            if time_column or index.is_time_axis or (clusters.any() and not index.has_ties)
        ]
        # Day and month may be in either order. The wrong one gives irregular or longer intervals.
        ranks = [(not index.is_time_axis, np.ptp(index.step)) for index in indexes]
        best = [index for index, rank in zip(indexes, ranks, strict=True) if rank == min(ranks)]
        if best and all(np.array_equal(index.order, best[0].order) for index in best):
            valid_indexes.append(best[0])
    if valid_indexes:
        return min(valid_indexes, key=lambda index: index.has_ties)
    if time_column:
        raise InputError(
            f"time_column='{time_column}' (--time-column) must hold a number or an unambiguous "
            "date, such as 2024-03-31, in every row."
        )
    order = np.argsort(clusters, kind="stable")
    return TimeIndex((), order, np.arange(len(order)), np.arange(len(order), dtype=np.float64))


def _iter_candidates(frame: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], Column]]:
    """Yield the names and values of the possible times in `frame`, whatever its column order."""
    by_lowercase = {
        name.lower(): name for name in sorted(frame.columns) if TIME_NAME.fullmatch(name)
    }
    dates = [name for name in sorted(frame.columns) if has_dates(frame[name])]
    # A missing time keeps its row's position. It is a tie, which only a sorted table may have.
    for name in dict.fromkeys([*dates, *by_lowercase.values()]):
        yield (name,), frame[name].ffill().bfill()
    for parts, separator in _DATE_PARTS.items():
        if by_lowercase.keys() >= set(parts):
            names = tuple(by_lowercase[part] for part in parts)
            texts = frame[list(names)].astype(str).replace(r"^[Qq]|\.0$", "", regex=True)
            yield names, texts[names[0]].str.cat(texts.iloc[:, 1:], separator)


def _parse_times(column: Column) -> list[Column]:
    """Return each reading of `column` as datetimes or numbers. Date text may have two."""
    if column.hasnans:
        return []
    if is_numeric(column) and column.between(1e7, 1e8).all():  # such as 20240331
        column = column.astype(np.int64).astype(str).replace(r"(....)(..)", r"\1-\2-", regex=True)
    if column.dtype.kind in "fM":
        return [column]
    texts = column.astype(str)
    if has_dates(column):
        texts = texts.replace(_MONTH_SPELLINGS, regex=True)
        day_first_options = [False] if texts.iloc[0][:4].isdigit() else [False, True]
        readings = [_parse_dates(texts, day_first) for day_first in day_first_options]
        if readings := [dates for dates in readings if dates.notna().all()]:
            return readings
    if texts.str.fullmatch(r"\D*\d+(\.\d+)?|\d{4}[-/]\d+").all():  # "wave 3" or "1998/99"
        return [texts.str.extract(r"(\d[\d.]*)")[0].astype(np.float64)]
    return [column.cat.codes.astype(np.float64)] if is_ordered(column) else []


def _parse_dates(texts: Column, day_first: bool) -> Column:
    """Parse `texts`, with NaT where that fails. A two-digit year is never in the future."""
    with warnings.catch_warnings(action="ignore"):  # pandas warns about the format that it infers
        dates = pd.to_datetime(texts, errors="coerce", dayfirst=day_first, utc=True)
    is_future = (dates > pd.Timestamp.now("UTC")) & ~texts.str.contains(r"\d{4}")
    return dates.mask(is_future, dates - pd.DateOffset(years=100)).dt.tz_localize(None)


def _convert_to_days(dates: Column) -> Floats:
    """Return the days since the first of `dates`: business days if none is on a weekend."""
    days = dates.to_numpy("datetime64[D]")
    if (days == dates).all() and np.is_busday(days).all():
        return np.busday_count(days.min(), days).astype(np.float64)
    return np.asarray((dates - dates.min()) / pd.Timedelta(days=1), np.float64)


def _index_times(names: tuple[str, ...], column: Column, clusters: Ints) -> TimeIndex:
    """Index the times in `column`. Times on a grid may skip steps; otherwise a row is one step."""
    is_date = column.dtype.kind == "M"
    times = _convert_to_days(column) if is_date else column.to_numpy(np.float64)
    order, file_order = np.lexsort([times, clusters]), np.argsort(clusters, kind="stable")
    same_cluster = np.diff(clusters[order]) == 0
    intervals = np.diff(times[order])[same_cluster]
    if not intervals.any():
        return TimeIndex(names, order, np.arange(len(times)), times[order], has_ties=True)
    changes = np.diff(times[file_order])[same_cluster]
    is_sorted = bool((changes >= 0).all() or (changes <= 0).all())
    # A sorted table may repeat a few times, as at the end of daylight saving time.
    has_ties = bool((intervals > 0).mean() < (_MIN_FRACTION if is_sorted else 1))
    shortest = np.quantile(intervals[intervals > 0], 1 - _MIN_FRACTION, method="lower")
    unit = intervals[np.abs(intervals / shortest - 1) < 2 * _STEP_TOLERANCE].mean()
    step_counts = np.rint(intervals / unit).clip(1)
    is_grid = np.mean(np.abs(intervals / unit - step_counts) < _STEP_TOLERANCE) >= _MIN_FRACTION
    increments = np.ones(len(times), np.int64)
    increments[1:][same_cluster] = step_counts if is_grid else 1
    is_shared = column.nunique() < _MIN_FRACTION * len(times)  # among clusters
    # Unsorted numbers with skipped steps may be clock times or durations.
    is_dense = (np.median(step_counts) if is_sorted or is_date else step_counts.max()) == 1
    is_regular = bool(is_grid and not has_ties and (is_shared or is_dense))
    is_dated = is_date and is_sorted and column.nunique() >= _MIN_TIED_DATE_COUNT
    return TimeIndex(
        names,
        order,
        increments.cumsum(),
        times[order],
        is_regular=is_regular,
        is_time_axis=is_regular or is_dated,
        has_ties=has_ties,
        seasons=_get_seasons(column.iloc[order]) if is_date and is_grid else None,
    )


def _get_seasons(dates: Column) -> Floats | None:
    """Return the hour, weekday or month of `dates`, by their sampling interval.

    Return None if that interval has no season, or `dates` cover under two and a half cycles.
    """
    intervals = dates.drop_duplicates().sort_values().diff().dt.total_seconds() / (24 * 3600)
    for attribute, min_days, max_days, cycle_days in _SEASONS:
        if min_days <= intervals.median() < max_days and intervals.sum() >= 2.5 * cycle_days:
            return np.asarray(getattr(dates.dt, attribute), np.float64)
    return None
