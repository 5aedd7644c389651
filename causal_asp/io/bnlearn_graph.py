"""A reader for bnlearn's three graph notations: model string, arc table and adjacency matrix.

bnlearn's blacklists and whitelists are arc tables too.

    [A][C][B|A:C]      from,to      ,A,B
                       A,B          A,0,1
                       C,B          B,0,0
"""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Pair
from causal_asp.core.names import normalize_name, resolve_r_name
from causal_asp.io.edge_list import ParsedEdge, build_graph
from causal_asp.io.text import RowsByLocation, parse_nonempty_rows

_MODEL_STRING = re.compile(r'\s*(?:\[1\] +)?"?((?:\[[^][]+\]\s*)+)"?\s*')
_ARROW = re.compile(r"[<o@]?-{1,3}[>o@]?")
# By the matrix cells (x, y) and (y, x): bnlearn's 0 and 1, then the marks of pcalg's `amat.pag`.
_ARROW_BY_CELL_PAIR = {
    "10": "->",
    "01": "<-",
    "23": "->",
    "32": "<-",
    "22": "<->",
    "21": "@->",
    "12": "<-@",
}
_CODE_BY_CELL = {"false": "0", "true": "1"} | {n + end: n for n in "0123" for end in ("", ".0")}
type Arcs = dict[Pair, str]  # the source location of each (from, to) pair


def _find_endpoint_columns(header: list[str]) -> list[int]:
    """Return the indices in `header` of "from" and "to", or of "source" and "target", or else [].

    The indices are negative, because R writes no heading above its row labels. A row that contains
    an arrow is no header.
    """
    has_arrow = {"->", "<-", "<->"} & {*header}
    headings = [] if has_arrow else [normalize_name(cell) for cell in header]
    pairs = (pair for pair in (("from", "to"), ("source", "target")) if {*pair} <= {*headings})
    return [headings.index(heading) - len(headings) for heading in next(pairs, ())]


def _extract_arcs(rows: RowsByLocation, source: object, known_names: Sequence[str] = ()) -> Arcs:
    """Return the arcs in the table `rows`, each with its location, skipping any title rows.

    Without a from/to header, the last two columns are the endpoints, and the first row counts as
    an arc if it has one of `known_names`. Names in R's spelling are mapped to `known_names`.
    `source` names the table in errors.
    """
    if not rows:
        raise InputError(f"{source} is empty.")
    from_header_on = [*dropwhile(lambda item: not _find_endpoint_columns(item[1]), rows.items())]
    (_, header), *body = from_header_on or rows.items()
    columns, row_widths = _find_endpoint_columns(header), {len(header), len(header) + 1}
    if not columns:
        first_names = {normalize_name(resolve_r_name(cell, known_names)) for cell in header}
        columns, row_widths = [-2, -1], {2, 3}
        if first_names & {*map(normalize_name, known_names)} or not body or any(header[:-2]):
            row_widths, body = {2}, [*rows.items()]
    for location, row in body:
        if len(row) not in row_widths or not all(row[column] for column in columns):
            raise InputError(
                f"{source}, {location}: expected a name under each of 'from' and 'to'."
            )
    x, y = columns
    return {
        (resolve_r_name(row[x], known_names), resolve_r_name(row[y], known_names)): location
        for location, row in body
    }


def parse_arc_list(rows: RowsByLocation, source: str, variables: Sequence[str]) -> Arcs:
    """Return the arcs of the blacklist or whitelist `rows`, each with a text that cites `source`.

    A name that is not among `variables` raises InputError. Self-loops, which R's `expand.grid`
    produces, are dropped.
    """
    arcs = _extract_arcs(rows, source, variables)
    for arc, location in arcs.items():
        check_known_names(sorted(arc), variables, "variable", f"{source}, {location}")
    return {
        (x, y): f"{source}, {location}: {x} -> {y}" for (x, y), location in arcs.items() if x != y
    }


def parse_graph(text: str, path: Path) -> AnnotatedGraph | None:
    """Return the graph in `text`, or None if it is no model string, arc table or adjacency matrix.

    `path` names the file in errors.
    """
    if model := _MODEL_STRING.fullmatch(text):
        families = [re.split(r"\s*[|:]\s*", f) for f in re.findall(r"\[\s*(.*?)\s*\]", model[1])]
        edges = [ParsedEdge(x, "->", y, f"at [{y}]") for y, *parents in families for x in parents]
        return build_graph([family[0] for family in families], edges, path)
    if not (rows := parse_nonempty_rows(text, path)):
        return None
    header, *body = rows.values()
    if any(map(_find_endpoint_columns, [header] if "{" in text else rows.values())):
        return _parse_arc_table(rows, path)
    return _parse_adjacency_matrix(header, body, path)


def _parse_arc_table(rows: RowsByLocation, path: Path) -> AnnotatedGraph:
    """Return the graph of the from/to table `rows`, which was read from `path`.

    An arc that is listed in both directions is undirected, and so an error, unless its row has a
    cell with an arrow.
    """
    arcs, edges = _extract_arcs(rows, path), []
    for (x, y), location in arcs.items():
        arrow = next(filter(_ARROW.fullmatch, rows[location]), "--" if (y, x) in arcs else "->")
        edges.append(ParsedEdge(x, arrow, y, location))
    return build_graph([*arc for arc in arcs], edges, path)


def _parse_adjacency_matrix(
    header: list[str], rows: list[list[str]], path: Path
) -> AnnotatedGraph | None:
    """Return the graph of the adjacency matrix with the column names `header` and the cells `rows`.

    Row labels are optional. Return None if the table is not square or has no valid cell, and raise
    an InputError that names `path` if it is only partly valid.
    """
    size, widths = len(rows), {len(row) for row in rows}
    if size < 2 or len(header) - size not in (0, 1) or widths not in ({size}, {size + 1}):
        return None
    names, row_labels = header[-size:], [row[0] for row in rows]
    if widths == {size} or row_labels == [str(index + 1) for index in range(size)]:
        row_labels = names
    codes = {
        (x, y): _CODE_BY_CELL.get(cell.lower(), "")
        for x, row in zip(row_labels, rows, strict=True)
        for y, cell in zip(names, row[-size:], strict=True)
    }
    if not any(codes.values()):
        return None
    if not all(codes.values()) or sorted(row_labels) != sorted(set(names)):
        raise InputError(
            f"{path} is not an adjacency matrix: its rows and columns must have the same names, "
            "and its cells must be 0 or 1, or the marks of pcalg's amat.pag."
        )
    edges = [
        ParsedEdge(x, _ARROW_BY_CELL_PAIR.get(code + codes[y, x], "--"), y, f"row {x}")
        for (x, y), code in codes.items()
        if code != "0"
    ]
    return build_graph(names, edges, path)
