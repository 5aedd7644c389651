"""Detection of rows that are not observations: repeated headers, footnotes and aggregates."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import Ambiguities, NoteCallback, format_list
from causal_asp.io.tables.numbers import parse_number
from causal_asp.io.tables.table import UNNAMED_PREFIX, Column, Table, is_numeric, to_strings

_TOTAL = r"(?:sub-?|grand )?totals?|totale|totaal|sum|summe|gesamt|insgesamt|合计|合計|итого"
_AGGREGATE = rf"(?:{_TOTAL}|mean|average|avg|median|mittelwert|moyenne|overall)\W*(?:\(.*\))?"
_STATISTIC = rf"{_AGGREGATE}|(?:min(?:imum)?|max(?:imum)?|sd|se|std?|stdev|var|count|n)(?:\W.*)?"
_MAX_CHECKED_ROWS = 200


def find_summary_rows(
    table: Table,
    numbers: pd.DataFrame,
    options: DataOptions,
    note: NoteCallback,
    ambiguities: Ambiguities,
) -> list[Hashable]:
    """Return the index labels of the rows of `table` that are not observations.

    `numbers` holds the numeric cells, and verifies each aggregate. A last row that is labelled as
    an aggregate but is not one is added to `ambiguities`.
    """
    frame = table.frame
    reasons = dict.fromkeys(_find_repeated_headers(frame), "repeated header")
    for name in frame.iloc[:, :3].select_dtypes(["object", "string", "category"]):
        labels = to_strings(frame[name]).replace("", None).dropna()
        totals = labels[labels.str.contains(rf"(?:^|\W)(?:{_TOTAL})(?:\W|$)", case=False)]
        if _are_subtotals(totals.index, numbers):
            reasons |= {row: f"'{label}'" for row, label in totals.items()}
        reasons |= dict.fromkeys(_find_footnotes(labels, frame), "footnote")
        tail = labels.tail(100).drop(list(reasons), errors="ignore")
        is_statistic = tail.str.fullmatch(_STATISTIC, case=False) & ~tail.duplicated(keep=False)
        footer = tail[is_statistic.astype(bool)[::-1].cummin()[::-1]]
        for row, label in footer[footer.str.fullmatch(_AGGREGATE, case=False)].head(1).items():
            body = numbers.drop([*reasons, *footer.index])
            if any(
                _matches_majority(numbers.loc[[row]].iloc[0], expected)
                for expected in (body.sum(), body.mean(), body.median())
            ):
                reasons |= {index: f"'{text}'" for index, text in footer.items()}
            elif not options.keep_outliers:
                ambiguities.add(
                    [str(name)],
                    f"{table.name}, {frame.index.name} {row} is labelled '{label}', but is not the "
                    "sum, mean or median of the other rows. If it is an aggregate, delete it.",
                    {"If it is an observation": {"keep_outliers": True}},
                )
    grand_totals = (row for row in _find_grand_totals(numbers) if row not in reasons)
    reasons |= dict.fromkeys(grand_totals, "sum of the other rows")
    if rows := [f"{frame.index.name} {row} ({reasons[row]})" for row in sorted(reasons, key=str)]:
        note(f"Skipped rows of {table.name} that are not observations: {format_list(rows)}.")
    return list(reasons)


def _find_repeated_headers(frame: pd.DataFrame) -> list[Hashable]:
    """Return the index labels of the rows of `frame` that equal its column names."""
    names = [name for name in frame.columns if not name.startswith(UNNAMED_PREFIX)]
    for name in names:
        if frame.empty or is_numeric(frame[name]) or parse_number(name) is not None:
            return []
        frame = frame[to_strings(frame[name]).isin([name])]
    return list(frame.index) if len(names) > 1 else []


def _find_footnotes(labels: Column, frame: pd.DataFrame) -> list[Hashable]:
    """Return the last rows of `frame` whose only cell is a unique phrase in `labels`."""
    cell_counts = frame.tail(100).apply(to_strings).replace("", None).count(axis="columns")
    footer = cell_counts.index[cell_counts[::-1].cummax()[::-1] <= min(1, frame.shape[1] - 1)]
    phrases = labels[labels.index.isin(footer)].loc[lambda cells: cells.str.match(r"\D\S* ")]
    return [row for row, text in phrases.items() if labels.eq(text).sum() == 1]


def _are_subtotals(rows: pd.Index, numbers: pd.DataFrame) -> bool:
    """Return whether at least half of `rows` sum `numbers` up to the previous or next of `rows`."""
    bounds = [-1, *numbers.index.get_indexer(rows[:_MAX_CHECKED_ROWS]), len(numbers)]
    matches = [
        any(
            _matches_majority(numbers.iloc[index], block.sum())
            and (numbers.iloc[index].abs() > block.abs().max()).any()
            for block in (numbers.iloc[before + 1 : index], numbers.iloc[index + 1 : after])
        )
        for before, index, after in zip(bounds, bounds[1:], bounds[2:], strict=False)
    ]
    return 2 * sum(matches) >= len(matches)


def _matches_majority(row: Column, expected: Column) -> bool:
    """Return whether at least half of the numbers in `row` equal `expected`, up to rounding."""
    return bool(2 * np.isclose(row, expected, rtol=0.01, atol=0.005).sum() >= row.count())


def _find_grand_totals(numbers: pd.DataFrame) -> list[Hashable]:
    """Return the labels of the first and last row of `numbers` if they are the sum of all other
    rows in most columns.

    Two of the sums must have several terms, which excludes chance matches in sparse data.
    """
    values = numbers.to_numpy(np.float64)
    is_observed = ~np.isnan(values)
    rows = np.flatnonzero(is_observed.any(axis=1))
    ends = np.r_[rows[:1], rows[-1:]]
    is_sum = np.isclose(2 * values[ends], values.sum(axis=0, where=is_observed), rtol=1e-3)
    is_sum &= (is_observed & (values != 0)).sum(axis=0) > 5
    is_total = is_sum.sum(axis=1) >= np.maximum(2, is_observed[ends].sum(axis=1) / 2)
    return list(numbers.index[ends[is_total]])
