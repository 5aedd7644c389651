"""The table of a diagram's links (edges with endpoint marks), and its legend."""

from causal_asp.core.diagram import MEDIAN_THRESHOLD, Diagram, Link
from causal_asp.core.result_data import Verdict
from causal_asp.report.formatting import collapse_whitespace, format_probability, join_with_and

# The trailing space aligns a header with numbers that may be followed by `*`.
COLUMN_HEADERS = ["P(adjacent) ", "strength ", "P(A causes B) ", "P(B causes A) "]
CONTESTED_LEGEND = "the best-fitting graphs contradict the posterior probability"
BOUNDARY_LEGEND = "may be due to a column that was not selected"
UNTESTED_LEGEND = "the pair's tests had no answer or no power"
UNCONVERGED_LEGEND = "the MCMC chains do not establish the probability of adjacency"
_PROBABILITY_LEGEND = [
    "P: posterior probability",
    "adjacent: no conditioning set separates the pair",
    "strength: standardised total effect, or partial correlation if the direction is uncertain",
]
_EDGE_MEANINGS = {"-->": "is a direct cause of", "<->": "shares a latent confounder with"}
_PAG_EDGE_MEANINGS = {
    "-->": "is an ancestor (direct or indirect cause) of",
    "o->": "may be an ancestor of, and is not a descendant of",
    "<->": "neither is an ancestor of the other",
    "o-o": "direction undetermined",
    "--o": "is an ancestor of, and may be a descendant of",
    "---": "each is an ancestor of the other (feedback)",
}


def get_symbol_meanings(diagram: Diagram) -> dict[str, str]:
    """Return the meaning of each edge symbol, such as `o->`, that occurs in `diagram`."""
    used_symbols = {link.symbol for link in diagram.links}
    meanings = _PAG_EDGE_MEANINGS if diagram.is_summary else _EDGE_MEANINGS
    return {symbol: meaning for symbol, meaning in meanings.items() if symbol in used_symbols}


def build_table_legend(diagram: Diagram) -> list[str]:
    """Return one legend entry for each symbol, remark and column in the link table of `diagram`."""
    links, meanings = diagram.links, get_symbol_meanings(diagram)
    entries = [f"{symbol} {meaning}" for symbol, meaning in meanings.items()]
    dashed = f"? P(adjacent) is {MEDIAN_THRESHOLD} or less"
    is_used = {
        dashed if diagram.has_probabilities else "? not adjacent in every graph, or undecided": (
            any(not link.solid for link in links)
        ),
        f"contested: {CONTESTED_LEGEND}": any(link.contested for link in links),
        f"boundary: {BOUNDARY_LEGEND}": any(link.at_rim for link in links),
        f"untested: {UNTESTED_LEGEND}": any(link.untested for link in links),
        f"unconverged: {UNCONVERGED_LEGEND}": any(link.unconverged for link in links),
        "%: bootstrap frequency of the adjacency": any(
            link.frequency is not None for link in links
        ),
    }
    entries += [entry for entry in is_used if is_used[entry]]
    return [*entries, *_PROBABILITY_LEGEND] if diagram.has_probabilities else entries


def format_link_rows(diagram: Diagram) -> list[list[str]]:
    """Return one table row per link of `diagram`, the most probable first.

    Links that are findings keep their order. See `_format_link_cells` for the columns.
    """
    links = sorted(
        diagram.links,
        key=lambda link: (not link.solid, 0 if link.is_sure else 1 - (link.probability or 0)),
    )
    return [_format_link_cells(link) for link in links]


def get_link_remarks(link: Link) -> list[str]:
    """Return the flags of `link`, such as "contested", and its bootstrap frequency."""
    return [
        *(["contested"] if link.contested else []),
        *(["boundary"] if link.at_rim else []),
        *(["untested"] if link.untested else []),
        *(["unconverged"] if link.unconverged else []),
        *([] if link.frequency is None else [f"{link.frequency:.0%}"]),
    ]


def _format_link_cells(link: Link) -> list[str]:
    """Return the cells of `link`: x, symbol, y, any numbers of `COLUMN_HEADERS`, and remarks."""
    symbol = link.symbol if link.solid else f"{link.symbol[0]}?{link.symbol[2]}"
    cells, remarks = [link.x, symbol, link.y], get_link_remarks(link)
    if link.probability is not None:
        cells += [
            _format_probability_cell(link.probability),
            "" if link.strength is None else f"{link.strength:+.2f} ",
            _format_probability_cell(link.forth, link.presumed_x),
            _format_probability_cell(link.back, link.presumed_y),
        ]
    elif link.verdict != Verdict.ALWAYS and not link.untested:
        is_sometimes = link.verdict == Verdict.SOMETIMES
        remarks.insert(0, "adjacent in some graphs" if is_sometimes else "adjacency undecided")
    endpoints = (link.x, link.weak_x), (link.y, link.weak_y)
    if low_margin_names := [name for name, has_low_margin in endpoints if has_low_margin]:
        remarks.append(f"low margin at {join_with_and(low_margin_names)}")
    return [*map(collapse_whitespace, [*cells, "; ".join(remarks)])]


def _format_probability_cell(probability: float | None, is_prior_driven: bool = False) -> str:
    """Return `probability` followed by `*` if `is_prior_driven`, else by a space; "" for None."""
    if probability is None:
        return ""
    return format_probability(probability) + ("*" if is_prior_driven else " ")
