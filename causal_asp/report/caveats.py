"""The assumptions and caveats of a result, and the statement of its optimality."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from causal_asp.core.annotated_graph import TIME_ORDER
from causal_asp.core.diagram import get_finding, has_probabilities, is_prior_driven
from causal_asp.core.graph import Kind
from causal_asp.core.result_data import Feature, ResultData, RuleRole, Verdict
from causal_asp.report.formatting import format_count
from causal_asp.report.link_selection import select_displayed_links
from causal_asp.report.prose import render_rows
from causal_asp.report.sections import Section

_RELATION_NOUNS = {Kind.ANCESTOR: "ancestor relation", Kind.LINKED: "adjacency relation"}


def iter_caveat_sections(result: ResultData) -> Iterator[Section]:
    """Yield the section of assumptions and caveats, if `result` has a graph, and then its notes."""
    if result.graph:
        undecided = Counter(f.kind for f in result.features if f.verdict == Verdict.UNKNOWN)
        worst = result.fit.worst if result.fit else None
        rows = render_rows(
            "caveats",
            result=result,
            starred=_find_starred_features(result),
            undecided_counts=[
                format_count(undecided[kind], noun)
                for kind, noun in _RELATION_NOUNS.items()
                if undecided[kind]
            ],
            low_margin_counts=Counter(
                f.weak
                for f in result.features
                if f.kind == Kind.ANCESTOR and f.verdict in (Verdict.ALWAYS, Verdict.NEVER)
            ),
            missed_dependence=replace(worst, dependent=True) if worst else None,
            changes_semantics=_changes_semantics(result),
            assumptions=list(_iter_assumptions(result)),
        )
        yield Section("Caveats and assumptions", "", rows)
    if result.notes:
        yield Section.from_sentences("Notes", result.notes)


def describe_proof(result: ResultData) -> str:
    """Return a paragraph on whether the best graph is proved optimal and what its cost means."""
    costs = sorted(result.other_costs.items(), reverse=True)
    [(_, paragraph)] = render_rows(
        "proof",
        result=result,
        other_costs=[f"{cost:,} at priority {priority}" for priority, cost in costs],
        changes_semantics=_changes_semantics(result),
    )
    return paragraph


def _changes_semantics(result: ResultData) -> bool:
    """Return whether an edit of the encodings in `result` redefines or removes a built-in rule."""
    return any(edit.role in (RuleRole.REDEFINITION, RuleRole.REMOVAL) for edit in result.edits)


def _find_starred_features(result: ResultData) -> list[Feature]:
    """Return the ancestor relations of `result` that the output marks with `*`."""
    diagram, _ = select_displayed_links(result)
    displayed_pairs = {frozenset((link.x, link.y)) for link in diagram.links}
    return [
        f
        for f in result.features
        if f.kind == Kind.ANCESTOR and is_prior_driven(f)
        if get_finding(f) or {f.x, f.y} in displayed_pairs
    ]


def _iter_assumptions(result: ResultData) -> Iterator[str]:
    """Yield what the tests, the background knowledge and the probabilities of `result` assume."""
    yield from result.input.assumptions
    if {*result.input.knowledge} - {TIME_ORDER}:
        yield "your background knowledge"
    if has_probabilities(result) and not _changes_semantics(result):
        yield "a sparse graph"
        # The tests may assume additivity already. Stored results say "effects that add up".
        if not any("add up" in text or "additive" in text for text in result.input.assumptions):
            yield "additive effects"
