"""Reading one causal graph from a file, whose format is detected from its content."""

import os
import re
from pathlib import Path

lazy import networkx as nx

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError
from causal_asp.io import bnlearn_graph, dot_graph, result_json, tetrad_graph
from causal_asp.io.edge_list import ParsedEdge, build_annotated_graph
from causal_asp.io.text import read_text

_GML_START = re.compile(r"[^{\[]*\bgraph\s*\[")
_JSON_START = re.compile(r'\s*\{\s*(?:"[^"]*"\s*:|\}|\Z)')


def read_graph(path: str | os.PathLike[str]) -> AnnotatedGraph:
    """Read a causal graph from a file.

    Parameters
    ----------
    path : str or path-like
        A file in the format of dagitty, Tetrad or bnlearn, or in DOT, GML or JSON, optionally
        gzipped. The format is detected from the content.

    Returns
    -------
    AnnotatedGraph
        The graph. Latent and selection nodes are among its `variables`, and are also listed in
        `latent` and `selected`.

    Raises
    ------
    InputError
        If the file cannot be read or parsed, or has an edge that is not fully oriented.
    """
    path = Path(path)
    text = read_text(path)
    if tetrad_graph.NODES_HEADING.search(text):
        return tetrad_graph.parse_graph(text, path)
    if _GML_START.match(text):
        return _parse_gml(text, path)
    if _JSON_START.match(text):
        return result_json.parse_graph(text, path)
    return bnlearn_graph.parse_graph(text, path) or dot_graph.parse_graph(text, path)


def _parse_gml(text: str, path: Path) -> AnnotatedGraph:
    """Return the graph in `text`, which is GML as networkx, igraph or DoWhy write it.

    `path` names the file in errors.
    """
    try:
        graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label="id")
    except (nx.NetworkXError, AttributeError, IndexError, RecursionError, TypeError) as error:
        raise InputError(f"{path} is not valid GML: {error}.") from error
    nodes = {
        str(node): {"label": str(attributes.get("name", ""))}
        | {key: str(value) for key, value in attributes.items()}
        for node, attributes in graph.nodes.items()
    }
    arrow = "->" if graph.is_directed() else "--"
    edges = [ParsedEdge(str(x), arrow, str(y), "among the edges") for x, y in graph.edges()]
    return build_annotated_graph(nodes, edges, path, use_labels=True)
