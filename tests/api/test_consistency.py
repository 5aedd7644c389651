"""The graph, the verdicts and the probabilities of a result are mutually consistent."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from causal_asp import learn, run_tests, solve
from causal_asp.api import learning
from causal_asp.core.diagram import FeatureIndex, get_finding
from causal_asp.core.graph import Kind
from tests import oracles
from tests.coarse_sampling import use_coarse_sampling  # noqa: F401
from tests.slow import mark_slow_after


def make_table(seed, size=5, rows=300):
    """Return data from a dense model, with columns that are skewed, censored or binary."""
    rng = np.random.default_rng(seed)
    effects = np.triu(rng.normal(0, 0.5, (size, size)) * (rng.random((size, size)) < 0.6), 1)
    values = rng.standard_t(6, (rows, size)) @ np.linalg.inv(np.eye(size) - effects)
    transforms = [np.exp, np.tanh, lambda v: v.clip(-1), lambda v: v > 0, np.positive, np.positive]
    return pd.DataFrame({f"v{k}": transforms[rng.integers(6)](values[:, k]) for k in range(size)})


def make_series(seed, rows=300):
    values = np.random.default_rng(seed).standard_normal((rows, 2))
    for step in range(1, rows):
        values[step] += values[step - 1] @ [[0.3, 0.7], [0, 0.4]]
    return pd.DataFrame(values, columns=["x", "y"])


@pytest.fixture
def get_draws(monkeypatch):
    """A function that returns the posterior draws of the last run."""
    samplers, original = [], learning.PosteriorSampler
    monkeypatch.setattr(
        learning, "PosteriorSampler", lambda *a: samplers.append(original(*a)) or samplers[-1]
    )
    return lambda: samplers[-1].draws


@pytest.mark.parametrize("seed", mark_slow_after(1, range(3)))
def test_learn_has_the_same_cost_as_run_tests_and_solve(seed):
    data = make_table(seed, size=4).astype(float)
    runs = [learn(data, **o) for o in ({}, {"test": "basis"}, {"probabilities": False})]
    solved = solve(run_tests(data), separation=runs[0].settings.separation)
    assert {run.cost for run in runs} == {solved.cost}


@pytest.mark.parametrize("seed", mark_slow_after(1, range(4)))
def test_in_a_dag_adjacency_equals_an_edge_and_an_edge_implies_ancestry(seed):
    result = learn(make_table(seed), model="dag", threads=1)
    get_feature = FeatureIndex(result)
    for x, y in permutations(result.variables, 2):
        forward, backward = (get_feature(Kind.EDGE, *pair).probability for pair in ((x, y), (y, x)))
        assert get_feature(Kind.LINKED, x, y).probability == pytest.approx(
            forward + backward, abs=0.02
        )
        assert forward <= get_feature(Kind.ANCESTOR, x, y).probability


@pytest.mark.parametrize("seed", mark_slow_after(2, range(4, 10)))
def test_probabilities_are_frequencies_in_draws_that_include_optimal_graphs(seed, get_draws):
    data = make_table(seed, size=4 + seed // 6)
    result = learn(data, threads=1 + seed % 2)
    graphs, weights, get_feature = (
        get_draws().to_graphs(),
        get_draws().weights,
        FeatureIndex(result),
    )
    assert weights.sum() == pytest.approx(1) and result.graph in graphs
    for pair in permutations(result.variables, 2):
        frequency = weights @ [pair in graph.directed for graph in graphs]
        assert get_feature(Kind.EDGE, *pair).probability == pytest.approx(frequency, abs=0.02)
    statements, optimal = run_tests(data), slice(result.sampling.draws, None)
    assert weights[optimal].sum() > 0.1
    for graph in [result.graph, *graphs[optimal][:5]]:
        cost = oracles.compute_cost(graph, statements, result.settings.separation)
        assert cost == pytest.approx(result.cost * 1000)
    for each in result.features:
        assert each.verdict != "never" or each.probability < 0.9
        assert each.verdict != "always" or each.probability > 0.1
        assert not (each.contested and get_finding(each) is not None)


def test_a_restrictive_rule_holds_in_every_draw_and_fixes_no_feature(tmp_path, get_draws):
    (rule := tmp_path / "rule.lp").write_text(":- #count { X,Y : edge(X,Y) } > 2.")
    chain = np.random.default_rng(0).standard_normal((400, 4)).cumsum(axis=1)
    result = learn(chain, rules=rule, threads=1)
    assert all(0 < each.probability < 1 for each in result.features)
    assert max(len(graph.directed) for graph in get_draws().to_graphs()) == 2


@pytest.mark.parametrize("lags", mark_slow_after(1, [1, 2]))
def test_lag_constraints_hold_in_every_draw_and_fix_only_backward_causes(lags, get_draws):
    result = learn(make_series(lags), lags=lags, threads=1)
    fixed = [f for f in result.features if f.kind == Kind.ANCESTOR and f.probability in (0, 1)]
    assert len(fixed) == 2 * lags * (lags + 1) and not any(f.probability for f in fixed)
    assert FeatureIndex(result)(Kind.LINKED, "x_lag1", "y").probability > 0.9
    for edges in (graph.directed for graph in get_draws().to_graphs()):
        assert (("x", "y") in edges) == (("x_lag1", "y_lag1") in edges)


def test_claims_entailed_by_knowledge_are_certain():
    result = learn(make_table(0), require=["v0 -> v1", "v1 -> v2"], model="acyclic", threads=1)
    get_feature = FeatureIndex(result)
    assert get_feature(Kind.ANCESTOR, "v0", "v2").probability == 1
    assert get_feature(Kind.ANCESTOR, "v2", "v0").probability == 0
    assert 0 < get_feature(Kind.ANCESTOR, "v0", "v3").probability < 1


@pytest.mark.parametrize("effect", [0, 0.25, 1])
def test_a_context_that_is_linked_to_its_only_outcome_causes_it(effect):
    rng = np.random.default_rng(0)
    arm = rng.integers(2, size=400)
    data = pd.DataFrame({"arm": arm, "y": rng.normal(effect * arm)})
    get_feature = FeatureIndex(learn(data, context="arm", threads=1))
    linked, causes = (get_feature(kind, "arm", "y") for kind in (Kind.LINKED, Kind.ANCESTOR))
    assert linked.probability == pytest.approx(causes.probability, abs=0.01)
