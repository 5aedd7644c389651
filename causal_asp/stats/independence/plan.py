"""The test plan: a prepared data set with its test, separation criterion and maximum set size."""

from dataclasses import dataclass, replace
from functools import partial

from asp.deadline import Deadline
from causal_asp.core.data_options import GAUSSIAN, SCORES, DataOptions, Method, Weighting
from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.core.graph import Graph
from causal_asp.core.result_data import InputSummary
from causal_asp.core.selection import ColumnRequirements
from causal_asp.core.settings import Separation
from causal_asp.io.tables.sources import Sources
from causal_asp.stats.independence import oracle
from causal_asp.stats.independence.basis import BasisExpansionTest
from causal_asp.stats.independence.custom import create_custom_test
from causal_asp.stats.independence.discrete import create_contingency_test
from causal_asp.stats.independence.linear import create_linear_test, create_rank_test
from causal_asp.stats.independence.queries import (
    IndependenceTest,
    choose_max_given,
    count_queries,
    get_prior_probability,
)
from causal_asp.stats.independence.weights import WeightedStatements, compute_weighted_statements
from causal_asp.stats.preprocessing.preparation import prepare_dataset
from causal_asp.stats.preprocessing.sample import Dataset

_TESTS: dict[Method, tuple[IndependenceTest, str]] = {
    Method.BASIS: (BasisExpansionTest, "lines and curves"),  # a released value in check-graph JSON
    Method.BIC: (create_linear_test, "Gaussian BIC"),
    Method.PEARSON: (create_contingency_test, "Pearson's X²"),
    Method.BDEU: (partial(create_contingency_test, method=Method.BDEU), "BDeu"),
    Method.MIXED: (create_linear_test, "BIC for mixed columns"),
    Method.RANK: (create_rank_test, "BIC on ranks"),
    Method.FISHER_Z: (create_linear_test, "Fisher's z"),
    Method.G2: (partial(create_contingency_test, method=Method.G2), "G²"),
}


