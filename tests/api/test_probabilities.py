from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causal_asp import Graph, read_graph
from causal_asp.api.learning import learn
from causal_asp.api.result import load
from causal_asp.api.solving import solve
from causal_asp.core.diagram import (
    FeatureIndex,
    WithholdingReason,
    get_evidence_source,
    get_finding,
    get_withholding_reason,
)
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.io.statement_file import read_statements
from causal_asp.report.findings import is_reported_finding
from tests import oracles
from tests.coarse_sampling import use_coarse_sampling  # noqa: F401
from tests.slow import mark_slow_after

ROW_COUNT = 1000


@pytest.fixture
def draw_noise():
    rng = np.random.default_rng(2)
    return lambda: rng.standard_normal(ROW_COUNT)


@pytest.fixture
def y_structure(draw_noise):
    a, b = draw_noise(), draw_noise()
    c = a - b + draw_noise()
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": 3 * c + 4 * draw_noise()})


def get_ancestor_probabilities(result):
    return lambda x, y: FeatureIndex(result)(Kind.ANCESTOR, x, y).probability


def get_solid_pairs(result):
    return {"".join(sorted(link.x + link.y)) for link in result.diagram().links if link.solid}


def test_graph_probabilities_and_diagram_are_consistent(y_structure, tmp_path):
    result = learn(y_structure, threads=1, save_statements=tmp_path / "s.csv")
    feature = FeatureIndex(result)
    assert get_solid_pairs(result) == {"AC", "BC", "CD"}
    assert (
        get_evidence_source(feature(Kind.ANCESTOR, "C", "D")) == "data"
        and get_ancestor_probabilities(result)("D", "C") < 0.1
    )
    assert (
        get_evidence_source(feature(Kind.ANCESTOR, "A", "C")) != "data"
    )  # a latent confounder fits as well
    assert feature(Kind.ANCESTOR, "C", "D").strength == pytest.approx(0.79, abs=0.05)
    assert feature(Kind.LINKED, "B", "C").strength < -0.5
    for each in result.features:
        assert each.verdict != ("never" if each.probability > 0.5 else "always")
    assert result.sampling.agreed and result.sampling.doubt < 0.1 and not result.sampling.misfits
    assert "weak marks" not in result.timings and result.settings.without == ()
    statements = read_statements(tmp_path / "s.csv")
    assert solve(statements).cost == result.cost
    result.save(tmp_path / "r.json")
    assert load(tmp_path / "r.json").features == result.features


def test_saved_statements_do_not_overwrite_an_input(y_structure, tmp_path):
    y_structure.to_csv(path := tmp_path / "table.csv", index=False)
    with pytest.raises(InputError, match="an input"):
        learn(path, save_statements=path)


def test_the_model_class_and_knowledge_hold_in_every_draw(y_structure):
    probability = get_ancestor_probabilities(learn(y_structure, model="dag", threads=1))
    assert probability("A", "C") > 0.9 and probability("C", "A") < 0.1
    probability = get_ancestor_probabilities(
        learn(y_structure, tiers=[["C"], ["A"]], require="D -> B", threads=1)
    )
    assert (probability("A", "C"), probability("D", "B")) == (0, 1)


def test_graphs_that_rules_forbid_get_no_probability(y_structure, tmp_path):
    (rules := tmp_path / "r.lp").write_text(':- edge("A","B"). :- edge("B","A").')
    (either := tmp_path / "e.lp").write_text(':- edge("A","B"), not edge("B","A").')
    pair = y_structure[["A", "C"]].set_axis(["A", "B"], axis=1)
    assert get_ancestor_probabilities(learn(pair, threads=1))("A", "B") > 0.2
    assert get_ancestor_probabilities(learn(pair, rules=rules, threads=1))("A", "B") == 0
    probability = get_ancestor_probabilities(
        learn(pair, rules=either, threads=1)
    )  # this fixes no single feature
    assert probability("A", "B") < 0.5 < 0.7 < probability("B", "A")


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"test": lambda *_: 0.5}, "custom test"), ({"probabilities": False}, "disabled")],
)
def test_a_run_without_probabilities_gives_the_reason(y_structure, options, reason):
    result = learn(y_structure, threads=1, **options)
    assert reason in result.no_probability and result.sampling is None
    assert {feature.probability for feature in result.features} == {None}


def test_a_nonlinear_effect_is_found_and_oriented_without_correlation(draw_noise):
    a = draw_noise()
    table = pd.DataFrame({"A": a, "B": np.abs(a) * 2 + draw_noise(), "C": draw_noise()})
    result = learn(table, threads=1)
    assert get_solid_pairs(result) == {"AB"} and get_ancestor_probabilities(result)("A", "B") > 0.9
    with_category = learn(table.assign(C=table.C > 0), threads=1)
    assert get_solid_pairs(with_category) == {"AB"}


def test_a_uniform_cause_is_not_mistaken_for_the_effect(draw_noise):
    a = np.random.default_rng(1).uniform(-3, 3, ROW_COUNT)
    probability = get_ancestor_probabilities(
        learn(pd.DataFrame({"A": a, "B": a + draw_noise()}), threads=1)
    )
    assert probability("B", "A") < 0.3 and probability("A", "B") > 0.7


