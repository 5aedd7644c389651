"""`check_graph`: a test of a user-specified graph against a table."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import product
from typing import Any

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.api.arguments import CheckGraphArguments
from causal_asp.api.conversion import resolve_graph
from causal_asp.api.effects import estimate_effects_in_graph
from causal_asp.api.problem_setup import build_settings, get_knowledge_arguments, read_problem
from causal_asp.api.signatures import expose_arguments
from causal_asp.api.solving import solve_problem
from causal_asp.core.annotated_graph import (
    AnnotatedGraph,
    LatentProjection,
    format_lagged_name,
    parse_lagged_name,
)
from causal_asp.core.data_options import DataOptions, Method
from causal_asp.core.errors import InputError, NoteCallback, format_list
from causal_asp.core.graph import Graph, Pair
from causal_asp.core.graph_check import GraphCheckData
from causal_asp.core.knowledge import restrict_knowledge
from causal_asp.core.options import select_options
from causal_asp.core.result_data import Status
from causal_asp.core.schedule import Phase, Schedule
from causal_asp.core.selection import ColumnRequirements
from causal_asp.core.settings import SolverOptions
from causal_asp.io.claims import parse_effects
from causal_asp.io.knowledge_sources import (
    resolve_knowledge,
)
from causal_asp.io.tables.sources import Sources, read_tables
from causal_asp.solver.grounding.consequences import check_graphs_feasible
from causal_asp.stats.effects.queries import build_effect_queries
from causal_asp.stats.independence.plan import CITestPlan
from causal_asp.stats.validation.graph_check import (
    GraphRepairSearch,
    ImplicationTester,
    find_constraint_violation,
)
lazy from causal_asp.report.graph_check import render_graph_check

EDITS_TIME_FRACTION = 0.5
SEARCH_TIME_FRACTION_WITH_EFFECTS = 1 / 50  # the search must not delay the effect estimates


class GraphCheck(GraphCheckData):
    """The result of `check_graph`. `print` shows it as a report."""

    def to_json(self) -> str:
        """Return the JSON document that `check-graph --json` prints."""
        return json.dumps({"rejected": self.rejected, **asdict(self)}, indent=2)

    def __str__(self) -> str:
        return render_graph_check(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@expose_arguments(CheckGraphArguments)
def check_graph(arguments: CheckGraphArguments) -> GraphCheck:
    """Test the conditional independences that a graph implies against a table.

    Nodes that are marked latent or match no column are latent. Columns that match no node are
    excluded.

    Parameters
    ----------
    graph : GraphArgument | FilePath
        A `Graph`, a networkx graph or the path of a graph file.
    table : Sources
        The data: a path, a DataFrame or an array, or a list or mapping of those with one per
        experiment.

    Returns
    -------
    GraphCheck
        The p-value and the violated independences, with any costs, edits and effects.
    """
    settings = build_settings(**select_options(SolverOptions, arguments))
    schedule = Schedule(Deadline(arguments.time_limit or math.inf), arguments.listener)
    graph, effects = resolve_graph(arguments.graph, "graph"), parse_effects(arguments.effect)
    options, unlimited = DataOptions(**select_options(DataOptions, arguments)), Deadline()
    separation = settings.separation if arguments.separation else None
    if options.test == Method.ORACLE:
        raise InputError("test (--test) cannot be 'oracle': a graph is checked against data.")
    with schedule.enter_phase(Phase.READING):
        options = _select_graph_columns(options, graph, arguments.table, schedule.add_note)
        requirements = ColumnRequirements(effects or [*product(graph.exposures, graph.outcomes)])
        study = CITestPlan.from_source(
            arguments.table, options, separation, unlimited, schedule.add_note, requirements
        )
        dataset = study.dataset
        graph = _rename_to_variables(graph, dataset.variables, options.lags, schedule.add_note)
        projection = LatentProjection(dataset.variables, graph.selected, options.lags)
        knowledge = resolve_knowledge(get_knowledge_arguments(arguments), dataset.columns)
        knowledge, _ = restrict_knowledge(knowledge, dataset.variables, dataset.columns)
        pairs = effects or _list_annotated_effects(graph, dataset.variables, schedule.add_note)
        queries = build_effect_queries(
            dataset, pairs, knowledge, arguments.level, arguments.adjust_for, arguments.reference
        )
    settings = replace(settings, separation=study.separation)
    if violation := find_constraint_violation(graph, projection, knowledge, settings):
        raise InputError(f"The graph {violation}.")
    observed, tester = projection(graph), ImplicationTester(study, unlimited, graph.selected)
    tests = tester.test_graph(observed)
    check = GraphCheck(
        observed, tests.p_value, tests.violated, *tests, tester.title, graph.selected
    )
    if queries:
        estimates = estimate_effects_in_graph(observed, graph.selected, queries, dataset, settings)
        check = replace(check, effects=tuple(estimates))
    try:
        if arguments.search and graph.selected:
            schedule.add_note(
                "Costs and edits are not computed, since the search does not model selection nodes."
            )
        elif arguments.search:
            with schedule.enter_phase(Phase.TESTS) as soft_deadline:
                test_results = study.compute_weights(schedule.deadline, soft_deadline)
                study.report_omitted_tests(test_results, schedule.add_note)
            problem = read_problem(
                test_results.statements, (*knowledge, *dataset.knowledge), settings
            )
            repair_search = GraphRepairSearch(problem, projection, tester)
            for updated_check in _iter_search_updates(check, graph, repair_search, schedule):
                check = updated_check
    except DeadlineExceededError:
        schedule.add_note("Time ran out before the costs were known. Raise --time-limit.")
    except KeyboardInterrupt:
        check = replace(check, interrupted=True)
    return replace(check, notes=tuple(schedule.notes))


def _list_annotated_effects(
    user_graph: AnnotatedGraph, variables: Sequence[str], add_note: NoteCallback
) -> tuple[Pair, ...]:
    """Return the (exposure, outcome) pairs that `user_graph` annotates, as in dagitty.

    Pairs with a node outside `variables` are dropped, and reported through `add_note`.
    """
    pairs = [(x, y) for x in user_graph.exposures for y in user_graph.outcomes if x != y]
    if latent := sorted({name for pair in pairs for name in pair} - set(variables)):
        add_note(f"Effects are skipped for unobserved exposures and outcomes: {', '.join(latent)}.")
    return tuple(pair for pair in pairs if set(pair).isdisjoint(latent))


def _iter_search_updates(
    check: GraphCheck, user_graph: Graph, repair_search: GraphRepairSearch, schedule: Schedule
) -> Iterator[GraphCheck]:
    """Yield `check` as it gains the cost of `user_graph`, each edit, and finally the optimum.

    The caller keeps the last value, so a timeout or Ctrl-C loses no finished step.
    """
    problem, graph = repair_search.problem, check.graph
    yield (check := replace(check, cost=repair_search.compute_cost(user_graph)))
    try:
        for edit in repair_search.iter_edits(
            user_graph, schedule.deadline.allocate_fraction(EDITS_TIME_FRACTION)
        ):
            yield (check := replace(check, edits=(*check.edits, edit)))
        if check.rejected and not check.edits:
            schedule.add_note("No single edit improves the fit and leaves enough to test.")
    except DeadlineExceededError:
        schedule.add_note("Time ran out in the search for edits. Raise --time-limit.")
    time_fraction = SEARCH_TIME_FRACTION_WITH_EFFECTS if check.effects else 1
    result, _ = solve_problem(problem, (), schedule, time_fraction)
    is_cheaper = check.cost is not None and (result.cost is None or check.cost < result.cost)
    if is_cheaper and all(check_graphs_feasible(problem, [graph], Deadline())):
        result = replace(result, graph=graph, cost=check.cost, status=Status.FEASIBLE)
    yield replace(
        check,
        optimum=result.cost,
        status=result.status,
        best=result.graph,
        interrupted=result.interrupted,
    )


def _select_graph_columns(
    options: DataOptions, graph: AnnotatedGraph, table: Sources, add_note: NoteCallback
) -> DataOptions:
    """Return `options` restricted to the columns of `table` that match nodes of `graph`.

    A user-supplied `options.columns` is kept. Excluded columns are reported through `add_note`.
    """
    if options.columns:
        return options
    tables = read_tables(table, options, lambda _: None)
    columns = list(dict.fromkeys(name for each in tables for name in each.frame.columns))
    if len(matched := graph.match_columns(columns, options.lags)) < 2:
        raise InputError(
            f"The graph and the table share fewer than 2 names. The graph has "
            f"{', '.join(graph.variables[:10])}; the table has {', '.join(columns[:10])}."
        )
    if unused := [n for n in columns if n not in (*matched, options.condition, *graph.latent)]:
        add_note(f"Columns that are not in the graph are excluded: {format_list(unused, 10)}.")
    return replace(options, columns=list(matched))


def _rename_to_variables(
    graph: AnnotatedGraph, variables: tuple[str, ...], lags: int, add_note: NoteCallback
) -> AnnotatedGraph:
    """Return `graph` with each observed node renamed to its match among `variables`.

    If `lags` > 0, lagged nodes are renamed too. Latent and selection nodes are reported through
    `add_note`.
    """
    columns = [name for name in variables if not (lags and parse_lagged_name(name)[1])]
    nodes = graph.match_columns(columns, lags)
    if unmatched := [name for name in columns if name not in nodes]:
        raise InputError(f"The graph has no observed node for the variable '{unmatched[0]}'.")
    new_names = {node: name for name, node in nodes.items()}
    for node in graph.variables if lags else ():
        base, lag = parse_lagged_name(node)
        new_names[node] = format_lagged_name(new_names.get(base, base), lag)
    graph = graph.rename_nodes(new_names)
    if latent := [node for node in graph.variables if node not in (*variables, *graph.selected)]:
        add_note(
            f"Nodes that are marked latent or have no column are unobserved: {', '.join(latent)}."
        )
    if graph.selected:
        add_note(f"Every test conditions on the selection nodes: {', '.join(graph.selected)}.")
    return replace(graph, variables=tuple(dict.fromkeys([*graph.variables, *columns])))
