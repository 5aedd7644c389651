"""The last step of every graph reader: validating parsed nodes and edges, and building a graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError, check_known_names

Attributes = dict[str, str]


class ParsedEdge(NamedTuple):
    """An edge as it is written in a file. `location`, such as "line 3", is for error messages.

    Only the arrows `->`, `<-` and `<->` are valid in a causal graph.
    """

    x: str
    arrow: str
    y: str
    location: str


class PartialGraphError(InputError):
    """A graph is not fully oriented, as a PAG or a CPDAG is. It has `variables` and `edges`."""

    def __init__(self, message: str, variables: list[str], edges: list[ParsedEdge]) -> None:
        super().__init__(message)
        self.variables, self.edges = variables, edges


def build_graph(
    variables: Sequence[str], edges: Iterable[ParsedEdge], path: Path
) -> AnnotatedGraph:
    """Return the graph on `variables`, without duplicates, that has `edges`.

    Raise an InputError that names `path` if there are no variables, or if an edge has an unknown
    endpoint, is a self-loop, or is neither directed nor bidirected.
    """
    indices = {name: index for index, name in enumerate(dict.fromkeys(variables))}
    if not indices:
        raise InputError(f"{path} names no variables.")
    for x, _, y, location in (edges := list(edges)):
        check_known_names(
            sorted({x, y} - indices.keys()), variables, "variable", f"{path}, {location}"
        )
        if x == y:
            raise InputError(f"{path}, {location}: the edge joins {x!r} to itself.")
    directed, bidirected = list[tuple[int, int]](), list[tuple[int, int]]()
    for x, arrow, y, location in edges:
        if arrow not in ("->", "<-", "<->"):
            raise PartialGraphError(
                f"{path}, {location}: the edge between {x!r} and {y!r} is not fully oriented. "
                "A causal graph has only directed and bidirected edges, so a PAG or a CPDAG "
                "cannot be used.",
                list(indices),
                edges,
            )
        pair = (indices[y], indices[x]) if arrow == "<-" else (indices[x], indices[y])
        (bidirected if arrow == "<->" else directed).append(pair)
    return AnnotatedGraph.from_indices(list(indices), directed, bidirected)


def build_annotated_graph(
    nodes: Mapping[str, Attributes], edges: Iterable[ParsedEdge], path: Path, *, use_labels: bool
) -> AnnotatedGraph:
    """Return the graph of `nodes` and `edges`, with the roles that the node attributes declare.

    All of dagitty's spellings of the roles are recognised, and DoWhy's `observed="no"`. If
    `use_labels` is true and all labels differ, they are the names and the node IDs are aliases;
    otherwise it is the other way round. `path` names the file in errors.
    """

    def find_nodes_with(*keys: str) -> tuple[str, ...]:
        """Return the nodes that have any of the attribute `keys`."""
        return tuple(node for node in nodes if any(key in nodes[node] for key in keys))

    unobserved = (node for node in nodes if nodes[node].get("observed") == "no")
    labels = {node: attributes.get("label") or node for node, attributes in nodes.items()}
    graph = replace(
        build_graph(list(nodes), edges, path),
        latent=(*find_nodes_with("latent", "l", "unobserved", "u"), *unobserved),
        selected=find_nodes_with("selected", "s"),
        exposures=find_nodes_with("exposure", "e", "source"),
        outcomes=find_nodes_with("outcome", "o", "target"),
    )
    aliases = {node: label for node, label in labels.items() if node != label}
    if use_labels and len(set(labels.values())) == len(labels):
        return replace(
            graph.rename_nodes(labels), aliases={label: node for node, label in aliases.items()}
        )
    # dagitty reserves two names. Such a node is written with trailing underscores and a label.
    reserved_names = {
        node: label
        for node, label in labels.items()
        if label in ("graph", "node") and label == node.rstrip("_")
    }
    return replace(graph.rename_nodes(reserved_names), aliases=aliases)
