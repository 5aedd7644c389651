"""Testing a graph's implied conditional independences, and greedy search for edits that fix it.

Each pair that the graph separates is tested once, given a minimal separating set. The smallest
Benjamini-Hochberg adjusted p-value equals Simes's p-value for the whole graph, so the graph is
rejected if and only if some implied independence is rejected.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.stats import false_discovery_control

from asp.deadline import Deadline
from causal_asp.core.annotated_graph import LatentProjection, parse_lagged_name
from causal_asp.core.data_options import Method
from causal_asp.core.graph import Graph, Kind, Pair
from causal_asp.core.graph_check import SIGNIFICANCE_LEVEL, GraphEdit, ImpliedIndependence
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import SCALE, Bools, Ints
from causal_asp.kernels.adjacency import compute_relation_matrices, to_adjacency_masks
from causal_asp.kernels.d_separation import compute_connections, evaluate_queries, pack_queries
from causal_asp.stats.independence.discrete import create_contingency_test
from causal_asp.stats.independence.plan import CITestPlan
from causal_asp.stats.independence.queries import Queries
from causal_asp.stats.preprocessing.sample import Sample

MAX_EDITS = 5
type _LexicographicCost = tuple[int, int]  # violated hard constraints, then cost in thousandths


class GraphTestResult(NamedTuple):
    """The tested independences of a graph, and the number that had too few rows to test."""

    implied: tuple[ImpliedIndependence, ...]  # by increasing p-value
    untested: int

    @property
    def p_value(self) -> float:
        """Simes's p-value for the whole graph, or 1 if nothing was tested."""
        return self.implied[0].adjusted_p_value if self.implied else 1.0

    @property
    def violated(self) -> tuple[ImpliedIndependence, ...]:
        """The independences rejected at a false discovery rate of `SIGNIFICANCE_LEVEL`."""
        return tuple(
            independence
            for independence in self.implied
            if independence.adjusted_p_value < SIGNIFICANCE_LEVEL
        )


class ImplicationTester:
    """Tests the conditional independences that graphs imply, on the data of `study`.

    The `selected` nodes are selection variables, which are in every conditioning set.
    """

    def __init__(self, study: CITestPlan, deadline: Deadline, selected: Sequence[str] = ()) -> None:
        self._selected = selected
        self._separation, self._deadline = study.separation, deadline
        is_bayesian = study.options.test == Method.BDEU  # BDeu gives no p-value
        test, self.title = (
            (create_contingency_test, "Pearson's X²") if is_bayesian else (study.test, study.title)
        )
        self._sample_tests = [(s, test(s, study.options, deadline)) for s in study.dataset.samples]

    def test_graph(self, graph: Graph) -> GraphTestResult:
        """Test each independence that `graph` implies in each sample, and adjust the p-values."""
        results, query_count = [], 0
        for sample, run_test in self._sample_tests:
            queries = find_minimal_separators(graph, sample, self._separation, self._selected)
            if not len(queries):
                continue
            query_count += len(queries)
            p_values = np.exp(run_test(queries, self._deadline).log_p)
            statements = queries.as_statements(sample, graph.variables)
            tested_rows = np.flatnonzero(p_values >= 0).tolist()
            results += [(float(p_values[row]), statements[row]) for row in tested_rows]
        results.sort(key=lambda result: result[0])
        adjusted = (
            false_discovery_control([min(p, 1) for p, _ in results]).tolist() if results else []
        )
        implied = (
            ImpliedIndependence(s.x, s.y, s.given, s.intervened, p, q)
            for (p, s), q in zip(results, adjusted, strict=True)
        )
        return GraphTestResult(tuple(implied), query_count - len(results))


