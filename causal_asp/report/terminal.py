"""A result as terminal text: effects and findings, the graph, the caveats, and the optimality."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from causal_asp.core.diagram import build_diagram
from causal_asp.core.names import escape_control_characters
from causal_asp.core.result_data import ResultData
from causal_asp.report import caveats, findings, formatting, links, sections
from causal_asp.report.formatting import describe_sign_levels
from causal_asp.report.link_selection import is_past_pair, select_displayed_links

LINE_WIDTH = 100


def render_text(result: ResultData) -> str:
    """Return the plain-text report of `result`, as the CLI prints it."""
    blocks = [
        *map(iter_section_lines, sections.iter_answer_sections(result)),
        *map(iter_section_lines, findings.iter_finding_sections(result)),
        _iter_link_table_lines(result) if result.graph else (),
        *map(iter_section_lines, sections.iter_optional_sections(result)),
        *map(iter_section_lines, caveats.iter_caveat_sections(result)),
        [wrap_paragraph(caveats.describe_proof(result))],
    ]
    if result.violated and not result.fit:
        blocks += [iter_section_lines(sections.build_violated_section(result))]
    return join_blocks(blocks)


def join_blocks(blocks: Iterable[Iterable[str]]) -> str:
    """Join the non-empty `blocks` of lines with blank lines, and escape control characters."""
    return escape_control_characters("\n\n".join(filter(None, map("\n".join, blocks))))


def wrap_paragraph(text: str, prefix: str = "", indent: int = 2) -> str:
    """Wrap `text` to `LINE_WIDTH`, with `prefix` on the first line and `indent` spaces after it."""
    return textwrap.fill(
        formatting.collapse_whitespace(text),
        LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )


def iter_section_lines(section: sections.Section) -> Iterator[str]:
    """Yield the title, the introduction and at most `section.row_limit` rows of `section`."""
    yield formatting.collapse_whitespace(section.title)
    if section.introduction:
        yield wrap_paragraph(section.introduction, "  ")
    rows = section.rows[: section.row_limit]
    width = max((len(label) for label, _ in rows), default=0)
    for label, text in rows:
        yield wrap_paragraph(text, f"  {label:>{width}}  " if width else "  ", width + 4)
    if omitted_count := len(section.rows) - len(rows):
        yield f"  ... and {omitted_count:,} more in the .html and .json outputs"


def _iter_link_table_lines(result: ResultData) -> Iterator[str]:
    """Yield the title, table and legend of the displayed links, and the isolated variables."""
    diagram, omitted_count = select_displayed_links(result)
    yield formatting.get_diagram_title(result)
    header = [["A", "", "B", *links.COLUMN_HEADERS, ""]] if diagram.has_probabilities else []
    yield from _align_columns(header + links.format_link_rows(diagram))
    if omitted_count:
        omitted = formatting.format_count(omitted_count, "more edge")
        yield f"  ... and {omitted}; -o pairs.tsv lists every pair"
    legend = [*links.build_table_legend(diagram), *describe_sign_levels(result)]
    for line in formatting.wrap_legend(legend, LINE_WIDTH - 2):
        yield f"  {line}"
    endpoints = {name for link in build_diagram(result).links for name in (link.x, link.y)}
    if isolated := [
        name
        for name in result.variables
        if name not in endpoints and not is_past_pair(result, name, name)
    ]:
        yield wrap_paragraph(", ".join(isolated), "  No edge found for: ", 4)


def _align_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield each of the link table's `rows` as one line.

    The first three cells (x, symbol, y) are left-aligned and the numbers right-aligned. The last
    cell holds the remarks and is not padded.
    """
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padding = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        link = " ".join(cell + pad for cell, pad in zip(row[:3], padding, strict=False))
        numbers = "".join(
            f"  {pad}{cell}" for cell, pad in zip(row[3:-1], padding[3:], strict=False)
        )
        yield f"  {link}{numbers}   {row[-1]}".rstrip()
