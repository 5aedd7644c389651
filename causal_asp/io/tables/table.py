"""The `Table` type, column dtype predicates, and resolution of column names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from causal_asp.core.data_options import Names, as_texts
from causal_asp.core.errors import InputError, format_unknown_name
from causal_asp.core.names import matches_wildcard
from causal_asp.io.limits import check_table_shape
from causal_asp.io.text import unescape_formula

type Column = pd.Series[Any]

_TIME_INDEX_TYPES = pd.DatetimeIndex, pd.PeriodIndex
UNNAMED_PREFIX = "Unnamed: "  # the prefix that pandas gives a column without a header cell


@dataclass(frozen=True, eq=False)
class Table:
    """A table and the metadata of its source.

    Attributes:
        name: The source's name in messages.
        frame: The cells. The index holds source positions, and is named "line" or "row".
        sample_size: The sample size, if `frame` is a covariance matrix.
        has_declared_types: Whether the source declares which columns are strings.
        value_labels: For each labelled column, the label of each value.
        measurement_levels: For each column, its SPSS level: nominal, ordinal, scale or unknown.
    """

    name: str
    frame: pd.DataFrame
    sample_size: int | None = None
    has_declared_types: bool = False
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    measurement_levels: Mapping[str, str] = field(default_factory=dict)


def convert_frame(frame: pd.DataFrame, source: str) -> Table:
    """Return `frame` as a Table named `source`. An index with a time level becomes columns."""
    check_table_shape(*frame.shape, source)
    levels = frame.index.levels if isinstance(frame.index, pd.MultiIndex) else [frame.index]
    if any(isinstance(level, _TIME_INDEX_TYPES) for level in levels):
        names = [
            level.name or ("date" if isinstance(level, _TIME_INDEX_TYPES) else "id")
            for level in levels
        ]
        frame = frame.reset_index(names=names) if len({*names} - {*frame}) == len(names) else frame
    index = pd.RangeIndex(1, len(frame) + 1, name="row")
    frame = set_column_names(frame, [*frame], source).set_axis(index)
    return Table(source, frame, has_declared_types=True)


def is_numeric(column: Column) -> bool:
    """Return whether `column` has an integer or floating-point dtype."""
    return column.dtype.kind in "iuf"


def is_categorical(column: Column) -> bool:
    """Return whether `column` has levels that its source declares."""
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_ordered(column: Column) -> bool:
    """Return whether `column` is an ordered Categorical."""
    return is_categorical(column) and bool(column.cat.ordered)


def to_strings(column: Column) -> Column:
    """Return the cells of `column` as strings without surrounding whitespace."""
    return column.astype("string[pyarrow]").str.strip()


def set_column_names(frame: pd.DataFrame, header: Sequence[object], source: str) -> pd.DataFrame:
    """Name the columns of `frame` by the cells of `header`, or X1, X2, ... if it is empty.

    Raises InputError, naming `source`, if two columns have the same name.
    """
    cells = [unescape_formula(" ".join(str(cell).split())) for cell in header]
    cells += [""] * (frame.shape[1] - len(cells))
    names = [
        cell or (f"{UNNAMED_PREFIX}{index}" if len(header) else f"X{index + 1}")
        for index, cell in enumerate(cells[: frame.shape[1]])
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{source} has {count} columns named '{name}'. Rename one.")
    return frame.set_axis(names, axis="columns")


def resolve_columns(names: Names, known: Sequence[str], option: str) -> list[str]:
    """Return the columns among `known` that `names`, the value of `option`, selects.

    Commas separate selectors, unless the entire string is a known name.
    """
    parts = (*([text] if text in known else text.split(",")) for text in as_texts(names))
    selectors = filter(None, map(str.strip, parts))
    return list(dict.fromkeys(*_expand_selector(selector, known, option) for selector in selectors))


def _expand_selector(selector: str, known: Sequence[str], option: str) -> Sequence[str]:
    """Return the `known` names that match `selector`: a name, a pattern `N*` or a range `N1:N5`."""
    if selector in known:
        return [selector]
    if matches := [name for name in known if matches_wildcard(name, selector)]:
        return matches
    first, colon, last = map(str.strip, selector.partition(":"))
    if colon and first in known and last in known:
        start, end = sorted((known.index(first), known.index(last)))
        return known[start : end + 1]
    unknown = last if first in known else first if last in known else selector
    raise InputError(f"{option}: {format_unknown_name(unknown, known, 'column')}")
