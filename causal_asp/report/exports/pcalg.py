"""A writer for pcalg's adjacency matrix of a PAG, `amat.pag`, as CSV."""

import csv

import pandas as pd

from causal_asp.core.diagram import Mark, build_diagram
from causal_asp.core.errors import warn_format_loss
from causal_asp.core.result_data import ResultData
from causal_asp.io.text import escape_formula
from causal_asp.report.exports.format_losses import select_simple_graph_links

_MARK_CODES = {Mark.CIRCLE: 1, Mark.ARROW: 2, Mark.TAIL: 3}


def render_pcalg(result: ResultData) -> str:
    """Return the solid links of `result` as a CSV matrix with named rows and columns.

    Row i, column j holds the code of the mark at j on the link between i and j, or 0 for no link.
    Whatever the format cannot represent gives a FormatWarning.
    """
    diagram = build_diagram(result)
    matrix = pd.DataFrame(0, index=diagram.variables, columns=diagram.variables)
    for link in select_simple_graph_links(diagram, "A pcalg matrix"):
        matrix.at[link.x, link.y] = _MARK_CODES[link.at_y]
        matrix.at[link.y, link.x] = _MARK_CODES[link.at_x]
    if result.shown:
        warn_format_loss("A pcalg matrix cannot represent the shown atoms, and omits them.")
    escaped_names = {
        name: escape_formula(name) for name in diagram.variables if escape_formula(name) != name
    }
    for name, escaped in escaped_names.items():
        warn_format_loss(
            f"A spreadsheet would evaluate {name!r} as a formula, so the CSV has {escaped!r}."
        )
    matrix = matrix.rename(index=escaped_names, columns=escaped_names)
    return matrix.to_csv(quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
