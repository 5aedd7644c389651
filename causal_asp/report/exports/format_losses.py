"""Selecting the links that other tools' graph formats can represent, with a warning per loss."""

from collections import Counter

from causal_asp.core.diagram import FINDING_THRESHOLD, Diagram, Link
from causal_asp.core.errors import InputError, warn_format_loss
from causal_asp.report.formatting import format_count


def select_solid_links(diagram: Diagram, format_name: str) -> list[Link]:
    """Return the solid links of `diagram`, for a format with PAG marks but no styles or labels.

    Each type of information that is lost gives a FormatWarning that starts with `format_name`.
    """
    links = [link for link in diagram.links if link.solid]
    uncertainty = (
        f"contested, unconverged or of probability under {FINDING_THRESHOLD}"
        if diagram.has_probabilities
        else "undetermined within the time limit"
    )
    if any(link.at_rim for link in links):
        uncertainty += ", or at the boundary of the selected columns"
    for count, noun, template in (
        (len(diagram.links) - len(links), "link", "cannot represent dashed links, and omits {}"),
        (
            sum(not link.is_sure for link in links),
            "link",
            f"draws {{}} like any other, though {uncertainty}",
        ),
        (
            sum(link.presumed_x + link.presumed_y for link in links),
            "mark",
            "cannot flag the {} that the data alone were not shown to decide",
        ),
        (
            sum(link.weak_x + link.weak_y for link in links),
            "weak mark",
            "cannot flag the {}, which a nearly optimal graph contradicts",
        ),
        (
            sum(link.is_feedback for link in links),
            "link",
            "has {} with two tails, for feedback. Other tools read that as selection bias",
        ),
    ):
        if count:
            warn_format_loss(f"{format_name} {template.format(format_count(count, noun))}.")
    return links


def select_simple_graph_links(diagram: Diagram, format_name: str) -> list[Link]:
    """Return the solid links of `diagram`, for a format that allows only one edge per pair.

    Raise an InputError that names `format_name` if a pair has several, as in a two-cycle.
    """
    links = select_solid_links(diagram, format_name)
    for (x, y), count in Counter(tuple(sorted((link.x, link.y))) for link in links).items():
        if count > 1:
            raise InputError(
                f"{format_name} allows one edge per pair, but this graph has {count} between {x!r} "
                f"and {y!r}. Use another format, or --features to get the summary graph."
            )
    return links
