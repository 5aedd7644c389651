"""Tests of effect estimates and intervals against statsmodels, scipy and known true effects."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from statsmodels.formula.api import ols
from statsmodels.sandbox.regression.gmm import IV2SLS

from asp.deadline import Deadline
from causal_asp import Graph, InputError, Settings, check_graph, learn, load
from causal_asp.core.result_data import Effect
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.stats.effects.estimation import EffectEstimator
from causal_asp.stats.effects.graph_sets import GraphSet
from causal_asp.stats.effects.identification import EffectIdentifier
from causal_asp.stats.effects.queries import EffectQuery
from causal_asp.stats.posterior.sufficient_statistics import select_column_scales
from causal_asp.stats.preprocessing.sample import Dataset, Sample
from causal_asp.stats.preprocessing.terms import Terms
from tests.coarse_sampling import use_coarse_sampling  # noqa: F401

DAG_OPTIONS = {"model": "dag", "tiers": "z < x < y", "effect": "x -> y", "threads": 1}


def simulate_confounded_table(rng, row_count=600):
    """Return a table in which z confounds x and y, and the effect of x on y is 30 per unit."""
    z = rng.normal(50, 10, row_count)
    x = 0.01 * z + rng.normal(0, 0.1, row_count)
    return pd.DataFrame({"z": z, "x": x, "y": 30 * x + 0.5 * z + rng.normal(0, 4, row_count)})


def fit_ols_slope(table, *names):
    """Return the coefficient of `names[0]` in the OLS regression of `table.y` on `names`."""
    design = np.column_stack([table[list(names)], np.ones(len(table))])
    return np.linalg.lstsq(design.astype(float), table.y)[0][0]


def test_estimate_matches_ols_in_original_units(tmp_path):
    table = simulate_confounded_table(np.random.default_rng(0))
    result = learn(table, **DAG_OPTIONS)
    [effect] = result.effects
    assert effect.adjusted_for == ("z",) and effect.unconfounded is None
    assert effect.estimate == pytest.approx(fit_ols_slope(table, "x", "z"), rel=0.05)
    assert 23 < effect.low < 30 < effect.high < 37
    for suffix in ("json", "html"):
        result.save(tmp_path / f"result.{suffix}")
    assert load(tmp_path / "result.json").effects == result.effects
    [saved] = json.loads((tmp_path / "result.json").read_text())["effects"]
    assert (saved["identified"], saved["adjustment_sets"]) == ("always", [["z"]])
    for text in (str(result), (tmp_path / "result.html").read_text()):
        assert f"{effect.estimate:.1f} (90% confidence interval" in text


def test_covariance_matrix_gives_same_estimate_as_rows():
    table = simulate_confounded_table(np.random.default_rng(0))
    [from_rows] = learn(table, **DAG_OPTIONS).effects
    [from_matrix] = learn(table.cov(), sample_size=600, **DAG_OPTIONS).effects
    assert from_matrix.estimate == pytest.approx(fit_ols_slope(table, "x", "z"))
    assert from_matrix.high - from_matrix.low == pytest.approx(
        from_rows.high - from_rows.low, rel=0.2
    )


def test_unidentified_effect_gets_sensitivity_range():
    table = simulate_confounded_table(np.random.default_rng(1))
    result = learn(table, **DAG_OPTIONS | {"model": "cyclic"})
    [effect], text = result.effects, " ".join(str(result).split())
    assert effect.identified == "sometimes" and effect.adjusted_for is None
    assert effect.low < effect.unconfounded.low - 10 and effect.unconfounded.high + 10 < effect.high
    assert effect.unconfounded.estimate == pytest.approx(fit_ols_slope(table, "x", "z"), rel=0.05)
    assert "Not identified." in text and "The data cannot exclude confounding" in text
    assert "If you assume" in text and all(line in text for line in effect.assumption)


def test_effect_against_tier_order_is_zero():
    [effect] = learn(
        simulate_confounded_table(np.random.default_rng(0)), **DAG_OPTIONS | {"effect": "y -> x"}
    ).effects
    assert (effect.causes, effect.estimate, effect.low, effect.high) == ("never", 0, 0, 0)


def test_association_attributed_to_latent_confounder_gets_range_that_includes_zero():
    a, b, latent, x, y = np.random.default_rng(4).normal(size=(5, 1000))
    table = pd.DataFrame({"a": a, "b": b, "x": x + a + latent, "y": y + b + latent})
    result = learn(table, effect="x -> y", prior=0.5, threads=1)
    [effect] = result.effects
    assert (effect.causes, effect.identified) == ("never", "never")
    assert effect.low <= 0 < effect.unconfounded.estimate < effect.high
    assert "cannot exclude confounding" in " ".join(str(result).split())


def test_levels_are_labelled_and_only_incomplete_rows_are_dropped():
    table = simulate_confounded_table(np.random.default_rng(0))
    table["x"] = (table.x > 0.5).astype(float)
    table.loc[:50, "z"] = np.nan
    result = learn(table.assign(x=np.where(table.x, "yes", "no")), **DAG_OPTIONS)
    assert result.effects[0].estimate == pytest.approx(
        fit_ols_slope(table.dropna(), "x", "z"), rel=0.05
    )
    assert "x = yes versus no" in " ".join(str(result).split())
    with pytest.raises(InputError, match="more than two categories"):
        learn(table.assign(y=["a", "b", "c"] * 200), **DAG_OPTIONS)


def test_repeated_rows_of_a_subject_do_not_narrow_the_interval():
    table = simulate_confounded_table(np.random.default_rng(0), 200)
    repeated = table.loc[table.index.repeat(5)].rename_axis("person").reset_index()
    [unclustered], [clustered] = (
        learn(table, **DAG_OPTIONS).effects,
        learn(repeated, subject="person", **DAG_OPTIONS).effects,
    )
    assert clustered.high - clustered.low == pytest.approx(
        unclustered.high - unclustered.low, rel=0.15
    )


def test_intervention_identifies_effect_despite_latent_confounder():
    rng = np.random.default_rng(2)
    latent, arm = rng.normal(size=1000), np.arange(1000) % 2
    x = np.where(arm, 2, 2 * latent) + rng.normal(size=1000)
    table = pd.DataFrame({"arm": arm, "x": x, "y": x + 2 * latent + rng.normal(size=1000)})
    [effect] = learn(table, condition="arm", targets={1: "x"}, effect="x -> y").effects
    assert effect.experiment and 0.8 < effect.low < 1 < effect.high < 1.2


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("X -> y", "Did you mean 'x'"),
        ("x -> x", "two different"),
        ("x <-> y", "Write 'X -> Y'"),
        ("z -> y", "left out"),
    ],
)
def test_invalid_effect_raises_input_error(effect, message):
    with pytest.raises(InputError, match=message):
        learn(simulate_confounded_table(np.random.default_rng(0)), exclude="z", effect=effect)


def estimate_in_graph(tmp_path, edges, table, **options):
    """Return the effect x → y in `table` under the graph `edges`, and the report as one line."""
    (tmp_path / "graph").write_text(edges)
    check = check_graph(tmp_path / "graph", table, effect="x -> y", search=False, **options)
    return *check.effects, " ".join(str(check).split())


@pytest.mark.parametrize("seed", range(3))
def test_slope_and_interval_match_statsmodels(seed, tmp_path):
    rng = np.random.default_rng(seed)
    z = rng.integers(4, size=300)
    x = rng.normal(z % 2)
    table = pd.DataFrame({"z": z, "x": x, "y": rng.normal(x + z % 3, 1 + z)})
    effect, _ = estimate_in_graph(tmp_path, "z -> x -> y; z -> y", table, level=0.95)
    fitted = ols("y ~ x + C(z)", table).fit(cov_type="HC3", use_t=True)
    expected = fitted.params["x"], *fitted.conf_int(0.05).loc["x"]
    assert (effect.estimate, effect.low, effect.high) == pytest.approx(expected)


def simulate_instrumented_table(strength, row_count=1000):
    """Return a table in which z is an instrument given w, with first-stage coefficient `strength`.
    The effect of x on y is 0.5.
    """
    rng = np.random.default_rng(0)
    w, latent = rng.integers(3, size=row_count), rng.normal(size=row_count)
    z = rng.normal(w)
    x = rng.normal(strength * z + latent)
    return pd.DataFrame({"w": w, "z": z, "x": x, "y": rng.normal(0.5 * x + w + latent)})


def test_a_conditional_instrument_gives_two_stage_least_squares(tmp_path):
    table = simulate_instrumented_table(0.5)
    effect, text = estimate_in_graph(tmp_path, "w -> z -> x -> y; w -> y; x <-> y", table)
    assert (effect.instruments, effect.adjusted_for) == (("z",), ("w",))
    covariates = np.eye(3)[table.w]
    fitted = IV2SLS(
        table.y.to_numpy(), np.c_[table.x, covariates], np.c_[table.z, covariates]
    ).fit()
    assert effect.estimate == pytest.approx(fitted.params[0]) and "F = " in text
    # The Anderson-Rubin p-value equals 1 − level at both endpoints.
    for endpoint in effect.low, effect.high:
        test = ols("rest ~ z + C(w)", table.assign(rest=table.y - endpoint * table.x))
        assert test.fit(cov_type="HC3", use_t=True).pvalues["z"] == pytest.approx(0.1)


def test_weak_instrument_gives_no_estimate(tmp_path):
    effect, text = estimate_in_graph(
        tmp_path, "w -> z -> x -> y; w -> y; x <-> y", simulate_instrumented_table(0.05)
    )
    assert (effect.estimate, effect.instruments) == (None, ()) and "weak" in text
    assert effect.weak_instruments["z"] < 10


def test_bias_at_robustness_value_equals_estimate(tmp_path):
    table = simulate_instrumented_table(0.5)
    effect, _ = estimate_in_graph(tmp_path, "w -> x -> y; w -> y; x <-> y", table)
    fitted, robustness = ols("y ~ x + C(w)", table).fit(), effect.regression.sensitivity.robustness
    bias = fitted.bse["x"] * np.sqrt(fitted.df_resid * robustness**2 / (1 - robustness))
    assert bias == pytest.approx(effect.unconfounded.estimate)


def test_nonlinear_confounding_is_adjusted_for_and_slope_is_averaged(tmp_path):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    x = rng.normal(z**2 / 2)
    table = pd.DataFrame({"z": z, "x": x, "y": rng.normal(z**2 - np.logaddexp(0, 3 * x))})
    effect, text = estimate_in_graph(tmp_path, "z -> x -> y; z -> y", table)
    assert effect.estimate == pytest.approx(-np.mean(3 / (1 + np.exp(-3 * x))), abs=0.05)
    assert effect.regression.slopes[0] > -0.6 > -2.7 > effect.regression.slopes[2]
    assert "average slope" in text


def test_high_leverage_value_is_ambiguous(tmp_path):
    table = simulate_confounded_table(np.random.default_rng(0), 60)
    table.loc[0, "x"] = 4
    with pytest.raises(ValueError, match="--missing x=4"):
        estimate_in_graph(tmp_path, "z -> x -> y; z -> y", table)
    effect, _ = estimate_in_graph(tmp_path, "z -> x -> y; z -> y", table, keep_outliers=True)
    assert effect.regression.rows == 60


def test_poor_overlap_changes_estimand_to_treated_group(tmp_path):
    rng = np.random.default_rng(0)
    z = rng.normal(size=4000)
    x = 1 * (rng.logistic(2 * z - 4) > 0)
    table = pd.DataFrame({"z": z, "x": x, "y": rng.normal(z + x * z)})
    effect, text = estimate_in_graph(tmp_path, "z -> x -> y; z -> y", table)
    assert effect.estimate == pytest.approx(z[x == 1].mean(), abs=0.2)
    assert "rows with x = 1" in text
    separated = table.assign(x=1 * (z > 0))
    assert (
        estimate_in_graph(tmp_path, "z -> x -> y; z -> y", separated, discrete="x")[0].estimate
        is None
    )


@pytest.mark.parametrize(
    "design",
    [
        {"randomised": "x", "exclude": "arm"},
        {"context": "x", "exclude": "arm"},
        {"condition": "arm", "targets": {0: "x", 2: "x"}},
    ],
)
def test_trial_arms_get_welch_intervals_for_each_design_option(design):
    rng = np.random.default_rng(0)
    arm, names = rng.integers(3, size=600), np.array(["diet", "placebo", "drug"])
    table = pd.DataFrame({"arm": arm, "x": names[arm], "y": rng.normal(0.2 * arm)})
    effects = learn(table, effect="x -> y", threads=1, **design).effects
    assert [each.levels["x"] for each in effects] == [("placebo", "diet"), ("placebo", "drug")]
    for effect, code in zip(effects, (0, 2), strict=True):
        welch = ttest_ind(table.y[arm == code], table.y[arm == 1], equal_var=False)
        assert (effect.low, effect.high) == pytest.approx(welch.confidence_interval(0.9), abs=2e-3)
        assert effect.experiment and effect.identified == "always"


def test_a_trial_effect_that_is_no_finding_is_named_under_the_findings():
    noise = np.random.default_rng(0).standard_normal(200)
    table = pd.DataFrame({"x": np.repeat([0, 1], 200), "y": np.r_[noise, noise + 0.22]})
    text = " ".join(str(learn(table, randomised="x", effect="x -> y", threads=1)).split())
    assert "for whether x causes y, rely on the experiment" in text
    assert (
        "graph alone. Separately, the effect estimates above are evidence that x causes y" in text
    )


def test_effect_excluded_only_by_data_is_not_replaced_by_zero():
    a, b, x, y = np.random.default_rng(1).normal(size=(4, 1000))
    y += a + b
    table = pd.DataFrame({"a": a, "b": b, "x": x + y, "y": y})
    result = learn(table, effect="x -> y", model="dag", prior=0.5, threads=1)
    [effect] = result.effects
    assert effect.low == 0 < effect.unconfounded.low < effect.estimate < effect.high
    assert "If you assume that x precedes y" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("edges", "sets", "instruments"),
    [
        ("x <- a -> z <- b -> y; x -> y", [()], ()),
        ("x <- a -> z <- b -> y; x -> y; x <- z -> y", [("a", "z"), ("b", "z")], ()),
        ("x -> z -> y -> a", [()], ()),
        ("a -> x -> y; x <-> y", [], ("a",)),
        ("a -> x -> y; x <-> y; y <- z -> a", [], ("a",)),
        ("a -> x -> y; x <-> y; a -> y", [], ()),
    ],
)
def test_textbook_graphs_give_known_sets_and_instruments(edges, sets, instruments, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5)), columns=[*"abzxy"])
    effect, _ = estimate_in_graph(tmp_path, edges, table.assign(x=table.x + table.a))
    assert (sorted(effect.adjustment_sets), effect.instruments) == (sets, instruments)


def test_user_rule_adds_instrument(tmp_path):
    (encodings_directory := tmp_path / "mine").mkdir()
    for file in ENCODINGS_DIRECTORY.glob("*.lp"):
        (encodings_directory / file.name).write_text(file.read_text())
    with (encodings_directory / "instruments.lp").open("a") as file:
        file.write('instrument("z",X,Y,S) :- proposal(X,Y,S), not adjusts("z",X,Y,S).')
    arguments = tmp_path, "z -> x -> y; x <-> y; z -> y", simulate_instrumented_table(0.5)
    assert estimate_in_graph(*arguments)[0].instruments == ()
    assert estimate_in_graph(*arguments, encodings=encodings_directory)[0].instruments == ("z",)


@pytest.mark.parametrize(("confounding_probability", "correlation"), [(0.125, 0.1), (0.5, 0.4)])
def test_sensitivity_range_narrows_as_validity_probability_increases(
    confounding_probability, correlation
):
    unconfounded = Graph(("x", "y"), (("x", "y"),))
    graphs, weights = (
        [unconfounded, replace(unconfounded, bidirected=unconfounded.directed)],
        [1 - confounding_probability, confounding_probability],
    )
    optimal_graphs = GraphSet.from_weighted_graphs(
        [unconfounded], np.ones(1), Settings(), Deadline()
    )
    posterior_graphs = GraphSet.from_weighted_graphs(
        graphs, np.array(weights), Settings(), Deadline()
    )
    values = np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=1)
    sample = Sample("", unconfounded.variables, np.zeros(2, bool), values)
    dataset = Dataset(unconfounded.variables, dict.fromkeys("xy", "continuous"), (sample,))
    identifier = EffectIdentifier(
        optimal_graphs,
        posterior_graphs,
        EffectEstimator(dataset, EffectQuery(Effect("x", "y")), Deadline()),
    )
    identifier.identify_effect()
    effect = identifier.estimate_effect()
    assert effect.identified == "sometimes"
    assert effect.correlation == pytest.approx(correlation, abs=0.011)
    assert effect.high - effect.unconfounded.high == pytest.approx(correlation, rel=0.2)


def make_instrumented_table(seed, direct_effect=0):
    """Return a table in which only offer ⊥ cost given age and dose excludes a latent confounder."""
    rng = np.random.default_rng(seed)
    age, offer = rng.standard_normal((2, 2000))
    dose = rng.normal(offer + 0.8 * age**2)
    cost = rng.normal(age**2 - 0.3 * dose + direct_effect * offer)
    return pd.DataFrame({"age": age, "offer": offer, "dose": dose, "cost": cost})


@pytest.mark.parametrize(("direct_effect", "is_identified"), [(0, True), (0.05, False)])
def test_only_a_significant_edge_prevents_identification(direct_effect, is_identified):
    """With seed 3 and no direct effect, the test of offer and cost has p = 0.08."""
    table = make_instrumented_table(3, direct_effect)
    result = learn(table, tiers="age,offer < dose < cost", effect="dose -> cost", threads=1)
    [effect] = result.effects
    assert ("offer", "cost") in result.graph.directed
    assert (effect.identified == "always") == is_identified
    assert effect.estimate == pytest.approx(-0.3, abs=0.07)
    assert effect.ignored_links == ((("offer", "cost"),) if is_identified else ())
    assert ("contested edges offer – cost" in " ".join(str(result).split())) == is_identified


def test_an_additive_outcome_that_looks_log_normal_keeps_its_scale():
    table = make_instrumented_table(12)
    assert Terms.from_column(table.cost.to_numpy(), nominal=False).line is None
    table = table.assign(
        fee=np.exp(0.4 * (table.offer + np.random.default_rng(0).normal(0, 0.3, 2000)))
    )
    sample = Sample("", tuple(table), np.zeros(5, bool), table.to_numpy())
    dataset = Dataset(sample.names, dict.fromkeys(table, "continuous"), (sample,))
    assert select_column_scales(dataset, Deadline()).samples[0].linear_names == ("cost",)
