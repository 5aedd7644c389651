"""The optimisation problem that every search strategy solves, with repeated statements merged."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_asp.core.callbacks import Callbacks
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.settings import Settings
from causal_asp.core.statements import Bools, Ints, Statements


class Query(NamedTuple):
    """A separation query on the variable indices x < y. `given` is the conditioning set and
    `intervened` the set of intervention targets, both as bit masks."""

    x: int
    y: int
    given: int
    intervened: int


@dataclass(frozen=True, eq=False)
class Problem:
    """Find the graph of minimum cost that satisfies `knowledge`, `settings` and hard statements.

    `merged` has one row for each distinct query of `statements`, sorted by intervened, given, x
    and y. A graph costs `offset` plus the weights of the merged rows that it violates.
    `merged_row_index` maps each row of `statements` to its merged row. If two hard statements
    contradict each other, `conflicting_hard_rows` holds their rows in `statements`, and the
    problem is infeasible; otherwise it is empty.
    """

    statements: Statements
    knowledge: Knowledge
    settings: Settings
    merged: Statements
    offset: int
    merged_row_index: Ints
    conflicting_hard_rows: tuple[int, ...]
    callbacks: Callbacks = field(default_factory=Callbacks)

    @classmethod
    def from_statements(
        cls, statements: Statements, knowledge: Knowledge, settings: Settings
    ) -> Problem:
        """Return the problem for `statements` under `knowledge` and `settings`.

        Statements on the same query are merged into one row, which takes the side of a hard
        statement or else the side with more total weight. Its weight is the difference between
        the sides. The weight of the opposite side, which every graph incurs, goes into `offset`.
        """
        representative_rows, query_index = _group_by_query(statements)

        def sum_by_query(values: Ints | Bools) -> Ints:
            """Return the sum of `values`, one per statement, for each distinct query."""
            sums = np.zeros(len(representative_rows), np.int64)
            np.add.at(sums, query_index, values.astype(np.int64))
            return sums

        dependent, hard = statements.dependent, statements.hard
        dependence_weight, independence_weight = (
            sum_by_query(statements.weight * side) for side in (dependent, ~dependent)
        )
        has_hard_dependence, has_hard_independence = (
            sum_by_query(hard & side) > 0 for side in (dependent, ~dependent)
        )
        is_hard = has_hard_dependence | has_hard_independence
        is_dependent = np.where(
            is_hard, has_hard_dependence, dependence_weight >= independence_weight
        )
        if statements.p_value is not None:  # report the test of the heaviest row that agrees
            agreeing_weight = statements.weight * (dependent == is_dependent[query_index])
            representative_rows = np.lexsort([-agreeing_weight, query_index])[
                np.cumsum(np.r_[0, np.bincount(query_index)])[:-1]
            ]
        merged = replace(
            statements.select_rows(representative_rows),
            dependent=is_dependent,
            weight=np.where(is_hard, 0, np.abs(dependence_weight - independence_weight)),
            hard=is_hard,
        )
        conflicting_rows = tuple(
            int(np.flatnonzero((query_index == row) & hard & side)[0])
            for row in np.flatnonzero(has_hard_dependence & has_hard_independence)[:1]
            for side in (dependent, ~dependent)
        )
        offset = int(np.where(is_dependent, independence_weight, dependence_weight).sum())
        return cls(statements, knowledge, settings, merged, offset, query_index, conflicting_rows)

    @property
    def variables(self) -> tuple[str, ...]:
        """The variable names, in index order."""
        return self.statements.variables

    @cached_property
    def variable_index(self) -> dict[str, int]:
        """The index of each variable, by name."""
        return {name: index for index, name in enumerate(self.variables)}

    @cached_property
    def active_mask(self) -> Bools:
        """For each merged row, whether it is hard or has a positive weight."""
        return np.asarray(self.merged.hard | (self.merged.weight > 0))

    @property
    def is_complete(self) -> bool:
        """Whether every pair has a statement for every conditioning set, in the observational
        regime and in each intervention regime that occurs."""
        size, regime_count = len(self.variables), len(np.union1d(self.merged.intervened, [0]))
        # Each regime has size * (size - 1) / 2 pairs, with 2 ** (size - 2) sets each.
        return bool(8 * len(self.merged) == regime_count * size * (size - 1) * 2**size)

    def get_query(self, row: int) -> Query:
        """Return the separation query of the merged row with index `row`."""
        columns = self.merged.x, self.merged.y, self.merged.given, self.merged.intervened
        return Query(*(int(column[row]) for column in columns))

    def compute_cost(self, connected: Bools) -> int:
        """Return the cost, in thousandths, of a graph that connects exactly the merged rows where
        `connected` is true. Hard rows are not checked."""
        return self.offset + int(self.merged.weight[connected != self.merged.dependent].sum())


def _group_by_query(statements: Statements) -> tuple[Ints, Ints]:
    """Return the first row of `statements` for each distinct query, and each row's query index.

    Queries are indexed in the order of (intervened, given, x, y).
    """
    keys = np.stack([statements.y, statements.x, statements.given, statements.intervened])
    order = np.lexsort(keys)
    is_group_start = np.diff(keys[:, order], prepend=-1).any(axis=0)
    query_index = np.empty(len(order), np.int64)
    query_index[order] = np.cumsum(is_group_start) - 1
    return order[is_group_start], query_index
