"""A reader for Tetrad's graph text, which causal-learn also uses, and its rules for names.

Graph Nodes:
A;B;C

Graph Edges:
1. A o-> B
2. B --> C
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError
from causal_asp.io.edge_list import ParsedEdge, build_graph

NODES_HEADING = re.compile(r"^[^\S\n]*Graph\s+Nodes\s*:", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(r"(?:Graph\s+(Nodes|Edges)\s*:(.*)|[\w ]+(?:\(.*\))?:)", re.IGNORECASE)
_EDGE = re.compile(r"(?:\d+\.\s+)?(\S+)\s+([-<o]-[->o]|\.\.\.)\s+(\S+).*")
_LATENT = re.compile(r"^\((.+)\)$")
_NO_EDGE = "..."  # a pair that is adjacent in only some bootstrap samples
_ARROWS = {"-->": "->", "<--": "<-"}


def sanitize_names(variables: Sequence[str]) -> dict[str, str]:
    """Return a mapping from `variables` to distinct names that are valid in Tetrad's format.

    Whitespace, commas, semicolons and enclosing parentheses, which mark a latent variable, become
    `_`. Further underscores are appended to avoid collisions.
    """
    safe_names: dict[str, str] = {}
    for name in variables:
        safe_name = re.sub(r"[\s;,]", "_", _LATENT.sub(r"_\1_", name))
        while safe_name != name and (safe_name in variables or safe_name in safe_names.values()):
            safe_name += "_"
        safe_names[name] = safe_name
    return safe_names


def parse_graph(text: str, path: Path) -> AnnotatedGraph:
    """Return the graph in `text`, which is in Tetrad's format. `path` names the file in errors.

    Sections other than nodes and edges, such as attributes and triples, are skipped.
    """
    variables: list[str] = []
    edges: list[ParsedEdge] = []
    sections = [""]
    for line_number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if heading := _HEADING.fullmatch(line):
            sections.append((heading[1] or "").lower())
            line = (heading[2] or "").strip()
        if not line or (line.startswith(("#", "//")) and not re.fullmatch(r"[^\s;]+;\S+", line)):
            continue
        if sections[-1] == "nodes":
            variables += re.findall(r"[^\s;,]+", line)
        elif sections[-1] == "edges":
            edge = _EDGE.fullmatch(line)
            if not edge:
                raise InputError(
                    f"{path}, line {line_number}: expected an edge such as '1. A --> B', "
                    f"not {line!r}."
                )
            if (arrow := _ARROWS.get(edge[2], edge[2])) != _NO_EDGE:
                edges.append(ParsedEdge(edge[1], arrow, edge[3], f"line {line_number}"))
    if "edges" not in sections:
        raise InputError(f"{path} has no line 'Graph Edges:'.")
    # Tetrad puts a latent variable in parentheses among the nodes, but not in the edges.
    endpoints = {name for edge in edges for name in (edge.x, edge.y)}
    latent = {n: n[1:-1] for n in variables if n not in endpoints and _LATENT.match(n)}
    graph = build_graph([latent.get(name, name) for name in variables], edges, path)
    return replace(graph, latent=tuple(latent.values()))
