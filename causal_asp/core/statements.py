"""Weighted conditional-independence constraints, which this package calls statements.

A statement says: "x and y are (in)dependent given S, when the variables J are intervened on".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]

SCALE = 1000  # weights and costs are exact integers, in thousandths of a weight unit
MAX_VARIABLES = 40
MAX_TOTAL_WEIGHT = 2**52  # in thousandths, so that every cost is also an exact float


def list_mask_members(mask: int) -> list[int]:
    """Return the indices of the set bits of `mask`, in ascending order."""
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


@dataclass(frozen=True)
class Statement:
    """One weighted conditional independence or dependence, with its variables by name.

    Attributes
    ----------
    x, y : str
        The two variables.
    given : tuple of str
        The conditioning set.
    intervened : tuple of str
        The intervention targets; empty for observational data.
    dependent : bool
        True for a dependence, and False for an independence.
    weight : float or None
        The cost of violating the statement, in weight units. None for a hard constraint.
    p_value, correlation : float or None
        The p-value and the partial correlation of its test, where known. Comparisons of
        statements ignore both.
    """

    x: str
    y: str
    given: tuple[str, ...]
    intervened: tuple[str, ...]
    dependent: bool
    weight: float | None
    p_value: float | None = field(default=None, compare=False)
    correlation: float | None = field(default=None, compare=False)

    def __str__(self) -> str:
        """Return the statement in words, such as "A and B are independent given C"."""
        relation = "dependent" if self.dependent else "independent"
        given = f" given {', '.join(self.given)}" if self.given else ""
        targets = f" when intervening on {', '.join(self.intervened)}" if self.intervened else ""
        return f"{self.x} and {self.y} are {relation}{given}{targets}"


@dataclass(frozen=True, eq=False)
class Statements:
    """A table of statements, stored as parallel NumPy arrays with one row per statement.

    `len(statements)` is the row count, and `statements[row]` is a `Statement`. Rows may repeat or
    contradict each other.

    Attributes
    ----------
    variables : tuple of str
        The variable names. The arrays refer to a variable by its index here, and to a set of
        variables by a bit mask over those indices.
    x, y : ndarray of int64
        The indices of the two variables, with x < y.
    given : ndarray of int64
        The conditioning set as a bit mask, which contains neither x nor y.
    intervened : ndarray of int64
        The intervention targets as a bit mask; 0 for observational data.
    dependent : ndarray of bool
        True for a dependence, and False for an independence.
    weight : ndarray of int64
        The cost of violating the statement, in thousandths of a weight unit; 0 where `hard`.
    hard : ndarray of bool
        Whether every graph must satisfy the statement.
    p_value, correlation : ndarray of float64, or None
        The p-value and the partial correlation of each test, with NaN where a test has none.
        None unless the statements come directly from tests.
    """

    variables: tuple[str, ...]
    x: Ints
    y: Ints
    given: Ints
    intervened: Ints
    dependent: Bools
    weight: Ints
    hard: Bools
    p_value: Floats | None = None
    correlation: Floats | None = None
    notes: tuple[str, ...] = ()  # what `run_tests` did to the table

    @classmethod
    def create_empty(cls, variables: tuple[str, ...]) -> Statements:
        """Return a table over `variables` with no rows."""
        integers, booleans = np.zeros(0, np.int64), np.zeros(0, np.bool_)
        return cls(variables, integers, integers, integers, integers, booleans, integers, booleans)

    @classmethod
    def concatenate_rows(cls, tables: Sequence[Statements]) -> Statements:
        """Return the rows of all `tables`, which must have the same variables, in order."""

        def concatenate_column(name: str) -> Any:
            """Return the column `name` of all tables, with NaN for a table that lacks it."""
            columns = [(getattr(table, name), len(table)) for table in tables]
            return np.concatenate(
                [np.full(count, np.nan) if values is None else values for values, count in columns]
            )

        return cls(tables[0].variables, *(concatenate_column(f.name) for f in fields(cls)[1:-1]))

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, row: int) -> Statement:
        """Return the statement at index `row`, with variable names and in weight units."""
        return Statement(
            self.variables[self.x[row]],
            self.variables[self.y[row]],
            self.get_names(int(self.given[row])),
            self.get_names(int(self.intervened[row])),
            bool(self.dependent[row]),
            None if self.hard[row] else int(self.weight[row]) / SCALE,
            _get_rounded_value(self.p_value, row),
            _get_rounded_value(self.correlation, row),
        )

    def get_names(self, mask: int) -> tuple[str, ...]:
        """Return the names of the variables in the bit mask `mask`."""
        return tuple(self.variables[index] for index in list_mask_members(mask))

    def select_rows(self, rows: Ints | Bools) -> Statements:
        """Return a table with only `rows`, an array of indices or a Boolean mask."""
        columns = (getattr(self, f.name) for f in fields(self)[1:-1])
        selected: list[Any] = [None if column is None else column[rows] for column in columns]
        return Statements(self.variables, *selected)


def _get_rounded_value(column: Floats | None, row: int) -> float | None:
    """Return `column[row]` to four significant digits, or None if it is NaN or `column` is None."""
    return None if column is None or np.isnan(column[row]) else float(f"{column[row]:.4g}")
