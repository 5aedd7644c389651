"""The sections of a result as text cells, independent of the terminal and HTML layouts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from causal_asp.core.diagram import (
    MEDIAN_THRESHOLD,
    FeatureIndex,
    get_bootstrap_frequency,
    get_finding,
)
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.result_data import (
    MAX_CONVERGED_R_HAT,
    BootstrapSummary,
    Effect,
    Explanation,
    Feature,
    ResultData,
    Score,
    Status,
    Verdict,
)
from causal_asp.core.statements import Statement
from causal_asp.report.formatting import (
    format_claim,
    format_cost,
    format_count,
    format_probability,
    format_statement,
)
from causal_asp.report.prose import Row, render_rows

MAX_ATOMS_SHOWN = 40
MAX_UNCONVERGED_FRACTION = 0.05  # of the relations, above which the output starts with a warning


@dataclass(frozen=True)
class Section:
    """A title, an introduction (possibly empty) and rows, the most important row first.

    The terminal shows the first `row_limit` rows, and the HTML report collapses the others. If
    `row_limit` is None, all rows are shown.
    """

    title: str
    introduction: str
    rows: list[Row]
    row_limit: int | None = None

    @classmethod
    def from_sentences(
        cls, title: str, sentences: Iterable[str], row_limit: int | None = None
    ) -> Section:
        """Return a section with no introduction and one unlabelled row for each of `sentences`."""
        return cls(title, "", [("", sentence) for sentence in sentences], row_limit)


def iter_answer_sections(result: ResultData) -> Iterator[Section]:
    """Yield the convergence warning, the conflict of an infeasible `result`, and one section per
    requested effect."""
    relations = [f for f in result.features if f.kind in (Kind.ANCESTOR, Kind.LINKED)]
    unconverged_count = sum((f.r_hat or 1) > MAX_CONVERGED_R_HAT for f in relations)
    if result.sampling and (
        unconverged_count > MAX_UNCONVERGED_FRACTION * len(relations) or not result.sampling.agreed
    ):
        warning = (
            f"R-hat exceeds {MAX_CONVERGED_R_HAT} for {unconverged_count:,} of {len(relations):,} "
            "ancestor and adjacency relations. Their probabilities are imprecise, and they are not "
            "reported as findings."
            if unconverged_count
            else "The posterior probabilities are imprecise (Monte Carlo standard error up to "
            f"about {result.sampling.error:.2f})."
        )
        yield Section("Warning: the MCMC sampler stopped before its chains converged", warning, [])
    if result.conflict:
        title = "Conflict: these hard constraints cannot all hold"
        yield Section.from_sentences(title, result.conflict)
    get_feature = FeatureIndex(result)
    for effect in result.effects:
        yield build_effect_section(effect, get_feature(Kind.ANCESTOR, effect.x, effect.y))


def build_effect_section(effect: Effect, cause: Feature | None = None) -> Section:
    """Return the section that reports `effect`. `cause` is the learned relation that `effect.x` is
    an ancestor of `effect.y`, if there is one."""
    (_, title), (_, headline), *rows = render_rows("effect", effect=effect, cause=cause)
    return Section(title, headline, rows + [("", line) for line in effect.assumption])


def iter_optional_sections(result: ResultData) -> Iterator[Section]:
    """Yield the sections for `--top`, `#show`, `--why`, `--confidence` and `--bootstrap`."""
    if result.solutions:
        yield _build_solutions_section(result)
    if result.shown:
        title = "Shown atoms of the best graph (a graph of equal cost may differ)"
        yield Section.from_sentences(title, result.shown, MAX_ATOMS_SHOWN)
    get_feature = FeatureIndex(result)
    for explanation in result.explanations:
        claim = explanation.claim
        yield _build_explanation_section(explanation, get_feature(claim.kind, claim.x, claim.y))
    if scored := [(feature.score, feature) for feature in result.features if feature.score]:
        yield _build_confidence_section(scored)
    if result.bootstrap:
        yield _build_bootstrap_section(result.bootstrap, result.features)


def format_score(score: Score) -> str:
    """Return the interval `score` as a number, a range, a one-sided bound or "unknown"."""
    low, high = (format_cost(bound + 0.0) for bound in (score.low, score.high))  # avoids "-0.000"
    if score.low == score.high:
        return low
    if math.isinf(score.low):
        return "unknown" if math.isinf(score.high) else f"at most {high}"
    return f"at least {low}" if math.isinf(score.high) else f"{low} to {high}"


def format_run_details(result: ResultData) -> list[Row]:
    """Return a (name, value) row for each non-empty setting and input field, and the timings."""
    timings = {phase: round(seconds, 2) for phase, seconds in result.timings.items()}
    fields = vars(result.settings) | vars(result.input) | {"seconds": timings}
    return [
        (name.replace("_", " "), text)
        for name, value in fields.items()
        if (text := _format_detail(value))
    ]


def _format_detail(value: object) -> str:
    """Return `value` as text, with one line per item of a dict or tuple; "" for None."""
    if isinstance(value, dict):
        value = tuple(f"{key}: {item}" for key, item in value.items())
    return "\n".join(value) if isinstance(value, tuple) else "" if value is None else str(value)


def _format_statement_row(statement: Statement) -> Row:
    """Return the weight of `statement`, or "hard" if it is a hard constraint, and its text."""
    weight = "hard" if statement.weight is None else format_cost(statement.weight)
    return weight, format_statement(statement)


def _get_claim_probability(feature: Feature, holds: bool) -> float | None:
    """Return the posterior probability, if any, of `feature` if `holds`, else of its negation."""
    if feature.probability is None or holds:
        return feature.probability
    return round(1 - feature.probability, 9)


def _format_feature(feature: Feature, holds: bool = True) -> str:
    """Return `feature`, negated unless `holds`, as a sentence with its posterior probability.

    If the probability does not make it a finding, the sentence starts with "whether".
    """
    claim = format_claim(Claim(feature.kind, feature.x, feature.y, holds))
    if (probability := _get_claim_probability(feature, holds)) is None:
        return claim
    prefix = "" if get_finding(feature) == holds else "whether "
    return f"{prefix}{claim} (posterior probability {format_probability(probability)})"


def _build_solutions_section(result: ResultData) -> Section:
    """Return the `--top` section, with the cost and the edges of each of `result.solutions`."""
    rows = []
    for solution in result.solutions:
        edges = [f"{x} -> {y}" for x, y in solution.graph.directed]
        edges += [f"{x} <-> {y}" for x, y in solution.graph.bidirected]
        rows.append((format_cost(solution.cost), ", ".join(edges) or "no edges"))
    introduction = (
        "Graphs are equivalent if they violate the same constraints. Each row has the cost of one "
        "class and one of its graphs; other members may orient the edges differently. "
    )
    if result.status != Status.OPTIMAL:
        introduction += "The run stopped before it proved that no class is missing."
    elif len(rows) < result.settings.top:
        introduction += "There are no other classes."
    else:
        introduction += "It is proved that no other class is cheaper than the last."
    return Section("Cheapest equivalence classes", introduction, rows, row_limit=20)


def _build_explanation_section(explanation: Explanation, feature: Feature) -> Section:
    """Return the `--why` section that lists the constraints and knowledge of `explanation`.

    `feature` is the explained relation, and supplies the posterior probability.
    """
    rows = [*map(_format_statement_row, explanation.statements)]
    rows += [("knowledge", source) for source in explanation.knowledge]
    claim = explanation.claim
    probability = _get_claim_probability(feature, claim.holds)
    [(_, introduction)] = render_rows(
        "explanation", explanation=explanation, probability=probability
    )
    question = "Why" if probability is None or get_finding(feature) == claim.holds else "Whether"
    return Section(f"{question} {format_claim(claim)}", introduction, rows)


def build_violated_section(result: ResultData) -> Section:
    """Return the section of the highest-weight constraints that the best graph violates."""
    return Section(
        "Violated independence constraints",
        f"The best graph violates {result.violated_count:,}. Those with the largest weights:",
        [*map(_format_statement_row, result.violated)],
        row_limit=5,
    )


def _build_confidence_section(scored: list[tuple[Score, Feature]]) -> Section:
    """Return the `--confidence` section for the (score, ancestor relation) pairs `scored`.

    Relations that hold precede those that do not, each by decreasing score. Infinite scores only
    restate the hard constraints, so they come last in each group.
    """
    claims = [(score, feature, True) for score, feature in scored if score.low > 0]
    claims += [(Score(-s.high, -s.low), feature, False) for s, feature in scored if s.high < 0]
    claims.sort(key=lambda claim: (not claim[2], math.isinf(claim[0].low), -claim[0].low))
    rows = [
        (format_score(score), _format_feature(feature, holds))
        for score, feature, holds in claims
        if (probability := _get_claim_probability(feature, holds)) is None
        or probability > MEDIAN_THRESHOLD
    ]
    tie_count = sum(score.low == score.high == 0 for score, _ in scored)
    omitted_counts = {
        "Score 0 (a tie)": tie_count,
        "Sign undecided": len(scored) - len(claims) - tie_count,
        f"Omitted for a posterior probability of {MEDIAN_THRESHOLD} or less": len(claims)
        - len(rows),
    }
    introduction = (
        "Each score is the increase in the minimum cost if the claim is required to be false, or "
        "inf if no graph then exists."
    ) + "".join(
        f" {reason}: {format_count(count, 'relation')}."
        for reason, count in omitted_counts.items()
        if count
    )
    row_limit = min(sum(holds for *_, holds in claims), 20) + 5
    return Section("Confidence scores", introduction, rows, row_limit)


def _build_bootstrap_section(bootstrap: BootstrapSummary, features: tuple[Feature, ...]) -> Section:
    """Return the `--bootstrap` section, which lists `features` by decreasing frequency.

    The frequency of a feature is the proportion of replicates in which its verdict is `always`.
    """
    frequencies = [
        (get_bootstrap_frequency(feature, Verdict.ALWAYS) or 0.0, feature)
        for feature in features
        if feature.kind != Kind.EDGE
    ]
    rows = [
        (f"{frequency:.0%}", _format_feature(f) + ("" if f.verdict == Verdict.ALWAYS else " (*)"))
        for frequency, f in sorted(frequencies, key=lambda pair: -pair[0])
        if frequency or (f.verdict == Verdict.ALWAYS and f.frequencies is not None)
    ]
    introduction = (
        f"{bootstrap.finished:,} of {format_count(bootstrap.requested, 'bootstrap replicate')} "
        f"finished, {bootstrap.unproved:,} of them not proved optimal."
    )
    if rows:
        introduction += (
            " Each row gives the proportion of replicates in which the relation holds in all "
            "best-fitting graphs, with (*) if it does not in the original data."
        )
    return Section("Bootstrap stability", introduction, rows, row_limit=15)