def test_categorical_variables_are_causes_and_effects(draw_noise):
    a, b = np.digitize(draw_noise(), [-0.5, 0.5]), draw_noise()
    c = np.array([1, -1, 1])[a] + b + draw_noise()
    d = np.array(["low", "mid", "high"])[np.digitize(c + draw_noise(), [-1, 1])]
    result = learn(pd.DataFrame({"A": np.array(list("xyz"))[a], "B": b, "C": c, "D": d}), threads=1)
    assert (
        get_solid_pairs(result) == {"AC", "BC", "CD"}
        and get_ancestor_probabilities(result)("C", "D") > 0.9
    )
    assert FeatureIndex(result)(Kind.LINKED, "A", "C").strength is None


def test_an_experiment_decides_a_direction(draw_noise):
    a, set_a, set_b = draw_noise(), draw_noise() * 0 + 2, draw_noise()
    observational = pd.DataFrame({"A": a, "B": a + draw_noise()})
    assert 0.3 < get_ancestor_probabilities(learn(observational, threads=1))("A", "B") < 0.7
    on_b = {"seen": observational, "set": pd.DataFrame({"A": draw_noise(), "B": set_b})}
    assert get_ancestor_probabilities(learn(on_b, targets={"set": "B"}, threads=1))("B", "A") < 0.3
    on_a = {"seen": observational, "set": pd.DataFrame({"A": set_a, "B": set_a + draw_noise()})}
    assert get_ancestor_probabilities(learn(on_a, targets={"set": "A"}, threads=1))("A", "B") > 0.9


def test_heteroscedastic_rows_are_reported(y_structure, draw_noise):
    result = learn(y_structure[["A", "B"]].mul(np.exp(draw_noise()), axis=0), threads=1)
    assert "extreme in the same rows" in result.sampling.misfits[0]
    assert result.sampling.misfits[0] in " ".join(str(result).split())


def test_a_nonlinear_common_cause_separates_its_effects(draw_noise):
    a = draw_noise()
    result = learn(
        pd.DataFrame({"A": a, "B": a**2 + draw_noise(), "C": a**2 + draw_noise()}), threads=1
    )
    assert get_solid_pairs(result) == {"AB", "AC"}


def test_two_uniform_causes_fit(draw_noise):
    a, b = np.random.default_rng(3).uniform(-2, 2, (2, ROW_COUNT))
    result = learn(pd.DataFrame({"A": a, "B": b, "C": a + b + draw_noise()}), threads=1)
    assert not result.sampling.misfits and get_ancestor_probabilities(result)("A", "C") > 0.9


@pytest.mark.parametrize(
    "transform",
    [
        lambda a, e: (a + 0.7 * e).clip(-1.5),
        lambda a, e: np.tanh(a + 0.7 * e),
        lambda a, e: a + 0.7 * e * np.exp(a / 2),
    ],
    ids=["floor", "saturation", "heteroscedastic"],
)
@pytest.mark.parametrize("seed", mark_slow_after(1, range(3)))
def test_a_distorted_effect_does_not_make_the_reverse_direction_probable(transform, seed):
    a, noise = np.random.default_rng(seed).standard_normal((2, ROW_COUNT))
    result = learn(pd.DataFrame({"A": a, "B": transform(a, noise)}), threads=1)
    assert get_ancestor_probabilities(result)("B", "A") < 0.9


def test_monotone_transforms_change_no_link(y_structure):
    result = learn(
        y_structure.assign(C=y_structure.C.clip(-1), D=np.exp(y_structure.D / 9)), threads=1
    )
    assert get_solid_pairs(result) == {"AC", "BC", "CD"}


def test_a_link_that_measurement_error_could_explain_is_less_probable(draw_noise):
    def compute_link_probability(direct, error_scale):
        b = (a := draw_noise()) + draw_noise()
        table = pd.DataFrame(
            {"A": a, "B": b + error_scale * draw_noise(), "C": b + direct * a + draw_noise()}
        )
        return FeatureIndex(learn(table, threads=1))(Kind.LINKED, "A", "C").probability

    assert 1 - compute_link_probability(0, 0.6) > 3 * (1 - compute_link_probability(-0.3, 0))


@pytest.mark.parametrize("is_cause_categorical", mark_slow_after(1, [False, True]))
def test_outcomes_with_the_same_causes_are_not_linked_by_edges_that_cancel(is_cause_categorical):
    rng = np.random.default_rng(7)
    table = pd.DataFrame(rng.standard_normal((ROW_COUNT, 5)), columns=list("ABCDE"))
    shared = 0.6 * table.sum(axis=1)
    if is_cause_categorical:
        table = pd.DataFrame({"site": rng.choice(list("abcdefghijkl"), ROW_COUNT)})
        shared = table.site.map(dict(zip("abcdefghijkl", np.linspace(-2, 2, 12), strict=True)))
    result = learn(table.assign(X=rng.normal(shared), Y=rng.normal(shared)), threads=1)
    assert FeatureIndex(result)(Kind.LINKED, "X", "Y").probability < 0.6


