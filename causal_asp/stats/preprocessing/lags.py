"""Lagged variables, for a graph over a window of time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from clingo import String

from causal_asp.core.annotated_graph import TIME_ORDER, format_lagged_name
from causal_asp.core.data_options import MIN_ROWS
from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.knowledge import Premise
from causal_asp.core.statements import MAX_VARIABLES
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.io.text import read_text
from causal_asp.stats.preprocessing.sample import Dataset, Sample

_Window = Mapping[str, tuple[str, int]]  # each variable's column, and its lag


def add_lags(dataset: Dataset, lags: int, fixed: Sequence[str], note: NoteCallback) -> Dataset:
    """Add `x_lag1` up to `lags` to `dataset`, for each time-varying x that is not in `fixed`."""
    candidates = (name for name in dataset.variables if name not in fixed)
    varying_names = [
        name
        for name in candidates
        if any(_is_time_varying(sample, name) for sample in dataset.samples)
    ]
    if not varying_names:
        raise InputError(
            f"lags={lags} (--lags) needs several rows for each subject, and a column that changes."
        )
    if (count := len(dataset.variables) + lags * len(varying_names)) > MAX_VARIABLES:
        raise InputError(
            f"lags={lags} (--lags) makes {count:,} variables, and the limit is {MAX_VARIABLES}. "
            "Use fewer lags, or fewer columns (--columns)."
        )
    lagged = {
        format_lagged_name(name, lag): (name, lag)
        for lag in range(1, lags + 1)
        for name in varying_names
    }
    if conflicts := sorted(lagged.keys() & set(dataset.columns)):
        raise InputError(
            f"lags={lags} (--lags) makes a variable '{conflicts[0]}', but a column has that name."
        )
    if invariant_names := [name for name in dataset.variables if name not in varying_names]:
        note(f"No lags, since constant or linear in time: {', '.join(invariant_names)}.")
    steps = {name: (name, 0) for name in varying_names} | lagged
    window = {name: (name, 0) for name in invariant_names} | steps
    types, levels = dataset.types, dataset.levels
    return replace(
        dataset,
        columns=(*dataset.columns, *lagged),
        types={**types, **{name: types[column] for name, (column, _) in lagged.items()}},
        samples=tuple(_build_lagged_sample(sample, window, lags) for sample in dataset.samples),
        knowledge=(*dataset.knowledge, _build_time_order(steps)),
        levels={
            name: levels[source_name]
            for name, (source_name, _) in window.items()
            if source_name in levels
        },
    )


def _is_time_varying(sample: Sample, name: str) -> bool:
    """Return whether the differences of `name` vary, unlike those of a constant or of time."""
    if name not in sample.names:
        return False
    column, rows = (
        sample.values[:, sample.names.index(name)],
        np.flatnonzero(sample.get_lag_mask(1)),
    )
    steps = column[rows] - column[rows - 1]
    steps = steps[~np.isnan(steps)]
    return bool(len(steps) and np.ptp(steps) > 1e-9 * np.abs(steps).max())


def _build_lagged_sample(sample: Sample, window: _Window, lags: int) -> Sample:
    """Return the variables of `window` at the rows of `sample` that have all `lags`."""
    rows = np.flatnonzero(sample.get_lag_mask(lags))
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"Too few rows: with lags={lags} (--lags), {sample.label} has {len(rows)} that have "
            f"all their lags, and the tests need {MIN_ROWS}."
        )
    names = tuple(sorted(name for name in window if window[name][0] in sample.names))
    source = [sample.names.index(window[name][0]) for name in names]
    offsets = np.array([window[name][1] for name in names])
    return replace(
        sample.select_rows(rows),
        names=names,
        discrete=sample.discrete[source],
        values=sample.values[rows[:, None] - offsets, source],
        targets=tuple(name for name in window if window[name][0] in sample.targets),
        ordinal_names=tuple(name for name in names if window[name][0] in sample.ordinal_names),
        autocorrelated_names=names,
        lagged=True,
    )


def _build_time_order(steps: _Window) -> Premise:
    """Return the premise that no variable of `steps` causes an earlier one."""
    backwards = ((x, y) for x in steps for y in steps if steps[x][1] < steps[y][1])
    claims = (Claim(Kind.ANCESTOR, x, y, holds=False) for x, y in backwards)
    facts = (
        f"step({String(name)},{String(source_name)},{lag}).\n"
        for name, (source_name, lag) in steps.items()
    )
    rules = read_text(ENCODINGS_DIRECTORY / "lags.lp") + "".join(facts)
    return Premise(TIME_ORDER, tuple(claims), rules=rules)
