"""Terminal text for `check-graph`: the test of a user's graph and the suggested edits."""

from collections.abc import Iterator
from dataclasses import replace

from causal_asp.core.graph_check import SIGNIFICANCE_LEVEL, GraphCheckData, GraphEdit
from causal_asp.core.result_data import Status
from causal_asp.core.statements import Statement
from causal_asp.report.formatting import format_cost, format_count, format_p_value
from causal_asp.report.prose import render_rows
from causal_asp.report.sections import Section, build_effect_section
from causal_asp.report.terminal import iter_section_lines, join_blocks, wrap_paragraph

MAX_VIOLATED_SHOWN = 15
MAX_ALTERNATIVES_SHOWN = 3


def render_graph_check(check: GraphCheckData) -> str:
    """Return `check` as terminal text: the global test first, then the detailed sections."""
    summary = (wrap_paragraph(text) for _, text in render_rows("graph_check", check=check))
    return join_blocks([summary, *map(iter_section_lines, _iter_sections(check))])


def _iter_sections(check: GraphCheckData) -> Iterator[Section]:
    """Yield the sections of effects, rejected independences, edits and notes, if not empty."""
    cautions = [("caution", "The data reject this graph.")] if check.rejected else []
    if check.selected:
        cautions += [("caution", "The estimate applies only to the selected subpopulation.")]
    for section in map(build_effect_section, check.effects):
        yield replace(section, rows=cautions + section.rows)
    if check.violated:
        rows = [
            (
                format_p_value(i.p_value),
                str(Statement(i.x, i.y, i.given, i.intervened, False, None)),
            )
            for i in check.violated[:MAX_VIOLATED_SHOWN]
        ]
        if omitted_count := len(check.violated) - len(rows):
            rows.append(("", f"... and {omitted_count:,} more with --json"))
        yield Section(
            "Rejected independences",
            "The graph implies these, but the data reject them at a false discovery rate of "
            f"{SIGNIFICANCE_LEVEL:.0%}.",
            rows,
        )
    if check.edits:
        yield Section(
            "Suggested edits",
            "Each edit lowers the cost most, given the edits above it. They were selected on these "
            "data, so the p-values of the edited graphs are optimistic.",
            [(f"{number}.", _format_edit(edit)) for number, edit in enumerate(check.edits, 1)],
        )
    notes = list(check.notes)
    if check.optimum is not None:
        cost = (
            "violates a hard constraint"
            if check.cost is None
            else f"costs {format_cost(check.cost)}"
        )
        best = "The optimum is" if check.status == Status.OPTIMAL else "The best graph found costs"
        notes += [
            f"Your graph {cost}. {best} {format_cost(check.optimum)}. A graph's cost is the total "
            "weight of the conditional-independence constraints it violates, over all tests."
        ]
    if notes:
        yield Section.from_sentences("Notes", notes)


def _format_edit(edit: GraphEdit) -> str:
    """Return `edit` with the cost and global p-value after it, and edits of equal cost."""
    cost = "" if edit.cost is None else f"cost {format_cost(edit.cost)}, "
    alternatives = ", ".join(edit.alternatives[:MAX_ALTERNATIVES_SHOWN])
    test = f"{format_p_value(edit.p_value)} over {format_count(edit.tests, 'test')}"
    return f"{edit.change}: {cost}{test}" + (f" (or {alternatives})" if alternatives else "")
