"""Select the columns around a few target columns, in a table of any width. See docs/wide.md.

A Markov blanket is grown and then shrunk, as in IAMB (Tsamardinos, Aliferis and Statnikov 2003).
An effect takes those of both treatment and outcome, as in double selection (Belloni, Chernozhukov
and Hansen 2014). Every step has a Bonferroni correction for the number of columns.
"""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.data_options import Method
from causal_asp.core.errors import InputError, NoteCallback, format_list
from causal_asp.core.selection import ColumnDecision, Selection, SelectionReason
from causal_asp.core.statements import MAX_VARIABLES, Floats
from causal_asp.io.tables.table import Column
from causal_asp.stats.preprocessing.collinearity import iter_collinear_sets
from causal_asp.stats.preprocessing.columns import (
    DISCRETE,
    MAX_LEVELS,
    MAX_ORDINAL_LEVELS,
    encode_categories,
    infer_type,
    pool_rare_levels,
)
from causal_asp.stats.preprocessing.relevance import RelevanceTest, RowLayout
from causal_asp.stats.preprocessing.roles import Roles

ALPHA = 0.01  # the probability that a step selects any unrelated column
_UNCORRECTED_ALPHA = 0.05
DEFAULT_SIZE, MAX_SIZE = 10, 16  # variables; the first is exceeded only to hold a whole blanket
_MAX_TERM_COUNT = 60  # continuous variables and category levels, within the sampler's limit
_MIN_COMPLETE_CASES = 200
_ROUNDING_TOLERANCE = 1e-4  # the smallest eigenvalue of the correlations of a rounded sum
_SAMPLE_ROW_COUNT = 2000


def apply_selection(
    columns: Mapping[str, Column], selection: Selection, roles: Roles, lags: int, note: NoteCallback
) -> dict[str, Column]:
    """Return the `columns` in `selection`, in the table's order and with rare levels pooled."""
    selected = {n: columns[n] for n in columns if any(n == c.column for c in selection.taken)}
    level_counts = {n: c.nunique() for n, c in selected.items() if _is_nominal(c, roles)}
    max_levels, budget = MAX_LEVELS, _MAX_TERM_COUNT // (lags + 1) - len(selected)
    while max_levels > 2 and sum(min(n, max_levels) - 2 for n in level_counts.values()) > budget:
        max_levels -= 1
    pooled = {name: pool_rare_levels(selected[name], max_levels) for name in level_counts}
    for sentence in selection.iter_notes():
        note(sentence)
    if names := [name for name in pooled if pooled[name] is not selected[name]]:
        note(f"The rarest categories are pooled into one in {format_list(names)}.")
    return selected | pooled


def _is_nominal(column: Column, roles: Roles) -> bool:
    """Return whether `column` is discrete, by its type in `roles` or by its values."""
    return infer_type(column, roles.types.get(str(column.name)), Method.AUTO) == DISCRETE


def _interleave_rankings(rankings: Iterable[list[ColumnDecision]]) -> list[ColumnDecision]:
    """Return the first entry of each of `rankings`, then the second of each, and so on."""
    return [choice for choice in chain(*zip_longest(*rankings)) if choice]


