"""The mapping from the suffix of an output file to the function that renders its format."""

from collections.abc import Callable
from pathlib import Path

from causal_asp.core.errors import InputError
lazy from causal_asp.core.result_data import ResultData
lazy from causal_asp.io import result_json_writer
lazy from causal_asp.report import html, picture
lazy from causal_asp.report.exports import dagitty, dot, pair_table, pcalg, tetrad

type Renderer = Callable[[ResultData], str | bytes]

# Lambdas keep the imports lazy. A longer suffix comes before any that it ends with.
_RENDERERS: dict[tuple[str, ...], Renderer] = {
    (".json",): lambda result: result_json_writer.render_json(result),
    (".html",): lambda result: html.render_html_report(result),
    (".svg",): lambda result: picture.render_picture(result, "svg"),
    (".png",): lambda result: picture.render_picture(result, "png"),
    (".pdf",): lambda result: picture.render_picture(result, "pdf"),
    (".dot", ".gv"): lambda result: dot.render_dot(result),
    (".dagitty", ".dagitty.txt"): lambda result: dagitty.render_dagitty(result),
    (".txt",): lambda result: tetrad.render_tetrad(result),
    (".tsv",): lambda result: pair_table.render_pair_table(result, "\t"),
    (".pairs.csv",): lambda result: pair_table.render_pair_table(result, ","),
    (".csv",): lambda result: pcalg.render_pcalg(result),
}


def get_renderer(path: Path) -> Renderer:
    """Return the function that renders a result in the format that the suffix of `path` names.

    Raise InputError for an unknown suffix.
    """
    for suffixes, renderer in _RENDERERS.items():
        if path.name.lower().endswith(suffixes):
            return renderer
    known_suffixes = ", ".join([*suffixes for suffixes in _RENDERERS])
    raise InputError(
        f"Cannot infer the output format of {path}. Its suffix must be one of {known_suffixes}."
    )
