"""Validated numeric data, ready for the tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from causal_asp.core.knowledge import Knowledge
from causal_asp.core.selection import Selection
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.stats.preprocessing.trend import compute_ols_residuals


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of one condition, in their own units, with category codes and NaN where missing.

    `discrete` marks the nominal and ordinal columns, and `ordinal_names` lists the latter.
    A covariance matrix is stored as a few rows that have that covariance, with `sample_size` set.

    `autocorrelated_names` lists the columns that are serially dependent or clustered. If there are
    any, the rows are sorted by `subject` and `step`. Without them and without time, rows and
    columns are in a canonical order, so that no rounding error depends on the order in the file.
    """

    label: str
    names: tuple[str, ...]
    discrete: Bools
    values: Floats
    targets: tuple[str, ...] = ()
    sample_size: int | None = None
    ordinal_names: tuple[str, ...] = ()
    autocorrelated_names: tuple[str, ...] = ()
    linear_names: tuple[str, ...] = ()  # the columns that keep their scale even if log-normal
    subject: Ints | None = None  # the cluster index of each row
    step: Ints | None = None  # the time step of each row
    is_series: bool = False  # by a time column or an option, and never by the values
    time_names: tuple[str, ...] = ()  # the columns that give the time axis
    lagged: bool = False  # some columns are lags of others
    trend: Floats | None = None  # the design matrix of the adjustment for time
    origin: Sample | None = None  # the sample that a resample was drawn from
    origin_rows: Ints | None = None  # the rows of `origin` in a block or cluster resample

    @property
    def rows(self) -> int:
        return self.sample_size or len(self.values)

    @property
    def ordinal(self) -> Bools:
        return np.isin(self.names, self.ordinal_names)

    @property
    def nominal(self) -> Bools:
        return self.discrete & ~self.ordinal

    @property
    def autocorrelated(self) -> Bools:
        return np.isin(self.names, self.autocorrelated_names)

    @cached_property
    def complete_case_mask(self) -> Bools:
        return np.asarray(~np.isnan(self.values).any(axis=1))

    @property
    def units(self) -> Ints:
        """The index of each row's nearly independent unit: its cluster, block or the row itself."""
        if self.subject is not None:
            return self.subject
        return np.arange(self.rows) // (math.isqrt(self.rows) if self.autocorrelated_names else 1)

    def get_lag_mask(self, lags: int) -> Bools:
        """Return the mask of the rows that follow `lags` consecutive steps of their cluster."""
        mask = np.zeros(self.rows, np.bool_)
        if self.step is not None:
            mask[lags:] = self.step[lags:] - self.step[:-lags] == lags
        if self.subject is not None:
            mask[lags:] &= self.subject[lags:] == self.subject[:-lags]
        return mask

    def remove_trend(self, columns: Floats) -> Floats:
        """Return `columns`, which are functions of the rows, adjusted for the `trend` if any."""
        return columns if self.trend is None else compute_ols_residuals(columns, self.trend)

    def select_rows(self, rows: Ints | slice) -> Self:
        """Return the sample of `rows`. Each column stays contiguous in memory."""
        values = self.values[rows] if isinstance(rows, slice) else self.values.T.take(rows, 1).T
        return replace(
            self,
            values=values,
            subject=None if self.subject is None else self.subject[rows],
            step=None if self.step is None else self.step[rows],
            trend=None if self.trend is None else self.trend[rows],
        )

    def select_complete_cases(self) -> Self:
        """Return the sample of the rows that have no missing value."""
        mask = self.complete_case_mask
        return self if mask.all() else self.select_rows(np.flatnonzero(mask))

    def draw_resample(self, rng: np.random.Generator) -> Self:
        """Return a bootstrap sample of rows, or of clusters or blocks if the rows are dependent."""
        if not self.autocorrelated_names:
            return replace(self.select_rows(rng.integers(self.rows, size=self.rows)), origin=self)
        blocks = np.split(np.arange(self.rows), np.flatnonzero(np.diff(self.units)) + 1)
        drawn = [blocks[index] for index in rng.integers(len(blocks), size=len(blocks))]
        subject = np.repeat(np.arange(len(drawn)), [len(block) for block in drawn])
        rows = np.concatenate(drawn)
        return replace(self.select_rows(rows), subject=subject, origin=self, origin_rows=rows)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`columns` are all that were read, and `types` describes those that became variables.

    `knowledge` follows from the study design. `levels` has the labels of the codes 0, 1, ... of
    each text column.
    """

    columns: tuple[str, ...]
    types: Mapping[str, str]
    samples: tuple[Sample, ...]
    knowledge: Knowledge = ()
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    has_missing_values: bool = False
    selection: Selection | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.types)