def find_minimal_separators(
    graph: Graph, sample: Sample, separation: Separation, selected: Sequence[str] = ()
) -> Queries:
    """Return a query for each pair of `sample`'s variables that `graph` can separate.

    Each query has a minimal separating set, as a bitmask over `sample.names`. The `selected` nodes
    are always conditioned on, and the interventions of `sample` apply. If any set separates a pair,
    then the ancestors of the pair and of the selected nodes do; the function starts from that set
    and removes variables one at a time.
    """
    variable_count = len(sample.names)
    node_indices = [graph.variables.index(name) for name in sample.names]
    selected_indices = [graph.variables.index(name) for name in selected]
    mutilated = replace(
        graph, directed=tuple(e for e in graph.directed if e[1] not in sample.targets)
    )
    is_ancestor = compute_relation_matrices(mutilated)[Kind.ANCESTOR][node_indices]
    bits, is_unselected = 1 << np.arange(variable_count), ~np.isin(sample.names, selected)
    ancestors = bits @ is_ancestor[:, node_indices] | bits @ (
        is_ancestor[:, selected_indices].any(1) | ~is_unselected
    )
    x, y = np.nonzero(np.triu(np.outer(is_unselected, is_unselected), 1))

    def is_separated(conditioning_sets: Ints) -> Bools:
        """Return, for each pair (x, y), whether its entry in `conditioning_sets` separates it."""
        statements = Queries(x, y, conditioning_sets).as_statements(sample, graph.variables)
        statements = replace(
            statements, given=statements.given | sum(1 << node for node in selected_indices)
        )
        return ~compute_connections(graph, statements, separation)

    conditioning_sets = (ancestors[x] | ancestors[y]) & ~(1 << x | 1 << y)
    if not len(conditioning_sets):
        return Queries(x, y, conditioning_sets)
    is_separable = is_separated(conditioning_sets)
    # Drop the variables with the fewest ancestors first. Those that remain are close to the pair
    # and explain more of its variance, which gives the test more power.
    for column in np.argsort(is_ancestor[:, node_indices].sum(axis=0), kind="stable").tolist():
        reduced_sets = conditioning_sets & ~(int(is_unselected[column]) << column)
        conditioning_sets = np.where(is_separated(reduced_sets), reduced_sets, conditioning_sets)
    order = np.flatnonzero(is_separable)[np.argsort(conditioning_sets[is_separable], kind="stable")]
    return Queries(x[order], y[order], conditioning_sets[order])


class GraphRepairSearch:
    """Greedy search for single-edge edits after which the data no longer reject a graph.

    Edits apply to the user's graph, which may have latent nodes. Costs and tests use its latent
    projection onto the observed variables.
    """

    def __init__(
        self, problem: Problem, projection: LatentProjection, tester: ImplicationTester
    ) -> None:
        self.problem, self._projection, self._tester = problem, projection, tester
        self._packed_queries = pack_queries(problem.merged, problem.settings.separation)

    def compute_cost(self, graph: Graph) -> float | None:
        """Return the cost of `graph` in weight units, or None if it violates a hard constraint."""
        violation_count, scaled_cost = self._compute_lexicographic_cost(graph)
        return None if violation_count else scaled_cost / SCALE

    def iter_edits(self, graph: Graph, deadline: Deadline) -> Iterator[GraphEdit]:
        """Yield up to `MAX_EDITS` cumulative edits of `graph`, until it is no longer rejected.

        Each is the lowest-cost edit that improves the test result. Ties prefer graphs that imply
        more independences, then acyclic graphs. Raises `DeadlineExceededError` at `deadline`.
        """
        current = self._tester.test_graph(self._projection(graph))
        for _ in range(MAX_EDITS):
            for candidates in (
                self._iter_improving_edits(graph, deadline) if current.violated else ()
            ):
                results = {
                    change: self._tester.test_graph(self._projection(candidates[change]))
                    for change in candidates
                }
                if improving := [
                    change
                    for change in candidates
                    if _improves_test_result(current, results[change])
                ]:
                    improving.sort(
                        key=lambda c: (-len(results[c].implied), _has_cycle(candidates[c]))
                    )
                    best_change, *alternatives = improving
                    graph, current = candidates[best_change], results[best_change]
                    cost, test_count = self.compute_cost(graph), len(current.implied)
                    yield GraphEdit(
                        best_change, cost, current.p_value, test_count, tuple(alternatives)
                    )
                    break
            else:
                return

    def _iter_improving_edits(self, graph: Graph, deadline: Deadline) -> Iterator[dict[str, Graph]]:
        """Yield the permitted edits that lower the cost of `graph`, grouped by increasing cost.

        Each group maps the description of an edit to the edited graph.
        """
        edits_by_cost = defaultdict[_LexicographicCost, dict[str, Graph]](dict)
        for change, edited in _iter_neighbours(graph, self._projection):
            deadline.raise_if_expired()
            edits_by_cost[self._compute_lexicographic_cost(edited)][change] = edited
        current_cost = self._compute_lexicographic_cost(graph)
        constraints = self._projection, self.problem.knowledge, self.problem.settings
        for cost in sorted(cost for cost in edits_by_cost if cost < current_cost):
            deadline.raise_if_expired()
            yield {
                change: edited
                for change, edited in edits_by_cost[cost].items()
                if not find_constraint_violation(edited, *constraints)
            }

    def _compute_lexicographic_cost(self, graph: Graph) -> _LexicographicCost:
        """Return the number of hard constraints that `graph` violates, and its scaled cost."""
        merged = self.problem.merged
        connected = evaluate_queries(
            to_adjacency_masks(self._projection(graph)), *self._packed_queries
        )
        violation_count = np.count_nonzero(merged.hard & (connected != merged.dependent))
        return int(violation_count), self.problem.compute_cost(connected)


