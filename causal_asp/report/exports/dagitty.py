"""A writer for dagitty's syntax: `pag { A @-> B }` for a summary, `dag { A -> B }` for a graph."""

import re

from causal_asp.core.diagram import Link, build_diagram
from causal_asp.core.errors import warn_format_loss
from causal_asp.core.result_data import ResultData
from causal_asp.report.exports.format_losses import select_solid_links
from causal_asp.report.formatting import format_shown_atoms

_RESERVED_NAMES = {"graph", "node"}
_ARROWS = {"-->": "->", "<->": "<->", "o->": "@->", "o-o": "@-@", "--o": "--@", "---": "--"}


def render_dagitty(result: ResultData) -> str:
    """Return the diagram of `result` in dagitty's syntax, with its solid links only.

    Whatever the format cannot represent gives a FormatWarning.
    """
    diagram = build_diagram(result)
    node_ids = {name: _quote_string(name) for name in diagram.variables}
    labels = dict.fromkeys(node_ids, "")
    for name in _RESERVED_NAMES.intersection(node_ids):
        safe_name = name
        while safe_name in node_ids:
            safe_name += "_"
        node_ids[name], labels[name] = _quote_string(safe_name), f' [label="{name}"]'
        warn_format_loss(
            f"dagitty reserves the name {name!r}: wrote {safe_name!r}, with the name as its label."
        )
    nodes = [node_ids[name] + labels[name] for name in node_ids]
    edges = [
        f"{node_ids[link.x]} {_ARROWS[link.symbol]} {node_ids[link.y]}{_format_attributes(link)}"
        for link in select_solid_links(diagram, "The dagitty file")
    ]
    # dagitty has no comments, but ignores options that it does not know.
    options = [f"shown={_quote_string(format_shown_atoms(result))}"] if result.shown else []
    body = "".join(f"  {line}\n" for line in [*options, *nodes, *edges])
    return f"{'pag' if diagram.is_summary else 'dag'} {{\n{body}}}\n"


def _format_attributes(link: Link) -> str:
    """Return the attribute list of `link`, with a leading space, or "" if it has no probability."""
    attributes = f'probability="{link.probability}"{", contested" if link.contested else ""}'
    return "" if link.probability is None else f" [{attributes}]"


def _quote_string(text: str) -> str:
    """Return `text` as a quoted dagitty string.

    dagitty can escape a quote, but neither a control character nor a backslash before a quote. The
    first is replaced by a space and the second is followed by one, with a FormatWarning.
    """
    safe_text = re.sub(r'[\x00-\x1f\x7f]|(?<=\\)(?="|$)', " ", text)
    if safe_text != text:
        warn_format_loss(f"dagitty cannot represent the name {text!r}: wrote {safe_text!r}.")
    return '"' + safe_text.replace('"', '\\"') + '"'
