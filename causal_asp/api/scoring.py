"""`score_graph`: the cost of a given graph on weighted statements."""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np

from causal_asp.api.conversion import GraphArgument, resolve_graph
from causal_asp.api.problem_setup import build_settings, read_problem
from causal_asp.core.annotated_graph import AnnotatedGraph, compute_latent_projection
from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.options import FilePath
from causal_asp.core.settings import Separation
from causal_asp.core.statements import SCALE, Statement, Statements
from causal_asp.io.edge_list import PartialGraphError
from causal_asp.kernels.adjacency import compute_relation_matrices
from causal_asp.kernels.d_separation import compute_connections

MAX_VIOLATED_PRINTED = 20


@dataclass(frozen=True)
class GraphScore:
    """How well a graph fits weighted statements, as returned by `score_graph`.

    Attributes
    ----------
    cost : float
        The total weight of the violated statements that are not hard.
    feasible : bool
        Whether the graph satisfies all hard statements.
    graph : Graph
        The graph that was scored, after latent projection. For a PAG or a CPDAG, it is one member.
    violated : tuple of Statement
        All violated statements: the hard ones first, then by descending weight.
    """

    cost: float
    feasible: bool
    graph: Graph
    violated: tuple[Statement, ...]

    def to_json(self) -> str:
        """Return all attributes as JSON."""
        return json.dumps(asdict(self))

    def __str__(self) -> str:
        listed = self.violated[:MAX_VIOLATED_PRINTED]
        lines = [
            f"Cost {self.cost:.3f}. Violated statements: {len(self.violated):,}.",
            "" if self.feasible else "The graph is infeasible: it violates a hard statement.",
            *(f"{'hard' if s.weight is None else f'{s.weight:.3f}':>10}  {s}" for s in listed),
            "--json lists all." if len(listed) < len(self.violated) else "",
        ]
        return "\n".join(filter(None, lines))


def score_graph(
    graph: GraphArgument | FilePath,
    statements: Statements | FilePath,
    *,
    separation: Separation | str | None = None,
) -> GraphScore:
    """Compute the cost of a given graph, on the scale of `solve`, and the statements it violates.

    Parameters
    ----------
    graph : GraphArgument | FilePath
        A `Graph`, a networkx graph or the path of a graph file. Its nodes that `statements` lacks
        are latent, and its selection nodes are in every conditioning set. A PAG or a CPDAG is
        scored by a member of its class, since all members violate the same statements.
    statements : Statements | FilePath
        Weighted conditional-independence statements, or the path of a statement file.
    separation : Separation | str | None, default None
        The separation criterion, 'd' or 'sigma'. None means 'd'.

    Returns
    -------
    GraphScore
        The cost, and the violated statements.
    """
    problem = read_problem(statements, None, build_settings(separation=separation))
    table, names = problem.statements, problem.variables
    try:
        annotated = resolve_graph(graph, "graph")
    except PartialGraphError as error:
        annotated = _find_class_member(error, table)
    observed = replace(annotated, latent=()).match_columns(names)
    unmatched = [name for name in names if name not in observed]
    check_known_names(unmatched, annotated.variables, "node in the graph called")
    selected = [node for node in annotated.selected if node not in observed.values()]
    projection = compute_latent_projection(
        annotated, nodes := [*observed.values(), *selected], (*names, *selected)
    )
    selected_mask = sum(1 << nodes.index(node) for node in annotated.selected)
    given = (table.given | selected_mask) & ~(1 << table.x | 1 << table.y)
    queries = replace(table, variables=projection.variables, given=given)
    connected = compute_connections(projection, queries, problem.settings.separation)
    rows = np.flatnonzero(connected != table.dependent)
    rows = rows[np.lexsort([-table.weight[rows], ~table.hard[rows]])]
    cost, violated = int(table.weight[rows].sum()) / SCALE, tuple(table[int(row)] for row in rows)
    return GraphScore(cost, not table.hard[rows].any(), projection, violated)


def _find_class_member(partial_graph: PartialGraphError, statements: Statements) -> AnnotatedGraph:
    """Return a maximal ancestral graph in the class of the PAG or CPDAG `partial_graph`.

    `o->` becomes `-->`, and edges without arrowheads are oriented by maximum cardinality search
    (the arrowhead augmentation of Zhang, 2008). Raises `InputError` if the result is not a maximal
    ancestral graph with the same unshielded colliders, or if members may differ on `statements`.
    """
    names = partial_graph.variables
    arrowheads, adjacent = np.zeros((2, len(names), len(names)), np.bool_)  # [x, y]: x *-> y
    for edge in partial_graph.edges:
        x, y = names.index(edge.x), names.index(edge.y)
        adjacent[x, y] = adjacent[y, x] = True
        arrowheads[x, y] |= edge.arrow.endswith(">")
        arrowheads[y, x] |= edge.arrow.startswith("<")
    undirected, oriented = adjacent & ~arrowheads & ~arrowheads.T, arrowheads.copy()
    is_visited = np.zeros(len(names), np.bool_)
    for _ in names:
        node = np.where(is_visited, -1, undirected[is_visited].sum(axis=0)).argmax()
        oriented[:, node] |= undirected[:, node] & is_visited
        is_visited[node] = True
    edges = (map(tuple, np.argwhere(oriented & mask)) for mask in (~oriented.T, oriented.T))
    member = AnnotatedGraph.from_indices(names, *edges)
    relations = compute_relation_matrices(member)
    unshielded = ~adjacent & ~np.eye(len(names), dtype=np.bool_)
    has_new_collider = (((oriented & ~arrowheads) @ oriented.T) & unshielded).any()
    is_ancestral = not (oriented & relations[Kind.ANCESTOR].T).any()
    if has_new_collider or not is_ancestral or (relations[Kind.LINKED] & unshielded).any():
        raise InputError(
            "The graph is not fully oriented, and no maximal ancestral graph was found that has "
            "its arrowheads and no other unshielded collider. FCI can return such a graph when "
            "its tests err. Orient the remaining edges, and score that graph."
        )
    if statements.intervened.any() or len(names) > len(statements.variables):
        raise InputError(
            "A PAG or a CPDAG can be scored only on observational statements about all of its "
            f"{len(names)} nodes. Give a fully oriented graph."
        )
    return member