@pytest.mark.parametrize(
    ("bidirected", "message"), [((("A", "B"),), "violates a hard constraint"), ((), "separation")]
)
def test_the_graph_that_replaces_the_solvers_is_audited(
    y_structure, monkeypatch, bidirected, message
):
    graph = Graph(tuple("ABCD"), (), bidirected)
    monkeypatch.setattr("causal_asp.api.probabilities.from_adjacency_masks", lambda *_: graph)
    with pytest.raises(AssertionError, match=message):
        learn(y_structure, model="dag", threads=1)


def test_a_direction_that_rests_on_the_prior_keeps_its_probability_and_is_no_finding(y_structure):
    """The tiers exclude C → A, but a latent confounder fits as well as A → C."""
    result = learn(y_structure[["A", "B", "C"]], tiers="A,B < C", effect="A -> C", threads=1)
    cause = FeatureIndex(result)(Kind.ANCESTOR, "A", "C")
    assert cause.probability >= 0.9 and get_withholding_reason(cause) == WithholdingReason.PRIOR
    assert {link.symbol for link in result.diagram().links if link.solid} == {"o->"}
    text = " ".join(str(result).split())
    assert "whether A causes C: it rests on the prior" in text
    assert "It is not established that A causes C" in text and "but it rests on the prior" in text


def test_a_nonlinear_effect_is_evidence_of_its_direction(draw_noise):
    a = draw_noise()
    result = learn(pd.DataFrame({"A": a, "B": a**2 + 0.7 * draw_noise()}), threads=1)
    cause = FeatureIndex(result)(Kind.ANCESTOR, "A", "B")
    assert get_finding(cause) and get_evidence_source(cause) == "shape"


def test_asking_for_an_effect_changes_no_probability(draw_noise):
    table = pd.DataFrame({name: draw_noise() for name in "ABCD"})
    plain, asked = (learn(table, threads=1, **options) for options in ({}, {"effect": "A -> B"}))
    assert [f.probability for f in plain.features] == [f.probability for f in asked.features]


@pytest.mark.parametrize("seed", range(3))
def test_a_zero_inflated_outcome_does_not_reverse_its_cause(seed):
    rng = np.random.default_rng(seed)
    a = rng.standard_normal(ROW_COUNT)
    b = rng.binomial(1, 0.6, ROW_COUNT) * rng.gamma(4, np.exp(0.6 * a))
    result = learn(pd.DataFrame({"A": a, "B": b}), threads=1)
    assert get_solid_pairs(result) == {"AB"} and get_ancestor_probabilities(result)("B", "A") < 0.75


@pytest.mark.parametrize("level_count", mark_slow_after(1, [16, 48]))
def test_a_variable_with_many_levels_can_be_a_cause(level_count):
    rng = np.random.default_rng(0)
    state = rng.integers(level_count, size=400)
    tax = rng.normal(rng.standard_normal(level_count)[state], 0.3)
    table = pd.DataFrame({"state": [f"S{index}" for index in state], "tax": tax})
    result = learn(table, tiers="state < tax", model="dag", threads=1)
    assert get_ancestor_probabilities(result)("state", "tax") > 0.9


@pytest.mark.parametrize("probabilities", [True, False])
def test_a_pair_with_too_few_rows_for_its_tests_is_not_shown_as_unlinked(probabilities):
    rng = np.random.default_rng(0)
    sites = rng.permutation(np.arange(60) % 15)
    table = pd.DataFrame({"site": [f"S{index}" for index in sites]})
    table = table.assign(X=rng.standard_normal(60), Y=rng.standard_normal(60))
    result = learn(table, tiers="site < X,Y", model="dag", probabilities=probabilities, threads=1)
    get_feature = FeatureIndex(result)
    assert get_feature(Kind.LINKED, "site", "X").untested
    assert not get_feature(Kind.LINKED, "X", "Y").untested
    assert {(link.x, link.y) for link in result.diagram().links if link.untested} == {
        ("site", "X"),
        ("site", "Y"),
    }
    assert "untested: the pair's tests had no answer" in " ".join(str(result).split())
    if probabilities:
        linked = get_feature(Kind.LINKED, "site", "X").probability
        assert 0.4 < linked < 0.75
        assert get_feature(Kind.EDGE, "site", "X").probability == pytest.approx(linked, abs=0.03)


def test_the_example_has_only_true_findings_including_its_cycle_and_confounder(monkeypatch):
    monkeypatch.undo()  # the default precision
    examples = Path(__file__).parents[2] / "examples"
    truth, result = (
        read_graph(examples / "health.graph.txt"),
        learn(examples / "health.csv", threads=1, time_limit=0),
    )
    findings = {(f.kind, f.x, f.y) for f in result.features if is_reported_finding(f, result)}
    assert all(oracles.has_feature(truth, *finding) for finding in findings)
    assert findings >= {
        (Kind.ANCESTOR, "stress", "sleep"),
        (Kind.ANCESTOR, "sleep", "stress"),
        (Kind.CONFOUNDER, "weight", "blood_pressure"),
    }
