"""The orchestration of effect identification and estimation for `learn` and `check_graph`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.api.result import Result
from causal_asp.core.diagram import MEDIAN_THRESHOLD, FeatureIndex, get_finding
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.result_data import Effect, NameSet, Verdict
from causal_asp.core.schedule import Phase, Schedule
from causal_asp.core.settings import Settings
from causal_asp.solver.consequences.state import OptimalGraphs
from causal_asp.stats.effects.design import has_test_power
from causal_asp.stats.effects.estimation import EffectEstimator
from causal_asp.stats.effects.graph_sets import GraphSet, OptimalGraphSet
from causal_asp.stats.effects.identification import EffectIdentifier
from causal_asp.stats.effects.pruning import build_equivalence_class, prune_contested_links
from causal_asp.stats.effects.queries import EffectQuery
from causal_asp.stats.preprocessing.sample import Dataset
lazy from causal_asp.stats.posterior.draws import PosteriorDraws

IDENTIFICATION_TIME_FRACTION = 0.7  # of an effect's time; the rest is for its regressions
type _OptimalAndSampled = tuple[GraphSet, GraphSet | None]


def add_effects(
    result: Result,
    queries: Sequence[EffectQuery],
    dataset: Dataset,
    optima: OptimalGraphs,
    draws: PosteriorDraws | None,
    schedule: Schedule,
    time_fraction: float,
) -> Result:
    """Return `result` with the total effect of each of `queries`.

    Effects are identified over the graphs in `optima` and `draws`, and estimated from `dataset`, in
    `time_fraction` of the remaining time. The features of `result` must already have their
    probabilities. A `strength` whose sign contradicts an estimate is removed.
    """
    if not (queries and (best_graph := result.graph)):
        return result
    queries = [_add_evidence(query, FeatureIndex(result), dataset) for query in queries]
    settings, effects = optima.problem.settings, [query.effect for query in queries]

    @cache
    def get_graph_sets() -> _OptimalAndSampled:
        sampled = (
            GraphSet.from_weighted_graphs(draws.to_graphs(), draws.weights, settings, deadline)
            if draws
            else None
        )
        return OptimalGraphSet(optima, deadline), sampled

    def retry_after_pruning(effect: Effect, estimator: EffectEstimator) -> Effect:
        """Return the unidentified `effect`, or a narrower one if contested links prevented it."""
        graph, pairs = prune_contested_links(
            result, best_graph, optima.problem, (effect.x, effect.y)
        )
        if not pairs:
            return effect
        graphs = OptimalGraphSet(build_equivalence_class(graph, optima.problem), deadline)
        retried = _compute_effect(
            estimator, lambda: (graphs, get_graph_sets()[1]), settings, time_slice
        )
        if retried.adjusted_for is None and retried.correlation >= effect.correlation:
            return effect
        return replace(retried, causes=effect.causes, ignored_links=pairs)

    phase = schedule.enter_phase(Phase.EFFECTS, 0 if result.interrupted else time_fraction)
    with phase as deadline, suppress(DeadlineExceededError):
        try:
            for index, query in enumerate(queries):
                time_slice = deadline.allocate_fraction(
                    IDENTIFICATION_TIME_FRACTION / (len(queries) - index)
                )
                estimator = EffectEstimator(dataset, query, deadline)
                effects[index] = effect = _compute_effect(
                    estimator, get_graph_sets, settings, time_slice
                )
                if effect.adjusted_for is None and (effect.validity or 0) > MEDIAN_THRESHOLD:
                    effects[index] = retry_after_pruning(effect, estimator)
        except KeyboardInterrupt:
            result = replace(result, interrupted=True)
    # A strength compares higher codes with lower ones, whichever level is the reference.
    slopes = {
        (effect.x, effect.y): (effect.estimate or 0) * np.diff(query.contrast or (0, 1)).item()
        for query, effect in zip(queries, effects, strict=True)
    }
    features = tuple(
        replace(f, strength=None)
        if f.kind == Kind.ANCESTOR and (f.strength or 0) * slopes.get((f.x, f.y), 0) < 0
        else f
        for f in result.features
    )
    return replace(result, effects=tuple(effects), features=features)


def estimate_effects_in_graph(
    graph: Graph,
    selected: NameSet,
    queries: Sequence[EffectQuery],
    dataset: Dataset,
    settings: Settings,
) -> Iterator[Effect]:
    """Yield the total effect of each of `queries` in `dataset`, assuming that `graph` is true.

    `selected` are its selection nodes. There is no time limit.
    """
    graphs = GraphSet.from_weighted_graphs([graph], np.ones(1), settings, unlimited := Deadline())
    graphs.selection_nodes = selected
    for query in queries:
        # The graph itself says which variables the treatment affects.
        drawn_query = replace(
            query,
            effect=replace(query.effect, drawn=True),
            selection_nodes=selected,
            later_names=(),
        )
        estimator = EffectEstimator(dataset, drawn_query, unlimited)
        yield _compute_effect(estimator, lambda: (graphs, None), settings, unlimited)


def _add_evidence(query: EffectQuery, get_feature: FeatureIndex, dataset: Dataset) -> EffectQuery:
    """Return `query` with the evidence that x causes y, from `get_feature`, and the
    variables of `dataset` that may be non-adjacent to x or y for lack of power.
    """
    x, y = query.effect.x, query.effect.y
    cause = get_feature(Kind.ANCESTOR, x, y)
    links = {
        (v, z): get_feature(Kind.LINKED, v, z)
        for z in dataset.variables
        for v in (x, y)
        if z not in (x, v)
    }
    underpowered_names = dict.fromkeys(
        z
        for (v, z), link in links.items()
        if link.verdict in (Verdict.NEVER, Verdict.UNKNOWN)
        and link.probability != 0
        and (link.untested or not has_test_power(dataset.samples, (v, z)))
    )
    return replace(
        query,
        effect=replace(query.effect, causes=cause.verdict),
        is_cause_doubtful=cause.probability is not None and not get_finding(cause),
        underpowered_names=tuple(underpowered_names),
    )


def _compute_effect(
    estimator: EffectEstimator,
    get_graph_sets: Callable[[], _OptimalAndSampled],
    settings: Settings,
    time_slice: Deadline,
) -> Effect:
    """Return the effect that `estimator` is for: from an experiment, or else by identification.

    `get_graph_sets` is called only in the second case, and identification ends at `time_slice`.
    """
    with threadpool_limits(settings.threads):
        if effect := estimator.estimate_from_experiment():
            return effect
        optimal, sampled = get_graph_sets()
        identifier = EffectIdentifier(optimal, sampled, estimator)
        with (
            suppress(DeadlineExceededError),
            optimal.use_deadline(time_slice),
            (sampled or optimal).use_deadline(time_slice),
        ):
            identifier.identify_effect()
        return identifier.estimate_effect()
