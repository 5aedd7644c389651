"""A writer for Graphviz's DOT, which represents every link with its marks, line style and label."""

from causal_asp.core.diagram import Link, build_diagram
from causal_asp.core.result_data import ResultData
from causal_asp.report.caveats import describe_proof
from causal_asp.report.formatting import format_probability, format_shown_atoms, get_diagram_title
from causal_asp.report.graphviz import format_dot_attributes, quote_dot_string
from causal_asp.report.links import get_link_remarks
from causal_asp.report.picture import get_link_style, iter_picture_legend


def render_dot(result: ResultData) -> str:
    """Return the diagram of `result` as DOT source, with the status and the legend as comments."""
    diagram = build_diagram(result)
    lines = [
        f"// {get_diagram_title(result)}. {describe_proof(result)}",
        f"// {'; '.join(iter_picture_legend(result, diagram))}",
    ]
    if result.shown:
        lines.append(f"// Shown in the best graph: {format_shown_atoms(result)}")
    lines.append("node [shape=box, style=rounded];")
    # Graphviz would read `&` in a name as the start of an HTML entity, so its label is escaped.
    lines += [
        f"{quote_dot_string(name)}{format_dot_attributes({'label': name if '&' in name else ''})};"
        for name in diagram.variables
    ]
    lines += [
        f"{quote_dot_string(link.x)} -> {quote_dot_string(link.y)}"
        f"{format_dot_attributes(_build_edge_attributes(link))};"
        for link in diagram.links
    ]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _build_edge_attributes(link: Link) -> dict[str, object]:
    """Return the DOT attributes of `link`: its style, and a label with its probability, the sign
    of its strength and any remarks."""
    words = [] if link.probability is None else [format_probability(link.probability)]
    words += [f"({'+' if link.strength > 0 else '-'})"] if link.strength else []
    words += get_link_remarks(link) + (["feedback"] if link.is_feedback else [])
    return get_link_style(link) | {"label": " ".join(words)}
