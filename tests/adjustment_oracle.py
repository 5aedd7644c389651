"""A brute-force oracle for adjustment: enumerate the Markov equivalent graphs and test every set in
each.
"""

import itertools
from collections import Counter
from functools import cache

import numpy as np

from asp.deadline import Deadline
from causal_asp import Graph, Kind, Settings, learn
from causal_asp.kernels.adjacency import to_adjacency_masks
from causal_asp.stats.effects.adjustment_sets import iter_minimal_valid_sets
from causal_asp.stats.effects.adjustment_solver import IdentificationStrategy
from causal_asp.stats.effects.graph_sets import GraphSet
from tests import oracles
from tests.brute_force import AllGraphs, compute_transitive_closure, transpose_masks

# The possible edges between a pair, as bits: x → y, y → x and x ↔ y.
# In a DAG, an inseparable pair always has an edge.
EDGE_STATES = {"dag": (1, 2), "acyclic": (0, 1, 2, 4, 5, 6), "cyclic": range(8)}


class GraphBatch(AllGraphs):
    """Graphs given by child and spouse bit masks of shape (variable_count, graph_count)."""

    def __init__(self, children, spouses):
        self.size, self.children, self.spouses = len(children), children, spouses
        self.is_connected, self._get_mutilated_masks = (
            self._compute_connected,
            cache(self._compute_mutilated_masks),
        )

    def select_graphs(self, is_kept):
        """Return the graphs for which `is_kept` is true."""
        return GraphBatch(self.children[:, is_kept], self.spouses[:, is_kept])


def find_inseparable_pairs(graph, separation):
    """Return the index pairs that no set separates in `graph` under `separation`."""
    pairs = itertools.combinations(enumerate(graph.variables), 2)
    has_feature = oracles.has_feature
    return [(x, y) for (x, a), (y, b) in pairs if has_feature(graph, Kind.LINKED, a, b, separation)]


