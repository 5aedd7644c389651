"""The partial ancestral graph (PAG) of an acyclic model: by the solver, and by two oracles.

A PAG is represented as {(x, y): the mark at x on the edge between x and y}.
"""

import contextlib
import io
import itertools

import networkx as nx
from causallearn.graph.Dag import Dag
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.DAG2PAG import dag2pag

from causal_asp import learn
from causal_asp.core.graph import Graph, Kind
from tests import oracles


def compute_summary_marks(graph):
    """Return the PAG that `learn` finds from the oracle statements of `graph`."""
    result = learn(graph, model="acyclic", threads=1)
    links = result.diagram().links
    assert result.basis == "optimal" and all(link.solid for link in links)
    return {(e.x, e.y): str(e.at_x) for link in links for e in (link, link.swap_endpoints())}


def compute_causal_learn_marks(graph):
    """Return the PAG of `graph` by causal-learn's `dag2pag`, with a latent per bidirected edge."""
    nodes = {name: GraphNode(name) for name in graph.variables}
    latents = {pair: GraphNode("hidden " + " ".join(pair)) for pair in graph.bidirected}
    dag = Dag([*nodes.values(), *latents.values()])
    for x, y in graph.directed:
        dag.add_directed_edge(nodes[x], nodes[y])
    for pair, cause in latents.items():
        for name in pair:
            dag.add_directed_edge(cause, nodes[name])
    with contextlib.redirect_stdout(io.StringIO()):
        edges = dag2pag(dag, list(latents.values())).get_graph_edges()
    marks = {}
    for edge in edges:
        x, y = edge.get_node1().get_name(), edge.get_node2().get_name()
        marks[x, y], marks[y, x] = (
            edge.get_endpoint1().name.lower(),
            edge.get_endpoint2().name.lower(),
        )
    return marks


def compute_brute_force_marks(graph):
    """Return the PAG of `graph` by enumerating its Markov-equivalent ancestral graphs."""
    pairs = list(itertools.combinations(graph.variables, 2))
    adjacencies = [pair for pair in pairs if oracles.has_feature(graph, Kind.LINKED, *pair)]
    connections = {
        (x, y, conditioning_set): oracles.is_connected(graph, x, y, conditioning_set)
        for x, y in pairs
        for conditioning_set in oracles.iter_subsets(set(graph.variables) - {x, y})
    }
    separations = [query for query, connected in connections.items() if not connected]

    def iter_orientations(directed, bidirected, unoriented):
        """Yield the directed edges of each equivalent graph that also orients `unoriented`."""
        candidate = Graph(graph.variables, directed, bidirected)
        digraph = oracles.to_digraph(candidate)
        forbidden_paths = [(y, x) for x, y in directed + bidirected] + list(bidirected)
        # Prune: adding edges never removes a cycle or a connection.
        if any(nx.has_path(digraph, *pair) for pair in forbidden_paths):
            return
        if any(oracles.is_connected(candidate, *query) for query in separations):
            return
        if unoriented:
            (x, y), *unoriented = unoriented
            yield from iter_orientations((*directed, (x, y)), bidirected, unoriented)
            yield from iter_orientations((*directed, (y, x)), bidirected, unoriented)
            yield from iter_orientations(directed, (*bidirected, (x, y)), unoriented)
        elif all(
            oracles.is_connected(candidate, *q)
            for q, is_connected in connections.items()
            if is_connected
        ):
            yield directed

    equivalent = list(iter_orientations((), (), adjacencies))
    marks = {}
    for endpoint in adjacencies + [(y, x) for x, y in adjacencies]:
        tails = {endpoint in directed for directed in equivalent}
        marks[endpoint] = "circle" if len(tails) == 2 else "tail" if True in tails else "arrow"
    return marks
