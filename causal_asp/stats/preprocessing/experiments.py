"""Conditions, their intervention targets, context variables and randomisation."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from causal_asp.core.annotated_graph import format_lagged_name
from causal_asp.core.data_options import Names
from causal_asp.core.errors import InputError, NoteCallback, format_unknown_name
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.knowledge import Premise
from causal_asp.io.tables.table import Table, resolve_columns

MAX_CONDITIONS = 200
SOURCE = "source"  # the context variable that says which table a row is from


def concatenate_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return the rows of all `frames`. A column that is text in any of them becomes text."""
    combined = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    for name in combined.columns[combined.dtypes == "object"]:
        labels = combined[name].map(_format_label, na_action="ignore").astype("string[pyarrow]")
        combined = combined.assign(**{name: labels})
    return combined


def split_conditions(
    tables: Sequence[Table], is_pooled: bool, condition_names: Sequence[str], note: NoteCallback
) -> dict[str, Table]:
    """Return one table for each value of the column in `condition_names`, or else `tables`.

    With `is_pooled`, `tables` first become one, with a column `SOURCE` that tells them apart.
    """
    if (is_pooled or condition_names) and any(table.sample_size for table in tables):
        raise InputError("A covariance matrix has no rows to pool or to split by condition.")
    if is_pooled:
        frames = [table.frame.assign(**{SOURCE: f"table {n}"}) for n, table in enumerate(tables)]
        pooled = concatenate_frames(frames).astype({SOURCE: "string[pyarrow]"})
        tables = [Table("the pooled tables", pooled)]
    if not condition_names:
        return {table.name: table for table in tables}
    rows, condition = concatenate_frames([table.frame for table in tables]), condition_names[0]
    if unlabelled_count := int(rows[condition].isna().sum()):
        note(f"Left out {unlabelled_count:,} rows with no value in column '{condition}'.")
    if not 0 < rows[condition].nunique() <= MAX_CONDITIONS:
        raise InputError(
            f"condition='{condition}' (--condition) has {rows[condition].nunique():,} values, but "
            f"must have from 1 to {MAX_CONDITIONS}."
        )
    parts = {_format_label(value): part for value, part in rows.groupby(condition)}
    return {k: Table(f"{condition} {k}", part.drop(columns=condition)) for k, part in parts.items()}


def assign_targets(
    targets: Mapping[Any, Names], labels: Sequence[str], columns: Sequence[str]
) -> dict[str, list[str]]:
    """Map each of `labels` to its `targets`. A file may be named without directory or suffix."""
    assigned: dict[str, list[str]] = {label: [] for label in labels}
    for key, names in targets.items():
        requested = _format_label(key)
        matches = [label for label in labels if label == requested] or [
            label for label in labels if requested in (Path(label).name, Path(label).stem)
        ]
        if len(matches) != 1:
            hint = (
                " A column of conditions needs condition (--condition)." if len(labels) == 1 else ""
            )
            raise InputError(
                "targets (--targets): "
                f"{format_unknown_name(requested, labels, 'single condition')}{hint}"
            )
        assigned[matches[0]] += resolve_columns(names, columns, "targets (--targets)")
    return assigned


def iter_design_premises(
    variables: Sequence[str], context: Sequence[str], randomised: Sequence[str] = (), lags: int = 0
) -> Iterator[Premise]:
    """Yield the exogeneity constraints on the `context` and `randomised` columns in `variables`.

    No system variable causes a context variable or is confounded with it: assumptions 1 and 2 of
    Joint Causal Inference (Mooij, Magliacane and Claassen 2020). No variable at all does so with a
    randomised column or its `lags`.
    """
    system = [name for name in variables if name not in context]
    for name in (name for name in context if name in variables):
        yield Premise(f"{name} is a context variable", build_exogeneity_claims(name, system))
    assigned = {format_lagged_name(name, lag) for name in randomised for lag in range(lags + 1)}
    for name in (name for name in variables if name in assigned):
        yield Premise(f"{name} was randomised", build_exogeneity_claims(name, variables))


def build_exogeneity_claims(name: str, others: Sequence[str]) -> tuple[Claim, ...]:
    """Return the claims that none of `others` causes `name` or is confounded with it."""
    kinds = Kind.ANCESTOR, Kind.CONFOUNDER
    return tuple(Claim(k, z, name, holds=False) for z in others if z != name for k in kinds)


def _format_label(value: object) -> str:
    """Return `value` as a string. An integral float reads "3", and not "3.0"."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
