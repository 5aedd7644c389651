"""`learn`: tests, sampling, search, effects and bootstrap, within one time limit."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from asp.deadline import DeadlineExceededError
from causal_asp.api.arguments import LearnArguments
from causal_asp.api.conversion import convert_networkx, parse_claims
from causal_asp.api.precompile import precompile_sampler
from causal_asp.api.probabilities import PosteriorSampler
from causal_asp.api.problem_setup import build_settings, get_knowledge_arguments, read_problem
from causal_asp.api.result import Result
from causal_asp.api.signatures import expose_arguments
from causal_asp.api.solving import create_schedule, solve_problem
from causal_asp.core.callbacks import Callbacks
from causal_asp.core.data_options import DataOptions
from causal_asp.core.diagram import get_finding
from causal_asp.core.errors import InputError, NoteCallback, format_list
from causal_asp.core.graph import Kind
from causal_asp.core.knowledge import Knowledge, restrict_knowledge
from causal_asp.core.options import format_option, select_options, validate_time_limit
from causal_asp.core.result_data import InputSummary, Status
from causal_asp.core.schedule import TIME_FRACTIONS_BEFORE_PHASE, Phase
from causal_asp.core.selection import ColumnRequirements, Selection
from causal_asp.core.settings import SolverOptions
from causal_asp.io.claims import parse_effects
from causal_asp.io.file_access import check_writable, collect_input_paths
from causal_asp.io.knowledge_sources import (
    KnowledgeArguments,
    resolve_knowledge,
)
from causal_asp.stats.effects.queries import build_effect_queries
from causal_asp.stats.independence.plan import CITestPlan
from causal_asp.stats.preprocessing.sample import Dataset
lazy from causal_asp.api.bootstrap import (
    add_bootstrap_frequencies,
    open_worker_pool,
    validate_bootstrap,
)
lazy from causal_asp.api.effects import add_effects
lazy from causal_asp.io.statement_file_writer import write_statements
lazy from causal_asp.stats.validation.goodness_of_fit import compute_goodness_of_fit


@expose_arguments(LearnArguments)
def learn(arguments: LearnArguments) -> Result:
    """Run conditional-independence tests on a table, and find the graph that fits them best.

    At the time limit or on Ctrl-C, the result has what was found so far.

    Parameters
    ----------
    table : Sources | GraphArgument
        The data: a path, a DataFrame or an array, or a list or mapping of those with one per
        experiment. With a `Graph` or a networkx graph, its separations replace the tests.

    Returns
    -------
    Result
        An optimal graph, with the verdict and probability of each feature.
    """
    table, bootstrap = convert_networkx(arguments.table), arguments.bootstrap
    knowledge, effects = get_knowledge_arguments(arguments), parse_effects(arguments.effect)
    why = parse_claims(arguments.why, format_option("why"))
    resolve_required = partial(resolve_knowledge, replace(knowledge, tiers=(), forbid=()))
    requirements = ColumnRequirements(effects, why, resolve_required, arguments.adjust_for or ())
    options = DataOptions(**select_options(DataOptions, arguments))
    needs_verdicts = {"features": arguments.features or bool(bootstrap or effects)}
    settings = build_settings(**select_options(SolverOptions, arguments) | needs_verdicts)
    separation = settings.separation if arguments.separation else None
    needs_sampler = arguments.probabilities and settings.features
    _validate_replicate_options(arguments)
    inputs = collect_input_paths(table, vars(knowledge), settings.rules, settings.encodings)
    check_writable(filter(None, [arguments.save_statements, arguments.proof]), inputs)

    schedule = create_schedule(arguments, settings)
    variables: tuple[str, ...] = ()
    with ExitStack() as cleanup:
        try:
            if needs_sampler and settings.threads > 1:
                cleanup.enter_context(precompile_sampler(schedule.listener))
            with schedule.enter_phase(Phase.READING) as deadline:
                study = CITestPlan.from_source(
                    table, options, separation, deadline, schedule.add_note, requirements
                )
                variables = study.dataset.variables
                premises = _resolve_premises(knowledge, study.dataset, schedule.add_note)
                queries = build_effect_queries(
                    study.dataset,
                    effects,
                    premises,
                    arguments.level,
                    arguments.adjust_for,
                    arguments.reference,
                )
            if bootstrap:
                validate_bootstrap(study, bootstrap)
                cleanup.enter_context(open_worker_pool(arguments.scheduler, settings.threads))
            with schedule.enter_phase(Phase.TESTS) as soft_deadline:
                schedule.listener.note(study.describe_size())
                test_results = study.compute_weights(schedule.deadline, soft_deadline)
                study.report_omitted_tests(test_results, schedule.add_note)
            settings = replace(settings, separation=study.separation)
            problem = read_problem(
                test_results.statements, premises, settings, adds_variables=False
            )
            problem = replace(
                problem, callbacks=Callbacks(arguments.on_model, arguments.propagators)
            )
            if arguments.save_statements:
                write_statements(problem.statements, Path(arguments.save_statements))
            if arguments.proof:
                implied = "; ".join(premise.source for premise in study.dataset.knowledge)
                schedule.add_note(
                    "To verify the certificate, give the statements (--save-statements), "
                    f"--separation {settings.separation}, and the same model, rules and knowledge"
                    + (f", including what the table implies: {implied}." if implied else ".")
                )
            sampler = PosteriorSampler(problem, schedule)
            cleanup.callback(sampler.stop)
            if needs_sampler:
                sampler.start(study, test_results)
        except (DeadlineExceededError, KeyboardInterrupt) as error:
            schedule.add_note("The run was stopped before the search began.")
            result = Result(
                status=Status.UNKNOWN,
                variables=variables,
                graph=None,
                cost=None,
                lower_bound=0,
                settings=settings,
                input=InputSummary(0),
                interrupted=isinstance(error, KeyboardInterrupt),
            )
        else:
            study = replace(study, max_given=test_results.max_given)
            fraction = TIME_FRACTIONS_BEFORE_PHASE[Phase.BOOTSTRAP] if bootstrap else 1
            result, optima = solve_problem(
                sampler.problem,
                why,
                schedule,
                fraction * (TIME_FRACTIONS_BEFORE_PHASE[Phase.EFFECTS] if effects else 1),
                interrupted=sampler.interrupted,
                proof_path=arguments.proof,
            )
            result = replace(
                sampler.add_probabilities(result),
                settings=settings,
                input=study.extend_summary(result.input),
            )
            result = _mark_untested_pairs(result, test_results.untested_pairs)
            if queries:
                result = add_effects(
                    result, queries, study.dataset, optima, sampler.draws, schedule, fraction
                )
            if bootstrap and result.graph and not result.interrupted:
                result = add_bootstrap_frequencies(
                    result, study, premises, bootstrap, arguments.replicate_time_limit, schedule
                )
            if result.graph:
                fit = compute_goodness_of_fit(
                    result.graph, test_results.statements, settings.separation
                )
                result = replace(result, fit=fit)
            if selection := study.dataset.selection:
                result = _mark_boundary_features(result, selection)
    return replace(
        result, notes=tuple(schedule.notes), timings=dict(schedule.timings), inputs=inputs
    )


def _validate_replicate_options(arguments: LearnArguments) -> None:
    """Raise an InputError if `scheduler` or `replicate_time_limit` is invalid or has no effect."""
    for name in ("scheduler", "replicate_time_limit"):
        if (value := getattr(arguments, name)) not in (None, "") and not arguments.bootstrap:
            raise InputError(
                f"{format_option(name)} is {value!r}, which requires bootstrap (--bootstrap) > 0."
            )
    if arguments.bootstrap and arguments.propagators:
        raise InputError("propagators cannot be combined with bootstrap. Write them as rules.")
    validate_time_limit("replicate_time_limit", arguments.replicate_time_limit or 0)


def _mark_untested_pairs(result: Result, pairs: Sequence[tuple[int, int]]) -> Result:
    """Return `result` with `untested` set on the adjacency of each pair of variable indices in
    `pairs`, unless background knowledge decides it."""
    names = [{result.variables[x], result.variables[y]} for x, y in pairs]
    features = (
        replace(f, untested=f.probability not in (0, 1))
        if f.kind == Kind.LINKED and {f.x, f.y} in names
        else f
        for f in result.features
    )
    return replace(result, features=tuple(features))


def _mark_boundary_features(result: Result, selection: Selection) -> Result:
    """Return `result` with `at_rim` set on findings that columns outside `selection` may change."""
    features = (
        replace(f, at_rim=f.probability != 1 and selection.is_at_boundary(f.kind, f.x, f.y))
        if get_finding(f)
        else f
        for f in result.features
    )
    return replace(result, selection=selection, features=tuple(features))


def _resolve_premises(
    knowledge: KnowledgeArguments, dataset: Dataset, add_note: NoteCallback
) -> Knowledge:
    """Return the user's `knowledge` on the variables of `dataset`, plus what its design implies.

    Claims about excluded columns are dropped, and reported through `add_note`.
    """
    premises = resolve_knowledge(knowledge, dataset.columns, add_note)
    premises, excluded = restrict_knowledge(premises, dataset.variables, dataset.columns)
    if excluded:
        add_note(f"Knowledge about excluded columns is unused: {format_list(excluded, 10)}.")
    return (*premises, *dataset.knowledge)
