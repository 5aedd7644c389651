"""The brave and cautious consequences established so far, valid whenever the run stops."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from causal_asp.core.graph import Claim, Kind, list_all_claims
from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import Basis, Feature, Score, Verdict
from causal_asp.core.statements import SCALE

WEAK_MARGIN = SCALE  # a relation has a low margin if contradicting it costs at most this much more


def expand_implied_claims(claims: Iterable[Claim]) -> set[Claim]:
    """Return `claims` together with the claims that they imply about the same pairs.

    For example, an edge implies ancestry and adjacency. Symmetric relations are returned in both
    variable orders.
    """
    implied = set(claims)
    for claim in list(implied):
        x, y = claim.x, claim.y
        if claim.holds and claim.kind in (Kind.EDGE, Kind.CONFOUNDER):
            implied |= {Claim(Kind.LINKED, x, y)}
            implied |= {Claim(Kind.ANCESTOR, x, y)} if claim.kind == Kind.EDGE else set()
        elif not claim.holds and claim.kind in (Kind.ANCESTOR, Kind.LINKED):
            implied.add(Claim(Kind.EDGE, x, y, False))
            if claim.kind == Kind.LINKED:
                implied |= {Claim(Kind.EDGE, y, x, False), Claim(Kind.CONFOUNDER, x, y, False)}
    return implied | {Claim(c.kind, c.y, c.x, c.holds) for c in implied if c.kind.is_symmetric}


class ConsequenceState:
    """What is known so far about each relation over the best-fitting graphs.

    `basis` says which graphs those are. A claim in `possible` holds in at least one of them, and a
    claim in `impossible` holds in none. `counterexamples` maps an ancestor claim to bounds on the
    minimum cost of a graph in which it holds. Where those bounds do not decide it,
    `is_within_margin` may say whether that cost is within `WEAK_MARGIN` of the best.
    """

    def __init__(self, variables: tuple[str, ...], best: Incumbent) -> None:
        self.best = best
        self.basis = Basis.BEST_FIT
        self.possible: set[Claim] = set()
        self.impossible: set[Claim] = set()
        self.excluded: set[Claim] = set()  # the claims that background knowledge rules out
        self.ties: list[Incumbent] = []  # best-fitting graphs with other separation patterns
        self.counterexamples: dict[Claim, Incumbent] = {}
        self.is_within_margin: dict[Claim, bool] = {}
        self._variables = variables

    def apply_background_knowledge(self, knowledge: Knowledge) -> None:
        """Mark as impossible each claim that contradicts `knowledge` or its implications."""
        known = expand_implied_claims(claim for premise in knowledge for claim in premise.claims)
        self.excluded = {claim.negation for claim in known}
        self.impossible |= self.excluded

    def get_verdict(self, claim: Claim) -> Verdict:
        """Return whether `claim` holds in all, some or no best-fitting graphs, if that is known."""
        if claim in self.possible and claim.negation in self.possible:
            return Verdict.SOMETIMES
        if claim.negation in self.impossible:
            return Verdict.ALWAYS
        return Verdict.NEVER if claim in self.impossible else Verdict.UNKNOWN

    def build_features(self, with_scores: bool) -> tuple[Feature, ...]:
        """Return a `Feature` for every relation, with confidence scores if `with_scores`."""
        return tuple(
            self._build_feature(claim, with_scores) for claim in list_all_claims(self._variables)
        )

    def get_cost_bounds(self, claim: Claim) -> tuple[float, float]:
        """Return a lower and an upper bound on the minimum cost of a graph that satisfies `claim`.

        Costs are in thousandths of a weight unit. The upper bound is inf if no such graph is known,
        and the lower bound is inf if none exists.
        """
        lower, upper = self.best.lower_bound, INFINITE_COST
        if incumbent := self.counterexamples.get(claim):
            lower, upper = (
                max(lower, incumbent.lower_bound),
                incumbent.cost if incumbent.graph else upper,
            )
        if claim in self.possible:
            upper = min(upper, self.best.cost)
        return (
            math.inf if lower == INFINITE_COST else lower,
            math.inf if upper == INFINITE_COST else upper,
        )

    def has_low_margin(self, contradiction: Claim) -> bool | None:
        """Return whether a graph within `WEAK_MARGIN` of the best cost satisfies `contradiction`.

        Returns None if that is undecided.
        """
        lower, upper = self.get_cost_bounds(contradiction)
        max_cost = self.best.cost + WEAK_MARGIN
        if upper <= max_cost:
            return True
        return False if lower > max_cost else self.is_within_margin.get(contradiction)

    def _build_feature(self, claim: Claim, with_scores: bool) -> Feature:
        """Return the `Feature` of `claim`. Only ancestor relations get a margin flag and score."""
        verdict, is_low_margin, score = self.get_verdict(claim), None, None
        if claim.kind == Kind.ANCESTOR and verdict in (Verdict.ALWAYS, Verdict.NEVER):
            is_low_margin = self.has_low_margin(
                claim.negation if verdict == Verdict.ALWAYS else claim
            )
        if claim.kind == Kind.ANCESTOR and with_scores:
            forced, forbidden = self.get_cost_bounds(claim), self.get_cost_bounds(claim.negation)
            score = Score((forbidden[0] - forced[1]) / SCALE, (forbidden[1] - forced[0]) / SCALE)
        return Feature(claim.kind, claim.x, claim.y, verdict, is_low_margin, score)


class OptimalGraphs(NamedTuple):
    """What a finished search knows about the optimal graphs of `problem`.

    If `has_separation_patterns` is false, only their cost is known, and not their patterns.
    """

    problem: Problem
    consequences: ConsequenceState
    has_separation_patterns: bool