def _is_monotone_function(y: Floats, x: Floats) -> bool:
    """Return whether `y` is a monotone function of a continuous `x`, as its logarithm or bands are.

    An `x` that is monotone in the row order does not count, since any two such series would.
    """
    observed = np.flatnonzero(~np.isnan(x + y))[:: 1 + len(x) // _SAMPLE_ROW_COUNT]
    x, y = x[observed], y[observed]
    if len(np.unique(x)) <= MAX_ORDINAL_LEVELS or abs(np.sign(np.diff(x)).mean()) == 1:
        return False
    return any((np.diff(signed[np.lexsort([signed, x])]) >= 0).all() for signed in (y, -y))


class MarkovBlanketSelector:
    """Selects among `columns` around `roles.around`. Their order in the table has no effect."""

    def __init__(
        self, columns: Mapping[str, Column], layout: RowLayout, roles: Roles, deadline: Deadline
    ) -> None:
        if dropped := sorted(set(roles.around) - columns.keys()):
            raise InputError(
                f"Column '{dropped[0]}' was left out, so it cannot be in around (--around)."
            )
        self._columns, self._layout, self._roles, self._deadline = columns, layout, roles, deadline
        self._nominal = {name: _is_nominal(columns[name], roles) for name in sorted(columns)}
        self._indexes = {name: index for index, name in enumerate(self._nominal)}
        self._get_values = cache(self._encode_column)
        self._redundant, self._rejected = dict[str, ColumnDecision](), dict[str, ColumnDecision]()
        self._selected = {
            n: ColumnDecision(n, SelectionReason.NAMED) for n in roles.named if n in columns
        }
        encoded = ((self._encode_column(name), nominal) for name, nominal in self._nominal.items())
        self._test = RelevanceTest(encoded, layout)

    def select_columns(self, note: NoteCallback) -> Selection:
        """Select confounders of the effects, then Markov blankets, then their neighbours.

        A blanket member that is collinear with other columns is reported to `note`.
        """
        roles, variables_per_column = self._roles, self._layout.lags + 1
        for x, y in roles.effects:
            self._add_choices(self._find_confounders(x, y), MAX_VARIABLES // variables_per_column)
        ranked = _interleave_rankings(map(self._find_blanket, roles.around))
        default_size = max(DEFAULT_SIZE // variables_per_column, len(roles.around) + 2)
        full_size = len({*self._selected, *(choice.column for choice in ranked)})
        is_small = full_size * variables_per_column <= MAX_SIZE
        self._add_choices(ranked, max(default_size, full_size if is_small else 0))
        self._add_neighbours(default_size)
        # A single target needs a filler variable. The strongest column would look like a finding.
        for name in (name for name in self._nominal if len(self._selected) < 2):
            self._add_choices(
                [ColumnDecision(name, SelectionReason.FILLER, tuple(roles.around))], 2
            )
        boundary = tuple(name for name in self._selected if self._is_on_boundary(name))
        for name in roles.around:
            for choice in self._rank_columns(
                name, self._selected, SelectionReason.NOT_SIGNIFICANT, alpha=1
            )[:3]:
                self._rejected.setdefault(choice.column, choice)
        candidates = (self._rejected | self._redundant).values()
        rejected = tuple(choice for choice in candidates if choice.column not in self._selected)
        self._report_collinear_sets({choice.column for choice in ranked} & {*self._selected}, note)
        selected = tuple(self._selected.values())
        return Selection(tuple(roles.around), len(self._nominal), selected, rejected, boundary)

    def _encode_column(self, name: str) -> Floats:
        """Return the numeric values or category codes of column `name` in the layout's rows."""
        self._deadline.raise_if_expired()
        column = self._columns[name]
        column = pool_rare_levels(column, MAX_LEVELS) if self._nominal[name] else column
        return encode_categories(column).to_numpy()[self._layout.rows]

    def _rank_columns(
        self, y: str, given: Iterable[str], reason: SelectionReason, alpha: float = ALPHA
    ) -> list[ColumnDecision]:
        """Return the columns that depend on `y` conditional on `given`, by p-value and name."""
        self._deadline.raise_if_expired()
        indexes, names = self._indexes, list(self._nominal)
        log_p = self._test.compute_log_p(indexes[y], [indexes[n] for n in given if n != y])
        log_p[[indexes[name] for name in self._redundant]] = 0
        order = np.argsort(log_p.astype(np.float16), kind="stable")
        order = order[log_p[order] < np.log(alpha / len(names))]
        return [
            ColumnDecision(names[index], reason, (y,), float(np.exp(log_p[index])))
            for index in order
        ]

    def _find_blanket(self, y: str, excluded: Collection[str] = ()) -> list[ColumnDecision]:
        """Return the Markov blanket of `y` among the columns that are not in `excluded`."""
        members: dict[str, ColumnDecision] = {}
        while len(members) < 2 * MAX_SIZE:
            ranked = self._rank_columns(y, members, SelectionReason.BLANKET)
            candidates = (choice for choice in ranked if choice.column not in excluded)
            best = next((c for c in candidates if self._is_admissible(c, [y, *members])), None)
            if not best:
                break
            members[best.column] = best
        for name in reversed([*members]):
            if name not in self._find_dependent(y, sorted(members.keys() - {name}), ALPHA):
                del members[name]
        return list(members.values())

    def _find_dependent(self, y: str, given: Iterable[str], alpha: float) -> set[str]:
        """Return the columns that depend on `y` conditional on `given`, at the level `alpha`."""
        return {
            choice.column
            for choice in self._rank_columns(y, given, SelectionReason.NOT_SIGNIFICANT, alpha)
        }

    def _find_confounders(self, x: str, y: str) -> list[ColumnDecision]:
        """Return the blanket members of `x` or `y` that are also associated with the other."""
        rankings, alpha = [], _UNCORRECTED_ALPHA * len(self._nominal)
        for end, other in ((x, y), (y, x)):
            associated = self._find_dependent(other, [], alpha)
            associated |= self._find_dependent(other, [end], alpha)
            rankings.append([c for c in self._find_blanket(end, [other]) if c.column in associated])
        choices = _interleave_rankings(rankings)
        return [
            replace(choice, reason=SelectionReason.CONFOUNDER, others=(x, y)) for choice in choices
        ]

    def _add_choices(self, choices: Iterable[ColumnDecision], max_size: int) -> None:
        """Select each admissible one of `choices`, and reject those beyond `max_size`."""
        for choice in (choice for choice in choices if choice.column not in self._selected):
            if len(self._selected) >= max_size:
                self._rejected.setdefault(
                    choice.column, replace(choice, reason=SelectionReason.OVER_LIMIT)
                )
            elif self._is_admissible(choice, self._selected):
                self._selected[choice.column] = choice

    def _add_neighbours(self, max_size: int) -> None:
        """Add neighbours of the selected columns, up to `max_size`. They orient the edges."""
        queue = deque(self._selected)
        while queue and len(self._selected) < max_size:
            ranked = self._rank_columns(
                name := queue.popleft(), self._selected, SelectionReason.NEIGHBOUR
            )
            if best := next((c for c in ranked if self._is_admissible(c, self._selected)), None):
                self._selected[best.column] = best
                queue += [name, best.column]

    def _report_collinear_sets(self, names: set[str], note: NoteCallback) -> None:
        """Report to `note` each of `names` that is a linear function of two or more columns.

        A total can take the place of its parts in a blanket. The search for its own blanket then
        finds those parts, and records the last one as redundant.
        """
        for name in sorted(names):
            self._find_blanket(name, self._roles.around)
            decisions = (each for each in self._redundant.values() if name in each.others)
            if decision := next((each for each in decisions if each.others[1:]), None):
                parts = sorted({decision.column, *decision.others} - {name})
                note(
                    f"The selected column '{name}' is a linear function of {format_list(parts)}, "
                    "and may stand in for them. To select among those, add it to --exclude."
                )

    def _is_on_boundary(self, name: str) -> bool:
        """Return whether `name` depends on an unselected column given all the selected ones."""
        ranked = self._rank_columns(name, self._selected, SelectionReason.NOT_SIGNIFICANT)
        return not all(self._is_redundant(choice.column, self._selected) for choice in ranked)

    def _is_admissible(self, choice: ColumnDecision, others: Iterable[str]) -> bool:
        """Return whether `choice` leaves enough complete cases, and is not redundant."""
        observed = ~np.isnan([self._get_values(name) for name in (choice.column, *others)])
        min_count = min(_MIN_COMPLETE_CASES, observed[1:].all(axis=0).sum() / 2)
        if observed[0].mean() < 0.5 or observed.all(axis=0).sum() < min_count:
            if choice.reason == SelectionReason.BLANKET:
                self._rejected.setdefault(
                    choice.column, replace(choice, reason=SelectionReason.MISSING_VALUES)
                )
            return False
        return not self._is_redundant(choice.column, others)

    def _is_redundant(self, column: str, others: Iterable[str]) -> bool:
        """Return and record whether `column` is collinear with `others` or monotone in one."""
        names = [*sorted(set(others) - {column}), column]
        values = np.column_stack([self._get_values(name) for name in names])
        nominal = np.array([self._nominal[name] for name in names])
        collinear_sets = (
            indexes[:-1]
            for rows in self._layout.conditions
            for indexes in iter_collinear_sets(
                values[rows], nominal, _ROUNDING_TOLERANCE, self._deadline
            )
            if names[indexes[-1]] == column
        )
        monotone_sets = (
            [index]
            for index in np.flatnonzero(~nominal[:-1])
            if _is_monotone_function(values[:, -1], values[:, index])
        )
        if indexes := next(chain[Any](collinear_sets, monotone_sets), None):
            sources = tuple(names[index] for index in indexes)
            self._redundant[column] = ColumnDecision(column, SelectionReason.DETERMINED, sources)
        return bool(indexes)
