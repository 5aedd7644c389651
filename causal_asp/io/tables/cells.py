"""Conversion of cells to typed columns with missing values.

A value is changed only if that is declared or unmistakable. Ambiguous values are collected for
one error, and all other values are kept.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import Ambiguities, NoteCallback, format_list
from causal_asp.io.tables.labelled import apply_value_labels, is_degree_scale
from causal_asp.io.tables.missing_values import (
    MAX_SCALE_LEVELS,
    MISSING_MARKERS,
    NONRESPONSE_LABEL,
    find_category_markers,
    find_sentinels,
    match_sentinels,
    parse_missing_option,
)
from causal_asp.io.tables.numbers import infer_decimal_mark, parse_numbers
from causal_asp.io.tables.summary_rows import find_summary_rows
from causal_asp.io.tables.table import (
    Column,
    Table,
    is_categorical,
    is_numeric,
    is_ordered,
    to_strings,
)

_INTERVAL_LABEL = r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|[-–] ?\d+|or \w+)"  # such as "3+" or "5-9"


def parse_cells(
    tables: Sequence[Table],
    requested_columns: Sequence[str],
    discrete: Mapping[str, bool],
    options: DataOptions,
    deadline: Deadline,
    note: NoteCallback,
    ambiguities: Ambiguities,
) -> list[Table]:
    """Return `tables` with only `requested_columns`, each converted to its type.

    A column becomes float64, strings, a Categorical of strings, or timezone-naive datetime64.
    `discrete` holds the types that the user set. Each change is reported to `note`. The result
    must not be used for tests if an entry was added to `ambiguities`.
    """
    sentinels = parse_missing_option(options.missing, tables)
    parser = _CellParser(discrete, sentinels, options, deadline, note, ambiguities)
    parsed = [parser.parse_table(table, requested_columns) for table in tables]
    parser.report_findings()
    pa.default_memory_pool().release_unused()
    _unify_levels([table.frame for table in parsed])
    return parsed


@dataclass
class _CellParser:
    """Converts tables, and groups their missing and ambiguous values for reporting."""

    discrete: Mapping[str, bool]
    sentinels: Mapping[str, list[str]]
    options: DataOptions
    deadline: Deadline
    note: NoteCallback
    ambiguities: Ambiguities
    masked_columns: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    ambiguous_columns: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def parse_table(self, table: Table, requested_columns: Sequence[str]) -> Table:
        """Return `table` with `requested_columns` converted, without summary and empty rows."""
        is_matrix = bool(table.sample_size or self.options.sample_size)
        frame = table.frame if is_matrix else table.frame.filter([*requested_columns])
        cells = {str(name): self._normalize_cells(column) for name, column in frame.items()}
        numbers = self._parse_numeric_cells(cells, table)
        summary_rows = (
            []
            if is_matrix
            else find_summary_rows(table, numbers, self.options, self.note, self.ambiguities)
        )
        for name, column in cells.items():
            self.deadline.raise_if_expired()
            if self.sentinels[name]:
                column = column.mask(match_sentinels(numbers[name], self.sentinels[name]))
            column = column.drop(summary_rows) if summary_rows else column
            if not (is_matrix or self.discrete.get(name) or self._keeps_sentinels(name)):
                if not is_numeric(column) or name in table.value_labels:
                    column = self._mask_nonresponses(column, numbers[name], table)
                column = self._mask_sentinels(column, numbers[name], table)
            cells[name] = self._apply_labels(self._select_type(column, numbers[name], table), table)
        frame = pd.DataFrame(cells, columns=frame.columns, copy=False)
        has_values = frame.notna().any(axis="columns")
        return replace(table, frame=frame if has_values.all() else frame[has_values])

    def report_findings(self) -> None:
        """Write one note for each masked value, and one ambiguity for each set of sentinels."""
        for value, columns in self.masked_columns.items():
            self.note(
                f"Treated {value} as a missing value in {format_list(columns)}. "
                "If it is a valid value, set --keep-codes."
            )
        for values, names in self.ambiguous_columns.items():
            selector = ",".join(names := list(dict.fromkeys(names)))
            # --keep-codes would also keep the sentinels that were masked in other columns.
            keep = {"missing": f"{selector}="} if self.masked_columns else {"keep_codes": True}
            self.ambiguities.add(
                names,
                f"{values} could denote a missing value.",
                {"If it is missing": {"missing": f"{selector}={values}"}, "If it is valid": keep},
            )

    def _keeps_sentinels(self, name: str) -> bool:
        """Return whether the options turn off the detection of sentinels in column `name`."""
        return self.options.keep_codes or "" in self.sentinels[name]

    def _normalize_cells(self, column: Column) -> Column:
        """Return `column` in its declared type or as strings, with markers masked."""
        name = str(column.name)
        if self.sentinels[name]:
            column = column.mask(match_sentinels(column, self.sentinels[name]))
        if is_categorical(column):
            levels = column.cat.remove_unused_categories().cat.categories.map(str).unique()
            return (
                column.map(str, "ignore")
                .astype(object)
                .astype(pd.CategoricalDtype(levels, is_ordered(column)))
            )
        if (declared := _convert_declared_type(column)) is not None:
            return declared
        categories = find_category_markers(strings := to_strings(column))
        for marker in () if self._keeps_sentinels(name) else categories:
            self.ambiguous_columns[marker].append(name)
        return strings.mask(strings.isin(MISSING_MARKERS.difference(categories)))

    def _parse_numeric_cells(self, cells: dict[str, Column], table: Table) -> pd.DataFrame:
        """Return the float64 value of each of `cells`, or NaN if it is not a number."""
        numbers = {
            name: column if is_numeric(column) else _get_numeric_cells(table.frame[name])
            for name, column in cells.items()
        }
        strings = {
            name: column.mask(numbers[name].notna())
            for name, column in cells.items()
            if isinstance(column.dtype, pd.StringDtype)
        }
        # In a text file, the columns that are already numeric have decimal points.
        marks = {"."} if len(strings) < len(cells) and table.frame.index.name == "line" else set()
        mark = self.options.decimal or infer_decimal_mark(strings, marks, self.ambiguities)
        for name, column in strings.items():
            self.deadline.raise_if_expired()
            numbers[name] = (
                parse_numbers(column, mark).fillna(numbers[name]).where(cells[name].notna())
            )
        return pd.DataFrame(numbers, table.frame.index, copy=False)

    def _mask_nonresponses(self, cells: Column, numbers: Column, table: Table) -> Column:
        """Mask `cells` such as "Don't know" if they are among `numbers` or in an ordered scale.

        Among unordered categories they are kept. So is "refused" among levels that express no
        degree, because it may be an outcome.
        """
        texts = cells[numbers.isna() & (is_ordered(cells) or numbers.min() < numbers.max())]
        labels = table.value_labels.get(str(cells.name)) or {
            text: text for text in texts.dropna().unique()[:1000]
        }
        found = {
            v: f"'{label}'" for v, label in labels.items() if NONRESPONSE_LABEL.fullmatch(label)
        }
        responses = self._apply_labels(cells.mask(cells.isin([*found])), table) if found else cells
        if is_categorical(responses) and not is_degree_scale(responses.dropna().unique()):
            found = {
                v: t for v, t in found.items() if is_ordered(responses) and "refus" not in t.lower()
            }
        return self._mask_values(cells, cells, found)

    def _mask_sentinels(self, cells: Column, numbers: Column, table: Table) -> Column:
        """Mask `cells` whose `numbers` are unmistakable sentinels, and record ambiguous ones."""
        numbers = _align_numbers(cells, numbers)
        unmistakable, ambiguous = find_sentinels(numbers, table.frame.shape[1])
        # A label such as "8 mg", or a labelled category, declares that its value is valid.
        labels = table.value_labels.get(name := str(cells.name), {})
        ambiguous = [value for value in ambiguous if not re.search(r"\d", labels.get(value, ""))]
        if (
            ambiguous
            and _has_numeric_majority(cells, numbers)
            and not is_categorical(self._apply_labels(cells, table))
        ):
            self.ambiguous_columns[",".join(f"{value:.12g}" for value in ambiguous)].append(name)
        return self._mask_values(cells, numbers, {value: f"{value:.12g}" for value in unmistakable})

    def _apply_labels(self, cells: Column, table: Table) -> Column:
        """Apply the value labels of `table` to `cells`, unless the user set them as continuous."""
        is_labelled = cells.name in table.value_labels and self.discrete.get(str(cells.name), True)
        return apply_value_labels(cells, table) if is_labelled else cells

    def _mask_values(self, cells: Column, keys: Column, labels: Mapping[Any, str]) -> Column:
        """Mask `cells` where `keys` has a value in `labels`, and record the count by label."""
        for value, label in labels.items():
            if count := keys.eq(value).sum():
                self.masked_columns[label].append(f"{cells.name} ({count:,})")
                cells = cells.mask(keys.isin([value]))
        return cells.cat.remove_unused_categories() if is_categorical(cells) else cells

    def _select_type(self, cells: Column, numbers: Column, table: Table) -> Column:
        """Return `numbers` if they represent `cells`, or else `cells`.

        Non-numeric or infinite cells in a numeric column are added to the ambiguities.
        """
        numbers = _align_numbers(cells, numbers)
        is_invalid = pd.notna(cells.array) & ~np.isfinite(numbers.to_numpy())
        if not is_invalid.any():
            return numbers
        name, invalid = str(cells.name), cells[is_invalid]
        if not is_numeric(cells) and (
            self.discrete.get(name)
            or not _has_numeric_majority(cells, numbers)
            or (
                numbers.nunique() <= MAX_SCALE_LEVELS
                and (table.has_declared_types or invalid.str.fullmatch(_INTERVAL_LABEL).all())
            )
        ):
            return cells
        values = invalid.astype(str).unique()
        flags = {"To read it as categories": {"discrete": name}, "To omit it": {"exclude": name}}
        missing = {"If such cells are missing": {"missing": f"{name}={','.join(values)}"}}
        self.ambiguities.add(
            [name],
            f"{table.name}, {table.frame.index.name} {invalid.index[0]}: '{values[0]:.60}' in "
            f"column '{name}' is not a number. Correct the cell, or set an option.",
            missing | flags if len(values) <= MAX_SCALE_LEVELS else flags,
        )
        return numbers.where(np.isfinite(numbers))


def _convert_declared_type(column: Column) -> Column | None:
    """Return declared numbers as float64, durations as seconds, and dates as datetime64 in UTC.

    Returns None if `column` has any other cell that is not a missing-value marker.
    """
    if is_numeric(column):
        return column.astype("float64")
    if isinstance(column.dtype, pd.PeriodDtype):
        return cast("Column", column.dt.to_timestamp())
    cells = column.mask(column.isin(MISSING_MARKERS)) if column.dtype == object else column
    match pd.api.types.infer_dtype(cells.dropna()):
        case "timedelta64" | "timedelta" | "time":
            return pd.to_timedelta(cells.map(str, "ignore")).dt.total_seconds()
        case "datetime64" | "datetime" | "date":
            return pd.to_datetime(cells, utc=True).dt.tz_localize(None)
    return None


def _get_numeric_cells(column: Column) -> Column:
    """Return the cells of `column` that are stored as numbers, with NaN for all others."""
    objects = column if column.dtype == object else column[:0].astype(object)
    is_number = [isinstance(cell, Number) and not isinstance(cell, bool) for cell in objects]
    return objects.loc[is_number].astype("float64").reindex(column.index)


def _align_numbers(cells: Column, numbers: Column) -> Column:
    """Return `numbers` in the rows of `cells`, with NaN where those are masked."""
    return cells if is_numeric(cells) else numbers.reindex(cells.index).where(cells.notna())


def _has_numeric_majority(cells: Column, numbers: Column) -> bool:
    """Return whether most of `cells`, or most of many distinct values, are in `numbers`."""
    return 2 * numbers.count() > cells.count() or (
        numbers.nunique() > MAX_SCALE_LEVELS and 2 * numbers.nunique() > cells.nunique()
    )


def _unify_levels(frames: Sequence[pd.DataFrame]) -> None:
    """Give equally named Categoricals in `frames` the same levels, so that they concatenate."""
    for name in {*frame.select_dtypes("category") for frame in frames}:
        matching = [frame for frame in frames if name in frame and is_categorical(frame[name])]
        dtypes = sorted((frame[name].cat for frame in matching), key=lambda c: -len(c.categories))
        levels = pd.Index([*dtype.categories for dtype in dtypes]).unique()
        ordered = all(d.ordered for d in dtypes) and len(levels) == len(dtypes[0].categories)
        for frame in matching:
            frame[name] = frame[name].cat.set_categories(levels, ordered=ordered)
