"""The summary graph of a result, with the endpoint marks of a partial ancestral graph (PAG).

The mark at x on the link to y says whether x is an ancestor of y.

With posterior probabilities, a link is solid if its probability exceeds `MEDIAN_THRESHOLD`, and
dashed if it is at least `DISPLAY_THRESHOLD`. A mark is a circle unless the ancestral relation or
its negation is a finding: see `get_finding`. An untested pair always has a link.

Without probabilities, the graph shows what all optimal graphs agree on: a pair that is linked in
all of them gets a solid link, and a pair that is linked in some gets a dashed one. If a timeout
left the verdict unknown, the link is solid if the best graph found has an edge between the pair.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

from causal_asp.core.errors import NoGraphError
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.result_data import MAX_CONVERGED_R_HAT, Feature, ResultData, Verdict

FINDING_THRESHOLD = 0.9  # the probability from which a relation is reported as a finding
MCSE_MARGIN = 2  # a finding exceeds it by this many Monte Carlo standard errors: a 95% interval
MEDIAN_THRESHOLD = 0.5  # links above it form the median probability graph
DISPLAY_THRESHOLD = 0.2  # links below it are omitted
DIRECTION_THRESHOLD = 0.75  # an ancestral relation from this probability gives a link its strength


class WithholdingReason(StrEnum):
    """Why a relation whose probability reaches `FINDING_THRESHOLD` is not a finding."""

    UNCONVERGED = "the MCMC chains did not converge on it"
    IMPRECISE = "its Monte Carlo error reaches below the threshold"
    PRIOR = "it rests on the prior, since the data were not shown to decide it"


def get_withholding_reason(feature: Feature) -> WithholdingReason | None:
    """Return why the more probable answer to `feature` is not a finding despite its probability.

    Return None if there is no such reason: the probability is missing, too near 0.5, or 0 or 1 by
    proof, or the answer has converged chains and evidence. An adjacency is its own evidence. Other
    relations need all optimal graphs, or nonlinearity or non-Gaussian noise. Features stored
    without `mcse` keep the findings that they were stored with.
    """
    majority = get_majority_probability(feature)
    if feature.mcse is None or not FINDING_THRESHOLD <= majority < 1:
        return None
    is_decided = feature.verdict in (Verdict.ALWAYS, Verdict.NEVER) or feature.shape_evidence
    if not (is_decided or feature.kind == Kind.LINKED):
        return WithholdingReason.PRIOR
    if (feature.r_hat or 1) > MAX_CONVERGED_R_HAT:
        return WithholdingReason.UNCONVERGED
    is_imprecise = round(majority - MCSE_MARGIN * feature.mcse, 9) < FINDING_THRESHOLD
    return WithholdingReason.IMPRECISE if is_imprecise else None


def get_majority_probability(feature: Feature) -> float:
    """Return the posterior probability of `feature` or of its negation, whichever is larger."""
    return max(feature.probability or 0, round(1 - (feature.probability or 0), 9))


def get_finding(feature: Feature) -> bool | None:
    """Return True if `feature` may be reported as present, False if as absent, and otherwise None.

    With a probability, the feature or its negation must reach `FINDING_THRESHOLD`, must not be
    contradicted by all optimal graphs, and must have no `WithholdingReason`. Without one, the
    verdict must be `always` or `never`. A feature at the boundary of a column selection is never a
    finding, and an untested adjacency is never absent.
    """
    if feature.probability is None:
        finding = {Verdict.ALWAYS: True, Verdict.NEVER: False}.get(feature.verdict)
    else:
        is_probable = get_majority_probability(feature) >= FINDING_THRESHOLD
        is_sure = is_probable and not (feature.contested or get_withholding_reason(feature))
        finding = feature.probability > MEDIAN_THRESHOLD if is_sure else None
    return None if feature.at_rim or (feature.untested and not finding) else finding


def get_evidence_source(feature: Feature) -> str | None:
    """Return what supports the finding on `feature`, or None if `get_finding` gives none.

    The source is "knowledge" if the probability is exactly 0 or 1, "data" if all optimal graphs
    agree, and otherwise "shape", for nonlinearity or non-Gaussian noise. For adjacencies, and in
    results of earlier releases, it can be "prior" if only some optimal graphs agree, and
    "unchecked" if the verdict is unknown.
    """
    if get_finding(feature) is None:
        return None
    if feature.probability in (0, 1):
        return "knowledge"
    source = {Verdict.UNKNOWN: "unchecked", Verdict.SOMETIMES: "prior"}.get(feature.verdict, "data")
    return "shape" if feature.shape_evidence and source != "data" else source


def is_prior_driven(feature: Feature) -> bool:
    """Return whether `feature` is a finding that not all optimal graphs were shown to share."""
    return get_evidence_source(feature) in ("shape", "prior", "unchecked")


class Mark(StrEnum):
    """The mark at one endpoint of a `Link`, as in a partial ancestral graph.

    Attributes
    ----------
    TAIL
        This variable is an ancestor of the other one.
    CIRCLE
        It is undetermined whether this variable is an ancestor of the other one.
    ARROW
        This variable is not an ancestor of the other one.
    """

    TAIL = "tail"
    CIRCLE = "circle"
    ARROW = "arrow"


_MARK_BY_FINDING = {True: Mark.TAIL, None: Mark.CIRCLE, False: Mark.ARROW}


@dataclass(frozen=True)
class Link:
    """An edge of a `Diagram`, with a mark at each endpoint.

    Attributes
    ----------
    x, y : str
        The two variables.
    at_x, at_y : Mark
        The marks at `x` and at `y`.
    verdict : Verdict
        Whether the pair is inseparable in all, some or none of the optimal graphs.
    weak_x, weak_y : bool
        Whether a graph within one weight unit of the optimum contradicts the mark. Always False
        if the result has probabilities.
    frequency : float or None
        The fraction of bootstrap replicates in which the pair is inseparable in all optimal
        graphs. None without a bootstrap.
    probability : float or None
        The posterior probability that the pair is inseparable. None without probabilities.
    forth, back : float or None
        The posterior probability that `x` is an ancestor of `y`, and that `y` is one of `x`.
    strength : float or None
        The standardised total effect of the more probable cause if its probability is at least
        0.75, and otherwise a partial correlation. None where `Feature.strength` is.
    presumed_x, presumed_y : bool
        Whether the mark is a finding, although not all optimal graphs were
        shown to agree with it.
    in_best : bool
        Whether the best graph found has an edge between the pair.
    contested : bool
        Whether all optimal graphs contradict the side of 0.5 on which `probability` lies.
    at_rim : bool
        Whether the link may be due to a column that the selection by `around` left out.
    untested : bool
        Whether the link is no finding, and the pair's tests had no answer or no power.
    unconverged : bool
        Whether `probability` is at least 0.9, but its R-hat or Monte Carlo error is too large.
    """

    x: str
    y: str
    at_x: Mark
    at_y: Mark
    verdict: Verdict = Verdict.ALWAYS
    weak_x: bool = False
    weak_y: bool = False
    frequency: float | None = None
    probability: float | None = None
    forth: float | None = None
    back: float | None = None
    strength: float | None = None
    presumed_x: bool = False
    presumed_y: bool = False
    in_best: bool = False
    contested: bool = False
    at_rim: bool = False
    untested: bool = False
    unconverged: bool = False

    @property
    def solid(self) -> bool:
        """Whether the link is drawn solid, and not dashed: its probability exceeds 0.5.

        Without probabilities, its verdict is `always`, or is `unknown` while `in_best` is true.
        """
        if self.probability is not None:
            return self.probability > MEDIAN_THRESHOLD
        return self.verdict == Verdict.ALWAYS or (self.verdict == Verdict.UNKNOWN and self.in_best)

    @property
    def is_sure(self) -> bool:
        """Whether the link is a finding: not `contested`, `at_rim` or `unconverged`, with a
        probability of at least 0.9 or, without probabilities, the verdict `always`."""
        if self.probability is None:
            return self.verdict == Verdict.ALWAYS and not self.at_rim
        return self.probability >= FINDING_THRESHOLD and not (
            self.contested or self.at_rim or self.unconverged
        )

    @property
    def is_feedback(self) -> bool:
        """Whether both marks are tails, so that each variable is an ancestor of the other."""
        return self.at_x == self.at_y == Mark.TAIL

    @property
    def symbol(self) -> str:
        """The link in Tetrad's notation, with `x` on the left, such as `o->`."""
        symbols = {Mark.TAIL: "-", Mark.CIRCLE: "o"}
        return f"{symbols.get(self.at_x, '<')}-{symbols.get(self.at_y, '>')}"

    def swap_endpoints(self) -> Link:
        """Return the same link with `x` and `y`, and all their per-endpoint fields, exchanged."""
        return replace(
            self,
            x=self.y,
            y=self.x,
            at_x=self.at_y,
            at_y=self.at_x,
            weak_x=self.weak_y,
            weak_y=self.weak_x,
            forth=self.back,
            back=self.forth,
            presumed_x=self.presumed_y,
            presumed_y=self.presumed_x,
        )


