"""Conversion of a diagram to the graph objects of networkx and causal-learn."""

from typing import Any

import networkx as nx

from causal_asp.core.diagram import Diagram, Link
from causal_asp.core.result_data import Verdict
from causal_asp.report.exports.format_losses import select_simple_graph_links

# The attribute of `Link` from which each networkx edge attribute is copied.
_LINK_ATTRIBUTES = {
    **{name: name for name in ("solid", "contested", "frequency", "probability", "strength")},
    **{f"{flag}_source": f"{flag}_x" for flag in ("weak", "presumed")},
    **{f"{flag}_target": f"{flag}_y" for flag in ("weak", "presumed")},
    "source_causes_target": "forth",
    "target_causes_source": "back",
}


def to_networkx(diagram: Diagram, shown: tuple[str, ...] = ()) -> nx.MultiDiGraph[str]:
    """Return `diagram` as a multigraph with one edge per link, keyed by the link's symbol.

    Only the key `-->` means that the source causes the target. `shown`, the atoms of a user's
    `#show`, become a graph attribute.
    """
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(is_summary=diagram.is_summary)
    if shown:
        graph.graph["shown"] = " ".join(shown)
    graph.add_nodes_from(diagram.variables)
    for link in diagram.links:
        attributes = {
            "at_source": link.at_x.value,
            "at_target": link.at_y.value,
            "linked": _get_link_verdict(link).value,
            **{name: getattr(link, source) for name, source in _LINK_ATTRIBUTES.items()},
        }
        # networkx's own writers accept neither enums nor None.
        attributes = {name: value for name, value in attributes.items() if value is not None}
        graph.add_edge(link.x, link.y, key=link.symbol, **attributes)
    return graph


def _get_link_verdict(link: Link) -> Verdict:
    """Return a verdict for `link` that cannot contradict its probability: `always` for a finding,
    and otherwise `sometimes`. Without a probability, return `link.verdict`."""
    if link.probability is None:
        return link.verdict
    return Verdict.ALWAYS if link.is_sure else Verdict.SOMETIMES


def to_causal_learn(diagram: Diagram) -> Any:
    """Return the solid links of `diagram` as a causal-learn GeneralGraph.

    Raise ImportError if causal-learn is not installed, and InputError if a pair has several edges.
    """
    try:
        from causallearn.graph import Edge, Endpoint, GeneralGraph, GraphNode
    except ImportError as error:
        raise ImportError("to_causal_learn needs causal-learn: pip install causal-learn") from error

    nodes = {name: GraphNode.GraphNode(name) for name in diagram.variables}
    graph = GeneralGraph.GeneralGraph(list(nodes.values()))
    for link in select_simple_graph_links(diagram, "A causal-learn graph"):
        endpoints = (Endpoint.Endpoint[mark.name] for mark in (link.at_x, link.at_y))
        graph.add_edge(Edge.Edge(nodes[link.x], nodes[link.y], *endpoints))
    return graph
