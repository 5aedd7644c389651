"""Identifier columns: those that label rows, and those that label clusters of rows."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causal_asp.core.statements import Ints
from causal_asp.io.tables.table import Column, is_numeric
from causal_asp.stats.preprocessing.timing import has_dates

_UNIT = "subj|subject|participant|patient|person|respondent|individual"
_SUBJECT_NAME = re.compile(rf"(?i:id|participant|({_UNIT})[\W_]?(id|no|nr|number|code))")
ID_NAME = re.compile(rf"(?i:(.*[\W_])?id|pid|nr|{_UNIT})|.*[a-z]I[dD]|{_SUBJECT_NAME.pattern}")
_ROW_NUMBER_NAME = re.compile(r"(?i:index|obs|case|no|row[\W_]?(names?|number)?)\.?")
_MIN_CLUSTER_COUNT = 11  # fewer values, under a name such as `site_id`, are a variable's levels
_UNIQUE_FRACTION = 0.9  # of the rows, so that a few duplicated IDs make no clusters


def is_integer_valued(column: Column) -> bool:
    """Return whether `column` is numeric and has no fractional value."""
    return is_numeric(column) and np.array_equal(column, column.round(), equal_nan=True)


def is_row_id(column: Column) -> bool:
    """Return whether `column` has both the name of an ID and nearly unique integer values."""
    name = str(column.name)
    has_id_name = bool(ID_NAME.fullmatch(name) or _ROW_NUMBER_NAME.fullmatch(name))
    is_integer_id = has_id_name and is_integer_valued(column)
    return is_integer_id and column.nunique() > _UNIQUE_FRACTION * column.count()


def find_cluster_ids(frame: pd.DataFrame, names: Iterable[str], max_levels: float) -> list[str]:
    """Return those of `names` that are IDs with repeated values in `frame`, the finest first."""
    ids = [name for name in sorted(names) if _is_cluster_id(frame[name], max_levels)]
    return sorted(ids, key=lambda name: -frame[name].nunique())


def _is_cluster_id(column: Column, max_levels: float) -> bool:
    """Return whether `column` repeats its values, and is an ID by its name or by its labels.

    Text is one by its labels if it has over `max_levels` of them, so that it cannot be a variable,
    and more labels than rows for each, so that they are many small clusters.
    """
    name, row_count = str(column.name), column.count()
    if ID_NAME.fullmatch(name) and (is_integer_valued(column) or not is_numeric(column)):
        # Two values are an indicator, such as that of a `participant` in a programme.
        min_count = 3 if _SUBJECT_NAME.fullmatch(name) else _MIN_CLUSTER_COUNT
        return bool(min_count <= column.nunique() <= _UNIQUE_FRACTION * row_count)
    is_text = not (is_numeric(column) or has_dates(column))
    return bool(is_text and max(max_levels, row_count**0.5) < column.nunique() <= row_count / 2)


def encode_clusters(column: Column) -> Ints:
    """Return each row's cluster index. A row that is missing in `column` is its own cluster."""
    codes = pd.factorize(column, sort=True)[0].astype(np.int64)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
