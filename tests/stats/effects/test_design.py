"""Tests of the covariates, contrasts and populations that a study design implies."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import mnlogit, ols
from statsmodels.regression.linear_model import OLS

from asp.deadline import Deadline
from causal_asp import Graph, InputError, check_graph, learn
from causal_asp.cli import run_cli
from causal_asp.core.data_options import DataOptions
from causal_asp.stats.preprocessing.preparation import prepare_dataset
from tests.coarse_sampling import use_coarse_sampling  # noqa: F401
from tests.stats.effects.test_estimation import estimate_in_graph

SEARCH_OPTIONS = {"effect": "x -> y", "threads": 1, "probabilities": False}


def get_estimate_and_interval(effect):
    return effect.estimate, effect.low, effect.high


def get_expected_estimate(fitted, term="x"):
    """Return the coefficient of `term` in the statsmodels result `fitted`, and its 90% interval."""
    return pytest.approx((fitted.params[term], *fitted.conf_int(0.1).loc[term]))


def simulate_blocked_trial(row_count=60):
    """Return a trial of x on y with four blocks, and a later measurement of y."""
    rng = np.random.default_rng(0)
    block, x = rng.integers(4, size=row_count), rng.integers(2, size=row_count)
    y = rng.normal(x + 3 * (block % 2))
    blocks = np.array([*"abcd"])[block]
    return pd.DataFrame({"block": blocks, "x": x, "y": y, "later": rng.normal(y)})


@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ({"tiers": "block < x < y < later"}, "y ~ x + block"),
        ({"adjust_for": "block"}, "y ~ x + block"),
        ({"tiers": "block < x < y", "adjust_for": ""}, "y ~ x"),
        ({}, "y ~ x"),
    ],
)
def test_trial_adjusts_for_earlier_tiers_or_adjust_for(options, formula):
    table = simulate_blocked_trial()
    [effect] = learn(table, randomised="x", **SEARCH_OPTIONS, **options).effects
    fitted = ols(formula, table).fit(cov_type="HC3", use_t=True)
    assert get_estimate_and_interval(effect) == get_expected_estimate(fitted)


def test_trial_keeps_rows_with_a_missing_covariate():
    table = simulate_blocked_trial()
    table.loc[:14, "block"] = None
    [effect] = learn(table, randomised="x", adjust_for="block", **SEARCH_OPTIONS).effects
    fitted = ols("y ~ x + block", table.fillna("missing")).fit(cov_type="HC3", use_t=True)
    assert get_estimate_and_interval(effect) == get_expected_estimate(fitted)


@pytest.mark.parametrize("seed", range(3))
def test_small_study_adjusts_for_earlier_tiers_only_and_keeps_its_estimate(seed):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=80)
    table = pd.DataFrame({name: rng.normal(trait, 0.6) for name in ("base", "y", "y2", "y3")})
    table = table.assign(x=rng.normal(size=80), noise=rng.normal(size=80))
    [effect] = learn(table, tiers="base,noise < x < y < y2 < y3", **SEARCH_OPTIONS).effects
    assert effect.identified != "always" and effect.low < effect.estimate < effect.high
    assert {effect.unconfounded.adjusted_for, *effect.other_sets} == {("base", "noise")}
    assert effect.estimate == effect.unconfounded.estimate != 0


@pytest.mark.parametrize(("row_count", "identified"), [(60, "sometimes"), (600, "always")])
def test_absent_edge_identifies_an_effect_only_with_power(row_count, identified):
    z, x, y = np.random.default_rng(1).normal(size=(3, row_count))
    table = pd.DataFrame({"z": z, "x": x + z, "y": y + x + z})
    result = learn(table, tiers="z < x < y", model="acyclic", **SEARCH_OPTIONS)
    [effect] = result.effects
    assert ("z", "y") not in result.graph.directed
    assert effect.identified == identified
    assert ("too little power" in " ".join(str(result).split())) == (identified != "always")


def test_earlier_collider_is_left_out_and_other_earlier_variables_are_kept(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=[*"mwxy"])
    edges = "x <-> m; m <-> y; w -> x -> y"
    effect, _ = estimate_in_graph(tmp_path, edges, table, tiers="m,w < x < y")
    assert (effect.adjusted_for, effect.adjustment_sets) == (("w",), ((),))
    effect, text = estimate_in_graph(tmp_path, edges, table.drop(columns="w"), adjust_for="m")
    assert (effect.identified, effect.unconfounded.adjusted_for) == ("never", ("m",))
    assert "--adjust-for is not valid in your graph" in text


@pytest.mark.parametrize("options", [{"subject": "id"}, {}])
def test_clusters_get_fixed_effects(options):
    rng, cluster = np.random.default_rng(0), np.arange(240) // 6
    level, slope = rng.normal(size=(2, 40))[:, cluster]
    x = rng.normal(level, 0.3)
    table = pd.DataFrame({"id": cluster, "x": x, "y": rng.normal(3 * level + (slope - 1) * x, 0.1)})
    [effect] = learn(table, tiers="x < y", model="dag", **SEARCH_OPTIONS, **options).effects
    demeaned = table[["x", "y"]] - table.groupby("id").transform("mean")
    fitted = ols("y ~ x", demeaned).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True
    )
    assert effect.estimate == pytest.approx(ols("y ~ x + C(id)", table).fit().params["x"])
    assert get_estimate_and_interval(effect) == get_expected_estimate(fitted)


def test_treatment_that_is_constant_within_clusters_gets_no_fixed_effects(tmp_path):
    rng, cluster = np.random.default_rng(0), np.arange(240) // 6
    x, level = rng.normal(size=(2, 40))[:, cluster]
    table = pd.DataFrame({"id": cluster, "x": x, "y": rng.normal(x + level)})
    effect, _ = estimate_in_graph(tmp_path, "x -> y", table, subject="id")
    fitted = ols("y ~ x", table).fit(cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True)
    assert get_estimate_and_interval(effect) == get_expected_estimate(fitted)


def test_panel_adjusts_for_its_time_column():
    rng, (cluster, year) = np.random.default_rng(0), np.divmod(np.arange(240), 6)
    x = rng.normal(year)
    table = pd.DataFrame({"id": cluster, "year": 2000 + year, "x": x, "y": rng.normal(year - x)})
    [effect] = learn(table, tiers="x < y", **SEARCH_OPTIONS).effects
    assert effect.estimate == pytest.approx(ols("y ~ x + C(id) + C(year)", table).fit().params["x"])


def test_interval_counts_the_terms_of_time(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    table = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=60), "x": x, "y": x + y})
    effect, text = estimate_in_graph(tmp_path, "x -> y", table)
    [sample] = prepare_dataset(table, DataOptions(), Deadline(), lambda _: None).samples
    fitted = OLS(table.y, np.c_[table.x, sample.trend]).fit(cov_type="HC3")
    assert effect.estimate == pytest.approx(fitted.params["x1"]) and "adjusting for time" in text
    assert effect.high - effect.estimate >= 1.645 * fitted.bse["x1"]


def simulate_three_arms(selection_strength):
    """Return a table in which z raises the odds of arm c by `selection_strength`, and modifies the
    effect of arm b.
    """
    rng = np.random.default_rng(0)
    z = rng.integers(3, size=3000) - 1
    arm = (np.outer(z, [0, 0, selection_strength]) + rng.gumbel(size=(3000, 3))).argmax(axis=1)
    y = rng.normal(z + (arm == 1) * (0.5 + 2 * z))
    return pd.DataFrame({"z": z, "x": np.array([*"abc"])[arm], "y": y})


@pytest.mark.parametrize(("selection_strength", "estimand"), [(1.5, "all"), (4, "overlap")])
def test_all_arms_share_one_population(selection_strength, estimand):
    table = simulate_three_arms(selection_strength)
    graph = Graph(("z", "x", "y"), (("z", "x"), ("z", "y"), ("x", "y")))
    effects = check_graph(graph, table, effect="x -> y", reference="B", search=False).effects
    model = mnlogit("arm ~ C(z)", table.assign(arm=pd.factorize(table.x)[0])).fit(disp=False)
    weights = 1 / (1 / model.predict()).sum(axis=1) if estimand == "overlap" else None
    means = table.groupby(["z", "x"]).y.mean().unstack().loc[table.z]
    for effect, level in zip(effects, "ac", strict=True):
        assert (effect.levels["x"], effect.regression.about) == (("b", level), estimand)
        expected = np.average(means[level] - means["b"], weights=weights)
        assert effect.estimate == pytest.approx(expected, abs=1e-3)


def test_many_instruments_give_the_leave_one_out_estimate(tmp_path):
    rng = np.random.default_rng(0)
    judge, latent = rng.integers(20, size=400), rng.normal(size=400)
    x = rng.normal(judge / 4 + latent, 0.3)
    table = pd.DataFrame({"judge": [f"J{k}" for k in judge], "x": x, "y": rng.normal(latent, 0.3)})
    effect, _ = estimate_in_graph(tmp_path, "judge -> x -> y; x <-> y", table)
    projection = (judge[:, None] == judge) / np.bincount(judge)[judge] - 1 / 400
    z = (projection - np.diag(projection.diagonal())) @ (x - x.mean())
    assert effect.estimate == pytest.approx(np.cov(z, table.y)[0, 1] / np.cov(z, x)[0, 1])
    for endpoint in effect.low, effect.high:
        test = ols("rest ~ z", table.assign(rest=table.y - endpoint * x, z=z))
        assert test.fit(cov_type="HC3", use_t=True).pvalues["z"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust_for": "blocc"}, "Did you mean 'block'"),
        ({"adjust_for": "y"}, "must not contain the outcome"),
        ({"adjust_for": "block", "exclude": "block"}, "left out"),
        ({"reference": "placebo"}, "The levels are: 0, 1"),
        ({"reference": "0", "effect": ()}, "require effect"),
    ],
)
def test_invalid_covariate_or_reference_raises_input_error(options, message):
    with pytest.raises(InputError, match=message):
        learn(simulate_blocked_trial(), **SEARCH_OPTIONS | options)


def test_flags_set_the_covariates_and_the_reference(tmp_path, capsys):
    simulate_blocked_trial().to_csv(path := tmp_path / "trial.csv", index=False)
    flags = "--randomised x --adjust-for block --reference 1 --no-probabilities --threads 1 --json"
    assert run_cli(["learn", str(path), "--effect", "x -> y", *flags.split()]) == 0
    [effect] = json.loads(capsys.readouterr().out)["effects"]
    assert (effect["adjusted_for"], effect["levels"]["x"]) == (["block"], ["1", "0"])
    assert effect["high"] < 0


def test_report_names_the_level_that_a_sign_refers_to():
    rng = np.random.default_rng(0)
    is_member = rng.random(300) < 0.8
    table = pd.DataFrame({"x": np.where(is_member, "guest", "staff"), "y": rng.normal(is_member)})
    result = learn(table, randomised="x", threads=1)
    assert result.diagram().links[0].strength < 0
    assert "signs compare x = staff versus guest" in " ".join(str(result).split())


def test_earlier_variable_that_determines_the_treatment_is_left_out(tmp_path):
    table = simulate_blocked_trial(200).drop(columns="later")
    table = table.assign(x=1 * table.block.isin(["a", "b"]))
    effect, _ = estimate_in_graph(tmp_path, "block -> x -> y", table, tiers="block < x < y")
    fitted = ols("y ~ x", table).fit(cov_type="HC3", use_t=True)
    assert get_estimate_and_interval(effect) == get_expected_estimate(fitted)
