"""A user-specified graph with node roles, and its latent projection onto observed variables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

lazy import networkx as nx

from causal_asp.core.graph import Graph, Pair
from causal_asp.core.names import normalize_name

TIME_ORDER = "time order, and the same edges at each step"  # the premise that `--lags` adds
_get_structure = attrgetter("variables", "directed", "bidirected")
_LAGGED_NAME = re.compile(r"(.+)[_. ]lag([1-9]\d{0,5})", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class AnnotatedGraph(Graph):
    """A `Graph` whose nodes have dagitty's roles. It equals any graph with the same nodes and
    edges, whatever the roles.

    Attributes
    ----------
    latent : tuple of str
        The unobserved nodes.
    selected : tuple of str
        The selection nodes. The rows were sampled conditional on them, so they belong to every
        conditioning set.
    exposures, outcomes : tuple of str
        The causes and the outcomes of the effects of interest.
    aliases : mapping of str to str
        The second name of each node that has both an ID and a label.
    """

    latent: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)

    __hash__ = Graph.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and _get_structure(self) == _get_structure(other)

    @classmethod
    def from_graph(cls, graph: Graph) -> AnnotatedGraph:
        """Return a copy of `graph`, which has no node roles unless `graph` has them."""
        return cls(**vars(graph))

    def match_columns(self, columns: Sequence[str], lags: int = 0) -> dict[str, str]:
        """Return a mapping from each of `columns` that matches a non-latent node to that node.

        An exact name matches first, then a name that differs only in case or separators, then an
        alias. If `lags` is positive, a node `x_lag1` also lets the column `x` match, as `x`.
        """
        nodes = [node for node in self.variables if node not in self.latent]
        unlagged_names = [parse_lagged_name(node)[0] for node in nodes]
        nodes += [name for name in unlagged_names if lags and name not in self.variables]
        matches = {column: column for column in columns if column in nodes}
        for names in ({node: node for node in nodes}, self.aliases):
            unmatched = [node for node in nodes if node in names and node not in matches.values()]
            node_by_key = {_to_match_key(names[node]): node for node in unmatched}
            for column in columns:
                if column not in matches and _to_match_key(column) in node_by_key:
                    matches[column] = node_by_key.pop(_to_match_key(column))
        return {column: matches[column] for column in columns if column in matches}

    def rename_nodes(self, new_names: Mapping[str, str]) -> AnnotatedGraph:
        """Return a copy, without aliases, in which each key of `new_names` becomes its value."""

        def map_nodes(nodes: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(new_names.get(node, node) for node in nodes))

        def map_edges(edges: tuple[Pair, ...]) -> tuple[Pair, ...]:
            return tuple((new_names.get(x, x), new_names.get(y, y)) for x, y in edges)

        return AnnotatedGraph(
            map_nodes(self.variables),
            map_edges(self.directed),
            map_edges(self.bidirected),
            map_nodes(self.latent),
            map_nodes(self.selected),
            map_nodes(self.exposures),
            map_nodes(self.outcomes),
        )


def _to_match_key(name: str) -> str:
    """Return `name` case-folded, with `_` for separators, so that the node `blood_pressure`
    matches the column `Blood pressure`."""
    return re.sub(r"[\s_.;,()]+", "_", normalize_name(name)).rstrip("_")


def parse_lagged_name(name: str) -> tuple[str, int]:
    """Return the column and the lag in `name`: ("x", 2) for `x_lag2`, and ("x", 0) for `x`."""
    match = _LAGGED_NAME.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def format_lagged_name(column: str, lag: int) -> str:
    """Return the variable name of `column` at `lag`: `x_lag2`, or `x` if `lag` is 0."""
    return f"{column}_lag{lag}" if lag else column


def compute_latent_projection(graph: Graph, observed: list[str], names: tuple[str, ...]) -> Graph:
    """Return the latent projection of `graph` onto the nodes `observed`, renamed to `names`.

    A directed path through latent nodes becomes a directed edge, and a latent common cause becomes
    a bidirected edge. Self-loops are dropped.
    """
    indices = {name: index for index, name in enumerate(observed)}
    latent = [name for name in graph.variables if name not in indices]
    latent_out_edges: nx.DiGraph[str] = nx.empty_graph([*observed, *latent], nx.DiGraph)
    latent_out_edges.add_edges_from((x, y) for x, y in graph.directed if x not in indices)
    reachable = {
        source: [
            indices[n] for n in nx.dfs_preorder_nodes(latent_out_edges, source) if n in indices
        ]
        for source in latent_out_edges
    }
    directed = [(indices[a], y) for a, b in graph.directed if a in indices for y in reachable[b]]
    confounded = [*graph.bidirected, *((name, name) for name in latent)]
    bidirected = [(x, y) for a, b in confounded for x in reachable[a] for y in reachable[b]]
    without_loops = ([(x, y) for x, y in edges if x != y] for edges in (directed, bidirected))
    return Graph.from_indices(names, *without_loops)


@dataclass(frozen=True)
class LatentProjection:
    """The projection of user-specified graphs onto the observed `variables` and the `selected`
    (selection) nodes. A positive `lags` is the maximum lag of a time series."""

    variables: tuple[str, ...]
    selected: tuple[str, ...] = ()
    lags: int = 0

    def __call__(self, graph: Graph) -> Graph:
        """Return the latent projection of `graph`, which is first unrolled if there are lags."""
        observed = tuple(dict.fromkeys([*self.variables, *self.selected]))
        unrolled = self._unroll_in_time(graph) if self.lags else graph
        return compute_latent_projection(unrolled, list(observed), observed)

    def _unroll_in_time(self, graph: Graph) -> Graph:
        """Return `graph` with each edge repeated at every earlier time step, so that unobserved
        earlier steps confound the observed window.

        All lags of a column from `3 * self.lags` on are merged into one node. That may add paths,
        but removes none.
        """
        max_lag, shifts = 3 * self.lags, range(3 * self.lags + 1)
        time_invariant = {
            *self.selected,
            *(name for name in self.variables if format_lagged_name(name, 1) not in self.variables),
        }

        def shift_node(name: str, shift: int) -> str:
            """Return the node `shift` time steps before the node `name`."""
            column, lag = parse_lagged_name(name)
            shifted_lag = 0 if column in time_invariant else min(lag + shift, max_lag)
            return format_lagged_name(column, shifted_lag)

        def repeat_edges(edges: tuple[Pair, ...]) -> tuple[Pair, ...]:
            """Return a copy of each of `edges` for every time shift."""
            return tuple((shift_node(x, n), shift_node(y, n)) for x, y in edges for n in shifts)

        nodes = {shift_node(name, shift) for name in graph.variables for shift in shifts}
        return Graph(tuple(nodes), repeat_edges(graph.directed), repeat_edges(graph.bidirected))
