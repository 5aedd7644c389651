"""A result's diagram as an SVG, PNG or PDF picture, with causes above their effects."""

from collections.abc import Iterator
from itertools import permutations

import networkx as nx

from causal_asp.core.diagram import (
    FINDING_THRESHOLD,
    MEDIAN_THRESHOLD,
    Diagram,
    FeatureIndex,
    Link,
    Mark,
)
from causal_asp.core.errors import warn_format_loss
from causal_asp.core.graph import Kind
from causal_asp.core.result_data import ResultData, Status
from causal_asp.report import formatting
from causal_asp.report.formatting import describe_sign_levels
from causal_asp.report.graphviz import (
    find_missing_glyphs,
    format_dot_attributes,
    run_graphviz,
    wrap_label,
)
from causal_asp.report.link_selection import (
    MIN_LINK_LIMIT,
    get_outcomes,
    get_variable_lag,
    select_displayed_links,
)
from causal_asp.report.links import (
    BOUNDARY_LEGEND,
    CONTESTED_LEGEND,
    UNCONVERGED_LEGEND,
    UNTESTED_LEGEND,
    get_symbol_meanings,
)

TEXT_COLOUR, LABEL_COLOUR = "#1c2430", "#4a5565"
NODE_COLOUR, EXPOSURE_COLOUR, OUTCOME_COLOUR = "#f1f5fa", "#fde7b0", "#c9e9d2"
# The saturated and the pale colour of a link, by the sign of its strength.
SIGN_COLOURS = {1: ("#1f5fa8", "#86a7cf"), -1: ("#c0392b", "#dc9189"), 0: (TEXT_COLOUR, "#9298a0")}
FONT = "Helvetica,Arial,DejaVu Sans,sans-serif"
# Above this size, a mostly unoriented graph is not layered: layers would suggest a causal order.
MAX_LAYERED_VARIABLES = 15
PAGE_INCHES = 6.5, 9.0
MIN_LEGIBLE_SCALE = 0.55  # for 14-point names, when the picture is scaled to fit the page
LEGEND_WIDTH = 100  # characters
_DOT_DEFAULTS = f"""
graph [nodesep=0.35, ranksep=0.45, pad=0.15, overlap=vpsc, sep="+14", splines=true]
graph [fontname="{FONT}", fontcolor="{LABEL_COLOUR}"]
node [fontname="{FONT}", fontcolor="{TEXT_COLOUR}", fontsize=14]
node [shape=box, style="rounded,filled", height=0.4, width=0.5, fillcolor="{NODE_COLOUR}"]
edge [fontname="{FONT}", fontcolor="{LABEL_COLOUR}", fontsize=11, arrowsize=0.8]
edge [labelfontsize=14]"""
_ARROW_SHAPES = {Mark.TAIL: "none", Mark.CIRCLE: "odot", Mark.ARROW: "normal"}
_GLYPHS = {"-->": "→", "o->": "○→", "<->": "↔", "o-o": "○–○", "--o": "–○", "---": "—"}


