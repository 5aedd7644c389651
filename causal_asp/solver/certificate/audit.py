"""An independent check of a graph's feasibility and cost, without clingo or kernels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np

from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation

# For each node, its edges as (arrowhead at the node, neighbour, arrowhead at the neighbour).
IncidenceLists = dict[str, list[tuple[bool, str, bool]]]


def iter_audit_violations(graph: Graph, problem: Problem) -> Iterator[str]:
    """Yield a description of each hard constraint of `problem` that `graph` violates.

    The graph class, the background knowledge and the hard independence constraints are checked.
    """
    settings, merged = problem.settings, problem.merged
    descendants = _compute_descendants(graph.variables, graph.directed)
    if settings.model != Model.CYCLIC and any(x in descendants[x] for x in graph.variables):
        yield f"a cycle is not allowed in the class {settings.model}"
    if settings.model == Model.DAG and graph.bidirected:
        yield "a confounder is not allowed in a DAG"

    get_connected_nodes = _create_connection_oracle(graph, settings.separation)

    def has_relation(claim: Claim) -> bool:
        """Return whether `graph` has the relation that `claim` is about, whatever `claim.holds`."""
        x, y = claim.x, claim.y
        if claim.kind == Kind.LINKED:
            ancestors = tuple(z for z in descendants if z not in (x, y) and descendants[z] & {x, y})
            return y in get_connected_nodes(x, ancestors, ())
        if claim.kind == Kind.CONFOUNDER:
            return (x, y) in graph.bidirected or (y, x) in graph.bidirected
        return (x, y) in graph.directed if claim.kind == Kind.EDGE else y in descendants[x]

    pairs = {frozenset(edge) for edge in graph.directed + graph.bidirected}
    degree = max((sum(x in pair for pair in pairs) for x in graph.variables), default=0)
    for premise in problem.knowledge:
        exceeds_max_degree = premise.max_degree is not None and degree > premise.max_degree
        if exceeds_max_degree or any(
            has_relation(claim) != claim.holds for claim in premise.claims
        ):
            yield premise.source
    for statement in (merged[row] for row in np.flatnonzero(merged.hard).tolist()):
        if (
            statement.y in get_connected_nodes(statement.x, statement.given, statement.intervened)
        ) != statement.dependent:
            yield str(statement)


def compute_graph_cost(graph: Graph, problem: Problem) -> int:
    """Return the total weight, in thousandths, of the statements of `problem` that `graph`
    violates. Hard statements have no weight.
    """
    statements, names = problem.statements, problem.variables
    get_connected_nodes = _create_connection_oracle(graph, problem.settings.separation)
    get_names = cache(statements.get_names)
    queries = np.column_stack([statements.x, statements.y, statements.given, statements.intervened])
    connected = [
        names[y] in get_connected_nodes(names[x], get_names(given), get_names(intervened))
        for x, y, given, intervened in queries.tolist()
    ]
    return int(statements.weight[statements.dependent != connected].sum())


def _create_connection_oracle(
    graph: Graph, separation: Separation
) -> Callable[[str, tuple[str, ...], tuple[str, ...]], set[str]]:
    """Return a cached function from a node, a conditioning set and the intervention targets to the
    nodes that are connected to that node in `graph`, under `separation`.
    """

    get_incidence_lists = cache(partial(_build_incidence_lists, graph, separation))

    @cache
    def get_connected_nodes(
        x: str, conditioning_set: tuple[str, ...], intervened: tuple[str, ...]
    ) -> set[str]:
        return _find_connected_nodes(get_incidence_lists(intervened), x, set(conditioning_set))

    return get_connected_nodes


def _compute_descendants(
    nodes: Iterable[str], edges: Iterable[tuple[str, str]]
) -> dict[str, set[str]]:
    """Return the transitive closure of the directed `edges`, as the descendants of each of `nodes`.

    A node is its own descendant only if it lies on a cycle.
    """
    descendants: dict[str, set[str]] = {node: set() for node in nodes}
    for x, y in edges:
        descendants[x].add(y)
    for intermediate in descendants:
        for reachable in descendants.values():
            if intermediate in reachable:
                reachable |= descendants[intermediate]
    return descendants


def _build_incidence_lists(
    graph: Graph, separation: Separation, intervened: tuple[str, ...]
) -> IncidenceLists:
    """Return the edges at each node of `graph`, without those that point into `intervened` nodes.

    For sigma-separation, each directed edge on a cycle also gets a bidirected edge, which reduces
    the criterion to d-separation.
    """
    directed = [(x, y) for x, y in graph.directed if y not in intervened]
    bidirected = [pair for pair in graph.bidirected if set(pair).isdisjoint(intervened)]
    if separation == Separation.SIGMA:
        descendants = _compute_descendants(graph.variables, directed)
        bidirected += [(x, y) for x, y in directed if x in descendants[y]]
    incidence_lists: IncidenceLists = defaultdict(list)
    for edges, head_at_x in ((directed, False), (bidirected, True)):
        for x, y in edges:
            incidence_lists[x].append((head_at_x, y, True))
            incidence_lists[y].append((True, x, head_at_x))
    return incidence_lists


def _find_connected_nodes(
    incidence_lists: IncidenceLists, source: str, conditioning_set: set[str]
) -> set[str]:
    """Return the nodes that `source` reaches by a walk that is open given `conditioning_set`.

    A walk is open if exactly its colliders are in `conditioning_set`.
    """
    visited: set[tuple[str, bool]] = set()
    stack = [(source, False)]
    while stack:
        node, entered_by_head = stack.pop()
        for head_here, neighbour, head_there in incidence_lists[node]:
            if (entered_by_head and head_here) == (node in conditioning_set) and (
                neighbour,
                head_there,
            ) not in visited:
                visited.add((neighbour, head_there))
                stack.append((neighbour, head_there))
    return {node for node, _ in visited}
