"""Identification of a total effect by covariate adjustment or by instrumental variables.

An effect is identified if one strategy is valid in all optimal graphs and, where there are
posterior draws, is valid with high posterior probability. The study design comes first: a strategy
adjusts for every earlier variable that leaves it valid, and for no later one. An absent edge that
may be due to low power validates nothing.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from causal_asp.core.diagram import FINDING_THRESHOLD
from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.result_data import (
    DEFAULT_CONFOUNDING_CORRELATION,
    MAX_ADJUSTMENT_SETS,
    Effect,
    IdentificationFailure,
    NameSet,
    Verdict,
)
from causal_asp.core.settings import Model
from causal_asp.stats.effects import adjustment_sets
from causal_asp.stats.effects.adjustment_solver import IdentificationStrategy
from causal_asp.stats.effects.estimation import EffectEstimator, add_slope
from causal_asp.stats.effects.graph_sets import MIN_RELEVANT_PROBABILITY, GraphSet

_POSSIBLE_OBSTACLES = {
    Model.CYCLIC: tuple(IdentificationFailure),
    Model.ACYCLIC: (IdentificationFailure.CONFOUNDING,),
    Model.DAG: (),
}


class EffectIdentifier:
    """Identifies and estimates one effect, as an anytime algorithm.

    `identify_effect` refines a worst-case result step by step, so `estimate_effect` can still be
    called after a timeout.
    """

    def __init__(
        self, graphs: GraphSet, posterior_graphs: GraphSet | None, estimator: EffectEstimator
    ) -> None:
        """Prepare to identify the query of `estimator` over `graphs`, the optimal or user-specified
        graphs. `posterior_graphs` is None if there are no draws.
        """
        self._query, effect = estimator.query, estimator.query.effect
        possible_obstacles = _POSSIBLE_OBSTACLES[graphs.problem.settings.model]
        self._effect = replace(
            effect, averaged=posterior_graphs is not None, obstacles=possible_obstacles
        )
        self._graphs, self._posterior_graphs, self._estimator = graphs, posterior_graphs, estimator
        self._pair = pair = effect.x, effect.y
        self._cause, self._reverse = Claim(Kind.ANCESTOR, *pair), Claim(Kind.ANCESTOR, *pair[::-1])
        # The adjustment set to use if confounding and feedback are assumed absent.
        self._default_set = self._build_default_set(
            (posterior_graphs or graphs).select_covariates(pair)
        )
        self._get_validity = cache(
            lambda strategy: self._compute_probability(
                lambda g: [g.get_validity_literal(pair, strategy)]
            )
        )
        self._strategy: IdentificationStrategy | None = None
        self._unresolved_threats: list[Claim] = []

    def identify_effect(self) -> None:
        """Search for a valid adjustment set, then for instruments, and record the result for
        `estimate_effect`.

        If neither exists, record the obstacles and the assumptions that would identify the effect.
        Raise `DeadlineExceededError` if a graph set's deadline expires.
        """
        graphs, pair = self._graphs, self._pair
        self._update_effect(causes=_compute_verdict(graphs, graphs.get_claim_literal(self._cause)))
        verdict = _compute_verdict(
            graphs,
            graphs.get_identified_literal(pair)
            if self._query.adjust_for is None
            else graphs.get_validity_literal(pair, IdentificationStrategy(self._default_set)),
        )
        if verdict == Verdict.ALWAYS:
            for names in islice(self._iter_minimal_sets(), MAX_ADJUSTMENT_SETS):
                self._try_adjustment_set(names)
        if not self._strategy and graphs.is_excluded(self._cause):
            self._update_effect(identified=verdict, obstacles=())
        elif not self._strategy:
            self._diagnose_failure(verdict)
            if not self._try_instruments():
                self._find_other_sets(verdict)
        reported_sets = self._effect.adjustment_sets or self._effect.other_sets
        self._update_effect(complete=len(reported_sets) < MAX_ADJUSTMENT_SETS)

    def estimate_effect(self) -> Effect:
        """Return the effect with a regression estimate if it is identified, and with a sensitivity
        range otherwise. It is 0 only if background knowledge or the user's graph excludes it.
        """
        effect, estimator, strategy = self._effect, self._estimator, self._strategy
        # Under the user's graph, a valid regression tests the graph.
        is_zero = self._graphs.is_excluded(self._cause) and not (effect.drawn and strategy)
        if is_zero and estimator.observational_samples:
            return replace(effect, estimate=0.0, low=0.0, high=0.0)
        if strategy:
            slope = estimator.get_slope(strategy)
            return add_slope(effect, strategy, slope) if slope else effect
        is_certain_cause = effect.causes == Verdict.ALWAYS and not self._query.is_cause_doubtful
        return estimator.add_sensitivity_range(
            effect, self._default_set, may_be_zero=not is_certain_cause
        )

    def _iter_minimal_sets(self, instruments: NameSet = ()) -> Iterator[NameSet]:
        """Yield the minimal valid sets, given `instruments`, that have no later variable."""
        return adjustment_sets.iter_minimal_valid_sets(
            self._graphs, self._pair, instruments, self._query.later_names
        )

    def _apply_design(self, names: Container[str]) -> NameSet:
        """Return the covariates in `names`, with the earlier variables and no later ones."""
        return tuple(
            z
            for z in self._graphs.get_membership_literals(self._pair)
            if z in self._query.earlier_names or (z in names and z not in self._query.later_names)
        )

    def _build_default_set(self, names: NameSet) -> NameSet:
        """Return the user's adjustment set, or else `names` under the study design."""
        adjust_for = self._query.adjust_for
        return self._apply_design(names) if adjust_for is None else adjust_for

    def _update_effect(self, **fields: Any) -> None:
        """Replace the given `fields` of the current result."""
        self._effect = replace(self._effect, **fields)

    def _compute_probability(self, build_literals: Callable[[GraphSet], list[int]]) -> float | None:
        """Return the posterior probability that all of `build_literals(graph_set)` hold, or None if
        there are no draws.
        """
        if not (graphs := self._posterior_graphs):
            return None
        return round(float(graphs.weights @ graphs.evaluate_literals(build_literals(graphs))), 3)

    def _try_adjustment_set(self, names: NameSet) -> None:
        """Accept the adjustment set `names` or a valid superset, and keep the accepted strategy
        with the narrowest interval.

        The set is rejected if it has threats to validity that neither the data nor background
        knowledge exclude.
        """
        if not (strategies := self._find_valid_extensions(IdentificationStrategy(names))):
            return
        threats = self._find_validity_threats(strategies[0])
        # An oracle has no rows, and misses no dependence.
        if threats and self._estimator.observational_samples:
            self._unresolved_threats = threats
            return
        # In the user's graph all extensions are certainly valid, so precision alone decides.
        candidates = [self._strategy, *(strategies if self._effect.drawn else strategies[:1])]
        self._accept_strategy(min(filter(None, candidates), key=self._estimator.get_interval_width))
        # The posterior may require more covariates than the optimal graphs.
        smallest_set = min(
            (
                s.adjustment_set
                for s in [IdentificationStrategy(names), *strategies]
                if self._is_valid(s)
            ),
            key=len,
        )
        self._update_effect(
            adjustment_sets=tuple(dict.fromkeys([*self._effect.adjustment_sets, smallest_set]))
        )

    def _try_instruments(self) -> bool:
        """Accept the valid instrumental-variable strategy with the narrowest interval, and return
        whether one was accepted.

        Instruments that are valid given the same set are tried jointly and individually. If all are
        weak, their first-stage F statistic is recorded instead.
        """
        graphs, pair, groups = self._graphs, self._pair, dict[NameSet, NameSet]()
        for z in graphs.get_membership_literals(pair):
            if not self._find_validity_threats(
                IdentificationStrategy((), (z,))
            ) and graphs.is_satisfiable_in(
                graphs.listed_graphs[0], [graphs.get_validity_literal(pair, None, (z,))]
            ):
                for names in islice(self._iter_minimal_sets((z,)), 1):
                    groups[names] = (*groups.get(names, ()), z)
        candidates = [
            IdentificationStrategy(names, candidate)
            for names, instruments in groups.items()
            for candidate in (instruments, *zip(instruments))
        ]
        strategies = [
            strategy
            for candidate in dict.fromkeys(candidates)
            for strategy in self._find_valid_extensions(candidate)[:1]
        ]
        if strategy := min(strategies, key=self._estimator.get_interval_width, default=None):
            if self._is_estimable(strategy):
                self._accept_strategy(strategy)
                self._update_effect(
                    instruments=strategy.instruments, adjusted_for=strategy.adjustment_set
                )
            elif slope := self._estimator.get_slope(strategy):
                first_stage_f = slope.regression.first_stage
                self._update_effect(
                    weak_instruments=dict.fromkeys(strategy.instruments, first_stage_f)
                )
        return self._strategy is not None

    def _accept_strategy(self, strategy: IdentificationStrategy) -> None:
        """Record that `strategy` identifies the effect, and clear the obstacles."""
        self._strategy = strategy
        self._update_effect(identified=Verdict.ALWAYS, validity=self._get_validity(strategy))
        self._update_effect(obstacles=(), reversible=False, underpowered=())

    def _is_valid(self, strategy: IdentificationStrategy) -> bool:
        """Return whether `strategy` is valid in all optimal graphs and, if there are draws, with
        high posterior probability.
        """
        literal = self._graphs.get_validity_literal(self._pair, strategy)
        return not self._graphs.is_satisfiable([-literal]) and (
            not self._posterior_graphs or (self._get_validity(strategy) or 0) >= FINDING_THRESHOLD
        )

    def _find_valid_extensions(
        self, minimal_strategy: IdentificationStrategy
    ) -> list[IdentificationStrategy]:
        """Return the valid ones of `minimal_strategy` and its extensions by probable covariates,
        each with the earlier variables. The user's adjustment set replaces all of them.

        The extensions come first, since a redundant covariate costs little precision and an omitted
        one causes bias.
        """
        if self._query.adjust_for is not None:
            strategy = minimal_strategy._replace(adjustment_set=self._query.adjust_for)
            return [strategy] if self._is_valid(strategy) else []
        graphs = self._posterior_graphs or self._graphs
        outcome_neighbours = graphs.select_covariates(self._pair, only_adjacent_to_outcome=True)
        extensions = (
            self._add_earlier_variables(self._add_covariates(minimal_strategy, names))
            for names in (outcome_neighbours, self._default_set, ())
        )
        return [strategy for strategy in dict.fromkeys(extensions) if self._is_valid(strategy)]

    def _add_covariates(
        self, strategy: IdentificationStrategy, names: NameSet
    ) -> IdentificationStrategy:
        """Return `strategy` with those `names` added that are no instruments or later variables."""
        members = {*strategy.adjustment_set, *names} - {*strategy.instruments}
        candidates = self._apply_design(members)
        return strategy._replace(adjustment_set=tuple(z for z in candidates if z in members))

    def _add_earlier_variables(self, strategy: IdentificationStrategy) -> IdentificationStrategy:
        """Return `strategy` with all earlier variables if it is then valid and estimable, and
        otherwise with each one that leaves it so, greedily.
        """
        for names in (self._query.earlier_names, *zip(self._query.earlier_names)):
            extended = self._add_covariates(strategy, names)
            if extended != strategy and self._is_valid(extended) and self._is_estimable(extended):
                strategy = extended
        return strategy

    def _is_estimable(self, strategy: IdentificationStrategy) -> bool:
        """Return whether `strategy` gives a bounded interval, or there are no data to fit."""
        estimator = self._estimator
        return (
            not estimator.observational_samples or estimator.get_interval_width(strategy) < np.inf
        )

    def _find_validity_threats(self, strategy: IdentificationStrategy) -> list[Claim]:
        """Return the relations that would invalidate `strategy` and that background knowledge does
        not exclude.

        The list is empty unless only the data say that x never causes y, or an edge at x or y is
        absent without a test of enough power. The optimal graphs may then omit a dependence too
        weak to detect, which the data cannot distinguish from these relations.
        """
        (x, y), underpowered_names = self._pair, self._query.underpowered_names
        is_doubtful = underpowered_names or self._effect.causes == Verdict.NEVER
        if not is_doubtful or self._graphs.is_excluded(self._cause):
            return []
        others = [z for z in underpowered_names if z not in (x, y, *strategy.instruments)]
        threats = [Claim(Kind.EDGE, z, w) for z in strategy.instruments for w in (y, *others)] or [
            Claim(Kind.ANCESTOR, *((x, z) if z in strategy.adjustment_set else (z, x)))
            for z in others
        ]
        for z in strategy.instruments or [x]:
            threats += Claim(Kind.ANCESTOR, y, z), Claim(Kind.CONFOUNDER, z, y)
        return [claim for claim in threats if not self._graphs.is_excluded(claim)]

    def _diagnose_failure(self, verdict: Verdict) -> None:
        """Record why no adjustment set is valid: confounding, feedback, reverse causation or tests
        of low power.

        `verdict` says whether the optimal graphs always, sometimes or never have a valid set of
        their own.
        """
        graphs, pair, reverse = self._graphs, self._pair, self._reverse
        default_strategy = IdentificationStrategy(self._default_set)
        threats = self._unresolved_threats = (
            self._unresolved_threats or self._find_validity_threats(default_strategy)
        )

        def is_possible(build_literals: Callable[[GraphSet], list[int]]) -> bool:
            """Return whether the literals hold in an optimal graph or have non-negligible posterior
            probability.
            """
            return (
                graphs.is_satisfiable(build_literals(graphs))
                or (self._compute_probability(build_literals) or 0) > MIN_RELEVANT_PROBABILITY / 2
            )

        has_obstacle = {
            IdentificationFailure.CONFOUNDING: Claim(Kind.CONFOUNDER, *pair) in threats
            or is_possible(
                lambda g: [
                    -g.get_identified_literal(pair),
                    -g.get_feedback_literal(pair),
                    -g.get_claim_literal(reverse),
                ]
            ),
            IdentificationFailure.FEEDBACK: is_possible(
                lambda g: [-g.get_identified_literal(pair), g.get_feedback_literal(pair)]
            ),
        }
        validity = self._get_validity(default_strategy)
        is_uncertain = verdict == Verdict.ALWAYS and bool(self._posterior_graphs or threats)
        self._update_effect(
            identified=Verdict.SOMETIMES
            if is_uncertain or (validity or 0) > MIN_RELEVANT_PROBABILITY
            else verdict,
            obstacles=tuple(filter(has_obstacle.get, has_obstacle)),
            reversible=reverse in threats
            or is_possible(lambda g: [g.get_claim_literal(reverse), -g.get_feedback_literal(pair)]),
            validity=validity,
            underpowered=self._query.underpowered_names if threats else (),
        )
        conflicts_with_optima = threats or graphs.is_satisfiable(
            [-graphs.get_validity_literal(pair, default_strategy)]
        )
        if validity and validity < FINDING_THRESHOLD and not conflicts_with_optima:
            # Only the graphs in which the set is invalid are biased, uniformly up to the maximum.
            # The range may exclude as much probability as a confidence interval does.
            excluded_fraction = (1 - max(self._effect.level, FINDING_THRESHOLD)) / (1 - validity)
            self._update_effect(
                correlation=round(
                    DEFAULT_CONFOUNDING_CORRELATION * (1 - excluded_fraction) + 0.005, 2
                )
            )

    def _find_other_sets(self, verdict: Verdict) -> None:
        """Record the adjustment sets of the graphs in which x causes y and, unless `verdict` is
        never, the assumptions that would identify the effect.

        If there are obstacles, graphs in which x has no latent confounder are preferred.
        """
        graphs, posterior_graphs, pair = self._graphs, self._posterior_graphs, self._pair
        x, others = pair[0], [name for name in graphs.problem.variables if name != pair[0]]
        unconfounded_literals = [
            -graphs.get_claim_literal(Claim(Kind.CONFOUNDER, x, name)) for name in others
        ]
        cause_literal, sets_by_graph = graphs.get_claim_literal(self._cause), dict[Graph, NameSet]()
        for extra_literals in [unconfounded_literals, []] if self._effect.obstacles else [[]]:
            sets_by_graph = sets_by_graph or dict(
                islice(
                    adjustment_sets.iter_covering_sets(
                        graphs, pair, [cause_literal, *extra_literals]
                    ),
                    MAX_ADJUSTMENT_SETS,
                )
            )
        if posterior_graphs:
            default_sets = [
                posterior_graphs.select_covariates(pair, threshold)
                for threshold in (MIN_RELEVANT_PROBABILITY, 0.5, FINDING_THRESHOLD)
            ]
        else:
            largest_set = max(sets_by_graph.values(), key=len, default=self._default_set)
            self._default_set, default_sets = self._build_default_set(largest_set), [largest_set]
        default_sets.append((*self._default_set, *self._effect.underpowered))
        other_sets = {*map(self._apply_design, [*sets_by_graph.values(), *default_sets])}
        self._update_effect(other_sets=tuple(sorted(other_sets)))
        if verdict != Verdict.NEVER:
            witness = next(iter(sets_by_graph), None) or graphs.find_graph(
                [graphs.get_identified_literal(pair)]
            )
            assert isinstance(witness, Graph)
            claims = [claim.negation for claim in self._unresolved_threats]
            if verdict == Verdict.SOMETIMES:
                claims += adjustment_sets.find_identifying_claims(graphs, pair, witness)
            claims = (
                adjustment_sets.extend_claims_until_valid(
                    posterior_graphs, pair, IdentificationStrategy(self._default_set), claims
                )
                if posterior_graphs
                else claims
            )
            self._update_effect(
                assumption=adjustment_sets.format_knowledge_lines(
                    [*dict.fromkeys(claims)], x, witness
                )
            )


def _compute_verdict(graphs: GraphSet, literal: int) -> Verdict:
    """Return whether `literal` holds in all, some or none of `graphs`."""
    if not graphs.is_satisfiable([literal]):
        return Verdict.NEVER
    return Verdict.SOMETIMES if graphs.is_satisfiable([-literal]) else Verdict.ALWAYS