def render_picture(result: ResultData, output_format: str = "svg") -> bytes:
    """Return the diagram of `result`, with a legend, in the Graphviz format `output_format`.

    The layout is layered (`dot`). It is force-directed (`neato`) if no variable order is known and
    the graph is too large for a page, or has many variables and mostly unoriented links.
    """
    if output_format != "svg" and (missing := find_missing_glyphs(result.variables)):
        warn_format_loss(
            f"No installed font has {' '.join(sorted(missing))}. Install one, or write .svg."
        )
    diagram, omitted_count = select_displayed_links(result)
    order = _build_known_order(result)
    engine, body = "dot", "\n".join(_iter_dot_statements(result, diagram, order, is_layered=True))
    width, height = _measure_layout(body, engine)
    is_large = min(PAGE_INCHES[0] / width, PAGE_INCHES[1] / height) < MIN_LEGIBLE_SCALE
    is_unoriented = 2 * sum(link.symbol == "o-o" for link in diagram.links) > len(diagram.links)
    if not order.edges and (is_large or (is_unoriented and len(order) > MAX_LAYERED_VARIABLES)):
        engine = "neato"
        body = "\n".join(_iter_dot_statements(result, diagram, order, is_layered=False))
        width, height = _measure_layout(body, engine)
    legend = list(iter_picture_legend(result, diagram, is_labelled=engine == "dot"))
    if get_outcomes(result):
        legend += ["yellow: exposure, green: outcome" if result.effects else "green: outcome"]
    if any(get_variable_lag(result, name) for name in order):
        legend += ["each edge repeats at earlier time steps"]
    if omitted_count:
        legend += [f"not drawn: {formatting.format_count(omitted_count, 'more edge')}"]
    caption = {
        "label": "\r".join([" ", *formatting.wrap_legend(legend, LEGEND_WIDTH), ""]),
        "fontsize": round(9.5 * max(1, width / PAGE_INCHES[0]), 1),
        "dpi": min(300, 3000 // max(width, height)) if output_format == "png" else "",
    }
    source = f"digraph {{\n{body}\ngraph{format_dot_attributes(caption)}\n}}"
    return run_graphviz(source, output_format, engine)


def get_link_style(link: Link) -> dict[str, object]:
    """Return the DOT edge attributes of `link`. An empty string leaves an attribute unset.

    A link with a low-margin or prior-driven mark gets hollow arrowheads or, if it has no
    arrowhead, a `*` at that endpoint.
    """
    is_x_flagged, is_y_flagged = link.presumed_x or link.weak_x, link.presumed_y or link.weak_y
    is_hollow = (is_x_flagged or is_y_flagged) and Mark.ARROW in (link.at_x, link.at_y)
    shapes = _ARROW_SHAPES | ({Mark.ARROW: "onormal"} if is_hollow else {})
    strength = link.strength or 0
    saturated_colour, pale_colour = SIGN_COLOURS[1 if strength > 0 else -1 if strength < 0 else 0]
    return {
        "dir": "both",
        "arrowtail": shapes[link.at_x],
        "arrowhead": shapes[link.at_y],
        "arrowsize": 1.2 if is_hollow else "",
        "taillabel": "*" if is_x_flagged and not is_hollow else "",
        "headlabel": "*" if is_y_flagged and not is_hollow else "",
        "color": saturated_colour if link.is_sure else pale_colour,
        "style": "" if link.solid else "dashed",
        "penwidth": round(1 + 3 * min(abs(strength), 0.6), 1) if link.solid else "",
    }


def _format_link_label(link: Link, is_crowded: bool) -> str:
    """Return the label of `link`: its probability if uncertain, flags and bootstrap frequency.

    Unless `is_crowded`, a negative strength is labelled too, for greyscale printing.
    """
    hides_probability = link.probability is None or link.is_sure or link.at_rim
    parts = [
        "" if hides_probability else formatting.format_probability(link.probability or 0),
        "(−)" if (link.strength or 0) < 0 and link.solid and not is_crowded else "",
        "!" if link.contested else "",
        "untested" if link.untested else "",
        "feedback" if link.is_feedback else "",
        "" if link.frequency is None else f"{link.frequency:.0%}",
    ]
    return f" {' '.join(filter(None, parts))} " if any(parts) else ""


def _measure_layout(body: str, engine: str) -> tuple[float, float]:
    """Return the width and height in inches of the DOT statements `body`, laid out by `engine`."""
    _, _, width, height, *_ = run_graphviz(f"digraph {{{body}}}", "plain", engine).split()
    return float(width), float(height)


def _build_known_order(result: ResultData) -> nx.DiGraph[str]:
    """Return a DAG with an edge x -> y where tiers, lags or the study design put x before y."""
    get_feature = FeatureIndex(result)
    order: nx.DiGraph[str] = nx.DiGraph()
    order.add_nodes_from(result.variables)
    for x, y in permutations(result.variables, 2):
        p_forward, p_backward = (
            get_feature(Kind.ANCESTOR, *pair).probability for pair in ((x, y), (y, x))
        )
        x_lag, y_lag = get_variable_lag(result, x), get_variable_lag(result, y)
        is_earlier = x_lag > y_lag or (x_lag == y_lag and p_backward == 0 and p_forward)
        if is_earlier and not nx.has_path(order, y, x):
            order.add_edge(x, y)
    return order


def _iter_dot_statements(
    result: ResultData, diagram: Diagram, order: nx.DiGraph[str], is_layered: bool
) -> Iterator[str]:
    """Yield the DOT node and edge statements that draw `diagram`.

    The top-to-bottom order extends the DAG `order` by the effects of `result` and then the links,
    and is enforced with invisible edges. Links have labels only if `is_layered`.
    """
    outcomes = get_outcomes(result)
    fills = dict.fromkeys(outcomes, OUTCOME_COLOUR) | {e.x: EXPOSURE_COLOUR for e in result.effects}
    used_names = {*fills, *(name for link in diagram.links for name in (link.x, link.y))}
    layout_order = order.copy()
    layout_order.remove_nodes_from(
        name for name in order if get_variable_lag(result, name) and name not in used_names
    )
    links = sorted(diagram.links, key=lambda link: (link.at_x != Mark.TAIL, -(link.forth or 0)))
    # An outcome goes below every neighbour that it is not known to cause.
    links = [
        link.swap_endpoints() if link.x in outcomes and link.at_x == link.at_y else link
        for link in links
    ]
    for x, y in [(e.x, e.y) for e in result.effects] + [(link.x, link.y) for link in links]:
        layout_order.add_edge(*((y, x) if nx.has_path(layout_order, y, x) else (x, y)))
    node_ids = {name: index for index, name in enumerate(result.variables)}
    yield _DOT_DEFAULTS
    for name in layout_order:
        highlight = {"fillcolor": fills[name], "penwidth": 2} if name in fills else {}
        label = "\n".join(wrap_label(name))
        yield str(node_ids[name]) + format_dot_attributes({"label": label, **highlight})
    for link in diagram.links:
        oriented = link if layout_order.has_edge(link.x, link.y) else link.swap_endpoints()
        label = _format_link_label(link, len(diagram.links) > MIN_LINK_LIMIT) if is_layered else ""
        length = round(2.2 - 2 * min(abs(link.strength or 0), 0.5), 1)
        style = get_link_style(oriented) | {"label": label, "len": length}
        yield f"{node_ids[oriented.x]} -> {node_ids[oriented.y]}{format_dot_attributes(style)}"
    for x, y in nx.transitive_reduction(layout_order).edges:
        if not any({x, y} == {link.x, link.y} for link in diagram.links):
            yield f"{node_ids[x]} -> {node_ids[y]} [style=invis, weight=0]"


def iter_picture_legend(
    result: ResultData, diagram: Diagram, is_labelled: bool = True
) -> Iterator[str]:
    """Yield a legend entry for each symbol and style that the picture of `diagram` uses.

    `is_labelled` says whether the links are drawn with their labels.
    """
    for symbol, meaning in get_symbol_meanings(diagram).items():
        yield f"{_GLYPHS[symbol]} {meaning}"
    yield from sorted(
        {entry for link in diagram.links for entry in _iter_link_legend(link, is_labelled)}
    )
    yield from describe_sign_levels(result)
    if result.sampling and not result.sampling.agreed:
        yield "the MCMC chains did not converge, so the probabilities are imprecise"
    if not diagram.has_probabilities:
        yield formatting.get_diagram_title(result)
        if result.status != Status.OPTIMAL:
            yield "not proved optimal"


def _iter_link_legend(link: Link, is_labelled: bool) -> Iterator[str]:
    """Yield the legend entries for the style of `link`, and for its label if `is_labelled`."""
    if link.strength:
        yield "blue: positive, red: negative, thicker: stronger effect or partial correlation"
    if link.at_rim:
        yield f"pale, with no number: {BOUNDARY_LEGEND}"
    elif link.untested or link.unconverged:
        yield f"pale: {UNTESTED_LEGEND if link.untested else UNCONVERGED_LEGEND}"
    elif not link.is_sure and link.probability is None:
        yield (
            "pale: adjacency undecided when the run stopped"
            if link.solid
            else "dashed: adjacent in only some graphs, or undecided"
        )
    elif not link.is_sure:
        if link.contested:
            yield f"pale{', with !' if is_labelled else ''}: {CONTESTED_LEGEND}"
        else:
            yield f"pale: posterior probability of adjacency under {FINDING_THRESHOLD}"
        if is_labelled:
            yield "number: posterior probability of adjacency"
        if not link.solid:
            yield f"dashed: posterior probability {MEDIAN_THRESHOLD} or less"
    if link.presumed_x or link.presumed_y:
        yield "hollow arrowhead or *: orientation not established by the independence tests alone"
    if link.weak_x or link.weak_y:
        yield f"hollow arrowhead or *: {formatting.LOW_MARGIN_DEFINITION}"
    if link.frequency is not None and is_labelled:
        yield "%: bootstrap frequency of the adjacency"
