"""The report's findings: the causal relations that a result supports well enough to state.

`core.diagram.get_finding` defines a finding. Probable causes that are none are listed apart.
"""

from collections.abc import Iterator, Sequence

from causal_asp.core import diagram
from causal_asp.core.diagram import (
    FeatureIndex,
    get_evidence_source,
    get_finding,
    get_majority_probability,
    get_withholding_reason,
    has_probabilities,
    is_prior_driven,
)
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.result_data import Feature, ResultData, Verdict
from causal_asp.report.formatting import (
    covers_all_optima,
    describe_sign_levels,
    describe_verdict_scope,
    format_claim,
    format_probability,
    is_significant,
    join_with_and,
)
from causal_asp.report.link_selection import get_outcomes, is_past_pair
from causal_asp.report.sections import Section

MAX_FINDINGS_SHOWN, MAX_CONTESTED_SHOWN = 12, 4
_CAUSE_DEFINITION = 'A "cause" is an ancestor in the graph, direct or indirect.'


def is_reported_finding(feature: Feature, result: ResultData) -> bool:
    """Return whether `feature` is an ancestor or confounder relation to state as a finding.

    Latent confounders also absorb model misspecification, so a high posterior probability is not
    enough for one: it must also be proved to occur in every optimal graph of `result`.
    """
    if feature.kind == Kind.CONFOUNDER and feature.probability not in (None, 1):
        is_proved = feature.verdict == Verdict.ALWAYS and covers_all_optima(result)
        return get_evidence_source(feature) == "data" and is_proved
    return feature.kind in (Kind.ANCESTOR, Kind.CONFOUNDER) and bool(get_finding(feature))


def iter_finding_sections(result: ResultData) -> Iterator[Section]:
    """Yield the sections of findings, withheld causes and contested relations, where they apply."""
    features = [f for f in result.features if not is_past_pair(result, f.x, f.y)]
    findings = [f for f in features if is_reported_finding(f, result)]
    rows = [("", sentence) for sentence in _iter_finding_sentences(result, findings)]
    significant_pairs = {(e.x, e.y) for e in result.effects if is_significant(e)}
    estimated = [
        f"{f.x} causes {f.y}"
        for f in result.features
        if f.kind == Kind.ANCESTOR and (f.x, f.y) in significant_pairs and not get_finding(f)
    ]
    graphs = describe_verdict_scope(result)
    criterion, introduction = f"that hold in all {graphs}", _CAUSE_DEFINITION
    if has_probabilities(result):
        criterion = f"with a posterior probability of {diagram.FINDING_THRESHOLD} or more"
        introduction += (
            "; ".join([" Signs refer to the total effect", *describe_sign_levels(result)]) + "."
        )
    if features:
        title = f"Findings: causal relations {criterion}"
        introduction = (
            introduction if rows else "None from the graph alone." if estimated else "None."
        )
        if estimated:
            introduction += " Separately, the effect estimates above are evidence that "
            introduction += f"{join_with_and(estimated)}."
        yield Section(title, introduction, rows, MAX_FINDINGS_SHOWN)
    withheld = [
        (format_probability(f.probability or 0), f"whether {f.x} causes {f.y}: {reason}")
        for f in sorted(features, key=lambda f: -(f.probability or 0))
        if f.kind == Kind.ANCESTOR and (f.probability or 0) > diagram.MEDIAN_THRESHOLD
        if (reason := get_withholding_reason(f))
    ]
    if withheld:
        yield Section("Probable, but not findings", "", withheld, MAX_CONTESTED_SHOWN)
    contested = filter(_is_reported_as_contested, features)
    if ranked := sorted(contested, key=get_majority_probability, reverse=True):
        yield Section(
            "Contested relations",
            f"The posterior probability favours one answer, and all {graphs} give the other.",
            [*map(_format_contested_row, ranked)],
            MAX_CONTESTED_SHOWN,
        )


def _is_reported_as_contested(feature: Feature) -> bool:
    """Return whether `feature` belongs in the section of contested relations.

    Ancestor relations with a probability near 0.5 do not. Nor do adjacencies that are probable
    enough to be displayed as links, since the link table flags those.
    """
    probability, majority = feature.probability or 0, get_majority_probability(feature)
    is_unlisted = feature.kind == Kind.LINKED and probability < diagram.DISPLAY_THRESHOLD
    is_decisive = feature.kind == Kind.ANCESTOR and majority >= diagram.DIRECTION_THRESHOLD
    return feature.contested and (is_decisive or is_unlisted)


def _iter_finding_sentences(result: ResultData, findings: Sequence[Feature]) -> Iterator[str]:
    """Yield one sentence per cause in `findings`, then one per latent confounder.

    The causes of the user's outcomes come first.
    """
    get_feature, outcomes = FeatureIndex(result), get_outcomes(result)
    names = sorted(result.variables, key=lambda name: name not in outcomes)
    causes = {(f.x, f.y): f for f in findings if f.kind == Kind.ANCESTOR}
    for x in sorted(names, key=lambda x: not any((x, y) in causes for y in outcomes)):
        component = [y for y in names if x == y or {(x, y), (y, x)} <= causes.keys()]
        # Without probabilities to list, one sentence covers a strongly connected component.
        summarised = component if len(component) > 2 and not has_probabilities(result) else []
        if summarised and summarised[0] == x:
            yield f"{join_with_and(component)} cause one another through feedback."
        effects = [
            y + _format_annotation(causes[x, y], bool(get_finding(get_feature(Kind.EDGE, x, y))))
            for y in names
            if (x, y) in causes and y not in summarised
        ]
        if effects:
            yield f"{x} causes {join_with_and(effects)}."
    for feature in findings:
        if feature.kind == Kind.CONFOUNDER:
            claim = Claim(feature.kind, feature.x, feature.y)
            yield f"{format_claim(claim)}{_format_annotation(feature)}."


def _format_annotation(feature: Feature, is_direct: bool = False) -> str:
    """Return the parenthesis after a finding, such as " (0.97, direct, negative effect)", or "".

    `is_direct` says whether the directed edge between the same variables is a finding too.
    """
    parts = []
    if feature.probability == 1:
        parts += ["from background knowledge"]
    elif feature.probability is not None:
        parts += [
            format_probability(feature.probability) + ("*" if is_prior_driven(feature) else "")
        ]
    parts += ["direct"] if is_direct else []
    if feature.strength:
        parts += ["positive effect" if feature.strength > 0 else "negative effect"]
    parts += ["low margin"] if feature.weak and feature.probability is None else []
    return f" ({', '.join(parts)})" if parts else ""


def _format_contested_row(feature: Feature) -> tuple[str, str]:
    """Return the posterior probability of `feature`, and the best-fitting graphs' answer to it."""
    claim = format_claim(Claim(feature.kind, feature.x, feature.y))
    answer = "yes" if feature.verdict == Verdict.ALWAYS else "no"
    return format_probability(feature.probability or 0), f"whether {claim}: the graphs say {answer}"