def enumerate_equivalent_graphs(graph, model, separation):
    """Return all graphs of the class `model` that have the same separations as `graph`. Only
    inseparable pairs can have edges.
    """
    names, pairs = graph.variables, find_inseparable_pairs(graph, separation)
    states = np.array(EDGE_STATES[model], np.uint8)
    code = np.arange(len(states) ** len(pairs))
    children, spouses = np.zeros((2, len(names), len(code)), np.uint8)
    for index, (x, y) in enumerate(pairs):
        state = states[code // len(states) ** index % len(states)]
        children[x] |= (state & 1) << y
        children[y] |= (state >> 1 & 1) << x
        spouses[x] |= (state >> 2) << y
    cyclic_count = sum(row >> x & 1 for x, row in enumerate(compute_transitive_closure(children)))
    graphs = GraphBatch(children, spouses | transpose_masks(spouses))
    graphs = graphs.select_graphs((cyclic_count == 0) | (model == "cyclic"))
    for conditioning_set in oracles.iter_subsets(range(len(names))):
        for x, y in itertools.combinations(set(range(len(names))) - set(conditioning_set), 2):
            query = names[x], names[y], [names[z] for z in conditioning_set]
            answers = graphs.is_connected(
                x, y, sum(1 << z for z in conditioning_set), 0, separation
            )
            if not (
                is_kept := answers == oracles.is_connected(graph, *query, (), separation)
            ).all():
                graphs = graphs.select_graphs(is_kept)
    return graphs


def compute_set_validity(graphs, x, y, separation):
    """Return, for each candidate set, a boolean array of the `graphs` in which it is valid for the
    effect of `x` on `y`.

    A valid set has no forbidden member and separates `x` from `y` in the proper back-door graph
    (van der Zander, Liśkiewicz and Textor 2014).
    """
    nodes = range(graphs.size)
    descendants, descendants_avoiding_x = (
        compute_transitive_closure(graphs.children),
        compute_transitive_closure(graphs.children & np.uint8(255 ^ 1 << x)),
    )
    first_mediators = graphs.children[x] & (
        sum((descendants_avoiding_x[z] >> y & 1) << z for z in nodes) | np.uint8(1 << y)
    )
    forbidden = np.bitwise_or.reduce(
        [(first_mediators >> z & 1) * (descendants[z] | 1 << z) for z in nodes]
    )
    back_door = GraphBatch(graphs.children.copy(), graphs.spouses)
    back_door.children[x] &= ~first_mediators
    masks = {s: sum(1 << z for z in s) for s in oracles.iter_subsets(set(nodes) - {x, y})}
    return {
        names: (forbidden & mask == 0) & ~back_door.is_connected(x, y, mask, 0, separation)
        for names, mask in masks.items()
    }


def to_verdict(holds):
    """Return "always", "sometimes" or "never" as all, some or none of `holds` are true."""
    return "always" if holds.all() else "sometimes" if holds.any() else "never"


def compute_expected_identification(graphs, names, x, y, separation):
    """Return the verdict on whether the effect of `x` on `y` is identified in `graphs`, and the
    minimal sets of `names` that are valid in all of them.
    """
    valid = compute_set_validity(graphs, x, y, separation)
    common = [{names[z] for z in indices} for indices, holds in valid.items() if holds.all()]
    minimal = {frozenset(s) for s in common if not any(other < s for other in common)}
    return to_verdict(np.any(list(valid.values()), axis=0)), minimal


def draw_linear_model(rng, graph):
    """Return random direct effects [cause, effect] of a stable linear model for `graph`, and its
    exact covariance matrix.
    """
    size, get_index = len(graph.variables), graph.variables.index
    effects, noise = np.zeros((size, size)), np.diag(rng.uniform(0.5, 1.5, size))
    for x, y in graph.directed:
        effects[get_index(x), get_index(y)] = rng.uniform(0.3, 0.9) * rng.choice([-1, 1])
    effects *= 0.9 / max(0.9, np.abs(np.linalg.eigvals(effects)).max())
    for pair in graph.bidirected:
        loading = np.isin(graph.variables, pair) * rng.uniform(0.5, 1, size)
        noise += np.outer(loading, loading)
    mixing = np.linalg.inv(np.eye(size) - effects)
    return effects, mixing.T @ noise @ mixing


def compute_total_effect(effects, x, y):
    """Return the total effect of `x` on `y` in the linear model with the direct `effects`."""
    intervened = effects.copy()
    intervened[:, x] = 0
    return np.linalg.inv(np.eye(len(intervened)) - intervened)[x, y]


def compute_slope(covariance, x, y, conditioning_set):
    """Return the population coefficient of `x` in the regression of `y` on `x` and
    `conditioning_set`, from `covariance`.
    """
    columns = [x, *conditioning_set]
    return np.linalg.solve(covariance[np.ix_(columns, columns)], covariance[columns, y])[0]


def is_instrument(direct_effects, covariance, x, y, z, conditioning_set):
    """Return whether, given `conditioning_set`, `z` covaries with `x` and the ratio of its
    covariances with `y` and `x` equals the total effect.
    """
    on_x, on_y = (compute_slope(covariance, z, target, conditioning_set) for target in (x, y))
    return abs(on_x) > 1e-9 and abs(
        on_y - compute_total_effect(direct_effects, x, y) * on_x
    ) < 1e-9 * abs(on_x)


def cross_check_single_graph(rng, separation):
    """Check every adjustment set and conditional instrument for one effect in a random graph, and
    return counts of "sets", "instruments", "strategies" and "mismatches".

    The references are the back-door criterion and the algebra of a linear model. The algebra may
    accept more than σ-separation does.
    """
    size, model = int(rng.integers(4, 7)), rng.choice(["acyclic", "cyclic"])
    while not (graph := oracles.make_random_graph(rng, size, 0.3, model)).directed:
        pass
    graph = Graph(graph.variables, graph.directed, graph.bidirected[: rng.integers(4)])
    names, (direct_effects, covariance) = graph.variables, draw_linear_model(rng, graph)
    causes = [
        p
        for p in itertools.permutations(range(size), 2)
        if abs(compute_total_effect(direct_effects, *p)) > 1e-9
    ]
    x, y = causes[rng.integers(len(causes))]
    pair, counts = (names[x], names[y]), Counter()
    graph_set = GraphSet.from_weighted_graphs(
        [graph], np.ones(1), Settings(separation=separation), Deadline()
    )
    valid = compute_set_validity(
        GraphBatch(*to_adjacency_masks(graph).astype(np.uint8)[:, :, None]), x, y, separation
    )
    for z in [None, *set(range(size)) - {x, y}]:
        instruments, accepted = () if z is None else (names[z],), []
        for conditioning_set in valid:
            strategy = IdentificationStrategy(
                tuple(names[w] for w in conditioning_set), instruments
            )
            actual = graph_set.is_satisfiable([graph_set.get_validity_literal(pair, strategy)])
            if z is None:
                is_unbiased = (
                    abs(
                        compute_slope(covariance, x, y, conditioning_set)
                        - compute_total_effect(direct_effects, x, y)
                    )
                    < 1e-9
                )
                counts["mismatches"] += actual != valid[conditioning_set][0]
            else:
                is_unbiased = z not in conditioning_set and is_instrument(
                    direct_effects, covariance, x, y, z, conditioning_set
                )
            counts["mismatches"] += actual != is_unbiased and (actual or separation == "d")
            counts["instruments" if instruments else "sets"] += actual
            counts["strategies"] += 1
            if actual:
                accepted.append(frozenset(strategy.adjustment_set))
        minimal = {subset for subset in accepted if not any(other < subset for other in accepted)}
        counts["mismatches"] += minimal != set(
            map(frozenset, iter_minimal_valid_sets(graph_set, pair, instruments))
        )
    return counts


def draw_random_case(rng, size, max_candidates):
    """Return a random graph on `size` variables, its graph class and its separation criterion, with
    at most `max_candidates` graphs to enumerate.
    """
    model, separation = rng.choice(["dag", "acyclic", "cyclic", "cyclic"]), "d"
    if model == "cyclic":
        separation = rng.choice(["d", "sigma"])
    while True:
        graph = oracles.make_random_graph(rng, size, rng.uniform(0.15, 0.6), model)
        if rng.random() < 0.5:
            graph = type(graph)(graph.variables, graph.directed, graph.bidirected[:1])
        states = len(EDGE_STATES[model])
        if (
            graph.directed
            and states ** len(find_inseparable_pairs(graph, separation)) <= max_candidates
        ):
            return graph, str(model), str(separation)


def cross_check_equivalence_class(rng, graph, model, separation, **options):
    """Return the effects that `learn` reports for `graph`, and those that differ from brute force
    or whose sets are biased in a linear model.

    The effects are two random ones and up to three that need adjustment.
    """
    graphs, names = enumerate_equivalent_graphs(graph, model, separation), graph.variables
    direct_effects, covariance = draw_linear_model(rng, graph)
    pairs = rng.permutation(list(itertools.permutations(range(len(names)), 2))).tolist()
    expected = {
        (names[x], names[y]): compute_expected_identification(graphs, names, x, y, separation)
        for x, y in pairs
    }
    adjusted = [pair for pair, (_, sets) in expected.items() if any(sets)]
    options |= {"model": model, "separation": separation, "threads": 1}
    effects = learn(graph, effect=[*expected][:2] + adjusted[:3], **options).effects

    def is_correct(effect):
        x, y, sets = names.index(effect.x), names.index(effect.y), effect.adjustment_sets
        slopes = [compute_slope(covariance, x, y, map(names.index, subset)) for subset in sets]
        is_unbiased = np.allclose(slopes, compute_total_effect(direct_effects, x, y), atol=1e-9)
        actual = effect.identified, set(map(frozenset, sets))
        return is_unbiased and actual == expected[effect.x, effect.y]

    return effects, [effect for effect in effects if not is_correct(effect)]
