"""Running the Graphviz library bundled with pygraphviz, and escaping text for DOT."""

import html
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from rich.cells import cell_len, chop_cells
lazy from matplotlib import get_data_path
lazy from matplotlib.font_manager import findSystemFonts
lazy from matplotlib.ft2font import FT2Font

from causal_asp.core.errors import InputError
from causal_asp.report.formatting import collapse_whitespace

MAX_LABEL_WIDTH = 18  # in character cells, of which a wide (CJK) character takes two
# Run in a subprocess, since the C library writes to standard error and cannot be interrupted.
_DRAW_SCRIPT = """import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog=sys.argv[2]))"""
_FONTCONFIG_TEMPLATE = """<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>
<dir>{}</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>"""


def run_graphviz(source: str, output_format: str, engine: str) -> bytes:
    """Lay out the DOT text `source` with `engine` (such as "dot") and render it as `output_format`.

    Matplotlib's fonts are added to the font path, since a server may have no others. Raises
    `InputError` if Graphviz fails.
    """
    with tempfile.TemporaryDirectory() as directory:
        config_path = Path(directory, "fonts.conf")
        font_directory = html.escape(f"{get_data_path()}/fonts/ttf")
        config_path.write_text(_FONTCONFIG_TEMPLATE.format(font_directory), "utf-8")
        process = subprocess.run(
            [sys.executable, "-P", "-c", _DRAW_SCRIPT, output_format, engine],
            input=source.encode(),
            capture_output=True,
            env={"FONTCONFIG_FILE": str(config_path), **os.environ},
            start_new_session=True,  # so that Ctrl-C does not abort an output being written
        )
    if process.returncode:
        stderr_tail = collapse_whitespace(process.stderr.decode(errors="replace"))[-200:]
        raise InputError(f"Graphviz failed with status {process.returncode}: {stderr_tail}")
    return process.stdout


def quote_dot_string(text: str) -> str:
    """Return `text` as a DOT string literal, with backslashes and double quotes escaped."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def format_dot_attributes(values: Mapping[str, object]) -> str:
    """Return `values` as a DOT attribute list, omitting those whose value is the empty string.

    A newline ends a centred line, and a carriage return a left-justified one. `&` is escaped,
    since Graphviz would otherwise draw "&lt;" in a label as "<".
    """
    attributes = ", ".join(
        f"{key}={quote_dot_string(str(value).replace('&', '&amp;'))}"
        for key, value in values.items()
        if value != ""
    )
    attributes = attributes.replace("\n", "\\n").replace("\r", "\\l")
    return f" [{attributes}]" if attributes else ""


def wrap_label(name: str) -> list[str]:
    """Split `name` into lines of about `MAX_LABEL_WIDTH` cells.

    Lines break after a space, `_`, `/` or `-`. Only a much longer word is split in the middle.
    """
    lines = [""]
    for word in re.split(r"(?<=[ _/-])", collapse_whitespace(name)):
        is_too_long = cell_len(word) > MAX_LABEL_WIDTH + 6
        for chunk in chop_cells(word, MAX_LABEL_WIDTH) if is_too_long else [word]:
            if lines[-1] and cell_len(lines[-1] + chunk.rstrip()) > MAX_LABEL_WIDTH:
                lines.append("")
            lines[-1] += chunk
    return [line.strip() or " " for line in lines]  # an empty line can crash Graphviz


def find_missing_glyphs(names: Iterable[str]) -> set[str]:
    """Return the characters of `names` for which no installed font has a glyph."""
    missing = {character for name in names for character in name if not character.isascii()}
    # Matplotlib's cached font list would miss a font that was just installed.
    for path in [f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", *findSystemFonts()]:
        with suppress(OSError, RuntimeError):  # a corrupt font file
            if missing and "LastResort" not in path:  # it has a placeholder for every character
                font = FT2Font(path)
                missing = {char for char in missing if not font.get_char_index(ord(char))}
    return missing
