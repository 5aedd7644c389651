"""Checks for tables that have two readings with different results. None of them changes data."""

import math
import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.errors import Ambiguities
from causal_asp.io.tables.table import Column
from causal_asp.stats.preprocessing.collinearity import iter_collinear_sets
from causal_asp.stats.preprocessing.columns import DISCRETE, MAX_LEVELS
from causal_asp.stats.preprocessing.identifiers import is_integer_valued

_FREQUENCY_NAME = re.compile(r"(?i:freq|frequency|counts?|n|cases)")
_MIN_ROW_COUNT = 20  # with fewer, a dominant value or a pattern of duplicates may be chance
_MIN_FRACTION = 0.9
_SAMPLE_ROW_COUNT = 10_000
_EXACT_TOLERANCE = 1e-12


def check_collinearity(
    frame: pd.DataFrame,
    types: Mapping[str, str],
    declared: Collection[str],
    deadline: Deadline,
    ambiguities: Ambiguities,
) -> None:
    """Report each exactly collinear set of the columns of `frame`, which have these `types`.

    Only the user knows which column of a set is derived. The suggested flags together leave no
    collinear set, and avoid the columns in `declared` where they can.
    """
    names = sorted(frame.dropna(axis="columns", how="all"), key=lambda name: name not in declared)
    nominal = np.array([types[str(name)].startswith(DISCRETE) for name in names], np.bool_)
    for indexes in iter_collinear_sets(
        frame[names].to_numpy(), nominal, _EXACT_TOLERANCE, deadline
    ):
        members = [str(names[index]) for index in indexes]
        ambiguities.add(
            [name for name in types if name in members],
            "Exactly collinear: each determines the other, as a copy does."
            if len(members) == 2
            else "Exactly collinear: one is a linear function of the others, such as their sum or "
            "the last of a full set of indicators.",
            {f"To drop '{members[-1]}' (or name another of them)": {"exclude": members[-1]}},
        )


def check_frequency_table(
    frame: pd.DataFrame,
    types: Mapping[str, str],
    declared: Collection[str],
    ambiguities: Ambiguities,
) -> None:
    """Report a column of counts in `frame` beside one row for each combination of the others.

    Unless it has a name such as `Freq`, the others must be discrete by `types`, and nearly every
    combination must be present. Columns in `declared` have a type or role from an option.
    """
    level_counts = frame.head(_SAMPLE_ROW_COUNT).nunique(dropna=False)
    # Only the column of counts may have too many levels for a factor.
    many_valued = level_counts.index[level_counts > min(MAX_LEVELS, len(frame) / 2)].tolist()
    for name in (name for name in types if name not in declared and many_valued in ([], [name])):
        factors = level_counts.drop(name)
        is_crossed = len(frame) >= _MIN_FRACTION * math.prod(factors.tolist()) and all(
            types[factor].startswith(DISCRETE) for factor in factors.index
        )
        is_count = is_integer_valued(frame[name]) and (frame[name] >= 0).all()
        is_candidate = (
            is_count and len(factors) > 1 and (is_crossed or _FREQUENCY_NAME.fullmatch(name))
        )
        if is_candidate and not frame.duplicated(list(factors.index)).any():
            ambiguities.add(
                [name],
                "Non-negative integers, with one row for each combination of the other columns.",
                {
                    "If they count observations": {"frequency_column": name},
                    "If they are a variable": {"continuous": name},
                },
            )


def check_duplicate_rows(
    frame: pd.DataFrame, continuous_names: list[str], ambiguities: Ambiguities
) -> None:
    """Report a `frame` that repeats itself, as after a concatenation or a join.

    Either the multiplicities of all rows have a common divisor, or the typical row is duplicated
    although two of `continuous_names` each identify it. Rows with different IDs are distinct.
    """
    # If a column is distinct in over two thirds of the rows, the typical row has no duplicate.
    if not continuous_names or frame[continuous_names[0]].nunique() > len(frame) * 2 / 3:
        return
    multiplicities = pd.util.hash_pandas_object(frame, index=False).value_counts(sort=False)
    if len(multiplicities) < _MIN_ROW_COUNT or multiplicities.median() < 2:
        return
    is_identifying = frame[continuous_names].nunique() >= _MIN_FRACTION * len(multiplicities)
    if np.gcd.reduce(multiplicities.to_numpy()) > 1 or is_identifying.sum() > 1:
        ambiguities.add(
            continuous_names,
            f"Only {len(multiplicities):,} of the {len(frame):,} rows are distinct. If the others "
            "are copies, delete them from the table.",
            {"If each row is an observation": {"rows": "independent"}},
        )


def check_leverage(treatments: Iterable[Column], ambiguities: Ambiguities) -> None:
    """Report each of `treatments` in which one value has over half of the sum of squares."""
    for column in treatments:
        squares = ((column - column.mean()) ** 2).to_numpy()
        if column.count() >= _MIN_ROW_COUNT and np.nanmax(squares) > np.nansum(squares) / 2:
            value = f"{column.iloc[np.nanargmax(squares)]:.15g}"
            ambiguities.add(
                [str(column.name)],
                f"The value {value} has most of this treatment's variance, so it alone would "
                "determine the effect estimate.",
                {
                    "If it is an error": {"missing": f"{column.name}={value}"},
                    "If it is correct": {"keep_outliers": True},
                },
            )
