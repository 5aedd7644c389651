"""The columns around an outcome: all that bear on it, and none by chance."""

import numpy as np
import pandas as pd
import pytest

from causal_asp import InputError, learn, load, run_tests
from causal_asp.core.selection import ColumnRequirements, SelectionReason
from tests.stats.preprocessing.samples import prepare_table

ROWS = 600


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.standard_normal((ROWS, 45))).add_prefix("c")


def prepare_around(table, **options):
    return prepare_table(table, **{"around": "y"} | options)


def get_selected(table, reason=SelectionReason.BLANKET, **options):
    return {
        c.column for c in prepare_around(table, **options).selection.taken if c.reason == reason
    }


def test_blanket_has_nonlinear_nominal_incomplete_and_spouse_columns(table, rng):
    group = rng.integers(6, size=ROWS)
    y = rng.normal(table.c1 + table.c2**2 + np.array([0, 2, -1, 1, -2, 0])[group] + table.c3)
    table = table.assign(y=y, kind=[f"k{n}" for n in group], child=rng.normal(y + 2 * table.c4))
    table = table.assign(c3=table.c3.mask(rng.random(ROWS) < 0.2), cousin=rng.normal(table.c1))
    assert get_selected(table) == {"c1", "c2", "c3", "c4", "kind", "child"}
    assert get_selected(table, SelectionReason.NEIGHBOUR) == {"cousin"}


@pytest.mark.parametrize("kind", ["plain", "rare", "missing", "subjects", "walks", "conditions"])
def test_independent_columns_are_not_selected(table, rng, kind):
    table, options, person = table.assign(y=rng.standard_normal(ROWS)), {}, np.arange(ROWS) // 20
    if kind == "rare":
        table = table > 2.2
    elif kind == "missing":
        table = table.mask(np.broadcast_to(rng.random((ROWS, 1)) < 0.4, table.shape))
    elif kind == "subjects":
        table = (table + 2 * table.to_numpy()[person]).assign(who=person).sample(frac=1)
        options = {"subject": "who"}
    elif kind == "walks":
        table = table.cumsum().assign(year=np.arange(ROWS)).sample(frac=1)
    elif kind == "conditions":
        table, options = table.add(person % 2, axis=0).assign(arm=person % 2), {"condition": "arm"}
    assert not get_selected(table, **options)


def test_lagged_cause_is_selected(table, rng):
    table = table.assign(y=rng.normal(np.roll(table.c7, 1)))
    assert "c7_lag1" in prepare_around(table, lags=1).variables


def test_selection_accepts_a_covariance_matrix(table, rng):
    matrix = table.assign(y=rng.normal(table.c7 + table.c9)).cov()
    assert get_selected(matrix, sample_size=ROWS) == {"c7", "c9"}


def test_selection_skips_redundant_columns_and_pools_levels(table, rng):
    towns = rng.integers(55, size=(3, ROWS))
    y = rng.normal(table.c1 - table.c2 + table.c3 + 2 * (towns < 20).sum(axis=0))
    table = table.assign(y=y, copy=table.c1, total=table.c1 + table.c2, grown=np.exp(y))
    table = table.assign(few=table.c3.where(table.c9 > 1.5), c3=7)
    table = table.assign(**{f"town{n}": [f"t{t}" for t in each] for n, each in enumerate(towns)})
    dataset = prepare_around(table)
    determined = {
        c.column for c in dataset.selection.nearly if c.reason == SelectionReason.DETERMINED
    }
    assert {"copy", "grown"} < determined < {"copy", "grown", "c1", "c2", "total"}
    assert len({"c1", "c2", "total"} & set(dataset.variables)) == 2
    assert {"town0", "town1", "town2"} <= set(dataset.variables) - {"few"}
    assert sum(len(levels) - 2 for levels in dataset.levels.values()) + len(dataset.types) <= 62


def test_total_that_displaces_its_parts_is_reported(table, rng):
    table = table.assign(total=table.iloc[:, :12].sum(axis=1))
    statements = run_tests(table.assign(y=rng.normal(table.total)), around="y", max_given=0)
    assert "total" in statements.variables
    assert "'total' is a linear function of c" in " ".join(statements.notes)


def test_an_effect_keeps_every_confounder(table, rng):
    x = rng.normal(table.iloc[:, :18].sum(axis=1))
    table = table.assign(x=x, y=rng.normal(x + table.iloc[:, :18].sum(axis=1)))
    found = get_selected(
        table, SelectionReason.CONFOUNDER, around=(), requirements=ColumnRequirements([("x", "y")])
    )
    assert found == set(table.columns[:18])


def test_an_effect_keeps_the_score_that_decides_the_treatment(table, rng):
    table = table.assign(x=table.c5 > 0, y=rng.normal(table.c5))
    assert get_selected(
        table, SelectionReason.CONFOUNDER, around=(), requirements=ColumnRequirements([("x", "y")])
    ) == {"c5"}


def test_no_link_is_a_finding_where_a_left_out_column_may_explain_it(table, rng, tmp_path):
    a, b = rng.normal(table.c1, size=(2, ROWS))
    table = table.assign(a=a, b=b, y=rng.normal(a + b))
    table = table.assign(**{f"d{n}": rng.normal(table.y, 3) for n in range(7)})
    result = learn(table, around="y", threads=1, max_given=2)
    assert set(result.selection.rim) == {"a", "b"}
    assert {(f.x, f.y) for f in result.features if f.at_rim} == {("a", "b")}
    result.save(tmp_path / "r.json")
    assert load(tmp_path / "r.json").selection == result.selection


def test_knowledge_may_name_any_column(table, rng):
    table = table.assign(y=rng.normal(table.c1))
    options = {"probabilities": False, "strategy": "usc", "tiers": "c* < y"}
    result = learn(table, around="y", require="c30 -> y", forbid="c40 -> c41", **options)
    assert result.variables == ("c1", "c30", "y")
    assert ("c30", "y") in result.graph.directed
    with pytest.raises(InputError, match="--around"):
        learn(table)