@dataclass(frozen=True)
class Diagram:
    """A summary graph or a single causal graph, as a list of links with endpoint marks.

    Attributes
    ----------
    variables : tuple of str
        The nodes.
    links : tuple of Link
        The edges, oriented from left to right: `A --> B`, never `B <-- A`.
    is_summary : bool
        True for a summary of many graphs, which has at most one link per pair and whose marks
        denote ancestry. False for a single graph, which has one link per edge: `-->` is then a
        direct cause and `<->` a latent confounder.
    """

    variables: tuple[str, ...]
    links: tuple[Link, ...]
    is_summary: bool

    @property
    def has_probabilities(self) -> bool:
        """Whether any link has a posterior probability."""
        return any(link.probability is not None for link in self.links)

    @classmethod
    def from_graph(cls, graph: Graph) -> Diagram:
        """Return the diagram with one link for each directed or bidirected edge of `graph`."""
        directed = [Link(x, y, Mark.TAIL, Mark.ARROW) for x, y in graph.directed]
        bidirected = [Link(x, y, Mark.ARROW, Mark.ARROW) for x, y in graph.bidirected]
        return cls(graph.variables, (*directed, *bidirected), is_summary=False)


class FeatureIndex:
    """A lookup of the features of a result by kind and ordered pair of variables."""

    def __init__(self, result: ResultData) -> None:
        self._features = {(f.kind, f.x, f.y): f for f in result.features}
        self._features |= {(f.kind, f.y, f.x): f for f in result.features if f.kind.is_symmetric}

    def __call__(self, kind: Kind, x: str, y: str) -> Feature:
        """Return the feature `kind` from `x` to `y`, with an unknown verdict if it is missing."""
        return self._features.get((kind, x, y)) or Feature(kind, x, y, Verdict.UNKNOWN)