def _improves_test_result(before: GraphTestResult, after: GraphTestResult) -> bool:
    """Return whether the test result `after` an edit is better than the result `before` it.

    A lower cost is not enough, since an edit unrelated to the rejected independences can lower it
    too. A graph that implies nothing passes every test, so the edit must also not remove more
    non-rejected independences than it resolves rejected ones.
    """

    def get_pairs(implied: Iterable[ImpliedIndependence]) -> set[tuple[object, ...]]:
        return {
            (independence.x, independence.y, independence.intervened) for independence in implied
        }

    resolved = get_pairs(before.violated) - get_pairs(after.violated)
    removed = get_pairs(before.implied) - get_pairs(before.violated) - get_pairs(after.implied)
    is_better = len(after.violated) < len(before.violated) or after.p_value > before.p_value
    return bool(after.implied) and is_better and len(removed) <= len(resolved)


def find_constraint_violation(
    graph: Graph, projection: LatentProjection, knowledge: Knowledge, settings: Settings
) -> str | None:
    """Return why the graph class in `settings` or the `knowledge` excludes `graph`, or None.

    `projection` maps `graph` to the observed variables. The text is a verb phrase whose subject is
    the graph.
    """
    projected, model = projection(graph), settings.model
    checked = (
        graph if projection.lags else projected
    )  # unobserved earlier steps always confound lags
    is_confounded = model == Model.DAG and checked.bidirected
    if is_confounded or (model != Model.CYCLIC and _has_cycle(checked)):
        return f"is outside the class of --model {model}"
    relations, get_index = (
        compute_relation_matrices(projected, settings.separation),
        projected.variables.index,
    )
    for premise in knowledge:
        if any(
            relations[c.kind][get_index(c.x), get_index(c.y)] != c.holds for c in premise.claims
        ):
            return f"contradicts {premise.source}"
    return None


def _has_cycle(graph: Graph) -> bool:
    """Return whether `graph` has a directed cycle."""
    return not nx.is_directed_acyclic_graph(nx.DiGraph(list(graph.directed)))


def _iter_neighbours(graph: Graph, projection: LatentProjection) -> Iterator[tuple[str, Graph]]:
    """Yield (description, graph) for each addition, removal or reversal of one edge of `graph`.

    Only edges between the observed variables of `projection` are edited. With lags, an edge must
    reach the current time step, since the other edges repeat those.
    """
    graph = replace(
        graph, variables=tuple(dict.fromkeys([*graph.variables, *projection.variables]))
    )
    current_step = {
        name
        for name in projection.variables
        if not (projection.lags and parse_lagged_name(name)[1])
    }

    def toggle_edges(edges: tuple[Pair, ...], *pairs: Pair) -> tuple[Pair, ...]:
        return tuple(set(edges).symmetric_difference(pairs))

    for x, y in permutations(projection.variables, 2):
        if y in current_step:
            verb = "remove" if (x, y) in graph.directed else "add"
            yield (
                f"{verb} {x} -> {y}",
                replace(graph, directed=toggle_edges(graph.directed, (x, y))),
            )
        if (x, y) in graph.directed and (y, x) not in graph.directed and x in current_step:
            reversed_edges = toggle_edges(graph.directed, (x, y), (y, x))
            yield f"reverse {x} -> {y}", replace(graph, directed=reversed_edges)
    for x, y in combinations(projection.variables, 2):
        if current_step & {x, y}:
            existing = {(x, y), (y, x)}.intersection(graph.bidirected)
            edited = replace(
                graph, bidirected=toggle_edges(graph.bidirected, *(existing or [(x, y)]))
            )
            yield f"{'remove' if existing else 'add'} {x} <-> {y}", edited
