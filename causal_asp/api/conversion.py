"""Conversion of user-supplied claims and graphs to the library's types."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import networkx as nx

from causal_asp.core import knowledge
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Graph
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.options import FilePath
from causal_asp.io.claims import parse_claim
lazy from causal_asp.core.annotated_graph import AnnotatedGraph
lazy from causal_asp.io.edge_list import ParsedEdge, build_annotated_graph
lazy from causal_asp.io.graph_file import read_graph

type GraphArgument = Graph | nx.DiGraph  # type: ignore[type-arg]
# The arrow for each edge key of `Result.to_networkx`.
_ARROWS = {f"{x}-{y}": f"{x}-{y}" for x in "<o-" for y in ">o-"} | {"-->": "->", "<--": "<-"}


def parse_claims(claims: str | Claim | Sequence[str | Claim], option_name: str) -> list[Claim]:
    """Return `claims`, one or several, with each string parsed. Errors name `option_name`."""
    return [
        claim if isinstance(claim, Claim) else parse_claim(str(claim), option_name)
        for claim in ([claims] if isinstance(claims, str | Claim) else claims)
    ]


def knowledge_of(
    *claims: str | Claim, tiers: Sequence[Sequence[str]] = (), max_degree: int | None = None
) -> Knowledge:
    """Build background knowledge for the `knowledge` parameter of `learn` and `solve`.

    Parameters
    ----------
    *claims : str | Claim
        Claims that every graph must satisfy, such as 'A causes B' or
        `Claim(Kind.EDGE, "A", "B", holds=False)`.
    tiers : Sequence[Sequence[str]], default ()
        Groups of variables in temporal order, the earliest first. No variable may be an ancestor
        of a variable in an earlier tier.
    max_degree : int | None, default None
        The maximum number of other variables with which a variable may share an edge.

    Returns
    -------
    Knowledge
        One `Premise` for each claim, one for each tier, and one for `max_degree`.
    """
    return knowledge.knowledge_of(
        *parse_claims(claims, "claims"), tiers=tiers, max_degree=max_degree
    )


def convert_networkx(value: Any) -> Any:
    """Return `value` as an `AnnotatedGraph` if it is a networkx graph, and otherwise unchanged.

    An edge is directed, unless its key in a multigraph is another edge symbol, such as `<->`.
    Node attributes that are true, such as `latent=True`, assign the roles that dagitty has.
    """
    if not hasattr(type(value), "is_multigraph"):  # isinstance would import networkx
        return value
    if value.graph.get("is_summary"):
        raise InputError(
            "The networkx graph is a summary of many graphs, not a causal graph. "
            "Use result.one_graph().to_networkx()."
        )
    nodes = {
        str(node): {str(key): str(item) for key, item in data.items() if item is not False}
        for node, data in value.nodes.items()
    }
    multigraph: Any = nx.MultiDiGraph(value)
    default_arrow = "->" if value.is_directed() else "--"
    edges = [
        ParsedEdge(str(x), _ARROWS.get(key, default_arrow), str(y), f"edge {x, y}")
        for x, y, key in multigraph.edges(keys=True)
    ]
    return build_annotated_graph(nodes, edges, Path("The networkx graph"), use_labels=False)


def resolve_graph(graph: GraphArgument | FilePath, parameter_name: str) -> AnnotatedGraph:
    """Return `graph`, read from its file or converted. Errors name `parameter_name`."""
    if isinstance(graph, str | os.PathLike):
        return read_graph(graph)
    if not isinstance(converted := convert_networkx(graph), Graph):
        raise InputError(
            f"{parameter_name} must be a Graph, a networkx graph or a path, "
            f"got {type(graph).__name__}."
        )
    return AnnotatedGraph.from_graph(converted)
