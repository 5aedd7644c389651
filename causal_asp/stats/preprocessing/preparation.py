"""From tables to a validated data set.

What is declared or unmistakable is done and reported in a note. What is ambiguous raises one error
that lists every such column. Everything else is kept: no guess changes a value, a row or a column.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.data_options import GAUSSIAN, DataOptions, Method, Rows
from causal_asp.core.errors import Ambiguities, InputError, NoteCallback
from causal_asp.core.selection import ColumnRequirements
from causal_asp.core.statements import MAX_VARIABLES
from causal_asp.io.limits import check_table_shape
from causal_asp.io.tables.cells import parse_cells
from causal_asp.io.tables.covariance import extract_symmetric_matrix, synthesise_rows
from causal_asp.io.tables.sources import Sources, read_tables
from causal_asp.io.tables.table import Table, is_numeric
from causal_asp.stats.preprocessing.ambiguity import (
    check_collinearity,
    check_duplicate_rows,
    check_frequency_table,
    check_leverage,
)
from causal_asp.stats.preprocessing.columns import (
    CONTINUOUS,
    MAX_LEVELS,
    describe_type,
    encode_categories,
    is_varying,
    select_variables,
)
from causal_asp.stats.preprocessing.experiments import (
    assign_targets,
    concatenate_frames,
    iter_design_premises,
    split_conditions,
)
from causal_asp.stats.preprocessing.identifiers import (
    ID_NAME,
    find_cluster_ids,
    is_integer_valued,
    is_row_id,
)
from causal_asp.stats.preprocessing.relevance import RowLayout
from causal_asp.stats.preprocessing.roles import Roles
from causal_asp.stats.preprocessing.rows import build_sample
from causal_asp.stats.preprocessing.sample import Dataset
from causal_asp.stats.preprocessing.selection import MarkovBlanketSelector, apply_selection
from causal_asp.stats.preprocessing.timing import TIME_NAME, build_time_index, has_dates
lazy from causal_asp.stats.preprocessing.lags import add_lags


def prepare_dataset(
    sources: Sources,
    options: DataOptions,
    deadline: Deadline,
    note: NoteCallback,
    requirements: ColumnRequirements | None = None,
) -> Dataset:
    """Read `sources` under `options`, and report each automatic action to `note`.

    `requirements` has the effects, claims and knowledge whose columns must become variables.
    """
    tables, ambiguities = read_tables(sources, options, note), Ambiguities()
    roles = Roles(tables, options, requirements or ColumnRequirements())
    options = replace(
        options,
        time_column=next(iter(roles.time), None),
        rows=Rows.INDEPENDENT if roles.frequency else options.rows,
    )
    conditions = _parse_conditions(tables, roles, options, deadline, note, ambiguities)
    targets = assign_targets(options.targets, list(conditions), roles.columns)
    tables = list(conditions.values())
    frame = concatenate_frames([table.frame for table in tables])
    spans = [slice(*ends) for ends in pairwise([0, *accumulate(len(t.frame) for t in tables)])]
    subject, exclusions = _find_index_columns(frame, roles, options)
    # A target that is held at one value in each arm still differs between the arms.
    exclusions |= {
        name: "is constant in each condition"
        for name in set(roles.chosen).difference(*targets.values()).intersection(frame)
        if spans[1:] and not any(is_varying(frame[name].iloc[span]) for span in spans)
    }
    chosen = frame.reindex(columns=roles.chosen)
    columns, selection = select_variables(chosen, roles, exclusions, note, ambiguities), None
    if roles.around:
        layout = RowLayout(frame, roles.around, tables, subject, options)
        selection = MarkovBlanketSelector(columns, layout, roles, deadline).select_columns(note)
        columns = apply_selection(columns, selection, roles, options.lags, note)
    variables = pd.DataFrame({n: encode_categories(c) for n, c in columns.items()}, copy=False)
    declared = {*roles.types, *roles.named, *chain(*targets.values())}
    if any(table.sample_size for table in tables):
        types = dict.fromkeys(columns, CONTINUOUS)
    else:
        types = {name: describe_type(columns[name], roles, options.test) for name in columns}
        if not (roles.frequency or subject):
            check_frequency_table(pd.DataFrame(columns, copy=False), types, declared, ambiguities)
        continuous_names = [name for name in types if types[name] == CONTINUOUS]
        if options.rows == Rows.AUTO and not (subject or options.lags):
            check_duplicate_rows(chosen, continuous_names, ambiguities)
        if not options.keep_outliers:
            check_leverage((variables[x] for x, _ in roles.effects if x in types), ambiguities)
    for span in spans:
        check_collinearity(variables.iloc[span], types, declared, deadline, ambiguities)
    ambiguities.raise_if_any()

    samples = []
    for (label, table), span in zip(conditions.items(), spans, strict=True):
        encoded = replace(table, frame=variables.iloc[span])
        sample = build_sample(encoded, frame.iloc[span], types, subject, options, note)
        for name in sorted(set(targets[label]) - set(types)):
            note(f"The target '{name}' of {table.name} is no variable, so it counts as hidden.")
        samples.append(replace(sample, targets=tuple(t for t in targets[label] if t in types)))
    levels = {
        name: tuple(map(str, column.astype("category").cat.categories))
        for name, column in columns.items()
        if not is_numeric(column)
    }
    has_missing = not all(sample.complete_case_mask.all() for sample in samples)
    dataset = Dataset((*roles.columns,), types, (*samples,), (), levels, has_missing, selection)
    if options.lags:
        dataset = add_lags(dataset, options.lags, roles.context, note)
    if not options.allows_missing_values:
        complete_cases = tuple(sample.select_complete_cases() for sample in dataset.samples)
        dataset = replace(dataset, samples=complete_cases)
    design = iter_design_premises(dataset.variables, roles.context, roles.randomised, options.lags)
    return replace(dataset, knowledge=(*dataset.knowledge, *design))


def _parse_conditions(
    tables: list[Table],
    roles: Roles,
    options: DataOptions,
    deadline: Deadline,
    note: NoteCallback,
    ambiguities: Ambiguities,
) -> Mapping[str, Table]:
    """Parse the columns of `tables` that `roles` needs, and return one table for each condition.

    IDs and times give the structure of the rows, so they are parsed even if they are not chosen.
    """
    index_names = [
        str(name)
        for table in tables
        for name, column in table.frame.drop(columns=roles.chosen, errors="ignore").items()
        if ID_NAME.fullmatch(str(name)) or TIME_NAME.fullmatch(str(name)) or has_dates(column)
    ]
    labels = [*roles.condition, *roles.subject, *roles.frequency, *roles.time, *index_names]
    names = list(dict.fromkeys([*roles.chosen, *labels]))
    discrete = dict.fromkeys(labels, True) | roles.types
    tables = parse_cells(tables, names, discrete, options, deadline, note, ambiguities)
    tables = [_expand_matrix(table, options) for table in tables]
    if roles.frequency:
        tables = [_expand_frequencies(table, roles, note) for table in tables]
    return split_conditions(tables, roles.is_pooled, roles.condition, note)


def _find_index_columns(
    frame: pd.DataFrame, roles: Roles, options: DataOptions
) -> tuple[str | None, dict[str, str]]:
    """Return the cluster column of `frame`, and why each ID or time column is no variable."""
    undeclared = [name for name in frame.columns if name not in (*roles.types, *roles.context)]
    ids = find_cluster_ids(frame, undeclared, np.inf if roles.around else MAX_LEVELS)
    subject = next(iter(roles.subject or ids), None)
    exclusions = dict.fromkeys(ids, "is a cluster ID (--discrete keeps one with few levels)")
    time_names = set(roles.time)
    if subject:
        # In a panel, a numeric time stays a variable, but dates cannot be one.
        time_names.update(name for name in undeclared if has_dates(frame[name]))
    elif options.rows != Rows.INDEPENDENT and not roles.time:
        time_index = build_time_index(frame, np.zeros(len(frame), np.int64), None)
        time_names = {n for n in time_index.columns if not options.columns or has_dates(frame[n])}
    time_names -= {*roles.named, *roles.types}
    return subject, exclusions | dict.fromkeys(time_names, "is a time column")


def _expand_frequencies(table: Table, roles: Roles, note: NoteCallback) -> Table:
    """Repeat each row of `table` as often as its value in the column `roles.frequency` says.

    An undeclared row ID becomes empty, since its copies would look like a variable or a cluster ID.
    """
    counts = table.frame.reindex(columns=roles.frequency).iloc[:, 0]
    if not (is_integer_valued(counts) and (counts >= 0).all() and counts.any()):
        raise InputError(
            f"frequency_column='{counts.name}' (--frequency-column) must hold a non-negative "
            f"integer in every row of {table.name}, and not only zeros. Sampling weights are not "
            "supported."
        )
    check_table_shape(int(min(counts.sum(), 2**62)), table.frame.shape[1], table.name)
    note(f"The {len(counts):,} rows of {table.name} are {counts.sum():,.0f} observations.")
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.int64))
    ids = [
        name
        for name in table.frame.columns
        if name not in roles.types and is_row_id(table.frame[name])
    ]
    frame = table.frame.assign(**dict.fromkeys(ids, np.nan))
    return replace(table, frame=frame.iloc[rows].reset_index(drop=True))


def _expand_matrix(table: Table, options: DataOptions) -> Table:
    """If `table` is a covariance matrix, replace it by rows that have that covariance."""
    sample_size = options.sample_size or table.sample_size
    may_be_matrix = sample_size or 1 < len(table.frame) <= MAX_VARIABLES
    matrix = extract_symmetric_matrix(table.frame) if may_be_matrix else None
    if not sample_size:
        if matrix is not None:
            raise InputError(
                f"{table.name} looks like a covariance matrix. Set sample_size (--sample-size)."
            )
        if table.frame.empty:
            raise InputError(f"{table.name} has no data in the chosen columns.")
        return table
    if matrix is None:
        raise InputError(f"{table.name} has a sample size, but is no symmetric matrix of numbers.")
    if options.test not in (Method.AUTO, *GAUSSIAN):
        raise InputError(
            f"A covariance matrix allows only test (--test) bic or fisher-z, got {options.test!s}."
        )
    if options.subject or options.lags or options.time_column or options.frequency_column:
        raise InputError(
            "A covariance matrix has no rows for subject (--subject), lags (--lags), time_column "
            "(--time-column) or frequency_column (--frequency-column)."
        )
    matrix = matrix.sort_index().sort_index(axis="columns")
    rows = synthesise_rows(matrix.to_numpy(), table.name)
    return Table(table.name, pd.DataFrame(rows, columns=matrix.columns), sample_size)