def has_probabilities(result: ResultData) -> bool:
    """Return whether any feature of `result` has a posterior probability."""
    return any(feature.probability is not None for feature in result.features)


def get_best_graph(result: ResultData) -> Graph:
    """Return `result.graph`, or raise NoGraphError if the run found no graph."""
    if result.graph is None:
        raise NoGraphError(f"The result has no graph: its status is {result.status}.")
    return result.graph


def build_diagram(result: ResultData) -> Diagram:
    """Return the summary graph of `result`, or its best graph if it has no features."""
    if not result.features:
        return Diagram.from_graph(get_best_graph(result))
    return Diagram(result.variables, tuple(_iter_summary_links(result)), is_summary=True)


def get_bootstrap_frequency(feature: Feature, verdict: Verdict) -> float | None:
    """Return the fraction of bootstrap replicates that gave `verdict` for `feature`, or None if
    there was no bootstrap."""
    return None if feature.frequencies is None else feature.frequencies.get(verdict, 0.0)


def _iter_summary_links(result: ResultData) -> Iterator[Link]:
    """Yield the links of the summary graph of `result`, each with its more probable cause as x.

    A pair is omitted if its link probability is below `DISPLAY_THRESHOLD` or, without
    probabilities, its verdict is `never`, unless it is untested.
    """
    get_feature, best_graph = FeatureIndex(result), get_best_graph(result)
    adjacent_pairs = {frozenset(edge) for edge in best_graph.directed + best_graph.bidirected}
    for x, y in combinations(result.variables, 2):
        linked = get_feature(Kind.LINKED, x, y)
        probability = linked.probability
        is_absent = (
            linked.verdict == Verdict.NEVER
            if probability is None
            else probability < DISPLAY_THRESHOLD
        )
        if is_absent and not linked.untested:
            continue
        x_causes_y, y_causes_x = get_feature(Kind.ANCESTOR, x, y), get_feature(Kind.ANCESTOR, y, x)
        cause = max(x_causes_y, y_causes_x, key=lambda feature: feature.probability or 0)
        link = Link(
            x,
            y,
            _MARK_BY_FINDING[get_finding(x_causes_y)],
            _MARK_BY_FINDING[get_finding(y_causes_x)],
            linked.verdict,
            weak_x=probability is None and bool(x_causes_y.weak),
            weak_y=probability is None and bool(y_causes_x.weak),
            frequency=get_bootstrap_frequency(linked, Verdict.ALWAYS),
            probability=probability,
            forth=x_causes_y.probability,
            back=y_causes_x.probability,
            strength=(
                cause if (cause.probability or 0) >= DIRECTION_THRESHOLD else linked
            ).strength,
            presumed_x=is_prior_driven(x_causes_y),
            presumed_y=is_prior_driven(y_causes_x),
            in_best={x, y} in adjacent_pairs,
            contested=linked.contested,
            at_rim=linked.at_rim,
            untested=linked.untested and not get_finding(linked),
            unconverged=not is_absent and get_withholding_reason(linked) is not None,
        )
        yield min(link, link.swap_endpoints(), key=_rank_orientation)


def _rank_orientation(link: Link) -> tuple[int, float]:
    """Return a sort key that is lower the more probably `link.x` is the cause."""
    return list(Mark).index(link.at_x), -(link.forth or 0)
