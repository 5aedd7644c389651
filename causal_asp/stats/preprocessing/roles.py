"""The role that the options give each column."""

import re
from collections.abc import Mapping
from itertools import chain, combinations

from causal_asp.core.data_options import DataOptions, Rows, as_texts
from causal_asp.core.errors import InputError
from causal_asp.core.options import format_option
from causal_asp.core.selection import ColumnRequirements
from causal_asp.core.statements import MAX_VARIABLES
from causal_asp.io.tables.table import UNNAMED_PREFIX, Table, resolve_columns
from causal_asp.stats.preprocessing.experiments import SOURCE


class Roles:
    """The column names of `tables` that each of `options` refers to, resolved and validated."""

    def __init__(
        self, tables: list[Table], options: DataOptions, requirements: ColumnRequirements
    ) -> None:
        columns = list(dict.fromkeys(name for table in tables for name in table.frame.columns))
        if {"x", "y", "given", "relation", "weight"} <= set(columns):
            raise InputError("These are statements, not data. Use `causal-asp solve`.")
        # The tables may become one, with their source as a context variable.
        self.is_pooled = len(tables) > 1 and SOURCE in set(as_texts(options.context)) - set(columns)
        self.columns = columns = [*columns, SOURCE] if self.is_pooled else columns

        def resolve_option(keyword: str, is_single: bool = False) -> list[str]:
            names = resolve_columns(
                getattr(options, keyword) or (), columns, format_option(keyword)
            )
            if is_single and len(names) > 1:
                raise InputError(
                    f"{format_option(keyword)} takes one column, got {', '.join(names)}."
                )
            return names

        self.context, self.randomised = (
            resolve_option("context"),
            resolve_option("randomised") + resolve_option("randomized"),
        )
        self.condition, self.subject = (
            resolve_option("condition", True),
            resolve_option("subject", True),
        )
        self.time = resolve_option("time_column", True)
        self.frequency = resolve_option("frequency_column", True)
        design, self.around = [*self.context, *self.randomised], resolve_option("around")
        discrete, continuous = resolve_option("discrete"), resolve_option("continuous")
        _check_disjoint({"discrete": discrete, "continuous": continuous})
        _check_disjoint(
            {
                "subject": self.subject,
                "condition": self.condition,
                "frequency_column": self.frequency,
                "time_column": self.time,
                "context": self.context,
                "randomised": [name for name in self.randomised if name not in self.context],
            }
        )
        if self.time and options.rows == Rows.INDEPENDENT:
            raise InputError(
                "time_column (--time-column) orders the rows, so it conflicts with "
                "rows='independent' (--rows)."
            )
        if self.frequency and (self.time or options.lags or options.rows == Rows.SERIES):
            raise InputError(
                "Rows with a frequency_column (--frequency-column) have no order, so leave out "
                "time_column (--time-column), lags (--lags) and rows='series' (--rows)."
            )
        self.types = dict.fromkeys(discrete, True) | dict.fromkeys(continuous, False)
        reserved = [*self.condition, *self.subject, *self.frequency]
        self.chosen = choose_columns(columns, options, [*design, *self.around], reserved)
        self.effects = [(self._strip_lag(x), self._strip_lag(y)) for x, y in requirements.effects]
        effect_columns, width = (
            [*chain(*self.effects)],
            sum(not n.startswith(UNNAMED_PREFIX) for n in self.chosen),
        )
        if self.around or width > MAX_VARIABLES:
            self.around = list(
                dict.fromkeys(
                    self.around + resolve_columns(effect_columns, columns, "effect (--effect)")
                )
            )
        # The columns that the design or a question needs.
        self.named = list(
            dict.fromkeys(
                [
                    *self.around,
                    *effect_columns,
                    *self._find_claimed_columns(options, requirements),
                    *design,
                ]
            )
        )
        check_width(len(self.named) if self.around else width)

    def _strip_lag(self, variable: str) -> str:
        """Return the column of `variable`, which may have a suffix such as `_lag1`."""
        return variable if variable in self.columns else re.sub(r"_lag\d+$", "", variable)

    def _find_claimed_columns(
        self, options: DataOptions, requirements: ColumnRequirements
    ) -> list[str]:
        """Return the columns of --why and --adjust-for, and those that knowledge relates to
        --around."""
        lag_names = [f"{name}_lag{lag + 1}" for lag in range(options.lags) for name in self.columns]
        claims = list(requirements.why)
        for premise in requirements.knowledge([*self.columns, *lag_names]) if self.around else ():
            claims += (c for c in premise.claims if c.holds and {c.x, c.y} & {*self.around})
        names = resolve_columns(requirements.covariates, self.columns + lag_names, "--adjust-for")
        return [*map(self._strip_lag, chain(names, *((claim.x, claim.y) for claim in claims)))]


def choose_columns(
    columns: list[str], options: DataOptions, required: list[str], reserved: list[str]
) -> list[str]:
    """Return the `columns` that may become variables, with `required` and without `reserved`."""
    requested = dict.fromkeys(
        [*(resolve_columns(options.columns, columns, "columns (--columns)") or columns), *required]
    )
    excluded = {*resolve_columns(options.exclude, columns, "exclude (--exclude)"), *reserved}
    return [name for name in requested if name not in excluded]


def _check_disjoint(names_by_option: Mapping[str, list[str]]) -> None:
    """Raise InputError if two options of `names_by_option` name the same column."""
    for (option, names), (other_option, other_names) in combinations(names_by_option.items(), 2):
        if shared := sorted(set(names) & set(other_names)):
            raise InputError(
                f"Column '{shared[0]}' cannot be both {format_option(option)} and "
                f"{format_option(other_option)}."
            )


def check_width(count: int) -> None:
    """Raise InputError if `count` columns exceed the limit on variables."""
    if count > MAX_VARIABLES:
        raise InputError(
            f"There are {count:,} columns, and the limit is {MAX_VARIABLES} variables. Name an "
            "outcome or a few in around (--around), or choose some with columns (--columns) or "
            "exclude (--exclude)."
        )
