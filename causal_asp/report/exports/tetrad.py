"""A writer for Tetrad's graph text, which causal-learn also reads."""

from collections import Counter

from causal_asp.core.diagram import Diagram, build_diagram
from causal_asp.core.errors import warn_format_loss
from causal_asp.core.graph import Graph
from causal_asp.core.result_data import ResultData
from causal_asp.io.tetrad_graph import sanitize_names
from causal_asp.report.exports.format_losses import select_solid_links
from causal_asp.report.formatting import format_shown_atoms


def render_tetrad(result: ResultData) -> str:
    """Return the diagram of `result` in Tetrad's format, with any shown atoms as an attribute.

    Whatever the format cannot represent gives a FormatWarning.
    """
    diagram = build_diagram(result)
    tailed_link_counts = Counter(
        frozenset((link.x, link.y)) for link in diagram.links if "--" in link.symbol
    )
    if max(tailed_link_counts.values(), default=0) > 1:
        warn_format_loss(
            "The Tetrad file has a two-cycle, of which causal-learn's reader keeps one edge."
        )
    shown = f"\nGraph Attributes:\nShown: {format_shown_atoms(result)}\n" if result.shown else ""
    return _format_diagram(diagram) + shown


def format_tetrad_graph(graph: Graph) -> str:
    """Return `graph` in Tetrad's format, including its two-cycles and bidirected edges."""
    return _format_diagram(Diagram.from_graph(graph))


def _format_diagram(diagram: Diagram) -> str:
    """Return Tetrad's node and edge sections for the solid links of `diagram`.

    Names that the format does not allow are changed, with a FormatWarning.
    """
    names = sanitize_names(diagram.variables)
    if changes := [f"{old!r} as {new!r}" for old, new in names.items() if old != new]:
        warn_format_loss(
            "Tetrad names cannot contain spaces, commas, semicolons or enclosing parentheses: "
            f"wrote {', '.join(changes)}."
        )
    edges = [
        f"{number}. {names[link.x]} {link.symbol} {names[link.y]}"
        for number, link in enumerate(select_solid_links(diagram, "The Tetrad file"), 1)
    ]
    return "\n".join(["Graph Nodes:", ";".join(names.values()), "", "Graph Edges:", *edges, ""])