@dataclass(frozen=True, eq=False)
class CITestPlan:
    """A validated data set, with every automatic choice of `options` resolved.

    `title` names the `test` for users, and `max_given` is the maximum size of a conditioning set.
    """

    dataset: Dataset
    options: DataOptions
    test: IndependenceTest
    title: str
    max_given: int
    separation: Separation

    @classmethod
    def from_source(
        cls,
        source: Sources | Graph,
        options: DataOptions,
        separation: Separation | str | None,
        deadline: Deadline,
        note: NoteCallback,
        requirements: ColumnRequirements | None = None,
    ) -> CITestPlan:
        """Read and validate `source`, and choose the test that `options` request.

        A graph as `source` selects the oracle. If `separation` is None, it is d-separation for a
        graph or a linear model and σ-separation otherwise. `requirements` names the columns that
        must become variables. Automatic choices are reported to `note`.
        """
        test: IndependenceTest
        if isinstance(source, Graph) or options.test == Method.ORACLE:
            weights = Weighting.AUTO if options.weights == Weighting.ADAPTIVE else options.weights
            options = replace(options, test=Method.ORACLE, weights=weights)
            graph = oracle.resolve_oracle_graph(source)
            separation = Separation(separation or Separation.D)
            dataset = oracle.build_oracle_dataset(graph, options)
            test = partial(oracle.create_oracle_test, graph, separation)
            title = f"a {separation}-separation oracle"
        else:
            dataset = prepare_dataset(source, options, deadline, note, requirements)
            if callable(options.test):
                test, title = partial(create_custom_test, options.test), "a custom test"
            else:
                has_matrix = any(sample.sample_size for sample in dataset.samples)
                default = Method.BIC if has_matrix else Method.BASIS
                method = default if options.test == Method.AUTO else options.test
                options, (test, title) = replace(options, test=method), _TESTS[Method(method)]
        # With feedback, d-separation holds for linear models but not in general.
        has_continuous = not any(sample.discrete.any() for sample in dataset.samples)
        is_linear = options.test in GAUSSIAN or (options.test == Method.BASIS and has_continuous)
        default_separation = Separation.D if is_linear else Separation.SIGMA
        max_given = choose_max_given(dataset.samples, options, note)
        return cls(
            dataset, options, test, title, max_given, Separation(separation or default_separation)
        )

    @property
    def row_count(self) -> int:
        """The number of rows in all conditions."""
        return sum(sample.rows for sample in self.dataset.samples)

    def count_tests(self, max_given: int) -> int:
        """Return the number of tests whose conditioning set has at most `max_given` members."""
        return count_queries([len(sample.names) for sample in self.dataset.samples], max_given)

    def describe_size(self) -> str:
        """Return a message with the numbers of tests and rows, and the type of each column."""
        types, condition_count = self.dataset.types, len(self.dataset.samples)
        text = f"Running {self.count_tests(self.max_given):,} tests by {self.title}"
        text += f" on {self.row_count:,} rows" if self.row_count else ""
        text += f" in {condition_count} conditions." if condition_count > 1 else "."
        for column_type in ("continuous", "ordinal", "discrete"):
            if names := [name for name in types if types[name].startswith(column_type)]:
                text += f" {column_type.capitalize()}: {', '.join(names)}."
        return text

    def compute_weights(self, deadline: Deadline, soft_deadline: Deadline) -> WeightedStatements:
        """Run the tests and return their weighted statements.

        At `soft_deadline`, the set sizes that are complete are kept. At `deadline`,
        DeadlineExceededError is raised.
        """
        return compute_weighted_statements(
            self.dataset, self.test, self.options, self.max_given, deadline, soft_deadline
        )

    def report_omitted_tests(self, weighted: WeightedStatements, note: NoteCallback) -> None:
        """Report to `note` the tests that were skipped or have no result in `weighted`.

        Raise an InputError if no test gave a statement.
        """
        if weighted.max_given < self.max_given:
            note(
                f"To leave time for the search, the tests stopped at --max-given "
                f"{weighted.max_given}. A longer --time-limit tests larger sets."
            )
        if not len(weighted.statements):
            raise InputError("No test has enough rows. Give more rows, or fewer categories.")
        if weighted.untested_count:
            imputed = f" {weighted.imputed_count:,} are presumed dependent, as with smaller sets."
            note(
                f"{weighted.untested_count:,} of {self.count_tests(weighted.max_given):,} tests "
                "have no result: they have too few rows, or their conditioning set determines a "
                "variable." + (imputed if weighted.imputed_count else "")
            )

    def extend_summary(self, summary: InputSummary) -> InputSummary:
        """Return `summary` with the row count, test, prior, column types and assumptions.

        The prior is None unless it is fixed and the same in all conditions.
        """
        test, samples = self.options.test, self.dataset.samples
        is_fixed = test in SCORES and self.options.weights != Weighting.ADAPTIVE
        priors = {
            get_prior_probability(self.options, sample.rows) for sample in samples if is_fixed
        }
        return replace(
            summary,
            rows=self.row_count or None,
            test="custom" if callable(test) else str(test),
            prior=priors.pop() if len(priors) == 1 else None,
            max_given=self.max_given,
            column_types=self.dataset.types,
            levels=self.dataset.levels,
            assumptions=_list_assumptions(self.dataset, self.options),
        )


def _list_assumptions(dataset: Dataset, options: DataOptions) -> tuple[str, ...]:
    """Return the assumptions of the test in `options` on `dataset`, as objects of "assumes"."""
    if options.test == Method.ORACLE:
        return ()
    samples, test = dataset.samples, options.test
    has_continuous = any(not sample.discrete.all() for sample in samples)
    has_subjects = any(sample.subject is not None for sample in samples)
    is_autocorrelated = any(sample.autocorrelated_names for sample in samples)
    applies = {
        "a valid custom test": callable(test),
        "linear effects": test in (*GAUSSIAN, Method.MIXED),
        "monotone effects": test == Method.RANK,
        "smooth additive effects": test == Method.BASIS and has_continuous,
        "ordered levels of ordinal variables": any(sample.ordinal_names for sample in samples),
        "values missing at random": dataset.has_missing_values,
        "independent subjects": has_subjects and test == Method.BASIS,
        "rows in time order": bool(options.lags) or (is_autocorrelated and not has_subjects),
        f"no effect beyond lag {options.lags}": options.lags,
        "independent rows": not is_autocorrelated or (test != Method.BASIS and not options.lags),
        "conditions that differ only in their intervention targets": any(
            sample.targets for sample in samples
        ),
        "exogenous context variables": options.context,
    }
    return tuple(phrase for phrase, holds in applies.items() if holds)
