"""Slow reference implementations of the definitions, which share no code with the solver."""

import itertools

import networkx as nx
import numpy as np

from causal_asp.core.graph import Graph, Kind
from causal_asp.core.statements import Statements


def make_variable_names(size):
    """Return the first `size` capital letters, up to 16."""
    return tuple("ABCDEFGHIJKLMNOP"[:size])


def make_random_graph(rng, size, density=0.25, model="cyclic"):
    """Return a graph of class `model` in which each possible edge has probability `density`."""
    rank = rng.permutation(size)
    directed = [
        (x, y)
        for x, y in itertools.permutations(range(size), 2)
        if rng.random() < density and (model == "cyclic" or rank[x] < rank[y])
    ]
    pairs = itertools.combinations(range(size), 2)
    bidirected = [pair for pair in pairs if model != "dag" and rng.random() < density]
    return Graph.from_indices(make_variable_names(size), directed, bidirected)


def to_digraph(graph):
    """Return the variables and directed edges of `graph` as a networkx graph."""
    digraph = nx.DiGraph(graph.directed)
    digraph.add_nodes_from(graph.variables)
    return digraph


def is_connected(graph, x, y, given=(), intervened=(), separation="d"):
    """Return whether `x` and `y` are connected given `given`, after intervening on `intervened`.

    By Lauritzen's criterion, they are if the moralised ancestral graph has a path between them that
    avoids `given`.
    """
    digraph = to_digraph(graph)
    digraph.remove_edges_from([edge for edge in graph.directed if edge[1] in intervened])
    confounded = [pair for pair in graph.bidirected if not set(pair) & set(intervened)]
    if separation == "sigma":
        confounded += [(a, b) for a, b in digraph.edges if nx.has_path(digraph, b, a)]
    digraph.add_edges_from((pair, end) for pair in confounded for end in pair)
    query_nodes = {x, y, *given}
    ancestral = query_nodes.union(*(nx.ancestors(digraph, node) for node in query_nodes))
    moral = nx.moral_graph(digraph.subgraph(ancestral))
    moral.remove_nodes_from(given)
    return nx.has_path(moral, x, y)


def iter_subsets(items):
    """Return an iterator over all subsets of `items`, as tuples of increasing size."""
    items = list(items)
    return (s for k in range(len(items) + 1) for s in itertools.combinations(items, k))


def has_feature(graph, kind, x, y, separation="d"):
    """Return whether `graph` has the relation of type `kind` from `x` to `y`."""
    if kind == Kind.EDGE:
        return (x, y) in graph.directed
    if kind == Kind.CONFOUNDER:
        return (x, y) in graph.bidirected or (y, x) in graph.bidirected
    if kind == Kind.ANCESTOR:
        return nx.has_path(to_digraph(graph), x, y)
    others = [name for name in graph.variables if name not in (x, y)]
    return all(is_connected(graph, x, y, given, (), separation) for given in iter_subsets(others))


def compute_connections(graph, statements, separation="d"):
    """Return, for each of `statements`, whether `graph` connects its pair."""
    rows = (statements[row] for row in range(len(statements)))
    return np.array(
        [is_connected(graph, s.x, s.y, s.given, s.intervened, separation) for s in rows], bool
    )


def compute_cost(graph, statements, separation="d"):
    """Return the cost of `graph` in thousandths, or None if it violates a hard statement."""
    violated = compute_connections(graph, statements, separation) != statements.dependent
    return None if statements.hard[violated].any() else int(statements.weight[violated].sum())


def make_random_statements(rng, size, experiments=(0,), keep=1.0, hard=0.0, noise=0.25):
    """Return the statements implied by a random graph on `size` variables, with random weights.

    `experiments` holds one bitmask of intervened variables per regime. Each statement is included
    with probability `keep`, is hard with probability `hard`, and is negated with probability
    `noise`.
    """
    rows = [
        (x, y, given, intervened)
        for intervened in experiments
        for x, y in itertools.combinations(range(size), 2)
        for given in range(1 << size)
        if not given & (1 << x | 1 << y) and rng.random() < keep
    ]
    count = len(rows)
    queries = np.array(rows, np.int64).reshape(count, 4).T
    is_hard = rng.random(count) < hard
    weight = np.where(is_hard, 0, rng.integers(1, 5000, count))
    queries_only = Statements(
        make_variable_names(size), *queries, np.zeros(count, bool), weight, is_hard
    )
    dependent = compute_connections(make_random_graph(rng, size), queries_only) ^ (
        rng.random(count) < noise
    )
    return Statements(make_variable_names(size), *queries, dependent, weight, is_hard)
