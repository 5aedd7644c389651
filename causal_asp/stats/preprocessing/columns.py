"""Which columns are variables, and whether each is continuous, ordinal or discrete."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from causal_asp.core.data_options import CATEGORICAL, GAUSSIAN
from causal_asp.core.errors import Ambiguities, InputError, NoteCallback, format_list
from causal_asp.core.names import normalize_name
from causal_asp.io.tables.table import (
    UNNAMED_PREFIX,
    Column,
    is_categorical,
    is_numeric,
    is_ordered,
)
from causal_asp.stats.preprocessing.identifiers import ID_NAME, is_integer_valued, is_row_id
from causal_asp.stats.preprocessing.roles import Roles
from causal_asp.stats.preprocessing.timing import has_dates

MAX_LEVELS = 50
MAX_ORDINAL_LEVELS = 10
CONTINUOUS, ORDINAL, DISCRETE = "continuous", "ordinal", "discrete"
_GROUP_NAME = re.compile(
    r"(?i:(site|cent(er|re)|clinic|hospital|region|country|county|district|province|village|batch"
    rf"|race|ethnicity|occupation|religion)[\W_]?(id|no|nr|number|code)?)|{ID_NAME.pattern}"
)
_MIN_ROWS_PER_LEVEL = 10
_SAMPLE_ROW_COUNT = 1000


def is_varying(column: Column) -> bool:
    """Return whether `column` has at least two distinct values."""
    return bool(column.min() < column.max() if is_numeric(column) else column.nunique() > 1)


def encode_categories(column: Column) -> Column:
    """Return `column` if it is numeric, and otherwise its category codes, with NaN if missing."""
    if is_numeric(column):
        return column
    return column.astype("category").cat.codes.astype(np.float64).where(column.notna())


def pool_rare_levels(column: Column, max_levels: int) -> Column:
    """Return `column` with at most `max_levels` levels, one of which pools all the rare ones."""
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = counts.index[: np.clip((counts >= _MIN_ROWS_PER_LEVEL).sum(), 1, max_levels - 1)]
    if len(common) + 1 >= np.count_nonzero(counts):
        return column
    return column.astype("string[pyarrow]").where(column.isin(common) | column.isna(), "(rare)")


def select_variables(
    frame: pd.DataFrame,
    roles: Roles,
    exclusions: Mapping[str, str],
    note: NoteCallback,
    ambiguities: Ambiguities,
) -> dict[str, Column]:
    """Return the columns of `frame` that can be variables, and report each of the others.

    `exclusions` maps the columns that are already known to be no variables to the reason.
    """
    variables, names_by_reason = {}, dict[str, list[str]]()
    for name in frame.columns:
        column = frame[name]
        if not (reason := _get_exclusion_reason(column, roles, exclusions)):
            is_declared = is_categorical(column) or name in roles.types
            is_plain_text = not (is_numeric(column) or is_declared or has_dates(column))
            variables[name] = _unify_spelling(column, note) if is_plain_text else column
        elif not (name.startswith(UNNAMED_PREFIX) and column.isna().all()):
            names_by_reason.setdefault(reason, []).append(f"'{name}'")
    messages = []
    for reason, names in names_by_reason.items():
        subject = f"columns {format_list(names)}: each" if names[1:] else f"column {names[0]}: it"
        messages.append(f"Left out {subject} {reason}.")
    if len(variables) < 2:
        ambiguities.raise_if_any()
        error = (
            f"At least 2 variables are needed, but the {len(frame):,} rows give {len(variables)}."
        )
        raise InputError(" ".join([error, *messages]))
    for message in messages:
        note(message)
    for name in [name for name in variables if name not in roles.types and not roles.around]:
        # Such a column may be a confounder, so it is not left out. A selection pools its levels.
        if not is_numeric(column := variables[name]) and column.nunique() > MAX_LEVELS:
            ambiguities.add(
                [name],
                f"{variables.pop(name).nunique():,} categories, and a variable can have at most "
                f"{MAX_LEVELS}.",
                {
                    "If it labels clusters of rows": {"subject": name},
                    "If it is the time of measurement": {"time_column": name},
                    "If it is no confounder": {"exclude": name},
                },
            )
    return variables


def _get_exclusion_reason(column: Column, roles: Roles, exclusions: Mapping[str, str]) -> str:
    """Return why `column` cannot be a variable, or the empty string if it can."""
    name = str(column.name)
    if not is_varying(column):
        return "is constant" if column.count() else "is empty"
    if name in exclusions or name in roles.types:
        return exclusions.get(name, "")
    if name.startswith(UNNAMED_PREFIX):
        return "has no heading"
    if is_numeric(column):
        return "is an ID (--continuous keeps it)" if is_row_id(column) else ""
    level_count = column.nunique()
    # The tests have no power for a nominal column with under two rows for each level.
    max_levels = MAX_LEVELS if is_ordered(column) else 2
    if level_count <= max(max_levels, column.count() / 2):
        return ""
    if has_dates(column):
        return "holds dates that do not order the rows (--time-column adjusts for them)"
    return f"is a row label or free text, with {level_count:,} distinct values"


def _unify_spelling(column: Column, note: NoteCallback) -> Column:
    """Give the labels of `column` that differ only in case or spacing their modal spelling."""
    if column.nunique() > 10 * MAX_LEVELS:
        return column
    labels = column.value_counts().sort_index().sort_values(kind="stable").index
    # The most frequent spelling is assigned last.
    spellings = {normalize_name(label): label for label in labels}
    if len(spellings) in (1, len(labels)):
        return column  # case may be the only difference, as in the genotypes AA, Aa and aa
    note(
        f"Column '{column.name}' has categories that differ only in letter case or spacing. "
        "They count as one; --discrete keeps them apart."
    )
    return column.map({label: spellings[normalize_name(label)] for label in labels}).astype(
        column.dtype
    )


def infer_type(column: Column, is_discrete: bool | None, test: object) -> str:
    """Return the type of `column`: by `is_discrete` if given, then `test`, then its values."""
    name, has_numbers = column.name, is_numeric(column)
    required = True if test in CATEGORICAL else False if test in GAUSSIAN else None
    is_discrete = required if is_discrete is None else is_discrete
    is_group = _GROUP_NAME.fullmatch(str(name)) and is_integer_valued(column)
    if is_discrete is None and is_group and column.min() > 0 and column.nunique() <= MAX_LEVELS:
        return DISCRETE  # unlike a count, such as of hospital stays, which has zeros
    may_be_continuous = has_numbers and not (is_discrete or required)
    if may_be_continuous and column[:_SAMPLE_ROW_COUNT].nunique() > MAX_ORDINAL_LEVELS:
        return CONTINUOUS  # without counting millions of values
    level_count, has_order = column.nunique(), has_numbers or is_ordered(column)
    if required not in (None, is_discrete) and level_count > 2:
        raise InputError(
            f"test='{test}' (--test) conflicts with the type of column '{name}' in discrete "
            "(--discrete) or continuous (--continuous)."
        )
    if is_discrete is None:
        if level_count == 2 or not has_order:
            return DISCRETE
        is_ordinal = is_integer_valued(column) and level_count <= MAX_ORDINAL_LEVELS
        return (
            ORDINAL if is_ordinal or (not has_numbers and level_count <= MAX_LEVELS) else CONTINUOUS
        )
    if is_discrete and level_count > MAX_LEVELS:
        raise InputError(
            f"Column '{name}' has {level_count:,} values, and the limit for categories is "
            f"{MAX_LEVELS}. Group them, add it to exclude (--exclude), or add it to continuous "
            "(--continuous) with test='auto' (--test)."
        )
    if not is_discrete and not has_order and level_count > 2:
        raise InputError(
            f"Column '{name}' holds text such as '{column.dropna().min()!s:.30}', so it cannot be "
            "continuous. Leave continuous (--continuous) and test (--test) at their defaults, or "
            "add it to exclude (--exclude)."
        )
    return DISCRETE if is_discrete else CONTINUOUS


def describe_type(column: Column, roles: Roles, test: object) -> str:
    """Return the type of `column` under `roles` and `test`, such as "ordinal, 5 levels"."""
    kind = infer_type(column, roles.types.get(str(column.name)), test)
    return kind if kind == CONTINUOUS else f"{kind}, {column.nunique()} levels"
